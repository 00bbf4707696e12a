import json
import random
from pathlib import Path

import pytest

from studio.models import Benchmark
from studio.text import md5
from tests.builders import field, one_question, sums, sums_csv, wait_until
from tests.manual import examples
from tests.outside import shared
from tests.provider import KEY, Provider
from verification.actions.purge import delete_run
from verification.models import Connection, Run, RunPreset, Trace

JUDGE = {"id": "j", "model_name": "judge"}
IDLE_MODEL = {"interface": "langchain", "max_retries": 2, "mcp_urls_dict": None, "extra_kwargs": {}}
IDLE = {
    "parsing_only": False,
    "rubric_trait_names": None,
    "use_full_trace_for_rubric": True,
    "include_extraction_hints": True,
    "embedding_check_enabled": False,
    "embedding_check_threshold": 0.85,
    "deep_judgment_mode": "disabled",
    "deep_judgment_fuzzy_match_threshold": 0.8,
    "deep_judgment_rubric_mode": "disabled",
    "deep_judgment_rubric_global_excerpts": True,
    "deep_judgment_search_tool": "tavily",
    "agentic_parsing": False,
    "agentic_parsing_max_turns": 15,
    "workspace_copy": True,
    "workspace_output_mode": "none",
    "scenario_turn_limit": 20,
    "request_timeout": 120.0,
    "retry_policy": {"rate_limit": {"max_attempts": 5}, "timeout_escalation": None},
    "custom_error_patterns": [],
    "task_ordering": "auto",
    "few_shot_config": None,
    "db_config": None,
}


def preset(*answering, **settings):
    models = [{"id": "a", "model_name": "answerer"} | own for own in answering or [{}]]
    config = {"answering_models": models, "parsing_models": [JUDGE]} | settings
    Path("p.json").write_text(json.dumps({"name": "P", "config": config}))
    return "--preset", "p.json"


def system(asked):
    first = asked.body["messages"][0]
    return first["content"] if first["role"] == "system" else ""


@pytest.fixture
def verify(operator, workspace):
    benchmark = sums(workspace, 2)
    return lambda *flags, status=0: operator("verify", benchmark.id, *flags, status=status)


def test_the_manuals_preset_runs_and_idle_settings_pass_quietly(verify, provider):
    Path("doc.json").write_text(examples("karenina.md", "json")[-1])
    assert json.loads(verify("--preset", "doc.json", "--json").stdout)["models"][0]["passed"] == 4
    assert {(a.api, a.body.get("temperature")) for a in provider.requests} == {
        ("openai", 0),
        ("anthropic", None),
    }
    assert "Warning" not in verify(*preset(IDLE_MODEL, **IDLE)).stderr
    assert "request_timeout has no effect" in verify(*preset(request_timeout=5)).stderr


def test_every_setting_that_would_change_the_run_is_named_before_any_call(verify, provider):
    on = {"embedding_check_enabled": True, "agentic_parsing": True, "abstention_enabeld": True}
    said = verify(*preset(**IDLE | on), status=1).stderr
    assert all(name in said for name in on)
    for name, value in [("mcp_urls_dict", {"a": "b"}), ("interface", "claude_agent_sdk")]:
        assert name in verify(*preset({name: value}), status=1).stderr
    assert "function" in verify(*preset({"function": "os:system"}), status=1).stderr
    assert "mistral" in verify(*preset({"model_provider": "mistral"}), status=1).stderr
    assert not provider.requests
    verify(*preset(embedding_check_enabled=True), "--no-embedding-check", "--dry-run")


def test_each_flag_of_karenina_works_or_is_refused_by_name(verify):
    refused = ["--interactive", "--mode=basic", "--replay=x", "--embedding-check", "--run-root=x"]
    refused += ["--embedding-threshold=0.9", "--workspace-output-mode=full"]
    refused += ["--deep-judgment-rubric-mode=enable_all", "--deep-judgment-rubric-excerpts"]
    for flag in refused:
        assert f"{flag.split('=')[0]} is not supported" in verify(flag, status=2).stderr
    taken = "--verbose --no-async --no-embedding-check --deep-judgment --no-abstention "
    taken += "--use-full-trace-for-template --use-final-message-for-rubric --run-label=L "
    taken += "--deep-judgment-rubric-mode=disabled --interface=langchain --answering-id=x"
    verify(*preset(), *taken.split())
    run = Run.objects.get()
    assert (run.name, run.concurrency, run.judging) == ("L", 1, {"require_quotes": True})


def test_the_flag_replaces_every_models_own_prompt(verify, provider):
    models = [{"id": name, "system_prompt": f"Be {name}."} for name in ("dry", "wild")]
    verify(*preset(*models), "--system-prompt", "Be brief.")
    assert {system(asked) for asked in provider.answers} == {"Be brief."}


@pytest.mark.parametrize("flag", ["--question-ids", "--questions", "--tag"])
def test_an_empty_choice_of_questions_pays_for_none(verify, provider, flag):
    assert f"{flag} is empty" in verify(*preset(), flag, "", status=1).output
    assert not provider.requests


def test_each_model_has_its_own_prompt_temperature_and_id(verify, provider):
    models = [
        {"id": n, "system_prompt": f"Be {n}.", "temperature": t}
        for n, t in [("dry", 0), ("wild", 1)]
    ]
    told = {"generation": "Use digits.", "parsing": "Read closely."}
    judges = [JUDGE | {"system_prompt": "You audit."}]
    verify(*preset(*models, prompt_config=told, parsing_models=judges), "--output", "r.json")
    assert {(system(a), a.body["temperature"]) for a in provider.answers} == {
        ("Be dry.\n\nUse digits.", 0),
        ("Be wild.\n\nUse digits.", 1),
    }
    read = system(provider.judgements[0])
    assert (read[:10], read[-13:]) == ("You audit.", "Read closely.")
    results = json.loads(Path("r.json").read_text())["results"]
    assert {r["metadata"]["answering"]["config_id"] for r in results} == {"dry", "wild"}
    verify("--reuse", Run.objects.get().id, "--output", "r.html", "--report-level", "totals")
    assert len(provider.requests) == 8
    assert not any(words in Path("r.html").read_text() for words in ("Be dry", "Read closely"))


def test_flags_win_over_a_preset_and_leave_the_rest_of_it(verify, provider):
    own = {"model_provider": "openai", "temperature": 0.3}
    chosen = preset(own, evaluation_mode="template_only", replicate_count=3, max_cost=None)
    verify(*chosen, "--answering-model", "claude-x", "--replicate-count", 1)
    assert [(a.api, a.model, a.body["temperature"]) for a in provider.answers] == [
        ("anthropic", "claude-x", 0.3)
    ] * 2
    assert Run.objects.get().judge_settings.mode == "template_only"


def test_a_saved_model_is_used_by_name_and_what_is_given_beside_it_wins(
    verify, operator, provider, connection
):
    operator("model", "save", "mine", "--model", "claude-x", "--temperature", 1, "--max-tokens", 9)
    mine = ("--answering-model", "mine", "--parsing-model", "judge", "--questions", 0)
    verify(*mine)
    verify(*mine, "--answering-temperature", 0, "--answering-connection", connection.name)
    assert [
        (a.api, a.model, a.body["temperature"], a.body["max_tokens"]) for a in provider.answers
    ] == [
        ("anthropic", "claude-x", 1, 9),
        ("openai", "claude-x", 0, 9),
    ]


def test_w19_w32_traits_run_unless_the_preset_says_otherwise(operator):
    path = shared("karenina/checkpoints/rubrics.jsonld")
    for settings, mode in [
        ({}, "template_and_rubric"),
        ({"evaluation_mode": "rubric_only"}, "rubric_only"),
    ]:
        operator("verify", path, *preset(**settings), "--questions", 0, status=3)
        assert Run.objects.latest("number").judge_settings.mode == mode


def test_a_files_address_gets_the_files_key_and_never_the_environments(verify, operator, provider):
    other, secret = Provider(), "key-from-the-file-77"
    try:
        there = {"interface": "openai_endpoint", "endpoint_base_url": other.url}
        verify(*preset(there | {"endpoint_api_key": "*" * 10}))
        operator("preset", "save", "own", preset(there | {"endpoint_api_key": secret})[1])
        verify("--preset", "own")
    finally:
        other.close()
    assert [a.headers.get("authorization") for a in other.requests] == [None] * 2 + [
        f"Bearer {secret}"
    ] * 2
    assert {a.headers["authorization"] for a in provider.requests} == {f"Bearer {KEY}"}
    assert secret not in str([*Connection.objects.values(), *RunPreset.objects.values()])
    assert not Connection.objects.filter(offered=True).exists()
    assert secret not in verify(*preset({"endpoint_api_key": secret}), status=1).output


def test_a_files_key_can_be_removed(verify, operator, provider):
    there = {"endpoint_base_url": provider.url, "endpoint_api_key": "key-from-the-file-77"}
    operator("preset", "save", "own", preset(there)[1])
    [listed] = json.loads(operator("connection", "list", "--json").stdout)["connections"]
    assert listed["id"] in operator("connection", "list").stdout
    operator("connection", "remove", provider.url)
    assert Connection.objects.get(id=listed["id"]).encrypted_key == ""
    assert "has been removed" in verify("--preset", "own", status=3).stderr
    assert "no connection" in operator("connection", "remove", listed["id"], status=1).stderr
    assert provider.requests == []


def test_an_address_too_long_to_store_is_refused(verify, provider):
    there = {"endpoint_base_url": provider.url + "/v1" * 200}
    assert "at most 490 characters" in verify(*preset(there), status=1).stderr


def test_a_gap_in_manual_traces_is_no_response(verify):
    Path("t.json").write_text(json.dumps({md5("What is 0 + 1?"): float("nan")}))
    assert "must be text" in verify("--manual-traces", "t.json", status=1).stderr


def test_w17_examples_are_excluded_before_they_are_sampled(operator, workspace, provider):
    pool = [{"question": f"E{n}", "answer": str(n)} for n in range(6)]
    benchmark = one_question(workspace, [field()], {"answer": "2"}, examples=pool)
    own = {"q0": {"excluded_examples": [0, md5("E1")]}}
    shots = {"pool_mode": "k-shot", "pool_k": 2, "question_configs": own}
    shots["global_examples"] = [{"question": "G", "answer": "g"}]
    operator("verify", benchmark.id, *preset(few_shot_config=shots))
    drawn = random.Random(int(md5("q0"), 16) % 2**31).sample([2, 3, 4, 5], 2)
    shown = "".join(f"Question: E{n}\nAnswer: {n}\n\n" for n in drawn)
    assert (
        provider.answers[0].text
        == f"{shown}Question: G\nAnswer: g\n\nQuestion: What is 1 + 1?\nAnswer:"
    )
    operator("verify", benchmark.id, *preset(few_shot_config=shots | {"source": "disabled"}))
    assert provider.answers[1].text == "What is 1 + 1?"


def test_w20_manual_traces_match_by_text_and_leave_the_benchmark_as_it_is(
    verify, provider, client, owner
):
    before = list(Benchmark.objects.values())
    for said, outcome in [("Final answer: 1.", "passed"), ("Final answer: 7.", "failed")]:
        Path("t.json").write_text(json.dumps({md5("What is 0 + 1?"): said, "0" * 32: "Lost."}))
        done = verify(*preset(), "--manual-traces", "t.json", "--output", "r.jsonl")
        rows = map(json.loads, Path("r.jsonl").read_text().splitlines())
        assert [(r["outcome"], r["reason"]) for r in rows] == [
            (outcome, None),
            ("unscored", "no_recorded_response"),
        ]
    assert "No question matches 1 trace" in done.stderr
    again = json.loads(verify("--reuse", Run.objects.get(number=1).id, "--json").stdout)
    assert (again["calls"], again["models"][0]["passed"], provider.answers) == (0, 1, [])
    assert list(Benchmark.objects.values()) == before
    form = client.get(f"/benchmarks/{before[0]['id']}/runs/new/?reuse=1").context["form"]
    assert (
        form.launch().answering[0].traces == Run.objects.get(number=1).run_models.first().traces_id
    )
    assert Trace.objects.count() == 4
    for number, left in [(2, 2), (1, 2), (3, 0)]:
        delete_run(None, Run.objects.get(number=number).id)
        assert Trace.objects.count() == left
    for bad, cause in [
        ({}, "no trace"),
        ({"q0": "x"}, "MD5"),
        ({"0" * 32: " "}, "blank"),
        ({"0" * 32: "x"}, "No trace is for"),
    ]:
        Path("t.json").write_text(json.dumps(bad))
        assert cause in verify(*preset(), "--manual-traces", "t.json", status=1).stderr


def test_a_killed_run_is_finished_from_its_state_file(studio, provider):
    studio.use(provider)
    provider.latency = lambda asked: 600 if "is 9 +" in asked.text else 0
    table = studio.write("sums.csv", sums_csv(10))
    models = ("--answering-model", "answerer", "--parsing-model", "judge")
    first = studio.start("verify", table, *models, "--output", "r.json", "--progressive-save")
    wait_until(lambda: provider.requests and studio.count("result") == 9)
    first.kill()
    first.wait()
    provider.latency = 0
    studio.run("verify", "--resume", "r.json.state")
    results = json.loads((studio.folder / "r.json").read_text())["results"]
    assert ([r["outcome"] for r in results], len(provider.answers)) == (["passed"] * 10, 11)


def test_a_preset_goes_between_the_launch_page_and_the_command(
    verify, operator, client, owner, connection, provider
):
    url = f"/benchmarks/{Benchmark.objects.get().id}/runs/new/"
    there = {"connection": connection.name, "system_prompt": "Be brief."}
    settings = {"parsing_models": [JUDGE | there], "prompt_config": {"parsing": "Read closely."}}
    operator("preset", "save", "Mine", preset(there, {"model_name": "private"}, **settings)[1])
    page = client.post(url, {"action": "use-preset", "preset": "Mine", "max_cost": ""})
    assert "“private” was left out" in page.text
    assert "instructions for reading fields" in page.text
    data = dict(page.context["form"].data.lists()) | {"preset_name": "Ours", "replicates": 2}
    assert "is saved" in client.post(url, data | {"action": "save-preset"}).text
    assert not Run.objects.exists()
    verify("--preset", "Ours")
    assert [system(a) for a in provider.answers] == ["Be brief."] * 4
    assert system(provider.judgements[0]).endswith("Read closely.")
    client.post(url, data | {"action": "delete-preset"})
    assert [
        p["name"] for p in json.loads(operator("preset", "list", "--json").stdout)["presets"]
    ] == ["Ours"]
    assert "There is “Ours”" in verify("--preset", "Mine", status=1).stderr
