"""Finds and parses a function's source."""

from __future__ import annotations

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from lanewise._errors import LanewiseCompilationError


class Source(NamedTuple):
    tree: ast.FunctionDef
    path: str
    first_line: int
    lines: list[str]
    line_offset: int  # Turns the tree's line numbers into the file's.


def file_lines(function: FunctionType) -> list[str]:
    """Return the lines of the file or notebook cell that defines `function`, as they are now."""
    path = function.__code__.co_filename
    linecache.checkcache(path)
    return linecache.getlines(path, function.__globals__)


def parse(function: FunctionType, lines: list[str]) -> Source:
    """Parse the definition of `function` out of its file's lines."""
    code = function.__code__
    lines = lines or _interactive_lines(code)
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
    raise LanewiseCompilationError(
        f"{code.co_filename}:{code.co_firstlineno}: error: cannot find the source of "
        f"'{code.co_name}', so it cannot be compiled\n"
        "help: define it with `def` in a file or a notebook; for exec(), write the code to a file "
        "and give that path to compile()"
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


def _interactive_lines(code: CodeType) -> list[str]:
    """Return the source of code typed at a prompt or given to `python -c`, if it is known."""
    if hasattr(linecache, "_getlines_from_code") and (kept := linecache._getlines_from_code(code)):
        return list(kept)
    for option, text in zip(sys.orig_argv, sys.orig_argv[1:]):
        if option.startswith("-") and option.endswith("c") and _defines(text, code):
            return text.split("\n")
    return []


def _defines(text: str, code: CodeType) -> bool:
    def holds(outer: CodeType) -> bool:
        return outer == code or any(holds(c) for c in outer.co_consts if isinstance(c, CodeType))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return holds(compile(text, code.co_filename, "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return False
