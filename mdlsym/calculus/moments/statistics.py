"""Give a new variable, with its own law, to each statistic through which arrays enter a function.

The statistics are linear and quadratic functions of Gaussian variables, and the quadratic forms
of a Wishart matrix and of its inverse. A quadratic function is recognised by its cumulants.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import inverse
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import vanishes
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.calculus.quadratics import degree, is_length, squared, zero_like
from mdlsym.calculus.scopes import (
    GAUSSIAN,
    WISHART,
    assuming,
    drawn_from,
    family_of,
    random_variables,
)
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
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
    sizes,
    sub,
    substitute,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import BINDERS, Node, contains, free_names

Mean = Callable[[Node, Scope], Node]
Rewritten = tuple[Node, Scope]


def with_gaussian_statistics(
    body: Node, scope: Scope, mean: Mean, working: Working
) -> Rewritten | None:
    """Return a function of independent scalars, and perhaps of a polynomial, with the same law."""
    gaussians = [v for v in random_variables(body, scope) if family_of(v) in GAUSSIAN]
    names = {v.symbol.name for v in gaussians}
    others = {v.symbol.name for v in random_variables(body, scope)} - names
    body = _with_squared_lengths(body, names)
    moments = _Moments(scope, mean, gaussians)
    inner = list(dict.fromkeys(_statistics(body, names, others, hidden=False)))
    linear = [s for s in inner if degree(s, names) == 1]
    if linear and len(linear) == len(inner):
        if all(
            len(found := random_variables(s, scope)) == 1 and not found[0].symbol.shape
            for s in linear
        ):
            return None
        return _by_regression(body, linear, moments, working)
    every = list(dict.fromkeys(_statistics(body, names, others, hidden=True)))
    return _by_cumulants(body, every, moments, working) if inner else None


def _with_squared_lengths(node: Node, names: set[str]) -> Node:
    """Write the length of a vector, or of a complex scalar, as the root of its square."""
    if node.op in BINDERS or (node.op == "pow" and degree(node, names) == 2):
        return node
    if node.op == "pow" and is_length(node.args[0]) and degree(node.args[0].args[0], names) == 1:
        return power(power(node.args[0], 2), div(node.args[1], TWO))
    if node.op == "norm" and is_length(node) and degree(node.args[0], names) == 1:
        return make("sqrt", power(node, 2))
    return rebuild(node, lambda arg: _with_squared_lengths(arg, names))


def _statistics(node: Node, names: set[str], others: set[str], *, hidden: bool) -> Iterator[Node]:
    """Yield the largest scalar parts of degree 1 or 2 that are ``hidden`` inside a function."""
    if free_names(node).isdisjoint(names):
        return
    order = degree(node, names)
    is_relation = node.op in ("lt", "le", "gt", "ge") and not node.args[0].shape
    if order in (1, 2) and hidden and not node.shape and free_names(node).isdisjoint(others):
        yield node
    elif node.op not in BINDERS and (hidden or order is None):
        is_inside = hidden or is_relation or node.op not in ("add", "mul", "div")
        for k, arg in enumerate(node.args):
            yield from _statistics(
                arg, names, others, hidden=is_inside or (node.op, k) == ("div", 1)
            )


@dataclass
class _Moments:
    """Means of polynomials in the Gaussian variables."""

    scope: Scope
    mean: Mean
    gaussians: list[Variable]

    def of(self, *factors: Node) -> Node:
        return simplified(self.mean(mul(*factors), self.scope), self.scope)

    def vanishes(self, node: Node) -> bool:
        return vanishes(node, self.scope)

    def centred(self, node: Node) -> Node:
        return sub(node, self.of(node))

    def linear_part(self, node: Node) -> Node:
        """Return the part of a quadratic function that is odd about the variables' means."""
        centres = {v.symbol: v.law.args[0] for v in self.gaussians if v.law}
        turned = {x: sub(mul(TWO, add(m, zero_like(x))), x) for x, m in centres.items()}
        return simplified(div(sub(node, substitute(node, turned)), TWO), self.scope)


def _by_regression(
    body: Node, linear: list[Node], moments: _Moments, working: Working
) -> Rewritten:
    """Give the first statistic s a new variable u. Each Gaussian x becomes x + K (u - s)."""
    scope, s = moments.scope, linear[0]
    if all(moments.vanishes(make("im", moments.centred(t))) for t in linear[:1]):
        family = "N"
    elif moments.vanishes(moments.of(power(moments.centred(s), 2))):
        family = "CN"
    else:
        raise OutOfReach(f"{to_latex(s)} is neither real nor circular")
    gap = moments.centred(s)
    variance = moments.of(squared(gap))
    spreads = [make("gt", variance, ZERO)]
    if contains(body, "cases", "sign"):  # a continuous function needs no such condition
        working.assume(spreads, scope)
    law, scope = make("law", ZERO, ONE, value=family), assuming(scope, *spreads)
    u, wider = drawn_from(law, "uvwz", scope)
    fresh_gap = mul(make("sqrt", variance), u)
    shifts = {}
    for x in (variable.symbol for variable in moments.gaussians):
        change = sub(fresh_gap, gap)
        parts = [(make("conj", gap), change), (gap, make("conj", change))][: 1 + (family == "CN")]
        shifts[x] = add(x, *(div(mul(moments.of(x, a), b), variance) for a, b in parts))
    table = {t: simplified(substitute(t, shifts), wider) for t in linear[1:]}
    table[s] = add(moments.of(s), fresh_gap)
    title = "A linear function of Gaussian variables is Gaussian"
    working.step(title, make("follows", s, make("law", moments.of(s), variance, value=family)))
    return substitute(body, {**shifts, **table}), wider


def _by_cumulants(body: Node, every: list[Node], moments: _Moments, working: Working) -> Rewritten:
    """Give each statistic a variable, where any two are independent or move in step."""
    scope, names = moments.scope, {v.symbol.name for v in moments.gaussians}
    table, kept = dict[Node, Node](), list[Node]()
    for s in every:
        if not moments.vanishes(make("im", gap := moments.centred(s))):
            raise OutOfReach(f"the law of the complex quantity {to_latex(s)} is not known")
        for t in kept:
            other = moments.centred(t)
            slope = div(moments.of(gap, other), moments.of(other, other))
            if moments.vanishes(sub(gap, mul(slope, other))):
                table[s] = simplified(
                    add(moments.of(s), mul(slope, sub(table[t], moments.of(t)))), scope
                )
                break
        else:
            kept.append(s)
            law, scale, shift = (
                _chi_squared(s, moments) if degree(s, names) == 2 else _normal(s, moments)
            )
            u, scope = drawn_from(law, "uvwz", scope)
            table[s] = simplified(add(mul(scale, u), shift), scope)
            working.step(
                "Name a statistic by its law",
                make("and", make("eq", s, table[s]), make("follows", u, law)),
            )
    for pair in combinations(kept, 2):
        gaps = [moments.centred(s) for s in pair]
        squares = [g if degree(g, names) == 2 else moments.centred(power(g, 2)) for g in gaps]
        if not moments.vanishes(moments.of(*squares)):
            raise OutOfReach(f"the joint law of {' and '.join(map(to_latex, pair))} is not known")
    if free_names(result := substitute(body, table)) & names:
        raise OutOfReach(f"E[{to_latex(body)}] is outside the calculus")
    return result, scope


def _normal(s: Node, moments: _Moments) -> tuple[Node, Node, Node]:
    spread = make("sqrt", moments.of(power(moments.centred(s), 2)))
    return make("law", ZERO, ONE, value="N"), spread, moments.of(s)


def _chi_squared(s: Node, moments: _Moments) -> tuple[Node, Node, Node]:
    """Return a law, a scale and a shift, if all nonzero eigenvalues of a quadratic form agree.

    Its r-th cumulant is a multiple of the sum p_r of their r-th powers, and by Cauchy and Schwarz
    they agree just if p_3^2 = p_2 p_4.
    """
    scope, line = moments.scope, moments.linear_part(s)
    q = simplified(moments.centred(sub(s, line)), scope)
    m2, m3, m4 = (moments.of(power(q, r)) for r in (2, 3, 4))
    p2, p3 = div(m2, TWO), div(m3, number(8))
    p4 = div(sub(m4, mul(number(3), m2, m2)), number(48))
    refusal = OutOfReach(f"{to_latex(s)} has no chi-squared law: its eigenvalues may differ")
    if moments.vanishes(p3) or not moments.vanishes(sub(mul(p3, p3), mul(p2, p4))):
        raise refusal
    scale = simplified(div(p3, p2), scope)
    count, spread = simplified(div(p2, power(scale, 2)), scope), moments.of(line, line)
    if not moments.vanishes(sub(moments.of(line, line, q), mul(TWO, scale, spread))):
        raise refusal
    offset = simplified(div(spread, power(mul(TWO, scale), 2)), scope)
    shift = sub(moments.of(s), mul(scale, add(count, offset)))
    if offset == ZERO:
        half = simplified(div(count, TWO), scope)
        return make("law", half, ONE, value="Gamma"), mul(TWO, scale), shift
    return make("law", count, offset, value="chi2"), scale, shift


def with_wishart_statistics(body: Node, scope: Scope, working: Working) -> Rewritten | None:
    """Replace a^H W a, tr(S^-1 W), or a^H W^-1 a and a^H W^-1 S W^-1 a, by their laws."""
    for variable in random_variables(body, scope):
        assert variable.law is not None
        if family_of(variable) in WISHART and variable.symbol.shape and not variable.law.args[2:]:
            reader, name = Reader(scope), variable.symbol.name
            leaves = {leaf: reader.size(leaf) for leaf in _leaves(body, name)}
            atoms = [a for v in leaves.values() for a in v.atoms if name in free_names(a.node)]
            for forms, wider in _wishart_forms(variable, atoms, reader, inner := working.aside()):
                values = _solved(forms, name)
                table = {leaf: substitute(write_ratio(v), values) for leaf, v in leaves.items()}
                if name not in free_names(result := substitute(body, table)):
                    working.adopt(inner)
                    return result, wider
                inner.lines.clear()
    return None


def _leaves(node: Node, name: str) -> Iterator[Node]:
    """Yield the scalars that are built directly from arrays and hold this name."""
    if name in free_names(node) and node.op not in BINDERS:
        if not node.shape and any(arg.shape for arg in node.args):
            yield node
        else:
            yield from (leaf for arg in node.args for leaf in _leaves(arg, name))


def _wishart_forms(
    variable: Variable, atoms: list[Atom], reader: Reader, working: Working
) -> Iterator[tuple[list[tuple[Form, Node]], Scope]]:
    """Yield sets of forms, each with what it equals in independent new variables."""
    assert variable.law is not None
    w, (n, scale), size = reader.read(variable.symbol), variable.law.args, sizes(variable.symbol)[0]
    s, alpha = reader.read(scale), number(1 + (variable.field == "real"))

    def drawn(family: str, *counts: Node, scope: Scope = reader.scope) -> tuple[Node, Scope]:
        halves = [simplified(div(count, alpha), scope) for count in counts]
        law = make("law", *halves, *[alpha] * (family == "Gamma"), value=family)
        x, scope = drawn_from(law, "guv" if family == "Gamma" else "bcd", scope)
        working.step(
            "A quadratic form of a Wishart matrix has a law of its own", make("follows", x, law)
        )
        return x, scope

    g, scope = drawn("Gamma", mul(n, size))
    yield [(reader.scalar((inverse(s) @ w).trace()), g)], scope
    for word in (atom.parts for atom in atoms if atom.kind == "loop" and atom.parts[0].is_row):
        places = [k for k, x in enumerate(word) if variable.symbol.name in free_names(x.node)]
        a = reader.word(*word[places[-1] + 1 :])
        a = a.C if word[places[-1]].node.op == "transpose" else a
        if a.rows != size or (variable.field == "real" and a != a.C):
            continue
        if word[places[-1]].kind != "inverse":
            g, scope = drawn("Gamma", n)
            yield [(a.H @ w @ a, mul(write(a.H @ s @ a), g))], scope
            continue
        working.require([make("ge", n, size)], reader.scope)
        narrow = assuming(reader.scope, make("ge", n, size))
        g, scope = drawn("Gamma", add(sub(n, size), ONE), scope=narrow)
        gain, solved = write(a.H @ inverse(s) @ a), inverse(w) @ a
        forms = [(a.H @ solved, div(gain, g))]
        if len(places) > 1 or len(set(atoms)) > 1:  # the loss of Reed, Mallett and Brennan
            loss, scope = drawn("Beta", add(sub(n, size), TWO), sub(size, ONE), scope=scope)
            forms.append((solved.H @ s @ solved, div(gain, mul(power(g, 2), loss))))
        yield forms, scope


def _solved(forms: list[tuple[Form, Node]], name: str) -> dict[Node, Node]:
    """Solve for the random atom of each form that is a multiple of one."""
    table = {}
    for form, value in forms:
        atom, *more = (a for a in form.atoms if name in free_names(a.node))
        factor: Ratio = form.scalar / form.algebra.field.of(atom)
        if not more and atom not in factor.atoms:
            table[atom.node] = div(value, write_ratio(factor))
    return table
