"""Keeps a document's beliefs up to date in the background."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from gmstudio.graph.progress import Progress
from gmstudio.inference.engine import Engine
from gmstudio.inference.results import Beliefs
from gmstudio.model.errors import Error
from gmstudio.model.project import Project
from gmstudio.session import warmup
from gmstudio.session.document import Document
from gmstudio.session.worker import Lane


@dataclass(frozen=True)
class Answer:
    project: Project
    beliefs: Beliefs
    priors: Beliefs
    """The beliefs before any evidence."""
    log_partition: float


class _Memory:
    """What one job leaves for the next: the plan, and the priors of the same numbers."""

    engine: Engine | None = None
    priors: Beliefs | None = None

    def answer(self, project: Project, progress: Progress) -> Answer:
        warmup.prepare(progress)
        model = project.model
        if self.engine and not model.decomposed.same_structure(self.engine.model.decomposed):
            self.engine = None  # give the old plan's memory back before the new one takes its own
        if not self.engine or self.engine.model is not model:
            self.priors = None
            self.engine = self.engine.with_model(model) if self.engine else Engine(model, progress=progress)
        if self.priors is None:
            self.priors = self.engine.beliefs(progress=progress)
        beliefs = (
            self.engine.beliefs(project.evidence, progress=progress) if project.evidence else self.priors
        )
        return Answer(project, beliefs, self.priors, self.engine.log_partition())


class Solver(QObject):
    """While `stale`, `answer` belongs to an earlier project. After an `error` there is no answer."""

    updated = Signal()

    def __init__(self, document: Document, lane: Lane) -> None:
        super().__init__(document)
        self.answer: Answer | None = None
        self.error: Error | None = None
        self._document, self._lane, self._memory = document, lane, _Memory()
        self._asked = document.project
        document.changed.connect(self._follow)
        self.solve()

    @property
    def stale(self) -> bool:
        return self._lane.wanted is not None

    def solve(self) -> None:
        self._asked, self.error = self._document.project, None
        self._lane.submit(
            "Propagating", partial(self._memory.answer, self._asked), self._answered, self._failed
        )
        self.updated.emit()

    def _follow(self) -> None:
        project = self._document.project
        if project.model is not self._asked.model or project.evidence != self._asked.evidence:
            self.solve()

    def _answered(self, answer: Answer) -> None:
        self.answer = answer
        self.updated.emit()

    def _failed(self, error: Error) -> None:
        self.answer, self.error = None, error
        self.updated.emit()
