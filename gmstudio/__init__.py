"""Probabilistic graphical models that show why. This import loads neither Qt nor Numba."""

from gmstudio.formats.cases import read_cases
from gmstudio.formats.registry import load, load_evidence, load_project, save
from gmstudio.graph.junction import JunctionTree, junction_tree
from gmstudio.graph.separation import Verdict, separated_from, separation
from gmstudio.graph.separators import minimal_separators
from gmstudio.graph.statements import implied_independences, local_markov, markov_blanket
from gmstudio.inference.engine import Engine
from gmstudio.inference.hugin import Propagation
from gmstudio.inference.information import mutual_information
from gmstudio.inference.results import Beliefs, Joint
from gmstudio.learning import fit, learn_structure
from gmstudio.model.base import Model
from gmstudio.model.bayesnet import BayesNet
from gmstudio.model.errors import Error, FormatError, ImpossibleEvidence, ModelError, TooLarge
from gmstudio.model.factor import Factor
from gmstudio.model.noisymax import NoisyMax
from gmstudio.model.project import Claim, Project
from gmstudio.model.undirected import FactorGraph, MarkovNet
from gmstudio.model.variable import Variable

__all__ = [
    "BayesNet",
    "Beliefs",
    "Claim",
    "Engine",
    "Error",
    "Factor",
    "FactorGraph",
    "FormatError",
    "ImpossibleEvidence",
    "Joint",
    "JunctionTree",
    "MarkovNet",
    "Model",
    "ModelError",
    "NoisyMax",
    "Project",
    "Propagation",
    "TooLarge",
    "Variable",
    "Verdict",
    "fit",
    "implied_independences",
    "junction_tree",
    "learn_structure",
    "load",
    "load_evidence",
    "load_project",
    "local_markov",
    "markov_blanket",
    "minimal_separators",
    "mutual_information",
    "read_cases",
    "save",
    "separated_from",
    "separation",
]
