"""Binders over a whole vector or matrix: integrals with a Gaussian factor, and optima."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import product
from random import Random
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, ctx, fmpq
from numpy.typing import NDArray

from mdlsym.catalogue import balls
from mdlsym.catalogue.values import (
    Undefined,
    Unknown,
    Value,
    ball,
    entries,
    integer,
    magnitude,
    real,
    widen,
)
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, conjuncts, free_names
from mdlsym.numeric.context import Compile, Context, Evaluator, along

Floats = NDArray[np.floating]

_MOST_NODES = 7000
_STARTS = 5


class _Space:
    """The values of a bound variable, by their real coordinates."""

    def __init__(self, variable: Node, compile_: Compile, scope: Scope) -> None:
        declared = scope.variables.get(variable.name)
        if declared and (declared.properties or declared.field == "integer"):
            raise Unknown(f"{variable.name} must range over all real or complex values")
        self.name, self.has_shape = variable.name, bool(variable.shape)
        self.parts = 2 if declared and declared.field == "complex" else 1
        self.sizes = [*map(compile_, build.sizes(variable))]

    def dimension(self, context: Context) -> int:
        rows, columns = (integer(size(context)) for size in self.sizes)
        return rows * columns * self.parts

    def function(self, evaluator: Evaluator, context: Context) -> Callable[[Floats], Value]:
        rows, columns = (integer(size(context)) for size in self.sizes)
        at = along(evaluator, self.name, context)

        def value(x: Floats) -> Value:
            cells = [acb(*parts) for parts in x.reshape(-1, self.parts).tolist()]
            return at(acb_mat(rows, columns, cells) if self.has_shape else cells[0])

        return value


def gaussian_integral(node: Node, compile_: Compile, scope: Scope) -> Evaluator:
    """Integrate by Gauss-Hermite rules that are fitted to the exponent, until two agree."""
    space, body = _Space(node.args[1], compile_, scope), compile_(node.args[0])
    exponent = compile_(build.make("re", build.add(*_exponents(node.args[0]))))

    def value(context: Context) -> Value:
        count, integrand = space.dimension(context), space.function(body, context)
        centre, spread = _fit(space.function(exponent, context), count)
        previous = None
        for order in (
            order for order in (2, 3, 4, 6, 9, 16, 28, 48) if order**count <= _MOST_NODES
        ):
            nodes, weights = np.polynomial.hermite_e.hermegauss(order)
            weights *= np.exp(nodes**2 / 2)
            terms = [
                ball(integrand(centre + spread @ nodes[cell])) * acb(weights[cell].prod())
                for cell in map(list, product(range(order), repeat=count))
            ]
            total, error = sum(terms[1:], terms[0]), sum(map(magnitude, terms)) * 1e-11
            if previous is not None and error > 0 and magnitude(total - previous) < error:
                return widen(total, 100 * error) * acb(abs(np.linalg.det(spread)))
            previous = total
        raise Unknown("an integral over a vector did not settle")

    return value


def _exponents(node: Node) -> list[Node]:
    if node.op == "exp" and not node.shape:
        return [node.args[0]]
    factors = node.args if node.op == "mul" else node.args[:1] if node.op == "div" else ()
    return [exponent for factor in factors for exponent in _exponents(factor)]


def _fit(exponent: Callable[[Floats], Value], count: int) -> tuple[Floats, Floats]:
    """Return the mean of the Gaussian with this exponent, and a root of its covariance."""
    units = np.eye(count)
    if 2**count <= _MOST_NODES:
        slope = [float(real(exponent(u) - exponent(-u))) / 2 for u in units]
        bends = [
            [
                float(real(exponent(u) + exponent(v) - exponent(u + v) - exponent(0 * u)))
                for v in units
            ]
            for u in units
        ]
        with suppress(np.linalg.LinAlgError):
            if np.linalg.cond(bends) < 1e4:
                return np.linalg.solve(bends, slope), np.linalg.cholesky(np.linalg.inv(bends))
    raise Unknown("an integral over a vector needs a Gaussian factor, in a few dimensions")


def is_over_an_index(node: Node, scope: Scope) -> bool:
    index = node.args[1]
    declared = scope.variables.get(index.name)
    is_whole = not index.shape and build.make("eq", build.make("floor", index), index) in node.args
    return is_whole or bool(declared and declared.field == "integer" and not index.shape)


def bounds_of(node: Node, scope: Scope) -> list[Node]:
    """Return the constraints of an optimum: its own, and those declared for its variable."""
    declared = (c for c in scope.constraints if node.args[1].name in free_names(c))
    return conjuncts(*node.args[2:], *declared)


def optimum(node: Node, compile_: Compile, scope: Scope) -> Evaluator:
    sign = 1 if node.op in ("minimum", "argmin") else -1
    if is_over_an_index(node, scope):
        return _best_index(node, compile_, scope, sign)
    if node.op in ("argmin", "argmax"):
        raise Unknown("the place of an optimum is checked only where it is one whole side")
    return _best_value(node, compile_, scope, sign)


def candidates(node: Node, compile_: Compile, scope: Scope) -> Callable[[Context], list[int]]:
    """Compile the list of the integers over which an optimum is taken."""
    index, bounds = node.args[1], bounds_of(node, scope)
    ends = [
        [
            compile_(c.args[c.args[0] == index])
            for c in bounds
            if index in c.args
            and (c.op[0] == side) == (c.args[0] == index)
            and c.op in ("lt", "le", "gt", "ge")
        ]
        for side in "gl"
    ]
    tests = [*map(compile_, bounds)]
    if not all(ends):
        raise Unknown("an optimum over integers needs a lower and an upper bound")

    def places(context: Context) -> list[int]:
        low, high = (integer(balls.floor(end[0](context))) for end in ends)
        within = range(low, high + 1) if high - low <= 5000 else ()
        found = [k for k in within if all(t(context.given(index.name, fmpq(k))) for t in tests)]
        if not found:
            raise Unknown("an optimum has no candidates, or too many")
        return found

    return places


def _best_index(node: Node, compile_: Compile, scope: Scope, sign: int) -> Evaluator:
    body, places = compile_(node.args[0]), candidates(node, compile_, scope)

    def value(context: Context) -> Value:
        at = along(body, node.args[1].name, context)
        values = {k: sign * at(k) for k in map(fmpq, places(context))}
        if node.op in ("minimum", "maximum"):
            return sign * reduce(balls.least, values.values())
        for k, least in values.items():
            if all(real(other - least) > 0 for j, other in values.items() if j != k):
                return k
        raise Unknown("several indices share the optimum")

    return value


def _best_value(node: Node, compile_: Compile, scope: Scope, sign: int) -> Evaluator:
    """Go downhill from several starts. The result is only a local optimum on which they agree."""
    space, body = _Space(node.args[1], compile_, scope), compile_(node.args[0])
    bounds = [bound for bound in bounds_of(node, scope) if bound.op != "ne"]
    if any(bound.op not in ("eq", "lt", "le", "gt", "ge") for bound in bounds):
        raise Unknown("an optimum has a constraint that is no equation or inequality")
    gaps = [compile_(build.sub(*(c.args[::-1] if c.op[0] == "l" else c.args))) for c in bounds]

    def value(context: Context) -> Value:
        from scipy.optimize import minimize  # slow to load, and seldom needed

        count, cost, random = (
            space.dimension(context),
            space.function(body, context),
            Random(context.bits),
        )

        def scaled_cost(x: Floats, unit: float) -> float:
            return sign * float(real(cost(x))) / unit

        def numbers(gap: Evaluator, parts: int) -> Callable[[Floats], list[float]]:
            at = space.function(gap, context)
            return lambda x: [float(p) for z in entries(at(x)) for p in (z.real, z.imag)[:parts]]

        constraints: list[Any] = []  # SciPy's dictionaries
        for bound, gap in zip(bounds, gaps, strict=True):
            is_complex = space.parts == 2 and any(
                numbers(gap, 2)(np.linspace(0.3, 1.1, count))[1::2]
            )
            kind = "eq" if bound.op == "eq" else "ineq"
            constraints.append(
                {"type": kind, "fun": numbers(gap, 1 + (is_complex and kind == "eq"))}
            )
        found = []
        for start in range(_STARTS * (3 if count == 1 else 1) * (count <= 8)):
            x = np.array([random.gauss(0, 1) * 3 ** (start % 4 - 1) for _ in range(count)])
            with suppress(Unknown, Undefined), ctx.workprec(80), np.errstate(all="ignore"):
                scale = float(magnitude(cost(x))) or 1.0
                for _ in range(2):  # the second run is scaled to the optimum
                    result = minimize(
                        scaled_cost,
                        x,
                        args=(scale,),
                        method="SLSQP",
                        jac="3-point",
                        constraints=constraints,
                        options={"ftol": 1e-15, "maxiter": 80},
                    )
                    x, scale = result.x, max(abs(result.fun), 1e-4) * scale
                misses = (
                    min(c["fun"](x)) if c["type"] == "ineq" else -np.abs(c["fun"](x)).max()
                    for c in constraints
                )
                if min(misses, default=0) > -1e-11 and np.abs(x).max() < 1e4:
                    found.append((float(real(cost(x))) * sign, scale))
        found.sort()
        if len(found) < 3 or found[2][0] - found[0][0] > 1e-9 * found[0][1]:
            raise Unknown("the search for an optimum did not settle")
        return widen(acb(sign * found[0][0]), arb(1e-8 * found[0][1]))

    return value
