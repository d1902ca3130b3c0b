"""Runs portable programs under Quadrants, in a process of its own.

Every back end of ours shares one front end, so only another implementation can check that.
"""

import os
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

from fuzz.calls import define

# With more threads, Quadrants 1.6.0 loses some atomic additions. With its optimisations, an update
# of a vector's component may miss one of the whole vector just before.
CAUTIOUS = {"cpu_max_num_threads": 1, "advanced_optimization": False, "cfg_optimization": False}


class PeerFailure(Exception):
    """Quadrants refused a program or crashed on it, so there is nothing to compare."""


class Peer:
    """A rival, as `running.check` takes them."""

    def __init__(self, python):
        self.command = [Path(python).absolute(), "-m", "fuzz.peer"]
        self.process = None

    def __call__(self, program, calls):
        if self.process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen(self.command, cwd=Path(__file__).parents[1], **pipes)
        pickle.dump((str(program), calls), self.process.stdin)
        self.process.stdin.flush()
        try:
            reply = pickle.load(self.process.stdout)
        except EOFError:
            reply, self.process = f"it ended with status {self.process.wait()}", None
        if isinstance(reply, str):
            raise PeerFailure(reply)
        return reply


def serve():
    # Quadrants prints to both streams, and warns of every narrowing store.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    warnings.simplefilter("ignore")
    import quadrants as qd

    sys.modules["lanewise"] = qd
    while sys.stdin.buffer.peek(1):
        source, calls = pickle.load(sys.stdin.buffer)
        try:
            qd.init(arch=qd.cpu, offline_cache=False, log_level="error", **CAUTIOUS)
            names = define(source)
            reply = [call.run(names) for call in calls]
        except Exception as error:
            reply = f"{type(error).__name__}: {error}"
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
