"""The speeds that the project holds itself to, as one table."""

import applications
import settings
import table
from contenders import PEERS
from process import Failure
from workloads import KERNELS


def lowest(ratios):
    ratios = list(ratios)
    return None if None in ratios else min(ratios)


def highest(ratios):
    ratios = list(ratios)
    return None if None in ratios else max(ratios)


def at_least(goal, title, ratio, caveat=""):
    return row(title, f">= {goal}x", ratio, ratio and ratio >= goal, caveat)


def at_most(goal, title, ratio):
    return row(title, f"<= {goal}x", ratio, ratio and ratio <= goal)


def row(title, goal, ratio, is_met, caveat=""):
    verdict = "unverified" if ratio is None else f"met{caveat}" if is_met else "missed"
    return [title, goal, table.times(ratio), verdict]


def of_kernels(measured):
    every = [measured[w] for w in KERNELS if not w.variant_of]
    compute = [measured[w] for w in KERNELS if not w.variant_of and w.bound_by == "compute"]

    def over_peers(goal, title, group, ratio=lambda r: table.speedup(r, PEERS), total=table.mean):
        lacks = any(isinstance(r.get(p), Failure | None) for r in group for p in PEERS)
        return at_least(goal, title, total(map(ratio, group)), "*" if lacks else "")

    def over_ispc(group):
        return table.mean(table.speedup(results, ["ispc"]) for results in group)

    return [
        over_peers(3, "Eleven workloads, over the fastest peer", every),
        over_peers(12, "  the five compute ones", compute),
        over_peers(5, "  the five, held to AVX2", compute, ratio=settings.avx2_speedup),
        over_peers(0.9, "  the lowest of the eleven", every, total=lowest),
        at_least(1.8, "Eleven workloads, over direct ISPC", over_ispc(every)),
        at_least(1.3, "  the five compute ones", over_ispc(compute)),
        at_most(
            1.1, "Time with the guard over without", table.mean(map(settings.guard_cost, every))
        ),
        at_least(1.7, "Threads' gain on compute", table.mean(map(settings.thread_gain, compute))),
    ]


def tabulate(kernels, outcomes, swept):
    """Return the table, of the targets whose every part was run, or "" if there are none."""
    rows = []
    if all(w in kernels for w in KERNELS if not w.variant_of):
        rows += of_kernels(kernels)
    if swept:
        worst = highest(map(settings.slowdown, swept.values()))
        rows.append(at_most(1.2, "Default over one thread, at the worst size", worst))
    if len(outcomes) == len(applications.APPLICATIONS):
        ratios = applications.speedups(outcomes).values()
        rows.append(at_least(3, "Ten applications, over Quadrants", table.mean(ratios)))
        rows.append(at_least(1, "  the lowest", lowest(ratios)))
    if not rows:
        return ""
    note = "*: against the peers that have a time, which some do not."
    text = table.markdown(["Target", "Goal", "Measured", "Verdict"], rows)
    return f"{text}\n\n{note}" if any(row[-1].endswith("*") for row in rows) else text
