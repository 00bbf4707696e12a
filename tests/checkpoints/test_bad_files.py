import io
import json

import pytest

from studio.actions.checkpoints import import_file
from studio.errors import InputError
from studio.formats.karenina.document import Notes
from studio.formats.karenina.reading import Checkpoint
from studio.formats.karenina.writing import write_checkpoint
from studio.formats.rows import TableOptions
from studio.models import Benchmark
from tests.checkpoints.files import (
    checkpoint,
    encoded,
    entries,
    load,
    properties,
    question,
    sample,
    save,
)
from tests.tables.trips import merge


def rating(name="t", kind="karenina:GlobalRubricTrait", **more):
    return {"name": name, "additionalType": kind, "additionalProperty": properties(**more)}


def with_property(**values):
    return checkpoint(question(additionalProperty=properties(**values)))


def nested(depth):
    return encoded(with_property(custom_x="X")).replace(b'"X"', b"[" * depth + b"]" * depth)


REFUSED = {
    "is empty": b"",
    "starts with “\\[”": b"[]",
    "Line 1: This is not valid JSON": encoded(checkpoint(question()))[:-30],
    "the file goes on": encoded(checkpoint()) * 2,
    "not utf-8 text": b'{"name": "caf\xe9"}',
    "not a checkpoint": {"name": "x"},
    "dataFeedElement: This must be a list": checkpoint(dataFeedElement={}),
    "name: ": checkpoint(name=""),
    "@type: This must be 'DataFeed'": checkpoint(**{"@type": "Person"}),
    "Question 2: This must be an object": checkpoint(question(), 7),
    "Question 1: item.text: This must be text": checkpoint(question(text=7)),
    "Question 1: text: The question is empty": checkpoint(question(text=" ")),
    "item.keywords.1": checkpoint(question(keywords=["a", {}])),
    "Question 3: Question 1 has the same id, “q”": checkpoint(
        question(), question("r"), question()
    ),
    "at most 500": checkpoint(question("q" * 501)),
    "finished: This must be true or false": with_property(finished="soon"),
    "Question 1: .*nested": nested(150),
    "nested": nested(100_000),
    "version: .*nested": checkpoint(version=json.loads("[" * 101 + "]" * 101)),
    "unknown type “Vibes”": checkpoint(rating=[rating(kind="Vibes")]),
    "type for one question": checkpoint(rating=[rating(kind="QuestionSpecificRegexTrait")]),
    "Two traits are called": checkpoint(rating=[rating(), rating()]),
    "“a.b”.*full stop": checkpoint(rating=[rating("a.b")]),
    "at most 200 characters": with_property(
        custom_benchmark_studio={"format": 1, "responses": {"x" * 201: "So"}}
    ),
    "later version": with_property(custom_benchmark_studio='{"format": 2}'),
    "is damaged: twin": with_property(custom_benchmark_studio='{"format": 1, "twin": []}'),
}


def test_a_bad_file_is_refused_with_its_place_and_leaves_nothing(workspace):
    for cause, file in REFUSED.items():
        with pytest.raises(InputError, match=cause):
            load(workspace, file)
    assert not Benchmark.with_hidden.exists()


def test_a_wrong_value_anywhere_is_refused_or_survives_the_trip():
    file = sample("rubrics") | {"@context": {}}
    file["dataFeedElement"] = sample("metadata")["dataFeedElement"][:1]
    ratings, refused = file["rating"], 0

    def places(node):
        for key in range(len(node)) if isinstance(node, list) else node:
            if key != "@type" and "deep_judgment" not in str(node)[:60]:
                yield node, key
            yield from places(node[key]) if isinstance(node[key], list | dict) else ()

    for part in [*ratings, file["dataFeedElement"]]:
        file["rating"] = [part] if isinstance(part, dict) else []
        for node, key in list(places(part)):
            right = node[key]
            for node[key] in (None, -1.5, [{"a": []}], "x"):
                try:
                    read = Checkpoint(io.BytesIO(encoded(file)))
                    found = read.root, read.rubric.traits, list(read.questions())
                except InputError:
                    refused += 1
                    continue
                out = Checkpoint(io.BytesIO(b"".join(write_checkpoint(*found, Notes(), "now"))))
                assert out.rubric == read.rubric
                assert [e.content for e in out.questions()] == [e.content for e in found[2]]
            node[key] = right
    assert refused > 100


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_checkpoint_is_known_under_another_name_and_encoding(workspace, encoding):
    file = sample("metadata")
    stream = io.BytesIO(json.dumps(file, ensure_ascii=False, sort_keys=True).encode(encoding))
    assert save(import_file(workspace, stream, "a.JSON", TableOptions()).benchmark) == file


def test_odd_values_are_kept_or_their_replacement_is_reported(workspace):
    odd = question(
        text="a\0b\ud800", additionalProperty=properties(custom_n=[10**30, float("inf")])
    )
    nameless = [question(None, "Same?") for _ in range(4)]
    imported = load(workspace, checkpoint(odd, question("huge", source="#" * 300_000), *nameless))
    first, huge, *copies = entries(imported.benchmark)
    assert first.content.text == "a\ufffdb\ufffd"
    assert "Question “q”: A NUL" in imported.warnings[0]
    assert "at most 200,000" in huge.content.unbuilt.why
    assert [entry.key.removeprefix(copies[0].key) for entry in copies] == ["", "-1", "-2", "-3"]
    written = save(imported.benchmark)["dataFeedElement"][0]["item"]["additionalProperty"]
    assert written == odd["item"]["additionalProperty"]


def test_what_is_for_tables_is_refused_for_a_checkpoint(workspace):
    file = encoded(checkpoint(question()))
    with pytest.raises(InputError, match="options for tables"):
        import_file(workspace, io.BytesIO(file), "a.jsonld", TableOptions(check="text"))
    with pytest.raises(InputError, match="as a new benchmark"):
        merge(load(workspace, file).benchmark, file, "json")
