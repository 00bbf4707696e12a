"""The `studio` command. Each command imports what it needs when it runs, so --help is instant."""

import click

from studio.cli import (
    benchmarks,
    connections,
    langfuse,
    operating,
    presets,
    releases,
    runs,
    serving,
)


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="benchmark-studio")
@click.pass_context
def main(context: click.Context) -> None:
    """Write LLM benchmarks, run them, and see why each answer passed or failed.

    With no command, starts the site and a worker.
    """
    if context.invoked_subcommand is None:
        context.invoke(serving.serve)


for _command in (
    *(serving.serve, serving.worker),
    *(operating.backup, operating.restore, operating.reset_password, operating.rotate_key),
    *(benchmarks.list_, benchmarks.import_, benchmarks.export),
    *(releases.release, releases.copy),
    *(presets.preset, presets.model, connections.connection, runs.run_benchmark),
    *(runs.verify, runs.report, runs.compare, runs.pause, runs.cancel),
    langfuse.group,
):
    main.add_command(_command)
