"""What this build was made from, and how long each page ran."""

from typing import Any

from myst_nb.sphinx_ import NbMetadataCollector
from sphinx.application import Sphinx

from advsnr import book
from tools import ROOT
from tools.origin import describe
from tools.sphinx_ext.execution import reading_order


def provenance(app: Sphinx) -> dict[str, Any]:
    pages = NbMetadataCollector.get_doc_data(app.env)
    return {
        "origin": describe(ROOT),
        "seed": book.seed(),
        "seconds": {
            docname: pages[docname]["exec_data"]["runtime"]
            for docname in reading_order(app)
            if "exec_data" in pages[docname]
        },
    }
