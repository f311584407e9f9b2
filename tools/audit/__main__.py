"""Plant each fault, rebuild under other seeds, build twice, and store what happened."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools import ROOT
from tools.audit import RESULTS
from tools.audit.faults import FAULTS, Fault
from tools.audit.shortfalls import build_shortfalls, fault_shortfalls
from tools.audit.trials import copy_of, try_fault, try_seed
from tools.execute import default_jobs
from tools.origin import describe
from tools.processes import end_children

SEEDS = (0, 0, 1, 2, 3)  # the book's own seed twice, then three others


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor(default_jobs()) as pool:
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            end_children()
            raise


def audit(root: Path, faults: list[Fault], seeds: tuple[int, ...]) -> dict[str, Any]:
    origin = describe(root)
    start = time.monotonic()
    # All trials use one copy of the project, so that edits made during the audit do not matter.
    with copy_of(root) as snapshot, workers() as pool:
        # The first build runs its chapters in parallel, and the rest run them one at a time.
        building = [pool.submit(try_seed, snapshot, seed, i > 0) for i, seed in enumerate(seeds)]
        planting = [pool.submit(try_fault, snapshot, fault) for fault in faults]
        builds = []
        planted = []
        for build in map(Future.result, building):
            print(f"Seed {build['seed']}: {build['error'] or 'built'}", flush=True)
            builds.append(build)
        for fault in map(Future.result, planting):
            print(f"{fault['name']}: caught by {fault['caught_by'] or 'no claim'}", flush=True)
            planted.append(fault)
    # Those of the first build are kept, so that any later build can be compared with it.
    records = [build.pop("records", []) for build in builds]
    return {
        "command": "make audit",
        "origin": origin,
        "minutes": round((time.monotonic() - start) / 60, 1),
        "shortfalls": [*fault_shortfalls(planted), *build_shortfalls(builds)],
        "faults": planted,
        "builds": builds,
        "checks": records[0] if records else [],
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.audit", description=__doc__)
    parser.add_argument(
        "--only", metavar="TEXT", help="try the faults whose name holds TEXT, and store nothing"
    )
    parser.add_argument("--chapter", type=int, help="try one chapter's faults, and store nothing")
    arguments = parser.parse_args()
    only = arguments.only
    chapter = arguments.chapter
    whole = only is None and chapter is None
    faults = [f for f in FAULTS if (only or "") in f.name and chapter in (None, f.chapter)]
    if not faults:
        parser.error("no fault in tools/audit/planted has that name or chapter.")
    try:
        for fault in faults:
            fault.locate(ROOT)
    except ValueError as error:
        parser.error(str(error))
    results = audit(ROOT, faults, SEEDS if whole else ())
    if whole:
        text = json.dumps(results, indent=1, ensure_ascii=False)
        RESULTS.write_text(text + "\n", encoding="utf-8")
    sys.exit("\n".join(results["shortfalls"]) or None)


if __name__ == "__main__":
    # A fault's name may hold a Greek letter, which the locale's encoding may lack.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
