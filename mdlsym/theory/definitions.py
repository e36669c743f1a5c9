"""Recognise the displays that define a symbol, and keep track of how far each can be trusted."""

from mdlsym.formula.tree import contains
from mdlsym.latex.declarations.remarks import Display
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.formula import Result
from mdlsym.latex.grammar.cursor import Cursor, has, split, texts
from mdlsym.latex.grammar.names import Name, lone_name, names_in, read_name, spellings
from mdlsym.latex.grammar.tokens import Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, RELATION_SIGNS
from mdlsym.latex.prose.reading import Prose
from mdlsym.theory.context import Context

_CONSTANTS = {"e", "i", "j", "pi", "I", "gamma_E"}
_MOMENTS = {"E", "Ebb", "O", "Ocal"}
_SPECIAL = {"Gamma", "psi", "zeta", "Q", "W", "B", "J", "Y", "I", "K", "Phi", "gamma"}


class Definitions:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.seen: set[tuple[str, bool]] = set()
        self.explicit: set[Statement] = set()
        self.firm: set[Statement] = set()

    def heading(self, level: str) -> None:
        """A chapter starts afresh. A section keeps sets, laws and explicit definitions."""
        lasting = ("member", "law") if "sub" not in level else ("member", "law", "definition")
        self.context.forget(
            lambda s: level != "chapter" and (s.kind in lasting or s in self.explicit)
        )
        self.seen.clear()

    def find(self, display: Display, lead: Prose) -> dict[int, Statement]:
        """Return the claims of a display that are definitions, by their place."""
        found = {}
        for k, claim in enumerate(display.claims):
            left, *rights = split(claim, *RELATION_SIGNS)
            sign = claim[len(left)].text if rights else ""
            if sign == "=:" and len(rights) == 1:
                left, rights, sign = rights[0], [left], ":="
            name = _head(left) if sign in ("=", ":=", r"\equiv") else None
            if name and self.defines(name, left, rights[0], sign != "=", lead):
                tokens = [*left, Token(":=", "mark", left[-1].at), *rights[0]]
                found[k] = Statement(
                    "definition", (name,), tokens, rights[0], frozenset(), "text", ""
                )
        return found

    def defines(
        self, name: Name, left: list[Token], right: list[Token], explicit: bool, lead: Prose
    ) -> bool:
        if name.whole in spellings(right) or name.whole in self.context.user:
            return False
        if name.lower and name.stem in self.context.user:
            return False
        called = lone_name(left) is None
        if (
            name.stem in _MOMENTS
            if called
            else name.whole in _CONSTANTS and not (explicit or has(right, r"\int"))
        ):
            return False
        if explicit:
            return True
        if called and name.stem in _SPECIAL:
            return lead.defines and self.context.definition(name) is None
        if old := self.context.definition(name):
            new_symbols = {n.full for n in names_in(right) if n.stem not in FUNCTION_WORDS}
            return lead.defines or bool(
                new_symbols - old.uses - _CONSTANTS - {*self.context.user}
                and old not in self.explicit
            )
        unseen = (name.whole, name.bold) not in self.seen and (
            name.stem,
            name.bold,
        ) not in self.seen
        return unseen or lead.defines

    def record(
        self,
        defined: dict[int, Statement],
        used: tuple[Statement, ...],
        result: Result,
        lead: Prose,
        display: Display,
    ) -> list[str]:
        """Keep a display's definitions, and name those used in it that may not hold there."""
        shaky = [
            s for s in used if s.kind == "definition" and s.origin != "user" and s not in self.firm
        ]
        shaky = [s for s in shaky if s not in self.context.recent]
        self.abandon(display, keep=True)
        for k, statement in defined.items():
            body = result.reading.scope.definitions[statement.subjects[0]].args[1]
            explicit = has(display.claims[k], ":=", "=:") or lead.defines
            if (explicit or body.op != "number") and not contains(body, "order"):
                self.context.add([statement])
                self.explicit |= {statement} if explicit else set()
                self.firm |= set() if lead.conditional and not explicit else {statement}
        for k, claim in enumerate(display.claims):
            name = None if k in defined else _head(split(claim, *RELATION_SIGNS)[0])
            old = self.context.definition(name) if name else None
            if old and old not in self.explicit and has(claim, "="):  # it may be defined anew
                self.firm.discard(old)
                shaky.append(old)
        return [statement.subjects[0] for statement in shaky]

    def abandon(self, display: Display, *, keep: bool = False) -> None:
        """Note a display's symbols. If it is unread, it may have defined its left side anew."""
        for claim in display.claims:
            self.seen |= {(name.full, name.bold) for name in names_in(claim)}
            name = _head(split(claim, *RELATION_SIGNS)[0])
            if not keep and name and (old := self.context.definition(name)):
                self.firm.discard(old)


def _head(tokens: list[Token]) -> Name | None:
    """Read a lone symbol, or a function of plain arguments."""
    cursor = Cursor(tokens)
    try:
        name = read_name(cursor)
        arguments = split(cursor.enclosed(), ",", ";") if cursor.text == "(" else []
        plain = all(lone_name(part) or "*" in texts(part) for part in arguments)
    except Refusal:
        return None
    named = (
        name
        and name.whole
        and tokens[0].text not in FUNCTION_WORDS.keys() - {"beta", "gamma", "zeta"}
    )
    return name if named and plain and not cursor.text else None
