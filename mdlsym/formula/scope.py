"""What is known of a formula's symbols."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from mdlsym.formula.tree import Node, free_names, walk

Field = Literal["integer", "real", "complex"]
Origin = Literal["user", "text", "guess"]

FAMILIES = {
    "N": "mean, covariance; of a matrix: mean, covariance of each independent column",
    "CN": "mean, covariance, and the pseudo-covariance if it is not circular; matrices as for N",
    "W": "degrees of freedom, scale, and M M^T if the columns have means M",
    "CW": "degrees of freedom, scale, and M M^H if the columns have means M",
    "Gamma": "shape, scale",
    "GGD": "exponent a of a real density proportional to exp(-|x/b|^a), with unit variance",
    "CGGD": "shape c and noncircularity of a complex generalised Gaussian with unit variance",
    "t": "degrees of freedom",
    "U": "lower and upper end",
}
"""The laws that a random variable may have, with their parameters."""

PROPERTIES = (
    "symmetric",
    "hermitian",
    "positive definite",
    "positive semidefinite",
    "invertible",
    "diagonal",
    "unitary",
)
"""What a square matrix may be declared to be. A real unitary matrix is orthogonal."""


@dataclass(frozen=True)
class Variable:
    """A declared or guessed symbol.

    ``properties`` holds all that follow: a real positive definite matrix is also symmetric,
    hermitian, positive semidefinite and invertible. Distinct random variables are independent.
    """

    symbol: Node
    field: Field = "real"
    properties: frozenset[str] = frozenset()
    law: Node | None = None
    origin: Origin = "user"


@dataclass(frozen=True)
class Scope:
    """Variables by name, in order of declaration, and the relations that bound their domain.

    A dimension is an integer variable with the constraint ``>= 1``. ``definitions`` maps a name
    to its ``define`` node; the reader has already put these in place in the trees it returns.
    ``functions`` are names declared to be functions with no given meaning. ``limit`` is the
    regime of every ``O()`` that states none, as an ``order`` node with gauge 1.
    """

    variables: Mapping[str, Variable] = field(default_factory=dict)
    constraints: tuple[Node, ...] = ()
    definitions: Mapping[str, Node] = field(default_factory=dict)
    functions: frozenset[str] = frozenset()
    limit: Node | None = None

    def around(self, *nodes: Node) -> Scope:
        """Keep the variables that these formulas use, and all that their domain depends on."""
        names: set[str] = set().union(*map(free_names, nodes))
        limits = (part for node in nodes for part in walk(node) if part.op == "limit")
        names |= {limit.args[1].name for limit in limits}  # a limit is taken within the domain
        size = -1
        while size != len(names):
            size = len(names)
            for name, variable in self.variables.items():
                if name in names:
                    names |= free_names(variable.symbol) | free_names(
                        variable.law or variable.symbol
                    )
            names = names.union(
                *(used for used in map(free_names, self.constraints) if used & names)
            )
        return Scope(
            {name: variable for name, variable in self.variables.items() if name in names},
            tuple(bound for bound in self.constraints if free_names(bound) & names),
            limit=self.limit,
        )
