"""The disk cache: what finds an entry, what must not, and what a bad folder or file does."""

import os
import shutil
import stat
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core

PROGRAM = """\
import numpy as np
import lanewise as lw

@lw.kernel
def total(x: lw.types.ndarray()) -> lw.i32:
    result = 0
    for i in x:
        result += 3 * x[i]
    return result

print(total(np.arange(100, dtype=np.int32)), total.report())
"""


@lw.kernel
def scale(x: lw.types.ndarray(), factor: lw.template()):
    for i in x:
        x[i] *= factor


@pytest.fixture
def folder(tmp_path):
    yield tmp_path / "made" / "on demand é"
    lw.reset()


def start(folder, **options):
    lw.init(arch=lw.cpu, **{"offline_cache": True, "offline_cache_file_path": folder, **options})


def compiles(folder, factor=2, **options):
    """Run a kernel in a new session, check its result, and return whether it was compiled."""
    start(folder, **options)
    x = np.arange(40, dtype=np.float32)
    scale(x, factor)
    np.testing.assert_array_equal(x, np.arange(40) * factor)
    assert ("loaded from the disk cache" in scale.report()) == (_core.compile_count() == 0)
    return _core.compile_count() == 1


def entries(folder):
    return sorted(folder.glob("*.lwkernel"))


def test_a_second_session_runs_no_pass_and_reports_the_same_decisions(folder):
    assert compiles(folder)
    *cold, cold_times = scale.report().splitlines()
    assert not compiles(folder)
    *warm, warm_times = scale.report().splitlines()
    assert warm == cold
    assert all(stage in cold_times for stage in ("translation", "passes", "LLVM", "loading"))
    assert "passes" not in warm_times
    assert "LLVM" not in warm_times


def test_equal_code_is_found_in_memory(folder):
    start(folder)
    scale(np.ones(4, np.float32), 2)
    scale(np.ones(4, np.float32), 2.0)
    scale(np.ones(4, np.float32), np.int32(2))
    assert "found in the memory cache" in scale.report()
    assert len(entries(folder)) == _core.compile_count() < 3


@pytest.mark.parametrize(
    "change",
    [
        {"factor": 3},
        {"simd_width": 1},
        {"simd_width": 4},
        {"fast_math": False},
        {"check_out_of_bound": False},
        {"cpu_max_num_threads": 1},
        {"_always_vectorize": True},
    ],
    ids=str,
)
def test_whatever_shapes_the_code_is_in_the_key(folder, change):
    assert compiles(folder, cpu_max_num_threads=2)
    assert compiles(folder, **{"cpu_max_num_threads": 2, **change})
    assert not compiles(folder, cpu_max_num_threads=3, num_compile_threads=1, random_seed=5)


@pytest.mark.parametrize(
    ("change", "part"), [({"factor": 3}, "code"), ({"simd_width": 1}, "options")]
)
def test_the_report_shows_which_part_of_the_key_caused_a_miss(folder, change, part):
    def key(**options):
        assert compiles(folder, **options)
        return set(scale.report().partition("cache key: ")[2].splitlines()[0].split(", "))

    assert {digest.split()[0] for digest in key() ^ key(**change)} == {part}


def test_launch_data_survives(folder, capsys):
    @lw.kernel
    def mixed(x: lw.types.ndarray(), y: lw.types.ndarray()) -> lw.f32:
        shared = lw.Vector.zero(lw.f32, 100)
        for i in range(100):
            shared[i] = lw.random()
        for i in range(4):
            y[i] = x[i + 1]
        print("sum of", 100)
        return shared.sum()

    outcomes = []
    for expected_compiles in (2, 0):
        start(folder, random_seed=7)
        x = np.arange(4, dtype=np.float32)
        with pytest.warns(lw.OutOfBoundsWarning) as caught:
            sums = [mixed(x, x.copy()), mixed(x, x)]
        assert _core.compile_count() == expected_compiles
        outcomes.append((sums, x.tolist(), str(caught[0].message), capsys.readouterr().out))
    assert outcomes[0] == outcomes[1]
    assert sums[0] != sums[1]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut in the checksum": lambda data: data[:20],
    "cut short": lambda data: data[:-1],
    "lengthened": lambda data: data + b"\0",
    "one bit flipped": lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_replaced(folder, damage):
    compiles(folder)
    (entry,) = entries(folder)
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    assert compiles(folder)
    assert not compiles(folder)


@pytest.mark.parametrize("impostor", ["another entry", "a link", "a pipe", "a shared file"])
def test_only_our_own_file_is_an_entry(folder, impostor):
    compiles(folder, 2)
    (entry,) = entries(folder)
    aside = entry.rename(folder / "aside")
    if impostor == "another entry":
        compiles(folder, 3)
        shutil.copy(entries(folder)[0], entry)
    elif impostor == "a link":
        entry.symlink_to(aside)
    elif impostor == "a pipe":
        os.mkfifo(entry)
    else:
        aside.rename(entry).chmod(0o666)
    assert compiles(folder, 2)
    assert not compiles(folder, 2)


def test_the_folder_and_its_files_are_private(folder):
    before = os.umask(0)
    try:
        compiles(folder)
    finally:
        os.umask(before)
    for path in (folder.parent, folder, *folder.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize("mode", [0o777, 0o770, 0o1707], ids=oct)
def test_a_folder_that_others_can_write_is_refused(folder, mode):
    compiles(folder)
    folder.chmod(mode)
    for factor in (2, 3):
        with pytest.warns(lw.LanewiseWarning, match="can be written by others"):
            assert compiles(folder, factor)
    assert len(entries(folder)) == 1


def test_a_folder_that_cannot_be_made_is_only_reported(folder):
    folder.parent.write_text("a file")
    assert compiles(folder)
    assert "not in the disk cache: its folder cannot be opened" in scale.report()


def test_the_entries_used_longest_ago_make_room(folder):
    compiles(folder, 2)
    limit = 6 * _core.DiskCache(folder, 0).usage()[1]
    for factor in range(3, 15):
        for age, entry in enumerate(sorted(entries(folder), key=os.path.getmtime)):
            os.utime(entry, (age, age))  # The clock of a file system may be coarse.
        assert not compiles(folder, 2)
        assert compiles(folder, factor, offline_cache_max_size_of_files=limit)
        assert sum(entry.stat().st_size for entry in entries(folder)) <= limit
    assert not compiles(folder, 14)
    assert compiles(folder, 3)


def test_nothing_is_kept_when_it_is_off_or_too_small(folder):
    assert compiles(folder, offline_cache=False)
    assert compiles(folder, offline_cache_max_size_of_files=100)
    assert "larger than the whole cache" in scale.report()
    assert not folder.exists()


def test_a_dump_bypasses_it(folder, monkeypatch, capfd):
    compiles(folder)
    monkeypatch.setenv("LANEWISE_DUMP", "vectorize")
    assert compiles(folder)
    assert "// ---- vectorize" in capfd.readouterr().err


def test_processes_share_the_default_folder_and_the_commands_manage_it(tmp_path):
    own = {"XDG_CACHE_HOME": str(tmp_path), "LANEWISE_OFFLINE_CACHE": "1"}
    environment = {k: v for k, v in os.environ.items() if "OFFLINE_CACHE" not in k} | own

    def launch(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    def output(process):
        text, _ = process.communicate()
        assert process.returncode == 0
        return text

    for process in [launch("-c", PROGRAM) for _ in range(8)]:
        assert output(process).startswith("14850 ")
    assert "loaded from the disk cache" in output(launch("-c", PROGRAM))
    folder = tmp_path / "lanewise"
    assert f"{folder}\nKernels: 1\n" in output(launch("-m", "lanewise", "cache", "info"))

    (entry,) = entries(folder)
    entry.with_name(entry.name + ".0123abcd").write_text("left by a writer that was killed")
    (folder / "notes.txt").write_text("the user's")
    assert "Removed 1 " in output(launch("-m", "lanewise", "cache", "clear"))
    assert os.listdir(folder) == ["notes.txt"]
