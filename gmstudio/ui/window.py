"""The main window, which only puts the parts together."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from gmstudio.model.project import Project
from gmstudio.ui.menus import Menus
from gmstudio.ui.statusbar import StatusBar
from gmstudio.ui.tabs import Tabs
from gmstudio.ui.topbar import TopBar
from gmstudio.ui.widgets.layouts import column


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.tabs = Tabs()
        self.menus = Menus(self.menuBar(), self.tabs)
        self.top, self.status, body = TopBar(self.menus), StatusBar(self.tabs), QWidget()
        column(self.top, self.tabs, on=body, gap=0)
        self.setCentralWidget(body)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.tabs.changed.connect(self._retitle)
        self.tabs.add(Project())
        self.resize(self.screen().availableSize().boundedTo(QSize(1400, 860)))
        if geometry := QSettings().value("geometry"):
            self.restoreGeometry(geometry)

    def _retitle(self) -> None:
        document = self.tabs.current.document
        self.setWindowTitle(f"{document.name.replace('[*]', '[*][*]')}[*] – gmstudio")
        self.setWindowModified(document.modified)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.tabs.open(Path(url.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.tabs.current.canvas.setFocus()  # which commits whatever is being typed
        if not all(self.tabs.may_close(workspace) for workspace in self.tabs.workspaces):
            event.ignore()
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.tabs.worker.drop()
        for workspace in self.tabs.workspaces:
            workspace.stop()
