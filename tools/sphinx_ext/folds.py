"""Fold a page's machinery: its set-up, checks, plotting code, solutions and optional sections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri

from advsnr.book._card import evidence_html, reason_html, verdict_html
from tools.jupyter.folding import OPTIONAL
from tools.sphinx_ext.checks import LEDGER
from tools.sphinx_ext.execution import code_cells

CHECK_NOTES = '<details class="check-notes">'
FIGURE_NUMBER = re.compile(r'class="advsnr-figure-number">(Figure [\d.]+)\.<')


@dataclass
class Page:
    ledger: str  # its address from this page
    # The anchor of each claim's first check, which alone says why the claim is qualified.
    first_checks: dict[str, str] = field(default_factory=dict)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", disable_myst_folds)
    # Late, so that links and the table of contents are made from the unfolded page.
    app.connect("doctree-resolved", trim_exercises)
    app.connect("doctree-resolved", fold_page)


def disable_myst_folds(app: Sphinx, doctree: nodes.document) -> None:
    """A screen reader announces every one of MyST-NB's own folds by the same words."""
    for cell in code_cells(doctree):
        cell["hide_mode"] = None


def trim_exercises(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """A page cannot grade an answer, so it shows the starter code, and no keys or grades."""
    for cell in list(code_cells(doctree)):
        if "answer" in tags(cell):
            del cell[1:]
            if all(line.lstrip()[:1] in ("", "#") for line in cell.astext().splitlines()):
                cell.parent.remove(cell)
        elif "setup" in tags(cell) and "exercises" in cell.parent["ids"]:
            cell.parent.remove(cell)


def fold_page(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    page = Page(ledger=relative_uri(docname, LEDGER) + ".html")
    for section in list(doctree.findall(nodes.section)):
        remaining = list(section.children)
        folded = []
        while remaining:
            folded += fold_next(remaining, page)
        section[:] = fold_if_optional(folded)


def fold_next(remaining: list[nodes.Node], page: Page) -> list[nodes.Node]:
    """Take the next part of a section from the front of `remaining`, and return it folded."""
    if belongs_to_check(remaining[0]):
        return fold_checks(remaining, page)
    if is_setup(remaining[0]):
        cells = []
        while remaining and is_setup(remaining[0]):
            cells.append(remaining.pop(0))
        return details("advsnr-code advsnr-setup", "Imports and settings", cells)
    node = remaining.pop(0)
    for card in cards_in(node):
        fold = check_fold([card["check"]], [], page)
        card.replace_self(html("".join(part.astext() for part in fold)))
    if "hide-cell" in tags(node):
        return details("advsnr-code advsnr-solution", "The solution's code", [node])
    if "hide-input" in tags(node):
        figure = FIGURE_NUMBER.search(node.astext())
        summary = f"Code for {figure[1]}" if figure else "Code"
        node[:1] = details("advsnr-code", summary, node.children[:1])
    return [node]


def fold_checks(remaining: list[nodes.Node], page: Page) -> list[nodes.Node]:
    """One fold for each cell with checks. It also holds the notes and the cells that lead to it."""
    folds: list[nodes.Node] = []
    contents: list[nodes.Node] = []
    while remaining and belongs_to_check(remaining[0]):
        node = remaining.pop(0)
        if is_html(node, CHECK_NOTES):
            while not is_html(note := remaining.pop(0), "</details>"):
                contents.append(note)
            continue
        contents.append(node)
        if cards := cards_in(node):
            for card in cards:
                card.parent.remove(card)
            folds += check_fold([card["check"] for card in cards], contents, page)
            contents = []
    if contents:
        folds += details("advsnr-code", "Preparation for the checks", contents)
    return [html('<div class="advsnr-checks">'), *folds, html("</div>")]


def check_fold(
    checks: list[dict[str, Any]], contents: list[nodes.Node], page: Page
) -> list[nodes.Node]:
    summary = ""
    evidence = ""
    for check in checks:
        first = page.first_checks.setdefault(check["id"], check["anchor"])
        reason = reason_html(check) if first == check["anchor"] else ""
        summary += f'<span id="{check["anchor"]}">{verdict_html(check)}{reason}</span>'
        if len(checks) > 1:
            evidence += f'<p class="advsnr-check-title">{escape(check["what"])}</p>'
        if check["qualification"] and not reason:
            evidence += f'<p>The reason for this verdict is <a href="#{first}">above</a>.</p>'
        evidence += evidence_html(check, page.ledger)
    return details("advsnr-check", summary, [html(evidence), *contents])


def fold_if_optional(section: list[nodes.Node]) -> list[nodes.Node]:
    """The heading and the first paragraph, which says what is inside, stay in sight."""
    for position, node in enumerate(section):
        if isinstance(node, nodes.paragraph) and node.astext().startswith(OPTIONAL):
            summary = f'Read this section<span class="visually-hidden">: {title(section)}</span>'
            body = details("advsnr-optional", summary, section[position + 1 :])
            return [*section[: position + 1], *body]
    return section


def title(section: list[nodes.Node]) -> str:
    return escape(next(node.astext() for node in section if isinstance(node, nodes.title)))


def details(classes: str, summary: str, contents: Sequence[nodes.Node]) -> list[nodes.Node]:
    opening = html(f'<details class="{classes}"><summary>{summary}</summary>')
    return [opening, *contents, html("</details>")]


def html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def is_html(node: nodes.Node, start: str) -> bool:
    return isinstance(node, nodes.raw) and node.astext().startswith(start)


def tags(node: nodes.Node) -> list[str]:
    metadata = node.get("cell_metadata", {}) if isinstance(node, nodes.container) else {}
    return list(metadata.get("tags", []))


def is_setup(node: nodes.Node) -> bool:
    return "setup" in tags(node) or "parameters" in tags(node)


def belongs_to_check(node: nodes.Node) -> bool:
    return "check" in tags(node) or is_html(node, CHECK_NOTES)


def cards_in(node: nodes.Node) -> list[nodes.raw]:
    """A subsection's cards are left until that subsection is folded."""
    if isinstance(node, nodes.section):
        return []
    return [raw for raw in node.findall(nodes.raw) if "check" in raw]
