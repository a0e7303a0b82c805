"""The most probable explanation and approximate inference beside pyAgrum; approximation errors on hard problems."""

from __future__ import annotations

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum as gum

import gmstudio as gm
from benchmarks.beliefs import evidence_sets
from benchmarks.common import heading, ms, networks, report, seconds, times
from benchmarks.scale import banded


def _peer_mpe(network, evidence) -> dict[str, str]:
    engine = gum.LazyPropagation(network)
    engine.setEvidence(evidence)
    return engine.mpe().todict(withLabels=True)


def _checked_peer_mpe(engine: gm.Engine, network, evidence) -> float:
    """Its time counts only if its answer is a most probable explanation."""
    found = engine.log_evidence({**_peer_mpe(network, evidence), **evidence})
    if abs(found - engine.most_probable(evidence).log_probability) > 1e-4:
        raise ArithmeticError
    return seconds(partial(_peer_mpe, network, evidence))


def _peer_rounds(kind, network, evidence, most: int, epsilon: float) -> float:
    """Seconds for each iteration that it made."""
    engine = kind(network)
    engine.setEvidence(evidence)
    engine.setMaxIter(most)
    engine.setEpsilon(epsilon)
    engine.setMinEpsilonRate(0)
    engine.setMaxTime(4)
    return seconds(engine.makeInference, 1) / (
        1 if kind is gum.LoopyBeliefPropagation else engine.nbrIterations()
    )


def run(short: bool) -> None:
    heading("Other questions", "Work", "Network", "gmstudio, ms", "pyAgrum, ms", "Ratio")
    paths, folder = networks("hepar2" if short else "asia hepar2 water andes"), tempfile.TemporaryDirectory()
    if not short:
        paths["generated, 500 variables"] = Path(folder.name) / "generated.bif"
        gm.save(banded(500), paths["generated, 500 variables"])
    for name, path in paths.items():
        model, network = gm.load(path), gum.loadBN(str(path))
        evidence, engine, count = evidence_sets(model, 1)[0], gm.Engine(model), 200 if short else 1000
        tasks = {
            "most probable explanation": (
                partial(engine.most_probable, evidence),
                1,
                partial(_checked_peer_mpe, engine, network, evidence),
            ),
            "loopy propagation to 1e-8": (
                partial(gm.approximate, model, evidence),
                1,
                partial(_peer_rounds, gum.LoopyBeliefPropagation, network, evidence, 300, 1e-8),
            ),
            "likelihood weighting, a sample": (
                partial(gm.approximate, model, evidence, "weighting", samples=10 * count),
                10 * count,
                partial(_peer_rounds, gum.WeightedSampling, network, evidence, count, 0),
            ),
        }
        if all(factor.values.all() for factor in model.factors.values()):
            gibbs = partial(gm.approximate, model, evidence, "gibbs", samples=10 * count)
            tasks["Gibbs sampling, a sample"] = (
                gibbs,
                10 * count,
                partial(_peer_rounds, gum.GibbsSampling, network, evidence, count, 0),
            )
        for task, (work, per, peer) in tasks.items():
            work()
            ours = seconds(work) / per
            try:
                theirs = peer()
            except (gum.GumException, ArithmeticError) as error:
                report(
                    task,
                    name,
                    ms(ours),
                    "wrong answer" if isinstance(error, ArithmeticError) else "fails",
                    "",
                )
            else:
                report(task, name, ms(ours), ms(theirs), times(theirs / ours))
    folder.cleanup()

    heading(
        "Error against published marginals",
        "Problem",
        "Method",
        "Mean error",
        "Largest error",
        "Its own verdict",
    )
    for name in ("grids-15", "linkage-16") if "GMSTUDIO_CORPUS" in os.environ and not short else ():
        path = Path(os.environ["GMSTUDIO_CORPUS"]) / "corpus" / "uai" / f"{name}.uai"
        model = gm.load(path)
        published = np.array(path.with_suffix(".uai.MAR").read_text().split()[2:], float)
        published = np.delete(published, np.cumsum([0, *(size + 1 for size in model.sizes.values())])[:-1])
        for method in ("exact", "loopy", "gibbs"):
            try:
                beliefs = (
                    gm.Engine(model).beliefs() if method == "exact" else gm.approximate(model, method=method)
                )
            except gm.ModelError:
                report(name, method, "", "", "refused as unsound")
                continue
            errors = np.abs(np.concatenate([beliefs.row(variable) for variable in beliefs]) - published)
            verdict = "" if beliefs.exact else "did not converge" if beliefs.diagnosis.doubts else "converged"
            report(name, method, f"{errors.mean():.2g}", f"{errors.max():.2g}", verdict)
