"""Settings of a preset or an earlier run that the launch page has no input for."""

from dataclasses import replace
from typing import Any

from pydantic import Field

from studio.formats.cells import check_value
from studio.scoring.base import Spec
from studio.text import listed
from verification.actions.launch import Launch
from verification.judging.answering import AnswerSettings
from verification.judging.settings import JudgeSettings

_ANSWERING = {
    "pool": "a choice among each question's examples",
    "pools": "other choices for some questions",
    "inline_examples": "examples in the question's own message",
}
_JUDGING = {
    "trait_names": "only some traits",
    "reading_instructions": "instructions for reading fields",
    "rating_instructions": "instructions for rating traits",
    "reference_prompt": "a prompt for comparing with the reference",
}


class Carried(Spec):
    settings: AnswerSettings = Field(default_factory=AnswerSettings)
    judging: JudgeSettings = Field(default_factory=JudgeSettings)
    concurrency: int | None = Field(None, ge=1, le=1024)

    @classmethod
    def written(cls, launch: Launch) -> str:
        own = cls(settings=launch.settings, judging=launch.judging, concurrency=launch.concurrency)
        parts: Any = {"settings": set(_ANSWERING), "judging": set(_JUDGING), "concurrency": True}
        return own.model_dump_json(include=parts, exclude_defaults=True)

    @classmethod
    def read(cls, text: str) -> Carried:
        try:
            carried = cls.model_validate_json(text or "{}")
            check_value(carried.model_dump(mode="json"))
        except ValueError:
            return cls()
        return carried

    def sentence(self) -> str:
        given = self.settings.model_fields_set | self.judging.model_fields_set
        parts = [words for name, words in (_ANSWERING | _JUDGING).items() if name in given]
        parts += [f"at most {self.concurrency:,} calls at once"] if self.concurrency else []
        return f"This run also has {listed(parts)}." if parts else ""

    def given_to(self, launch: Launch) -> Launch:
        settings = {name: getattr(self.settings, name) for name in _ANSWERING}
        judging = {name: getattr(self.judging, name) for name in _JUDGING}
        return replace(
            launch,
            settings=launch.settings.model_copy(update=settings),
            judging=launch.judging.model_copy(update=judging),
            concurrency=self.concurrency,
        )
