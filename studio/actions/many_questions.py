"""Changes to any number of questions, a batch to a transaction. Each can safely be repeated."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched
from typing import Any

from django.db import transaction
from django.utils import timezone

from studio import access, bulk
from studio.actions import activity
from studio.actions.benchmarks import lock, mark_edited
from studio.actions.questions import create_template
from studio.actions.revisions import Row, revise_questions
from studio.actions.statuses import is_held, permitted, status_for
from studio.errors import InputError
from studio.models import (
    Benchmark,
    Errand,
    Question,
    Role,
    Status,
    Template,
    User,
)
from studio.models.benchmarks import QuestionSet
from studio.scoring import assignment
from studio.scoring.base import UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import counted, digest, quoted

BATCH_QUESTIONS = 500


@dataclass
class Many:
    """Each method makes one change, and gives a sentence that says what it did."""

    benchmark: Benchmark
    ids: list[int]
    by: User | None
    on_progress: Callable[[int, int], None] = lambda done, total: None
    # The drafts by choice that `revise` has kept from becoming ready.
    held_count: int = 0

    def add_tag(self, tag: str) -> str:
        def change(row: Row) -> None:
            if tag.casefold() not in map(str.casefold, row.content.tags):
                row.content = row.content.model_copy(update={"tags": (*row.content.tags, tag)})

        return self._did(f"Tagged {self.revise(change)} with {quoted(tag)}.")

    def remove_tag(self, tag: str) -> str:
        def change(row: Row) -> None:
            tags = tuple(t for t in row.content.tags if t.casefold() != tag.casefold())
            row.content = row.content.model_copy(update={"tags": tags})

        return self._did(f"Took {quoted(tag)} off {self.revise(change)}.")

    def mark_draft(self) -> str:
        marked = self._each(lambda batch: batch.update(status=Status.DRAFT, held=True))
        return self._did(f"Marked {counted(marked, 'question')} as draft.")

    def mark_ready(self) -> str:
        return self._advance(Status.READY)

    def ask_for_review(self) -> str:
        return self._advance(Status.IN_REVIEW)

    def assign(self, assignee: int | None) -> str:
        person = access.audience(self.benchmark, Role.REVIEWER).filter(id=assignee or 0).first()
        if assignee and not person:
            raise InputError("A question can go only to someone who can review this benchmark.")
        count = self._each(lambda batch: batch.update(assignee=person), edits=False)
        return self._did(f"Assigned {counted(count, 'question')} to {person or 'nobody'}.")

    def _advance(self, status: Status) -> str:
        get_template = _create_template_loader()
        ready = []

        def change(row: Row) -> None:
            accepted = _by_a_person(row.content)
            if status_for(accepted, get_template(row.template_id)) == Status.READY:
                row.content, row.status = accepted, status.value
                ready.append(row)

        self.revise(change)
        drafts = _still_drafts(len(self.ids) - len(ready))
        if waiting := sum(row.status == Status.IN_REVIEW for row in ready):
            why = ": this benchmark requires approval" * (status == Status.READY)
            return self._did(f"Sent {counted(waiting, 'question')} for review{why}.{drafts}")
        return self._did(f"Marked {counted(len(ready), 'question')} as ready.{drafts}")

    def delete(self) -> str:
        now = timezone.now()
        deleted = self._each(lambda batch: batch.filter(deleted_at=None).update(deleted_at=now))
        said = self._did(f"Deleted {counted(deleted, 'question')}.")
        return f"{said} To undo it, filter by “Deleted”."

    def restore(self) -> str:
        def restore(batch: QuestionSet) -> int:
            newest = dict(batch.order_by("id").values_list("key", "id"))
            live = self.benchmark.live_questions().filter(key__in=newest).order_by()
            free = [newest[key] for key in newest.keys() - set(live.values_list("key", flat=True))]
            return batch.filter(id__in=free).update(deleted_at=None)

        kept = len(self.ids) - (restored := self._each(restore))
        clashes = f" {kept:,} stay deleted, as their ids are in use." if kept else ""
        return self._did(f"Restored {counted(restored, 'question')}.{clashes}")

    def apply_template(self, template_id: int, sources: dict[str, Any]) -> str:
        if not (template := self.benchmark.templates.filter(id=template_id).first()):
            raise InputError("That template no longer exists.")
        content, drafts = template.revision.content, []
        places = {field: assignment.Source(**source) for field, source in sources.items()}

        def change(row: Row) -> None:
            own = row.content.overrides if row.template_id == template_id else {}
            row.content = assignment.assign(_by_a_person(row.content), content, places).model_copy(
                update={"overrides": own}
            )
            row.template_id, row.status = template_id, status_for(row.content, content).value
            drafts.append(row.status != Status.READY)

        self.revise(change, keeps_held=True)
        summary = f"Applied it to {counted(len(drafts), 'question')}.{_still_drafts(sum(drafts))}"
        return self._did(summary + self._describe_held())

    def apply_key_points(self, source: dict[str, Any]) -> str:
        place, templates = assignment.Source(**source), dict[str, int]()

        def change(row: Row) -> None:
            with suppress(UnreadableError):  # A question with no points stays as it is.
                row.content, template = assignment.assign_key_points(
                    _by_a_person(row.content), place
                )
                if (key := digest(template.stored())) not in templates:
                    templates[key] = create_template(self.benchmark, template, self.by).pk
                row.template_id, row.status = templates[key], Status.READY.value

        revised = self.revise(change, keeps_held=True)
        return self._did(
            f"Gave key points to {revised} of {len(self.ids):,}.{self._describe_held()}"
        )

    def _describe_held(self) -> str:
        return f" Kept as marked: {counted(self.held_count, 'draft')}." if self.held_count else ""

    def _did(self, sentence: str) -> str:
        if self.ids:
            activity.record(self.benchmark, activity.Kind.QUESTIONS, sentence, self.by)
        return sentence

    def _each(self, work: Callable[[QuestionSet], int], edits: bool = True) -> int:
        affected = done = 0
        for ids in batched(self.ids, BATCH_QUESTIONS):
            with transaction.atomic():
                self.benchmark = lock(self.benchmark)
                if edits:
                    mark_edited(self.benchmark)
                affected += work(QuestionSet(Question).filter(id__in=ids))
            self.on_progress(done := done + len(ids), len(self.ids))
        return affected

    def revise(self, change: Callable[[Row], None], keeps_held: bool = False) -> str:
        """`change` says what each should become, and the rule for statuses has the last word.

        With `keeps_held`, a draft by choice stays one whatever status `change` gives it.
        """
        get_template = _create_template_loader()

        def revise(batch: QuestionSet) -> int:
            changed, restated, authored, held_changes = [], [], [], []
            rows = list(batch.contents("held", "id", "version", "status", "template"))
            for stored_held, *values in rows:
                change(row := Row(*values))
                was, template_id, content = values[2:]
                template = get_template(template_id) if was == Status.DRAFT else None
                held = is_held(was, stored_held, content, template)
                if held and keeps_held and row.status != Status.DRAFT:
                    row.status = Status.DRAFT.value
                    self.held_count += 1
                if (held := held and row.status == Status.DRAFT) != stored_held:
                    held_changes.append((row.id, held))
                differs = (row.template_id, row.content) != (template_id, content)
                row.status = permitted(self.benchmark, row.status, was, differs)
                if differs:
                    changed.append(row)
                    same_template = row.template_id == template_id
                    only_notes = same_template and row.content.differs_only_in_notes(content)
                    authored += [row.id] * (was == Status.READY or not only_notes)
                elif row.status != was:
                    restated.append((row.id, row.status))
            bulk.update(Question, "status", restated)
            bulk.update(Question, "held", held_changes)
            revise_questions(changed, self.by)
            Question.objects.filter(id__in=authored).update(author=self.by)
            return len(changed)

        return counted(self._each(revise), "question")


def _create_template_loader() -> Callable[[int | None], TemplateContent | None]:
    @lru_cache(maxsize=256)
    def get_template(template_id: int | None) -> TemplateContent | None:
        return Template.objects.get(id=template_id).revision.content if template_id else None

    return get_template


def _by_a_person(content: QuestionContent) -> QuestionContent:
    """Marking a model's draft as ready accepts it, and another template replaces it."""
    return content.model_copy(update={"drafted_by": ""}) if content.drafted_by else content


def _still_drafts(count: int) -> str:
    return (
        f" {count:,} cannot be ready yet, for want of a field or a valid expected value."
        if count
        else ""
    )


def as_errand(
    errand: Errand, benchmark_id: str, ids: list[int], change: str, arguments: dict[str, Any]
) -> str:
    if not (benchmark := Benchmark.objects.filter(id=benchmark_id).first()):
        raise InputError("The benchmark no longer exists.")
    return str(
        getattr(Many(benchmark, ids, errand.created_by, errand.advance), change)(**arguments)
    )
