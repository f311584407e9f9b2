"""The table that a simulation returns: a row for each sample size and repeat."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advsnr._validation import Array, check_size, finite_array, positive_count


def checked_sizes(n: ArrayLike, repeats: int) -> tuple[list[int], int]:
    sizes = [positive_count(size, "n") for size in finite_array(n, "n").ravel()]
    repeats = positive_count(repeats, "repeats")
    check_size(6 * len(sizes) * repeats, f"a table of {repeats:.3g} repeats", "lower repeats")
    return sizes, repeats


def table_of_runs(
    learner: str, sizes: list[int], repeats: int, least_risk: float, log_excess: Array
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "learner": learner,
            "n": np.repeat(sizes, repeats),
            "repeat": np.tile(np.arange(repeats), len(sizes)),
            "risk": least_risk + np.exp(log_excess),
            "excess": np.exp(log_excess),
            "log_excess": log_excess,
        }
    )
