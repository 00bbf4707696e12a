from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models.functions import Lower
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from studio import access, mail
from studio.actions import members
from studio.errors import InputError
from studio.forms.members import AudienceForm, InvitationForm, RoleForm, WorkspaceForm
from studio.models import Membership, Role, Workspace
from studio.views.benchmarks import benchmark_page
from studio.views.pages import full_url, page, saying, to_change


def new_workspace(request: HttpRequest) -> HttpResponse:
    user = access.member(request.user)
    if not user.may_create_workspaces:
        raise PermissionDenied("Only the owner of a workspace can make another.")
    form = WorkspaceForm(request.POST or None)
    if form.is_valid():
        return redirect(members.create_workspace(form.cleaned_data["name"], user))
    return render(request, "members/new_workspace.html", {"form": form})


def overview(request: HttpRequest, slug: str) -> HttpResponse:
    return _overview(request, access.workspace(request.user, slug, Role.VIEWER))


@require_POST
def change_workspace(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.OWNER)
    form = WorkspaceForm(request.POST, initial=model_to_dict(workspace))
    if not form.is_valid():
        return _overview(request, workspace, form=form)
    with saying(request, "Saved."):
        members.change_workspace(workspace, **form.cleaned_data, by=access.member(request.user))
    return redirect("members", slug)


@require_POST
@never_cache
def invite(request: HttpRequest, slug: str) -> HttpResponse:
    workspace, by = access.workspace(request.user, slug, Role.OWNER), access.member(request.user)
    form = InvitationForm(request.POST)
    if form.is_valid():
        try:
            token = members.invite(workspace, **form.cleaned_data, by=by)
        except InputError as error:
            form.add_error("email", str(error))
        else:
            link = full_url(request, reverse("join", args=[token]))
            invited = {"invitation": members.find_invitation(token), "link": link}
            mailed = mail.send("invitation", form.cleaned_data["email"], invited)
            return _overview(request, workspace, mailed=mailed, **invited)
    return _overview(request, workspace, inviting=form)


@require_POST
def withdraw(request: HttpRequest, slug: str, invitation_id: int) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.OWNER)
    invitation = get_object_or_404(workspace.invitations, id=invitation_id)
    with saying(request, f"The link for {invitation.email} no longer works."):
        members.withdraw(invitation, access.member(request.user))
    return redirect("members", slug)


@require_POST
def change_role(request: HttpRequest, slug: str, member_id: int) -> HttpResponse:
    membership, form = _membership(request, slug, member_id), RoleForm(request.POST)
    if form.is_valid():
        role = form.cleaned_data["role"]
        with saying(request, f"{membership.user.name} now has the {role.label.lower()} role."):
            members.change_role(membership, role, access.member(request.user))
    return redirect("members", slug)


@require_POST
def remove(request: HttpRequest, slug: str, member_id: int) -> HttpResponse:
    return _remove(request, _membership(request, slug, member_id))


@require_POST
def leave(request: HttpRequest, slug: str) -> HttpResponse:
    workspace = access.workspace(request.user, slug, Role.VIEWER)
    return _remove(request, get_object_or_404(workspace.memberships, user=request.user))


def audience(request: HttpRequest, benchmark_id: UUID) -> HttpResponse:
    benchmark = access.benchmark(request.user, benchmark_id, to_change(request))
    if request.method == "POST":
        if (form := AudienceForm(request.POST, benchmark)).is_valid():
            with saying(request, "Saved."):
                members.set_audience(benchmark, form.chosen(), access.member(request.user))
        else:
            messages.error(request, "Nothing is saved: the members have changed. Choose again.")
        return redirect("audience", benchmark.id)
    form = AudienceForm(None, benchmark)
    everyone = _members(benchmark.workspace)
    return benchmark_page(request, "members/audience.html", benchmark, members=everyone, form=form)


def _members(workspace: Workspace) -> list[Membership]:
    return list(workspace.memberships.select_related("user").order_by(Lower("user__name"), "id"))


def _membership(request: HttpRequest, slug: str, member_id: int) -> Membership:
    workspace = access.workspace(request.user, slug, Role.OWNER)
    return get_object_or_404(workspace.memberships, id=member_id)


def _remove(request: HttpRequest, membership: Membership) -> HttpResponse:
    workspace, by = membership.workspace, access.member(request.user)
    with saying(request, f"{membership.user.name} is no longer in {workspace.name}."):
        members.remove_member(membership, by)
        if membership.user == by:
            return redirect("home")
    return redirect("members", workspace.slug)


def _overview(request: HttpRequest, workspace: Workspace, **context: Any) -> HttpResponse:
    defaults = {
        "members": _members(workspace),
        "invitations": workspace.invitations.order_by("email"),
        "roles": Role.choices,
        "inviting": InvitationForm(),
        "form": WorkspaceForm(initial=model_to_dict(workspace)),
        "has_mail": bool(settings.MAILERS),
    }
    return page(request, "members/overview.html", workspace, **defaults | context)
