import pytest

from tests.evidence.forms import VpcRule
from tests.evidence.timeline import Timeline


@pytest.fixture
def timeline(world, monkeypatch):
    """netmend enforces, removes what is undeclared, and notifies."""
    made = Timeline(world, monkeypatch)
    made.configure()
    return made


@pytest.fixture
def form(request, timeline):
    """A setting that is declared and in sync: a VPC rule, unless the test is parametrised with others."""
    return getattr(request, "param", VpcRule)(timeline).start()
