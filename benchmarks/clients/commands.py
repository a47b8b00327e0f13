"""Command lines, as handlers that give an exit status."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout


def program(arguments: list[str], context: object) -> int:
    return subprocess.run(arguments, stdin=subprocess.DEVNULL, check=False).returncode


def netmend(arguments: list[str], context: object) -> object:
    """In this process, so that its imports can be seen afterwards."""
    from netmend.cli.main import main

    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as ending:
        return ending.code
    return 0


def netmend_report(arguments: list[str], context: object) -> object:
    """Gives the command's JSON, in place of its status."""
    with redirect_stdout(io.StringIO()) as output:
        netmend([*arguments, "--format", "json"], context)
    return json.loads(output.getvalue())
