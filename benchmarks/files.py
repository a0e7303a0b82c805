"""Opening the five largest public networks, beside pyAgrum."""

from __future__ import annotations

from functools import partial

import pyagrum as gum

import gmstudio as gm
from benchmarks.common import heading, ms, networks, report, seconds, times

LARGEST = "diabetes barley pathfinder munin munin2"


def run(short: bool) -> None:
    heading("Opening a BIF file", "Network", "Size, MB", "gmstudio, ms", "pyAgrum, ms", "Ratio")
    for name, path in networks("alarm" if short else LARGEST).items():
        ours, theirs = (seconds(partial(load, str(path)), 9) for load in (gm.load, gum.loadBN))
        report(name, f"{path.stat().st_size / 1e6:.1f}", ms(ours), ms(theirs), times(theirs / ours))
