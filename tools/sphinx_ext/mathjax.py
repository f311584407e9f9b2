"""Ship the part of MathJax that pages use, so that they make no outside request."""

import re
import shutil
from importlib.resources import files
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

SOURCE = Path(str(files("sphinx-mathjax-offline"))) / "static" / "mathjax"
SCRIPT = "tex-chtml.js"
# The script fetches a font, or the extension behind a rarer TeX command, when a formula needs it.
FETCHED = ("output/chtml/fonts/woff-v2", "input/tex/extensions")


def setup(app: Sphinx) -> None:
    app.config.mathjax_path = f"mathjax/{SCRIPT}"
    app.config.mathjax3_config = {
        # The menu offers other renderers and speech, which are not shipped. Screen readers still
        # get each formula as MathML.
        "options": {"enableMenu": False},
        # Ignore the size of the reader's fonts, so that a formula has one width on every machine.
        "chtml": {"matchFontHeight": False, "scale": 1.1},
    }
    app.connect("builder-inited", copy_mathjax)
    app.connect("doctree-resolved", pass_formulas_as_written)
    app.connect("doctree-resolved", keep_punctuation_with_formulas)


def copy_mathjax(app: Sphinx) -> None:
    target = Path(app.outdir, "_static", "mathjax")
    for folder in FETCHED:
        shutil.copytree(SOURCE / folder, target / folder, dirs_exist_ok=True)
    shutil.copy(SOURCE / SCRIPT, target)


def pass_formulas_as_written(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    r"""Sphinx would wrap a formula of several lines in `split`, where TeX forbids \tag."""
    for formula in doctree.findall(nodes.math_block):
        formula["nowrap"] = True
        formula[:] = [nodes.Text(rf"\[{formula.astext()}\]")]


def keep_punctuation_with_formulas(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """A browser may break the line after any formula, and begin the next with a full stop."""
    for formula in list(doctree.findall(nodes.math)):
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and (marks := re.match(r"[.,;:?)]+", after)):
            parent = formula.parent
            unbroken = nodes.inline(classes=["advsnr-unbroken"])
            parent[parent.index(formula) + 1] = nodes.Text(after[marks.end() :])
            parent.replace(formula, unbroken)
            unbroken += [formula, nodes.Text(marks[0])]
