"""What fills an installation of each shape, and which features are timed on it."""

from benchmarks import authoring, made_up, running
from benchmarks.harness import owner
from benchmarks.made_up import imported, launch, prose, question, write_table
from studio.actions.benchmarks import create_benchmark
from studio.actions.releases import create_release
from studio.actions.rubrics import save_rubric
from studio.models import Benchmark, Role
from studio.scoring.traits import Rubric
from tests.builders import member, start
from verification.actions import comments

# By name: models, and replicates.
RUNS = {"1 model": (1, 1), "4 models": (4, 1), "20 models": (20, 1), "5 replicates": (4, 5)}
FEW = 100


class Shape:
    def __init__(self, workspace, folder, size):
        self.workspace, self.folder, self.size = workspace, folder, size

    def table(self, count, row=question, **options):
        path = write_table(self.folder / "main.csv", count, row)
        return imported(self.workspace, path, **options)

    @property
    def benchmark(self):
        return Benchmark.objects.filter(name="Main").earliest("created_at")

    @property
    def run(self):
        return self.benchmark.runs.earliest("number")

    def time(self, timer):
        benchmark, run = self.benchmark, self.run
        running.results(timer, run)
        running.result_files(timer, run)
        running.review(timer, run)
        running.running_again(timer, run)
        authoring.files(timer, benchmark)
        authoring.editing(timer, benchmark)


class Questions(Shape):
    def build(self):
        self.table(self.size)

    def time(self, timer):
        authoring.editing(timer, self.benchmark)
        authoring.files(timer, self.benchmark, every_format=True)
        authoring.releases(timer, self.benchmark)
        authoring.release_commands(timer, self.benchmark)
        authoring.tables(timer, self.size)
        authoring.whole(timer, self.benchmark)


class Templates(Shape):
    def build(self):
        path = made_up.write_checkpoint(self.folder / "main.jsonld", self.size, own_templates=True)
        imported(self.workspace, path)

    def time(self, timer):
        authoring.editing(timer, self.benchmark)
        authoring.files(timer, self.benchmark)


class Calls(Shape):
    def build(self):
        self.table(self.size)

    def time(self, timer):
        running.calls(timer, self.benchmark)


class Results(Shape):
    """Five runs, and as many results again in later ones."""

    def build(self):
        benchmark = self.table(self.size)
        for answering, replicates in [(1, 1), *RUNS.values()]:
            questions = max(self.size // answering // replicates, 1)
            last = made_up.run(benchmark, questions, answering, replicates)
        made_up.repeat(last, 5)

    def time(self, timer):
        runs = list(self.benchmark.runs.order_by("number")[1:5])
        running.lists(timer, self.benchmark)
        for name, run in zip(RUNS, runs, strict=True):
            with timer.under(name):
                running.results(timer, run)
                running.review(timer, run)
        running.result_files(timer, runs[1], every_format=True)
        running.backups(timer)
        running.purge(timer, runs[0])


class Models(Shape):
    def build(self):
        made_up.run(self.table(5 * FEW), 5 * FEW, self.size)

    def time(self, timer):
        running.results(timer, self.run)
        running.result_files(timer, self.run)
        running.review(timer, self.run)


class Runs(Shape):
    def build(self):
        made_up.repeat(made_up.run(self.table(FEW), FEW, 2), self.size - 1)

    def time(self, timer):
        running.lists(timer, self.benchmark)
        running.results(timer, self.run)


class Tags(Shape):
    def build(self):
        def row(n):
            tags = (f"topic {(n + step) % self.size}" for step in range(0, self.size, 10))
            return question(n) | {"tags": ", ".join(tags)}

        made_up.run(self.table(10 * FEW, row), 10 * FEW, 4)

    def time(self, timer):
        running.results(timer, self.run)
        authoring.editing(timer, self.benchmark)


class Fields(Shape):
    def build(self):
        path = made_up.write_checkpoint(self.folder / "main.jsonld", FEW, self.size)
        start(launch(imported(self.workspace, path)))


class Traits(Shape):
    def build(self):
        kinds = ("yes_no", "score")
        traits = [
            {"kind": kinds[n % 2], "name": f"Trait {n}", "description": prose(n, 100)}
            for n in range(self.size)
        ]
        save_rubric(benchmark := self.table(FEW), Rubric(traits=traits), None)
        start(launch(benchmark))


class Texts(Shape):
    """A judge traces each recorded response's claims to a passage."""

    def build(self):
        def row(n):
            passage, a, b = (prose(3 * n + k, self.size * 1000) for k in range(3))
            said = {"response:a": f"{a} Final answer: {n}.", "response:b": f"{b} Final answer: 0."}
            return question(n) | {"passage": passage} | said

        start(launch(self.table(FEW // 2, row, source="passage", check="faithful"), ["a", "b"]))


class Labels(Shape):
    def build(self):
        def row(n):
            said = f"Answer: {n + 7 + (n % 4 == 0)}"
            return question(n) | {"response:a": said, "label:a": "yes" if n % 8 else "no"}

        start(launch(self.table(self.size, row, read_pattern=r"Answer: (\d+)"), ["a"], judges=[]))

    def time(self, timer):
        running.review(timer, self.run)
        running.results(timer, self.run)


class Team(Shape):
    def build(self):
        made_up.run(benchmark := self.table(FEW), FEW, 2)
        discussed = benchmark.live_questions().last()
        for n in range(self.size):
            person = member(self.workspace, Role.CURATOR, f"member{n}")
            create_benchmark(self.workspace, f"Benchmark {n}", by=person)
            create_release(benchmark, f"v{n}", by=person)
            if n % 10 == 0:
                thread = comments.start_thread(
                    discussed, f"@{owner().name} {prose(n, 200)}", person
                )
            else:
                comments.reply(thread, prose(n, 200), person)

    def time(self, timer):
        running.lists(timer, self.benchmark)
        authoring.teamwork(timer, self.benchmark)
        authoring.editing(timer, self.benchmark)
        authoring.releases(timer, self.benchmark)
