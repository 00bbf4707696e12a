"""Writing, importing, exporting and releasing questions, through each interface."""

from itertools import count

from benchmarks import made_up
from studio import sdk
from tests.builders import change
from tests.editing import opened

# Targets, in seconds.
PAGE, IMPORT = 0.15, 15
PARTIAL = {"HX-Request": "true"}


def every_page(timer, path):
    cursor = ""
    while cursor is not None:
        page = timer.ask(f"/api/v1{path}", "GET", params={"limit": 1000, "cursor": cursor})
        cursor = page.json()["next"]


def editing(timer, benchmark):
    question, grid = benchmark.live_questions().last(), benchmark.get_absolute_url()
    editor, numbers = question.get_absolute_url(), count()
    for name, path in {
        "grid": grid,
        "grid, last page": f"{grid}?page=99999",
        "grid, sorted": f"{grid}?sort=-question",
        "grid, by tag": f"{grid}?tag=topic+7",
        "search, few matches": f"{grid}?q=etaoi",
        "search, most match": f"{grid}?q=e",
        "search, beyond ASCII": f"{grid}?q=%C3%A4pfel",
        "editor": editor,
        "history": f"{editor}history/",
        "rubric": f"{grid}rubric/",
        "checks": f"{grid}checks/",
        "launch form": f"{grid}runs/new/",
    }.items():
        timer.page(name, path, PAGE)
    draft = opened(question) | {"action": "score", "bench-response": "Final answer: 1."}
    timer.page("test bench", f"{editor}bench/", PAGE, data=draft, headers=PARTIAL)

    def typed():
        return opened(question) | {"reference": f"Edit {next(numbers)}"}

    def read():
        found = timer.ask(f"/api/v1{editor[:-1]}").json()
        content = found["content"] | {"reference": f"Edit {next(numbers)}"}
        return {"version": found["version"], "content": content}

    def put(edit):
        timer.ask(f"/api/v1{editor[:-1]}", "PUT", json=edit)

    timer.often("page", "save a question", lambda data: timer.submit(editor, **data), PAGE, typed)
    timer.often("rest", "save a question", put, PAGE, read)
    timer.rest("questions, searched", f"{grid}questions?q=etaoi", PAGE)
    timer.once("rest", "every question", lambda: every_page(timer, f"{grid}questions"))
    own = sdk.Benchmark.open(str(benchmark.id))
    timer.once("python", "every question", own.get_all_questions)
    timer.often("python", "add a question", lambda _: own.add_question(f"{next(numbers)}?"), PAGE)
    many = f"{grid}questions/change/"
    timer.form("tag every question", many, all=1, change="add_tag", new_tag="New")


def files(timer, benchmark, every_format=False):
    url, out = benchmark.get_absolute_url(), timer.folder / "questions"
    for extension in ("csv", "jsonl", "xlsx") if every_format else ():
        arguments = ("export", benchmark.id, "--output", f"{out}.{extension}")
        timer.command(f"export .{extension}", *arguments, is_flat=True)
    timer.download("page", "export .csv", f"{url}export.csv")
    timer.download("rest", "export .jsonl", f"{url}export?format=jsonl")
    checkpoint, own = out.with_suffix(".jsonld"), sdk.Benchmark.open(str(benchmark.id))
    timer.once("python", "export .jsonld", lambda: own.save(checkpoint), is_flat=True)
    if timer.wants("command", "import .jsonld") and not checkpoint.exists():
        own.save(checkpoint)
    timer.command("import .jsonld", "import", checkpoint)


def tables(timer, rows):
    def written(interface, name, row=made_up.question):
        """Only if it will be read."""
        path = timer.folder / name
        return made_up.write_table(path, rows, row) if timer.wants(interface, name) else path

    for name in ("import .jsonl", "import .xlsx", "import .csv"):
        made = timer.command(name, "import", written("command", name), target=IMPORT, is_flat=True)
    if made:
        name = "change every row by a .csv"
        changed = written("command", name, lambda n: made_up.question(n) | {"answer": n})
        timer.command(name, "import", changed, "--into", made["benchmark"])

    def send(path):
        with file.open("rb") as stream:
            return timer.ask(path, files={"file": stream})

    def upload():
        timer.ask(review := send("/w/default/benchmarks/import/").headers["Location"])
        timer.submit(review, action="import")

    file = written("rest", "import .csv")
    timer.once("rest", "import .csv", lambda: send("/api/v1/imports"), IMPORT)
    file = written("page", "import .csv")
    timer.once("page", "import .csv", upload, IMPORT)
    file = written("python", "import .csv", lambda n: made_up.question(n + 1))
    timer.once("python", "import .csv", lambda: sdk.Benchmark.load(file), IMPORT)


def releases(timer, benchmark):
    url = benchmark.get_absolute_url()
    timer.form("release", f"{url}releases/", name="By a page")
    timer.once("rest", "release", lambda: timer.ask(f"/api/v1{url}releases", json={"name": "R"}))
    if not (release := benchmark.releases.order_by("created_at").last()):
        return
    timer.page("releases", f"{url}releases/", PAGE)
    timer.page("release, last page", f"{release.get_absolute_url()}?page=99999", PAGE)
    timer.rest("releases", f"{url}releases", PAGE)
    differences = f"{url}releases/compare/?from={release.id}"
    change(benchmark, reference="Another.")
    timer.page("release differences, one", differences)
    change(benchmark, field={"weight": 2})
    timer.page("release differences, all", f"{differences}&page=2")


def release_commands(timer, benchmark):
    if made := timer.command("release", "release", "create", benchmark.id, "By a command"):
        change(benchmark, reference="Yet another.")
        timer.command("release differences, one", "release", "diff", benchmark.id, made["id"])
        timer.command("release: restore", "release", "restore", benchmark.id, made["id"])
        timer.command("release: copy", "copy", benchmark.id, "--release", made["id"])


def whole(timer, benchmark):
    """It is gone afterwards."""
    url = benchmark.get_absolute_url()
    timer.form("check every question", f"{url}checks/", start=1)
    timer.form("delete every question", f"{url}questions/change/", all=1, change="delete")
    timer.form("purge a benchmark", f"{url}purge/", name=benchmark.name)


def teamwork(timer, benchmark):
    url = benchmark.get_absolute_url()
    comments = f"{benchmark.live_questions().last().get_absolute_url()}comments/"
    for name, path in {
        "members": "/w/default/members/",
        "settings": f"{url}settings/",
        "share links": f"{url}links/",
        "comments": comments,
    }.items():
        timer.page(name, path, PAGE)
    timer.page("comment", comments, PAGE, data={"action": "comment", "text": "@member7, look."})
