"""Moves a run's audits and comment threads to the runs that still need them, before a purge."""

from django.db.models import Max

from verification.actions.control import visible_runs
from verification.models import Review, ReviewQueue, Run, Thread, Turn
from verification.reports.standings import standings_of
from verification.review import seats
from verification.review.frames import marks


def transfer_audits(run: Run) -> None:
    """Give each audit of `run` to the other runs that it certifies, oldest first."""
    seats.lock_queues(run.benchmark.workspace_id)
    audits = list(run.queues.filter(kind=ReviewQueue.Kind.AUDIT).order_by("id"))
    # By audit id: the marks that no other run has taken yet.
    remaining_marks = {audit.pk: set(audit.frame) for audit in audits}
    others = visible_runs().filter(benchmark=run.benchmark_id, questions=run.questions)
    for other in others.exclude(id=run.id).order_by("number"):
        if not any(remaining_marks.values()):
            return
        pairing_ids = {mark: id_ for id_, mark in marks(other, standings_of(other)).items()}
        for audit in audits:
            if common_marks := remaining_marks[audit.pk] & pairing_ids.keys():
                _copy_audit(audit, other, {mark: pairing_ids[mark] for mark in common_marks})
                remaining_marks[audit.pk] -= common_marks


def _copy_audit(audit: ReviewQueue, run: Run, frame: dict[str, int]) -> None:
    """Copy the part of `audit` that `frame` covers to `run`, in the same order."""
    copy = ReviewQueue.objects.create(
        run=run, kind=audit.kind, frame=frame, closed=audit.closed, created_by=audit.created_by
    )
    trials = run.trials.filter(
        answering__in=run.pairings.filter(id__in=frame.values()).values("answering"),
        key__in=audit.turns.values("trial__key"),
    )
    trial_ids = {row[:2]: row[2] for row in trials.values_list("response", "question", "id")}
    last_reached = audit.turns.filter(reached=True).aggregate(n=Max("position", default=0))["n"]
    for turn in audit.turns.select_related("trial").prefetch_related("skipped_by"):
        if trial_id := trial_ids.get((turn.trial.response_id or 0, turn.trial.question_id)):
            copied_fields = ("seat", "position", "done", "holder_id", "held_at")
            new_turn = Turn.objects.create(
                queue=copy,
                trial_id=trial_id,
                reached=turn.position <= last_reached,
                **{name: getattr(turn, name) for name in copied_fields},
            )
            new_turn.skipped_by.add(*turn.skipped_by.all())
            Review.objects.filter(turn=turn).update(turn=new_turn)
    seats.sync_trials(run, list(trial_ids.values()))


def transfer_threads(run: Run) -> None:
    """Move each thread on a result of `run` to a run with the same response, if there is one."""
    others = visible_runs().filter(benchmark=run.benchmark_id).exclude(id=run.id)
    for thread in Thread.objects.filter(pairing__run=run).select_related("trial"):
        assert thread.trial
        matches = seats.find_trials_with_same_response(thread.trial, others)
        if trial := next((t for t in matches if t.question_id == thread.question_id), None):
            thread.trial = trial
            thread.pairing = trial.run.pairings.filter(answering=trial.answering_id).first()
            thread.save(update_fields=["trial", "pairing"])
