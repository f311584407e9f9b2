"""What a reader cites: numbered items, the ledger's entries, stored results and the book itself."""

import shutil

import pybtex
import pytest
from bs4 import BeautifulSoup
from pybtex.database import parse_string

from advsnr import __version__
from tests.build.tiny_book import TinyBook, cell, notebook
from tools import ROOT
from tools.citation import bibtex

CLAIMS = """\
[late]
source = "Lemma 10.1"
statement = "A <b>bold</b> claim."
paper = ["Lemma 10.1", "Figure 1"]
support = "proved"
result = "result-first"
condition = "For large n."

[early]
source = "Lemma 4.1"
statement = "It is so."
paper = ["Lemma 4.1", "Theorem 4.1"]
support = "cited"
qualification = "It needs a step."

[spoken]
source = "The talk"
statement = "It is always so."
origin = "talk"
qualification = "Only sometimes."
"""
TWO = r"""
> <a id="result-first"></a>**Result 2.1. First.** Call `advsnr.solve(model, ball)` or `RobustLDA`.
>
> <a id="equation-inner"></a>
>
> $$ z = 1 \tag{2.1} $$

<a id="equation-outer"></a>

$$
w = 2 \tag{2.2}
$$

<a id="exercise-try"></a>**Exercise 2.1. Try.** Use [(2.2)](#equation-outer) on `model`.

<a id="old-slug"></a>

## A new heading

This is [the same section](#old-slug).
"""
FIGURE = 'book.show(*book.panels(), name="blank", number="2.1", caption="Blank.", alt="Nothing.")'
TEN = """\
[Result 2.1](2-two.md#result-first), [Figure 2.1](2-two.md#figure-blank),
[its entry](ledger.md#late), [a renamed section](2-two.md#old-slug),
[a source](bibliography.md#schmidt2018robust) and [`advsnr.solve`](api.md)."""
API = "# API\n\n```{eval-rst}\n.. py:function:: advsnr.solve\n.. py:class:: advsnr.RobustLDA\n```\n"
LEDGER = "# Ledger\n\n## The version checked\n\n" + "".join(
    f":::{{{name}}}\n:::\n\n" for name in ("paper-index", "ledger", "citation")
)


def checks(*claims):
    operands = 'computed=1, expected=1, controls={"zero": 0, "the same": 1, "double": 2}'
    calls = [f'book.check("{claim}", "One < two", {operands})' for claim in claims]
    return cell("\n".join(["from advsnr import book", *calls]), "check")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    pages = {
        "2-two": notebook(checks("early", "spoken", "early"), TWO, cell(FIGURE)),
        "10-ten": notebook(checks("late"), TEN),
        "ledger": LEDGER,
        "api": API,
        "bibliography": (ROOT / "chapters" / "bibliography.md").read_text(encoding="utf-8"),
    }
    book = TinyBook(tmp_path_factory.mktemp("book"), pages)
    root = book.root
    for file in (root / "advsnr" / "book" / "claims").iterdir():
        file.unlink()
    (root / "advsnr" / "book" / "claims" / "01.toml").write_text(CLAIMS, encoding="utf-8")
    shutil.copy(ROOT / "CITATION.cff", root)
    run = book.build()
    assert run.returncode == 0, run.stderr
    return lambda name: BeautifulSoup(book.page(name), "html.parser").article


def texts(elements):
    return [" ".join(element.get_text().split()) for element in elements]


def addresses(links):
    return [link["href"] for link in links]


def test_a_wrong_reference_fails_the_build_with_its_file_and_line(tmp_path):
    book = TinyBook(tmp_path, {"2-two": f"# Two\n\n[Result 2.2](#result-first)\n{TWO}"})
    run = book.build()
    assert run.returncode != 0
    assert "chapters/2-two.md:3: the link says Result 2.2, but leads to Result 2.1" in run.stderr


@pytest.mark.parametrize(
    ("anchor", "name", "content"),
    [
        ("result-first", "Result 2.1", "z = 1"),
        ("equation-inner", "Equation (2.1)", "z = 1"),
        ("equation-outer", "Equation (2.2)", "w = 2"),
        ("exercise-try", "Exercise 2.1", "Try."),
        ("figure-blank", "Figure 2.1", "Blank."),
    ],
)
def test_an_anchor_holds_what_it_names_and_a_link_to_copy(page, anchor, name, content):
    [item] = page("2-two").select(f"#{anchor}")
    assert content in item.get_text()
    assert item.select_one(f'a.advsnr-copy[href="#{anchor}"]')["aria-label"].endswith(name)


def test_references_are_links(page):
    assert addresses(page("10-ten").select("p a.reference")) == [
        "2-two.html#result-first",
        "2-two.html#figure-blank",
        "ledger.html#late",
        "2-two.html#old-slug",
        "bibliography.html#schmidt2018robust",
        "api.html",
    ]
    assert addresses(page("2-two").select("#exercise-try a.reference")) == ["#equation-outer"]


def test_a_renamed_heading_keeps_its_old_anchor(page):
    assert page("2-two").select_one("#old-slug")
    assert addresses(page("2-two").select("#a-new-heading a.reference")) == ["#old-slug"]


def test_package_names_link_to_the_api(page):
    links = page("2-two").select("blockquote a:has(code)")
    assert addresses(links) == ["api.html#advsnr.solve", "api.html#advsnr.RobustLDA"]


def test_each_check_has_its_own_anchor_and_links_to_the_ledger(page):
    lines = page("2-two").select(".advsnr-check > summary > span")
    assert [line["id"] for line in lines] == ["check-early-1", "check-spoken-1", "check-early-2"]
    assert "Only sometimes." in lines[1].get_text()
    assert "ledger.html#spoken" in addresses(lines[1].find_parent("details")("a"))


def test_the_ledger_is_indexed_by_the_papers_numbering(page):
    assert texts(page("ledger").select(".advsnr-index > div")) == [
        "Theorem 4.1 early qualified",
        "Lemma 4.1 early qualified",
        "Lemma 10.1 late holds",
        "Figure 1 late holds",
    ]


def test_an_entry_gives_the_statement_its_proof_and_what_its_checks_can_reject(page):
    entry = page("ledger").select_one("#late")
    assert texts(entry.select("p, li")) == [
        "The paper says: A <b>bold</b> claim.",
        "Assumptions: For large n.",
        "Source: Lemma 10.1. Proved in this book: see Result 2.1.",
        "Exact check: One < two. Rejects: zero; double. Too weak to reject: the same.",
    ]
    assert addresses(entry.select("p a, li a")) == [
        "../chapters/2-two.html#result-first",
        "../chapters/10-ten.html#check-late-1",
    ]


def test_the_summary_is_in_order_and_tells_the_paper_from_the_talk(page):
    assert texts(page("index").select(".advsnr-verdict-row > div")) == [
        "2. A chapter",
        "10. A chapter",
    ]
    assert texts(page("index").select(".advsnr-qualified > span")) == [
        "1 qualification concerns the paper: early.",
        "1 qualification concerns only the talk: spoken.",
    ]


def test_the_site_gives_the_books_bibtex(page):
    assert page("ledger").select_one(".advsnr-citation").get_text().startswith("@misc{advsnr,")


@pytest.mark.parametrize(
    ("origin", "ending"),
    [
        ({"commit": "ab" * 20, "clean": True}, f"Version {__version__}, commit abababababab."),
        ({"commit": "ab" * 20, "clean": False}, "abababababab, with uncommitted changes."),
        ({"commit": None, "clean": None}, f"Version {__version__}."),
    ],
)
def test_a_standard_style_keeps_the_capitals_and_names_the_commit(tmp_path, origin, ending):
    cff = tmp_path / "CITATION.cff"
    cff.write_text(
        'title: "advsnr: on Dan (ICML)"\nauthors: [{name: The advsnr developers}]\n'
        "date-released: 2031-01-02\n",
        encoding="utf-8",
    )
    entry = bibtex(cff, origin, repository="")
    printed = pybtex.format_from_string(entry, "plain", output_backend="text").strip()
    assert printed.startswith("[1] The advsnr developers. advsnr: on Dan (ICML). 2031.")
    assert printed.endswith(ending)


def entry_for(tmp_path, text):
    cff = tmp_path / "CITATION.cff"
    cff.write_text(text, encoding="utf-8")
    entry = bibtex(cff, {"commit": None}, repository="")
    return parse_string(entry, "bibtex").entries["advsnr"]


@pytest.mark.parametrize(
    ("author", "last", "first"),
    [
        ("{family-names: Müller, given-names: Ada B.}", "Müller", "Ada"),
        (
            "{family-names: Berg, name-particle: van, name-suffix: Jr., given-names: Jo}",
            "Berg",
            "Jo",
        ),
        ("{family-names: No}", "No", ""),
        ("{given-names: Ada}", "{Ada}", ""),
        ("{name: R&D and friends}", r"{R\&D and friends}", ""),
    ],
)
def test_every_kind_of_author_is_cited(tmp_path, author, last, first):
    [person] = entry_for(tmp_path, f"title: T\nauthors: [{author}]").persons["author"]
    assert " ".join(person.last_names) == last
    assert " ".join(person.first_names) == first


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("date-released: '2031-01-02'", "year", "2031"),
        ("", "year", None),
        ("doi: 10.0000/example_1", "doi", "10.0000/example_1"),
        ("identifiers: [{type: other, value: x}, {type: doi, value: 10.0/a}]", "doi", "10.0/a"),
        ("repository-code: https://example.org/a", "url", "https://example.org/a"),
    ],
)
def test_a_publishers_edits_reach_the_entry(tmp_path, line, field, value):
    entry = entry_for(tmp_path, f"title: T\nauthors: [{{name: N}}]\n{line}")
    assert entry.fields.get(field) == value


def test_a_missing_field_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"CITATION\.cff has no authors"):
        entry_for(tmp_path, "title: T")
