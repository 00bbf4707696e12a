from tests.builders import sums_csv


def test_a_benchmark_goes_out_to_a_spreadsheet_and_its_edits_come_back(commands):
    benchmark = commands.json("import", commands.write("sums.csv", sums_csv(3)))["benchmark"]
    commands.run("export", "sums", "--output", "out.xlsx")
    assert commands.json("import", "out.xlsx", "--sheet", "1", "--into", "sums")["unchanged"] == 3

    edits = commands.write("edits.csv", "id,question,answer\nq0,What is 0 + 1?,9\nq7,New?,1\n")
    said = commands.run("import", edits, "--into", benchmark, "--dry-run").out()
    assert "~ q0  Answer: “1” → “9”" in said
    assert "1 question would be added, 1 changed" in said
    done = commands.json("import", edits, "--into", benchmark)
    assert (done["added"], done["changed"]) == (1, 1)
    commands.run("export", "sums", "--output", "out.jsonl")
    assert [row["answer"] for row in commands.rows("out.jsonl")] == ["9", "2", "3", "1"]

    commands.run("import", edits, "--dry-run", status=2)
    assert (
        ".xlsx, .jsonl or .jsonld"
        in commands.run("export", "sums", "--output", "a.pdf", status=1).err()
    )
