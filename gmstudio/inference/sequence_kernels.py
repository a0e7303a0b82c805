"""The recursions of hidden Markov models, written once for all emissions and all three modes.

An emission enters only as a likelihood: `likelihood[rows[k]]` has one entry for each state at step k.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gmstudio.graph.compiled import inner, kernel
from gmstudio.inference.semiring import UNDERFLOW, Mode, inverse, plus, times, zero

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

FAINT = 1e-100
"""If no transition is less likely than this, no state can fall out of sight."""


@inner
def _push(mode: Mode, vector: Floats, matrix: Floats, out: Floats) -> None:
    """out = vector × matrix."""
    count = len(vector)
    if count < 8:
        for j in range(count):
            total = times(mode, vector[0], matrix[0, j])
            for i in range(1, count):
                total = plus(mode, total, times(mode, vector[i], matrix[i, j]))
            out[j] = total
        return
    for j in range(count):
        out[j] = zero(mode)
    # Four rows at a time: the result is then loaded and stored a quarter as often.
    for block in range(count // 4):
        i = 4 * block
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for j in range(count):
            upper = plus(mode, times(mode, a, matrix[i, j]), times(mode, b, matrix[i + 1, j]))
            lower = plus(mode, times(mode, c, matrix[i + 2, j]), times(mode, d, matrix[i + 3, j]))
            out[j] = plus(mode, out[j], plus(mode, upper, lower))
    for i in range(count - count % 4, count):
        for j in range(count):
            out[j] = plus(mode, out[j], times(mode, vector[i], matrix[i, j]))


@kernel
def forward(
    mode: Mode,
    predicted: Floats,
    transition: Floats,
    likelihood: Floats,
    rows: Ints,
    sparse: bool,
    alpha: Floats,
    scales: Floats,
) -> float:
    """Fill in normalised α, and what each step was divided by. In `LOG_MAX` this is Viterbi's recursion.

    `predicted` is the distribution of the first state, and is left as that of the one after the last.
    Returns the log of the product of the scales; an impossible step leaves a scale of zero, and stops.
    """
    log_total, running = 0.0, 1.0
    for k in range(len(rows)):
        seen, now, total = likelihood[rows[k]], alpha[k], zero(mode)
        for j in range(len(now)):
            now[j] = times(mode, predicted[j], seen[j])
            total = plus(mode, total, now[j])
        if mode is None:  # noqa: SIM102 (Numba removes a branch only when its test stands alone)
            if sparse or k == 0:
                for j in range(len(now)):
                    if now[j] < FAINT * FAINT and predicted[j] > 0 and seen[j] > 0:
                        return UNDERFLOW
        scales[k] = total
        if total == zero(mode):
            return -np.inf
        by = inverse(mode, total)
        for j in range(len(now)):
            now[j] = times(mode, now[j], by)
        if mode is None:
            running *= total
            if running < FAINT:
                log_total, running = log_total + np.log(running), 1.0
        else:
            log_total += total
        _push(mode, now, transition, predicted)
    return log_total + float(np.log(running))


@kernel
def backward(
    mode: Mode,
    beta: Floats,
    incoming: Floats,
    likelihood: Floats,
    rows: Ints,
    alpha: Floats,
    ahead: Floats,
    scales: Floats,
) -> None:
    """Turn α into the smoothed α β, from the last step back. `incoming` is the transposed transition table.

    `ahead[k]` gets likelihood × β / scale, so that α(k-1) × transition × ahead(k) is a transition's
    posterior; with a single row, it is only scratch.
    """
    for k in range(len(rows) - 1, -1, -1):
        seen, now, out, by = (
            likelihood[rows[k]],
            alpha[k],
            ahead[min(k, len(ahead) - 1)],
            inverse(mode, scales[k]),
        )
        for j in range(len(now)):
            # Where α is zero β could grow without bound, and it is never needed.
            out[j] = zero(mode) if now[j] == zero(mode) else times(mode, times(mode, seen[j], by), beta[j])
            now[j] = times(mode, now[j], beta[j])
        _push(mode, out, incoming, beta)


@kernel
def follow_back_pointers(incoming: Floats, delta: Floats, path: Ints) -> None:
    """From the best last state, step back each time to the state that gave it its maximum.

    Finding a pointer again costs less than storing all of them; ties go to the first state.
    """
    for k in range(len(path) - 1, -1, -1):
        best, path[k] = -np.inf, 0
        for i in range(delta.shape[1]):
            score = delta[k, i] + (incoming[path[k + 1], i] if k + 1 < len(path) else 0.0)
            if score > best:
                best, path[k] = score, i


@kernel
def add_by_row(rows: Ints, weights: Floats, sums: Floats) -> None:
    for k in range(len(rows)):
        target = sums[rows[k]]
        for j in range(len(target)):
            target[j] += weights[k, j]


@kernel
def walk(running: Floats, chance: Floats, path: Ints) -> None:
    """Draw a path. Row i of `running` sums up state i's transitions, and its last row the start."""
    state = len(running) - 1
    for k in range(len(path)):
        drawn = 0
        while running[state, drawn] <= chance[k]:
            drawn += 1
        path[k] = state = drawn
