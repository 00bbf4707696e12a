"""Imported checkpoints in pages, runs and commands."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from studio.actions import errands, previews
from studio.models import Benchmark, Errand
from studio.models.releases import rubric_in
from tests import builders
from tests.checkpoints.files import LOOP, checkpoint, encoded, load, question, sample, save
from tests.cli.test_commands import MODELS
from tests.editing import Editing
from tests.outside import shared
from tests.pages.test_rubric import Page


def upload(client, workspace, file):
    url = reverse("import-benchmark", args=[workspace.slug])
    return client.post(url, {"file": SimpleUploadedFile("a.jsonld", encoded(file))}).url


@pytest.mark.parametrize("by_worker", [False, True])
def test_a_checkpoint_is_previewed_imported_and_downloaded(
    client, owner, workspace, monkeypatch, by_worker
):
    monkeypatch.setattr(previews, "ROWS_READ", 2 if by_worker else 100)
    file = sample("rubrics")
    url = upload(client, workspace, file)
    assert "“under_100_words” is kept, and is not run" in client.get(url).text
    assert not Benchmark.with_hidden.exists()
    client.post(url, {"action": "import", "name": file["name"]})
    assert Errand.objects.exists() == by_worker
    for errand in Errand.objects.all():
        errands.work_on(errand.id)
    download = client.get(reverse("export-benchmark", args=[Benchmark.objects.get().id, "jsonld"]))
    assert json.loads(download.getvalue()) == file


def test_a_bad_upload_says_what_is_wrong(client, owner, workspace):
    url = upload(client, workspace, checkpoint(question(), question()))
    assert "has the same id" in client.post(url, {"action": "import"}).text
    assert not Benchmark.with_hidden.exists()


def test_the_export_page_warns_and_shows_scenarios(client, owner, workspace):
    benchmark = load(workspace, checkpoint(question(), hasPart=[{"name": "Triage"}])).benchmark
    builders.change(benchmark, "q", field={"reader": "pattern", "pattern": "[0-9]+"})
    url = reverse("export-checkpoint", args=[benchmark.id])
    assert "Triage" in client.get(url).text
    assert "has a judge read" in client.get(url, headers={"HX-Request": "true"}).text
    source = reverse("template-source", args=[benchmark.id, benchmark.questions.get().id])
    assert "ground_truth=2," in client.get(source).text


@pytest.mark.parametrize("name", ["all_primitives", "classic_templates", "composition", "rubrics"])
def test_saving_the_forms_untouched_changes_no_source_or_trait(client, owner, workspace, name):
    benchmark = load(workspace, file := sample(name)).benchmark
    for each in benchmark.live_questions():
        Editing(client, each).save()
    if rubric_in(benchmark).traits:
        assert Page(client, benchmark).press("save").status_code == 302
    out = save(benchmark)
    assert out.get("rating") == file.get("rating")
    assert [e["item"] for e in out["dataFeedElement"]] == [
        e["item"] for e in file["dataFeedElement"]
    ]


def test_what_needs_rebuilding_is_found_shown_and_rebuilt(client, owner, workspace):
    benchmark = load(
        workspace, checkpoint(question("a", source=LOOP), question("b", source=""))
    ).benchmark
    first = benchmark.live_questions()[0]
    grid = f"{benchmark.get_absolute_url()}?template=unbuilt"
    assert client.get(grid).context["rows"] == [(first, [], ["Needs rebuilding"])]
    assert "The &lt;b&gt;number&lt;/b&gt;." in client.get(first.get_absolute_url()).text
    editing = Editing(client, first)
    editing.press("add:number")
    [row] = editing.data["field"]
    editing.data |= {f"field-{row}-description": "The prime.", f"field-{row}-expected": "7"}
    editing.save()
    assert client.get(grid).context["rows"] == []
    assert "ground_truth=7," in save(benchmark)["dataFeedElement"][0]["item"]["hasPart"]["text"]


def test_what_cannot_run_is_not_applicable_and_costs_no_judge(workspace, provider, connection):
    kept = [
        r
        for r in sample("rubrics")["rating"]
        if "Callable" in (k := r["additionalType"]) or "Agentic" in k
    ]
    file = checkpoint(question("a", source=LOOP), question("b", "2 + 2?", ""), rating=kept)
    run = builders.verify(load(workspace, file).benchmark, connection)
    assert builders.outcomes(run) == [("unscored", "needs_rebuilding"), ("unscored", "no_template")]
    assert [rating["reason"] for rating in builders.results(run)[0].traits] == ["not_run"] * 4
    assert (run.status, len(provider.requests)) == ("finished", 2)


def test_the_commands_take_and_give_checkpoints(commands):
    path = shared("karenina/checkpoints/metadata.jsonld")
    imported = commands.json("import", path)
    assert (imported["questions"], len(imported["warnings"])) == (7, 2)
    assert commands.json("export", imported["benchmark"], "--output", "a.jsonld")["warnings"]
    [model] = commands.json("verify", path, *MODELS)["models"]
    assert (model["passed"] + model["failed"], model["unscored"]) == (4, 1)
    assert len(commands.json("list")["benchmarks"]) == 1
