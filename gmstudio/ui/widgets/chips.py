"""Rows of small rounded buttons that wrap like words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from gmstudio.ui.widgets.text import button, elided

_GAP = 6


@dataclass(frozen=True)
class Chip:
    text: str
    action: Callable[[], object] = field(compare=False)
    role: str = "chip"
    hint: str = ""
    checked: bool | None = None
    enabled: bool = True
    removes: bool = False


class Chips(QWidget):
    """Beyond `most`, the rest wait behind a chip that shows more."""

    def __init__(self, chips: Sequence[Chip] = (), most: int = 24, widest: int = 270) -> None:
        super().__init__()
        self._chips: list[Chip] = []
        self._buttons: list[QPushButton] = []
        self._most, self._widest = most, widest
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.show_chips(chips)

    def show_chips(self, chips: Sequence[Chip]) -> None:
        shown = list(chips)
        if len(chips) > self._most:
            shown[self._most - 2 : -1] = [
                Chip(f"{len(chips) - self._most + 1:,} more…", partial(self._unfold, chips))
            ]
        old, self._chips = self._chips, shown
        if shown == old:
            self._check()
            return
        # A button that stays the same is kept, and with it the keyboard's focus.
        kept = {
            i: b for i, (b, was, now) in enumerate(zip(self._buttons, old, shown, strict=False)) if was == now
        }
        for index, made in enumerate(self._buttons):
            if index not in kept:
                made.hide()
                made.deleteLater()
        self._buttons = [kept.get(index) or self._make(index, chip) for index, chip in enumerate(shown)]
        self._check()
        self.updateGeometry()
        self._place(self.width(), move=True)

    def _make(self, index: int, chip: Chip) -> QPushButton:
        text = elided(chip.text, self._widest, 12)
        hint = chip.hint if text == chip.text else f"{chip.text}\n{chip.hint}".strip()
        made = button(text + ("  ×" if chip.removes else ""), partial(self._press, index), chip.role, hint)
        made.setParent(self)
        made.setCheckable(chip.checked is not None)
        made.setEnabled(chip.enabled)
        made.show()
        return made

    def _press(self, index: int) -> None:
        self._check()
        self._chips[index].action()

    def _check(self) -> None:
        for made, chip in zip(self._buttons, self._chips, strict=True):
            made.setChecked(bool(chip.checked))

    def _unfold(self, chips: Sequence[Chip]) -> None:
        self._most += 50
        self.show_chips(chips)

    def _place(self, width: int, move: bool = False) -> int:
        x = y = bottom = 0
        for made in self._buttons:
            size = made.sizeHint()
            if x and x + size.width() > width:
                x, y = 0, bottom + _GAP
            if move:
                made.setGeometry(QRect(x, y, min(size.width(), width), size.height()))
            x, bottom = x + size.width() + _GAP, max(bottom, y + size.height())
        return bottom

    def heightForWidth(self, width: int) -> int:
        return self._place(width)

    def sizeHint(self) -> QSize:
        return QSize(sum(made.sizeHint().width() + _GAP for made in self._buttons), self._place(1 << 20))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place(self.width(), move=True)
