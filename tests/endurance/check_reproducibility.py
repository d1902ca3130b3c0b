"""The MPM example, whose float atomics make any change of order grow into a visible one."""

PROGRAM = """
    import hashlib
    import lanewise as lw
    import mpm_fluid

    lw.init(deterministic={}, cpu_max_num_threads={})
    results = mpm_fluid.simulate(cells=64, frames=10, width=160, height=96)
    assert abs(results[1]).max() > 0.5
    print(hashlib.sha256(b"".join(part.tobytes() for part in results)).hexdigest())
"""


def test_twenty_runs_are_bit_identical(run, show):
    digests = {run(PROGRAM.format(True, 1 + k % 4)) for k in range(20)}
    by_default = {run(PROGRAM.format(False, 4)) for _ in range(3)}
    show(f"MPM: {len(digests)} result in 20 runs; without the option, {len(by_default)} in 3")
    assert len(digests) == 1
