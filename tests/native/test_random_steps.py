"""Random programs for the transformations that move loops and memory, against NumPy.

LANEWISE_RANDOM_PROGRAMS=2000 asks for a longer run.
"""

import os
import random

import pytest

from .agreement import assert_agrees, define
from .random_steps import LineWriter, ProductWriter, StepWriter

COUNT = int(os.environ.get("LANEWISE_RANDOM_PROGRAMS", "6"))


@pytest.mark.parametrize(
    ("writer", "ulps", "remarks"),
    [
        (StepWriter, 0, ["trades places"]),
        (LineWriter, 0, ["strips of 16", "strips of 64"]),
        (ProductWriter, 1024, ["with the update", "straight to its target"]),
    ],
)
def test_random_program(on_cpu, writer, ulps, remarks):
    reports = ""
    for seed in range(COUNT):
        program = writer(random.Random(seed)).write()
        function, compiled = define(program.source), None
        for sized in [program, *map(program.resized, (18, 3, 0))]:
            try:
                compiled = assert_agrees(function, sized.arguments, on_cpu, ulps, compiled)
            except AssertionError as error:
                raise AssertionError(f"seed {seed}: {sized!r}") from error
        reports += compiled.report()
    assert [remark for remark in remarks if remark not in reports] == []
