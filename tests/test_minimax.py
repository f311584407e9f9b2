import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from advsnr import GaussianModel, LpBall, robust_risk, simulate_excess, solve
from advsnr.minimax import (
    hard_model,
    lift,
    sharp_lower_bound,
    standard_excess,
    unknown_cov_lower_bound,
    unknown_cov_upper_bound,
    upper_bound,
)
from advsnr.minimax._simulated import _misses_more_than
from tests.problems import EXPONENTS, Ellipsoid, Lopsided, Opaque, reference_model


def test_reference_values():
    excess = standard_excess(snr=[2, 2, 4, 2], d=[50, 10, 20, 1000], n=[1000, 100, 1000, 100])
    assert_allclose(excess, [5.79745556e-3, 1.06124354e-2, 2.56984211e-4, 2.22921314e-1], rtol=1e-8)


@pytest.mark.parametrize(
    ("snr", "d", "n"),
    [(1e-4, 2, 1), (0.5, 2, 1), (1, 2.5, 3), (3, 3, 2), (24, 2, 1), (24, 30, 2), (50, 5, 4)],
)
def test_high_precision_integration_over_the_angle_agrees(snr, d, n):
    with mpmath.workdps(20):
        margin = mpmath.mpf(snr) / 2
        centre = margin * mpmath.sqrt(n)

        def density(angle):
            along = centre * mpmath.cos(angle)
            radial = mpmath.exp(along**2 / 4 - centre**2 / 2) * mpmath.pcfd(-d, -along)
            return mpmath.sin(angle) ** (d - 2) * radial

        def weighted(angle):
            return density(angle) * (mpmath.ncdf(-margin * mpmath.cos(angle)) / least - 1)

        least = mpmath.ncdf(-margin)
        edges = mpmath.linspace(0, mpmath.pi, 13)
        top, bottom = (mpmath.quad(f, edges, maxdegree=4) for f in (weighted, density))
        exact = float(least * top / bottom)
    assert standard_excess(snr=snr, d=d, n=n) == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(("snr", "d", "n"), [(2, 2, 1e12), (60, 50, 1e14), (3, 1e15, 1e30)])
def test_large_samples_reach_the_limit(snr, d, n):
    limit = stats.norm.pdf(snr / 2) * (d - 1) / (snr * n)
    assert standard_excess(snr=snr, d=d, n=n) == pytest.approx(limit, rel=1e-7, abs=0)
    assert upper_bound(snr=snr, d=d, n=n) == pytest.approx(limit * d / (d - 1), rel=1e-7, abs=0)


def test_no_signal_and_no_data():
    assert standard_excess(snr=0, d=5, n=10) == 0
    assert standard_excess(snr=3, d=5, n=0) == pytest.approx(0.5 - stats.norm.sf(1.5))


def test_it_is_the_mean_excess_of_the_averaging_rule():
    model = GaussianModel(np.eye(10)[0], 1)
    excess = simulate_excess(model, LpBall(0), "averaging", 5, repeats=40_000)["excess"]
    assert standard_excess(snr=2, d=10, n=5) == pytest.approx(excess.mean(), abs=5 * excess.sem())


@pytest.mark.parametrize(
    ("name", "value"),
    [("snr", -1), ("snr", 1e160), ("d", 1), ("d", 1e100), ("n", -1), ("n", 1e160), ("n", np.inf)],
)
@pytest.mark.parametrize(
    "curve",
    [
        standard_excess,
        upper_bound,
        sharp_lower_bound,
        unknown_cov_lower_bound,
        unknown_cov_upper_bound,
    ],
)
def test_bad_input_names_its_cause(curve, name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        curve(**{"snr": 2, "d": 5, "n": 10} | {name: value})


@pytest.mark.parametrize("curve", [standard_excess, upper_bound, unknown_cov_lower_bound])
def test_the_largest_arguments_give_the_limits(curve):
    assert (curve(snr=1e100, d=5, n=[1e6, 1e100]) == 0).all()
    assert_allclose(curve(snr=2, d=1e18, n=1e100), stats.norm.pdf(1) * 5e-83, rtol=1e-6)


@pytest.mark.parametrize("ball", [*(LpBall(0.7, p=p) for p in EXPONENTS), Ellipsoid(np.tri(20))])
def test_the_lift_keeps_the_ratio_and_the_rule(ball):
    model = reference_model()
    best = solve(lift(model, ball), ball, tol=1e-12)
    assert best.adv_snr == pytest.approx(model.snr, rel=1e-9)
    assert_allclose(best.weights, np.linalg.solve(model.cov, model.mean), atol=1e-5)


def test_the_lift_builds_no_matrix_and_refuses_an_asymmetric_set():
    assert lift(GaussianModel(np.ones(10**6), 1), LpBall(1)).snr == pytest.approx(4000)
    with pytest.raises(ValueError, match="not symmetric"):
        lift(reference_model(), Lopsided())


def test_a_strong_signal_with_a_fraction_of_a_sample():
    assert standard_excess(snr=100, d=100, n=0.1) == pytest.approx(1.983944e-54, rel=1e-6, abs=0)


def test_reference_values_of_the_upper_bound():
    bound = upper_bound(snr=[2, 2, 4, 2], d=[50, 10, 20, 20], n=[1000, 100, 1000, 10_000])
    assert_allclose(bound, [6.21094004e-3, 1.28806801e-2, 2.71820844e-4, 2.42237212e-4], rtol=1e-8)


@pytest.mark.parametrize(
    ("snr", "d", "n"),
    [
        (1e-4, 2, 1),
        (1e-30, 2, 6e62),  # The rare long errors outweigh all the others.
        (1, 2.1, 3),
        (24, 2, 1),
        (50, 5, 4),
        (70, 30, 1.2),
        (100, 100, 0.1),
        (2, 1e6, 1.003e6),
        (20, 1e18, 1.00000001e16),
    ],
)
def test_high_precision_integration_of_the_upper_bound_agrees(snr, d, n):
    with mpmath.workdps(55):
        margin = mpmath.mpf(snr) / 2
        freedom = mpmath.mpf(d)
        edge = margin * mpmath.sqrt(n)
        mode = mpmath.sqrt(freedom - 1)
        least = mpmath.ncdf(-margin)
        log_scale = (freedom / 2 - 1) * mpmath.log(2) + mpmath.loggamma(freedom / 2)

        def density(length):
            return mpmath.exp((freedom - 1) * mpmath.log(length) - length**2 / 2 - log_scale)

        def inside(angle):
            excess = mpmath.ncdf(-margin * mpmath.cos(angle)) / least - 1  # quad needs order 1
            return density(edge * mpmath.sin(angle)) * excess * edge * mpmath.cos(angle)

        def integral(function, edges):
            return mpmath.quad(function, edges, method="gauss-legendre", maxdegree=3)

        lengths = mpmath.linspace(min(max(mode - 8, 0), edge / 2 if d < 1e3 else edge), edge, 13)
        angles = [mpmath.asin(min(length / edge, 1)) for length in lengths]
        exact = least * integral(inside, angles[:-2] + mpmath.linspace(*angles[-2:], 9))
        exact += (1 - least) * integral(density, [edge + t for t in (0, 0.1, 0.4, 1, 3, 6, 12)])
    assert upper_bound(snr=snr, d=d, n=n) == pytest.approx(float(exact), rel=1e-6, abs=0)


def test_with_no_signal_or_no_data_the_upper_bound_allows_a_risk_of_one():
    assert upper_bound(snr=0, d=5, n=10) == pytest.approx(0.5)
    assert upper_bound(snr=3, d=5, n=0) == pytest.approx(stats.norm.cdf(1.5))


def test_the_curves_broadcast_and_never_cross():
    grid = {"snr": [[[1e-3]], [[2]], [[30]]], "d": [[2], [1e4]], "n": [1e-300, 1, 1e4, 1e12]}
    bound = upper_bound(**grid)
    assert bound.shape == (3, 2, 4)
    assert (bound > standard_excess(**grid)).all()
    assert isinstance(upper_bound(snr=2, d=2, n=1), float)


def test_reference_values_of_the_lower_bound_with_unknown_covariance():
    bound = unknown_cov_lower_bound(snr=[3, 2, 4, 2], d=[6, 50, 20, 10], n=[15, 1000, 1000, 9])
    expected = [4.413152086e-2, 6.077030594e-3, 1.052187165e-3, 2.411319687e-1]
    assert_allclose(bound, expected, rtol=1e-8)


@pytest.mark.parametrize("snr", [1e-4, 3, 20, 40])
@pytest.mark.parametrize(
    ("d", "n"),
    [(2, 1), (2.5, 2), (2, 100), (30, 29), (30, 80), (2, 1e12), (1e3, 1e12), (1e12, 1e12)],
)
def test_high_precision_integration_of_the_beta_distribution_agrees(snr, d, n):
    """Over the angle whose squared cosine has that distribution."""
    with mpmath.workdps(35):
        margin = mpmath.mpf(snr) / 2
        d = mpmath.mpf(d)
        n = mpmath.mpf(n)
        least = mpmath.ncdf(-margin)
        scale = mpmath.beta((n - d + 2) / 2, (d - 1) / 2) / 2

        def weighted(angle):
            cosine, sine = mpmath.cos_sin(angle)
            density = abs(cosine) ** (n - d + 1) * sine ** (d - 2) / scale
            return density * (mpmath.ncdf(-margin * cosine) / least - 1)  # quad needs order 1

        mode = mpmath.atan2(mpmath.sqrt(d - 2), mpmath.sqrt(n - d + 1))
        reach = 20 / mpmath.sqrt(n)
        low = max(mode - reach, 0)
        high = min(mode + reach, mpmath.pi / 2)
        exact = float(least * mpmath.quad(weighted, mpmath.linspace(low, high, 13), maxdegree=3))
    bound = unknown_cov_lower_bound(snr=snr, d=float(d), n=float(n))
    assert bound == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(("d", "n"), [(1e11, 1e12), (9e11, 1e12), (1e18, 2e18)])
def test_in_high_dimension_the_regression_keeps_a_fixed_share_of_the_margin(d, n):
    expected = stats.norm.sf(10 * np.sqrt(1 - d / n)) - stats.norm.sf(10)
    assert unknown_cov_lower_bound(snr=20, d=d, n=n) == pytest.approx(expected, rel=1e-6, abs=0)


def test_with_too_few_samples_for_the_regression_no_learner_beats_a_coin():
    bound = unknown_cov_lower_bound(snr=[[0], [3]], d=10, n=[0, 8, 8.9, 9])
    assert_allclose(bound[0], 0)
    assert_allclose(bound[1, :3], 0.5 - stats.norm.sf(1.5))
    assert bound[1, 3] < 0.9 * bound[1, 2]
    assert isinstance(unknown_cov_lower_bound(snr=2, d=2, n=1), float)


@pytest.mark.parametrize(("snr", "d", "n"), [(3, 2, 12), (3, 3, 60), (1, 4, 60)])
def test_the_upper_bound_with_unknown_covariance_agrees_with_drawn_points(snr, d, n):
    rng = np.random.default_rng(1)
    margin = snr / 2
    points = rng.standard_normal((10_000, n, d))
    e = points.mean(axis=1)
    S = points.mT @ points / n - e[:, :, None] * e[:, None, :]
    g = e - (S - np.eye(d)) @ np.full(d, margin / np.sqrt(d))
    error, inverse = (np.linalg.norm(A, 2, axis=(1, 2)) for A in (S - np.eye(d), np.linalg.inv(S)))
    side = np.linalg.norm(g, axis=1) * (1 + error * inverse)
    risk = np.where(side < margin, stats.norm.sf(np.sqrt(np.abs(margin**2 - side**2))), 1)
    bound, standard_error = unknown_cov_upper_bound(snr=snr, d=d, n=n, repeats=10_000)
    assert bound == pytest.approx(risk.mean() - stats.norm.sf(margin), abs=6 * stats.sem(risk))
    assert standard_error == pytest.approx(stats.sem(risk), rel=0.2)


@pytest.mark.parametrize(("snr", "n"), [(4, 1e9), (60, 1e18)])
def test_the_upper_bound_with_unknown_covariance_reaches_its_limit(snr, n):
    bound, error = unknown_cov_upper_bound(snr=snr, d=3, n=n, repeats=4000)
    limit = stats.norm.pdf(snr / 2) * (3 + snr**2) / (snr * n)
    assert 0 < error < 0.02 * limit
    assert bound == pytest.approx(limit, abs=5 * error)


def test_the_simulated_bound_broadcasts_and_follows_its_seed():
    grid = {"snr": [[0], [2]], "d": 3, "n": [4, 4.5, 1000], "repeats": 20}
    bound, error = unknown_cov_upper_bound(**grid)
    assert bound.shape == error.shape == (2, 3)
    assert_allclose(bound[0], 0.5)
    assert (bound == unknown_cov_upper_bound(**grid, rng=np.random.default_rng(0))[0]).all()
    assert bound[1, 2] != unknown_cov_upper_bound(**grid, rng=1)[0][1, 2]
    assert all(isinstance(x, float) for x in unknown_cov_upper_bound(snr=2, d=2, n=9, repeats=2))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n", [5, 100]),
        ("n", 1e19),
        ("d", 2.5),
        ("d", 1e6),
        ("repeats", 1),
        ("repeats", 2.5),
        ("repeats", 1e12),
        ("rng", "seed"),
    ],
)
def test_the_simulated_bound_names_the_argument_at_fault(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        unknown_cov_upper_bound(**{"snr": 2, "d": 5, "n": 1e7} | {name: value})


def drawn_in_the_plane(snr, n, draws=10**6):
    """L(ū) for d = 2, where the eigenvalues of S have a closed form."""
    rng = np.random.default_rng(2)
    margin = snr / 2
    first = rng.chisquare(n - 1, draws) / n
    slope, *e = rng.standard_normal((3, draws)) / np.sqrt(n)
    cross = np.sqrt(first) * slope
    second = slope**2 + rng.chisquare(n - 2, draws) / n
    middle = (first + second) / 2
    radius = np.hypot(first - middle, cross)
    noise = np.hypot(e[0] - margin * (first - 1), e[1] - margin * cross)
    side = noise * (1 + (np.abs(middle - 1) + radius) / (middle - radius))
    risk = np.where(side < margin, special.ndtr(-np.sqrt(np.abs(margin**2 - side**2))), 1)
    return risk - special.ndtr(-margin)


@pytest.mark.parametrize("snr", [4, 8])
def test_the_simulated_bound_is_right_or_refused_where_rare_samples_carry_it(snr):
    exact = drawn_in_the_plane(snr, 100).mean()
    refusals = []
    for seed in range(6):
        try:
            bound, error = unknown_cov_upper_bound(snr=snr, d=2, n=100, repeats=300, rng=seed)
        except ValueError as refusal:
            refusals.append(str(refusal))
        else:
            assert bound == pytest.approx(exact, abs=4 * error)
    assert refusals
    assert all(text.startswith("repeats is 300, too few") for text in refusals)


def test_more_repeats_are_a_remedy():
    """About 1 training set in 400 has ū ≥ Δ here, so these draws meet a dozen."""
    bound, error = unknown_cov_upper_bound(snr=4, d=2, n=70, repeats=5000)
    assert bound == pytest.approx(drawn_in_the_plane(4, 70).mean(), abs=3 * error)


def test_splitting_measures_what_the_rare_samples_add():
    missed = np.maximum(drawn_in_the_plane(8, 100) - 1e-3, 0).mean()
    assert _misses_more_than(missed / 2, 1e-3, 4.0, 2, 100)
    assert not _misses_more_than(2 * missed, 1e-3, 4.0, 2, 100)


@pytest.mark.parametrize(("snr", "d", "n"), [(20, 2, 500), (30, 10, 600), (1e100, 3, 100)])
def test_the_simulated_bound_is_refused_where_no_draw_could_reach_what_carries_it(snr, d, n):
    with pytest.raises(ValueError, match=r"^repeats is 100, too few"):
        unknown_cov_upper_bound(snr=snr, d=d, n=n, repeats=100)


def test_reference_values_of_the_sharp_lower_bound():
    bound = sharp_lower_bound(
        snr=[2, 3, 2, 4, 1, 8], d=[2, 6, 10, 20, 50, 10], n=[10, 2, 100, 1000, 1000, 30]
    )
    expected = [2.6793172e-2, 2.3326332e-1, 2.1072135e-2, 1.2973430e-3, 1.9194089e-2, 3.3143737e-4]
    assert_allclose(bound, expected, rtol=1e-7)


def mean_excess(margin, first, second, d):
    """Over two turns, each given as its cosines and their weights, with SciPy's rule for θ₃."""
    third = ([-1, 1], [1, 1]) if d == 2 else special.roots_jacobi(24, d / 2 - 2, d / 2 - 2)
    cosines = np.ix_(first[0], second[0], third[0])
    weights = np.einsum("i,j,k", first[1], second[1], third[1])
    sines = np.sqrt(1 - cosines[0] ** 2) * np.sqrt(1 - cosines[1] ** 2)
    risk = special.ndtr(-margin * (cosines[0] * cosines[1] + sines * cosines[2]))
    return np.average(risk - special.ndtr(-margin), weights=weights)


@pytest.mark.parametrize(
    ("snr", "d", "n"),
    [(1e-4, 2, 1), (1e-3, 3, 1e6), (20, 2, 1), (20, 3, 1), (20, 2, 30), (20, 3, 60), (20, 30, 5)],
)
def test_the_sharp_lower_bound_agrees_with_the_closed_densities_of_its_turns(snr, d, n):
    """At r = 20 the mean comes from angles far out in the tails."""
    nodes, weights = special.roots_legendre(120)
    centre = snr / 2 * np.sqrt(n)

    def first_density(angle):
        along = centre * mpmath.cos(angle)
        radial = mpmath.exp(along**2 / 4 - centre**2 / 2) * mpmath.pcfd(-d, -along)
        return float(mpmath.sin(angle) ** (d - 2) * radial)

    angles = min(np.pi, 15 / centre) * (1 + nodes) / 2
    first = (np.cos(angles), weights * [first_density(angle) for angle in angles])
    angles = min(np.pi / 2, 15 / np.sqrt(n)) * (1 + nodes) / 2
    second = (np.cos(angles), weights * np.sin(angles) ** (d - 2) * np.cos(angles) ** n)
    exact = mean_excess(snr / 2, first, second, d)
    assert sharp_lower_bound(snr=snr, d=d, n=n) == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("snr", "d", "n"), [(20, 1000, 1), (20, 1000, 1000), (1e-3, 1000, 10), (6, 2.5, 40.5)]
)
def test_the_sharp_lower_bound_agrees_with_gauss_rules_for_its_variables(snr, d, n):
    """For a normal, a χ² and a beta variable, with no density of an angle."""
    normal, normal_weights = special.roots_hermitenorm(20)
    k = np.arange(20)  # SciPy's weights for a χ² overflow at this d.
    recurrence = np.diag(4 * k + d - 1.0) + np.diag(np.sqrt(k * (4 * k + 2 * d - 6))[1:], -1)
    squares, vectors = np.linalg.eigh(recurrence)
    along = snr / 2 * np.sqrt(n) + normal[:, None]
    cosines = along / np.sqrt(along**2 + squares)
    first = (cosines.ravel(), np.outer(normal_weights, vectors[0] ** 2).ravel())
    nodes, weights = special.roots_jacobi(40, (d - 3) / 2, n)  # on cos θ₂ itself
    cosines = (1 + nodes) / 2
    second = (cosines, weights / weights.max() * ((1 + cosines) / 2) ** ((d - 3) / 2))
    exact = mean_excess(snr / 2, first, second, d)
    assert sharp_lower_bound(snr=snr, d=d, n=n) == pytest.approx(exact, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("snr", "d", "n"), [(20, 2, 1e12), (0.1, 3, 1e12), (20, 1000, 1e12), (1e-9, 1e6, 1e100)]
)
def test_the_sharp_lower_bound_reaches_its_limit(snr, d, n):
    limit = stats.norm.pdf(snr / 2) * (1 + snr**2 / 4) * (d - 1) / (snr * n)
    assert sharp_lower_bound(snr=snr, d=d, n=n) == pytest.approx(limit, rel=1e-7, abs=0)


def test_the_sharp_lower_bound_with_no_signal_or_no_data():
    bound = sharp_lower_bound(snr=[[0], [3]], d=[2, 1e6], n=0)
    assert_allclose(bound, np.tile([[0], [0.5 - stats.norm.sf(1.5)]], 2))
    assert isinstance(sharp_lower_bound(snr=2, d=2, n=1), float)


@pytest.mark.parametrize(("name", "value"), [("snr", [2, 21]), ("d", 1e7)])
def test_the_sharp_lower_bound_refuses_what_it_cannot_compute(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        sharp_lower_bound(**{"snr": 2, "d": 5, "n": 10} | {name: value})


def test_a_hard_model_is_whitened_by_the_normals_that_its_seed_gives():
    whitener = np.random.default_rng(3).standard_normal((5, 5))
    model = hard_model(LpBall(0), snr=3, d=5.0, scale=7, rng=3)
    assert_allclose(whitener @ model.mean, 7 * 1.5 * np.eye(5)[0], atol=1e-10)
    assert_allclose(whitener @ model.cov @ whitener.T, 49 * np.eye(5), atol=1e-10)
    assert pickle.loads(pickle.dumps(model)).snr == model.snr


def test_the_ridge_rule_has_the_sharp_lower_bound_as_its_average_over_hard_models():
    rng = np.random.default_rng(0)
    ball = LpBall(0.3)
    excess = []
    for _ in range(1000):
        model = hard_model(ball, snr=3, d=4, rng=rng)
        X, y = model.sample(3, rng=rng)
        folded = y[:, None] * X / 1000
        weights = np.linalg.solve(np.eye(4) + folded.T @ folded, folded.mean(axis=0))
        excess.append(robust_risk(model, ball, weights) - stats.norm.sf(1.5))
    bound = sharp_lower_bound(snr=3, d=4, n=3)
    assert np.mean(excess) == pytest.approx(bound, abs=5 * stats.sem(excess))


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(
    "ball",
    [
        *(LpBall(0.3, p=p) for p in EXPONENTS),
        LpBall([0, 0, 1, 2, 3, 4]),
        Ellipsoid(np.tri(6) / 6),
        Opaque(LpBall(0.3)),
    ],
)
def test_even_a_nearly_singular_hard_model_is_solved_with_no_warning(ball, scale):
    model = hard_model(ball, snr=4, d=6, scale=scale, rng=17688)
    assert np.linalg.cond(model.cov) > 1e9
    assert solve(model, ball).adv_snr == pytest.approx(4, rel=1e-8)
    assert simulate_excess(model, ball, "plug-in", 100, repeats=3)["excess"].max() < 0.05


def test_a_hard_model_takes_the_names_of_the_budgets():
    ball = LpBall({"age": 1.0, "income": 2.0})
    model = hard_model(ball, snr=2, d=2)
    assert solve(model, ball).adv_snr == pytest.approx(2)
    with pytest.raises(ValueError, match="another order"):
        solve(model, LpBall({"income": 2.0, "age": 1.0}))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ball", 0.3),
        ("snr", 0),
        ("snr", [1, 2]),
        ("d", 1),
        ("d", 2.5),
        ("scale", -1),
        ("scale", np.inf),
        ("rng", -1),
    ],
)
def test_hard_model_names_the_argument_at_fault(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        hard_model(**{"ball": LpBall(0.3), "snr": 2, "d": 3} | {name: value})
