"""Say whether the checks of this build agree with those of another, given as its claims.json."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tools import SITE, check_built

Check = dict[str, Any]

# What is compared. The rest of a record is the claim's wording, and where to find it.
FIELDS = ("url", "seed", "verdict", "what", "relation", "comparisons", "rows", "controls")
# The allowance where a check has no tolerance, relative to the expected value or to 1.
ROUNDING = 1e-9


@dataclass
class Comparison:
    checks: int = 0  # how many are in both builds
    same_seed: bool = True
    largest: float = 0.0  # the largest difference between two numbers, over its tolerance
    largest_in: str = ""
    disagreements: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> str:
        count = len(self.disagreements)
        verdict = f"The builds disagree (disagreements: {count})." if count else "The builds agree."
        if not self.same_seed:
            numbers = "Their seeds differ, so their numbers were not compared."
        elif self.largest_in:
            numbers = (
                f"The largest difference is {self.largest:.2g} times its tolerance, "
                f"in {self.largest_in}."
            )
        else:
            numbers = "No number differs."
        return f"{verdict} They share {self.checks} checks. {numbers}"


def compared_fields(check: Check) -> Check:
    # Files of format version 3 and before do not give their seed, which by default is 0.
    return {name: {"seed": 0, **check}[name] for name in FIELDS}


def read_checks(path: Path) -> list[Check]:
    try:
        return [compared_fields(check) for check in json.loads(path.read_bytes())]
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is not the claims.json of a built book: {error!r}.") from error


def compare(ours: list[Check], theirs: list[Check]) -> Comparison:
    result = Comparison(same_seed=len({check["seed"] for check in ours + theirs}) <= 1)
    here = {check["url"]: check for check in ours}
    there = {check["url"]: check for check in theirs}
    for url in here | there:
        name = url.removeprefix("chapters/").replace(".html#", ", ")
        if url not in here or url not in there:
            side = "this" if url in here else "the other"
            result.disagreements.append(f"{name}: only {side} build has it.")
            continue
        result.checks += 1
        result.disagreements += [f"{name}: {text}" for text in outcomes(here[url], there[url])]
        if result.same_seed:
            compare_numbers(name, here[url], there[url], result)
    return result


def outcomes(ours: Check, theirs: Check) -> Iterator[str]:
    """How two checks differ in their verdict, their design or their controls."""
    for name in ("verdict", "relation", "comparisons"):
        if ours[name] != theirs[name]:
            yield f"{name!r} is {ours[name]!r} here, and {theirs[name]!r} there."
    here = controls(ours)
    there = controls(theirs)
    for name in here | there:
        if here.get(name) != there.get(name):
            yield (
                f"the control {name!r} is {here.get(name, 'absent')} here, "
                f"and {there.get(name, 'absent')} there."
            )


def controls(check: Check) -> dict[str, str]:
    return {
        control["name"]: "rejected" if control["rejected"] else "not rejected"
        for control in check["controls"]
    }


def compare_numbers(name: str, ours: Check, theirs: Check, result: Comparison) -> None:
    if ours["what"] != theirs["what"]:
        result.notes.append(f"{name}: it is worded otherwise there: {theirs['what']}")
    for here, there in zip(ours["rows"], theirs["rows"], strict=False):
        # A check with many comparisons records the tightest, and rounding can break a tie.
        if here.get("label") != there.get("label"):
            result.notes.append(f"{name}: each build records another of its comparisons.")
            continue
        allowed = allowance(here, there, ours["relation"])
        for side in ("expected", "computed"):
            ratio = abs(here[side] - there[side]) / allowed
            if ratio > result.largest:
                result.largest = ratio
                result.largest_in = name
            if not ratio <= 1:  # true of NaN too
                result.disagreements.append(
                    f"{name}: the {side} value is {here[side]:.8g} here, and {there[side]:.8g} "
                    f"there. They differ by {ratio:.2g} times the tolerance."
                )


def allowance(ours: Check, theirs: Check, relation: str) -> float:
    """An inequality also allows for the room by which it holds."""
    rows = (ours, theirs)
    tolerance = min(row["tolerance"] for row in rows)
    if relation != "=":
        tolerance += min(abs(row["computed"] - row["expected"]) for row in rows)
    if ours["tolerance"] == 0:
        tolerance += ROUNDING * max(1, abs(ours["expected"]))
    return float(tolerance or ROUNDING)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.compare", description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's claims.json")
    other = parser.parse_args().other
    try:
        check_built(SITE)
        result = compare(read_checks(SITE / "claims.json"), read_checks(other))
    except ValueError as error:
        parser.error(str(error))
    print(*result.notes, *result.disagreements, result.summary(), sep="\n")
    sys.exit(bool(result.disagreements))


if __name__ == "__main__":
    main()
