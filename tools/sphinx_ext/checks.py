"""Collect the records that `book.check` leaves in cell outputs, and write claims.json."""

import json
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from advsnr import book
from advsnr.book._check import METADATA_KEY
from advsnr.book._claims import CLAIMS
from tools.sphinx_ext.execution import code_cells, executed_notebook, reading_order

LEDGER = "chapters/ledger"
CARD = '<details class="advsnr-check">'


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", collect_checks)
    app.connect("build-finished", write_claims)


def collect_checks(app: Sphinx, doctree: nodes.document) -> None:
    """Keep this page's records, and leave each with its anchor on its card for `folds`."""
    docname = app.env.docname
    cells = list(code_cells(doctree))
    if not cells:
        return
    notebook = executed_notebook(app, docname)
    seen: Counter[str] = Counter()
    records = app.env.metadata[docname][METADATA_KEY] = []
    for cell in cells:
        cards = (raw for raw in cell.findall(nodes.raw) if raw.astext().startswith(CARD))
        for output in notebook.cells[cell["cell_index"]].outputs:
            if record := output.get("metadata", {}).get(METADATA_KEY):
                seen[record["id"]] += 1
                anchor = f"check-{record['id']}-{seen[record['id']]}"
                card = next(cards)
                card["check"] = {**record, "anchor": anchor}
                chapter = PurePosixPath(docname).name
                url = f"{docname}.html#{anchor}"
                records.append({**record, "chapter": chapter, "url": url, "seed": book.seed()})


def all_checks(app: Sphinx) -> list[dict[str, Any]]:
    """In the order of the register, and within one claim in the order of the book."""
    pages = (app.env.metadata[docname] for docname in reading_order(app))
    records = [record for page in pages for record in page.get(METADATA_KEY, [])]
    return sorted(records, key=lambda record: list(CLAIMS).index(record["id"]))


def write_claims(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        text = json.dumps(all_checks(app), indent=1, ensure_ascii=False, allow_nan=False)
        Path(app.outdir, "claims.json").write_text(text + "\n", encoding="utf-8")
