"""What the words and bounds of a declaration mean for a symbol."""

from dataclasses import replace

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import PROPERTIES, Field, Scope, Variable
from mdlsym.formula.tree import Node, Op, free_names, operation, walk
from mdlsym.latex.families.bounds import bounded

FIELDS: tuple[Field, ...] = ("integer", "real", "complex")
SQUARE = {*PROPERTIES, "orthogonal", "square", "skew", "idempotent"}
_SIGNS: dict[str, Op] = {"positive": "gt", "nonnegative": "ge", "negative": "lt", "nonzero": "ne"}


def closed(variable: Variable) -> Variable:
    """Add the properties that follow from those declared."""
    have, real = set(variable.properties), variable.field != "complex"
    if "positive definite" in have:
        have |= {"positive semidefinite", "invertible"}
    if "unitary" in have:
        have.add("invertible")
    if "diagonal" in have:
        have.add("symmetric")
    if "positive semidefinite" in have or (real and "symmetric" in have):
        have.add("hermitian")
    if real and "hermitian" in have:
        have.add("symmetric")
    return replace(variable, properties=frozenset(have))


def described(variable: Variable, words: frozenset[str]) -> tuple[Variable, list[Node]]:
    """Give a variable the properties that some words name, and state the rest as relations."""
    symbol = variable.symbol
    rows, columns = build.sizes(symbol)
    if words & SQUARE and rows != columns:
        raise ReadError(f"{symbol.name} is not a square matrix")
    if "symmetric" in words and not symbol.shape:
        raise ReadError(f"only a matrix can be declared symmetric, and {symbol.name} is a scalar")
    field = next((field for field in FIELDS if field in words), variable.field)
    if "orthogonal" in words and field == "complex":
        raise ReadError(f"{symbol.name} is complex: declare it unitary, or real and orthogonal")
    if field == "complex" and not symbol.shape and "hermitian" in words:
        field = "real"
    named = {"unitary" if word == "orthogonal" else word for word in words}
    properties = variable.properties | named.intersection(PROPERTIES if symbol.shape else ())
    conditions = [bound for word in sorted(named) for bound in _meaning(word, symbol)]
    return replace(variable, field=field, properties=properties), conditions


def stated_of(value: Node, declared: Variable, scope: Scope) -> list[Node]:
    """Restate what was declared of a symbol as conditions on the value that defines it."""
    symbol, have = declared.symbol, declared.properties
    if value.shape != symbol.shape:
        return []
    said = [bound for bound in scope.constraints if symbol.name in free_names(bound)]
    used = [scope.variables[name] for name in free_names(value) & scope.variables.keys()]
    if any(variable.law for variable in used):  # its law settles what kind of thing it is
        return [build.substitute(bound, {symbol: value}) for bound in said]
    fields = {variable.field for variable in used}
    fields |= {"complex"} if build.IMAGINARY in walk(value) else set()
    if FIELDS.index(declared.field) < max(map(FIELDS.index, fields), default=0):
        said += in_field(symbol, declared.field)
    if have:
        zero, adjoint = make("zeros", *symbol.shape), make("adjoint", symbol)
        relations = {
            "symmetric": make("eq", make("transpose", symbol), symbol),
            "hermitian": make("eq", adjoint, symbol),
            "positive definite": make("succ", symbol, zero),
            "positive semidefinite": make("succeq", symbol, zero),
            "invertible": make("ne", make("det", symbol), ZERO),
            "diagonal": make("eq", make("diag", make("diag", symbol)), symbol),
            "unitary": make("eq", build.mul(adjoint, symbol), make("identity", symbol.shape[0])),
        }
        said += [relations[word] for word in sorted(have)]
    return [build.substitute(bound, {symbol: value}) for bound in said]


def in_field(value: Node, field: Field) -> list[Node]:
    if field == "integer" and not value.shape:
        return [make("eq", make("floor", value), value)]
    return [] if field == "complex" else [make("eq", make("conj", value), value)]


def _meaning(word: str, symbol: Node) -> list[Node]:
    """Give the relation that a word stands for, where no property does."""
    rows, columns = build.sizes(symbol)
    if word in _SIGNS:
        return bounded(_SIGNS[word], symbol, ZERO)
    ranks = {"full column rank": columns, "full row rank": rows}
    if word.startswith("full"):
        return [make("eq", make("rank", symbol), ranks.get(word) or make("min", rows, columns))]
    if word == "skew":
        return [make("eq", make("transpose", symbol), build.neg(symbol))]
    if word == "idempotent":
        return [make("eq", build.power(symbol, 2), symbol)]
    if word == "unit" and ONE not in (rows, columns):
        raise ReadError(r"a matrix has several norms; write, say, \|A\|_F = 1")
    if word == "unit" or (word == "unitary" and not symbol.shape):
        return [
            make(
                "eq", make("norm", symbol, value="2") if symbol.shape else make("abs", symbol), ONE
            )
        ]
    scalar = {"positive definite": "gt", "positive semidefinite": "ge", "invertible": "ne"}
    return (
        [make(operation(scalar[word]), symbol, ZERO)] if word in scalar and not symbol.shape else []
    )
