"""The downloads run in an empty folder, after the install commands that they give."""

import ast
import re
import shlex
import shutil
import sys
from zipfile import ZipFile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.site.commands import commit_everything, run
from tests.site.visiting import CHAPTERS
from tools import ROOT, SITE
from tools.cells import code_of
from tools.sphinx_ext.notebooks import first_cells

DOWNLOADS = SITE / "downloads"
COLAB = "ipython==7.34.0"


def downloaded(name):
    return nbformat.read(DOWNLOADS / f"{name}.ipynb", as_version=4)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A new environment that had only Google Colab's IPython, and then the site's wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    shutil.unpack_archive(DOWNLOADS / "advsnr-notebooks.zip", folder)
    run(sys.executable, "-m", "venv", ".venv", cwd=folder)
    run(".venv/bin/pip", "install", COLAB, cwd=folder)
    instructions = nbformat.read(folder / f"{CHAPTERS[0]}.ipynb", as_version=4).cells[0].source
    [command] = re.findall(r"^pip install .*", instructions, re.MULTILINE)
    run(".venv/bin/python", "-m", *shlex.split(command), cwd=folder)
    return folder / ".venv/bin"


def assert_runs(notebook, programs, folder):
    path = folder / "chapter.ipynb"
    nbformat.write(notebook, path)
    before = checks_in(path)
    run(programs / "jupyter-execute", "--inplace", path, cwd=folder)
    assert checks_in(path) == before
    assert list(folder.iterdir()) == [path]


def checks_in(path):
    return path.read_text(encoding="utf-8").count('"advsnr_check"')


def test_the_install_leaves_colabs_ipython_alone(programs):
    assert COLAB in run(programs / "pip", "freeze", cwd=programs).splitlines()


def test_a_notebook_runs_on_the_sites_wheel(programs, tmp_path):
    # This one also reads a file of the package.
    assert_runs(downloaded("2-adversarial-snr"), programs, tmp_path)


def test_the_install_brings_all_that_any_notebook_imports(programs, tmp_path):
    source = "\n".join(cell.source for name in CHAPTERS for cell in code_of(downloaded(name)))
    imports = [
        ast.unparse(node)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert "import advsnr" in imports
    assert_runs(new_notebook(cells=[new_code_cell("\n".join(imports))]), programs, tmp_path)


def test_with_a_repository_the_first_cell_installs_the_package(programs, tmp_path_factory):
    # Never the checkout itself: given a shallow one, pip starts git processes without end.
    repository = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "advsnr", repository / "advsnr")
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, repository)
    commit_everything(repository)
    run(programs / "pip", "uninstall", "--yes", "advsnr", cwd=programs)
    notebook = downloaded(CHAPTERS[0])
    # A whole chapter has run on the wheel, so this one stops after its first check.
    last = next(i for i, cell in enumerate(notebook.cells) if "book.check(" in cell.source)
    del notebook.cells[last + 1 :]
    # The pip of Python 3.11 refuses a git URL that names no host.
    notebook.cells[:1] = first_cells("unused.whl", repository=f"file://localhost{repository}")
    assert_runs(notebook, programs, tmp_path_factory.mktemp("empty"))


def test_the_wheel_holds_the_package_and_nothing_else():
    [wheel] = DOWNLOADS.glob("*.whl")
    with ZipFile(wheel) as contents:
        names = {name for name in contents.namelist() if ".dist-info/" not in name}
    files = [path for path in ROOT.glob("advsnr/**/*.*") if "__pycache__" not in path.parts]
    assert names == {path.relative_to(ROOT).as_posix() for path in files}
