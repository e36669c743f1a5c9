"""The classical inequalities for the ranks, spectra, determinants and inverses of a formula."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write, write_ratio
from mdlsym.algebra.normal import collect
from mdlsym.formula.build import MINUS_ONE, ZERO, add, make, mul, power, sub
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import Node, operands

if TYPE_CHECKING:
    from mdlsym.algebra.facts import Facts

_N = "rows(A)"
_TOP, _LEAST = "eigenvalue({}, value='max')", "eigenvalue({}, value='min')"
_MEANS = (
    f"det(A) <= (trace(A)/{_N})**{_N} and det(A)**(1/{_N}) <= trace(A)/{_N}"
    f" and det(A) <= product(entry(A, k, k), k, 1, {_N})"
    f" and {_LEAST.format('A')}**{_N} <= det(A) <= {_TOP.format('A')}**{_N}"
)
_RELATIVE_MEANS = (
    f"log(det(A)) - log(det(B)) <= trace(B**-1*A) - {_N}"
    f" and log(det(A)) - log(det(B)) <= {_N}*log(trace(B**-1*A)/{_N})"
    f" and (det(A)/det(B))**(1/{_N}) <= trace(B**-1*A)/{_N}"
)
_SUPERADDITIVE = (
    f"det(A) >= det(B) + det(D) and det(A)**(1/{_N}) >= det(B)**(1/{_N}) + det(D)**(1/{_N})"
    " and det(A) >= det(B)"
)


def cuts(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield the ways to write a product as two matrices."""
    for k in range(1, len(node.args)) if node.op == "mul" and node.shape else ():
        left, right = mul(*node.args[:k]), mul(*node.args[k:])
        if left.shape and right.shape:
            yield left, right


def square_factors(matrix: Node) -> list[Node]:
    """List the matrices whose determinants make up that of a product or an inverse."""
    if matrix.op == "mul" and all(len(set(factor.shape)) < 2 for factor in matrix.args):
        return [part for factor in matrix.args if factor.shape for part in square_factors(factor)]
    return square_factors(matrix.args[0]) if is_inverse(matrix) else [matrix]


def is_inverse(node: Node) -> bool:
    return node.op == "pow" and bool(node.shape) and node.args[1] == MINUS_ONE


def of_rank(rank: Node) -> Iterator[Node]:
    (a,) = rank.args
    yield fill("0 <= r <= rows(A) and r <= columns(A)", r=rank, A=a)
    if a.op == "add":
        yield make("le", rank, add(*(make("rank", term) for term in a.args)))
    for left, right in cuts(a):
        template = "rank(A) + rank(B) - columns(A) <= r <= rank(A) and r <= rank(B)"
        yield fill(template, r=rank, A=left, B=right)


def of_eigenvalue(value: Node, facts: Facts) -> Iterator[Node]:
    (a,) = value.args
    least, top = _LEAST.format("A"), _TOP.format("A")
    yield fill(f"{_N}*{least} <= trace(A) <= {_N}*{top}", A=a)
    if facts.shows(make("succeq", a, ZERO)):
        yield fill(f"0 <= {least} and {top} <= trace(A)", A=a)
    if facts.shows(make("succ", a, ZERO)):
        yield make("gt", value, ZERO)
    if a.op == "add" and all(map(facts.is_hermitian, a.args)):
        b, c = a.args[0], add(*a.args[1:])
        for x, y in ((b, c), (c, b)):  # Weyl's inequalities
            own = make("eigenvalue", x, value=value.value)
            yield fill(f"x + {least} <= y <= x + {top}", x=own, y=value, A=y)


def of_determinant(a: Node, facts: Facts) -> Iterator[Node]:
    if not facts.shows(make("succeq", a, ZERO)):
        return
    yield fill(_MEANS, A=a)
    if facts.shows(make("succ", a, ZERO)):
        identity = make("identity", a.shape[0])
        yield fill(_RELATIVE_MEANS, A=a, B=identity)
        yield from of_determinants(a, identity, facts)
    if terms := _mixture(a, facts):
        total = add(*(weight for weight, _ in terms))
        mean = add(*(fill("c*log(det(X))", c=c, X=x) for c, x in terms))
        yield fill(f"c*log(det(A)) >= c*{_N}*log(c) + m", A=a, c=total, m=mean)


def of_determinants(a: Node, b: Node, facts: Facts) -> Iterator[Node]:
    is_regular = facts.shows(make("succ", b, ZERO))
    if is_regular and facts.shows(make("succ", a, ZERO)):
        yield from (fill(_RELATIVE_MEANS, A=a, B=other) for other in (b, power(b, -1)))
    if facts.shows(make("succeq", b, ZERO)) and facts.shows(make("succeq", a, b)):
        yield fill(_SUPERADDITIVE, A=a, B=b, D=sub(a, b))
        if is_regular:
            yield fill("det(A) >= det(B)*(1 + trace(B**-1*D))", A=a, B=b, D=sub(a, b))


def of_three_determinants(a: Node, b: Node, c: Node, facts: Facts) -> Iterator[Node]:
    """Adding to a larger matrix raises the determinant by a smaller factor."""
    base = collect(sub(add(b, c), a), facts.scope)
    needs = fill("succ(D, 0) and succeq(B, D) and succeq(C, D)", B=b, C=c, D=base)
    if facts.shows(needs):
        yield fill("det(A)*det(D) <= det(B)*det(C)", A=a, B=b, C=c, D=base)


def of_trace(trace: Node, facts: Facts) -> Iterator[Node]:
    """A product of one or two definite matrices has positive eigenvalues."""
    (a,) = trace.args
    factors = operands(a, "mul")
    is_square = all(factor.shape == a.shape for factor in factors)
    if is_square and len(factors) < 3 and all(facts.evident_sign(x) > 1 for x in factors):
        template = f"t + trace(A**-1) >= 2*{_N} and t*trace(A**-1) >= {_N}**2"
        yield fill(template, t=trace, A=a)


def of_inverse(inverse: Node, facts: Facts) -> Iterator[Node]:
    """The inverse is convex, and so is its trace."""
    if terms := _mixture(inverse.args[0], facts):
        total = add(*(weight for weight, _ in terms))
        mean = add(*(mul(weight, power(x, -1)) for weight, x in terms))
        yield make("succeq", mean, mul(total, total, inverse))
        yield fill("trace(M) >= c*c*trace(X)", M=mean, c=total, X=inverse)


def of_projector(p: Node, facts: Facts) -> Iterator[Node]:
    if facts.is_hermitian(p) and facts.shows(make("eq", mul(p, p), p)):
        yield make("succeq", p, ZERO)
        yield make("succeq", make("identity", p.shape[0]), p)


def _mixture(matrix: Node, facts: Facts) -> list[tuple[Node, Node]]:
    """Write a matrix as a sum of two or more definite ones, with weights that are not negative."""
    form = Reader(facts.scope.around(matrix)).read(matrix)
    terms = [
        (write_ratio(c), write(form.like([(word, c.field.one)]))) for word, c in form.terms.items()
    ]
    needs = [fill("succ(X, 0) and c >= 0", c=c, X=x) for c, x in terms]
    is_filled = make("gt", add(*(weight for weight, _ in terms)), ZERO)
    return terms if terms[1:] and all(map(facts.shows, [*needs, is_filled])) else []
