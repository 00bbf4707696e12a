from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from studio import access
from studio.actions import benchmarks
from studio.forms.benchmarks import ApprovalForm, BenchmarkForm
from studio.models import Benchmark, Role
from studio.views.pages import page


def benchmark_page(
    request: HttpRequest, template: str, benchmark: Benchmark, **context: Any
) -> HttpResponse:
    progress = benchmarks.progress_of([benchmark])[benchmark.id]
    return page(request, template, benchmark, progress=progress, **context)


def new(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.CURATOR)
    form = BenchmarkForm(request.POST or None)
    if form.is_valid():
        benchmark = benchmarks.create_benchmark(
            workspace, **form.cleaned_data, by=access.member(request.user)
        )
        return redirect(benchmark)
    return page(request, "benchmarks/new.html", workspace, form=form)


def settings(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, Role.CURATOR)
    form = BenchmarkForm(
        request.POST or None, initial={"name": benchmark.name, "description": benchmark.description}
    )
    if form.is_valid():
        benchmarks.describe_benchmark(benchmark, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(benchmark)
    approval_form = ApprovalForm(None, benchmark)
    return benchmark_page(
        request, "benchmarks/settings.html", benchmark, form=form, approval_form=approval_form
    )
