"""The `robocensus` command."""

import sys

from ._native import run_command_line


def main() -> None:
    sys.exit(run_command_line(["robocensus", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
