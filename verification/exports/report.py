"""A run as one printable page that needs no other file, and links to none."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from importlib.metadata import version
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.templatetags.static import static

from studio.text import digest
from verification.actions.selection import describe_left_out
from verification.exports.allowlist import Level
from verification.exports.records import Record, TraitColumns, records
from verification.exports.restriction import Restricted
from verification.models import Result, Roster, Run, RunModel
from verification.reports import breakdown
from verification.reports.comparison import Comparison, Pair
from verification.reports.dashboard import Dashboard
from verification.reports.explanation import Exchange, Explanation
from verification.reports.results import Filters, filtered
from verification.reports.standings import contenders
from verification.reports.traits import TraitTable
from verification.reports.trust import Trust

MOST_RESULTS, MOST_ROWS, MOST_PAIRS = 2000, 15, 45
_STYLES = ("base.css", "pages.css", "results.css", "judging.css", "review.css", "report.css")


LEVELS = {level.name.lower(): level for level in Level}


@dataclass
class ModelPrompts:
    """A model's own system prompt, by role: a judge's can hold answers."""

    label: str
    answering_prompt: str
    judge_prompt: str


class Report:
    def __init__(
        self, run: Run, level: Level = Level.TOTALS, filters: Filters | None = None
    ) -> None:
        self.level = level
        self.run, self.filters, self.board = run, filters or Filters(), Dashboard(run)
        self.has_questions, self.has_answers = level >= Level.QUESTIONS, level >= Level.ANSWERS
        self.standings = contenders(self.board.standings)
        self.left_out = run.left_out and describe_left_out(run.left_out)
        self.software = version("benchmark-studio")
        self.trust = Trust(run, self.board.standings)
        if not self.has_answers:
            self.board.measures.traits = self._shared_traits()

    def _shared_traits(self) -> list[TraitTable]:
        """A question's own trait can tell its answer, by its name or by those of its classes."""
        if not (tables := self.board.measures.traits):
            return []
        traits = TraitColumns(self.run)
        return [
            table
            for table in tables
            if table.name in traits.shared
            and not (traits.has_own and (table.part or table.scale == "classes"))
        ]

    def html(self) -> str:
        report = Restricted(self, self.level)
        page: str = render_to_string(
            "report/report.html",
            {
                "report": report,
                "hides_fields": not self.has_answers,
                "run": report.run,
                "board": report.board,
                "styles": _styles(),
                "icons": _asset("icons.svg"),
                "policy": policy(),
            },
        )
        # The site's own parts draw it. Users' text is escaped by now, so it cannot match these.
        page = re.sub(r'(<a\b[^<>]*?) href="[^"]*"', r"\1", page)
        page = page.replace(f'<use href="{static("icons.svg")}', '<use href="')
        return page.replace("<details>", "<details open>")

    @property
    def version(self) -> str:
        """The same for all runs of the same questions, expected values and templates."""
        hashes = Roster.objects.values_list("asked", "expected", "templates").get(run=self.run)
        return digest(hashes)[:12]

    @property
    def is_selection(self) -> bool:
        return bool(self.run.selection)

    @property
    def has_system_prompt(self) -> bool:
        return bool(self.run.answer_settings.system_prompt)

    @property
    def has_judge_instructions(self) -> bool:
        judging = self.run.judge_settings
        return any(
            (judging.reading_instructions, judging.rating_instructions, judging.reference_prompt)
        )

    def model_prompts(self) -> Iterator[ModelPrompts]:
        for model in self.board.models:
            if prompt := model.settings.get("system_prompt"):
                is_answering = model.role == RunModel.Role.ANSWERING
                yield ModelPrompts(model.label, *((prompt, "") if is_answering else ("", prompt)))

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.run)

    @property
    def pairs(self) -> list[Pair]:
        """If there are very many, those of the model that ranks first."""
        pairs, first = self.comparison.pairs, self.standings[0].pairing
        if len(pairs) <= MOST_PAIRS:
            return pairs
        return [p for p in pairs if first in (p.a.standing.pairing, p.b.standing.pairing)]

    def breakdowns(self) -> Iterator[dict[str, Any]]:
        for by, title in breakdown.dimensions(self.run).items():
            # A metadata column, or the name of a field or template, may hold an answer.
            if by != breakdown.FIELD and (self.has_answers or (self.has_questions and by == "tag")):
                table = breakdown.breakdown(self.standings, by)
                if len(lines := table.lines("size")) > 1:
                    yield {
                        "title": title,
                        "rows": table.rows(lines[:MOST_ROWS]),
                        "count": len(lines),
                    }

    def exchanges(self) -> list[Exchange]:
        """The calls behind one result that made the most of them."""
        if not self.has_answers:
            return []
        first = filtered(self.run, Filters()).values_list("id", flat=True)[:200]
        found = Result.objects.filter(id__in=list(first)).order_by("id")
        result = max(found, key=lambda result: len(result.judgement_ids), default=None)
        return Explanation(self.run, result).exchanges() if result else []

    @cached_property
    def matching(self) -> int:
        return filtered(self.run, self.filters).count() if self.has_questions else 0

    @property
    def listed(self) -> int:
        return min(self.matching, MOST_RESULTS)

    def questions(self) -> Iterator[list[Record]]:
        """Each question's results."""
        shown = islice(records(self.run, self.filters), self.listed)
        return (list(own) for _, own in groupby(shown, lambda record: record.question_id))


def _asset(name: str) -> str:
    return Path(settings.STATICFILES_DIRS[0], name).read_text("utf-8")


@cache
def _styles() -> str:
    return "".join(map(_asset, _STYLES))


def policy() -> str:
    """The content security policy under which a report shows, and can request nothing."""
    allowed = b64encode(sha256(_styles().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{allowed}'; base-uri 'none'; form-action 'none'"
