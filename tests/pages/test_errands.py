from datetime import timedelta

from django.utils import timezone

from studio.actions import errands
from studio.errors import InputError
from studio.models import Errand


def halve(errand, number):
    if number % 2:
        raise InputError("That is odd.")
    errand.next_url = f"/{number // 2}/"
    return "Halved."


def test_the_page_waits_and_then_moves_on_or_says_why_not(workspace, owner, client):
    even, odd = (errands.submit(halve, "Halving", workspace, owner, "/", number=n) for n in (8, 7))
    assert "Waiting for a worker" in client.get(even.get_absolute_url()).text
    errands.work_on(even.id)
    errands.work_on(odd.id)
    assert client.get(even.get_absolute_url()).url == "/4/"
    assert "That is odd." in client.get(odd.get_absolute_url()).text


def test_only_a_lapsed_errand_is_taken_over(workspace):
    errand = errands.submit(halve, "Halving", workspace, None, "/", number=8)
    for seconds, status in ((1, "running"), (60, "finished")):
        Errand.objects.update(
            status="running", renewed_at=timezone.now() - timedelta(seconds=seconds)
        )
        errands.work_on(errand.id)
        assert Errand.objects.get().status == status
