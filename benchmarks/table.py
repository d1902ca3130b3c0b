"""Results as Markdown tables, which read well in a terminal too."""

import math
import statistics
import textwrap

from contenders import PEERS
from process import Failure


def markdown(header, rows):
    """Lay out a table whose first column is text and whose others are figures."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for first, *rest in (header, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def figure(value):
    """Show at least three significant digits, and no exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def cell(result, unit):
    if result is None:
        return ""
    return result.label if isinstance(result, Failure) else figure(result / unit)


def times(ratio):
    return "n/a" if ratio is None else f"{ratio:.2f}x"


def heading(name):
    return "ISPC" if name == "ispc" else name[0].upper() + name[1:]


def speedup(results, rivals, ours="lanewise"):
    """Return the fastest rival's time over ours, or None if either is missing."""
    taken = {name: time for name, time in results.items() if isinstance(time, float)}
    theirs = [taken[name] for name in rivals if name in taken]
    return min(theirs) / taken[ours] if theirs and ours in taken else None


def mean(ratios):
    """Return the geometric mean, or None if a ratio is missing."""
    ratios = list(ratios)
    return None if None in ratios else statistics.geometric_mean(ratios)


def ratio_cell(measured, peers=PEERS):
    """Show the geometric mean of some rows' speedups, starred if one of them lacks a peer."""
    ratio = mean(speedup(results, peers) for results in measured)
    complete = all(isinstance(results.get(p), float) for results in measured for p in peers)
    return times(ratio) + ("" if complete or ratio is None else "*")


def groups(measured):
    """Yield the title of each geometric mean over some workloads, and their results."""
    rated = {w: results for w, results in measured.items() if not w.variant_of}
    compute = [results for w, results in rated.items() if w.bound_by == "compute"]
    for label, group in (("compute", compute), ("all", list(rated.values()))):
        if len(group) > 1:
            yield f"Geometric mean, {label} ({len(group)})", group


def kernels(names, measured):
    """Tabulate `measured`, a dict from workload to the results of the contenders in `names`."""
    rows = []
    peers = [p for p in PEERS if any(p in (w.only_for or PEERS) for w in measured)]
    rivals = {"Ratio": peers} | ({"Over ISPC": ["ispc"]} if "ispc" in names else {})
    for workload, results in measured.items():
        cells = [cell(results.get(name), 1e-3) for name in names]
        ratios = ["" if workload.variant_of else ratio_cell([results], r) for r in rivals.values()]
        rows.append([workload.title, *cells, *ratios, str(workload.tolerance)])
    for title, group in groups(measured):
        ratios = [ratio_cell(group, r) for r in rivals.values()]
        rows.append([title, *[""] * len(names), *ratios, ""])

    table = markdown(["Workload (ms)", *map(heading, names), *rivals, "Tolerance"], rows)
    notes = [
        "Ratio: the fastest peer's time over Lanewise's. Within 10% is a tie.",
        "Tolerance: error against NumPy, as a share of the largest expected value.",
    ]
    if any(text.endswith("*") for row in rows for text in row):
        notes.append("*: unverified, since not every peer has a time.")
    return "\n".join([table, "", *notes])


def overheads(names, measured, heading=str.title):
    """Tabulate `measured`, a list of (title, seconds per displayed unit, results)."""
    rows = [
        [title, *(cell(results.get(name), unit) for name in names)]
        for title, unit, results in measured
    ]
    return markdown(["Overhead", *map(heading, names)], rows)


def failures(titled_results):
    """Explain each failure in a list of (title, results), naming each distinct one once."""
    rows_by_cause = {}
    for title, results in titled_results:
        for name, result in results.items():
            if isinstance(result, Failure):
                cause = (name, result.label, str(result))
                rows_by_cause.setdefault(cause, []).append(title.strip())
    return "\n".join(
        f"{heading(name)}, {label} ({'; '.join(titles)}):\n{textwrap.indent(reason, '    ')}"
        for (name, label, reason), titles in rows_by_cause.items()
    )
