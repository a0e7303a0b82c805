"""A list whose items can be dragged into another order. It only reports the wish; its owner edits."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QListWidget

from gmstudio.ui import theme


def moved(items: Sequence[str], source: int, target: int) -> list[str]:
    result = list(items)
    result.insert(target, result.pop(source))
    return result


class ReorderList(QListWidget):
    """Alt with an arrow key moves the current item too."""

    move_asked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self._source = self._target = -1
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def names(self) -> list[str]:
        return [self.item(index).text() for index in range(self.count())]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._source = self._target = self.indexAt(event.position().toPoint()).row()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._source < 0 or not event.buttons():
            return
        point = event.position().toPoint()
        if (index := self.indexAt(point).row()) >= 0:
            self._target = index
        if not 0 <= point.y() <= self.viewport().height():
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + bar.singleStep() * (1 if point.y() > 0 else -1))
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        source, target, self._source, self._target = self._source, self._target, -1, -1
        if source == target:
            super().mouseReleaseEvent(event)
        else:
            self.move_asked.emit(source, target)
            self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps = {Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1}
        step, at = steps.get(Qt.Key(event.key())), self.currentRow()
        if not step or not event.modifiers() & Qt.KeyboardModifier.AltModifier:
            super().keyPressEvent(event)
        elif at >= 0 and 0 <= at + step < self.count():
            self.move_asked.emit(at, at + step)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._source != self._target:
            painter, area = QPainter(self.viewport()), self.visualItemRect(self.item(self._target))
            painter.setPen(QPen(theme.current()["accent"], 2))
            after = self._target > self._source
            if self.isWrapping():
                x = area.right() + 1 if after else area.left()
                painter.drawLine(x, area.top(), x, area.bottom())
            else:
                y = area.bottom() if after else area.top() + 1
                painter.drawLine(area.left(), y, area.right(), y)
