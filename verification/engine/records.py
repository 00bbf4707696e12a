"""What the event loop and the database thread hand each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from studio.scoring.question import QuestionContent
from studio.scoring.score import Verdict
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Trait
from verification.judging.marks import Mark
from verification.judging.requests import Request, Usage
from verification.judging.rubric import Rating


@dataclass(slots=True)
class Call:
    """A response or a judgement: just made, or loaded with only what scoring needs."""

    key: str
    text: str = ""
    cut_off: bool = False
    id: int | None = None
    fault: str = ""
    detail: str = ""
    model_id: int = 0
    request: Request | None = None
    usage: Usage | None = None
    cost: float | None = None
    attempts: int = 0
    milliseconds: int = 0


@dataclass(slots=True)
class Job:
    """A trial, with everything already known about it."""

    trial_id: int
    question_id: int
    question_key: str
    question: QuestionContent
    template: TemplateContent | None
    answering_id: int
    replicate: int
    request: Request
    key: str = ""
    recorded: str | None = None
    response: Call | None = None
    # Usable judgements of that response, by key.
    judgements: dict[str, Call] = field(default_factory=dict)
    # Pairings that have their result already, when others are being retried.
    settled: frozenset[int] = frozenset()
    begun_before: bool = False
    traits: Sequence[Trait] = ()
    # By pairing: the id and marks of a settled result whose traits met a fault.
    trait_faults: dict[int, tuple[int, str]] = field(default_factory=dict)
    rated_again: Sequence[Scored] = ()


@dataclass(slots=True)
class Scored:
    pairing_id: int
    verdict: Verdict
    judgements: list[Call]
    ratings: Sequence[Rating] = ()
    confidence: float | None = None
    marks: list[Mark] = field(default_factory=list)


@dataclass(slots=True)
class Spending:
    calls: int = 0
    usage: Usage = field(default_factory=Usage)
    cost: float = 0.0
    unpriced_calls: int = 0
    reserved_cost: float = 0.0
    unreserved_calls: int = 0
    adaptations: frozenset[str] = frozenset()


@dataclass
class Writes:
    """Stored in one transaction."""

    responses: list[Job] = field(default_factory=list)
    judgements: list[tuple[Call, Call]] = field(default_factory=list)  # with the response
    finished: list[tuple[Job, list[Scored]]] = field(default_factory=list)
    spending: dict[int, Spending] = field(default_factory=lambda: defaultdict(Spending))

    def __bool__(self) -> bool:
        return bool(self.responses or self.judgements or self.finished or self.spending)
