"""One contender's process: `worker.py CONTENDER THREADS FOLDER`.

It reads one request per line, as the JSON list `[method, *arguments]`, and answers with a line of
JSON. Arrays travel as files, since the two sides may have different versions of NumPy.
"""

import importlib
import json
import os
import re
import statistics
import sys
import time
import traceback
from pathlib import Path

import contenders
import numpy as np


def seconds_taken(function):
    begin = time.perf_counter()
    function()
    return time.perf_counter() - begin


def peak_memory():
    """Return the most bytes that have been resident. `getrusage` would count the driver's."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


class Server:
    def __init__(self, contender, threads, folder):
        self.contender = contender
        self.threads = threads
        self.folder = folder
        self.case = None

    def version(self):
        module = contenders.load(self.contender)
        if hasattr(module, "version"):
            return module.version()
        version = sys.modules[self.contender.removesuffix("_cuda")].__version__
        return version if isinstance(version, str) else ".".join(map(str, version))

    def card(self):
        return importlib.import_module("gpu_timer").card_name()

    def prepare(self, workload, inputs_path, outputs_path):
        """Set a workload up, run it once and save its outputs. Return the time of that run."""
        self.case = None
        family, _, workload = workload.rpartition(".")
        module = contenders.load(self.contender, family or "kernels")
        if self.contender == "lanewise_cuda":
            module.start_on_gpu()
        else:
            module.start(self.threads, self.folder)
        with np.load(inputs_path) as stored:
            inputs = {name: a if a.ndim else a.item() for name, a in stored.items()}
        self.case = getattr(module, workload)(**inputs)
        first_run = self.timed(seconds_taken)
        np.savez(outputs_path, *self.case.outputs())
        return first_run

    def measure(self, duration):
        """Run the workload for `duration` seconds, at least once, and return the median time."""
        timer = seconds_taken
        if self.contender in contenders.ON_GPU:
            timer = importlib.import_module("gpu_timer").seconds_taken
        deadline = time.perf_counter() + duration
        times = [self.timed(timer)]
        while time.perf_counter() < deadline:
            times.append(self.timed(timer))
        return statistics.median(times)

    def timed(self, timer):
        self.case.before()
        return timer(self.case.run)

    def peak_memory(self):
        return peak_memory()


def serve(server):
    # Contenders print banners, which must not land among the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"value": getattr(server, method)(*arguments)}
        except Exception as error:
            reply = {"error": "".join(traceback.format_exception_only(error)).strip()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    contender, threads, folder = sys.argv[1:]
    serve(Server(contender, int(threads), folder))
