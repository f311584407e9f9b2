"""The downloaded notebooks outside JupyterLab."""

import json
import os
import re
import sys

import nbformat
import papermill
import pytest
from nbconvert import LatexExporter

from tests.site.visiting import CHAPTERS
from tools import ROOT, SITE
from tools.cells import code_of, read_notebook
from tools.environment import ENVIRONMENT
from tools.jupyter.folding import unfold
from tools.processes import run


def downloaded(name):
    return nbformat.read(SITE / "downloads" / f"{name}.ipynb", as_version=4)


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_download_is_a_valid_notebook(name):
    # As stored, since nbformat.read would mend an id that occurs twice.
    notebook = json.loads((SITE / "downloads" / f"{name}.ipynb").read_text(encoding="utf-8"))
    assert list(nbformat.validator.iter_validate(notebook)) == []
    assert len({cell["id"] for cell in notebook["cells"]}) == len(notebook["cells"])


@pytest.mark.parametrize("name", CHAPTERS)
def test_a_download_has_the_code_that_the_build_ran(name):
    notebook = downloaded(name)
    unfold(notebook)
    page = read_notebook(ROOT / "chapters" / f"{name}.md")
    assert [cell.source for cell in code_of(notebook)] == [cell.source for cell in code_of(page)]


@pytest.mark.parametrize("name", CHAPTERS)
def test_papermill_finds_every_setting(name):
    [cell] = [c for c in downloaded(name).cells if "parameters" in c.metadata.get("tags", [])]
    # It can set only plain values, and so no model.
    settings = set(re.findall(r"^(\w+) = (?!advsnr)", cell.source, re.MULTILINE))
    assert "SEED" in settings
    assert papermill.inspect_notebook(SITE / "downloads" / f"{name}.ipynb").keys() >= settings


def test_papermill_sets_a_setting_before_its_limit_is_tested(tmp_path):
    source = SITE / "downloads" / f"{CHAPTERS[0]}.ipynb"
    command = [sys.executable, "-m", "papermill", source, "out.ipynb", "-p", "POINTS", "1"]
    done = run(command, cwd=tmp_path, env={**os.environ, **ENVIRONMENT}, timeout=600)
    assert "AssertionError: POINTS must be" in done.stderr


def test_a_chapter_run_as_a_script_prints_captions_and_verdicts(tmp_path):
    script = "\n".join(cell.source for cell in code_of(downloaded(CHAPTERS[0])))
    (tmp_path / "chapter.py").write_text(script, encoding="utf-8")
    # A locale that has no Greek letters, as on Windows.
    environment = {**os.environ, **ENVIRONMENT, "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-X", "utf8", "chapter.py"]
    done = run(command, cwd=tmp_path, env=environment, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "Figure 1.1. " in done.stdout
    assert "claim lda-bayes-risk: holds" in done.stdout
    assert not re.search(r"\S{200}|IPython", done.stdout)


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_figure_survives_an_export_that_has_no_html(name):
    source = (ROOT / "chapters" / f"{name}.md").read_text(encoding="utf-8")
    notebook = downloaded(name)
    # Markdown cells would need Pandoc.
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    latex, resources = LatexExporter().from_notebook_node(notebook)
    pictures = [file for file in resources["outputs"] if file.endswith(".png") and file in latex]
    assert len(pictures) == len(re.findall(r"book\.(?:show|slider)\(", source))


def test_a_link_to_an_anchor_next_door_names_a_cell_there():
    notebooks = {name: downloaded(name) for name in CHAPTERS}
    text = "\n".join(cell.source for notebook in notebooks.values() for cell in notebook.cells)
    links = re.findall(r"\]\(([\w-]+)\.ipynb#cell-id=([\w-]+)\)", text)
    sources = "".join(
        (ROOT / "chapters" / f"{name}.md").read_text(encoding="utf-8") for name in CHAPTERS
    )
    assert len(links) == len(re.findall(r"\]\(\d[\w-]+\.md#", sources)) > 0
    for name, cell_id in links:
        assert cell_id in [cell.id for cell in notebooks[name].cells]
