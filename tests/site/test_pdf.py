"""The whole book as a PDF, and one page printed from the browser."""

import io
import re
import shutil
import unicodedata

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.site.visiting import CHAPTERS, PAGES, parsed, visit
from tools import ROOT, SITE
from tools.pdf.offer import NAME, offer_pdf
from tools.pdf.pages import parse
from tools.pdf.printing import write_pdf

SOURCES = {name: (ROOT / "chapters" / f"{name}.md").read_text(encoding="utf-8") for name in PAGES}


def texts(pdf):
    return [unicodedata.normalize("NFKC", page.extract_text()) for page in pdf.pages]


def squeezed(text):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text))


def panels(name):
    """A slider has one frame that shows."""
    return len(parsed(name).select("article img:not([style*='display:none'])"))


def images(pdf):
    """How many times one is drawn."""
    count = 0
    for page in pdf.pages:
        for name, drawn in page["/Resources"].get("/XObject", {}).items():
            if drawn["/Subtype"] == "/Image":
                count += page.get_contents().get_data().count(f"{name} Do".encode())
    return count


def solutions(pages):
    return len(re.findall(r"^Solution$", "\n".join(pages), re.MULTILINE))


def missing_answers(name, pages):
    """Of each solution's code and printed output, the first line."""
    printed = squeezed("".join(pages))
    blocks = parsed(name).select(".tag_hide-cell pre")
    lines = [block.get_text().strip().partition("\n")[0] for block in blocks]
    return [line for line in lines if squeezed(line) not in printed]


@pytest.fixture(scope="module")
def pdf(tmp_path_factory):
    path = tmp_path_factory.mktemp("pdf") / NAME
    write_pdf(SITE, path)
    return PdfReader(path)


@pytest.fixture(scope="module")
def pages(pdf):
    return texts(pdf)


def test_bookmarks_and_contents_give_the_page_of_each_heading(pdf, pages):
    chapters = [item for item in pdf.outline if not isinstance(item, list)]
    sections = [item for items in pdf.outline if isinstance(items, list) for item in items]
    assert len(chapters) == len(PAGES) < len(sections)
    contents = squeezed("".join(pages[1 : pdf.get_destination_page_number(chapters[0])]))
    for item in chapters + sections:
        index = pdf.get_destination_page_number(item)
        assert squeezed(item.title) in squeezed(pages[index])
        assert squeezed(f"{item.title}{index + 1}") in contents


def test_every_figure_and_solution_is_printed(pdf, pages):
    assert images(pdf) == sum(map(panels, PAGES))
    assert solutions(pages) == "".join(SOURCES.values()).count("<summary>Solution<")
    for name in CHAPTERS:
        assert missing_answers(name, pages) == []


def test_optional_sections_are_printed_and_the_checks_code_is_not(pdf, pages):
    printed = squeezed("".join(pages))
    sites = [parsed(name) for name in CHAPTERS]
    results = [x.text for site in sites for x in site.select(".advsnr-optional blockquote strong")]
    checks = [x.text for site in sites for x in site.select(".advsnr-verdict > span")]
    assert results
    for words in (re.sub(r"\\\(.*", "", text) for text in results + checks):
        assert squeezed(words)[:30] in printed
    assert "controls={" not in printed
    assert not re.findall(r"Readthissection|CodeforFigure|Importsandsettings", printed)
    # The reference pages may speak of a notebook's folds, but a chapter must not rely on one.
    notation = next(item for item in pdf.outline if getattr(item, "title", "") == "Notation")
    assert "foldedcell" not in squeezed("".join(pages[: pdf.get_destination_page_number(notation)]))


def test_the_pdf_is_no_longer_than_210_pages(pdf):
    assert len(pdf.pages) <= 210


def test_no_page_ends_in_a_heading(pdf, pages):
    sections = [item for items in pdf.outline if isinstance(items, list) for item in items]
    for item in sections:
        index = pdf.get_destination_page_number(item)
        body = squeezed(pages[index])
        last_line = squeezed(item.title)
        # The running head and the page's number are all that may follow the body's text.
        assert len(body) - body.rindex(last_line) - len(last_line) > 60, item.title


def test_mathematics_is_typeset(pages):
    assert not re.findall(r"\\(?:[(\[]|frac|mu|Sigma).{0,40}", "".join(pages))
    printed = squeezed("".join(pages))
    for tag in re.findall(r"\\tag\{(.+?)\}", "".join(SOURCES.values())):
        assert f"({tag})" in printed


def test_links_lead_within_the_book_or_to_the_web(pdf, pages):
    links = [link.get_object() for page in pdf.pages for link in page.get("/Annots", [])]
    inner = {link["/Dest"] for link in links if "/Dest" in link}
    assert "/2-adversarial-snr.result-least-robust-risk" in inner
    assert inner <= set(pdf.named_destinations)
    assert all(link["/A"]["/URI"].startswith("http") for link in links if "/A" in link)
    assert str(ROOT) not in "".join(pages) + str(pdf.metadata)


def test_the_pdf_asks_for_what_it_lacks(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="run make book"):
        write_pdf(tmp_path, tmp_path / NAME)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ValueError, match="chromium on the path"):
        write_pdf(SITE, tmp_path / NAME)


def test_the_site_offers_the_pdf_only_when_it_holds_it(tmp_path):
    def links(page):
        return [link["href"] for link in page("a", string="The book as a PDF")]

    for folder in ("chapters", "downloads"):
        (tmp_path / folder).mkdir()
    for name in ("index", CHAPTERS[0], "reproducing"):
        assert len(links(parsed(name))) == (SITE / "downloads" / NAME).exists()
        shutil.copy(SITE / "chapters" / f"{name}.html", tmp_path / "chapters")
    (tmp_path / NAME).write_bytes(b"%PDF")
    offer_pdf(tmp_path, tmp_path / NAME)
    for page in tmp_path.glob("chapters/*.html"):
        [address] = links(parse(page))
        assert (page.parent / address).read_bytes() == b"%PDF"


def test_a_page_prints_from_the_browser(browser):
    name = "2-adversarial-snr"
    with visit(browser, f"chapters/{name}.html", scheme="dark") as page:
        page.evaluate("""addEventListener("beforeprint", () => {
            window.printedTheme = document.documentElement.dataset.theme;
        })""")
        printed = PdfReader(io.BytesIO(page.pdf(format="A4")))
        assert page.evaluate("printedTheme") == "light"
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        expect(page.locator("article details[open]")).to_have_count(0)
        expect(page.locator(".advsnr-verdict > b").first).to_have_css("print-color-adjust", "exact")
    assert images(printed) == panels(name)
    pages = texts(printed)
    assert solutions(pages) == SOURCES[name].count("<summary>Solution<")
    assert missing_answers(name, pages) == []
    assert not re.findall("Download|SVG", "".join(pages))
