"""Figures that are slow to work out, kept until their run moves on."""

from collections.abc import Callable, Sequence
from typing import cast

from django.core.cache.backends.locmem import LocMemCache

from studio.text import digest
from verification.reports.standings import Standing

# In this process alone, so that showing a page writes nothing.
MEMORY = LocMemCache("reports", {"TIMEOUT": 24 * 3600, "OPTIONS": {"MAX_ENTRIES": 100}})


def key_of(what: object, standings: Sequence[Standing]) -> str:
    """Results are only added, but a resume starts the run anew and replaces faults."""
    runs = {str(s.run.id): f"{s.run.started_at} {s.run.ended_at}" for s in standings}
    return digest([what, runs, [(s.pairing.pk, s.passed, s.scored, s.reasons) for s in standings]])


def remembered[T](what: object, standings: Sequence[Standing], work: Callable[[], T]) -> T:
    return cast(T, MEMORY.get_or_set(key_of(what, standings), work))
