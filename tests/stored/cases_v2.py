"""What a user of format version 2 could store, and what those objects give when they are used.

The files in v2/ were written by running this module on the package of commit 4eb6599, with the
path of that commit's claims.json as its argument. They are never written again.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import advsnr
from advsnr import AdversarialLogistic, GaussianModel, LpBall, RobustLDA
from tests.stored import cases

FOLDER = Path(__file__).with_name("v2")
BALL = LpBall(0.1)
FITTED = ["coef_", "intercept_", "snr_", "adv_snr_", "pairwise_adv_snr_", "predicted_risk_"]


def tables():
    X, y = cases.table()
    classes = np.arange(90) % 4
    noise, _ = GaussianModel(np.zeros(4), cases.COV).sample(90, rng=2)
    many = pd.DataFrame(noise + 3 * np.eye(4)[classes], columns=cases.NAMES)
    wide, labels = GaussianModel(3 * np.cos(np.arange(30)), 0.5 + 0.5 * np.eye(30)).sample(
        16, rng=3
    )
    return {
        "named": (X, y),
        "constant column": (np.insert(X.to_numpy(), 1, 5.0, axis=1), y),
        "named constant column": (X.assign(e=5.0), y),
        "many classes": (many, np.array(["n", "e", "s", "w"])[classes]),
        "wide": (np.insert(wide, 2, 0.0, axis=1), labels),
    }


def stored_objects():
    budgets = dict(zip(cases.NAMES, [0.1, 0, 0.3, 0.2], strict=True))
    classifiers = {
        ("named", "logistic"): AdversarialLogistic(eps=budgets, C=0.5),
        ("named", "logistic, p=2"): AdversarialLogistic(eps=0.2, p=2, fit_intercept=False),
        ("named", "diagonal"): RobustLDA(eps=budgets, shrinkage=1),
        ("constant column", "logistic"): AdversarialLogistic(p=1),
        ("constant column", "rule"): RobustLDA(eps=0.5),
        ("named constant column", "rule"): RobustLDA(eps=0.5),
        ("many classes", "rule"): RobustLDA(eps=0.2),
        ("wide", "logistic"): AdversarialLogistic(),
        ("wide", "rule"): RobustLDA(eps=0.5, shrinkage=0.9),
        ("wide", "rule, p=2"): RobustLDA(eps=0.5, p=2, shrinkage=0.9),
    }
    fits = {key: classifier.fit(*tables()[key[0]]) for key, classifier in classifiers.items()}
    return cases.stored_objects() | {"fits": fits, "unfitted": RobustLDA(eps=0.3, p=1)}


def results_of_fit(fit, X, y):
    parts = [getattr(fit, attribute) for attribute in FITTED if hasattr(fit, attribute)]
    parts += [fit.decision_function(X), fit.score(X, y)]
    parts += [advsnr.certified_accuracy(fit, X, y, BALL), advsnr.robust_radius(fit, X, y, BALL)]
    if getattr(fit, "model_", None) is not None:
        parts += [fit.model_.cov, advsnr.solve(fit.model_, BALL).adv_snr, fit.optimum_.weights]
    return np.concatenate([np.ravel(part) for part in parts])


def results(objects):
    found = cases.results(objects)
    for (table, name), fit in objects["fits"].items():
        found[f"{table}: {name}"] = results_of_fit(fit, *tables()[table])
    X, y = tables()["named"]
    found["unfitted"] = objects["unfitted"].fit(X, y).coef_
    found["interval"] = advsnr.adv_snr_interval(X, y, BALL, rng=7)
    return found


def claims_format(checks):
    """The ids in claims.json, and the names of its fields at each level."""
    return {
        "ids": sorted({check["id"] for check in checks}),
        "fields": sorted(set.intersection(*map(set, checks))),
        **{
            f"fields of {key}": sorted(set.intersection(*(set(x) for c in checks for x in c[key])))
            for key in ("rows", "controls")
        },
    }


if __name__ == "__main__":
    FOLDER.mkdir()  # This fails if it exists, so that these files are never written again.
    objects = stored_objects()
    (FOLDER / "objects.pickle").write_bytes(pickle.dumps(objects))
    np.savez_compressed(FOLDER / "results.npz", **results(objects))
    checks = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    text = json.dumps(claims_format(checks), indent=1)
    (FOLDER / "claims_format.json").write_text(text + "\n", encoding="utf-8")
