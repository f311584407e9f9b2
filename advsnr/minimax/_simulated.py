"""V, the mean of L(ū) in chapter 4's symbols, by simulation.

Plain draws miss the rare training sets on which ū is long, and these can carry the mean. A second
simulation, by multilevel splitting, measures how much was missed.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from advsnr._validation import ROUNDING, Array, positive_count
from advsnr.excess import log_tail_increase

_MOST_MISSED = 2  # in standard errors
_PARTICLES = 120
_SPLIT = 3  # Each level keeps one particle in this many, and copies it as often.
_MOVES = 8


def simulated_bound(
    snr: float, dim: float, n: float, repeats: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The mean of L(ū), and its standard error."""
    margin = snr / 2
    d = positive_count(dim, "d")
    excess = _worst_excess(
        margin, np.array([_draw_side(margin, d, n, rng) for _ in range(repeats)])
    )
    # hypot takes the root of a sum of squares that would underflow at a large r.
    error = np.hypot.reduce(excess - excess.mean()) / np.sqrt(repeats * (repeats - 1))
    if _misses_more_than(_MOST_MISSED * error, excess.max(), margin, d, n):
        raise ValueError(
            f"repeats is {repeats}, too few at snr = {snr:g}, d = {d} and n = {n:g}: V owes more "
            "than its standard error allows to training sets that were too rare to be drawn; "
            "pass more repeats, or a larger n."
        )
    return excess.mean(), error


def _draw_side(margin: float, d: int, n: float, rng: np.random.Generator) -> Array:
    """ū on one training set, with w₀ along the first axis."""
    # Bartlett's decomposition gives S = root @ root.T.
    diagonal = np.diag(np.sqrt(rng.chisquare(n - 1 - np.arange(d))))
    root = (np.tril(rng.standard_normal((d, d)), -1) + diagonal) / np.sqrt(n)
    g = rng.standard_normal(d) / np.sqrt(n) - margin * (root @ root[0] - np.eye(1, d)[0])
    greatest, least = np.linalg.svdvals(root)[[0, -1]] ** 2
    return _side(np.linalg.norm(g), least, greatest)


def _side(noise: Array | np.floating, least: Array, greatest: Array) -> Array:
    """ū, from ‖g‖ and the extreme eigenvalues of S."""
    return noise * (1 + np.maximum(greatest - 1, 1 - least) / least)


def _worst_excess(margin: float, sides: Array) -> Array:
    """L(ū)."""
    lost = sides**2 / (margin + np.sqrt(np.abs(margin**2 - sides**2)))  # Δ − √(Δ² − ū²)
    return np.exp(np.where(sides < margin, log_tail_increase(margin, lost), log_ndtr(margin)))


def _misses_more_than(allowed: float, largest: float, margin: float, d: int, n: float) -> bool:
    """Whether the mean of what L(ū) has beyond `largest` is above `allowed`.

    At each level the particles stand for the training sets with the longest ū, whose total
    probability is `chance`.
    """
    rng = np.random.default_rng(0)  # The caller's generator is for the plain draws alone.
    # In suitable axes S has a bidiagonal root, whose entries are χ variables (Dumitriu and
    # Edelman's model). A particle holds these, then the length of e across the first column of
    # S − I, and last the coordinate of e along that column. All are multiplied by √n.
    freedom = np.concatenate([n - 1 - np.arange(d), np.arange(d - 1, 0, -1), [d - 1]])
    particles = _moved(np.zeros((_PARTICLES, 2 * d + 1)), 1.0, freedom, rng)
    sides = _particle_sides(particles, margin, d, n)
    chance = 1.0
    missed = 0.0
    step = 0.6
    while missed + _most_beyond(largest, chance, margin, d, n) > allowed:
        kept, dropped = np.split(np.argsort(-sides), [_PARTICLES // _SPLIT])
        beyond = np.maximum(_worst_excess(margin, sides[dropped]) - largest, 0)
        missed += chance * beyond.sum() / _PARTICLES
        if missed > allowed:
            return True
        chance /= _SPLIT
        level = sides[dropped[0]]
        particles = particles[kept.repeat(_SPLIT)]
        sides = sides[kept.repeat(_SPLIT)]
        for _ in range(_MOVES):
            proposals = _moved(particles, step, freedom, rng)
            proposed_sides = _particle_sides(proposals, margin, d, n)
            accepted = proposed_sides >= level
            particles[accepted] = proposals[accepted]
            sides[accepted] = proposed_sides[accepted]
            step = min(step * np.exp(accepted.mean() - 0.4), 1.0)  # Aim to accept 40%.
    return False


def _moved(particles: Array, step: float, freedom: Array, rng: np.random.Generator) -> Array:
    """A reversible move that keeps the particles' distribution. A step of 1 draws them afresh."""
    moved = np.sqrt(1 - step**2) * particles + step * rng.standard_normal(particles.shape)
    # A χ variable is the length of a normal vector, whose other coordinates move too.
    across = rng.gamma((freedom - 1) / 2, 2, (len(particles), len(freedom)))
    moved[:, :-1] = np.sqrt(moved[:, :-1] ** 2 + step**2 * across)
    return np.asarray(moved)


def _particle_sides(particles: Array, margin: float, d: int, n: float) -> Array:
    scaled = particles / np.sqrt(n)
    on_diagonal = scaled[:, :d]
    below = scaled[:, d:-2]
    diagonals = on_diagonal**2
    diagonals[:, 1:] += below**2
    off_diagonals = on_diagonal[:, :-1] * below
    spectra = np.array([lapack.dsterf(*S)[0] for S in zip(diagonals, off_diagonals, strict=True)])
    column = np.hypot(diagonals[:, 0] - 1, off_diagonals[:, 0])
    noise = np.hypot(scaled[:, -1] + margin * column, scaled[:, -2])
    return _side(noise, np.maximum(spectra[:, 0], ROUNDING), spectra[:, -1])


def _most_beyond(largest: float, chance: float, margin: float, d: int, n: float) -> float:
    """A bound on the mean of what L(ū) has beyond `largest`, on any event of this chance.

    By Gaussian concentration, except with a chance of 3·exp(−t²/2), both ‖e‖ and the distance from
    1 of every singular value of S's root are at most (√d + 1 + t)/√n.
    """
    chances = chance * 0.5 ** np.arange(1, 1100)  # These slices of the event add up to all of it.
    chances = chances[chances > 0]
    spread = (np.sqrt(d) + 1 + np.sqrt(2 * (np.log(3) - np.log(chances)))) / np.sqrt(n)
    noise = spread + margin * spread * (2 + spread)
    sides = _side(noise, np.maximum(1 - spread, ROUNDING) ** 2, (1 + spread) ** 2)
    excess = _worst_excess(margin, np.minimum(sides, margin + 1))
    return float(chances @ np.maximum(excess - largest, 0))
