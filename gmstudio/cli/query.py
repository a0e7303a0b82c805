"""`gmstudio query`: beliefs under evidence."""

from __future__ import annotations

from collections.abc import Iterable

import click

from gmstudio.cli.check import split_names
from gmstudio.cli.output import json_option, print_json, print_table
from gmstudio.formats.registry import load_evidence, load_project
from gmstudio.inference.engine import Engine
from gmstudio.inference.oneoff import MEMORY_LIMIT
from gmstudio.model.base import Model
from gmstudio.model.errors import ModelError
from gmstudio.model.words import from_log


def parse_findings(model: Model, words: Iterable[str]) -> dict[str, str]:
    """VAR=STATE. Either side may itself hold an equals sign."""
    findings: dict[str, str] = {}
    for word in words:
        splits = [(word[:at].strip(), word[at + 1 :].strip()) for at, sign in enumerate(word) if sign == "="]
        if not splits:
            raise ModelError(f"“{word}” is not a finding; write it as VAR=STATE.")
        name, state = next((split for split in splits if split[0] in model.variables), splits[0])
        model.variable(name).index(state)
        if findings.setdefault(name, state) != state:
            raise ModelError(f"{name} cannot be both {findings[name]} and {state}.")
    return findings


@click.command()
@click.argument("file")
@click.option("--evidence", "-e", "findings", multiple=True, metavar="VAR=STATE", help="Observe a state.")
@click.option("--evidence-file", metavar="FILE", help="Read findings from a UAI evidence file.")
@click.option("--fresh", is_flag=True, help="Ignore the findings that are saved in FILE.")
@click.option("--target", "-t", "targets", multiple=True, metavar="VAR", help="Print only these variables.")
@click.option(
    "--memory",
    type=click.FloatRange(0, 1e6),
    default=MEMORY_LIMIT / 1e9,
    metavar="GB",
    show_default=True,
    help="Refuse a plan that needs more.",
)
@json_option
def query(
    file: str,
    findings: tuple[str, ...],
    evidence_file: str | None,
    fresh: bool,
    targets: tuple[str, ...],
    memory: float,
    as_json: bool,
) -> None:
    """Print beliefs, and the probability of the evidence."""
    project = load_project(file)
    model = project.model
    evidence = {
        **({} if fresh else project.evidence),
        **(load_evidence(evidence_file, model) if evidence_file else {}),
        **parse_findings(model, findings),
    }
    names = model.graph.known(split_names(model, targets)) or model.variables
    engine = Engine(model, int(memory * 1e9))
    beliefs = engine.beliefs(evidence)
    if as_json:
        logs = {"log_evidence": beliefs.log_evidence, "log_partition": engine.log_partition()}
        print_json(
            {"evidence": evidence, **logs, "exact": beliefs.exact, "beliefs": {n: beliefs[n] for n in names}}
        )
        return
    rows = [
        (
            name if index == 0 else "",
            state,
            f"{probability:.6f}" if not 0 < probability < 1e-6 else f"{probability:.2e}",
        )
        for name in names
        for index, (state, probability) in enumerate(beliefs[name].items())
    ]
    print_table(("Variable", "State", "Probability"), rows)
    click.echo(
        f"\nEvidence: {', '.join(f'{name} = {finding}' for name, finding in evidence.items()) or 'none'}"
    )
    click.echo(f"P(evidence) = {from_log(beliefs.log_evidence, 7)}")
    if not model.directed:
        click.echo(f"Z = {from_log(engine.log_partition(), 7)}")
