"""The column names that imply a role.

Only listed names are ever sent to a model. A name whose column may hold the answer (explanation,
rationale, support, evidence, gold passage, text) must not be listed for a role that is sent.
"""

import re
from collections.abc import Mapping
from itertools import takewhile
from string import ascii_lowercase

from studio.formats import promptfoo
from studio.formats.attachments import is_attachment_column

# In order of preference, without case, spaces or punctuation.
_PRIMARY_NAMES = {
    "question": "question questiontext problem prompt query input messages instruction "
    "questions message frage pregunta pytanie q questionstem stem",
    "answer": "answer bestanswer correctanswer referenceanswer expectedanswer goldanswer "
    "goldenanswer finalanswer groundtruth rawanswer answerkey answertext ideal target "
    "expected expectedoutput reference gold correctoption solution antwort respuesta réponse",
    "id": "id questionid qid uid uuid sampleid taskid problemid",
    "alternatives": "alternatives acceptedalternatives acceptedanswers acceptableanswers "
    "alternativeanswers correctanswers goldanswers answers aliases",
    "options": "options choices answerchoices answeroptions",
    "tags": "tags tag keywords",
    "earlier": "earliermessages",
}
# These are not guessed in the studio's own exports, where such a column is metadata.
_SECONDARY_NAMES = {
    "source": "context contexts passage passages passagetext article paragraph paragraphs story "
    "document documents premise premises background situation scenario vignette dialogue body "
    "abstract excerpt stimulus readingpassage florespassage sourcetext contexttext pretext table "
    "posttext kontext contexto contexte",
    "system": "system systemprompt systemmessage systeminstruction",
    "instruction": "instruction instructions directions taskinstruction taskdescription",
    "input": "input inputs sentence1 sentence2 startercode",
    "options": "choicestext optionstext questionchoices questionchoicestext questionoptions "
    "endings optionlist optionslist choicelist choiceslist mcoptions multiplechoiceoptions",
    "hypothesis": "hypothesis statement claim",
    "option_labels": "choiceslabel optionslabel questionchoiceslabel",
}
PRIMARY_NAMES = {role: names.split() for role, names in _PRIMARY_NAMES.items()}
SECONDARY_NAMES = {role: names.split() for role, names in _SECONDARY_NAMES.items()}
# These hold the answer only beside options.
ANSWER_KEY_NAMES = (
    *("label", "cop", "correct", "key", "answerindex", "answeridx", "correctindex"),
    *("correctchoice", "correctanswernum"),
)

_NUMBERS = ([str(n) for n in range(27)], [str(n) for n in range(1, 28)])
_OPTION_PREFIXES = (
    "option",
    "choice",
    "op",
    "opt",
    "ending",
    "sol",
    "mcanswer",
    "answeroption",
    "answerchoice",
)
# With numbers, these prefixes also head columns that are not options.
_AMBIGUOUS_PREFIXES = ("answer", "ans", "")
_OPTION = re.compile(rf"(?:{'|'.join(_OPTION_PREFIXES + _AMBIGUOUS_PREFIXES)})(?:[a-z]|\d\d?)")
DISTRACTOR = re.compile(
    r"(?:distract[oe]r|foil)(?:s|[a-z]|\d\d?)?"
    r"|(?:incorrect|wrong|false)(?:answer|option|choice)?(?:[a-j]|\d\d?)"
)
DISTRACTOR_LIST = re.compile(r"(?:incorrect|wrong)(?:answers|options|choices)")
NUMBERED_SOURCE = re.compile(r"(?:context|passage|paragraph|document|premise)\d\d?")
# A file in such a column explains the answer or gives provenance, and is no part of the question.
NOT_AN_ATTACHMENT = re.compile("answer|solution|rationale|explanation|source|preview|thumbnail")

TEMPLATE_ROLES = ("examples", "traits", "overrides", "bench", "template")
_STUDIO_ROLES = {f"studio:{role}": role for role in ("source", "revision", *TEMPLATE_ROLES)}
_STUDIO_ROLES |= {"studio:metadata": "packed", "studio:unsent_attachments": "unsent_attachments"}
_STUDIO_ROLES |= {"studio:unused_expected": "unused_expected"}
QUALIFIED_ROLE = re.compile(r"expected:\w{1,64}|setting:\w{1,64}\.\w+|(?:response|label):.+")


def fold_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def get_explicit_role(column: str) -> str | None:
    """Return the role that the name `column` states. Its prefix can be in any case."""
    lowercase = column.lower()
    if promptfoo.ASSERTION.fullmatch(lowercase):
        return "assertions"
    if lowercase.removesuffix("[]") == f"{promptfoo.METADATA}tags":
        return "tags"
    prefix, _, subject = column.partition(":")
    role = f"{prefix.strip().lower()}:{subject.strip()}"
    return role if QUALIFIED_ROLE.fullmatch(role) else _STUDIO_ROLES.get(lowercase)


def find_option_series(columns: Mapping[str, object], ambiguous: bool = False) -> list[str]:
    """Return the longest run of folded names in `columns` such as `option1`, `option2`."""
    patterns = [(prefix, labels) for prefix in _AMBIGUOUS_PREFIXES for labels in _NUMBERS]
    if not ambiguous:
        patterns = [(prefix, labels) for prefix in _OPTION_PREFIXES for labels in _NUMBERS]
        patterns += [(p, list(ascii_lowercase)) for p in _OPTION_PREFIXES + _AMBIGUOUS_PREFIXES]
    runs = (
        list(takewhile(columns.__contains__, (prefix + label for label in labels)))
        for prefix, labels in patterns
    )
    longest = max(runs, key=len)
    return longest if len(longest) > 1 else []


def lists_every_answer(column: str) -> bool:
    """As “correct answers” does, while “aliases” leaves out the answer itself."""
    name = fold_name(column)
    return "answers" in name and "alternative" not in name


def has_primary_role(column: str) -> bool:
    """Whether `column` gets a role even in an export, beside `id`, `question` and `answer`."""
    name = fold_name(column)
    roles = ("alternatives", "options", "tags", "earlier")
    is_named = any(name in PRIMARY_NAMES[role] for role in roles)
    return is_named or bool(_OPTION.fullmatch(name) or get_explicit_role(column))


def has_any_role(column: str) -> bool:
    """Whether `column` can get a role in a file that has no template column."""
    name = fold_name(column)
    patterns = (DISTRACTOR, NUMBERED_SOURCE)
    return (
        has_primary_role(column)
        or any(name in names for names in SECONDARY_NAMES.values())
        or any(pattern.fullmatch(name) for pattern in patterns)
        or is_attachment_column(name)
        or name == "filename"
        or promptfoo.get_reserved_role(column) is not None
    )
