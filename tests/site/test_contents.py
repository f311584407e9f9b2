"""The built site, read as files."""

import json
import re
from inspect import ismodule
from pkgutil import resolve_name
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from advsnr.book._claims import CLAIMS
from tests.site.visiting import CHAPTERS, PAGES, anchors_in, checks_of, parsed
from tools import SITE


@pytest.fixture
def checks():
    return json.loads((SITE / "claims.json").read_text(encoding="utf-8"))


def test_every_claim_is_checked(checks):
    assert list(dict.fromkeys(check["id"] for check in checks)) == list(CLAIMS)


def test_every_control_is_rejected(checks):
    controls = [(check["id"], control) for check in checks for control in check["controls"]]
    assert controls
    assert [(claim, control) for claim, control in controls if not control["rejected"]] == []


def test_the_ledger_gives_every_verdict():
    assert len(parsed("ledger").select("a.advsnr-chip")) == len(CLAIMS)


@pytest.mark.parametrize("name", PAGES)
def test_every_internal_link_has_a_target(name):
    page = SITE / "chapters" / f"{name}.html"
    links = [urlsplit(link["href"]) for link in parsed(name).select("a[href]")]
    internal = [link for link in links if not link.scheme]
    assert internal
    for link in internal:
        target = (page.parent / unquote(link.path)).resolve() if link.path else page
        assert target.is_file(), link.geturl()
        assert target.is_relative_to(SITE), link.geturl()
        if link.fragment:
            assert unquote(link.fragment) in anchors_in(target), link.geturl()


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_ledger_links_to_every_check(name):
    links = parsed("ledger").select(f'.advsnr-evidence a[href*="/{name}.html#"]')
    assert [link["href"] for link in links] == [f"../{check['url']}" for check in checks_of(name)]


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_figure_is_offered_as_a_small_svg(name):
    for figure in parsed(name).select("article figure"):
        file = SITE / "chapters" / figure.select_one("figcaption > a[download]")["href"]
        assert ElementTree.parse(file).findtext("{*}desc")[:40] in figure.figcaption.text
        assert file.stat().st_size < 2_000_000, file.name


def test_every_row_of_several_says_what_it_is(checks):
    several = [check for check in checks if check["comparisons"] > 1]
    assert [
        check["url"] for check in several if not all(row["label"] for row in check["rows"])
    ] == []


def test_the_ledger_links_to_each_result_that_a_claim_names():
    ledger = parsed("ledger")
    linked = {link.find_parent("section")["id"] for link in ledger.select(".advsnr-support a")}
    assert linked == {name for name, claim in CLAIMS.items() if claim.result}


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_figure_has_an_anchor_of_its_own_and_a_link_to_copy(name):
    figures = parsed(name).select("article figure")
    anchors = [f"#{figure.get('id')}" for figure in figures]
    assert len(set(anchors)) == len(figures) > 0
    assert [link["href"] for figure in figures for link in figure.select(".advsnr-copy")] == anchors


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_name_in_the_package_links_to_the_api(name):
    codes = parsed(name).select("article p code")
    unlinked = [code.text for code in codes if not code.find_parent("a")]
    names = [text.partition("(")[0] for text in unlinked if re.match(r"advsnr\.\w", text)]
    assert [name for name in names if not ismodule(resolve_name(name))] == []


def test_the_ledgers_index_gives_no_verdict_on_a_misprinted_equation():
    ledger = parsed("ledger")
    misprinted = set(re.findall(r"Equation \(\d+\)", ledger.find(id="misprints").get_text()))
    assert misprinted
    assert not misprinted & {label.text for label in ledger.select(".advsnr-index dt")}


def test_every_entry_of_the_bibliography_has_a_note_and_is_cited():
    [entries] = parsed("bibliography").select("article ul")
    cited = {link["href"] for name in PAGES for link in parsed(name).article("a", href=True)}
    for entry in entries("li"):
        key = entry.select("a[id]")[-1]["id"]
        assert entry.em, key
        assert f"bibliography.html#{key}" in cited or key == "dan2020talk"


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_citation_leads_to_its_entry(name):
    article = parsed(name).article
    assert [link.text for link in article.select('a[href="bibliography.html"]')] == []
