"""A question's past states: each of its own revisions, and of the template that it had then."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from itertools import zip_longest

from studio.actions import activity
from studio.actions.questions import Edit, edit_question, record
from studio.models import Question, QuestionRevision, TemplateRevision, User
from studio.models.benchmarks import Revision
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent

# One save writes the template's revision and then the question's.
_SAME_SAVE = timedelta(milliseconds=250)


class RestoreMode(StrEnum):
    """What a restore does about a template that has changed since."""

    SHARED = "shared"  # The question uses the template as it is now.
    OWN = "own"  # The question gets a private copy of the old one.
    ALL = "all"  # The template goes back for every question that shares it.


@dataclass
class State:
    question: QuestionRevision
    template: TemplateRevision | None
    # Whichever of the two came last.
    change: Revision

    @property
    def name(self) -> str:
        return f"{self.question.number}.{self.template.number if self.template else 0}"

    def contents(self) -> tuple[QuestionContent, TemplateContent | None]:
        return self.question.content, self.template.content if self.template else None


def states(question: Question) -> list[State]:
    """Oldest first."""
    own = list(question.revisions.select_related("created_by").order_by("number"))
    templates = TemplateRevision.objects.filter(template__in={r.template_id for r in own})
    shared = list(templates.select_related("created_by").order_by("number"))
    found = []
    for revision, following in zip_longest(own, own[1:]):
        its = [t for t in shared if t.template_id == revision.template_id]
        before = [t for t in its if t.created_at <= revision.created_at]
        found.append(State(revision, before[-1] if before else None, revision))
        for template in its[len(before) :]:
            if following is None or _stood_alone(template, following):
                found.append(State(revision, template, template))
    return found


def _stood_alone(template: TemplateRevision, following: QuestionRevision) -> bool:
    """Whether it came before the question's next revision, and not in the same save."""
    gap = following.created_at - template.created_at
    together = (following.template_id, following.created_by) == (
        template.template_id,
        template.created_by,
    )
    return gap > (_SAME_SAVE if together else timedelta())


def get_version_name(question: Question) -> str:
    """Return the `State.name` of the question as it is."""
    return f"{question.version}.{question.template.version if question.template else 0}"


def get_restore_modes(question: Question, state: State) -> list[RestoreMode]:
    """Return the ways to restore `state`, the default first. With one, there is no choice."""
    if state.template is None:
        return [RestoreMode.OWN]
    template = state.template.template
    if template.revision.digest == state.template.digest:
        return [RestoreMode.SHARED]
    if not template.questions.filter(deleted_at=None).exclude(id=question.pk).exists():
        return [RestoreMode.OWN]
    is_current = template.pk == question.template_id
    return [RestoreMode.SHARED, RestoreMode.OWN, *[RestoreMode.ALL] * is_current]


def go_back_to(
    question: Question, state: State, based_on: str, mode: RestoreMode, by: User | None
) -> None:
    """Save `state` as a new revision. `mode` is one of `get_restore_modes`."""
    shares = state.template.template if state.template and mode == RestoreMode.SHARED else None
    edit = Edit(*state.contents(), based_on, detach=mode == RestoreMode.OWN, shares=shares)
    with activity.as_one():
        edit_question(question, edit, by)
    scope = ", and of its shared template" * (mode == RestoreMode.ALL)
    record(question, "Went back to an earlier version of", by, scope)
