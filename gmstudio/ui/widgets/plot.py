"""A small line plot, for watching something converge."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from gmstudio.ui import theme
from gmstudio.ui.widgets.text import elided

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Plot(QWidget):
    """Each curve is a list of y values at x = 1, 2, …; values that are not finite are left out."""

    def __init__(self, title: str, x_label: str, logarithmic: bool = False) -> None:
        super().__init__()
        self.title, self.x_label, self.logarithmic = title, x_label, logarithmic
        self.curves: list[list[float]] = []
        self.setAccessibleName(title)
        self.setFixedHeight(150)

    def show_curves(self, curves: Sequence[Sequence[float]]) -> None:
        self.curves = [list(curve) for curve in curves]
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with np.errstate(divide="ignore", invalid="ignore"):
            curves = [np.log10(curve) if self.logarithmic else np.array(curve) for curve in self.curves]
        finite = np.concatenate([[], *(curve[np.isfinite(curve)] for curve in curves)])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            painter.setPen(colours["muted"])
            painter.drawText(QPointF(0, 12), elided(self.title, self.width(), 11))
            if not finite.size:
                return
            low, high, longest = float(finite.min()), float(finite.max()), max(map(len, curves))
            labels = [f"{10**y:.1g}" if self.logarithmic else f"{y:.6g}" for y in (high, low)]
            left = max(map(theme.metrics(11).horizontalAdvance, labels)) + 8
            area = QRectF(left, 26, self.width() - left - 6, self.height() - 48)
            for label, y in zip(labels, (area.top(), area.bottom()), strict=True):
                painter.drawText(QRectF(0, y - 8, left - 6, 16), _RIGHT, label)
            below = QRectF(area.left(), area.bottom() + 4, area.width(), 16)
            painter.drawText(below, Qt.AlignmentFlag.AlignVCenter, "1")
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, self.x_label)
            painter.drawText(below, _RIGHT, f"{longest:,}")
            painter.setPen(colours["hairline"])
            painter.drawLines(
                [QLineF(area.topLeft(), area.topRight()), QLineF(area.bottomLeft(), area.bottomRight())]
            )
            for index, curve in enumerate(curves):
                shown = np.flatnonzero(np.isfinite(curve))[:: math.ceil(len(curve) / 400) or 1]
                xs = area.left() + area.width() * shown / max(longest - 1, 1)
                ys = area.bottom() - area.height() * (curve[shown] - low) / ((high - low) or 1)
                points = QPolygonF([QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)])
                tone = theme.series(index) if len(curves) > 1 else "accent"
                painter.setPen(QPen(colours[tone], 1.8 if len(shown) > 1 else 5, c=Qt.PenCapStyle.RoundCap))
                if len(shown) > 1:
                    painter.drawPolyline(points)
                else:
                    painter.drawPoints(points)
