"""Arrange the terms and factors of a collected result as a textbook does. The value stays."""

from __future__ import annotations

from itertools import combinations, permutations, product

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write_ratio, write_sum
from mdlsym.algebra.normal import tidy
from mdlsym.calculus.scopes import holds
from mdlsym.formula.build import (
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    add,
    div,
    make,
    mul,
    number,
    power,
    rebuild,
    sub,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, contains, operands, walk

_MOST_ROOTS = 4


def arranged(tree: Node, scope: Scope) -> Node:
    return _with_fewer_minuses(_paired(tree, Reader(scope)))


def shorter(*options: Node) -> Node:
    """Return the first of the shortest."""
    distinct = dict.fromkeys(options)
    return min(distinct, key=lambda node: len(to_latex(node))) if len(distinct) > 1 else options[0]


def _paired(node: Node, reader: Reader) -> Node:
    if node.op in (*BINDERS, "cases", "apply"):
        return node
    if node.op in ("mul", "div") and not node.shape:
        node = _with_one_root(_with_exponentials_above(node, reader), reader)
        node = _with_differences_of_squares(node, reader)
    node = rebuild(node, lambda arg: _paired(arg, reader))
    if node.op == "add":
        return _grouped(node) if node.shape else _with_real_parts(node, reader)
    if node.op == "sqrt" and node.args[0].op == "pow" and node.args[0].args[1] == TWO:
        base = node.args[0].args[0]
        return base if base.op in ("abs", "norm") else node
    if node.op in ("mul", "pow"):
        factors = list(node.args) if node.op == "mul" else [node]
        factors = _with_moduli(_with_one_exponential(factors, reader), reader)
        return _with_scales_out(mul(*factors), reader) if node.shape else mul(*factors)
    return node


def _sides(node: Node) -> tuple[list[Node], list[Node]]:
    """List the scalar factors above and below the line."""
    if node.op not in ("mul", "div") or any(arg.shape for arg in node.args):
        return [node], []
    parts = [_sides(arg) for arg in node.args]
    parts[-1] = parts[-1][::-1] if node.op == "div" else parts[-1]
    return [x for above, _ in parts for x in above], [x for _, below in parts for x in below]


def _fraction(above: list[Node], below: list[Node]) -> Node:
    sign = [MINUS_ONE] * (above[:1] == [MINUS_ONE])
    above = [factor for factor in above[len(sign) :] if factor != ONE]
    return mul(*sign, div(mul(*above), mul(*below))) if below else mul(*sign, *above)


def _with_exponentials_above(term: Node, reader: Reader) -> Node:
    above, below = _sides(term)
    if not (falling := [_as_power(f) for f in below if _as_power(f)[0].op == "exp"]):
        return term
    rising = [_as_power(f) for f in above if _as_power(f)[0].op == "exp"]
    parts = (mul(number(k), base.args[0]) for base, k in (*rising, *((b, -k) for b, k in falling)))
    above, below = ([f for f in side if _as_power(f)[0].op != "exp"] for side in (above, below))
    return _fraction([*above, make("exp", write_ratio(reader.size(add(*parts))))], below)


def _with_one_root(term: Node, reader: Reader) -> Node:
    """Write sqrt(a) sqrt(a + 1)/(a + 1) as sqrt(a/(a + 1))."""
    sides = _sides(term)
    roots = [
        (f.args[0], k)
        for side, k in zip(sides, (1, -1), strict=True)
        for f in side
        if f.op == "sqrt"
    ]
    if not 0 < len(roots) <= _MOST_ROOTS:
        return term
    plain = [[f for f in side if f.op != "sqrt" and _is_rational(f)] for side in sides]
    above, below = ([f for f in side if f.op != "sqrt" and not _is_rational(f)] for side in sides)
    options = []
    for turns in product((1, -1), repeat=len(roots)):
        outside, inside = reader.size(_fraction(*plain)), reader.field.one
        for (radicand, k), turn in zip(roots, turns, strict=True):
            inside *= reader.size(radicand) ** turn
            outside *= reader.size(radicand) ** ((k - turn) // 2)
        top, bottom = _sides(write_ratio(outside))
        if set(turns) == {-1}:
            root = make("sqrt", write_ratio(inside**-1))
            options.append(_fraction(top + above, [*bottom, root, *below]))
        else:
            root = make("sqrt", _fraction(*_sides(write_ratio(inside))))
            factor = [_fraction(top, bottom + below)] * (top + bottom + below != [ONE])
            options.append(mul(*(x for f in factor for x in operands(f, "mul")), root, *above))
    best = min(term, *options, key=_mentions)
    is_sound = best == term or all(holds(make("gt", q, ZERO), reader.scope) for q, _ in roots)
    return best if is_sound else term


def _mentions(node: Node) -> tuple[int, int]:
    """Count the symbols first, and then the operations."""
    parts = list(walk(node))
    return sum(part.op == "symbol" for part in parts), len(parts)


def _with_differences_of_squares(term: Node, reader: Reader) -> Node:
    """Write (a + b) (a - b) as a^2 - b^2."""

    def paired(factors: list[Node]) -> list[Node]:
        sums = [(f, *_as_power(f)) for f in factors if _as_power(f)[0].op == "add"]
        for (first, a, j), (second, b, k) in combinations(sums, 2):
            if j == k and (both := _as_binomial(a, b, reader)):
                rest = [f for f in factors if f not in (first, second)]
                return paired([*rest, *(operands(both, "mul") if j == 1 else [power(both, j)])])
        return factors

    sides = _sides(term)
    above, below = map(paired, sides)
    if (above, below) == sides:
        return term
    sign = [MINUS_ONE] * ((above + below).count(MINUS_ONE) % 2)
    above, below = ([f for f in side if f != MINUS_ONE] for side in (above, below))
    return _fraction(sign + above, below)


def _as_binomial(a: Node, b: Node, reader: Reader) -> Node | None:
    """Return the product of two different sums if it has two terms, with cos^2 for 1 - sin^2."""
    value = reader.size(mul(a, b))
    if a == b or not value.bottom.is_one() or len(terms := list(value.terms())) != 2:
        return None
    for sine in (part for part in a.args if part.op == "sin"):
        if (sign := (value / reader.size(sub(ONE, power(sine, 2)))).constant) in (1, -1):
            return mul(*[MINUS_ONE] * (sign == -1), power(make("cos", *sine.args), 2))
    return write_sum(write_ratio(reader.field.monomial(m) * c) for m, c in terms)


def _is_rational(node: Node) -> bool:
    is_whole = node.op == "pow" and node.args[1].op == "number"
    is_arithmetic = is_whole or node.op in ("add", "mul", "div") or not node.args
    return is_arithmetic and not node.shape and all(map(_is_rational, node.args))


def _with_scales_out(term: Node, reader: Reader) -> Node:
    """Write 2 A (2 B + 2 C)^-1 as A (B + C)^-1."""
    factors = operands(term, "mul")
    scalars, links = ([f for f in factors if bool(f.shape) == kind] for kind in (False, True))
    options = [term]
    for k, link in enumerate(links):
        if link.op == "pow" and link.args[0].op == "add" and link.args[1] == MINUS_ONE:
            form = reader.read(link.args[0])
            for c in form.terms.values():
                if c.constant != 1 and holds(make("ne", write_ratio(c), ZERO), reader.scope):
                    scale = write_ratio(reader.size(mul(*scalars)) / c)
                    turned = [*links[:k], power(tidy(form * c**-1), -1), *links[k + 1 :]]
                    options.append(mul(*operands(scale, "mul") * (scale != ONE), *turned))
    return shorter(*options)


def _with_fewer_minuses(node: Node) -> Node:
    """Write -p (p - 1) as p (1 - p)."""
    if node.op in BINDERS or node.shape:
        return node
    node = rebuild(node, _with_fewer_minuses)
    if node.op == "mul" and node.args[0] == MINUS_ONE:
        return _negated(mul(*node.args[1:])) or node
    return node


def _negated(node: Node) -> Node | None:
    """Turn the first factor that is a difference."""
    if node.op == "add" and not node.shape:
        has_minus = any(to_latex(term).startswith("-") for term in node.args)
        return write_sum(map(_opposite, node.args)) if has_minus else None
    if node.op == "sum" and operands(node.args[0], "mul")[0] == MINUS_ONE:
        return make("sum", _opposite(node.args[0]), *node.args[1:])
    for k, arg in enumerate(node.args if node.op in ("mul", "div") else ()):
        if turned := _negated(arg):
            return make(node.op, *node.args[:k], turned, *node.args[k + 1 :])
    return None


def _opposite(term: Node) -> Node:
    factors = operands(term, "mul")
    scale, *rest = factors if factors[0].op == "number" else (ONE, *factors)
    return mul(*[number(-scale.fraction)] * (scale != MINUS_ONE or not rest), *rest)


def _as_power(factor: Node) -> tuple[Node, int]:
    if factor.op == "pow" and factor.args[1].op == "number":
        exponent = factor.args[1].fraction
        if exponent > 0 and exponent.denominator == 1:
            return factor.args[0], int(exponent)
    return factor, 1


def _are_conjugates(first: Node, second: Node, reader: Reader) -> bool:
    if first.shape or second.shape:
        return False
    value, other = reader.size(first), reader.size(second)
    return value != other and value.conjugate() == other


def _with_one_exponential(factors: list[Node], reader: Reader) -> list[Node]:
    found = [f for f in factors if not f.shape and _as_power(f)[0].op == "exp"]
    if not found or [f.op for f in found] == ["exp"]:
        return factors
    exponent = add(*(mul(number(k), base.args[0]) for base, k in map(_as_power, found)))
    rest = [factor for factor in factors if factor not in found]
    rest.insert(factors.index(found[0]), make("exp", write_ratio(reader.size(exponent))))
    return rest


def _with_moduli(factors: list[Node], reader: Reader) -> list[Node]:
    """Write z z^* as |z|^2."""
    for (i, (a, j)), (k, (b, m)) in permutations(enumerate(map(_as_power, factors)), 2):
        if j <= m and _are_conjugates(a, b, reader):
            factors[i] = power(make("abs", shorter(a, b)), 2 * j)
            factors[k : k + 1] = [power(b, m - j) if m > j + 1 else b] * (m > j)
            return _with_moduli(factors, reader)
    return factors


def _with_real_parts(total: Node, reader: Reader) -> Node:
    """Write z + z^* as 2 Re z."""
    terms = list(total.args)
    values = [reader.size(term) for term in terms]
    for k, value in enumerate(values):
        if (mirror := value.conjugate()) != value and mirror in values[k + 1 :]:
            term = shorter(terms[k], terms.pop(values.index(mirror, k + 1)))
            has_number = term.op == "mul" and term.args[0].op == "number"
            scale, *rest = term.args if has_number else (ONE, term)
            terms[k] = mul(number(2 * scale.fraction), make("re", mul(*rest)))
            return _with_real_parts(add(*terms), reader) if terms[1:] else terms[0]
    return total


def _grouped(total: Node) -> Node:
    """Write c A + c B as c (A + B), where c is long."""
    groups: dict[tuple[Node, ...], list[Node]] = {}
    for term in total.args:
        factors = operands(term, "mul")
        start = next(k for k, factor in enumerate(factors) if factor.shape)
        is_long = start and contains(mul(*factors[:start]), "add", "exp")
        key = factors[:start] if is_long else (term,)
        groups.setdefault(key, []).append(term)
    return add(
        *(
            mul(*key, add(*(mul(*term.args[len(key) :]) for term in terms)))
            if terms[1:] and not key[0].shape
            else add(*terms)
            for key, terms in groups.items()
        )
    )
