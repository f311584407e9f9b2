"""Rewrite the links between chapters to point at the right cell of a downloaded notebook.

JupyterLab finds no anchor in a notebook that it is still opening, but it does find a cell by id.
"""

import re
from collections.abc import Iterator, Mapping

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

LINK_TO_PAGE = re.compile(r"\[(?P<text>[^\[\]]+)\]\((?P<page>[\w-]+)\.md(?:#(?P<anchor>[\w-]*))?\)")
BEFORE_A_TARGET = re.compile(r"\n\n(?=(?:> )?<a id=|##+ )")
ANCHOR = re.compile(r'<(?:a|figure) id="([\w-]+)"')
# The notebook format's rules for the id of a cell.
NOT_IN_AN_ID = re.compile(r"[^a-zA-Z0-9_-]")
LONGEST_ID = 64


def link_notebooks(notebooks: Mapping[str, NotebookNode]) -> None:
    cell_ids: dict[tuple[str, str], str] = {}
    for name, notebook in notebooks.items():
        for cell in notebook.cells:
            # A collapsed heading repeats the anchors under it, and links should lead to it.
            if found := [anchor for anchor in anchors(cell) if (name, anchor) not in cell_ids]:
                cell.id = NOT_IN_AN_ID.sub("-", found[0])[:LONGEST_ID]
                cell_ids |= {(name, anchor): cell.id for anchor in found}

    def relink(link: re.Match[str]) -> str:
        if link["page"] not in notebooks:
            return f"{link['text']} (on the book's site)"
        cell_id = cell_ids.get((link["page"], link["anchor"]))
        return f"[{link['text']}]({link['page']}.ipynb{f'#cell-id={cell_id}' if cell_id else ''})"

    for notebook in notebooks.values():
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = LINK_TO_PAGE.sub(relink, cell.source)


def split_at_targets(cell: NotebookNode) -> Iterator[NotebookNode]:
    """Each statement, equation, exercise and section begins a cell, unless it is inside a fold."""
    if cell.cell_type != "markdown":
        yield cell
        return
    text = ""
    for part in BEFORE_A_TARGET.split(cell.source):
        if text and text.count("<details") == text.count("</details>"):
            yield new_markdown_cell(text)
            text = ""
        text = f"{text}\n\n{part}" if text else part
    yield new_markdown_cell(text)


def anchors(cell: NotebookNode) -> list[str]:
    if cell.cell_type == "markdown":
        return ANCHOR.findall(cell.source)
    pages = (output.get("data", {}).get("text/html", "") for output in cell.get("outputs", []))
    return [anchor for html in pages for anchor in ANCHOR.findall(html)]
