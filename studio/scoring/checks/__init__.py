"""Every check, in the order in which forms offer them."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from studio.scoring.checks import dates, judged, lists, numeric, text, trace
from studio.scoring.checks.base import Check
from studio.text import quoted

_ALL: tuple[type[Check], ...] = (
    text.BooleanMatch,
    text.ExactMatch,
    numeric.NumericExact,
    numeric.NumericTolerance,
    numeric.NumericRange,
    numeric.NumericMinimum,
    numeric.NumericMaximum,
    numeric.NumericGraded,
    numeric.NumericRangeGraded,
    numeric.NumericThresholdGraded,
    text.LiteralMatch,
    text.OneOf,
    text.ContainsAny,
    text.ContainsAll,
    text.RegexMatch,
    text.SemanticMatch,
    lists.SetContainment,
    lists.OrderedMatch,
    dates.DateMatch,
    dates.DateTolerance,
    dates.DateRange,
    trace.TraceRegex,
    trace.TraceContains,
    trace.TraceLength,
    trace.TraceFinds,
    judged.AgreesWithReference,
    judged.Faithful,
)
CHECKS = {check.__name__: check for check in _ALL}


def _by_kind(value: object) -> object:
    if not isinstance(value, dict):
        return value
    if str(value.get("kind")) not in CHECKS:
        raise ValueError(f"There is no check called {quoted(value.get('kind'))}.")
    return CHECKS[value["kind"]].model_validate(value)


AnyCheck = Annotated[SerializeAsAny[Check], BeforeValidator(_by_kind)]
