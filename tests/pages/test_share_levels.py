"""With a marker in every stored text, each share level shows exactly its allowlist."""

import pytest
from django.template import Context, Template
from django.test import Client
from django.urls import reverse
from django.utils.html import strip_tags

from studio.models import Workspace
from tests.builders import results, sums, verify
from tests.marked import plant
from tests.markers import find_markers, mark_database
from tests.review.scenes import work
from verification.actions import comments
from verification.actions.launch import ModelChoice
from verification.actions.links import create_link
from verification.exports.allowlist import Level
from verification.exports.report import Report
from verification.exports.restriction import Restricted
from verification.judging.requests import ModelSettings
from verification.judging.settings import JudgeSettings
from verification.models import Run, RunModel
from verification.providers.adaptations import ADAPTATIONS
from verification.reports.memory import MEMORY
from verification.review.queues import start_queue

# A name in lower case is from `plant`, and follows a text into prompts, tallies and labels.
# A name that starts with a model is from `mark_database`, and identifies a column.
RUN_TOTALS = """
    Benchmark_name Pairing_label Release_digest Release_name RunModel_label Run_name benchmark
    judgeA judgeB modelA modelB release run shared_yes_no
"""
RUN_QUESTIONS = """
    Group_value QuestionRevision_stored_options QuestionRevision_stored_text
    RunModel_settings_system_prompt Run_settings_system_prompt answering_prompt option question
    system tag
"""
RUN_ANSWERS = """
    FieldTally_name Judgement_messages_content Judgement_messages_role Preamble_system
    QuestionRevision_stored_reference Response_messages_content Response_messages_role
    Response_text Result_fields_expected Result_fields_value Result_traits_name Result_traits_value
    Result_traits_value_MARKpart Run_judging_rating_instructions Run_judging_reading_instructions
    Run_judging_reference_prompt alternative column comparing earlier example expected field hint
    judge_prompt meaning metadata own_checklist own_classA own_classB own_classes own_structured
    own_yes_no part passage point reading reason reference response shared_checklist shared_classA
    shared_classB shared_classes shared_structured trait_description
"""
RELEASE_TOTALS = "Benchmark_name Release_digest Release_name benchmark release"
RELEASE_QUESTIONS = """
    QuestionRevision_stored_options QuestionRevision_stored_text option question
"""
RELEASE_ANSWERS = "QuestionRevision_stored_reference Release_notes notes reference"
RELEASE_TABLE = """
    QuestionRevision_stored_expected QuestionRevision_stored_expected_key
    QuestionRevision_stored_unsent_attachments
    QuestionRevision_stored_alternatives QuestionRevision_stored_drafted_by
    QuestionRevision_stored_earlier_messages_content QuestionRevision_stored_examples_answer
    QuestionRevision_stored_examples_question QuestionRevision_stored_metadata
    QuestionRevision_stored_metadata_key QuestionRevision_stored_options
    QuestionRevision_stored_overrides_description QuestionRevision_stored_overrides_key
    QuestionRevision_stored_overrides_settings QuestionRevision_stored_overrides_settings_key
    QuestionRevision_stored_passages QuestionRevision_stored_pins_drafted_by
    QuestionRevision_stored_pins_text QuestionRevision_stored_reference
    QuestionRevision_stored_tags QuestionRevision_stored_text
    QuestionRevision_stored_traits_classes_meaning QuestionRevision_stored_traits_classes_name
    QuestionRevision_stored_traits_description QuestionRevision_stored_traits_kept
    QuestionRevision_stored_traits_parts_description QuestionRevision_stored_traits_parts_name
    QuestionRevision_stored_traits_subject QuestionRevision_stored_traits_unwanted
    QuestionRevision_stored_traits_wanted Question_key TemplateRevision_stored_fields_check_prompt
    TemplateRevision_stored_fields_choices TemplateRevision_stored_fields_description
    TemplateRevision_stored_fields_hint Template_name alternative column earlier example expected
    field hint id meaning metadata option own_checklist own_classA own_classB own_classes
    own_structured own_yes_no part passage pin point question reference tag template
    trait_description
"""
# Validation allows only certain values in these.
CONSTRAINED_NAMES = """
    QuestionRevision_stored_traits_parts_choices RubricRevision_stored_traits_parts_choices
    TemplateRevision_stored_fields_pattern TemplateRevision_stored_rule
"""


def format_marker(name):
    return f"MARK{name}"


@pytest.fixture
def subjects(workspace, owner, provider, connection):
    """Return a release and a run of it, which has every section of a report."""

    def choose_models(name, prompt_name):
        settings = ModelSettings(system_prompt=format_marker(prompt_name), temperature=0)
        return [ModelChoice(format_marker(name + n), connection, settings, (1, 2)) for n in "AB"]

    release, run = plant(
        *(workspace, provider, connection, owner, format_marker),
        answering=choose_models("model", "answering_prompt"),
        judges=choose_models("judge", "judge_prompt"),
        judging=JudgeSettings(
            reading_instructions=format_marker("reading"),
            reference_prompt=format_marker("comparing") + " {response} {reference}",
            majority=True,
        ),
        replicates=2,
    )
    work(start_queue(run, "audit", 8, owner), owner, says=lambda turn: False)
    comments.start_thread(results(run)[0], format_marker("comment"), owner)
    RunModel.objects.update(adaptations=list(ADAPTATIONS))
    Run.objects.update(status="paused", left_out={"not_ready": 1})
    return release, run


def test_each_level_shows_only_its_allowlist(subjects, owner, client, operator, tmp_path, caplog):
    release, run = subjects
    levels = ("totals", "questions", "answers")
    tokens = {(s, level): create_link(s, owner, level)[1] for s in subjects for level in levels}
    marked_names, refused_names = mark_database()
    MEMORY.clear()
    owner.refresh_from_db()
    client.force_login(owner)
    assert refused_names == set(CONSTRAINED_NAMES.split())
    assert marked_names >= {
        *("Run_reason", "Result_detail", "Response_detail", "Connection_base_url", "Comment_text"),
        *("Run_judging_rating_instructions", "Run_settings_examples_answer", "Review_note"),
        *("RubricRevision_stored_traits_description", "QuestionRevision_stored_unbuilt_why"),
    }

    def get_shown(subject, level, **query):
        response = Client().get(reverse("shared", args=[tokens[subject, level]]), query)
        assert response.status_code == 200
        return find_markers(response.getvalue().decode())

    expected_of_run, expected_of_release = set(), set()
    of_run = (RUN_TOTALS, RUN_QUESTIONS, RUN_ANSWERS)
    of_release = (RELEASE_TOTALS, RELEASE_QUESTIONS, RELEASE_ANSWERS)
    for level, run_names, release_names in zip(levels, of_run, of_release, strict=True):
        expected_of_run.update(run_names.split())
        expected_of_release.update(release_names.split())
        download = client.get(reverse("run-report", args=[run.id]), {"level": level})
        output = ("--output", "report.html", "--report-level", level)
        operator("report", run.id, "--workspace", Workspace.objects.get().slug, *output)
        assert get_shown(run, level) == expected_of_run
        assert find_markers(download.getvalue().decode()) == expected_of_run
        assert find_markers((tmp_path / "report.html").read_text()) == expected_of_run
        assert get_shown(release, level) == expected_of_release
        for extension in ("csv", "jsonl"):
            expected = set(RELEASE_TABLE.split()) if level == "answers" else expected_of_release
            assert get_shown(release, level, download=extension) == expected
    assert [record.message for record in caplog.records if "allowlist" in record.message] == []


def test_allowlist_keeps_every_figure_and_label_of_the_report(subjects, monkeypatch):
    RunModel.objects.update(settings={"temperature": 0.5, "max_tokens": 100, "effort": "low"})
    restricted = strip_tags(Report(subjects[1], Level.ANSWERS).html())
    monkeypatch.setattr("verification.exports.report.Restricted", lambda report, level: report)
    assert restricted == strip_tags(Report(subjects[1], Level.ANSWERS).html())
    sections = ("Which gaps", "Checked by people", "Across replicates", "Traits", "What accuracy")
    assert [title for title in sections if title not in restricted] == []


def test_shared_template_cannot_reach_text_outside_the_allowlist(workspace, connection):
    settings = ModelSettings(system_prompt="secret", temperature=0.5)
    run = verify(sums(workspace), connection, judges=[ModelChoice("judge", connection, settings)])
    template = Template(
        "{{ run.title }}|{{ run.questions }}|{{ model.settings }}|{{ model.connection.base_url }}|"
        "{{ model.connection }}|{{ run.benchmark.questions.first.reference }}|{{ run.delete }}"
    )
    objects = {"run": run, "model": run.run_models.get(role="judge")}
    context = {name: Restricted(value, Level.ANSWERS) for name, value in objects.items()}
    rendered = template.render(Context(context, autoescape=False))
    assert (rendered, Run.objects.count()) == ("Run 1|1|{'temperature': 0.5}||||", 1)
