"""A stand-in for Lambda's runtime: a line in names a handler and its event, and a line out has the cost."""

import json
import os
import resource
import sys
import time
from importlib import import_module
from types import SimpleNamespace

TIMEOUT_MILLISECONDS = 120_000
LAST_MILLISECONDS = 19_000  # less than netmend keeps in hand


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_bytes() -> int:
    """Of the largest process. Our own `ru_maxrss` is no use: it starts at the size of the sandbox."""
    with open("/proc/self/status") as status:  # noqa: PTH123 - pathlib would be an import on the bill
        own = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * 1024


def modules(event: object, context: object) -> list[str]:
    """A handler that tells what the earlier ones have imported."""
    return list(sys.modules)


def context_of(function_arn: str, deadline: str) -> SimpleNamespace:
    """Time runs short once the file `deadline` exists, so that a row can say when, on any machine."""
    context = SimpleNamespace(invoked_function_arn=function_arn)
    if deadline:
        context.get_remaining_time_in_millis = lambda: (
            LAST_MILLISECONDS if os.access(deadline, os.F_OK) else TIMEOUT_MILLISECONDS
        )
    return context


def serve(function_arn: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a handler prints goes to the log
    for count, line in enumerate(sys.stdin):
        handler, event, deadline = json.loads(line)
        module, _, name = handler.partition(":")
        start = cpu_seconds() if count else 0  # a cold start includes the interpreter's
        answer = getattr(import_module(module), name)(event, context_of(function_arn, deadline))
        print(json.dumps([answer, cpu_seconds() - start, peak_bytes()]), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
