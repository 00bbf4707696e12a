"""Writes a checkpoint. What is unchanged since an import goes back as it came."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from studio.formats.karenina import document, entries, ratings
from studio.formats.karenina.document import ELEMENTS, Json, Notes, set_properties
from studio.formats.karenina.entries import CUSTOM, EXAMPLES, NAMED, OURS_IN_QUESTION, Entry
from studio.formats.karenina.source import Warn, placeholder, write_template_source
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Trait
from studio.text import digest

_CONTEXT: Json = {"@version": 1.1, "@vocab": "https://schema.org/"}
_CONTEXT |= {"karenina": "urn:karenina:vocab:", "rating": {"@id": "contentRating"}}
_CONTEXT |= {name: {"@id": name, "@type": "@id"} for name in ("item", "acceptedAnswer")}
for _name in (ELEMENTS, "rating", document.PROPERTIES, "hasPart", "keywords"):
    _CONTEXT[_name] = _CONTEXT.get(_name, {"@id": _name}) | {"@container": "@set"}


def new_root(identifier: str, creator: str, created: str) -> Json:
    root: Json = {"@context": _CONTEXT, "@type": "DataFeed", "@id": f"urn:uuid:{identifier}"}
    root |= {"name": "", "description": "", "version": "0.1.0", "creator": creator}
    root |= {"dateCreated": created, "dateModified": created}
    set_properties(root, {"benchmark_format_version": "3.0.0-jsonld"})
    return root


def write_checkpoint(
    root: Json, traits: Sequence[Trait], questions: Iterable[Entry], notes: Notes, now: str
) -> Iterator[bytes]:
    """`notes` is complete after the last chunk. `now` stands in for dates that are lacking."""
    root = {"@context": _CONTEXT} | root
    _give_dates(root, now)
    extras = _write_traits(root, traits, ratings.GLOBAL, notes)
    remaining = iter(questions)
    first = list(islice(remaining, 1))
    if first and root.get("hasPart"):
        extras["scenarios"] = root.pop("hasPart")
        set_properties(root, {}, {entries.BENCHMARK_TYPE})
        notes.add(
            "Karenina refuses a file with both scenarios and questions, so it gets the questions "
            "only. The scenarios are in a property that it ignores, and an import restores them."
        )
    # The properties come last, since they hold the templates that turn out to be shared.
    head = {k: v for k, v in root.items() if k not in (ELEMENTS, document.PROPERTIES)}
    yield document.dumps(head, indented=True)[:-2] + f',\n  "{ELEMENTS}": ['.encode()
    writer, joint = _Questions(notes, now), b"\n    "
    for entry in chain(first, remaining):
        yield joint + document.dumps(writer.element(entry), True).replace(b"\n", b"\n    ")
        joint = b",\n    "
    _attach(root, entries.OURS, extras | {"templates": writer.shared})
    tail = {document.PROPERTIES: root[document.PROPERTIES]} if document.PROPERTIES in root else {}
    yield b"\n  ]" + (b"," + document.dumps(tail, True)[1:] if tail else b"\n}") + b"\n"


def source_of(entry: Entry, warn: Warn = lambda note: None) -> tuple[str, bool]:
    """Its template as source, and whether that alone would be read as this template."""
    content = entry.content
    item = document.loads(entry.original).get("item", {}) if entry.original else {}
    old = item.get("hasPart", {}).get("text", "")
    # A placeholder quotes its question.
    if entry.read_as == entry.state() and (entry.template or item.get("text") == content.text):
        return old, True
    if entry.template is None:
        source = content.unbuilt.source if content.unbuilt else placeholder(_asked(content))
        return source, not (content.expected or content.overrides or content.unbuilt)
    if "ConditionalGroundTruth" in old:
        warn("The template was edited, so its conditional expected values are now fixed ones.")
    return write_template_source(entry.template.content, content, warn), False


class _Questions:
    def __init__(self, notes: Notes, now: str) -> None:
        self._notes, self._now = notes, now
        self._seen: set[str] = set()
        self.shared: Json = {}

    def element(self, entry: Entry) -> Json:
        self._notes.about, content = entry.key, entry.content
        element: Json = document.loads(entry.original) if entry.original else {}
        is_new, text = not element, _asked(content)
        element = (element or {"@type": "DataFeedItem"}) | {"@id": entry.key}
        _give_dates(element, entry.created or self._now)
        item = element.setdefault("item", {"@type": "Question"})
        item["text"] = text
        item.setdefault("acceptedAnswer", {"@type": "Answer"})["text"] = content.reference
        code = item.setdefault("hasPart", {"@type": "SoftwareSourceCode"})
        code["name"] = code.get("name") or f"{text[:30]}... Answer Template"
        source, says_all = source_of(entry, self._notes.add)
        if entry.modified or code.get("text", source) != source:
            element["dateModified"] = entry.modified or self._now
        code |= {"text": source} | ({"programmingLanguage": "Python"} if is_new else {})
        stored = content.stored()
        self._write_details(element, entry, stored)
        extras = _write_traits(item, content.traits, ratings.OWN, self._notes)
        seen = {"text": text} if text != content.text else {}
        seen |= {"answer": content.reference} if content.alternatives else {}
        seen |= {} if says_all else {"template": source}
        extras |= self._extras(entry, stored, seen, entries.metadata_in(item))
        _attach(item, OURS_IN_QUESTION, extras)
        self._note(entry)
        return element

    def _write_details(self, element: Json, entry: Entry, stored: Json) -> None:
        item, content = element["item"], entry.content
        is_ready = entry.status == "ready"
        if document.properties_of(item).get("finished", False if entry.original else None) != (
            is_ready
        ):
            set_properties(item, {"finished": is_ready})
        if entries.tags_in(element) != list(content.tags):
            element.pop("keywords", None)
            item["keywords"] = list(content.tags)
        if entries.examples_in(item, Notes()) != (examples := stored.get("examples", [])):
            set_properties(item, {EXAMPLES: json.dumps(examples)} if examples else {}, {EXAMPLES})
        if digest(entries.metadata_in(item)) != digest(content.metadata):
            old = {n for n in document.properties_of(item) if n in NAMED or n.startswith(CUSTOM)}
            set_properties(item, dict(map(_property, content.metadata.items())), old)

    def _extras(self, entry: Entry, stored: Json, seen: Json, metadata: Json) -> Json:
        def among(names: Sequence[str]) -> Json:
            return {name: stored[name] for name in names if name in stored}

        if digest(metadata) != digest(entry.content.metadata):
            seen = seen | {"metadata": metadata}
        template = entry.template
        return {
            "parts": {
                name: {"of": digest(value), "value": among(entries.GROUPS[name])}
                for name, value in seen.items()
            },
            "unseen": among(entries.UNSEEN),
            "template": self._fields(entry) if "template" in seen else None,
            "template_name": template and template.name,
            "twin": entry.twin,
            "in_review": entry.status == "in_review",
            "responses": entry.responses,
            "labels": entry.labels,
            "sampled": entry.sampled,
        }

    def _fields(self, entry: Entry) -> Json | str | None:
        """The first to use a template holds it. For the others it is at the root."""
        if not (template := entry.template):
            return None
        if template.digest not in self._seen:
            self._seen.add(template.digest)
            return template.content.stored()
        if template.digest not in self.shared:
            self.shared[template.digest] = template.content.stored()
        return template.digest

    def _note(self, entry: Entry) -> None:
        if entry.content.earlier_messages:
            self._notes.add("Karenina asks one message, so the conversation is written into it.")
        if entry.responses:
            self._notes.add("Karenina keeps recorded responses and labels, and does not use them.")
        if entry.status == "ready" and not (entry.template or entry.content.unbuilt):
            self._notes.add("It has no template, which Karenina counts as a wrong answer.")


def _asked(content: QuestionContent) -> str:
    """All that the model is shown, as the one text that Karenina has."""
    earlier = [f"{m.role.capitalize()}: {m.content}" for m in content.earlier_messages]
    passages = [f"Source: {passage}" for passage in content.passages]
    options = [f"{letter}. {option}" for letter, option in content.lettered_options().items()]
    return "\n\n".join([*earlier, *passages, content.text, *["\n".join(options)] * bool(options)])


def _property(pair: tuple[str, object]) -> tuple[str, object]:
    name, value = pair
    are_objects = not isinstance(value, list) or all(isinstance(item, dict) for item in value)
    if name in NAMED and isinstance(value, NAMED[name]) and are_objects:
        return name, value if isinstance(value, str) else json.dumps(value)
    return CUSTOM + name, value


def _write_traits(owner: Json, traits: Sequence[Trait], scope: str, notes: Notes) -> Json:
    """Gives our part: those traits that would otherwise be read back as something else."""
    old = owner.get("rating") or []
    written, shadows = [], {}
    for trait in traits:
        if rating := ratings.write_rating(trait, scope, notes):
            written.append(rating)
            if (seen := ratings.read_trait(rating)) != (ours := ratings.bare(trait)):
                shadows[seen.name] = {"of": digest(seen.model_dump()), "value": ours.model_dump()}
            if ratings.keeping(ours, rating) != trait:  # `kept` is part of the content hash.
                shadows[seen.name] = {
                    "of": digest(seen.model_dump()),
                    "value": trait.model_dump(),
                    "rating": digest(rating),
                }
    listed = ratings.from_old_lists(owner) if scope == ratings.GLOBAL else []
    if written != [rating for rating in old if ratings.scope_of(rating) == scope] + listed:
        owner["rating"] = written + [rating for rating in old if ratings.scope_of(rating) != scope]
        set_properties(owner, {}, ratings.OLD_LISTS if listed else ())
    return {"traits": shadows}


def _attach(owner: Json, name: str, extras: Json) -> None:
    """As JSON in a string, which keeps its order and its nulls through Karenina."""
    extras = {key: value for key, value in extras.items() if value}
    packed = document.dumps({"format": entries.FORMAT} | extras).decode()
    set_properties(owner, {name: packed} if extras else {}, {name})


def _give_dates(owner: Json, otherwise: str) -> None:
    for name in ("dateCreated", "dateModified"):
        owner[name] = owner.get(name) or otherwise
