"""A release's own code, taken from git."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASE = "b33a879"


class ReleasedCode:
    def __init__(self, folder):
        archive = subprocess.run(
            ["git", "archive", RELEASE, "shared"], cwd=ROOT, capture_output=True, check=False
        )
        if archive.returncode:
            pytest.skip(f"this checkout lacks the commit {RELEASE}")
        subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
        self._package = folder / "shared"

    def python(self, *arguments):
        environment = {**os.environ, "PYTHONPATH": str(self._package)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)

    def cli(self, *arguments):
        return self.python("-c", "from netmend.cli.main import app; app()", *arguments)

    def backfill(self):
        return self.python("-c", "from netmend.handlers import aws; aws.backfill({}, None)")
