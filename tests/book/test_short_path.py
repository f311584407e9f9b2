"""The short path can be followed from inside the chapters, at the pace that it states."""

import re
from itertools import takewhile

import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from tools import ROOT
from tools.cells import read_notebook

START_PAGE = (ROOT / "chapters" / "index.md").read_text(encoding="utf-8")
STRETCHES = re.findall(r"\*\* \((\d+) minutes\)\..*?\]\((.*?)\)", START_PAGE, re.DOTALL)
END = "**On the [short path]"


def in_sight(name):
    """The paragraphs and the open code of a chapter, less its optional sections."""
    cells = read_notebook(ROOT / "chapters" / name).cells
    text = "\n\n".join(cell.source for cell in cells if not cell.metadata.get("tags"))
    text = re.sub(r"<details.*?</details>", "", text, flags=re.DOTALL)
    sections = re.split(r"^(?=##+ )", text, flags=re.MULTILINE)
    return "".join(section for section in sections if "**Optional.**" not in section).split("\n\n")


def stretch(link):
    """Its text, and the note that ends it."""
    name, _, anchor = link.partition("#")
    paragraphs = in_sight(name)
    headings = [default_slugify(text.lstrip("# ")) for text in paragraphs]
    paragraphs = paragraphs[headings.index(anchor) if anchor else 0 :]
    read = list(takewhile(lambda text: not text.startswith(END), paragraphs))
    return "\n".join(read), paragraphs[len(read)]


def words_in(text):
    text = re.sub(r"\]\(.*?\)|<a id=.*?</a>", "", text)
    text = re.sub(r"(\$\$?).*?\1", "formula", text, flags=re.DOTALL)
    return len(re.findall(r"\w[\w'.-]*", text))


@pytest.mark.parametrize(("minutes", "link"), STRETCHES)
def test_a_stretch_is_timed_at_the_stated_pace(minutes, link):
    [pace] = re.findall(r"(\d+) words a minute", START_PAGE)
    text, _ = stretch(link)
    assert int(minutes) == pytest.approx(words_in(text) / int(pace), abs=4)


def test_each_stretch_ends_with_a_link_to_the_next():
    links = [link for _, link in STRETCHES]
    assert len(links) == 5
    for link, following in zip(links, [*links[1:], "index.md#the-twelve-chapters"], strict=True):
        _, note = stretch(link)
        assert f"({following})" in note
