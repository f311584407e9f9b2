"""Search finds the passage, from disk as from a host."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.site.visiting import follow, hosted, parsed, visit
from tools import SITE

HITS = """(query) => rankPassages(searchIndex, query).hits.map(({ page, passage }) => (
  { address: `${page.url}#${passage.anchor}`, text: passage.text || passage.section }
))"""


def address(query):
    return f"search.html?q={quote(query)}"


def pages(page):
    expect(page.locator("#advsnr-hits [role=status]")).to_be_visible()
    return page.locator("#advsnr-hits h2:visible").all_inner_texts()


@pytest.mark.parametrize("query", ["support function", "Result 1.1"])
def test_the_first_hit_lands_where_the_phrase_is_introduced(browser, query):
    with visit(browser, address(query)) as page:
        assert pages(page)[0].startswith("1. ")
        assert follow(page, page.locator("#advsnr-hits a").first)
        expect(page.locator(":target")).to_contain_text(query, ignore_case=True)


@pytest.fixture(scope="module")
def search(browser):
    """The hits for a query, best first, each as its address and its text."""
    with visit(browser, address("")) as page:
        yield lambda query: page.evaluate(HITS, query)


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("what is the effective dimension", "4-plug-in-estimator.html#the-effective-dimension"),
        ("What does soft thresholding mean?", "2-"),
        ("why does robustness need more data", ("3-", "6-", "12-")),
        ("how many rows do I need?", "12-"),
        ("how do I cite this", "reproducing"),
        ("sample complexity", ("3-", "6-")),
        ("plugin estimator", "4-plug-in-estimator.html#the-plug-in-estimator"),
        ("plug in estimator", "4-plug-in-estimator.html#the-plug-in-estimator"),
        ("unlabeled data", "11-unlabelled-data.html#unlabelled-data"),
        ("Schmidt", "3-schmidt-example.html#the-schmidt-example"),
        ("Shmidt exmaple", "3-schmidt-example.html#the-schmidt-example"),
        ("lower bound", "5-lower-bound.html#the-lower-bound"),
        ("lower bound zzzz", "5-"),
        ("equation 4.4", "4-plug-in-estimator.html#equation-"),
        ("eq. (1.2)", "1-gaussian-model.html#equation-margin"),
        ("fig 4.1", "4-plug-in-estimator.html#figure-"),
        ("exercise 5.2", "5-lower-bound.html#exercise-"),
        ("RobustLDA", "api.html#advsnr.RobustLDA"),
        ("robust_risk", "api.html#advsnr.robust_risk"),
    ],
)
def test_a_students_query_finds_its_passage_first(search, query, start):
    assert search(query)[0]["address"].removeprefix("chapters/").startswith(start)


@pytest.mark.parametrize(
    "spellings",
    [("ℓ∞ attack", "l-infinity attack", "Linf attack"), ("normalised", "normalized")],
)
def test_spellings_find_the_same_passages(search, spellings):
    first, *others = map(search, spellings)
    assert first
    assert all(hits == first for hits in others)


def test_a_number_does_not_find_a_longer_one(search):
    assert all(re.search(r"(?<![\d.])0\.1(?!\d)", hit["text"]) for hit in search("0.1"))
    assert search("0.1")


def test_a_heading_and_its_first_passage_are_one_hit(browser):
    with visit(browser, address("effective dimension")) as page:
        excerpts = page.locator("#advsnr-hits > section").first.locator("p").all_inner_texts()
    assert len(set(excerpts)) == len(excerpts) > 1


def test_the_whole_phrase_comes_before_its_scattered_words(search):
    has_phrase = ["linear rule" in hit["text"].lower() for hit in search("linear rules")]
    assert all(has_phrase[:10])
    assert not all(has_phrase)


def test_a_hit_inside_a_fold_opens_it(browser):
    folded = parsed("1-gaussian-model").select("details > p[id]")
    opening_words = {passage["id"]: re.match(r"(\w+ ){4,}", passage.text) for passage in folded}
    anchor, words = next(item for item in opening_words.items() if item[1])
    with visit(browser, address(words[0])) as page:
        assert follow(page, page.locator(f"#advsnr-hits a[href$='#{anchor}']"))


def test_excerpts_are_prose_with_typeset_formulas(browser):
    with hosted(SITE) as base, visit(browser, address("expected"), base=base) as page:
        excerpts = page.locator("#advsnr-hits p.context")
        expect(excerpts.locator("mjx-container").first).to_be_visible()
        for text in excerpts.all_inner_texts():
            assert text.strip()
            assert not re.search(r"\\|expected\W*computed|expected=|Download", text), text


def test_the_search_field_leads_to_the_results_and_more_are_shown_on_request(browser):
    with visit(browser, "chapters/solver.html", width=390) as page:
        page.keyboard.press("Control+k")
        page.keyboard.type("Fisher\n")
        more = page.locator("#advsnr-hits details").first
        more.locator("summary").click()
        expect(more.locator("li").first).to_contain_text("Fisher")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("query", "message"),
    [('<img src="x"> zzzz', "These come nearest"), ("what is zzzz", "No passage was found")],
)
def test_a_query_stays_text_and_a_miss_is_said_in_words(browser, query, message):
    with visit(browser, address(query)) as page:
        expect(page.locator(".bd-search-container input")).to_have_value(query)
        expect(page.locator("#advsnr-hits")).to_contain_text(message)
