"""What every kind of model shares: variables, factors, and the edits that treat them alike.

Models are immutable. Every edit returns a new model that shares the tables it did not touch.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gmstudio.model.errors import ModelError
from gmstudio.model.factor import Array, Factor, check_size
from gmstudio.model.noisymax import NoisyMax
from gmstudio.model.structure import Edge, Graph
from gmstudio.model.variable import Variable, check_name, repeated

ROW_TOLERANCE = 1e-11
"""How far from 1 a row may sum: the error of floats, not that of rounding by hand."""


class Model(ABC):
    """A distribution proportional to the product of `factors`, which are keyed by name."""

    kind: ClassVar[str]
    directed: ClassVar[bool] = False
    """Whether the factors are conditional tables, one for each variable, so that Z = 1."""
    sequential: ClassVar[bool] = False
    """Whether it describes sequences of any length, and so has no fixed graph of variables."""
    has_squares: ClassVar[bool] = False
    """Whether the factors are drawn as nodes of their own."""

    variables: Mapping[str, Variable]
    factors: Mapping[str, Factor]

    def __init__(
        self, variables: Iterable[Variable] = (), factors: Iterable[Factor] | Mapping[str, Factor] = ()
    ) -> None:
        variables = list(variables)
        if (name := repeated(variable.name for variable in variables)) is not None:
            raise ModelError(f"Two variables are called “{name}”.")
        vars(self)["variables"] = MappingProxyType({variable.name: variable for variable in variables})
        vars(self)["factors"] = MappingProxyType(self._keyed(factors))
        for key, factor in self.factors.items():
            self.check_table(key, factor)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A model cannot be changed; its edits return a new one.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return False
        same_variables = list(self.variables.values()) == list(other.variables.values())
        return same_variables and self.factors == other.factors

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (list(self.variables.values()), dict(self.factors))

    def __repr__(self) -> str:
        return f"<{self.kind}: {len(self.variables)} variables, {len(self.factors)} tables>"

    # What each kind decides for itself.

    @abstractmethod
    def _keyed(self, factors: Iterable[Factor] | Mapping[str, Factor]) -> dict[str, Factor]: ...

    @abstractmethod
    def _draw(self) -> Graph: ...

    def _check_numbers(self, key: str, factor: Factor) -> None:  # noqa: B027
        """Any rule of its own for the entries of a table."""

    @abstractmethod
    def _with_states(self, factor: Factor, name: str, sources: Sequence[int | None]) -> Factor: ...

    @abstractmethod
    def term(self, key: str, names: Mapping[str, str] | None = None) -> str:
        """A table as it is written in the joint distribution, such as P(C | A, B)."""

    @abstractmethod
    def table_of(self, nodes: Collection[str]) -> str | None:
        """The table that someone who points at these nodes means, if there is one."""

    @abstractmethod
    def connect(self, a: str, b: str) -> Self: ...

    @abstractmethod
    def disconnect(self, edge: Edge) -> Self: ...

    # Questions.

    @cached_property
    def graph(self) -> Graph:
        return self._draw()

    @cached_property
    def diagram(self) -> Graph:
        """What the canvas draws."""
        return self.graph

    def is_conditional(self, key: str) -> bool:
        """Whether each row of this table must sum to 1."""
        return self.directed

    def is_signed(self, key: str) -> bool:
        """Whether this table holds parameters that may be negative, rather than weights."""
        return False

    @cached_property
    def sizes(self) -> Mapping[str, int]:
        return {name: len(variable.states) for name, variable in self.variables.items()}

    @cached_property
    def scopes(self) -> tuple[tuple[str, ...], ...]:
        return tuple(factor.scope for factor in self.factors.values())

    @property
    def parameter_count(self) -> int:
        return sum(factor.rows.size for factor in self.factors.values())

    @property
    def untouched(self) -> bool:
        """Whether every table is still flat, as it is when only the graph has been drawn."""
        return all(np.ptp(factor.rows) == 0 for factor in self.factors.values())

    def same_structure(self, other: Model) -> bool:
        """Whether the two differ in nothing that a plan or a junction tree depends on."""
        return (
            type(self) is type(other)
            and list(self.sizes.items()) == list(other.sizes.items())
            and self.scopes == other.scopes
            and list(self.factors) == list(other.factors)
        )

    def variable(self, name: str) -> Variable:
        if name not in self.variables:
            self.graph.known([name])
        return self.variables[name]

    def table(self, key: str) -> Factor:
        if key not in self.factors:
            raise ModelError(f"There is no table “{key}”.")
        return self.factors[key]

    def describe(self, names: Sequence[str], indices: Iterable[int | np.intp]) -> str:
        """'A = yes, B = no' for one joint state of the named variables."""
        return ", ".join(f"{n} = {self.variables[n].states[i]}" for n, i in zip(names, indices, strict=True))

    def row_name(self, factor: Factor, row: int) -> str:
        """Which of `factor.rows` this is, such as 'A = yes, B = no'."""
        if isinstance(factor, NoisyMax):
            causes = [
                f"only {name} = {state}"
                for name in factor.scope[:-1]
                for state in self.variables[name].states
            ]
            return [*causes, "no cause"][row]
        return self.describe(factor.scope[:-1], np.unravel_index(row, factor.shape[:-1]))

    @property
    def decomposed(self) -> Model:
        """The same distribution in plain tables, perhaps with helper variables after the model's own."""
        return self

    def check_table(self, key: str, factor: Factor) -> None:
        for name in factor.scope:
            if name not in self.variables:
                raise ModelError(f"The table of {key} mentions “{name}”, which is not a variable.")
        shape = tuple(len(self.variables[name].states) for name in factor.scope)
        if factor.shape != shape:
            raise ModelError(f"The table of {key} has shape {factor.shape}; its variables need {shape}.")
        rows, least = factor.rows, -1e150 if self.is_signed(key) else 0
        if not (rows.min() >= least and rows.max() < np.inf):
            row, column = divmod(int(np.argmin((rows >= least) & (rows < np.inf))), rows.shape[1])
            cell = [self.row_name(factor, row), self.describe(factor.scope[-1:], [column][: len(shape)])]
            place = f" at {', '.join(filter(None, cell))}" if shape else ""
            raise ModelError(
                f"The table of {key} holds {rows[row, column]:g}{place}; entries must be finite and not negative."
            )
        if self.is_conditional(key) and (wrong := np.abs(rows.sum(1) - 1) > ROW_TOLERANCE).any():
            row = int(np.argmax(wrong))
            given = f" given {name}" if (name := self.row_name(factor, row)) else ""
            raise ModelError(f"The probabilities of {key}{given} sum to {rows[row].sum():.12g}, not 1.")
        self._check_numbers(key, factor)

    # Edits.

    def _evolve(
        self, variables: Mapping[str, Variable] | None = None, factors: Mapping[str, Factor] | None = None
    ) -> Self:
        """A copy with parts replaced, unchecked: the cost of an edit is not that of the whole model."""
        model = object.__new__(type(self))
        vars(model)["variables"] = self.variables if variables is None else MappingProxyType(variables)
        vars(model)["factors"] = self.factors if factors is None else MappingProxyType(factors)
        return model

    def _check_unused(self, name: str) -> None:
        check_name(name, "node")
        if name in self.diagram.links:
            raise ModelError(f"The name “{name}” is taken.")

    def add_variable(self, variable: Variable) -> Self:
        self._check_unused(variable.name)
        return self._evolve({**self.variables, variable.name: variable})

    def annotated(self, name: str, **notes: Any) -> Self:
        """A variable with a new `description`, `label` or `role`."""
        if notes.keys() - {"description", "label", "role"}:
            raise ModelError("Only a description, a label or a role can be annotated.")
        return self._evolve({**self.variables, name: replace(self.variable(name), **notes)})

    def with_values(self, key: str, values: ArrayLike) -> Self:
        """New numbers in one table."""
        return self.with_table(key, Factor(self.table(key).scope, values))

    def with_table(self, key: str, factor: Factor) -> Self:
        """Another table on the same scope."""
        if factor.scope != self.table(key).scope:
            raise ModelError(f"The new table of {key} must be on ({', '.join(self.factors[key].scope)}).")
        self.check_table(key, factor)
        model = self._evolve(factors={**self.factors, key: factor})
        vars(model).update(
            {name: vars(self)[name] for name in ("graph", "sizes", "scopes") if name in vars(self)}
        )
        return model

    def with_scope_order(self, key: str, scope: Sequence[str]) -> Self:
        """The same table with its variables in another order."""
        factor = self.table(key)
        if sorted(scope) != sorted(factor.scope) or (self.directed and scope[-1] != key):
            raise ModelError(f"({', '.join(scope)}) is not a reordering of {self.term(key)}.")
        return self._evolve(factors={**self.factors, key: factor.reordered(scope)})

    def with_states(self, name: str, states: Sequence[str], sources: Sequence[int | None]) -> Self:
        """Rename, reorder, add and delete states: new state i has the numbers of old state `sources[i]`."""
        variable = replace(self.variable(name), states=tuple(states))
        factors = dict(self.factors)
        model = self._evolve({**self.variables, name: variable}, factors)
        if list(sources) != list(range(self.sizes[name])):
            for key, factor in self.factors.items():
                if name in factor.scope:
                    factors[key] = self._with_states(factor, name, sources)
                    model.check_table(key, factors[key])
        return model

    def rename(self, old: str, new: str) -> Self:
        if old not in self.diagram.links:
            self.diagram.known(old)
        if new != old:
            self._check_unused(new)
        return self.renamed({old: new})

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Several nodes renamed at once; the caller sees to it that the names stay distinct."""
        variables = [
            replace(variable, name=names[name]) if name in names else variable
            for name, variable in self.variables.items()
        ]
        keys = names if self.directed or self.has_squares else {}
        factors = {keys.get(key, key): factor.renamed(names) for key, factor in self.factors.items()}
        return self._evolve({variable.name: variable for variable in variables}, factors)

    def remove(self, nodes: Iterable[str]) -> Self:
        """Delete nodes. The tables that mention a deleted variable are averaged over it."""
        gone = set(nodes)
        keys = gone if self.directed or self.has_squares else set()
        factors = {}
        for key, factor in self.factors.items():
            if key not in keys:
                lost = [name for name in factor.scope if name in gone]
                factors[key] = factor.averaged_out(*lost) if lost else factor
        return self._evolve({n: v for n, v in self.variables.items() if n not in gone}, factors)

    def intervene(self, do: Mapping[str, str]) -> Self:
        """do(X = x) for each entry."""
        raise ModelError(f"An intervention cuts arrows, and a {self.kind} has none.")

    def joined(self, other: Self) -> Self:
        """Both models side by side. They must have no node's name in common."""
        return self._evolve({**self.variables, **other.variables}, {**self.factors, **other.factors})


def take_states(values: Array, axis: int, sources: Sequence[int | None], fresh: float) -> Array:
    """Rearrange one axis; a state without a source is filled with `fresh`."""
    check_size("A table", [*values.shape[:axis], len(sources), *values.shape[axis + 1 :]])
    taken = np.take(values, [source or 0 for source in sources], axis)
    np.moveaxis(taken, axis, 0)[[source is None for source in sources]] = fresh
    return taken
