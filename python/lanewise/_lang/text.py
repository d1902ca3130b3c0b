"""Formatted strings that hold runtime values, on their way to `print` or `assert`."""

from __future__ import annotations

import re
import string
from typing import Any

from lanewise._lang.roles import transparent

_CONVERSION = re.compile(r"%([-+ #0]*\d*(?:\.\d+)?)l*([a-zA-Z%])")


class Text:
    """A sequence of values, each with its format spec."""

    def __init__(self, pieces: list[tuple[Any, str]]) -> None:
        self.pieces = pieces

    def __str__(self) -> str:
        return "".join(format(value, spec) for value, spec in self.pieces)


def join(pieces: list[tuple[Any, str]]) -> Text | str:
    """Return a plain string where a kernel would show the pieces as Python does."""
    text = Text(pieces)
    return str(text) if all(type(value) in (str, int) for value, _ in pieces) else text


@transparent
def format_method(template: str, /, *values: Any, **named: Any) -> Text | str:
    """Do `template.format(...)`."""
    formatter = string.Formatter()
    pieces: list[tuple[Any, str]] = []
    automatic = 0
    for literal, field, spec, conversion in formatter.parse(template):
        pieces.append((literal, ""))
        if field is None:
            continue
        if not field or field[0] in ".[":
            field = f"{automatic}{field}"
            automatic += 1
        try:
            value = formatter.get_field(field, values, named)[0]
        except LookupError:
            raise SyntaxError(f"format() has no argument for the field {{{field}}}") from None
        if isinstance(value, str):
            value = formatter.convert_field(value, conversion)
        pieces.append((value, spec or ""))
    return join(pieces)


def _convert(value: Any, flags: str, letter: str) -> tuple[Any, str]:
    if letter not in "sr":
        return value, flags.replace("-", "<") + letter.replace("i", "d")
    if isinstance(value, str):
        return f"%{flags}{letter}" % value, ""
    width = flags.partition(".")[0].lstrip("-+ #0")
    return value, width and ("<" if "-" in flags else ">") + width


def percent(template: str, values: Any) -> Text:
    """Do `template % values`."""
    remaining = list(values) if isinstance(values, (tuple, list)) else [values]
    pieces: list[tuple[Any, str]] = []
    position = 0
    for match in _CONVERSION.finditer(template):
        pieces.append((template[position : match.start()], ""))
        position = match.end()
        flags, letter = match.groups()
        if letter == "%":
            pieces.append(("%", ""))
        elif remaining:
            pieces.append(_convert(remaining.pop(0), flags, letter))
        else:
            raise TypeError("not enough arguments for the format string")
    if remaining:
        raise TypeError("too many arguments for the format string")
    return Text([*pieces, (template[position:], "")])
