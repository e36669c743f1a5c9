"""Exact rational functions over a growing set of scalar atoms."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import cached_property, reduce
from itertools import chain, compress
from math import gcd, lcm
from typing import Any, Literal

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from mdlsym.errors import OutOfReach
from mdlsym.formula.build import power
from mdlsym.formula.tree import Node

AtomKind = Literal[
    "symbol",
    "constant",
    "power",
    "length",
    "log",
    "part",
    "loop",
    "det",
    "graph",
    "opaque",
]

MOST_PRODUCTS = 5_000_000
MOST_ATOMS = 4096
MOST_BITS = 1_000_000


class Sign(IntEnum):
    UNKNOWN = 0
    NONNEGATIVE = 1
    POSITIVE = 2


@dataclass(eq=False)
class Atom:
    """A scalar that is not taken apart.

    ``conjugate`` is None if it is known to be real. A ``minor`` atom, such as an index, is written
    after the others: n - k, not -(k - n).
    """

    kind: AtomKind
    node: Node
    parts: tuple[Any, ...] = ()
    sign: Sign = Sign.UNKNOWN
    conjugate: Callable[[], Ratio] | None = None
    minor: bool = False
    is_nonzero: bool = False
    _powers: dict[int, Node] = field(default_factory=dict)

    @cached_property
    def name(self) -> str:
        """What it is sorted by."""
        return "~" * self.minor + repr(self.node)

    def raised(self, exponent: int) -> Node:
        """Write a positive power. A long polynomial asks for the same few again and again."""
        if exponent not in self._powers:
            self._powers[exponent] = self.node if exponent == 1 else power(self.node, exponent)
        return self._powers[exponent]


Monomial = tuple[tuple[Atom, int], ...]


@dataclass(frozen=True, eq=False)
class Bound:
    """A real polynomial that is known to be positive, nonnegative or, as an equation, zero."""

    value: Ratio
    sign: Sign
    is_equation: bool = False

    @cached_property
    def atoms(self) -> frozenset[Atom]:
        return frozenset(self.value.atoms)


class Field:
    """The atoms met so far, and the polynomial ring that they generate.

    Newer atoms rank higher, so the relation of a radical leads with the radical's power.
    """

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self._known: dict[Hashable, Ratio] = {}
        self._places: dict[Atom, int] = {}
        self._radicals: list[fmpq_mpoly] = []
        self.squares: dict[Atom, Ratio] = {}
        self.ring = _ring(16)
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, value: int | Fraction) -> Ratio:
        top = self.ring.constant(fmpq(value.numerator, value.denominator))
        return Ratio(self, top, self.ring.constant(1))

    def atom(self, key: Hashable, create: Callable[[], Atom]) -> Ratio:
        """Return the atom with this key, creating it if it is new."""
        if key not in self._known:
            atom = create()
            if len(self.atoms) == MOST_ATOMS:
                raise OutOfReach(f"the result has more than {MOST_ATOMS:,} distinct traces")
            if len(self.atoms) == self.ring.nvars():
                self.ring = _ring(2 * len(self.atoms))
                self._radicals = [self.lift(relation) for relation in self._radicals]
            self._places[atom] = len(self.atoms)
            self.atoms.append(atom)
            self._known[key] = self.of(atom)
        return self._known[key]

    def radical(
        self, base: Ratio, degree: int, create: Callable[[], Atom], *, key: Hashable = None
    ) -> Ratio:
        """Return the principal root of a polynomial, or another root that has its own key."""
        key = ("radical", base, degree, key)
        if key not in self._known:
            root = self.atom(key, create)
            self._radicals.insert(0, root.top**degree - self.lift(base.top))
            if degree == 2:
                self.squares[self.atoms[-1]] = base
        return self._known[key]

    def of(self, atom: Atom) -> Ratio:
        return Ratio(self, self.ring.gen(self.slot(atom)), self.ring.constant(1))

    def slot(self, atom: Atom) -> int:
        return int(self.ring.nvars()) - 1 - self._places[atom]

    def lift(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """Move a polynomial to the present ring."""
        if polynomial.context() is self.ring:
            return polynomial
        # FLINT's own projection takes time quadratic in the number of variables.
        if polynomial.is_one():
            return self.ring.constant(1)
        newer = (0,) * (self.ring.nvars() - polynomial.context().nvars())
        return self.ring.from_dict({newer + exponents: c for exponents, c in polynomial.terms()})

    def polynomial(self, terms: Iterable[tuple[Monomial, fmpq]]) -> fmpq_mpoly:
        dense = {}
        for powers, coefficient in terms:
            exponents = [0] * self.ring.nvars()
            for atom, exponent in powers:
                exponents[self.slot(atom)] = exponent
            dense[tuple(exponents)] = coefficient
        return self.ring.from_dict(dense)

    def quotient(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Ratio:
        """Put a quotient of polynomials in lowest terms."""
        is_plain = bottom.is_constant()
        for relation in self._radicals:
            top, bottom = top % relation, bottom if is_plain else bottom % relation
        if bottom.is_one():
            return Ratio(self, top, bottom)
        if bottom.is_zero():
            raise OutOfReach("the expression divides by zero")
        common = bottom if is_plain else top.gcd(bottom) * bottom.leading_coefficient()
        return Ratio(self, top / common, bottom / common)

    def total(self, terms: Iterable[Ratio]) -> Ratio:
        """Add in pairs, which keeps long sums from taking quadratic time."""
        level = list(terms) or [self.zero]
        while len(level) > 1:
            odd = level[-1:] if len(level) % 2 else []
            level = [a + b for a, b in zip(level[::2], level[1::2], strict=False)] + odd
        return level[0]

    def evaluate(self, terms: Mapping[tuple[int, ...], fmpq], values: Sequence[Ratio]) -> Ratio:
        """Evaluate a polynomial, given as a coefficient for each tuple of exponents."""
        if all(value.bottom.is_one() for value in values):
            polynomial = _ring(len(values)).from_dict(terms)
            top = polynomial.compose(*(self.lift(value.top) for value in values), ctx=self.ring)
            return self.quotient(top, self.ring.constant(1))
        return self.total(
            reduce(
                Ratio.__mul__,
                map(Ratio.__pow__, values, exponents),
                self.number(_fraction(fmpq(c))),
            )
            for exponents, c in terms.items()
        )

    def monomial(self, powers: Iterable[tuple[Atom, int]]) -> Ratio:
        product = self.one
        for atom, exponent in powers:
            product *= self.of(atom) ** exponent
        return product


class Ratio:
    """A quotient of polynomials in atoms, in lowest terms and with a monic denominator."""

    __slots__ = ("_hash", "bottom", "field", "top")

    def __init__(self, field: Field, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.field, self.top, self.bottom, self._hash = field, top, bottom, 0

    def _parts(self, other: Ratio | int | Fraction) -> tuple[fmpq_mpoly, ...]:
        field = self.field
        if not isinstance(other, Ratio):
            other = field.number(other)
        for ratio in (self, other):
            if ratio.top.context() is not field.ring:
                ratio.top, ratio.bottom = field.lift(ratio.top), field.lift(ratio.bottom)
        return self.top, self.bottom, other.top, other.bottom

    def __add__(self, other: Ratio | int | Fraction) -> Ratio:
        a, b, c, d = self._parts(other)
        if b.is_one() and d.is_one():
            return Ratio(self.field, a + c, b)
        if b == d:
            return self.field.quotient(a + c, b)
        return self.field.quotient(_times(a, d) + _times(c, b), _times(b, d))

    def __neg__(self) -> Ratio:
        return Ratio(self.field, -self.top, self.bottom)

    def __sub__(self, other: Ratio | int | Fraction) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio | int | Fraction) -> Ratio:
        if other is self.field.one:
            return self
        a, b, c, d = self._parts(other)
        return self.field.quotient(_times(a, c), _times(b, d))

    def __truediv__(self, other: Ratio | int | Fraction) -> Ratio:
        a, b, c, d = self._parts(other)
        return self.field.quotient(_times(a, d), _times(b, c))

    def __pow__(self, exponent: int) -> Ratio:
        if exponent < 0:
            return self.field.one / self**-exponent
        if exponent < 2:
            return self if exponent else self.field.one
        half = self ** (exponent // 2)
        if half and half.top.leading_coefficient().height_bits() > MOST_BITS:
            raise OutOfReach(f"a number would have more than {MOST_BITS:,} bits")
        return half * half * self if exponent % 2 else half * half

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ratio | int | Fraction):
            return False
        a, b, c, d = self._parts(other)
        return bool(a == c and b == d)

    def __hash__(self) -> int:
        self._hash = self._hash or hash((str(self.top), str(self.bottom)))
        return self._hash

    @property
    def constant(self) -> Fraction | None:
        """The value, if it is a rational number."""
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return _fraction(self.top.leading_coefficient()) if self else Fraction(0)

    @property
    def content(self) -> Fraction:
        """The positive number that leaves the numerator with coprime integers."""
        values = self.top.coeffs()
        return Fraction(gcd(*(int(v.p) for v in values)), lcm(*(int(v.q) for v in values)))

    @property
    def common_factor(self) -> Monomial:
        """The powers of atoms that divide every term of the numerator."""
        return next(self._polynomial(self.top.term_content()).terms())[0]

    @property
    def numerator(self) -> Ratio:
        return self._polynomial(self.top)

    @property
    def denominator(self) -> Ratio:
        return self._polynomial(self.bottom)

    @property
    def atoms(self) -> list[Atom]:
        used = [x.degrees()[::-1] for x in (self.top, self.bottom) if not x.is_constant()]
        return list(compress(self.field.atoms, map(max, *used) if used[1:] else chain(*used)))

    @property
    def atom(self) -> Atom | None:
        """The atom, if this is just one."""
        atoms = self.atoms
        return atoms[0] if len(atoms) == 1 and self == self.field.of(atoms[0]) else None

    def terms(self) -> Iterator[tuple[Monomial, Fraction]]:
        """Yield the terms of the numerator."""
        for powers, coefficient in self._sparse():
            yield powers, _fraction(coefficient)

    def _sparse(self) -> Iterator[tuple[Monomial, fmpq]]:
        """Yield the terms one by one, since each has an exponent for every variable."""
        top, atoms = self.top, self.field.atoms
        for k, coefficient in enumerate(top.coeffs()):
            exponents = top.monomial(k)[::-1]
            powers = zip(compress(atoms, exponents), map(int, filter(None, exponents)), strict=True)
            yield tuple(powers), coefficient

    def factors(self) -> tuple[Fraction, list[tuple[Ratio, int]]]:
        """Return a number and irreducible factors, whose exponents may be negative."""
        (above, upper), (below, lower) = self.top.factor(), self.bottom.factor()
        powers = [(self._polynomial(factor), int(k)) for factor, k in upper]
        powers += [(self._polynomial(factor), -int(k)) for factor, k in lower]
        return _fraction(above / below), powers

    def split(self, chosen: Callable[[Atom], bool]) -> dict[Monomial, Ratio]:
        """Write this as a polynomial in the chosen atoms of the numerator."""
        field, picked = self.field, set(filter(chosen, self.numerator.atoms))
        if not picked:
            return {(): self} if self else {}
        groups: dict[Monomial, list[tuple[Monomial, fmpq]]] = {}
        for powers, coefficient in self._sparse():
            rest = tuple([pair for pair in powers if pair[0] not in picked])
            key = tuple([pair for pair in powers if pair[0] in picked])
            groups.setdefault(key, []).append((rest, coefficient))
        bottom = field.lift(self.bottom)
        return {
            key: field.quotient(field.polynomial(group), bottom) for key, group in groups.items()
        }

    def coefficients(self, atom: Atom) -> list[Ratio]:
        """List the coefficients of the numerator's powers of an atom, the lowest first."""
        parts = {dict(m).get(atom, 0): c for m, c in self.split(lambda a: a is atom).items()}
        return [parts.get(k, self.field.zero) for k in range(max(parts, default=0) + 1)]

    def substitute(self, value: Callable[[Atom], Ratio | None]) -> Ratio:
        """Replace, all at once, the atoms that are given a value."""
        table = {atom: new for atom in self.atoms if (new := value(atom)) is not None}
        if not table:
            return self

        def image(polynomial: Ratio) -> Ratio:
            terms = []
            for powers, term in polynomial.split(table.__contains__).items():
                for atom, exponent in powers:
                    term *= table[atom] ** exponent
                terms.append(term)
            return self.field.total(terms)

        return image(self.numerator) / image(self.denominator)

    def modulo(self, zero: Ratio) -> Ratio:
        """Reduce the numerator by that of a ratio that is known to vanish."""
        top, bottom, relation, _ = self._parts(zero)
        return self.field.quotient(top % relation, bottom)

    def conjugate(self) -> Ratio:
        return self.substitute(lambda atom: atom.conjugate() if atom.conjugate else None)

    def derivative(self, atom: Atom) -> Ratio:
        """Differentiate by an atom on which no other depends."""
        top, bottom, _, _ = self._parts(self)
        slot = self.field.slot(atom)
        slope = top.derivative(slot) * bottom - top * bottom.derivative(slot)
        return self.field.quotient(slope, bottom * bottom)

    def _polynomial(self, polynomial: fmpq_mpoly) -> Ratio:
        return Ratio(self.field, polynomial, polynomial.context().constant(1))


def _ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(tuple(f"x{k}" for k in reversed(range(size))), "lex")


def _fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _times(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    if len(left) * len(right) > MOST_PRODUCTS:
        raise OutOfReach(f"the expansion needs more than {MOST_PRODUCTS:,} products of terms")
    return left * right
