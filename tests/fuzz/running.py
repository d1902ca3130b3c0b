"""Runs a generated program on each back end, and compares what it leaves in memory."""

import functools
import os
import warnings
from dataclasses import replace
from unittest import mock

from cuda_sim import driver

import lanewise as lw
from fuzz.calls import calls_of, define, difference
from fuzz.peer import PeerFailure
from fuzz.tree import shrink


def outcomes(program, calls, **options):
    if options.get("arch") is lw.cuda:
        driver.load()
        driver.clear_fault()  # Or else one program's would be blamed on all later ones.
    else:
        options["cpu_max_num_threads"] = 1 if program.is_ordered else 2
    usual = {"arch": lw.cpu, "offline_cache": False, "num_compile_threads": 1}
    lw.init(fast_math=False, _verify_passes=True, **usual | options)
    names = define_once(str(program))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lw.LanewiseWarning)
        return [call.run(names) for call in calls]


def unoptimized(program, calls):
    with mock.patch.dict(os.environ, LANEWISE_OPTIMIZE="0"):
        return outcomes(program, calls, simd_width=1)


define_once = functools.lru_cache(1)(define)
interpret = functools.partial(outcomes, _interpret=True)
CPU_RIVALS = {
    "default": outcomes,
    "unoptimized": unoptimized,
    **{
        f"width{n}": functools.partial(outcomes, simd_width=n, _always_vectorize=True)
        for n in (1, 4, 8, 16)
    },
}
RIVALS = CPU_RIVALS | {
    "cuda-simulated": functools.partial(outcomes, arch=lw.cuda, enable_fallback=False)
}


def complaint(program, calls, expected, rival):
    try:
        actual = rival(program, calls)
    except PeerFailure:
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    faults = zip(calls, map(difference, actual, expected))
    return next((f"{fault}, with {call}" for call, fault in faults if fault), None)


def shrunk_report(program, calls, name, rival, first_fault):
    def fault_of(body):
        smaller = replace(program, body=body)
        try:
            return complaint(smaller, calls, interpret(smaller, calls), rival)
        except (SyntaxError, KeyError, lw.LanewiseCompilationError, PeerFailure):
            return None

    def fails_alike(body):
        """Or else a wrong number could shrink into another fault."""
        fault = fault_of(body)
        return fault and ("Error: " in fault) == ("Error: " in first_fault)

    body = shrink(program.body, fails_alike)
    fault = fault_of(body) or f"{first_fault}, but not every time"
    return f"# Seed {program.seed} on {name}: {fault}\n{replace(program, body=body)}"


def check(program, rivals=None):
    """Return None if every rival agrees with the interpreter, or else a shrunken report."""
    calls = calls_of(program)
    expected = interpret(program, calls)
    for name, rival in (rivals or (CPU_RIVALS if program.is_ordered else RIVALS)).items():
        if fault := complaint(program, calls, expected, rival):
            return shrunk_report(program, calls, name, rival, fault)
    return None
