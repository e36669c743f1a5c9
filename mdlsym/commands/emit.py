"""``mdlsym emit``: write a formula as code that is accurate over its domain."""

import re
from pathlib import Path
from typing import Annotated

import typer

from mdlsym.errors import InputError


def emit(
    latex: Annotated[str, typer.Argument(help="An expression in LaTeX, or 'y = expression'.")],
    where: Annotated[
        list[str] | None,
        typer.Option(help="A declaration, such as 'x > 0'. Repeatable; sets the argument order."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="numpy|c|matlab", help="The language: as --output implies, or numpy."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The function's name: f, or for MATLAB that of its file.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file.")
    ] = None,
    tests: Annotated[
        bool, typer.Option("--tests", help="Write a test file beside --output, as test_FILE.")
    ] = False,
) -> None:
    r"""Generate a NumPy, C or MATLAB function that stays accurate over the declared domain.

    Example: mdlsym emit '1 + \sqrt{e^{2T} - 1}' --where 'T > 0' --output start.py --tests
    """
    from mdlsym import codegen
    from mdlsym.api.deriving import as_reading
    from mdlsym.files import write_atomically

    if tests and not (output and re.fullmatch(r"[\w.-]+", output.name)):
        raise InputError("--tests needs an --output file, named with letters, digits, _, . or -")
    implied = {".py": "numpy", ".c": "c", ".m": "matlab"}.get(
        output.suffix.lower() if output else ""
    )
    target = target or implied or "numpy"
    suffix = codegen.printer_for(target).suffix
    if output and (implied or tests) and output.suffix.lower() != suffix:
        raise InputError(f"the {target} target needs a file name that ends in {suffix}")
    if output and output.suffix == ".m":
        if name not in (None, output.stem):
            raise InputError(f"MATLAB calls a function by its file's name; write to {name}.m")
        name = output.stem

    reading = as_reading(latex, where or [])
    emitted = codegen.emit(reading.tree, reading.scope, target=target, name=name or "f")
    if output is None:
        typer.echo(emitted.source, nl=False)
    else:
        files = {output: emitted.source}
        if tests:
            files[output.with_name(f"test_{output.stem}{suffix}")] = emitted.tests(output)
        for path, text in files.items():
            write_atomically(path, text)
            typer.echo(f"wrote {path}", err=True)
    if emitted.shortfall:
        typer.echo(f"warning: {emitted.shortfall}", err=True)
