"""Print formulas and their premises as LaTeX that reads back."""

from collections.abc import Iterable

from mdlsym.formula.build import ONE, add, dimension, sub, substitute
from mdlsym.formula.printer import ATOM, CALL, OPEN, POWER, PRODUCT, SUM, Printed, Printer
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, walk

__all__ = [
    "ATOM",
    "CALL",
    "OPEN",
    "POWER",
    "PRODUCT",
    "SUM",
    "Printed",
    "Printer",
    "premises",
    "to_latex",
]

_FIELDS = {"integer": r"\mathbb{Z}", "real": r"\mathbb{R}", "complex": r"\mathbb{C}"}


def to_latex(node: Node, scope: Scope | None = None) -> str:
    """Write a formula as a person would, with the limit of any O() at its end.

    A letter that the formula or the scope uses as a symbol is not used for anything else.
    """
    names = {part.name for part in walk(node) if part.op == "symbol"}
    printer = Printer(names.union(scope.variables if scope else ()), scope or Scope())
    order = next((part for part in walk(node) if part.op in ("order", "little_o")), None)
    limit = rf" \quad ({printer.approach(order)})" if order else ""
    return printer.text(node) + limit


def premises(scope: Scope) -> tuple[str, ...]:
    """Write what a scope assumes, one declaration each."""
    declared = (text for variable in scope.variables.values() for text in _declare(variable, scope))
    shifted = Scope({name: old for name, old in scope.variables.items() if old.shifts})
    bounds = (to_latex(bound, shifted) for bound in scope.constraints)
    chosen = (rf"\text{{convention {key} = {value}}}" for key, value in scope.conventions.items())
    return (*declared, *bounds, *chosen)


def _declare(variable: Variable, scope: Scope) -> Iterable[str]:
    name, shape = to_latex(variable.symbol), variable.symbol.shape
    size = r" \times ".join(map(to_latex, shape[:1] if shape[1:] == (ONE,) else shape))
    words = set(variable.properties)
    if "positive definite" in words:
        words -= {"positive semidefinite", "invertible"}
    if variable.field != "complex" and "symmetric" in words:
        words.discard("hermitian")
    if "unitary" in words:
        words.discard("invertible")
    if "diagonal" in words:
        words.discard("symmetric")
    said = " ".join(sorted(words, key=lambda word: (word.startswith("positive"), word)))
    said = said if variable.field == "complex" else said.replace("unitary", "orthogonal")
    space = _FIELDS[variable.field] + (f"^{{{size}}}" if size else "")
    yield rf"{name} \in {space}" + (rf" \text{{ {said}}}" if said else "")
    if law := variable.law:
        for index, shift in zip(variable.indices, variable.shifts, strict=False):
            law = substitute(law, {dimension(sub(index, shift)): index, index: add(index, shift)})
        member = f"_{{{''.join(map(to_latex, variable.indices))}}}" if variable.indices else ""
        printer = Printer({part.name for part in walk(law) if part.op == "symbol"}, scope)
        yield rf"{name}{member} \sim {printer.text(law)}"
