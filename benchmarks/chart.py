"""A run's speedups as an SVG chart."""

import applications
import matplotlib
import numpy as np
import table
from contenders import PEERS
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

COLORS = ("#1f6fb2", "#e08a1e")
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200)


def draw_bars(axes, title, series):
    """Draw a dict from legend to a dict from row to ratio. Bars start at 1, which is a tie."""
    rows = list(next(iter(series.values())))
    thickness = 0.8 / len(series)
    for k, (legend, ratios) in enumerate(series.items()):
        values = np.array([ratios[row] for row in rows], float)  # A missing one is NaN.
        places = np.arange(len(rows)) + (k + 0.5) * thickness - 0.4
        bars = axes.barh(places, values - 1, thickness, left=1, color=COLORS[k], label=legend)
        labels = ["" if np.isnan(value) else f"{value:.1f}x" for value in values]
        axes.bar_label(bars, labels, padding=2, fontsize=7)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}x" for tick in TICKS])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(rows)), rows)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_title(title, loc="left")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=len(series), frameon=False)
    axes.spines[["top", "right"]].set_visible(False)


def save(path, kernels, outcomes, caption):
    """Write the chart of whichever of the workloads and the applications were run."""
    panels = {}
    if rated := {w.title: results for w, results in kernels.items() if not w.variant_of}:
        panels["Workloads"] = {
            legend: {title: table.speedup(results, rivals) for title, results in rated.items()}
            for legend, rivals in (("over the fastest peer", PEERS), ("over direct ISPC", ["ispc"]))
        }
    if outcomes:
        panels["Applications"] = {"over Quadrants": applications.speedups(outcomes)}
    ratios = [r for panel in panels.values() for one in panel.values() for r in one.values() if r]
    if not ratios:
        raise SystemExit("the run has no ratio to chart")

    # Text stays text and names are not random, so that the file is small and its changes read well.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}):
        figure = Figure(figsize=(7.5, 0.5 + 3.5 * len(panels)), layout="constrained")
        figure.suptitle(f"How many times as fast Lanewise is\n{caption}", fontsize=10)
        column = figure.subplots(len(panels), squeeze=False)[:, 0]
        for axes, (title, series) in zip(column, panels.items(), strict=True):
            draw_bars(axes, title, series)
            axes.set_xlim(min(1, *ratios) / 1.4, max(1, *ratios) * 1.6)
        figure.savefig(path, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Type")))
