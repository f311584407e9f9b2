"""Run pages side by side, each in a kernel of its own, and stop at the first failure.

The build starts this, and takes each notebook from the folder as it appears.
"""

import argparse
import asyncio
import os
import sys
import time
from importlib import import_module
from pathlib import Path

import nbformat
from joblib import cpu_count
from nbclient import NotebookClient
from traitlets.config import Config

from tools.cells import read_notebook
from tools.environment import ENVIRONMENT
from tools.processes import end_children

# With three kernels, the whole build stays under 2 GB however many cores there are.
MOST_JOBS = 3

# Each kernel warns unless its traffic is encrypted.
KERNEL_SETTINGS = Config({"KernelManager": {"transport_encryption": "auto"}})


def default_jobs() -> int:
    return int(min(cpu_count(), MOST_JOBS))


def result_path(page: Path, folder: Path) -> Path:
    return folder / f"{page.stem}.ipynb"


async def execute(page: Path, folder: Path, timeout: int | None, places: asyncio.Semaphore) -> None:
    async with places:
        notebook = read_notebook(page)
        start = time.monotonic()
        client = NotebookClient(
            notebook, config=KERNEL_SETTINGS, timeout=timeout, record_timing=False
        )
        try:
            await client.async_execute(cwd=page.parent)
        except Exception as error:
            end_children()  # a kernel that is asked to stop in mid-cell prints errors of its own
            raise RuntimeError(f"{page.name} failed. {error}") from error
        notebook.metadata.seconds = time.monotonic() - start
        # Renamed once it is whole, so that the build never reads half a file.
        unfinished = folder / f"{page.stem}.part"
        nbformat.write(notebook, unfinished)
        unfinished.replace(result_path(page, folder))


async def execute_all(pages: list[Path], folder: Path, timeout: int | None, jobs: int) -> None:
    places = asyncio.Semaphore(jobs)
    async with asyncio.TaskGroup() as tasks:
        for page in pages:
            tasks.create_task(execute(page, folder, timeout, places))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.execute", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", nargs="*", type=Path, help="in the order in which to start them")
    parser.add_argument("--jobs", type=int, default=default_jobs())
    parser.add_argument("--timeout", type=int, help="the seconds that one cell may take")
    arguments = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    # This builds the font cache. A kernel that had to would say so on stderr, and fail its page.
    import_module("matplotlib.font_manager")
    try:
        asyncio.run(
            execute_all(arguments.pages, arguments.folder, arguments.timeout, arguments.jobs)
        )
    except ExceptionGroup as failures:
        # Any later failure only says that the first one stopped its page.
        sys.exit(str(failures.exceptions[0]))


if __name__ == "__main__":
    main()
