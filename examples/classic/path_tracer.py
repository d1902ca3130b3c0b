"""Trace paths among spheres, in a hierarchy of boxes that each ray walks with a stack."""

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import inf, pi, vec2, vec3

MAX_BOUNCES = 6
STACK_DEPTH = 24
EYE = (0.0, 1.6, 7.0)


@lw.dataclass
class Ray:
    origin: vec3
    direction: vec3


@lw.dataclass
class Sphere:
    center: vec3
    radius: float
    color: vec3
    gloss: float  # The share of the light that it mirrors.

    @lw.func
    def distance_along(self, ray):
        offset = self.center - ray.origin
        nearest = offset.dot(ray.direction)
        squared = self.radius**2 - (offset - nearest * ray.direction).norm_sqr()
        distance = inf
        if squared > 0 and nearest > 0:
            distance = nearest - lw.sqrt(squared)
        return distance


@lw.dataclass
class Box:
    low: vec3
    high: vec3
    sphere: int  # -1 unless it is a leaf.
    second_child: int  # The first one is the next box.

    @lw.func
    def is_met(self, ray, within):
        a, b = (self.low - ray.origin) / ray.direction, (self.high - ray.origin) / ray.direction
        return max(lw.min(a, b).max(), 0.0) <= min(lw.max(a, b).min(), within)


def hierarchy(centers, radii):
    """Return the members of each `Box`, depth first, from halving along the longest axis."""
    boxes = []

    def split(members):
        center, radius = centers[members], radii[members, None]
        box = [(center - radius).min(axis=0), (center + radius).max(axis=0), members[0], 0]
        boxes.append(box)
        if len(members) > 1:
            order = np.argsort(center[:, np.ptp(center, axis=0).argmax()], kind="stable")
            first, second = np.array_split(members[order], 2)
            split(first)
            box[2:] = -1, len(boxes)
            split(second)

    split(np.arange(len(centers)))
    kinds = {"low": np.float32, "high": np.float32, "sphere": np.int32, "second_child": np.int32}
    return {name: np.array(column, kinds[name]) for name, column in zip(kinds, zip(*boxes))}


@lw.func
def uniform(state: lw.Template):
    """Draw from [0, 1). Unlike `lw.random`, this gives the same numbers on every back end."""
    state = state * lw.u32(747796405) + lw.u32(2891336453)
    mixed = (state ^ (state >> 16)) * lw.u32(2246822519)
    return (mixed >> 8) / 2**24


@lw.func
def scatter(normal, state: lw.Template):
    height, angle = 2 * uniform(state) - 1, 2 * pi * uniform(state)
    return (
        normal + 0.999 * vec3(lw.sqrt(1 - height**2) * lw.math.vdir(angle), height)
    ).normalized()


@lw.data_oriented
class Scene:
    def __init__(self, spheres, horizon=(1.0, 0.9, 0.8), zenith=(0.3, 0.5, 1.0)):
        self.horizon, self.zenith = vec3(horizon), vec3(zenith)
        boxes = hierarchy(spheres["center"], spheres["radius"])
        self.spheres = Sphere.field(shape=len(spheres["radius"]))
        self.boxes = Box.field(shape=len(boxes["sphere"]))
        self.spheres.from_numpy(spheres)
        self.boxes.from_numpy(boxes)

    @lw.func
    def first_hit(self, ray):
        """Return the sphere that a ray meets first, or -1, and how far away it is."""
        hit, distance = -1, 1e9
        stack, depth = lw.Vector.zero(int, STACK_DEPTH), 1
        while depth > 0:
            depth -= 1
            index = stack[depth]
            box = self.boxes[index]
            if not box.is_met(ray, distance):
                continue
            if box.sphere < 0:
                stack[depth], stack[depth + 1] = box.second_child, index + 1
                depth += 2
            else:
                candidate = self.spheres[box.sphere].distance_along(ray)
                if 0 < candidate < distance:
                    hit, distance = box.sphere, candidate
        return hit, distance

    @lw.func
    def radiance(self, ray, state: lw.Template):
        light, tint = vec3(0), vec3(1)
        for _ in range(MAX_BOUNCES):
            hit, distance = self.first_hit(ray)
            if hit < 0:
                light = tint * lw.math.mix(self.horizon, self.zenith, max(ray.direction.y, 0.0))
                break
            sphere = self.spheres[hit]
            normal = (ray.origin + distance * ray.direction - sphere.center).normalized()
            ray.origin = sphere.center + (sphere.radius + 1e-3) * normal
            tint *= sphere.color
            if uniform(state) < sphere.gloss:
                ray.direction = lw.math.reflect(ray.direction, normal)
            else:
                ray.direction = scatter(normal, state)
        return light

    @lw.kernel
    def render(self, image: lw.types.NDArray[vec3, 2], samples: int):
        height, width = image.shape[0], image.shape[1]
        for row, column in image:
            state, total = lw.cast(row * width + column, lw.u32) * lw.u32(2654435761), vec3(0)
            for _ in range(samples):
                spot = vec2(column + uniform(state) - width / 2, height / 2 - row - uniform(state))
                direction = vec3(spot / width - vec2(0, 0.2), -1.2).normalized()
                total += self.radiance(Ray(vec3(EYE), direction), state)
            image[row, column] = lw.sqrt(total / samples)


def marbles(count):
    """Return the members of each `Sphere`: the ground, and a spiral of marbles upon it."""
    rng, k = np.random.default_rng(0), np.arange(count)
    reach, turn = 3.5 * np.sqrt((k + 0.5) / count), 2.39996 * k
    radius = rng.uniform(1.2, 2.6, count) / np.sqrt(count + 8)
    center = np.stack([reach * np.cos(turn), radius - reach**2 / 200, reach * np.sin(turn)], axis=1)
    members = {
        "center": [(0, -100, 0), *center],
        "radius": [100, *radius],
        "color": [(0.55, 0.55, 0.5), *rng.uniform(0.15, 0.95, (count, 3))],
        "gloss": [0, *rng.choice([0.05, 1.0], count)],
    }
    return {name: np.array(values, np.float32) for name, values in members.items()}


def simulate(width=640, height=360, samples=16, spheres=200):
    """Render marbles under an open sky."""
    image = np.zeros((height, width, 3), np.float32)
    Scene(marbles(spheres)).render(image, samples)
    return {"image": image}


if __name__ == "__main__":
    run(simulate)
