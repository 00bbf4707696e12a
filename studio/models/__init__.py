from studio.models.accounts import Invitation, Membership, Role, User, Workspace
from studio.models.benchmarks import (
    Benchmark,
    NamedMember,
    Question,
    QuestionRevision,
    RecordedResponse,
    Status,
    Template,
    TemplateRevision,
)
from studio.models.errands import Errand
from studio.models.findings import Finding
from studio.models.imports import Merge, StagedQuestion, StagedResponse, Upload, UploadPiece
from studio.models.labels import Label
from studio.models.operations import CacheEntry, Worker
from studio.models.originals import Original
from studio.models.releases import Release, ReleasedQuestion
from studio.models.response_changes import ResponseChange
from studio.models.rubrics import RubricRevision
from studio.models.teamwork import Approval, Coauthor, Event
from studio.models.tokens import Token

__all__ = [
    "Approval",
    "Benchmark",
    "CacheEntry",
    "Coauthor",
    "Errand",
    "Event",
    "Finding",
    "Invitation",
    "Label",
    "Membership",
    "Merge",
    "NamedMember",
    "Original",
    "Question",
    "QuestionRevision",
    "RecordedResponse",
    "Release",
    "ReleasedQuestion",
    "ResponseChange",
    "Role",
    "RubricRevision",
    "StagedQuestion",
    "StagedResponse",
    "Status",
    "Template",
    "TemplateRevision",
    "Token",
    "Upload",
    "UploadPiece",
    "User",
    "Worker",
    "Workspace",
]
