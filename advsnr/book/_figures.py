"""Figures that carry their caption and alt text with them, on the page and in a notebook."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from html import escape

import numpy as np
from IPython.display import HTML
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL.Image import Image

from advsnr.book._display import publish, watch_folded_cells
from advsnr.book._images import DOTS_PER_INCH, captioned, encode, rasterise
from advsnr.book._svg import save_for_site

# Okabe and Ito's palette, which stays distinct under colour blindness.
_PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
# In inches. Narrow enough that a legend's letters are 11 px tall on a phone of 390 px.
_LONE_PANEL = (4.4, 3.4)
_PANEL_IN_A_ROW = (3.7, 3.3)
# CSS pixels per inch. Two panels just fill the width of the text, and one alone can be larger.
_LONE_SCALE = 110
_SCALE_IN_A_ROW = 94
# Stops JupyterLab from taking a slider's arrow keys, but lets Ctrl+S and Shift+Enter through.
_KEEP_KEYS = "event.ctrlKey || event.metaKey || event.shiftKey || event.stopPropagation()"
# Where scripts do not run, as in a notebook that is not trusted, the still picture stays.
_GO_LIVE = """<script>{
const live = document.currentScript.previousElementSibling;
live.style.display = "block";
live.previousElementSibling.style.display = "none";
}</script>"""


def use_style() -> None:
    """Set the book's Matplotlib style, with colour-blind-safe colours ``"C0"`` to ``"C5"``.

    In JupyterLab, it also keeps a solution's output folded when its cell is run, and shows any
    error that a fold would hide.

    Examples
    --------
    >>> from advsnr import book
    >>> book.use_style()
    """
    import seaborn as sns  # slow to import, and the build needs only the claims

    watch_folded_cells()
    sns.set_theme(
        context="paper",
        style="ticks",
        palette=_PALETTE,
        font="DejaVu Sans",
        font_scale=1.1,
        rc={
            "axes.spines.right": False,
            "axes.spines.top": False,
            "legend.fontsize": 10,
            "legend.handlelength": 1.5,
            "legend.handletextpad": 0.5,
            "legend.labelspacing": 0.3,
            "legend.frameon": False,
            "lines.linewidth": 1.6,
            "lines.markersize": 4.5,
            # TrueType, since some journals reject the default Type 3 fonts.
            "pdf.fonttype": 42,
            "ps.fonttype": 42,
            "text.usetex": False,  # the labels hold Unicode, which LaTeX would refuse
        },
    )


def panels(count: int = 1) -> list[Axes]:
    """New axes, each in its own figure, so that `show` can stack them on a narrow screen.

    Parameters
    ----------
    count : int
        How many.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> from advsnr import book
    >>> left, right = book.panels(2)
    """
    size = _LONE_PANEL if count == 1 else _PANEL_IN_A_ROW
    return [Figure(figsize=size, layout="constrained").add_subplot() for _ in range(count)]


def show(
    *drawings: Axes | Figure | HTML, caption: str, alt: str, name: str = "", number: str = ""
) -> None:
    """Display axes or figures side by side, above one caption.

    Parameters
    ----------
    *drawings : Axes, Figure or IPython.display.HTML
        The panels. HTML is an interactive version of them, and takes their place on a screen
        where scripts run. The panels remain for print and for every other viewer.
    caption, alt : str
        Plain text: what the figure means, and what it looks like.
    name : str
        Lower-case words joined by hyphens. The figure's anchor is ``figure-<name>``.
    number : str
        With ``"2.1"``, the caption begins "Figure 2.1."

    Examples
    --------
    >>> from advsnr import book
    >>> [ax] = book.panels()
    >>> _ = ax.plot([0, 1], [0, 1])
    >>> book.show(ax, caption="The identity.", alt="A rising line.")
    The identity.
    """
    stills = [drawing for drawing in drawings if not isinstance(drawing, HTML)]
    images = [rasterise(still) for still in stills]
    if not images:
        raise ValueError("there is nothing to show; pass at least one Axes or Figure.")
    if len(images) == 1:
        body = _img(images[0], alt, _LONE_SCALE)
    else:
        body = "".join(
            _img(image, f"Panel {i} of {len(images)}. {alt}", _SCALE_IN_A_ROW)
            for i, image in enumerate(images, 1)
        )
    if live := "".join(str(drawing.data) for drawing in drawings if isinstance(drawing, HTML)):
        body = (
            f'<div class="advsnr-still">{body}</div>'
            f'<div class="advsnr-live" style="display:none">{live}</div>{_GO_LIVE}'
        )
    _display(body, images, caption, alt, name, number)
    save_for_site(stills, name, caption)


def slider(
    draw: Callable[[float], Axes | Figure],
    values: Iterable[float],
    *,
    label: str,
    caption: str,
    alt: str,
    start: int = 0,
    name: str = "",
    number: str = "",
) -> None:
    """Display ``draw(value)`` for each value behind a slider.

    The frames are drawn beforehand, so the slider needs no kernel and no network.

    Parameters
    ----------
    draw : callable
        Takes a value, and returns an Axes or a Figure.
    values : iterable of float
        The slider's stops.
    label : str
        What the slider sets.
    start : int
        The index of the frame that the slider opens on, which is also the one in print.
    caption, alt, name, number : str
        As in `show`.

    Examples
    --------
    >>> from advsnr import book
    >>> def line(slope):
    ...     [ax] = book.panels()
    ...     ax.plot([0, 1], [0, slope])
    ...     return ax
    ...
    >>> book.slider(line, [1, 2], label="slope", caption="Lines.", alt="A line.")
    Lines.
    """
    stops = list(values)
    if not 0 <= start < len(stops):
        raise ValueError(f"start is {start} but there are {len(stops)} values; pass an index.")
    readings = [_reading(value) for value in stops]
    setting = f" Here {label} is {readings[start]}."
    images = []
    for i, value in enumerate(stops):
        drawing = draw(value)
        images.append(rasterise(drawing))
        if i == start:
            save_for_site([drawing], name, caption + setting)
    frames = "".join(
        _img(image, f"{alt} Here {label} is {readings[i]}.", _LONE_SCALE, visible=i == start)
        for i, image in enumerate(images)
    )
    on_input = (
        "this.closest('figure').querySelectorAll('img').forEach("
        "(frame, i) => frame.style.display = i == this.value ? 'inline' : 'none');"
        f"this.nextElementSibling.value = {json.dumps(readings)}[this.value];"
        "this.setAttribute('aria-valuetext', this.nextElementSibling.value)"
    )
    control = (
        f'<div><label>{escape(label)} <input type="range" min="0" max="{len(stops) - 1}" '
        f'value="{start}" aria-valuetext="{readings[start]}" autocomplete="off" '
        f'style="width:12em;vertical-align:middle" oninput="{escape(on_input)}"> '
        f'<output style="display:inline-block;width:{max(map(len, readings))}ch;text-align:left">'
        f"{readings[start]}</output></label></div>"
    )
    _display(frames + control, [images[start]], caption, alt, name, number, setting)


def _reading(value: float) -> str:
    """Three significant digits, but every digit of the whole part, and never an exponent."""
    if abs(value) >= 100:
        return f"{value:.0f}"
    return np.format_float_positional(float(value), precision=3, fractional=False, trim="-")


def _img(image: Image, alt: str, scale: int, visible: bool = True) -> str:
    width, height = (round(dots * scale / DOTS_PER_INCH) for dots in image.size)
    return (
        f'<img src="data:image/png;base64,{encode(image)}" '
        f'alt="{escape(alt)}" width="{width}" height="{height}" '
        f'style="max-width:100%;height:auto;display:{"inline" if visible else "none"}">'
    )


def _display(
    body: str, still: list[Image], caption: str, alt: str, name: str, number: str, setting: str = ""
) -> None:
    """A viewer shows either the HTML, the picture or the text, so each holds the caption."""
    if not re.fullmatch(r"[a-z0-9-]*", name):
        raise ValueError(f"name is {name!r}; use lower-case letters, digits and hyphens.")
    anchor = f' id="figure-{name}"' if name else ""
    title = f"Figure {number}. " if number else ""
    heading = f'<b class="advsnr-figure-number">{escape(title.strip())}</b> ' if number else ""
    html = (
        f'<figure{anchor} class="advsnr-figure" onkeydown="{_KEEP_KEYS}" '
        f'style="margin:0;text-align:center">{body}'
        f"<figcaption>{heading}{escape(caption)}</figcaption></figure>"
    )
    picture = encode(captioned(still, title + caption + setting))
    bundle = {"text/html": html, "image/png": picture, "text/plain": title + caption}
    publish(bundle, {"image/png": {"alt": alt}})
