"""Minima and maxima: of quadratic costs with linear constraints, and of scalars with one turn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from mdlsym.algebra.facts import Facts
from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.logarithms import with_split_logarithms
from mdlsym.calculus.quadratics import degree, is_length, quadratic, zero_like
from mdlsym.calculus.scopes import assuming, declaring
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, make, mul, neg, power, sizes, sub, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names


def optimum(node: Node, scope: Scope, working: Working) -> Node:
    """Evaluate a ``minimum``, ``maximum``, ``argmin`` or ``argmax``."""
    body, x, *given = node.args
    declared = scope.variables.get(x.name, Variable(x))
    if declared.field == "integer" or declared.properties:
        raise OutOfReach(f"the calculus finds optima only where {x.name} varies freely")
    own = [bound for bound in scope.constraints if x.name in free_names(bound)]
    constraints = [part for c in (*given, *own) for part in (c.args if c.op == "and" else [c])]
    outer = replace(scope, constraints=scope.constraints_without(x.name))
    outer = declaring(outer, Variable(x, declared.field))
    cost = power(body, 2) if is_length(body) and node.op in ("minimum", "argmin") else body
    cost = cost if node.op in ("minimum", "argmin") else neg(cost)
    equations = [c for c in constraints if c.op == "eq"]
    bounds = [c for c in constraints if c.op != "eq"]
    best = working.first(
        partial(_of_matrix if sizes(x)[1] != ONE else _of_quadratic, cost, x, equations, outer),
        partial(_of_one_turn, cost, x, equations, assuming(outer, *bounds)),
    )
    best = simplified(best, outer)
    working.assume([substitute(bound, {x: best}) for bound in bounds], outer)
    working.step("The optimum is at", make("eq", x, best))
    return best if node.op.startswith("arg") else simplified(substitute(body, {x: best}), outer)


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
    """Solve for a gradient of the form L X R + C."""
    refusal = OutOfReach(f"the optimum over the matrix {x.name} is outside the calculus")
    if equations or degree(cost, {x.name}) != 2 or not vanishes(make("im", cost), scope):
        raise refusal
    gradient = differentiate(cost, x, scope, scope.variables[x.name].field == "complex")
    rest = collect(substitute(gradient, {x: zero_like(x)}), scope)
    reader = Reader(scope)
    moving, (letter,) = reader.read(sub(gradient, rest)), reader.read(x).letters
    rows, columns = x.shape
    sides: list[tuple[Form, Form]] = []
    for word, c in moving.terms.items():
        if letter not in word:
            raise refusal
        k = word.index(letter)
        sides.append(
            (reader.word(*word[:k], size=rows) * c, reader.word(*word[k + 1 :], size=columns))
        )
    if all(right == sides[0][1] for _, right in sides):
        left, right = sides[0][0].total(left for left, _ in sides), sides[0][1]
    else:
        left = sides[0][0] * next(iter(sides[0][0].terms.values())) ** -1
        right = sides[0][1].total(r * next(iter(side.terms.values())) for side, r in sides)
    if left @ reader.read(x) @ right != moving or left != left.H or right != right.H:
        raise refusal
    working.assume([_positive(write(side)) for side in (left, right)], scope)
    return neg(mul(power(write(left), -1), rest, power(write(right), -1)))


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
