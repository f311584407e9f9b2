"""Turn the executed chapters into notebooks that stand alone."""

from collections.abc import Mapping

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from tools.jupyter.folding import fold
from tools.sphinx_ext.notebook_links import link_notebooks, split_at_targets

USE = (
    "Set-up, plotting code, checks, optional sections and solutions are folded; click one to open "
    "it. Each exercise has a cell for your answer; run the whole notebook once before you use it. "
    "A link to another chapter works when that notebook is in the same folder. JupyterLab enables "
    "a figure's controls once you run its cell or trust the notebook."
)


def make_standalone(notebooks: Mapping[str, NotebookNode], wheel: str, repository: str) -> None:
    for notebook in notebooks.values():
        notebook.cells = [part for cell in notebook.cells for part in split_at_targets(cell)]
        fold(notebook)
        notebook.cells[:0] = first_cells(wheel, repository)
        # These tie the notebook to its Markdown source, which the reader does not have.
        for key in ("jupytext", "source_map"):
            notebook.metadata.pop(key, None)
    link_notebooks(notebooks)


def first_cells(wheel: str, repository: str) -> list[NotebookNode]:
    """How to install the package, and how to use the notebook."""
    if repository:
        line = f'%pip install --quiet "advsnr[book] @ git+{repository}"'
        return [
            new_code_cell(line, metadata={"tags": ["install"]}),
            new_markdown_cell(
                "**The cell above installs the package** that this notebook needs, on Python 3.11 "
                f"or later. Delete it if you have the package already.\n\n{USE}"
            ),
        ]
    paragraphs = [
        f"**To run this notebook**, download `{wheel}` from the top of this chapter's page on the "
        "book's site. Install it with Python 3.11 or later, from the folder that holds it:",
        f'```sh\npip install "./{wheel}[book]"\n```',
        "In Google Colab, upload that file, and run that line in a new cell with `%` before it.",
        USE,
    ]
    return [new_markdown_cell("\n\n".join(paragraphs))]
