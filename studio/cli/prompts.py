"""Prints what an import sends to models. It goes to stderr, so that stdout stays parsable."""

from studio.cli.common import say
from studio.formats.rows import PromptReport
from studio.text import listed, quoted

MAX_MESSAGE_CHARACTERS = 4000
MAX_COLUMNS_LISTED = 50
MAX_MESSAGES = 12


def print_prompt_report(report: PromptReport) -> None:
    if report.sent_columns:
        say(f"Columns sent to the model: {_list_columns(report.sent_columns)}.", to_errors=True)
    if report.unsent_columns:
        say(
            f"Columns not sent: {_list_columns(report.unsent_columns)}. "
            "To send one as a passage, use --source COL.",
            to_errors=True,
        )
    if report.sample_prompt:
        say("Prompt for a sample question:", to_errors=True)
    for index, message in enumerate(report.sample_prompt, 1):
        if index < MAX_MESSAGES or index == len(report.sample_prompt):
            say(f"[{message['role']}]\n{_shorten_message(message['content'])}", to_errors=True)
        elif index == MAX_MESSAGES:
            say(f"[… {len(report.sample_prompt) - index:,} more messages]", to_errors=True)


def _list_columns(names: list[str]) -> str:
    quoted_names = [quoted(name, 40) for name in names[:MAX_COLUMNS_LISTED]]
    remaining = len(names) - len(quoted_names)
    return listed([*quoted_names, f"{remaining:,} more"] if remaining else quoted_names)


def _shorten_message(text: str) -> str:
    if (omitted := len(text) - MAX_MESSAGE_CHARACTERS) <= 0:
        return text
    half = MAX_MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[… {omitted:,} more characters]\n{text[-half:]}"
