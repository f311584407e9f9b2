import numpy as np
import pytest

from advsnr import GaussianModel, LpBall, simulate_excess
from advsnr.rates import effective_dimension, excess_constant, predicted_excess
from tests.problems import Opaque, reference_model

PER_FEATURE = np.resize([0.5, 0, 0.2, 1.0, 0.3], 20)


@pytest.mark.parametrize(
    ("ball", "k", "limit"),
    [(LpBall(0), 20, 0.3824), (LpBall(0.3), 4, 0.2880), (LpBall(0.6, p=2), 15.13, 1.5149)],
)
def test_reference_values(ball, k, limit):
    assert effective_dimension(reference_model(), ball) == pytest.approx(k, abs=5e-3)
    assert 1e6 * predicted_excess(reference_model(), ball, 1e6) == pytest.approx(limit, abs=5e-5)
    assert excess_constant(reference_model(), ball) == pytest.approx(limit, abs=5e-5)


def test_the_constant_is_0_in_one_dimension_and_gives_no_warning():
    assert excess_constant(GaussianModel([1.7], 1), LpBall(0.3)) == 0


def test_knowing_the_covariance_drops_a_factor_from_the_constant():
    model = GaussianModel([3.0, 0.0], 1)
    known = excess_constant(model, LpBall(0), learner="plug-in-known-cov")
    assert excess_constant(model, LpBall(0)) == pytest.approx((1 + 3**2) * known)


def assert_simulation_agrees(model, ball, learner):
    excess = simulate_excess(model, ball, learner, 10**10, repeats=600)["excess"]
    predicted = predicted_excess(model, ball, 10**10, learner=learner)
    assert predicted == pytest.approx(excess.mean(), rel=0, abs=5 * excess.sem())


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
@pytest.mark.parametrize(("eps", "learner"), [(0.7, "plug-in"), (PER_FEATURE, "plug-in-known-cov")])
def test_simulation_agrees(p, eps, learner):
    assert_simulation_agrees(reference_model(), LpBall(eps, p=p), learner)


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
def test_features_that_are_wholly_erased_do_not_count(p):
    model = GaussianModel([1, 1, 1, 0.1, 0.1], 1)
    ball = LpBall([0, 0, 0, 1, 1], p=p)
    assert effective_dimension(model, ball) == 3
    assert_simulation_agrees(model, ball, "plug-in")


@pytest.mark.parametrize(("p", "k"), [(1, 5), (1.5, 5), (3, 2)])
def test_a_zero_weight_is_free_below_p_2_and_pinned_above(p, k):
    model = GaussianModel([3, 1, 0, 0, 0], 1)
    assert effective_dimension(model, LpBall(1e-6, p=p)) == pytest.approx(k, abs=1e-4)


@pytest.mark.parametrize(
    ("near", "p"), [(1 + 1e-7, 1), (1 + 1e-13, 1), (1e7, np.inf), (1e99, np.inf)]
)
def test_extreme_exponents_meet_their_limits(near, p):
    model = reference_model()
    limit = effective_dimension(model, LpBall(0.7, p=p))
    assert effective_dimension(model, LpBall(0.7, p=near)) == pytest.approx(limit, abs=1e-3)


def test_independent_features_on_the_boundary_count_half():
    model = GaussianModel(0.1 + np.eye(50)[0], 1)
    ball = LpBall(0.1)
    assert effective_dimension(model, ball) == 1 + 49 / 2
    assert_simulation_agrees(model, ball, "plug-in")


def test_correlated_features_on_the_boundary_warn():
    cov = reference_model().cov
    with pytest.warns(RuntimeWarning, match="19 features .* only approximate"):
        effective_dimension(GaussianModel(cov[0] + 0.1, cov), LpBall(0.1))


def test_a_million_independent_features_need_no_matrix():
    k = effective_dimension(GaussianModel(np.full(10**6, 2e-3), 1), LpBall(1, p=2))
    assert k == pytest.approx(1 + (10**6 - 1) / 2)


def test_lda_is_the_plug_in_rule_without_a_budget():
    arguments = reference_model(), LpBall(0), 100
    assert predicted_excess(*arguments, learner="lda") == predicted_excess(*arguments)


@pytest.mark.parametrize(
    ("ball", "n", "learner", "cause"),
    [
        (LpBall(9), 10, "plug-in", "AdvSNR is 0"),
        (Opaque(LpBall(0.1)), 10, "plug-in", "not an LpBall"),
        (LpBall(0.1), 0, "plug-in", "n is 0"),
        (LpBall(0.1), 10, "averaging", "no 1/n rate"),
        (LpBall(0.1), 10, "lda", "no 1/n rate"),
    ],
)
def test_bad_input_names_its_cause(ball, n, learner, cause):
    with pytest.raises(ValueError, match=cause):
        predicted_excess(reference_model(), ball, n, learner=learner)


def test_zero_weights_are_pinned_just_above_p_2():
    ball = LpBall(0.5, p=2.001)
    padded = effective_dimension(GaussianModel([2, 1] + [0] * 48, 1), ball)
    assert padded == pytest.approx(effective_dimension(GaussianModel([2, 1], 1), ball))


@pytest.mark.parametrize(
    ("mean", "ball", "n", "value", "cause"),
    [
        ([0.5, 0.25, 0.25, 0.25], LpBall(0.3), 20, 0, "effective dimension is 1"),
        ([1.7], LpBall(0.3, p=2), 10, 0, "effective dimension is 1"),
        ([0.02] * 200, LpBall(0), [10**6, 100], [1.46e-4, 1.46], "n = 100 it exceeds .* a coin"),
        ([1.0] * 9, LpBall(0), 9, 0.00657, "n = 9 the sample covariance is singular"),
    ],
)
def test_a_formula_that_says_nothing_warns(mean, ball, n, value, cause):
    with pytest.warns(RuntimeWarning, match=f"{cause}.*simulate_excess") as caught:
        assert predicted_excess(GaussianModel(mean, 1), ball, n) == pytest.approx(value, rel=0.01)
    assert caught[0].filename == __file__


SPARSE = GaussianModel([1, 1] + [0] * 18, 1)


@pytest.mark.parametrize(
    ("model", "ball", "too_few", "enough", "verdict"),
    [
        (GaussianModel([1, 1] + [0] * 48, 1), LpBall(0.1), 500, 10_000, "low"),
        (reference_model(), LpBall(0.3), 100, 1000, "low"),
        (SPARSE, LpBall(0.1, p=10), 500, 100_000, "low"),
        (SPARSE, LpBall([0, 0] + [0.3] * 18, p=2), 200, 2000, "low"),
        (GaussianModel([0.3] * 18 + [0.1] * 2, 1), LpBall(1, p=1), 500, 10_000, "low"),
        (GaussianModel([1.5] + [0.31] * 19, 1), LpBall(0.3), 500, 300_000, "high"),
    ],
    ids=["zero", "correlated", "curved", "erased", "tied", "nearly zero"],
)
def test_it_warns_just_while_n_is_too_small_to_find_the_zeros(
    model, ball, too_few, enough, verdict
):
    def simulated(n):
        return simulate_excess(model, ball, "plug-in", n, repeats=100)["excess"]

    with pytest.warns(RuntimeWarning, match=f"n = {too_few} is too small .* too {verdict}"):
        early, _ = predicted_excess(model, ball, [too_few, enough])
    ratio = simulated(too_few).mean() / early
    assert ratio > 1.5 if verdict == "low" else ratio < 1 / 1.5
    late = simulated(enough)
    assert predicted_excess(model, ball, enough) == pytest.approx(late.mean(), abs=4 * late.sem())


@pytest.mark.parametrize("p", [1, 1.01, 1.5, 2, 3, np.inf])
@pytest.mark.parametrize("n", [1000, 1e15, 1e100])
def test_a_negligible_budget_gives_no_warning(p, n):
    model = GaussianModel([1.0, 0.5], 1)
    expected = excess_constant(model, LpBall(0)) / n
    assert predicted_excess(model, LpBall(1e-6, p=p), n) == pytest.approx(expected, rel=1e-4, abs=0)


def test_a_sample_size_outside_the_stated_range_is_refused():
    with pytest.raises(ValueError, match=r"n is 1e\+300, above the limit"):
        predicted_excess(reference_model(), LpBall(0.1), 1e300)
