"""How much variables tell about each other, in bits."""

from __future__ import annotations

import numpy as np

from gmstudio.graph.elimination import entries
from gmstudio.graph.progress import Progress, unwatched
from gmstudio.graph.separation import Names, checked_sets
from gmstudio.inference.oneoff import MEMORY_LIMIT, joint
from gmstudio.model.base import Model
from gmstudio.model.factor import Array
from gmstudio.model.variable import Evidence

NOISE = 1e-13
"""Fewer bits than this cannot be told from the rounding of floats."""


def shared_bits(table: Array) -> float:
    """I(X; Y | Z) from the joint table P(X, Y, Z): zero exactly when P(x, y, z) P(z) = P(x, z) P(y, z)."""
    x, y, z = np.nonzero(table)
    ratio = np.log2(table[x, y, z] / table.sum(1)[x, z]) - np.log2(table.sum(0)[y, z] / table.sum((0, 1))[z])
    bits = float(table[x, y, z] @ ratio)
    return bits if bits > NOISE else 0.0


def mutual_information(
    model: Model,
    x: Names,
    y: Names,
    given: Names = (),
    evidence: Evidence | None = None,
    memory_limit: int = MEMORY_LIMIT,
    progress: Progress = unwatched,
) -> float:
    """The bits that X and Y share once the given variables are known, averaged over their values."""
    sets = checked_sets(model.graph, x, y, given)
    table = joint(model, [name for names in sets for name in names], evidence or {}, memory_limit, progress)
    return shared_bits(table.values.reshape([entries(names, model.sizes) for names in sets]))
