"""Hidden Markov models: P(z1) P(x1 | z1), then P(zk | zk-1) P(xk | zk) for each later step.

The three tables are factors like any others, so the same editor and the same file serve them. What is
drawn is not a graph of variables but a *state diagram*: a node for each hidden state.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NoReturn, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from gmstudio.model.base import Model, take_states
from gmstudio.model.bayesnet import BayesNet
from gmstudio.model.errors import ModelError
from gmstudio.model.factor import Array, Factor, check_size, normalised
from gmstudio.model.structure import Edge, Graph
from gmstudio.model.variable import Variable

STATE, NEXT, SEEN = "State", "Next state", "Observation"
START, TRANSITION, EMISSION, GAUSSIAN = "Start", "Transition", "Emission", "Gaussian emission"
_SCOPES = {START: (STATE,), TRANSITION: (STATE, NEXT), EMISSION: (STATE, SEEN), GAUSSIAN: (STATE, SEEN)}
_MOMENTS = ("mean", "standard deviation")

_ALL_ARROWS = 8
"""With more states than this, the diagram shows only each state's three likeliest transitions."""
MOST_UNROLLED = 5000


class HiddenMarkovModel(Model):
    """Make one with `from_arrays` or `gaussian`. With no arguments it has two states and two symbols."""

    kind = "hidden Markov model"
    sequential = True

    def __init__(
        self, variables: Iterable[Variable] = (), factors: Iterable[Factor] | Mapping[str, Factor] = ()
    ) -> None:
        variables = list(variables)
        if not variables:
            flat = np.full((2, 2), 0.5)
            blank = self.from_arrays(flat[0], flat, flat, ["S1", "S2"], ["a", "b"])
            variables, factors = list(blank.variables.values()), blank.factors
        super().__init__(variables, factors)

    @classmethod
    def from_arrays(
        cls,
        start: ArrayLike,
        transition: ArrayLike,
        emission: ArrayLike,
        states: Iterable[str] | None = None,
        symbols: Iterable[str] | None = None,
    ) -> Self:
        """`transition[i, j]` leads from state i to j; `emission[i, s]` is symbol s. Names default to "0", "1", …"""
        table = _distributions(_SCOPES[EMISSION], emission)
        return cls._assemble(
            start,
            transition,
            {EMISSION: table},
            states,
            map(str, range(table.shape[1])) if symbols is None else symbols,
        )

    @classmethod
    def gaussian(
        cls,
        start: ArrayLike,
        transition: ArrayLike,
        means: ArrayLike,
        deviations: ArrayLike,
        states: Iterable[str] | None = None,
    ) -> Self:
        """Each state emits a number from a normal distribution."""
        moments = Factor((SEEN, STATE), cast(ArrayLike, [means, deviations])).reordered(_SCOPES[GAUSSIAN])
        return cls._assemble(start, transition, {GAUSSIAN: moments}, states, _MOMENTS)

    @classmethod
    def _assemble(
        cls,
        start: ArrayLike,
        transition: ArrayLike,
        emission: dict[str, Factor],
        states: Iterable[str] | None,
        seen: Iterable[str],
    ) -> Self:
        tables = {
            START: _distributions(_SCOPES[START], start),
            TRANSITION: _distributions(_SCOPES[TRANSITION], transition),
        }
        names = tuple(map(str, range(tables[START].shape[0])) if states is None else states)
        return cls([Variable(STATE, names), Variable(NEXT, names), Variable(SEEN, seen)], tables | emission)

    def _keyed(self, factors: Iterable[Factor] | Mapping[str, Factor]) -> dict[str, Factor]:
        tables = dict(factors) if isinstance(factors, Mapping) else {}
        whole = list(tables) in ([START, TRANSITION, EMISSION], [START, TRANSITION, GAUSSIAN]) and list(
            self.variables
        ) == [STATE, NEXT, SEEN]
        if not whole or any(type(f) is not Factor or f.scope != _SCOPES[key] for key, f in tables.items()):
            raise ModelError("A hidden Markov model needs a start, a transition and an emission table.")
        if self.states != self.variables[NEXT].states or (
            GAUSSIAN in tables and self.variables[SEEN].states != _MOMENTS
        ):
            raise ModelError("The tables of this hidden Markov model do not agree on its states.")
        return tables

    @property
    def states(self) -> tuple[str, ...]:
        return self.variables[STATE].states

    @property
    def symbols(self) -> tuple[str, ...] | None:
        """The alphabet; `None` if the emissions are Gaussian."""
        return None if GAUSSIAN in self.factors else self.variables[SEEN].states

    @property
    def start(self) -> Array:
        return self.factors[START].values

    @property
    def transition(self) -> Array:
        return self.factors[TRANSITION].values

    @property
    def emission_key(self) -> str:
        return EMISSION if EMISSION in self.factors else GAUSSIAN

    @property
    def emission(self) -> Array:
        """For each state: a probability for each symbol, or a mean and a standard deviation."""
        return self.factors[self.emission_key].values

    @property
    def parameter_count(self) -> int:
        return sum(f.rows.size - self.is_conditional(key) * len(f.rows) for key, f in self.factors.items())

    def is_conditional(self, key: str) -> bool:
        return key != GAUSSIAN

    def is_signed(self, key: str) -> bool:
        return key == GAUSSIAN

    def _check_numbers(self, key: str, factor: Factor) -> None:
        if key == GAUSSIAN and factor.values[:, 1].min() < 1e-150:
            raise ModelError(
                f"The standard deviation of {self.states[int(factor.values[:, 1].argmin())]} must be above 0."
            )

    def term(self, key: str, names: Mapping[str, str] | None = None) -> str:
        return {
            START: "P(first state)",
            TRANSITION: "P(next state | state)",
            EMISSION: "P(observation | state)",
        }.get(key, "Normal distribution of the observation, by state")

    def table_of(self, nodes: Collection[str]) -> str | None:
        return None if not nodes else self.emission_key if len(nodes) == 1 else TRANSITION

    def _no_variables(self) -> NoReturn:
        raise ModelError(
            "This needs a graph of variables, and a hidden Markov model has a state diagram. Unroll it first."
        )

    _draw = _no_variables
    scopes = property(_no_variables)
    decomposed = property(_no_variables)

    @cached_property
    def diagram(self) -> Graph:
        shown = self.transition > 0
        if len(self.states) > _ALL_ARROWS:
            shown &= np.argsort(np.argsort(-self.transition, 1, kind="stable"), 1) < 3
        return Graph(
            self.states, tuple(Edge(self.states[i], self.states[j]) for i, j in np.argwhere(shown).tolist())
        )

    # Edits. The nodes of the diagram are the hidden states.

    def _with_states(self, factor: Factor, name: str, sources: Sequence[int | None]) -> NoReturn:
        raise ModelError(
            "The states of a hidden Markov model are edited as its nodes, and its symbols with `with_symbols`."
        )

    def with_arrays(
        self, start: ArrayLike, transition: ArrayLike, emission: Array, states: Iterable[str] | None = None
    ) -> Self:
        """The same kind of emission with other numbers, and perhaps other states."""
        states = self.states if states is None else states
        if self.symbols is None:
            return self.gaussian(start, transition, emission[:, 0], emission[:, 1], states)
        return self.from_arrays(start, transition, emission, states, self.symbols)

    def add_variable(self, variable: Variable) -> Self:
        """A new state. Unless the tables are still flat, nothing leads to it yet, so no probability changes."""
        self._check_unused(variable.name)
        count, flat = len(self.states) + 1, np.ptp(self.start) == np.ptp(self.transition) == 0
        check_size("The transition table", (count, count))
        start, transition = np.append(self.start, 0), np.pad(self.transition, (0, 1))
        transition[-1, -1] = 1
        if flat:
            start, transition = np.full(count, 1 / count), np.full((count, count), 1 / count)
        return self.with_arrays(
            start,
            transition,
            np.vstack([self.emission, self.emission.mean(0)]),
            [*self.states, variable.name],
        )

    def renamed(self, names: Mapping[str, str]) -> Self:
        states = tuple(names.get(state, state) for state in self.states)
        return self._evolve(
            {n: v if n == SEEN else replace(v, states=states) for n, v in self.variables.items()}
        )

    def remove(self, nodes: Iterable[str]) -> Self:
        gone = set(nodes)
        kept = [index for index, state in enumerate(self.states) if state not in gone]
        if not kept:
            raise ModelError("A hidden Markov model needs at least one state.")
        transition = normalised(self.transition[np.ix_(kept, kept)])
        return self.with_arrays(
            normalised(self.start[kept]), transition, self.emission[kept], [self.states[i] for i in kept]
        )

    def connect(self, a: str, b: str) -> Self:
        """Allow the transition from a to b, with a tenth of a's probability."""
        i, j, transition = (
            self.variables[STATE].index(a),
            self.variables[STATE].index(b),
            self.transition.copy(),
        )
        if transition[i, j] > 0:
            raise ModelError(f"{a} already leads to {b}.")
        transition[i] = (0.9 * transition[i]).round(15)
        transition[i, j] = 0.1
        return self.with_values(TRANSITION, transition)

    def disconnect(self, edge: Edge) -> Self:
        i, transition = self.variables[STATE].index(edge.a), self.transition.copy()
        transition[i, self.variables[STATE].index(edge.b)] = 0
        if not transition[i].any():
            raise ModelError(f"{edge.a} must lead somewhere, if only to itself.")
        transition[i] = normalised(transition[i])
        return self.with_values(TRANSITION, transition)

    def joined(self, other: Self) -> NoReturn:
        raise ModelError(
            "States cannot be pasted: their transitions would have no meaning. Add a state instead."
        )

    def with_symbols(self, symbols: Sequence[str] | None) -> Self:
        """Another alphabet, or with `None` Gaussian emissions. Symbols that stay, or are renamed, keep their numbers."""
        count, old = len(self.states), self.symbols or ()
        if symbols is None:
            return (
                self.gaussian(self.start, self.transition, np.arange(count), np.ones(count), self.states)
                if old
                else self
            )
        Variable(SEEN, symbols)
        renamed = iter(
            [i for i, symbol in enumerate(old) if symbol not in symbols] if len(symbols) == len(old) else []
        )
        sources = [old.index(symbol) if symbol in old else next(renamed, None) for symbol in symbols]
        flat = not old or np.ptp(self.emission) == 0
        emission = np.ones((count, len(symbols))) if flat else take_states(self.emission, 1, sources, fresh=0)
        return self.from_arrays(self.start, self.transition, normalised(emission), self.states, symbols)

    def unrolled(self, steps: int) -> BayesNet:
        """The same model over a fixed number of steps, with variables Z1, X1, Z2, X2, …"""
        if self.symbols is None:
            raise ModelError(
                "Only a model with categorical emissions can be unrolled: a Bayesian network here is discrete."
            )
        if not 1 <= steps <= MOST_UNROLLED:
            raise ModelError(f"A model can be unrolled over 1 to {MOST_UNROLLED:,} steps, not {steps:,}.")
        check_size("The unrolled tables", (steps, self.transition.size + self.emission.size))
        variables, tables = [], [Factor(["Z1"], self.start)]
        for k in range(1, steps + 1):
            variables += [Variable(f"Z{k}", self.states), Variable(f"X{k}", self.symbols)]
            tables += [
                Factor([f"Z{k}", f"X{k}"], self.emission),
                Factor([f"Z{k}", f"Z{k + 1}"], self.transition),
            ]
        return BayesNet(variables, tables[:-1])


def _distributions(scope: tuple[str, ...], values: ArrayLike) -> Factor:
    """Rows that miss 1 only by the rounding of floats are set right; any others are left for the model to refuse."""
    table = Factor(scope, values).values
    misses = np.abs(table.sum(-1, keepdims=True) - 1)
    return Factor(
        scope, table / np.where((misses > 1e-13) & (misses < 1e-6), table.sum(-1, keepdims=True), 1)
    )
