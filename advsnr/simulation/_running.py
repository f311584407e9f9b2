"""Run many fits: on workers if asked, with the caller's settings, and under a progress bar."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain
from threading import Lock, Timer
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

_DELAY_SECONDS = 2.0
_GROUPS_A_WORKER = 16
_thread_pools = cache(ThreadpoolController)


class _RunSettings:
    """One BLAS thread, and warning filters that are put back afterwards.

    BLAS rounds differently with more threads, and workers get fewer than the main process. Both
    settings belong to the whole process, so of several threads only the first to enter saves them,
    and the last to leave restores them.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._entered = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._entered == 0:
                self._undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
                self._undo.enter_context(warnings.catch_warnings())
            self._entered += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._entered -= 1
            if self._entered == 0:
                self._undo.close()


run_settings = _RunSettings()


def group_size(total: int, n_jobs: int | None) -> int:
    """How many slow items a worker should take at a time, so that it reports often enough."""
    return max(total // (_GROUPS_A_WORKER * int(joblib.effective_n_jobs(n_jobs))), 1)


def map_groups(
    function: Callable[[Any], Any], groups: Iterable[Iterable[Any]], n_jobs: int | None
) -> Iterable[Any]:
    """Each item's result, in order and as soon as it is known. A worker takes a group at a time."""
    if joblib.effective_n_jobs(n_jobs) == 1:
        return map(function, chain.from_iterable(groups))
    import sklearn.utils.parallel  # It is slow to import, and a named learner needs it only here.

    backend, _ = joblib.parallel.get_active_backend()
    # scikit-learn's Parallel clears and refills the warning filters in each worker. Threads share
    # the caller's already, and would clear them under one another.
    library = joblib if getattr(backend, "uses_threads", False) else sklearn.utils.parallel
    config = sklearn.get_config()
    jobs = (library.delayed(_in_worker)(function, group, config) for group in groups)
    return_as = "generator" if backend.supports_return_generator else "list"
    return chain.from_iterable(library.Parallel(n_jobs, return_as=return_as)(jobs))


def _in_worker(
    function: Callable[[Any], Any], group: Iterable[Any], config: dict[str, Any]
) -> list[Any]:
    from sklearn import config_context

    with run_settings, config_context(**config):
        return [function(item) for item in group]


@contextmanager
def progress_bar(name: str, total: int | None) -> Iterator[Any]:
    """A bar that appears after a short delay, in a terminal or a notebook."""
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    file = sys.stdout if in_notebook else sys.stderr  # A notebook paints stderr red.
    make = partial(tqdm, desc=name, total=total, file=file, leave=False, miniters=1)
    # Passing disable=False would override TQDM_DISABLE.
    with make(delay=_DELAY_SECONDS) if in_notebook or file.isatty() else make(disable=True) as bar:
        # tqdm draws only when it is updated, and the first result may be minutes away.
        timer = Timer(_DELAY_SECONDS, _show, [bar])
        timer.start()
        try:
            yield bar
        finally:
            timer.cancel()
            timer.join()


def _show(bar: Any) -> None:
    bar.delay = 0  # or closing the bar would not erase it
    bar.refresh()
