"""The question grid's filters, and the questions that a bulk action applies to."""

import re
from typing import Any
from urllib.parse import urlencode

from django.db.models import F, Q
from django.db.models.lookups import IContains
from django.http import QueryDict

from studio.actions.approvals import approvable_by, select_awaiting_joint_approval
from studio.forms.base import id_in, ids_in, typed
from studio.models import Benchmark, Question, User
from studio.models.benchmarks import QuestionSet

DELETED, NO_TEMPLATE, UNBUILT = "deleted", "none", "unbuilt"
FILTERS = ("q", "status", "tag", "template", "assignee", "approver", "joint")
SELECTION_FIELDS = ("question", "listed", "all", *FILTERS)
SORTS = {"question": "text", "reference": "reference", "status": "status"}


def url_of(benchmark: Benchmark, data: QueryDict) -> str:
    filters = {name: value for name in FILTERS if (value := typed(data, name))}
    return benchmark.get_absolute_url() + (f"?{urlencode(filters)}" if filters else "")


class _ContainsInAnyCase(IContains):
    """SQLite's LIKE knows the case of ASCII letters only, so others are spelt out for GLOB."""

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        if self.rhs.isascii():
            return self.as_sql(compiler, connection)
        column, parameters = self.process_lhs(compiler, connection)
        cases = ({c, c.lower()[0], c.upper() if len(c.upper()) == 1 else c} for c in self.rhs)
        pattern = "".join(
            f"[{''.join(s)}]" if len(s) > 1 or s & set("*?[") else min(s) for s in cases
        )
        # GLOB is slow to try a class at each position, so LIKE first rules out most rows.
        parts = re.split(r"[^a-zA-Z0-9 ]", self.rhs)
        sql = f"({column} LIKE %s AND {column} GLOB %s)"
        return sql, [*parameters, f"%{'_'.join(parts)}%", *parameters, f"*{pattern}*"]


def containing(column: str, text: str) -> Q:
    return Q(_ContainsInAnyCase(F(column), text))


def matching(benchmark: Benchmark, data: QueryDict) -> QuestionSet:
    search, status, tag, template = (typed(data, name) for name in FILTERS[:4])
    rows = benchmark.live_questions()
    if status == DELETED:
        rows = (
            QuestionSet(Question)
            .filter(benchmark=benchmark, deleted_at__isnull=False)
            .order_by("id")
        )
    elif status:
        rows = rows.filter(status=status)
    if search:
        rows = rows.filter(
            containing("text", search) | containing("reference", search) | Q(key=search)
        )
    if tag:
        rows = rows.tagged(tag)
    if template:
        rows = rows.filter(template=id_in(data, "template"))
    if assignee := id_in(data, "assignee"):
        rows = rows.filter(assignee=assignee)
    if approver := id_in(data, "approver"):
        rows = rows.filter(approvable_by(User(id=approver)))
    if joint_approver := id_in(data, "joint"):
        rows = select_awaiting_joint_approval(rows, benchmark, joint_approver)
    return rows.unbuilt() if template == UNBUILT else rows


def in_order(rows: QuestionSet, sort: str) -> QuestionSet:
    sign = "-" if sort.startswith("-") else ""
    column = SORTS.get(sort.removeprefix("-"), "id")
    return rows.order_by(f"{sign}{column}", f"{sign}id")


def selected_questions(benchmark: Benchmark, data: QueryDict) -> QuestionSet:
    """The ticked questions, or with `all`, all matches except the page's unticked rows."""
    ids = ids_in(data, "question")
    if data.get("all"):
        return matching(benchmark, data).exclude(id__in=set(ids_in(data, "listed")) - set(ids))
    deleted = typed(data, "status") == DELETED
    return (
        QuestionSet(Question)
        .filter(benchmark=benchmark, deleted_at__isnull=not deleted, id__in=ids)
        .order_by("id")
    )
