"""Look for a small change that makes a refuted claim hold."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from flint import acb, ctx, fmpq

from mdlsym.budget import MILLION, within
from mdlsym.calculus import derive
from mdlsym.catalogue.values import Unknown, entries
from mdlsym.checks.search import stands, try_to_break
from mdlsym.checks.search.comparison import Comparison
from mdlsym.checks.search.outcomes import Outcome
from mdlsym.checks.search.trial import free_scope
from mdlsym.errors import InputError
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, operation
from mdlsym.numeric.context import Point
from mdlsym.numeric.critical_points import simplest_near

_TURNED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_TRANSPOSES = {"adjoint": ("transpose", "T for H"), "transpose": ("adjoint", "H for T")}


def repair(
    relation: Node, searched: Node, scope: Scope, point: Point, outcome: Outcome
) -> tuple[str, str] | None:
    """Return what to change, in words, and the corrected formula. Each is searched afresh.

    ``searched`` is the relation, or the closed form in which it was refuted.
    """
    has_moments = searched != relation
    if not contains(searched, *MOMENTS):
        for words, changed in _edits(searched, outcome):
            shown = changed
            if has_moments:  # a moment stays as it was written, so its side cannot be edited
                pairs = list(zip(relation.args, searched.args, changed.args, strict=True))
                if any(old != new and old != written for written, old, new in pairs):
                    continue
                shown = make(changed.op, *(w if old == new else new for w, old, new in pairs))
            with suppress(Unknown):
                holds = Comparison(changed, scope)(point).kind == "holds"
                if holds and shown.args[0] != shown.args[1] and stands(changed, scope):
                    return f"holds {words}", to_latex(shown, scope)
    for side in relation.args if relation.op == "eq" and outcome.kind == "fails" else ():
        if side.op in (*MOMENTS, "derivative", "pdf", "divergence", "fisher", "crb"):
            with suppress(InputError):
                result = within(3 * MILLION, partial(derive, side, scope))
                if (
                    result
                    and not result.conditions
                    and (has_moments or stands(make("eq", side, result.tree), scope))
                ):
                    return "holds with the derived form", to_latex(
                        make("eq", side, result.tree), scope
                    )
    for words, latex, narrower in _restrictions(searched, scope, point):
        if stands(searched, narrower):
            return f"holds for {words}", rf"{to_latex(relation, scope)} \quad \text{{for }} {latex}"
    return None


def _edits(relation: Node, outcome: Outcome) -> Iterator[tuple[str, Node]]:
    left, right = relation.args
    if relation.op in _TURNED:
        if relation.op in ("lt", "gt"):
            yield "if it is not strict", make(operation(relation.op[0] + "e"), left, right)
        yield "the other way round", make(operation(_TURNED[relation.op]), left, right)
        return
    if len(outcome.sides) == 2:
        a, b = max(
            zip(*map(entries, outcome.sides), strict=True), key=lambda pair: pair[1].abs_lower()
        )
        with ctx.workprec(128):
            ratio = a / b
            for unit, name, node in (
                (acb(1), "", build.ONE),
                (acb.pi(), " π", build.PI),
                (1 / acb.pi(), "/π", build.power(build.PI, -1)),
            ):
                if (
                    ratio.is_finite()
                    and (ratio / unit).overlaps(acb(near := simplest_near(ratio / unit, 64)))
                    and near
                ):
                    scaled = _times(Fraction(int(near.p), int(near.q)), right)
                    scaled = scaled if node == build.ONE else build.mul(node, scaled)
                    words = (
                        "with the opposite sign"
                        if near == -1 and not name
                        else f"with a factor {near}{name} on the right"
                    )
                    yield words, make(relation.op, left, scaled)
    if right.shape and right.shape[0] == right.shape[1]:
        yield "with the right side transposed", make(relation.op, left, make("transpose", right))
    for words, side in _variants(right):
        yield words, make(relation.op, left, side)
    if not contains(left, *BINDERS, "derivative"):  # that would change the question
        for words, side in _variants(left):
            yield words, make(relation.op, side, right)


def _times(factor: Fraction, node: Node) -> Node:
    """Multiply, folding the factor into a number in front."""
    first, *rest = node.args if node.op == "mul" else (node,)
    if first.op == "div" and (top := _times(factor, first.args[0])).op == "number":
        bottom = _times(Fraction(top.fraction.denominator), first.args[1])
        return build.mul(build.div(build.number(top.fraction.numerator), bottom), *rest)
    if first.op == "number":
        factor, node = factor * first.fraction, build.mul(*rest)
    if node == build.ONE:
        return build.number(factor)
    return node if factor == 1 else build.mul(build.number(factor), node)


def _variants(node: Node) -> Iterator[tuple[str, Node]]:
    """Yield the trees that differ in one sign, number, transpose or conjugate."""

    def with_operand(k: int, new: Node) -> Iterator[Node]:
        with suppress(InputError):
            yield make(node.op, *node.args[:k], new, *node.args[k + 1 :], value=node.value)

    if node.op in _TRANSPOSES:
        op, words = _TRANSPOSES[node.op]
        yield f"with {words}", make(operation(op), *node.args)
    elif node.op == "conj":
        yield "without a conjugate", node.args[0]
    elif node.op == "number" and node.fraction > 0:
        for value in dict.fromkeys(
            (node.fraction + 1, node.fraction - 1, node.fraction * 2, node.fraction / 2)
        ):
            if value:
                yield f"with {value} for {node.fraction}", build.number(value)

    for k, term in enumerate(node.args if node.op == "add" else ()):
        for words, new in (
            (
                "with the sign of a term changed",
                _times(Fraction(-1), term),
            ),
            ("with a factor 2 on a term", _times(Fraction(2), term)),
            ("with a term halved", _times(Fraction(1, 2), term)),
        ):
            yield from ((words, tree) for tree in with_operand(k, new))
    if node.op not in ("order", "identity", "zeros", "ones"):
        for k, arg in enumerate(
            node.args[:1] if node.op in (*BINDERS, "derivative") else node.args
        ):
            for words, new in _variants(arg):
                is_exponent = node.op == "pow" and k == 1 and arg.op == "number"
                told = words.replace("with", "with the exponent") if is_exponent else words
                yield from ((told, tree) for tree in with_operand(k, new))


def _restrictions(relation: Node, scope: Scope, point: Point) -> Iterator[tuple[str, str, Scope]]:
    """Yield narrower domains that leave out the witness."""
    variables = free_scope(relation, scope).variables
    if any(variable.field == "complex" for variable in variables.values()):
        real = {
            name: replace(v, field="real") for name, v in variables.items() if v.field == "complex"
        }
        yield (
            "real values",
            ", ".join(rf"{to_latex(v.symbol, scope)} \text{{ real}}" for v in real.values()),
            replace(scope, variables={**scope.variables, **real}),
        )
    for name, variable in variables.items():
        symbol, value = variable.symbol, point.get(name)
        if (
            symbol.shape
            and symbol.shape[0] == symbol.shape[1]
            and "hermitian" not in variable.properties
        ):
            kinds = {"hermitian"} if variable.field == "complex" else {"hermitian", "symmetric"}
            narrowed = replace(variable, properties=variable.properties | kinds)
            latex = rf"\text{{{max(kinds)} }} {to_latex(symbol, scope)}"
            yield (
                f"{max(kinds)} {name}",
                latex,
                replace(scope, variables={**scope.variables, name: narrowed}),
            )
        if not isinstance(value, fmpq) or variable.field != "real":
            continue
        for op, sign, edge in (
            ("ge", "≥", 0),
            ("gt", ">", 0),
            ("ge", "≥", 1),
            ("gt", ">", 1),
            ("le", "≤", 1),
            ("lt", "<", 1),
            ("ge", "≥", 2),
        ):
            bound = make(operation(op), symbol, build.number(edge))
            narrower = replace(scope, constraints=(*scope.constraints, bound))
            if Comparison(bound, scope)(point).breaks and _has_room(symbol, edge, narrower):
                yield f"{name} {sign} {edge}", to_latex(bound, scope), narrower


def _has_room(symbol: Node, edge: int, scope: Scope) -> bool:
    """Tell whether a narrowed domain holds more than its edge."""
    return bool(try_to_break(make("eq", symbol, build.number(edge)), scope, effort=0.05).witness)
