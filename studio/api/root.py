"""The API without its operations: tokens, reading requests, errors and the OpenAPI document."""

from functools import wraps
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI, errors
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic.json_schema import models_json_schema

from studio.actions.questions import EditConflictError, TemplateConflictError
from studio.actions.rubrics import RubricConflictError
from studio.actions.tokens import use_token
from studio.api.base import reply
from studio.errors import MAX_PROBLEMS, InputError
from studio.formats.cells import check_value, parse_json
from studio.formats.limits import RowError
from studio.models import Token
from studio.scoring.checks import CHECKS
from studio.text import storable
from studio.validation_messages import describe_error

_REFERENCE = "#/components/schemas/{model}"
_UNKNOWN = "There is no such name here."
_ERROR = {
    "type": "object",
    "required": ["error", "problems"],
    "properties": {
        "error": {"type": "string"},
        "problems": {"type": "array", "items": {"type": "string"}},
        "version": {"type": ["string", "integer"], "description": "With 409: the latest."},
    },
}


class PersonalToken(HttpBearer):
    """The only way in. A session's cookie counts for nothing, so no other site can borrow it."""

    def authenticate(self, request: Any, token: str) -> Token | None:
        if not (found := use_token(token.strip())):
            return None
        request.user = request._cached_user = found.membership.user
        request.workspace = found.membership.workspace
        if found.read_only and request.method != "GET":
            raise PermissionDenied("This token is read-only.")
        return found


class _AsImportsRead(Parser):
    """No key twice, no text that a database cannot hold, no endless nesting."""

    def parse_body(self, request: HttpRequest) -> Any:
        return parse_json(request.body.decode("utf-8-sig"))

    def parse_querydict(self, data: Any, list_fields: list[str], request: HttpRequest) -> Any:
        check_value(parsed := super().parse_querydict(data, list_fields, request))
        return parsed


def _knowing_every_name(view: Any) -> Any:
    """Ninja drops a parameter that it does not know, so a mistyped filter would match all."""

    @wraps(view)
    def checked(request: HttpRequest, **values: Any) -> Any:
        known: dict[str, Any] = {
            model.__ninja_param_source__: getattr(model, "__ninja_flatten_map__", ())
            for model in view._ninja_operation.models
        }
        for source, given in (("query", request.GET), ("form", "form" in known and request.POST)):
            if unknown := set(given or ()).difference(known.get(source, ())):
                raise InputError(*(f"{name}: {_UNKNOWN}" for name in sorted(unknown)))
        return view(request, **values)

    return checked


class Api(NinjaAPI):
    def __init__(self) -> None:
        super().__init__(
            title="Benchmark Studio",
            version="1",
            description="Make a token under [API tokens](/tokens/), and enter it with Authorize.",
            openapi_url=None,
            auth=PersonalToken(),
            parser=_AsImportsRead(),
        )
        self.add_decorator(_knowing_every_name)

    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)

    def on_exception(self, request: HttpRequest, exc: Any) -> HttpResponse:
        """Ninja wraps whatever the parser raises."""
        return _refusal(exc.__cause__ if type(exc) is errors.HttpError and exc.__cause__ else exc)

    def document(self, prefix: str) -> dict[str, Any]:
        document = self.get_openapi_schema(path_prefix=prefix)
        # A check is chosen by its kind in a validator, which pydantic cannot describe.
        kinds = [(check, "validation") for check in CHECKS.values()]
        links, more = models_json_schema(kinds, ref_template=_REFERENCE)  # type: ignore[arg-type]
        for name in CHECKS:
            more["$defs"][name].setdefault("required", []).append("kind")
        document["components"]["schemas"] |= more["$defs"] | {
            "Check": {"anyOf": list(links.values())},
            "Error": _ERROR,
        }
        refusal = {"application/json": {"schema": {"$ref": _REFERENCE.format(model="Error")}}}
        for operation in (o for methods in document["paths"].values() for o in methods.values()):
            responses = {str(status): said for status, said in operation["responses"].items()}
            operation["responses"] = responses | {
                "4XX": {"description": "Refused, with the cause", "content": refusal}
            }
        return document


def refuse(status: int, *problems: str, **more: object) -> HttpResponse:
    said = [storable(problem) for problem in problems]
    return reply({"error": " ".join(said), "problems": said} | more, status)


def _refusal(error: BaseException) -> HttpResponse:
    match error:
        case errors.AuthenticationError():
            response = refuse(401, "Send a token that works, as “Authorization: Bearer TOKEN”.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case PermissionDenied():
            return refuse(403, str(error))
        case Http404():
            return refuse(404, "There is no such thing, or this token cannot see it.")
        case EditConflictError():
            return _conflict(error.latest.state)
        case TemplateConflictError():
            return _conflict(error.latest.version)
        case RubricConflictError():
            return _conflict(error.latest.number if error.latest else 0)
        case InputError():
            return refuse(422, *error.problems)
        case errors.ValidationError():
            return refuse(422, *map(_problem, error.errors[:MAX_PROBLEMS]))
        case RequestDataTooBig():
            return refuse(413, f"The body is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20} MB.")
        case UnicodeDecodeError():
            return refuse(400, "The body is not UTF-8.")
        case RowError() | MultiPartParserError() | SuspiciousOperation():
            return refuse(400, str(error))
    raise error


def _conflict(version: object) -> HttpResponse:
    said = "It has changed since that version, so nothing was saved. Read it again."
    return refuse(409, said, version=version)


def _problem(detail: dict[str, Any]) -> str:
    # After where it was sent comes the name of the view's argument, which means nothing outside.
    source, *path = detail["loc"]
    path = path[1:] if source == "body" or path[1:] else path
    unknown = detail["type"] == "extra_forbidden"
    said = _UNKNOWN if unknown else describe_error(detail)
    return f"{'.'.join(map(str, path)) or source}: {said}"
