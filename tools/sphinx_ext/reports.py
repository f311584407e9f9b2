"""The directives that stand for generated content, filled in once every page has run."""

from collections.abc import Callable
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from tools import ROOT
from tools.audit import read_results
from tools.citation import bibtex
from tools.compare import compare
from tools.origin import describe
from tools.sphinx_ext.checks import all_checks
from tools.sphinx_ext.downloads import offer
from tools.sphinx_ext.ledger import ledger
from tools.sphinx_ext.provenance import provenance
from tools.sphinx_ext.templating import render


def audit(app: Sphinx) -> dict[str, Any]:
    results = read_results()
    return {"audit": results, "comparison": results and compare(all_checks(app), results["checks"])}


def citation(app: Sphinx) -> dict[str, Any]:
    repository = app.config.html_theme_options["repository_url"]
    return {"bibtex": bibtex(ROOT / "CITATION.cff", describe(ROOT), repository)}


# The name of each directive, which is also that of its template, and what the template is given.
REPORTS: dict[str, Callable[[Sphinx], dict[str, Any]]] = {
    "audit": audit,
    "citation": citation,
    "downloads": offer,
    "ledger": ledger,
    "ledger-totals": ledger,
    "paper-index": ledger,
    "provenance": provenance,
    "verdict-totals": ledger,
    "verdicts": ledger,
}


class Report(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [nodes.container(report=self.name)]


def setup(app: Sphinx) -> None:
    for name in REPORTS:
        app.add_directive(name, Report)
    app.connect("doctree-resolved", fill_reports)


def fill_reports(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for node in list(doctree.findall(nodes.container)):
        if name := node.get("report"):
            node.replace_self(render(app, docname, name, REPORTS[name](app)))
