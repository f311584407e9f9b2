"""Fold a notebook's cells in JupyterLab as the site folds them, and undo that."""

import re
from collections.abc import Iterable, Iterator

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from nbformat.v4 import new_output

# What a cell with each tag holds. The settings, tagged "parameters", stay open in a notebook.
FOLDED = {
    "setup": "Set-up",
    "check": "Code for the checks",
    "hide-input": "Code",
    "hide-cell": "The solution's code",
}
# The word that begins the first paragraph of a folded section.
OPTIONAL = "Optional."
OPTIONAL_HEADING = re.compile(rf"^(##+) .*\n\n(<a id=.*\n\n)*\*\*{re.escape(OPTIONAL)}\*\*", re.M)
HEADING = re.compile(r"^##+ (.+)", re.M)
ADDED_ANCHORS = re.compile(r'^<span class="added-anchors">.*</span>\n\n', re.M)
FIGURE_NAME = re.compile(r'name="([\w-]+)",\s+number=')
COLLAPSED = "jp-MarkdownHeadingCollapsed"


def label(cell: NotebookNode) -> str:
    """JupyterLab shows the first line of a folded cell, so that line says what is folded."""
    tags = cell.metadata.get("tags", [])
    return next((f"# {content}\n" for tag, content in FOLDED.items() if tag in tags), "")


def fold(notebook: NotebookNode) -> None:
    name_headings(notebook)
    for position, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown" and (heading := OPTIONAL_HEADING.search(cell.source)):
            cell.metadata[COLLAPSED] = True
            # JupyterLab cannot follow a link to a hidden cell, so the link leads to the heading.
            names = anchors_under(len(heading[1]), notebook.cells[position + 1 :])
            cell.source = cell.source.replace(heading[0], added_anchors(names) + heading[0])
        if label(cell):
            cell.source = label(cell) + cell.source
            hide_answer = "hide-cell" in cell.metadata.tags and bool(cell.outputs)
            cell.metadata.jupyter = {"source_hidden": True, "outputs_hidden": hide_answer}
            if hide_answer:  # the first line of a folded output shows too
                cell.outputs.insert(0, new_output("display_data", {"text/plain": "The answer"}))


def name_headings(notebook: NotebookNode) -> None:
    """Links use the site's anchor for a heading, and JupyterLab spells its own differently."""

    def with_anchor(heading: re.Match[str]) -> str:
        return added_anchors([default_slugify(heading[1])]) + heading[0]

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = HEADING.sub(with_anchor, cell.source)


def added_anchors(names: Iterable[str]) -> str:
    anchors = "".join(f'<a id="{name}"></a>' for name in names)
    return f'<span class="added-anchors">{anchors}</span>\n\n'


def anchors_under(level: int, cells: list[NotebookNode]) -> Iterator[str]:
    """The anchors in these cells, up to the next heading of this level or a higher one."""
    for cell in cells:
        if cell.cell_type == "code":
            yield from (f"figure-{name}" for name in FIGURE_NAME.findall(cell.source))
        elif re.search(rf"^#{{1,{level}}} ", cell.source, re.M):
            return
        else:
            yield from re.findall(r'<a id="([\w-]+)"', cell.source)


def unfold(notebook: NotebookNode) -> None:
    """What a reader has opened or closed is no part of a chapter's source."""
    for cell in notebook.cells:
        cell.source = ADDED_ANCHORS.sub("", cell.source.removeprefix(label(cell)))
        for key in ("jupyter", COLLAPSED):
            cell.metadata.pop(key, None)
