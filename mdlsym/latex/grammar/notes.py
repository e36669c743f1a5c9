"""What is known of a formula's names, and what parsing finds out."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from mdlsym.formula.scope import Field, Scope
from mdlsym.formula.spelling import canonical
from mdlsym.latex.grammar.cursor import texts
from mdlsym.latex.grammar.names import counters
from mdlsym.latex.grammar.tokens import Token
from mdlsym.latex.grammar.vocabulary import CONVENTIONS

_VARIANTS = [{letter, "var" + letter} for letter in ("phi", "theta", "rho")]
_VARIANTS += [{"epsilon", "varepsilon", "eps"}, {"l", "ell"}]


@dataclass
class Undeclared:
    """How an undeclared symbol is written, and its number of indices if its use shows that."""

    bold: bool
    capital: bool
    indices: int | None = None


@dataclass
class Notes:
    """What is known of a formula's names, and what parsing finds out."""

    scope: Scope
    tokens: list[Token]
    limit: tuple[list[Token], list[Token]] | None = None
    lenient: bool = False
    """Whether an O() with no limit is read, as short of a declaration."""
    plain: frozenset[str] = frozenset()
    """Names that are symbols here, whatever they would otherwise stand for."""
    unknowns: dict[str, Undeclared] = field(default_factory=dict)
    sequences: dict[str, bool] = field(default_factory=dict)
    """Undeclared letters under a bound index, and whether a vector or matrix can hold them."""
    twins: set[str] = field(default_factory=set)
    """Undeclared names that occur both bold and light."""
    bare: set[str] = field(default_factory=set)
    """Undeclared names that occur with no bracket after them, and so are not functions."""
    undecided: dict[str, int] = field(default_factory=dict)
    """Where an undeclared name may be a function or a factor."""
    missing: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    borrowed: set[str] = field(default_factory=set)
    """Letters read as standard functions, and names read by their definitions."""
    conventions: set[str] = field(default_factory=set)
    fields: dict[str, Field] = field(default_factory=dict)
    """The fields that the formula gives to the variables that it binds."""

    def __post_init__(self) -> None:
        self.adopt(self.scope)

    def adopt(self, scope: Scope) -> None:
        """Read on under this scope."""
        self.scope = scope
        names = (*scope.variables, *scope.definitions, *scope.functions)
        self.known = {canonical(name): name for name in names}
        written = set(texts(self.tokens))
        for forms in _VARIANTS:  # one form stands for another, unless both are in use
            declared, used = forms & self.known.keys(), forms & written
            if len(declared) == len(used) == 1:
                self.known.setdefault(used.pop(), self.known[declared.pop()])

    def convention(self, key: str) -> str:
        """Return the choice that holds for a notation, and note that the reading depends on it."""
        self.conventions.add(key)
        return self.scope.conventions.get(key, CONVENTIONS[key][0])

    @cached_property
    def counters(self) -> set[str]:
        return counters(self.tokens)
