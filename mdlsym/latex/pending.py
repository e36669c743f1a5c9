"""Fields that are on their way into Scope and Reading."""

from dataclasses import dataclass

from mdlsym import claims
from mdlsym.formula import scope
from mdlsym.formula.tree import Node


@dataclass(frozen=True)
class Scope(scope.Scope):
    functions: frozenset[str] = frozenset()
    limit: Node | None = None


@dataclass(frozen=True)
class Reading(claims.Reading):
    missing: str = ""
