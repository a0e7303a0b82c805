"""Bars on every node; a click on a state observes it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import SignalInstance

from gmstudio.model.base import Model
from gmstudio.model.errors import ImpossibleEvidence
from gmstudio.model.project import Project
from gmstudio.model.words import from_log
from gmstudio.session.solver import Answer, Solver
from gmstudio.ui.bench import Bench
from gmstudio.ui.canvas.overlay import Bars, NodeLook, Overlay
from gmstudio.ui.lenses.beliefs.evidence import EvidenceSection, toggle_state
from gmstudio.ui.lenses.beliefs.variable import VariableSection
from gmstudio.ui.lenses.lens import Lens
from gmstudio.ui.widgets.chips import Chip
from gmstudio.ui.widgets.layouts import SidePanel

_OBSERVED = NodeLook("given_wash", "given", caption="observed", tone="given")
_WEIGHTED = _OBSERVED._replace(caption="likelihood", dash="dashed")
_IN_CONFLICT = NodeLook("blocked_soft", "blocked", width=2, caption="in conflict", tone="blocked")


class BeliefsLens(Lens):
    title = "Beliefs"
    has_bars = True

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.variable, self.evidence = VariableSection(bench), EvidenceSection(bench)
        self.panel = SidePanel(self.variable, self.evidence)

    def listens(self) -> list[tuple[SignalInstance, object]]:
        bench = self.bench
        return [
            *super().listens(),
            (bench.solver.updated, self.refresh),
            (bench.document.selected, self.variable.refresh),
            (bench.canvas.state_clicked, self._state_clicked),
        ]

    def refresh(self) -> None:
        self.variable.refresh()
        self.evidence.refresh()
        self.present(beliefs_overlay(self.bench.project, self.bench.solver), _status(self.bench.solver))

    def _state_clicked(self, name: str, state: int) -> None:
        toggle_state(self.bench, name, self.bench.model.variables[name].states[state])

    def node_actions(self, name: str) -> Sequence[Chip]:
        finding = self.bench.project.evidence.get(name)
        return [
            Chip(f"Observe {state}", partial(toggle_state, self.bench, name, state), checked=state == finding)
            for state in self.bench.model.variables[name].states[:20]
        ]


def beliefs_overlay(project: Project, solver: Solver) -> Overlay:
    looks = {
        name: _OBSERVED if isinstance(finding, str) else _WEIGHTED
        for name, finding in project.evidence.items()
    }
    if isinstance(solver.error, ImpossibleEvidence):
        looks.update(dict.fromkeys(solver.error.findings, _IN_CONFLICT))
    return Overlay(looks, bars=partial(_bars, project, solver.answer), stale=solver.stale)


def _bars(project: Project, answer: Answer | None, name: str) -> Bars | None:
    model: Model = project.model
    if name not in model.variables:
        return None
    if isinstance(finding := project.evidence.get(name), str):
        return Bars(model.variables[name].likelihood(finding), tone="given")
    if not answer or answer.project.model.sizes.get(name) != model.sizes[name]:
        return None
    return Bars(answer.beliefs.row(name), answer.priors.row(name) if answer.project.evidence else None)


def _status(solver: Solver) -> str:
    if solver.stale:
        return "Computing…"
    if not solver.answer:
        return "P(evidence) = 0" if isinstance(solver.error, ImpossibleEvidence) else "No beliefs"
    project = solver.answer.project
    parts = [] if project.model.directed else [f"Z = {from_log(solver.answer.log_partition, 6)}"]
    parts.append(
        f"P(evidence) = {from_log(solver.answer.beliefs.log_evidence)}" if project.evidence else "no evidence"
    )
    return " · ".join([*parts, "exact"])
