"""What all operations share: who asks, replies and pages."""

from typing import Annotated, Any, TypedDict

import orjson
from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field, StringConstraints

from studio.errors import InputError
from studio.models import Token, User, Workspace
from studio.scoring.base import Spec

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Word = Annotated[str, StringConstraints(max_length=500)]
Number = Annotated[int, Field(ge=1, lt=2**53)]


class Request(HttpRequest):
    auth: Token
    user: User
    workspace: Workspace


class Paging(Spec):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str = Field("", description="The `next` of the page before.")


class Page[T](TypedDict):
    items: list[T]
    next: str | None


class Done(TypedDict):
    message: str


def reply(content: object, status: int = 200) -> HttpResponse:
    """Not through ninja, which would validate stored content again and round long numbers."""
    return HttpResponse(orjson.dumps(content, default=_plain), "application/json", status)


def _plain(value: BaseModel) -> Any:
    return value.model_dump(mode="json")


def page_of(rows: QuerySet[Any], paging: Paging, *order: str) -> tuple[list[Any], str | None]:
    """A page's ids, and the next cursor. `order` is one or two columns that tell rows apart.

    A cursor holds the last row's values, so no page skips through those before it, and none
    misses or repeats a row when others are added or deleted.
    """
    columns = [column.removeprefix("-") for column in order]
    signer = signing.Signer(salt=f"cursor {rows.model._meta.label}")
    if paging.cursor:
        try:
            last = dict(zip(columns, signer.unsign_object(paging.cursor), strict=True))
        except signing.BadSignature:
            raise InputError("cursor: This is not the `next` of a page of this list.") from None
        onward = "lte" if order[0].startswith("-") else "gte"
        behind = "gte" if order[-1].startswith("-") else "lte"
        rows = rows.filter(**{f"{columns[0]}__{onward}": last[columns[0]]})
        seen = {f"{columns[-1]}__{behind}": last.pop(columns[-1])}
        rows = rows.exclude(**last, **seen)
    found = list(rows.order_by(*order).values_list("pk", *columns)[: paging.limit + 1])
    ids = [row[0] for row in found[: paging.limit]]
    if len(found) == len(ids):
        return ids, None
    return ids, signer.sign_object([str(value) for value in found[-2][1:]])


def rows_of(rows: QuerySet[Any], paging: Paging, *order: str) -> tuple[list[Any], str | None]:
    ids, cursor = page_of(rows, paging, *order)
    return list(rows.filter(pk__in=ids).order_by(*order)), cursor
