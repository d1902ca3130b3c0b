"""Runs kernels as plain Python, for `arch=lw.python`.

A kernel is Python already, apart from a few rules: loops over arrays give indices, vectors are
copied on assignment, and atomics take a place rather than a value. `rewrite` patches just those
into a function's syntax tree, keeping every line where it is, so a debugger sees the user's code.
"""
