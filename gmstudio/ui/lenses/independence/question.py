"""The question being asked: X, Y and the given set."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from gmstudio.ui.panels.sets import SetsSection, Slot

X, Y, GIVEN = range(3)

_SLOTS = (
    Slot("Is", "X", "choose X", "accent", fills_first=True),
    Slot("independent of", "Y", "choose Y", "accent", fills_first=True),
    Slot("given", "the given set", "nothing", "given"),
)


def question_section(
    variables: Callable[[], Iterable[str]], heading: str = "Question", where: str = ""
) -> SetsSection:
    return SetsSection(heading, _SLOTS, variables, where)
