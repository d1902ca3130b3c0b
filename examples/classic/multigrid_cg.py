"""Solve Poisson's equation in a cube by conjugate gradients, with a multigrid preconditioner.

The unknowns are at the cells' centres, and the solution is zero on the cube's faces.
"""

import numpy as np
from command import run, upright

import lanewise as lw

SMOOTHING_SWEEPS, COARSEST_SWEEPS = 2, 8


@lw.func
def stencil(x: lw.Template, cell):
    """Return the Laplacian's diagonal entry at a cell, and the sum of the cell's neighbours."""
    diagonal, around = 6.0, 0.0
    for axis, sign in lw.static([(axis, sign) for axis in range(3) for sign in (-1, 1)]):
        other = cell + sign * lw.Vector.unit(3, axis)
        if 0 <= other[axis] < x.shape[axis]:
            around += x[other]
        else:
            diagonal += 1  # Beyond a face lies the cell's mirror image, with the opposite sign.
    return diagonal, around


@lw.func
def laplacian(x: lw.Template, cell):
    diagonal, around = stencil(x, cell)
    return diagonal * x[cell] - around


@lw.kernel
def dot(a: lw.Template, b: lw.Template) -> float:
    total = lw.f64(0.0)
    for cell in lw.grouped(a):
        total += a[cell] * b[cell]
    return lw.cast(total, float)


@lw.data_oriented
class Solver:
    def __init__(self, size):
        self.levels = size.bit_length() - 2
        self.residuals = [lw.field(float) for _ in range(self.levels)]
        self.corrections = [lw.field(float) for _ in range(self.levels)]
        self.solution, self.direction, self.image = (lw.field(float) for _ in range(3))
        for level, pair in enumerate(zip(self.residuals, self.corrections)):
            lw.root.dense(lw.ijk, (size >> level) // 4).dense(lw.ijk, 4).place(*pair)
        lw.root.dense(lw.ijk, size).place(self.solution, self.direction, self.image)

    @lw.kernel
    def smooth(self, level: lw.Template, color: int):
        r, z = lw.static(self.residuals[level], self.corrections[level])
        for cell in lw.grouped(z):
            if cell.sum() % 2 == color:
                diagonal, around = stencil(z, cell)
                z[cell] = (r[cell] + around) / diagonal

    @lw.kernel
    def restrict(self, level: lw.Template):
        r, z = lw.static(self.residuals[level], self.corrections[level])
        self.residuals[level + 1].fill(0)
        for cell in lw.grouped(r):
            self.residuals[level + 1][cell // 2] += 0.5 * (r[cell] - laplacian(z, cell))

    @lw.kernel
    def prolong(self, level: lw.Template):
        for cell in lw.grouped(self.corrections[level]):
            self.corrections[level][cell] += self.corrections[level + 1][cell // 2]

    def cycle(self, level=0):
        """Estimate a level's correction. The way up mirrors the way down, as CG needs."""
        is_coarsest = level == self.levels - 1
        colors = [0, 1] * (COARSEST_SWEEPS if is_coarsest else SMOOTHING_SWEEPS)
        self.corrections[level].fill(0)
        for color in colors:
            self.smooth(level, color)
        if not is_coarsest:
            self.restrict(level)
            self.cycle(level + 1)
            self.prolong(level)
        for color in reversed(colors):
            self.smooth(level, color)

    @lw.kernel
    def turn(self, kept: float):
        for cell in lw.grouped(self.direction):
            self.direction[cell] = self.corrections[0][cell] + kept * self.direction[cell]
        for cell in lw.grouped(self.direction):
            self.image[cell] = laplacian(self.direction, cell)

    @lw.kernel
    def advance(self, distance: float):
        for cell in lw.grouped(self.solution):
            self.solution[cell] += distance * self.direction[cell]
            self.residuals[0][cell] -= distance * self.image[cell]

    def solve(self, sources, iterations):
        """Return the residual's norm after each iteration, as a share of the first one's."""
        r, z = self.residuals[0], self.corrections[0]
        r.from_numpy(sources)
        self.solution.fill(0)
        squares, previous = [dot(r, r)], np.inf
        while len(squares) <= iterations and squares[-1] > 1e-20 * squares[0]:
            self.cycle()
            progress = dot(r, z)
            self.turn(progress / previous)
            self.advance(progress / dot(self.direction, self.image))
            squares.append(dot(r, r))
            previous = progress
        return np.sqrt(np.array(squares) / squares[0])


def charges(size):
    """Return a positive and a negative cloud of charge."""
    x, y, z = (np.mgrid[:size, :size, :size] + 0.5) / size
    clouds = [np.exp(-80 * ((x - a) ** 2 + (y - a) ** 2 + (z - 0.5) ** 2)) for a in (0.35, 0.7)]
    return (1000 / size**2 * (clouds[0] - clouds[1])).astype(np.float32)


def simulate(size=128, iterations=8):
    """Find the potential of two charges on a grid with `size` cells along each side."""
    if size < 4 or size & (size - 1):
        raise ValueError("the size must be a power of two, and at least 4")
    solver = Solver(size)
    residuals = solver.solve(charges(size), iterations)
    potential = solver.solution.to_numpy()
    middle = upright(potential[:, :, size // 2, None]) / np.abs(potential).max()
    return {"potential": potential, "residuals": residuals, "image": 0.5 + middle * (0.5, 0, -0.5)}


if __name__ == "__main__":
    run(simulate)
