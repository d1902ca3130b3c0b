"""The two examples converge, and the benchmark's gradients match finite differences."""

import pytest
import torch

import lanewise as lw


@pytest.fixture(autouse=True)
def started():
    lw.init(arch=lw.cpu)
    yield
    lw.reset()


def test_the_throw_finds_its_target(module, tmp_path):
    losses = [loss for loss, _ in module("mpm_throw").optimise(cells=24, steps=300, rounds=7)]
    assert losses[-1] < 1e-2 * losses[0]
    module("picture").save_chart(tmp_path / "loss.png", losses, "round", "loss")
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_the_controller_learns(module):
    example = module("cartpole_gradients")
    torch.manual_seed(0)
    costs = list(example.train(example.new_controller(), environments=32, steps=40, rounds=20))
    assert costs[-1] < 0.4 * costs[0]


@pytest.mark.parametrize("name", ["mpm", "mass_spring", "nbody"])
def test_benchmark(module, name):
    (workload,) = (w for w in module("gradients").WORKLOADS if w.name.endswith(name))
    inputs = workload.inputs(1 / 64)
    case = getattr(module("contenders.lanewise_gradients"), name)(**inputs)
    case.before()
    case.run()
    assert workload.tolerance.complaint(*case.outputs(), *workload.reference(**inputs)) is None
