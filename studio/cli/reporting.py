"""A run's summary and a launch's forecast, for the terminal."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from studio.cli import common
from studio.cli.common import print_json, say
from studio.cli.running import resume_hint
from studio.errors import InputError
from studio.text import counted, dollars, listed, percent, quoted
from verification.actions.forecast import forecast
from verification.actions.launch import Launch
from verification.actions.selection import describe_left_out
from verification.exports.files import export
from verification.exports.report import LEVELS
from verification.judging.reasons import LABELS
from verification.models import Run, RunStatus
from verification.models.costs import compute_cost_bounds
from verification.reports.comparison import Comparison
from verification.reports.standings import Standing, judges_of, standings_of
from verification.reports.summary import summary
from verification.reports.traits import TRAITS_SHOWN
from verification.reports.trust import trust_sentences


def report(
    run: Run,
    as_json: bool,
    output: Path | None = None,
    least_rate: float | None = None,
    level: str = "totals",
) -> int:
    """Prints the summary, writes the results, and gives the exit status."""
    if output:
        common.write_output(output, export(run, output.suffix.lower()[1:], level=LEVELS[level]))
    standings = standings_of(run)
    totals = summary(run, standings)
    if as_json:
        print_json(totals)
    else:
        for standing, figures in zip(standings, totals["models"], strict=True):
            say("\n  ".join([_line(standing), *trust_sentences(figures), *_measured(figures)]))
        released = f" of release {run.release.name}" if run.release else ""
        say(
            f"{run.title}{released}: {run.effective_status}, {counted(totals['calls'], 'call')}, "
            f"cost {compute_cost_bounds(list(run.run_models.all()))}."
        )
        if run.unapproved_questions:
            total = counted(run.questions, "question")
            say(f"Not approved: {run.unapproved_questions:,} of {total}.")
    remarks = [f"Left out: {describe_left_out(run.left_out)}."] if run.left_out else []
    for remark in filter(None, [*remarks, *totals["notes"], run.reason]):
        say(remark, to_errors=True)
    if run.status != RunStatus.FINISHED:
        if run.status != RunStatus.CANCELLED and not (run.is_active and not run.is_unattended):
            say(resume_hint(run), to_errors=True)
        return common.INCOMPLETE
    if least_rate is not None and not all(standing.meets(least_rate) for standing in standings):
        say(f"A pass rate is below {percent(least_rate)}.", to_errors=True)
        return common.GATE_NOT_MET
    return 0


def _line(standing: Standing) -> str:
    judge = standing.judge_label
    name = standing.pairing.answering.label + (f" (judge: {judge})" if judge else "")
    parts = ["no pass rate"]
    if standing.interval:
        low, high = map(percent, standing.interval)
        rate = f"{percent(standing.pass_rate)} passed ({standing.passed:,} of {standing.scored:,}"
        parts = [f"{rate}; 95% interval {low} to {high})", f"mean score {standing.mean_score:.3f}"]
        parts += [f"coverage {percent(standing.coverage)}"] if standing.coverage < 1 else []
    parts += [
        f"{count:,} unscored ({label.lower()})" for _, label, count in standing.labelled_reasons()
    ]
    if standing.unscored and standing.bounds:
        parts.append(
            "{} to {} had those all failed or passed".format(*map(percent, standing.bounds))
        )
    parts += [
        f"{n:,} of the failed ({label.lower()})" for _, label, n in standing.labelled_guards()
    ]
    parts += [f"{standing.truncated:,} cut off at the output limit"] if standing.truncated else []
    parts += [f"{standing.pending:,} pending"] if standing.pending else []
    return f"{name}: {', '.join(parts)}{' [incomplete]' if standing.is_incomplete else ''}"


def print_comparison(run: Run, other: Run | None, judge: str, as_json: bool) -> None:
    comparison = Comparison(run, other, judge)
    if judge and judge not in (judges := judges_of(comparison.standings)):
        raise InputError(f"There is no judge {quoted(judge)}. There is {listed(judges)}.")
    if as_json:
        pairs = [pair.as_json() for pair in comparison.pairs]
        return print_json({"pairs": pairs, "correction": "holm", "notes": comparison.notes})
    if not comparison.pairs:
        say("This run has one answering model. Give a second run to compare it with.")
    for pair in comparison.pairs:
        say(f"{pair.a.name} against {pair.b.name}\n  {pair.sentence} {pair.caveat}".rstrip())
        if test := pair.test:
            corrected = f", {pair.p_corrected:.4g} corrected for {pair.family} pairs"
            say(
                f"  {test.only_a:,} against {test.only_b:,} of {counted(test.n, 'question')}; "
                f"p {test.p:.4g}{corrected if pair.family > 1 else ''}."
            )
    for note in comparison.notes:
        say(note, to_errors=True)
    return None


def _measured(figures: dict[str, Any]) -> Iterator[str]:
    if found := figures.get("calibration"):
        errors = [f"{n} {found[n.lower()]:.3f}" for n in ("ECE", "RMS", "Brier") if found["n"]]
        yield "calibration: " + ", ".join([*errors, f"{found['missing']:,} with no confidence"])
    if found := figures.get("claims"):
        yield "claims: " + ", ".join(f"{count:,} {verdict}" for verdict, count in found.items())
    for trait in figures.get("traits", [])[:TRAITS_SHOWN]:
        counts = trait["counts"] | {LABELS[r].lower(): n for r, n in trait["unscored"].items()}
        mean = [] if trait["mean"] is None else [f"mean {trait['mean']:.2f}"]
        yield f"{trait['name']}: " + ", ".join(mean + [f"{k} × {n:,}" for k, n in counts.items()])


def print_queued(run: Run, as_json: bool) -> None:
    if as_json:
        print_json(summary(run, standings_of(run)))
    else:
        say(f"Run {run.id} is {run.status}. `studio report {run.id}` shows how far it is.")


def print_forecast(launch: Launch, as_json: bool) -> None:
    expected = forecast(launch)
    with common.progress("Comparing") as show:
        while expected.resume_after is not None:
            show(expected.examined, expected.questions)
            expected = forecast(launch, expected)
    if as_json:
        shown = ("questions", "results", "calls", "cost", "left_out", "to_pass", "to_fail")
        print_json({name: asdict(expected)[name] for name in shown})
        return
    cost = dollars(expected.cost)
    say(
        f"{counted(expected.results, 'result')}, {counted(expected.calls, 'call')}, "
        f"estimated cost {cost}."
    )
    if expected.left_out:
        say(f"Left out: {describe_left_out(expected.left_out)}.", to_errors=True)
    if launch.reuses:
        say(
            f"Without a new call, {expected.to_pass:,} would now pass "
            f"and {expected.to_fail:,} would now fail."
        )
