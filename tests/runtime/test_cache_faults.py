"""The disk cache when writes fail, writers die or race, and programs change between runs."""

import mmap
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

import lanewise as lw
from lanewise import _core

from .test_disk_cache import compiles, entries, scale, start

PRELUDE = """
    import os, resource, signal, sys, warnings

    warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork with threads.
    sys.dont_write_bytecode = True
    FOLDER = os.path.join(os.path.dirname(__file__), "cache")

    @lw.kernel
    def times(x: int, factor: lw.template()) -> int:
        return x * factor

    def start(folder=FOLDER, **options):
        lw.init(offline_cache=True, offline_cache_file_path=folder, **options)

    def limit_files(size):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


def test_a_full_disk_is_only_reported(run, folder):
    output = run("""
        start()
        limit_files(100)
        print(times(3, 2), "its folder cannot be written" in times.report(), os.listdir(FOLDER))
        limit_files(resource.RLIM_INFINITY)
        print(times(3, 5))
    """)
    assert output == "6 True []\n15\n"
    assert len(entries(folder)) == 1


def test_a_read_only_folder_is_still_read(run):
    output = run("""
        import shutil, tempfile

        times(1, 1), times.report()  # Imports what another user might not be able to read.
        if os.geteuid() == 0:  # Permissions do not bind root.
            os.seteuid(65534)
        folder = tempfile.mkdtemp(dir="/tmp")
        start(folder)
        times(3, 2)
        os.chmod(folder, 0o500)
        start(folder)
        print(times(3, 2), times(3, 5), lw._core.compile_count())
        print("its folder cannot be written" in times.report())
        os.chmod(folder, 0o700)
        shutil.rmtree(folder)
    """)
    assert output == "6 15 1\nTrue\n"


def test_a_writer_that_is_killed_leaves_no_entry(run, folder):
    # The system kills it once 100 bytes of the entry are written.
    program = """
        start()
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        limit_files({})
        print(times(3, 2), lw._core.compile_count())
    """
    run(program.format(100), status=-signal.SIGXFSZ)
    (draft,) = folder.iterdir()
    assert (draft.stat().st_size, entries(folder)) == (100, [])
    assert run(program.format(10**6)) == "6 1\n"
    assert len(entries(folder)) == 1


def test_eight_processes_write_read_and_evict_at_once(run, folder):
    output = run("""
        import random

        def work(seed):
            for _ in range(3):
                start(offline_cache_max_size_of_files=6 * 4096)
                for factor in random.Random(seed).sample(range(2, 12), 5):
                    assert times(3, factor) == 3 * factor

        times(1, 1)
        for seed in range(8):
            if os.fork() == 0:
                work(seed)
                os._exit(0)
        print([os.wait()[1] for _ in range(8)])
    """)
    assert output == f"{[0] * 8}\n"
    assert 0 < len(entries(folder)) <= 6 + 8  # Each may add one while another counts.
    assert len(os.listdir(folder)) == len(entries(folder)) + 1


@pytest.mark.parametrize("harm", ["deleted", "a folder for an entry", "a folder for the ledger"])
def test_the_folder_may_be_harmed_while_it_is_in_use(folder, harm):
    compiles(folder)
    (entry,) = entries(folder)
    if harm == "deleted":
        shutil.rmtree(folder)
    else:
        victim = entry if harm == "a folder for an entry" else folder / "ledger.lwcache"
        victim.unlink()
        victim.mkdir()
    scale(lw.ndarray(float, 4), 3)
    assert compiles(folder, 2) == (harm != "a folder for the ledger")
    assert not compiles(folder, 3)


def test_a_folder_that_becomes_public_is_refused_from_then_on(folder):
    compiles(folder)
    start(folder)
    folder.chmod(0o777)
    scale(lw.ndarray(float, 4), 2)
    assert _core.compile_count() == 1
    assert "can be written by others" in scale.report()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_folder_is_refused(folder):
    compiles(folder)
    os.chown(folder, 65534, -1)
    with pytest.warns(lw.LanewiseWarning, match="belongs to another user"):
        assert compiles(folder)


def test_a_rerun_sees_an_edited_helper_and_an_edited_constant(run, tmp_path):
    program = """
        import helpers

        @lw.kernel
        def apply(x: int) -> int:
            return helpers.amplify(x)

        start()
        print(apply(5), lw._core.compile_count())
    """
    outputs = []
    for gain, sign in [(2, "*"), (3, "*"), (3, "+"), (2, "*")]:
        source = f"GAIN = {gain}\n@lw.func\ndef amplify(x):\n    return x {sign} GAIN\n"
        (tmp_path / "helpers.py").write_text("import lanewise as lw\n" + source)
        os.utime(tmp_path / "helpers.py", (0, 0))  # Neither its time nor its size tells.
        outputs.append(run(program).strip())
    assert outputs == ["10 1", "15 1", "8 1", "10 0"]


def test_another_build_of_lanewise_finds_no_entry(run, tmp_path, monkeypatch):
    program = "start(); print(times(3, 2), lw._core.compile_count())"
    copy = shutil.copytree(Path(lw.__file__).parent, tmp_path / "other/lanewise")
    assert run(program) == "6 1\n"
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    assert run(program) == "6 0\n"

    extension = copy / Path(_core.__file__).name
    with extension.open("r+b") as file, mmap.mmap(file.fileno(), 0) as binary:
        # The head of an ELF note: the sizes of its name and contents, NT_GNU_BUILD_ID, the name.
        build_id = re.search(rb"\x04\0\0\0.\0\0\0\x03\0\0\0GNU\0", binary).end()
        binary[build_id] ^= 1
    assert run(program) == "6 1\n"
    extension.unlink()  # It is large, and pytest keeps its folders.
