"""The File menu."""

from __future__ import annotations

from functools import partial

from gmstudio.formats import registry
from gmstudio.model.base import Model
from gmstudio.model.project import KINDS, Project
from gmstudio.model.words import listed
from gmstudio.ui.commands.command import Command, Key, Menu
from gmstudio.ui.resources import resource
from gmstudio.ui.tabs import Tabs, recent_files
from gmstudio.ui.widgets import dialogs


def _new(kind: type[Model], tabs: Tabs) -> None:
    tabs.add(Project(kind()))


def _open(tabs: Tabs) -> None:
    extensions = [extension for format in registry.FORMATS for extension in format.extensions]
    for path in dialogs.ask_open_paths(tabs, "Open", {"Models": [*extensions, ".gz"]}):
        tabs.open(path)


def _recent() -> list[Command]:
    commands = [
        Command(f"{path.name}  –  {path.parent}", partial(Tabs.open, path=path)) for path in recent_files()
    ]
    return commands or [Command("None yet", lambda _: None, enabled=lambda _: False)]


def _examples() -> list[Command]:
    paths = sorted(resource("examples").glob("*.gmproj"))
    return [
        Command(path.stem.replace("-", " ").capitalize(), partial(Tabs.open, path=path)) for path in paths
    ]


def _export_model(tabs: Tabs) -> None:
    bench, project = tabs.current.bench, tabs.current.bench.project
    kinds = {f.name: f.extensions[0] for f in registry.FORMATS if f.write and f is not registry.PROJECT}
    path = dialogs.ask_save_path(tabs, "Export model", bench.document.name, kinds)
    if not path or not (format := registry.by_extension(path)):
        return
    lost = registry.losses(project, format)
    if not lost or dialogs.ask(
        tabs,
        f"{format.name} cannot hold everything.",
        f"It would lose {listed(lost, 12)}.",
        ["Export anyway"],
    ):
        bench.export(path, lambda _: registry.save(project, path))


MENU = Menu(
    "&File",
    [
        Menu(
            "New",
            [
                Command(f"New {kind.kind}", partial(_new, kind), [Key.New] if kind is KINDS[0] else [])
                for kind in KINDS
            ],
        ),
        Command("Open…", _open, [Key.Open]),
        Menu("Open recent", _recent),
        Menu("Open an example", _examples),
        None,
        Command("Save", lambda tabs: tabs.save(tabs.current), [Key.Save]),
        Command("Save as…", lambda tabs: tabs.save(tabs.current, choose_name=True), ["Ctrl+Shift+S"]),
        Command("Export model…", _export_model),
        None,
        Command("Close tab", lambda tabs: tabs.close_tab(tabs.current), ["Ctrl+W"]),
        Command("Quit", lambda tabs: tabs.window().close(), ["Ctrl+Q"]),
    ],
)
