"""The classical inequalities, as they apply to the norms, ranks and determinants of a formula."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import TYPE_CHECKING

from mdlsym.algebra import matrix_lemmas
from mdlsym.algebra.matrices.reading import is_euclidean
from mdlsym.catalogue import FUNCTIONS
from mdlsym.formula.build import INFINITY, ONE, ZERO, add, make, mul, neg, sizes, sub, symbol
from mdlsym.formula.templates import about, fill
from mdlsym.formula.tree import SCOPED, Node, Op, conjuncts, contains, free_names, walk

if TYPE_CHECKING:
    from mdlsym.algebra.facts import Facts

_MOST_PARTS = 6
_ONE, _TWO, _INF, _FRO, _NUC = (
    f"norm(A, value={kind!r})" for kind in ("1", "2", "inf", "fro", "nuc")
)
_VECTOR_NORMS = f"{_INF} <= {_TWO} <= {_ONE} <= sqrt(n)*{_TWO} <= n*{_INF} and {_INF} >= 0"
_MATRIX_NORMS = (
    f"0 <= singular(A, value='min') <= {_TWO} <= {_FRO} <= {_NUC} and {_TWO}**2 <= {_ONE}*{_INF}"
    f" and {_FRO} <= sqrt(rows(A))*{_TWO} and {_FRO} <= sqrt(columns(A))*{_TWO}"
    f" and {_NUC} <= sqrt(rows(A))*{_FRO} and {_NUC} <= sqrt(columns(A))*{_FRO}"
)


def lemmas(tree: Node, facts: Facts) -> list[Node]:
    """List relations that hold wherever a formula has a value, and bring in nothing harder."""

    def hard_parts(node: Node) -> set[Op]:
        parts = (part for part in walk(node) if part.op != "pow" or part.args[1].op != "number")
        return {part.op for part in parts} & {"log", "pow", "product", "eigenvalue"}

    found = conjuncts(*_lemmas(tree, facts))
    return [lemma for lemma in dict.fromkeys(found) if hard_parts(lemma) <= hard_parts(tree)]


def _lemmas(tree: Node, facts: Facts) -> Iterator[Node]:
    parts = list(dict.fromkeys(walk(tree, skip=SCOPED)))
    matrices = (x.args[0] for x in parts if x.op == "det" and x.args[0].shape)
    factors = [make("det", x) for a in matrices for x in matrix_lemmas.square_factors(a)]
    parts = list(dict.fromkeys(parts + factors))
    tied = {name for r in facts.scope.relations if r.op == "eq" for name in free_names(r)}
    for matrix in (part for part in parts if len(set(part.shape)) == 1):
        if matrix_lemmas.is_inverse(matrix) and contains(matrix, "add"):
            yield from matrix_lemmas.of_inverse(matrix, facts)
        elif matrix.op == "symbol" and matrix.name in tied:
            yield from matrix_lemmas.of_projector(matrix, facts)
    kinds: dict[object, list[Node]] = {}
    for part in (part for part in parts if part.args and not part.shape):
        yield from _alone(part, facts)
        if part.op == "trace" and part.args[0].shape and any(map(matrix_lemmas.is_inverse, parts)):
            yield from matrix_lemmas.of_trace(part, facts)
        kinds.setdefault((part.op, part.value, part.args[0].shape), []).append(part)
    for group in (group for group in kinds.values() if len(group) <= _MOST_PARTS):
        for first, second in permutations(group, 2):
            yield from _paired(first, second, facts)
        for triple in combinations(group, 3) if group[0].op == "det" else ():
            a, b, c = sorted((part.args[0] for part in triple), key=lambda x: -len(list(walk(x))))
            if a.op == "add":
                yield from matrix_lemmas.of_three_determinants(a, b, c, facts)
        for triple in combinations(group, 3) if _is_norm(group[0]) else ():
            x, y, z = (part.args[0] for part in triple)
            if any(
                facts.shows(make("eq", x, add(a, b))) for a, b in product((y, neg(y)), (z, neg(z)))
            ):
                yield from _polygon(*triple)


def _alone(part: Node, facts: Facts) -> Iterator[Node]:
    a = part.args[0]
    is_inner = part.op == "mul" and any(arg.shape for arg in part.args)
    if (is_inner or part.op in ("trace", "det", "sum", "product", "integral", "norm")) and (
        known := facts.evident_sign(part)
    ):
        yield make("gt" if known > 1 else "ge", part, ZERO)
    match part.op:
        case "norm" | "abs" | "singular":
            yield from _of_norm(part)
            if part.op == "abs" and a.op == "sum" and INFINITY not in walk(a):
                yield make("le", part, make("sum", make("abs", a.args[0]), *a.args[1:]))
        case "sum" | "product" if INFINITY not in walk(part):
            yield from _of_means(part, facts)
        case "rank":
            yield from matrix_lemmas.of_rank(part)
        case "eigenvalue" if facts.is_hermitian(a):
            yield from matrix_lemmas.of_eigenvalue(part, facts)
        case "det" if a.shape:
            yield from matrix_lemmas.of_determinant(a, facts)


def _of_means(total: Node, facts: Facts) -> Iterator[Node]:
    """Order the harmonic, geometric and arithmetic means of positive terms."""
    body, *span = total.args
    logs = [x for x in walk(body, skip=SCOPED) if x.op == "log" and span[0] in walk(x)]
    if total.op == "product":
        term, template = body, "t <= (s/n)**n and t**(1/n) <= s/n and log(t) <= n*log(s/n)"
    elif logs:
        term, template, total = logs[0].args[0], "t <= n*log(s/n)", make("sum", logs[0], *span)
    elif body.op == "div" and body.args[0] == ONE:
        term, template = body.args[1], "t*s >= n**2"
    else:
        return
    if facts.shows(make("le", *span[1:])) and facts.inside(total).is_positive(term):
        count = fill("b - a + 1", a=span[1], b=span[2])
        yield fill(f"s > 0 and {template}", t=total, s=make("sum", term, *span), n=count)


def _is_norm(part: Node) -> bool:
    return part.op == "abs" or (part.op == "norm" and part.value in ("1", "2", "inf", "fro", "nuc"))


def _of_norm(part: Node) -> Iterator[Node]:
    a = part.args[0]
    is_norm = _is_norm(part)
    if a.op == "add" and is_norm and len(a.args) <= _MOST_PARTS:
        yield from _polygon(part, *(make(part.op, term, value=part.value) for term in a.args))
    if a.shape and ONE not in a.shape:
        yield fill(_MATRIX_NORMS, A=a)
    elif a.shape and not is_euclidean(part):
        yield fill(_VECTOR_NORMS, A=a, n=mul(*a.shape))
    for left, right in matrix_lemmas.cuts(a) if part.op == "norm" and is_norm else ():
        own = [make("norm", factor, value=part.value) for factor in (left, right)]
        if part.value in ("2", "fro", "nuc"):
            yield make("le", part, mul(make("norm", left, value="2"), own[1]))
            yield make("le", part, mul(own[0], make("norm", right, value="2")))
        if ONE not in (sizes(left)[0], sizes(right)[0]):  # a row has the norms of a vector
            yield make("le", part, mul(*own))


def _polygon(*sides: Node) -> Iterator[Node]:
    for k, side in enumerate(sides):
        yield make("le", side, add(*sides[:k], *sides[k + 1 :]))


def _paired(first: Node, second: Node, facts: Facts) -> Iterator[Node]:
    """Compare two values of one function, where it is monotone or concave."""
    op, a, b = first.op, first.args[0], second.args[0]
    if op == "det" and a.shape:
        yield from matrix_lemmas.of_determinants(a, b, facts)
    elif op in ("trace", "eigenvalue") and a.shape:
        if facts.is_hermitian(b) and facts.shows(make("succeq", a, b)):
            yield make("gt" if facts.shows(make("succ", a, b)) else "ge", first, second)
    elif op in ("sum", "integral") and first.args[1:] == second.args[1:]:
        if facts.evident_sign(make(op, sub(a, b), *first.args[1:])):
            yield make("ge", first, second)
    elif (
        op in FUNCTIONS and op not in ("log", "exp", "sqrt") and first.args[:-1] == second.args[:-1]
    ):
        yield from _by_monotony(first, second, facts)


def _by_monotony(first: Node, second: Node, facts: Facts) -> Iterator[Node]:
    low, high, t = first.args[-1], second.args[-1], symbol("#between")
    slope = (*FUNCTIONS[first.op].derivatives[-1:], None)[0]
    if slope and facts.shows(make("le", low, high)) and facts.is_real(low):
        between = facts.declaring(t, "real").given(make("le", low, t), make("le", t, high))
        call = make(first.op, *first.args[:-1], t)
        if between.is_smooth(call, t) and between.is_real(call):
            direction = between.sign(about(call, slope))
            op = "gt" if facts.shows(make("lt", low, high)) else "ge"
            if direction:
                yield fill(f"{op}(y, x)" if direction > 0 else f"{op}(x, y)", x=first, y=second)
