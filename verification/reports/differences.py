"""The responses on which people differ from the judge, or from each other."""

from collections import Counter

from django.core.paginator import Paginator

from verification.models import Result, Review
from verification.reports.trust import Trust

PAGE_SIZE = 20
GROUPS = dict(Review.Cause.choices) | {
    "unexplained": "No cause given",
    "disputed": "People disagree",
    "outdated": "Out of date",
}


class Differences:
    def __init__(self, trust: Trust, group: str, page: str) -> None:
        self.group = group if group in GROUPS else ""
        counts = Counter(row[1] for row in trust.differences)
        self.groups = [(key, label, counts[key]) for key, label in GROUPS.items() if counts[key]]
        chosen = [row for row in trust.differences if self.group in ("", row[1])]
        self.page = Paginator(chosen, PAGE_SIZE).get_page(page)

    def rows(self) -> list[tuple[Result, bool | None, str]]:
        """Each result on the page, with people's verdict and its group's label."""
        results = Result.objects.select_related("trial__question_revision", "pairing")
        found = results.in_bulk([row[0] for row in self.page])
        return [(found[id_], verdict, GROUPS[group]) for id_, group, verdict in self.page]
