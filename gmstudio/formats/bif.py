"""The Bayesian Interchange Format, in the dialects of bnlearn, JavaBayes and aGrUM.

Blocks and statements are found with regular expressions, so that the rows of a table, which are nearly
all of a large file, can be read in bulk.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from gmstudio.formats.tables import conditional_table, row_name
from gmstudio.formats.text import decode, excerpt, line_at, numbers
from gmstudio.model.bayesnet import BayesNet
from gmstudio.model.errors import Error, FormatError
from gmstudio.model.factor import Array, Factor, check_size
from gmstudio.model.project import Point, Project
from gmstudio.model.variable import Variable
from gmstudio.model.words import listed, suggestion

_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"{_QUOTED}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_NAME = re.compile(rf'{_QUOTED}|[^\s,|"]+')
_BLOCK = re.compile(
    r"^[ \t]*(?:(network|variable)\b|(probability)\b(?=\s*\())|(?<=\})[ \t]*(network|variable|probability)\b",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD = re.compile(rf'(?:[^{{}};"]++|{_QUOTED})*+(?=\{{)')
_PROPERTY = re.compile(rf'property\b((?:[^;\n"}}]++|{_QUOTED})*+);?', re.IGNORECASE)
_TYPE = re.compile(
    rf'type\s+discrete\s*\[\s*(\d{{1,9}})\s*\]\s*\{{((?:[^}}"]++|{_QUOTED})*+)\}}\s*;?', re.IGNORECASE
)
_NUMBERS = re.compile(r"(table|default)\b([^;{}]*+);", re.IGNORECASE)
_ROW = re.compile(rf'\(((?:[^)";]++|{_QUOTED})*+)\)([^;{{}}(]*+);\s*+')
_ROWS = re.compile(rf'(?:\((?:[^)";]++|{_QUOTED})*+\)[^;{{}}(]*+;\s*+)++')
_SPACE = re.compile(r"[\s;]*+")
_POSITION = re.compile(r"position\s*=?\s*\(\s*(-?\d+\.?\d*)\s*,\s*(-?\d+\.?\d*)\s*\)")


def recognises(head: bytes) -> bool:
    return bool(re.search(rb"(?im)^[^\w<]*(network|variable)\b[^{}<;]*\{", head.replace(b"\r", b"\n")))


@dataclass
class _Block:
    kind: str
    at: int
    names: list[str]
    properties: list[str] = field(default_factory=list)
    statements: list[re.Match[str]] = field(default_factory=list)


def read(data: bytes) -> Project:
    text = decode(data)
    if "//" in text or "/*" in text:
        text = _COMMENT.sub(lambda m: " " + "\n" * m[1].count("\n") if m[1] else m[0], text)
    blocks = list(_blocks(text))
    if not blocks:
        raise FormatError("there is no network, variable or probability block in it")
    variables: dict[str, Variable] = {}
    positions: dict[str, Point] = {}
    evidence: dict[str, str] = {}
    declared_at = {}
    for block in (block for block in blocks if block.kind == "variable"):
        with _placed(text, block.at):
            variable = _variable(block)
            if variables.setdefault(variable.name, variable) is not variable:
                raise FormatError(f"{variable.name} is declared twice")
            declared_at[variable.name] = block.at
            for words in block.properties:
                if position := _POSITION.match(words):
                    positions[variable.name] = float(position[1]), float(position[2])
                elif words.startswith("observed ") and (state := words[9:].strip(" =")) in variable.states:
                    evidence[variable.name] = state
    tables: dict[str, Factor] = {}
    families = [block for block in blocks if block.kind == "probability"]
    _refuse_noisy_max(text, families)
    for block in families:
        with _placed(text, block.at):
            table = _table(text, block, variables)
            if tables.setdefault(table.scope[-1], table) is not table:
                raise FormatError(f"{table.scope[-1]} has two probability blocks")
    if missing := [name for name in variables if name not in tables]:
        raise FormatError(
            f"there is no probability block for {listed(missing)}", line_at(text, declared_at[missing[0]])
        )
    title = next((" ".join(block.names) for block in blocks if block.kind == "network"), "")
    model = BayesNet(variables.values(), tables.values())
    return Project(model, positions, evidence=evidence, title="" if title == "unknown" else title)


@contextmanager
def _placed(text: str, position: int) -> Iterator[None]:
    """Give errors that know no line the line of this position."""
    try:
        yield
    except Error as error:
        if isinstance(error, FormatError) and error.line:
            raise
        raise FormatError(str(error), line_at(text, position)) from None


def _names(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] == '"' else name for name in _NAME.findall(text)]


def _blocks(text: str) -> Iterator[_Block]:
    position = 0
    # Free text may stand between blocks.
    while start := _BLOCK.search(text, position):
        kind = start[start.lastindex or 0].lower()
        head = _HEAD.match(text, start.end())
        if not head:
            raise FormatError(
                f"expected {{ after {excerpt(text[start.start() :][:80])}", line_at(text, start.end())
            )
        names = head[0].strip()
        block = _Block(
            kind, start.end(), _names(names[1:].removesuffix(")") if kind == "probability" else names)
        )
        patterns = {"network": [], "variable": [_TYPE], "probability": [_ROWS, _NUMBERS]}[kind]
        position = head.end() + 1
        while (space := _SPACE.match(text, position)) and not text.startswith("}", position := space.end()):
            statement = next(filter(None, (p.match(text, position) for p in [*patterns, _PROPERTY])), None)
            if statement is None:
                expected = {"variable": "type discrete [n] {…}", "probability": "a row or table ending in ;"}
                raise FormatError(
                    f"expected {expected.get(kind, 'a property')} or }} in the {kind} block of "
                    f"{block.names[0] if block.names else 'this file'}, found {excerpt(text[position : position + 80])}",
                    line_at(text, position),
                )
            if statement.re is _PROPERTY:
                words = statement[1].strip()
                block.properties.append(_names(words)[0] if re.fullmatch(_QUOTED, words) else words)
            else:
                block.statements.append(statement)
            position = statement.end()
        yield block


def _variable(block: _Block) -> Variable:
    if len(block.names) != 1 or len(block.statements) != 1:
        raise FormatError("a variable block needs one name (in quotes, if it has spaces) and one type")
    (name,), (declaration,) = block.names, block.statements
    states = _names(declaration[2])
    if len(states) != int(declaration[1]):
        raise FormatError(f"{name} is declared with {declaration[1]} states, but lists {len(states)}")
    description = next(
        (words[11:].lstrip(" =") for words in block.properties if words.startswith("description")), ""
    )
    return Variable(name, states, description)


def _refuse_noisy_max(text: str, families: list[_Block]) -> None:
    gates = [
        block for block in families if any(words.split() == ["function", "max"] for words in block.properties)
    ]
    if gates:
        raise FormatError(
            f"{listed(block.names[0] for block in gates if block.names)} use “property function max”, "
            "a noisy-MAX shorthand whose meaning is not documented",
            line_at(text, gates[0].at),
        )


def _table(text: str, block: _Block, variables: dict[str, Variable]) -> Factor:
    if not block.names:
        raise FormatError("a probability block needs a variable")
    for name in block.names:
        if name not in variables:
            raise FormatError(f"“{name}” is not a declared variable.{suggestion(name, variables)}")
    child, *parents = (variables[name] for name in block.names)
    shape, width = [len(parent.states) for parent in parents], len(child.states)
    check_size(f"The table of {child.name}", [*shape, width])
    rows = np.zeros((math.prod(shape), width))
    source = np.full(len(rows), -1)
    """For each row, where the statement that gave it begins."""
    default = None
    for statement in block.statements:
        if statement.re is _ROWS:
            _labelled_rows(text, statement, parents, child, rows, source)
        elif statement[1].lower() == "default":
            default = statement
        else:
            # In a `table` the child changes slowest.
            rows[:], source[:] = (
                _exactly(rows.size, text, statement, child).reshape(width, -1).T,
                statement.start(),
            )
    if default:
        rows[source < 0] = _exactly(width, text, default, child)
        source[source < 0] = default.start()
    if (source < 0).any():
        raise FormatError(
            f"there are no probabilities for {child.name}{row_name(parents, int(np.argmin(source)))}"
        )

    def line_of_row(row: int) -> int:
        run = _ROWS.match(text, int(source[row]))
        labelled = _ROW.finditer(text, *run.span()) if run else ()
        return line_at(
            text, next((m.start() for m in labelled if row in _row_numbers(m[1], parents)), source[row])
        )

    return conditional_table([*parents, child], rows, line_of_row)


def _exactly(count: int, text: str, statement: re.Match[str], child: Variable) -> Array:
    values = numbers(text, *statement.span(2))
    if len(values) != count:
        raise FormatError(
            f"{child.name} needs {count} numbers here, not {len(values)}", line_at(text, statement.start())
        )
    return values


def _labelled_rows(
    text: str, run: re.Match[str], parents: list[Variable], child: Variable, rows: Array, source: np.ndarray
) -> None:
    """Rows come in any order, so each goes where its label says."""
    labels, cells = zip(*_ROW.findall(text, *run.span()), strict=True)
    if len(labels) == len(rows) and (source < 0).all():
        # A whole table, spelt the usual way, is read in one go.
        usual = {", ".join(states): row for row, states in enumerate(product(*(p.states for p in parents)))}
        places = [usual.get(label, -1) for label in labels]
        try:
            if len(set(places) - {-1}) == len(rows):
                rows[places] = np.loadtxt(cells, delimiter=",", comments=None, ndmin=2).reshape(rows.shape)
                source[:] = run.start()
                return
        except ValueError:
            pass  # another spelling, or a mistake that the loop below will place
    for row in _ROW.finditer(text, *run.span()):
        with _placed(text, row.start()):
            places = _row_numbers(row[1], parents)
            if len(places) == 1 and source[places[0]] >= 0 and "*" not in run[0]:
                raise FormatError(f"the row of {child.name}{row_name(parents, places[0])} is given twice")
            rows[places], source[places] = _exactly(len(child.states), text, row, child), run.start()


def _row_numbers(label: str, parents: list[Variable]) -> list[int]:
    """The rows that a label names; * stands for every state."""
    states = _names(label)
    if len(states) != len(parents):
        raise FormatError(f"the label ({label.strip()}) needs one state for each of {len(parents)} parents")
    places = [0]
    for parent, state in zip(parents, states, strict=True):
        indices = (
            range(len(parent.states)) if state == "*" and "*" not in parent.states else [parent.index(state)]
        )
        places = [place * len(parent.states) + index for place in places for index in indices]
    return places
