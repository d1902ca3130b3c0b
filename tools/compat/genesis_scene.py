"""Build and step one Genesis scene, and save its states and times.

Run as it is, Genesis uses Quadrants; under `python -m lanewise run`, it uses Lanewise.
"""

import argparse
import time

import numpy as np

STEPS = 200
STEPS_PER_SAMPLE = 10
SAMPLES = STEPS // STEPS_PER_SAMPLE
# As shares of the largest value that Quadrants gives, at any sample.
TOLERANCES = {"position": 2e-4, "velocity": 2e-3, "contact_force": 1e-3}
# In a few of a thousand environments, a rounding error grows at a landing. Quadrants' own two modes
# part ways as often.
SHARE_THAT_MUST_AGREE = 0.99


def robot(gs, environments):
    """A quadruped is dropped on the ground, and squats. Each environment has its own height."""
    scene = gs.Scene(sim_options=gs.options.SimOptions(dt=0.005), show_viewer=False)
    scene.add_entity(gs.morphs.Plane())
    dog = scene.add_entity(gs.morphs.URDF(file="urdf/go2/urdf/go2.urdf", pos=(0, 0, 0.4)))
    yield lambda: scene.build(n_envs=environments)

    joints = [j for j in dog.joints if j.name.endswith(("hip_joint", "thigh_joint", "calf_joint"))]
    motors = [joint.dofs_idx_local[0] for joint in joints]
    angles = {"hip": 0.0, "thigh": 0.8, "calf": -1.5}
    stance = np.tile([angles[joint.name.split("_")[1]] for joint in joints], (environments, 1))
    dog.set_dofs_position(stance, motors)
    dog.set_pos([(0, 0, 0.36 + 0.064 * k / environments) for k in range(environments)])
    dog.set_dofs_kp([60.0] * len(motors), motors)
    dog.set_dofs_kv([2.0] * len(motors), motors)
    for step in range(STEPS):
        dog.control_dofs_position(stance * (1 + 0.15 * np.sin(step / 20)), motors)
        scene.step()
        yield lambda: {
            "position": dog.get_qpos(),
            "velocity": dog.get_dofs_velocity(),
            "contact_force": dog.get_links_net_contact_force(),
        }


def mpm(gs, environments):
    """An elastic cube falls into a puddle."""
    scene = gs.Scene(
        sim_options=gs.options.SimOptions(dt=2e-3, substeps=5),
        mpm_options=gs.options.MPMOptions(
            lower_bound=(-0.25, -0.25, -0.1), upper_bound=(0.25, 0.25, 0.4)
        ),
        show_viewer=False,
    )
    scene.add_entity(gs.morphs.Plane())
    bodies = [
        scene.add_entity(gs.morphs.Box(pos=(0, 0, height), size=size), kind(sampler="regular"))
        for kind, height, size in [
            (gs.materials.MPM.Elastic, 0.2, (0.08, 0.08, 0.08)),
            (gs.materials.MPM.Liquid, 0.04, (0.16, 0.16, 0.04)),
        ]
    ]
    yield lambda: scene.build(n_envs=environments)

    for _ in range(STEPS):
        scene.step()
        yield lambda: {
            "position": np.concatenate([body.get_particles_pos() for body in bodies], axis=-2),
            "velocity": np.concatenate([body.get_particles_vel() for body in bodies], axis=-2),
        }


SCENES = {"robot": robot, "mpm": mpm}


def start(mode):
    """Return Genesis, set to keep its state in fields or in ndarrays."""
    import genesis as gs

    gs.init(backend=gs.cpu, seed=0, performance_mode=mode == "field", logging_level="warning")
    return gs


class Simulation:
    """A scene that has been built, with the times and states of its steps so far."""

    def __init__(self, gs, scene, environments):
        self._stages = SCENES[scene](gs, environments)
        build = next(self._stages)
        begin = time.perf_counter()
        build()
        self._build_time = time.perf_counter() - begin
        self._step_times, self._samples = [], []

    def advance(self):
        """Step to the next sample, and take it."""
        for _ in range(STEPS_PER_SAMPLE):
            begin = time.perf_counter()
            read = next(self._stages)
            self._step_times.append(time.perf_counter() - begin)
        self._samples.append({name: np.array(value.tolist()) for name, value in read().items()})

    def save(self, path):
        states = {name: np.stack([s[name] for s in self._samples]) for name in self._samples[0]}
        step_time = np.median(self._step_times)
        np.savez(path, **states, seconds_build=self._build_time, seconds_step=step_time)


def error_of(ours, theirs):
    """The first axis is of samples, and the second of environments."""
    differences = np.abs(ours - theirs).reshape(*theirs.shape[:2], -1).max(axis=(0, 2))
    return np.quantile(differences, SHARE_THAT_MUST_AGREE, method="higher") / np.abs(theirs).max()


def errors_of(ours, theirs):
    """Return the error of each state that two simulations have saved."""
    return {name: error_of(ours[name], theirs[name]) for name in TOLERANCES if name in theirs}


def are_tolerable(errors):
    return all(error <= TOLERANCES[name] for name, error in errors.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scene", choices=SCENES)
    add("mode", choices=["field", "ndarray"])
    add("environments", type=int)
    add("output", help="the .npz file to write")
    options = parser.parse_args()
    simulation = Simulation(start(options.mode), options.scene, options.environments)
    for _ in range(SAMPLES):
        simulation.advance()
    simulation.save(options.output)


if __name__ == "__main__":
    main()
