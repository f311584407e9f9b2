"""A chapter's functions, without running its experiments."""

import ast

from tools import ROOT
from tools.cells import code_of, read_notebook


def define(number, *names):
    """The chapter's imports, and each top-level function or constant that is named.

    The last definition wins, so an exercise gives its solution and not its starter code.
    """
    [page] = ROOT.glob(f"chapters/{number}-*.md")
    source = "\n".join(cell.source for cell in code_of(read_notebook(page)))
    missing = set(names)
    defined = {}
    for statement in ast.parse(source).body:
        name = name_of(statement)
        if name in names or isinstance(statement, ast.Import | ast.ImportFrom):
            exec(compile(ast.Module([statement], []), page.name, "exec"), defined)
            missing.discard(name)
    assert not missing, f"chapter {number} does not define {missing}"
    return defined


def name_of(statement):
    match statement:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None
