"""Conditional tables as files hold them: rounded, and sometimes wrong."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from gmstudio.model.errors import FormatError
from gmstudio.model.factor import Array, Factor
from gmstudio.model.variable import Variable


def rounding_slack(states: int) -> float:
    """How far from 1 a row written with two decimals can sum, but never more than 0.05."""
    return min(0.005 * states, 0.05) + 1e-9


def conditional_table(
    family: Sequence[Variable], values: Array, line_of_row: Callable[[int], int | None] = lambda row: None
) -> Factor:
    """The table of the last of `family`. Rows off by rounding are normalised; others are refused."""
    *parents, child = family
    rows = values.reshape(-1, len(child.states))
    with np.errstate(over="ignore", invalid="ignore"):
        sums = rows.sum(1)
    sound = (rows >= 0).all(1) & (np.abs(sums - 1) <= rounding_slack(len(child.states)))
    if not sound.all():
        row = int(np.argmin(sound))
        flaws = rows[row][~((rows[row] >= 0) & np.isfinite(rows[row]))]
        problem = f"include {flaws[0]:g}" if flaws.size else f"sum to {sums[row]:.6g}, not 1"
        raise FormatError(
            f"the probabilities of {child.name}{row_name(parents, row)} {problem}", line_of_row(row)
        )
    # Rows that are right to the last bits stay as they are, so that a file survives a round trip.
    rows = rows / np.where(np.abs(sums - 1) > 1e-14, sums, 1)[:, None]
    return Factor([v.name for v in family], rows.reshape([len(v.states) for v in family]))


def row_name(parents: Sequence[Variable], row: int) -> str:
    """' given A = yes, B = no', or nothing for a root."""
    if not parents:
        return ""
    states = np.unravel_index(row, [len(parent.states) for parent in parents])
    return " given " + ", ".join(f"{p.name} = {p.states[i]}" for p, i in zip(parents, states, strict=True))
