"""Declare the factors of an eigenvalue or singular value decomposition."""

from collections.abc import Iterator
from dataclasses import replace

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.declarations.properties import closed
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.families.members import with_arrays_defined
from mdlsym.latex.grammar.cursor import Cursor, texts
from mdlsym.latex.grammar.names import read_name

KINDS = frozenset({"evd", "svd"})
_SIGNS = {"positive definite", "positive semidefinite", "invertible"}


def decomposed(scope: Scope, statement: Statement) -> Scope:
    """Define a declared matrix as the product of new factors. A rectangular one's are thin."""
    name, singular = statement.subjects[0], "svd" in statement.words
    whole = scope.variables.get(name)
    if whole is None or whole.law or build.ONE in build.sizes(whole.symbol):
        raise ReadError(f"declare {name} as a matrix with no law")
    whole = closed(whole)
    if not singular and "hermitian" not in whole.properties:
        raise ReadError(f"declare {name} hermitian or symmetric")
    names = _factors(statement, real=whole.field != "complex")
    if (names[0] == names[2]) == singular or scope.variables.keys() & names:
        raise ReadError("the factors need new names, as in U L U^H or U S V^H")
    rows, columns = whole.symbol.shape
    wide = {
        make("ge", columns, rows),
        make("gt", columns, rows),
        make("le", rows, columns),
        make("lt", rows, columns),
    }
    numbered = rows.op == columns.op == "number" and rows.fraction < columns.fraction
    rank, longer = (rows, columns) if numbered or wide & {*scope.constraints} else (columns, rows)
    signs = {"positive semidefinite"} if singular else whole.properties & _SIGNS
    middle = build.symbol(names[1], rank, rank)
    variables = {
        **scope.variables,
        middle.name: Variable(
            middle, "real", frozenset({"diagonal", *signs}), origin=statement.origin
        ),
    }
    constraints = [make("ge", longer, rank)] if rows != columns else []
    left, right = build.symbol(names[0], rows, rank), build.symbol(names[2], columns, rank)
    for side in (left, right):
        square = side.shape[0] == rank
        unitary = frozenset({"unitary"} if square else ())
        variables[side.name] = Variable(side, whole.field, unitary, origin=statement.origin)
        gram = build.mul(_turned(side, whole), side)
        constraints += [] if square else [make("eq", gram, make("identity", rank))]
    product = build.mul(left, middle, _turned(right, whole))
    rule = make("define", whole.symbol, product, value="decomposition")
    scope = replace(
        scope,
        variables=variables,
        constraints=(*scope.constraints, *constraints),
        definitions={**scope.definitions, name: rule},
    )
    return with_arrays_defined(scope)


def _turned(factor: Node, whole: Variable) -> Node:
    return make("adjoint" if whole.field == "complex" else "transpose", factor)


def _factors(statement: Statement, *, real: bool) -> list[str]:
    cursor = Cursor(statement.rest)
    found = [name for _ in range(3) if (name := read_name(cursor))]
    marks = [texts(name.upper or []) for name in found]
    allowed = [["H"], ["*"], *([["T"], [r"\top"]] if real else [])]
    if cursor.text or len(found) != 3 or any(marks[:2]) or marks[2] not in allowed:
        raise ReadError("a decomposition is written U L U^H, or U S V^H")
    return [name.full for name in found]


def unordered(tree: Node, scope: Scope) -> Iterator[str]:
    """Find an entry of a factor, which may rely on an order of the values."""
    rules = (rule for rule in scope.definitions.values() if rule.value == "decomposition")
    factors = set[str]().union(*(free_names(rule.args[1]) for rule in rules))
    for part in walk(tree):
        if part.op in ("entry", "column") and part.args[0].value in factors:
            yield f"the values on the diagonal are read in any order, and so is {part.args[0]}"
