"""The question being asked: X, Y and the given set, and the rows of the panel that hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout

from gmstudio.ui.widgets.chips import Chip, Chips
from gmstudio.ui.widgets.layouts import Section
from gmstudio.ui.widgets.picker import Picker
from gmstudio.ui.widgets.text import Text, button

X, Y, GIVEN = range(3)
Sets = tuple[tuple[str, ...], ...]
NOTHING: Sets = ((), (), ())

_LABELS = ("Is", "independent of", "given")
_BLANKS = ("choose X", "choose Y", "nothing")
_NAMES = ("X", "Y", "the given set")


class QuestionSection(Section):
    """Clicks fill X, then Y, then the given set. A row's label sends the next clicks to that row instead."""

    changed = Signal()

    def __init__(self, variables: Callable[[], Iterable[str]]) -> None:
        self.sets: Sets = NOTHING
        self._aimed: int | None = None
        self._last = X
        self._labels = [
            button(text, partial(self._aim, slot), "tool", f"Add to {_NAMES[slot]}")
            for slot, text in enumerate(_LABELS)
        ]
        self.rows = [Chips(most=10, widest=150) for _ in _LABELS]
        self.picker, self.hint = Picker("Add by name", variables), Text(role="hint")
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        for slot, label in enumerate(self._labels):
            label.setCheckable(True)
            grid.addWidget(label, slot, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
            grid.addWidget(self.rows[slot], slot, 1)
        super().__init__("Question", grid, self.picker, self.hint)
        self.picker.picked.connect(self._typed)
        self.picker.missed.connect(self.hint.say)
        self._show()

    @property
    def next_slot(self) -> int:
        return (
            self._aimed
            if self._aimed is not None
            else next((slot for slot in (X, Y) if not self.sets[slot]), GIVEN)
        )

    def set_sets(self, sets: Iterable[Iterable[str]], announce: bool = True) -> None:
        self.sets = tuple(map(tuple, sets))
        self._show()
        if announce:
            self.changed.emit()

    def put(self, name: str, slot: int | None) -> None:
        """Move a variable into one of the sets, or with `None` out of them all."""
        self._last = self._last if slot is None else slot
        self.set_sets(
            [*(n for n in names if n != name), *([name] if index == slot else [])]
            for index, names in enumerate(self.sets)
        )

    def clicked(self, name: str, extend: bool = False) -> None:
        slot = self._last if extend else self.next_slot
        chosen = (
            self.sets[slot]
            if extend or self._aimed is not None
            else [n for names in self.sets for n in names]
        )
        self.put(name, None if name in chosen else slot)

    def clear(self) -> None:
        self._aimed = None
        self.set_sets(NOTHING)

    def _typed(self, name: str) -> None:
        self.put(name, self.next_slot)

    def _aim(self, slot: int) -> None:
        self._aimed = None if self._aimed == slot else slot
        self._show()

    def _show(self) -> None:
        for slot, names in enumerate(self.sets):
            role = "given" if slot == GIVEN else "accent"
            chips = [
                Chip(name, partial(self.put, name, None), role, "Remove", removes=True) for name in names
            ]
            self.rows[slot].show_chips(chips or [Chip(_BLANKS[slot], partial(self._aim, slot))])
            self._labels[slot].setChecked(slot == self.next_slot)
        self.hint.say(
            f"Click a variable to add it to {_NAMES[self.next_slot]}. To add to another row, click its label first."
        )
