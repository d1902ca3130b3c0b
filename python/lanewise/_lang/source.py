"""Finds and parses a function's source."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from lanewise._errors import LanewiseCompilationError
from lanewise._lang import recover


class Source(NamedTuple):
    tree: ast.FunctionDef
    path: str
    first_line: int
    lines: list[str]
    line_offset: int  # Turns the tree's line numbers into the file's.


def file_lines(function: FunctionType) -> list[str] | recover.SourceLost:
    """Return the lines that define `function`, or why there are none, for `parse` to report."""
    try:
        return recover.lines_of(function)
    except recover.SourceLost as lost:
        return recover.SourceLost(*lost.args)  # Without the frames of its traceback.


def parse(function: FunctionType, lines: list[str] | recover.SourceLost) -> Source:
    """Parse the definition of `function` out of its file's lines."""
    code = function.__code__
    if isinstance(lines, recover.SourceLost):
        raise _cannot_find(code, *lines.args)
    start = code.co_firstlineno - 1
    for end in _possible_ends(lines, start):
        own = [line.rstrip("\r\n") for line in lines[start:end]]
        # An enclosing block keeps the columns, and strings that span lines, as they are.
        header = ["if 1:"] if own[0][:1].isspace() else []
        try:
            tree = ast.parse("\n".join(header + own)).body[0]
        except (SyntaxError, IndexError):
            continue
        if header and isinstance(tree, ast.If):
            tree = tree.body[0]
        if isinstance(tree, ast.FunctionDef) and tree.name == code.co_name:
            return Source(tree, code.co_filename, start + 1, own, start - len(header))
        break
    raise _cannot_find(
        code,
        "its line holds no plain `def` of that name",
        "define it with `def`; if the file has been edited, reload the module",
    )


def mangle_private_names(tree: ast.FunctionDef, class_name: str) -> None:
    """Rename `__x` to `_Class__x`, as Python's compiler does in a method."""
    for node in ast.walk(tree):
        field = "attr" if isinstance(node, ast.Attribute) else "id"
        name = getattr(node, field, "")
        if name.startswith("__") and not name.endswith("__"):
            setattr(node, field, sys.intern(f"_{class_name.lstrip('_')}{name}"))


def _cannot_find(code: CodeType, reason: str, advice: str) -> Exception:
    return LanewiseCompilationError(
        f"{code.co_filename}:{code.co_firstlineno}: error: cannot find the source of "
        f"'{code.co_name}', so it cannot be compiled: {reason}\nhelp: {advice}"
    )


def _possible_ends(lines: list[str], start: int) -> Iterator[int]:
    """Yield each line that is indented no deeper than the first, and so may follow the function."""
    if start >= len(lines):
        return
    depth = len(lines[start]) - len(lines[start].lstrip())
    for number in range(start + 1, len(lines)):
        text = lines[number].lstrip()
        if text and text[0] not in "#)" and len(lines[number]) - len(text) <= depth:
            yield number
    yield len(lines)
