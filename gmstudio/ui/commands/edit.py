"""The Edit menu."""

from __future__ import annotations

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from gmstudio.formats import gmproj
from gmstudio.model import edits
from gmstudio.model.errors import Error
from gmstudio.model.project import Point, Project
from gmstudio.session.document import Selection
from gmstudio.ui.canvas.gestures import selection_of
from gmstudio.ui.commands.command import Command, Key, Menu
from gmstudio.ui.tabs import Tabs

_MIME = "application/x-gmstudio-project"


def _selection(tabs: Tabs) -> Selection:
    return tabs.current.document.selection


def _has_items(tabs: Tabs) -> bool:
    return bool(_selection(tabs).nodes or _selection(tabs).notes)


def _fragment(tabs: Tabs) -> Project | None:
    try:
        return edits.fragment(
            tabs.current.document.project, set(_selection(tabs).nodes), _selection(tabs).notes
        )
    except Error as error:
        tabs.current.bench.complain(error)
        return None


def _copy(tabs: Tabs) -> bool:
    if tabs.current.table.view.hasFocus():
        tabs.current.table.view.copy()
        return False
    if piece := _fragment(tabs):
        data = QMimeData()
        data.setData(_MIME, gmproj.write(piece))
        data.setText("\n".join([*_selection(tabs).nodes, *(note.text for note in piece.notes)]))
        QGuiApplication.clipboard().setMimeData(data)
    return piece is not None


def _delete(tabs: Tabs, label: str = "Delete") -> None:
    chosen = _selection(tabs)
    tabs.current.document.apply(
        label, lambda p: edits.delete(p, set(chosen.nodes), chosen.edges, chosen.notes), select=Selection()
    )


def _cut(tabs: Tabs) -> None:
    if _copy(tabs):
        _delete(tabs, "Cut")


def _paste(tabs: Tabs) -> None:
    data, workspace = QGuiApplication.clipboard().mimeData(), tabs.current
    if workspace.table.view.hasFocus():
        workspace.table.view.paste()
    elif not data or not data.hasFormat(_MIME):
        workspace.bench.complain(
            "The clipboard holds no nodes. To paste numbers, click a cell of the table first."
        )
    else:
        try:
            piece = gmproj.read(bytes(data.data(_MIME).data()))
        except Error as error:
            workspace.bench.complain(error)
            return
        points = [*piece.positions.values(), *(note.position for note in piece.notes)]
        x, y = workspace.canvas.in_project(workspace.canvas.free_spot())
        middle = [(min(axis) + max(axis)) / 2 for axis in zip(*points, strict=True)] or [x, y]
        _insert(tabs, "Paste", piece, workspace.canvas.snapped((x - middle[0], y - middle[1])))


def _duplicate(tabs: Tabs) -> None:
    if piece := _fragment(tabs):
        _insert(tabs, "Duplicate", piece, (40, 40))


def _insert(tabs: Tabs, label: str, piece: Project, shift: Point) -> None:
    document, before = tabs.current.document, tabs.current.document.project
    if document.apply(label, lambda project: edits.paste(project, piece, shift)):
        nodes = tuple(
            node for node in document.project.model.diagram.nodes if node not in before.model.diagram.links
        )
        document.select(
            Selection(nodes, notes=frozenset(range(len(before.notes), len(document.project.notes))))
        )


def _select_all(tabs: Tabs) -> None:
    tabs.current.document.select(selection_of(tabs.current.canvas.scene.items))


def _single(tabs: Tabs) -> str | int | None:
    items = tabs.current.canvas.selected_items()
    return items[0] if len(items) == 1 else None


def _rename(tabs: Tabs) -> None:
    if (item := _single(tabs)) is not None:
        tabs.current.canvas.edit_text(item)


MENU = Menu(
    "&Edit",
    [
        Command(
            "Undo",
            lambda tabs: tabs.current.document.history.undo(),
            [Key.Undo],
            lambda tabs: tabs.current.document.history.canUndo(),
            wording=lambda tabs: f"Undo {tabs.current.document.history.undoText()}".strip(),
        ),
        Command(
            "Redo",
            lambda tabs: tabs.current.document.history.redo(),
            ["Ctrl+Shift+Z", "Ctrl+Y"],
            lambda tabs: tabs.current.document.history.canRedo(),
            wording=lambda tabs: f"Redo {tabs.current.document.history.redoText()}".strip(),
        ),
        None,
        Command("Cut", _cut, [Key.Cut], _has_items, on_canvas=True),
        Command("Copy", _copy, [Key.Copy], _has_items, on_canvas=True),
        Command("Paste", _paste, [Key.Paste], on_canvas=True),
        Command("Duplicate", _duplicate, ["Ctrl+D"], _has_items, on_canvas=True),
        Command("Delete", _delete, [Key.Delete, "Backspace"], _selection, on_canvas=True),
        Command("Rename", _rename, ["F2"], lambda tabs: _single(tabs) is not None, on_canvas=True),
        None,
        Command("Select all", _select_all, [Key.SelectAll]),
    ],
)
