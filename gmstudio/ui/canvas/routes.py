"""The line that an edge takes from one outline to another, and the hull around a set of nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainterPath, QPolygonF

from gmstudio.model.factor import Array
from gmstudio.model.project import Point
from gmstudio.ui.canvas.shapes import Shape, rim_distance

_HEAD = 10
_ALONG = np.linspace(0.04, 0.96, 40)[:, None]
BENDS = (0, 50, -50, 90, -90, 140, -140, 200, -200, 280, -280)


class Route(NamedTuple):
    """A straight line, or a parabola through `control` when that is given."""

    start: QPointF
    end: QPointF
    control: QPointF | None
    line: QLineF

    def path(self) -> QPainterPath:
        path = QPainterPath(self.start)
        path.quadTo(self.control or self.line.center(), self.end)
        return path

    def label_point(self, low: bool) -> QPointF:
        if low and not self.control:
            return self.line.pointAt(0.64 if self.end.y() > self.start.y() else 0.36)
        return (self.line.center() + self.control) / 2 if self.control else self.line.center()

    def head(self, at_start: bool, width: float) -> QPolygonF:
        tip, far = (self.start, self.end) if at_start else (self.end, self.start)
        along = tip - (self.control or far)
        along /= math.hypot(along.x(), along.y()) or 1
        back, across = along * (_HEAD + width), QPointF(-along.y(), along.x()) * (3.4 + 0.7 * width)
        tip = tip + along * (2 + width)
        return QPolygonF([tip, tip - back + across, tip - back - across])


def _control(a: Point, b: Point, bend: float) -> Point:
    length = math.dist(a, b) or 1
    return (a[0] + b[0]) / 2 + (b[1] - a[1]) / length * bend, (a[1] + b[1]) / 2 - (
        b[0] - a[0]
    ) / length * bend


def _leaving(shape: Shape, centre: Point, towards: Point, gap: float) -> QPointF:
    length = math.dist(centre, towards)
    ux, uy = ((towards[0] - centre[0]) / length, (towards[1] - centre[1]) / length) if length else (1.0, 0.0)
    reach = rim_distance(shape, ux, uy) + gap
    return QPointF(centre[0] + ux * reach, centre[1] + uy * reach)


def route(shape_a: Shape, a: Point, shape_b: Shape, b: Point, bend: float, heads: tuple[bool, bool]) -> Route:
    control = _control(a, b, bend)
    start, end = _leaving(shape_a, a, control, 6 * heads[0]), _leaving(shape_b, b, control, 6 * heads[1])
    return Route(start, end, QPointF(*control) if bend else None, QLineF(start, end))


def loop(shape: Shape, at: Point) -> Route:
    """From a node over its top and back to itself."""
    top = at[1] - shape.height / 2
    start, end = QPointF(at[0] - 19, top + 1), QPointF(at[0] + 17, top - 6)
    return Route(start, end, QPointF(at[0], top - 86), QLineF(start, end))


def clear_bend(a: Point, b: Point, obstacles: Array, bends: Sequence[float]) -> float:
    """The first bend that passes behind the fewest nodes: a line behind a node seems to end there."""
    best, fewest = bends[0], math.inf
    for bend in bends:
        t = _ALONG
        points = (1 - t) ** 2 * a + 2 * t * (1 - t) * _control(a, b, bend) + t**2 * b
        inside = (points[:, None] > obstacles[:, :2] - 7) & (points[:, None] < obstacles[:, 2:] + 7)
        hits = int(inside.all(2).any(0).sum())
        if hits < fewest:
            best, fewest = bend, hits
        if not hits:
            break
    return best


def _rounded(area: QRectF, margin: float) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(area.adjusted(-margin, -margin, margin, margin), 19 + margin, 19 + margin)
    return path


def hull_around(members: Sequence[QRectF], others: Sequence[QRectF], margin: float) -> QPainterPath:
    """The convex hull of some nodes, with a moat cut round each other node that lies under it."""
    points = sorted(
        {(p.x(), p.y()) for area in members for p in _rounded(area, margin).toFillPolygon().toList()}
    )
    outline: list[Point] = []
    for sweep in (points, points[::-1]):
        chain: list[Point] = []
        for x, y in sweep:
            while len(chain) > 1 and (chain[-1][0] - chain[-2][0]) * (y - chain[-2][1]) <= (
                chain[-1][1] - chain[-2][1]
            ) * (x - chain[-2][0]):
                chain.pop()
            chain.append((x, y))
        outline += chain[:-1]
    hull = QPainterPath()
    hull.addPolygon(QPolygonF([QPointF(*point) for point in outline]))
    hull.closeSubpath()
    intruders = [area for area in others if hull.intersects(area.adjusted(-6, -6, 6, 6))]
    if len(intruders) > 12:
        # A hull that is mostly holes says nothing; a patch behind each member says it all.
        hull = QPainterPath()
        for area in members:
            hull = hull.united(_rounded(area, 2 * margin))
        return hull
    for area in intruders:
        hull = hull.subtracted(_rounded(area, 13))
    return hull
