from dataclasses import replace

import pytest

import lanewise as lw
from fuzz import planted, running
from fuzz.programs import generate
from fuzz.tree import Block


@pytest.fixture(autouse=True)
def reset():
    yield
    lw.reset()


@pytest.mark.parametrize("seed", range(30))
def test_back_ends_agree(seed):
    assert running.check(generate(seed, portable=seed % 10 == 9)) is None


def test_a_wrong_result_shrinks_to_its_cause():
    def takes_max_for_min(program, calls):
        source = "\n".join(program.body.lines()).replace("atomic_min", "atomic_max")
        return running.interpret(
            replace(program, header=program.header + source, body=Block(())), calls
        )

    programs = (program for program in map(generate, range(1000)) if len(program.body.lines()) > 20)
    guilty = (program for program in programs if "atomic_min" in str(program))
    reports = (running.check(program, {"a faulty one": takes_max_for_min}) for program in guilty)
    kernel = next(filter(None, reports)).partition("@lw.kernel\n")[2]
    assert "atomic_min" in kernel
    assert len(kernel.splitlines()) <= 6


def test_optimisation_can_be_turned_off(monkeypatch, capfd):
    monkeypatch.setenv("LANEWISE_DUMP", "simplify,lower_indices")
    running.check(generate(0), {"unoptimized": running.unoptimized})
    dump = capfd.readouterr().err
    assert "---- lower_indices" in dump
    assert "---- simplify" not in dump


@pytest.mark.parametrize("bug", planted.BUGS, ids=lambda bug: bug.path)
def test_each_bug_has_its_place_to_be_planted(bug):
    assert (planted.ROOT / bug.path).read_text().count(bug.right) == 1
