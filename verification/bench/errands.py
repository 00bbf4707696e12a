from typing import Any

from django.http import QueryDict

from studio.errors import InputError
from studio.forms.base import fill
from studio.models import Benchmark
from verification.bench.desk import Desk
from verification.forms.bench import BenchModels


def desk_for(benchmark_id: str, chosen: dict[str, Any]) -> Desk:
    """For an errand, whose benchmark or connection may have gone while it waited."""
    if not (benchmark := Benchmark.objects.filter(id=benchmark_id).first()):
        raise InputError("The benchmark is gone.")
    fill(data := QueryDict(mutable=True), chosen)
    form = BenchModels(benchmark, data)
    if form.inputs() != chosen:
        raise InputError("A connection was removed before this could start.")
    return Desk(benchmark, form.models())
