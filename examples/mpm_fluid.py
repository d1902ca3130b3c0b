"""Break two dams of dyed water under a falling drop, and film the splash.

This is the moving least squares material point method (Hu and others, 2018). Particles carry the
water. In each step they hand their momentum to a grid, where gravity and the walls act on it, and
read their new velocity back. Lengths are in tank heights, and a particle's mass is 1.
"""

import time

import numpy as np
from options import command_line, positive
from picture import to_bytes
from PIL import Image
from tqdm import tqdm

import lanewise as lw
from lanewise.math import mat2, vec2, vec3, vec4

TANK_WIDTH = 5 / 3
GRAVITY = 6.0
SOUND_SPEED = 14.0
FRAME_SECONDS = 0.02
WALL = 2  # In cells.
PARTICLES_PER_CELL = 4
BACKDROP = (0.04, 0.06, 0.12)


class Water:
    """The particles, which start at rest."""

    def __init__(self, position, dye):
        count = len(position)
        self.position = lw.field(vec2, count)
        self.velocity = lw.field(vec2, count)
        self.velocity_gradient = lw.field(mat2, count)
        self.volume = lw.field(lw.f32, count)  # As a share of the volume at rest.
        self.dye = lw.field(vec3, count)
        self.position.from_numpy(position.astype(np.float32))
        self.volume.fill(1.0)
        self.dye.from_numpy(dye.astype(np.float32))


@lw.func
def neighbourhood(position, cells):
    """Return the first of a particle's 3 x 3 nodes, its offset from it, and their weights."""
    first = lw.cast(position * cells - 0.5, int)
    f = position * cells - first
    return first, f, [0.5 * (1.5 - f) ** 2, 0.75 - (f - 1.0) ** 2, 0.5 * (f - 0.5) ** 2]


@lw.func
def particles_to_grid(water: lw.Template, grid: lw.Template, dt):
    cells = lw.static(grid.shape[1])
    for i, j in grid:
        grid[i, j] = vec3(0.0)
    for p in water.position:
        first, f, weights = neighbourhood(water.position[p], cells)
        pressure = SOUND_SPEED**2 * max(1.0 - water.volume[p], 0.0)
        push = 4.0 * cells * dt * pressure * lw.Matrix.identity(lw.f32, 2)
        affine = water.velocity_gradient[p] / cells + push
        velocity = water.velocity[p]
        for i, j in lw.static(lw.ndrange(3, 3)):
            momentum = velocity + affine @ (vec2(i, j) - f)
            grid[first.x + i, first.y + j] += weights[i].x * weights[j].y * vec3(momentum, 1.0)


@lw.func
def update_grid(grid: lw.Template, dt):
    """Turn each node's (momentum, mass) into (velocity, mass). Water slips along the walls."""
    for i, j in grid:
        mass = grid[i, j].z
        if mass > 0.0:
            v = grid[i, j].xy / mass - vec2(0.0, GRAVITY * dt)
            if (i <= WALL and v.x < 0.0) or (i >= grid.shape[0] - WALL and v.x > 0.0):
                v.x = 0.0
            if (j <= WALL and v.y < 0.0) or (j >= grid.shape[1] - WALL and v.y > 0.0):
                v.y = 0.0
            grid[i, j] = vec3(v, mass)


@lw.func
def grid_to_particles(water: lw.Template, grid: lw.Template, dt):
    columns, cells = lw.static(grid.shape[0], grid.shape[1])
    for p in water.position:
        first, f, weights = neighbourhood(water.position[p], cells)
        mean = vec3(0.0)
        gradient = mat2(0.0)
        for i, j in lw.static(lw.ndrange(3, 3)):
            share = weights[i].x * weights[j].y * grid[first.x + i, first.y + j]
            mean += share
            gradient += 4.0 * cells * share.xy.outer_product(vec2(i, j) - f)
        moved = water.position[p] + dt * mean.xy
        far_corner = (vec2(columns, cells) - WALL) / cells
        water.position[p] = lw.math.clamp(moved, WALL / cells, far_corner)
        water.velocity[p] = mean.xy
        water.velocity_gradient[p] = gradient
        # Integrated volume drifts, so it is drawn towards what the mass nearby says it is.
        volume = water.volume[p] * (1.0 + dt * gradient.trace())
        volume = lw.math.mix(volume, PARTICLES_PER_CELL / mean.z, 4.0 * dt)
        water.volume[p] = min(volume, 1.05)


@lw.kernel
def step(water: lw.Template, grid: lw.Template, dt: float):
    particles_to_grid(water, grid, dt)
    update_grid(grid, dt)
    grid_to_particles(water, grid, dt)


@lw.func
def splat(water: lw.Template, grid: lw.Template, canvas: lw.Template):
    """Spread the particles over a canvas of (dye, depth), so that still water has depth 1."""
    height, width = lw.static(canvas.shape[0], canvas.shape[1])
    inside = vec2(grid.shape[0], grid.shape[1]) - 2 * WALL
    scale = vec2(width - 1, height - 1) / inside
    for row, column in canvas:
        canvas[row, column] = vec4(0.0)
    for p in water.position:
        spot = (water.position[p] * grid.shape[1] - WALL) * scale
        spot = lw.math.clamp(spot, 0.0, vec2(width, height) - 1.001)
        corner = lw.cast(spot, int)
        foam = lw.math.smoothstep(20.0, 160.0, water.velocity_gradient[p].norm())
        glow = 0.84 + 0.14 * min(water.velocity[p].norm(), 2.0)
        color = lw.math.mix(water.dye[p] * glow, vec3(1.0), 0.7 * foam)
        ink = vec4(color, 1.0) * (scale.x * scale.y / PARTICLES_PER_CELL)
        for i, j in lw.static(lw.ndrange(2, 2)):
            weight = 1.0 - abs(corner + vec2(i, j) - spot)
            canvas[height - 1 - corner.y - j, corner.x + i] += weight.x * weight.y * ink


@lw.func
def blur(source: lw.Template, target: lw.Template, down: lw.Template, right: lw.Template):
    for row, column in target:
        total = vec4(0.0)
        for k, weight in lw.static(enumerate((1, 6, 15, 20, 15, 6, 1))):
            i = min(max(row + (k - 3) * down, 0), source.shape[0] - 1)
            j = min(max(column + (k - 3) * right, 0), source.shape[1] - 1)
            total += weight / 64 * source[i, j]
        target[row, column] = total


@lw.kernel
def draw(
    water: lw.Template,
    grid: lw.Template,
    canvas: lw.Template,
    scratch: lw.Template,
    image: lw.types.NDArray[vec3, 2],
):
    splat(water, grid, canvas)
    for _ in lw.static(range(2)):
        blur(canvas, scratch, 0, 1)
        blur(scratch, canvas, 1, 0)
    for row, column in canvas:
        depth = canvas[row, column].w
        dye = canvas[row, column].xyz / max(depth, 1e-6)
        rim = 1.0 - lw.math.smoothstep(0.2, 0.6, depth)
        color = lw.math.mix(dye, vec3(1.0), 0.55 * rim)
        image[row, column] = lw.math.mix(
            vec3(BACKDROP), color, lw.math.smoothstep(0.08, 0.24, depth)
        )


def pour(cells, seed=0):
    """Return two columns of water and a drop, at rest on a jittered lattice."""
    spacing = 1.0 / (cells * PARTICLES_PER_CELL**0.5)
    margin = WALL / cells + spacing / 2
    x, y = np.mgrid[margin : TANK_WIDTH - margin : spacing, margin : 1.0 - margin : spacing]
    bodies = [
        ((x < 0.45) & (y < 0.72), (0.05, 0.5, 1.0)),
        ((x > TANK_WIDTH - 0.4) & (y < 0.45), (1.0, 0.2, 0.45)),
        (np.hypot(x - 1.0, y - 0.76) < 0.16, (1.0, 0.8, 0.2)),
    ]
    position = np.concatenate([np.column_stack([x[inside], y[inside]]) for inside, _ in bodies])
    position += np.random.default_rng(seed).uniform(-0.25, 0.25, position.shape) * spacing
    dye = np.concatenate([np.tile(color, (int(inside.sum()), 1)) for inside, color in bodies])

    return Water(position, dye)


class Tank:
    """The simulation on a grid that is `cells` high, and a camera of `width` by `height` pixels."""

    def __init__(self, cells, width, height):
        self.water = pour(cells)
        self.grid = lw.field(vec3, (round(cells * TANK_WIDTH), cells))
        self.canvas = lw.field(vec4, (height, width))
        self.scratch = lw.field(vec4, (height, width))
        # The method is stable while sound crosses less than half a cell in a step.
        self.steps_per_frame = int(np.ceil(FRAME_SECONDS * SOUND_SPEED * cells / 0.45))

    def advance(self):
        """Move on by one frame."""
        for _ in range(self.steps_per_frame):
            step(self.water, self.grid, FRAME_SECONDS / self.steps_per_frame)

    def picture(self):
        """Return an RGB image of the water as it is now."""
        image = np.empty((*self.canvas.shape, 3), np.float32)
        draw(self.water, self.grid, self.canvas, self.scratch, image)
        return image


def simulate(cells, frames, width, height):
    """Return the particles' positions and velocities after `frames` frames, and a picture."""
    tank = Tank(cells, width, height)
    for _ in range(frames):
        tank.advance()
    return tank.water.position.to_numpy(), tank.water.velocity.to_numpy(), tank.picture()


def save_gif(path, frames):
    """Write an animation whose frames share one palette, so that its colours do not flicker."""
    sample = Image.fromarray(np.concatenate(frames[::8])[::3, ::3])
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=100)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    first.save(path, "GIF", save_all=True, append_images=rest, duration=30, loop=0, optimize=False)


def main():
    parser = command_line(__doc__, output="out/mpm_fluid.gif", width=640, height=384)
    parser.add_argument("--cells", type=positive, default=108, help="the height of the grid")
    parser.add_argument("--frames", type=positive, default=160, help="the length of the film")
    args = parser.parse_args()
    if min(args.cells, args.width, args.height) < 12:
        parser.error("--cells, --width and --height must be at least 12")

    lw.init(arch=lw.cpu)
    tank = Tank(args.cells, args.width, args.height)
    step(tank.water, tank.grid, 0.0)  # Compiles the kernel, which is then left out of the timing.
    frames = []
    seconds = 0.0
    for _ in tqdm(range(args.frames), desc="Simulating", unit="frame"):
        frames.append(to_bytes(tank.picture()))
        begin = time.perf_counter()
        tank.advance()
        lw.sync()
        seconds += time.perf_counter() - begin
    save_gif(args.output, frames)

    particles, steps = tank.water.position.shape[0], args.frames * tank.steps_per_frame
    print(f"{particles:,} particles, {steps:,} steps in {seconds:.1f} s")
    print(f"{particles * steps / seconds / 1e6:.1f} million particle steps a second")
    print(f"Wrote {args.output}")


if __name__ == "__main__":
    main()
