from studio.actions.benchmarks import recorded_models
from studio.actions.example import create_example
from studio.models import User, Workspace
from verification.actions.launch import Launch, ModelChoice, create_run
from verification.actions.selection import Selection
from verification.models import Run


def run_example(workspace: Workspace, by: User | None) -> Run:
    """Loads the example, and queues its sample responses on the questions that need no judge."""
    benchmark = create_example(workspace, by)
    samples = [ModelChoice(name) for name in recorded_models(benchmark)]
    launch = Launch(
        benchmark, samples, selection=Selection(skip_judged=True), name="Sample responses"
    )
    return create_run(launch, by)
