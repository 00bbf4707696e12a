"""Times a large run, its re-scoring, and the site while a worker runs flat out.

python -m benchmarks.engine [--questions 100000]
"""

import argparse
import subprocess
import time

from benchmarks import harness
from benchmarks.harness import MODELS, STUDIO, Visitor, command, percentiles, report


def time_help():
    def once():
        started = time.monotonic()
        subprocess.run([*STUDIO, "--help"], check=True, capture_output=True)
        return 1000 * (time.monotonic() - started)

    report("studio --help", **percentiles([once() for _ in range(10)]))


def time_run(folder, count):
    file = harness.write_sums(folder / f"sums-{count}.csv", count)
    summary, seconds, megabytes = command("verify", file, *MODELS, "--output", folder / "out.jsonl")
    each = round(1000 * seconds / count, 2)
    report(
        "run",
        questions=count,
        seconds=round(seconds, 1),
        ms_per_question=each,
        peak_mb=megabytes,
        calls=summary["calls"],
    )
    return summary


def time_rescoring(earlier, count):
    from studio.models import Benchmark
    from tests.builders import change

    benchmark = Benchmark.objects.get(id=earlier["benchmark"])
    tolerant = {"check": {"kind": "NumericTolerance", "tolerance": 1}}
    change(benchmark, benchmark.live_questions().first().key, field=tolerant)
    summary, seconds, megabytes = command("verify", "--reuse", earlier["run"])
    flipped = summary["models"][0]["passed"] - earlier["models"][0]["passed"]
    report(
        "re-score",
        results=count,
        per_second=round(count / seconds),
        calls=summary["calls"],
        flipped=flipped,
        peak_mb=megabytes,
    )


def pages_of(summary):
    from verification.models import Result

    result = Result.objects.filter(trial__run=summary["run"]).last()
    benchmark, run = f"/benchmarks/{summary['benchmark']}/", f"/runs/{summary['run']}/"
    return {
        "home": "/w/default/",
        "questions": benchmark,
        "editor": result.trial.question.get_absolute_url(),
        "launch": f"{benchmark}runs/new/",
        "dashboard": run,
        "failed results, last page": f"{run}?outcome=failed&page=99999",
        "results, searched": f"{run}?q=777",
        "result": result.get_absolute_url(),
    }


def time_site(small):
    from verification.models import Run

    with harness.site() as (url, _):
        visitor = Visitor(url)
        run = Run.objects.filter(
            id=command("verify", small["benchmark"], *MODELS, "--background")[0]["run"]
        )
        reads, writes, paths = [], [], list(pages_of(small).values())
        while len(reads) < 2 or run.get().is_active:
            reads.append(visitor.milliseconds(paths[len(reads) % len(paths)]))
            writes.append(
                visitor.milliseconds(
                    f"/benchmarks/{small['benchmark']}/settings/", {"name": "Busy"}
                )
            )
            time.sleep(0.1)
        report("reading during a run", requests=len(reads), **percentiles(reads))
        report(
            "saving during a run", requests=len(writes), **percentiles(writes), run=run.get().status
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=100_000)
    count, folder = parser.parse_args().questions, harness.install()
    time_help()
    with harness.provider("--latency", 0.1):
        small, large = time_run(folder, count // 10), time_run(folder, count)
        time_rescoring(large, count)
        time_site(small)


if __name__ == "__main__":
    main()
