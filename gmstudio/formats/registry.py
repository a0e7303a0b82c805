"""The one list of formats, behind the window, `gm.load`, `gm.save` and the command line."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gmstudio.formats import bif, gmproj, uai
from gmstudio.formats.files import PathLike, naming, read_bytes, write_bytes
from gmstudio.model.base import Model
from gmstudio.model.errors import FormatError
from gmstudio.model.project import Project
from gmstudio.model.words import listed


@dataclass(frozen=True)
class Format:
    name: str
    extensions: tuple[str, ...]
    recognises: Callable[[bytes], bool]
    """Given the start of a file."""
    read: Callable[[bytes], Project]
    write: Callable[[Project], bytes] | None = None
    losses: Callable[[Project], list[str]] = lambda project: []
    """What of the model itself the format would lose or rename."""
    keeps: frozenset[str] = frozenset()
    """Which of the `_EXTRAS` it can hold."""


_EXTRAS: dict[str, Callable[[Project], object]] = {
    "positions": lambda project: project.positions,
    "descriptions": lambda project: any(v.description for v in project.model.variables.values()),
    "labels": lambda project: any(v.label for v in project.model.variables.values()),
    "causal roles": lambda project: any(v.role for v in project.model.variables.values()),
    "interventions": lambda project: project.interventions,
    "scenarios": lambda project: project.scenarios,
    "counts of cases": lambda project: project.counts,
    "confidence in arrows": lambda project: project.confidence,
    "findings": lambda project: project.evidence,
    "notes": lambda project: project.notes,
    "pinned claims": lambda project: project.claims,
    "unfinished rows": lambda project: project.drafts,
}

PROJECT = Format(
    "gmstudio project", (".gmproj",), gmproj.recognises, gmproj.read, gmproj.write, keeps=frozenset(_EXTRAS)
)
FORMATS = (
    PROJECT,
    Format("UAI", (".uai",), uai.recognises, uai.read, uai.write, uai.losses),
    Format("BIF", (".bif",), bif.recognises, bif.read),
)


def by_extension(path: PathLike) -> Format | None:
    name = Path(path).name.lower().removesuffix(".gz")
    return next((format for format in FORMATS if name.endswith(format.extensions)), None)


def read(path: PathLike) -> tuple[Project, Format]:
    """The content decides the format; the extension only does when the content is not recognised."""
    with naming(path):
        data = read_bytes(path)
        if not data.strip():
            raise FormatError("the file is empty")
        head = data[:65536].replace(b"\0", b"").removeprefix(b"\xff\xfe").removeprefix(b"\xfe\xff")
        format = next((format for format in FORMATS if format.recognises(head)), None) or by_extension(path)
        if format is None:
            raise FormatError(
                f"it is not in a format that gmstudio reads ({listed((f.name for f in FORMATS), 12, 'or')})"
            )
        return format.read(data), format


def load_project(path: PathLike) -> Project:
    """A model with its positions, findings and whatever else its file holds."""
    return read(path)[0]


def load(path: PathLike) -> Model:
    """The model in a file of any format that gmstudio reads, gzipped or not."""
    return load_project(path).model


def load_evidence(path: PathLike, model: Model) -> dict[str, str]:
    """The findings in a UAI evidence file."""
    with naming(path):
        return uai.read_evidence(read_bytes(path), model)


def losses(project: Project, format: Format) -> list[str]:
    """What writing in this format would lose or rename."""
    return format.losses(project) + [
        what for what, has in _EXTRAS.items() if has(project) and what not in format.keeps
    ]


def save(content: Model | Project, path: PathLike) -> None:
    """Write a model or a project, atomically, in the format that the extension names."""
    with naming(path):
        format = by_extension(path)
        if format is None or format.write is None:
            known = [format.extensions[0] for format in FORMATS if format.write]
            raise FormatError(f"the name must end in {listed(known, 12, 'or')}")
        write_bytes(path, format.write(content if isinstance(content, Project) else Project(content)))
