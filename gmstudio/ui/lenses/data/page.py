"""What the pages of the Data panel share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QSizePolicy, QSpinBox, QWidget

from gmstudio.ui.canvas.overlay import NodeLook, Overlay
from gmstudio.ui.lenses.data.desk import Desk

HIDDEN_NODE = NodeLook(ink="muted", dash="dashed", caption="no column")


class Page(QWidget):
    title: ClassVar[str]

    changed = Signal()
    """The overlay is no longer up to date."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk, self.bench = desk, desk.bench

    def refresh(self) -> None:
        raise NotImplementedError

    def overlay(self) -> Overlay:
        observed = self.desk.variables
        hidden = [name for name in self.bench.model.variables if name not in observed]
        return Overlay(dict.fromkeys(hidden if self.desk.fits else (), HIDDEN_NODE))


def form(*rows: tuple[str, QWidget]) -> QFormLayout:
    made = QFormLayout(verticalSpacing=6, horizontalSpacing=10)
    made.setContentsMargins(0, 0, 0, 0)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for label, field in rows:
        field.setAccessibleName(label)
        made.addRow(label, field)
    return made


class Choices(QComboBox):
    """Each entry has a key beside its text, so that no name of the user's can be taken for one of ours."""

    def __init__(self, entries: Iterable[tuple[object, str]] = ()) -> None:
        super().__init__(maxVisibleItems=14)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(90)
        self.view().setTextElideMode(Qt.TextElideMode.ElideRight)
        self._entries: Sequence[tuple[object, str]] = []
        self.offer(entries)

    @property
    def key(self) -> object:
        return self._entries[self.currentIndex()][0] if self._entries else None

    def offer(self, entries: Iterable[tuple[object, str]]) -> None:
        """The choice stays, if it is still on offer."""
        if (entries := list(entries)) != self._entries:
            before, self._entries = self.key, entries
            with QSignalBlocker(self):
                self.clear()
                self.addItems([text for _, text in entries])
            self.choose(before)

    def offer_names(self, names: Iterable[str]) -> None:
        self.offer((name, name) for name in names)

    def choose(self, key: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(next((i for i, entry in enumerate(self._entries) if entry[0] == key), 0))


def whole_number(value: int, least: int, most: int, least_means: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, value=value)
    box.setSpecialValueText(least_means)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    return box


def real_number(value: float, least: float, most: float, decimals: int) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, value=value)
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    box.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
    return box
