"""The scalar expressions that the generator works on.

Equal expressions are one object. Products are flat and sorted; a sum inside a sum stays there,
since it fixes the order of evaluation. ``+ - * /`` and ``literal`` appear only after lowering.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol, Self, TypeVar
from weakref import WeakValueDictionary

from flint import fmpz

from mdlsym.catalogue import PRIMITIVES

COMPARISONS = ("lt", "le", "eq", "ne")
LOGIC = (*COMPARISONS, "and", "or", "not")
_UNIT = Fraction(1)
_ALWAYS_REAL = (*LOGIC, "abs", "re", "im", "arg", "second", "exponent")


class Expr:
    """One operation and its operands. A wide value is a mantissa with an exponent of its own."""

    __slots__ = ("__weakref__", "args", "field", "is_wide", "key", "names", "op", "value")
    op: str
    args: tuple[Expr, ...]
    value: Any
    field: str
    is_wide: bool
    names: frozenset[str]
    key: tuple[object, ...]

    @property
    def is_complex(self) -> bool:
        return self.field == "complex"

    def __add__(self, other: Operand) -> Expr:
        return add(self, other)

    def __sub__(self, other: Operand) -> Expr:
        return add(self, mul(-1, other))

    def __rsub__(self, other: Operand) -> Expr:
        return add(other, -self)

    def __mul__(self, other: Operand) -> Expr:
        return mul(self, other)

    def __truediv__(self, other: Operand) -> Expr:
        return mul(self, power(other, -1))

    def __rtruediv__(self, other: Operand) -> Expr:
        return mul(other, power(self, -1))

    def __pow__(self, other: Operand) -> Expr:
        return power(self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return power(other, self)

    def __neg__(self) -> Expr:
        return mul(-1, self)

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        if not self.args:
            return str(self.value)
        if self.op in ("add", "mul", "pow"):
            sign = {"add": " + ", "mul": "*", "pow": "^"}[self.op]
            return f"({sign.join(map(repr, self.args))})"
        tag = "" if self.value is None else f"[{self.value}]"
        return f"{self.op}{tag}({', '.join(map(repr, self.args))})"


Operand = Expr | Fraction | int
_KNOWN: WeakValueDictionary[tuple[object, ...], Expr] = WeakValueDictionary()


@dataclass(eq=False)
class Routine:
    """A function of its own: a step of wide arithmetic, or the term of a sum or product.

    ``body`` is what it means, and ``stable`` the form in which it is evaluated.
    """

    name: str
    parameters: tuple[Expr, ...]
    body: Expr
    stable: Expr

    def __str__(self) -> str:
        return self.name


def node(
    op: str, *operands: Operand, value: Any = None, field: str = "", wide: bool = False
) -> Expr:
    """Build an expression exactly as given."""
    args = tuple(map(lift, operands))
    identity = (op, args, value, field, wide)
    known = _KNOWN.get(identity)
    if known is None:
        known = _KNOWN[identity] = Expr()
        known.op, known.args, known.value = op, args, value
        known.field = field or _field(op, args, value)
        known.is_wide = wide or op == "pair" or (op == "where" and args[1].is_wide)
        known.is_wide |= op == "call" and value.body.is_wide
        own = [value] if op == "variable" else []
        known.names = frozenset(own).union(*(arg.names for arg in args))
        rank = {"number": 0, "constant": 1, "variable": 2}.get(op, 3)
        known.key = (rank, op, str(value), tuple(arg.key for arg in args))
    return known


def _field(op: str, args: tuple[Expr, ...], value: Any) -> str:
    if op == "number":
        return "integer" if value.denominator == 1 else "real"
    if isinstance(value, Routine):
        return "complex" if value.body.is_complex else "real"
    if op in ("complex", "above") or isinstance(value, complex) or (op, value) == ("constant", "i"):
        return "complex"
    fields = {arg.field for arg in args}
    if "complex" in fields and op not in _ALWAYS_REAL:
        return "complex"
    return "integer" if fields == {"integer"} and op in ("add", "mul", "min", "max") else "real"


def lift(operand: Operand) -> Expr:
    return operand if isinstance(operand, Expr) else _number(*operand.as_integer_ratio())


@lru_cache(maxsize=1 << 12)
def _number(numerator: int, denominator: int) -> Expr:
    return node("number", value=Fraction(numerator, denominator))


def variable(name: str, field: str = "real", *, wide: bool = False) -> Expr:
    return node("variable", value=name, field=field, wide=wide)


ZERO, ONE, HALF = lift(0), lift(1), lift(Fraction(1, 2))
PI, IMAGINARY = node("constant", value="pi"), node("constant", value="i")
_SPECIAL_VALUES = {
    (op, lift(x)): lift(y)
    for op, primitive in PRIMITIVES.items()
    for x, y in (*primitive.values.items(), *[(0, 0)] * bool(primitive.tangent))
    if isinstance(x, int) and isinstance(y, int)
}


def terms(expr: Expr) -> tuple[Expr, ...]:
    return expr.args if expr.op == "add" else (expr,)


def factors(expr: Expr) -> tuple[Expr, ...]:
    return expr.args if expr.op == "mul" else (expr,)


@lru_cache(maxsize=1 << 15)
def coefficient(expr: Expr) -> tuple[Fraction, Expr]:
    """Split off the rational factor."""
    first, *rest = factors(expr)
    if first.op != "number":
        return _UNIT, expr
    return first.value, node("mul", *rest) if len(rest) > 1 else (*rest, ONE)[0]


def base_and_degree(expr: Expr) -> tuple[Expr, Fraction]:
    """Split off a rational exponent."""
    if expr.op == "pow" and expr.args[1].op == "number":
        return expr.args[0], expr.args[1].value
    return expr, _UNIT


def fraction(expr: Expr) -> tuple[Expr, Expr]:
    """Split a product into its numerator and denominator."""
    below = [factor for factor in factors(expr) if base_and_degree(factor)[1] < 0]
    return mul(*(f for f in factors(expr) if f not in below)), power(mul(*below), -1)


@lru_cache(maxsize=1 << 15)
def add(*operands: Operand) -> Expr:
    """Add, collecting like terms."""
    collected: dict[Expr, Fraction] = {}
    for scale, rest in map(coefficient, map(lift, operands)):
        collected[rest] = collected.get(rest, 0) + scale
    ordered = sorted(collected, key=lambda rest: (rest is ONE, rest.key))
    kept = [mul(collected[rest], rest) for rest in ordered if collected[rest]]
    return node("add", *kept) if len(kept) > 1 else (*kept, ZERO)[0]


@lru_cache(maxsize=1 << 15)
def mul(*operands: Operand) -> Expr:
    """Multiply, collecting powers of one base."""
    scale = Fraction(1)
    collected: dict[Expr, list[Expr]] = {}
    for factor in (factor for operand in operands for factor in factors(lift(operand))):
        if factor.op == "number":
            scale *= factor.value
        else:
            collected.setdefault(base_and_degree(factor)[0], []).append(factor)
    for base in [base for base in collected if base.op == "exp"]:
        inverse = node("exp", -base.args[0])
        if base in collected and inverse in collected:
            collected[base] += [base ** -base_and_degree(f)[1] for f in collected.pop(inverse)]
    kept = []
    for base in sorted(collected, key=lambda base: base.key):
        like = collected[base]
        kept.append(power(base, sum(base_and_degree(f)[1] for f in like)) if like[1:] else like[0])
    if any(factor.op in ("number", "mul") for factor in kept):
        return mul(scale, *kept)
    kept = [lift(scale)] * (scale != 1) + kept * bool(scale)
    return node("mul", *kept) if len(kept) > 1 else (*kept, ONE)[0]


@lru_cache(maxsize=1 << 15)
def power(operand: Operand, exponent: Operand) -> Expr:
    base, exponent = lift(operand), lift(exponent)
    if exponent is ZERO or base is ONE:
        return ONE
    if exponent is ONE:
        return base
    if exponent.op == "number" and exponent.field == "integer":
        n = int(exponent.value)
        if base.op == "number" and (base.value or n > 0):
            digits = sum(part.bit_length() for part in base.value.as_integer_ratio())
            if abs(n) * digits < 10_000:
                return lift(base.value**n)
        if base is IMAGINARY and n != n % 2:
            return mul(-1 if n % 4 > 1 else 1, power(base, n % 2))
        if base.op == "mul":
            return mul(*(power(factor, n) for factor in base.args))
        if base.op == "pow":
            return power(base.args[0], base.args[1] * n)
    elif exponent.op == "number" and abs(exponent.value) < 100:
        return _root(base, exponent.value)
    return node("pow", base, exponent)


def _root(base: Expr, degree: Fraction) -> Expr:
    """Take positive constants out of a root, as primes and π, so that equal ones can cancel."""
    scale, rest = coefficient(base)
    parts: list[Operand] = []
    if scale and abs(scale) != 1 and abs(scale.numerator) * scale.denominator < 10**12:
        for number, sign in ((abs(scale.numerator), 1), (scale.denominator, -1)):
            for prime, count in fmpz(number).factor():
                whole, part = divmod(degree * sign * count, 1)
                parts += [Fraction(int(prime)) ** whole]
                parts += [node("pow", int(prime), part)] if part else []
        base = rest if scale > 0 else -rest
    if base is not PI and PI in factors(base):
        parts.append(node("pow", PI, degree))
        base /= PI
    return mul(*parts, ONE if base is ONE else node("pow", base, degree))


def apply(op: str, *operands: Operand, value: Any = None) -> Expr:
    """Build any inner node, with the simplifications that always hold."""
    args = tuple(map(lift, operands))
    first = args[0]
    if op in ("add", "mul", "pow"):
        return power(*args) if op == "pow" else (add if op == "add" else mul)(*args)
    if (op, first.op) in (("log", "exp"), ("exp", "log")) and not first.is_complex:
        return first.args[0]
    if op in ("re", "conj", "im") and not first.is_complex:
        return ZERO if op == "im" else first
    if op == "abs" and coefficient(first)[0] != 1:
        scale, rest = coefficient(first)
        return abs(scale) * apply("abs", rest)
    if op == "where" and args[1] is args[2]:
        return args[1]
    if op == "where" and first.op in COMPARISONS and all(a.op == "number" for a in first.args):
        return args[1 if getattr(operator, first.op)(*(a.value for a in first.args)) else 2]
    return _SPECIAL_VALUES.get((op, first)) or node(op, *args, value=value)


def every(conditions: Iterable[Expr]) -> Expr:
    """Join one or more conditions."""
    joined, *others = conditions
    for other in others:
        joined = node("and", joined, other)
    return joined


class _Branching(Protocol):
    @property
    def args(self) -> tuple[Self, ...]: ...


_Part = TypeVar("_Part", bound=_Branching)


def walk(*roots: _Part) -> list[_Part]:
    """List each distinct subexpression, or step of a program, once and operands first."""
    seen: dict[_Part, None] = {}

    def visit(expr: _Part) -> None:
        if expr not in seen:
            for arg in expr.args:
                visit(arg)
            seen[expr] = None

    for root in roots:
        visit(root)
    return list(seen)


def variables(*roots: Expr) -> list[Expr]:
    return [part for part in walk(*roots) if part.op == "variable"]


def results(expr: Expr) -> tuple[Expr, ...]:
    """Return the values of a function that may have several."""
    return expr.args if expr.op == "tuple" else (expr,)


def power_of_two(exponent: Expr) -> Expr:
    """Build 2 to a whole power, which is exact however large."""
    return node("two_to", exponent)


def transform(root: Expr, change: Callable[[Expr, Expr], Expr]) -> Expr:
    """Rebuild from the leaves up; ``change`` sees each node before and after its operands did."""
    done: dict[Expr, Expr] = {}
    for expr in walk(root):
        args = tuple(done[arg] for arg in expr.args)
        same = args == expr.args
        done[expr] = change(expr, expr if same else apply(expr.op, *args, value=expr.value))
    return done[root]


def substitute(root: Expr, table: Mapping[Expr, Expr]) -> Expr:
    return transform(root, lambda old, new: table.get(old, new))
