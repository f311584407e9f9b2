"""What a page's source must be like as a notebook. tests/site/test_lab.py opens a real one."""

import json
import re
import shutil

import pytest

from tools import ROOT
from tools.cells import read_notebook
from tools.jupyter.contents import ChapterManager

PAGES = sorted(page.name for page in ROOT.glob("chapters/*.md"))


def split_formulas(text):
    """JupyterLab would hand MathJax the > that begins the formula's next line."""
    quoted = re.findall(r"^ *>.*", text, re.MULTILINE)
    return [line for line in quoted if len(re.findall(r"\$\$?", line)) % 2]


@pytest.mark.parametrize("name", PAGES)
def test_a_formula_in_a_statement_is_on_one_line(name):
    text = (ROOT / "chapters" / name).read_text(encoding="utf-8")
    assert split_formulas(text) == []


@pytest.mark.parametrize("text", ["> $$\n> x\n> $$", "> $$ x +\n> y $$", "> Let $x +\n> y$."])
def test_a_split_formula_is_found(text):
    assert split_formulas(text)
    assert not split_formulas(text.replace("\n>", ""))


@pytest.mark.parametrize("name", PAGES)
def test_opening_and_saving_a_page_changes_nothing(name, tmp_path):
    for file in (name, "jupytext.toml"):
        shutil.copy(ROOT / "chapters" / file, tmp_path)
    manager = ChapterManager(root_dir=str(tmp_path))
    notebook = manager.get(name, type="notebook")["content"]
    manager.save({"type": "notebook", "content": json.loads(json.dumps(notebook))}, name)
    saved, source = (folder / name for folder in (tmp_path, ROOT / "chapters"))
    assert saved.read_text(encoding="utf-8") == source.read_text(encoding="utf-8")


def touching_formulas(text):
    """VS Code leaves a formula raw if a letter or a digit touches it."""
    inline = re.sub(r"\$\$.*?\$\$|`.*?`", "", text, flags=re.DOTALL)
    formulas = re.findall(r"(\w?)(\$[^$]+\$)(\w?)", inline)
    return [before + formula + after for before, formula, after in formulas if before or after]


@pytest.mark.parametrize("name", PAGES)
def test_no_letter_touches_a_formula(name):
    cells = read_notebook(ROOT / "chapters" / name).cells
    prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
    assert [formula for text in prose for formula in touching_formulas(text)] == []


def test_a_touching_formula_is_found():
    assert touching_formulas("the $d$th of $a$ and $b$-fold $$ c $$") == ["$d$t"]


@pytest.mark.parametrize("name", [name for name in PAGES if name[0].isdigit()])
def test_each_exercise_has_a_cell_for_the_answer_before_its_solution(name):
    text = (ROOT / "chapters" / name).read_text(encoding="utf-8")
    parts = re.findall(r"\*\*(Exercise) \d|:tags: \[(answer)\]|<summary>(Solution)", text)
    order = ["".join(part) for part in parts]
    assert order == ["Exercise", "answer", "Solution"] * max(1, order.count("Exercise"))
