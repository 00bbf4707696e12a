"""Times every feature through each interface that offers it, at two sizes, ten times apart. Linux.

Pages and REST requests that can be repeated show their 95th percentile, and their first apart.
Commands include their start. "Growth" is the ratio of the CPU times. With STUDIO_DATABASE_URL, each
installation is a new database on that PostgreSQL server, whose own CPU time is not counted.
"""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks import harness, installations
from benchmarks.timer import INTERFACES

# By name: the larger size, and what it counts. Each has a class in shapes.py.
SHAPES = {
    "questions": (10_000, "questions"),
    "templates": (2000, "questions, each with a template of its own"),
    "calls": (1000, "questions to answer and judge"),
    "results": (10_000, "results in each of ten runs"),
    "labels": (10_000, "labelled responses"),
    "models": (20, "models in a run"),
    "runs": (1000, "runs of a benchmark"),
    "tags": (500, "tags, and a tenth of them on each question"),
    "fields": (50, "fields in a template"),
    "traits": (50, "traits in a rubric"),
    "texts": (100, "KB in each response and each passage"),
    "team": (300, "members, and as many benchmarks, releases and comments"),
}
# To allow for noise, ten times the job may take 13 times as much, and 50 MB besides.
MOST_GROWTH, SPARE_MEGABYTES = 13, 50
_COLUMNS = "{:<8}{:<42}" + "{:>8}{:>8}{:>5}  |" * 2 + "{:>7}{:>7}  {}"


def problems(small, large):
    missed = large.target and large.seconds > large.target
    found = [f"over {1000 * large.target:,.0f} ms"] if missed else []
    if small and large.cpu > MOST_GROWTH * small.cpu:
        found.append("time outgrows the job")
    growth = 1 if large.is_flat else MOST_GROWTH
    if small and large.more_megabytes > growth * small.more_megabytes + SPARE_MEGABYTES:
        found.append("memory grows")
    return found


def line(interface, step, small, large):
    def milliseconds(seconds):
        return f"{1000 * seconds:,.0f}" if seconds else ""

    def cells(of):
        return [milliseconds(of.seconds), milliseconds(of.cpu), of.megabytes] if of else [""] * 3

    growth = f"{large.cpu / small.cpu:.1f}×" if small else ""
    marks = "".join(f"! {problem} " for problem in problems(small, large))
    figures = [*cells(small), *cells(large), milliseconds(large.first), growth]
    return _COLUMNS.format(interface, step, *figures, marks).rstrip()


def read_options():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("shapes", nargs="*", metavar="SHAPE", help=f"Default: all of {', '.join(SHAPES)}.")
    add("--interface", action="append", choices=INTERFACES, help="Only these.")
    add("--match", default="", metavar="RE", help="Only the steps with such a name.")
    add("--size", type=int, help="The larger size.")
    add("--large-only", action="store_true", help="Leave out the smaller size.")
    add("--repeat", type=int, default=2, choices=range(1, 81), metavar="N", help="Default: 2.")
    add("--keep", type=Path, metavar="FOLDER", help="Keep what is built here, and use it again.")
    add("--json", action="store_true", help="A line of JSON for each step, in place of tables.")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"There is no shape called {min(unknown)}.")
    if options.size is not None and options.size < 20:
        parser.error("The size is 20 or more.")
    return options


def time_shape(name, options):
    """Gives the lines of the steps that have a problem."""
    size, marked = options.size or SHAPES[name][0], []
    smaller = {} if options.large_only else installations.time_shape(name, size // 10, options)
    larger = installations.time_shape(name, size, options)
    if not options.json:
        print(f"\n{name}: {size // 10:,} and {size:,} {SHAPES[name][1]}")
        print(_COLUMNS.format("", "", *("ms", "CPU", "MB") * 2, "first", "growth", ""))
    for step, large in larger.items():
        small = smaller.get(step)
        if options.json:
            figures = {"small": small and asdict(small), "large": asdict(large)}
            harness.report(name, step=step, size=size, **figures, problems=problems(small, large))
        else:
            print(line(*step, small, large), flush=True)
        marked += [f"{name:<10}{line(*step, small, large)}"] if problems(small, large) else []
    return marked


def main():
    options = read_options()
    is_kept, options.keep = options.keep, (options.keep or harness.scratch()).resolve()
    try:
        marked = [line for name in options.shapes or SHAPES for line in time_shape(name, options)]
    finally:
        for folder in () if is_kept else options.keep.iterdir():
            installations.remove(folder)
    print(f"\nMarked: {len(marked)}", *marked, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
