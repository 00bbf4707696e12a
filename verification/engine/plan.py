"""A run's models, in the form that the engine works with."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from studio.scoring.traits import Trait
from studio.text import digest
from verification.judging.answering import AnswerSettings
from verification.judging.requests import Request
from verification.judging.settings import JudgeSettings
from verification.models import Pairing, Run, RunModel


@dataclass
class Plan:
    settings: AnswerSettings
    models: dict[int, RunModel]
    # By answering model: each pairing's id and judge.
    pairings: dict[int, list[tuple[int, int | None]]]
    embedding_id: int | None
    reuses: Run | None
    judging: JudgeSettings = field(default_factory=JudgeSettings)
    # Those of the whole benchmark.
    traits: Sequence[Trait] = ()
    # By answering model: the id of the pairing that holds its majority verdicts.
    majorities: dict[int, int] = field(default_factory=dict)
    reuses_application_responses: bool = True

    def __post_init__(self) -> None:
        self._identities = {model_id: _hash_model(model) for model_id, model in self.models.items()}

    @classmethod
    def of(cls, run: Run, models: Iterable[RunModel], pairings: Iterable[Pairing]) -> Plan:
        by_id = {model.pk: model for model in models}
        by_answering, majorities = defaultdict(list), {}
        for pairing in pairings:
            if pairing.majority:
                majorities[pairing.answering_id] = pairing.pk
            else:
                by_answering[pairing.answering_id].append((pairing.pk, pairing.judge_id))
        embedding = next((m.pk for m in by_id.values() if m.role == RunModel.Role.EMBEDDING), None)
        traits = run.rubric.content.traits if run.rubric else ()
        judging = (run.judge_settings, traits, majorities, run.reuses_application_responses)
        return cls(run.answer_settings, by_id, by_answering, embedding, run.reuses, *judging)

    def pairing_ids(self, answering_id: int) -> list[int]:
        majority = [self.majorities[answering_id]] if self.majorities else []
        return [pairing_id for pairing_id, _ in self.pairings[answering_id]] + majority

    def key(
        self, model_id: int, request: Request, replicate: int, recorded: str | None = None
    ) -> str:
        """Calls with one key are the same call, so one can stand in for another."""
        preamble = request.preamble.digest
        return digest([self._identities[model_id], preamble, request.messages, replicate, recorded])


def _hash_model(model: RunModel) -> str:
    """Hash everything about `model` that can change a reply."""
    connection = model.connection
    identity = [str(model.connection_id), model.name, model.settings]
    version = model.function_hash or (connection.get_application_version() if connection else "")
    return digest([*identity, version] if version else identity)
