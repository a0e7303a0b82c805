"""Painting a scene with any QPainter. The further out the zoom, the less detail is drawn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from gmstudio.model.structure import Edge
from gmstudio.ui import theme
from gmstudio.ui.canvas.overlay import EdgeLook, NodeLook
from gmstudio.ui.canvas.paint_nodes import CENTRE, paint_node, pen
from gmstudio.ui.canvas.routes import Route
from gmstudio.ui.canvas.scene import Item, Scene
from gmstudio.ui.theme import Theme

FULL_DETAIL, NAMES = 0.55, 0.2
"""The zoom from which states, and names, are drawn."""

_CROWD, _MOST_TAGS = 150, 40
_NOTE = NodeLook("given_wash", "given_soft")


def paint_scene(
    painter: QPainter,
    scene: Scene,
    colours: Theme,
    area: QRectF,
    zoom: float,
    selected: Collection[Item | Edge] = (),
    pointed: Collection[str] = (),
) -> None:
    """Paint what lies in `area`; the painter already maps it onto the device."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for hull in scene.overlay.hulls:
        painter.setPen(pen(colours, hull.tone, max(1.6, 1.5 / zoom)) if hull.strong else Qt.PenStyle.NoPen)
        painter.setBrush(colours.faded(hull.tone, 0.26 if hull.strong else 0.14))
        painter.drawPath(scene.hull(hull))
    edges, items = scene.edges_in(area), scene.items_in(area.adjusted(-120, -40, 120, 40))
    _paint_edges(painter, scene, colours, edges, zoom, selected)

    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colours.faded("accent", 0.25))
    for name in pointed:
        if name in scene.areas and name not in scene.overlay.hidden:
            margin = max(7, 5 / zoom)
            radius = scene.shapes[name].radius + margin
            painter.drawRoundedRect(
                scene.areas[name].adjusted(-margin, -margin, margin, margin), radius, radius
            )
    looks = {item: scene.look(item) if isinstance(item, str) else _NOTE for item in items}
    for item in selected:
        if not isinstance(item, Edge) and item in looks:
            looks[item] = looks[item]._replace(border="accent", width=max(2.2, looks[item].width))
    if zoom < NAMES:
        _paint_specks(painter, scene, colours, looks, area)
        return
    for item, look in looks.items():
        bars = scene.overlay.bars(item) if isinstance(item, str) and scene.shapes[item].states else None
        paint_node(
            painter,
            colours,
            scene.shapes[item],
            scene.areas[item],
            look,
            bars,
            scene.overlay.stale,
            zoom >= FULL_DETAIL,
        )
    if zoom >= 0.35:
        _paint_labels(painter, scene, colours, edges)
        _paint_captions(painter, scene, colours, looks, edges)


def _paint_specks(
    painter: QPainter, scene: Scene, colours: Theme, looks: dict[Item, NodeLook], area: QRectF
) -> None:
    """From far away nodes are plain boxes, drawn in one call for each look."""
    batches: dict[tuple[str, str, bool], list[QRectF]] = defaultdict(list)
    for item, look in looks.items():
        batches[look.fill, look.border, _marked(look)].append(scene.areas[item])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for (fill, border, marked), areas in sorted(batches.items(), key=lambda batch: batch[0][2]):
        painter.setPen(
            pen(colours, "faint" if border == "border" else border, 3 if marked else 1, cosmetic=True)
        )
        painter.setBrush(colours[fill])
        painter.drawRects(areas)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    named = [item for item, look in looks.items() if _marked(look)]
    if len(named) <= _MOST_TAGS:
        _paint_tags(painter, scene, colours, {item: looks[item] for item in named}, area)


def _marked(look: NodeLook) -> bool:
    return look.width > 1.5 or bool(look.caption) or look.fill in ("accent", "given_soft")


def _paint_tags(
    painter: QPainter, scene: Scene, colours: Theme, looks: dict[Item, NodeLook], area: QRectF
) -> None:
    """The few nodes that matter keep legible names however far away they are, where there is room."""
    to_device, taken = painter.worldTransform(), list[QRectF]()
    painter.save()
    painter.resetTransform()
    painter.setFont(theme.font(11))
    for item, look in sorted(looks.items(), key=lambda pair: pair[1].fill == "surface"):
        text, node = scene.shapes[item].text.replace("\n", " "), to_device.mapRect(scene.areas[item])
        width = theme.metrics(11).horizontalAdvance(text) + 10
        corners = [
            (x, node.center().y() + dy)
            for dy in (-9, 7, -25)
            for x in (node.right() + 4, node.left() - width - 4)
        ]
        boxes = (QRectF(x, y, width, 17) for x, y in corners)
        if box := next(
            (b for b in boxes if to_device.mapRect(area).contains(b) and not any(map(b.intersects, taken))),
            None,
        ):
            taken.append(box)
            painter.setPen(colours[look.border])
            painter.setBrush(colours[look.fill])
            painter.drawRoundedRect(box, 4, 4)
            painter.setPen(colours[look.ink])
            painter.drawText(box, CENTRE, text)
    painter.restore()


def _paint_edges(
    painter: QPainter,
    scene: Scene,
    colours: Theme,
    edges: list[int],
    zoom: float,
    selected: Collection[Item | Edge],
) -> None:
    batches: dict[EdgeLook, list[Edge]] = defaultdict(list)
    for index in edges:
        edge, look = scene.edges[index], scene.looks[index]
        batches[look._replace(tone="accent", width=2.4, halo=True) if edge in selected else look].append(edge)
    for look, batch in sorted(batches.items(), key=lambda batch: (batch[0].halo, batch[0].width)):
        ways = [scene.route(edge, look.plain) for edge in batch]
        # Hairlines are many times quicker to draw than wide strokes.
        hairline = (look.width < 1.5 and look.width * zoom <= 1.1) or (len(batch) > _CROWD and not look.halo)
        width = 1 if hairline else max(look.width, 1.4 / zoom)
        if look.halo:
            glow = pen(colours, look.tone, max(13, 7 / zoom))
            glow.setColor(colours.faded(look.tone, 0.18))
            painter.setPen(glow)
            _stroke(painter, ways)
        stroke = pen(colours, look.tone, width, look.dash, cosmetic=hairline)
        if hairline and len(batch) > _CROWD:
            stroke.setColor(colours.faded(look.tone, 0.5))
        painter.setPen(stroke)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(batch) <= 4 * _CROWD or zoom >= NAMES)
        _stroke(painter, ways)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not look.plain and (zoom >= NAMES or not hairline):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours[look.tone])
            for edge, way in zip(batch, ways, strict=True):
                for at_start in {"→": (False,), "↔": (False, True), "—": ()}[edge.mark]:
                    painter.drawConvexPolygon(way.head(at_start, max(look.width, 1.2 / zoom)))


def _stroke(painter: QPainter, ways: Sequence[Route]) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if lines := [way.line for way in ways if not way.control]:
        painter.drawLines(lines)
    for way in ways:
        if way.control:
            painter.drawPath(way.path())


def _paint_labels(painter: QPainter, scene: Scene, colours: Theme, edges: list[int]) -> None:
    painter.setFont(theme.font(12))
    painter.setBrush(colours["surface"])
    for index in (index for index in edges if scene.looks[index].label):
        look, box = scene.looks[index], scene.label_box(index)
        painter.setPen(pen(colours, look.tone if look.width > 1.5 else "border", 1.2))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(colours["text" if look.dash == "solid" else "muted"])
        painter.drawText(box, CENTRE, look.label)


def _paint_captions(
    painter: QPainter, scene: Scene, colours: Theme, looks: dict[Item, NodeLook], edges: list[int]
) -> None:
    """Each caption goes on the side of its node where it covers the least."""
    captioned = [item for item, look in looks.items() if look.caption and scene.shapes[item].kind != "card"]
    ways = (
        [scene.route(scene.edges[i], scene.looks[i].plain) for i in edges]
        if captioned and len(edges) < _CROWD
        else []
    )
    taken: list[QRectF] = []
    painter.setFont(theme.font(12))
    for item in captioned:
        look, node = looks[item], scene.areas[item]
        width = theme.metrics(12).horizontalAdvance(look.caption) + 18
        dx, dy = (node.width() + width) / 2 + 12, node.height() / 2 + 19
        places = [
            QRectF(-width / 2, -11, width, 22).translated(node.center() + QPointF(*shift))
            for shift in ((0, dy), (dx, 0), (-dx, 0), (0, -dy))
        ]

        def clutter(box: QRectF) -> int:
            diagonals = QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())
            crossed = sum(
                any(w.line.intersects(d)[0] == QLineF.IntersectionType.BoundedIntersection for d in diagonals)
                for w in ways
            )
            return crossed + 5 * (len(scene.items_in(box)) + sum(map(box.intersects, taken)))

        taken.append(min(places, key=clutter))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colours.colours.get(f"{look.tone}_soft", colours["track"]))
        painter.drawRoundedRect(taken[-1], 11, 11)
        painter.setPen(colours.colours.get(f"{look.tone}_ink", colours["muted"]))
        painter.drawText(taken[-1], CENTRE, look.caption)


def legend_rows(entries: Sequence[tuple[EdgeLook | NodeLook, str]], width: float) -> list[QRectF]:
    """Where each entry of a legend goes, relative to its top left corner."""
    places, x, y = list[QRectF](), 0.0, 0.0
    for _, text in entries:
        size = 54 + theme.metrics(12).horizontalAdvance(text)
        if x and x + size > width:
            x, y = 0, y + 22
        places.append(QRectF(x + 12, y + 6, size, 22))
        x += size
    return places


def paint_legend(
    painter: QPainter,
    colours: Theme,
    entries: Sequence[tuple[EdgeLook | NodeLook, str]],
    corner: QPointF,
    width: float,
) -> None:
    """`corner` is its bottom left."""
    places = legend_rows(entries, width - 12)
    if not places:
        return
    frame = QRectF(0, 0, max(place.right() for place in places) - 4, places[-1].bottom() + 6)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(corner.x(), corner.y() - frame.height())
    painter.setPen(colours["hairline"])
    painter.setBrush(colours["surface"])
    painter.drawRoundedRect(frame, 7, 7)
    painter.setFont(theme.font(12))
    for (look, text), place in zip(entries, places, strict=True):
        x, y = place.left(), place.center().y()
        if isinstance(look, EdgeLook):
            painter.setPen(pen(colours, look.tone, look.width, look.dash))
            painter.drawLine(QLineF(x, y, x + 29, y))
        else:
            painter.setPen(pen(colours, look.border, look.width, look.dash))
            painter.setBrush(colours[look.fill])
            painter.drawRoundedRect(QRectF(x, y - 7, 29, 14), 7, 7)
        painter.setPen(colours["text"])
        painter.drawText(place.adjusted(37, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)
    painter.restore()
