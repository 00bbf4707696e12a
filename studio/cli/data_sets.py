"""The data set that a YAML run names, as a benchmark. None that exists is ever changed."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from studio.actions.benchmarks import find_benchmark
from studio.cli.common import open_input, warn
from studio.cli.file_runs import benchmark_in
from studio.errors import InputError, describe_installation, reported
from studio.formats import cells
from studio.formats.attachments import BINARY_PLACEHOLDER
from studio.formats.files import SUFFIXES, TableFile
from studio.formats.karenina.document import is_checkpoint
from studio.formats.limits import Problems, RowError
from studio.formats.records import TEMPLATE, Record
from studio.formats.rows import TableOptions
from studio.models import Benchmark, Workspace
from studio.text import counted, listed, quoted
from verification.configs.pipeline import Dataset

PARTS = ("instances", "answers")
SPLIT = "split"


def located(name: str, folder: Path) -> Path:
    """Beside the YAML file, or else from the working folder."""
    beside = folder / os.path.expanduser(name)
    return Path(name) if os.path.exists(name) and not os.path.exists(beside) else beside


def files_of(dataset: Dataset, folder: Path) -> list[Path]:
    names = filter(None, [dataset.name, dataset.instances, dataset.answers])
    paths = [located(name, folder) for name in names]
    inside = [
        file for path in paths if os.path.isdir(path) for file in _in_folder(path, dataset.split)
    ]
    return [*filter(os.path.isfile, paths), *inside]


def benchmark_of(workspace: Workspace, dataset: Dataset, folder: Path) -> tuple[Benchmark, str]:
    """With the tag that marks the split's questions, if it takes one."""
    if dataset.instances and dataset.answers:
        paths = [located(name, folder) for name in (dataset.instances, dataset.answers)]
        return _imported(workspace, dataset, dataset.name or paths[0].stem, *map(_rows, paths)), ""
    name = dataset.name or ""
    if os.path.isfile(path := located(name, folder)):
        return _from_file(workspace, dataset, path)
    if os.path.isdir(path):
        found = _in_folder(path, dataset.split)
        tables = map(_rows, found) if found else _through_datasets(str(path), dataset)
        title = _title(path.resolve().name, dataset)
        is_split = not found or found != _in_folder(path, None)
        return _imported(workspace, dataset, title, *tables, is_split=is_split), ""
    if path.suffix.lower() in SUFFIXES:
        raise InputError(f"There is no file {path}.")
    if Benchmark.objects.filter(workspace=workspace, name=name).exists() or _is_id(name):
        return _whole(find_benchmark(workspace, name), dataset)
    tables = _through_datasets(name, dataset)
    return _imported(workspace, dataset, _title(name, dataset), *tables, is_split=True), ""


def _is_id(name: str) -> bool:
    return len(name) == 36 and name.count("-") == 4 and not name.strip("0123456789abcdef-")


def _title(name: str, dataset: Dataset) -> str:
    """Never the bare name, which would stand for this copy at the next run."""
    return f"{name} ({', '.join(filter(None, [dataset.subset, dataset.split])) or 'all'})"


def _options(dataset: Dataset) -> TableOptions:
    return TableOptions(**dict(dataset.columns), check=dataset.check or "reference")


def _from_file(workspace: Workspace, dataset: Dataset, path: Path) -> tuple[Benchmark, str]:
    with open_input(path) as stream:
        has_templates = is_checkpoint(stream, path.name)
        if not has_templates:
            columns = TableFile(stream, path.name).records(_options(dataset)).columns
    if has_templates or TEMPLATE in columns:
        return _whole(benchmark_in(workspace, path, TableOptions()), dataset)
    if dataset.split and SPLIT in columns:
        return _imported(workspace, dataset, _title(path.stem, dataset), _rows(path)), ""
    _warn_unsplit(dataset, f"the file has no column {quoted(SPLIT)}")
    return benchmark_in(workspace, path, _options(dataset)), ""


def _whole(benchmark: Benchmark, dataset: Dataset) -> tuple[Benchmark, str]:
    if unused := dataset.model_fields_set - {"name", "split"}:
        raise InputError(
            f"dataset.{min(unused)} does not apply to a benchmark with its own fields."
        )
    if dataset.split and benchmark.live_questions().tagged(dataset.split).exists():
        return benchmark, dataset.split
    _warn_unsplit(dataset, "no question has that tag")
    return benchmark, ""


def _warn_unsplit(dataset: Dataset, why: str) -> None:
    if dataset.split:
        warn([f"The split {quoted(dataset.split)} has no effect, since {why}."])


def _in_folder(folder: Path, split: str | None) -> list[Path]:
    """The instances and the answers, or one table. Empty if its files have other names."""

    def table(stem: str) -> Path | None:
        return next(filter(os.path.isfile, (folder / f"{stem}{end}" for end in SUFFIXES)), None)

    layouts = [f"{split}/{{}}", f"{{}}/{split}", f"{{}}_{split}"] * bool(split) + ["{}"]
    for layout in layouts:
        if len(pair := list(filter(None, (table(layout.replace("{}", p)) for p in PARTS)))) == 2:
            return pair
    return list(filter(None, [table(split)] if split else []))


def _rows(path: Path) -> Iterator[Record]:
    with open_input(path) as stream, reported(path):
        records = TableFile(stream, path.name).records(TableOptions())
        problems = Problems(records.unit)
        yield from (record for _, record in records.read(problems))
        problems.raise_if_any()
        warn(records.warnings)


def _through_datasets(name: str, dataset: Dataset) -> list[Iterator[Record]]:
    try:
        import datasets
    except ImportError:
        raise InputError(
            f"{quoted(name)} is no table or stored benchmark. To load it from Hugging Face, "
            f"the datasets library is needed. {describe_installation('datasets')}"
        ) from None
    if not dataset.split:
        raise InputError(f"{quoted(name)} is no table or stored benchmark, so it needs a split.")
    try:
        subsets: Iterable[str | None] = [dataset.subset]
        if not dataset.subset and set(PARTS) <= set(datasets.get_dataset_config_names(name)):
            subsets = PARTS
        loaded = [datasets.load_dataset(name, subset, split=dataset.split) for subset in subsets]
    except Exception as error:  # It has a kind for each file format, and for the network.
        said = " ".join(str(error).split())[:400]
        raise InputError(
            f"{quoted(name)} is no table or stored benchmark, and Hugging Face's library could "
            f"not load it: {said}"
        ) from None
    return [_plain_rows(table) for table in loaded]


def _plain_rows(table: Any) -> Iterator[Record]:
    types = {field.name: str(field.type) for field in table.data.schema}
    media = [name for name, kind in types.items() if "binary" in kind]
    # Read through Arrow, since the library would decode each image.
    is_filled = {name: table.with_format("arrow")[:][name].is_valid().to_pylist() for name in media}
    labels = {name: kind.names for name, kind in table.features.items() if hasattr(kind, "names")}
    for index, row in enumerate(table.remove_columns(media)):
        row |= {name: BINARY_PLACEHOLDER for name in media if is_filled[name][index]}
        # A class is stored as its number, or as -1 where it is withheld.
        yield row | {n: dict(enumerate(names)).get(row[n]) for n, names in labels.items()}


def _imported(
    workspace: Workspace,
    dataset: Dataset,
    name: str,
    rows: Iterator[Record],
    answers: Iterator[Record] | None = None,
    *,
    is_split: bool = False,
) -> Benchmark:
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "joined.jsonl")).open("wb") as file:
            if answers:
                rows = _joined(rows, answers, dataset)
            for row in _in_split(rows, dataset, is_split):
                file.write(orjson.dumps(row, str, orjson.OPT_APPEND_NEWLINE))
        with reported(name):
            return benchmark_in(workspace, path, _options(dataset), name)


def _in_split(rows: Iterator[Record], dataset: Dataset, is_split: bool) -> Iterator[Record]:
    seen = set()
    for row in rows:
        seen.add(str(row[SPLIT]) if SPLIT in row else None)
        if _is_wanted(row, dataset):
            yield row
    if seen == {None} and not is_split:
        _warn_unsplit(dataset, f"there is no column {quoted(SPLIT)}")
    elif dataset.split and seen and seen.isdisjoint([None, dataset.split]):
        known = listed(sorted(map(quoted, seen))[:10])
        raise InputError(f"There is no split {quoted(dataset.split)}. There is {known}.")


def _is_wanted(row: Record, dataset: Dataset) -> bool:
    return not dataset.split or str(row.get(SPLIT, dataset.split)) == dataset.split


def _joined(
    instances: Iterator[Record], answers: Iterator[Record], dataset: Dataset
) -> Iterator[Record]:
    """Of a row in another split, it gives only the split and the id."""
    id_, others = dataset.columns.id or "id", []

    def wanted(rows: Iterator[Record]) -> Iterator[Record]:
        for row in rows:
            if _is_wanted(row, dataset):
                yield row
            else:
                others.append({SPLIT: row[SPLIT], id_: str(row.get(id_))})

    by_id = dict(_keyed(wanted(answers), id_, "answers"))
    lacking = []
    for key, instance in _keyed(wanted(instances), id_, "instances"):
        if (answer := by_id.pop(key, None)) is None:
            lacking.append(key)
        else:
            yield instance | answer
    yield from others
    for other in others:
        by_id.pop(other[id_], None)
    if lacking:
        some = listed(map(quoted, lacking[:5]))
        raise InputError(f"There is no answer for {counted(len(lacking), 'instance')}: {some}.")
    if by_id:
        warn([f"No instance has the id of {counted(len(by_id), 'answer')}: {quoted(min(by_id))}."])


def _keyed(rows: Iterator[Record], id_: str, part: str) -> Iterator[tuple[str, Record]]:
    seen = set()
    for number, row in enumerate(rows, 1):
        with reported(f"Row {number:,} of the {part}"):
            column = next((name for name in row if name.strip().lower() == id_.lower()), id_)
            if not (key := cells.as_text(row.get(column), "id").strip()):
                raise RowError(f"It has no {quoted(id_)}.")
            if key in seen:
                raise RowError(f"An earlier one has the id {quoted(key)} too.")
        seen.add(key)
        yield key, {id_: key} | {name: cell for name, cell in row.items() if name != column}
