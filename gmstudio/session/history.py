"""Undo and redo. Projects are immutable and share their tables, so a list of them is all that is needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Change(Generic[State]):
    label: str
    gesture: object
    before: State
    after: State


class History(QObject, Generic[State]):
    restored = Signal(object)
    """The state to show."""
    changed = Signal()

    def __init__(self, parent: QObject, same: Callable[[State, State], bool]) -> None:
        super().__init__(parent)
        self._same = same
        self.done: list[Change[State]] = []
        self.undone: list[Change[State]] = []
        self._saved_after: object = None
        """The last change that the saved file includes."""

    @property
    def clean(self) -> bool:
        return self._saved_after is (self.done[-1] if self.done else None)

    @property
    def used(self) -> bool:
        return bool(self.done or self.undone)

    def mark_saved(self) -> None:
        self._saved_after = self.done[-1] if self.done else None
        self.changed.emit()

    def mark_unsaved(self) -> None:
        self._saved_after = object()
        self.changed.emit()

    def record(self, change: Change[State]) -> None:
        """Successive changes of one gesture become one, unless the file was saved between them."""
        if (
            change.gesture is not None
            and self.done
            and self.done[-1].gesture == change.gesture
            and not (self.clean or self.undone)
        ):
            change = replace(self.done.pop(), after=change.after)
        if not self._same(change.before, change.after):  # a gesture can end where it began
            self.done.append(change)
        self.undone.clear()
        self._show(change.after)

    def undo(self) -> None:
        if self.done:
            self.undone.append(self.done.pop())
            self._show(self.undone[-1].before)

    def redo(self) -> None:
        if self.undone:
            self.done.append(self.undone.pop())
            self._show(self.done[-1].after)

    def _show(self, state: State) -> None:
        self.restored.emit(state)
        self.changed.emit()
