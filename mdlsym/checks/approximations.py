"""Judge what is not claimed to be exact: quoted numbers and asymptotic laws."""

from dataclasses import replace
from decimal import Decimal

from flint import acb

from mdlsym.checks.relations import judge
from mdlsym.checks.search import try_to_break
from mdlsym.checks.search.evidence import show
from mdlsym.claims import Verdict
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.numeric.binders.binders import infinite_sign


def last_digit(decimal: Node) -> Node:
    """Return one unit in the last place of a quoted number."""
    return build.power(build.number(10), int(Decimal(decimal.text or 1).as_tuple().exponent))


def as_limit(relation: Node, scope: Scope) -> Node | None:
    """Return what an approximation claims in its regime: that the ratio of its sides tends to 1."""
    regime = scope.limit
    if not regime or regime.args[1].name not in free_names(relation) or relation.args[0].shape:
        return None
    has_ratio = build.ZERO not in relation.args
    compared = (build.div if has_ratio else build.sub)(*relation.args)
    limit = make("limit", compared, *regime.args[1:], value=regime.value)
    return make("eq", limit, build.number(int(has_ratio)))


def quoted_number(relation: Node) -> Node | None:
    """Return the decimal that one side of a closed equation quotes, times a power of ten."""
    if relation.op not in ("eq", "approx") or free_names(relation):
        return None
    for side in reversed(relation.args):
        decimals = [node for node in walk(side) if node.text]
        if len(decimals) == 1 and all(node.op in ("number", "mul", "pow") for node in walk(side)):
            return decimals[0]
    return None


def judge_quoted(relation: Node, quoted: Node, scope: Scope) -> Verdict:
    equality = make("eq", *relation.args)
    witness = try_to_break(equality, scope).witness
    if not witness or len(witness[1].sides) != 2:
        return judge(equality, scope)
    left, right = relation.args
    on_right = any(node is quoted for node in walk(right))
    allowed = make(
        "abs", build.substitute(right if on_right else left, {quoted: last_digit(quoted)})
    )
    value = show(witness[1].sides[not on_right], len(quoted.text) + 3)
    if try_to_break(make("le", make("abs", build.sub(left, right)), allowed), scope).witness:
        evidence = f"The value is {value}: the quoted number is off by more than one last digit."
        return Verdict("refuted", evidence, witness={})
    return Verdict("supported", f"The value is {value}, within one in the last quoted digit.")


def judge_approximation(relation: Node, scope: Scope) -> Verdict:
    """Require the ratio of the sides to tend to 1 in the stated regime, and measure the error."""
    if not (claim := as_limit(relation, scope)) or not scope.limit:
        verdict = judge(make("eq", *relation.args), scope)
        if verdict.status != "refuted":
            return verdict
        advice = r"State its regime, as in \quad (x \to 0), or its remainder with O()."
        return Verdict("undecided", f"This approximation is not exact. {verdict.evidence} {advice}")
    verdict = judge(claim, scope)
    if build.ZERO in relation.args:
        return verdict
    if verdict.status in ("proved", "supported"):
        errors = _errors_near(build.div(*relation.args), scope.limit, scope)
        return Verdict(
            "supported", f"The ratio of the sides tends to 1.{errors} {verdict.evidence}"
        )
    evidence = f"The limit of the ratio of the sides is set against 1. {verdict.evidence}"
    return replace(verdict, evidence=evidence)


def _errors_near(ratio: Node, regime: Node, scope: Scope) -> str:
    variable, point = regime.args[1:]
    measured = []
    for distance in (10, 100, 1000):
        if sign := infinite_sign(point):
            near = build.number(sign * distance)
        else:
            step = build.number(f"{'-' if regime.value == '-' else ''}1/{distance}")
            near = step if point == build.ZERO else build.add(point, step)
        there = make("eq", build.substitute(ratio, {variable: near}), build.ONE)
        witness = try_to_break(there, scope, effort=0.01).witness if not free_names(there) else None
        if witness and len(witness[1].sides) == 2 and not witness[0]:
            error = show(acb(abs(acb(witness[1].sides[0]) - 1)), 2)
            measured.append(f"{error} at ${to_latex(variable)} = {to_latex(near, scope)}$")
    return f" The relative error is {', '.join(measured)}." if measured else ""
