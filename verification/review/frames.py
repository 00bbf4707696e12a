"""What an audit was drawn from. It certifies that, in whichever run, and nothing else."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import F, Sum
from django.utils import timezone

from studio.models import Benchmark, QuestionRevision, TemplateRevision
from studio.text import digest
from verification.models import Roster, Run
from verification.reports.memory import remembered
from verification.reports.standings import Standing

# These parts of a question move no verdict.
_INERT = {"tags", "metadata", "pins", "reference_pinned", "drafted_by", "traits"}
# More edits than this are not looked into.
_EDITS_READ = 200


def marks(run: Run, standings: Sequence[Standing]) -> dict[int, str]:
    """By pairing. Two with one mark have the same responses, questions, templates and judges."""
    return remembered("marks", standings, lambda: _marks(run, standings))


def _marks(run: Run, standings: Sequence[Standing]) -> dict[int, str]:
    roster = Roster.objects.values_list("questions", "asked", "expected", "templates")
    content = digest([roster.get(run=run), run.judging])
    # A new call only ever has a higher id, so the sum tells.
    responses = dict(run.trials.values_list("answering").annotate(Sum("response")))
    panel = {s.pairing.judge for s in standings if s.pairing.judge}
    found = {}
    for standing in standings:
        pairing = standing.pairing
        judges = [pairing.judge] if pairing.judge else panel
        found[pairing.pk] = digest(
            [
                *(content, str(responses.get(pairing.answering_id))),
                *(pairing.majority, standing.passed, standing.scored),
                sorted(digest([str(j.connection_id), j.name, j.settings]) for j in judges),
            ]
        )
    return found


def was_edited(benchmark: Benchmark, since: datetime, until: datetime | None = None) -> bool:
    """Whether a template or a question was changed in a way that could move a verdict."""
    if not Benchmark.objects.filter(id=benchmark.id, updated_at__gt=since).exists():
        return False
    during = {"created_at__gt": since, "created_at__lte": until or timezone.now()}
    if TemplateRevision.objects.filter(template__benchmark=benchmark, **during).exists():
        return True
    revised = benchmark.questions.filter(version__gt=1)
    edits = QuestionRevision.objects.filter(question__in=revised, number__gt=1, **during)
    pairs = edits.filter(question__revisions__number=F("number") - 1).values_list(
        "template", "question__revisions__template", "stored", "question__revisions__stored"
    )
    read = list(pairs[: _EDITS_READ + 1])
    return len(read) > _EDITS_READ or any(
        template != old_template
        or any(new.get(part) != old.get(part) for part in {*new, *old} - _INERT)
        for template, old_template, new, old in read
    )
