"""Boxes of text that can be chosen with the mouse or the keyboard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from gmstudio.ui.widgets.layouts import column
from gmstudio.ui.widgets.text import Text, set_role


@dataclass(frozen=True)
class Words:
    heading: str
    body: str = ""
    note: str = ""
    tone: str = "accent"


class Card(QFrame):
    chosen = Signal(int)

    def __init__(self, index: int | None = None) -> None:
        super().__init__()
        self._index = index
        self.heading, self.body, self.note = Text(), Text(), Text(role="hint")
        column(self.heading, self.body, self.note, on=self, margins=(12, 9, 12, 10), gap=3)
        if index is not None:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def say(self, words: Words, filled: bool = True) -> None:
        self.heading.say(words.heading, words.tone if words.tone in ("open", "blocked") else "title")
        self.body.say(words.body)
        self.note.say(words.note)
        self.setAccessibleName(f"{words.heading} {words.body}")
        set_role(self, f"card_{words.tone}" if filled else "card")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._index is not None:
            self.chosen.emit(self._index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._index is not None and event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return):
            self.chosen.emit(self._index)
        else:
            super().keyPressEvent(event)


class Cards(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._column = column(on=self)

    def show_cards(self, contents: Sequence[Words], selected: int | None = None) -> None:
        while len(self.cards) < len(contents):
            self.cards.append(Card(len(self.cards)))
            self.cards[-1].chosen.connect(self.chosen)
            self._column.addWidget(self.cards[-1])
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(contents))
            if index < len(contents):
                card.say(contents[index], filled=index == selected)
