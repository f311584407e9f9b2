"""The calls in the notebooks that readers downloaded at 77dca3f, 4eb6599 and 7db63ff still work.

Those notebooks also rely on the ids of claims and the members of classes, which
test_versions_2_and_3.py and tests/test_public_api.py keep.
"""

import inspect
from pkgutil import resolve_name

import pytest

# The function, how many arguments were given by position, and those that were given by name.
CALLS = [
    ("GaussianModel", 0, "mean cov"),
    ("GaussianModel", 2, ""),
    ("LpBall", 1, "p"),
    ("RobustLDA", 0, "ball eps shrinkage"),
    ("attack", 4, "clip"),
    ("excess_risk", 3, ""),
    ("robust_accuracy", 4, ""),
    ("robust_accuracy", 4, "clip"),
    ("robust_risk", 3, ""),
    ("robust_risk", 3, "intercept"),
    ("simulate_excess", 4, "rng"),
    ("simulate_excess", 4, "repeats rng"),
    ("solve", 2, ""),
    ("book.check", 2, "computed expected controls"),
    ("book.check", 2, "computed at_least at_most se atol rtol evidence"),
    ("book.panels", 0, ""),
    ("book.panels", 1, ""),
    ("book.seed", 0, ""),
    ("book.show", 2, "caption alt"),
    ("book.slider", 2, "label caption alt start"),
    ("book.use_style", 0, ""),
    ("minimax.lift", 2, ""),
    ("minimax.standard_excess", 0, "snr d n"),
    ("rates.effective_dimension", 2, ""),
    ("rates.predicted_excess", 3, ""),
    ("rates.predicted_excess", 3, "learner"),
    ("schmidt.least_risk", 0, "d n sigma eps"),
    ("schmidt.lower_bound", 0, "d n sigma eps"),
    ("schmidt.samples_needed", 0, "d sigma eps"),
    ("schmidt.samples_needed", 0, "d sigma eps risk"),
    # New at 4eb6599.
    ("AdversarialLogistic", 0, "eps"),
    ("AdversarialLogistic", 0, "eps p C fit_intercept"),
    ("GaussianModel", 1, "cov"),
    ("LpBall", 1, ""),
    ("RobustLDA", 0, ""),
    ("RobustLDA", 0, "eps priors"),
    ("adv_snr_interval", 3, "rng"),
    ("adv_snr_interval", 3, "level rng"),
    ("attack", 4, ""),
    ("certified_accuracy", 4, ""),
    ("robust_accuracy", 1, "X y ball"),
    ("robust_accuracy", 3, "ball"),
    ("robust_radius", 4, ""),
    ("simulate_excess", 3, "n repeats"),
    ("simulate_excess", 3, "n repeats rng"),
    ("book.check", 2, "computed expected se atol rtol controls evidence labels"),
    ("book.show", 1, "caption alt name number"),
    ("book.show", 2, "caption alt name"),
    ("book.slider", 2, "label caption alt start name number"),
    ("minimax.upper_bound", 0, "snr d n"),
    # New at 7db63ff.
    ("book.show", 2, "caption alt name number"),
    ("minimax.unknown_cov_lower_bound", 0, "snr d n"),
    ("minimax.unknown_cov_upper_bound", 0, "snr d n repeats rng"),
]


@pytest.mark.parametrize(("name", "by_position", "by_name"), CALLS)
def test_a_released_call_still_binds(name, by_position, by_name):
    signature = inspect.signature(resolve_name(f"advsnr.{name}"))
    signature.bind(*[None] * by_position, **dict.fromkeys(by_name.split()))
