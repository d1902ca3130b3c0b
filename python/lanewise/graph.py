"""Control flow around the parallel loops of a kernel."""

from lanewise._lang.graph import do_while

__all__ = ["do_while"]
