"""Minima and maxima: of quadratic costs and their ratios, and of scalars with one turn."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.logarithms import with_split_logarithms
from mdlsym.calculus.quadratics import degree, is_length, quadratic
from mdlsym.calculus.scopes import assuming, holds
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
    neg,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, Op, conjuncts, contains, free_names


def optimum(node: Node, scope: Scope, working: Working) -> Node:
    """Evaluate a ``minimum``, ``maximum``, ``argmin`` or ``argmax``."""
    body, x, *given = node.args
    declared = scope.variables.get(x.name, Variable(x))
    if declared.field == "integer" or declared.properties:
        raise OutOfReach(f"the calculus finds optima only where {x.name} varies freely")
    own = [bound for bound in scope.constraints if x.name in free_names(bound)]
    constraints = conjuncts(*given, *own)
    outer = replace(scope, constraints=scope.constraints_without(x.name))
    outer = outer.declaring(Variable(x, declared.field))
    cost = power(body, 2) if is_length(body) and node.op in ("minimum", "argmin") else body
    cost = cost if node.op in ("minimum", "argmin") else neg(cost)
    equations = [c for c in constraints if c.op == "eq"]
    bounds = [c for c in constraints if c.op != "eq"]
    if node.op in ("minimum", "maximum") and x.shape and not bounds:
        with suppress(OutOfReach):
            return working.first(partial(_of_quotient, node, equations, outer))
    best = working.first(
        partial(_of_matrix if sizes(x)[1] != ONE else _of_quadratic, cost, x, equations, outer),
        partial(_of_one_turn, cost, x, equations, assuming(outer, *bounds)),
        partial(_by_logarithm, node, assuming(scope, *bounds)),
    )
    best = simplified(best, outer)
    working.assume([substitute(bound, {x: best}) for bound in bounds], outer)
    working.step("The optimum is at", make("eq", x, best))
    return best if node.op.startswith("arg") else simplified(substitute(body, {x: best}), outer)


def _by_logarithm(node: Node, scope: Scope, working: Working) -> Node | None:
    """A positive function, such as a likelihood, has its optimum where its logarithm has."""
    body, x, *given = node.args
    if not contains(body, "exp", "product", "pow") or body.op == "add":
        return None
    split = with_split_logarithms(make("log", body), scope)
    if split.op == "log" or not holds(make("gt", body, ZERO), scope):
        return None
    op: Op = "argmin" if node.op in ("minimum", "argmin") else "argmax"
    return optimum(make(op, add(split, ZERO), x, *given), scope, working)


def _of_quotient(
    node: Node, equations: Sequence[Node], scope: Scope, working: Working
) -> Node | None:
    """The extremes of x^H A x / x^H B x are eigenvalues. A constraint may fix the divisor."""
    body, x = node.args[:2]
    if body.op == "div" and not equations:
        (top, bottom), level = body.args, ONE
    elif len(equations) == 1 and x.name not in free_names(equations[0].args[1]):
        top, (bottom, level) = body, equations[0].args
        if is_length(bottom) and holds(make("gt", level, ZERO), scope):
            bottom, level = power(bottom, 2), power(level, 2)
    else:
        return None
    forms = [quadratic(part, x, scope) for part in (top, bottom)]
    rests = (part for form in forms for part in (form.slope, form.constant))
    if not all(form.is_real(scope) for form in forms) or not all(vanishes(r, scope) for r in rests):
        return None
    a, b = (form.curvature for form in forms)
    scope = working.assume([_positive(b), _positive(level)], scope)
    gain = make("trace", mul(power(b, -1), a))
    is_rank_one = vanishes(sub(mul(a, power(b, -1), a), mul(gain, a)), scope)
    if not (node.op == "maximum" and is_rank_one and holds(make("ge", gain, ZERO), scope)):
        white = power(b, div(neg(ONE), TWO)) if Reader(scope).read(b).letters else power(b, -1)
        whitened = mul(white, a, white) if white.args[1].op == "div" else mul(white, a)
        gain = make("eigenvalue", collect(whitened, scope), value=node.op[:3])
    working.step("The extreme of a Rayleigh quotient is an eigenvalue", gain)
    return mul(level, gain)


def _positive(matrix: Node) -> Node:
    return make("succ" if matrix.shape else "gt", matrix, zero_like(matrix))


def _of_quadratic(
    cost: Node, x: Node, equations: Sequence[Node], scope: Scope, working: Working
) -> Node:
    """Complete the square, then project on each constraint in the cost's own metric."""
    parts = quadratic(cost, x, scope)
    if not parts.is_real(scope):
        raise OutOfReach(f"the cost {to_latex(cost)} is not real")
    scope = working.assume([_positive(parts.curvature)], scope)
    metric = power(parts.curvature, -1)
    best = neg(mul(metric, parts.slope))
    for equation in equations:
        gap = _as_column(sub(*equation.args), x, scope)
        slope = differentiate(gap, x, scope)
        slope = make("transpose", slope) if x.shape and not gap.shape else slope
        reach = mul(metric, make("adjoint", slope))
        gram = simplified(mul(slope, reach), scope)
        scope = working.assume([_positive(gram)], scope)
        gain = mul(reach, power(gram, -1))
        best = sub(best, mul(gain, substitute(gap, {x: best})))
        metric = sub(metric, mul(gain, slope, metric))
    return best


def _as_column(gap: Node, x: Node, scope: Scope) -> Node:
    """Turn a constraint so that it is a column, and affine in x and not in its conjugate."""
    gap = make("transpose", gap) if sizes(gap)[1] != ONE else gap
    if sizes(gap)[1] == ONE and degree(gap, {x.name}) == 1:
        is_complex = scope.variables[x.name].field == "complex"
        for turned in (gap, make("conj", gap)):
            other = differentiate(turned, x, scope, True) if is_complex else make("im", turned)
            if vanishes(other, scope):
                return turned
    raise OutOfReach(f"the constraint on {x.name} is not linear")


def _of_matrix(
    cost: Node, x: Node, equations: Sequence[Node], scope: Scope, working: Working
) -> Node:
    """Solve for a gradient of the form L X R + C, and project on a constraint P X Q = F."""
    if equations[1:] or degree(cost, {x.name}) != 2 or not vanishes(make("im", cost), scope):
        raise OutOfReach(f"the optimum over the matrix {x.name} is outside the calculus")
    gradient = differentiate(cost, x, scope, scope.variables[x.name].field == "complex")
    left, right, rest = _sandwich(gradient, x, scope)
    if not all(Facts(scope).is_hermitian(side) for side in (left, right)):
        raise OutOfReach(f"the optimum over the matrix {x.name} is outside the calculus")
    scope = working.assume([_positive(left), _positive(right)], scope)
    left, right = power(left, -1), power(right, -1)
    best = neg(mul(left, rest, right))
    for equation in equations:
        p, q, offset = _sandwich(sub(*equation.args), x, scope)
        if scope.variables[x.name].field == "real" and not all(map(Facts(scope).is_real, (p, q))):
            raise OutOfReach(f"the constraint on the real matrix {x.name} is complex")
        left, right = mul(left, make("adjoint", p)), mul(make("adjoint", q), right)
        grams = [simplified(gram, scope) for gram in (mul(p, left), mul(right, q))]
        scope = working.assume(map(_positive, grams), scope)
        gap = add(mul(p, best, q), offset)
        best = sub(best, mul(left, power(grams[0], -1), gap, power(grams[1], -1), right))
    return best


def _sandwich(node: Node, x: Node, scope: Scope) -> tuple[Node, Node, Node]:
    """Write an affine function of a matrix X as L X R + C."""
    refusal = OutOfReach(f"{to_latex(node)} does not have the form L {x.name} R + C")
    rest, reader = collect(substitute(node, {x: zero_like(x)}), scope), Reader(scope)
    moving, (letter,) = reader.read(sub(node, rest)), reader.read(x).letters
    if not moving or moving.is_scalar or any(word.count(letter) != 1 for word in moving.terms):
        raise refusal
    rows, columns = x.shape
    terms = [
        (reader.word(*word[:k], size=rows), reader.word(*word[k + 1 :], size=columns), c)
        for word, c in moving.terms.items()
        for k in [word.index(letter)]
    ]
    left, right, _ = terms[0]
    if all(other == right for _, other, _ in terms):
        left = left.total(side * c for side, _, c in terms)
    else:
        right = right.total(side * c for _, side, c in terms)
    if left @ reader.read(x) @ right != moving or x.name in free_names(write(left @ left.H)):
        raise refusal
    return write(left), write(right), rest


def _of_one_turn(
    cost: Node, x: Node, equations: Sequence[Node], scope: Scope, working: Working
) -> Node | None:
    """Find where the slope of a smooth function of a real scalar changes its sign, once."""
    if equations or x.shape or scope.variables[x.name].field != "real":
        return None
    cost = with_split_logarithms(cost, scope)
    if not Facts(scope).is_smooth(cost, x):
        return None
    from mdlsym.calculus.integrals.kinks import crossings
    from mdlsym.calculus.scalars import Scalars

    view = Scalars(scope, simplified(differentiate(cost, x, scope), scope), moving=[x.name])
    sign, roots = crossings(view.forms[0], view.symbols[x.name], view.premises(x.name))
    if sign < 0 or len(roots) != 1:
        raise OutOfReach(
            f"the slope in {x.name} does not change its sign just once, in the right way"
        )
    return view.tree(roots[0])
