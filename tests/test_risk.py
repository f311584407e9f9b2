import mpmath
import numpy as np
import pandas as pd
import pytest

from advsnr import GaussianModel, LpBall, excess_risk, log_excess_risk, log_robust_risk, robust_risk

MODEL = GaussianModel([1.0, 0.4], [[1.0, 0.5], [0.5, 2.0]])


@pytest.mark.parametrize("intercept", [0.0, 0.7])
def test_risk_matches_an_attack_on_every_corner_of_the_cube(intercept):
    X, y = MODEL.sample(400_000, rng=0)
    w = np.array([1.0, -0.3])
    corners = 0.3 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    fooled = np.any([y * ((X + z) @ w + intercept) <= 0 for z in corners], axis=0)
    assert robust_risk(MODEL, LpBall(0.3), w, intercept=intercept) == pytest.approx(
        fooled.mean(), abs=0.0035
    )


def test_priors_weight_the_errors_of_the_two_classes():
    X, y = MODEL.sample(200_000, rng=0)
    w = np.array([1.0, -0.3])
    fooled = y * (X @ w + 0.7) <= 0.3 * np.abs(w).sum()
    errors = [fooled[y == label].mean() for label in (-1, 1)]
    for priors in ([0.2, 0.8], [1, 0], [0, 1]):
        risk = robust_risk(MODEL, LpBall(0.3), w, intercept=0.7, priors=priors)
        assert risk == pytest.approx(np.dot(priors, errors), abs=0.006)
        log_risk = log_robust_risk(MODEL, LpBall(0.3), w, intercept=0.7, priors=priors)
        assert log_risk == pytest.approx(np.log(risk))


@pytest.mark.parametrize("priors", [{1: 0.8, -1: 0.2}, pd.Series([0.8, 0.2], ["yes", "no"])])
def test_labelled_priors_are_taken_in_the_order_of_their_labels(priors):
    arguments = MODEL, LpBall(0.3), [1, 0]
    expected = robust_risk(*arguments, intercept=1, priors=[0.2, 0.8])
    assert robust_risk(*arguments, intercept=1, priors=priors) == expected


@pytest.mark.parametrize(("intercept", "risk"), [(2, 0.2), (0, 0.8), (-2, 0.8)])
def test_a_constant_rule_errs_on_the_other_class(intercept, risk):
    assert robust_risk(MODEL, LpBall(0.3), [0, 0], intercept=intercept, priors=[0.2, 0.8]) == risk


@pytest.mark.parametrize("priors", [0.2, [20, 80], [-0.5, 1.5], [0.2, 0.3, 0.5]])
def test_priors_that_are_not_two_probabilities_are_refused(priors):
    with pytest.raises(ValueError, match=r"priors is .* add up to 1"):
        robust_risk(MODEL, LpBall(0.3), [1, 0], priors=priors)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_risk_ignores_the_scale_of_the_rule(scale):
    scaled = robust_risk(MODEL, LpBall(0.3, p=3), [scale, 2 * scale], intercept=scale)
    assert scaled == pytest.approx(robust_risk(MODEL, LpBall(0.3, p=3), [1, 2], intercept=1))


@pytest.mark.parametrize("intercept", [0, -3])
def test_a_constant_rule_is_a_coin_toss(intercept):
    assert robust_risk(MODEL, LpBall(0.3), [0, 0], intercept=intercept) == 0.5


@pytest.mark.parametrize("mean", [2, 60, 1e4])
def test_log_risk_survives_underflow(mean):
    exact = mpmath.log((mpmath.ncdf(-(mean - 1 + 0.5)) + mpmath.ncdf(-(mean - 1 - 0.5))) / 2)
    computed = log_robust_risk(GaussianModel([mean], 1), LpBall(1), [1], intercept=0.5)
    assert computed == pytest.approx(float(exact), rel=1e-13)


@pytest.mark.parametrize(
    ("model", "weights", "intercept", "cause"),
    [
        (MODEL, [1], 0, "weights has shape"),
        (MODEL, [1, np.nan], 0, "weights contains NaN"),
        (MODEL, [1, 1], np.inf, "intercept contains"),
        (MODEL, [1, 1], [1, 2], "intercept has shape"),
        ("model", [1, 1], 0, "model is a str"),
    ],
)
def test_bad_input_names_its_cause(model, weights, intercept, cause):
    with pytest.raises(ValueError, match=cause):
        robust_risk(model, LpBall(0.1), weights, intercept=intercept)


def test_log_risk_is_accurate_when_the_risk_is_nearly_one():
    computed = log_robust_risk(GaussianModel([1], 1), LpBall(20), [1])
    assert computed == pytest.approx(-float(mpmath.ncdf(-19)), rel=1e-12, abs=0)


def test_labels_in_another_order_are_refused():
    mean = pd.Series({"a": 2.0, "b": 0.5})
    model = GaussianModel(mean, mean)
    swapped = mean[::-1]
    assert robust_risk(model, LpBall(mean), mean) == 0.5
    with pytest.raises(ValueError, match="cov is labelled"):
        GaussianModel(mean, pd.DataFrame(np.eye(2), index=swapped.index, columns=swapped.index))
    with pytest.raises(ValueError, match="eps is labelled"):
        robust_risk(model, LpBall(swapped), mean)
    with pytest.raises(ValueError, match="weights is labelled"):
        robust_risk(model, LpBall(mean), swapped)


@pytest.mark.parametrize("risk", [robust_risk, log_robust_risk, excess_risk, log_excess_risk])
def test_a_fitted_classifiers_attributes_are_taken_as_they_are(risk):
    coef = np.array([[1.0, -0.3]])
    options = "robust" in risk.__name__
    given, plain = ({"intercept": b} if options else {} for b in (np.array([0.2]), 0.2))
    assert risk(MODEL, LpBall(0.3), coef, **given) == risk(MODEL, LpBall(0.3), coef[0], **plain)
    with pytest.raises(ValueError, match="weights has shape"):
        risk(MODEL, LpBall(0.3), np.vstack([coef, coef]))
