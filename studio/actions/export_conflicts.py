"""Three-way comparison of an exported row with its question, then and now."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from django.db.models import F

from studio.actions.staging import Stored
from studio.formats.expectations import completed
from studio.formats.limits import RowError
from studio.formats.questions import Table
from studio.formats.revision_markers import (
    COLUMN,
    DIGEST_LENGTH,
    NO_TEMPLATE,
    hash_recordings,
    hash_template,
    parse_marker,
)
from studio.formats.rows import Draft
from studio.models import Benchmark, QuestionRevision, TemplateRevision
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.text import digest, quoted

_PLAIN_PARTS = ("text", "reference", "alternatives", "options", "tags", "passages")


class ExportHistory:
    """A marker that matches nothing in this benchmark's history is from another, and is ignored."""

    def __init__(self, benchmark: Benchmark, table: Table) -> None:
        self._benchmark = benchmark
        roles, options = table.roles, table.options
        # The JSONL of a plain table has no markers, and is known by its layout.
        self._may_be_plain_export = (
            table.records.columns[:3] == ["id", "question", "answer"]
            and table.records.unit == "Line"
            and not (roles.are_cells or roles.template or options.check or options.read_pattern)
        )
        self._earlier_contents: defaultdict[int, list[QuestionContent]] = defaultdict(list)
        # By key: the content at export, for questions that were changed or deleted since.
        self._bases: dict[str, QuestionContent] = {}
        self._templates: dict[str, TemplateContent | None] = {NO_TEMPLATE: None}

    def load_batch(self, drafts: Sequence[Draft], stored: dict[str, Stored]) -> None:
        if self._may_be_plain_export:
            self._load_earlier_contents(stored.values())
        outdated = {}
        for draft in drafts:
            marker, current = parse_marker(draft.revision_marker), stored.get(draft.key)
            if marker and not (
                current and digest(current.content.stored()).startswith(marker.content)
            ):
                outdated[draft.key] = marker.content
        self._bases = {}
        if not outdated:
            return
        deleted = self._benchmark.questions.filter(
            deleted_at__isnull=False, key__in=outdated.keys() - stored.keys()
        )
        question_ids = [stored[key].id for key in outdated.keys() & stored.keys()]
        question_ids += deleted.values_list("id", flat=True)
        revisions = QuestionRevision.objects.filter(question__in=question_ids)
        matches = {
            revision_id: key
            for revision_id, key, hashed in revisions.values_list("id", "question__key", "digest")
            if hashed.startswith(outdated[key])
        }
        for revision in QuestionRevision.objects.filter(id__in=matches):
            self._bases[matches[revision.pk]] = revision.content

    def _load_earlier_contents(self, questions: Iterable[Stored]) -> None:
        self._earlier_contents.clear()
        revised = [question.id for question in questions if question.version > 1]
        earlier = QuestionRevision.objects.filter(
            question__in=revised, number__lt=F("question__version")
        )
        for revision in earlier.iterator():
            self._earlier_contents[revision.question_id].append(revision.content)

    def _matches_earlier_revision(self, draft: Draft, current: Stored) -> bool:
        """For a row with no marker. Raise RowError if it mixes an earlier value with a new one."""
        template = current.template.content if current.template else None
        earlier = self._earlier_contents.get(current.id, [])
        if (
            not earlier
            or (edited := completed(draft, template, current.content)) == current.content
        ):
            return False
        if any(completed(draft, template, content) == content for content in earlier):
            return True
        for part in _PLAIN_PARTS:
            value = getattr(edited, part)
            is_earlier = any(value == getattr(content, part) for content in earlier)
            if value and is_earlier and value != getattr(current.content, part):
                raise _create_conflict(draft.key, "changed")
        return False

    @cached_property
    def _template_revision_ids(self) -> dict[str, int]:
        revisions = TemplateRevision.objects.filter(template__benchmark=self._benchmark)
        return {hashed[:DIGEST_LENGTH]: pk for hashed, pk in revisions.values_list("digest", "id")}

    def _load_template(self, hashed: str) -> bool:
        """Return whether this benchmark ever had the template whose digest starts with `hashed`."""
        if hashed not in self._templates and (pk := self._template_revision_ids.get(hashed)):
            self._templates[hashed] = TemplateRevision.objects.get(id=pk).content
        return hashed in self._templates

    def is_superseded(self, draft: Draft, current: Stored | None) -> bool:
        """Whether the question changed since the export and the row did not, so it must stay.

        Raise RowError if both changed. If only the template did, `draft` takes the current one.
        """
        if draft.revision_marker is None and current:
            return self._matches_earlier_revision(draft, current)
        if not (marker := parse_marker(draft.revision_marker)):
            return False
        base = self._bases.get(draft.key)
        has_same_template = current and hash_template(current.template) == marker.template
        if (has_same_template and not base) or not self._load_template(marker.template):
            return False
        if not (exported := base or (current and current.content)):
            return False
        is_retemplated = draft.names_template and hash_template(draft.template) != marker.template
        template = self._templates[marker.template]
        if is_retemplated:
            template = draft.template.content if draft.template else None
        elif completed(draft, template, exported) == exported:
            return True
        elif current and not base:
            draft.names_template = False
            return False
        # The same edit on both sides, as when one file is imported twice, is no conflict.
        if (
            current
            and (
                not is_retemplated
                or hash_template(draft.template) == hash_template(current.template)
            )
            and completed(draft, template, current.content) == current.content
        ):
            return True
        raise _create_conflict(draft.key, "changed" if current else "deleted")


def drop_superseded_recordings(draft: Draft, current: Stored) -> bool:
    """Remove from `draft` the unedited responses and labels that would overwrite newer ones.

    Return whether there were any. Raise RowError if they were edited on both sides.
    """
    if not (marker := parse_marker(draft.revision_marker)):
        return False
    overwritten = [
        model
        for model, (text, verdict) in current.recorded.items()
        if draft.responses.get(model, text) != text
        or (verdict is not None and draft.labels.get(model, verdict) != verdict)
    ]
    if not overwritten or _hash_stored_recordings(current) == marker.recordings:
        return False
    if not has_unedited_recordings(draft):
        raise _create_conflict(draft.key, "given another response or label")
    for model in overwritten:
        draft.responses.pop(model, None)
        draft.labels.pop(model, None)
    return True


def has_unedited_recordings(draft: Draft) -> bool:
    marker = parse_marker(draft.revision_marker)
    return bool(marker and marker.recordings == hash_recordings(draft.responses, draft.labels))


def _hash_stored_recordings(current: Stored) -> str:
    responses = {model: text for model, (text, _) in current.recorded.items()}
    return hash_recordings(responses, {m: verdict for m, (_, verdict) in current.recorded.items()})


def _create_conflict(key: str, event: str) -> RowError:
    return RowError(
        f"Conflict: the question {quoted(key)} was {event} after this file was exported, and its "
        f"row was edited too. Edit a new export, or give the row an empty {COLUMN} to overwrite."
    )
