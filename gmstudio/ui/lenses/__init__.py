"""One module or folder a lens. `LENSES` is the order in which the window offers them."""

from gmstudio.ui.lenses.beliefs.lens import BeliefsLens
from gmstudio.ui.lenses.data.lens import DataLens
from gmstudio.ui.lenses.independence.lens import IndependenceLens
from gmstudio.ui.lenses.junction.lens import JunctionLens
from gmstudio.ui.lenses.lens import Lens

LENSES: tuple[type[Lens], ...] = (BeliefsLens, IndependenceLens, JunctionLens, DataLens)
