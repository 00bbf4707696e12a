"""A benchmark in the studio's database. Django is imported by the first call that needs it."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

from studio.sdk.answers import BaseAnswer
from studio.sdk.calling import Work, note, stored
from studio.sdk.errors import StudioError
from studio.sdk.results import VerificationResultSet
from studio.sdk.rubrics import Rubric, traits_in
from verification.configs.presets import VerificationConfig
lazy from studio import models
lazy from studio.actions.accounts import find_workspace
lazy from studio.actions.benchmarks import create_benchmark, find_benchmark
lazy from studio.actions.checkpoint_exports import export_checkpoint, root_of
lazy from studio.actions.checkpoints import set_details
lazy from studio.actions.questions import delete_question
lazy from studio.actions.rubrics import save_rubric
lazy from studio.cli.common import check_output, write_output
lazy from studio.errors import reported
lazy from studio.formats.karenina.document import Notes
lazy from studio.formats.rows import TableOptions
lazy from studio.scoring import traits
lazy from studio.sdk import editing, running
lazy from studio.text import storable
lazy from verification.actions.control import find_run, visible_runs
lazy from verification.exports.files import EXTENSIONS, export
lazy from verification.exports.report import LEVELS
lazy from verification.models import Run

Json = dict[str, Any]


class Benchmark:
    """Get one with `create`, `load` or `open`. Each change is saved at once."""

    def __init__(self, id: str, from_file: bool = False) -> None:
        self.id, self._from_file = id, from_file

    def __repr__(self) -> str:
        return f"<Benchmark {self.id}>"

    def __len__(self) -> int:
        return self.question_count

    @classmethod
    @stored
    def create(
        cls,
        name: str,
        description: str = "",
        version: str = "0.1.0",
        creator: str | None = None,
        *,
        workspace: str | None = None,
    ) -> Benchmark:
        if not 0 < len(name.strip()) <= 200:
            raise StudioError("A benchmark needs a name of up to 200 characters.")
        row = create_benchmark(find_workspace(workspace), storable(name), storable(description))
        details = {"version": str(version)} | ({"creator": creator} if creator else {})
        set_details(row, **{key: storable(value) for key, value in details.items()})
        return cls(str(row.id))

    @classmethod
    @stored
    def load(
        cls, path: str | PathLike[str], *, workspace: str | None = None, **table: Any
    ) -> Benchmark:
        """From a checkpoint, or from a table with the options of `studio import`."""

        for name in table.keys() & {"responses", "labels", "ignore"}:
            table[name] = (
                (table[name],) if isinstance(table[name], str) else tuple(table[name] or ())
            )
        row = editing.load(find_workspace(workspace), Path(path), TableOptions(**table))
        return cls(str(row.id), from_file=True)

    @classmethod
    @stored
    def open(cls, id_or_name: str, *, workspace: str | None = None) -> Benchmark:
        """One that is stored already, such as one written in the browser."""

        return cls(str(find_benchmark(find_workspace(workspace), id_or_name).id))

    @stored
    def save(self, path: str | PathLike[str]) -> None:
        """As a checkpoint."""

        check_output(Path(path), extensions=("jsonld", "json"))
        write_output(Path(path), export_checkpoint(self._row(), notes := Notes()))
        note(notes.sentences())

    @property
    @stored
    def name(self) -> str:
        return self._row().name

    @property
    @stored
    def description(self) -> str:
        return self._row().description

    @property
    @stored
    def version(self) -> str:
        return str(root_of(self._row()).get("version") or "")

    @property
    @stored
    def question_count(self) -> int:
        return self._row().live_questions().count()

    @property
    def is_complete(self) -> bool:
        return self.get_progress() == 100

    @stored
    def get_progress(self) -> float:
        """The percentage of questions that are finished and have a template."""
        return 100 * self._finished().count() / (self.question_count or 1)

    @stored
    def get_finished_templates(self) -> list[Json]:
        """Those questions, each as `get_question` gives it."""

        return editing.described(self._finished())

    @stored
    def get_question_ids(self) -> list[str]:
        return list(self._row().live_questions().values_list("key", flat=True))

    @stored
    def get_question(self, question_id: str) -> Json:
        question = editing.find(row := self._row(), question_id)
        return editing.described(row.live_questions().filter(id=question.pk))[0]

    @stored
    def get_all_questions(self) -> list[Json]:
        return editing.described(self._row().live_questions())

    @stored
    def add_question(
        self,
        question: str,
        raw_answer: str = "",
        answer_template: type[BaseAnswer] | str | None = None,
        question_id: str | None = None,
        finished: bool = True,
        *,
        keywords: Sequence[str] | None = None,
        few_shot_examples: Sequence[Mapping[str, str]] | None = None,
        custom_metadata: Mapping[str, Any] | None = None,
        author: Mapping[str, Any] | None = None,
        sources: Sequence[Mapping[str, Any]] | None = None,
        answer_notes: str | None = None,
    ) -> str:
        """Gives its id. Runs leave out a question that is not `finished`."""

        named = {"author": author, "sources": sources, "answer_notes": answer_notes}
        named = {name: value for name, value in named.items() if value}
        if twice := named.keys() & (custom_metadata or {}).keys():
            raise StudioError(f"custom_metadata has the key {min(twice)!r} too. Rename it there.")
        metadata = {**(custom_metadata or {}), **named}
        parts = {"text": question, "reference": raw_answer, "tags": keywords}
        more = {"examples": few_shot_examples, "metadata": metadata}
        return editing.add(self._own(), {**parts, **more}, answer_template, question_id, finished)

    @stored
    def update_template(self, question_id: str, template: type[BaseAnswer] | str) -> None:
        """The template is a class, or its source."""

        editing.set_template(editing.find(self._own(), question_id), template)

    @stored
    def remove_question(self, question_id: str) -> None:
        delete_question(editing.find(self._own(), question_id))

    @stored
    def set_global_rubric(self, rubric: Rubric) -> None:
        with reported():
            save_rubric(self._own(), traits.Rubric(traits=tuple(traits_in(rubric))), None)

    @stored
    def set_question_rubric(self, question_id: str, rubric: Rubric) -> None:
        editing.set_traits(editing.find(self._own(), question_id), traits_in(rubric))

    def run_verification(
        self,
        config: VerificationConfig | str,
        question_ids: Sequence[str] | None = None,
        run_name: str | None = None,
        *,
        reuse: str | None = None,
    ) -> VerificationResultSet:
        """`config` may be a preset's file or saved name. `reuse` is the id of an earlier run.

        Raises VerificationBatchError if faults or a limit leave the run unfinished.
        """

        def start() -> Run:
            return running.start(self._row(), config, question_ids, run_name or "", reuse)

        return _carried_out(start)

    def resume_verification(
        self, run_id: str, config: VerificationConfig | None = None
    ) -> VerificationResultSet:
        """Finishes a run, and retries its faults. `config` gives only functions and limits."""

        def resume() -> Run:
            return running.resume(self._row(), run_id, config)

        return _carried_out(resume)

    @stored
    def get_results(self, run_id: str | None = None) -> VerificationResultSet:
        """Of a run, wherever it was started. Default: the latest."""

        return running.results_of(self._run(run_id))

    @stored
    def export_results(self, path: str | PathLike[str], run_id: str | None = None) -> None:
        """As `studio report --output` writes them."""

        check_output(path := Path(path), extensions=EXTENSIONS)
        write_output(
            path, export(self._run(run_id), path.suffix.lower()[1:], level=LEVELS["answers"])
        )

    def _run(self, run_id: str | None) -> Run:
        runs = visible_runs().filter(benchmark=(row := self._row())).order_by("number")
        if not (run := find_run(row.workspace, run_id) if run_id else runs.last()):
            raise StudioError("This benchmark has no run yet.")
        return run

    def _row(self) -> models.Benchmark:
        if row := models.Benchmark.objects.filter(id=self.id).first():
            return row
        raise StudioError("This benchmark has been purged.")

    def _own(self) -> models.Benchmark:
        """The row that an edit may change."""

        row = editing.unshared(self._row()) if self._from_file else self._row()
        self.id, self._from_file = str(row.id), False
        return row

    def _finished(self) -> models.benchmarks.QuestionSet:
        return self._row().live_questions().ready().exclude(template=None)


def _carried_out(begin: Callable[[], Run]) -> VerificationResultSet:
    """On a thread with its own event loop, which leaves this one free to hear Ctrl-C."""
    stop, hints = Event(), []

    def run() -> VerificationResultSet | None:
        hints.append(running.resume_hint(started := begin()))
        return running.finish(started, stop)

    work = Work(run).apart()
    try:
        while not wait([work], 0.1).done:
            work.warn(4)
        work.warn(4)
    except BaseException as error:
        stop.set()
        wait([work])  # Calls in flight are kept. A second Ctrl-C does not wait for them.
        for hint in hints:
            error.add_note(hint)
        raise
    results = work.result()
    assert results is not None
    return results
