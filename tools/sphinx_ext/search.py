"""Give each passage of prose an anchor, and list the passages for _static/search.js.

Sphinx's own search finds pages, not passages, and cannot match a phrase. Pagefind does both, but
needs a web server: a page opened from disk may not import a module or fetch an index. It may load
a plain script, so the list is written as one.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx
from sphinx.search.en import js_porter_stemmer

from tools.sphinx_ext.execution import reading_order
from tools.sphinx_ext.templating import page_title

HEADINGS = "h1, h2, h3, h4, dt.sig[id]"
PASSAGES = f"{HEADINGS}, p, figcaption, tbody > tr, .advsnr-equation"
NOT_PROSE = (
    "script, style, .headerlink, .onlyprint, .toctree-wrapper, .cell_input, .advsnr-live, "
    ".cell_output table, .advsnr-checks, .advsnr-check, .advsnr-downloads, .advsnr-verdicts, "
    ".advsnr-badge, .advsnr-svg"
)
TAG = re.compile(r"\\tag\{(.+?)\}")
CODE = re.compile(r"<pre\b.*?</pre>", re.DOTALL)


@dataclass
class Passage:
    anchor: str
    section: str
    text: str  # empty for a heading
    terms: list[str]  # what it introduces: a heading, a number, a row's label, a stressed phrase


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", replace_sphinx_search)
    app.connect("html-page-context", index_page, priority=100)  # before MathJax is added
    app.connect("build-finished", write_index)


def replace_sphinx_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]
    app.config.html_additional_pages["search"] = "search.html"


def index_page(app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
    if name == "search":
        app.env.domaindata["math"]["has_equations"][name] = True  # its excerpts hold formulas
    elif name in app.env.found_docs:
        context["body"], app.env.metadata[name]["passages"] = find_passages(context["body"])


def find_passages(html: str) -> tuple[str, list[Passage]]:
    """The page with an anchor on every passage, and those passages in order."""
    page = BeautifulSoup(_blank_code(html), "html.parser")
    for element in page.select(NOT_PROSE):
        element.extract()
    passages: list[Passage] = []
    new_anchors: dict[str, Tag] = {}
    section = ""
    for element in page.select(PASSAGES):
        text = _words(element)
        if not text or element.find_parent(["tr", "figcaption"]):
            continue
        if element.css.match(HEADINGS):
            section = _words(element.select_one(".descname") or element)
            anchor = element.get("id") or element.find_parents(id=True)[0]["id"]
            passages.append(Passage(str(anchor), section, "", [section]))
            continue
        if not (anchor := _own_anchor(element)):
            # Named after its words, so that an old link cannot land on another passage.
            anchor = f"passage-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
            if anchor in new_anchors:
                continue
            new_anchors[anchor] = element
        if "advsnr-equation" in element.get_attribute_list("class"):
            terms = [f"Equation {number}" for number in TAG.findall(text)]
            text = ". ".join([*terms, text])
        else:
            phrases = (_words(term) for term in element.select("strong, b, em, td:first-child"))
            terms = [part for phrase in phrases for part in re.split(r"\. | \(", phrase)]
        passages.append(Passage(str(anchor), section, text, terms))
    return _add_anchors(html, new_anchors), passages


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    pages = [
        {
            "url": f"{name}.html",
            "title": page_title(app, name),
            "passages": [asdict(passage) for passage in app.env.metadata[name]["passages"]],
        }
        for name in reading_order(app)
    ]
    script = f"{js_porter_stemmer}\nconst searchIndex = {json.dumps(pages)};\n"
    Path(app.outdir, "searchindex.js").write_text(script, encoding="utf-8")


def _blank_code(html: str) -> str:
    """Highlighted code holds most of a page's tags, and is slow to parse. Spaces keep its place."""
    return CODE.sub(lambda code: re.sub(".", " ", code[0]), html)


def _words(element: Tag) -> str:
    cells = element.find_all(["th", "td"]) or [element]
    return " · ".join(" ".join(cell.get_text().split()) for cell in cells).strip(" ·")


def _own_anchor(element: Tag) -> Any:
    """Its id, or that of the figure or the statement that it belongs to."""
    owner = element.css.closest("figure[id], blockquote[id]")
    is_first = owner is not None and owner.select_one(PASSAGES) is element
    return element.get("id") or (owner and is_first and owner["id"])


def _add_anchors(html: str, anchors: dict[str, Tag]) -> str:
    """Edit the text in place, since writing the parsed page out would alter other markup."""
    lines = html.split("\n")
    for anchor, element in reversed(anchors.items()):
        assert element.sourceline is not None
        assert element.sourcepos is not None
        row = element.sourceline - 1
        column = element.sourcepos + len(f"<{element.name}")
        lines[row] = f'{lines[row][:column]} id="{anchor}"{lines[row][column:]}'
    return "\n".join(lines)
