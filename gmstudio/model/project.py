"""A project: a model with its drawing and everything else that is saved beside it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from gmstudio.model.base import Model
from gmstudio.model.bayesnet import BayesNet
from gmstudio.model.factor import Factor
from gmstudio.model.hmm import HiddenMarkovModel
from gmstudio.model.series import Series
from gmstudio.model.structure import Edge
from gmstudio.model.undirected import FactorGraph, MarkovNet
from gmstudio.model.variable import Evidence
from gmstudio.model.words import listed

GRAPH_KINDS: tuple[type[Model], ...] = (BayesNet, MarkovNet, FactorGraph)
KINDS: tuple[type[Model], ...] = (*GRAPH_KINDS, HiddenMarkovModel)

Point = tuple[float, float]

Drafts = Mapping[int, tuple[float, ...]]
"""Rows of one table, by number, that have been typed but do not yet sum to 1."""


@dataclass(frozen=True)
class Note:
    text: str
    position: Point


@dataclass(frozen=True)
class Claim:
    """A question of independence with the answer that the graph is meant to give."""

    x: tuple[str, ...]
    y: tuple[str, ...]
    given: tuple[str, ...] = ()
    separated: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        return self.x + self.y + self.given

    def __str__(self) -> str:
        relation = "independent of" if self.separated else "not separated from"
        given = f" given {listed(self.given, most=12)}" if self.given else ""
        return f"{listed(self.x, most=12)} {relation} {listed(self.y, most=12)}{given}"


@dataclass(frozen=True)
class Scenario:
    """Findings and interventions, kept under a name."""

    name: str
    evidence: dict[str, str | tuple[float, ...]] = field(default_factory=dict)
    interventions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    model: Model = field(default_factory=BayesNet)
    positions: Mapping[str, Point] = field(default_factory=dict)
    """The centre of each node; y grows downwards."""
    notes: tuple[Note, ...] = ()
    evidence: Evidence = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()
    drafts: Mapping[str, Drafts] = field(default_factory=dict)
    title: str = ""
    interventions: Mapping[str, str] = field(default_factory=dict)
    scenarios: tuple[Scenario, ...] = ()
    counts: Mapping[str, Factor] = field(default_factory=dict)
    """For each table that was learnt from data, the (expected) number of cases in each cell."""
    confidence: Mapping[Edge, float] = field(default_factory=dict)
    """For each arrow, the share of bootstrap samples in which it was learnt."""
    sequences: tuple[Series, ...] = ()
    lens: str = ""
    """The title of the lens to open in."""

    @property
    def situation(self) -> Scenario:
        """The present findings and interventions, as a scenario without a name."""
        evidence = {n: f if isinstance(f, str) else tuple(map(float, f)) for n, f in self.evidence.items()}
        return Scenario("", evidence, dict(self.interventions))
