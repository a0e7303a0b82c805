"""Searches that follow a score: hill climbing with a tabu list, and the best tree (Chow and Liu, 1968)."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from gmstudio.graph.progress import Progress
from gmstudio.learning.cases import Data
from gmstudio.learning.search import SCORES, Arrows, Search, Step, Watch, edges_of
from gmstudio.model.factor import Array, check_size
from gmstudio.model.structure import Edge

_DECIMALS = 5
"""Gains are rounded, so that moves of equal worth tie exactly and the first is taken on any machine."""


class Scorer:
    """A score is a sum over families, so a move changes one or two terms; each is computed once."""

    def __init__(self, data: Data, imagined: float, penalty: float) -> None:
        starts = np.concatenate([[0], data.sizes.cumsum()])
        # Whole vector registers: a ragged end would cost as much as all the rest.
        indicators = np.zeros((len(data), -(-starts[-1] // 32) * 32), np.uint8)
        for first in range(0, len(data), 4096):
            batch = slice(first, first + 4096)
            np.put_along_axis(indicators[batch], data.codes[:, batch].T + starts[:-1], 1, axis=1)
        self._data = data
        self._arguments = (data.codes, indicators, data.sizes, starts, float(imagined), float(penalty))
        self._known: dict[tuple[int, bytes], Array] = {}

    @classmethod
    def of(cls, data: Data, search: Search) -> Scorer:
        return cls(data, search.prior, 0) if search.score == "bdeu" else cls(data, 0, math.log(len(data)) / 2)

    def gains(self, arrows: Arrows, child: int) -> Array:
        """What the score gains if the arrow from each variable into `child` is added, or else removed."""
        scores = self._scores(arrows, child)
        return np.round(scores - float(scores[child]), _DECIMALS)

    def all_gains(self, arrows: Arrows, progress: Progress) -> Array:
        gains = np.empty(arrows.shape)
        for child in range(len(arrows)):
            progress("Scoring pairs", child / len(arrows))
            gains[:, child] = self.gains(arrows, child)
        return gains

    def total(self, arrows: Arrows) -> float:
        return sum(float(self._scores(arrows, child)[child]) for child in range(len(arrows)))

    def _scores(self, arrows: Arrows, child: int) -> Array:
        from gmstudio.learning.score_kernel import family_scores

        parents = np.flatnonzero(arrows[:, child])
        key = child, parents.tobytes()
        if key not in self._known:
            shape = [*self._data.sizes[[*parents, child]].tolist(), self._arguments[1].shape[1] // 32]
            check_size(f"Scoring the parents of {self._data.variables[child].name}", shape)
            self._known[key] = family_scores(child, parents, *self._arguments)
        return self._known[key]


def hill_climb(data: Data, search: Search, progress: Progress, watch: Watch | None) -> Arrows:
    """Make the best move (add, remove or reverse an arrow) again and again, and return the best graph met.

    At a peak the best move leads down or across, and the tabu list keeps the next from undoing it.
    """
    names, scorer = list(data.position), Scorer.of(data, search)
    required, allowed = search.constraints(names)
    arrows, best = required.copy(), required.copy()
    gains, score = scorer.all_gains(arrows, progress), scorer.total(arrows)
    best_score, moves_since_best = score, 0
    tabu: deque[tuple[int, int]] = deque(maxlen=search.tabu)
    while moves_since_best <= 5 * search.tabu:
        progress(f"Climbing: {SCORES[search.score]} {best_score:,.0f}", None)
        moves = _moves(arrows, gains, required, allowed, search.limit(names))
        for a, b in tabu:
            for move in ((0, a, b), (0, b, a), (1, a, b), (1, b, a)):
                if score + moves[move] <= best_score + 1e-3:  # a move to a new best is never tabu
                    moves[move] = -np.inf
        reverse, a, b = map(int, np.unravel_index(moves.argmax(), moves.shape))
        if moves[reverse, a, b] == -np.inf:
            break
        verb = "Reverse" if reverse else "Remove" if arrows[a, b] else "Add"
        arrows[a, b], arrows[b, a] = not arrows[a, b], reverse
        gains[:, a], gains[:, b] = scorer.gains(arrows, a), scorer.gains(arrows, b)
        score += moves[reverse, a, b]
        tabu.append((a, b))
        moves_since_best += 1
        if score > best_score + 1e-3:
            best, best_score, moves_since_best = arrows.copy(), score, 0
        if watch:
            words = f"{verb} {names[a]} → {names[b]}: {SCORES[search.score]} {moves[reverse, a, b] + 0:+,.1f}"
            watch(Step(words, edges_of(arrows, names)))
    return best


def _moves(arrows: Arrows, gains: Array, required: Arrows, allowed: Arrows, limit: int) -> Array:
    """The gain of adding or removing a → b at [0, a, b], and of reversing it at [1, a, b]; -∞ if illegal."""
    from gmstudio.learning.score_kernel import paths

    reach = paths(arrows)
    welcome = allowed & ~arrows & (arrows.sum(0) < limit)
    removable = arrows & ~required
    moves = np.full((2, *arrows.shape), -np.inf)
    np.copyto(moves[0], gains, where=removable | (welcome & ~reach.T))
    a, b = np.nonzero(removable & welcome.T)
    # Reversing a → b closes a cycle if another child of a leads to b.
    detour = (arrows[a] & reach.T[b]).any(1)
    moves[1, a, b] = np.where(detour, -np.inf, (gains[a, b] + gains[b, a]).round(_DECIMALS - 1))
    return moves


def chow_liu(data: Data, search: Search, progress: Progress, watch: Watch | None) -> Arrows:
    """The tree of greatest likelihood: the spanning tree with the most mutual information on its edges."""
    import networkx as nx

    names = list(data.position)
    required, allowed = search.constraints(names)
    arrows = np.zeros_like(required)
    information = Scorer(data, 0, 0).all_gains(arrows, progress) / len(data)
    usable = allowed & np.isfinite(information) & (search.limit(names) > 0)
    usable = required | (usable & ~required.any(0))
    # Every weight is positive, so that the tree spans all it can, and a required arrow outweighs the rest.
    weights = np.where(usable, 1 + information.clip(0), 0)
    weights += required * weights.sum()
    if (usable == usable.T).all():
        tree = nx.maximum_spanning_tree(nx.from_numpy_array(weights))
        pairs = [pair for part in nx.connected_components(tree) for pair in nx.bfs_edges(tree, min(part))]
    else:
        pairs = list(nx.maximum_branching(nx.from_numpy_array(weights, create_using=nx.DiGraph)).edges)
    for a, b in sorted(pairs, key=lambda pair: -weights[pair]):
        arrows[a, b] = True
        if watch:
            words = f"Add {Edge(names[a], names[b])}: {information[a, b]:.3f} nats of mutual information"
            watch(Step(words, edges_of(arrows, names)))
    return arrows
