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
        self._loaded_as: type | None = None

    def load_changed(self, tables: Mapping[Any, Factor]) -> None:
        """Set the fixed tables, in the plan's order. Those that are already in place cost nothing."""
        if tables is self._loaded:
            return
        for (table, factor), old in zip_longest(
            enumerate(tables.values(), self._probes), self._loaded.values()
        ):
            if factor is not old:
                self._tables[self.starts[table] : self.starts[table + 1]] = factor.values.ravel()
                self._loaded_as = None
        self._loaded = tables

    def log_total(self, probes: Array, progress: Progress = unwatched) -> float:
        """The log of the sum, over all joint states, of the product of all tables."""
        return self._collect(probes, progress)[0]

    def posteriors(self, probes: Array, progress: Progress = unwatched) -> tuple[float, Array]:
        """`log_total`, and the distribution of each probe's variables (meaningless if the total is 0)."""
        log_total, logs = self._collect(probes, progress)
        values = self._memory[: len(probes)].copy()
        if log_total > -math.inf:
            root = self._memory[-1]
            self._memory[-1] = -root if logs else self._bounds[-1, kernels.HIGH] / root
            for done, steps in enumerate(reversed(self._slices)):
                progress("Propagating", (1 + 2 * done / len(self._slices)) / 3)
                kernels.distribute(logs, steps, *self._arrays)
            kernels.posteriors(logs, self._program.starts, self._memory, self._bounds, values, self._probes)
        return log_total, values

    def _collect(self, probes: Array, progress: Progress) -> tuple[float, kernels.Logs]:
        """Plain numbers are fast; logarithms take over when those would underflow."""
        log_total = self._collect_as(None, probes, progress)
        if log_total != kernels.UNDERFLOW:
            return log_total, None
        return self._collect_as(True, probes, progress), True

    def _collect_as(self, logs: kernels.Logs, probes: Array, progress: Progress) -> float:
        self._tables[: len(probes)] = probes
        stale = self._probes if self._loaded_as is type(logs) else self._leaves
        self._loaded_as, end = type(logs), self.starts[stale]
        if logs:
            with np.errstate(divide="ignore"):
                np.log(self._tables[:end], out=self._memory[:end])
        else:
            self._memory[:end] = self._tables[:end]
            kernels.measure(self._memory, self._program.starts, self._bounds, 0, stale)
        log_scale = 0.0
        for done, steps in enumerate(self._slices):
            progress("Propagating", done / len(self._slices) / 3)
            log_scale += kernels.collect(logs, steps, *self._arrays)
            if math.isinf(log_scale):
                return log_scale
        root = float(self._memory[-1])
        return root if logs else log_scale + math.log(root) if root else -math.inf
