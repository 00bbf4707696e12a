from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from studio import access as workspace_access
from studio.errors import InputError
from studio.models import Role
from studio.views.pages import page, whole_or
from verification import access
from verification.actions import connections
from verification.forms.connections import TrialForm, form_for
from verification.models import Connection
from verification.providers.endpoints import PRESETS


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = workspace_access.workspace(request.user, slug, Role.VIEWER)
    is_operator = workspace_access.member(request.user).is_operator
    return page(
        request,
        "connections/overview.html",
        workspace,
        connections=connections.offered(workspace),
        presets=PRESETS,
        ungranted=connections.ungranted_environment_apis(workspace) if is_operator else [],
    )


def new(request: HttpRequest, slug: str, preset: str) -> HttpResponse:
    workspace = workspace_access.workspace(request.user, slug, Role.OWNER)
    if not (service := PRESETS.get(preset)):
        raise Http404
    name = service.label if service.base_url else ""
    return _edit(
        request,
        Connection(workspace=workspace, preset=preset, name=name, base_url=service.base_url),
    )


def edit(request: HttpRequest, connection_id: UUID) -> HttpResponse:
    return _edit(request, access.connection(request.user, connection_id, Role.OWNER))


def _edit(request: HttpRequest, connection: Connection) -> HttpResponse:
    form = form_for(request.POST or None, connection)
    if form.is_valid():
        otherwise = "" if form.cleaned_data.pop("forget_key") else None
        key = form.cleaned_data.pop("key", "") or otherwise
        for name, value in form.cleaned_data.items():
            setattr(connection, name, value)
        try:
            connections.save_connection(connection, key, workspace_access.member(request.user))
            messages.success(request, "Saved.")
            return redirect(connection)
        except InputError as error:
            form.add_error("key", str(error))
    return _page(request, connection, form=form)


def _page(request: HttpRequest, connection: Connection, **context: Any) -> HttpResponse:
    context.setdefault("form", form_for(None, connection))
    context.setdefault("test_form", TrialForm(None, connection))
    if connection.created_at:  # Whoever connects a model is on the way to a run.
        current = workspace_access.benchmarks(request.user, connection.workspace)
        context["latest"] = current.filter(archived=False).order_by("updated_at").last()
    template = whole_or(request, "connections/edit.html", "trial")
    return page(request, template, connection.workspace, connection=connection, **context)


@require_POST
def list_models(request: HttpRequest, connection_id: UUID) -> HttpResponse:
    connection = access.connection(request.user, connection_id, Role.OWNER)
    form = TrialForm(request.POST, connection)
    form.hide_errors()
    try:
        connections.refresh_model_names(connection)
    except InputError as error:
        return _page(request, connection, test_form=form, listing_error=str(error))
    return _page(request, connection, test_form=form)


@require_POST
def test(request: HttpRequest, connection_id: UUID) -> HttpResponse:
    connection = access.connection(request.user, connection_id, Role.OWNER)
    form = TrialForm(request.POST, connection)
    if form.is_valid():
        connections.try_connection(connection, **form.cleaned_data)
    return _page(request, connection, test_form=form)


@require_POST
def remove(request: HttpRequest, connection_id: UUID) -> HttpResponse:
    connection = access.connection(request.user, connection_id, Role.OWNER)
    connections.remove_connection(connection)
    messages.success(request, f"“{connection.name}” is removed, and its key with it.")
    return redirect("connections", connection.workspace.slug)


@require_POST
def grant(request: HttpRequest, slug: str, api: str) -> HttpResponse:
    workspace = workspace_access.workspace(request.user, slug, Role.OWNER)
    workspace_access.require_operator(request.user)
    try:
        return redirect(connections.grant_environment(workspace, api))
    except InputError:
        raise Http404 from None
