"""``python -m lanewise``: each command is a module of `_commands`."""

from __future__ import annotations

import argparse

from lanewise._commands import cache, info, run

# Each has a docstring whose first line is its help, `add_arguments(parser)` and `main(options)`.
_COMMANDS = {"run": run, "info": info, "cache": cache}


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lanewise")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        summary = str(module.__doc__).splitlines()[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    options = parser.parse_args()
    _COMMANDS[options.command].main(options)


if __name__ == "__main__":
    _main()
