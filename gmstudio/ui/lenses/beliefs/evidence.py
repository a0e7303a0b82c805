"""The findings, as chips that can be taken away."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from gmstudio.model import edits
from gmstudio.model.variable import Finding
from gmstudio.ui.bench import Bench
from gmstudio.ui.widgets.chips import Chip, Chips
from gmstudio.ui.widgets.layouts import Section
from gmstudio.ui.widgets.text import Text


def enter(bench: Bench, name: str, finding: Finding | None) -> None:
    label = f"Retract {name}" if finding is None else f"Observe {name}"
    bench.document.apply(label, lambda project: edits.observe(project, name, finding))


def toggle_state(bench: Bench, name: str, state: str) -> None:
    enter(bench, name, None if bench.project.evidence.get(name) == state else state)


def retract_all(bench: Bench) -> None:
    bench.document.apply("Retract all findings", lambda project: replace(project, evidence={}))


class EvidenceSection(Section):
    def __init__(self, bench: Bench) -> None:
        self.bench, self.chips, self.hint = bench, Chips(), Text(role="hint")
        super().__init__("Evidence", self.chips, self.hint)

    def refresh(self) -> None:
        evidence = self.bench.project.evidence
        chips = [
            Chip(
                _wording(name, finding),
                partial(enter, self.bench, name, None),
                "given",
                "Retract",
                removes=True,
            )
            for name, finding in evidence.items()
        ]
        if len(chips) > 1:
            chips.append(Chip("Retract all", partial(retract_all, self.bench)))
        self.chips.show_chips(chips)
        self.chips.setVisible(bool(chips))
        tick = " The tick on a bar marks the belief before any evidence." if evidence else ""
        self.hint.say(f"Click a state on a node to observe it, and again to retract.{tick}")


def _wording(name: str, finding: Finding) -> str:
    return (
        f"{name} = {finding}"
        if isinstance(finding, str)
        else f"{name} ∝ {' : '.join(f'{w:.3g}' for w in finding)}"
    )
