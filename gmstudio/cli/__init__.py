"""The command line. With no subcommand it opens the window."""

from __future__ import annotations

import sys

import click

from gmstudio.cli.check import check
from gmstudio.cli.convert import convert
from gmstudio.cli.decode import decode
from gmstudio.cli.learn import learn
from gmstudio.cli.query import query
from gmstudio.cli.render import render
from gmstudio.cli.sample import sample
from gmstudio.cli.window import window
from gmstudio.model.errors import Error


class _WindowByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0] not in self.commands and not args[0].startswith("-")):
            args = ["open", *args]
        return super().parse_args(ctx, args)


@click.group(
    cls=_WindowByDefault,
    commands=[window, query, check, convert, render, decode, learn, sample],
    subcommand_metavar="[FILE]... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gmstudio")
def cli() -> None:
    """A studio for probabilistic graphical models. With no command, it opens the window on the FILEs."""


def main(args: list[str] | None = None) -> None:
    """Bad input ends with status 2 and one line on standard error."""
    try:
        sys.exit(cli.main(args, prog_name="gmstudio", standalone_mode=False) or 0)
    except (Error, click.ClickException) as error:
        click.echo(
            f"gmstudio: {error.format_message() if isinstance(error, click.ClickException) else error}",
            err=True,
        )
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
