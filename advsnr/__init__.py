"""Adversarially robust Gaussian classification, after Dan, Wei and Ravikumar (ICML 2020)."""

from importlib import import_module
from typing import TYPE_CHECKING

from advsnr import minimax, rates, schmidt
from advsnr._warnings import FitWarning
from advsnr.balls import Ball, LpBall
from advsnr.excess import excess_risk, log_excess_risk
from advsnr.model import GaussianModel
from advsnr.risk import log_robust_risk, robust_risk
from advsnr.solver import Optimum, solve

if TYPE_CHECKING:
    from advsnr.attacks import attack, certified_accuracy, robust_accuracy, robust_radius
    from advsnr.estimator import AdversarialLogistic, RobustLDA, adv_snr_interval
    from advsnr.forecast import forecast_excess, rows_needed
    from advsnr.simulation import simulate_excess

__version__ = "0.3.0"

# These modules need pandas or scikit-learn, which are slow to import, so each loads on first use.
_ON_FIRST_USE = {
    "attacks": ["attack", "certified_accuracy", "robust_accuracy", "robust_radius"],
    "estimator": ["AdversarialLogistic", "RobustLDA", "adv_snr_interval"],
    "forecast": ["forecast_excess", "rows_needed"],
    "simulation": ["simulate_excess"],
}

__all__ = [
    "AdversarialLogistic",
    "Ball",
    "FitWarning",
    "GaussianModel",
    "LpBall",
    "Optimum",
    "RobustLDA",
    "adv_snr_interval",
    "attack",
    "certified_accuracy",
    "excess_risk",
    "forecast_excess",
    "log_excess_risk",
    "log_robust_risk",
    "minimax",
    "rates",
    "robust_accuracy",
    "robust_radius",
    "robust_risk",
    "rows_needed",
    "schmidt",
    "simulate_excess",
    "solve",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_ON_FIRST_USE})


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        for home, names in _ON_FIRST_USE.items():
            if name == home or name in names:
                module = import_module(f"{__name__}.{home}")
                return module if name == home else getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
