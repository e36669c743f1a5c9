"""Write moments of scalar random variables as integrals, which can then be had to many digits."""

from collections.abc import Iterator

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.catalogue.values import Unknown
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.templates import about, density, fill
from mdlsym.formula.tree import MOMENTS, RELATIONS, Node, free_names, walk


def indicator(condition: Node) -> Node:
    return make("cases", build.ONE, condition, build.ZERO)


def as_expectation(node: Node) -> Node:
    """Write a variance, covariance or probability in terms of means."""
    if node.op == "probability":
        return make("expectation", indicator(node.args[0]))
    if node.op == "expectation":
        return node
    first, second = node.args[0], make("adjoint" if node.args[-1].shape else "conj", node.args[-1])
    means = build.mul(make("expectation", first), make("expectation", second))
    return build.sub(make("expectation", build.mul(first, second)), means)


def as_integrals(node: Node, scope: Scope) -> Node:
    """Replace each moment, or raise Unknown if one has more than two random variables."""
    if node.op in MOMENTS and node.op != "expectation":
        return as_integrals(as_expectation(node), scope)
    node = build.rebuild(node, lambda arg: as_integrals(arg, scope))
    if node.op != "expectation":
        return node
    body, *held = node.args[0].args if node.args[0].op == "given" else node.args
    variables = [v for v in random_variables(body, scope, ancestors=True) if v.symbol not in held]
    if len(variables) > 2 or body.op in RELATIONS:
        raise Unknown("too many random variables for quadrature")
    for variable in variables:
        body = _mean(*_through_one_number(body, variable, scope))
    return body


def _through_one_number(body: Node, variable: Variable, scope: Scope) -> tuple[Node, Node, Node]:
    """Return a body, a scalar and its law. A Gaussian may enter by its norm or one linear form."""
    x, law = variable.symbol, variable.law
    assert law
    is_gaussian = law.name in GAUSSIAN and len(law.args) == 2 and not variable.indices
    if not x.shape and (law.name != "CN" or not is_gaussian):
        if LAWS[law.name].values == "complex" and law.name != "CW":
            raise Unknown("quadrature is for real and Gaussian laws")
        return body, x, law
    y = build.symbol(f"{x.name}_s")
    for table, reduced in _statistics(body, x, law, y, scope) if is_gaussian else ():
        if x.name not in free_names(shorter := build.substitute(body, table)):
            return (
                (shorter, y, reduced)
                if reduced.name != "CN"
                else _through_one_number(shorter, Variable(y, law=reduced), scope)
            )
    if x.shape:
        raise Unknown("quadrature is for scalar laws")
    return body, x, law


def _statistics(
    body: Node, x: Node, law: Node, y: Node, scope: Scope
) -> Iterator[tuple[dict[Node, Node], Node]]:
    """Yield ways to write parts of a body in a scalar y whose law is known exactly."""
    (mean, spread), (rows, columns) = law.args, build.sizes(x)
    *scale, unit = spread.args if spread.op == "mul" and spread.shape else (spread,)
    if rows == build.ONE:
        scale, unit = [spread], make("identity", rows)
    is_white = unit.op == "identity" and not any(factor.shape for factor in scale)
    if is_white and (mean == build.ZERO or mean.op == "zeros"):
        norms = [make("norm", x, value="fro")] if x.shape else [make("abs", x)]
        squares = []
        if columns == build.ONE:
            norms.append(make("norm", x, value="2"))
            turns = (make("adjoint", x), make("conj" if law.name == "CN" else "transpose", x))
            squares = [build.mul(t, x) for t in turns if not x.shape or t.shape != x.shape]
        squares += [build.power(norm, 2) for norm in norms]
        parts = build.number(2 if law.name == "N" else 1)
        shape = build.div(build.mul(rows, columns), parts)
        table = dict.fromkeys(squares, y) | dict.fromkeys(norms, make("sqrt", y))
        yield table, make("law", shape, build.mul(parts, *scale), value="Gamma")
    for part in walk(body) if x.shape and columns == build.ONE else ():
        if part.op == "mul" and part.args[-1] == x and not part.shape:
            row = build.mul(*part.args[:-1])
            is_real = all(
                scope.variables[name].field != "complex"
                for name in free_names(row) & scope.variables.keys()
            )
            is_fixed = free_names(row) <= free_names(body) and not random_variables(row, scope)
            if is_fixed and (law.name == "CN" or (is_real and build.IMAGINARY not in walk(row))):
                variance = make("re", build.mul(row, spread, make("adjoint", row)))
                centre = (
                    build.ZERO if mean.op == "zeros" or mean == build.ZERO else build.mul(row, mean)
                )
                yield {part: y}, make("law", centre, variance, value=law.name)


def _mean(body: Node, variable: Node, law: Node) -> Node:
    """Integrate against the law's standard form, whose mass lies near 1."""
    record = LAWS[law.name]
    x, y = (build.symbol(f"{variable.name}_{name}") for name in "xy")
    if law.name == "CN":
        polar = build.substitute(body, {variable: about(law, "m + sqrt(S*x)*exp(I*y)", x=x, y=y)})
        template = "integral(integral(f*exp(-x)/(2*pi), y, 0, 2*pi), x, 0, oo)"
        return fill(template, f=polar, x=x, y=y)
    if record.standard:
        point, *parameters = (about(law, template, x=x) for template in record.standard)
        law = make("law", *parameters, value=law.name)
    weight = density(law, x)
    assert weight is not None
    term = build.mul(build.substitute(body, {variable: point if record.standard else x}), weight)
    ends = (about(law, end) for end in record.support)
    return make("sum" if record.values == "integer" else "integral", term, x, *ends)
