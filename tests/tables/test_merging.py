import pytest

from studio.actions.questions import Edit, add_question, delete_question
from studio.errors import InputError
from studio.formats.rows import TableOptions
from studio.models import Merge, StagedQuestion
from studio.scoring.question import QuestionContent
from tests.builders import change, field, one_question, sums, table
from tests.tables.trips import export, merge, rows


def test_rows_are_matched_by_id_and_what_has_no_column_stays(workspace, owner):
    benchmark = table(
        workspace, "id,question,answer,tags,note\na,A?,1,t,x\nb,B?,2,t,y\nc,C?,3,,z\n"
    )
    changes = merge(benchmark, "id,answer,level\na,10,hard\nb,2,\n", by=owner)
    assert (changes.added, changes.changed, changes.unchanged) == (0, 1, 1)
    assert changes.first_changed[0].differences == [
        ("Answer", "1", "10"),
        ("Expected answer", "1", "10"),
        ("level", "", "hard"),
    ]
    merge(benchmark, "id,question,answer\nd,D?,4\n")
    content = rows(benchmark)["a"].content
    assert (content.text, content.tags, content.metadata) == (
        "A?",
        ("t",),
        {"note": "x", "level": "hard"},
    )
    stored = benchmark.live_questions().values_list("key", "version", "reference", "status")
    assert list(stored) == [
        ("a", 2, "10", "ready"),
        ("b", 1, "2", "ready"),
        ("c", 1, "3", "ready"),
        ("d", 1, "4", "ready"),
    ]
    revisions = benchmark.questions.get(key="a").revisions.order_by("number")
    assert [(r.content.reference, r.created_by) for r in revisions] == [("1", None), ("10", owner)]
    assert {revision.template for revision in revisions} == {benchmark.templates.get()}
    benchmark.refresh_from_db()
    assert not benchmark.source_digest


def test_columns_fill_the_fields_that_the_benchmark_has(workspace):
    dose = field("dose", check={"kind": "NumericTolerance", "tolerance": 1}) | {"id": "f1"}
    benchmark = one_question(workspace, [dose, field("days")], {"f1": "5", "days": "3"})
    merge(benchmark, "id,expected:dose,setting:dose.tolerance\nq0,6,0.25\n")
    row = rows(benchmark)["q0"]
    assert row.content.expected == {"f1": "6", "days": "3"}
    assert row.template.content.for_question(row.content).fields[0].check.tolerance == 0.25
    assert "set apart and stays" in merge(benchmark, "id,answer\nq0,Six\n").warnings[0]
    assert "will be drafts" in merge(benchmark, "id,expected:days\nq0,many\n").warnings[0]
    assert benchmark.questions.get().status == "draft"


def test_a_check_changes_only_the_rows_in_the_file(workspace):
    benchmark = sums(workspace, 2)
    merge(benchmark, "id,answer\nq0,one\n", options=TableOptions(check="text"))
    found = [
        (r.template.content.fields[0].type, r.content.expected) for r in rows(benchmark).values()
    ]
    assert found == [("text", {"answer": ["one"]}), ("number", {"answer": "2"})]


def test_answers_give_unfinished_questions_a_template(workspace):
    benchmark = table(workspace, "id,question\na,Why?\n")
    merge(benchmark, "id,answer\na,4\n")
    assert benchmark.questions.get().status == "ready"


def test_a_label_does_not_outlive_its_response(workspace):
    benchmark = sums(workspace)
    for text, due in [
        ("id,response:m\nq0,One", ({"m": "One"}, {})),
        ("id,label:m\nq0,yes", ({"m": "One"}, {"m": True})),
        ("id,response:m\nq0,Two", ({"m": "Two"}, {})),
    ]:
        assert merge(benchmark, text).changed == 1
        assert (rows(benchmark)["q0"].responses, rows(benchmark)["q0"].labels) == due
    assert benchmark.questions.get().version == 1


def test_one_bad_row_saves_nothing(workspace):
    benchmark = sums(workspace)
    before = rows(benchmark)
    with pytest.raises(InputError, match="Line 3: No question has the id “new”"):
        merge(benchmark, "id,answer\nq0,5\nnew,6\n")
    assert (rows(benchmark), Merge.objects.count(), StagedQuestion.objects.count()) == (
        before,
        0,
        0,
    )


def test_a_cut_cell_never_replaces_the_whole_text(workspace):
    benchmark = table(workspace, f"question\n{'Why? ' * 9000}\n")
    with pytest.raises(InputError, match="Row 2: A cell was cut"):
        merge(benchmark, export(benchmark, "xlsx"), "xlsx")


@pytest.mark.parametrize(
    "edit",
    [
        lambda benchmark: change(benchmark, text="Mine"),
        lambda benchmark: change(benchmark, "q1", field={"weight": 2}),
        lambda benchmark: delete_question(benchmark.questions.get(key="q0")),
        lambda benchmark: add_question(
            benchmark, Edit(QuestionContent(text="Mine"), None), None, "new"
        ),
    ],
    ids=["text", "template", "deleted", "added"],
)
def test_an_edit_made_during_the_import_stops_it(workspace, edit):
    benchmark = sums(workspace, 2)
    with pytest.raises(InputError, match="edited during the import"):
        merge(
            benchmark,
            "id,question\nq0,Theirs\nnew,Theirs\n",
            on_progress=lambda *_: edit(benchmark),
        )
    assert not benchmark.questions.filter(text="Theirs").exists()


def test_a_question_that_was_held_back_stays_a_draft(workspace):
    benchmark = sums(workspace)
    benchmark.questions.update(status="draft")
    merge(benchmark, "id,answer\nq0,5\n")
    assert benchmark.questions.values_list("reference", "status").get() == ("5", "draft")


def test_alternatives_alone_leave_the_answer_but_a_list_of_answers_replaces_it(workspace):
    benchmark = table(workspace, "id,question,answer\na,Which?,mRNA\n", check="text")
    merge(benchmark, "id,question,aliases\na,Which?,m-RNA\n")
    assert rows(benchmark)["a"].content.expected == {"answer": ["mRNA", "m-RNA"]}
    merge(benchmark, "id,correct answers\na,DNA; cDNA\n")
    assert rows(benchmark)["a"].content.expected == {"answer": ["DNA", "cDNA"]}
    merge(benchmark, '{"id": "a", "answer": ["DNA"]}', "jsonl")
    assert rows(benchmark)["a"].content.expected == {"answer": ["DNA"]}


def test_a_check_that_cannot_apply_is_refused(workspace):
    benchmark, options = sums(workspace), TableOptions(check="text")
    with pytest.raises(InputError, match="give their answers too"):
        merge(benchmark, "id,tags\nq0,x\n", options=options)
    with pytest.raises(InputError, match="leave that column out"):
        merge(benchmark, export(benchmark, "csv"), options=options)


def test_options_that_the_file_has_no_column_for_stay(workspace):
    benchmark = table(workspace, "id,question,A,B,C,answer\nb,Which?,x,y,z,C\n")
    merge(benchmark, "id,A,B\nb,xx,yy\n")
    assert rows(benchmark)["b"].content.options == ("xx", "yy", "z")
