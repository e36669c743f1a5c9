"""Write moments of scalar random variables as integrals, which can then be had to many digits."""

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.values import Unknown
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.templates import about, density, fill
from mdlsym.formula.tree import MOMENTS, RELATIONS, Node, free_names


def random_variables(node: Node, scope: Scope, *, ancestors: bool = False) -> list[Variable]:
    """Return those in a formula and, if asked, those in their laws, each before its parameters."""
    names = free_names(node)
    found = [v for v in scope.variables.values() if v.law and v.symbol.name in names]
    for variable in found if ancestors else ():  # the list grows as the loop runs
        assert variable.law
        found += random_variables(variable.law, scope)
    return list(dict.fromkeys(reversed(found)))[::-1]


def as_expectation(node: Node) -> Node:
    """Write a variance, covariance or probability in terms of means."""
    if node.op == "probability":
        return make("expectation", make("cases", build.ONE, node.args[0], build.ZERO))
    if node.op == "expectation":
        return node
    first, second = node.args[0], make("adjoint" if node.args[-1].shape else "conj", node.args[-1])
    means = build.mul(make("expectation", first), make("expectation", second))
    return build.sub(make("expectation", build.mul(first, second)), means)


def as_integrals(node: Node, scope: Scope) -> Node:
    """Replace each moment, or raise Unknown if one needs more than a double integral."""
    if node.op in MOMENTS and node.op != "expectation":
        return as_integrals(as_expectation(node), scope)
    node = build.rebuild(node, lambda arg: as_integrals(arg, scope))
    if node.op != "expectation":
        return node
    body, variables = node.args[0], random_variables(node, scope)
    laws = [variable.law for variable in variables if variable.law]
    if len(laws) + sum(law.name == "CN" for law in laws) > 2 or body.op in RELATIONS:
        raise Unknown("too many random variables for quadrature")
    for variable, law in zip(variables, laws, strict=True):
        is_line = LAWS[law.name].values != "complex" or (law.name, len(law.args)) == ("CN", 2)
        plain = is_line and not random_variables(law, scope)
        if variable.symbol.shape or not plain:
            raise Unknown("quadrature is for scalar laws")
        body = _mean(body, variable.symbol, law)
    return body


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
