import json

import pytest

from studio.actions.approvals import require_approval
from studio.models import Benchmark, Event, Question, Role
from tests.api.program import TEMPLATE, Program
from tests.builders import field, member, sums, sums_csv


@pytest.fixture
def ids(workspace):
    benchmark = sums(workspace, 3)
    first = benchmark.questions.get(key="q0")
    return {"benchmark_id": benchmark.id, "question_id": first.pk, "template_id": first.template_id}


def edited(question, **content):
    return {"version": question["version"], "content": question["content"] | content}


def test_a_file_goes_in_is_added_to_and_comes_out(program, settings):
    file = {"file": ("a.csv", "n,q,a,m\n007,Why?,1.10,It is 1.10\n"), "name": "Mine"}
    columns = {"id": "n", "question": "q", "answer": "a", "responses": ["m"]}
    ids = {"benchmark_id": program.ok("import_benchmark", body=file | columns)["benchmark"]}
    more = {"file": ("b.csv", sums_csv(2))}
    assert program.ok("import_questions", ids, more | {"dry_run": "true"})["added"] == 2
    assert program.ok("get_benchmark", ids)["questions"] == 1
    program.ok("import_questions", ids, more)
    rows = [json.loads(line) for line in program.ok("export_benchmark", ids).splitlines()]
    assert [(r["id"], r["answer"]) for r in rows] == [("007", "1.10"), ("q0", "1"), ("q1", "2")]
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0  # As large files are, these are spooled to disk.
    for kind in ("jsonld", "xlsx", "csv", "jsonl"):
        exported = program.ok("export_benchmark", ids, format=kind)
        assert (
            program.ok("import_benchmark", body={"file": (f"c.{kind}", exported)})["questions"] == 3
        )
        program.refused("import_benchmark", body={"file": (f"c.{kind}", b'{"\0\xff')})
    assert "cannot be read" in program.refused("import_benchmark", body={"file": ("a.exe", "x")})
    assert "answr:" in program.refused("import_benchmark", body=more | {"answr": "a"})
    changed = program.ok("change_benchmark", ids, {"archived": True})
    assert (changed["name"], changed["archived"]) == ("Mine", True)
    assert len(program.everything("list_benchmarks")) == 4
    assert {event.created_by.name for event in Event.objects.all()} == {"Ada"}


def test_labels_in_words_need_the_one_that_passes(program):
    table = "question,answer,gpt,verdict\nWhy?,So.,So.,Good\nHow?,Thus.,No.,Poor\n"
    body = {"file": ("a.csv", table), "responses": ["gpt"], "labels": ["verdict"]}
    assert "Good" in program.refused("import_benchmark", body=body)
    made = program.ok("import_benchmark", body=body | {"passing_label": "Good"})
    rows = program.ok("export_benchmark", {"benchmark_id": made["benchmark"]}).splitlines()
    assert [json.loads(row)["label:gpt"] for row in rows] == [True, False]


def test_c22_a_stale_edit_is_a_conflict(program, ids):
    read = program.ok("get_question", ids)
    assert program.ok("edit_question", ids, edited(read)) == read
    saved = program.ok("edit_question", ids, edited(read, reference="7"))
    second = program.call("edit_question", ids, edited(read, reference="8"))
    assert (second.status_code, second.json()["version"]) == (409, saved["version"])
    assert program.ok("get_question", ids)["content"]["reference"] == "7"
    program.ok("edit_template", ids, {"version": 1, "content": TEMPLATE})
    program.refused("edit_template", ids, {"version": 1, "content": TEMPLATE}, 409)
    program.refused("edit_question", ids, edited(saved), 409)
    rubric = {
        "version": 0,
        "traits": [{"kind": "yes_no", "name": "Clear", "description": "Is"}],
    }
    assert program.ok("edit_rubric", ids, rubric)["version"] == 1
    program.refused("edit_rubric", ids, rubric | {"traits": []}, 409)
    clash = {"content": {"text": "Why?", "traits": rubric["traits"]}}
    assert "The rubric has a trait" in program.refused("add_question", ids, clash)


def test_a_question_never_changes_a_shared_template(program, ids):
    read = program.ok("get_question", ids)
    same = program.ok("edit_question", ids, edited(read) | {"template": read["template"]})
    assert same == read
    own = program.ok("edit_question", ids, edited(read) | {"template": TEMPLATE})
    assert own["template_id"] != ids["template_id"]
    assert program.ok("get_template", ids)["version"] == 1
    none = program.ok("edit_question", ids, edited(own) | {"template": None})
    assert (none["status"], none["problems"]) == ("draft", ["No template."])
    back = program.ok("edit_question", ids, edited(none) | {"template_id": ids["template_id"]})
    assert (back["status"], back["template"]) == ("ready", read["template"])


def test_a_templates_edit_reaches_its_questions_statuses(program, ids):
    two = {"fields": [field(), field("other")]}
    program.ok("edit_template", ids, {"version": 1, "content": two})
    assert program.ok("get_benchmark", ids)["ready"] == 0
    assert program.ok("get_question", ids)["problems"] == ["other: The expected value is missing."]


def test_expected_numbers_stay_as_typed(program, ids):
    for typed in ("1", "0", "1.10", "12345678901234567891"):
        content = f'{{"text": "Why?", "expected": {{"answer": {typed}}}}}'
        body = f'{{"content": {content}, "template_id": {ids["template_id"]}}}'
        added = program.ok("add_question", ids, body)
        assert (added["content"]["expected"], added["status"]) == ({"answer": typed}, "ready")


def test_edits_wait_for_someone_elses_approval(workspace, program, ids):
    require_approval(Benchmark.objects.get(), True, None)
    reviewer = Program(member(workspace, Role.REVIEWER, "rey"))
    read = program.ok("get_question", ids)
    saved = program.ok("edit_question", ids, edited(read, text="What is 0 + 1, then?"))
    assert program.ok("set_status", ids, {"status": "ready"})["status"] == "in_review"
    approval = {"version": saved["version"], "approved": True}
    assert "someone else" in program.refused("approve_question", ids, approval)
    reviewer.refused("approve_question", ids, approval | {"version": read["version"]}, 409)
    assert reviewer.ok("approve_question", ids, approval)["status"] == "ready"
    program.ok("edit_template", ids, {"version": 1, "content": TEMPLATE})
    new = {"content": read["content"], "template_id": ids["template_id"]}
    program.ok("add_question", ids, new)
    assert {q["status"] for q in program.everything("list_questions", ids)} == {"in_review"}


def test_a_release_is_frozen_exported_and_restored(program, ids):
    ids["release_id"] = program.ok("create_release", ids, {"name": "v1"})["id"]
    assert "already" in program.refused("create_release", ids, {"name": "v1"})
    program.ok("delete_question", ids)
    assert [q["key"] for q in program.everything("list_questions", ids, status="deleted")] == ["q0"]
    assert len(program.ok("export_release", ids).splitlines()) == 3
    assert "1 question added" in program.ok("restore_release", ids)["message"]
    names = [release["name"] for release in program.everything("list_releases", ids, limit=1)]
    assert names == ["Before restoring v1", "v1"]


def test_pages_miss_and_repeat_nothing_while_rows_change(workspace, program, ids):
    first = program.ok("list_questions", ids, limit=2)
    program.ok("delete_question", ids)
    program.ok("add_question", ids, {"key": "new", "content": {"text": "Why?", "tags": ["a"]}})
    rest = program.ok("list_questions", ids, limit=2, cursor=first["next"])
    assert ([q["key"] for q in rest["items"]], rest["next"]) == (["q2", "new"], None)
    for wanted in ({"tag": "a"}, {"q": "WHY"}, {"key": "new"}, {"template": "none"}):
        assert [q["key"] for q in program.everything("list_questions", ids, **wanted)] == ["new"]
    assert "cursor" in program.refused("list_benchmarks", cursor=first["next"])
    others = [sums(workspace).id for _ in range(3)]
    Benchmark.objects.filter(id__in=others).update(created_at="2040-01-01T00:00Z")
    listed = [benchmark["id"] for benchmark in program.everything("list_benchmarks", limit=1)]
    assert listed == [*sorted(map(str, others)), str(ids["benchmark_id"])]


def test_bad_input_is_refused_with_its_cause(workspace, program, ids, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    why, foreign = {"content": {"text": "Why?"}}, sums(workspace).templates.get().pk
    shared = {"template_id": ids["template_id"]}
    cases = [
        ("{", 400, "not valid JSON"),
        (b"\xff", 400, "not UTF-8"),
        ("[" * 5000, 400, "nested"),
        ('{"key": "a", "key": "b"}', 400, "twice"),
        ({"content": {"text": "a\0b"}}, 400, "NUL"),
        ({"content": {"text": "\ud800"}}, 400, "surrogate"),
        (" " * 2**21, 413, "over 1 MB"),
        ("", 422, "body: This is missing."),
        ("[1]", 422, "body: "),
        ({"content": {"text": " "}}, 422, "content.text: The question is empty."),
        ({"content": {"text": "a", "refrence": ""}}, 422, "content.refrence: There is no such"),
        (why | {"key": "q1"}, 422, "Another question has the id “q1”."),
        (why | {"template_id": foreign}, 422, "has no template"),
        (why | shared | {"template": TEMPLATE}, 422, "not both"),
        (why | {"template": {"fields": [field(weight=0)]}}, 422, "weight above 0"),
        (why | {"template": TEMPLATE | {"rule": {"members": []}}}, 422, "same outcome"),
        (why | {"template": {"fields": [field(check="Eval")]}}, 422, "no check called “Eval”"),
        ({"content": {"text": "a", "expected": {"anser": "1"}}} | shared, 422, "“anser”"),
        (
            {"content": {"text": "a", "overrides": {"answer": {"settings": {"x": 1}}}}} | shared,
            422,
            "overrides: ",
        ),
    ]
    for body, status, cause in cases:
        assert cause in program.refused("add_question", ids, body, status), cause
    assert Question.objects.count() == 4
    assert program.refused("list_questions", ids, staus="draft").startswith("staus: There is no")
    assert program.refused("list_questions", ids, limit=0).startswith("limit: This must")
    assert "NUL" in program.refused("list_questions", ids, status=400, key="\0")
    program.refused("get_question", ids | {"question_id": 10**30}, status=404)
    assert "no such address" in program.client.post("/api/v1/").json()["error"]
    assert program.client.delete("/api/v1/me").json()["error"] == "This address takes GET."
    broken = program.client.generic("POST", "/api/v1/imports", "x", "multipart/form-data")
    assert (broken.status_code, "boundary" in broken.json()["error"]) == (400, True)


def test_an_import_reports_its_prompt_and_names_parameters_not_flags(program):
    file = {"file": ("a.csv", "question,context,story\nWhy?,Gold,Once\n")}
    imported = program.ok("import_benchmark", body=file | {"ignore": ["context"]})
    assert (imported["sent_columns"], imported["unsent_columns"]) == (
        ["question", "story"],
        ["context"],
    )
    assert imported["sample_prompt"] == [
        {"role": "user", "content": "<source>\nOnce\n</source>\n\nWhy?"}
    ]
    assert "looks like the answer (answer)" in imported["warnings"][0]
    for options, cause in [
        ({"read_pattern": "("}, "read_pattern: This is not a valid pattern"),
        ({"check": "faithful", "ignore": ["2", "3"]}, "Name its column (source)."),
        ({"labels": ["story"]}, "Each labels needs the responses"),
    ]:
        assert cause in program.call("import_benchmark", body=file | options).json()["error"]
