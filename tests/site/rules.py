"""The rules that make a chapter safe to edit, judged by the names that its cells really read.

python -m tests.site.rules chapters/3-schmidt-example.md
"""

import ast
import io
import re
import sys
import warnings
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

from advsnr import book
from tests.site.replay import Replay

FOLDED = {"setup", "check", "hide-input"}
CHAPTERS_WITH_SOMETHING_TO_BUILD = range(1, 7)


def broken_rules(replay, number):
    yield from shared_names(replay)
    yield from dependencies(replay)
    yield from exercises(replay, number)


def where(cell):
    return f"{cell.label} ({', '.join(cell.tags) or 'open'}: {cell.source.splitlines()[0][:40]})"


def is_editable(cell):
    return not FOLDED & set(cell.tags)


def is_import(statement):
    return isinstance(statement.node, ast.Import | ast.ImportFrom)


def shared_names(replay):
    """Otherwise what a cell gets would depend on the order in which the reader ran the cells."""
    binders = defaultdict(dict)
    for cell in replay.cells:
        for statement in cell.statements:
            for name in statement.outputs:
                binders[name]["an import" if is_import(statement) else cell.label] = None
    for cell in replay.cells:
        for name in cell.inputs:
            if len(binders[name]) > 1:
                yield f"{where(cell)} takes {name}, which is bound by {', '.join(binders[name])}"


def changed_in_place(node):
    for part in ast.walk(node):
        match part:
            case (
                ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "update")
            ):
                yield name


def dependencies(replay):
    """Follow each value back to the settings and the open cells from which it comes."""
    settings = replay.settings.keys() - {"SEED"}
    sources = defaultdict(set)
    functions = set()
    in_sight = set()
    for cell in replay.cells:
        for name in cell.inputs.keys() - settings:
            stale = sources[name] & settings
            if stale and "check" not in cell.tags and not (is_editable(cell) and name in in_sight):
                yield f"{where(cell)} takes {name}, which another cell made from {sorted(stale)}"
        for statement in cell.statements:
            used = set().union(*(sources[name] for name in statement.inputs))
            if "check" in cell.tags or statement.checks:
                yield from check_dependencies(cell, statement, used, functions)
            for name in changed_in_place(statement.node):
                if name in cell.outputs:
                    sources[name] |= used
            for name in statement.outputs:
                sources[name] = set(used)
                if is_editable(cell) and name != "SEED" and not is_import(statement):
                    sources[name].add(name)
                    in_sight.add(name)
                if is_editable(cell) and isinstance(statement.node, ast.FunctionDef):
                    functions.add(name)


def check_dependencies(cell, statement, used, functions):
    if values := used - functions:
        yield f"{where(cell)} depends on {sorted(values)}, which a reader may edit"
    for call in statement.checks:
        what = call.args[1]
        named = set(re.findall(r"(\w+)\(\)", what))
        if unnamed := (used & functions) - named:
            yield f"{where(cell)} tests {sorted(unnamed)}, but {what!r} does not say so"
        if untested := named - used:
            yield f"{where(cell)} names {sorted(untested)}, which is no open function that it tests"


def verdict(answer, key):
    with redirect_stdout(io.StringIO()) as printed:
        book.grade(answer, **key)
    return printed.getvalue().strip()


def grades_in(replay, tag):
    cells = [cell for cell in replay.cells if tag in cell.tags]
    return [(cell, call) for cell in cells for each in cell.statements for call in each.grades]


def exercises(replay, number):
    for cell in replay.cells:
        printed = "".join(statement.printed for statement in cell.statements)
        if "answer" in cell.tags and set(printed.splitlines()) - {"not answered yet"}:
            yield f"{where(cell)} is not quiet: {printed!r}"
    asked = [call.kwargs for _, call in grades_in(replay, "answer")]
    solved = grades_in(replay, "hide-cell")
    if [id(key["expected"]) for key in asked] != [id(c.kwargs["expected"]) for _, c in solved]:
        yield "the answers and the solutions are not graded with the same keys"
    for cell, call in solved:
        key = call.kwargs
        if (said := verdict(*call.args, key)) != "right":
            yield f"{where(cell)} is graded {said!r}"
        if not (key.get("hint") and key.get("mistakes")):
            yield f"{where(cell)} has a key with no hint or no mistakes"
        for hint, mistake in key.get("mistakes", {}).items():
            if (said := verdict(mistake, key)) != f"not yet. {hint}":
                yield f"{where(cell)}: the mistake {hint!r} is graded {said!r}"
    if number in CHAPTERS_WITH_SOMETHING_TO_BUILD and not any("inputs" in key for key in asked):
        yield "no exercise has a function graded on random inputs"


def report(page):
    """Run the chapter and print each broken rule. Returns the run, and how many there are."""
    warnings.simplefilter("error")
    replay = Replay(page)
    broken = dict.fromkeys(broken_rules(replay, int(page.stem.partition("-")[0])))
    for rule in broken:
        print(f"BROKEN: {rule}")
    return replay, len(broken)


if __name__ == "__main__":
    _, count = report(Path(sys.argv[1]))
    print(f"The chapter ran, and broke {count} rules.")
    sys.exit(count > 0)
