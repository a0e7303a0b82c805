"""The inner loops of exact inference. See `plan.Contraction` for what one step computes.

All tables lie in one array, `memory`. Indices are unsigned, which lets the loops vectorise.

Plain numbers are kept in range by dividing every operand by an upper bound on its entries. A lower bound
on the non-zero entries is carried too, so the kernel knows *before* a product could round to zero, and
reports `UNDERFLOW` instead. The same code then runs on logarithms (see `semiring`).
"""

from __future__ import annotations

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from gmstudio.graph.compiled import inner, kernel
from gmstudio.inference.semiring import UNDERFLOW, Mode, plus, times, zero

Floats = NDArray[np.float64]
Steps = NDArray[np.uint64]
Offsets = NDArray[np.uint32]

# The columns of a step. The *_AT columns point into the offset lists.
(
    A, B, RESULT, A_PROBED, B_PROBED, SHARED_RUN, CONTIGUOUS,
    OUTERS, ROWS, TERMS, RUN,
    OUTER_COPY_AT, OUTER_AT, TERM_AT, RUN_AT,
    A_SLOW_AT, A_SLOWS, A_FAST_AT, A_FASTS,
) = range(19)  # fmt: skip
LOW, HIGH = 0, 1

_TINY = 1e-280
_LOOSE = 1e-100
"""Bounds this far apart are replaced by the table's real extremes."""


@inner
def _shrink(mode: Mode, bounds: Floats, table: uint64) -> float:
    """What the entries of a table are multiplied by when they are read."""
    return 1 / float(bounds[table, HIGH]) if mode is None else 0.0


@inner
def _measure(memory: Floats, starts: Steps, bounds: Floats, table: uint64) -> None:
    low, high = np.inf, 0.0
    for i in range(starts[table], starts[table + uint64(1)]):
        high = max(high, memory[i])
        low = min(low, memory[i] if memory[i] > 0 else np.inf)
    bounds[table, LOW], bounds[table, HIGH] = low, high


@kernel
def measure(memory: Floats, starts: Steps, bounds: Floats, first: int, stop: int) -> None:
    """Find the least non-zero and the greatest entry of some tables."""
    for table in range(first, stop):
        _measure(memory, starts, bounds, uint64(table))


@kernel
def list_offsets(axes: NDArray[np.int64], offsets: Offsets) -> None:
    """Write out the offset lists that `program.compile_plan` describes. Entry 0 serves the empty scope."""
    start, count = 1, 1
    for k in range(0, len(axes), 2):
        size, stride = axes[k], axes[k + 1]
        if size == 0:
            start, count = start + count, 1
            continue
        for i in range(count - 1, -1, -1):
            base = offsets[start + i]
            for state in range(size):
                offsets[start + i * size + state] = base + state * stride
        count *= size


@inner
def _copy_a(
    mode: Mode, step: Steps, offsets: Offsets, a: uint64, memory: Floats, by: float, scratch: Floats
) -> uint64:
    """Copy the smaller operand to the start of the scratch space. Returns its size."""
    slow_at, fast_at, fasts = step[A_SLOW_AT], step[A_FAST_AT], step[A_FASTS]
    for i in range(step[A_SLOWS]):
        source, target = a + offsets[slow_at + i], i * fasts
        for j in range(fasts):
            scratch[target + j] = times(mode, memory[source + offsets[fast_at + j]], by)
    return uint64(step[A_SLOWS] * fasts)


@inner
def _copy_block(
    mode: Mode,
    step: Steps,
    offsets: Offsets,
    b: uint64,
    memory: Floats,
    by: float,
    scratch: Floats,
    block: uint64,
) -> bool:
    """Copy terms × run entries of the larger operand, followed by a flag for each term that is not all zero."""
    terms, run, run_at = step[TERMS], step[RUN], step[RUN_AT]
    anything = False
    for s in range(terms):
        source, target, live = b + offsets[step[TERM_AT] + s], block + s * run, False
        if step[CONTIGUOUS]:
            for r in range(run):
                value = times(mode, memory[source + r], by)
                scratch[target + r] = value
                live |= value != zero(mode)
        else:
            for r in range(run):
                value = times(mode, memory[source + offsets[run_at + r]], by)
                scratch[target + r] = value
                live |= value != zero(mode)
        scratch[block + terms * run + s] = live
        anything |= live
    return anything


@kernel
def collect(
    mode: Mode, steps: Steps, offsets: Offsets, starts: Steps, memory: Floats, bounds: Floats, scratch: Floats
) -> float:
    """Run contractions. Returns the log of all that was divided out, or `UNDERFLOW`."""
    log_scale = 0.0
    for step in steps:
        a, b, result = step[A], step[B], step[RESULT]
        rows, terms, run = step[ROWS], step[TERMS], step[RUN]
        if mode is None:
            high_a, high_b = bounds[a, HIGH], bounds[b, HIGH]
            if high_a == 0 or high_b == 0:
                return -np.inf
            least = min(bounds[a, LOW] / high_a, 1.0) * min(bounds[b, LOW] / high_b, 1.0)
            if least < _TINY or min(high_a, high_b) < _TINY or max(high_a, high_b) > 1 / _TINY:
                return UNDERFLOW
            log_scale += np.log(high_a) + np.log(high_b)
            bounds[result, LOW], bounds[result, HIGH] = least, terms

        block = _copy_a(mode, step, offsets, starts[a], memory, _shrink(mode, bounds, a), scratch)
        live, by, out = block + terms * run, _shrink(mode, bounds, b), starts[result]
        for o in range(step[OUTERS]):
            _copy_block(
                mode, step, offsets, starts[b] + offsets[step[OUTER_AT] + o], memory, by, scratch, block
            )
            x = uint64(offsets[step[OUTER_COPY_AT] + o])
            for _ in range(rows):
                for r in range(run):
                    memory[out + r] = zero(mode)
                for s in range(terms):
                    y = block + s * run
                    if step[SHARED_RUN]:
                        if scratch[live + s]:
                            for r in range(run):
                                memory[out + r] = plus(
                                    mode, memory[out + r], times(mode, scratch[x + r], scratch[y + r])
                                )
                        x += run
                    else:
                        weight = scratch[x]
                        if weight != zero(mode) and scratch[live + s]:
                            for r in range(run):
                                memory[out + r] = plus(
                                    mode, memory[out + r], times(mode, weight, scratch[y + r])
                                )
                        x += uint64(1)
                out += run
        if mode is None:  # noqa: SIM102 (Numba removes a branch only when its test stands alone)
            if bounds[result, LOW] < _LOOSE * bounds[result, HIGH]:
                _measure(memory, starts, bounds, result)
    return log_scale


@kernel
def distribute(
    mode: Mode, steps: Steps, offsets: Offsets, starts: Steps, memory: Floats, bounds: Floats, scratch: Floats
) -> None:
    """Run contractions backwards, replacing each table above a probe by the derivative of log Z.

    Where a table is zero its derivative is left at zero: only their product, the posterior, is needed.
    """
    for k in range(len(steps) - 1, -1, -1):
        step = steps[k]
        if not (step[A_PROBED] or step[B_PROBED]):
            continue
        a, b, result = step[A], step[B], step[RESULT]
        rows, terms, run, run_at = step[ROWS], step[TERMS], step[RUN], step[RUN_AT]
        # Scratch holds: a, its derivative, a block of b, the block's flags, the block's derivative.
        size = _copy_a(mode, step, offsets, starts[a], memory, _shrink(mode, bounds, a), scratch)
        block = size + size
        live = block + terms * run
        shift = terms * run + terms
        for i in range(size):
            scratch[size + i] = zero(mode)
        by, back, out = _shrink(mode, bounds, b), _shrink(mode, bounds, result), starts[result]
        for o in range(step[OUTERS]):
            source = starts[b] + offsets[step[OUTER_AT] + o]
            if not _copy_block(mode, step, offsets, source, memory, by, scratch, block):
                out += rows * run
                continue
            for i in range(terms * run):
                scratch[block + shift + i] = zero(mode)
            x = uint64(offsets[step[OUTER_COPY_AT] + o])
            for _ in range(rows):
                for s in range(terms):
                    y = block + s * run
                    dx, dy = x + size, y + shift
                    if step[SHARED_RUN]:
                        if scratch[live + s]:
                            for r in range(run):
                                scratch[dx + r] = plus(
                                    mode, scratch[dx + r], times(mode, memory[out + r], scratch[y + r])
                                )
                            for r in range(run):
                                scratch[dy + r] = plus(
                                    mode, scratch[dy + r], times(mode, memory[out + r], scratch[x + r])
                                )
                        x += run
                    else:
                        weight = scratch[x]
                        if weight != zero(mode) and scratch[live + s]:
                            total = zero(mode)
                            for r in range(run):
                                total = plus(mode, total, times(mode, memory[out + r], scratch[y + r]))
                                scratch[dy + r] = plus(
                                    mode, scratch[dy + r], times(mode, memory[out + r], weight)
                                )
                            scratch[dx] = plus(mode, scratch[dx], total)
                        x += uint64(1)
                out += run
            for s in range(terms if step[B_PROBED] else uint64(0)):
                target, y = source + offsets[step[TERM_AT] + s], block + s * run
                if not scratch[live + s]:
                    continue
                if step[CONTIGUOUS]:
                    for r in range(run):
                        memory[target + r] = _derivative(mode, scratch[y + r], scratch[y + shift + r], back)
                else:
                    for r in range(run):
                        memory[target + offsets[run_at + r]] = _derivative(
                            mode, scratch[y + r], scratch[y + shift + r], back
                        )
        fasts = step[A_FASTS]
        for i in range(step[A_SLOWS] if step[A_PROBED] else uint64(0)):
            target, x = starts[a] + offsets[step[A_SLOW_AT] + i], i * fasts
            for j in range(fasts):
                memory[target + offsets[step[A_FAST_AT] + j]] = _derivative(
                    mode, scratch[x + j], scratch[x + size + j], back
                )


@inner
def _derivative(mode: Mode, value: float, derivative: float, by: float) -> float:
    return zero(mode) if value == zero(mode) else times(mode, derivative, by)


@kernel
def trace_back(steps: Steps, offsets: Offsets, starts: Steps, memory: Floats, chosen: Steps) -> None:
    """After maximising: from each result's chosen entry to the first pair of entries that gave it its value."""
    for k in range(len(steps) - 1, -1, -1):
        step = steps[k]
        rows, terms, run, fasts = step[ROWS], step[TERMS], step[RUN], step[A_FASTS]
        entry = chosen[step[RESULT]]
        o, row, r = entry // (rows * run), entry // run % rows, entry % run
        best = -np.inf
        for s in range(terms):
            x = offsets[step[OUTER_COPY_AT] + o] + (
                (row * terms + s) * run + r if step[SHARED_RUN] else row * terms + s
            )
            i = offsets[step[A_SLOW_AT] + x // fasts] + offsets[step[A_FAST_AT] + x % fasts]
            j = offsets[step[OUTER_AT] + o] + offsets[step[TERM_AT] + s] + offsets[step[RUN_AT] + r]
            value = memory[starts[step[A]] + i] + memory[starts[step[B]] + j]
            if value > best:
                best, chosen[step[A]], chosen[step[B]] = value, i, j


@kernel
def posteriors(mode: Mode, starts: Steps, memory: Floats, bounds: Floats, probes: Floats, count: int) -> None:
    """Turn the values of the probes into their posteriors: value × derivative, normalised."""
    for table in range(count):
        total, by = zero(mode), _shrink(mode, bounds, uint64(table))
        for i in range(starts[table], starts[table + 1]):
            probes[i] = times(mode, times(mode, probes[i], by), memory[i])
            total = plus(mode, total, probes[i])
        for i in range(starts[table], starts[table + 1]):
            # Dividing a number by itself must give exactly 1: an observed state is certain.
            probes[i] = probes[i] / total if mode is None else np.exp(probes[i] - total)
