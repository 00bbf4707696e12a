"""Takes a benchmark back to a release in one transaction, by adding revisions."""

from itertools import count

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from studio.actions import activity
from studio.actions.benchmarks import for_errand, lock, mark_edited
from studio.actions.questions import revise_template
from studio.actions.recorded_responses import (
    find_replaced_responses,
    get_response_revision,
    replace_responses,
)
from studio.actions.releases import (
    Comparison,
    compute_state_hash,
    create_release,
    find_release,
    hash_of,
)
from studio.actions.rubrics import save_rubric
from studio.actions.statuses import permitted
from studio.actions.tables import OnProgress
from studio.errors import InputError
from studio.models import Errand, Release, ReleasedQuestion, Status, TemplateRevision, User
from studio.models.benchmarks import QuestionSet
from studio.models.releases import questions_of, rubric_in
from studio.text import counted, quoted

# In SQL, so that the transaction of a large restore is short.
_RESTORE_QUESTIONS = [
    """INSERT INTO studio_questionrevision
           (question_id, template_id, number, digest, stored, created_by_id, created_at)
       SELECT q.id, t.template_id, q.version + 1, released.digest, released.stored, %(by)s, %(now)s
       FROM studio_releasedquestion e
           JOIN studio_question q ON q.id = e.question_id
           JOIN studio_questionrevision released ON released.id = e.revision_id
           JOIN studio_questionrevision latest
               ON latest.question_id = q.id AND latest.number = q.version
           LEFT JOIN studio_templaterevision t ON t.id = e.template_revision_id
       WHERE e.release_id = %(release)s AND (released.digest <> latest.digest
           OR COALESCE(t.template_id, 0) <> COALESCE(q.template_id, 0))""",
    # The draft status makes the next statement treat the question as changed.
    """UPDATE studio_question AS q SET version = r.number, template_id = r.template_id,
           text = r.stored ->> 'text', reference = COALESCE(r.stored ->> 'reference', ''),
           tags = e.tags, author_id = %(by)s, status = 'draft'
       FROM studio_releasedquestion e CROSS JOIN studio_questionrevision r
       WHERE e.release_id = %(release)s AND q.id = e.question_id
           AND r.question_id = e.question_id AND r.number = q.version + 1""",
    """UPDATE studio_question AS q SET deleted_at = NULL, held = FALSE, status = CASE
           WHEN e.status = 'ready' AND q.status <> 'ready' THEN %(ready_status)s ELSE e.status END
       FROM studio_releasedquestion e
       WHERE e.release_id = %(release)s AND q.id = e.question_id
           AND (q.status <> e.status OR q.deleted_at IS NOT NULL)""",
]


def restore_release(
    release: Release, by: User | None = None, on_progress: OnProgress = lambda done, total: None
) -> str:
    """Keep the present state as a release, restore `release`, and return what was done."""
    benchmark = release.benchmark
    state_hash = compute_state_hash(benchmark)
    comparison = Comparison(benchmark, release)
    responses = find_replaced_responses(release)
    is_same = comparison.is_empty or _only_waits(comparison, release)
    if is_same and _same_rows(release) and not responses:
        pending = "" if comparison.is_empty else _describe_pending_approval(release)
        return f"The benchmark is the same as {quoted(release.name)} already.{pending}"
    summary = comparison.sentence()
    if responses:
        summary += f" {counted(len(responses), 'recorded response')} changed."
    on_progress(1, 3)
    kept = _keep_the_present(release, by)
    on_progress(2, 3)
    with transaction.atomic():
        release.benchmark = benchmark = lock(benchmark)
        if compute_state_hash(benchmark) != state_hash:
            raise InputError(
                "The benchmark was edited during the restore, so nothing was restored. Try again."
            )
        with activity.as_one():
            _restore_questions(release, by)
            replace_responses(benchmark, responses)
            save_rubric(benchmark, rubric_in(release), by)
        message = f"Restored {quoted(release.name)}: {summary}{_describe_pending_approval(release)}"
        activity.record(benchmark, activity.Kind.RELEASES, message, by, route=release.route)
    return f"{message} What was there is kept as {quoted(kept.name, 200)}." if kept else message


def as_errand(errand: Errand, release: str) -> str:
    found = find_release(for_errand(errand), release)
    return restore_release(found, errand.created_by, errand.advance)


def _added_since(release: Release) -> QuestionSet:
    return release.benchmark.live_questions().exclude(id__in=questions_of(release).values("id"))


def _same_rows(release: Release) -> bool:
    """A question that was deleted and added again may read the same, with other responses."""
    return not _added_since(release).exists()


def _only_waits(comparison: Comparison, release: Release) -> bool:
    """Whether all that differs is what only an approval can change."""
    benchmark, waiting = release.benchmark, (Status.IN_REVIEW, Status.READY)
    return (
        benchmark.requires_approval
        and all(
            c.before and c.after and (c.before.status, c.after.status) == waiting
            for c in comparison.changes
        )
        and hash_of(benchmark) == release.digest
    )


def _keep_the_present(release: Release, by: User | None) -> Release | None:
    benchmark = release.benchmark
    if not benchmark.live_questions().exists():
        return None
    latest = benchmark.releases.latest("created_at")
    has_responses = latest.response_revision == get_response_revision(benchmark)
    if has_responses and _same_rows(latest) and Comparison(latest, benchmark).is_empty:
        return latest
    stem, taken = f"Before restoring {release.name}"[:190].strip(), benchmark.releases
    names = (stem if n == 1 else f"{stem} ({n})" for n in count(1))
    return create_release(benchmark, next(n for n in names if not taken.filter(name=n)), "", by)


def _restore_questions(release: Release, by: User | None) -> None:
    """The caller holds the benchmark's lock."""
    benchmark, now = release.benchmark, timezone.now()
    mark_edited(benchmark)
    _added_since(release).update(deleted_at=now)
    template_ids = ReleasedQuestion.objects.filter(release=release).values("template_revision")
    superseded = TemplateRevision.objects.filter(id__in=template_ids).exclude(
        number=F("template__version")
    )
    for revision in superseded.select_related("template"):
        if revision.template.revision.digest != revision.digest:
            revise_template(benchmark, revision.template, revision.content, by)
    parameters = {
        "release": Release._meta.pk.get_db_prep_value(release.id, connection),
        "by": by and by.pk,
        "now": connection.ops.adapt_datetimefield_value(now),
        "ready_status": permitted(benchmark, Status.READY),
    }
    with connection.cursor() as cursor:
        for statement in _RESTORE_QUESTIONS:
            cursor.execute(statement, parameters)


def _describe_pending_approval(release: Release) -> str:
    pending_count = questions_of(release).ready().filter(status=Status.IN_REVIEW).count()
    if not pending_count:
        return ""
    return f" What was put back waits for approval: {counted(pending_count, 'question')}."
