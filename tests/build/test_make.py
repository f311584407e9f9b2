"""The Makefile's environment. A real install is left to .ci/run and to the tests of the site."""

import os
import re
import shutil
import sys

import pytest

from tools import ROOT
from tools.processes import run

# Stands for a Python of another version, as far as `python -c` can tell.
OTHER_PYTHON = """#!/bin/sh
exec "{python}" -c "import sys; sys.version_info = {version}; $2"
"""


def make(folder, *arguments):
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "PYTHONPATH")}
    return run(["make", *arguments], cwd=folder, env=environment, timeout=120)


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    folder.mkdir()
    for name in ("Makefile", "pyproject.toml", "requirements.txt", "requirements-dev.txt"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.mark.parametrize("version", [(3, 10), (3, 15)])
def test_an_unsupported_python_is_told_which_work_and_leaves_nothing(checkout, tmp_path, version):
    python = tmp_path / "python"
    python.write_text(OTHER_PYTHON.format(python=sys.executable, version=version), "utf-8")
    python.chmod(0o755)
    before = set(checkout.iterdir())
    done = make(checkout, "book", f"PYTHON={python}")
    assert done.returncode != 0
    assert f"This is Python 3.{version[1]}. The book needs 3.11, 3.12, 3.13 or 3.14" in done.stderr
    assert set(checkout.iterdir()) == before


@pytest.mark.parametrize(("target", "module"), [("book", "tools/build"), ("lab", "jupyterlab")])
def test_a_copy_runs_its_own_package_whatever_its_environment_holds(checkout, target, module):
    # This environment's advsnr is the real checkout's. A kernel starts in chapters/.
    files = {
        ".venv/bin/python": f'#!/bin/sh\ncd chapters && exec "{sys.executable}" "$@"\n',
        ".venv/book.stamp": "",
        "advsnr/__init__.py": "print('the package of the copy')",
        "chapters/index.md": "",
        "tools/__init__.py": "",
        f"{module}.py": "import advsnr",
    }
    for name, text in files.items():
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text(text, encoding="utf-8")
    (checkout / ".venv/bin/python").chmod(0o755)
    done = make(checkout, target)
    assert "the package of the copy" in done.stdout, done.stderr


def test_the_archive_prints_the_pdf_again_only_if_there_was_one(checkout):
    def steps():
        return re.findall(r"-m tools\.(\w+)", make(checkout, "--dry-run", "archive").stdout)

    assert steps() == ["build", "archive"]
    (checkout / "_build").mkdir()
    (checkout / "_build" / "advsnr.pdf").touch()
    assert steps() == ["build", "pdf", "archive"]
