from typing import Any

from studio.errors import StudioError as StudioError
lazy from studio.sdk.results import VerificationResultSet


class StudioWarning(UserWarning):
    """Something that was given has no effect, or not all of the effect that it seems to."""


class VerificationBatchError(StudioError):
    """Faults, or a limit, left a run unfinished. A wrong answer is no error."""

    def __init__(
        self,
        message: str,
        results: VerificationResultSet,
        errors: list[tuple[str, Exception]],
    ) -> None:
        super().__init__(message)
        self.run_id = results.run_id
        # All that there are, and those that met no fault.
        self.results = results
        self.partial_results = results.where(lambda result: not result.fault)
        self.errors = errors

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can leave a worker of a process pool."""
        return type(self), (str(self), self.results, self.errors)


KareninaError = StudioError
