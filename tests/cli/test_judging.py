import json

from tests.provider import grade

ROWS = 'question,answer,facts,said\nCapital?,Oslo,The capital is Oslo.,"Oslo.\nConfidence: 80%"\n'
JUDGES = ["--parsing-model", "a", "--parsing-model", "b"]


def test_a_table_of_words_is_judged_by_a_panel_and_then_for_faithfulness(
    commands, provider, tmp_path
):
    (table := tmp_path / "t.csv").write_text(ROWS)
    provider.judge = grade(True)
    lines = commands.run("verify", table, "--responses", "said", *JUDGES, "--majority").out()
    assert lines.count("100% passed") == 3
    assert "calibration: ECE 0.200, RMS 0.200, Brier 0.040, 0 with no confidence" in lines
    provider.judge = json.dumps({"claims": [{"claim": "Oslo", "verdict": "uncheckable"}]})
    faithful = ["--check", "faithful", "--source", "facts", "--output", tmp_path / "out.jsonl"]
    totals = commands.json("verify", table, "--responses", "said", *JUDGES[:2], *faithful)
    counts = {"supported": 0, "unsupported": 0, "uncheckable": 1}
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert totals["models"][0]["claims"] == counts
    assert (row["outcome"], row["confidence"]) == ("failed", 0.8)
    assert counts.items() <= row["fields"]["answer"].items()
