from verification.models.bench import BenchCall, Checkup
from verification.models.calls import Judgement, Preamble, Response
from verification.models.comments import Comment, Notice, Thread
from verification.models.connections import Connection, Throttle
from verification.models.links import ShareLink
from verification.models.marks import MarkTally
from verification.models.presets import RunPreset, SavedModel, Trace, TraceFile
from verification.models.results import FieldTally, Group, Result, Roster, Tally
from verification.models.reviews import Review, ReviewQueue, Turn
from verification.models.runs import (
    ACTIVE,
    Lease,
    Pairing,
    PurgedRun,
    Run,
    RunModel,
    RunStatus,
    Trial,
)

__all__ = [
    "ACTIVE",
    "BenchCall",
    "Checkup",
    "Comment",
    "Connection",
    "FieldTally",
    "Group",
    "Judgement",
    "Lease",
    "MarkTally",
    "Notice",
    "Pairing",
    "Preamble",
    "PurgedRun",
    "Response",
    "Result",
    "Review",
    "ReviewQueue",
    "Roster",
    "Run",
    "RunModel",
    "RunPreset",
    "RunStatus",
    "SavedModel",
    "ShareLink",
    "Tally",
    "Thread",
    "Throttle",
    "Trace",
    "TraceFile",
    "Trial",
    "Turn",
]
