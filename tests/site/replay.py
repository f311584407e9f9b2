"""Run a chapter once, and then again with some settings changed, at the cost of what changes."""

import ast
import copy
import io
from contextlib import redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
from IPython.display import display
from PIL import Image

from advsnr import book
from advsnr.book import _figures
from tools.cells import code_of, read_notebook

INVITATION = "# Change these and run again."


class Namespace(dict):
    """Notes the names that some code binds, and the others that it reads, through functions too."""

    def watch(self):
        self.read = {}
        self.bound = {}

    def __getitem__(self, name):
        value = super().__getitem__(name)
        if name not in self.bound and name not in self.read:
            self.read[name] = unshared(value)
        return value

    def __setitem__(self, name, value):
        self.bound[name] = value
        super().__setitem__(name, value)


def unshared(value):
    """Using a generator changes it, so every run starts from a copy."""
    return copy.deepcopy(value) if isinstance(value, np.random.Generator) else value


@dataclass
class Statement:
    """A top-level statement, and what it did in the first run."""

    node: ast.stmt
    inputs: dict
    outputs: dict
    printed: str
    checks: list  # the calls of book.check
    grades: list  # the calls of book.grade


@dataclass(eq=False)
class Cell:
    label: str
    tags: list
    source: str
    statements: list

    @property
    def inputs(self):
        """What it takes from other cells."""
        taken = {}
        own = set()
        for statement in self.statements:
            for name in statement.inputs.keys() - own:
                taken.setdefault(name, statement.inputs[name])
            own |= statement.outputs.keys()
        return taken

    @property
    def outputs(self):
        return {name: value for each in self.statements for name, value in each.outputs.items()}


class Replay:
    def __init__(self, page):
        self.names = Namespace(__name__="__main__", display=display)
        self.cells = []
        for number, cell in enumerate(code_of(read_notebook(page)), 1):
            label = f"<cell {number}>"
            statements = [self.record(node, label) for node in ast.parse(cell.source).body]
            self.cells.append(Cell(label, cell.metadata.get("tags", []), cell.source, statements))
        [self.parameters] = [cell for cell in self.cells if "parameters" in cell.tags]
        assert self.parameters.source.startswith(INVITATION), f"the settings lack {INVITATION!r}"
        self.settings = self.parameters.outputs

    def record(self, node, label):
        with (
            patch.object(book, "check", wraps=book.check) as check,
            patch.object(book, "grade", wraps=book.grade) as grade,
            # The build draws these same figures. Those of other settings are drawn here.
            patch.object(_figures, "rasterise", lambda drawing: Image.new("RGB", (400, 300))),
        ):
            printed = self.execute([node], label)
        calls = (check.call_args_list, grade.call_args_list)
        return Statement(node, self.names.read, self.names.bound, printed, *calls)

    def execute(self, nodes, label):
        self.names.watch()
        # No page is written, so no picture need be compressed.
        with redirect_stdout(io.StringIO()) as printed, patch.object(_figures, "encode", str):
            exec(compile(ast.Module(nodes, []), label, "exec"), self.names)
        return printed.getvalue()

    def run_with(self, **settings):
        """Run each cell that reads a changed value, and take the others' results as they were."""
        changed = set()
        for cell in self.cells:
            if cell is self.parameters:
                changed = self.set(settings)
            # The rules say that no check depends on a setting.
            elif "check" not in cell.tags and changed & (inputs := cell.inputs).keys():
                kept = inputs.keys() - changed
                self.names.update({name: unshared(inputs[name]) for name in kept})
                self.execute([statement.node for statement in cell.statements], cell.label)
                for statement in cell.statements:
                    if changed & statement.inputs.keys():
                        changed |= statement.outputs.keys()
            else:
                self.names.update(cell.outputs)
                changed -= cell.outputs.keys()

    def set(self, settings):
        """As if the reader had edited these lines. Returns the names that follow from them."""
        changed = set(settings)
        for statement in self.parameters.statements:
            if changed & statement.inputs.keys():
                self.execute([statement.node], self.parameters.label)
                changed |= statement.outputs.keys()
            else:
                self.names.update(statement.outputs)
            self.names.update(settings)
        return changed
