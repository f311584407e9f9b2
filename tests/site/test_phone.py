"""The site at 390 px. test_pages.py looks for what is cut off on each page."""

import base64
import io

import matplotlib
import pytest
from PIL import Image
from playwright.sync_api import expect

from advsnr import book
from advsnr.book._images import DOTS_PER_INCH
from tests.site.visiting import CHAPTERS, parsed, visit, widths_that_shake

FIRST = f"chapters/{CHAPTERS[0]}.html"


def write_code(page, texts):
    """In place of the page's first cells, whose boxes its scripts have already met."""
    page.evaluate(
        """(texts) => {
            const cells = [...document.querySelectorAll("article .cell")].slice(0, texts.length);
            cells.forEach((cell, i) => (cell.querySelector("pre").textContent = texts[i]));
            document.querySelector("article").replaceChildren(...cells);
        }""",
        texts,
    )


def test_the_menu_leads_to_numbered_chapters(browser):
    with visit(browser, "chapters/index.html", width=390, typeset=False) as page:
        links = page.locator("nav.bd-links a")
        expect(links.first).not_to_be_in_viewport()
        page.locator("button.primary-toggle:visible").click()
        for name in CHAPTERS:
            expect(page.locator(f'nav.bd-links a[href="{name}.html"]')).to_contain_text(
                f"{name.partition('-')[0]}. "
            )
        links.filter(has_text="1. The Gaussian").click()
        expect(page.locator("article h1")).to_contain_text("The Gaussian model")


def test_the_contents_drawer_closes_on_the_chosen_section(browser):
    with visit(browser, FIRST, width=390, typeset=False) as page:
        page.locator("button.secondary-toggle:visible").click()
        page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator("#exercises > h2")).to_be_in_viewport()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_sign_of_a_box_that_scrolls_goes_at_its_end(browser, scheme):
    def is_marked(box):
        """An empty line is of one colour, unless the sign shades its end."""
        picture = Image.open(io.BytesIO(box.screenshot())).convert("L")
        middle, end = (picture.getpixel((x, 36)) for x in (picture.width // 2, picture.width - 4))
        return abs(middle - end) > 20

    with visit(browser, FIRST, width=390, scheme=scheme, typeset=False) as page:
        write_code(page, ["x" * 200 + "\n\n\nx", "x\n\n\nx"])
        long, short = page.locator("article pre").all()
        assert (is_marked(long), is_marked(short)) == (True, False)
        long.evaluate("box => box.scrollLeft = box.scrollWidth")
        assert not is_marked(long)


def test_no_line_of_code_that_nearly_fits_shakes_the_page(browser):
    with visit(browser, FIRST, typeset=False) as page:
        write_code(page, ["x" * 48])  # about 370 px with its padding
        assert widths_that_shake(page, range(384, 430, 2)) == []


def test_every_column_of_the_speed_page_is_in_sight(browser):
    with visit(browser, "chapters/speed.html", width=390) as page:
        edges = page.locator("article table").evaluate_all(
            "tables => tables.map((table) => table.getBoundingClientRect().right)"
        )
        assert max(edges) <= 390
        hidden = page.locator("article :has(> table)").evaluate_all(
            "boxes => boxes.map((box) => box.scrollWidth - box.clientWidth)"
        )
        assert max(hidden) <= 2


def test_every_legend_is_large_enough_to_read(browser):
    with matplotlib.rc_context():
        book.use_style()
        dots = matplotlib.rcParams["legend.fontsize"] / 72 * DOTS_PER_INCH
    with visit(browser, FIRST, width=390, typeset=False) as page:
        room = page.locator("figure").first.evaluate("figure => figure.clientWidth")
    for name in CHAPTERS:
        for image in parsed(name).select("figure img"):
            png = Image.open(io.BytesIO(base64.b64decode(image["src"].partition(",")[2])))
            assert dots * min(room, int(image["width"])) / png.width >= 10.5, image["alt"]
