"""Check and convert the arguments of an attack."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from advsnr._tables import Table, Writer, listed, read_labels, read_table
from advsnr._validation import Mask
from advsnr.attacks._box import Box, read_box
from advsnr.attacks._model import Classes, refuse
from advsnr.balls import Ball
from advsnr.balls._interface import Adversary


@dataclass(frozen=True, eq=False)
class Inputs:
    classifier: Any
    table: Table
    writer: Writer  # of moved points, in float64
    adversary: Adversary
    box: Box | None
    known: Mask  # the rows whose label the classifier knows
    classes: Classes  # the true ones, with 0 in place of an unknown label
    predicted: Classes  # on the table as the user gave it

    @property
    def float32_writer(self) -> Writer | None:
        """The writer that keeps X's own precision, if a column that it writes is float32."""
        columns = self.writer.columns
        if not (columns & self.table.is_float32).any():
            return None
        return Writer(self.table, columns, keeps_float32=True)


def read_inputs(classifier: Any, names: Any, X: Any, y: Any, ball: Ball, clip: Any) -> Inputs:
    """An array is taken to follow `names`, the columns that were seen in training."""
    table = read_table(X).with_default_names(names)
    count, width = table.values.shape
    adversary = table.adversary(ball)
    written = np.ones(width, dtype=bool) if table.has_one_type else adversary.movable
    table.check_no_text(among=written, remedy="give a budget of 0 to")
    table.check_finite(may_be_missing=True)
    box = None if clip is None else read_box(clip, table, adversary)
    predicted = _clean_predictions(classifier, table)

    labels = read_labels(y, count)
    classes = _positions(labels, classifier)
    known = classes >= 0
    if not known.all():
        unknown = listed(dict.fromkeys(labels[~known]))
        fact = f"y contains {unknown}, but the classifier knows only {listed(classifier.classes_)}"
        if not known.any():
            raise ValueError(f"{fact}; spell the labels as in training.")
        warnings.warn(f"{fact}; those rows ({np.sum(~known)}) count as wrong.", stacklevel=4)
    return Inputs(
        classifier=classifier,
        table=table,
        writer=Writer(table, written),
        adversary=adversary,
        box=box,
        known=known,
        classes=np.maximum(classes, 0),
        predicted=predicted,
    )


def predict(classifier: Any, X: Any) -> Classes:
    """The classifier's own answers, with -1 for one that is none of its classes."""
    labels = np.asarray(classifier.predict(X))
    if labels.size != X.shape[0]:
        refuse("its predict does not give one label a row")
    return _positions(labels.ravel(), classifier)


def _clean_predictions(classifier: Any, table: Table) -> Classes:
    copy = Writer.unchanged(table).write(np.arange(table.values.shape[0]), table.values)
    try:
        return predict(classifier, copy)
    except ValueError as error:
        rows, columns = table.find(np.isnan)
        firsts = np.sort(np.unique(columns, return_index=True)[1])
        cells = [table.cell(rows[i], columns[i]) for i in firsts if columns[i] not in table.text]
        if not cells:
            raise
        raise ValueError(
            f"{error}\nThe cause may be that X contains NaN or infinity, first in "
            f"{' and in '.join(cells[:5])}. Fill in or drop the cells that no step imputes."
        ) from error


def _positions(labels: Any, classifier: Any) -> Classes:
    position = {label: i for i, label in enumerate(np.asarray(classifier.classes_).tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], dtype=np.intp)
