"""What all commands share: start-up, errors, progress and output."""

import atexit
import errno
import functools
import gc
import json
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO
lazy import tempfile

import click
lazy from django.db import InterfaceError, OperationalError, connections

lazy from studio.actions.accounts import find_workspace
lazy from studio.errors import InputError
lazy from studio.project.startup import start
lazy from studio.text import listed, quoted, storable

Command = Callable[..., Any]

BAD_INPUT, INCOMPLETE, GATE_NOT_MET, INTERRUPTED = 1, 3, 4, 130


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda c, add: add(c), reversed(decorators), command)


table_options = options(
    click.option("--question", metavar="COL", help="The column with the question."),
    click.option("--answer", metavar="COL", help="The column with the reference answer."),
    click.option("--id", metavar="COL", help="The column with each question's id."),
    click.option("--source", metavar="COL", help="A column of passages for the models to read."),
    click.option(
        "--ignore", metavar="COL", multiple=True, help="Keep this column as metadata. Repeatable."
    ),
    click.option(
        "--answer-pattern", metavar="RE", help="Takes the expected value out of the answer."
    ),
    click.option(
        "--check",
        metavar="KIND",
        help="text, number, choice, reference or faithful. Default: from the answers.",
    ),
    click.option(
        "--read-pattern", metavar="RE", help="Reads the response by pattern, with no judge."
    ),
    click.option(
        "--responses", metavar="COL", multiple=True, help="A column of recorded responses."
    ),
    click.option(
        "--labels", metavar="COL", multiple=True, help="People's verdicts on those responses."
    ),
    click.option(
        "--passing-label", metavar="TEXT", help="The label that means pass, if not yes or no."
    ),
    click.option(
        "--random-labels", is_flag=True, help="The labelled responses are a random sample."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--header-row",
        metavar="N",
        type=click.IntRange(0),
        help="The line with the header, or 0 for none. Default: guessed.",
    ),
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
output_option = functools.partial(click.option, "--output", type=Path, metavar="FILE")


def started(command: Command) -> Command:
    """Gives the command a ready database, and its user a plain message when input is bad."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        # Start-up makes a million objects and no garbage, so collecting would only slow it.
        gc.set_threshold(30_000, 20, 100)

        as_json = values.get("as_json", False)
        try:
            _require_text(values)
            start()
            command(**values)
        except InputError as error:
            _fail(str(error), as_json)
        except (OperationalError, InterfaceError) as error:
            _fail(f"The database failed: {error}", as_json)
        except BrokenPipeError:
            raise  # click ends quietly, as `studio list | head` expects.
        except OSError as error:
            _fail(_describe_os_error(error), as_json)
        except KeyboardInterrupt:
            _fail("Interrupted.", as_json, INTERRUPTED)

    return run


def _describe_os_error(error: OSError) -> str:
    reason = error.strerror or str(error)
    if error.filename:
        return f"{error.filename}: {reason}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            f"Writing failed: {reason}. Free space for the command's output, the data directory "
            f"and the temporary directory ({tempfile.gettempdir()})."
        )
    return f"An operating system call failed: {reason}."


def _require_text(values: dict[str, Any]) -> None:
    """A shell can pass bytes that no database holds. Only a file's name may have them."""

    for value in values.values():
        for word in value if isinstance(value, tuple) else [value]:
            if isinstance(word, str) and storable(word) != word and not os.path.isfile(word):
                raise InputError(f"The argument {quoted(storable(word))} is not UTF-8 text.")


def _exit_quickly() -> None:
    """Python would search every object for garbage, for as long as a small run's calls take."""

    connections.close_all()  # SQLite then moves its log into its file.
    gc.freeze()


def in_workspace(command: Command) -> Command:
    @click.option("--workspace", metavar="SLUG", help="Default: the first workspace.")
    @json_option
    @started
    @functools.wraps(command)
    def run(workspace: str | None, **values: Any) -> None:
        atexit.register(_exit_quickly)
        command(workspace=find_workspace(workspace), **values)

    return run


def say(message: str, to_errors: bool = False) -> None:
    """Users' text stays text: a control character in it must not reach the terminal."""
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in message)
    click.echo(shown, err=to_errors)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", to_errors=True)


def print_json(content: dict[str, Any]) -> None:
    click.echo(json.dumps(content))


def _fail(message: str, as_json: bool, status: int = BAD_INPUT) -> None:
    say(f"Error: {message}", to_errors=True)
    if as_json:
        print_json({"error": message})
    sys.exit(status)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes how much is done, and of how much."""
    with ExitStack() as stack:
        bar: Any = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and done < total and sys.stderr.isatty():
                bar = stack.enter_context(
                    click.progressbar(length=total, label=label, show_pos=True, file=sys.stderr)
                )
            if bar and done - bar.pos >= min(total // 1000, total - bar.pos):  # Drawing is slow.
                bar.update(done - bar.pos)

        yield show


def open_input(path: Path) -> BinaryIO:
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    return path.open("rb")


def check_output(
    path: Path | None, source: Path | None = None, extensions: Collection[str] | None = ("jsonl",)
) -> None:
    """Before any work is done or paid for."""

    if path is None:
        return
    if extensions and path.suffix.lower()[1:] not in extensions:
        offered = listed((f".{extension}" for extension in extensions), "or")
        raise InputError(f"{path}: the output must be a {offered} file.")
    if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. Check that its folder exists.")
    if source and path.exists() and path.samefile(source):
        raise InputError(f"{path} is the input file, which the output would overwrite.")


def write_output(
    path: Path,
    chunks: Iterable[bytes],
    private: bool = False,
    on_chunk: Callable[[], None] = lambda: None,
) -> None:
    """Whole or not at all, so that a failure leaves an earlier file as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.touch(mode=0o600 if private else 0o666)
        with draft.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                on_chunk()
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename not in (None, str(draft)) or isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
