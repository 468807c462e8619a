#!/usr/bin/env python
"""The `tiebreak` commands, and Django's own."""

import sys
from pathlib import Path


def main() -> None:
    sys.path[1:1] = [str(Path(__file__).resolve().parent / root) for root in ("platform", "sdk")]
    from django.core.management import execute_from_command_line

    from tiebreak import boot, cli

    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in cli.COMMANDS or command.startswith("-"):
        cli.main.epilog = "Django's commands work too; `manage.py help` lists them."
        cli.main()
    else:
        boot.setup()
        execute_from_command_line()


if __name__ == "__main__":
    main()
