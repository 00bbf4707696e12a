"""Comments and the activity log."""

import pytest
from django.test import Client
from django.urls import reverse

from studio.actions import errands, members
from studio.actions.benchmarks import set_archived
from studio.actions.many_questions import Many
from studio.models import Benchmark, Event, Role, User
from tests.builders import finish, launch, member, results, sums, verify
from tests.editing import Editing, models
from tests.review.scenes import recorded_run, run_again
from verification.actions import comments
from verification.actions.connections import save_connection
from verification.actions.launch import create_run
from verification.actions.purge import purge_benchmark, purge_run
from verification.models import Comment, Thread
from verification.review.queues import start_queue


def as_(user):
    client = Client()
    client.force_login(user)
    return client


def waiting(user, workspace):
    found = as_(user).get(workspace.get_absolute_url()).context["waiting"]
    return [notice.comment.text for notice in found.get("notices", [])]


def log(user, workspace, **filters):
    page = as_(user).get(reverse("activity", args=[workspace.slug]), filters)
    return [(str(event.created_by), event.text) for event, _ in page.context["rows"]][::-1]


def test_a_comment_names_people_by_their_longest_name():
    names = ["Ada", "Ada Byron", "Adam (ops)"]
    people = [User(id=n, name=name, email=f"user{n}@example.com") for n, name in enumerate(names)]
    texts = ["@ada byron?", "@Ada, look", "@Adam (ops)", "@user0", "me@ada.org @Adaline @"]
    assert [comments.named_in(text, people) for text in texts] == [{1}, {0, 1}, {2}, {0}, set()]


def test_a_comment_waits_for_those_it_names_or_answers(workspace, owner, connection):
    bea, cy = (member(workspace, Role.REVIEWER, name) for name in ("bea", "cy"))
    run = verify(benchmark := sums(workspace), connection)
    for subject in (benchmark.questions.get(), results(run)[0]):
        url = f"{subject.get_absolute_url()}comments/"
        assert "needs 1 to" in as_(bea).post(url, {"action": "comment", "text": " "}).text
        as_(bea).post(url, {"action": "comment", "text": "@Cy: right?"})
        thread = comments.threads_on(subject).get()
        assert thread.get_absolute_url() == f"{subject.get_absolute_url()}#comments"
        assert [waiting(p, workspace) for p in (owner, bea, cy)] == [[], [], ["@Cy: right?"]]
        as_(cy).post(url, {"action": "comment", "text": "Yes.", "thread": thread.id})
        assert [waiting(p, workspace) for p in (bea, cy)] == [["Yes."], []]
        page = as_(cy).post(url, {"action": "resolve", "thread": thread.id})
        assert ("Reopen" in page.text, waiting(bea, workspace)) == (True, [])
    elsewhere = f"{benchmark.questions.get().get_absolute_url()}comments/"
    assert as_(cy).post(elsewhere, {"action": "reopen", "thread": thread.id}).status_code == 404
    comments.reply(thread, "One more thing.", owner)
    notice = comments.notices(bea, workspace).get()
    for person in (cy, bea):
        assert waiting(bea, workspace) == ["One more thing."]
        as_(person).post(reverse("dismiss-notice", args=[workspace.slug]), {"notice": notice.id})
    assert (waiting(bea, workspace), waiting(cy, workspace)) == ([], ["One more thing."])
    members.set_audience(benchmark, [], owner)
    assert waiting(cy, workspace) == []
    errands.work_on(purge_run(run, owner).id)
    assert (Thread.objects.count(), Comment.objects.count()) == (1, 2)


def test_the_log_says_who_did_what_and_spent_how_much(workspace, owner, client, connection):
    benchmark, bea = sums(workspace, 3), member(workspace, Role.CURATOR, "bea")
    connection.prices = {"answerer": [1000, 0], "judge": [1000, 0]}
    save_connection(connection, "a-new-secret-key", owner)
    members.invite(workspace, "new@example.com", Role.VIEWER, owner)
    Many(benchmark, list(benchmark.questions.values_list("id", flat=True)), bea).add_tag("easy")
    run = finish(create_run(launch(benchmark, connection), bea, in_foreground=True))
    question = benchmark.questions.get(key="q0")
    bench = Editing(client, question, models(connection, judge="judge"))
    bench.type("Final answer: 1.").bench("read")
    client.post(f"{question.get_absolute_url()}delete/")
    everything = [
        ("None", "Imported the benchmark, with 3 questions."),
        ("Ada", "Changed the key of the connection “openai”."),
        ("Ada", "Invited new@example.com as viewer."),
        ("Bea", "Tagged 3 questions with “easy”."),
        ("Bea", "Started “Run 1”: 3 questions, with “answerer”."),
        ("Ada", "Deleted “What is 0 + 1?”."),
    ]
    assert log(owner, workspace) == everything
    assert log(bea, workspace) == everything[:2] + everything[3:]
    assert log(owner, workspace, person=0) == everything[:1]
    page = client.get(reverse("benchmark-activity", args=[benchmark.id]))
    assert "6 calls, cost $0.60" in page.text
    spent = {person: (s.calls, round(s.cost, 6)) for person, s in page.context["spending"]}
    assert (spent[bea], spent[owner][0] > 0) == ((6, 0.6), True)

    members.set_audience(benchmark, [], owner)
    page = as_(bea).get(reverse("activity", args=[workspace.slug]))
    assert (log(bea, workspace), page.context["spending"]) == (everything[1:2], [])
    errands.work_on(purge_run(run, owner).id)
    assert log(owner, workspace, kind="runs") == [("Ada", "Purged run 1. Its cost: $0.60.")]
    errands.work_on(purge_benchmark(Benchmark.objects.get(), owner).id)
    assert (log(bea, workspace), Event.objects.count()) == (everything[1:2], 3)


def test_the_log_tells_of_draws_and_tells_owners_what_the_operator_did(
    workspace, owner, connection, operator
):
    bea, run = member(workspace, Role.CURATOR, "bea"), verify(sums(workspace, 3), connection)
    earlier = len(log(owner, workspace)), len(log(bea, workspace))
    start_queue(run, "audit", 2, bea)
    operator("rotate-key")
    operator("backup", "all.backup")
    drew = ("Bea", "Drew 2 responses for audit from “Run 1”.")
    assert log(owner, workspace)[earlier[0] :] == [
        drew,
        ("None", "Encrypted the stored API keys with a new key."),
        ("None", "Made a backup of all data."),
    ]
    assert log(bea, workspace)[earlier[1] :] == [drew]
    assert Event.objects.get(created_by=bea).url == run.get_absolute_url()


def test_reply_sent_with_resolve_or_reopen_notifies(workspace, owner):
    bea, cy = (member(workspace, Role.REVIEWER, name) for name in ("bea", "cy"))
    question = sums(workspace).questions.get()
    thread = comments.start_thread(question, "Is it right?", owner)
    for action in ("resolve", "reopen"):
        data = {"action": action, "thread": thread.id, "text": f"@Cy: I {action} it."}
        as_(bea).post(f"{question.get_absolute_url()}comments/", data)
        assert Thread.objects.get().resolved == (action == "resolve")
        assert waiting(cy, workspace) == waiting(owner, workspace) == [data["text"]]


def test_mention_of_nobody_with_access_is_reported(workspace, owner, client):
    bea, _ = (member(workspace, Role.REVIEWER, name) for name in ("bea", "cy"))
    members.set_audience(benchmark := sums(workspace), bea.places, owner)
    url = f"{benchmark.questions.get().get_absolute_url()}comments/"
    page = client.post(url, {"action": "comment", "text": "@Bea @Bae @Cy, mail me@example.com"})
    assert "is called @bae or @cy, so" in page.text
    assert list(page.context["people"]) == [bea]


@pytest.mark.parametrize("is_recorded", [False, True])
def test_comments_follow_the_response_into_later_runs(
    workspace, owner, client, connection, is_recorded
):
    if is_recorded:
        first = recorded_run(workspace, 2)
        second = run_again(first.benchmark)
    else:
        first = verify(sums(workspace, 2), connection)
        second = verify(first.benchmark, connection, reuses=first)
        comments.start_thread(results(verify(first.benchmark, connection))[0], "Other", owner)
    comments.start_thread(results(first)[0], "On the first", owner)

    def list_comments(result):
        threads = client.get(f"{result.get_absolute_url()}comments/").context["threads"]
        return [comment.text for thread in threads for comment in thread.comments.all()]

    assert [list_comments(result) for result in results(second)] == [["On the first"], []]
    errands.work_on(purge_run(first, owner).id)
    assert [list_comments(result) for result in results(second)] == [["On the first"], []]


def test_home_page_omits_comments_of_an_archived_benchmark(workspace, owner):
    bea, benchmark = member(workspace, Role.REVIEWER, "bea"), sums(workspace)
    comments.start_thread(benchmark.questions.get(), "@Bea", owner)
    for archived, expected in ((True, []), (False, ["@Bea"])):
        set_archived(benchmark, archived)
        assert waiting(bea, workspace) == expected


@pytest.mark.parametrize("loss", ["role", "audience"])
def test_question_is_unassigned_when_its_assignee_loses_access(workspace, owner, loss):
    bea, cy = (member(workspace, Role.REVIEWER, name) for name in ("bea", "cy"))
    questions = (benchmark := sums(workspace, 2)).live_questions()
    for question, user in zip(questions, (bea, cy), strict=True):
        Many(benchmark, [question.pk], owner).assign(user.pk)
    if loss == "role":
        members.change_role(bea.places[0], Role.VIEWER, owner)
    else:
        members.set_audience(benchmark, cy.places, owner)
    assert [question.assignee for question in questions.all()] == [None, cy]
