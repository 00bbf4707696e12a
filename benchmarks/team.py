"""Members browse, edit and comment over HTTP while a run goes at full speed.

python -m benchmarks.team [--members 50] [--seconds 60]

They all edit the same few questions, and each edit adds a word of its own. It is lost if the site
took it and the word is gone at the end. Exits with 1 on any error or lost edit.
"""

import argparse
import html
import random
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx

from benchmarks import harness
from benchmarks.harness import MODELS, Visitor, command, percentiles, report

CONTESTED = 20


class Team:
    def __init__(self, benchmark, run):
        self.home, self.questions = benchmark.get_absolute_url(), benchmark.live_questions()
        self.contested = list(self.questions[:CONTESTED])
        workspace = benchmark.workspace.get_absolute_url()
        self.pages = {
            "home": workspace,
            "activity": f"{workspace}activity/",
            "grid": self.home,
            "search": f"{self.home}?q=17",
            "editor": self.contested[0].get_absolute_url(),
            "run": run.get_absolute_url(),
        }
        self.timings, self.errors, self.conflicts = defaultdict(list), [], []
        self.saved = defaultdict(list)

    def ask(self, visitor, name, path, data=None):
        started = time.monotonic()
        response = visitor.fetch(path, data)
        self.timings[name].append(1000 * (time.monotonic() - started))
        # A page that redirects is sending its visitor to sign in.
        if (status := response.status_code) != 200 and (status, name) != (302, "tag"):
            raise ValueError(f"{path} answered {status}")
        return response.text

    def browse(self, visitor, question, word):
        self.ask(visitor, *random.choice(list(self.pages.items())))

    def edit(self, visitor, question, word):
        path, prefix = f"{question.get_absolute_url()}row/", f"row{question.id}-"
        form = self.ask(visitor, "open a row", path)
        inputs = re.findall(r'<input[^>]* name="(row[^"]+)" value="([^"]*)"', form)
        inputs += re.findall(r'<textarea name="(row[^"]+)"[^>]*>\n(.*?)</textarea>', form, re.S)
        data = {name: html.unescape(value) for name, value in inputs}
        data[f"{prefix}reference"] += f" {word}"
        answer = self.ask(visitor, "save a row", path, data)
        if "Someone saved this question" in answer:
            self.conflicts.append(word)
        elif "<form" in answer:
            raise ValueError(f"{path} refused an edit")
        else:
            self.saved[question].append(word)

    def tag(self, visitor, question, word):
        data = {"question": question.id, "change": "add_tag", "new_tag": word}
        self.ask(visitor, "tag", f"{self.home}questions/change/", data)
        self.saved[question].append(word)

    def comment(self, visitor, question, word):
        data = {"action": "comment", "text": word}
        self.ask(visitor, "comment", f"{question.get_absolute_url()}comments/", data)
        self.saved[question].append(word)

    def work(self, visitor, until):
        steps = [self.browse] * 5 + [self.edit] * 3 + [self.tag, self.comment]
        while time.monotonic() < until:
            time.sleep(random.uniform(0.5, 3))
            try:
                random.choice(steps)(visitor, random.choice(self.contested), uuid4().hex[:12])
            except (ValueError, httpx.HTTPError) as error:
                self.errors.append(repr(error))

    def lost(self):
        for question, words in self.saved.items():
            content = self.questions.get(id=question.id).revision.content
            comments = question.threads.values_list("comments__text", flat=True)
            yield from set(words) - {*content.reference.split(), *content.tags, *comments}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("--replicates", type=int, default=10, help="Enough to outlast the members.")
    given, folder = parser.parse_args(), harness.install()
    from studio.models import Role
    from tests.builders import member, wait_until
    from verification.models import Result, Run

    file = harness.write_sums(folder / "sums.csv", given.questions)
    with harness.provider():
        command("verify", file, *MODELS, "--replicate-count", given.replicates, "--background")
        run = Run.objects.get()
        people = [
            member(run.benchmark.workspace, Role.CURATOR, f"m{n}") for n in range(given.members)
        ]
        with harness.site() as (url, _), ThreadPoolExecutor(given.members) as pool:
            team, visitors = Team(run.benchmark, run), [Visitor(url, person) for person in people]
            before, started = wait_until(Result.objects.count, 300), time.monotonic()
            list(pool.map(team.work, visitors, [started + given.seconds] * given.members))
            pace = (Result.objects.count() - before) / (time.monotonic() - started)
            run.refresh_from_db()
    if not run.is_active:
        team.errors.append(f"The run was {run.status} before the end. {run.reason}")
    if faults := Result.objects.filter(outcome="unscored").count():
        team.errors.append(f"The run left {faults} results unscored.")
    for name, timings in sorted(team.timings.items()):
        report(name, requests=len(timings), **percentiles(timings))
    lost, edits = list(team.lost()), sum(map(len, team.saved.values()))
    counts = {"edits": edits, "conflicts_shown": len(team.conflicts), "lost_edits": len(lost)}
    report("team", **counts, errors=len(team.errors), results_per_second=round(pace))
    if team.errors or lost or not edits:
        sys.exit("\n".join([*team.errors[:20], f"{len(lost)} of {edits} edits were lost."]))


if __name__ == "__main__":
    main()
