import pytest

from studio.models import Question
from tests.builders import change, sums
from tests.editing import Editing


def test_history_shows_each_change_and_restores_without_touching_other_questions(
    workspace, owner, client
):
    benchmark = sums(workspace, 2)
    change(benchmark, "q0", expected={"answer": "7"})
    change(benchmark, "q1", field={"weight": 3})
    question = Question.objects.get(key="q0")
    url = f"{question.get_absolute_url()}history/"
    assert [
        (state.name, differences) for state, differences, _ in client.get(url).context["steps"]
    ] == [
        ("2.2", [("answer: weight", "1", "3")]),
        ("2.1", [("answer: expected value", "1", "7")]),
        ("1.1", None),
    ]
    assert (
        "Someone saved" in client.post(url, {"state": "1.1", "based_on": "old"}, follow=True).text
    )
    client.post(url, {"state": "1.1", "based_on": question.state, "mode": "own"})
    restored, other = benchmark.live_questions()
    assert (restored.version, restored.revision.content.expected) == (3, {"answer": "1"})
    assert [q.template.revision.content.fields[0].weight for q in (restored, other)] == [1, 3]
    assert len(client.get(url).context["steps"]) == 4


@pytest.mark.parametrize(("mode", "weight"), [("", 3), ("shared", 3), ("all", 1)])
def test_restored_question_keeps_sharing_its_template(workspace, owner, client, mode, weight):
    benchmark = sums(workspace, 2)
    change(benchmark, "q0", expected={"answer": "7"})
    change(benchmark, "q1", field={"weight": 3})
    question = Question.objects.get(key="q0")
    url = f"{question.get_absolute_url()}history/"
    assert "With its own copy of the old fields" in client.get(url).text
    client.post(url, {"state": "1.1", "based_on": question.state, "mode": mode})
    restored, other = benchmark.live_questions()
    assert restored.revision.content.expected == {"answer": "1"}
    assert restored.template == other.template
    assert other.template.revision.content.fields[0].weight == weight


def test_restoring_rejoins_the_template_that_the_question_shared(workspace, owner, client):
    benchmark = sums(workspace, 2)
    editing = Editing(client, Question.objects.get(key="q0"), {"detach": "on"})
    question = editing.type(weight="3").save()
    body = {"state": "1.1", "based_on": question.state}
    client.post(f"{question.get_absolute_url()}history/", body)
    assert len({question.template_id for question in benchmark.live_questions()}) == 1
