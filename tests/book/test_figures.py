import base64
import io
import re
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from bs4 import BeautifulSoup
from IPython.display import HTML
from PIL import Image

from advsnr import book
from advsnr.book._svg import FOLDER_VARIABLE
from tools import ROOT
from tools.processes import run

MARKUP = '"><script>alert(1)</script>'


def page(displayed):
    [(bundle, _)] = displayed
    return BeautifulSoup(bundle["text/html"], "html.parser")


def pixels(text):
    png = base64.b64decode(text.removeprefix("data:image/png;base64,"))
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)


def filled(colour):
    [ax] = book.panels()
    ax.figure.set_size_inches(2, 1)
    ax.set(facecolor=colour, xticks=[], yticks=[])
    return ax


def holds(picture, rgb):
    return (np.abs(picture - rgb).max(axis=-1) < 8).mean() > 0.05


def test_every_panel_has_alt_text_and_text_stays_text(displayed):
    book.show(*book.panels(2), caption=MARKUP, alt=MARKUP)
    html = page(displayed)
    assert [image["alt"] for image in html("img")] == [f"Panel {i} of 2. {MARKUP}" for i in (1, 2)]
    assert html.figcaption.text == MARKUP
    assert not html("script")


def test_a_slider_opens_on_one_frame(displayed):
    book.slider(lambda _: book.panels()[0], [1, 2, 3], label=MARKUP, caption="", alt="", start=1)
    html = page(displayed)
    assert ["display:none" in image["style"] for image in html("img")] == [True, False, True]
    assert (html.input["max"], html.output.text) == ("2", "2")
    assert not html("script")


def test_nothing_to_show_is_an_error():
    with pytest.raises(ValueError, match="nothing to show"):
        book.show(caption="", alt="")
    with pytest.raises(ValueError, match="0 values"):
        book.slider(print, [], label="", caption="", alt="")


def test_a_figure_has_its_anchor_and_number(displayed):
    book.show(filled("red"), name="two-clouds", number="2.1", caption="Clouds.", alt="")
    assert page(displayed).figure["id"] == "figure-two-clouds"
    assert page(displayed).figcaption.text == displayed[0][0]["text/plain"] == "Figure 2.1. Clouds."
    with pytest.raises(ValueError, match=r"name is .* hyphens"):
        book.show(filled("red"), name=MARKUP, caption="", alt="")


def test_an_image_states_its_shape(displayed):
    book.show(filled("red"), caption="", alt="")
    image = page(displayed).img
    height, width, _ = pixels(image["src"]).shape
    assert int(image["width"]) / int(image["height"]) == pytest.approx(width / height, rel=0.01)


def test_readings_have_no_exponent(displayed):
    values = [0, 0.1 + 0.2, 1 / 3, 0.00001, 12.345, 1000, 123_456]
    book.slider(lambda _: filled("red"), values, label="n", caption="", alt="")
    readings = [image["alt"].split()[-1][:-1] for image in page(displayed)("img")]
    assert readings == ["0", "0.3", "0.333", "0.00001", "12.3", "1000", "123456"]


def test_the_png_holds_every_panel_and_the_caption(displayed):
    book.show(*map(filled, ["red", "lime", "blue"]), caption="A caption. " * 20, alt="")
    picture = pixels(displayed[0][0]["image/png"])
    assert all(holds(picture, rgb) for rgb in 255 * np.eye(3))
    below = picture[2 * len(pixels(page(displayed).img["src"])) :]
    assert below.min() < 50
    assert below[:, -1].min() > 250, "the caption runs off the edge"


def test_the_png_of_a_slider_is_its_opening_frame(displayed):
    book.slider(lambda i: filled(["red", "blue"][i]), [0, 1], label="", caption="", alt="", start=1)
    picture = pixels(displayed[0][0]["image/png"])
    assert (holds(picture, [255, 0, 0]), holds(picture, [0, 0, 255])) == (False, True)


def test_without_scripts_an_interactive_figure_is_its_still(displayed):
    book.show(filled("red"), HTML("<button>Play</button>"), caption="", alt="Red.")
    html = page(displayed)
    assert html.select_one(".advsnr-still:not([style]) img")["alt"] == "Red."
    assert html.select_one(".advsnr-live[style='display:none'] button")


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Where the book's build would find the figure named "one"."""
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return tmp_path / "figure-one.svg"


@pytest.mark.parametrize(("count", "columns", "rows"), [(1, 1, 1), (3, 3, 1), (4, 2, 2)])
def test_the_svg_is_one_file_with_every_panel_in_its_own_place(saved, count, columns, rows):
    colours = ["#ff0000", "#00ff00", "#0000ff", "#ffff00"][:count]
    book.show(*map(filled, colours), name="one", caption=MARKUP, alt="")
    svg = ElementTree.parse(saved).getroot()
    assert svg.get("viewBox") == f"0 0 {144 * columns} {72 * rows}"
    assert svg.findtext("{*}desc") == MARKUP
    panels = svg.findall("{*}g")
    assert len({panel.get("transform") for panel in panels}) == count
    for panel, colour in zip(panels, colours, strict=True):
        assert colour in ElementTree.tostring(panel, encoding="unicode")


def test_the_svg_is_whole_and_the_same_every_time(saved):
    texts = []
    for _ in range(2):
        left, right = book.panels(2)
        for ax in (left, right):
            ax.plot([0, 1], "o-")
        book.show(left, right, name="one", caption="", alt="")
        texts.append(saved.read_text(encoding="utf-8"))
    assert texts[0] == texts[1]
    ids = re.findall(r' id="(.+?)"', texts[0])
    assert len(set(ids)) == len(ids)
    assert set() < set(re.findall(r'(?:href="|url\()#(.+?)[")]', texts[0])) <= set(ids)


def test_the_svg_of_a_slider_is_its_opening_frame(saved):
    colours = ["#ff0000", "#00ff00", "#0000ff"]
    words = {"label": "", "caption": "", "alt": ""}
    book.slider(lambda i: filled(colours[i]), [0, 1, 2], start=1, name="one", **words)
    assert [colour in saved.read_text("utf-8") for colour in colours] == [False, True, False]


def test_outside_the_build_a_figure_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book.show(filled("red"), name="one", caption="", alt="")
    assert not list(tmp_path.iterdir())


def test_a_script_prints_the_caption_and_no_picture(capsys):
    book.show(filled("red"), number="2.1", caption="Clouds.", alt="")
    assert capsys.readouterr().out == "Figure 2.1. Clouds.\n"


@pytest.mark.parametrize(("kind", "type_3"), [("pdf", b"/Type3"), ("ps", b"/FontType 3")])
def test_a_saved_figure_has_no_type_3_font(kind, type_3):
    file = io.BytesIO()
    with matplotlib.rc_context():
        book.use_style()
        book.panels()[0].figure.savefig(file, format=kind)
    assert type_3 not in file.getvalue()


def test_the_style_needs_no_notebook_kernel():
    script = (
        "import sys; sys.modules['ipykernel'] = None; from advsnr import book; book.use_style()"
    )
    done = run([sys.executable, "-c", script], cwd=ROOT, timeout=120)
    assert done.returncode == 0, done.stderr
