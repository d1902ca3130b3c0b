"""Loops whose passes are whole sequences of parallel loops."""

from __future__ import annotations

from typing import Any, NoReturn

from lanewise._lang.roles import transparent


@transparent
class do_while:
    """As the test of a `while`: run the body, then again for as long as `flag` is not zero.

    Unlike those in any other `while`, the loops in the body stay parallel.

    Args:
        flag: A 0-D integer array, which the body updates.

    Example:
        >>> @lw.kernel(graph=True)
        ... def double(x: lw.types.ndarray(), steps: lw.types.ndarray()):
        ...     while lw.graph.do_while(steps):
        ...         for i in x:
        ...             x[i] *= 2
        ...         steps[None] -= 1
        >>> x = np.ones(2, np.int32)
        >>> double(x, np.array(3, np.int32))
        >>> x.tolist()
        [8, 8]
    """

    def __init__(self, flag: Any) -> None:
        self._flag = flag

    def __bool__(self) -> NoReturn:
        raise SyntaxError("do_while() must be the whole test of a `while` in a kernel")
