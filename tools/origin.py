"""Where a result came from: the state of the source, the packages and the machine."""

import os
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from advsnr import __version__
from tools.processes import run

PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "jupyter-book")


def git(root: Path, *arguments: str) -> str:
    return run(["git", "-C", root, *arguments], timeout=60, check=True).stdout


def describe(root: Path) -> dict[str, Any]:
    # Asking git alone would describe whichever repository an archive was unpacked inside.
    checkout = (root / ".git").exists()
    return {
        "commit": git(root, "rev-parse", "HEAD").strip() if checkout else None,
        "clean": not git(root, "status", "--porcelain") if checkout else None,
        "date": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "python": platform.python_version(),
        "packages": {"advsnr": __version__} | {name: version(name) for name in PACKAGES},
        "platform": platform.platform(),
        "hardware": f"{os.cpu_count()} cores, {processor()}",
    }


def processor() -> str:
    """On Linux, the platform module knows only the architecture."""
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.*)", info.read_text(encoding="utf-8"))
    return f"{model[1]}, {platform.machine()}" if model else platform.machine()
