"""The programs of examples/classic, at their default sizes, for Lanewise and Quadrants alike.

A run is a stretch of the program's main loop, Python included, and the next run carries on from it.
"""

import sys
from pathlib import Path

import numpy as np

import lanewise as lw

from . import Case
from .lanewise_kernels import start

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples" / "classic"))

__all__ = ["start"]


def stepping(step, steps, *state):
    def run():
        for _ in range(steps):
            step()
        lw.sync()

    return Case(run, lambda: [array.to_numpy() for array in state])


def keeping_result(compute):
    outputs = []

    def run():
        outputs[:] = compute()

    return Case(run, lambda: outputs)


def mpm_snow(cells, steps):
    from mpm_snow import Snow, snowball

    snow = Snow(cells, snowball(cells))
    return stepping(snow.step, steps, snow.particles.position, snow.particles.velocity)


def stable_fluids(size, steps):
    from stable_fluids import Jets

    jets = Jets(size)
    run, *_ = stepping(jets.step, steps)
    return Case(run, lambda: [jets.velocity.now.to_numpy(), jets.dye.now.to_numpy()])


def position_based_fluid(cells, steps):
    from position_based_fluid import Fluid, dam

    fluid = Fluid(dam(cells), cells)
    return stepping(fluid.step, steps, fluid.position, fluid.velocity)


def fem_beam(rows, steps):
    from fem_beam import Solid, beam, time_step

    solid, dt = Solid(*beam(rows)), time_step(rows)
    return stepping(lambda: solid.step(dt), steps, solid.position, solid.nodes.velocity)


def cloth(size, steps):
    from cloth import Cloth

    sheet = Cloth(size)
    return stepping(sheet.step, steps, sheet.position, sheet.velocity)


def multigrid_cg(size, iterations):
    from multigrid_cg import Solver, charges

    solver, sources = Solver(size), charges(size)
    return keeping_result(lambda: (solver.solve(sources, iterations), solver.solution.to_numpy()))


def path_tracer(width, height, samples, spheres):
    from path_tracer import Scene, marbles

    scene, image = Scene(marbles(spheres)), np.zeros((height, width, 3), np.float32)
    return Case(lambda: scene.render(image, samples), lambda: [image])


def lattice_boltzmann(height, steps):
    from lattice_boltzmann import past_a_post

    channel = past_a_post(height)
    return stepping(channel.step, steps, channel.density, channel.velocity)


def marching_squares(size, levels):
    from marching_squares import Contour

    contour = Contour(size)
    return keeping_result(lambda: [contour.outline_blobs(levels)])


def articulated_bodies(links, envs, steps):
    from articulated_bodies import at_rest, robot, step

    model, state = robot(links), at_rest(np.random.default_rng(0).uniform(-1, 1, (links, envs)))
    return stepping(lambda: step(model, state), steps, state.joints.angle, state.joints.speed)
