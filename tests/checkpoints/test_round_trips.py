import ast
import keyword
import random
import re

import pytest

from studio.actions.benchmarks import create_benchmark, describe_benchmark
from studio.actions.checkpoints import set_details, set_template_source
from studio.actions.questions import Edit, add_question
from studio.actions.rubrics import save_rubric
from studio.formats.karenina.classic import translate
from studio.formats.karenina.document import Notes
from studio.formats.karenina.source import write_template_source
from studio.formats.karenina.trace_header import HEADER
from studio.models import Label, Question, RecordedResponse, Status, Template
from studio.models.releases import rubric_in
from studio.scoring.question import QuestionContent
from studio.scoring.starter_traits import starter_traits
from studio.scoring.template import TemplateContent
from studio.scoring.traits import Rubric
from tests import builders
from tests.builders import field
from tests.checkpoints.files import (
    LOOP,
    SOURCE,
    checkpoint,
    entries,
    held,
    load,
    properties,
    property_of,
    question,
    sample,
    save,
)
from tests.formats.test_template_source import recorded_cases, verdict
from tests.outside import shared

FOLDER = shared("karenina/checkpoints")
SAMPLES = sorted(str(p.relative_to(FOLDER).with_suffix("")) for p in FOLDER.rglob("*.jsonld"))
AWKWARD = ['"""', "'", "\\", "\n", "\r\n", "{x}", "水🙂", "007", " ", "\u2028", "\\N{", "a", "Is"]
NAMES = ["class", "id", "1st", "_x", "str", "model_x", "ﬁ", "fi", "json", "field_id", "ok", "水"]


@pytest.mark.parametrize("name", SAMPLES)
def test_an_untouched_checkpoint_goes_back_as_it_came(workspace, name):
    file = sample(name)
    benchmark = load(workspace, file).benchmark
    assert [e.key for e in entries(benchmark)] == [e["@id"] for e in file["dataFeedElement"]]
    assert save(benchmark) == file


def random_benchmark(workspace, rng):
    def words():
        return "w" + "".join(rng.choices(AWKWARD, k=rng.randint(0, 4)))

    def some(make, most=2):
        return [make() for _ in range(rng.randint(0, most))]

    def traits(prefix):
        kinds = [
            {"kind": "yes_no"},
            {"kind": "score", "min": 0, "max": 1, "levels": [{"score": 1, "meaning": words()}]},
            {"kind": "score", "min": -3, "max": 9},
            {"kind": "classes", "classes": [{"name": "z"}, {"name": "a", "meaning": words()}]},
            {"kind": "structured", "parts": [{"name": "p", "type": "choice", "choices": ["x"]}]},
            {"kind": "regex", "pattern": "a+", "invert": True, "case_sensitive": False},
            {"kind": "checklist", "wanted": [words()], "unwanted": some(words)},
        ]
        return [
            kind
            | {"name": f"{prefix}{n}", "description": words(), "subject": "".join(some(words, 1))}
            | {"higher_is_better": rng.choice([True, False, None])}
            | {"sees_reference": rng.random() < 0.3}
            for n, kind in enumerate(rng.sample(kinds, rng.randint(0, 3)))
        ]

    def template():
        steps = [
            "remove_accents",
            "uppercase",
            {"mapping": {words(): "w"}},
            {"old": "-", "new": ""},
        ]
        finds = {"kind": "TraceFinds", "pattern": r"\w", "substrings": [words()]}
        kinds = [
            ("number", {"kind": "NumericTolerance", "tolerance": "0.10"}, "1.10", {}),
            ("number", "NumericExact", "1,000", {"reader": "pattern", "pattern": r"\p{N}+"}),
            ("text", {"kind": "OneOf", "normalize": steps}, [words(), words()], {}),
            ("choice", "LiteralMatch", "B", {}),
            ("date", "DateMatch", "1928", {"hint": words()}),
            ("list", {"kind": "SetContainment", "ignore_case": True}, [words()], {}),
            ("boolean", "AgreesWithReference", None, {"reader": "reference"}),
            ("integer", "Faithful", None, {"reader": "claims"}),
            ("boolean", finds, False, {"reader": "response", "description": ""}),
        ]
        fields, expected = [], {}
        for n, name in enumerate(rng.sample(NAMES, rng.randint(1, 4))):
            kind, check, value, more = rng.choice(kinds)
            more = {"id": f"f-{n}", "description": words(), "weight": rng.randint(0, 3)} | more
            fields.append(field(name, kind, check, **more))
            expected |= {} if value is None else {f"f-{n}": value}
        rule = {"mode": "at_least", "n": 1, "members": ["f-0", {"members": list(expected)}]}
        return TemplateContent(fields=fields, rule=rng.choice([None, rule])), expected

    benchmark = create_benchmark(workspace, words(), words())
    save_rubric(benchmark, Rubric(traits=[*traits("g"), *starter_traits().values()]), None)
    templates, stored = [template(), template(), (None, {})], {}
    for n in range(8):
        content, expected = templates[place := rng.randrange(3)]
        keys = ["author", "sources", "custom_author", "benchmark_studio", "answer_notes", words()]
        values = [None, 1, True, 1.5, 2**62, words(), '{"a": 1}', {"name": words()}, [{}], ["a"]]
        parts = {name: some(words) for name in ("options", "alternatives", "passages", "tags")}
        parts |= {
            "text": words(),
            "reference": "".join(some(words, 1)),
            "earlier_messages": some(lambda: {"role": "system", "content": words()}, 1),
            "examples": some(lambda: {"question": words(), "answer": words()}),
            "metadata": {key: rng.choice(values) for key in rng.sample(keys, rng.randint(0, 4))},
            "expected": expected if rng.random() < 0.8 else {},
            "overrides": dict(some(lambda: ("f-0", {"description": words()}), 1)),
            "traits": traits("q"),
            "pins": some(lambda: {"text": words(), "must_pass": False}),
            "reference_pinned": rng.random() < 0.5,
            "drafted_by": "".join(some(words, 1)),
            "unbuilt": rng.choice([None, None, {"source": LOOP, "why": words()}]),
        }
        made = add_question(
            benchmark, Edit(QuestionContent(**parts), content), None, f"{words()}{n}"
        )
        shares = stored.setdefault(place, made.template) if rng.random() < 0.6 else made.template
        Question.objects.filter(id=made.id).update(
            template=shares, status=rng.choice(Status.values)
        )
        Template.objects.filter(id=made.template_id).update(name=rng.choice(["", "Sums"]))
        for model in set(some(words)):
            said, where = (
                rng.choice([None, True, False]),
                {"benchmark": benchmark, "question": made},
            )
            RecordedResponse.objects.create(model=model, text=words(), verdict=said, **where)
            label = {"recorded_model": model, "passed": said, "random": rng.random() < 0.5}
            Label.objects.create(revision=made.revision, **label, **where)
    return benchmark


@pytest.mark.parametrize("seed", range(8))
def test_whatever_the_studio_holds_comes_back_the_same(workspace, seed):
    benchmark = random_benchmark(workspace, random.Random(seed))
    imported = load(workspace, file := save(benchmark))
    assert held(imported.benchmark) == held(benchmark)
    assert not [warning for warning in imported.warnings if "edited" in warning]
    assert save(imported.benchmark) == file
    for element in file["dataFeedElement"]:
        if (source := element["item"]["hasPart"]["text"]) == LOOP:
            continue
        compile(source, "template", "exec")
        nodes = list(ast.walk(ast.parse(source)))
        assert all(n.func.id[0].isupper() for n in nodes if isinstance(n, ast.Call))
        names = [n.target.id for n in nodes if isinstance(n, ast.AnnAssign)]
        assert len(set(names)) == len(names)
        assert not [n for n in names if keyword.iskeyword(n) or n in ("id", "str", "json", "_x")]


def test_generated_source_gives_every_recorded_verdict():
    for case in recorded_cases(classic=False):
        parsed, warnings = translate(case["template_source"]), []
        content = QuestionContent(text="?", expected=parsed.expected)
        again = translate(write_template_source(parsed.template, content, warnings.append))
        result = verdict(again, case["extracted"], case["trace"])
        assert (result.outcome == "passed") == case["passed"]
        assert set(again.warnings) <= set(parsed.warnings)
        assert result.score == pytest.approx(case["score"], abs=1e-9)
        assert not warnings or re.search(
            "SemanticMatch|TraceLength|count_min", case["template_source"]
        )
        if not warnings:
            assert (
                verdict(again, case["extracted"], HEADER + case["trace"]).outcome == result.outcome
            )


def test_accepted_answers_are_written_as_synonyms():
    template = TemplateContent(fields=[field(type="text", check="OneOf")])
    content = QuestionContent(text="?", expected={"answer": ["NaCl", "Table Salt"]})
    parsed = translate(write_template_source(template, content))
    outcomes = [verdict(parsed, {"answer": said}).outcome for said in ("nacl", "table salt ", "x")]
    assert outcomes == ["passed", "passed", "failed"]


def test_edits_are_exported_and_the_rest_stays(workspace):
    file = sample("metadata")
    benchmark = load(workspace, file).benchmark
    first = entries(benchmark)[0]
    assert first.content.metadata["author"]["name"] == "Zoë Example"
    assert (len(first.content.examples), first.content.metadata["difficulty"]) == (4, 2)
    changes = {"expected": {"capital": "Sydney"}, "tags": (), "examples": ()}
    builders.change(benchmark, first.key, metadata={"my_custom_key": 1}, **changes)
    describe_benchmark(benchmark, "Renamed", "")
    set_details(benchmark, version="3.0")
    out = save(benchmark)
    item = out["dataFeedElement"][0]["item"]
    assert translate(item["hasPart"]["text"]).expected == {"capital": "Sydney"}
    names = [entry["name"] for entry in item["additionalProperty"]]
    assert names == ["finished", "custom_my_custom_key", "custom_benchmark_studio"]
    assert (item["keywords"], out["name"], out["version"]) == ([], "Renamed", "3.0")
    assert out["dataFeedElement"][0]["dateModified"] != file["dataFeedElement"][0]["dateModified"]
    assert out["dataFeedElement"][1:] == file["dataFeedElement"][1:]
    assert out["additionalProperty"] == file["additionalProperty"]
    assert held(load(workspace, out).benchmark) == held(benchmark)


def test_an_edited_trait_keeps_what_only_karenina_uses(workspace):
    benchmark = load(workspace, sample("rubrics")).benchmark
    edited = [t.model_copy(update={"name": f"{t.name} 2"}) for t in rubric_in(benchmark).traits]
    edited[1] = edited[1].model_copy(update={"max": 7})
    save_rubric(benchmark, Rubric(traits=edited), None)
    out = save(benchmark)
    depth, code = out["rating"][1], out["rating"][6]
    assert (depth["bestRating"], property_of(depth, "max_score")["value"]) == (7, 7)
    assert property_of(depth, "deep_judgment_max_excerpts")["value"] == 2
    assert code == sample("rubrics")["rating"][6] | {"name": "under_100_words 2"}
    again = rubric_in(load(workspace, out).benchmark).traits
    assert list(again) == edited


def test_old_spellings_are_read_and_an_edit_replaces_them(workspace):
    old = '[{"name": "terse", "pattern": "very", "invert": true}]'
    rating = {
        "name": "kind",
        "worstRating": 0,
        "bestRating": 9,
        "additionalType": "GlobalRubricTrait",
    }
    file = checkpoint(
        question() | {"keywords": ["old"]},
        rating=[rating],
        additionalProperty=properties(global_regex_rubric_traits=old),
    )
    imported = load(workspace, file)
    benchmark, (score, regex) = imported.benchmark, rubric_in(imported.benchmark).traits
    assert (score.max, regex.invert, entries(benchmark)[0].content.tags) == (9, True, ("old",))
    assert save(benchmark) == file
    save_rubric(benchmark, Rubric(traits=[score]), None)
    builders.change(benchmark, "q", tags=())
    again = load(workspace, save(benchmark)).benchmark
    assert (rubric_in(again).traits, entries(again)[0].content.tags) == ((score,), ())


def test_an_edit_made_in_karenina_wins_and_is_reported(workspace):
    rows = "id,question,answer,options\n" + "".join(f"{n},Pick {n},B,x|y\n" for n in range(3))
    benchmark = builders.table(workspace, rows, read_pattern="[AB]")
    levels = {
        "kind": "score",
        "name": "t",
        "description": "D",
        "levels": [{"score": 1, "meaning": "m"}],
    }
    save_rubric(benchmark, Rubric(traits=[levels]), None)
    file = save(benchmark, notes := Notes())
    assert "3 questions, first “0”: Karenina has a judge read" in notes.sentences()[0]
    source, text, _ = (element["item"] for element in file["dataFeedElement"])
    assert text["text"] == "Pick 1\n\nA. x\nB. y"
    source["hasPart"]["text"] = source["hasPart"]["text"].replace("truth='B'", "truth='A'")
    text["text"] = "Pick again\n\nA. z\nB. y"
    file["rating"][0]["description"] = "New"
    imported = load(workspace, file)
    first, second, third = entries(imported.benchmark)
    assert (first.content.expected, first.content.options) == ({"answer": "A"}, ("x", "y"))
    assert (second.content.text, second.content.options) == (text["text"], ())
    assert second.template.content.problems(second.content) == []
    assert third.template == entries(benchmark)[2].template
    assert rubric_in(imported.benchmark).traits[0].description == "New"
    assert len([warning for warning in imported.warnings if "edited after" in warning]) == 3


def test_source_given_to_a_question_is_kept_as_written(workspace):
    benchmark = builders.sums(workspace, 2)
    first, second = benchmark.live_questions()
    assert set_template_source(first, SOURCE, None) == []
    assert "needs rebuilding" in set_template_source(second, LOOP, None)[0]
    file = save(benchmark)
    assert [e["item"]["hasPart"]["text"] for e in file["dataFeedElement"]] == [SOURCE, LOOP]
    assert held(load(workspace, file).benchmark) == held(benchmark)
