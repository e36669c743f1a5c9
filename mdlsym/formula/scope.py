"""What is known of a formula's symbols."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from mdlsym.formula.tree import BINDERS, OPTIMA, Node, conjuncts, free_names, walk

Field = Literal["integer", "real", "complex"]
Origin = Literal["user", "text", "guess"]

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

    With ``indices``, the symbol is the array that holds a family: scalar members are its entries,
    and vector members its columns. ``law`` is then that of the member at these index symbols, and
    the members are independent. If the author's indices do not start at 1, ``shifts`` holds what
    is added to each to give its place in the array. Trees and laws use the places.

    ``law`` names a distribution, with these parameters:

    - ``N``, ``CN``: mean, covariance and, for a noncircular ``CN``, pseudo-covariance. A matrix has
      independent columns of that covariance.
    - ``W``, ``CW``: degrees of freedom, scale and, if the columns have means M, M M^H.
    - ``Gamma``: shape, scale. ``t``: degrees of freedom. ``U``: lower and upper end.
    - ``GGD``: exponent. ``CGGD``: shape, noncircularity. Both have unit variance.
    """

    symbol: Node
    field: Field = "real"
    properties: frozenset[str] = frozenset()
    law: Node | None = None
    origin: Origin = "user"
    indices: tuple[Node, ...] = ()
    shifts: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Scope:
    """Variables by name, in order of declaration, and the relations that bound their domain.

    A dimension is an integer variable with the constraint ``>= 1``. ``definitions`` maps a name
    to its ``define`` node; the reader has already put these in place in the trees it returns.
    ``functions`` are names declared to be functions with no given meaning. ``limit`` is the
    regime of every ``O()`` that states none, as an ``order`` node with gauge 1. ``conventions``
    gives the choice that the user or the document has fixed for a notation, such as ``log``.

    Only the reader needs the rest. ``signals`` are the families whose index is written in
    brackets, and each of ``recursions`` defines a member of a family by earlier ones.
    ``subsets`` are the vectors of zeros and ones that stand for sets of indices.
    ``arbitrary`` gives each random variable of any law a name for its sample space. ``unfixed``
    are the conventions on which the declarations depend, and ``restated`` reads them under others.
    """

    variables: Mapping[str, Variable] = field(default_factory=dict)
    constraints: tuple[Node, ...] = ()
    definitions: Mapping[str, Node] = field(default_factory=dict)
    functions: frozenset[str] = frozenset()
    limit: Node | None = None
    conventions: Mapping[str, str] = field(default_factory=dict)
    signals: frozenset[str] = frozenset()
    recursions: tuple[Node, ...] = ()
    subsets: frozenset[str] = frozenset()
    arbitrary: Mapping[str, str] = field(default_factory=dict)
    unfixed: frozenset[str] = field(default=frozenset(), compare=False)
    restated: Callable[[Mapping[str, str]], Scope] | None = field(
        default=None, compare=False, repr=False
    )

    @property
    def relations(self) -> list[Node]:
        """The constraints, with chains taken apart."""
        return conjuncts(*self.constraints)

    def given(self, *conditions: Node) -> Scope:
        return replace(self, constraints=(*self.constraints, *conditions))

    def declaring(self, *variables: Variable) -> Scope:
        """Add variables, each in place of any that has its name."""
        return replace(self, variables={**self.variables, **{v.symbol.name: v for v in variables}})

    def mapped(self, change: Callable[[Node], Node]) -> Scope:
        """Apply a change to every tree in the scope."""
        variables = {
            name: replace(old, symbol=change(old.symbol), law=old.law and change(old.law))
            for name, old in self.variables.items()
        }
        return replace(
            self,
            variables=variables,
            constraints=tuple(dict.fromkeys(map(change, self.constraints))),
            definitions={name: change(rule) for name, rule in self.definitions.items()},
            recursions=tuple(map(change, self.recursions)),
        )

    def constraints_without(self, name: str) -> tuple[Node, ...]:
        """Return the constraints that still hold when a variable is given a new range."""
        return tuple(bound for bound in self.constraints if name not in free_names(bound))

    def around(self, *nodes: Node) -> Scope:
        """Keep the variables that these formulas use, and all that their domain depends on."""
        names: set[str] = set().union(*map(free_names, nodes))
        limits = (part for node in nodes for part in walk(node) if part.op in BINDERS)
        names |= {  # these are taken within their variable's domain
            part.args[1].name
            for part in limits
            if part.op in {"limit", *OPTIMA} or part.args[1].shape
        }
        size = -1
        while size != len(names):
            size = len(names)
            for name, variable in self.variables.items():
                if name in names:
                    parameters = free_names(variable.law or variable.symbol)
                    names |= parameters - {index.name for index in variable.indices}
                    names |= free_names(variable.symbol)
            names = names.union(
                *(used for used in map(free_names, self.constraints) if used & names)
            )
        return Scope(
            {name: variable for name, variable in self.variables.items() if name in names},
            tuple(bound for bound in self.constraints if free_names(bound) & names),
            limit=self.limit,
            conventions=self.conventions,
        )


def random_variables(node: Node, scope: Scope, *, ancestors: bool = False) -> list[Variable]:
    """List those of a formula's variables that have a law, in order of declaration.

    With ``ancestors``, add those in their laws, and put each before its parameters.
    """
    names = free_names(node)
    found = [v for name, v in scope.variables.items() if v.law and name in names]
    for variable in found if ancestors else ():  # the list grows as the loop runs
        assert variable.law
        found += random_variables(variable.law, scope)
    return list(dict.fromkeys(reversed(found)))[::-1] if ancestors else found
