"""How long work reports where it is, and learns that it should stop."""

from __future__ import annotations

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Called now and then with the current stage and the fraction done. It cancels the work by raising."""


def unwatched(stage: str, fraction: float | None) -> None:
    """The `Progress` of work that nobody is watching."""
