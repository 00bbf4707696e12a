"""Parquet files, through the optional pyarrow."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

from studio.errors import InputError, describe_installation, reported
from studio.formats.attachments import BINARY_PLACEHOLDER
from studio.formats.cells import check_value
from studio.formats.limits import Problems, RowError, check_unpacked
from studio.formats.records import Record, Records, check_length, check_width
from studio.scoring.base import require_distinct
from studio.text import quoted

# Small, because one row may repeat a long text that the file stores once.
_BATCH_ROWS = 256


def parquet(stream: BinaryIO) -> Records:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"Reading Parquet needs pyarrow. {describe_installation('pyarrow')}"
        ) from None
    faults = (pyarrow.ArrowException, OSError, ValueError, OverflowError)
    try:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
    except faults as error:
        raise _damaged(error) from None
    facts, names = file.metadata, file.schema_arrow.names
    warnings: list[str] = []
    check_length(facts.num_rows)
    check_width(len(names))
    check_unpacked(sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups)))
    with reported():
        require_distinct(names, "columns")

    def batches() -> Iterator[Record]:
        size = 0
        try:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                check_unpacked(size := size + batch.nbytes)
                yield from _without_noise(batch).to_pylist()
        except faults as error:
            raise _damaged(error) from None

    def read(problems: Problems) -> Iterator[tuple[int, Record]]:
        for number, row in enumerate(batches(), 1):
            try:
                record = _as_json(row, warnings)
                check_value(record)
            except RowError as error:
                problems.add(number, error)
            else:
                yield number, record

    return Records(names, read, warnings=warnings, unit="Row")


def _without_noise(batch: Any) -> Any:
    """Widened as it is, a 32-bit 0.1 would be 0.10000000149011612."""
    for place, column in enumerate(batch.schema):
        if column.type in ("float", "halffloat"):
            widened = batch[place].cast("string").cast("double")
            batch = batch.set_column(place, column.name, widened)
    return batch


def _damaged(error: Exception) -> InputError:
    return InputError(f"This is not a readable Parquet file: {quoted(error, 200)}")


def _as_json(value: Any, warnings: list[str]) -> Any:
    if isinstance(value, dict):
        return {str(name): _as_json(part, warnings) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(part, warnings) for part in value]
    if isinstance(value, bytes):
        warnings[:] = ["Binary data, such as images, was left out."]
        return BINARY_PLACEHOLDER if value else None
    if isinstance(value, float):
        # pandas marks a gap with NaN, and turns the whole numbers beside it into fractions.
        if not math.isfinite(value):
            return None if math.isnan(value) else str(value)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return value if value is None or isinstance(value, str | int) else str(value)
