"""Recovers the text that a function was compiled from.

Python keeps that text only for files and notebooks, and a file can change. So wherever there is
doubt, a candidate is compiled again, and is believed only if that gives the function's own code.
"""

from __future__ import annotations
import __future__

import collections
import contextlib
import functools
import importlib.machinery
import importlib.util
import linecache
import os
import sys
import time
import warnings
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType

from lanewise import _core

# Unrelated pieces of code share these names.
_ANONYMOUS = ("<string>", "<stdin>", "<console>")
_FUTURE_FLAGS = __future__.annotations.compiler_flag

_compiled_texts: collections.deque[str] = collections.deque(maxlen=128)
# What each file has held when a function was defined in it, oldest first.
_versions: dict[str, list[list[str]]] = collections.defaultdict(list)


class SourceLost(Exception):
    """Its arguments are the reason, and what to do about it."""


def lines_of(function: FunctionType) -> list[str]:
    """Return the lines of the file, cell or string that defines `function`.

    Call this while the function is being defined, when its text is likeliest to be at hand.

    Raises:
        SourceLost: If they cannot be found.
    """
    code = function.__code__
    path = code.co_filename
    if code.co_name == "<lambda>":
        raise SourceLost("it is a lambda", "define it with `def`")
    linecache.checkcache(path)
    if path not in _ANONYMOUS and (lines := linecache.getlines(path, function.__globals__)):
        return _as_imported(function, lines)
    for text in _candidates(code):
        if code.co_name in text and _defines(text, code):
            return _split(text)
    if path == "<stdin>":
        raise SourceLost(
            "Python keeps no copy of code that comes through a pipe, or from a prompt that has no "
            "line editing",
            "run the script as a file, with `python < script.py`, or with `python -c`",
        )
    if path.startswith("<"):
        raise SourceLost(
            "the string that it was compiled from is gone",
            "import lanewise before exec(), or write the code to a file and import that",
        )
    raise SourceLost("the file cannot be read", "keep the .py file, which a .pyc cannot replace")


# ---- Files


def _as_imported(function: FunctionType, lines: list[str]) -> list[str]:
    code = function.__code__
    # Another loader may have changed the code, as pytest's does, and then no text would give it.
    loader = function.__globals__.get("__loader__")
    if type(loader) is not importlib.machinery.SourceFileLoader:
        return lines
    versions = _versions[code.co_filename]
    if not any(lines is known for known in versions):
        versions.append(lines)
    if not _is_modified(code.co_filename):
        return lines
    for known in reversed(versions):
        if _defines("".join(known), code):
            return known
    raise SourceLost(
        "the file has been edited since it was imported",
        "reload the module with importlib.reload, or restart Python",
    )


def _is_modified(path: str) -> bool:
    """Return whether a file has changed since this process started."""
    try:
        return os.stat(path).st_ctime >= _START_TIME
    except OSError:
        return False


def _start_time() -> float:
    try:
        with open("/proc/self/stat", "rb") as file:
            ticks = int(file.read().rpartition(b")")[2].split()[19])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    except (OSError, ValueError, AttributeError):
        age = 0.0
    return time.time() - age


_START_TIME = _start_time()


# ---- Everything else


def _remember(source: object, path: object) -> None:
    if isinstance(source, bytes) and b"def " in source and os.sep not in str(path):
        if b"kernel" in source or b"func" in source:
            text = source.decode(errors="replace")
            if text not in _compiled_texts:
                _compiled_texts.append(text)


_core.watch_compiles(_remember)


def _candidates(code: CodeType) -> Iterator[str]:
    if hasattr(linecache, "_getlines_from_code"):
        yield "".join(linecache._getlines_from_code(code))
    yield "".join(linecache.getlines(code.co_filename))
    if code.co_filename == "<stdin>":
        yield from _typed_statements()
        yield from _redirected_input()
    yield from reversed(list(_compiled_texts))
    for argument in sys.orig_argv[1:]:
        yield argument.removeprefix("-c")
    yield from _strings_of_callers()


def _typed_statements() -> Iterator[str]:
    """Yield the statements in the prompt's history, latest first."""
    readline = sys.modules.get("readline")
    if readline is not None:
        count = readline.get_current_history_length()
        yield from _statements([readline.get_history_item(k + 1) or "" for k in range(count)])


def _redirected_input() -> Iterator[str]:
    """Yield standard input, and each statement of it, if it is a file that can be read again."""
    with contextlib.suppress(OSError, ValueError, SyntaxError):
        text = importlib.util.decode_source(os.pread(0, os.fstat(0).st_size, 0))
        yield text
        yield from _statements(text.split("\n"))


def _statements(lines: list[str]) -> Iterator[str]:
    """Yield every run of lines that could be one statement at a prompt."""
    bounds = [k for k, line in enumerate(lines) if line[:1].strip()] + [len(lines)]
    for position in reversed(range(len(bounds) - 1)):
        # Decorators, `else` and closing brackets start in the first column too.
        for end in bounds[position + 1 : position + 9]:
            yield "\n".join(lines[bounds[position] : end]) + "\n"


def _strings_of_callers() -> Iterator[str]:
    """Yield what a caller may have given to `exec` before Lanewise was imported."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals is not globals():
            for value in (*frame.f_code.co_consts, *frame.f_locals.values()):
                if type(value) is str:
                    yield value
        frame = frame.f_back


# ---- Checking


def _defines(text: str, code: CodeType) -> bool:
    return code in _functions_in(text, code.co_flags & _FUTURE_FLAGS).get(code.co_name, ())


@functools.lru_cache(maxsize=16)
def _functions_in(text: str, flags: int) -> dict[str, list[CodeType]]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pending = [compile(text, os.devnull, "exec", flags, dont_inherit=True)]
    except (SyntaxError, ValueError, RecursionError):
        return {}
    found = collections.defaultdict(list)
    for code in pending:
        found[code.co_name].append(code)
        pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return found


def _split(text: str) -> list[str]:
    """Split at what Python takes for the end of a line, unlike `splitlines`."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
