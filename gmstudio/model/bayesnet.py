"""Bayesian networks: the joint is the product of P(X | parents of X)."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from gmstudio.model.base import ROW_TOLERANCE, Model, take_states
from gmstudio.model.errors import CycleError, ModelError
from gmstudio.model.factor import Factor, normalised
from gmstudio.model.noisymax import NoisyMax
from gmstudio.model.structure import Edge, Graph, trail
from gmstudio.model.variable import Variable
from gmstudio.model.words import unused_name

_SMALL_GATE = 4096
"""A noisy-MAX table of up to this many entries is simply written out."""


class BayesNet(Model):
    """A table's scope is (parents…, child) and its key is the child. A variable given none is uniform."""

    kind = "Bayesian network"
    directed = True

    def __init__(
        self, variables: Iterable[Variable] = (), factors: Iterable[Factor] | Mapping[str, Factor] = ()
    ) -> None:
        super().__init__(variables, factors)
        self.graph.topological_order()

    def _keyed(self, factors: Iterable[Factor] | Mapping[str, Factor]) -> dict[str, Factor]:
        given: dict[str, Factor] = {}
        for factor in factors.values() if isinstance(factors, Mapping) else factors:
            if not factor.scope:
                raise ModelError("A conditional table needs a child: the last variable of its scope.")
            if given.setdefault(factor.scope[-1], factor) is not factor:
                raise ModelError(f"{factor.scope[-1]} has two tables.")
        return {name: given.get(name) or _uniform(v) for name, v in self.variables.items()} | given

    def _draw(self) -> Graph:
        arrows = (Edge(parent, scope[-1]) for scope in self.scopes for parent in scope[:-1])
        return Graph(tuple(self.variables), tuple(arrows))

    def _with_states(self, factor: Factor, name: str, sources: Sequence[int | None]) -> Factor:
        if isinstance(factor, NoisyMax):
            return factor.with_states(name, sources)
        axis = factor.scope.index(name)
        if name != factor.scope[-1]:
            return Factor(factor.scope, take_states(factor.values, axis, sources, fresh=1 / factor.shape[-1]))
        # A new state starts impossible, which keeps the numbers, unless there are none to keep.
        flat = np.ptp(factor.values) == 0 and factor.shape[-1] > 1
        values = take_states(factor.values, axis, sources, fresh=factor.values.flat[0] if flat else 0)
        whole = np.abs(values.sum(-1) - 1).max() <= ROW_TOLERANCE
        return Factor(factor.scope, values if whole else normalised(values))

    @property
    def parameter_count(self) -> int:
        # The last entry of each row follows from the others.
        return sum(factor.rows.size - len(factor.rows) for factor in self.factors.values())

    @property
    def decomposed(self) -> Model:
        return self._chained or self

    @cached_property
    def _chained(self) -> BayesNet | None:
        model, chains = self.with_chains(_SMALL_GATE)
        return model if chains else None

    def with_chains(self, above: int) -> tuple[Self, dict[str, list[str]]]:
        """Each noisy-MAX gate of over `above` entries as a chain; and for each, the tables that hold its rows."""
        variables, factors, chains = dict(self.variables), dict(self.factors), {}
        for key, gate in self.factors.items():
            if isinstance(gate, NoisyMax) and math.prod(gate.shape) > above:
                helpers = []
                for index in range(2 * len(gate.links)):
                    helpers.append(unused_name(f"{key} · ", variables, index))
                    variables[helpers[-1]] = Variable(helpers[-1], self.variables[key].states)
                tables = {table.scope[-1]: table for table in gate.chain(helpers)}
                factors.update(tables)
                chains[key] = list(tables)[: len(gate.links) + 1]
        return self._evolve(variables, factors), chains

    def parents(self, name: str) -> tuple[str, ...]:
        return self.factors[self.variable(name).name].scope[:-1]

    def term(self, key: str, names: Mapping[str, str] | None = None) -> str:
        *parents, child = (names[name] if names else name for name in self.factors[key].scope)
        return f"P({child} | {', '.join(parents)})" if parents else f"P({child})"

    def table_of(self, nodes: Collection[str]) -> str | None:
        return next((n for n in nodes if set(nodes) <= set(self.factors[n].scope) and len(nodes) <= 2), None)

    def add_variable(self, variable: Variable) -> Self:
        model = super().add_variable(variable)
        return model._evolve(factors={**self.factors, variable.name: _uniform(variable)})

    def connect(self, a: str, b: str) -> Self:
        """Add the arrow a → b. The table of b is repeated for each state of a."""
        self.graph.known([a, b])
        if a in self.parents(b):
            raise ModelError(f"There is already an arrow from {a} to {b}.")
        above = self.graph.ancestors([a])
        if b in above:
            raise CycleError(trail(b, above))
        table = self.factors[b].repeated_along(a, self.sizes[a], axis=len(self.parents(b)))
        return self._evolve(factors={**self.factors, b: table})

    def disconnect(self, edge: Edge) -> Self:
        """Remove an arrow. The child's table is averaged over the lost parent."""
        if edge.a not in self.parents(edge.b):
            raise ModelError(f"There is no arrow from {edge.a} to {edge.b}.")
        return self._evolve(factors={**self.factors, edge.b: self.factors[edge.b].averaged_out(edge.a)})

    def reverse(self, edge: Edge) -> Self:
        """Turn an arrow round, as a change of mind about the graph: the distribution is not kept."""
        return self.disconnect(edge).connect(edge.b, edge.a)

    def reverse_by_bayes(self, edge: Edge) -> Self:
        """Turn an arrow round and keep the joint distribution. Each end inherits the other's parents."""
        self.reverse(edge)  # which refuses a cycle, and names it
        return self.with_tables(reversed_tables(self.factors[edge.a], self.factors[edge.b]))

    def intervene(self, do: Mapping[str, str]) -> Self:
        """do(X = x): the arrows into X are cut, and X is certain to be x."""
        if not all(isinstance(state, str) for state in do.values()):
            raise ModelError("An intervention sets a variable to one of its states, given by name.")
        forced = {name: Factor([name], self.variable(name).likelihood(state)) for name, state in do.items()}
        return self._evolve(factors={**self.factors, **forced})

    def with_tables(self, tables: Iterable[Factor]) -> Self:
        """Some variables given new parents and tables."""
        changed = {table.scope[-1]: table for table in tables}
        for key, table in changed.items():
            self.check_table(key, table)
        model = self._evolve(factors={**self.factors, **changed})
        model.graph.topological_order()
        return model


def reversed_tables(parent: Factor, child: Factor) -> tuple[Factor, Factor]:
    """Bayes' rule: from P(A | …) and P(B | A, …) to P(B | …) and P(A | B, …)."""
    a, b, both = parent.scope[-1], child.scope[-1], child * parent
    others = [name for name in both.scope if name not in (a, b)]
    joint = both.spread([*others, b, a])
    return Factor([*others, b], normalised(joint.sum(-1))), Factor([*others, b, a], normalised(joint))


def _uniform(variable: Variable) -> Factor:
    return Factor([variable.name], np.full(len(variable.states), 1 / len(variable.states)))
