"""The manual's pages and their blocks of code. CONTRIBUTING.md says how each kind is checked."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
}
FENCED = re.compile(r"^ *```(\S*).*\n((?:.*\n)*?) *```$", re.MULTILINE)


class Block(NamedTuple):
    line: int
    language: str
    code: str

    @property
    def source(self):
        """The file of which it is an excerpt, or None."""
        found = re.match(r"(?://|#) From (\S+)\n", self.code)
        return found and found[1]


def blocks_of(text, language=None):
    blocks = [
        Block(text.count("\n", 0, found.start(2)) + 1, found[1], textwrap.dedent(found[2]))
        for found in FENCED.finditer(text)
    ]
    return [b for b in blocks if language is None or (b.language == language and not b.source)]


def script_of(text, language):
    """A page's blocks in one language as one script, in which every line keeps its number."""
    script = ""
    for block in blocks_of(text, language):
        script += "\n" * (block.line - 1 - script.count("\n")) + block.code
    return script


def pages_with(language):
    return [page for page, text in PAGES.items() if blocks_of(text, language)]
