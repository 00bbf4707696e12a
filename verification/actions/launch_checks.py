"""Why a launch cannot start."""

from collections import Counter

from studio.actions.benchmarks import recorded_models
from studio.errors import InputError
from studio.models.benchmarks import QuestionSet
from studio.models.releases import rubric_in
from studio.text import listed, quoted
from verification.actions.selection import describe_left_out, select
from verification.models import RunModel
from verification.providers.prices import Price
lazy from verification.actions.launch import Launch

MAX_REPLICATES = 100
MAX_RESULTS = 20_000_000


def check_launch(launch: Launch) -> tuple[QuestionSet, int, dict[str, int]]:
    """The questions, their number, and those left out. Raises InputError."""
    if launch.release and launch.release.benchmark_id != launch.benchmark.id:
        raise InputError("That is a release of another benchmark.")
    _check_models(launch)
    questions, left_out = select(launch.edition, launch.selection, _can_read(launch))
    if not (count := questions.count()):
        causes = f" Left out: {describe_left_out(left_out)}." if left_out else ""
        advice = " Choose a judge." if "need_a_judge" in left_out else ""
        raise InputError(f"There is no question to run.{causes}{advice}")
    if not 1 <= launch.replicates <= MAX_REPLICATES:
        raise InputError(f"A run can have 1 to {MAX_REPLICATES} replicates.")
    if launch.replicates > 1 and not any(choice.connection for choice in launch.answering):
        raise InputError("Recorded responses are the same each time, so they take no replicates.")
    _check_judging(launch, questions)
    if (results := count * launch.results_per_question) > MAX_RESULTS:
        raise InputError(f"That makes {results:,} results. A run can have {MAX_RESULTS:,}.")
    if launch.max_cost is not None:
        require_prices(launch.run_models())
    return questions, count, left_out


def price_of(model: RunModel) -> Price | None:
    if not model.connection or model.is_replay:
        return None
    return Price(model.name, model.connection.endpoint(), model.price)


def require_prices(models: list[RunModel]) -> None:
    for model in models:
        if model.has_own_prompts and not model.is_replay:
            raise InputError(f"{quoted(model.name)} reports no cost, so a cap cannot be kept.")
        if (price := price_of(model)) and not price.is_known:
            raise InputError(
                f"A spending cap needs a price for {quoted(model.name)}. Enter one on its "
                f"connection's page, or give --price {model.name}=IN,OUT "
                "in dollars per million tokens."
            )


def _check_models(launch: Launch) -> None:
    if not launch.answering:
        raise InputError("Choose a model to answer, or recorded responses.")
    for choices in (launch.answering, launch.judges):
        for choice, count in Counter(choices).items():
            if count > 1:
                raise InputError(f"{quoted(choice.name)} is chosen twice with the same settings.")
    recorded = {
        choice.name for choice in launch.answering if not (choice.connection or choice.traces)
    }
    if recorded and (unknown := recorded - set(recorded_models(launch.benchmark))):
        raise InputError(f"This benchmark has no responses recorded as {quoted(min(unknown))}.")
    for judge in (choice.connection for choice in launch.judges):
        if judge and judge.is_application:
            raise InputError(f"{quoted(judge.name)} is an application, which can only answer.")
    embedding = launch.embedding and launch.embedding.connection
    if embedding and embedding.service.api != "openai":
        raise InputError(f"The connection {quoted(embedding.name)} has no embedding models.")


def _can_read(launch: Launch) -> bool:
    return bool(launch.judges) or launch.judging.mode == "rubric_only"


def _check_judging(launch: Launch, questions: QuestionSet) -> None:
    judging = launch.judging
    if not launch.judges and (judging.abstention or judging.sufficiency):
        raise InputError("The abstention and sufficiency checks need a judge.")
    if judging.majority and len(launch.judges) < 2:
        raise InputError("A majority verdict needs at least two judges.")
    if judging.mode != "rubric_only" and not judging.trait_names:
        return
    own = (content.traits for (content,) in questions.with_own_traits().contents())
    traits = {trait for group in (rubric_in(launch.edition).traits, *own) for trait in group}
    if unknown := sorted(set(judging.trait_names) - {trait.name for trait in traits}):
        raise InputError(f"There is no trait called {listed(map(quoted, unknown), 'or')}.")
    if not traits:
        raise InputError("There is no trait to rate. Add one on the benchmark's Rubric page.")
    chosen = [t for t in traits if t.name in judging.trait_names or not judging.trait_names]
    if not launch.judges and all(trait.needs_judge for trait in chosen):
        raise InputError("These traits need a judge. Name one (--parsing-model).")
