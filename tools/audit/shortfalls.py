"""List the ways in which the audit's trials did not go as they should."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any


def fault_shortfalls(faults: list[dict[str, Any]]) -> Iterator[str]:
    for fault in faults:
        if not fault["caught_by"]:
            outcome = fault["error"] or "the chapter passed"
            yield f"No claim caught the fault {fault['name']!r}: {outcome}"


def build_shortfalls(builds: list[dict[str, Any]]) -> Iterator[str]:
    for build in builds:
        under = f"Under seed {build['seed']},"
        if build["error"]:
            yield f"{under} the build failed: {build['error']}"
            continue
        yield from (f"{under} no cell checked {name}" for name in build["unchecked"])
        yield from (f"{under} a control was not rejected: {c}" for c in build["weak_controls"])
    for one, other in combinations([build for build in builds if not build["error"]], 2):
        if one["seed"] == other["seed"]:
            if one["sha256"] != other["sha256"]:
                yield f"Two builds under seed {one['seed']} gave different claims.json"
        elif one["sha256_of_numbers"] == other["sha256_of_numbers"]:
            yield f"Seeds {one['seed']} and {other['seed']} gave the same numbers"
