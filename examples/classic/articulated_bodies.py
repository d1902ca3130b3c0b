"""Swing many jointed robots at once, by Featherstone's articulated-body algorithm.

As in a simulator for reinforcement learning, the state is indexed by link and environment, and
dataclasses carry the arrays to the kernel. Each link hangs from its parent by a hinge. Spatial
vectors have their angular part first, and all are taken about the world's origin.
"""

import dataclasses

import numpy as np
from command import run

import lanewise as lw
from lanewise.math import mat3, vec3
from lanewise.types import NDArray

GRAVITY = 9.8
DT = 0.001

vec6 = lw.types.vector(6, float)
mat6 = lw.types.matrix(6, 6, float)


@dataclasses.dataclass(frozen=True)
class Model:
    """What all environments share, by link. Parents come first, and -1 is the world."""

    parent: NDArray[lw.i32, 1]
    joint: NDArray[vec3, 1]  # In the parent's frame.
    axis: NDArray[vec3, 1]
    center: NDArray[vec3, 1]  # Of mass, in the link's frame.
    mass: NDArray[lw.f32, 1]
    moment: NDArray[lw.f32, 1]  # Of inertia, about any axis through the centre.


@dataclasses.dataclass(frozen=True)
class Joints:
    angle: NDArray[lw.f32, 2]
    speed: NDArray[lw.f32, 2]
    torque: NDArray[lw.f32, 2]


@dataclasses.dataclass(frozen=True)
class Links:
    rotation: NDArray[mat3, 2]
    position: NDArray[vec3, 2]
    motion_axis: NDArray[vec6, 2]
    velocity: NDArray[vec6, 2]
    acceleration: NDArray[vec6, 2]
    inertia: NDArray[mat6, 2]  # Of the link with all that hangs from it, as is the bias force.
    bias_force: NDArray[vec6, 2]


@dataclasses.dataclass(frozen=True)
class State:
    joints: Joints
    links: Links


@lw.func
def skew(v):
    return mat3([0, -v.z, v.y], [v.z, 0, -v.x], [-v.y, v.x, 0])


@lw.func
def turn(axis, angle):
    k = skew(axis)
    return lw.Matrix.identity(float, 3) + lw.sin(angle) * k + (1 - lw.cos(angle)) * k @ k


@lw.func
def rigid_inertia(mass, moment, center):
    identity, c = lw.Matrix.identity(float, 3), skew(center)
    inertia = mat6(0)
    inertia[:3, :3], inertia[:3, 3:] = moment * identity - mass * c @ c, mass * c
    inertia[3:, :3], inertia[3:, 3:] = -mass * c, mass * identity
    return inertia


@lw.func
def place(link, env, model: Model, joints: Joints, links: Links):
    """Find a link's pose and velocity from its parent's, and its dynamics as if it were alone."""
    rotation, position, velocity = lw.Matrix.identity(float, 3), model.joint[link], vec6(0)
    parent = model.parent[link]
    if parent >= 0:
        rotation, velocity = links.rotation[parent, env], links.velocity[parent, env]
        position = links.position[parent, env] + rotation @ position
    axis = rotation @ model.axis[link]
    rotation = rotation @ turn(model.axis[link], joints.angle[link, env])
    motion_axis = vec6(axis, position.cross(axis))
    swing = motion_axis * joints.speed[link, env]
    velocity += swing
    center = position + rotation @ model.center[link]
    inertia = rigid_inertia(model.mass[link], model.moment[link], center)
    spin, drift, momentum = velocity[:3], velocity[3:], inertia @ velocity

    links.rotation[link, env], links.position[link, env] = rotation, position
    links.motion_axis[link, env], links.velocity[link, env] = motion_axis, velocity
    links.inertia[link, env] = inertia
    # The part that the velocities alone cause.
    links.acceleration[link, env] = vec6(
        spin.cross(swing[:3]), spin.cross(swing[3:]) + drift.cross(swing[:3])
    )
    links.bias_force[link, env] = vec6(
        spin.cross(momentum[:3]) + drift.cross(momentum[3:]), spin.cross(momentum[3:])
    )


@lw.func
def hinge_response(link, env, state: State):
    """Return the force that a unit turn of a hinge takes, its inertia, and the spare torque."""
    axis = state.links.motion_axis[link, env]
    force = state.links.inertia[link, env] @ axis
    spare = state.joints.torque[link, env] - axis.dot(state.links.bias_force[link, env])
    return force, axis.dot(force), spare


@lw.kernel
def step(model: Model, state: State):
    count, envs = state.joints.angle.shape[0], state.joints.angle.shape[1]
    for env in range(envs):
        for link in range(count):
            place(link, env, model, state.joints, state.links)

    for env in range(envs):
        for from_last in range(count):
            link = count - 1 - from_last
            parent = model.parent[link]
            if parent >= 0:
                force, moment, spare = hinge_response(link, env, state)
                passed = state.links.inertia[link, env] - force.outer_product(force) / moment
                bias = passed @ state.links.acceleration[link, env] + force * spare / moment
                state.links.inertia[parent, env] += passed
                state.links.bias_force[parent, env] += state.links.bias_force[link, env] + bias

    for env in range(envs):
        for link in range(count):
            # Gravity acts as if the world accelerated upwards.
            acceleration = vec6(0, 0, 0, 0, GRAVITY, 0)
            if model.parent[link] >= 0:
                acceleration = state.links.acceleration[model.parent[link], env]
            acceleration += state.links.acceleration[link, env]
            force, moment, spare = hinge_response(link, env, state)
            gain = (spare - force.dot(acceleration)) / moment
            acceleration += gain * state.links.motion_axis[link, env]
            state.links.acceleration[link, env] = acceleration
            state.joints.speed[link, env] += DT * gain

    for link, env in lw.ndrange(count, envs):
        state.joints.angle[link, env] += DT * state.joints.speed[link, env]


def ndarray_of(dtype, values, ndim=1):
    array = lw.ndarray(dtype, values.shape[:ndim])
    array.from_numpy(values.astype(np.int32 if dtype == lw.i32 else np.float32))
    return array


def robot(count):
    """Return two limbs that hang from one trunk, with hinges that take turns about z and x."""
    k = np.arange(count)
    down = np.tile((0.0, -0.6 / count, 0.0), (count, 1))
    return Model(
        parent=ndarray_of(lw.i32, np.where(k < 2, k - 1, k - 2)),
        joint=ndarray_of(vec3, 2 * down * (k > 0)[:, None]),
        axis=ndarray_of(vec3, np.eye(3)[np.where(k % 3 == 2, 0, 2)]),
        center=ndarray_of(vec3, down),
        mass=ndarray_of(lw.f32, 1 / (1 + k)),
        moment=ndarray_of(lw.f32, 0.005 / (1 + k)),
    )


def at_rest(angles):
    joints = (ndarray_of(lw.f32, values, ndim=2) for values in (angles, 0 * angles, 0 * angles))
    kinds = mat3, vec3, vec6, vec6, vec6, mat6, vec6
    return State(Joints(*joints), Links(*(lw.ndarray(kind, angles.shape) for kind in kinds)))


def simulate(links=9, envs=1024, steps=500):
    """Release `envs` robots, each in a pose of its own."""
    model, state = robot(links), at_rest(np.random.default_rng(0).uniform(-1, 1, (links, envs)))
    for _ in range(steps):
        step(model, state)
    return {
        "angle": state.joints.angle.to_numpy(),
        "speed": state.joints.speed.to_numpy(),
        "position": state.links.position.to_numpy() + (0.5, 0.85, 0.5),
    }


if __name__ == "__main__":
    run(simulate)
