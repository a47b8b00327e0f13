"""A measured client. It has a process of its own, so the sandbox's work is never on its bill."""

import json
import os
import subprocess
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchmarks.results import Cost, Unsound, require

HOST = Path(__file__).parent / "clients" / "host.py"
LOG = "clients.log"
LOG_LINES = 30

# A client gets nothing of the caller's environment but PATH, and looks for nothing beyond loopback.
SWITCHES = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "CHECKPOINT_DISABLE": "1",
}


class Crashed(Unsound):
    """The handler raised an exception, or its process was killed."""


@dataclass(frozen=True, slots=True)
class Setting:
    """Where a client runs."""

    folder: Path
    variables: Mapping[str, str]
    function_arn: str = ""
    take_calls: Callable[[], Counter[str]] = Counter  # by action, since the last take


class Process:
    def __init__(self, python: Path, setting: Setting, code: Path | None = None) -> None:
        self._setting = setting
        self._log = setting.folder / LOG
        own = {"PATH": os.environ["PATH"], "HOME": str(setting.folder), "PYTHONPATH": str(code or "")}
        with self._log.open("a") as log:
            self._child = subprocess.Popen(
                [python, HOST, setting.function_arn],
                cwd=setting.folder,
                env={**own, **SWITCHES, **setting.variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._child.communicate()

    def kill(self) -> None:
        self._child.kill()

    def invoke(self, handler: str, event: object = None, deadline: Path | None = None) -> tuple[Any, Cost]:
        """The first invocation is a cold start. Its time runs short once the file `deadline` exists."""
        assert self._child.stdin and self._child.stdout
        self._setting.take_calls()
        print(json.dumps([handler, event, str(deadline or "")]), file=self._child.stdin, flush=True)
        if not (reply := self._child.stdout.readline()):
            log = self._log.read_text(encoding="utf-8").splitlines()
            raise Crashed("\n".join([f"{handler} failed. Its log ends:", *log[-LOG_LINES:]]))
        answer, cpu, memory = json.loads(reply)
        return answer, Cost(cpu, memory, self._setting.take_calls())

    def cost(self, handler: str, event: object, check: Callable[[Any], object]) -> Cost:
        """`check` says whether the answer is that of a handler that did its work."""
        answer, cost = self.invoke(handler, event)
        require(check(answer), f"{handler} gave an unexpected answer: {answer!r:.1000}")
        return cost

    def modules(self) -> set[str]:
        return set(self.invoke("__main__:modules")[0])
