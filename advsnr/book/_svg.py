"""Figures as vector files, which the site offers for slides and papers."""

import io
import math
import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from advsnr.book._images import DOTS_PER_INCH

# The book's build names a folder here. Nowhere else does showing a figure write a file.
FOLDER_VARIABLE = "ADVSNR_FIGURES"
_POINTS_PER_INCH = 72
_MOST_IN_A_ROW = 3
_ID_OR_REFERENCE = re.compile(r' id="|href="#|url\(#')


def save_for_site(drawings: Sequence[Axes | Figure], name: str, caption: str) -> None:
    """The drawings have been rasterised, and so laid out."""
    folder = os.environ.get(FOLDER_VARIABLE)
    if folder and name:
        figures = [figure for drawing in drawings if (figure := drawing.get_figure(root=True))]
        Path(folder, f"figure-{name}.svg").write_bytes(_joined(figures, caption).encode())


def _joined(figures: list[Figure], caption: str) -> str:
    width = max(figure.get_figwidth() for figure in figures) * _POINTS_PER_INCH
    height = max(figure.get_figheight() for figure in figures) * _POINTS_PER_INCH
    rows = math.ceil(len(figures) / _MOST_IN_A_ROW)
    columns = math.ceil(len(figures) / rows)
    panels = "".join(
        f'<g transform="translate({i % columns * width:g} {i // columns * height:g})">'
        f"{_panel(figure, f'panel{i + 1}-')}</g>\n"
        for i, figure in enumerate(figures)
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{columns * width:g}pt" height="{rows * height:g}pt" '
        f'viewBox="0 0 {columns * width:g} {rows * height:g}">\n<desc>{escape(caption)}</desc>\n'
        f'<rect width="100%" height="100%" fill="white"/>\n{panels}</svg>\n'
    )


def _panel(figure: Figure, prefix: str) -> str:
    """The contents of the figure's own SVG, with ids that no other panel has."""
    figure.set_layout_engine(None)  # laying it out again would double the time
    file = io.StringIO()
    # Letters are outlines, so that no font is needed. Without a salt, the ids would be random.
    with matplotlib.rc_context({"svg.fonttype": "path", "svg.hashsalt": "advsnr"}):
        figure.savefig(file, format="svg", dpi=DOTS_PER_INCH, facecolor="white")
    # The metadata, which hold the date, come first.
    contents = file.getvalue().partition("</metadata>")[2].rpartition("</svg>")[0]
    return _ID_OR_REFERENCE.sub(rf"\g<0>{prefix}", contents)
