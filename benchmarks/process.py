"""The driver's handle on a contender's process.

Between requests the process is suspended with SIGSTOP. Thread pools spin while they wait for work,
and would otherwise take cores from the contender that is being timed.
"""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
from pathlib import Path

WORKER = Path(__file__).with_name("worker.py")
TIMEOUT_SECONDS = 120
THREAD_VARIABLES = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Failure(Exception):
    """A contender gave no usable result. `label` is what the table shows in place of a time."""

    def __init__(self, label, reason):
        super().__init__(reason)
        self.label = label


class Contender:
    """A process that starts at the first request, and again after it has crashed or hung.

    Its name is that of a package, and after a comma may tell it from others of that package.
    """

    def __init__(self, name, python, threads, worker=WORKER, variables=(), timeout=TIMEOUT_SECONDS):
        self.name = name
        self.python = python
        self.threads = threads
        self._worker = worker
        self._variables = dict(variables)
        self._timeout = timeout
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def request(self, method, *arguments):
        """Call a method of `worker.Server` and return its result, or raise `Failure`."""
        if self._process is None:
            self._start()
        self._process.send_signal(signal.SIGCONT)
        reply = self._exchange([method, *arguments])
        self._suspend()
        if "error" in reply:
            raise Failure("failed", reply["error"])
        return reply["value"]

    def close(self):
        """End the process. The next request starts one with empty caches."""
        if self._process is not None:
            self._process.kill()
            self._process.communicate()
            self._process = None
            self._folder.cleanup()

    def _start(self):
        self._folder = tempfile.TemporaryDirectory(prefix=f"{self.name}-")
        self._log = Path(self._folder.name, "log.txt")
        package = self.name.partition(",")[0]
        command = [self.python, self._worker, package, str(self.threads), self._folder.name]
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        with self._log.open("w") as log:
            try:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=environment | self._variables,
                    bufsize=0,
                )
            except OSError as error:
                self._folder.cleanup()
                raise Failure("failed", f"cannot run {self.python}: {error.strerror}") from error

    def _exchange(self, message):
        with contextlib.suppress(BrokenPipeError):  # A dead process is found by the read.
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
        if not select.select([self._process.stdout], [], [], self._timeout)[0]:
            self.close()
            raise Failure("hung", f"no answer in {self._timeout} s")
        if line := self._process.stdout.readline():
            return json.loads(line)
        status = self._process.wait()
        last_words = self._log.read_text(errors="replace").strip().splitlines()[-3:]
        self.close()
        raise Failure("crashed", "\n".join([f"exit status {status}", *last_words]))

    def _suspend(self):
        self._process.send_signal(signal.SIGSTOP)
        if self._process.returncode is None:
            os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
