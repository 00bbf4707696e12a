import pytest
from django.urls import reverse

from studio.actions import errands
from studio.models import Errand, Question
from studio.views import grid
from tests.builders import change, sums, table, verify

TABLE = """id,question,answer,tags,year,points
a,Wer aß die Äpfel?,Zoe,fruit,1999,She was hungry (weight 3); She had help
b,Who sold 50% of it?,Yan,fruit;trade,soon,
c,Where?,,,2001,It was far
"""


@pytest.fixture
def benchmark(workspace, owner):
    return table(workspace, TABLE, check="text")


def listed(client, benchmark, query=""):
    return "".join(
        q.key for q in client.get(f"{benchmark.get_absolute_url()}?{query}").context["listed"]
    )


def post(client, benchmark, route, keys, **data):
    ids = [benchmark.questions.get(key=key).id for key in keys]
    return client.post(reverse(route, args=[benchmark.id]), {"question": ids, **data}, follow=True)


def states(benchmark):
    return [(q.status, q.revision.content.expected) for q in benchmark.live_questions()]


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        *[
            ("q=äPFEL", "a"),
            ("q=WHO", "b"),
            ("q=%25", "b"),
            ("q=yan", "b"),
            ("q=ß(", ""),
            ("q=aß+DIE", "a"),
            ("q=ä*l", ""),
            ("q=öpfel", ""),
        ],
        *[("tag=Fruit", "ab"), ("tag=frui", ""), ("status=draft", "c"), ("template=none", "")],
        *[("sort=reference", "cba"), ("sort=-question", "bca"), ("sort=password", "abc")],
    ],
)
def test_search_filters_and_sorting(client, benchmark, query, keys):
    assert listed(client, benchmark, query) == keys


def test_tags_are_added_and_removed_as_revisions(client, benchmark):
    assert (
        "Tagged 2 questions"
        in post(
            client, benchmark, "change-questions", "abc", change="add_tag", new_tag="TRADE"
        ).text
    )
    assert listed(client, benchmark, "tag=trade") == "abc"
    post(
        client,
        benchmark,
        "change-questions",
        "",
        change="remove_tag",
        new_tag="trade",
        all="on",
        tag="fruit",
    )
    assert listed(client, benchmark, "tag=trade") == "c"
    assert [(q.version, q.revision.content.tags) for q in benchmark.live_questions()] == [
        (3, ("fruit",)),
        (2, ("fruit",)),
        (2, ("TRADE",)),
    ]


def test_only_valid_questions_become_ready_and_a_held_draft_stays_one(client, benchmark):
    post(client, benchmark, "change-questions", "ab", change="mark_draft")
    change(benchmark, "b", field={"check": {"kind": "OneOf", "normalize": []}})
    post(client, benchmark, "change-questions", "a", change="add_tag", new_tag="held")
    assert listed(client, benchmark, "status=draft") == "abc"
    assert (
        "1 cannot be ready"
        in post(client, benchmark, "change-questions", "abc", change="mark_ready").text
    )
    assert listed(client, benchmark, "status=draft") == "c"


def test_deleting_can_be_undone(client, benchmark):
    post(client, benchmark, "change-questions", "ab", change="delete")
    assert (listed(client, benchmark), listed(client, benchmark, "status=deleted")) == ("c", "ab")
    post(client, benchmark, "change-questions", "b", change="restore", status="deleted")
    assert listed(client, benchmark) == "bc"


def test_all_that_match_leaves_out_the_unticked_rows_of_the_page(client, benchmark):
    page_ids = [benchmark.questions.get(key=key).id for key in "ab"]
    selection = {"all": "on", "listed": page_ids}
    assert post(client, benchmark, "apply-template", "a", **selection).context["count"] == 2
    for route in ("apply-template", "draft-questions"):
        carried = post(client, benchmark, route, "a", **selection).context["carried"]
        assert [int(value) for name, value in carried if name == "listed"] == page_ids
    post(client, benchmark, "change-questions", "a", change="delete", **selection)
    assert listed(client, benchmark) == "b"


def test_another_benchmarks_questions_cannot_be_selected(workspace, client, benchmark):
    other = sums(workspace)
    client.post(
        reverse("change-questions", args=[benchmark.id]),
        {"question": other.questions.get().id, "change": "delete"},
    )
    assert other.live_questions().count() == 1


def test_a_large_change_goes_to_a_worker(client, benchmark, monkeypatch):
    monkeypatch.setattr(grid, "QUESTIONS_AT_ONCE", 2)
    assert (
        "Waiting for a worker"
        in post(
            client, benchmark, "change-questions", "", change="add_tag", new_tag="x", all="on"
        ).text
    )
    errands.work_on(Errand.objects.get().id)
    assert listed(client, benchmark, "tag=x") == "abc"


def test_a_starter_takes_expected_values_from_a_column(client, benchmark):
    choices = {"to-choice": "date", "to-place-answer": "column:year"}
    preview = post(client, benchmark, "apply-template", "abc", **choices).text
    assert "any date in 1999" in preview
    assert "“soon” is not a date" in preview
    assert benchmark.templates.count() == 1
    post(client, benchmark, "apply-template", "abc", action="apply", **choices)
    assert states(benchmark) == [
        ("ready", {"answer": "1999"}),
        ("draft", {"answer": "soon"}),
        ("ready", {"answer": "2001"}),
    ]
    assert len({question.template_id for question in benchmark.live_questions()}) == 1


def test_key_points_become_weighted_fields(client, benchmark):
    choices = {"to-choice": "key_points", "to-place-key_points": "column:points"}
    assert (
        "2 questions of 3"
        in post(client, benchmark, "apply-template", "abc", action="apply", **choices).text
    )
    fields = benchmark.questions.get(key="a").template.revision.content.fields
    assert [(f.description.split(": ")[1], f.weight) for f in fields] == [
        ("She was hungry", 3),
        ("She had help", 1),
    ]
    assert states(benchmark)[1:] == [("ready", {"answer": ["Yan"]}), ("ready", {"point_1": True})]


def test_a_row_is_edited_in_place_and_never_over_someone_elses_save(workspace, owner, client):
    benchmark = sums(workspace)
    question = benchmark.questions.get()
    url, row = f"{question.get_absolute_url()}row/", f"row{question.id}"
    form = {
        f"{row}-text": "New?",
        f"{row}-based_on": question.state,
        f"{row}-expected-answer": "many",
    }
    assert "is not a number" in client.post(url, form).text
    client.post(url, form | {f"{row}-expected-answer": "7"})
    assert "Someone saved" in client.post(url, form | {f"{row}-expected-answer": "8"}).text
    assert (Question.objects.get().text, states(benchmark)) == (
        "New?",
        [("ready", {"answer": "7"})],
    )


def test_the_grid_gets_the_latest_outcomes(workspace, owner, client, connection):
    benchmark = sums(workspace, 2)
    verify(benchmark, connection)
    first = benchmark.live_questions().first()
    page = client.get(reverse("latest-outcomes", args=[benchmark.id]), {"question": first.id}).text
    assert (
        page.count("hx-swap-oob"),
        f"#latest-{first.id}" in page,
        "answerer: passed" in page,
    ) == (1, True, True)


def test_a_models_draft_is_marked_until_a_person_marks_it_ready(client, benchmark):
    change(benchmark, "a", drafted_by="a-model")
    assert "Model-drafted" in client.get(benchmark.get_absolute_url()).text
    page = post(client, benchmark, "change-questions", "a", change="mark_ready").text
    assert (listed(client, benchmark, "status=ready"), "Model-drafted" in page) == ("ab", False)


def test_templates_in_use_are_offered_if_they_are_named_or_shared(client, benchmark):
    def offered():
        return [label for _, label in client.get(benchmark.get_absolute_url()).context["templates"]]

    points = {
        "action": "apply",
        "to-choice": "key_points",
        "to-place-key_points": "fixed",
        "to-fixed-key_points": "It rains",
    }
    post(client, benchmark, "apply-template", "a", **points)
    assert len(offered()) == 1
    post(client, benchmark, "apply-template", "bc", **points)
    post(client, benchmark, "apply-template", "a", **{"action": "apply", "to-choice": "date"})
    assert offered() == ["Date", "point_1"]
