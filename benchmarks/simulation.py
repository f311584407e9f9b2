"""Replicates a second on the model of the paper's Figure 1, with Σ estimated."""

from functools import partial
from typing import Any

import numpy as np

import advsnr
from benchmarks.peers import cvxpy_weights
from benchmarks.timing import best_time

SIZES = [100 * 2**j for j in range(8)]
REPEATS = 1000
PEER_REPEATS = 25  # The peer's cost is the same for every replicate, so fewer give its rate.
EPS = 0.1


def by_drawing_points(model: advsnr.GaussianModel) -> np.ndarray:
    rng = np.random.default_rng(0)
    excess = np.empty((len(SIZES), PEER_REPEATS))
    ball = advsnr.LpBall(EPS)
    least = advsnr.solve(model, ball).risk
    for i, repeat in np.ndindex(excess.shape):
        signed = model.mean + rng.standard_normal((SIZES[i], model.dim))
        mean = signed.mean(axis=0)
        cov = signed.T @ signed / SIZES[i] - np.outer(mean, mean)
        weights = cvxpy_weights(mean, cov, EPS, np.inf)
        excess[i, repeat] = advsnr.robust_risk(model, ball, weights) - least
    return excess


def measure(signal: float) -> dict[str, Any]:
    model = advsnr.GaussianModel(EPS + signal * np.eye(50)[0], 1.0)
    simulate = partial(advsnr.simulate_excess, model, advsnr.LpBall(EPS), "plug-in", SIZES)
    seconds, runs = best_time(partial(simulate, repeats=REPEATS))
    peer_seconds, peer = best_time(partial(by_drawing_points, model))
    ours = runs.groupby("n")["excess"]
    error = ours.std() * np.sqrt(1 / REPEATS + 1 / PEER_REPEATS)
    if (np.abs(ours.mean() - peer.mean(axis=1)) > 5 * error).any():
        raise AssertionError(f"the two simulations disagree at AdvSNR {2 * signal}")
    rate = len(runs) / seconds
    peer_rate = peer.size / peer_seconds
    return {"adv_snr": 2 * signal, "rate": rate, "peer_rate": peer_rate, "ratio": rate / peer_rate}


def run() -> list[dict[str, Any]]:
    return [measure(signal) for signal in (0.5, 1.0, 2.0)]
