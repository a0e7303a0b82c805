"""Sequences of observations, as people type them and as the recursions need them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gmstudio.model.errors import ModelError
from gmstudio.model.words import listed

Observations = str | Sequence[str | float | None] | NDArray[np.generic]
"""Text, symbols, symbol indices or numbers. `None`, "?", -1 (among indices) and NaN are missing."""

Encoded = NDArray[np.intp] | NDArray[np.float64]
"""Symbol indices with -1 for missing, or numbers with NaN for missing."""

MISSING = {"", "?", "na", "nan", "n/a", "-", "."}
_EMPTY_CELLS = re.compile(r"([,;])(?:[ \t]*\1)+[ \t]*(\S?)")


@dataclass(frozen=True)
class Series:
    """A sequence that is kept with a project. It stays text, so it outlives changes to the alphabet."""

    name: str
    text: str


class UnknownSymbol(ModelError):
    pass


def _as_missing(run: re.Match[str]) -> str:
    """An empty cell between two observations is a step, as in `yes,,no`. At the end of a line it is padding."""
    gap, after = run.groups()
    return f"{gap} ?" * (run[0].count(gap) - 1) + f"{gap} {after}" if after else run[0]


def words_of(text: str, symbols: Sequence[str] | None) -> list[str]:
    """Split at spaces, commas and semicolons. One-letter symbols may also be run together, as in ACGT."""
    if not {",", ";", "?"}.intersection("".join(symbols or ())):
        text = _EMPTY_CELLS.sub(_as_missing, text)
    if symbols is None:
        words = text.replace(";", " ").split()
        decimal_commas = (
            "," in text
            and len(words) > 1
            and all(re.fullmatch(r"[^,]*|[+-]?\d*,\d+([eE].*)?", w) for w in words)
        )
        return (
            [w.replace(",", ".") for w in words]
            if decimal_commas
            else " ".join(words).replace(",", " ").split()
        )
    inside = set("".join(symbols))
    gaps = "".join(gap for gap in " \xa0,;\t" if gap not in inside) + "\n\r"
    words = [
        word
        for part in text.translate(dict.fromkeys(map(ord, gaps), "\n")).split("\n")
        if (word := part.strip())
    ]
    if all(len(symbol) == 1 for symbol in symbols):
        return [
            letter
            for word in words
            for letter in (
                ["?"] if len(word) > 1 and word.casefold() in MISSING - _spellable(inside) else word
            )
        ]
    return words


def _spellable(letters: set[str]) -> set[str]:
    folded = {letter.casefold() for letter in letters}
    return {word for word in MISSING if folded.issuperset(word)}


def encode(observations: Observations, symbols: Sequence[str] | None) -> Encoded:
    """For an alphabet, or with `None` for Gaussian emissions."""
    items = words_of(observations, symbols) if isinstance(observations, str) else observations
    if len(items) == 0:
        raise ModelError("The sequence is empty.")
    if isinstance(items, np.ma.MaskedArray):
        items = items.ravel().tolist() if items.size == len(items) else items.data
    if isinstance(items, np.ndarray) and items.dtype.kind in "iuf":
        if items.size != len(items):
            raise ModelError(f"A sequence has one observation a step, not shape {items.shape}.")
        if symbols is None and not np.isinf(items).any():
            return items.ravel().astype(np.float64, copy=False)
        if (
            symbols is not None
            and items.dtype.kind != "f"
            and items.min() >= -1
            and items.max() < len(symbols)
        ):
            return items.ravel().astype(np.intp, copy=False)
    cells = items.ravel().tolist() if isinstance(items, np.ndarray) else list(items)
    read = _number if symbols is None else _symbol_reader(symbols)
    try:
        codes = {cell: read(cell) for cell in set(cells)}
    except TypeError:
        raise ModelError("A sequence has one symbol or number a step.") from None
    if symbols is not None:
        _check_numerals(codes, symbols, isinstance(observations, np.ndarray))
    if None in codes.values():
        step, cell = next((step, cell) for step, cell in enumerate(cells, 1) if codes[cell] is None)
        wanted = "a finite number" if symbols is None else f"one of the symbols {listed(symbols, 12, 'or')}"
        raise UnknownSymbol(f"At position {step:,}, “{str(cell)[:40]}” is not {wanted}.")
    values = list(map(codes.__getitem__, cells))
    return np.array(values, np.float64) if symbols is None else np.array(values, np.intp)


def _check_numerals(codes: Mapping[object, object], symbols: Sequence[str], as_array: bool) -> None:
    """With a die's symbols, the number 1 could be the face “1” or the index of the face “2”."""
    for cell, code in codes.items():
        if not isinstance(cell, int | float | np.number) or (face := f"{cell:g}") not in symbols:
            continue
        if code is None or (not as_array and code != symbols.index(face)):
            raise ModelError(
                f"The number {face} could be a symbol or an index. Give symbols as text, "
                "or indices from 0 as a NumPy array."
            )


def _number(cell: object) -> float | None:
    if cell is None or (isinstance(cell, str) and cell.strip().casefold() in MISSING):
        return math.nan
    try:
        value = float(cell)  # type: ignore[arg-type]
    except ValueError:
        return None
    return None if math.isinf(value) else value


def _symbol_reader(symbols: Sequence[str]) -> Callable[[object], int | None]:
    """A declared symbol beats a marker of missing values; letter case counts only if it has to."""
    folded = [symbol.casefold() for symbol in symbols]
    loose = dict.fromkeys(MISSING, -1) | {
        name: i if folded.count(name) == 1 else None for i, name in enumerate(folded)
    }
    exact = {symbol: index for index, symbol in enumerate(symbols)}

    def read(cell: object) -> int | None:
        if isinstance(cell, str):
            return exact.get(cell, loose.get(cell.strip().casefold()))
        if cell is None or cell != cell:
            return -1
        whole = isinstance(cell, int | np.integer) or (isinstance(cell, float) and cell.is_integer())
        return int(cell) if whole and -1 <= int(cell) < len(symbols) else None  # type: ignore[call-overload]

    return read


def as_words(encoded: Encoded, symbols: Sequence[str] | None) -> list[str]:
    if symbols is None:
        return ["?" if math.isnan(value) else f"{value:.10g}" for value in encoded.tolist()]
    words: list[str] = np.array([*symbols, "?"], object)[encoded.astype(np.intp)].tolist()
    return words


def as_text(words: Sequence[str]) -> str:
    """Words in the form that `words_of` reads back."""
    distinct = "".join(set(words))
    return ("\n" if "," in distinct or ";" in distinct else ", " if " " in distinct else " ").join(words)


def alphabet_of(text: str) -> list[str] | None:
    """The symbols that a text seems to be written in; `None` if it seems to be measurements."""
    words = {word for word in words_of(text, None) if word.casefold() not in MISSING}
    if all(_number(word) is not None for word in words) and (
        len(words) > 10 or any("." in word for word in words)
    ):
        return None
    if "," in text or ";" in text:
        words = {word for word in words_of(text, ["a b"]) if word.casefold() not in MISSING}
    run_together = words and sum(map(len, words)) / len(words) > 15
    return sorted(
        set("".join(words)) - MISSING if run_together or len(text.split()) == len(words) == 1 else words
    )
