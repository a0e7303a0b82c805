"""Noisy-MAX: each parent pushes the child to some level on its own, and the strongest push wins.

With two states it is the noisy-OR. Its parameters grow with the sum of the parents' sizes, where a full
table grows with their product.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gmstudio.model.errors import ModelError
from gmstudio.model.factor import Array, Factor, check_size


class NoisyMax(Factor):
    """`links[i][s]` is the child's distribution if parent i, in state s, were the only cause.

    `leak` is its distribution with no cause at all. `levels` lists the child's state indices from the
    strongest down to "off"; by default that is the declared order.
    """

    links: tuple[Array, ...]
    leak: Array
    levels: tuple[int, ...]

    def __init__(
        self,
        scope: Iterable[str],
        links: Iterable[ArrayLike],
        leak: ArrayLike,
        levels: Iterable[int] | None = None,
    ) -> None:
        scope, links = tuple(scope), list(links)
        if len(set(scope)) != len(scope) or len(links) != len(scope) - 1:
            raise ModelError(
                "A noisy-MAX table needs distinct parents and a child, with one block of rows for each parent."
            )
        parts = [Factor([parent, scope[-1]], link).values for parent, link in zip(scope, links, strict=False)]
        leak = Factor(scope[-1:], leak).values
        levels = tuple(range(len(leak)) if levels is None else levels)
        if any(part.shape[1] != len(leak) for part in parts) or sorted(levels) != list(range(len(leak))):
            raise ModelError(
                f"Every row of the noisy-MAX table of {scope[-1]}, and its levels, must cover its {len(leak)} states."
            )
        vars(self).update(scope=scope, links=tuple(parts), leak=leak, levels=tuple(map(int, levels)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NoisyMax):
            return False
        same_layout = (self.scope, self.shape, self.levels) == (other.scope, other.shape, other.levels)
        return same_layout and np.array_equal(self.rows, other.rows)

    def __repr__(self) -> str:
        return f"NoisyMax(scope={self.scope})"

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.links), len(self.leak))

    @cached_property
    def rows(self) -> Array:
        """The parameters: each parent's rows in turn, then the leak."""
        return np.vstack([*self.links, self.leak])

    def with_rows(self, rows: Array) -> NoisyMax:
        *links, leak = np.split(rows, np.cumsum(self.shape[:-1], dtype=int))
        return NoisyMax(self.scope, links, leak[0], self.levels)

    @property
    def off(self) -> Array:
        """The row of a parent state that has no effect."""
        return np.where(np.arange(len(self.leak)) == self.levels[-1], 1.0, 0.0)

    def strongest(self, one: Array, other: Array) -> Array:
        """The distribution of the stronger of two independent levels. Nothing is subtracted, so tiny entries survive."""
        upward = list(self.levels[::-1])
        a, b = np.broadcast_arrays(one[..., upward], other[..., upward])
        result = a * b.cumsum(-1)
        result[..., 1:] += b[..., 1:] * a.cumsum(-1)[..., :-1]
        restored: Array = result[..., np.argsort(upward)]
        return restored

    @cached_property
    def values(self) -> Array:
        """The full table. With many parents that is `TooLarge`, and inference uses `chain` instead."""
        check_size(f"The full table of {self.scope[-1]}", self.shape)
        table = self.leak
        for link in self.links:
            table = self.strongest(table[..., None, :], link)
        return Factor(self.scope, table).values

    def chain(self, helpers: Sequence[str]) -> list[Factor]:
        """The same gate as small tables, with two helper variables for each parent.

        First comes one table for each parent's own push, then the leak's, in the order of `rows`.
        The rest take the strongest so far, one push at a time.
        """
        count, levels = len(self.links), np.eye(len(self.leak))
        pushes, so_far = helpers[:count], [*helpers[count:], self.scope[-1]]
        stronger = self.strongest(levels[:, None], levels)
        return [
            *(
                Factor([parent, push], link)
                for parent, push, link in zip(self.scope, pushes, self.links, strict=False)
            ),
            Factor(so_far[:1], self.leak),
            *(Factor([so_far[i], pushes[i], so_far[i + 1]], stronger) for i in range(count)),
        ]

    def reordered(self, scope: Sequence[str]) -> Factor:
        if scope[-1] != self.scope[-1]:
            return super().reordered(scope)
        return NoisyMax(
            scope, [self.links[self.scope.index(name)] for name in scope[:-1]], self.leak, self.levels
        )

    def renamed(self, names: Mapping[str, str]) -> NoisyMax:
        return NoisyMax([names.get(name, name) for name in self.scope], self.links, self.leak, self.levels)

    def repeated_along(self, name: str, size: int, axis: int) -> NoisyMax:
        """A new parent has no effect yet."""
        links = [*self.links[:axis], np.tile(self.off, (size, 1)), *self.links[axis:]]
        return NoisyMax([*self.scope[:axis], name, *self.scope[axis:]], links, self.leak, self.levels)

    def averaged_out(self, *names: str) -> NoisyMax:
        """A lost parent's average effect joins the leak, which is exactly the average of the full table."""
        leak, kept = self.leak, {}
        for parent, link in zip(self.scope, self.links, strict=False):
            if parent in names:
                leak = self.strongest(leak, link.mean(0))
            else:
                kept[parent] = link
        return NoisyMax([*kept, self.scope[-1]], kept.values(), leak, self.levels)

    def cut_to(self, states: Mapping[str, int]) -> Factor:
        """A fixed parent's effect joins the leak."""
        if self.scope[-1] in states:
            return super().cut_to(states)
        links = [
            link[[states[parent]]] if parent in states else link
            for parent, link in zip(self.scope, self.links, strict=False)
        ]
        return NoisyMax(self.scope, links, self.leak, self.levels).averaged_out(*states)

    def with_states(self, name: str, sources: Sequence[int | None]) -> NoisyMax:
        """A new state of a parent has no effect; a new state of the child is its strongest, and is never caused."""
        if name != self.scope[-1]:
            links, axis = list(self.links), self.scope.index(name)
            links[axis] = np.array(
                [self.off if source is None else links[axis][source] for source in sources]
            )
            return NoisyMax(self.scope, links, self.leak, self.levels)
        levels = sorted(
            range(len(sources)), key=lambda i: -1 if (s := sources[i]) is None else self.levels.index(s)
        )
        rows = np.stack(
            [np.zeros(len(self.rows)) if source is None else self.rows[:, source] for source in sources], 1
        )
        rows[:, levels[-1]] += self.rows[:, [s for s in range(len(self.leak)) if s not in sources]].sum(1)
        *links, leak = np.split(rows, np.cumsum(self.shape[:-1], dtype=int))
        return NoisyMax(self.scope, links, leak[0], levels)


def gate_for(table: Factor, off_states: Sequence[int], levels: Sequence[int]) -> NoisyMax:
    """The gate that agrees with a table where at most one parent is on, as far as any gate can."""
    upward = list(levels[::-1])
    leak = table.values[tuple(off_states)]
    floor, links = leak[upward].cumsum(), []
    for axis in range(len(off_states)):
        others = {
            name: off for name, off in zip(table.scope, off_states, strict=False) if name != table.scope[axis]
        }
        alone = table.cut_to(others).values[:, upward].cumsum(1)
        # P(child ≤ level) is the product of the causes' own, so dividing by the leak's leaves this parent's.
        own = np.maximum.accumulate(
            np.clip(np.divide(alone, floor, out=np.ones_like(alone), where=floor > 0), 0, 1), 1
        )
        own[:, -1] = 1
        links.append(np.diff(own, axis=1, prepend=0).round(15)[:, np.argsort(upward)])
    return NoisyMax(table.scope, links, leak, levels)
