import io
import operator
import os
import sys
import tracemalloc
import warnings
from threading import Event

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import advsnr
from advsnr import GaussianModel, LpBall, excess_risk, simulate_excess, solve
from tests.problems import Opaque, covariance, reference_model
from tools import processes

MODEL = GaussianModel([1.0, -0.5, 0.3, 0.1], covariance("ar", 4, None) + 0.2 * np.eye(4))
BALL = LpBall(0.2)


def by_hand(learner, model, ball, mean, cov):
    if learner == "averaging":
        return mean
    if learner == "lda":
        return np.linalg.solve(cov, mean)
    return solve(GaussianModel(mean, cov if learner == "plug-in" else model.cov), ball).weights


@pytest.mark.parametrize("learner", ["plug-in", "plug-in-known-cov", "averaging", "lda"])
def test_the_distribution_is_that_of_drawing_real_points(learner):
    rng = np.random.default_rng(0)
    real = []
    for _ in range(1500):
        X, y = MODEL.sample(7, rng=rng)
        mean = y @ X / 7
        weights = by_hand(learner, MODEL, BALL, mean, X.T @ X / 7 - np.outer(mean, mean))
        real.append(excess_risk(MODEL, BALL, weights))
    simulated = simulate_excess(MODEL, BALL, learner, 7, repeats=5000)["excess"]
    assert stats.ks_2samp(real, simulated).pvalue > 1e-3


@pytest.mark.parametrize("n", [1, 3, 9])
def test_the_sample_covariance_has_the_right_mean_and_rank(n):
    seen = []
    simulate_excess(MODEL, BALL, lambda s: seen.append(s.cov) or s.mean, n, repeats=20_000)
    assert_allclose(np.mean(seen, axis=0), MODEL.cov * (n - 1) / n, atol=0.03)
    assert np.linalg.matrix_rank(seen[0]) == min(n - 1, 4)


@pytest.mark.parametrize("learner", ["plug-in", "plug-in-known-cov", "lda"])
@pytest.mark.parametrize("model", [MODEL, GaussianModel(MODEL.mean, [1, 2, 0.1, 3])])
@pytest.mark.parametrize(
    "ball",
    [BALL, LpBall([0, 0.3, 0.3, 2]), LpBall(1), LpBall(0, p=3), LpBall(0.3, p=2), Opaque(BALL)],
)
def test_a_named_learner_equals_the_same_learner_written_as_a_function(learner, model, ball):
    def written(s):
        return by_hand(learner, model, ball, s.mean, s.cov)

    named, own = (simulate_excess(model, ball, f, [8, 500], repeats=25) for f in (learner, written))
    assert_allclose(named["excess"], own["excess"], rtol=1e-5, atol=1e-12)
    assert set(own["learner"]) == {"written"}


@pytest.fixture
def solved_alone(monkeypatch):
    """The problems that a simulation's batches handed on, one by one."""
    calls, solve_problem = [], advsnr.solver.solve_problem
    monkeypatch.setattr(
        "advsnr.solver.solve_problem", lambda *a, **k: calls.append(a) or solve_problem(*a, **k)
    )
    return calls


@pytest.mark.parametrize("learner", ["plug-in", "plug-in-known-cov"])
@pytest.mark.parametrize("cov", [1, covariance("ar", 20, None)], ids=["diagonal", "dense"])
@pytest.mark.parametrize("ball", [BALL, LpBall(0, p=2)])
def test_a_box_is_finished_in_the_batch(learner, cov, ball, solved_alone):
    simulate_excess(GaussianModel(reference_model().mean, cov), ball, learner, 200, repeats=100)
    assert len(solved_alone) == 0


def test_what_the_batch_leaves_uncertified_is_solved_alone(monkeypatch, solved_alone):
    arguments = reference_model(), BALL, "plug-in", 25
    expected = simulate_excess(*arguments, repeats=200)
    monkeypatch.setattr("advsnr.solver._batch._GRADIENT_STEPS", 1)
    monkeypatch.setattr("advsnr.solver._batch._MOST_PIVOTS", 1)
    assert_frame_equal(simulate_excess(*arguments, repeats=200), expected, rtol=1e-7)
    assert len(solved_alone) > 100


@pytest.mark.parametrize("n", [1, 2, 4, 5, 50])
def test_the_points_have_the_very_statistics(n):
    def learner(s):
        folded = s.y[:, None] * s.X
        assert folded.shape == (n, 4)
        assert_allclose(folded.mean(axis=0), s.mean, atol=1e-12)
        assert_allclose((folded - s.mean).T @ (folded - s.mean) / n, s.cov, atol=1e-12)
        return folded.mean(axis=0)

    own, named = (simulate_excess(MODEL, BALL, f, n, repeats=5) for f in (learner, "averaging"))
    assert_allclose(own["excess"], named["excess"])


@pytest.mark.parametrize("n", [3, 7])
def test_the_points_are_independent_draws_from_the_model(n):
    seen = []
    simulate_excess(MODEL, BALL, lambda s: seen.append((s.X, s.y)) or s.mean, n, repeats=2000)
    X, y = map(np.array, zip(*seen, strict=True))
    white = (X - y[..., None] * MODEL.mean) @ np.linalg.inv(np.linalg.cholesky(MODEL.cov)).T
    columns = np.column_stack([white.reshape(2000, -1), y])
    assert_allclose(columns.T @ columns / 2000, np.eye(5 * n), atol=5 * np.sqrt(2 / 2000))
    assert min(stats.kstest(column, "norm").pvalue for column in columns.T[: 4 * n]) > 1e-5


@pytest.mark.parametrize(
    ("d", "learner", "n", "repeats", "cause"),
    [
        (2, "averaging", 10, 10**12, "lower repeats"),
        (10**6, "plug-in", 10**7, 1, "1,000,000 features"),
        (10**6, "lda", 10**7, 1, "1,000,000 features"),
        (10**6, lambda s: s.cov[0], 5, 1, "does not read stats.cov"),
        (2, lambda s: s.X[0], 10**12, 1, "lower n"),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_at_once(d, learner, n, repeats, cause):
    with pytest.raises(ValueError, match=f"above the limit .*{cause}|{cause}.* above the limit"):
        simulate_excess(GaussianModel(np.ones(d), 1), BALL, learner, n, repeats=repeats)


def test_the_table():
    runs = simulate_excess(MODEL, BALL, "plug-in", [10, 1e9], repeats=3)
    assert list(runs) == ["learner", "n", "repeat", "risk", "excess", "log_excess"]
    assert runs["n"].tolist() == [10] * 3 + [10**9] * 3
    assert runs["repeat"].tolist() == [0, 1, 2] * 2
    assert_allclose(runs["risk"], solve(MODEL, BALL).risk + np.exp(runs["log_excess"]))


def test_log_excess_survives_underflow():
    runs = simulate_excess(GaussianModel([60, 1], 1), LpBall(0), "averaging", 100, repeats=10)
    assert (runs["excess"] == 0).all()
    assert runs["log_excess"].between(-1830, -1790).all()


def run(learner="plug-in", **options):
    return simulate_excess(reference_model(), BALL, learner, [30, 300], repeats=600, **options)


def test_the_seed_alone_decides_the_numbers():
    assert_frame_equal(run(rng=1), run(rng=1, n_jobs=2), check_exact=True)
    assert not run(rng=1).equals(run(rng=2))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading"])
@pytest.mark.parametrize("learner", ["plug-in", operator.attrgetter("mean")])
def test_other_backends_give_the_same_numbers(backend, learner):
    with joblib.parallel_config(backend=backend):
        assert_frame_equal(run(learner, n_jobs=2), run(learner), check_exact=True)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_get_scikit_learns_settings_and_the_warning_filters(backend):
    def learner(s):
        warnings.warn(f"working_memory is {sklearn.get_config()['working_memory']}", stacklevel=1)
        return s.mean

    with (
        joblib.parallel_config(backend=backend),
        sklearn.config_context(working_memory=7),
        warnings.catch_warnings(action="error"),
        pytest.raises(UserWarning, match="working_memory is 7"),
    ):
        simulate_excess(MODEL, BALL, learner, 10, repeats=1, n_jobs=2)


def test_a_dask_cluster_gives_the_same_numbers():
    from distributed import Client

    def ridge(s):
        return np.linalg.solve(s.cov + np.eye(len(s.mean)), s.mean)

    expected = [run(), run(ridge)]
    cluster = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**cluster) as client, joblib.parallel_config(backend="dask"):
        on_cluster = [run(), run(ridge)]
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    for actual, wanted in zip(on_cluster, expected, strict=True):
        assert_frame_equal(actual, wanted, check_exact=True)


@pytest.mark.parametrize(
    ("d", "learner", "repeats"), [(50, "plug-in", 10_000), (200_000, lambda s: s.mean, 50)]
)
def test_memory_is_bounded_by_the_batch(d, learner, repeats):
    tracemalloc.start()
    simulate_excess(GaussianModel(np.full(d, 0.3), 1), BALL, learner, 10**9, repeats=repeats)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_in_a_terminal_and_not_in_a_pipe(is_terminal, monkeypatch):
    stderr = io.StringIO()
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr("advsnr.simulation._running._DELAY_SECONDS", 0)
    run()
    assert ("/1200" in stderr.getvalue()) == is_terminal


def test_progress_shows_before_the_first_result(monkeypatch):
    shown = Event()
    stderr = io.StringIO()
    stderr.isatty = lambda: True
    stderr.write = lambda text: "0/1" in text and shown.set()
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr("advsnr.simulation._running._DELAY_SECONDS", 0.01)

    def slow(s):
        assert shown.wait(60)
        return s.mean

    simulate_excess(MODEL, BALL, slow, 10, repeats=1)


@pytest.mark.parametrize("in_build", [True, False])
def test_progress_shows_in_a_notebook_and_not_in_the_book(in_build):
    """A notebook shows stderr in red, so nothing may go there."""
    code = (
        "import io, sys, advsnr; advsnr.simulation._running._DELAY_SECONDS = 0;"
        "Stream = type('OutStream', (io.TextIOWrapper,), {'__module__': 'ipykernel.iostream'});"
        "sys.stdout = Stream(sys.stdout.buffer);"
        "advsnr.simulate_excess(advsnr.GaussianModel([1, 2], 1), advsnr.LpBall(0), 'lda', 9);"
        "assert 'sklearn' not in sys.modules"
    )
    env = os.environ | ({"TQDM_DISABLE": "1"} if in_build else {})
    result = processes.run([sys.executable, "-c", code], env=env, timeout=120)
    assert ("/1000" in result.stdout) != in_build
    assert result.stderr == ""


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_progress_counts_each_sample_of_a_users_learner(n_jobs, monkeypatch):
    steps = []
    monkeypatch.setattr("tqdm.tqdm.update", lambda self, n=1: steps.append(n))
    simulate_excess(MODEL, BALL, lambda s: s.mean, 10, repeats=30, n_jobs=n_jobs)
    assert steps == [1] * 30


@pytest.mark.parametrize(
    ("learner", "n", "repeats", "cause"),
    [
        ("plug-in", [100, 4], 5, "needs n > d"),
        ("lda", 4, 5, "needs n > d"),
        ("plugin", 10, 5, "learner is 'plugin'"),
        ("averaging", 0, 5, "n is 0"),
        ("averaging", 2.5, 5, "n is 2.5"),
        ("averaging", [], 5, "n is empty"),
        ("averaging", 10, 0, "repeats is 0"),
        (lambda s: s.mean[:2], 10, 5, "learner's result has shape"),
        (lambda s: s.mean * np.nan, 10, 5, "learner's result contains NaN"),
    ],
)
def test_bad_input_names_its_cause(learner, n, repeats, cause):
    with pytest.raises(ValueError, match=cause):
        simulate_excess(MODEL, BALL, learner, n, repeats=repeats)


def test_sizes_that_miss_whole_numbers_by_rounding():
    runs = simulate_excess(MODEL, BALL, "averaging", np.geomspace(50, 12800, 9), repeats=1)
    assert runs["n"].tolist() == [50 * 2**j for j in range(9)]


@pytest.mark.filterwarnings("ignore:AdvSNR lies in")
@pytest.mark.parametrize("learner", ["lda", "plug-in"])
def test_a_sample_covariance_that_is_singular_in_float64_loses_no_run(learner):
    model = GaussianModel(np.ones(5), 1 - 1e-13 * (1 - np.eye(5)))
    assert simulate_excess(model, LpBall(0.1), learner, 6, repeats=300)["risk"].between(0, 1).all()
