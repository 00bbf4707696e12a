import io

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from studio.actions import errands
from studio.actions.approvals import require_approval
from studio.actions.checkpoints import import_file
from studio.actions.copying import copy_benchmark
from studio.actions.exports import export
from studio.actions.many_questions import Many
from studio.actions.members import create_workspace, set_audience
from studio.actions.merging import merge
from studio.actions.questions import Edit, add_question, delete_question
from studio.actions.releases import Comparison, create_release
from studio.actions.restoring import restore_release
from studio.actions.rubrics import save_rubric
from studio.errors import InputError
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Errand, Release, ReleasedQuestion, Role
from studio.models.releases import rubric_in
from studio.scoring.question import QuestionContent
from studio.scoring.traits import Rubric
from studio.views import releases as views
from tests.builders import change, member, outcomes, start, sums, sums_csv, table, verify
from verification.actions.launch import Launch, ModelChoice
from verification.actions.purge import purge_benchmark
from verification.actions.selection import Selection
from verification.exports.report import Report


def rubric(name):
    return Rubric(traits=[{"kind": "regex", "name": name, "pattern": "Final"}])


def ids(benchmark, *keys):
    return list(benchmark.live_questions().filter(key__in=keys).values_list("id", flat=True))


def edit_in_every_way(benchmark):
    change(benchmark, "q0", text="What is 5 + 5?", tags=("new",))
    change(benchmark, "q1", field={"description": "Another."})
    delete_question(benchmark.questions.get(key="q2"))
    add_question(benchmark, Edit(QuestionContent(text="Why?"), None), None, "q9")
    save_rubric(benchmark, rubric("Later"), None)


@pytest.mark.parametrize("extension", views.exports.EXTENSIONS)
def test_a_release_exports_as_it_was_and_its_import_has_the_same_hash(
    workspace, owner, client, extension
):
    benchmark = sums(workspace, 3)
    change(benchmark, tags=("easy",), metadata={"by": "007"})
    if extension == "jsonld":
        save_rubric(benchmark, rubric("Earlier"), None)
    release = create_release(benchmark, "v1")
    edit_in_every_way(benchmark)
    file = client.get(f"{release.get_absolute_url()}export.{extension}").getvalue()
    again = import_file(workspace, io.BytesIO(file), f"a.{extension}", TableOptions()).benchmark
    assert create_release(again, "other").digest == release.digest


def test_the_hash_follows_questions_templates_and_traits_and_nothing_else(workspace):
    benchmark = sums(workspace, 2)
    steps = [
        lambda: None,
        lambda: change(benchmark, reference="7"),
        lambda: change(benchmark, field={"weight": 2}),
        lambda: save_rubric(benchmark, rubric("Clear"), None),
        lambda: Many(benchmark, ids(benchmark, "q0"), None).mark_draft(),
        lambda: save_rubric(benchmark, Rubric(), None),
    ]
    hashes = []
    for number, step in enumerate(steps):
        step()
        hashes.append(create_release(benchmark, f"v{number}").digest)
    assert [hashes.index(found) for found in hashes] == [0, 1, 2, 3, 3, 2]


def test_a_release_needs_a_new_name_and_a_question(workspace):
    benchmark = sums(workspace)
    create_release(benchmark, "v1")
    delete_question(benchmark.questions.get())
    for name, problem in {" v1 ": "already", " ": "needs a name", "v2": "no question"}.items():
        with pytest.raises(InputError, match=problem):
            create_release(benchmark, name)
    assert Release.with_hidden.count() == 1


def test_differences_are_by_content_and_paged(workspace, owner, client):
    benchmark = sums(workspace, 60)
    first = create_release(benchmark, "v1")
    change(benchmark, "q5", reference="wrong")
    change(benchmark, "q5", reference="6")
    assert Comparison(first, benchmark).is_empty
    change(benchmark, "q1", field={"description": "Another."})
    delete_question(benchmark.questions.get(key="q2"))
    add_question(benchmark, Edit(QuestionContent(text="Why?"), None), None, "new")
    save_rubric(benchmark, rubric("Later"), None)
    second = create_release(benchmark, "v2")
    url = reverse("compare-releases", args=[benchmark.id])
    for other in ("", second.id):
        page = client.get(url, {"from": first.id, "to": other})
        assert "1 question added, 59 changed, 1 removed. The rubric differs." in page.text
        assert (len(page.context["changes"]), "Another." in page.text) == (50, True)
    assert len(client.get(url, {"from": first.id, "page": 2}).context["changes"]) == 11
    [gone] = client.get(url, {"from": first.id, "change": "removed"}).context["changes"]
    assert gone["question"] == "What is 2 + 1?"
    assert client.get(url, {"from": create_release(sums(workspace), "x").id}).status_code == 404


def test_differences_are_found_once_for_all_their_pages_and_again_after_any_change(
    workspace, owner, client
):
    benchmark = sums(workspace, 4)
    url, release = reverse("compare-releases", args=[benchmark.id]), create_release(benchmark, "v")

    def changed_and_searches():
        with CaptureQueriesContext(database) as queries:
            changes = client.get(url, {"from": release.id}).context["changes"]
        return len(changes), sum("EXCEPT" in query["sql"] for query in queries)

    for count, edit in (
        (1, lambda: change(benchmark, "q0", reference="Another.")),
        (2, Many(benchmark, ids(benchmark, "q1"), None).mark_draft),
        (3, Many(benchmark, ids(benchmark, "q2"), None).delete),
        (4, lambda: change(benchmark, field={"weight": 2})),
    ):
        edit()
        assert [changed_and_searches(), changed_and_searches()] == [(count, 2), (count, 0)]


def test_a_run_of_a_release_takes_what_was_frozen_and_says_so(
    workspace, owner, client, provider, connection
):
    benchmark = sums(workspace, 5)
    Many(benchmark, ids(benchmark, "q0", "q1", "q2", "q3"), None).add_tag("kept")
    Many(benchmark, ids(benchmark, "q3"), None).mark_draft()
    save_rubric(benchmark, rubric("Earlier"), None)
    release = create_release(benchmark, "Spring")
    edit_in_every_way(benchmark)
    Many(benchmark, ids(benchmark, "q3"), None).mark_ready()
    run = verify(benchmark, connection, release=release, selection=Selection(tag="kept"))
    assert (outcomes(run), run.left_out) == ([("passed", "")] * 3, {"not_ready": 1})
    assert run.rubric.content == rubric("Earlier")
    assert not [asked for asked in provider.requests if b"Another." in asked.raw]
    assert "release Spring" in client.get(run.get_absolute_url()).text
    assert release.digest in Report(run).html()
    form = client.get(reverse("launch", args=[benchmark.id]), {"release": release.id})
    data = dict(form.context["form"].data.lists())
    forecast = client.post(reverse("forecast", args=[benchmark.id]), data).context["forecast"]
    assert (forecast.questions, forecast.calls) == (4, 8)


def test_restoring_loses_nothing(workspace):
    benchmark = sums(workspace, 4)
    first, before = create_release(benchmark, "v1"), b"".join(export(benchmark, "jsonl"))
    edit_in_every_way(benchmark)
    merge(
        benchmark, io.BytesIO(b"id,question,answer\nq2,Its id again?,4\n"), "a.csv", TableOptions()
    )
    Many(benchmark, ids(benchmark, "q3"), None).mark_draft()
    edited = b"".join(export(benchmark, "jsonl"))
    assert "kept as “Before restoring v1”" in restore_release(first)
    assert (b"".join(export(benchmark, "jsonl")), rubric_in(benchmark)) == (before, Rubric())
    assert benchmark.live_questions().ready().filter(text__endswith="+ 1?").count() == 4
    assert "already" in restore_release(first)
    restore_release(benchmark.releases.get(name="Before restoring v1"))
    assert (b"".join(export(benchmark, "jsonl")), rubric_in(benchmark)) == (edited, rubric("Later"))
    assert benchmark.questions.get(key="q3").status == "draft"


def recorded_as(question, response):
    return f"id,question,answer,response:m\nq,{question},{response},{response}\n"


def test_a_response_to_a_later_wording_is_not_scored_against_an_earlier_one(workspace):
    benchmark = table(workspace, recorded_as("1 + 1?", 2), read_pattern=r"\d+")
    first = create_release(benchmark, "v1")
    later = recorded_as("5 + 5?", 10).replace("response:m", "response:later")
    merge(benchmark, io.BytesIO(later.encode()), "a.csv", TableOptions())
    change(benchmark, "q", text="What is 5 + 5?")

    def scored(**more):
        return outcomes(start(Launch(benchmark, [ModelChoice("later")], **more)))

    assert (scored(), scored(release=first)) == (
        [("passed", "")],
        unused := [("unscored", "no_recorded_response")],
    )
    restore_release(first)
    assert scored() == unused


def test_restoring_keeps_a_question_that_was_deleted_and_added_again(workspace):
    benchmark = table(workspace, "id,question,answer,response:m\nq,Why?,1,Old\n")
    first = create_release(benchmark, "v1")
    delete_question(benchmark.questions.get())
    merge(
        benchmark,
        io.BytesIO(b"id,question,answer,response:m\nq,Why?,1,New\n"),
        "a.csv",
        TableOptions(),
    )
    restore_release(first)
    assert b"Old" in b"".join(export(benchmark, "csv"))
    restore_release(benchmark.releases.get(name="Before restoring v1"))
    assert b"New" in b"".join(export(benchmark, "csv"))


def test_restoring_again_what_waits_for_approval_changes_nothing(workspace, owner):
    first = create_release(benchmark := sums(workspace), "v1")
    require_approval(benchmark, True, owner)
    change(benchmark, reference="Other")
    assert "waits for approval" in restore_release(first)
    assert ("already" in restore_release(first), benchmark.releases.count()) == (True, 2)


def test_a_copy_has_the_same_hash_and_gives_nothing_else_away(workspace, owner, client):
    benchmark = sums(workspace, 3)
    release = create_release(benchmark, "v1")
    edit_in_every_way(benchmark)
    Benchmark.objects.update(name="Held out")
    set_audience(benchmark := Benchmark.objects.get(), [], owner)
    other = create_workspace("Elsewhere", owner)
    owner = type(owner).objects.get(id=owner.id)
    copy = copy_benchmark(benchmark, other, "Copy", owner)
    hashes = {create_release(b, "now").digest for b in (benchmark, copy)}
    assert (hashes, copy.questions.count()) == ({copy.origin_digest}, 3)
    assert copy_benchmark(release, other, "Old", owner).origin_digest == release.digest
    url = reverse("releases", args=[copy.id])
    assert "Held out" in client.get(url).text
    client.force_login(curator := member(other, Role.CURATOR, "curator"))
    assert client.get(url).status_code == 404
    client.force_login(member(other, name="boss"))
    page = client.get(url).text
    assert [s in page for s in (copy.origin_digest, "Held out", str(benchmark.id))] == [1, 0, 0]
    with pytest.raises(InputError, match="curator"):
        copy_benchmark(copy, workspace, "", curator)
    errands.work_on(purge_benchmark(benchmark, owner).id)
    assert (Release.objects.get().benchmark, ReleasedQuestion.objects.count()) == (copy, 3)


@pytest.mark.parametrize("at_once", [1, 1000])
def test_the_pages_release_restore_and_copy(workspace, owner, client, monkeypatch, at_once):
    monkeypatch.setattr(views, "QUESTIONS_AT_ONCE", at_once)
    benchmark = sums(workspace, 3)

    def press(path, **data):
        client.post(benchmark.get_absolute_url() + path, data | {"pressed": ""})
        for errand in Errand.objects.all():
            errands.work_on(errand.id)

    press("releases/", name="v1", notes="First.")
    release = benchmark.releases.get(created_by=owner)
    edit_in_every_way(benchmark)
    assert "What is 2 + 1?" in client.get(release.get_absolute_url()).text
    press("copy/", name="Copy", workspace=workspace.slug, release=release.id)
    press(f"releases/{release.id}/restore/")
    assert Comparison(release, benchmark).is_empty
    assert Benchmark.objects.get(name="Copy").origin_digest == release.digest
    assert Errand.objects.filter(status="finished").count() == 3 * (at_once == 1)


def test_the_commands(commands):
    commands.json("import", commands.write("sums.csv", sums_csv(2)))
    made = commands.json("release", "create", "sums", "v1", "--notes", "First.")
    commands.json("import", commands.write("more.csv", sums_csv(3)), "--into", "sums")
    assert commands.json("release", "diff", "sums", "v1")["changes"][0]["id"] == "q2"
    models = ("--answering-model", "a", "--parsing-model", "j")
    run = commands.json("verify", "sums", "--release", "v1", *models)
    assert (run["release"]["hash"], run["models"][0]["passed"]) == (made["hash"], 2)
    assert commands.json("export", "sums", "--release", "v1", "--output", "a.csv")["questions"] == 2
    commands.json("release", "restore", "sums", "v1")
    assert len(commands.json("release", "list", "sums")["releases"]) == 2
    assert commands.json("copy", "sums")["hash"] == made["hash"]
