"""The Evidence menu."""

from __future__ import annotations

from dataclasses import replace

from gmstudio.formats.registry import load_evidence
from gmstudio.ui.commands.command import Command, Menu
from gmstudio.ui.lenses.beliefs.evidence import retract_all
from gmstudio.ui.tabs import Tabs
from gmstudio.ui.widgets import dialogs


def _selected_findings(tabs: Tabs) -> set[str]:
    return tabs.current.bench.project.evidence.keys() & tabs.current.document.selection.nodes


def _retract_selected(tabs: Tabs) -> None:
    gone = _selected_findings(tabs)
    tabs.current.document.apply(
        "Retract", lambda p: replace(p, evidence={n: f for n, f in p.evidence.items() if n not in gone})
    )


def _load(tabs: Tabs) -> None:
    if paths := dialogs.ask_open_paths(tabs, "Load findings", {"UAI evidence": [".evid"]}):
        tabs.current.document.apply(
            "Load findings", lambda p: replace(p, evidence=load_evidence(paths[0], p.model))
        )


MENU = Menu(
    "Ev&idence",
    [
        Command("Retract the selected findings", _retract_selected, enabled=_selected_findings),
        Command(
            "Retract all findings",
            lambda tabs: retract_all(tabs.current.bench),
            ["Ctrl+Shift+R"],
            lambda tabs: tabs.current.bench.project.evidence,
        ),
        None,
        Command("Load findings from a UAI file…", _load),
    ],
)
