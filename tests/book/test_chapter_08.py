"""Chapter 8's limiting margin, at sizes that the chapter does not use."""

import numpy as np
import pytest

from tests.book.chapters import define

limiting_margin = define(8, "limiting_margin")["limiting_margin"]


def test_more_features_than_samples_need_a_known_covariance():
    gamma = np.array([0.5, 3.0])
    # A NaN would win a search for the best d by np.argmax.
    with pytest.raises(AssertionError, match="at most 1"):
        limiting_margin(1.0, gamma)
    assert limiting_margin(1.0, gamma, known=True) == pytest.approx([np.sqrt(2 / 3), 0.5])
