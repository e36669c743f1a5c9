"""Evaluate limits and derivatives, which approach a point within the domain."""

from functools import partial

from flint import acb, acb_mat, arb, fmpq

from mdlsym.catalogue import matrix_balls
from mdlsym.catalogue.values import Divergent, Undefined, Unknown, Value, ball, magnitude
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, contains, free_names, walk
from mdlsym.numeric import critical_points
from mdlsym.numeric.binders import limits
from mdlsym.numeric.binders.binders import depth, infinite_sign
from mdlsym.numeric.context import Compile, Context, Evaluator, Function, along


def _bounds(name: str, compile_: Compile, scope: Scope) -> list[tuple[frozenset[str], Evaluator]]:
    """Return each plain constraint on a variable, with the names that it needs."""
    plain = (bound for bound in scope.constraints if not contains(bound, "derivative", "limit"))
    bounds = (bound for bound in plain if name in free_names(bound))
    return [(frozenset(free_names(bound)), compile_(bound)) for bound in bounds]


class Ways:
    """The ways to the point of a limit or an O(), each as a function of x -> infinity."""

    def __init__(self, node: Node, body: Node, compile_: Compile, scope: Scope) -> None:
        variable, point = node.args[1:]
        self.name, declared = variable.name, scope.variables.get(variable.name)
        if any(self.name in free_names(size) for part in walk(body) for size in part.shape):
            raise Unknown(f"the size of an array moves with the limit in {self.name}")
        if any(part.op == "limit" and depth(part) > 1 for part in walk(body)):
            raise Unknown("limits are nested too deeply")
        self.enclosed = not depth(body) and not contains(body, "derivative")
        self.direction = infinite_sign(point)
        counts = declared.field == "integer" if declared else self.name in tuple("ijklmnKLMN")
        self.whole = bool(self.direction) and counts
        self.centre = compile_(point)
        self.sides: list[Value] = {"+": [1], "-": [-1]}.get(str(node.value), [1, -1])
        if self.direction:
            self.sides = [1]
        elif declared and declared.field == "complex":
            self.sides += [acb(0, 1), acb(-1, -1)]
        self.bounds = _bounds(self.name, compile_, scope)
        self.swings = (
            [] if self.whole or body.shape else [*map(compile_, critical_points.swings(body))]
        )

    def paths(self, function: Evaluator, context: Context) -> list[Function]:
        """Keep to the declared side of the point, if only one is declared."""

        def position(side: Value, x: Value) -> Value:
            return self.direction * x if self.direction else self.centre(context) + side / x

        def is_declared(side: Value, *, ties_only: bool) -> bool:
            near = context.given(self.name, position(side, fmpq(2**60)))
            bounds = ((names, holds) for names, holds in self.bounds if names <= near.point.keys())
            return all(holds(near) for names, holds in bounds if len(names) > ties_only)

        sides = [side for side in self.sides if is_declared(side, ties_only=True)]
        if not sides:
            raise Unknown(f"the other symbols are tied to {self.name}, and cannot stay fixed")
        inside = [side for side in sides if is_declared(side, ties_only=False)] or sides
        at = along(function, self.name, context)
        return [partial(lambda way, x: at(position(way, x)), side) for side in inside]

    def meets_poles(self, function: Evaluator, context: Context) -> bool:
        paths = zip(*(self.paths(f, context) for f in (function, *self.swings)), strict=True)
        return any(limits.has_recurring_poles(path, swings) for path, *swings in paths)


def limit(node: Node, compile_: Compile, scope: Scope) -> Evaluator:
    body, ways = compile_(node.args[0]), Ways(node, node.args[0], compile_, scope)

    def value(context: Context) -> Value:
        if ways.meets_poles(body, context):
            raise Divergent("the limit does not exist: there are poles all the way to it")
        results: list[Value] = []
        bits = min(context.bits, 160)
        for path in ways.paths(body, context.finer()):
            try:
                results.append(limits.limit(path, bits, whole=ways.whole, enclosed=ways.enclosed))
            except Divergent as error:
                results.append(error)
            except Undefined:
                raise Unknown("the function is not defined near the limit") from None
        signs = {result.sign if isinstance(result, Divergent) else None for result in results}
        if signs == {None} and all(results[0].overlaps(other) for other in results):
            return results[0]
        if len(signs) == 1 and isinstance(results[0], Divergent):
            raise results[0]
        raise Divergent("the limit depends on the side from which it is taken")

    return value


def derivative(node: Node, compile_: Compile, scope: Scope) -> Evaluator:
    """Differentiate by each entry on its own; in a complex variable, in Wirtinger's way."""
    body, variable = compile_(node.args[0]), node.args[1]
    if variable.op != "symbol":
        raise Unknown("a derivative is taken by something other than a symbol")
    declared = scope.variables.get(variable.name)
    is_complex = declared is not None and declared.field == "complex"
    twist = acb(0, 1 if node.value == "conj" else -1)
    costly = contains(node.args[0], "integral", "limit") or build.INFINITY in node.args[0].args

    bounds = _bounds(variable.name, compile_, scope)

    def is_on_edge(context: Context) -> bool:
        beside = (context.point[variable.name] + fmpq(side, 2**200) for side in (1, -1))
        usable = [holds for names, holds in bounds if names <= context.point.keys()]
        return not all(holds(context.given(variable.name, x)) for x in beside for holds in usable)

    def value(context: Context) -> Value:
        bits, centre = context.bits, context.point[variable.name]
        at = along(body, variable.name, context.finer(bits // 2 + 8))

        def towards(unit: Value) -> Value:
            size = arb(1) if costly else magnitude(centre)
            result = limits.slope(lambda h: at(centre + unit * h), size, bits)
            if not is_complex:
                return result
            try:
                across = limits.slope(lambda h: at(centre + unit * acb(0, h)), size, bits)
            except Undefined:
                raise Unknown("a derivative on a branch cut is a matter of convention") from None
            return (result + across * twist) / 2

        if not isinstance(centre, acb_mat):
            try:
                return towards(fmpq(1))
            except Undefined:
                if is_on_edge(context):
                    raise Unknown("a derivative at the domain's edge may be one-sided") from None
                raise
        rows, columns = centre.nrows(), centre.ncols()
        if rows * columns > 40:
            raise Unknown("a gradient is too large")
        parts = [
            ball(towards(acb_mat(rows, columns, [int(k == cell) for k in range(rows * columns)])))
            for cell in range(rows * columns)
        ]
        return (
            matrix_balls.block(parts, rows) if node.args[0].shape else acb_mat(rows, columns, parts)
        )

    return value
