"""``mdlsym derive``: print the closed form of an expression."""

from typing import Annotated

import typer


def derive(
    latex: Annotated[str, typer.Argument(help="An expression in LaTeX, such as a left-hand side.")],
    where: Annotated[
        list[str] | None, typer.Option(help="A declaration, such as 'W ~ CW(n, S)'. Repeatable.")
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Show the steps first.")] = False,
    emit: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help="Print numpy, c or matlab code in place of LaTeX."),
    ] = None,
) -> None:
    """Derive the closed form of a moment, a derivative or a series.

    Example: mdlsym derive 'E[W A W]' --where 'S in C^{L x L} hermitian positive definite'
    --where 'W ~ CW(n, S)' --where 'A in C^{L x L}'
    """
    import mdlsym
    from mdlsym.formula.printing import to_latex

    derivation = mdlsym.derive(latex, where=where or [])
    result = derivation.latex if emit is None else mdlsym.emit(derivation, target=emit).rstrip()
    aside = emit is not None  # standard output then holds only the code
    if steps:
        for number, step in enumerate(derivation.steps, 1):
            typer.echo(f"{number}. {step.title}\n   {step.latex}", err=aside)
    typer.echo(result)
    for condition in derivation.conditions if aside else ():
        typer.echo(f"provided that {to_latex(condition)}", err=True)
    if derivation.convention:
        typer.echo(derivation.convention, err=aside)
