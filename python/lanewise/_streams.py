"""Streams, on which launches can overlap, and events, which order them."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from lanewise import _archs, _core, _runtime
from lanewise._errors import LanewiseRuntimeError

_Native = TypeVar("_Native", _core.Stream, _core.Event)
_Self = TypeVar("_Self", bound="_Resource[Any]")


def _current_gpu() -> int | None:
    config = _runtime.ensure_started()
    return config.device if config.arch is _archs.cuda else None


class _Resource(Generic[_Native]):
    """Something of a GPU's. On the CPU, where a launch ends before it returns, it does nothing."""

    def __init__(self, kind: type[_Native]) -> None:
        self._gpu = _current_gpu()
        self._native: _Native | None = None if self._gpu is None else kind(self._gpu)
        self._is_destroyed = False

    def synchronize(self) -> None:
        """Wait for the work before this point, and report what it printed and any faults."""
        if native := self._checked():
            native.synchronize()

    def destroy(self) -> None:
        """Release it. Work that is queued still runs."""
        self._native = None
        self._is_destroyed = True

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def _checked(self) -> _Native | None:
        kind = type(self).__name__.lower()
        if self._is_destroyed:
            raise LanewiseRuntimeError(f"this {kind} has been destroyed")
        if self._gpu != _current_gpu():
            raise LanewiseRuntimeError(f"this {kind} was made before lw.init chose another device")
        return self._native


class Stream(_Resource[_core.Stream]):
    """A queue of launches. See `lw.create_stream`."""

    def __init__(self) -> None:
        super().__init__(_core.Stream)

    def __cuda_stream__(self) -> tuple[int, int]:
        native = self._checked()
        return 0, native.handle if native else 0


class Event(_Resource[_core.Event]):
    """A point in a stream's work. See `lw.create_event`."""

    def __init__(self) -> None:
        super().__init__(_core.Event)

    def record(self, qd_stream: Any = None) -> None:
        """Mark the work that a stream has been given so far; by default, the default stream's."""
        handle = handle_of(qd_stream)
        if native := self._checked():
            native.record(handle)

    def wait(self, qd_stream: Any = None) -> None:
        """Make a stream's later work wait for the last `record`. The host does not wait."""
        handle = handle_of(qd_stream)
        if native := self._checked():
            native.hold_back(handle)


def create_stream() -> Stream:
    """Return a stream, for a launch's ``qd_stream=``.

    Launches on different streams may overlap. Each stream is ordered with the default one.

    Example:
        >>> @lw.kernel
        ... def count(x: lw.types.ndarray()):
        ...     for i in x:
        ...         x[i] = i
        >>> x = lw.ndarray(lw.i32, 3)
        >>> with lw.create_stream() as stream:
        ...     count(x, qd_stream=stream)
        ...     stream.synchronize()
        >>> x.to_numpy().tolist()
        [0, 1, 2]
    """
    return Stream()


def create_event() -> Event:
    """Return an event, by which one stream, or the host, waits for another.

    Example:
        >>> with lw.create_stream() as a, lw.create_stream() as b, lw.create_event() as done:
        ...     done.record(a)
        ...     done.wait(b)
    """
    return Event()


def handle_of(stream: Any) -> int:
    """Return the driver's handle of a stream: ours, PyTorch's or CuPy's. `None` is the default."""
    if stream is None:
        return 0
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in ("cuda_stream", "ptr"):
        if type(stream).__name__.endswith("Stream") and hasattr(stream, name):
            return int(getattr(stream, name))
    raise TypeError(
        f"qd_stream takes a stream of Lanewise, PyTorch or CuPy, not {type(stream).__name__}"
    )
