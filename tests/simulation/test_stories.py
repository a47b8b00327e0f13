"""The referee can see the faults that it was built for: the first release commits each, and today's none."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.stories import STORIES, handed_back_after_an_edit, tell
from tests.simulation.violation import MAKES

ROOT = Path(__file__).parents[2]
RELEASE = "b33a879"

# The release followed a rule by its address, which a hand-back keeps.
FAULTS_OF_THE_RELEASE = [each for each in STORIES if each is not handed_back_after_an_edit]


@pytest.fixture(scope="module")
def verdicts_on_the_release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "shared"], cwd=ROOT, capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    told = subprocess.run(
        [sys.executable, "-m", "tests.released.stories"],
        cwd=ROOT,
        env={**os.environ, "PYTHONPATH": str(folder / "shared")},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(told.stdout)


@pytest.mark.parametrize("story", STORIES)
def test_netmend_does_no_harm_and_needs_no_exemption(story):
    outcome = tell(story)

    assert outcome.invariant is None, outcome.report
    assert not [each for each in outcome.counts if each.startswith("exempt")]


@pytest.mark.parametrize("story", FAULTS_OF_THE_RELEASE)
def test_the_referee_fails_the_first_release(story, verdicts_on_the_release):
    assert verdicts_on_the_release[story.__name__].startswith(MAKES)
