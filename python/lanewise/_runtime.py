"""Starting and stopping Lanewise."""

from __future__ import annotations

import atexit
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from lanewise import _archs, _cache, _config, _core, _cores, _cuda, _logging
from lanewise._archs import Arch
from lanewise._config import Config
from lanewise._errors import LanewiseRuntimeError, LanewiseWarning
from lanewise._lang import dtypes
from lanewise._lang.dtypes import DType

VERSION = (0, 1, 0)

config: Config | None = None
after_reset: list[Callable[[], object]] = []

# Reentrant, because a reset frees objects whose finalisers may use Lanewise.
_lock = threading.RLock()


def _replace_lock() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_replace_lock)
atexit.register(_core.deliver_last_news)


def init(
    arch: Arch | Sequence[Arch] | None = None,
    default_fp: DType | type[float] | None = None,
    default_ip: DType | type[int] | None = None,
    enable_fallback: bool = True,
    require_version: str | None = None,
    **options: Any,
) -> None:
    """Reset Lanewise and start it with these options. A call that raises changes nothing.

    An option that is not given comes from the variable ``LANEWISE_<OPTION>``, ``QD_<OPTION>`` or
    ``TI_<OPTION>``, if one is set. ``LANEWISE_ARCH`` and the like override even `arch`.

    Args:
        arch: Where kernels run, or a list in which the first that is usable wins.
        default_fp: What `float` means in kernels: `f32` (the default), `f64` or `f16`.
        default_ip: What `int` means in kernels, and the type of indices: `i32` or `i64`.
        enable_fallback: Whether to warn and use the CPU if no `arch` is usable.
        require_version: The oldest release that the program accepts, such as ``"0.1"``.
        **options: ``debug``, ``check_out_of_bound``, ``fast_math``, ``random_seed``,
            ``cpu_max_num_threads``, ``simd_width``, ``device`` and others: see docs/runtime.md.

    Raises:
        KeyError: If an option is unknown.
        ValueError: If an option cannot have the value given.
        RuntimeError: If no `arch` is usable and `enable_fallback` is false, or if this release
            does not satisfy `require_version`.

    Example:
        >>> lw.init(arch=lw.cpu, default_fp=lw.f64)
        >>> lw.cfg.default_fp
        f64
    """
    if require_version is not None:
        check_version(require_version, "Lanewise", VERSION)
    chosen = _config.read_options({"default_fp": default_fp, "default_ip": default_ip, **options})
    chosen.setdefault("cpu_max_num_threads", _cores.own_cores())
    chosen["arch"] = _choose_arch(arch, enable_fallback)
    new = Config(**chosen)
    if new.arch is _archs.cuda:
        _check_gpu(new)
    disk_cache = _cache.for_session(new)
    with _lock:
        reset()
        _start(new, disk_cache)


def reset() -> None:
    """Free every field, ndarray and compiled kernel.

    Kernels compile again at their next call. Using a field or ndarray made before the reset raises
    `RuntimeError`.
    """
    global config
    with _lock:
        try:
            _core.deliver_last_news()
        finally:
            if config is not None and config.kernel_profiler:
                _core.time_launches(None)
            config = None
            _core.reset()
            dtypes.set_defaults(Config.default_fp, Config.default_ip)
            for callback in list(after_reset):
                callback()


def sync() -> None:
    """Wait for every kernel that was launched, and report what they printed and any faults.

    On the CPU, a kernel has done all that when it returns.
    """
    _core.synchronize()


def ensure_started() -> Config:
    """Start with the default options, unless Lanewise is running."""
    with _lock:
        while config is None or not _core.is_running():
            init()
        return config


def plain_kernel(kernel: Any) -> Any:
    """Return a function that runs a kernel as plain Python, or None if kernels are compiled."""
    if ensure_started().arch is not _archs.python:
        return None
    from lanewise._plain import calls

    return calls.kernel(kernel._definition)


def require_compiler(feature: str) -> None:
    """Refuse what plain Python cannot do."""
    if ensure_started().arch is _archs.python:
        raise NotImplementedError(f"{feature} need compiled kernels; arch=lw.python has none")


def _check_gpu(new: Config) -> None:
    if new.deterministic or new._interpret:
        option = "deterministic" if new.deterministic else "_interpret"
        raise ValueError(f"{option}=True works only with arch=lw.cpu")
    _core.describe_gpu(new.device)


def _start(new: Config, disk_cache: _core.DiskCache | None) -> None:
    global config
    is_gpu = new.arch is _archs.cuda
    if new.debug or new.check_out_of_bound:
        bounds = "raise"
    else:
        bounds = "guard" if new.check_out_of_bound is None else "unchecked"
    dtypes.set_defaults(new.default_fp, new.default_ip)
    _core.start(
        default_fp=new.default_fp._code,
        default_ip=new.default_ip._code,
        bounds=bounds,
        debug=new.debug,
        fast_math=new.fast_math,
        short_circuit_operators=new.short_circuit_operators,
        unrolling_limit=new.unrolling_limit,
        simd_width=new.simd_width or 0,
        always_vectorize=new._always_vectorize,
        interpret=new._interpret,
        # Only one thread fixes the order in which atomics land.
        thread_count=1 if new.deterministic else new.cpu_max_num_threads,
        random_seed=new.random_seed % 2**64,
        compile_threads=new.num_compile_threads or _cores.own_cores(),
        verify_passes=new._verify_passes,
        disk_cache=disk_cache,
        gpu=new.device if is_gpu else None,
        block_size=new.default_gpu_block_dim,
        libdevice=_cuda.find_libdevice() if is_gpu else "",
    )
    config = new
    if new.kernel_profiler:
        from lanewise import profiler

        profiler._start()
    if new.arch is _archs.python:
        from lanewise._plain import support

        support.generator.seed(new.random_seed)
    _logging.set_logging_level(new.log_level)
    _logging.logger.debug("Started on %s with %d threads", new.arch.name, new.cpu_max_num_threads)


def _choose_arch(arch: Arch | Sequence[Arch] | None, enable_fallback: bool) -> Arch:
    wanted = _archs.candidates(arch)
    if variable := _config.environment_variable("arch"):
        wanted = _archs.named(*variable)
    for candidate in wanted:
        if _archs.is_usable(candidate):
            return candidate
    problem = f"Lanewise cannot run on {' or '.join(item.name for item in wanted)}"
    reason = _archs.why_unusable(_archs.cuda if _archs.cuda in wanted else wanted[0])
    if not enable_fallback:
        raise LanewiseRuntimeError(f"{problem}: {reason}")
    warnings.warn(f"{problem}, so it uses the CPU: {reason}", LanewiseWarning, stacklevel=3)
    return _archs.cpu


def check_version(required: str, package: str, version: tuple[int, ...]) -> None:
    """Raise unless `version` has the major number of `required`, and is no older."""
    parts = str(required).split(".")[:3]
    if not all(part.isdecimal() for part in parts):
        raise ValueError(f'require_version must be like "0.1.0", not {required!r}')
    numbers = tuple(map(int, parts))
    if numbers[0] != version[0] or numbers > version:
        release = ".".join(map(str, version))
        raise LanewiseRuntimeError(f"the program needs {package} {required}, but this is {release}")
