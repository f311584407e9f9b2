"""The audit's two kinds of trial. Each works in its own copy of the project."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from advsnr.book._claims import CLAIMS
from tools.audit.faults import Fault
from tools.cells import code_of, read_notebook
from tools.compare import compared_fields
from tools.environment import ENVIRONMENT
from tools.processes import TimeoutExpired, run

FAILED_CLAIM = re.compile(r"^AssertionError: claim ([\w-]+)", re.MULTILINE)
EXCEPTION = re.compile(r"^[\w.]*(?:Error|Warning|Exception): .*", re.MULTILINE)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "_build", "dist", "site")
SECONDS = 3600
# A chapter with a fault runs as a script until its first failure. Figures are skipped to save time.
PRELUDE = """\
from IPython.display import display
from advsnr import book
book.show = book.slider = lambda *drawings, **text: None
"""


@contextmanager
def copy_of(root: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield shutil.copytree(root, Path(folder, "book"), ignore=NOT_SOURCE)


def run_python(root: Path, folder: str, *arguments: str, seed: int = 0) -> str | None:
    """Run with the package in `root`, not the installed one. Returns the errors of a failure."""
    settings = {"PYTHONPATH": str(root), "PYTHONIOENCODING": "utf-8", "ADVSNR_SEED": str(seed)}
    environment = {**os.environ, **ENVIRONMENT, **settings}
    try:
        done = run(
            [sys.executable, *arguments], cwd=root / folder, env=environment, timeout=SECONDS
        )
    except TimeoutExpired:
        return f"TimeoutError: no result after {SECONDS} seconds"
    return COLOUR.sub("", done.stderr) if done.returncode else None


def last_exception(errors: str) -> str:
    return str([errors.strip(), *EXCEPTION.findall(errors)][-1])


def try_fault(root: Path, fault: Fault) -> dict[str, Any]:
    """A crash or a warning does not count: only a claim's check can catch a fault."""
    with copy_of(root) as copy:
        file = fault.plant(copy).relative_to(copy).as_posix()
        [page] = copy.glob(f"chapters/{fault.chapter}-*.md")
        cells = [cell.source for cell in code_of(read_notebook(page))]
        page.with_name("trial.py").write_text("\n".join([PRELUDE, *cells]), encoding="utf-8")
        errors = run_python(copy, "chapters", "trial.py")
    claim = FAILED_CLAIM.search(errors or "")
    return {
        **asdict(fault),
        "file": file,
        "caught_by": claim[1] if claim else None,
        "error": errors and last_exception(errors),
    }


def try_seed(root: Path, seed: int, serial: bool) -> dict[str, Any]:
    options = ["--serial"] if serial else []
    with copy_of(root) as copy:
        if errors := run_python(copy, ".", "-m", "tools.build", *options, seed=seed):
            return {"seed": seed, "serial": serial, "error": last_exception(errors)}
        claims = (copy / "_build" / "html" / "claims.json").read_bytes()
    checks = json.loads(claims)
    numbers = json.dumps([check["rows"] for check in checks])
    controls = [(check["id"], control) for check in checks for control in check["controls"]]
    return {
        "seed": seed,
        "serial": serial,
        "error": None,
        "checks": len(checks),
        "unchecked": [name for name in CLAIMS if all(check["id"] != name for check in checks)],
        "controls": len(controls),
        "weak_controls": [f"{name}: {c['name']}" for name, c in controls if not c["rejected"]],
        "sha256": hashlib.sha256(claims).hexdigest(),
        "sha256_of_numbers": hashlib.sha256(numbers.encode()).hexdigest(),
        "records": [compared_fields(check) for check in checks],
    }
