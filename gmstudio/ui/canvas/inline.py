"""Typing on the canvas itself: a name, or the text of a note."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

_PASSING = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason


class InlineEditor(QObject):
    """Return or a click elsewhere commits; Escape cancels. If `commit` refuses, Return leaves it open."""

    def __init__(
        self,
        over: QWidget,
        centre: QPointF,
        text: str,
        commit: Callable[[str], bool],
        multiline: bool = False,
    ) -> None:
        super().__init__(over)
        self._over, self._commit, self._open = over, commit, True
        self.widget = QPlainTextEdit(text, over) if multiline else QLineEdit(text, over)
        self.widget.setAccessibleName("Note" if multiline else "Name")
        self.widget.setPlaceholderText("Shift+Return starts a new line" if multiline else "")
        area = QRect(0, 0, 280, 110) if multiline else QRect(0, 0, 170, 30)
        area.moveCenter(centre.toPoint())
        area.moveTo(
            max(0, min(area.left(), over.width() - area.width())),
            max(0, min(area.top(), over.height() - area.height())),
        )
        self.widget.setGeometry(area)
        self.widget.selectAll()
        self.widget.installEventFilter(self)
        self.widget.show()
        self.widget.setFocus()

    def finish(self, insist: bool = False) -> None:
        if not self._open:
            return
        self._open = False
        text = self.widget.text() if isinstance(self.widget, QLineEdit) else self.widget.toPlainText()
        if self._commit(text.strip()) or not insist:
            self.close()
        else:
            self._open = True

    def close(self) -> None:
        self._open = False
        if self.widget.hasFocus():
            self._over.setFocus()
        self.widget.hide()
        self.widget.deleteLater()
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.close()
                return True
            if (
                event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
                and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            ):
                self.finish(insist=True)
                return True
        elif isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING:
            self.finish()
        return False
