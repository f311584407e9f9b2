"""Check a chapter's rules, then change each setting as a reader would, and say how it ends.

python -m tests.site.variants chapters/3-schmidt-example.md [SETTING ...]
"""

import dis
import resource
import signal
import sys
import time
import traceback
from numbers import Integral, Real
from pathlib import Path

import numpy as np

import advsnr
from tests.site.rules import report

# Guards against a hang, far above what any variant needs. SIGPROF ends the process, even in C.
CPU_SECONDS = 120
BYTES = 8 * 2**30
# These count the runs of a simulation. Ten times as many would only repeat the same work.
RUN_COUNTS = {"REPEATS", "SPLITS"}
PACKAGE = str(Path(advsnr.__file__).parent)


def scaled(value, factor):
    match value:
        case bool():
            return value
        case Integral():
            return max(1, round(value * factor)) if value > 0 else round(value * factor)
        case Real():
            return value * factor
        case list() | tuple() | range():
            return [scaled(item, factor) for item in value]
        case np.ndarray():
            return np.array(scaled(value.tolist(), factor))
        case dict():
            return {key: scaled(item, factor) for key, item in value.items()}
        case advsnr.LpBall():
            return advsnr.LpBall(value.eps * factor, p=value.p)
        case advsnr.GaussianModel():
            return advsnr.GaussianModel(value.mean * factor, value.cov)
    return value


def another_model(d):
    """Correlated features, and a mean with both signs."""
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    return advsnr.GaussianModel(np.linspace(-1.0, 3.0, d), cov=2 * (-0.6) ** lags)


def as_floats(value):
    """As when a count is written 1e3."""
    match value:
        case bool():
            return value
        case Integral():
            return float(value)
        case list() | tuple() | range():
            return [as_floats(item) for item in value]
        case np.ndarray():
            return value.astype(float)
    return value


def variants(name, value):
    yield "ten times smaller", scaled(value, 0.1)
    if name not in RUN_COUNTS:
        yield "ten times larger", scaled(value, 10)
    if isinstance(value, advsnr.GaussianModel):
        for d in sorted({max(1, value.dim - 1), value.dim, value.dim + 1}):
            yield f"another model, with d = {d}", another_model(d)
    if isinstance(value, list | tuple | range | np.ndarray):
        yield "one value for the list", value[0]
    if isinstance(value, Integral) and not isinstance(value, bool):
        yield "a fraction", value + 0.5


def trials(settings):
    """The label of each trial, the settings that it changes, and the endings that it may have."""
    if "SEED" in settings:  # the audit tries other seeds
        yield "SEED, negative", {"SEED": -1}, {"message"}
        yield "SEED, a fraction", {"SEED": 0.5}, {"message"}
    others = {name: value for name, value in settings.items() if name != "SEED"}
    for name, value in others.items():
        for label, other in variants(name, value):
            yield f"{name}, {label}", {name: other}, {"result", "message"}
    floats = {name: as_floats(value) for name, value in others.items()}
    for name in sorted(RUN_COUNTS & others.keys()):
        yield f"{name}, far too many", {name: 1000 * others[name]}, {"message"}
        floats[name] += 1
    yield "one more run, and all counts as floats", floats, {"result"}


def is_message(error):
    """Whether the chapter or the package chose these words. A failed claim is no message."""
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    code = last.tb_frame.f_code
    in_chapter = code.co_filename.startswith("<cell")
    in_package = code.co_filename.startswith(PACKAGE)
    if isinstance(error, Warning):
        return in_package and "warn(" in traceback.extract_tb(last)[0].line
    # An error in compiled code is reported in its caller's frame, but not at a raise statement.
    raised = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    expected = (AssertionError, ValueError) if in_chapter else ValueError if in_package else ()
    return raised and isinstance(error, expected) and bool(str(error))


def outcome(replay, settings):
    try:
        replay.run_with(**settings)
    except Exception as error:
        if is_message(error):
            return f"message: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        cells = [f"{f.filename} line {f.lineno}" for f in frames if f.filename.startswith("<cell")]
        return f"error: in {', '.join(cells)}: {error!r}"
    return "result"


def main(page, *only):
    replay, faults = report(Path(page))
    settings = {name: replay.settings[name] for name in only or replay.settings}
    for label, changes, allowed in trials(settings):
        print(label, end=" ", flush=True)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        start = time.process_time()
        ending = outcome(replay, changes)
        if ending.partition(":")[0] not in allowed:
            ending = f"FAULT, {ending}"
            faults += 1
        print(f"({time.process_time() - start:.0f} CPU s): {ending}", flush=True)
    return faults


if __name__ == "__main__":
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    sys.exit(main(*sys.argv[1:]))
