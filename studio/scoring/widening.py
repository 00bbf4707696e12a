"""The least change to a field that makes it accept one more value."""

from studio.scoring.base import UnreadableError
from studio.scoring.checks.base import Check
from studio.scoring.checks.numeric import NumericExact
from studio.scoring.checks.text import ContainsAny, ExactMatch, LiteralMatch, OneOf
from studio.scoring.question import QuestionContent
from studio.scoring.template import VerifiedField
from studio.scoring.values import Expected


def widen(
    field: VerifiedField, expected: Expected | None, value: object, question: QuestionContent
) -> tuple[VerifiedField, Expected | None] | None:
    """The field and its expected value after the change. None if its check lists no answers."""
    # Accepted answers are typed one per line.
    if not isinstance(value, str) or len(value.strip().splitlines()) != 1:
        return None
    check: Check = field.check
    try:
        if isinstance(check, ContainsAny):
            check = ContainsAny(substrings=(*check.substrings, value), normalize=check.normalize)
        elif isinstance(check, OneOf | ExactMatch | LiteralMatch | NumericExact) and expected:
            check = OneOf(normalize=getattr(check, "normalize", ()))
            listed = expected if isinstance(expected, list) else [str(expected)]
            expected = list(dict.fromkeys([*listed, value]))
        else:
            return None
        widened = field.model_copy(update={"check": check})
        widened.read_expected(expected, question)
    except UnreadableError, ValueError:
        return None
    return widened, expected
