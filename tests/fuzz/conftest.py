"""A few seeded cases for each parser. With FUZZ_SECONDS, as many as fit in that much CPU time."""

import itertools
import os
import random
import resource
import signal
import tempfile
import time
import traceback
from collections import Counter

import pytest

from studio.errors import InputError
from studio.text import storable
from verification.judging.requests import InvalidReplyError

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
SEED = os.environ.get("FUZZ_SEED", "0")
CASE_SECONDS, MEMORY_BYTES = 5, 2 * 2**30
STORED = (InputError, InvalidReplyError)


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang(f"One case took {CASE_SECONDS} s of CPU time.")


def _attempt(check, case, refusal):
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS if SECONDS else 0)
    try:
        check(case)
        return "read"
    except refusal as error:
        message = str(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    assert 10 < len(message) < 20_000, f"This is no clear message: {message[:200]}"
    assert refusal not in STORED or storable(message) == message
    return "refused"


def _fuzz(make, check, cases, refusal=InputError):
    """`check` takes what `make` gives. It returns, or raises `refusal`, or has found a fault."""
    outcomes, faults, end = Counter(), {}, time.process_time() + SECONDS
    for number in itertools.count() if SECONDS else range(cases):
        if SECONDS and time.process_time() > end:
            break
        case = make(random.Random(f"{SEED}/{number}"))
        try:
            outcomes[_attempt(check, case, refusal)] += 1
        except (Exception, Hang) as error:
            if not SECONDS:
                error.add_note(f"Case {number}: {case!r:.2000}")
                raise
            frames = traceback.extract_tb(error.__traceback__)
            place = [f"{f.filename}:{f.lineno}" for f in frames if "/lib/" not in f.filename][-2:]
            found = (repr(case), f"{error!r:.400}")
            key = type(error), *place
            faults[key] = min(faults.get(key, found), found, key=lambda pair: len(pair[0]))
    print(dict(outcomes))
    for (_, *place), (case, said) in faults.items():
        with tempfile.NamedTemporaryFile("w", prefix="fuzz-", delete=False) as file:
            file.write(case)
        print(*place, said, f"The shortest such case is in {file.name}", "", sep="\n")
    assert len(faults) == 0
    assert outcomes["read"], "Nothing was read, so nothing was checked."


@pytest.fixture
def fuzz():
    limits, handler = resource.getrlimit(resource.RLIMIT_DATA), signal.signal(signal.SIGPROF, _hang)
    if SECONDS:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, limits[1]))
    yield _fuzz
    resource.setrlimit(resource.RLIMIT_DATA, limits)
    signal.signal(signal.SIGPROF, handler)
