"""Putting widgets in rows, columns and side panels."""

from __future__ import annotations

from typing import cast

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QBoxLayout, QLayout, QScrollArea, QSplitter, QWidget

from gmstudio.ui.widgets.text import Text

Item = QWidget | QLayout | None
"""`None` stands for stretch."""

Margins = tuple[int, int, int, int]


def _box(
    direction: QBoxLayout.Direction, items: tuple[Item, ...], on: QWidget | None, margins: Margins, gap: int
) -> QBoxLayout:
    box = QBoxLayout(direction, on)
    box.setContentsMargins(*margins)
    box.setSpacing(gap)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def row(*items: Item, on: QWidget | None = None, margins: Margins = (0, 0, 0, 0), gap: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, on, margins, gap)


def column(
    *items: Item, on: QWidget | None = None, margins: Margins = (0, 0, 0, 0), gap: int = 6
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, on, margins, gap)


def split(*widgets: QWidget, vertical: bool = False) -> QSplitter:
    """Parts whose boundary can be dragged. The first takes up any change of size."""
    splitter = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    for widget in widgets:
        splitter.addWidget(widget)
    splitter.setStretchFactor(0, 1)
    return splitter


def remember(splitter: QSplitter, name: str, default: int) -> None:
    """Give the second part the size that the user last dragged it to."""
    splitter.setSizes([2000, cast(int, QSettings().value(name, default, int))])
    splitter.splitterMoved.connect(lambda: QSettings().setValue(name, splitter.sizes()[1]))


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class Section(QWidget):
    """A heading with some widgets under it."""

    def __init__(self, heading: str, *items: Item) -> None:
        super().__init__()
        self.heading = Text(heading.upper(), "heading")
        self.body = column(self.heading, *items, on=self, gap=7)


class SidePanel(QScrollArea):
    def __init__(self, *sections: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = QWidget()
        column(*sections, None, on=content, margins=(18, 18, 16, 16), gap=20)
        self.setWidget(content)
