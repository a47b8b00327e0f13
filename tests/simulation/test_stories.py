"""The referee can see the faults that it was built for: the first release commits each, and today's none."""

import json

import pytest

from tests.released.code import ReleasedCode
from tests.simulation.mutants import MUTANTS
from tests.simulation.stories import STORIES, tell
from tests.simulation.violation import MAKES

FAULTS_OF_THE_RELEASE = [each for each in STORIES if all(each is not one.story for one in MUTANTS.values())]


@pytest.fixture(scope="module")
def verdicts_on_the_release(tmp_path_factory):
    told = ReleasedCode(tmp_path_factory.mktemp("release")).python("-m", "tests.released.stories")
    assert told.returncode == 0, told.stderr
    return json.loads(told.stdout)


@pytest.mark.parametrize("story", STORIES)
def test_netmend_does_no_harm_and_needs_no_exemption(story):
    outcome = tell(story)

    assert outcome.invariant is None, outcome.report
    assert not [each for each in outcome.counts if each.startswith("exempt")]


@pytest.mark.parametrize("story", FAULTS_OF_THE_RELEASE)
def test_the_referee_fails_the_first_release(story, verdicts_on_the_release):
    assert verdicts_on_the_release[story.__name__].startswith(MAKES)
