"""The window against simulated providers, on a simulated clock."""

import heapq
import random
from statistics import mean

import pytest

from verification.engine.window import Window


def simulate(serve, calls):
    """`serve(now, in_flight)` gives a call's seconds and tokens, or None to refuse it.

    Gives the window after each success, the seconds of each, and the number of refusals.
    """
    window, flying, now, limits, waits, refusals = Window(), [], 0.0, [], [], 0
    while len(limits) < calls:
        while len(flying) < max(int(window.limit), 1):
            if (served := serve(now, len(flying))) is None:
                refusals += 1
                window.refused(len(flying))
                now += 0 if flying else 1
            else:
                heapq.heappush(flying, (now + served[0], *served, window.generation))
        now, seconds, tokens, generation = heapq.heappop(flying)
        window.succeeded("model", seconds, tokens, generation, queued=True)
        limits.append(window.limit)
        waits.append(seconds)
    return limits, waits, refusals


def reply(chance, scale=1.0):
    """Lengths vary tenfold, and time follows length loosely."""
    tokens = int(chance.lognormvariate(5.5, 0.8))
    return scale * (0.5 + tokens / 60) * chance.uniform(0.7, 1.4), tokens


@pytest.mark.parametrize("seed", range(10))
def test_it_rises_fast_on_a_provider_with_room(seed):
    chance = random.Random(seed)
    limits, _, _ = simulate(lambda now, flying: reply(chance), 1500)
    assert limits[-1] > 400


@pytest.mark.parametrize("seed", range(10))
def test_work_that_gets_slower_by_itself_does_not_close_it(seed):
    chance = random.Random(seed)
    limits, _, _ = simulate(lambda now, flying: reply(chance, 1 if now < 20 else 4), 5000)
    assert limits[-1] > 400


def test_a_busy_machines_small_delays_do_not_close_it():
    def serve(now, flying):
        return (0.1 if now < 0.5 else 0.25 if now % 1.5 < 0.2 else 0.16), 10

    limits, _, _ = simulate(serve, 40_000)
    assert min(limits[1000:]) > 100


@pytest.mark.parametrize("capacity", [3, 40, 300])
def test_it_stays_near_a_hidden_limit(capacity):
    chance = random.Random(capacity)
    limits, _, refusals = simulate(
        lambda now, flying: reply(chance) if flying < capacity else None, 5000
    )
    assert mean(min(int(limit), capacity) for limit in limits[1000:]) > 0.95 * capacity
    assert refusals < 500


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scale", [0.1, 1, 6])
def test_a_server_with_two_slots_is_kept_busy_and_far_from_the_timeout(seed, scale):
    chance, free_at = random.Random(seed), [0.0, 0.0]

    def queue(now, flying):
        seconds, tokens = reply(chance, scale)
        heapq.heappush(free_at, done := max(now, heapq.heappop(free_at)) + seconds)
        return done - now, tokens

    limits, waits, _ = simulate(queue, 3000)
    assert max(limits) < 64
    assert mean(limit >= 2 for limit in limits) > 0.95
    assert mean(wait > 600 for wait in waits) < 0.005


def test_one_overload_is_noise_and_several_are_a_signal():
    window = Window(limit=100)
    window.overloaded(window.generation)
    assert window.limit == 100
    for _ in range(10):
        window.overloaded(0)
    assert window.limit == 50
