"""Check random kernels until one fails, and print it shrunk.

A program depends on its seed alone, so a long run can be stopped and resumed, or shared out.
"""

import argparse
import contextlib
import faulthandler
import itertools
import signal
import sys
import time

from fuzz.peer import Peer, PeerFailure
from fuzz.programs import generate
from fuzz.running import check

HANG_SECONDS = 600  # Of CPU time, for one program and its shrinking.


def parse_options():
    parser = argparse.ArgumentParser(prog="fuzz", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=int(time.time()), help="of the first program")
    add("--count", type=int, help="stop after this many programs")
    add("--seconds", type=float, default=float("inf"), help="or after this long")
    add("--peers-python", metavar="PATH", help="compare integer programs with its Quadrants")
    return parser.parse_args()


def main():
    options = parse_options()
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    rivals = {"Quadrants": Peer(options.peers_python)} if options.peers_python else None
    deadline, done, skipped = time.monotonic() + options.seconds, 0, 0
    with contextlib.suppress(KeyboardInterrupt):
        for seed in itertools.islice(itertools.count(options.seed), options.count):
            # After a crash or a hang, this is what names the program.
            print(f"\r{done} programs agree; at seed {seed}", end="", file=sys.stderr, flush=True)
            signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
            try:
                if report := check(generate(seed, portable=bool(rivals)), rivals):
                    print(file=sys.stderr)
                    print(report)
                    return 1
                done += 1
            except PeerFailure as failure:
                print(f"\nQuadrants cannot run it: {failure}", file=sys.stderr)
                skipped += 1
            if time.monotonic() > deadline:
                break
    print(f"\n{done} programs agree, in {time.process_time():.0f} s of CPU time.")
    if skipped:
        print(f"Quadrants could not run {skipped} others.")
    print(f"Go on with --seed {options.seed + done + skipped}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
