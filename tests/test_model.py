import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from advsnr import GaussianModel, LpBall, excess_risk, rates, solve

COV = np.array([[2.0, 0.6], [0.6, 0.5]])


@pytest.mark.parametrize("cov", [4, [4.0, 4.0], 4 * np.eye(2)])
def test_three_ways_to_give_a_covariance(cov):
    model = GaussianModel([3, 4], cov)
    assert (model.dim, model.snr) == (2, 5.0)
    assert_array_equal(model.cov, 4 * np.eye(2))
    assert_array_equal(model.variances, [4, 4])


def test_snr_is_twice_the_mahalanobis_length():
    mean = np.array([1.0, -2.0])
    assert GaussianModel(mean, COV).snr == pytest.approx(
        2 * (mean @ np.linalg.inv(COV) @ mean) ** 0.5
    )


@pytest.mark.parametrize("cov", [COV, np.diag([2.0, 0.5])])
def test_samples_have_the_models_moments(cov):
    X, y = GaussianModel([1, -2], cov).sample(200_000, rng=1)
    assert set(y) == {-1, 1}
    assert abs(y.mean()) < 0.012
    assert_allclose((X.T * y).mean(axis=1), [1, -2], atol=0.02)
    assert_allclose(np.cov(X.T * y), cov, atol=0.03)


def test_a_seed_and_its_generator_give_the_same_sample():
    model = GaussianModel([1, 2], COV)
    assert_array_equal(model.sample(5, rng=3)[0], model.sample(5, rng=np.random.default_rng(3))[0])


def test_a_model_shares_nothing_writable_with_its_caller():
    mean = np.array([1.0, 2.0])
    cov = COV.copy()
    model = GaussianModel(mean, cov)
    mean[0] = 9
    cov[0, 0] = 9
    assert (model.mean[0], model.cov[0, 0]) == (1, 2)
    for held in (model, pickle.loads(pickle.dumps(model))):
        assert not any(a.flags.writeable for a in (held.mean, held.cov, held.variances))


def test_asymmetry_from_rounding_is_forgiven():
    cov = GaussianModel([1, 2], [[1, 0.5], [0.5 + 1e-15, 1]]).cov
    assert_array_equal(cov, cov.T)


@pytest.mark.parametrize(
    ("mean", "cov", "cause"),
    [
        ([np.nan, 1], 1, "mean contains NaN"),
        ([1, 1], [1, np.inf], "cov contains NaN or infinity"),
        ([], 1, "mean is empty"),
        ([[1, 2]], 1, "mean has shape"),
        (["a"], 1, "mean is not numeric"),
        (np.ma.array([1, 2], mask=[0, 1]), 1, "masked"),
        ([1j], 1, "mean is not numeric"),
        ([1, 2], [[1, 0], [0]], "cov is not numeric"),
        ([1, 2], [1, 2, 3], "cov has shape"),
        ([1, 2], np.ones((2, 3)), "cov has shape"),
        ([1, 2], [[1, 0.5], [0.2, 1]], "not symmetric"),
        ([1, 2], [[1e-12, 5e-13], [0, 1e-12]], "not symmetric"),
        ([1, 2], [[1, 0], [0.2, 1]], "not symmetric"),
        ([1, 2], [[1, 2], [2, 1]], "indefinite"),
        ([1, 2], [1, -1], "indefinite"),
        ([1, 2], [[1, 1], [1, 1]], "singular"),
        ([1, 2], 0, "singular"),
        ([1e160], 1, "mean is 1e.160, above the limit"),
        ([1], 1e300, "deviation in cov is 1e.150, above the limit"),
        ([1], 1e-300, "deviation in cov is 1e-150, below the limit"),
        ([1e90], 1e-180, "mean, in standard deviations, is 1e.180, above the limit"),
    ],
)
def test_bad_input_names_its_cause(mean, cov, cause):
    with pytest.raises(ValueError, match=cause):
        GaussianModel(mean, cov)


@pytest.mark.parametrize("d", [2, 3, 10, 100])
def test_singular_covariances_that_cholesky_accepts_by_rounding_are_refused(d):
    rng = np.random.default_rng(d)
    for _ in range(50):
        root = rng.standard_normal((d, d - 1)) * 10 ** rng.uniform(-5, 5, (d, 1))
        with pytest.raises(ValueError, match="singular"):
            GaussianModel(np.ones(d), root @ root.T)


@pytest.mark.parametrize(("n", "rng", "cause"), [(0, 0, "n is"), (2.5, 0, "n is"), (2, "x", "rng")])
def test_bad_sampling_arguments(n, rng, cause):
    with pytest.raises(ValueError, match=cause):
        GaussianModel([1], 1).sample(n, rng=rng)


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("cov", [COV, COV.diagonal()])
@pytest.mark.parametrize(
    ("size", "deviation"), [(1e99, 1e99), (1e-99, 1e-99), (1e99, 1), (1, 1e-99), (1, 1e99)]
)
def test_the_edges_of_the_stated_range_give_the_right_answer(size, deviation, cov, p):
    mean = np.array([1.0, -2.0])
    plain = solve(GaussianModel(mean, cov), LpBall(0.5, p=p))
    model = GaussianModel(mean * size, cov * deviation**2)
    ball = LpBall(0.5 * size, p=p)
    assert solve(model, ball).adv_snr * deviation / size == pytest.approx(plain.adv_snr)
    assert 0 <= excess_risk(model, ball, [1, 0]) <= 1
    assert 1 <= rates.effective_dimension(model, ball) <= 2


def test_what_cannot_fit_in_memory_is_refused_at_once():
    with pytest.raises(ValueError, match=r"n = 1e\+12 .* limit of 2e\+09"):
        GaussianModel([1], 1).sample(10**12)
    with pytest.raises(ValueError, match=r"1,000,000 features .* model\.variances"):
        GaussianModel(np.ones(10**6), 1).cov  # noqa: B018
