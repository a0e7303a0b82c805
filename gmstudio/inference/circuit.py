"""A plan with its memory: load the tables once, then sum their product again and again."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from gmstudio.graph.progress import Progress, unwatched
from gmstudio.inference import kernels
from gmstudio.inference.plan import Plan
from gmstudio.inference.program import compile_plan
from gmstudio.inference.semiring import LOG_MAX, LOG_SUM, PLAIN, UNDERFLOW, Mode
from gmstudio.model.factor import Array, Factor


class Circuit:
    """Fixed tables are loaded; the probes' values come with each question, end to end in one array."""

    def __init__(self, plan: Plan) -> None:
        self._program = program = compile_plan(plan)
        self._probes, self._leaves = plan.probes, plan.leaves
        self.starts: list[int] = program.starts[: plan.leaves + 1].tolist()
        self._tables = np.ones(self.starts[-1])
        self._memory = np.empty(int(program.starts[-1]))
        self._bounds = np.ones((len(plan.scopes), 2))
        self._arrays = (
            program.offsets,
            program.starts,
            self._memory,
            self._bounds,
            np.empty(program.scratch),
        )
        self._slices = [program.steps[first:stop] for first, stop in program.slices]
        self._loaded: Mapping[Any, Factor] = {}
        self._in_logs: bool | None = None
        """In which form the fixed tables lie in memory, if they do."""

    def load_changed(self, tables: Mapping[Any, Factor]) -> None:
        """Set the fixed tables, in the plan's order. Those that are already in place cost nothing."""
        if tables is self._loaded:
            return
        for (table, factor), old in zip_longest(
            enumerate(tables.values(), self._probes), self._loaded.values()
        ):
            if factor is not old:
                self._tables[self.starts[table] : self.starts[table + 1]] = factor.values.ravel()
                self._in_logs = None
        self._loaded = tables

    def log_total(self, probes: Array, progress: Progress = unwatched) -> float:
        """The log of the sum, over all joint states, of the product of all tables."""
        return self._collect(probes, progress)[0]

    def posteriors(self, probes: Array, progress: Progress = unwatched) -> tuple[float, Array]:
        """`log_total`, and the distribution of each probe's variables (meaningless if the total is 0)."""
        log_total, mode = self._collect(probes, progress)
        values = self._memory[: len(probes)].copy()
        if log_total > -math.inf:
            root = self._memory[-1]
            self._memory[-1] = self._bounds[-1, kernels.HIGH] / root if mode is PLAIN else -root
            for done, steps in enumerate(reversed(self._slices)):
                progress("Propagating", (1 + 2 * done / len(self._slices)) / 3)
                kernels.distribute(mode, steps, *self._arrays)
            kernels.posteriors(mode, self._program.starts, self._memory, self._bounds, values, self._probes)
        return log_total, values

    def maximum(self, probes: Array, progress: Progress = unwatched) -> tuple[float, list[int]]:
        """The log of the largest value of the product, and the entry of each probe at which it is reached.

        The steps before the first that touches a probe are sums. So a plan that deals with all unprobed
        variables first maximises over the probed ones with the others summed out.
        """
        program = self._program
        self._fill(LOG_MAX, probes)
        touches = np.flatnonzero(program.steps[:, [kernels.A, kernels.B]].min(1) < self._probes)
        switch = int(touches[0]) if touches.size else len(program.steps)
        for first, stop in program.slices:
            progress("Maximising", first / len(program.steps))
            kernels.collect(LOG_SUM, program.steps[first : min(stop, switch)], *self._arrays)
            kernels.collect(LOG_MAX, program.steps[max(first, switch) : stop], *self._arrays)
        chosen = np.zeros(len(self._bounds), np.uint64)
        kernels.trace_back(program.steps[switch:], program.offsets, program.starts, self._memory, chosen)
        return float(self._memory[-1]), chosen[: self._probes].tolist()

    def _collect(self, probes: Array, progress: Progress) -> tuple[float, Mode]:
        """Plain numbers are fast; logarithms take over when those would underflow."""
        log_total = self._collect_as(PLAIN, probes, progress)
        if log_total != UNDERFLOW:
            return log_total, PLAIN
        return self._collect_as(LOG_SUM, probes, progress), LOG_SUM

    def _fill(self, mode: Mode, probes: Array) -> None:
        """Put the probes in memory, and the fixed tables too unless they are there in this form already."""
        self._tables[: len(probes)] = probes
        stale = self._probes if self._in_logs == (mode is not PLAIN) else self._leaves
        self._in_logs, end = mode is not PLAIN, self.starts[stale]
        if mode is PLAIN:
            self._memory[:end] = self._tables[:end]
            kernels.measure(self._memory, self._program.starts, self._bounds, 0, stale)
        else:
            with np.errstate(divide="ignore"):
                np.log(self._tables[:end], out=self._memory[:end])

    def _collect_as(self, mode: Mode, probes: Array, progress: Progress) -> float:
        self._fill(mode, probes)
        log_scale = 0.0
        for done, steps in enumerate(self._slices):
            progress("Propagating", done / len(self._slices) / 3)
            log_scale += kernels.collect(mode, steps, *self._arrays)
            if math.isinf(log_scale):
                return log_scale
        root = float(self._memory[-1])
        return root if mode is not PLAIN else log_scale + math.log(root) if root else -math.inf
