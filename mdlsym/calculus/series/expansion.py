"""Series, asymptotic expansions and limits. SymPy proposes each, and arithmetic confirms it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.scalars.scalars import is_real
from mdlsym.calculus.derivation import Derivation
from mdlsym.calculus.series.approach import STEP, Approach, Point, approaches, growth, numeric
from mdlsym.calculus.series.degeneracy import exceptions, may_vanish, shifts
from mdlsym.calculus.series.proposals import FAILURES, proposals
from mdlsym.calculus.series.roots import find_branch
from mdlsym.calculus.series.taylor import moves_a_matrix, taylor
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.symbolic import from_sympy, sympy_symbols, to_sympy
from mdlsym.formula.tree import Node, contains, free_names, walk

HIGHEST_ORDER = 40


def expand(tree: Node, scope: Scope) -> Derivation:
    """Expand ``f + O(g)`` until the remainder is O(g), or evaluate a limit.

    An equation among the declarations defines its one other variable in ``f`` as a root. The
    bounds on that variable choose between roots. A trace that does not move is a constant.
    """
    if moves_a_matrix(tree):
        return _expand(tree, scope)
    moving = {part.args[1].name for part in walk(tree) if part.op in ("order", "limit")}
    names, variables = dict[Node, Node](), dict(scope.variables)
    for part in walk(tree):
        is_trace = not part.shape and part.args and all(arg.shape for arg in part.args)
        if is_trace and part not in names and not free_names(part) & moving:
            names[part] = name = build.symbol(f"trace_{len(variables)}")
            real = is_real(Reader(scope).size(part))
            variables[name.name] = Variable(name, "real" if real else "complex")
    series = _expand(build.substitute(tree, names), replace(scope, variables=variables))
    if not names:
        return series
    traces = {name: part for part, name in names.items()}
    result = build.substitute(series.tree, traces)
    conditions = tuple(build.substitute(condition, traces) for condition in series.conditions)
    return Derivation(result, scope, (("Expand", result),), conditions)


def _expand(tree: Node, scope: Scope) -> Derivation:
    if contains(tree, "sum", "product", "integral", "apply"):
        raise OutOfReach(
            "series and limits need a closed form, with no sum, integral or unknown function"
        )
    if tree.op == "limit":
        return (
            _of_matrices(tree.args[0], tree, scope) if moves_a_matrix(tree) else _limit(tree, scope)
        )
    terms = tree.args if tree.op == "add" else (tree,)
    tails = [term for term in terms if contains(term, "order", "limit")]
    bare = list(map(as_scalar, tails))
    if [tail.op for tail in bare] != ["order"] or len(terms) == 1:
        raise OutOfReach(r"write an expansion as f + O(g), followed by its limit (x \to a)")
    body = build.add(*(term for term in terms if term != tails[0]))
    return (_of_matrices if moves_a_matrix(tree) else _series)(body, bare[0], scope)


def as_scalar(tail: Node) -> Node:
    """Return the O() of a remainder, which in a sum of matrices multiplies a matrix of ones."""
    return tail.args[0] if tail.op == "mul" and tail.args[-1].op == "ones" else tail


def _of_matrices(body: Node, tail: Node, scope: Scope) -> Derivation:
    scope = _with_variable(scope, tail.args[1]).around(body, tail)
    terms = taylor(body, tail, scope)
    if tail.op == "order":
        terms.append(build.mul(tail, build.make("ones", *body.shape)) if body.shape else tail)
    tree = build.add(*terms)
    return Derivation(tree, scope, (("Taylor's theorem, at a point where all is smooth", tree),))


def _series(body: Node, tail: Node, scope: Scope) -> Derivation:
    scope = _with_variable(scope, tail.args[1]).around(body, tail)
    f, gauge = to_sympy(body, scope), to_sympy(tail.args[0], scope)
    equation, unknown = _implicit(f, tail.args[1], scope)
    bounds = [to_sympy(bound, scope) for bound in scope.constraints if bound.op != "eq"]
    steps: list[tuple[str, Any]] = []
    sides, nonzero = [], set[Any]()
    for approach in approaches(tail, scope, unknown):
        along, scale = (part.subs(approach.variable, approach.path) for part in (f, gauge))
        depth = _depth(scale)
        if unknown is None:
            guesses, value = proposals(along, scale), _direct(along)
        else:
            branch = find_branch(equation, unknown, bounds, approach)
            start = branch.start.subs(STEP, approach.distance)
            steps += [("Balance the leading terms of the equation", sp.Eq(unknown, start))]
            guesses = (
                terms
                for extra in (max(depth - 1, 0), 2 * depth + 2)
                for terms in proposals(along.subs(unknown, branch.series(extra)), scale)
            )
            value = _at_root(along, unknown, branch.solved)
        terms = _confirmed(guesses, value, scale, approach)
        if unknown is None:
            nonzero |= exceptions(
                along, approach, bounds, partial(_is_bounded, value, terms, scale)
            )
        sides.append([_in_variable(term, approach, bounds) for term in terms])
    terms = sides[0]
    if any(sp.simplify(sp.Add(*terms) - sp.Add(*other)) != 0 for other in sides[1:]):
        raise OutOfReach(f"the sides differ: declare on which side {tail.args[1].name} lies")

    tree = build.add(*(from_sympy(term, scope)[0] for term in terms), tail)
    steps += [("Expand; the remainder, computed at two distances, falls as stated", tree)]
    kept = _conditions(terms, approach.variable, nonzero, bounds, scope)
    return Derivation(tree, scope, tuple(steps), kept)


def _with_variable(scope: Scope, variable: Node) -> Scope:
    if variable.name in scope.variables:
        return scope
    return replace(scope, variables={**scope.variables, variable.name: Variable(variable)})


def _implicit(f: Any, variable: Node, scope: Scope) -> tuple[Any, Any]:
    """Return the declared equation and the unknown that it defines, or None for both."""
    equations = [bound for bound in scope.constraints if bound.op == "eq"]
    if not equations:
        return None, None
    names = free_names(equations[0]) & {str(symbol) for symbol in f.free_symbols} - {variable.name}
    if len(equations) > 1 or len(names) != 1:
        raise OutOfReach("declare one equation, and use only its root in what is to be expanded")
    left, right = (to_sympy(side, scope) for side in equations[0].args)
    return sp.Eq(left, right, evaluate=False), sympy_symbols(scope)[names.pop()]


def _depth(scale: Any) -> int:
    """Return how many powers of STEP the gauge holds."""
    power = sp.powsimp(scale).as_coeff_exponent(STEP)[1]
    if not power.is_number:
        raise OutOfReach("the order of the remainder must be a number")
    if abs(power) > HIGHEST_ORDER:
        raise OutOfReach(f"order {power} is beyond the limit of {HIGHEST_ORDER}")
    return int(sp.ceiling(abs(power)))


def _direct(f: Any) -> Callable[[Point], Callable[[Any], Any]]:
    return lambda sample: numeric(f, sample, STEP)


def _at_root(
    f: Any, unknown: Any, solved: Callable[[Point], Callable[[Any], Any]]
) -> Callable[[Point], Callable[[Any], Any]]:
    def value(sample: Point) -> Callable[[Any], Any]:
        function, root = numeric(f, sample, unknown, STEP), solved(sample)
        return lambda step: function(root(step), step)

    return value


def _is_bounded(
    value: Callable[[Point], Callable[[Any], Any]], terms: list[Any], scale: Any, sample: Point
) -> bool:
    """Tell whether the remainder, divided by the gauge, does not grow."""
    exact, digits = value(sample), 200 + 100 * _depth(scale)
    series, gauge = (numeric(part, sample, STEP) for part in (sp.Add(*terms), scale))
    return bool(growth(lambda step: (exact(step) - series(step)) / gauge(step), digits) < 2)


def _confirmed(
    guesses: Iterator[list[Any]],
    value: Callable[[Point], Callable[[Any], Any]],
    scale: Any,
    approach: Approach,
) -> list[Any]:
    """Return the first proposal whose remainder is bounded at every sample."""
    for terms in guesses:
        with suppress(*FAILURES):
            if all(_is_bounded(value, terms, scale, sample) for sample in approach.samples):
                return terms
    raise OutOfReach("no expansion was found that passes the numerical check of its remainder")


def _conditions(
    result: list[Any], variable: Any, nonzero: set[Any], bounds: list[Any], scope: Scope
) -> tuple[Node, ...]:
    """Ask that the result's constant divisors are not zero, nor what is in ``nonzero``."""
    divisors = {
        power.base
        for term in result
        for power in sp.Mul.make_args(term)
        if power.is_Pow and power.exp.is_negative and not power.has(variable)
    }
    doubtful = nonzero | {divisor for divisor in divisors if may_vanish(divisor, bounds)}
    distinct = {-x if x.could_extract_minus_sign() else x for x in doubtful}
    return tuple(from_sympy(sp.Ne(x, 0), scope)[0] for x in sorted(distinct, key=str))


def _in_variable(term: Any, approach: Approach, bounds: list[Any]) -> Any:
    """Write a term in the user's variable, keeping x - a whole."""
    coefficient, varying = term.as_independent(STEP, as_Add=False)
    moved = shifts(bounds)
    back = {shifted.args[1]: symbol - shifted.args[0] for symbol, shifted in moved.items()}
    coefficient = sp.factor(sp.powdenest(coefficient.subs(moved)).subs(back))
    if varying == STEP and approach.distance.is_Add and coefficient != approach.side:
        offset = approach.side * approach.distance
        return sp.Mul(*sp.Mul.make_args(coefficient * approach.side), offset, evaluate=False)
    return coefficient * sp.expand_log(varying.subs(STEP, approach.distance))


def _limit(tree: Node, scope: Scope) -> Derivation:
    inner = _with_variable(scope, tree.args[1]).around(*tree.args)
    f = to_sympy(tree.args[0], inner)
    bounds = [to_sympy(bound, inner) for bound in inner.constraints]
    found, nonzero = [], set[Any]()
    for approach in approaches(tree, inner):
        along = f.subs(approach.variable, approach.path)
        found.append(limit := _one_sided(along, approach))
        nonzero |= exceptions(along, approach, bounds, partial(_tends_to, along, limit))
    limit = found[0]
    for other in found[1:]:
        if other != limit and sp.simplify(other - limit) != 0:
            raise OutOfReach(f"the sides have different limits: {limit} and {other}")
    title = "Take the limit; the values, computed at two distances, approach it"
    conditions = _conditions([limit], approach.variable, nonzero, bounds, inner)
    return Derivation.from_sympy(limit, scope, steps=[(title, limit)], conditions=conditions)


def _one_sided(f: Any, approach: Approach) -> Any:
    with suppress(*FAILURES):
        limit = sp.limit(f, STEP, 0)
        if all(_tends_to(f, limit, sample) for sample in approach.samples):
            return limit
    raise OutOfReach("no limit was found that passes the numerical check")


def _tends_to(f: Any, limit: Any, sample: Point) -> bool:
    if limit in (sp.oo, -sp.oo):
        error = 1 / f
        agrees = (sp.sign(limit) * f.xreplace(sample)).evalf(subs={STEP: 1e-9}) > 0
    else:
        error = f - limit
        agrees = not limit.has(sp.Limit, sp.AccumBounds, sp.nan, sp.zoo, sp.oo, -sp.oo)
    return bool(agrees and growth(numeric(error, sample, STEP), 300) < 0.5)
