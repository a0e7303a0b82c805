"""Cases drawn from the enumerated joint of a small model."""

import numpy as np

from gmstudio.learning import Cases
from tests.models import distribution


def drawn(model, count, seed=0, missing=0.0, hidden=()):
    """Columns of state names, with `None` where a value is missing."""
    rng, joint = np.random.default_rng(seed), distribution(model)
    states = np.unravel_index(rng.choice(joint.size, count, p=joint.ravel()), joint.shape)
    return {
        name: [None if rng.random() < missing else variable.states[s] for s in column]
        for (name, variable), column in zip(model.variables.items(), states, strict=True)
        if name not in hidden
    }


def sample(model, count, **options):
    return Cases.of(drawn(model, count, **options))


def findings(columns):
    rows = zip(*columns.values(), strict=True)
    return [{name: cell for name, cell in zip(columns, row, strict=True) if cell} for row in rows]


def write(path, columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(cell or "?" for cell in row) + "\n" for row in rows), encoding="utf-8")
    return path
