"""Each chapter is safe to edit, and any setting ends in a result or a message."""

import os
import sys

import pytest

from tests.build.tiny_book import cell, notebook
from tools import ROOT
from tools.environment import ENVIRONMENT
from tools.processes import run

# Each in a group of its own, so that they run side by side.
PAGES = [
    pytest.param(page, id=page.stem, marks=pytest.mark.xdist_group(page.stem))
    for page in sorted(ROOT.glob("chapters/[0-9]*.md"))
]


def try_variants(page, folder):
    command = [sys.executable, "-m", "tests.site.variants", page]
    return run(command, cwd=folder, env={**os.environ, **ENVIRONMENT}, timeout=1800)


@pytest.mark.parametrize("page", PAGES)
def test_a_chapter_keeps_the_rules_and_takes_other_settings(page, tmp_path):
    done = try_variants(page, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "): result" in done.stdout
    assert not list(tmp_path.iterdir())


IMPORTS = "import numpy as np\nimport advsnr\nfrom advsnr import book"
SETTINGS = """\
# Change these and run again.
LIMITED = 20
INDIRECT = 2
CHECKED = 1.0
REFUSED = 0.1
REPEATS = 10
MODEL = advsnr.GaussianModel([1.0, 2.0], cov=1.0)"""
USES = [
    'assert LIMITED <= 100, "LIMITED must be at most 100"',
    "def ones():\n    return np.ones(INDIRECT)",
    "x = ones()",
    "x @ np.ones(2)",
    "x = np.ones(2)",
    "x @ MODEL.mean",
    "advsnr.LpBall(0.5 - REFUSED)",
    'book.check("advsnr-below-snr", "A bound", computed=CHECKED, at_most=2.0)',
]


def test_raw_errors_and_failed_claims_are_told_from_messages(tmp_path):
    page = tmp_path / "7-seven.md"
    cells = [cell(IMPORTS), cell(SETTINGS, "parameters"), *map(cell, USES)]
    page.write_text(notebook(*cells), encoding="utf-8")
    lines = try_variants(page, tmp_path).stdout.splitlines()
    endings = {line.partition(" (")[0]: line.partition("): ")[2] for line in lines}
    assert endings["LIMITED, a fraction"] == "result"
    assert [name for name, ending in endings.items() if ending.startswith("message")] == [
        "LIMITED, ten times larger",
        "REFUSED, ten times larger",
    ]
    assert [name for name, ending in endings.items() if ending.startswith("FAULT")] == [
        "INDIRECT, ten times smaller",
        "INDIRECT, ten times larger",
        "INDIRECT, a fraction",
        "CHECKED, ten times larger",
        "MODEL, another model, with d = 1",
        "MODEL, another model, with d = 3",
        "REPEATS, far too many",
        "one more run, and all counts as floats",
    ]
