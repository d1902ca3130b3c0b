"""The examples, at small sizes, against NumPy and against the laws that they simulate."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import lanewise as lw

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def default_backend():
    lw.init(arch=lw.cpu)


def run_example(name, *arguments, without=()):
    """Run an example as a program, in which the packages named by `without` cannot be imported."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({without!r})); import {name}; {name}.main()"
    )
    command = [sys.executable, "-B", "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=EXAMPLES, capture_output=True, text=True, timeout=300)


def test_png_holds_the_image(module, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    module("picture").save_png(tmp_path / "new" / "noise.png", pixels / 255)
    with Image.open(tmp_path / "new" / "noise.png") as image:
        assert_array_equal(np.asarray(image), pixels)


def test_fractal_orbits_match_numpy(module, backend):
    fractal = module("fractal")

    @lw.kernel
    def count_steps(points: lw.types.ndarray(fractal.vec2, 1), steps: lw.types.ndarray(lw.i32, 1)):
        for i in points:
            _z, _dz, steps[i] = fractal.orbit(points[i], 20)

    points = np.random.default_rng(0).uniform((-2, -1), (0.5, 1), (301, 2)).astype(np.float32)
    steps = np.zeros(len(points), np.int32)
    count_steps(points, steps)

    c = points @ (1, 1j)
    z, expected = np.zeros_like(c), np.zeros_like(steps)
    for _ in range(20):
        bounded = abs(z) < fractal.ESCAPE_RADIUS
        z[bounded] = z[bounded] ** 2 + c[bounded]
        expected += bounded
    assert_array_equal(steps, expected)


def test_fractal_is_dark_on_the_cardioid_and_lit_far_from_it(module, backend):
    image = module("fractal").render(37, 21, center=(0.0, 0.0), span=3.7, max_steps=50)
    y, x = np.mgrid[1:-1:21j, -1.8:1.8:37j]
    inside = abs(1 - np.sqrt(1 - 4 * (x + 1j * y))) < 0.8
    assert inside.sum() > 50
    assert image[inside].max() < 0.05
    assert image[x > 0.6].max(axis=-1).min() > 0.1


def test_nbody_matches_numpy(module, backend):
    nbody = module("nbody")
    position, velocity, image = nbody.simulate(53, 10, 48, 30)

    x, v, mass, _ = (a.astype(np.float64) for a in nbody.collision_course(53))
    for _ in range(10):
        x += 0.5 * nbody.TIME_STEP * v
        offset = x - x[:, None]
        pull = mass * ((offset**2).sum(axis=-1) + nbody.SOFTENING**2) ** -1.5
        v += nbody.TIME_STEP * np.einsum("ij,ijk->ik", pull, offset)
        x += 0.5 * nbody.TIME_STEP * v
    assert_allclose(position, x, atol=1e-4)
    assert_allclose(velocity, v, atol=1e-3)

    row, column = ((15, 24) + x[0, :2] * 48 / nbody.VIEW_WIDTH).astype(int)
    assert image[row, column].min() > 0.5, "a galaxy's core is bright"
    assert image[0, -1].max() < 0.1, "empty space is dark"


def test_nbody_conserves_angular_momentum(module, default_backend):
    nbody = module("nbody")
    x, v, mass, _ = nbody.collision_course(500)
    position, velocity, _ = nbody.simulate(500, 240, 48, 30)
    assert_allclose(mass @ np.cross(position, velocity), mass @ np.cross(x, v), atol=1e-3)


def test_sdf_rays_meet_the_floor_and_the_mirror_ball(module, backend):
    sdf = module("sdf_renderer")
    vectors = lw.types.ndarray(sdf.vec3, 1)

    @lw.kernel
    def drop(points: vectors, normals: vectors):
        for i in points:
            down = sdf.vec3(0.0, -1.0, 0.0)
            points[i] = points[i] + sdf.march(points[i], down) * down
            normals[i] = sdf.normal_at(points[i])

    center, radius = np.array([1.85, 0.55, 0.3]), 0.55
    offset = np.concatenate([np.linspace(-0.45, 0.45, 20), np.linspace(0.7, 2.0, 17)])
    points = (center + offset[:, None] * (1, 0, 0) + (0, 3, 0)).astype(np.float32)
    normals = np.zeros_like(points)
    drop(points, normals)

    assert_allclose(np.linalg.norm(points[:20] - center, axis=1), radius, atol=2e-3)
    assert_allclose(normals[:20], (points[:20] - center) / radius, atol=5e-3)
    assert_allclose(points[20:, 1], 0.0, atol=2e-3)
    assert_allclose(normals[20:] - (0, 1, 0), 0.0, atol=5e-3)


def test_sdf_picture_shows_each_material(module, backend):
    image = module("sdf_renderer").render(35, 20, samples=1)
    assert image.min() >= 0.0
    assert image.max() <= 1.0
    red, green, blue = np.moveaxis(image, -1, 0)
    assert (red > 2 * green)[12:, :12].sum() > 10, "the ring"
    assert ((red > green) & (green > 1.4 * blue))[:, 12:23].sum() > 10, "the gold lattice"
    assert (green > 1.5 * red)[:, 12:23].sum() > 5, "the pearl"
    assert (blue > 1.3 * red)[8:12, 26:].sum() > 2, "the sky in the mirror"


def test_mpm_drop_falls_freely(module, backend):
    mpm = module("mpm_fluid")
    tank = mpm.Tank(24, 40, 24)
    start = tank.water.position.to_numpy()
    tank.advance()
    drop = (start[:, 0] > 0.7) & (start[:, 1] > 0.55)
    assert drop.sum() > 100

    t, steps = mpm.FRAME_SECONDS, tank.steps_per_frame
    fall = 0.5 * mpm.GRAVITY * t**2 * (1 + 1 / steps)
    velocity = tank.water.velocity.to_numpy()[drop].mean(axis=0)
    displacement = (tank.water.position.to_numpy() - start)[drop].mean(axis=0)
    assert_allclose(velocity, (0, -mpm.GRAVITY * t), atol=1e-5)
    assert_allclose(displacement, (0, -fall), atol=1e-6)
    grid_mass = tank.grid.to_numpy()[..., 2].sum(dtype=np.float64)
    assert grid_mass == pytest.approx(len(start), rel=1e-5)

    image = tank.picture()
    assert_allclose(image[2, 2], mpm.BACKDROP, atol=0.02)
    assert image[20, 3].argmax() == 2, "the left column is blue"
    assert image[20, 36].argmax() == 0, "the right column is red"


def test_mpm_water_keeps_its_volume_and_loses_energy(module, default_backend):
    mpm = module("mpm_fluid")
    cells = 30
    start = mpm.pour(cells).position.to_numpy()
    position, velocity, _ = mpm.simulate(cells, 300, 40, 24)

    wall = mpm.WALL / cells
    assert (position >= wall - 1e-6).all()
    assert (position <= np.array([mpm.TANK_WIDTH, 1.0]) - wall + 1e-6).all()
    area = len(position) / (mpm.PARTICLES_PER_CELL * cells**2)
    level = area / (mpm.TANK_WIDTH - 2 * wall)
    assert position[:, 1].mean() - wall == pytest.approx(level / 2, rel=0.15)
    energy = mpm.GRAVITY * position[:, 1] + 0.5 * (velocity**2).sum(axis=1)
    assert energy.mean() < 0.7 * mpm.GRAVITY * start[:, 1].mean()


@pytest.mark.parametrize(
    ("name", "options"),
    [("fractal", ()), ("nbody", ("--bodies", 100, "--steps", 5)), ("sdf_renderer", ())],
)
def test_still_example_needs_only_numpy(name, options, tmp_path):
    output = tmp_path / "out" / "picture.png"
    size = ("--width", 64, "--height", 40)
    result = run_example(name, "--output", output, *size, *options, without=("PIL", "tqdm"))
    assert (result.returncode, result.stderr) == (0, "")
    with Image.open(output) as image:
        assert image.size == (64, 40)
        assert np.asarray(image).std() > 5


def test_demo_writes_an_animation_and_reports_its_speed(tmp_path):
    output = tmp_path / "out" / "fluid.gif"
    size = ("--width", 80, "--height", 48)
    result = run_example("mpm_fluid", "--output", output, *size, "--cells", 24, "--frames", 6)
    assert result.returncode == 0, result.stderr
    assert "6/6" in result.stderr
    assert "Warning" not in result.stderr
    assert "particle steps a second" in result.stdout
    with Image.open(output) as animation:
        assert (animation.size, animation.n_frames) == ((80, 48), 6)


def test_example_refuses_an_empty_picture():
    result = run_example("fractal", "--width", 0)
    assert result.returncode == 2
    assert "--width: must be at least 1" in result.stderr
