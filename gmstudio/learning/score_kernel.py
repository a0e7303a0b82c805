"""The inner loops of the search for a structure: counting, scoring families, and finding paths."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gmstudio.graph.compiled import inner, kernel
from gmstudio.learning.cases import Codes
from gmstudio.model.factor import Array

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

MOST_CELLS = 2**15
"""No parent is added that would make a table larger than this."""


@inner
def _row_score(counts: Array, rows: int, imagined: float, penalty: float) -> float:
    """One row's share of BDeu or, with no imaginary cases, of the log-likelihood less a penalty a parameter."""
    total, score = 0.0, 0.0
    if imagined > 0:
        alpha = imagined / rows / len(counts)
        for count in counts:
            if count:
                total += count
                score += math.lgamma(count + alpha) - math.lgamma(alpha)
        return score + math.lgamma(imagined / rows) - math.lgamma(total + imagined / rows) if total else 0.0
    for count in counts:
        if count:
            total += count
            score += count * math.log(count)
    return score - total * math.log(max(total, 1.0)) - penalty * (len(counts) - 1)


@kernel
def family_scores(
    child: int,
    parents: Ints,
    codes: Codes,
    indicators: NDArray[np.uint8],
    sizes: Ints,
    starts: Ints,
    imagined: float,
    penalty: float,
) -> Array:
    """The family's score with each variable added to its parents, or taken away. At `child`: as it is.

    `indicators` has a row for each case, with a 1 at each state that the case is in. Adding up these rows
    for each cell of the family's table counts all the larger families in one pass, which vectorises.
    """
    states, width, rows = sizes[child], indicators.shape[1], 1
    cells = np.zeros(codes.shape[1], np.int64)
    for parent in parents:
        rows *= sizes[parent]
        for i in range(len(cells)):
            cells[i] = cells[i] * sizes[parent] + codes[parent, i]
    counts = np.zeros((rows * states, width), np.int32)
    for i in range(len(cells)):
        cell = np.uint64(cells[i] * states + codes[child, i])
        for k in range(np.uint64(width)):
            counts[cell, k] += indicators[np.uint64(i), k]

    scores, line = np.full(len(sizes), -np.inf), np.empty(states)
    for other in range(len(sizes)):
        if other != child and rows * states * sizes[other] <= MOST_CELLS:
            scores[other] = 0.0
            for row in range(rows):
                for k in range(starts[other], starts[other + 1]):
                    for s in range(states):
                        line[s] = counts[row * states + s, k]
                    scores[other] += _row_score(line, rows * sizes[other], imagined, penalty)
    stride = rows
    for index in range(len(parents) + 1):
        # Sum one parent out of the family's own table; last of all, none.
        other, size = (parents[index], sizes[parents[index]]) if index < len(parents) else (child, 1)
        stride //= size
        scores[other] = 0.0
        for row in range(rows // size):
            first = row // stride * stride * size + row % stride
            for s in range(states):
                line[s] = 0.0
                for j in range(size):
                    line[s] += counts[(first + j * stride) * states + s, starts[child] + s]
            scores[other] += _row_score(line, rows // size, imagined, penalty)
    return scores


@kernel
def paths(arrows: Flags) -> Flags:
    """Whether a directed path leads from one node to another (Warshall's algorithm)."""
    reach = arrows.copy()
    for via in range(len(reach)):
        onward = reach[via].copy()
        for start in range(len(reach)):
            if reach[start, via]:
                for end in range(len(reach)):
                    reach[start, end] |= onward[end]
    return reach
