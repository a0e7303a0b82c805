"""Edits: pure functions from project to project. One that cannot be made raises `ModelError`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from gmstudio.model.base import Model
from gmstudio.model.errors import ModelError
from gmstudio.model.project import Claim, Note, Point, Project
from gmstudio.model.structure import Edge
from gmstudio.model.variable import Finding, Variable
from gmstudio.model.words import unused_name


def with_model(project: Project, model: Model) -> Project:
    """Swap the model, dropping what belonged to nodes and tables that are gone or reshaped.

    Claims stay, so that one about a deleted variable is flagged rather than forgotten.
    """
    old, nodes = project.model, model.graph.links
    positions = project.positions
    if model.graph is not old.graph:
        positions = {name: at for name, at in positions.items() if name in nodes}
        for square in model.graph.squares:
            if square not in positions:
                positions[square] = _beside(
                    [positions[n] for n in model.factors[square].scope if n in positions]
                )
    return replace(
        project,
        model=model,
        positions=positions,
        evidence={name: finding for name, finding in project.evidence.items() if name in nodes},
        drafts={
            key: rows for key, rows in project.drafts.items() if model.factors.get(key) == old.factors[key]
        },
    )


def _beside(points: Sequence[Point]) -> Point:
    """Where a new square goes: amid its variables, or above its only one."""
    count = max(len(points), 1)
    return sum(x for x, _ in points) / count, sum(y for _, y in points) / count - (100 if count == 1 else 0)


def add_variable(project: Project, variable: Variable, at: Point) -> Project:
    return move(with_model(project, project.model.add_variable(variable)), {variable.name: at})


def move(project: Project, nodes: Mapping[str, Point], notes: Mapping[int, Point] | None = None) -> Project:
    moved = tuple(
        Note(note.text, (notes or {}).get(i, note.position)) for i, note in enumerate(project.notes)
    )
    return replace(project, positions={**project.positions, **nodes}, notes=moved)


def connect(project: Project, a: str, b: str) -> Project:
    return with_model(project, project.model.connect(a, b))


def rename(project: Project, old: str, new: str) -> Project:
    return _renamed(project, project.model.rename(old, new), {old: new})


def _renamed(project: Project, model: Model, names: Mapping[str, str]) -> Project:
    def each(old: Iterable[str]) -> tuple[str, ...]:
        return tuple(names.get(name, name) for name in old)

    keys = dict(zip(project.model.factors, model.factors, strict=True))
    return replace(
        project,
        model=model,
        positions={names.get(name, name): at for name, at in project.positions.items()},
        evidence={names.get(name, name): finding for name, finding in project.evidence.items()},
        claims=tuple(Claim(each(c.x), each(c.y), each(c.given), c.separated) for c in project.claims),
        drafts={keys[key]: rows for key, rows in project.drafts.items()},
    )


def delete(
    project: Project, nodes: Collection[str] = (), edges: Iterable[Edge] = (), notes: Collection[int] = ()
) -> Project:
    model = project.model.remove(nodes) if nodes else project.model
    for edge in sorted(edges):
        if edge.a not in nodes and edge.b not in nodes:
            model = model.disconnect(edge)
    kept = tuple(note for index, note in enumerate(project.notes) if index not in notes)
    return replace(with_model(project, model), notes=kept)


def set_states(project: Project, name: str, states: Sequence[str], sources: Sequence[int | None]) -> Project:
    """Change a variable's states (see `Model.with_states`). Its finding follows its state."""
    changed = with_model(project, project.model.with_states(name, states, sources))
    finding = project.evidence.get(name)
    if isinstance(finding, str):
        index = project.model.variables[name].index(finding)
        return observe(changed, name, states[sources.index(index)] if index in sources else None)
    if finding is not None:
        weights = tuple(0.0 if source is None else finding[source] for source in sources)
        return observe(changed, name, weights if any(weights) else None)
    return changed


def observe(project: Project, name: str, finding: Finding | None) -> Project:
    """Enter a finding, or with `None` retract it."""
    if finding is None:
        return replace(project, evidence={n: f for n, f in project.evidence.items() if n != name})
    weights = project.model.variable(name).likelihood(finding)
    return replace(
        project, evidence={**project.evidence, name: finding if isinstance(finding, str) else tuple(weights)}
    )


def write_note(project: Project, index: int | None, note: Note) -> Project:
    """Add a note, or replace the one at `index`. A note without text is no note."""
    notes = list(project.notes)
    place = slice(len(notes), None) if index is None else slice(index, index + 1)
    notes[place] = [note] if note.text.strip() else []
    return replace(project, notes=tuple(notes))


def fragment(project: Project, nodes: Collection[str], notes: Collection[int] = ()) -> Project:
    """The chosen nodes and notes as a project of their own, for the clipboard."""
    others = {node for node in project.model.graph.nodes if node not in nodes}
    unchosen = set(range(len(project.notes))) - set(notes)
    return replace(delete(project, others, notes=unchosen), claims=(), title="")


def paste(project: Project, piece: Project, shift: Point) -> Project:
    """Add a fragment, moved by `shift`. Its nodes are renamed where their names are taken."""
    if not piece.model.graph.nodes:
        piece = replace(piece, model=type(project.model)())
    if piece.model.kind != project.model.kind:
        raise ModelError(f"Part of a {piece.model.kind} cannot be pasted into a {project.model.kind}.")
    taken = {*project.model.graph.nodes, *piece.model.graph.nodes}
    names = {}
    for node in piece.model.graph.nodes:
        if node in project.model.graph.links:
            names[node] = unused_name(f"{node} ", taken, start=2)
            taken.add(names[node])
    piece = _renamed(piece, piece.model.renamed(names), names)
    model = project.model.joined(piece.model)
    keys = dict(zip(project.model.factors, model.factors, strict=False))

    def shifted(at: Point) -> Point:
        return at[0] + shift[0], at[1] + shift[1]

    return replace(
        project,
        model=model,
        positions={**project.positions, **{name: shifted(at) for name, at in piece.positions.items()}},
        notes=project.notes + tuple(Note(note.text, shifted(note.position)) for note in piece.notes),
        evidence={**project.evidence, **piece.evidence},
        drafts={keys[key]: rows for key, rows in project.drafts.items()} | dict(piece.drafts),
    )
