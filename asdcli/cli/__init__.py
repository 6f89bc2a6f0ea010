"""The Typer commands. Each imports what it needs when it runs, so that `--help` is quick."""

from typing import Annotated

import typer

from asdcli._util.startup import collect_less
from asdcli.cli.check import check
from asdcli.cli.compare import compare
from asdcli.cli.evaluate import evaluate
from asdcli.cli.example import example
from asdcli.cli.extract import extract
from asdcli.cli.help import PlainCommand, PlainGroup
from asdcli.cli.init import init
from asdcli.cli.lockbox import lockbox
from asdcli.cli.predict import predict
from asdcli.cli.study import study
from asdcli.cli.upgrade import upgrade
from asdcli.errors import reported

app = typer.Typer(
    cls=PlainGroup,
    help="Tell autism from typical development by resting-state connectivity. For research only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (predict, evaluate, init, example, check, extract, compare, lockbox, study, upgrade):
    app.command(cls=PlainCommand)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"asdcli {version('asdcli')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main() -> None:
    collect_less()
    with reported():
        app()
