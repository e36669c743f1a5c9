"""Write moments of scalar random variables as integrals, which can then be had to many digits."""

from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import MOMENTS, RELATIONS, Node, free_names
from mdlsym.latex import read_formula, read_scope
from mdlsym.numeric.values import Unknown

_LINE = r"\int_{-\infty}^{\infty}"
# The mean of f(x) under each law, whose parameters are a and b.
_MEANS = {
    "N": _LINE + r"f(a + \sqrt{b} x) \frac{e^{-x^2/2}}{\sqrt{2\pi}} dx",
    "Gamma": r"\int_0^\infty f(b x) \frac{x^{a-1} e^{-x}}{\Gamma(a)} dx",
    "U": r"\int_a^b \frac{f(x)}{b - a} dx",
    "t": _LINE + r"f(x) \frac{\Gamma(\frac{a+1}{2})}{\sqrt{a\pi} \Gamma(\frac{a}{2})}"
    r"(1 + \frac{x^2}{a})^{-\frac{a+1}{2}} dx",
    "GGD": _LINE + r"f(x \sqrt{\frac{\Gamma(1/a)}{\Gamma(3/a)}})"
    r"\frac{a e^{-|x|^a}}{2\Gamma(1/a)} dx",
    "CN": r"\int_0^\infty \int_0^{2\pi} f(a + \sqrt{b x} e^{\mathrm{i} y})"
    r"\frac{e^{-x}}{2\pi} dy dx",
}


def random_variables(node: Node, scope: Scope) -> list[Variable]:
    return [v for v in scope.variables.values() if v.law and v.symbol.name in free_names(node)]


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
        plain = law.name in _MEANS and len(law.args) <= 2 and not random_variables(law, scope)
        if variable.symbol.shape or not plain:
            raise Unknown("quadrature is for scalar laws")
        body = _mean(body, variable.symbol, law)
    return body


def _mean(body: Node, variable: Node, law: Node) -> Node:
    template = read_formula(_MEANS[law.name], read_scope(["a in R", "b in R", "f function"])).tree
    table = dict(zip(map(build.symbol, "ab"), law.args, strict=False))
    table |= {build.symbol(name): build.symbol(f"{variable.name}_{name}") for name in "xy"}

    def fill(node: Node) -> Node:
        if node.op == "apply":
            return build.substitute(body, {variable: fill(node.args[0])})
        return table.get(node) or build.rebuild(node, fill)

    return fill(template)
