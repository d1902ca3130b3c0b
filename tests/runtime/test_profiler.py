"""`lw.profiler`, and the names that Linux's `perf` sees."""

import os
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw


@lw.kernel
def double(x: int) -> int:
    return 2 * x


def test_calls_are_counted_and_warm_ones_timed(cpu_and_cuda, capsys):
    cpu_and_cuda.init(kernel_profiler=True)
    double(0)
    assert lw.profiler.get_kernel_profiler_total_time() == 0
    assert [double(k) for k in range(3)] == [0, 2, 4]
    times = lw.profiler.query_kernel_profiler_info("double")
    assert times.counter == 4
    assert 0 < times.min <= times.max
    assert times.total == pytest.approx(3 * times.avg)
    lw.profiler.print_kernel_profiler_info()
    assert capsys.readouterr().out.splitlines()[1].split()[1::4] == ["4", "double"]
    lw.profiler.clear_kernel_profiler_info()
    assert lw.profiler.query_kernel_profiler_info("double").counter == 0


def test_it_is_off_unless_asked_for(frontend):
    with pytest.raises(RuntimeError, match="kernel_profiler=True"):
        lw.profiler.query_kernel_profiler_info("double")


@lw.kernel
def count_and_add(x: lw.types.NDArray[lw.i32, 1]) -> int:
    for i in x:
        x[i] = i
    total = 0
    for i in x:
        total += x[x.shape[0] - 1 - i]
    return total


FIRST_LINE = next(
    number
    for number, line in enumerate(Path(__file__).read_text().splitlines(), 1)
    if line.startswith("def count_and_add")
)
LOOPS = [f"test_profiler.py:{FIRST_LINE + offset}:5" for offset in (1, 4)]


def test_each_parallel_loop_has_a_line_under_its_kernel(cpu_and_cuda, capsys):
    cpu_and_cuda.init(kernel_profiler=True)
    x = lw.ndarray(lw.i32, 1000)
    assert [count_and_add(x) for _ in range(3)] == [499500] * 3
    lw.profiler.print_kernel_profiler_info()
    kernel, *tasks = (line.split() for line in capsys.readouterr().out.splitlines()[1:])
    calls = {task[5]: task[1] for task in tasks}
    assert [calls[loop] for loop in LOOPS] == ["3", "3"]
    assert sum(float(task[0]) for task in tasks) <= float(kernel[0]) + 0.003


@pytest.fixture
def perf_map():
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    path.unlink(missing_ok=True)
    yield path
    path.unlink(missing_ok=True)


def test_perf_gets_names_on_request_from_the_disk_cache_too(perf_map, monkeypatch, tmp_path):
    def run():
        lw.init(arch=lw.cpu, offline_cache=True, offline_cache_file_path=tmp_path)
        assert count_and_add(np.zeros(10, np.int32)) == 45

    run()
    assert not perf_map.exists()
    monkeypatch.setenv("LANEWISE_PERF_MAP", "1")
    run()
    assert "disk cache" in count_and_add.report()
    entries = [line.split(" ", 2) for line in perf_map.read_text().splitlines()]
    kernel = "lw::count_and_add"
    assert {name for *_, name in entries} == {kernel, *(f"{kernel} {loop}" for loop in LOOPS)}
    maps = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    code = [[int(end, 16) for end in m[0].split("-")] for m in maps if "x" in m[1]]
    for address, size in ((int(a, 16), int(s, 16)) for a, s, _ in entries):
        assert any(low <= address < address + size <= high for low, high in code)


def test_a_map_that_cannot_be_written_costs_only_a_warning(perf_map, monkeypatch, tmp_path):
    perf_map.symlink_to(tmp_path / "elsewhere")
    monkeypatch.setenv("LANEWISE_PERF_MAP", "1")
    lw.init(arch=lw.cpu)
    with pytest.warns(RuntimeWarning, match="cannot write /tmp/perf-"):
        assert double(4) == 8
    assert not (tmp_path / "elsewhere").exists()
