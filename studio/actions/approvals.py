"""Approving questions and sending them back. `seen` is the `state` that the person was shown."""

from collections import Counter
from collections.abc import Mapping

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, TextField, Value
from django.db.models.functions import Concat

from studio import access
from studio.actions import activity
from studio.actions.authorship import filter_changed_by, mark_approved
from studio.actions.benchmarks import lock, mark_edited
from studio.actions.questions import record
from studio.actions.statuses import status_for
from studio.errors import InputError
from studio.models import Approval, Benchmark, Question, Role, Status, User
from studio.models.benchmarks import QuestionSet
from studio.text import counted

Kind = activity.Kind

_OWN_CHANGE = "You changed it since its last approval, so someone else must approve it."
_NO_OTHER_REVIEWER = (
    f"{_OWN_CHANGE} Nobody else can review this benchmark: an owner can add a reviewer, or make "
    "approval optional in the settings."
)
_NEEDS_JOINT_APPROVAL = (
    "Everyone who can review it has changed it since its last approval, so it needs someone else "
    "as a reviewer, or a joint approval by two of you."
)


@transaction.atomic
def require_approval(benchmark: Benchmark, required: bool, by: User | None) -> None:
    """Questions that are ready stay so until they are edited."""
    if lock(benchmark).requires_approval != required:
        Benchmark.objects.filter(id=benchmark.id).update(requires_approval=required)
        if required:
            mark_approved(benchmark.questions.filter(status=Status.READY))
        said = "Made approval required." if required else "Made approval optional."
        activity.record(benchmark, Kind.APPROVALS, said, by)
    benchmark.requires_approval = required


def approvable_by(person: User) -> Q:
    is_required = Q(benchmark__requires_approval=True)
    is_own = (is_required & filter_changed_by(person.pk)) | (~is_required & Q(author=person))
    return Q(status=Status.IN_REVIEW) & ~is_own


def select_jointly_approvable(questions: QuestionSet, benchmark: Benchmark) -> QuestionSet:
    """Return the `questions` in review that all of at least two possible reviewers have changed."""
    reviewer_ids = _get_reviewer_ids(benchmark)
    if not benchmark.requires_approval or len(reviewer_ids) < 2:
        return questions.none()
    return questions.filter(*map(filter_changed_by, reviewer_ids), status=Status.IN_REVIEW)


def select_awaiting_joint_approval(
    questions: QuestionSet, benchmark: Benchmark, user_id: int
) -> QuestionSet:
    """Return the jointly approvable `questions` whose current state `user_id` has not approved."""
    state = Concat(
        *("version", Value(":"), "template", Value(":"), "template__version"),
        output_field=TextField(),
    )
    own_approval = Approval.objects.filter(
        question=OuterRef("pk"), state=OuterRef("current_state"), created_by=user_id, is_joint=True
    )
    jointly_approvable = select_jointly_approvable(questions, benchmark)
    return jointly_approvable.alias(current_state=state).filter(~Exists(own_approval))


def _get_reviewer_ids(benchmark: Benchmark) -> list[int]:
    """The lowest roles come first: they rarely edit, which ends a query's conditions early."""
    reviewers = access.audience(benchmark, Role.REVIEWER).filter(is_active=True)
    memberships = benchmark.workspace.memberships.filter(user__in=reviewers)
    return list(memberships.order_by("role", "id").values_list("user", flat=True))


def obstacle(question: Question, seen: str, person: User, jointly: bool = False) -> str:
    """Why the person cannot approve it, or nothing."""
    conflicts = _find_conflicts(question.benchmark, [question.pk], person, jointly)
    return _check_state(question, seen) or conflicts.get(question.pk, "")


def _check_state(question: Question, seen: str) -> str:
    if question.deleted_at or question.status != Status.IN_REVIEW:
        return "It is not in review."
    if question.state != seen:
        return "It was edited after you opened it. Look at it again."
    template = question.template.revision.content if question.template else None
    if status_for(question.revision.content, template) != Status.READY:
        return "It cannot be scored as it is."
    return ""


def _find_conflicts(
    benchmark: Benchmark, question_ids: list[int], person: User, jointly: bool
) -> dict[int, str]:
    """Return, by question id, why authorship stops `person` from approving."""
    questions = QuestionSet(Question).filter(id__in=question_ids)
    joint_ids = select_jointly_approvable(questions, benchmark).values_list("id", flat=True)
    if jointly:
        reason = "A joint approval is only for a question that every reviewer has changed."
        return dict.fromkeys(set(question_ids) - set(joint_ids), reason)
    if not benchmark.requires_approval:
        return {}
    own_ids = questions.filter(filter_changed_by(person.pk)).values_list("id", flat=True)
    reason = _OWN_CHANGE if len(_get_reviewer_ids(benchmark)) > 1 else _NO_OTHER_REVIEWER
    return dict.fromkeys(own_ids, reason) | dict.fromkeys(joint_ids, _NEEDS_JOINT_APPROVAL)


@transaction.atomic
def approve(question: Question, seen: str, by: User, jointly: bool = False) -> None:
    if refusals := _approve(question.benchmark, {question.pk: seen}, by, jointly):
        raise InputError(f"Not approved. {min(refusals)}")
    record(question, "Jointly approved" if jointly else "Approved", by, kind=Kind.APPROVALS)


@transaction.atomic
def approve_many(
    benchmark: Benchmark, seen: Mapping[int, str], by: User, jointly: bool = False
) -> str:
    """Those of a page that can be. Gives a sentence that says what it did."""
    refusals = _approve(benchmark, seen, by, jointly)
    approved = len(seen) - refusals.total()
    said = f"{'Jointly approved' if jointly else 'Approved'} {counted(approved, 'question')}."
    if approved:
        activity.record(benchmark, Kind.APPROVALS, said, by)
    return " ".join([said, *(f"Passed over {count:,}: {why}" for why, count in refusals.items())])


def _approve(
    benchmark: Benchmark, seen: Mapping[int, str], by: User, jointly: bool
) -> Counter[str]:
    benchmark = lock(benchmark)
    found = benchmark.questions.select_related("template").in_bulk(list(seen))
    conflicts = _find_conflicts(benchmark, list(found), by, jointly)
    obstacles = dict.fromkeys(seen, "It is not in this benchmark.") | {
        id_: _check_state(question, seen[id_]) or conflicts.get(id_, "")
        for id_, question in found.items()
    }
    if ids := [id_ for id_, why in obstacles.items() if not why]:
        Approval.objects.bulk_create(
            Approval(question_id=id_, state=seen[id_], created_by=by, is_joint=jointly)
            for id_ in ids
        )
        if jointly:
            ids = [id_ for id_ in ids if len(get_joint_approvers(found[id_])) > 1]
        mark_approved(approved := Question.objects.filter(id__in=ids))
        approved.update(status=Status.READY, assignee=None)
        mark_edited(benchmark)
    return Counter(filter(None, obstacles.values()))


def get_joint_approvers(question: Question) -> list[User]:
    """Return those who jointly approved the current state. Two cover each other's changes."""
    approvals = question.approvals.filter(state=question.state, is_joint=True)
    return list(User.objects.filter(id__in=approvals.values("created_by")).order_by("name"))


@transaction.atomic
def send_back(question: Question, seen: str, by: User) -> None:
    """It becomes a draft, and waits for its author."""
    latest = lock(question.benchmark).questions.select_related("template").get(id=question.pk)
    if (latest.status, latest.state) != (Status.IN_REVIEW, seen):
        raise InputError("The question has changed since you opened it. Look at it again.")
    author = access.audience(latest.benchmark, Role.REVIEWER).filter(id=latest.author_id or 0)
    latest.status, latest.assignee = Status.DRAFT, author.first() or latest.assignee
    latest.held = True
    latest.save(update_fields=["status", "held", "assignee"])
    mark_edited(latest.benchmark)
    record(latest, "Asked for changes to", by, kind=Kind.APPROVALS)


def approval_of(question: Question) -> Approval | None:
    """Of the question as it now is."""
    found = question.approvals.filter(state=question.state).select_related("created_by")
    return found.last() if question.status == Status.READY else None
