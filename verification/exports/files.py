from collections.abc import Iterator

from verification.exports import flat, karenina
from verification.exports.allowlist import Level
from verification.exports.report import Report
from verification.models import Run
from verification.reports.results import Filters

EXTENSIONS = ("jsonl", "json", "csv", "xlsx", "html")


def export(
    run: Run, extension: str, filters: Filters | None = None, level: Level = Level.TOTALS
) -> Iterator[bytes]:
    """`level` is that of an HTML report. The other files hold everything."""
    filters = filters or Filters()
    match extension:
        case "jsonl":
            yield from flat.jsonl(run, filters)
        case "xlsx":
            yield from flat.xlsx(run, filters)
        case "json":
            yield from karenina.Export(run, filters).json()
        case "csv":
            yield from karenina.Export(run, filters).csv()
        case "html":
            yield Report(run, level, filters).html().encode()
        case _:
            raise ValueError(f"Results have no .{extension} form.")
