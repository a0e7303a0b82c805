"""Painting one node."""

from __future__ import annotations

from functools import lru_cache

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from gmstudio.model.words import percent
from gmstudio.ui import theme
from gmstudio.ui.canvas.overlay import Bars, Dash, NodeLook
from gmstudio.ui.canvas.shapes import HEADER, NOTE_FLAGS, NUMBER_WIDTH, PADDING, ROW, Shape, rows_shown
from gmstudio.ui.theme import Theme
from gmstudio.ui.widgets.text import elided

CENTRE = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_DASHES = {"dashed": [4.0, 2.4], "dotted": [1.3, 1.9]}


def pen(colours: Theme, tone: str, width: float, dash: Dash = "solid", cosmetic: bool = False) -> QPen:
    made = QPen(colours[tone], width, c=Qt.PenCapStyle.FlatCap)
    made.setCosmetic(cosmetic)
    if dash != "solid":
        made.setDashPattern(_DASHES[dash])
    return made


def paint_node(
    painter: QPainter,
    colours: Theme,
    shape: Shape,
    area: QRectF,
    look: NodeLook,
    bars: Bars | None,
    stale: bool,
    detail: bool,
) -> None:
    plain_square = shape.kind == "square" and look.fill == "surface"
    painter.setPen(
        pen(
            colours,
            look.border,
            look.width if detail else 1.8 * look.width,
            "dashed" if shape.latent else look.dash,
        )
    )
    painter.setBrush(colours["track" if plain_square else look.fill])
    painter.drawRoundedRect(area, shape.radius, shape.radius)
    painter.setPen(colours[look.ink])
    if shape.kind == "note":
        painter.setFont(theme.font())
        painter.drawText(area.adjusted(PADDING, PADDING, -PADDING + 1, 0), NOTE_FLAGS, shape.text)
    elif shape.kind != "card":
        pixels = (
            12
            if shape.kind == "square"
            else 13
            if detail
            else min(_fitting(shape.text, shape.width - 14)[0], 26 if shape.height < 40 else 14)
        )
        painter.setFont(theme.font(pixels, bold=shape.kind == "pill"))
        painter.drawText(area, CENTRE, shape.text)
    elif detail:
        _paint_card(painter, colours, shape, area, look, bars, stale)
    else:
        _paint_far_card(painter, colours, shape, area, bars, stale)
    painter.setPen(Qt.PenStyle.NoPen)
    for index, tone in enumerate(look.dots):
        painter.setBrush(colours[tone])
        painter.drawEllipse(
            QPointF(area.center().x() + 11 * (index - (len(look.dots) - 1) / 2), area.bottom()), 4.2, 4.2
        )
    if look.stop:
        centre = area.bottomRight() - QPointF(5, 4)
        painter.setPen(pen(colours, "surface", 2))
        painter.setBrush(colours["blocked"])
        painter.drawEllipse(centre, 11, 11)
        painter.fillRect(QRectF(centre.x() - 6, centre.y() - 1.5, 12, 3), colours["surface"])


@lru_cache(maxsize=50_000)
def _fitting(text: str, width: float) -> tuple[int, str]:
    """The largest size, within reason, at which a name fits a width."""
    natural = max(map(theme.metrics(13, True).horizontalAdvance, text.split("\n")))
    pixels = max(13, min(int(13 * width / max(natural, 1)) - 1, 32))
    return pixels, elided(text, width, pixels, bold=True)


def _paint_far_card(
    painter: QPainter, colours: Theme, shape: Shape, area: QRectF, bars: Bars | None, stale: bool
) -> None:
    """The name, large, over the bars without their words."""
    pixels, text = _fitting(shape.text, shape.width - 14)
    head = min(40, area.height() - 14)
    painter.setFont(theme.font(pixels, bold=True))
    painter.drawText(QRectF(area.left(), area.top() + 2, area.width(), head), CENTRE, text)
    if bars:
        states = rows_shown(len(shape.states), bars.values)
        left, full, step = (
            area.left() + PADDING,
            area.width() - 2 * PADDING,
            (area.height() - head - 8) / len(states),
        )
        for tone, lengths in (
            ("track", [1.0] * len(shape.states)),
            ("border" if stale else bars.tone, bars.values),
        ):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours[tone])
            painter.drawRects(
                [
                    QRectF(left, area.top() + head + 2 + row * step, full * lengths[s], 0.72 * step)
                    for row, s in enumerate(states)
                ]
            )
        if bars.marked in states:
            painter.setPen(pen(colours, "open", 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(
                QRectF(left, area.top() + head + 2 + states.index(bars.marked) * step, full, 0.72 * step)
            )


def _paint_card(
    painter: QPainter,
    colours: Theme,
    shape: Shape,
    area: QRectF,
    look: NodeLook,
    bars: Bars | None,
    stale: bool,
) -> None:
    left, right, top = area.left() + PADDING, area.right() - PADDING + 2, area.top() + HEADER
    painter.setFont(theme.font(13, bold=True))
    painter.drawText(QPointF(left, top - 9), shape.text)
    if look.caption:
        painter.setFont(theme.font(11))
        painter.setPen(colours.colours.get(f"{look.tone}_ink", colours["muted"]))
        painter.drawText(QRectF(left, top - 22, right - left, 18), _RIGHT, look.caption)
    states = rows_shown(len(shape.states), bars.values if bars else None)
    start = left + shape.label_width
    full = right - NUMBER_WIDTH - start
    if bars and bars.marked in states:
        painter.setPen(pen(colours, "open", 1.2))
        painter.setBrush(colours["open_soft"])
        painter.drawRoundedRect(
            QRectF(left - 6, top + ROW * states.index(bars.marked) - 0.5, right - left + 10, ROW - 1), 5, 5
        )
    painter.setFont(theme.font(12))
    painter.setPen(colours["muted"])
    for row, state in enumerate(states):
        painter.drawText(QPointF(left, top + ROW * row + 13), shape.states[state])
    if len(states) < len(shape.states):
        painter.drawText(
            QPointF(left, top + ROW * len(states) + 13), f"and {len(shape.states) - len(states)} more states"
        )
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colours["track"])
    for row in range(len(states)):
        painter.drawRoundedRect(QRectF(start, top + ROW * row + 3, full, 11), 3, 3)
    if not bars:
        return
    painter.setBrush(colours["border" if stale else bars.tone])
    for row, state in enumerate(states):
        if bars.values[state] * full > 0.2:
            painter.drawRoundedRect(QRectF(start, top + ROW * row + 3, full * bars.values[state], 11), 3, 3)
    painter.setPen(pen(colours, "faint" if stale else "text", 1.1))
    for row, state in enumerate(states):
        number = percent(bars.values[state])
        painter.drawText(
            QRectF(left, top + ROW * row, right - left, 17),
            _RIGHT,
            f"≈{bars.values[state]:.0%}" if bars.approximate else number,
        )
        if bars.priors:
            x = start + full * bars.priors[state]
            painter.drawLine(QLineF(x, top + ROW * row + 1, x, top + ROW * row + 16))
