import pytest

from studio.models import Role
from tests.builders import member


@pytest.fixture
def bo(workspace):
    return member(workspace, Role.REVIEWER, "bo")


@pytest.fixture
def cy(workspace):
    return member(workspace, Role.REVIEWER, "cy")
