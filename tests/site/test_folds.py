"""A chapter opens on its argument, and its machinery is one click away."""

import pytest
from playwright.sync_api import expect

from tests.site.visiting import CHAPTERS, ON_DISK, SETTLED, checks_of, parsed, set_folds, visit

CHAPTER = "4-plug-in-estimator"
PLUG_IN = f"chapters/{CHAPTER}.html"


@pytest.fixture(scope="module")
def shared_page(browser):
    with visit(browser, PLUG_IN, typeset=False) as page:
        yield page


@pytest.fixture
def page(shared_page):
    set_folds(shared_page, are_open=False)
    return shared_page


def anchor_of(selector):
    return parsed(CHAPTER).select_one(selector)["id"]


@pytest.mark.parametrize("name", CHAPTERS)
def test_set_up_and_checks_are_folded_with_their_code(name):
    [article] = parsed(name)("article")
    assert len(article.select("details.advsnr-setup")) == 1
    assert "Change these" in article.select_one("details.advsnr-setup").text
    for code in article.select(".cell_input"):
        assert "book.check(" not in code.text or code.find_parent("details")
    assert not article.select("details[open], summary[aria-label], .check-notes")
    assert not article.select(".advsnr-check .cell_output .output"), "a check hides other output"


def test_a_check_opens_on_its_table_and_code(page):
    check = page.locator(".advsnr-check").filter(visible=True).first
    parts = [check.locator("table").first, check.locator("pre").last]
    for part in parts:
        expect(part).to_be_hidden()
    check.locator("summary").click()
    for part in parts:
        expect(part).to_be_visible()


def test_the_reason_for_a_qualified_verdict_is_in_sight(page):
    expect(page.locator("#check-figure-1-1 .advsnr-reason")).to_be_visible()


def test_one_button_shows_all_the_code_and_hides_it_again(page):
    code = page.locator("article .cell_input")
    in_sight = code.filter(visible=True).count()
    assert 0 < in_sight < code.count()
    page.get_by_role("button", name="Show all the code").click()
    expect(code.filter(visible=True)).to_have_count(code.count())
    page.get_by_role("button", name="Hide the code again").click()
    expect(code.filter(visible=True)).to_have_count(in_sight)


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_page_gives_the_reason_for_each_qualified_verdict_once(name):
    qualified = {check["id"] for check in checks_of(name) if check["qualification"]}
    assert len(parsed(name).select(".advsnr-reason")) == len(qualified)


@pytest.mark.parametrize("part", ["blockquote[id]", "[id^=check-]"])
def test_a_link_from_another_page_opens_an_optional_section(browser, part):
    anchor = anchor_of(f".advsnr-optional {part}")
    with visit(browser, f"{PLUG_IN}#{anchor}", typeset=False) as page:
        expect(page.locator(f"#{anchor}")).to_be_in_viewport()
        page.reload()
        expect(page.locator(f"#{anchor}")).to_be_in_viewport()


def test_a_link_to_an_optional_section_opens_its_text(browser):
    anchor = anchor_of("section:has(> .advsnr-optional)")
    with visit(browser, f"{PLUG_IN}#{anchor}", typeset=False) as page:
        expect(page.locator(f"#{anchor} > .advsnr-optional > p").first).to_be_visible()
        expect(page.locator("article details[open]")).to_have_count(1)


def test_a_link_within_the_page_opens_an_optional_section_every_time(page):
    anchor = anchor_of(".advsnr-optional blockquote[id]")
    page.locator("article h1").last.evaluate(
        "(title, id) => title.insertAdjacentHTML('afterend', `<a href='#${id}'>Go there</a>`)",
        anchor,
    )
    for _ in range(2):
        page.get_by_text("Go there", exact=True).click()
        expect(page.locator(f"#{anchor}")).to_be_in_viewport()
        set_folds(page, are_open=False)


def test_back_returns_to_the_open_fold_and_a_new_visit_starts_folded(browser):
    chapter, elsewhere = "chapters/10-who-pays.html", f"{ON_DISK}/genindex.html"
    with visit(browser, chapter) as page:
        page.get_by_text("Show all the code").click()
        code = page.locator(".tag_hide-input .cell_input").last
        code.evaluate("code => code.scrollIntoView()")
        page.goto(elsewhere)
        page.go_back()
        page.evaluate(SETTLED)
        expect(code).to_be_in_viewport()
        expect(page.get_by_text("Hide the code again")).to_have_count(1)
        page.goto(elsewhere)
        page.goto(f"{ON_DISK}/{chapter}")
        expect(code).to_be_hidden()
