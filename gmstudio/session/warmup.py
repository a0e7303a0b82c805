"""Getting the kernels ready without stalling the window.

Compiling takes seconds of pure Python, but only on the first run. It is done in other processes, which
fill Numba's cache on disk; this process then merely loads from it.
"""

from __future__ import annotations

import threading
from collections.abc import Callable

import numpy as np

from gmstudio.graph.ordering import best_order
from gmstudio.graph.progress import Progress
from gmstudio.inference import sequences
from gmstudio.inference.approximate import METHODS, approximate
from gmstudio.inference.baum_welch import improve
from gmstudio.inference.plan import make_plan
from gmstudio.model.bayesnet import BayesNet
from gmstudio.model.hmm import HiddenMarkovModel
from gmstudio.model.variable import Variable
from gmstudio.session.process import Errand

Exercise = Callable[[], None]
"""Runs some kernels on a tiny problem. No two exercises may share a kernel: they would race for its cache."""


def ordering() -> None:
    best_order({"A": 2}, [])


def propagation() -> None:
    from gmstudio.inference.circuit import Circuit

    circuit = Circuit(make_plan({"A": 2}, [("A",)], [], ["A"]))
    for likelihood in ([1.0, 1.0], [1.0, 1e-300]):  # the second needs logarithms
        circuit.posteriors(np.array(likelihood))
    circuit.maximum(np.ones(2))


def approximation() -> None:
    for method in METHODS:
        approximate(BayesNet([Variable("A")]), method=method, samples=1)


def recursions() -> None:
    for start in ([0.5, 0.5], [1.0, 1e-250]):  # the second needs logarithms
        hmm = HiddenMarkovModel.from_arrays(start, np.eye(2), np.ones((2, 1)))
        seen = sequences.sample_sequence(hmm, 2)[1]
        sequences.analyse(hmm, seen)
        improve(hmm, [seen])


EXACT = (ordering, propagation)

_STAGE = "Compiling the engine (first run only)"
_lock = threading.Lock()
_ready: set[Exercise] = set()
_compiling: dict[Exercise, Errand[None]] = {}


class _NotCached(Exception):
    pass


def _load(exercise: Exercise) -> bool:
    """Run an exercise unless that would mean compiling."""
    from numba.core import event

    thread = threading.current_thread()

    class Refuse(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if threading.current_thread() is thread:
                raise _NotCached

        def on_end(self, _: object) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Refuse()):
            exercise()
    except _NotCached:
        return False
    return True


def prepare(progress: Progress, exercises: tuple[Exercise, ...] = EXACT) -> None:
    """Return when these kernels can run. A cancelled wait leaves the compiling to go on for the next."""
    if _ready.issuperset(exercises):
        return
    while not _lock.acquire(timeout=0.03):
        progress(_STAGE if _compiling else "Loading the engine", None)
    try:
        progress("Loading the engine", None)
        for exercise in exercises:
            if exercise not in _ready and exercise not in _compiling and not _load(exercise):
                _compiling[exercise] = Errand(exercise)
        for exercise in exercises:
            if exercise in _compiling:
                _compiling[exercise].wait(_STAGE, progress)
                _compiling.pop(exercise).result(_STAGE, progress)
                exercise()
            _ready.add(exercise)
    finally:
        _lock.release()
