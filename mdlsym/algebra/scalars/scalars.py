"""Signs, powers, logarithms and other functions of ratios."""

from __future__ import annotations

from fractions import Fraction
from math import factorial

from flint import fmpz

from mdlsym.algebra.matrices.forms import Algebra
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.positivity import divides_a_nonzero, is_positive
from mdlsym.algebra.scalars.positivity import sign as sign
from mdlsym.algebra.scalars.ratios import Atom, AtomKind, Ratio, Sign
from mdlsym.catalogue import FUNCTIONS
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import IMAGINARY, E, make, power
from mdlsym.formula.templates import about
from mdlsym.formula.tree import WHOLE_VALUED, Node, Op

MOST_EXPONENT = 1000

_ALWAYS_REAL = frozenset({"rank", "norm", "singular", "probability"})
_BY_DEFINITION = frozenset(
    {"tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "sech", "csch"}
)
_WHOLE = frozenset({*WHOLE_VALUED, "rank"})


def opaque(
    algebra: Algebra,
    node: Node,
    *,
    kind: AtomKind = "opaque",
    parts: tuple[object, ...] = (),
    real: bool = False,
    known: Sign = Sign.UNKNOWN,
    key: Node | None = None,
) -> Ratio:
    """Return an atom of which nothing more is known, not even its conjugate."""
    field, key = algebra.field, key or node

    def conjugate() -> Ratio:
        twin = Atom(kind if kind == "symbol" else "opaque", make("conj", node))
        twin.conjugate = lambda: value
        return field.atom(("conj", key), lambda: twin)

    real = real or bool(known) or node.op in _ALWAYS_REAL
    value = field.atom(key, lambda: Atom(kind, node, parts, known, None if real else conjugate))
    return value


def constant(algebra: Algebra, node: Node) -> Ratio:
    field = algebra.field
    if node == IMAGINARY:
        unit: Ratio = field.radical(
            -field.one, 2, lambda: Atom("constant", node, conjugate=lambda: -unit)
        )
        return unit
    if node.name not in ("pi", "e", "euler"):
        raise OutOfReach("infinity and an identity of unknown size are outside the calculus")
    return opaque(algebra, node, kind="constant", known=Sign.POSITIVE)


def is_real(value: Ratio) -> bool:
    return value == value.conjugate()


def is_integer(algebra: Algebra, value: Ratio) -> bool:
    variables = algebra.scope.variables

    def counts(node: Node) -> bool:
        declared = variables.get(node.name) if node.op == "symbol" else None
        return node.op in _WHOLE or (declared is not None and declared.field == "integer")

    whole = value.bottom.is_one() and all(c.denominator == 1 for _, c in value.terms())
    return whole and all(counts(atom.node) for atom in value.atoms)


def has_real_value(algebra: Algebra, call: Node) -> bool:
    """Tell whether a function has real arguments, at which its record says that it is real."""
    condition = FUNCTIONS[call.op].real
    return all(is_real(algebra.size(arg)) for arg in call.args) and (
        not condition or algebra.shows(about(call, condition))
    )


def is_nonzero(algebra: Algebra, value: Ratio) -> bool:
    """Tell whether each factor of a ratio keeps one sign, or the expression divides by it."""

    def never_vanishes(factor: Ratio) -> bool:
        if atom := factor.atom:
            algebra.study(atom)
            if atom.is_nonzero or atom.node == IMAGINARY:
                return True
            if atom.kind == "power" and is_nonzero(algebra, atom.parts[0]):
                return True
        fraction = next((c for m, c in factor.terms() if not m), Fraction(0))
        whole = (factor - fraction) / (factor - fraction).content
        return (
            divides_a_nonzero(algebra, factor)
            or (is_integer(algebra, whole) and (fraction / (factor - fraction).content) % 1 != 0)
            or any(is_positive(algebra, factor * turn, strict=True) for turn in (1, -1))
        )

    return bool(value) and all(never_vanishes(f) for f, _ in value.numerator.factors()[1])


def reciprocal(algebra: Algebra, value: Ratio) -> Ratio:
    """Divide by what the expression itself divides by, which is therefore not zero."""
    algebra.nonzero.append(value)
    return value**-1


def _positive_factors(algebra: Algebra, value: Ratio) -> tuple[list[tuple[Ratio, int]], Ratio]:
    """Split off the primes and the irreducible factors that are known to be positive."""
    content, factors = value.factors()
    positive, rest = [], algebra.field.number(1 if content > 0 else -1)
    for whole, direction in ((abs(content.numerator), 1), (content.denominator, -1)):
        primes = fmpz(whole).factor() if whole < 10**18 else [(whole, 1)]
        positive += [(algebra.field.number(int(p)), direction * int(k)) for p, k in primes]
    for factor, exponent in factors:
        if sign(algebra, -factor) == Sign.POSITIVE:
            factor, rest = -factor, rest * (-1) ** (exponent % 2)
        if sign(algebra, factor) == Sign.POSITIVE:
            positive.append((factor, exponent))
        else:
            rest *= factor**exponent
    return positive, rest


def raised(algebra: Algebra, base: Ratio, exponent: Ratio) -> Ratio:
    """Return the principal value of a power."""
    number = exponent.constant
    if number is not None and number % 2 == 0 and (atom := base.atom) and atom.kind == "length":
        return raised(algebra, atom.parts[0], exponent / 2)
    if number is not None and number.denominator == 1 and abs(number) <= MOST_EXPONENT:
        return reciprocal(algebra, base) ** -int(number) if number < 0 else base ** int(number)
    if base == 1:
        return base
    if not algebra.thorough or not base or not exponent.bottom.is_one():
        return _power_atom(algebra, base, exponent)
    if number is not None and number.denominator == 2 and sign(algebra, base) == Sign.NONNEGATIVE:
        root = length(algebra, base, make("sqrt", write_ratio(base)))
        return raised(algebra, root, exponent * 2)
    factors, rest = _positive_factors(algebra, base)
    if is_integer(algebra, exponent):
        content, others = rest.factors()
        factors += [*others, (algebra.field.number(content), 1)]
    elif number is None and rest != 1:
        return _power_atom(algebra, base, exponent)
    else:
        factors.append((rest, 1))
    result = algebra.field.one
    for factor, multiplicity in factors:
        if factor != 1:
            result *= _split_power(algebra, factor, exponent * multiplicity)
    return result


def _split_power(algebra: Algebra, base: Ratio, exponent: Ratio) -> Ratio:
    """Raise to each term of the exponent in turn."""
    inner = base.atom
    if inner and inner.kind == "power" and inner.sign == Sign.POSITIVE:
        return raised(algebra, inner.parts[0], inner.parts[1] * exponent)
    result = algebra.field.one
    for powers, share in exponent.terms():
        monomial = algebra.field.monomial(powers)
        logs = [atom for atom, k in powers if atom.kind == "log" and k == 1 and not atom.conjugate]
        if logs and inner and inner.node == E:
            rest = monomial * share / algebra.field.of(logs[0])
            result *= raised(algebra, logs[0].parts[0], rest)
            continue
        if max(abs(share.numerator), share.denominator) > MOST_EXPONENT:
            result *= _power_atom(algebra, base, monomial * share)
            continue
        whole = _power_atom(algebra, base, monomial) if powers else base
        if share.denominator > 1:
            whole = _power_atom(algebra, base, monomial / share.denominator, whole)
        result *= whole**share.numerator
    return result


def _power_atom(
    algebra: Algebra, base: Ratio, exponent: Ratio, radicand: Ratio | None = None
) -> Ratio:
    """Return an atom for a power. Raised to the exponent's denominator, it is ``radicand``."""
    bottom, top = write_ratio(base), write_ratio(exponent)
    node = make("exp", top) if bottom == E else power(bottom, top)
    if exponent.constant == Fraction(1, 2):
        node, radicand = make("sqrt", bottom), base
    known = sign(algebra, base) if is_real(exponent) else Sign.UNKNOWN

    def conjugate() -> Ratio:
        if sign(algebra, base) == Sign.POSITIVE or is_integer(algebra, exponent):
            return raised(algebra, base.conjugate(), exponent.conjugate())
        twin = Atom("opaque", make("conj", node), conjugate=lambda: value)
        return algebra.field.atom(("conj", node), lambda: twin)

    atom = Atom("power", node, (base, exponent), known, None if known else conjugate)
    if radicand is not None and radicand.bottom.is_one() and radicand != -1:
        degree = next(exponent.terms())[1].denominator
        # Off the positive axis, equal radicands need not have equal roots.
        if known or exponent.constant is not None:
            value = algebra.field.radical(radicand, degree, lambda: atom)
            return value
    value = algebra.field.atom(("power", base, exponent), lambda: atom)
    return value


def length(algebra: Algebra, square: Ratio, node: Node) -> Ratio:
    """Return a modulus or a norm, from its square and the way it is written."""
    if not square:
        return square
    result = algebra.field.one
    if algebra.thorough:
        factors, square = _positive_factors(algebra, square)
        for factor, exponent in factors:
            result *= _split_power(algebra, factor, algebra.field.number(Fraction(exponent, 2)))
        for factor, _ in square.factors()[1]:
            part = factor if sign(algebra, factor) else factor * factor.conjugate()
            if part.constant is not None:
                continue
            for side, direction in ((square.numerator, 1), (square.denominator, -1)):
                while part.bottom.is_one() and not side.modulo(part):
                    side /= part
                    result *= _root(algebra, part, make("sqrt", write_ratio(part))) ** direction
                    square /= part**direction
        node = make("sqrt", write_ratio(square))
    if not square.bottom.is_one():
        return result * opaque(
            algebra, node, kind="length", parts=(square,), known=Sign.NONNEGATIVE
        )
    return result * _root(algebra, square, node)


def _root(algebra: Algebra, square: Ratio, node: Node) -> Ratio:
    """Return the nonnegative root of a nonnegative polynomial."""
    if square == 1:
        return square
    parts = (square, algebra.field.number(Fraction(1, 2)))
    return algebra.field.radical(square, 2, lambda: Atom("power", node, parts, Sign.NONNEGATIVE))


def modulus(algebra: Algebra, value: Ratio) -> Ratio:
    for turned in (value, -value):
        if sign(algebra, turned):
            return turned
    return length(algebra, value * value.conjugate(), make("abs", write_ratio(value)))


def logarithm(algebra: Algebra, value: Ratio) -> Ratio:
    factors, rest = _positive_factors(algebra, value) if algebra.thorough and value else ([], value)
    terms = []
    for factor, exponent in [*factors, (rest, 1)]:
        atom = factor.atom
        if factor == 1 or (atom and atom.node == E):
            terms.append(algebra.field.number(exponent * bool(atom)))
        elif algebra.thorough and atom and atom.kind == "power" and atom.sign:
            terms.append(logarithm(algebra, atom.parts[0]) * atom.parts[1] * exponent)
        else:
            node, real = make("log", write_ratio(factor)), bool(sign(algebra, factor))
            terms.append(opaque(algebra, node, kind="log", parts=(factor,), real=real) * exponent)
    return algebra.field.total(terms)


def function(algebra: Algebra, op: Op, args: list[Ratio]) -> Ratio:
    """Apply one of the scalar functions."""
    field, first = algebra.field, args[0]
    match op:
        case "abs":
            return modulus(algebra, first)
        case "log":
            return logarithm(algebra, first)
        case "exp":
            return raised(algebra, constant(algebra, E), first)
        case "sqrt":
            return raised(algebra, first, field.number(Fraction(1, 2)))
        case "sin" | "cos" if not first:
            return field.number(int(op == "cos"))
        case "delta" if (gap := (first - args[1]).constant) is not None:
            return field.number(int(gap == 0))
        case "factorial" if first.constant in range(MOST_EXPONENT):
            return field.number(factorial(int(first.constant or 0)))
        case "factorial" if algebra.thorough:
            return function(algebra, "gamma", [first + 1])
        case "floor" | "ceiling" if is_integer(algebra, first):
            return first
        case "min" | "max" if sign(algebra, first - args[1]) or sign(algebra, args[1] - first):
            return args[(op == "max") != bool(sign(algebra, first - args[1]))]
        case _ if op in _BY_DEFINITION and algebra.thorough:
            return algebra.size(about(make(op, *map(write_ratio, args)), FUNCTIONS[op].definition))
        case "polygamma" if not first:
            op, args = "digamma", args[1:]
    nodes = [write_ratio(arg) for arg in args]
    if op in ("delta", "min", "max"):
        nodes.sort(key=repr)
    call = make(op, *nodes)
    real = FUNCTIONS[op].always_real or has_real_value(algebra, call)
    known = sign(algebra, first) if op == "gamma" else Sign.UNKNOWN
    if op == "cos" and real and algebra.thorough:
        sine = function(algebra, "sin", args)
        return field.radical(-sine * sine + 1, 2, lambda: Atom("opaque", call), key=call)
    return opaque(algebra, call, real=real, known=Sign.POSITIVE if known else known)
