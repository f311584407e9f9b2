"""Join the pages, add a title page and a table of contents, and print them with Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

import matplotlib
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from playwright.sync_api import sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit

from tools import ROOT, check_built
from tools.pdf.pages import Page, parse, read_pages

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
TYPESET = """async () => {
    dispatchEvent(new Event("beforeprint"));
    await MathJax.startup.promise;
    document.body.offsetWidth; // lays the book out, so that its fonts are asked for
    await document.fonts.ready;
}"""
NUMBER_CONTENTS = """(numbers) => document.querySelectorAll(".advsnr-contents a").forEach(
    (link) => link.lastElementChild.textContent = numbers[link.hash.slice(1)]
)"""


def write_pdf(site: Path, target: Path) -> None:
    check_built(site)
    chromium = shutil.which("chromium")
    if not chromium:
        raise ValueError("the PDF is printed by Chromium; install it, with chromium on the path.")
    pages = read_pages(site)
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    start = parse(site / "chapters" / "index.html")
    html = TEMPLATES.get_template("book.html").render(
        config=config,
        pages=pages,
        ord=ord,
        base=(site / "chapters").as_uri(),
        style_sheets=[link["href"] for link in start("link", rel="stylesheet")],
        # Matplotlib's, so that the book is set in the same type on every machine.
        fonts=Path(matplotlib.get_data_path(), "fonts", "ttf").as_uri(),
    )
    printed = print_html(html, chromium)
    book = PdfWriter(printed, incremental=True)
    add_bookmarks(book, pages, printed)
    book.metadata = {"/Title": config["title"], "/Author": config["author"]}
    book.write(target)


def print_html(html: str, chromium: str) -> PdfReader:
    """Print twice, because the page numbers in the contents come from the first printing."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "book.html")
        file.write_text(html, encoding="utf-8")
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.emulate_media(media="print")
        tab.goto(file.as_uri(), timeout=300_000)
        tab.evaluate(TYPESET)

        def printed() -> PdfReader:
            return PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True, print_background=True)))

        tab.evaluate(NUMBER_CONTENTS, page_numbers(printed()))
        return printed()


def page_numbers(pdf: PdfReader) -> dict[str, int]:
    """The page number of each link target, counting from 1."""
    return {
        name.removeprefix("/"): (pdf.get_destination_page_number(place) or 0) + 1
        for name, place in pdf.named_destinations.items()
    }


def add_bookmarks(book: PdfWriter, pages: list[Page], printed: PdfReader) -> None:
    numbers = page_numbers(printed)
    places = printed.named_destinations
    for page in pages:
        chapter = book.add_outline_item(
            title=page.title, page_number=numbers[page.name] - 1, is_open=False
        )
        for anchor, title in page.sections.items():
            top = Fit.xyz(top=places[f"/{anchor}"].top)
            book.add_outline_item(
                title=title, page_number=numbers[anchor] - 1, parent=chapter, fit=top
            )
    book.page_mode = "/UseOutlines"
