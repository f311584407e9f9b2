"""Check the book's numbering, resolve links to numbered items, and give each a link to copy."""

import re
from html import escape
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.nodes import make_refnode

from advsnr.book._claims import CLAIMS
from tools.numbering.book import Book
from tools.numbering.page import ANCHOR
from tools.sphinx_ext.checks import LEDGER

FIGURE = re.compile(r'\s*<figure id="(?P<anchor>[a-z0-9-]+)"')


def setup(app: Sphinx) -> None:
    # For each anchor, its page's "docname" and its "name", such as "Result 2.1".
    app.add_config_value("advsnr_items", {}, "")
    # The (docname, anchor) of every link target that is not a heading.
    app.add_config_value("advsnr_anchors", set(), "")
    # The numbering is read before any page runs, so that a wrong number fails the build at once.
    app.connect("env-before-read-docs", read_numbering, priority=100)
    app.connect("doctree-read", place_anchors)
    app.connect("doctree-read", resolve_links)


def read_numbering(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    names = {Path(env.doc2path(docname)): docname for docname in env.found_docs}
    book = Book(names)
    if problems := [str(problem) for page in book.pages for problem in book.problems(page)]:
        remedy = "`python -m tools.numbering` rewrites the numbers from the anchors."
        logging.getLogger(__name__).warning("%s", "\n".join([*problems, remedy]))
    app.config.advsnr_items = {
        anchor: {"docname": names[target.page.path], "name": target.name}
        for anchor, target in book.targets.items()
    }
    app.config.advsnr_anchors = {
        *((names[target.page.path], anchor) for anchor, target in book.targets.items()),
        *((names[page.path], anchor) for page in book.pages for anchor in page.anchors),
        *((LEDGER, claim) for claim in CLAIMS),
    }


def place_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """Put each numbered item's anchor on the whole item, so that a link lands at its top."""
    items = app.config.advsnr_items
    for raw in list(doctree.findall(nodes.raw)):
        html = raw.astext()
        if (match := ANCHOR.fullmatch(f"{html}</a>")) and match["anchor"] in items:
            anchor = match["anchor"]
            paragraph = raw.parent
            position = paragraph.index(raw)
            del paragraph[position : position + 2]
            link = nodes.raw("", _copy_link(anchor, items[anchor]["name"]), format="html")
            _named_by(paragraph, match["kind"], link)["ids"].append(anchor)
        elif (match := FIGURE.match(html)) and match["anchor"] in items:
            link = _copy_link(match["anchor"], items[match["anchor"]]["name"])
            raw[:] = [nodes.Text(re.sub("<figcaption[^>]*>", rf"\g<0>{link}", html, count=1))]


def resolve_links(app: Sphinx, doctree: nodes.document) -> None:
    """Resolve links to our own anchors, since MyST resolves only those of headings."""
    here = app.env.docname
    for link in list(doctree.findall(addnodes.pending_xref)):
        if link.get("refdomain") == "doc":
            page = link["reftarget"]
            anchor = link.get("reftargetid")
        else:
            page = here
            anchor = link["reftarget"]
        if (page, anchor) in app.config.advsnr_anchors:
            link.replace_self(make_refnode(app.builder, here, page, anchor, link.children))


def _named_by(paragraph: nodes.paragraph, kind: str, link: nodes.raw) -> nodes.Element:
    """Find the item that this paragraph's anchor names, and add the copy link to it."""
    if kind == "equation":
        formula = paragraph.next_node(nodes.math_block, descend=False, siblings=True)
        formula.parent.remove(formula)
        equation = nodes.compound("", formula, link, classes=["advsnr-equation"])
        paragraph.replace_self([paragraph.deepcopy(), equation] if paragraph.children else equation)
        return equation
    paragraph.insert(0, link)
    return paragraph.parent if isinstance(paragraph.parent, nodes.block_quote) else paragraph


def _copy_link(anchor: str, name: str) -> str:
    label = escape(f"Copy a link to {name}")
    return (
        f'<a class="advsnr-copy noprint" href="#{anchor}" title="{label}" aria-label="{label}"></a>'
    )
