import mpmath
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import ndtr

from advsnr.schmidt import least_risk, lower_bound, samples_needed


@pytest.mark.parametrize(
    ("d", "n", "sigma", "eps", "risk", "bound"),
    [
        (400, 2, 8, 0.25, 0.4604414895, 1.861040644e-29),
        (1e4, 1, 10, 0, 0.1610629825, 0),
        (1e4, 10, 10, 0.25, 0.08074344529, 0),
        (1e8, 100, 100, 0.25, 0.316595279, 0),
        (1e11, 1, 1e11**0.25 / 32, 0.25, 0.1660074952, 0),
        (1e12, 1, 1e12**0.25 / 32, 0.25, 0.4999997253, 0.4972917234),
        (1e18, 6, 1e18**0.25, 0, 0.0071529394, 0),
    ],
)
def test_reference_values(d, n, sigma, eps, risk, bound):
    assert least_risk(d=d, n=n, sigma=sigma, eps=eps) == pytest.approx(risk, abs=1e-10)
    assert lower_bound(d=d, n=n, sigma=sigma, eps=eps) == pytest.approx(bound, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("d", "n", "sigma", "eps"),
    [
        (1, 1, 1, 0.25),
        (1, 5, 1e-3, 0),
        (3, 1e9, 0.1, 2),
        (50, 100, 1, 0.25),
        (1000, 100, 2, 0.25),
        (1e18, 1500, 1e18**0.25 / 32, 0.25),
        (1e18, 4e6, 1e18**0.25, 0.25),
    ],
)
def test_least_risk_matches_high_precision(d, n, sigma, eps):
    with mpmath.workdps(45):
        variance = mpmath.mpf(sigma) ** 2
        signal = n / (variance + n)
        noise = variance + variance / (variance + n)
        t = eps / mpmath.sqrt(signal)

        def integrand(angle):
            a = signal / noise / mpmath.sin(angle) ** 2
            root = mpmath.sqrt(1 + a)
            tail = mpmath.exp(-a * t**2 / (2 + 2 * a)) * mpmath.ncdf(-t / root) / root
            return (1 - 2 * mpmath.ncdf(-t) + 2 * tail) ** int(d)

        edges = [0, 1e-6, 1e-4, 1e-2, 0.1, 0.5, 1, 1.3, 1.45, mpmath.pi / 2]
        exact = float(mpmath.quad(integrand, edges, maxdegree=5) / mpmath.pi)
    assert least_risk(d=d, n=n, sigma=sigma, eps=eps) == pytest.approx(exact, rel=1e-9, abs=0)


@pytest.mark.parametrize(("d", "n"), [(1e100, 3e46), (1e300, 9.55e145)])
def test_least_risk_obeys_the_law_of_large_numbers_in_huge_dimension(d, n):
    sigma = d**0.25
    eps = 0.25
    with mpmath.workdps(45):
        signal = n / (mpmath.mpf(sigma) ** 2 + n)
        t = eps / mpmath.sqrt(signal)
        squared_length = 2 * d * signal * ((1 + t**2) * mpmath.ncdf(-t) - t * mpmath.npdf(t))
        exact = float(mpmath.ncdf(-mpmath.sqrt(squared_length) / sigma))
    assert 0.01 < exact < 0.49
    assert least_risk(d=d, n=n, sigma=sigma, eps=eps) == pytest.approx(exact, rel=1e-9, abs=0)


def test_least_risk_is_the_risk_of_the_thresholded_posterior_mean():
    rng = np.random.default_rng(0)
    d = 30
    n = 4
    sigma = 3.0
    eps = 0.25
    mean = rng.standard_normal((100_000, d))
    posterior = (mean + sigma / n**0.5 * rng.standard_normal(mean.shape)) * n / (n + sigma**2)
    w = posterior - np.clip(posterior, -eps, eps)
    margin = (np.vecdot(w, mean) - eps * np.abs(w).sum(1)) / (sigma * np.linalg.norm(w, axis=1))
    risks = ndtr(-margin)
    error = risks.std() / len(risks) ** 0.5
    assert least_risk(d=d, n=n, sigma=sigma, eps=eps) == pytest.approx(risks.mean(), abs=5 * error)


def test_the_bound_lies_below_the_risk_and_both_broadcast():
    grid = {"d": [[1], [100], [1e9]], "n": [0, 1, 10, 1e4], "sigma": 20, "eps": 0.25}
    risks = least_risk(**grid)
    bounds = lower_bound(**grid)
    assert risks.shape == bounds.shape == (3, 4)
    assert (bounds <= risks + 1e-14).all()
    assert_array_equal([risks[:, 0], bounds[:, 0]], 0.5)


@pytest.mark.parametrize(
    ("d", "c", "eps", "risk", "expected"),
    [
        ([1e11, 1e12, 1e14, 1e16], 1 / 32, 0.25, 0.49, [1, 2, 17, 146]),
        ([1e4, 1e6, 1e8], 1, 0, 0.01, [6, 6, 6]),
        ([1e4, 1e6, 1e8], 1, 0.25, 0.49, [1, 6, 44]),
        ([1e4, 1e6, 1e8], 1, 0.25, 0.01, [20, 52, 217]),
        ([1e4], 1, 0.25, 0.5, [0]),
    ],
)
def test_samples_needed(d, c, eps, risk, expected):
    assert_array_equal(
        samples_needed(d=d, sigma=c * np.power(d, 0.25), eps=eps, risk=risk), expected
    )


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"risk": 1e-6}, "unreachable"),
        ({"risk": 0}, "risk is 0"),
        ({"risk": 51}, "risk is 51"),
        ({"d": 0}, "d is 0"),
        ({"sigma": 0}, "sigma is 0"),
        ({"eps": -1}, "eps is -1"),
        ({"eps": np.nan}, "eps contains NaN"),
        ({"d": [2, 3], "sigma": [1, 2, 3]}, "do not broadcast"),
    ],
)
def test_bad_input_names_its_cause(changed, cause):
    with pytest.raises(ValueError, match=cause):
        samples_needed(**{"d": 2, "sigma": 1, "eps": 0.25} | changed)


def test_extreme_noise_levels():
    setting = {"d": 10, "n": 1, "eps": 0.25}
    assert least_risk(**setting, sigma=1e100) == pytest.approx(0.5)
    assert least_risk(**setting, sigma=1e-100) == pytest.approx(
        lower_bound(**setting, sigma=1e-100)
    )
    assert lower_bound(d=10, n=1, sigma=1e100, eps=0) == 0
    with pytest.raises(ValueError, match=r"sigma is 1e\+300, above the limit"):
        least_risk(**setting, sigma=1e300)
