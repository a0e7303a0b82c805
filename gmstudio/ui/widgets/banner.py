"""Problems and news, shown over the top of the canvas instead of in modal boxes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QWidget

from gmstudio.ui.widgets.chips import Chip, Chips
from gmstudio.ui.widgets.layouts import column, row
from gmstudio.ui.widgets.text import Text, button


class Banner(QWidget):
    """Each message has a topic; a new message replaces the old one on the same topic."""

    def __init__(self, over: QWidget, at_bottom: bool = False) -> None:
        super().__init__(over)
        self._over, self._at_bottom = over, at_bottom
        self._frames: dict[str, QFrame] = {}
        self.messages: dict[str, str] = {}
        self._column = column(on=self)
        over.installEventFilter(self)
        self.hide()

    def post(self, topic: str, text: str, actions: Sequence[Chip] = (), tone: str = "blocked") -> None:
        self.withdraw(topic)
        for oldest in list(self._frames)[:-3]:
            self.withdraw(oldest)
        frame, words = QFrame(), Text(text)
        frame.setProperty("role", f"card_{tone}")
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        content = column(words, *([Chips(actions)] if actions else []))
        close = button("×", partial(self.withdraw, topic), "tool", "Dismiss")
        line = row(content, column(close, None), on=frame, margins=(12, 6, 6, 8 if actions else 6))
        line.setStretch(0, 1)
        self._frames[topic], self.messages[topic] = frame, text
        self._column.addWidget(frame)
        frame.show()
        self._fit()

    def withdraw(self, topic: str) -> None:
        if frame := self._frames.pop(topic, None):
            del self.messages[topic]
            self._column.removeWidget(frame)
            frame.hide()
            frame.deleteLater()
            self._fit()

    def _fit(self) -> None:
        width = min(680, self._over.width() - 24)
        height = max(self._column.totalHeightForWidth(width), 0)
        self.setGeometry(
            (self._over.width() - width) // 2,
            self._over.height() - height - 10 if self._at_bottom else 10,
            width,
            height,
        )
        self.setVisible(bool(self._frames))
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self._frames:
            self._fit()
        return False
