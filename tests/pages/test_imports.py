import html
import json
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from studio.actions import errands, previews, uploads
from studio.models import Benchmark, Errand, Upload, UploadPiece
from tests.builders import change, sums, sums_csv, table
from tests.editing import Editing
from tests.formats.tables import parquet, read, workbook
from tests.tables.trips import rows
from verification.actions.purge import purge_benchmark


class Review:
    """The page after an upload. Each post sends what the page holds, as a browser does."""

    def __init__(self, client, text, name="quiz.csv", into=None):
        start = (
            reverse("import-questions", args=[into.id])
            if into
            else reverse("import-benchmark", args=[client.slug])
        )
        self.client = client
        data = text.encode() if isinstance(text, str) else text
        self.url = client.post(start, {"file": SimpleUploadedFile(name, data)}).url
        self.reload()

    def reload(self):
        self.response = self.client.get(self.url)

    @property
    def text(self):
        return html.unescape(self.response.text)

    def post(self, roles=None, **values):
        form = self.response.context["form"]
        values |= {c.select.name: roles[c.name] for c in form.columns if c.name in (roles or {})}
        values["seen"] = re.search(r'name="seen" value="(\w*)"', self.text)[1]
        self.response = self.client.post(self.url, form.values | values)

    def wait(self):
        errands.work_on(Errand.objects.get(status="queued").id)
        self.response = self.client.get(self.response.url, follow=True)


@pytest.fixture(autouse=True)
def signed_in(workspace, owner, client):
    client.slug = workspace.slug


def test_the_curator_marks_columns_and_nothing_is_saved_until_confirmed(client):
    page = Review(
        client, "Ask,Dose,Slack,Text,GPT,OK,Secret\n<b>How much?</b>,5,0.5,Leaflet,5 mg,yes,x\n"
    )
    assert "Mark the column that holds the question" in page.text
    roles = {"Ask": "question", "Dose": "expected:dose", "Text": "source", "GPT": "response:GPT"}
    page.post(roles | {"Secret": "ignored"})
    assert all(f'value="{role}"' in page.text for role in ("label:GPT", "setting:dose.tolerance"))
    page.post({"OK": "label:GPT", "Slack": "setting:dose.tolerance"})
    page.reload()
    assert "a number within 0.5 of 5" in page.text
    assert "<b>" not in page.response.text
    assert not Benchmark.with_hidden.exists()

    page.post(action="import", name="Doses")
    [row] = rows(Benchmark.objects.get(name="Doses")).values()
    assert (row.content.passages, row.content.metadata) == (("Leaflet",), {})
    assert (row.responses, row.labels) == ({"GPT": "5 mg"}, {"GPT": True})
    assert not UploadPiece.objects.exists()


def test_another_sheet_is_chosen(client):
    book = workbook(One=[["question"], ["Why?"]], Two=[["answer", "prompt"], [4, "How many?"]])
    page = Review(client, book, "a.xlsx")
    page.post(sheet="Two")
    page.post(action="import")
    assert Benchmark.objects.get().questions.values_list("text", "reference").get() == (
        "How many?",
        "4",
    )


def test_a_parquet_file_is_read_from_its_pieces(client, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 64)
    assert "Import 1 question" in Review(client, parquet([{"question": "Why?"}]), "a.parquet").text


def test_keys_inside_json_can_be_marked(client):
    line = json.dumps({"question": "Why?", "gpt": {"text": "So", "ok": True}})
    page = Review(client, line, "a.jsonl")
    page.post({"gpt.text": "response:gpt.text"}, action="import")
    [row] = rows(Benchmark.objects.get()).values()
    assert (row.responses, row.content.metadata) == ({"gpt.text": "So"}, {"gpt": {"ok": True}})


def test_another_header_starts_from_fresh_guesses(client):
    page = Review(client, "Land,Stadt\nFrance?,Paris\n")
    page.post({"Land": "tags"})
    page.post(header_row=0)
    assert "Import 2 questions" in page.text


def test_c9_problems_are_listed_and_stop_the_import(client):
    page = Review(client, "id,question,answer\n1,a,b\n,\n2,c,d,e\n1,f,g\n")
    page.post(action="import")
    assert re.findall(r"<li>(Line \d)", page.text) == ["Line 4", "Line 5"]
    assert not Benchmark.with_hidden.exists()


@pytest.mark.parametrize(
    "values",
    [
        {"header_row": "x"},
        {"sheet": "\0"},
        {"check": "?"},
        {"read_pattern": "("},
        {"role-0": "paths"},
    ],
)
def test_a_bad_choice_is_explained(client, values):
    page = Review(client, sums_csv(1))
    page.post(action="import", **values)
    assert "Nothing has been imported" in page.text


def test_what_cannot_be_uploaded_is_explained(client):
    url = reverse("import-benchmark", args=[client.slug])
    assert "Choose a file or paste" in client.post(url, {"cells": " "}).text
    assert "Save it as .csv" in client.post(url, {"file": SimpleUploadedFile("a.pdf", b"x")}).text
    assert not Upload.objects.exists()


def test_a_worker_checks_all_of_a_large_file(client, monkeypatch):
    monkeypatch.setattr(previews, "ROWS_READ", 3)
    monkeypatch.setattr(uploads, "PIECE_BYTES", 16)
    page = Review(client, sums_csv(5) + "q0,Again?,1\n")
    page.post(action="import")
    page.wait()
    assert "Line 7: The id “q0”" in page.text
    assert not Benchmark.with_hidden.exists()

    lines = [{"question": f"Why {n}?"} for n in range(4)] + [{"question": "How?", "tags": ["late"]}]
    page = Review(client, "\n".join(map(json.dumps, lines)), "a.jsonl")
    page.post(action="import")
    page.wait()
    assert "Imported 5 questions" in page.text
    assert Benchmark.objects.get().live_questions().tagged("late").count() == 1


def test_a_second_click_imports_nothing_more(client, monkeypatch):
    monkeypatch.setattr(previews, "ROWS_READ", 3)
    page = Review(client, sums_csv(5))
    for _ in range(2):
        page.reload()
        page.post(action="import")
    for errand in Errand.objects.all():
        errands.work_on(errand.id)
    assert Benchmark.with_hidden.count() == 1


def test_an_edit_since_the_preview_is_shown_before_it_is_overwritten(client, workspace):
    benchmark = sums(workspace, 2)
    page = Review(client, "id,question\nq0,Theirs\n", into=benchmark)
    change(benchmark, text="Mine")
    page.post(action="import")
    assert "edited since this preview" in page.text
    assert "<del>Mine</del>" in page.text
    assert rows(benchmark)["q0"].content.text == "Mine"
    change(benchmark, "q1", text="Unrelated")
    page.post(action="import")
    assert [row.content.text for row in rows(benchmark).values()] == ["Theirs", "Unrelated"]


def test_a_worker_compares_a_large_file_before_it_is_applied(client, workspace, monkeypatch):
    monkeypatch.setattr(previews, "ROWS_READ", 3)
    benchmark = sums(workspace, 4)
    page = Review(client, sums_csv(6), into=benchmark)
    assert "Apply changes" not in page.text
    page.post(action="compare")
    page.wait()
    assert (">2</span> added" in page.text, len(rows(benchmark))) == (True, 4)
    page.post(action="import")
    page.wait()
    assert len(rows(benchmark)) == 6


def test_an_upload_is_deleted_when_cancelled_or_after_a_day(client):
    cancelled, _ = Review(client, "Why?"), Review(client, "How?")
    client.post(f"{cancelled.url}discard/")
    for hours, left in ((23, 1), (25, 0)):
        Upload.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        uploads.forget_abandoned()
        assert UploadPiece.objects.count() == left


def test_exports_download(client, workspace):
    url = f"{sums(workspace).get_absolute_url()}export."
    response = client.get(url + "csv")
    assert response["Content-Disposition"] == 'attachment; filename="sums.csv"'
    assert b"q0,What is 0 + 1?,1" in response.getvalue()
    assert client.get(url + "pdf").status_code == 404


def test_what_a_crash_left_is_deleted_but_a_purge_is_left_to_its_worker(workspace):
    _, purged = sums(workspace), sums(workspace)
    purge_benchmark(purged, None)
    Benchmark.with_hidden.update(importing=True, created_at=timezone.now() - timedelta(days=2))
    uploads.forget_abandoned()
    assert list(Benchmark.with_hidden.all()) == [purged]


def test_sources_without_answers_are_checked_for_faithfulness_against_labels_in_words(client):
    lines = ["leaflet,message,response,verdict", "Take two.,How many?,Two.,Grounded"]
    page = Review(client, "\n".join([*lines, "Keep cold.,Where?,In the sun.,Made up"]))
    page.post({"leaflet": "source", "verdict": "label:response"})
    assert page.response.context["form"].problems == ["Choose the label that means pass."]
    assert '<option value="Made up">' in page.text
    page.post(passing_label="Grounded")
    page.post(action="import")
    imported = rows(Benchmark.objects.get()).values()
    assert [(row.responses, row.labels) for row in imported] == [
        ({"response": "Two."}, {"response": True}),
        ({"response": "In the sun."}, {"response": False}),
    ]
    assert {row.template.content.fields[0].reader for row in imported} == {"claims"}


def test_a_passing_label_that_no_row_has_is_refused(operator, tmp_path):
    (tmp_path / "t.csv").write_text("question,answer,gpt,verdict\nWhy?,So.,So.,Good\n")
    flags = "import", "t.csv", "--responses", "gpt", "--labels", "verdict"
    assert "--passing-label" in operator(*flags, status=1).output
    assert "No response has" in operator(*flags, "--passing-label", "Fine", status=1).output
    operator(*flags, "--passing-label", "good")
    assert [row.labels for row in rows(Benchmark.objects.get()).values()] == [{"gpt": True}]


@pytest.mark.parametrize(
    ("filename", "text"),
    [
        (
            "arc.jsonl",
            '{"question":{"stem":"Which?","choices":[{"label":"A","text":"x"},'
            '{"label":"B","text":"y"}]},"answerKey":"B"}',
        ),
        ("arc.csv", "question,answerKey\n\"{'stem': 'Which?', 'choices': ['x', 'y']}\",B\n"),
        ("tests.csv", "question,__prefix,__expected,__threshold\ncat,Say: ,contains:a,0.5\n"),
        (
            "alpaca.csv",
            "system prompt,instruction,input,target,Response:m\nBe brief.,Add.,4 9,13,13\n",
        ),
    ],
)
def test_the_page_reads_a_file_as_the_command_does(client, filename, text):
    page, expected = Review(client, text, filename), read(text, filename)
    assert page.response.context["preview"].report.sample_prompt == expected.report.sample_prompt
    page.post(action="import")
    assert list(rows(Benchmark.objects.get()).values()) == expected.rows


def test_saving_imported_questions_untouched_keeps_their_selection_and_attachment(
    client, workspace
):
    text = 'id,question,options,answer,image\na,Which?,x|y|z,"B, C",\nb,What?,x|y,A,1.png\n'
    benchmark = table(workspace, text)
    before = rows(benchmark)
    for question in benchmark.live_questions():
        Editing(client, question).save()
    assert rows(benchmark) == before
    assert list(benchmark.live_questions().values_list("status", flat=True)) == ["ready", "draft"]
