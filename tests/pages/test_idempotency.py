"""The server runs a form submission once, however often it arrives."""

import re

import pytest
from django.urls import reverse

from studio.models import Benchmark, Token
from studio.views import benchmarks


@pytest.fixture
def url(workspace, owner):
    return reverse("new-benchmark", args=[workspace.slug])


def test_repeated_submission_gets_the_first_redirect(client, url):
    body = {"name": "Capitals", "submission_token": "first"}
    assert client.post(url, body).url == client.post(url, body).url
    assert Benchmark.objects.count() == 1


def test_another_token_or_body_is_another_submission(client, url):
    for name, token in (("Capitals", "first"), ("Capitals", "second"), ("Rivers", "first")):
        client.post(url, {"name": name, "submission_token": token})
    assert Benchmark.objects.count() == 3


def test_rendered_form_is_submitted_once_without_scripts(client, url):
    csrf_token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    for _ in range(2):
        client.post(url, {"name": "Capitals", "csrfmiddlewaretoken": csrf_token})
    assert Benchmark.objects.count() == 1


def test_repeat_during_the_first_submission_is_refused(client, url, monkeypatch):
    body, statuses = {"name": "Capitals", "submission_token": "first"}, []
    redirect = benchmarks.redirect

    def repeat_and_redirect(*arguments):
        statuses.append(client.post(url, body).status_code)
        return redirect(*arguments)

    monkeypatch.setattr(benchmarks, "redirect", repeat_and_redirect)
    client.post(url, body)
    assert (statuses, Benchmark.objects.count()) == ([409], 1)


def test_repeat_never_shows_a_secret_again(client, workspace, owner):
    body = {"name": "CI", "workspace": workspace.pk, "days": 30, "submission_token": "first"}
    form = client.get(reverse("tokens")).context["form"]
    body |= {n: next(iter(f.choices))[0] for n, f in form.fields.items() if hasattr(f, "choices")}
    statuses = [client.post(reverse("tokens"), body).status_code for _ in range(2)]
    assert (statuses, Token.objects.count()) == ([200, 409], 1)
