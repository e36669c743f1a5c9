"""The laws of quadratic forms of a Wishart matrix and of its inverse, and of Capon's weights."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import inverse
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.calculus.moments.grams import with_runs_replaced
from mdlsym.calculus.moments.statistics import Rewritten
from mdlsym.calculus.scopes import WISHART, assuming, drawn_from, family_of
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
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
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, Node, free_names, walk


def with_wishart_statistics(body: Node, scope: Scope, working: Working) -> Rewritten | None:
    """Replace a^H W a, tr(S^-1 W), or a^H W^-1 a and a^H W^-1 S W^-1 a, by their laws."""
    for variable in _central(body, scope):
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


def _central(body: Node, scope: Scope) -> Iterator[Variable]:
    for variable in random_variables(body, scope):
        is_matrix = family_of(variable) in WISHART and variable.symbol.shape
        if is_matrix and variable.law and not variable.law.args[2:]:
            yield variable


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


def with_weights(body: Node, scope: Scope, working: Working) -> Rewritten | None:
    """Replace W^-1 a, if the formula has W in no other way.

    The weights W^-1 a / a^H W^-1 a are those of S, plus Gaussian noise over the root of a Gamma
    variable. Both are independent of a^H W^-1 a.
    """
    for variable in _central(body, scope):
        assert variable.law is not None
        w, (n, scale), whole = variable.symbol, variable.law.args, collect(body, scope)
        pairs = (pair for part in walk(whole) if part.op == "mul" for pair in pairwise(part.args))
        for a in dict.fromkeys(
            b for left, b in pairs if left == power(w, -1) and b.shape[1:] == (ONE,)
        ):
            is_real = variable.field == "real"
            if random_variables(a, scope) or (is_real and not vanishes(make("im", a), scope)):
                continue
            alpha, spare = number(1 + is_real), add(sub(n, w.shape[0]), ONE)
            best, gain = mul(power(scale, -1), a), mul(make("adjoint", a), power(scale, -1), a)
            needs = make("ge", n, w.shape[0]), make("gt", gain, ZERO)
            spread = sub(power(scale, -1), div(mul(best, make("adjoint", best)), gain))
            law = make(
                "law",
                zero_like(a),
                collect(div(spread, gain), scope),
                value="N" if is_real else "CN",
            )
            z, wider = drawn_from(law, "zuv", assuming(scope, *needs), *a.shape)
            g, wider = drawn_from(
                make("law", div(spare, alpha), alpha, value="Gamma"), "guv", wider
            )
            h, wider = drawn_from(
                make("law", div(add(spare, ONE), alpha), alpha, value="Gamma"), "huv", wider
            )
            weights = add(div(best, gain), div(z, make("sqrt", h)))
            row, solved = collect(make("adjoint", a), scope), mul(power(w, -1), a)
            runs = {
                (row, *solved.args): div(gain, g),
                solved.args: mul(div(gain, g), weights),
                (row, power(w, -1)): mul(div(gain, g), make("adjoint", weights)),
            }
            if w.name not in free_names(result := with_runs_replaced(whole, runs)):
                working.require(needs[:1], scope)
                working.assume(needs[1:], scope)
                working.step(
                    "Adaptive weights scatter about the best ones",
                    make("eq", solved, runs[solved.args]),
                )
                return result, wider
    return None
