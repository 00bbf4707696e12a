from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from studio import access
from studio.actions import tokens
from studio.forms.tokens import TokenForm
from studio.text import quoted
from studio.views.pages import full_url


@never_cache
def overview(request: HttpRequest) -> HttpResponse:
    user = access.member(request.user)
    form, secret = TokenForm(request.POST or None, user), ""
    if form.is_valid():
        form, secret = TokenForm(None, user), tokens.create_token(**form.cleaned_data)
    context = {"form": form, "secret": secret, "tokens": tokens.tokens_of(user)}
    address = full_url(request, reverse("api", args=["benchmarks"]))
    return render(request, "api/tokens.html", context | {"address": address})


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(tokens.tokens_of(access.member(request.user)), id=token_id)
    token.delete()
    messages.success(request, f"{quoted(token.name)} no longer works.")
    return redirect("tokens")


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html")
