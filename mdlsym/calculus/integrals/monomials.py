"""Write an integrand as a sum of products of atoms, each a function of one variable.

The atoms are ``v``, ``1 + z v`` and ``exp(v**c)``, to any power, and the logarithms of the first
two and some special functions, to whole powers. A variable is a SymPy symbol that is either
positive or only real.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import product
from typing import NamedTuple

import sympy as sp

from mdlsym.algebra.scalars.signs import Premises, factored
from mdlsym.errors import OutOfReach

MOST_TERMS = 20_000
HIGHEST_POWER = 256


class Special(NamedTuple):
    """A function whose operand at ``place`` is ``shift + scale v**c``. ``others`` are fixed."""

    function: sp.FunctionClass
    others: tuple[sp.Expr, ...]
    place: int
    scale: sp.Expr
    c: sp.Expr
    shift: sp.Expr = 0

    def at(self, v: sp.Symbol) -> sp.Expr:
        operand = self.shift + self.scale * v**self.c
        return self.function(*self.others[: self.place], operand, *self.others[self.place :])


class Factor(NamedTuple):
    """``variable``, ``1 + z variable``, their logarithms, ``exp(variable**c)``, or a special."""

    variable: sp.Symbol
    z: sp.Expr | None = None
    c: sp.Expr | None = None
    log: bool = False
    special: Special | None = None

    def raised(self, exponent: sp.Expr) -> sp.Expr:
        if self.special:
            return self.special.at(self.variable) ** exponent
        if self.c is not None:
            return sp.exp(exponent * self.variable**self.c)
        base = self.variable if self.z is None else 1 + self.z * self.variable
        return (sp.log(base) if self.log else base) ** exponent

    @property
    def is_positive(self) -> bool:
        plain = not (self.log or self.special)
        return plain and (self.c is not None or bool(self.variable.is_positive))


Monomial = frozenset[tuple[Factor, sp.Expr]]
Terms = dict[Monomial, sp.Expr]
"""Coefficients by monomial. A monomial holds its atoms with their exponents."""


def constant(value: sp.Expr) -> Terms:
    return {frozenset(): value} if value != 0 else {}


def add(summands: Iterable[Terms]) -> Terms:
    return _collected(item for terms in summands for item in terms.items())


def multiply(left: Terms, right: Terms) -> Terms:
    """Multiply out. Coefficients stay flat sums, in which like terms meet."""
    if _length(left) * _length(right) > MOST_TERMS:
        raise OutOfReach(f"the integrand expands to more than {MOST_TERMS} terms")
    return _collected(
        (monomial, x * y)
        for (m, a), (n, b) in product(left.items(), right.items())
        for monomial in [_joined(m, n)]
        for x, y in product(sp.Add.make_args(a), sp.Add.make_args(b))
    )


def _length(terms: Terms) -> int:
    return sum(len(sp.Add.make_args(coefficient)) for coefficient in terms.values())


def _collected(items: Iterable[tuple[Monomial, sp.Expr]]) -> Terms:
    parts: dict[Monomial, list[sp.Expr]] = {}
    for monomial, coefficient in items:
        parts.setdefault(monomial, []).append(coefficient)
    return {monomial: total for monomial in parts if (total := sp.Add(*parts[monomial])) != 0}


def _joined(*monomials: Iterable[tuple[Factor, sp.Expr]]) -> Monomial:
    exponents: dict[Factor, sp.Expr] = {}
    for monomial in monomials:
        for atom, exponent in monomial:
            exponents[atom] = exponents.get(atom, 0) + exponent
    return frozenset(item for item in exponents.items() if item[1] != 0)


def _refuse(what: str) -> OutOfReach:
    return OutOfReach(f"no rule of integration covers {what}")


class MonomialReader:
    """Expands expressions in ``variables``, with each symbol of ``values`` put in terms of them."""

    def __init__(
        self,
        variables: Iterable[sp.Symbol],
        values: Mapping[sp.Symbol, sp.Expr],
        premises: Premises,
    ):
        self.premises = premises
        self.known = {v: {frozenset({(Factor(v), sp.S.One)}): sp.S.One} for v in variables}
        self.moving = {*self.known, *values}
        self.known |= {symbol: self(value) for symbol, value in values.items()}

    def __call__(self, expr: sp.Expr) -> Terms:
        if expr not in self.known:
            self.known[expr] = self._expand(expr)
        return self.known[expr]

    def _expand(self, expr: sp.Expr) -> Terms:
        if not expr.free_symbols & self.moving:
            return constant(expr)
        first = expr.args[0]
        match expr:
            case sp.Add():
                return add(map(self, expr.args))
            case sp.Mul():
                return reduce(multiply, map(self, expr.args))
            case sp.exp():
                return self._exponential(self(first))
            case sp.Pow() if expr.exp.free_symbols & self.moving:
                return self._exponential(multiply(self(expr.exp), self._logarithm(self(first))))
            case sp.Pow() if isinstance(first, sp.Abs):
                return self._modulus(self(first.args[0]), expr.exp)
            case sp.Pow():
                return self._power(self(first), expr.exp)
            case sp.Abs():
                return self._modulus(self(first), sp.S.One)
            case sp.sign():
                return multiply(self(first), self._modulus(self(first), -sp.S.One))
            case sp.log():
                return self._logarithm(self(first))
            case sp.conjugate():
                return self._conjugate(self(first))
            case sp.re() | sp.im():
                half = sp.S.Half if isinstance(expr, sp.re) else -sp.I / 2
                part = multiply(constant(half), self(first))
                return add([part, self._conjugate(part)])
            case sp.sin() | sp.cos() | sp.sinh() | sp.cosh():
                return self(expr.rewrite(sp.exp, deep=False))
            case sp.Max() | sp.Min():
                return self(expr.rewrite(sp.Abs, deep=False))
            case sp.erf():
                return self(1 - sp.erfc(first))
            case sp.lowergamma():
                return self(sp.gamma(first) - sp.uppergamma(*expr.args))
            case sp.expint():
                x = expr.args[1]
                return multiply(self(x ** (first - 1)), self._special(sp.uppergamma, 1 - first, x))
            case sp.erfc() | sp.uppergamma() | sp.besseli() | sp.besselj() | sp.besselk():
                return self._special(expr.func, *expr.args)
            case sp.marcumq():
                return self._special(expr.func, *expr.args)
        raise _refuse(f"{type(expr).__name__} of the variable")

    def _special(self, function: sp.FunctionClass, *operands: sp.Expr) -> Terms:
        """Make an atom of a function of a positive power, or of erfc of a line."""
        place, *more = (k for k, x in enumerate(operands) if x.free_symbols & self.moving)
        terms = dict(self(operands[place]))
        others = operands[:place] + operands[place + 1 :]
        on_line = function is sp.erfc and not all(a.is_positive for m in terms for a, _ in m)
        shift = terms.pop(frozenset(), sp.S.Zero) if on_line else sp.S.Zero
        monomial, scale = self._collapse(terms, positive=not on_line)
        (atom, c), *rest = monomial or [(Factor(None, log=True), sp.S.Zero)]
        if (
            more
            or rest
            or atom != Factor(atom.variable)
            or (function is not sp.marcumq and place != len(others))
        ):
            raise _refuse(f"{function.__name__} of this operand")
        if on_line:
            is_sound = c == 1 and all(self.premises.conjugate(x) == x for x in (scale, shift))
        elif function is sp.erfc and self.premises.sign(scale) < 0:
            return add(
                [
                    constant(sp.S(2)),
                    multiply(constant(-sp.S.One), self._special(function, -operands[0])),
                ]
            )
        elif function is sp.erfc:
            is_sound = self.premises.conjugate(scale) == scale and self.premises.sign(c) > 0
        else:
            is_sound = self.premises.sign(scale) > 0 < self.premises.sign(c) or (
                scale.is_nonnegative and function in (sp.besseli, sp.besselj) and c.is_positive
            )
        if not is_sound:
            raise _refuse(f"{function.__name__} of something whose sign varies")
        special = Special(function, others, place, scale, c, shift)
        return {frozenset({(Factor(atom.variable, special=special), sp.S.One)}): sp.S.One}

    def _conjugate(self, terms: Terms) -> Terms:
        mirror = self.premises.conjugate
        return add(
            {frozenset((atom, mirror(e)) for atom, e in monomial): mirror(coefficient)}
            for monomial, coefficient in terms.items()
        )

    def _modulus(self, terms: Terms, exponent: sp.Expr) -> Terms:
        return self._power(multiply(terms, self._conjugate(terms)), exponent / 2)

    def _power(self, terms: Terms, exponent: sp.Expr) -> Terms:
        if exponent.is_Integer and exponent > 0 and len(terms) != 1:
            if exponent > HIGHEST_POWER:
                raise _refuse(f"a sum to a power above {HIGHEST_POWER}")
            return reduce(multiply, [terms] * int(exponent))
        if exponent.is_Integer and len(terms) > 1 and (mirrored := self._conjugate(terms)) != terms:
            return multiply(self._power(mirrored, -exponent), self._modulus(terms, 2 * exponent))
        monomial, coefficient = self._collapse(terms, positive=not exponent.is_integer)
        raised = _joined((atom, sp.expand(e * exponent)) for atom, e in monomial)
        return {raised: self.premises.power(coefficient, exponent)}

    def _logarithm(self, terms: Terms) -> Terms:
        monomial, coefficient = self._collapse(terms, positive=True)
        logs = (
            self(e * atom.variable**atom.c)
            if atom.c is not None
            else {frozenset({(atom._replace(log=True), sp.S.One)}): e}
            for atom, e in monomial
        )
        return add([constant(sp.log(coefficient)), *logs])

    def _exponential(self, terms: Terms) -> Terms:
        atoms, coefficient = [], sp.S.One
        for monomial, rate in self._without_binomials(terms).items():
            match list(monomial):
                case []:
                    coefficient = sp.exp(rate)
                case [(Factor(log=True) as atom, 1)]:
                    atoms.append((atom._replace(log=False), sp.expand(rate)))
                case [(Factor(variable, None, None, False, None), c)] if self.premises.sign(c):
                    atoms.append((Factor(variable, c=c), factored(rate)))
                case _:
                    raise _refuse("this exponent")
        return {_joined(atoms): coefficient}

    def _without_binomials(self, terms: Terms) -> Terms:
        """Gather the terms that hold a binomial, as in ``1/(1 + v) + v/(1 + v)``, into one."""
        mixed = {m: terms[m] for m in terms if any(atom.z and not atom.log for atom, _ in m)}
        rest = {m: terms[m] for m in terms if m not in mixed}
        return add([rest, dict([self._collapse(mixed, positive=False)])]) if mixed else terms

    def _collapse(self, terms: Terms, *, positive: bool) -> tuple[Monomial, sp.Expr]:
        """Write a sum as one term; if asked, as a constant times something positive."""
        terms = {m: value for m in terms if (value := factored(terms[m])) != 0}
        if not terms:
            raise _refuse("a power or logarithm of something that vanishes on a whole region")
        monomial, coefficient = next(iter(terms.items())) if len(terms) == 1 else self._fold(terms)
        if positive and not all(
            atom.is_positive and self.premises.conjugate(e) == e for atom, e in monomial
        ):
            raise _refuse("a power, modulus or logarithm of something whose sign varies")
        return monomial, coefficient

    def _fold(self, terms: Terms) -> tuple[Monomial, sp.Expr]:
        """Take out the common factor; what is left must split into factors ``1 + z v``."""
        rows = [dict(monomial) for monomial in terms]
        common, rest = {}, list(terms.values())
        for atom in {atom for row in rows for atom in row}:
            exponents = [row.get(atom, sp.S.Zero) for row in rows]
            gaps = [sp.expand(e - exponents[0]) for e in exponents]
            if any(gaps) and (
                atom.log or atom.c or atom.special or not all(gap.is_Integer for gap in gaps)
            ):
                raise _refuse("a power or logarithm of this sum")
            common[atom] = exponents[0] + min(gaps)
            rest = [a * atom.raised(gap - min(gaps)) for a, gap in zip(rest, gaps, strict=True)]
        coefficient, atoms = sp.S.One, list(common.items())
        for factor in sp.Mul.make_args(factored(sp.Add(*rest))):
            base, n = factor.as_base_exp()
            variables = factor.free_symbols & self.moving
            if not variables:
                coefficient *= factor
                continue
            v = variables.pop()
            slope, start = base.diff(v), base.xreplace({v: 0})
            z = factored(slope / start) if start != 0 else None
            if variables or slope.has(v) or not v.is_positive or (z and self.premises.sign(z) <= 0):
                raise _refuse("a power or logarithm of this sum")
            coefficient *= (start or slope) ** n
            atoms.append((Factor(v, z), n))
        if coefficient == 0:
            return self._collapse({}, positive=False)
        return _joined(atoms), self.premises.oriented(factored(coefficient))
