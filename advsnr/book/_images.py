"""Figures as pixels: drawn once, then encoded alone or put together above a caption."""

import base64
import io
import math
import textwrap

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

DOTS_PER_INCH = 190  # sharp on a high-resolution screen
_CAPTION_DOTS = 24  # the height of a letter: about 9 pt
_LETTER_WIDTH = 0.58  # relative to its height; above DejaVu Sans's mean, so that a line fits
_PANELS_IN_A_ROW = 2


def rasterise(drawing: Axes | Figure) -> Image.Image:
    figure = drawing.get_figure(root=True)
    assert figure is not None
    plt.close(figure)
    own_settings = {"dpi": figure.dpi, "facecolor": figure.get_facecolor()}
    # A white background keeps the figure legible on a dark page.
    figure.set(dpi=DOTS_PER_INCH, facecolor="white")
    # savefig would draw the figure twice, the first time only to lay it out.
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    figure.set(**own_settings)
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def encode(image: Image.Image) -> str:
    """As a PNG in base 64. A palette of 256 colours makes it a third of the size."""
    file = io.BytesIO()
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(file, format="png")
    return base64.b64encode(file.getvalue()).decode()


def captioned(images: list[Image.Image], caption: str) -> Image.Image:
    """One picture of the whole figure, for viewers that show no HTML."""
    width = max(image.width for image in images)
    height = max(image.height for image in images)
    columns = min(len(images), _PANELS_IN_A_ROW)
    top = height * math.ceil(len(images) / columns) + _CAPTION_DOTS // 2
    lines = textwrap.wrap(caption, int(columns * width / (_CAPTION_DOTS * _LETTER_WIDTH)))
    leading = _CAPTION_DOTS * 4 // 3
    whole = Image.new("RGB", (columns * width, top + leading * len(lines)), "white")
    for i, image in enumerate(images):
        whole.paste(image, (i % columns * width, i // columns * height))
    font = ImageFont.truetype(findfont("DejaVu Sans"), _CAPTION_DOTS)
    for i, line in enumerate(lines):
        ImageDraw.Draw(whole).text((_CAPTION_DOTS // 2, top + i * leading), line, "black", font)
    return whole
