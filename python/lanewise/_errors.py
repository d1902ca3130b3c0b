"""The exceptions and warnings that Lanewise raises."""


class LanewiseCompilationError(Exception):
    """A kernel cannot be compiled. The message shows the source along the chain of funcs."""


class LanewiseSyntaxError(LanewiseCompilationError, SyntaxError):
    """A construct is not in the kernel language, or a kernel got the wrong argument list."""


class LanewiseNameError(LanewiseCompilationError, NameError):
    """A kernel uses a name that is not defined."""


class LanewiseTypeError(LanewiseCompilationError, TypeError):
    """An operation in a kernel does not apply to the types of its operands."""


class LanewiseIndexError(LanewiseCompilationError, IndexError):
    """A subscript in a kernel is known to be wrong at compile time."""


class LanewiseRuntimeError(RuntimeError):
    """A kernel cannot be launched or has failed, or an array cannot be used."""


class LanewiseAssertionError(LanewiseRuntimeError, AssertionError):
    """An ``assert`` or a bounds check has failed in a running kernel."""


class LanewiseRuntimeTypeError(LanewiseRuntimeError, TypeError):
    """An argument does not suit its parameter's annotation."""


class ScalarTypeError(LanewiseRuntimeTypeError, ValueError):
    """An ndarray has the wrong dtype: a `TypeError` in Taichi, and a `ValueError` for any array."""


class LanewiseWarning(UserWarning):
    """The base class of every warning from Lanewise."""


class OutOfBoundsWarning(LanewiseWarning):
    """A kernel indexed outside an array: the read gave zero, or the write was dropped."""


class PerformanceWarning(LanewiseWarning):
    """Something works, but far more slowly than it could."""
