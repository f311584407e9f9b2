"""Offer each chapter's notebook, the wheel that runs it, and all of them in one file."""

import json
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
from docutils import nodes
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx

from tools import ROOT
from tools.sphinx_ext.execution import executed_notebook, reading_order
from tools.sphinx_ext.notebooks import make_standalone
from tools.sphinx_ext.templating import render

FOLDER = "downloads"
BUNDLE = "advsnr-notebooks.zip"


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", build_wheel)
    app.connect("doctree-resolved", add_download_bar)
    app.connect("build-finished", write_notebooks)


def build_wheel(app: Sphinx) -> None:
    folder = Path(app.outdir, FOLDER)
    [_] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"], clean=True)


def offer(app: Sphinx) -> dict[str, Any]:
    """What can be downloaded. A chapter is a page whose name starts with its number."""
    [wheel] = Path(app.outdir, FOLDER).glob("*.whl")
    names = {PurePosixPath(docname).name: docname for docname in reading_order(app)}
    return {
        "folder": FOLDER,
        "bundle": BUNDLE,
        "wheel": wheel.name,
        "chapters": {name: docname for name, docname in names.items() if name[0].isdigit()},
        "repository": app.config.html_theme_options["repository_url"],
    }


def binder_url(repository: str, branch: str, docname: str) -> str:
    spec = f"{quote(repository, safe='')}/{quote(branch, safe='')}"
    return f"https://mybinder.org/v2/git/{spec}?urlpath=lab/tree/{docname}.md"


def add_download_bar(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    offered = offer(app)
    if docname in offered["chapters"].values():
        branch = app.config.html_theme_options["repository_branch"]
        offered["binder"] = binder_url(offered["repository"], branch, docname)
        offered["name"] = PurePosixPath(docname).name
        bar = "download-bar"
    elif docname == app.config.root_doc:
        bar = "start-bar"
    else:
        return
    title = next(doctree.findall(nodes.title))
    title.parent.insert(1, render(app, docname, bar, offered))


def write_notebooks(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    folder = Path(app.outdir, FOLDER)
    offered = offer(app)
    notebooks = {name: executed_notebook(app, page) for name, page in offered["chapters"].items()}
    make_standalone(notebooks, offered["wheel"], offered["repository"])
    with ZipFile(folder / BUNDLE, "w", ZIP_DEFLATED) as bundle:
        bundle.write(folder / offered["wheel"], offered["wheel"])
        for name, notebook in notebooks.items():
            nbformat.validate(notebook)
            file = f"{name}.ipynb"
            text = nbformat.writes(notebook)
            (folder / file).write_bytes(text.encode())
            bundle.write(folder / file, file)
            # For _static/download.js, which says why.
            script = f"saveNotebook(...{json.dumps([file, text])});"
            (folder / f"{file}.js").write_text(script, encoding="utf-8")
