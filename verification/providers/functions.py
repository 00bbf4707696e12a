"""Async Python functions as answering models.

Nothing here imports one. A run holds only a function's name, and can call it only in a process
whose operator has handed over the function itself.
"""

import asyncio
from collections.abc import Mapping
from contextvars import ContextVar

from studio.text import quoted
from verification.configs.functions import Function, QAOutput
from verification.configs.source_hash import compute_source_hash
from verification.judging.requests import Reply, Request, Usage
from verification.providers import client
from verification.providers.endpoints import Endpoint
from verification.providers.faults import Kind, ProviderError
from verification.providers.redaction import redact_error

# For the thread that launches a run and then drains it, so that no other can call them.
_admitted: ContextVar[Mapping[str, Function]] = ContextVar("functions")
_source_hashes: ContextVar[Mapping[str, str]] = ContextVar("source_hashes")


def admit(name: str, function: Function) -> None:
    _admitted.set({**_admitted.get({}), name: function})
    _source_hashes.set({**_source_hashes.get({}), name: compute_source_hash(function)})


def get_source_hash(name: str) -> str:
    """Return the hash of the admitted function `name`, or "" if this process has none."""
    return _source_hashes.get({}).get(name, "")


class FunctionClient(client.Client):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    async def complete(
        self, model: client.Model, request: Request, budget_limit: int | None = None
    ) -> tuple[Reply, Mapping[str, str]]:
        if not (function := _admitted.get({}).get(model.name)):
            raise ProviderError(
                Kind.FATAL,
                "This model is a Python function, which only the operator can name: use "
                "`studio run-benchmark --config FILE --resume RUN`, or Python.",
            )
        try:
            async with asyncio.timeout(client.CALL_SECONDS):
                output = await function(request.as_text())
        except TimeoutError:
            raise ProviderError(Kind.TIMEOUT, "The function timed out.") from None
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            said = f"The function raised {type(error).__name__}: {error}"
            raise ProviderError(Kind.TRANSIENT, redact_error(said)) from None
        try:
            answer = QAOutput.model_validate(output, from_attributes=True)
        except ValueError:
            said = f"The function must return a QAOutput, not {quoted(redact_error(repr(output)))}."
            raise ProviderError(Kind.REFUSED, said) from None
        return Reply(answer.as_response(), Usage()), {}
