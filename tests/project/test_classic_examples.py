"""The classic programs, at small sizes, against NumPy and against the laws that they simulate."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

CLASSIC = Path(__file__).resolve().parents[2] / "examples" / "classic"


@pytest.fixture
def example(module, device):
    """As `module`, with Lanewise started on each kind of device."""
    return module


def test_snow_flies_freely_and_is_then_packed_by_the_floor(example):
    mpm = example("mpm_snow")
    start = mpm.snowball(16)
    snow = mpm.Snow(16, start)
    for _ in range(2):
        snow.step()
    flight = np.array(mpm.THROW) - (0, 2 * snow.dt * mpm.GRAVITY, 0)
    assert_allclose(snow.particles.velocity.to_numpy().mean(axis=0), flight, atol=1e-4)
    assert snow.mass.to_numpy().sum() == pytest.approx(len(start), rel=1e-5)

    for _ in range(150):
        snow.step()
    particles = snow.particles.to_numpy()
    stretches = np.linalg.svd(particles["deformation"], compute_uv=False)
    assert stretches.min() > mpm.LEAST_STRETCH - 1e-4
    assert stretches.max() < mpm.MOST_STRETCH + 1e-4
    assert particles["packing"].min() < 0.9
    assert particles["position"][:, 1].min() > 1 / 16
    assert particles["velocity"][:, 0].mean() == pytest.approx(mpm.THROW[0], abs=1e-3)


def test_stable_fluid_carries_dye_and_loses_its_divergence(example):
    fluids = example("stable_fluids")
    rng = np.random.default_rng(0)
    velocity, dye = fluids.DoubleBuffer(2, 12), fluids.DoubleBuffer(3, 12)
    colors = rng.random((12, 12, 3), np.float32)
    dye.now.from_numpy(colors)
    velocity.now.from_numpy(np.tile(np.float32([2, -0.5]), (12, 12, 1)))
    fluids.advect(velocity.now, dye.now, velocity.next, dye.next)
    moved = np.roll(colors, 2, axis=0)
    assert_allclose(dye.next.to_numpy(), (moved + np.roll(moved, -1, axis=1)) / 2, atol=1e-6)

    def divergence_and_curl():
        u, v = np.moveaxis(velocity.now.to_numpy(), -1, 0)
        curl = v - np.roll(v, 1, axis=0) - u + np.roll(u, 1, axis=1)
        return np.roll(u, -1, axis=0) - u + np.roll(v, -1, axis=1) - v, curl

    velocity.now.from_numpy(rng.random((12, 12, 2), np.float32))
    _, curl = divergence_and_curl()
    fluids.Projection(12).apply(velocity.now)
    assert_allclose(divergence_and_curl(), (0 * curl, curl), atol=1e-3)


def test_position_based_fluid_finds_its_neighbours_and_its_level(example):
    pbf = example("position_based_fluid")
    fluid = pbf.Fluid(pbf.dam(10), 10)
    for _ in range(400):
        fluid.step()
    fluid.find_neighbours()
    x = fluid.position.to_numpy()
    squared = ((x - x[:, None]) ** 2).sum(axis=-1)
    is_near = (squared < 1) & ~np.eye(len(x), dtype=bool)
    for near, row, count in zip(
        is_near, fluid.neighbours.to_numpy(), fluid.neighbour_count.to_numpy(), strict=True
    ):
        assert_array_equal(np.sort(row[:count]), np.flatnonzero(near))
    density = 4 / np.pi * (np.maximum(1 - squared, 0) ** 3).sum(axis=1)
    assert np.median(density) == pytest.approx(pbf.REST_DENSITY, rel=0.1)
    assert x[:, 0].mean() == pytest.approx(5, abs=0.7)


def test_fem_forces_are_the_energys_gradient_and_the_beam_droops(example):
    fem = example("fem_beam")
    rest, corners = fem.beam(1)
    solid = fem.Solid(rest, corners)

    def energy(x):
        edges, rest_edges = (p[corners[:, 1:]] - p[corners[:, :1]] for p in (x, rest.astype(float)))
        f = np.linalg.solve(rest_edges, edges)
        swell = np.log(np.linalg.det(f))
        density = fem.MU * ((f**2).sum(axis=(1, 2)) / 2 - 1 - swell) + fem.LAMBDA / 2 * swell**2
        return density @ np.linalg.det(rest_edges) / 2

    for _ in range(100):
        solid.gather_forces()
        solid.move(1e-3)
    fallen = solid.position.to_numpy() - rest
    assert_array_equal(fallen[:2], 0)
    free_fall = -fem.GRAVITY * 0.1**2 / 2
    assert 1 < fallen[-1, 1] / free_fall < 1.5, "the tip of a hinged rod falls 1.5 times as fast"

    x = rest + np.random.default_rng(0).uniform(-0.01, 0.01, rest.shape)
    solid.position.from_numpy(x.astype(np.float32))
    solid.gather_forces()
    nudges = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    slopes = [(energy(x + nudge) - energy(x - nudge)) / 2e-6 for nudge in nudges]
    assert solid.elastic_energy() == pytest.approx(energy(x), rel=1e-3)
    assert_allclose(-solid.nodes.force.to_numpy().ravel(), slopes, atol=2e-3)


def test_cloth_comes_to_hang_on_the_ball_without_tearing(example):
    cloth = example("cloth")
    x = cloth.simulate(size=13, steps=300)["position"]
    distance = np.linalg.norm(x - cloth.BALL_CENTER, axis=-1)
    assert distance.min() == pytest.approx(cloth.BALL_RADIUS, abs=1e-5)
    assert x[6, 6, 1] == pytest.approx(0.7, abs=0.02)
    assert x[0, 0, 1] < 0.5
    for axis in (0, 1):
        assert_allclose(np.linalg.norm(np.diff(x, axis=axis), axis=-1), cloth.WIDTH / 12, rtol=0.1)


def test_multigrid_solves_poissons_equation_in_a_few_iterations(example):
    multigrid = example("multigrid_cg")
    results = multigrid.simulate(size=16, iterations=7)
    second = 2 * np.eye(16) - np.eye(16, k=1) - np.eye(16, k=-1)
    second[0, 0] = second[-1, -1] = 3
    x = results["potential"]
    laplacian = sum(np.moveaxis(np.tensordot(second, x, (1, axis)), 0, axis) for axis in range(3))
    sources = multigrid.charges(16)
    assert_allclose(laplacian, sources, atol=1e-5 * sources.max())
    assert results["residuals"][-1] < 1e-5


def test_path_tracer_sees_what_brute_force_sees(example):
    tracer = example("path_tracer")
    spheres = tracer.marbles(30)
    # With black marbles on a white mirror under a white sky, a pixel is lit unless it sees one.
    spheres["color"][:] = 0
    spheres["color"][0], spheres["gloss"][0] = 1, 1
    image = np.zeros((27, 48, 3), np.float32)
    tracer.Scene(spheres, horizon=(1, 1, 1), zenith=(1, 1, 1)).render(image, 16)

    def first_hit(origin, direction):
        offset = spheres["center"] - origin[..., None, :]
        nearest = (offset * direction[..., None, :]).sum(axis=-1)
        squared = spheres["radius"] ** 2 - (offset**2).sum(axis=-1) + nearest**2
        distance = np.where((squared > 0) & (nearest > 0), nearest - np.sqrt(abs(squared)), 1e9)
        return np.where(distance.min(axis=-1) < 1e9, distance.argmin(axis=-1), -1), distance.min(-1)

    row, column = (np.mgrid[: 27 * 3, : 48 * 3] + 0.5) / 3
    direction = np.stack([column / 48 - 0.5, (13.5 - row) / 48 - 0.2, 0 * row - 1.2], axis=-1)
    direction /= np.linalg.norm(direction, axis=-1, keepdims=True)
    hit, distance = first_hit(np.array(tracer.EYE), direction)
    point = tracer.EYE + distance[..., None] * direction
    normal = (point - spheres["center"][0]) / spheres["radius"][0]
    mirrored = direction - 2 * (direction * normal).sum(axis=-1, keepdims=True) * normal
    is_lit = (hit < 0) | ((hit == 0) & (first_hit(point, mirrored)[0] <= 0))
    expected = is_lit.reshape(27, 3, 48, 3).mean(axis=(1, 3))
    assert 0.2 < expected.mean() < 0.8
    assert np.abs(image[..., 0] ** 2 - expected).mean() < 0.02


def test_lattice_boltzmann_keeps_its_mass_and_finds_poiseuille_flow(example):
    lbm = example("lattice_boltzmann")
    channel = lbm.Channel(lbm.walls(3, 13), viscosity=0.15, force=2e-4, speed=0.0)
    for _ in range(800):
        channel.step()
    y = np.arange(11) + 0.5
    flow = channel.velocity.to_numpy()[:, 1:-1]
    assert_allclose(flow[..., 0], [2e-4 / (2 * 0.15) * y * (11 - y)] * 3, atol=1e-4)
    assert_allclose(flow[..., 1], 0, atol=1e-6)
    assert channel.density.to_numpy()[:, 1:-1].mean() == pytest.approx(1, abs=1e-4)


def test_marching_squares_close_a_circle(example):
    squares = example("marching_squares")
    contour = squares.Contour(37)
    contour.add_blob(squares.vec3(0.5, 0.45, 0.3))
    start, end = np.moveaxis(contour.trace(1.0) - (0.5, 0.45), 1, 0)
    assert_allclose(np.linalg.norm(start, axis=1), 0.3, atol=2e-3)
    assert np.linalg.norm(start - end[:, None], axis=-1).min(axis=1).max() < 1e-6
    area = (start[:, 0] * end[:, 1] - start[:, 1] * end[:, 0]).sum() / 2
    assert area == pytest.approx(np.pi * 0.3**2, rel=1e-2)


def test_articulated_bodies_swing_as_a_pendulum_and_keep_their_energy(example):
    bodies = example("articulated_bodies")
    angles = np.linspace(-1, 1, 19)[None]
    state = bodies.at_rest(angles)
    bodies.step(bodies.robot(1), state)
    gain = -bodies.GRAVITY * 0.6 * np.sin(angles) / (0.005 + 0.6**2)
    assert_allclose(state.joints.speed.to_numpy() / bodies.DT, gain, atol=1e-4)

    model, state = bodies.robot(5), bodies.at_rest(np.random.default_rng(0).uniform(-1, 1, (5, 19)))
    mass, moment, center = (a.to_numpy() for a in (model.mass, model.moment, model.center))

    def energies_after(steps):
        for _ in range(steps):
            bodies.step(model, state)
        links = state.links
        x = links.position.to_numpy() + np.einsum("leij,lj->lei", links.rotation.to_numpy(), center)
        spin, drift = np.split(links.velocity.to_numpy(), 2, axis=-1)
        v = drift + np.cross(spin, x)
        kinetic = (mass @ (v**2).sum(axis=-1) + moment @ (spin**2).sum(axis=-1)) / 2
        return kinetic, bodies.GRAVITY * mass @ x[..., 1]

    _, at_first = energies_after(1)
    kinetic, potential = energies_after(200)
    assert kinetic.min() > 0.05
    assert_allclose(kinetic, at_first - potential, rtol=0.03)


def test_an_example_runs_as_a_program(tmp_path):
    options = ["--size", "32", "--levels", "2", "--output", tmp_path / "out" / "outline.png"]
    command = [sys.executable, "-B", CLASSIC / "marching_squares.py", *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    with Image.open(options[-1]) as image:
        assert 0 < np.asarray(image).mean() < 30
