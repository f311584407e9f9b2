"""Every page in a real browser. Typesetting is slow, so each is loaded once for all its tests."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.site.lengths import measure
from tests.site.visiting import (
    CHAPTERS,
    DEFECTS,
    LANDED,
    PAGES,
    SETTLED,
    checks_of,
    resize,
    set_folds,
    visit,
    widths_that_shake,
)
from tools import ROOT, SITE

# pytest runs together the tests of the nth page of each list, and PAGES begins with the chapters.
every_page = pytest.mark.parametrize("page", PAGES, indirect=True)
every_chapter = pytest.mark.parametrize("page", CHAPTERS, indirect=True)
WIDTHS = (360, 393, 412, 768, 960, 1200)


def name_of(page):
    return PurePosixPath(urlsplit(page.url).path).stem


def checks_by_anchor(name):
    return {check["url"].partition("#")[2]: check for check in checks_of(name)}


@pytest.fixture(scope="module")
def page(browser, request):
    """Opened on a phone, by a link to its lowest check, which typesetting moves the most."""
    path = f"chapters/{request.param}.html"
    html = (SITE / path).read_text(encoding="utf-8")
    lowest = max(checks_by_anchor(request.param), key=html.index, default="")
    with visit(browser, f"{path}#{lowest}", width=390) as page:
        page.evaluate(SETTLED)
        assert not lowest or page.evaluate(LANDED, lowest), f"the link to {lowest} missed"
        page.keyboard.press("Shift")  # lets go of the link's target
        yield page


@pytest.fixture(scope="module")
def lengths():
    """Of the chapters that have been measured."""
    return {}


@every_page
def test_a_page_stands_still(page):
    set_folds(page, are_open=False)
    assert widths_that_shake(page, WIDTHS) == []


@every_chapter
def test_a_chapter_opens_short_and_shows_its_method(page, lengths):
    length = lengths[name_of(page)] = measure(page)
    assert length["screens"] <= 24
    assert 0.05 <= length["code"] <= 0.2


@every_chapter
def test_a_link_to_each_check_lands_on_its_own_card(page):
    set_folds(page, are_open=False)
    resize(page, 1280)
    for anchor, check in checks_by_anchor(name_of(page)).items():
        page.evaluate("(anchor) => { location.hash = anchor; }", anchor)
        page.wait_for_function(LANDED, arg=anchor)
        assert check["what"] in page.evaluate("document.querySelector(':target').textContent")


@every_chapter
def test_panels_stand_in_pairs_on_a_small_laptop(page):
    set_folds(page, are_open=True)
    resize(page, 1200)
    stacked = page.evaluate(
        """() => [...document.querySelectorAll("figure img[alt^='Panel 2 ']")]
        .filter((panel) => panel.checkVisibility() && panel.x <= panel.previousElementSibling.x)
        .map((panel) => panel.closest("figure").id)"""
    )
    assert stacked == []


@every_page
def test_a_page_is_legible_in_light_on_a_laptop_and_in_dark_on_a_phone(page):
    for width, scheme in [(1280, "light"), (390, "dark")]:
        page.emulate_media(color_scheme=scheme)
        resize(page, width)
        expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        assert page.evaluate(DEFECTS) == [], (width, scheme)


@every_page
def test_each_slider_changes_its_picture(page):
    source = (ROOT / "chapters" / f"{name_of(page)}.md").read_text(encoding="utf-8")
    set_folds(page, are_open=True)
    figures = page.query_selector_all("figure:has(> img):has(input[type=range])")
    assert len(figures) == source.count("book.slider(")
    for figure in figures:
        ends = []
        for key in ("Home", "End"):
            figure.query_selector("input").press(key)
            picture = figure.query_selector("img:visible").get_attribute("src")
            ends.append((picture, figure.query_selector("output").inner_text()))
        assert all(first != last for first, last in zip(*ends, strict=True))


@every_chapter
def test_a_page_does_not_shift_as_its_images_load(page):
    shapes = page.evaluate(
        """() => [...document.querySelectorAll("figure img")].map((image) => [
            image.getAttribute("width") / image.getAttribute("height"),
            image.naturalWidth / image.naturalHeight,
        ])"""
    )
    stated, true = zip(*shapes, strict=True)
    assert stated == pytest.approx(true, rel=0.01)


@every_chapter
def test_no_line_begins_with_the_punctuation_of_a_formula(page):
    resize(page, 390)
    gaps = page.evaluate(
        """() => [...document.querySelectorAll("span.math")]
        .filter((formula) => formula.checkVisibility() && /^[.,]/.test(formula.nextSibling?.data))
        .map((formula) => {
            const mark = new Range();
            mark.setStart(formula.nextSibling, 0);
            mark.setEnd(formula.nextSibling, 1);
            return mark.getBoundingClientRect().left - formula.getBoundingClientRect().right;
        })"""
    )
    assert max(map(abs, gaps)) < 2


def test_the_chapters_on_the_paper_take_at_most_95_screens(browser, lengths):
    on_the_paper = [name for name in CHAPTERS if int(name.partition("-")[0]) <= 6]
    for name in set(on_the_paper) - set(lengths):  # if this test is run alone
        with visit(browser, f"chapters/{name}.html") as page:
            lengths[name] = measure(page)
    assert sum(lengths[name]["screens"] for name in on_the_paper) <= 95
