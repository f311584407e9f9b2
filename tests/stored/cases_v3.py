"""What a user of format version 3 could store, and what those objects give when they are used.

The files in v3/ were written by running this module on the package of commit 7db63ff, with the
folder of that commit's site as its argument. They are never written again.
"""

import json
import pickle
import re
import sys
from pathlib import Path

import numpy as np

import advsnr
from tests.stored import cases, cases_v2
from tools.pdf.pages import parse

FOLDER = Path(__file__).with_name("v3")


def results(objects):
    found = cases_v2.results(objects)
    for (table, name), fit in objects["fits"].items():
        if getattr(fit, "model_", None) is not None:
            found[f"{table}: {name}, columns"] = fit.model_columns_
            found[f"{table}: {name}, variances"] = fit.model_.variances
    for name, best in objects["optima"].items():
        found[f"converged: {name}"] = float(best.converged)
    found["wide runs"] = advsnr.simulate_excess(
        objects["fits"]["wide", "rule"].model_, cases_v2.BALL, "plug-in", 100, repeats=3, rng=7
    )["excess"]
    found["V"] = advsnr.minimax.unknown_cov_upper_bound(snr=2, d=len(cases.NAMES), n=1000, rng=7)
    return found


def anchors(page):
    """Those of the page's own text, but for those that Sphinx, pandas and the search make up."""
    names = [element["id"] for element in parse(page).select("article [id]")]
    return [name for name in names if not re.fullmatch(r"id\d+|passage-.*|T_.*", name)]


def write_json(name, value):
    text = json.dumps(value, indent=1, ensure_ascii=False)
    (FOLDER / name).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    FOLDER.mkdir()  # This fails if it exists, so that these files are never written again.
    site = Path(sys.argv[1])
    objects = cases_v2.stored_objects()
    (FOLDER / "objects.pickle").write_bytes(pickle.dumps(objects))
    np.savez_compressed(FOLDER / "results.npz", **results(objects))
    checks = json.loads((site / "claims.json").read_text(encoding="utf-8"))
    write_json("claims_format.json", cases_v2.claims_format(checks))
    pages = sorted(site.glob("chapters/*.html"))
    write_json("anchors.json", {page.stem: anchors(page) for page in pages})
