"""`gmstudio render`: a figure of a model, with no display."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from gmstudio.cli.check import split_names
from gmstudio.cli.query import parse_findings
from gmstudio.formats import csv_files
from gmstudio.formats.registry import load_project
from gmstudio.inference.engine import Engine
from gmstudio.model.base import Model
from gmstudio.model.project import Claim
from gmstudio.model.variable import repeated


@click.command()
@click.argument("file", type=Path)
@click.argument("out", type=Path)
@click.option("--lens", metavar="TITLE", help="A lens of the window: beliefs, independence, junction-tree, …")
@click.option("--evidence", "-e", "findings", multiple=True, metavar="VAR=STATE", help="Observe a state.")
@click.option("--fresh", is_flag=True, help="Ignore the findings that are saved in FILE.")
@click.option("-x", multiple=True, metavar="VAR", help="X of a question of independence.")
@click.option("-y", multiple=True, metavar="VAR", help="Y of that question.")
@click.option("--given", "-g", multiple=True, metavar="VAR", help="What it is given, besides the findings.")
@click.option("--step", type=click.IntRange(min=1), help="Draw this step of a derivation, not the last.")
@click.option("--all-steps", is_flag=True, help="Write a derivation as a PDF with a page a step.")
@click.option("--compact", is_flag=True, help="Draw names without bars.")
@click.option("--no-notes", is_flag=True, help="Leave out the notes on the canvas.")
@click.option("--scale", type=click.FloatRange(0.05, 16), default=2.0, show_default=True, help="For PNG.")
@click.option("--tables", is_flag=True, help="For CSV: write the tables, not the beliefs.")
def render(
    file: Path,
    out: Path,
    lens: str | None,
    findings: tuple[str, ...],
    fresh: bool,
    x: tuple[str, ...],
    y: tuple[str, ...],
    given: tuple[str, ...],
    step: int | None,
    all_steps: bool,
    compact: bool,
    no_notes: bool,
    scale: float,
    tables: bool,
) -> None:
    """Draw what a lens shows, with no display.

    OUT ends in .pdf, .svg, .png, .tex (a whole document) or .tikz (a picture to include); or in .csv, for
    the beliefs as numbers.
    """
    ending = out.suffix.lower()
    if all_steps and (step or ending != ".pdf"):
        raise click.UsageError("--all-steps writes a .pdf, and cannot go with --step")
    if tables and ending != ".csv":
        raise click.UsageError("--tables writes a .csv")
    project = load_project(file)
    evidence = {**({} if fresh else project.evidence), **parse_findings(project.model, findings)}
    project = replace(project, evidence=evidence, notes=() if no_notes else project.notes)
    if tables:
        csv_files.write_tables(project, list(project.model.factors), out)
        return
    if ending == ".csv":
        beliefs = Engine(
            project.model.intervene(project.interventions) if project.interventions else project.model
        ).beliefs(evidence)
        csv_files.write_beliefs(project, beliefs, out)
        return
    try:
        from gmstudio.ui.export import headless
    except ImportError as error:
        raise click.ClickException(
            f"Qt cannot start: {error}. `gmstudio open` lists what it needs."
        ) from None

    observed = [name for name, finding in evidence.items() if isinstance(finding, str)]
    question = _question(project.model, x, y, given, observed)
    typed = lens or ("independence" if question else "junction" if step or all_steps else "")
    title = headless.lens_called(typed).title if typed else project.lens
    if question and title != "Independence":
        raise click.UsageError("-x, -y and --given belong to the Independence lens")
    if title == "Independence" and not question and project.claims:
        question = project.claims[0]
    headless.render(
        replace(project, lens=title),
        file,
        out,
        question=question,
        step=step,
        all_steps=all_steps,
        compact=compact,
        scale=scale,
    )


def _question(
    model: Model, x: tuple[str, ...], y: tuple[str, ...], given: tuple[str, ...], observed: list[str]
) -> Claim | None:
    if not x:
        if y or given:
            raise click.UsageError("-y and --given need -x")
        return None
    x, y, given = (model.graph.known(split_names(model, words)) for words in (x, y, given))
    if (name := repeated(x + y + given)) is not None:
        raise click.UsageError(f"{name} can be in only one of -x, -y and --given")
    return Claim(x, y, given + tuple(name for name in observed if name not in x + y + given))
