"""Count the generated programs that each pass changes, and that get each remark.

An optimisation with a count near zero is one that fuzzing does not test.
"""

import collections
import os
import re
import sys
import tempfile
from unittest import mock

from fuzz import running
from fuzz.calls import calls_of
from fuzz.programs import generate


def dumps_of(program, rival):
    """Each stage's name and text, in order."""
    with tempfile.TemporaryFile("w+") as file, mock.patch.dict(os.environ, LANEWISE_DUMP="all"):
        terminal = os.dup(2)
        os.dup2(file.fileno(), 2)
        try:
            running.RIVALS[rival](program, calls_of(program)[:1])
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
        file.seek(0)
        return re.findall(r"// ---- (\w+)\n(.*?)(?=// ---- |\Z)", file.read(), re.DOTALL)


def effects_on(program, rival):
    """Whether each pass changed it, and the remarks on its loops."""
    effects, before = collections.defaultdict(bool), None
    for name, text in dumps_of(program, rival):
        if name not in ("frontend", "llvm", "asm", "ptx"):
            effects[name] |= text != before
        before = text
    report = running.define_once(str(program))["kernel"].report()
    for remark in re.findall(r"loop: (.*)", report):
        effects |= {f'"{part}"': True for part in re.sub(r"[\d.]+", "N", remark).split("; ")}
    return effects


def main(count):
    counts = collections.Counter()
    for program in map(generate, range(count)):
        effects = [effects_on(program, rival) for rival in ("default", "width8", "cuda-simulated")]
        counts.update(
            {name: any(e.get(name) for e in effects) for each in effects for name in each}
        )
    for name, changed in counts.most_common():
        print(f"{changed / count:6.1%}  {name}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
