"""Have every page run afresh while Sphinx reads, and give access to the result."""

import atexit
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import myst_nb.sphinx_
import nbformat
from docutils import nodes
from myst_nb.core.execute import NotebookClientBase
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError

from tools import ROOT
from tools.cells import code_of, read_notebook
from tools.environment import ENVIRONMENT
from tools.execute import result_path
from tools.processes import Command, running


class PageError(SphinxError):
    category = "Execution error"


class Execution:
    """`tools.execute` at work on some pages, in another process."""

    def __init__(self, pages: list[Path], options: list[str]) -> None:
        self.pages = pages
        self.resources = ExitStack()
        atexit.register(self.resources.close)  # Sphinx has no event for Ctrl-C
        self.folder = Path(self.resources.enter_context(TemporaryDirectory()))
        command: Command = [sys.executable, "-m", "tools.execute", *options, self.folder, *pages]
        self.process = self.resources.enter_context(running(command, cwd=ROOT))

    def wait_for(self, page: Path) -> nbformat.NotebookNode:
        result = result_path(page, self.folder)
        while self.process.poll() is None and not result.exists():
            time.sleep(0.05)
        if self.process.returncode:
            raise PageError("a page did not run to its end; the cause is above.")
        notebook: nbformat.NotebookNode = nbformat.read(result, as_version=4)
        return notebook

    def client(
        self, notebook: nbformat.NotebookNode, source: str, config: Any, logger: Any, _format: Any
    ) -> NotebookClientBase:
        """In place of MyST-NB's `create_client`, which would run the page only now, and alone."""
        page = Path(source)
        client = NotebookClientBase(notebook, page, config, logger)
        if page in self.pages:
            executed = self.wait_for(page)
            for cell, done in zip(code_of(notebook), code_of(executed), strict=True):
                cell.update(outputs=done.outputs, execution_count=done.execution_count)
            notebook.metadata.language_info = executed.metadata.language_info
            client.exec_metadata = {
                "mtime": time.time(),
                "runtime": executed.metadata.seconds,
                "method": "force",
                "succeeded": True,
                "error": None,
                "traceback": None,
            }
        return client


def setup(app: Sphinx) -> None:
    app.warningiserror = True  # for a plain `jupyter-book build` too
    os.environ.update(ENVIRONMENT)  # Sphinx imports Matplotlib too, for the API page
    app.add_config_value("advsnr_serial", False, "")
    app.connect("env-get-outdated", every_page)
    app.connect("env-before-read-docs", start_pages)


def every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    """Sphinx cannot tell when an edit to the package has changed a page."""
    return env.found_docs


def start_pages(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Start with the most code, so that no long page is left to run alone. Read prose meanwhile."""
    paths = {docname: Path(env.doc2path(docname)) for docname in docnames}
    sizes = {docname: code_to_run(app, path) for docname, path in paths.items()}
    docnames.sort(key=lambda docname: (sizes[docname] > 0, -sizes[docname]))
    pages = [paths[docname] for docname in docnames if sizes[docname]]
    options = [f"--timeout={app.config.nb_execution_timeout}"]
    options += ["--jobs=1"] if app.config.advsnr_serial else []
    execution = Execution(pages, options)
    myst_nb.sphinx_.create_client = execution.client
    app.connect("build-finished", lambda app, error: execution.resources.close())


def code_to_run(app: Sphinx, page: Path) -> int:
    """How many characters of code the build runs on this page."""
    excluded = any(map(page.match, app.config.nb_execution_excludepatterns))
    if excluded or app.config.nb_execution_mode == "off":
        return 0
    return sum(len(cell.source) for cell in code_of(read_notebook(page)))


def executed_notebook(app: Sphinx, docname: str) -> nbformat.NotebookNode:
    path = Path(app.outdir).with_name("jupyter_execute") / f"{docname}.ipynb"
    notebook: nbformat.NotebookNode = nbformat.read(path, as_version=4)
    return notebook


def code_cells(doctree: nodes.document) -> Iterator[nodes.container]:
    return (n for n in doctree.findall(nodes.container) if n.get("nb_element") == "cell_code")


def reading_order(app: Sphinx) -> list[str]:
    return list(app.env.collect_relations())
