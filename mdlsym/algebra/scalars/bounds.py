"""Bounds on the atoms of a ratio, and rules for the signs of logarithms and powers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import lcm

from flint import acb, ctx

from mdlsym.algebra.matrices.forms import Algebra
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars import scalars
from mdlsym.algebra.scalars.positivity import Goal, termwise_sign
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.catalogue import FUNCTIONS
from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.formula.build import IMAGINARY, E, make, number
from mdlsym.formula.scope import Scope
from mdlsym.formula.templates import about
from mdlsym.formula.tree import Node, Op, free_names, walk
from mdlsym.numeric.evaluate import compile_tree

_HIGHEST_POWER = 16
_WAVES: tuple[Op, ...] = ("cos", "sin")
_ENCLOSED = frozenset({"number", "constant", "add", "mul", "div", "pow", *FUNCTIONS})


def relations_of(algebra: Algebra, atom: Atom) -> Iterator[Node]:
    """Yield what is known of a real atom: an enclosure of a number, or its record's bounds."""
    node = atom.node
    with suppress(Unknown, Undefined), ctx.workprec(64):
        value = _ball(node).real
        if value.is_finite() and 1e-100 < abs(value) < 1e100:
            low, high = (Fraction(str(end.fmpq())) for end in (value.lower(), value.upper()))
            yield from (make("ge", node, number(low)), make("le", node, number(high)))
            return
    if atom.kind == "power" and atom.sign and atom.parts[1].constant is None:
        exponent = write_ratio(atom.parts[1])
        if atom.sign == Sign.POSITIVE:
            logarithm = make("mul", exponent, make("log", write_ratio(atom.parts[0])))
            yield from _by_record(algebra, make("exp", logarithm), node)
    elif atom.kind == "opaque" and node.op in FUNCTIONS and not node.args[0].shape:
        yield from _by_record(algebra, node, node)


def numeric_sign(value: Ratio) -> int:
    if any(free_names(atom.node) for atom in value.atoms):
        return 0
    with suppress(Unknown, Undefined), ctx.workprec(256):
        ball = _ball(write_ratio(value)).real
        return int(ball > 0) - int(ball < 0)
    return 0


def _by_record(algebra: Algebra, call: Node, value: Node) -> Iterator[Node]:
    record = FUNCTIONS[call.op]
    if record.always_real or scalars.has_real_value(algebra, call):
        for bound, condition in record.bounds.items():
            if not condition or algebra.shows(about(call, condition)):
                yield about(call, bound, y=value)


def _ball(node: Node) -> acb:
    """Enclose a real number that is written with arithmetic and functions alone."""
    if any(part.op not in _ENCLOSED or part == IMAGINARY for part in walk(node)):
        raise Unknown("this is not a number")
    return acb(compile_tree(node, Scope())({}))


def by_logarithms(algebra: Algebra, p: Ratio, strict: bool) -> Iterator[list[Goal]]:
    """Join logarithms with proportional coefficients to g log u, and use log u >= 1 - 1/u."""
    parts = p.split(lambda atom: atom.kind == "log" and not atom.conjugate)
    logs = {m[0][0]: c for m, c in parts.items() if len(m) == 1 and m[0][1] == 1}
    seen: set[Atom] = set()
    for lead, scale in logs.items():
        shares = {atom: q for atom, c in logs.items() if (q := (c / scale).constant)}
        count = lcm(*(q.denominator for q in shares.values()))
        if lead in seen or count * max(map(abs, shares.values())) > _HIGHEST_POWER:
            continue
        seen.update(shares)
        rest, inside = p, p.field.one
        for atom, share in shares.items():
            rest -= p.field.of(atom) * logs[atom]
            inside *= atom.parts[0] ** int(share * count)
        for g, u in ((scale / count, inside), (-scale / count, inside**-1)):
            yield [(g, False), (rest + g - g / u, strict)]
            if strict:
                yield [(g, True), (rest + g - g / u, False), ((u - 1) ** 2, True)]
            shift = rest / g
            if shift and all(atom.kind == "symbol" for atom in shift.atoms):
                factor = scalars.raised(algebra, scalars.constant(algebra, E), shift)
                yield [(g, True), (u * factor - 1, strict)]


def by_exponents(algebra: Algebra, p: Ratio, strict: bool) -> Iterator[list[Goal]]:
    """Compare the logarithms of the positive and the negative terms, if they hold powers."""
    if algebra.thorough and any(a.kind == "power" and a not in p.field.squares for a in p.atoms):
        above = p.field.total(p.field.monomial(m) * c for m, c in p.terms() if c > 0)
        if len(p.top) < 5 and termwise_sign(above) == termwise_sign(above - p) == Sign.POSITIVE:
            first, second = (scalars.logarithm(algebra, side) for side in (above, above - p))
            yield [(first - second, strict)]


def in_real_atoms(algebra: Algebra, value: Ratio) -> Ratio:
    """Write a real ratio in the real and imaginary parts of its complex atoms."""
    field, unit = algebra.field, scalars.constant(algebra, IMAGINARY)

    def parts(atom: Atom) -> Ratio | None:
        if not atom.conjugate or atom.node == IMAGINARY:
            return None
        if atom.kind == "power" and atom.parts[0] == scalars.constant(algebra, E):
            angle = -unit * atom.parts[1]
            if scalars.is_real(angle):
                cosine, sine = (scalars.function(algebra, op, [angle]) for op in _WAVES)
                return cosine + unit * sine
        mirror = atom.conjugate()
        twin = mirror.atom or atom
        first = min(atom, twin, key=field.atoms.index)
        x = scalars.opaque(algebra, make("re", first.node), kind="part", real=True)
        tall = Atom("part", make("im", first.node))
        if mirror * field.of(atom) == 1:  # it lies on the unit circle
            y = field.radical(-x * x + 1, 2, lambda: tall, key=tall.node)
            algebra.note(-x * x + 1, Sign.NONNEGATIVE)
        else:
            y = field.atom(tall.node, lambda: tall)
        return x + unit * y * (1 if first is atom else -1)

    top, bottom = (side.substitute(parts) for side in (value.numerator, value.denominator))
    product = top * bottom.conjugate()
    return (product + product.conjugate()) / (bottom * bottom.conjugate() * 2)


def squared(gap: Ratio, known: Sign) -> Iterator[tuple[Ratio, Sign]]:
    """Free a known gap >= 0 of a square root, so that |x| < 1 bounds x as well."""
    for atom in gap.atoms:
        if atom.sign and atom in gap.field.squares and gap.bottom.is_one():
            a, b = gap.coefficients(atom)
            difference = a * a - b * b * gap.field.squares[atom]
            if termwise_sign(-b):
                yield from ((a, known), (difference, known))
            elif termwise_sign(-a):
                yield -difference, known
            return
