"""Rearrange the rational structure of an expression; all else in it counts as an atom."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from mdlsym.codegen.ir.expr import (
    Expr,
    add,
    base_and_degree,
    coefficient,
    factors,
    mul,
    power,
    terms,
)

_MOST_MONOMIALS = 150
_HIGHEST_DEGREE = 12


def flatten(expr: Expr) -> Expr:
    """Open the sums inside a sum."""
    opened: list[Expr] = []
    for term in terms(expr):
        scale, rest = coefficient(term)
        opened += [scale * t for t in terms(flatten(rest))] if rest.op == "add" else [term]
    return add(*opened)


def _is_rational_step(expr: Expr) -> bool:
    degree = base_and_degree(expr)[1]
    whole = degree != 1 and degree.denominator == 1 and abs(degree) <= _HIGHEST_DEGREE
    return expr.op in ("add", "mul") or whole


@lru_cache(maxsize=1 << 15)
def atoms(expr: Expr, kept: tuple[Expr, ...] = ()) -> tuple[Expr, ...]:
    """List the parts of which an expression is a rational function."""
    if expr in kept or not _is_rational_step(expr):
        return () if expr.op == "number" else (expr,)
    return tuple(dict.fromkeys(atom for arg in expr.args for atom in atoms(arg, kept)))


def replace_atoms(expr: Expr, table: dict[Expr, Expr]) -> Expr:
    """Substitute in the rational structure, but not inside its atoms."""
    if expr in table or not _is_rational_step(expr):
        return table.get(expr, expr)
    args = [replace_atoms(arg, table) for arg in expr.args]
    return power(*args) if expr.op == "pow" else (add if expr.op == "add" else mul)(*args)


class _TooLarge(Exception):
    pass


class _Quotient:
    """An expression as one polynomial over another, in lowest terms."""

    def __init__(self, expr: Expr, kept: tuple[Expr, ...]) -> None:
        self.kept = kept
        roots = {self._root(atom)[0] for atom in atoms(expr, kept)}
        self.atoms = sorted(roots, key=lambda atom: atom.key)
        self.ring = fmpq_mpoly_ctx.get(("x", max(len(self.atoms), 1)), "lex")
        self.top, self.bottom = self._convert(expr)

    @staticmethod
    def _root(atom: Expr) -> tuple[Expr, int]:
        base, degree = base_and_degree(atom)
        if degree.denominator == 1 or abs(degree.numerator) > _HIGHEST_DEGREE:
            return atom, 1
        return base ** Fraction(1, degree.denominator), degree.numerator

    def _convert(self, expr: Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        one = self.ring.constant(1)
        if expr.op == "number":
            return one * fmpq(*expr.value.as_integer_ratio()), one
        if expr in self.kept or not _is_rational_step(expr):
            root, degree = self._root(expr)
            return self._raise(self.ring.gen(self.atoms.index(root)), one, degree)
        top, bottom = self._convert(expr.args[0])
        if expr.op == "pow":
            return self._raise(top, bottom, int(expr.args[1].value))
        for above, below in map(self._convert, expr.args[1:]):
            top = top * below + above * bottom if expr.op == "add" else top * above
            bottom = bottom * below
            if len(top) + len(bottom) > _MOST_MONOMIALS:
                raise _TooLarge
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
        return top, bottom

    @staticmethod
    def _raise(top: fmpq_mpoly, bottom: fmpq_mpoly, degree: int) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if degree < 0:
            top, bottom = bottom, top
        if bottom.is_zero() or max(len(top), len(bottom)) ** min(abs(degree), 4) > 2000:
            raise _TooLarge
        return top ** abs(degree), bottom ** abs(degree)

    def monomials(self, polynomial: fmpq_mpoly) -> list[Expr]:
        return [
            mul(Fraction(int(c.p), int(c.q)), *map(power, self.atoms, map(int, degrees)))
            for degrees, c in polynomial.terms()
        ]

    def factored(self, polynomial: fmpq_mpoly) -> Expr:
        content, parts = polynomial.factor()
        powers = (add(*self.monomials(part)) ** int(degree) for part, degree in parts)
        return mul(Fraction(int(content.p), int(content.q)), *powers)


@lru_cache(maxsize=1 << 12)
def factor(expr: Expr, kept: tuple[Expr, ...] = ()) -> Expr:
    """Put over one denominator, cancel and factor. The ``kept`` parts stay closed."""
    try:
        for _ in range(2):  # squared roots turn into their radicands, which may cancel further
            quotient = _Quotient(expr, kept)
            expr = quotient.factored(quotient.top) / quotient.factored(quotient.bottom)
            if all(base_and_degree(atom)[1] == 1 for atom in quotient.atoms):
                break
    except _TooLarge:
        pass
    return expr


def distribute(expr: Expr, over: Sequence[Expr]) -> list[Expr]:
    """Multiply out the sums that hold one of these atoms, and list the terms."""
    base, degree = base_and_degree(expr)
    if not set(atoms(expr)).intersection(over):
        return [expr]
    if expr.op == "add":
        return [part for term in expr.args for part in distribute(term, over)]
    if expr.op != "mul" and not (base.op == "add" and degree in (2, 3, 4)):
        return [expr]
    products = [mul()]
    for part in expr.args if expr.op == "mul" else [base] * int(degree):
        pieces = distribute(part, over)
        if len(products) * len(pieces) > _MOST_MONOMIALS:
            return [expr]
        products = [a * b for a in products for b in pieces]
    return products


def is_function(atom: Expr) -> bool:
    return bool(atom.args) and atom.op != "add"


def collect(expr: Expr) -> Expr:
    """Gather the terms that hold the same functions, and factor what multiplies those."""
    functions = [atom for atom in atoms(expr) if is_function(atom)]
    groups: dict[Expr, list[Expr]] = {}
    for term in distribute(expr, functions):
        shared = mul(*(f for f in factors(term) if set(atoms(f)).intersection(functions)))
        groups.setdefault(shared, []).append(term / shared)
    return add(
        *(
            shared * (factor(add(*rest)) if rest[1:] else rest[0])
            if shared.op != "number"
            else factor(add(*rest))
            for shared, rest in groups.items()
        )
    )
