"""``mdlsym emit``: write a formula as code that is accurate over its domain."""

import re
from pathlib import Path
from typing import Annotated

import typer

from mdlsym.errors import InputError


def emit(
    latex: Annotated[
        list[str],
        typer.Argument(
            help="An expression in LaTeX, or 'y = expression'. Several share one function."
        ),
    ],
    where: Annotated[
        list[str] | None,
        typer.Option(help="A declaration, such as 'x > 0'. Repeatable; sets the argument order."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="numpy|jax|torch|c|matlab", help="The language: as --output implies, or numpy."
        ),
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
    gradient: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Also return the derivative by this variable. Repeatable."
        ),
    ] = None,
    allow_inaccurate: Annotated[
        bool,
        typer.Option("--allow-inaccurate", help="Emit code even if it has few correct digits."),
    ] = False,
) -> None:
    r"""Generate a NumPy, JAX, PyTorch, C or MATLAB function that is accurate over its domain.

    Example: mdlsym emit '1 + \sqrt{e^{2T} - 1}' --where 'T > 0' --output start.py --tests
    """
    from mdlsym import codegen
    from mdlsym.api.emitting import emitted
    from mdlsym.codegen.targets.base import TESTS_MARK
    from mdlsym.files import read_text, write_atomically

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

    test_file = output.with_name(f"test_{output.stem}{suffix}") if output and tests else None
    if test_file and test_file.exists() and TESTS_MARK not in read_text(test_file).split("\n")[0]:
        raise InputError(
            f"{test_file} exists, and mdlsym did not write it; move it, or rename --output"
        )

    result = emitted(latex, where or [], target, name or "f", gradient or [], allow_inaccurate)
    if output is None:
        typer.echo(result.source, nl=False)
    else:
        files = {output: result.source} | ({test_file: result.tests(output)} if test_file else {})
        for path, text in files.items():
            write_atomically(path, text)
            typer.echo(f"wrote {path}", err=True)
    if result.shortfall:
        typer.echo(f"warning: {result.shortfall}", err=True)
