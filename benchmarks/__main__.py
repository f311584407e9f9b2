"""Run every benchmark on one thread, and write the file that the speed page renders."""

import json
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import fit, forecast, simulation, solver, startup
from tools import ROOT
from tools.origin import describe

RESULTS = Path(__file__).with_name("results.json")
PACKAGES = ["numpy", "scipy", "scikit-learn", "cvxpy", "clarabel", "daqp"]


def main() -> None:
    with threadpool_limits(1):
        results = {
            "command": "make bench",
            "origin": describe(ROOT),
            "versions": {name: version(name) for name in PACKAGES},
            "solver": solver.run(),
            "simulation": simulation.run(),
            "fit": fit.run(),
            "forecast": forecast.run(),
            "startup": startup.run(),
        }
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"Wrote {RESULTS}. `make chapter NAME=speed` shows it.")


if __name__ == "__main__":
    main()
