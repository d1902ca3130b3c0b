"""Starting CUDA, threads, forks and exits."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cuda_support import VALUES, Array, double, ndarray_of, run_program
from numpy.testing import assert_array_equal

import lanewise as lw
from lanewise import _cuda


def test_without_a_gpu_the_cpu_runs_with_a_warning(tmp_path):
    program = """
        lw.init(arch=lw.gpu)
        print(lw.cfg.arch is lw.cpu)
        lw.init(arch=lw.cuda, enable_fallback=False)
    """
    done = run_program(program, tmp_path, simulated=False, CUDA_VISIBLE_DEVICES="")
    assert done.stdout == "True\n"
    assert "so it uses the CPU: NVIDIA's driver" in done.stderr
    assert "LanewiseRuntimeError: Lanewise cannot run on cuda: NVIDIA's driver" in done.stderr


def test_a_device_capsule_is_refused_without_a_driver(tmp_path):
    program = """
        tensor = arrays.MANAGED[False]()
        tensor.tensor = arrays.Tensor(data=256, device_type=2, bits=32, lanes=1)
        lw.from_dlpack(arrays._new_capsule(ctypes.addressof(tensor), arrays.NAMES[False], None))
    """
    done = run_program(program, tmp_path, simulated=False, CUDA_VISIBLE_DEVICES="")
    assert "RuntimeError: the array is in CUDA memory, but there is no CUDA driver" in done.stderr


def test_an_order_of_atomics_cannot_be_promised(cuda):
    with pytest.raises(ValueError, match="deterministic"):
        cuda.init(deterministic=True)


def test_threads_share_the_gpu(cuda):
    @lw.kernel
    def total(x: Array) -> int:
        result = 0
        for i in x:
            result += x[i]
        return result

    def work(k):
        x = ndarray_of(VALUES * k)
        for _ in range(5):
            double(x)
        return total(x)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [32 * 78 * k for k in range(16)]


def test_the_callers_context_is_left_as_it_was(sim):
    def use():
        x = ndarray_of(VALUES)
        double(x)
        assert x[1] == 4
        return sim.get("cuCtxGetCurrent")

    assert use() == 0
    with sim.context(device=1):
        assert use() == sim.primary_context(1)


def test_more_arguments_than_parameters_hold(cuda):
    fields = [lw.field(lw.i32, 2) for _ in range(520)]

    @lw.kernel
    def number():
        for i in range(2):
            for k in lw.static(range(len(fields))):
                fields[k][i] = k + i

    with pytest.warns(lw.LanewiseWarning, match="unroll"):
        number()
    assert [x[1] for x in fields] == list(range(1, 521))


def test_recursion_gets_its_stack(sim):
    @lw.real_func
    def depth(n: int) -> int:
        if n == 0:
            return 0
        return 1 + depth(n - 1) % 1000

    @lw.kernel
    def measure(x: Array):
        for i in x:
            x[i] = depth(x[i] + 1)

    x = ndarray_of(VALUES)
    measure(x)
    assert_array_equal(x.to_numpy(), VALUES + 1)
    with sim.context():
        assert sim.get("cuCtxGetLimit", 0) >= 16 << 10


def test_a_loop_longer_than_the_grid(cuda):
    values = np.arange(100_003, dtype=np.int32)
    x = ndarray_of(values)
    double(x)
    assert_array_equal(x.to_numpy(), 2 * values)


def test_a_card_without_memory_pools(sim, tmp_path):
    program = """
        driver.configure(memory_pools=0)
        lw.init(arch=lw.cuda)
        x = lw.field(lw.i32, (3, 4), order="ji")
        x.from_numpy(VALUES.reshape(3, 4))
        print(x[1, 2])
    """
    done = run_program(program, tmp_path)
    assert (done.stdout, done.stderr) == ("7\n", "")


def test_a_forked_child_is_told_to_spawn_and_can_use_the_cpu(cuda, tmp_path):
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        lw.init(arch=lw.cuda)
        x = ndarray_of(VALUES)
        double(x)
        if os.fork() == 0:
            for use in (x.to_numpy, lambda: double(x), lw.sync, lambda: lw.init(arch=lw.cuda)):
                try:
                    use()
                except RuntimeError as error:
                    print("spawn" in str(error))
            lw.init(arch=lw.cpu)
            y = VALUES.copy()
            double(y)
            print(y[0])
            sys.exit()
        print(os.wait()[1], x[0])
    """
    done = run_program(program, tmp_path, simulated=cuda.simulated)
    assert (done.stdout, done.stderr) == ("True\n" * 4 + "2\n0 2\n", "")


def test_an_exit_reports_pending_faults_and_is_otherwise_quiet(cuda, tmp_path):
    program = """
        lw.init(arch=lw.cuda)
        x, stream = ndarray_of(VALUES), lw.create_stream()
        kept = x.__dlpack__(), lw.from_dlpack(x.__dlpack__())
        add_to(x, ndarray_of(VALUES[:3]), qd_stream=stream)
        sys.exit(3)
    """
    done = run_program(program, tmp_path, simulated=cuda.simulated)
    assert done.returncode == 3
    assert "OutOfBoundsWarning" in done.stderr
    assert len(done.stderr.splitlines()) <= 2


@pytest.mark.unsanitized  # It crashes on purpose.
def test_the_stand_in_catches_a_host_read_of_device_memory(sim, tmp_path):
    program = """
        class Mislabelled(arrays.DlpackArray):
            def __dlpack_device__(self):
                return 1, 0

        lw.init(arch=lw.cpu)
        double(Mislabelled(VALUES))
    """
    assert run_program(program, tmp_path).returncode == -signal.SIGSEGV


def test_libdevice_is_found_under_cuda_home(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuda.pathfinder", None)
    library = tmp_path / "nvvm/libdevice/libdevice.10.bc"
    library.parent.mkdir(parents=True)
    library.touch()
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert _cuda.find_libdevice() == str(library)
