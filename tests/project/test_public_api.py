"""Every public name and argument is a promise, and public_api.txt lists them.

`LANEWISE_BLESS=1` adds what is new. It refuses a change that would break a program.
"""

import dataclasses
import dis
import enum
import functools
import importlib
import inspect
import itertools
import os
import pkgutil
from pathlib import Path

import pytest

import lanewise as lw
from lanewise._config import Config

LISTING = Path(__file__).with_name("public_api.txt")


def is_public(name):
    return not any(part.startswith("_") for part in name.split("."))


def parameters_of(value):
    """Such as "(x, /, dtype=, *, copy=)". Defaults' values and annotations are left out."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return ""
    bare = [
        part.replace(annotation=part.empty, default=part.empty if part.default is part.empty else 0)
        for part in signature.parameters.values()
        if part.name != "self" and not part.name.startswith("_")
    ]
    return str(inspect.Signature(bare)).replace("=0", "=")


@functools.cache
def attributes_of(kind):
    """Those that it declares, and those that its `__init__` sets."""
    init = vars(kind).get("__init__")
    steps = dis.get_instructions(init) if inspect.isfunction(init) else ()
    stored = [
        step.argval
        for load, step in itertools.pairwise(steps)
        if step.opname == "STORE_ATTR" and load.argrepr.endswith("self")
    ]
    return [*inspect.get_annotations(kind), *stored]


def members_of(kind):
    """Those that Lanewise defines, since what Python's own classes have depends on its version."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("lanewise")]
    names = {name for base in ours for name in [*vars(base), *attributes_of(base)]}
    for name in filter(is_public, names):
        member = getattr(kind, name, None)
        yield name, parameters_of(member) if inspect.isroutine(member) else ""


def returned_objects():
    """One of each class that programs reach only through a call or a constant."""

    @lw.kernel
    def kernel():
        pass

    lw.init()
    return {
        "<dtype>": lw.f32,
        "<event>": lw.create_event(),
        "<func>": lw.func(kernel.fn),
        "<kernel>": kernel,
        "<matrix type>": lw.math.mat2,
        "<native function>": lw.native(kernel.fn),
        "<ndarray type>": lw.types.ndarray(),
        "<stream>": lw.create_stream(),
        "<struct type>": lw.types.struct(a=int),
    }


def current_api():
    """Map each name to its parameters."""
    api = {}
    modules = [info.name for info in pkgutil.walk_packages(lw.__path__, "lanewise.")]
    for module in map(importlib.import_module, filter(is_public, ["lanewise", *modules])):
        for name in module.__all__:
            value, path = getattr(module, name), f"lw{module.__name__[8:]}.{name}"
            is_class = isinstance(value, type)
            is_called = callable(value) and not (
                is_class and issubclass(value, (enum.Enum, BaseException))
            )
            api[path] = parameters_of(value) if is_called else ""
            if is_class:
                api |= {f"{path}.{member}": text for member, text in members_of(value)}
    for path, value in returned_objects().items():
        own = dict.fromkeys(filter(is_public, getattr(value, "__dict__", ())), "")
        api |= {f"{path}.{k}": text for k, text in (own | dict(members_of(type(value)))).items()}
    options = filter(is_public, (field.name for field in dataclasses.fields(Config)))
    return api | {f"lw.cfg.{name}": "" for name in options}


def read(text):
    return {line.partition("(")[0]: "".join(line.partition("(")[1:]) for line in text.splitlines()}


def signature_from(text):
    return inspect.signature(eval(f"lambda {text[1:-1].replace('=', '=0')}: 0"))


def keeps_its_promise(old, new):
    """Whether the shortest and the longest old calls still reach the same parameters."""
    if not old or not new:
        return not old
    before, after = signature_from(old), signature_from(new)
    parts = list(before.parameters.values())
    kinds = {part.kind for part in after.parameters.values()}
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) and p.kind not in kinds for p in parts):
        return False
    parts = [p for p in parts if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    for given in (parts, [p for p in parts if p.default is p.empty]):
        for by_name in ({"KEYWORD_ONLY"}, {"KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD"}):
            named = {p.name: p.name for p in given if p.kind.name in by_name}
            try:
                bound = after.bind(*(p.name for p in given if p.name not in named), **named)
            except TypeError:
                return False
            kept = [p.name for p in given if p.name in after.parameters]
            if any(bound.arguments.get(name) != name for name in kept):
                return False
    return True


def test_nothing_is_lost_and_nothing_is_unlisted():
    listed, current = read(LISTING.read_text()), current_api()
    broken = [
        name + old
        for name, old in listed.items()
        if name not in current or not keeps_its_promise(old, current[name])
    ]
    assert broken == [], "programs may use these as they were"
    if os.environ.get("LANEWISE_BLESS") == "1":
        LISTING.write_text("".join(f"{name}{current[name]}\n" for name in sorted(current)))
    assert read(LISTING.read_text()) == current, "make it private, or use LANEWISE_BLESS=1"


@pytest.mark.parametrize(
    "new, is_kept",
    [
        ("(x, /, n, dtype=, *, copy=)", True),
        ("(array, n=, dtype=, order=, copy=, **more)", True),
        ("(x, /, n, dtype=)", False),
        ("(x, /, n, dtype, *, copy=)", False),
        ("(x, /, count, dtype=, *, copy=)", False),
        ("(x, /, n, order=, dtype=, *, copy=)", False),
        ("(x, /, n, *, dtype=, copy=)", False),
        ("", False),
    ],
)
def test_what_counts_as_a_break(new, is_kept):
    assert keeps_its_promise("(x, /, n, dtype=, *, copy=)", new) == is_kept
