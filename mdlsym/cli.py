"""The command line: which commands there are, and how errors become exit codes."""

import sys
from typing import Annotated

import typer

from mdlsym import __version__
from mdlsym.commands import audit, check, derive, emit, estimate, predict, simulate
from mdlsym.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    audit.audit,
    check.check,
    derive.derive,
    emit.emit,
    predict.predict,
    simulate.simulate,
    estimate.estimate,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mdlsym {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Check derivations, audit a paper's equations and generate closed-form code."""


def main() -> None:
    """Run a command. Bad input exits with 2."""
    try:
        app()
    except InputError as error:
        from mdlsym.report.contents import visible

        print(f"error: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
