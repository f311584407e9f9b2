"""How long rows_needed takes, beside plain fits to tables of the sizes that it draws."""

import warnings
from collections import Counter
from functools import partial
from typing import Any
from unittest.mock import patch

import advsnr
from advsnr.estimator._duel import fit_duel
from benchmarks.fit import EPS, wide_table
from benchmarks.timing import best_time

ROWS = 200
DIMENSIONS = [50, 500]


def run() -> list[dict[str, Any]]:
    with warnings.catch_warnings(action="ignore", category=advsnr.FitWarning):
        return [measure(dim) for dim in DIMENSIONS]


def measure(dim: int) -> dict[str, Any]:
    rule = advsnr.RobustLDA(eps=EPS)
    search = partial(advsnr.rows_needed, rule, *wide_table(ROWS, dim))
    seconds, _ = best_time(search)

    fits = Counter([ROWS])  # by the table's rows, starting with the pilot's own fit

    def counted_fit(pair: Any, *arguments: Any) -> Any:
        fits[round(pair[0].count + pair[1].count)] += 1
        return fit_duel(pair, *arguments)

    with patch("advsnr.forecast.fit_duel", counted_fit):
        search()
    plain_seconds = sum(
        count * best_time(partial(rule.fit, *wide_table(rows, dim)))[0]
        for rows, count in fits.items()
    )
    return {
        "rows": ROWS,
        "d": dim,
        "fits": fits.total(),
        "seconds": seconds,
        "ratio": seconds / plain_seconds,
    }
