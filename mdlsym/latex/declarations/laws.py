"""What a law says of its parameters, and of the bounds on its variable."""

from __future__ import annotations

import operator
from collections.abc import Container
from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.catalogue import LAWS
from mdlsym.errors import ReadError
from mdlsym.formula import build, templates
from mdlsym.formula.build import ONE
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import (
    FLIPPED,
    MOMENTS,
    Node,
    conjuncts,
    contains,
    free_names,
    operands,
    walk,
)
from mdlsym.latex.declarations.properties import FIELDS, closed
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.families.bounds import gap
from mdlsym.latex.grammar import moments
from mdlsym.latex.grammar.chance import implies
from mdlsym.latex.grammar.cursor import Term, built
from mdlsym.latex.grammar.notes import Undeclared
from mdlsym.latex.grammar.parser import Parser
from mdlsym.latex.grammar.tokens import spelled

if TYPE_CHECKING:
    from mdlsym.latex.declarations.builder import Builder


def _with_valid_parameters(scope: Scope, law: Node, declared: Container[str]) -> Scope:
    """Keep a law's parameters where the law exists. A random one must stay there by itself."""
    record, variables, constraints = LAWS[law.name], dict(scope.variables), list(scope.constraints)
    spread = variables.get(str(law.args[1].value)) if law.args[1:] and law.args[1].shape else None
    if spread and "positive semidefinite" not in closed(spread).properties:
        variables[spread.symbol.name] = replace(
            spread, properties=spread.properties | {"positive definite"}
        )
    mean = variables.get(str(law.args[0].value))
    if mean and record.shape == "array" and mean.symbol.name not in declared:
        variables[mean.symbol.name] = replace(mean, field=record.values)
    left_out = build.symbol("?")
    scalars = [
        _gain(arg, declared) or left_out if arg.shape else arg for arg in (*law.args, left_out)
    ]
    for test in conjuncts(templates.about(replace(law, args=tuple(scalars)), record.valid)):
        names = free_names(test)
        if "?" in names:
            continue
        if random := [variables[name] for name in sorted(names) if variables[name].law]:
            lone = (v for v in random if v.symbol in test.args and test.op in FLIPPED)
            for variable in (v for v in lone if v.law and not _holds(test, v.symbol, v.law)):
                raise ReadError(
                    f"the law of {variable.symbol} does not suit a parameter of {law.name}"
                )
        elif test.op == "eq" and test.args[1].op == "symbol":
            variables[test.args[1].name] = replace(variables[test.args[1].name], field="integer")
        elif names and test.op != "eq":
            constraints.append(test)
        elif not names and _is_false(test):
            raise ReadError(f"a parameter of {law.name} is out of range: it needs {record.valid}")
    return replace(scope, variables=variables, constraints=tuple(constraints))


def _require_room(variable: Variable, law: Node) -> None:
    """Refuse a law whose draws leave the set in which its variable was declared."""
    record = LAWS[law.name]
    sure = {"invertible"}
    if record.shape == "square":
        sure |= {"hermitian", "positive definite", "positive semidefinite"}
        sure |= {"symmetric"} if record.values == "real" else set()
    broken = sorted(variable.properties - sure)
    if FIELDS.index(variable.field) < FIELDS.index(record.values):
        broken.append(variable.field)
    if broken:
        raise ReadError(f"{variable.symbol} is {broken[0]}, but draws of {law.name} are not")


def _gain(matrix: Node, declared: Container[str]) -> Node | None:
    """Return the b of a covariance b I, if the law is all that declares it."""
    gain, *rest = operands(matrix, "mul")
    new = gain.op == "symbol" and gain.name not in declared
    return gain if new and [factor.op for factor in rest] == ["identity"] else None


def _is_false(test: Node) -> bool:
    if test.op == "eq":
        return test.args[1].op == "number" and test.args[1].fraction.denominator != 1
    lead = gap(*test.args)
    if lead is None and all(side.op == "number" for side in test.args):
        lead = test.args[0].fraction - test.args[1].fraction
    return lead is not None and not getattr(operator, test.op)(lead, 0)


def _holds(bound: Node, symbol: Node, law: Node) -> bool:
    """Tell whether a bound holds wherever a law has weight, or may, for all that is known."""
    support = templates.in_support(symbol, law)
    other = bound.args[bound.args[0] == symbol]
    unsure = any(free_names(test.args[1]) - free_names(other) for test in support)
    return unsure or any(implies(test, bound) for test in support)


def truncated(tree: Node, scope: Scope) -> str:
    """Name an averaged variable that has a bound which its law does not keep."""
    averaged = set[str]().union(*(free_names(part) for part in walk(tree) if part.op in MOMENTS))
    for bound in scope.constraints:
        for name in sorted(free_names(bound) & averaged) if not contains(bound, *MOMENTS) else ():
            variable = scope.variables[name]
            if not variable.law or bound.op not in (*FLIPPED, "succ", "succeq"):
                continue
            if variable.symbol.shape:  # a bound on each member of a family
                side = (
                    build.make("diag", variable.symbol)
                    if build.ONE in variable.symbol.shape
                    else None
                )
                if side in bound.args and not templates.in_support(build.ONE, variable.law):
                    return name
            elif not any(
                implies(test, bound) for test in templates.in_support(variable.symbol, variable.law)
            ):
                return name
    return ""


def declare_law(builder: Builder, statement: Statement) -> None:
    name, before = statement.subjects[0], builder.scope.variables

    def follows(parser: Parser) -> Term:
        subject = statement.names[0]
        if name in before:
            quantity = built(before[name].symbol)
        else:
            wishart = "W" in spelled(statement.rest).partition("(")[0]
            parser.notes.unknowns[name] = Undeclared(subject.bold, capital=wishart)
            quantity = Term("unknown", value=name)
        inner = parser.inner(statement.rest)
        return inner.finish(moments.similar(inner, quantity, subject.at))

    symbol, law = builder.read(statement, follows).args
    old = builder.scope.variables[name]
    if name in before and old.law not in (None, law):
        raise ReadError(f"{name} already has another law")
    if _depends(builder.scope, law, name):
        raise ReadError(f"the law of {name} refers to {name} itself")
    record = LAWS[law.name]
    if name in builder.typed and statement.origin == old.origin == "user":
        _require_room(old, law)
    spaces = {other: space for other, space in builder.scope.arbitrary.items() if other != name}
    builder.scope = replace(builder.scope, arbitrary=spaces)
    square = {"positive semidefinite"} if record.shape == "square" and symbol.shape else set()
    builder.put(Variable(symbol, record.values, old.properties | square, law, statement.origin))
    builder.scope = _with_valid_parameters(builder.scope, law, before.keys())


def _depends(scope: Scope, law: Node, name: str) -> bool:
    parents = (scope.variables[used].law for used in free_names(law))
    return name in free_names(law) or any(_depends(scope, law, name) for law in parents if law)


def declare_arbitrary(builder: Builder, symbol: Node) -> None:
    """Variables of any law may depend on each other in any way, unless they are independent."""
    if build.sizes(symbol)[1] != ONE:
        raise ReadError("a random matrix needs a named law")
    said = [s for s in builder.said if symbol.name in s.subjects]
    words = {word for statement in said for word in statement.words}
    if "iid" in words and not any(statement.kind == "law" for statement in said):
        raise ReadError("identical laws must be named; or call the variables independent")
    space = symbol.name if "independent" in words else "Pr"
    spaces = {**builder.scope.arbitrary, symbol.name: space}
    builder.scope = replace(builder.scope, arbitrary=spaces)
