"""What the words and bounds of a declaration mean for a symbol."""

from dataclasses import replace

from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Variable
from mdlsym.formula.tree import Node, operation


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


def meaning(word: str, symbol: Node) -> list[Node]:
    """Give the relation that a word stands for, where no property does."""
    rows, columns = build.sizes(symbol)
    ranks = {"full column rank": columns, "full row rank": rows}
    if word.startswith("full"):
        return [make("eq", make("rank", symbol), ranks.get(word) or make("min", rows, columns))]
    if word == "skew":
        return [make("eq", make("transpose", symbol), build.neg(symbol))]
    if word == "idempotent":
        return [make("eq", build.power(symbol, 2), symbol)]
    if word == "unit":
        return [
            make(
                "eq", make("norm", symbol, value="2") if symbol.shape else make("abs", symbol), ONE
            )
        ]
    scalar = {"positive definite": "gt", "positive semidefinite": "ge", "invertible": "ne"}
    return (
        [make(operation(scalar[word]), symbol, ZERO)] if word in scalar and not symbol.shape else []
    )
