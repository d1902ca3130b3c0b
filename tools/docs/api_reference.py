"""Turns the package's `__all__` lists into autodoc's directives, so no public name is left out."""

import inspect
import re

import lanewise
from lanewise._kernel import Kernel
from lanewise._native import NativeFunction

# The top-level names are grouped by where they are defined. The first prefix that fits counts.
TOPICS = {
    "Starting and waiting": ("_runtime", "_logging", "_streams"),
    "Decorators": ("_kernel", "_native", "_perf_dispatch", "_lang.definition", "_lang.objects"),
    "Vectors, matrices and structs": ("_lang.matrix", "_lang.struct", "_lang.decompositions"),
    "Elementwise functions": ("_lang.ops", "_lang.bits"),
    "Inside kernels": ("_lang",),
    "Placement and sparsity": ("_storage.placement", "_storage.sparse"),
    "Arrays": ("_storage", "."),
    "Errors and warnings": ("_errors",),
    "Windows": ("_pictures",),
    "Other names": ("",),
}
# What the decorators return. No public name leads to these.
RETURNED = (Kernel, NativeFunction)


def home_of(item):
    return item.__module__.removeprefix("lanewise").removeprefix(".") or "."


def by_topic(items):
    """Yield each topic with its items, in the order of its prefixes."""
    left = dict(items)
    for topic, prefixes in TOPICS.items():
        own = {}
        for prefix in prefixes:
            own |= {n: left.pop(n) for n in list(left) if home_of(left[n]).startswith(prefix)}
        if own:
            yield topic, own


def directive(name, item):
    if not inspect.isclass(item):
        return f".. autofunction:: {name}\n"
    if issubclass(item, BaseException):
        return f".. autoexception:: {name}\n   :show-inheritance:\n"
    # The members of a public base are described there.
    public = [base.__name__ for base in item.__mro__[1:] if base.__name__ in lanewise.__all__]
    skipped = ", ".join([*public, "object", "int", "tuple", "Enum"])
    return f".. autoclass:: {name}\n   :members:\n   :inherited-members: {skipped}\n"


def section(title, module, items):
    lines = [directive(name, item) for name, item in items.items()]
    return "\n".join([title, "```{eval-rst}", f".. currentmodule:: {module}\n", *lines, "```\n"])


def is_described(item):
    return inspect.isclass(item) or (callable(item) and hasattr(item, "__qualname__"))


def listed(label, names):
    return f"{label}: {', '.join(f'`{name}`' for name in names)}.\n" if names else ""


def describe(module, seen):
    """Yield the sections for a module, and then for those that it exports."""
    items = {name: getattr(module, name) for name in module.__all__}
    modules = [items.pop(name) for name in list(items) if inspect.ismodule(items[name])]
    constants = [name for name, item in items.items() if not is_described(item)]
    again = [name for name, item in items.items() if id(item) in seen]
    fresh = {name: item for name, item in items.items() if name not in constants + again}
    seen.update(map(id, fresh.values()))

    yield f"\n## `{module.__name__.replace('lanewise', 'lw')}`\n"
    yield f"```{{eval-rst}}\n.. automodule:: {module.__name__}\n```\n"
    yield listed("Constants and types", constants)
    yield listed("Described above", again)
    if module is lanewise:
        for topic, own in by_topic(fresh):
            yield section(f"### {topic}", "lanewise", own)
        yield "### What the decorators return\n"
        for kind in RETURNED:
            yield section("", kind.__module__, {kind.__name__: kind})
    elif fresh:
        yield section("", module.__name__, fresh)
    for inner in modules:
        yield from describe(inner, seen)


def markdown():
    seen = set()
    return "\n".join([*describe(lanewise, seen), *describe(lanewise.compat, seen)])


def mark_up_code(app, kind, name, item, options, lines):
    """Make single backticks mean code, as in Markdown, and `lw.field` a link."""

    def rewrite(found):
        if found[1] is None:
            return found[0]
        if re.fullmatch(r"lw(\.\w+)+", found[1]):
            return rf":py:obj:`{found[1]} <lanewise{found[1][2:]}>`\ "
        return rf"``{found[1]}``\ "

    text = re.sub(r"(?s)``.+?``|:`.+?`|`(.+?)`", rewrite, "\n".join(lines))
    lines[:] = text.split("\n")
