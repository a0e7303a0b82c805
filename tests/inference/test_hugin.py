import math

import numpy as np
import pytest
from pytest import approx

import gmstudio as gm
from tests.models import binary_net, enumerated, grid, random_evidence, random_model


@pytest.mark.parametrize("seed", range(90))
def test_cliques_over_separators_is_the_joint_after_every_message(seed):
    model, rng = random_model(seed, size=7, zeros=0.3 * (seed % 2)), np.random.default_rng(seed)
    evidence, names = random_evidence(model, rng, soft=0.3, share=0.2), list(model.variables)
    order = rng.permutation(names).tolist()
    tree = gm.junction_tree(model, order, root=int(rng.integers(len(gm.junction_tree(model, order).cliques))))
    propagation, joint = gm.Propagation(tree, evidence), enumerated(model, evidence)
    for sent in rng.permutation(len(tree.messages) + 1).tolist():
        above = sum(propagation.clique(i, sent).spread(names) for i in range(len(tree.cliques)))
        below = sum(
            np.nan_to_num(propagation.separator(*edge, sent).spread(names), neginf=0) for edge in tree.edges
        )
        assert np.exp(above - below) == approx(joint)
    if joint.any():
        beliefs = gm.Engine(model).beliefs(evidence)
        for name in names:
            for clique in tree.holders[name]:
                assert propagation.marginal(name, clique) == approx(beliefs.row(name))


def test_a_message_shows_its_arithmetic():
    tree = gm.junction_tree(binary_net({"A": 0.3, "A B": [0.2, 0.9], "B C": [0.5, 0.1]}), list("ABC"), root=1)
    tables = gm.Propagation(tree, {"C": "1"}).message(0)
    assert tables.sender.values == approx(np.array([[0.56, 0.14], [0.03, 0.27]]))
    assert tables.separator_before.values == approx([1, 1])
    assert tables.separator_after.values == approx([0.59, 0.41])
    assert tables.receiver_before.values == approx(np.array([[0, 0.5], [0, 0.1]]))
    assert tables.receiver_after.values == approx(np.array([[0, 0.295], [0, 0.041]]))


def test_tables_hold_numbers_that_no_float_can():
    children = {f"C K{i}": [1e-20, 1e-20] for i in range(30)}
    tree = gm.junction_tree(binary_net({"C": 0.5, **children}))
    table = gm.Propagation(tree, {f"K{i}": "1" for i in range(30)}).clique(0)
    assert table.summed_to(()).logs == approx(-600 * math.log(10))


def test_a_huge_clique_is_refused_but_its_steps_are_not():
    tree = gm.junction_tree(grid(28), "min-degree")
    assert "width is" in tree.steps[tree.steps.span("Cliques")[-1]].sentence
    with pytest.raises(gm.TooLarge):
        gm.Propagation(tree).clique(max(range(len(tree.cliques)), key=tree.size))
