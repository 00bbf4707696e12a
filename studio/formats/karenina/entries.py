"""A question as Karenina sees it, and the property that holds what Karenina cannot."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any

from pydantic import Field

from studio.errors import InputError
from studio.formats.karenina.classic import translate
from studio.formats.karenina.document import Json, Notes, properties_of, unpacked
from studio.formats.karenina.source import is_placeholder
from studio.formats.limits import MAX_MODEL_CHARACTERS
from studio.formats.rows import NamedTemplate, QuestionRow
from studio.scoring.base import Spec
from studio.scoring.question import QuestionContent
from studio.text import digest, md5

# Of our own part of a file. A file with a higher one is refused.
FORMAT = 1
OURS, OURS_IN_QUESTION = "benchmark_studio", "custom_benchmark_studio"
BENCHMARK_TYPE = "benchmark_type"
CUSTOM, EXAMPLES = "custom_", "few_shot_examples"
# Karenina's own properties that are metadata to us, each with the type that it must have.
NAMED = {"author": dict, "sources": list, "answer_notes": str, "workspace_path": str}
# By the name of what Karenina sees: the parts of a question that it is made from.
GROUPS = {
    "text": ("text", "options", "passages", "earlier_messages"),
    "answer": ("alternatives",),
    "metadata": ("metadata",),
    "template": ("expected", "overrides", "unbuilt"),
}
UNSEEN = ("pins", "reference_pinned", "drafted_by", "unsent_attachments")
_Model = Annotated[str, Field(min_length=1, max_length=MAX_MODEL_CHARACTERS)]


@dataclass(slots=True)
class Entry(QuestionRow):
    status: str = "ready"
    # Tells apart templates that have the same name and fields.
    twin: int = 0
    # The models whose labelled responses were drawn at random.
    sampled: list[str] = field(default_factory=list)
    # The question's JSON in the file that it came from, and the `state` that its source gives.
    original: str = ""
    read_as: str = ""
    created: str = ""
    # Empty if it has not been edited here.
    modified: str = ""

    def state(self) -> str:
        """Changes with all that its template's source is written from."""
        content = self.content
        overrides = {name: dict(override) for name, override in content.overrides.items()}
        parts = [content.expected, overrides, content.unbuilt and dict(content.unbuilt)]
        return digest([self.template and self.template.digest, parts])


class Shadow(Spec):
    """What we hold, which stands only while what Karenina sees has the digest `of`."""

    of: str
    value: Json
    # Of a trait: the digest of the Rating that was written from `value`, with what it keeps.
    rating: str = ""


class Extras(Spec):
    format: int = Field(ge=1)
    # By the names of GROUPS, and by traits' names.
    parts: dict[str, Shadow] = Field(default_factory=dict)
    traits: dict[str, Shadow] = Field(default_factory=dict)
    unseen: Json = Field(default_factory=dict)
    # The fields, or a key to those in the root's `templates`.
    template: Json | str | None = None
    template_name: str = Field("", max_length=200)
    twin: int = 0
    in_review: bool = False
    responses: dict[_Model, str] = Field(default_factory=dict)
    labels: dict[str, bool] = Field(default_factory=dict)
    sampled: list[str] = Field(default_factory=list)
    templates: dict[str, Json] = Field(default_factory=dict)
    # The root's `hasPart`, in a file that has questions too.
    scenarios: list[Json] = Field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """What a template's source comes to. `parts` belong to the question."""

    template: NamedTemplate | None = None
    parts: Json = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def given_to(self, content: QuestionContent) -> QuestionContent:
        cleared: Json = {"expected": {}, "overrides": {}, "unbuilt": None}
        return QuestionContent.model_validate(dict(content) | cleared | self.parts)


@lru_cache(maxsize=256)
def read_source(source: str) -> Reading:
    """Source that cannot be read is kept, to be rebuilt."""
    if is_placeholder(source):
        return Reading()
    try:
        parsed = translate(source)
    except InputError as error:
        return Reading(None, {"unbuilt": {"source": source, "why": " ".join(error.problems)}})
    template = NamedTemplate(parsed.template, "")
    return Reading(template, {"expected": parsed.expected}, tuple(parsed.warnings))


def derived_id(text: str) -> str:
    slug = text.lower().translate(str.maketrans(" ", "-", "?.,"))[:50]
    return f"urn:uuid:question-{slug}-{md5(text)[:8]}"


def tags_in(element: Json) -> list[str]:
    return element["item"].get("keywords") or element.get("keywords") or []


def metadata_in(item: Json, notes: Notes | None = None) -> Json:
    given = properties_of(item)
    metadata = {
        name: value if NAMED[name] is str else unpacked(value, notes)
        for name, value in given.items()
        if name in NAMED and value is not None
    }
    for name, value in given.items():
        if name.startswith(CUSTOM) and name != OURS_IN_QUESTION:
            key = name.removeprefix(CUSTOM)
            metadata[name if key in metadata else key] = value
    return metadata


def examples_in(item: Json, notes: Notes) -> list[Json]:
    listed: Any = unpacked(properties_of(item).get(EXAMPLES), notes) or []
    examples = []
    for example in listed if isinstance(listed, list) else [None]:
        match example:
            case {"question": str(question), "answer": str() | int() | float() as answer}:
                examples.append({"question": question, "answer": str(answer)})
            case _:
                notes.add("A few-shot example is not a question with an answer, and is not used.")
    return examples
