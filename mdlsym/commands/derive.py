"""``mdlsym derive``: print the closed form of an expression."""

from functools import partial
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
        typer.Option(metavar="TARGET", help="Print code for a target of emit, such as numpy."),
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds after which the work is stopped.")] = 30,
) -> None:
    """Derive the closed form of a moment, a bound, an optimum, an integral or a series.

    Example: mdlsym derive 'E[W A W]' --where 'S in C^{L x L} hermitian positive definite'
    --where 'W ~ CW(n, S)' --where 'A in C^{L x L}'
    """
    from mdlsym import runner

    job = partial(_lines, latex, where or [], steps, emit)
    for line, is_aside in runner.call(job, timeout, "mdlsym.calculus.requests"):
        typer.echo(line, err=is_aside)


def _lines(latex: str, where: list[str], steps: bool, target: str | None) -> list[tuple[str, bool]]:
    """Do all the work in the worker, so that only one process loads the calculus."""
    import mdlsym
    from mdlsym.api.deriving import as_reading, derived
    from mdlsym.formula.printing import to_latex

    derivation = derived(as_reading(latex, where))
    aside = target is not None  # standard output then holds only the code
    shown = enumerate(derivation.steps if steps else (), 1)
    lines = [(f"{number}. {step.title}\n   {step.latex}", aside) for number, step in shown]
    if target is None:
        lines.append((derivation.latex, False))
    else:
        lines.append((mdlsym.emit(derivation, target=target).rstrip(), False))
        lines += [(f"provided that {to_latex(c)}", True) for c in derivation.conditions]
    return lines + [(derivation.convention, aside)] * bool(derivation.convention)
