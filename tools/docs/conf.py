"""Sphinx's settings for `make docs`.

The source folder is the repository's root, so a link that works in a checkout works in the site.
The README is the front page, and its table of the docs is the site's menu.
"""

import re
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import api_reference

import lanewise

project = "Lanewise"
release = lanewise.__version__
root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "docs/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 3
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"Lanewise {release}"
html_copy_source = False
html_show_copyright = False


def adapt_page(app, name, source):
    folder = (Path(app.srcdir) / name).parent
    # The site can offer a file of the repository, but not a folder.
    text = re.sub(
        r"\[([^][]+)\]\(([^()#]+)\)",
        lambda link: link[1] if (folder / link[2]).is_dir() else link[0],
        source[0],
    )
    text = re.sub(r"^```lw$", "```text", text, flags=re.MULTILINE)
    if name == root_doc:
        pages = re.findall(r"^\| \[[^]]+\]\((\S+)\.md\) \|", text, flags=re.MULTILINE)
        text += "\n".join(["\n```{toctree}", ":hidden:", *pages, "```"])
    elif name == "docs/api":
        text += api_reference.markdown()
    source[0] = text


def add_front_page(app, error):
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", adapt_page)
    app.connect("autodoc-process-docstring", api_reference.mark_up_code)
    app.connect("build-finished", add_front_page)
