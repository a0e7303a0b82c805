"""Markov networks and factor graphs: the joint is a product of potentials, divided by Z."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from itertools import combinations, count, islice
from typing import ClassVar, Self

import numpy as np

from gmstudio.model.base import Model, take_states
from gmstudio.model.errors import ModelError
from gmstudio.model.factor import Factor, check_size
from gmstudio.model.structure import Edge, Graph, line
from gmstudio.model.variable import Variable, check_name
from gmstudio.model.words import listed, unused_name


class Undirected(Model):
    """Potentials are keyed by name. Those given without one are numbered."""

    stem: ClassVar[str]

    def _keyed(self, factors: Iterable[Factor] | Mapping[str, Factor]) -> dict[str, Factor]:
        if isinstance(factors, Mapping):
            return dict(factors)
        factors = list(factors)
        return dict(zip(self.numbered(self.variables, len(factors)), factors, strict=True))

    @classmethod
    def numbered(cls, taken: Container[str], how_many: int) -> list[str]:
        return list(islice((name for n in count(1) if (name := f"{cls.stem}{n}") not in taken), how_many))

    def _check_numbers(self, key: str, factor: Factor) -> None:
        if not factor.values.any():
            raise ModelError(f"The table of {key} is all zero, so no state of the model would be possible.")

    def _with_states(self, factor: Factor, name: str, sources: Sequence[int | None]) -> Factor:
        return Factor(factor.scope, take_states(factor.values, factor.scope.index(name), sources, fresh=1))

    def _ones(self, scope: Sequence[str]) -> Factor:
        shape = [self.sizes[name] for name in self.graph.known(scope)]
        check_size(f"A potential on {listed(scope)}", shape)
        return Factor(scope, np.ones(shape))

    def unused_key(self) -> str:
        return unused_name(self.stem, {*self.factors, *self.variables})


class MarkovNet(Undirected):
    """Two variables are joined by a line exactly when some potential holds both."""

    kind = "Markov network"
    stem = "ψ"

    def _draw(self) -> Graph:
        lines = dict.fromkeys(line(a, b) for scope in self.scopes for a, b in combinations(scope, 2))
        return Graph(tuple(self.variables), tuple(lines))

    def term(self, key: str, names: Mapping[str, str] | None = None) -> str:
        return f"ψ({', '.join(names[name] if names else name for name in self.factors[key].scope)})"

    def table_of(self, nodes: Collection[str]) -> str | None:
        wanted = set(nodes)
        holding = [key for key, factor in self.factors.items() if wanted and wanted <= set(factor.scope)]
        return min(holding, key=lambda key: len(self.factors[key].scope), default=None)

    def is_clique(self, nodes: Collection[str]) -> bool:
        return all({node, *self.graph.neighbours(node)}.issuperset(nodes) for node in nodes)

    def add_potential(self, scope: Sequence[str]) -> Self:
        """A potential of ones, which changes no probability until it is filled in."""
        return self._evolve(factors={**self.factors, self.unused_key(): self._ones(scope)})

    def remove_potential(self, key: str) -> Self:
        """Drop a potential. Lines that no other potential holds go with it."""
        self.table(key)
        return self._evolve(factors={k: factor for k, factor in self.factors.items() if k != key})

    def connect(self, a: str, b: str) -> Self:
        if a == b:
            raise ModelError("A line needs two different variables.")
        if self.table_of([a, b]) is not None:
            raise ModelError(f"There is already a line between {a} and {b}.")
        return self.add_potential([a, b])

    def disconnect(self, edge: Edge) -> Self:
        """Remove a line. Each potential that holds both ends is split in two, one for each end.

        The halves are ψ averaged over b, and ψ averaged over a divided by ψ averaged over both.
        Their product is ψ itself whenever ψ did not really tie a to b.
        """
        a, b = edge.a, edge.b
        split = [key for key, factor in self.factors.items() if a in factor.scope and b in factor.scope]
        if not split:
            raise ModelError(f"There is no line between {a} and {b}.")
        model = self._evolve(factors={k: f for k, f in self.factors.items() if k not in split})
        for key in split:
            with_a, with_b = self.factors[key].averaged_out(b), self.factors[key].averaged_out(a)
            shared = with_b.averaged_out(b).spread(with_b.scope)
            ratio = np.divide(with_b.values, shared, out=np.ones_like(with_b.values), where=shared > 0)
            model = model._absorb(with_a)._absorb(Factor(with_b.scope, ratio))
        return model

    def _absorb(self, factor: Factor) -> Self:
        """Multiply a factor into the potential with the same scope, or add it."""
        key = next((k for k, f in self.factors.items() if set(f.scope) == set(factor.scope)), None)
        if key is None:
            idle = len(factor.scope) < 2 and np.all(factor.values == 1)
            return self if idle else self._evolve(factors={**self.factors, self.unused_key(): factor})
        return self.with_values(key, (self.factors[key] * factor).values)

    def remove(self, nodes: Iterable[str]) -> Self:
        model = super().remove(nodes)
        # A potential that lost its neighbours and says nothing more would only be clutter.
        kept = {
            key: factor
            for key, factor in model.factors.items()
            if factor is self.factors[key] or len(factor.scope) > 1 or np.ptp(factor.values) > 0
        }
        return model._evolve(factors=kept)

    def joined(self, other: Self) -> Self:
        factors = [*self.factors.values(), *other.factors.values()]
        both = self._evolve({**self.variables, **other.variables})
        return both._evolve(factors=both._keyed(factors))


class FactorGraph(Undirected):
    """Each factor is a named square, joined to the variables of its scope."""

    kind = "factor graph"
    stem = "f"
    has_squares = True

    def __init__(
        self, variables: Iterable[Variable] = (), factors: Iterable[Factor] | Mapping[str, Factor] = ()
    ) -> None:
        super().__init__(variables, factors)
        for key in self.factors:
            check_name(key, "factor")
            if key in self.variables:
                raise ModelError(f"A factor and a variable are both called “{key}”.")

    def _draw(self) -> Graph:
        lines = (line(key, name) for key, factor in self.factors.items() for name in factor.scope)
        return Graph(tuple(self.variables), tuple(lines), tuple(self.factors))

    def term(self, key: str, names: Mapping[str, str] | None = None) -> str:
        return f"{key}({', '.join(names[name] if names else name for name in self.factors[key].scope)})"

    def table_of(self, nodes: Collection[str]) -> str | None:
        squares = [node for node in nodes if node in self.factors]
        return squares[0] if len(squares) == 1 and len(nodes) <= 2 else None

    def add_factor(self, name: str, scope: Sequence[str] = ()) -> Self:
        self._check_unused(name)
        return self._evolve(factors={**self.factors, name: self._ones(scope)})

    def _square_and_variable(self, a: str, b: str) -> tuple[str, str]:
        key, name = (a, b) if a in self.factors else (b, a)
        if name in self.factors or key not in self.factors:
            raise ModelError("In a factor graph, a line joins a factor to a variable.")
        return key, self.variable(name).name

    def connect(self, a: str, b: str) -> Self:
        """Join a factor to a variable, repeating its table. Two variables get a new factor between them."""
        if a != b and a in self.variables and b in self.variables:
            return self.add_factor(self.unused_key(), [a, b])
        key, name = self._square_and_variable(a, b)
        factor = self.factors[key]
        if name in factor.scope:
            raise ModelError(f"{key} is already joined to {name}.")
        wider = factor.repeated_along(name, self.sizes[name], axis=len(factor.scope))
        return self._evolve(factors={**self.factors, key: wider})

    def disconnect(self, edge: Edge) -> Self:
        key, name = self._square_and_variable(edge.a, edge.b)
        if name not in self.factors[key].scope:
            raise ModelError(f"{key} is not joined to {name}.")
        return self._evolve(factors={**self.factors, key: self.factors[key].averaged_out(name)})
