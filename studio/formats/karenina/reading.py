"""Reads a checkpoint. Where Karenina has changed what we wrote, its change stands."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import BinaryIO

from studio.errors import reported
from studio.formats.karenina import document, entries, ratings
from studio.formats.karenina.document import ELEMENTS, Json, Notes, checked, properties_of
from studio.formats.karenina.entries import Entry, Extras, Reading
from studio.formats.limits import MAX_ID_CHARACTERS, Problems, RowError
from studio.formats.records import check_length
from studio.formats.rows import NamedTemplate
from studio.scoring.base import UnreadableError
from studio.scoring.question import QuestionContent
from studio.scoring.template import TemplateContent
from studio.scoring.traits import NotRun, Rubric, Trait
from studio.scoring.values import read_boolean
from studio.text import counted, digest, quoted

MAX_NAME = 200
_EDITED = {
    "text": "The text was edited after the export, so it is taken whole, with any options, "
    "passages and earlier messages as part of it.",
    "answer": "The answer was edited after the export, so its accepted alternatives were dropped.",
    "metadata": "The metadata was edited after the export, and is taken as it now stands.",
    "template": "The template was edited after the export, so its fields are read from its source.",
}


class Checkpoint:
    """The file is read once for its root, and again for `questions`. Raises InputError."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.notes, self.count = stream, Notes(), 0
        self._shared: dict[str, NamedTemplate] = {}
        with reported():
            self.root = self._read_root()
            root = checked(document.Root, self.root)
            self._extras = _extras(self.root, entries.OURS)
            if self._extras.scenarios and not root.scenarios:
                self.root["hasPart"] = self._extras.scenarios
                document.set_properties(self.root, {entries.BENCHMARK_TYPE: "scenario"})
                root = checked(document.Root, self.root)
            found = [*(self.root.get("rating") or ()), *ratings.from_old_lists(self.root)]
            for rating in found:
                if ratings.scope_of(rating) != ratings.GLOBAL:
                    name = quoted(rating["name"])
                    raise RowError(f"The benchmark's trait {name} has a type for one question.")
            self.rubric = checked(Rubric, {"traits": self._traits(found, self._extras)})
        self.name, self.description = root.name[:MAX_NAME], root.description or ""
        self._shared_names = {trait.name.casefold() for trait in self.rubric.traits}
        if root.scenarios:
            kept = counted(len(root.scenarios), "scenario")
            self.notes.add(f"Scenarios are kept for export, and are not run. This file has {kept}.")

    def _read_root(self) -> Json:
        root: Json = {}
        for name, source in document.members(self._stream):
            if name == ELEMENTS and source:
                self.count += 1
                check_length(self.count)
            elif name == ELEMENTS and name in root:
                raise RowError(f"The file has “{ELEMENTS}” twice.")
            else:
                with reported(name):
                    # One level down, as it will be when the root is read back whole.
                    [root[name]] = document.loads(f"[{source or []}]", self.notes)
        if ELEMENTS not in root:
            raise RowError(f"This is not a checkpoint: it has no list of questions, “{ELEMENTS}”.")
        return root

    def questions(self, limit: int | None = None) -> Iterator[Entry]:
        """Problems are raised after the last question, so that several can be named."""
        problems, places = Problems("Question"), dict[str, int]()
        sources = (s for name, s in document.members(self._stream) if name == ELEMENTS and s)
        for place, source in enumerate(islice(sources, limit), 1):
            try:
                entry = self._entry(source, places)
            except RowError as error:
                problems.add(place, error)
                continue
            places[entry.key] = place
            if not problems:
                yield entry
        problems.raise_if_any()

    def _entry(self, source: str, places: dict[str, int]) -> Entry:
        notes, early = self.notes, Notes()
        element = document.loads(source, early)
        notes.about = key = _key(checked(document.Element, element), places)
        for note in early.sentences():
            notes.add(note)
        item = element["item"]
        extras = _extras(item, entries.OURS_IN_QUESTION)
        own = [r for r in item.get("rating") or () if ratings.scope_of(r) == ratings.OWN]
        parts: Json = {
            "text": item["text"],
            "reference": item["acceptedAnswer"]["text"],
            "tags": entries.tags_in(element),
            "examples": entries.examples_in(item, notes),
            "metadata": entries.metadata_in(item, notes),
            "traits": self._traits(own, extras),
        }
        if any(trait.name.casefold() in self._shared_names for trait in parts["traits"]):
            notes.add("A trait has the name of one of the benchmark's, and takes its place.")
        seen = {"text": parts["text"], "answer": parts["reference"], "metadata": parts["metadata"]}
        standing = {name for name, value in seen.items() if self._stands(extras, name, value)}
        for name in standing:
            parts |= _only(extras.parts[name].value, entries.GROUPS[name])
        parts |= _only(extras.unseen, entries.UNSEEN)
        # Our fields may rest on options and passages, which an edited text has swallowed.
        is_whole = "text" in standing or "text" not in extras.parts
        code = item["hasPart"]["text"]
        ours = self._our_template(extras, code) if is_whole else None
        reading = ours or entries.read_source(code)
        entry = Entry(key, checked(QuestionContent, parts | reading.parts), reading.template)
        entry.read_as = "" if ours else entry.state()
        if entry.template and extras.template_name and (ours or "template" not in extras.parts):
            entry.template = self._named(entry.template, extras.template_name)
        entry.twin, entry.responses = extras.twin, extras.responses
        entry.labels, entry.sampled = extras.labels, extras.sampled
        entry.status = "ready" if _is_finished(item) else "in_review" * extras.in_review or "draft"
        if entry.content.unsent_attachments:
            entry.status = "draft"
        entry.original = document.dumps(element).decode()
        self._note(entry, reading)
        return entry

    def _stands(self, extras: Extras, name: str, seen: object) -> bool:
        if name in extras.parts and extras.parts[name].of != digest(seen):
            self.notes.add(_EDITED[name])
            return False
        return name in extras.parts

    def _our_template(self, extras: Extras, code: str) -> Reading | None:
        if not self._stands(extras, "template", code):
            return None
        template, given = None, extras.template
        if isinstance(given, dict):
            template = NamedTemplate(checked(TemplateContent, given), "")
        elif given and given not in self._extras.templates:
            self.notes.add("Its shared template is not in the file, so its source was read.")
            return None
        elif given:
            if given not in self._shared:
                content = checked(TemplateContent, self._extras.templates[given])
                self._shared[given] = NamedTemplate(content, "")
            template = self._shared[given]
        parts = _only(extras.parts["template"].value, entries.GROUPS["template"])
        return Reading(template, parts)

    def _named(self, template: NamedTemplate, name: str) -> NamedTemplate:
        # One object for all who share it, since each works out its own digest.
        return self._shared.setdefault(
            template.digest + name, NamedTemplate(template.content, name)
        )

    def _traits(self, found: list[Json], extras: Extras) -> list[Trait]:
        traits = []
        for rating in found:
            trait = ratings.read_trait(rating)
            shadow = extras.traits.get(trait.name)
            if shadow and shadow.of == digest(trait.model_dump()):
                trait = checked(Rubric, {"traits": [shadow.value]}).traits[0]
            elif shadow:
                self.notes.add("A trait was edited after the export, and is taken as it stands.")
            if isinstance(trait, NotRun):
                note = f"The trait {quoted(trait.name)} is kept, and is not run. {trait.why}"
                self.notes.add(note, always=False)
            if properties_of(rating).get("deep_judgment_enabled"):
                self.notes.add(
                    "A trait's deep-judgment settings are kept for export, and have no effect "
                    "here, where every rating comes with a quote."
                )
            is_as_written = shadow and shadow.rating == digest(rating)
            traits.append(trait if is_as_written else ratings.keeping(trait, rating))
        return traits

    def _note(self, entry: Entry, reading: Reading) -> None:
        if entry.status != "ready":
            self.notes.add("It is not finished, so runs leave it out unless told otherwise.")
        if entry.template is None and entry.content.unbuilt:
            self.notes.add("Its template needs rebuilding, and until then it is unscored.")
            self.notes.add(entry.content.unbuilt.why, always=False)
        elif entry.template is None:
            self.notes.add("It has no template, so it is unscored.")
        for warning in reading.warnings:
            self.notes.add(warning, always=False)


def _key(element: document.Element, places: dict[str, int]) -> str:
    if not element.id:
        key = derived = entries.derived_id(element.item.text)
        # Copies of a text are numbered from 1, so the first free number is found by halving.
        copies = range(1, len(places) + 1)
        free = bisect_left(copies, True, key=lambda n: f"{derived}-{n}" not in places) + 1
        return f"{derived}-{free}" if key in places else key
    if element.id in places:
        raise RowError(f"Question {places[element.id]} has the same id, {quoted(element.id)}.")
    if len(element.id) > MAX_ID_CHARACTERS:
        raise RowError(f"An id can have at most {MAX_ID_CHARACTERS} characters.")
    return element.id


def _is_finished(item: Json) -> bool:
    with suppress(UnreadableError):
        return read_boolean(properties_of(item).get("finished") or False)
    raise RowError("finished: This must be true or false.")


def _extras(owner: Json, name: str) -> Extras:
    match value := document.unpacked(properties_of(owner).get(name)):
        case None:
            return _no_extras()
        case {"format": int(version)} if version > entries.FORMAT:
            raise RowError("A later version of Benchmark Studio wrote this. Upgrade to read it.")
    try:
        return checked(Extras, value)
    except RowError as error:
        remedy = "Without that property, the rest can be imported."
        raise RowError(f"The property “{name}” is damaged: {error} {remedy}") from None


@cache
def _no_extras() -> Extras:
    return Extras(format=entries.FORMAT)


def _only(parts: Json, names: Sequence[str]) -> Json:
    return {name: parts[name] for name in names if name in parts}
