"""A run's results, in the layout of its JSON export. They are copies, and need no database."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal, overload

from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True, protected_namespaces=())


class ModelIdentity(_Part):
    interface: str
    model_name: str
    config_id: str


class Failure(_Part):
    category: str
    group: str
    stage: str
    reason: str


class Metadata(_Part):
    question_id: str
    template_id: str
    result_id: str
    question_text: str
    raw_answer: str
    keywords: list[str]
    answering: ModelIdentity
    parsing: ModelIdentity | None
    replicate: int | None
    run_name: str
    timestamp: str
    execution_time: float
    # A wrong answer is a failure, and no error.
    failure: Failure | None
    completed_without_errors: bool
    error: str | None


class TemplateResult(_Part):
    raw_llm_response: str | None
    parsed_llm_response: Json | None
    parsed_gt_response: Json | None
    # None if it is unscored.
    verify_result: bool | None
    verify_granular_result: float | None
    field_results: dict[str, bool | None] | None
    field_scores: dict[str, float | None] | None
    usage_metadata: Json


class RubricResult(_Part):
    llm_trait_scores: Json = {}
    llm_trait_labels: dict[str, str] = {}
    regex_trait_scores: dict[str, bool | None] = {}
    metric_trait_scores: Json = {}
    # With the reason for each.
    unscored_traits: dict[str, str] = {}


class VerificationResult(_Part):
    outcome: Literal["passed", "failed", "unscored"]
    reason: str | None
    score: float | None
    confidence: float | None
    response: str | None
    # What a fault left undone, in the result or in a trait. A resume tries it again.
    fault: str | None
    metadata: Metadata
    # None for a question with no template.
    template: TemplateResult | None
    rubric: RubricResult | None
    row: Json = Field(exclude=True, repr=False)


class VerificationResultSet:
    """Iterates over results. It is indexed by position, or by a question's id."""

    def __init__(self, results: list[VerificationResult], run_id: str, summary: Json) -> None:
        self.results, self.run_id = results, run_id
        # Of the whole run, as `studio report --json` prints it.
        self.summary = summary
        self._by_id: dict[str, VerificationResultSet] | None = None

    def __repr__(self) -> str:
        counts = self.get_summary()
        parts = (f"{counts[f'num_{kind}']:,} {kind}" for kind in ("passed", "failed", "unscored"))
        return f"<Results of run {self.run_id}: {', '.join(parts)}>"

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[VerificationResult]:
        return iter(self.results)

    def __contains__(self, item: object) -> bool:
        return item in self._groups() if isinstance(item, str) else item in self.results

    @overload
    def __getitem__(self, key: int | str) -> VerificationResult: ...
    @overload
    def __getitem__(self, key: slice) -> list[VerificationResult]: ...
    def __getitem__(self, key: int | str | slice) -> VerificationResult | list[VerificationResult]:
        """Where a question has several results, its id gives the first."""
        return self._groups()[key].results[0] if isinstance(key, str) else self.results[key]

    def keys(self) -> list[str]:
        return list(self._groups())

    def values(self) -> list[VerificationResult]:
        return list(self.results)

    def items(self) -> list[tuple[str, VerificationResult]]:
        return [(result.metadata.question_id, result) for result in self]

    def _groups(self) -> dict[str, VerificationResultSet]:
        self._by_id = self._by_id or self.group_by_question()
        return self._by_id

    @property
    def completed_without_errors(self) -> bool:
        """Whether the run finished, and none of these met an error. Wrong answers are none."""
        sound = all(result.metadata.completed_without_errors for result in self)
        return sound and self.summary["status"] == "finished"

    def get_summary(self) -> Json:
        """Of these results. `summary` has each model's rate with its interval."""
        passed, failed = (len(self.filter(outcome=outcome)) for outcome in ("passed", "failed"))
        return {
            "num_results": len(self),
            "num_completed": len(self.filter(completed_only=True)),
            "num_with_template": len(self.filter(has_template=True)),
            "num_with_rubric": len(self.filter(has_rubric=True)),
            "num_questions": len(self._groups()),
            "num_models": len(self.group_by_model()),
            "num_passed": passed,
            "num_failed": failed,
            "num_unscored": len(self) - passed - failed,
            "pass_rate": passed / (passed + failed) if passed + failed else None,
        }

    def where(self, keep: Callable[[VerificationResult], object]) -> VerificationResultSet:
        return self._of([result for result in self if keep(result)])

    def filter(
        self,
        question_ids: Collection[str] | None = None,
        answering_models: Collection[str] | None = None,
        parsing_models: Collection[str] | None = None,
        replicates: Collection[int] | None = None,
        completed_only: bool = False,
        has_template: bool | None = None,
        has_rubric: bool | None = None,
        outcome: Literal["passed", "failed", "unscored"] | None = None,
    ) -> VerificationResultSet:
        """A model is given by its name, its id or its label."""
        ids, answering, judges = map(_as_set, (question_ids, answering_models, parsing_models))

        def keep(result: VerificationResult) -> bool:
            about = result.metadata
            return (
                (ids is None or about.question_id in ids)
                and _is_among(about.answering, result.row["answering"], answering)
                and _is_among(about.parsing, result.row["judge"], judges)
                and (replicates is None or (about.replicate or 1) in replicates)
                and (about.completed_without_errors or not completed_only)
                and has_template in (None, result.template is not None)
                and has_rubric in (None, result.rubric is not None)
                and outcome in (None, result.outcome)
            )

        return self.where(keep)

    def group_by_question(self) -> dict[str, VerificationResultSet]:
        return self._grouped("question_id")

    def group_by_model(self) -> dict[str, VerificationResultSet]:
        return self._grouped("answering")

    def group_by_replicate(self) -> dict[int, VerificationResultSet]:
        return self._grouped("replicate")

    def _grouped(self, column: str) -> dict[Any, VerificationResultSet]:
        groups = defaultdict(list)
        for result in self:
            groups[result.row[column]].append(result)
        return {key: self._of(group) for key, group in groups.items()}

    def _of(self, results: list[VerificationResult]) -> VerificationResultSet:
        return VerificationResultSet(results, self.run_id, self.summary)

    def rows(self) -> list[Json]:
        """One flat row for each result, for `pandas.DataFrame(results.rows())`."""
        return [dict(result.row) for result in self]

    def model_dump(self, **options: Any) -> Json:
        return {"run": self.run_id, "results": [result.model_dump(**options) for result in self]}


def _as_set(names: Collection[str] | None) -> set[str] | None:
    return None if names is None else {names} if isinstance(names, str) else set(names)


def _is_among(model: ModelIdentity | None, label: str | None, names: set[str] | None) -> bool:
    if names is None or model is None:
        return names is None
    full = f"{model.interface}:{model.model_name}"
    return not names.isdisjoint([label, model.model_name, model.config_id, full])
