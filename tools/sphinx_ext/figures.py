"""Have the pages save each figure as SVG, and link to the file from the figure's caption."""

import os
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from advsnr.book._svg import FOLDER_VARIABLE
from tools.sphinx_ext.anchors import FIGURE

FOLDER = "figures"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", ask_for_files)
    app.connect("doctree-read", link_captions)


def ask_for_files(app: Sphinx) -> None:
    folder = Path(app.outdir, FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    os.environ[FOLDER_VARIABLE] = str(folder)


def link_captions(app: Sphinx, doctree: nodes.document) -> None:
    items = app.config.advsnr_items
    for raw in doctree.findall(nodes.raw):
        if (match := FIGURE.match(raw.astext())) and match["anchor"] in items:
            address = relative_uri(app.env.docname, f"{FOLDER}/{match['anchor']}.svg")
            link = (
                f' <a class="advsnr-svg noprint" download href="{address}" '
                f'aria-label="{items[match["anchor"]]["name"]} as SVG">SVG</a>'
            )
            raw[:] = [nodes.Text(raw.astext().replace("</figcaption>", f"{link}</figcaption>"))]
