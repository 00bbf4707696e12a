import pytest

from tests.api.program import Program


@pytest.fixture
def program(owner):
    return Program(owner)
