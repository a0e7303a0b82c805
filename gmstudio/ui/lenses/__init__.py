"""One module or folder a lens. `LENSES` is the order in which the window offers them."""

from gmstudio.ui.lenses.beliefs.lens import BeliefsLens
from gmstudio.ui.lenses.data.lens import DataLens
from gmstudio.ui.lenses.independence.lens import IndependenceLens
from gmstudio.ui.lenses.junction.lens import JunctionLens
from gmstudio.ui.lenses.lens import Lens
from gmstudio.ui.lenses.sequence.lens import SequenceLens
from gmstudio.ui.lenses.transform.lens import TransformLens

LENSES: tuple[type[Lens], ...] = (
    BeliefsLens,
    IndependenceLens,
    JunctionLens,
    TransformLens,
    DataLens,
    SequenceLens,
)
