"""Prove equations: by the normal form, and then by rules that bring them within its reach."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mdlsym.algebra.matrices.premises import gap_of
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.normal import vanishes
from mdlsym.catalogue import FUNCTIONS
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import SCOPED, Node, walk

if TYPE_CHECKING:
    from mdlsym.algebra.facts import Facts


def are_equal(equation: Node, facts: Facts) -> bool:
    gap = gap_of(equation)
    if vanishes(gap, facts.scope):
        return True
    return not gap.shape and (
        _by_logarithms(equation.args[0], equation.args[1], facts)
        or _by_special_functions(gap, facts)
        or _by_squaring(gap, facts)
    )


def _by_logarithms(left: Node, right: Node, facts: Facts) -> bool:
    """Add up the exponents of positive sides, as in a product of Gaussian densities."""
    is_power = any(
        x.op == "exp" or (x.op == "pow" and x.args[1].op != "number") for x in walk(left)
    )
    return (
        is_power
        and all(facts.sign(side, at_a_glance=True) > 0 for side in (left, right))
        and vanishes(fill("log(a) - log(b)", a=left, b=right), facts.scope)
    )


def _by_special_functions(gap: Node, facts: Facts) -> bool:
    """Apply their identities, which need SymPy, if there are any."""
    parts = list(walk(gap))
    if any(part.shape or part.op in SCOPED for part in parts) or not any(
        part.op in FUNCTIONS or (part.op == "pow" and part.args[1].op != "number") for part in parts
    ):
        return False
    from mdlsym.algebra.scalars.special import is_zero

    tops = (part.args[0] for part in parts if part.op == "binomial")  # Gamma has poles below
    return all(facts.shows(fill("n > -1", n=n)) for n in tops) and is_zero(gap, facts.scope)


def _by_squaring(gap: Node, facts: Facts) -> bool:
    """Show that a + b sqrt(s) is zero, as where a declared equation has been solved."""
    if not any(bound.op == "eq" for bound in facts.scope.relations):
        return False
    value = Reader(facts.scope.around(gap)).size(gap).numerator
    for root in (atom for atom in value.atoms if atom.sign and atom in value.field.squares):
        a, b, s = map(write_ratio, (*value.coefficients(root), value.field.squares[root]))
        if facts.shows(fill("a*a == b*b*s and a*b <= 0", a=a, b=b, s=s)):
            return True
    return False
