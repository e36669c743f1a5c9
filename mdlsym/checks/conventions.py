"""The other meanings that authors give to a claim's notation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial

from mdlsym.checks.approximations import as_limit, last_digit, quoted_number
from mdlsym.claims import Reading
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import to_sympy
from mdlsym.formula.templates import fill
from mdlsym.formula.tree import Node, contains, free_names, operands, walk
from mdlsym.numeric.binders.binders import infinite_sign

Rule = Callable[[Node], Node | None]
"""Another meaning of one node, if it has one."""


_WORDS = {
    ("log", "2"): "log is to base 2",
    ("log", "10"): "log is to base 10",
    ("star", "adjoint"): "* is the conjugate transpose",
    ("gradient", "row"): "a gradient is laid out transposed",
    ("jacobian", "denominator"): "a Jacobian is laid out transposed",
    ("stack", "binomial"): "two numbers in round brackets are a binomial coefficient",
    ("stack", "column"): "two numbers in round brackets are a vector",
    ("wirtinger", "2"): "a complex gradient has a factor 2",
    ("gamma", "rate"): "the second parameter of a Gamma law is its rate",
    ("exponential", "mean"): "the parameter of an exponential law is its mean",
    ("normal", "deviation"): "the second parameter of a normal law is its standard deviation",
    ("phi", "erf"): "Φ is the error function",
    ("decibel", "rounded"): "figures in decibels are rounded",
}


def other_readings(reading: Reading) -> Iterator[tuple[str, Reading]]:
    """Yield the claim under each convention that was left open, with a sentence that names it."""
    for chosen, other in reading.alternatives:
        yield _naming(chosen), other
    for chosen, other in ({}, reading), *reading.alternatives:
        if reading.scope.conventions.get("decibel") is None:
            rounded = build.rewrite(other.tree, rounded_decibels)
            if rounded != other.tree:
                yield _naming({**chosen, "decibel": "rounded"}), replace(other, tree=rounded)
    scope, gradient = (
        reading.scope,
        "under another convention for the gradient by a symmetric matrix",
    )
    rules: list[tuple[str, Rule]] = [
        (gradient, partial(_symmetric_gradient, scope, paired=False)),
        (gradient, partial(_symmetric_gradient, scope, paired=True)),
        ("with real odd roots in place of principal ones", partial(_real_root, scope)),
        ("if the 1-norm of a matrix sums all its entries", _entrywise_norm),
        ("if an angle runs from 0 to 2π", _angle_from_zero),
        ("if the sign of 0 is 1", _sign_without_zero),
        ("if a covariance conjugates its first argument", _conjugated_covariance),
        ("if (x)_n is the falling factorial", _falling_factorial),
        (
            "if the error of a wave is measured against its envelope",
            partial(_against_envelope, scope),
        ),
        ("within the rounding of its decimals", _within_rounding),
    ]
    for words, rule in rules:
        if (tree := build.rewrite(reading.tree, rule)) != reading.tree:
            yield f"It holds {words}.", replace(reading, tree=tree)


def _naming(chosen: Mapping[str, str]) -> str:
    meant = " and ".join(_WORDS.get(pair, " is ".join(pair)) for pair in chosen.items())
    declarations = "; ".join(f"convention {key} = {value}" for key, value in chosen.items())
    return f"It holds if {meant}. To say which is meant, declare it, as in `{declarations}`."


def rounded_decibels(node: Node) -> Node | None:
    """Let each figure that stands beside 10 log_10 or 20 log_10 be rounded to its last digit."""
    if node.op != "eq" or node.args[0].shape:
        return None
    terms = [term for side in node.args for term in (operands(side, "add"))]
    levels = [term for term in terms if make("log", build.number(10)) in walk(term)]
    factors = (part for level in levels for part in walk(level) if part.op == "mul")
    if not any(f.op == "number" and abs(f.fraction) in (10, 20) for m in factors for f in m.args):
        return None
    slack = []
    for term in (term for term in terms if term not in levels):
        *_, figure = (
            term.args[:2] if term.args[:1] == (build.MINUS_ONE,) else term.args[:1] or (term,)
        )
        if term.op in ("number", "mul") and figure.op == "number" and figure.fraction:
            slack.append(make("abs", build.mul(build.div(term, figure), last_digit(figure))))
    gap = make("abs", build.sub(*node.args))
    return make("lt", gap, build.div(build.add(*slack), build.TWO)) if slack else None


def _symmetric_gradient(scope: Scope, node: Node, *, paired: bool) -> Node | None:
    tied = {"symmetric", "hermitian", "diagonal"}
    symbols = {v.symbol for v in scope.variables.values() if v.properties & tied}
    if node.op != "derivative" or node.args[1] not in symbols or not node.shape:
        return None
    both = build.add(node, make("transpose", node))
    return (
        build.sub(both, make("diag", make("diag", node))) if paired else build.div(both, build.TWO)
    )


def _real_root(scope: Scope, node: Node) -> Node | None:
    if node.op != "pow" or node.shape or free_names(node.args[1]):
        return None
    base, exponent = node.args[0], to_sympy(node.args[1], scope)
    fields = {v.field for name, v in scope.variables.items() if name in free_names(base)}
    if not exponent.is_Rational or exponent.q == 1 or exponent.q % 2 == 0 or "complex" in fields:
        return None
    size = build.power(make("abs", base), node.args[1])
    return build.mul(make("sign", base), size) if exponent.p % 2 else size


def _entrywise_norm(node: Node) -> Node | None:
    if node.op != "norm" or node.value != "1" or build.ONE in build.sizes(node.args[0]):
        return None
    return make("norm", make("vec", node.args[0]), value="1")


def _angle_from_zero(node: Node) -> Node | None:
    return fill("pi - arg(-conj(z))", z=node.args[0]) if node.op == "arg" else None


def _sign_without_zero(node: Node) -> Node | None:
    return fill("cases(1, x == 0, y)", x=node.args[0], y=node) if node.op == "sign" else None


def _conjugated_covariance(node: Node) -> Node | None:
    return make("conj", node) if node.op == "covariance" and not node.shape else None


def _falling_factorial(node: Node) -> Node | None:
    if node.op != "rising":
        return None
    x, n = node.args
    return make("rising", build.add(build.sub(x, n), build.ONE), n)


def _against_envelope(scope: Scope, node: Node) -> Node | None:
    """Read f ~ a cos x, at infinity, as f = a (cos x + o(1))."""
    if node.op == "approx" and (claim := as_limit(node, scope)):
        widened = _against_envelope(scope, claim.args[0])
        return widened and make("eq", widened, build.ONE)
    if node.op != "limit" or node.args[0].op != "div" or not infinite_sign(node.args[2]):
        return None
    function, law = node.args[0].args
    waves = {part: build.ONE for part in walk(law) if part.op in ("sin", "cos")}
    if not waves:
        return None
    error = build.div(build.sub(function, law), build.substitute(law, waves))
    return build.add(build.ONE, make("limit", error, *node.args[1:], value=node.value))


def _within_rounding(relation: Node) -> Node | None:
    """Let each decimal of three or more digits in an equation be off by one in the last."""
    if relation.op != "eq" or quoted_number(relation):
        return None
    decimals = {n for n in walk(relation) if n.text and len(Decimal(n.text).as_tuple().digits) > 2}
    if not decimals or contains(relation, "order"):
        return None
    gap = build.sub(*relation.args)
    moved = (build.substitute(gap, {d: build.add(d, last_digit(d))}) for d in decimals)
    slack = (make("norm", build.sub(other, gap), value="fro") for other in moved)
    return make("le", make("norm", gap, value="fro"), build.add(*slack))
