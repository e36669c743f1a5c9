"""The grammar, made lenient: it takes the usual reading, and goes on past what it cannot read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mdlsym.errors import ReadError
from mdlsym.formula.tree import Node
from mdlsym.latex.grammar import laws
from mdlsym.latex.grammar.cursor import Term, built, has, step, texts
from mdlsym.latex.grammar.parser import UNSEEN_BRACES, Notes, Parser
from mdlsym.latex.grammar.tokens import MAX_DEPTH, Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, RELATION_SIGNS
from mdlsym.latex.written import binders, moments, names, operators, trees
from mdlsym.latex.written.habits import Habits

EVERYWHERE = -1
_OPERANDS = (r"\emptyset", r"\varnothing", r"\sup", r"\inf", *binders.INTEGRALS)


@dataclass
class Notebook(Notes):
    """``flipped`` is the one ambiguous place, if any, at which the less usual reading is taken."""

    habits: Habits = field(default_factory=Habits)
    flipped: int | None = None
    ambiguities: list[int] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    spans: dict[Term, tuple[int, int]] = field(default_factory=dict)
    spelled: dict[str, Node] = field(default_factory=dict)
    """Each name by the spelling under which the grammar binds it."""


class Lenient(Parser):
    @property
    def notebook(self) -> Notebook:
        assert isinstance(self.notes, Notebook)
        return self.notes

    @property
    def habits(self) -> Habits:
        return self.notebook.habits

    def binding(self, name: str, *ends: Term) -> Lenient:
        inner = super().binding(name, *ends)
        assert isinstance(inner, Lenient)
        return inner

    def ambiguous(self, reason: str, at: int) -> bool:
        self.notebook.ambiguities.append(at)
        is_unseen = reason == UNSEEN_BRACES  # the usual reading is then the printed one
        return (self.notebook.flipped in (at, EVERYWHERE)) != is_unseen

    def named(self) -> Term:
        return names.named(self)

    def node(self, term: Term) -> Node:
        return trees.node(term, self.notebook.spans, self.notebook.spelled)

    def tree(self, tokens: list[Token]) -> Node:
        return self.node(self.read(tokens))

    def statement(self, tokens: list[Token]) -> Node:
        """Read an argument, which may be an event such as ``X = x``."""
        if not has(tokens, *RELATION_SIGNS):
            return self.tree(tokens)
        inner = self.inner(tokens)
        try:
            return self.node(inner.finish(inner.chain()))
        except Refusal as refusal:
            return self.node(self.atom(tokens, refusal))

    def read(self, tokens: list[Token]) -> Term:
        try:
            return super().read(tokens)
        except Refusal as refusal:
            if not tokens:
                raise
            return self.atom(tokens, refusal)

    def atom(self, tokens: list[Token], refusal: Refusal) -> Term:
        self.notebook.refusals.append(refusal)
        return built(trees.atom(tokens), tokens[0].at)

    def caret_before(self, upper: list[Token]) -> int:
        """Return where the name that carries this superscript ends."""
        before = (t for t in reversed(self.tokens[: self.k]) if t.at <= upper[0].at)
        return next((token.at for token in before if token.text in ("^", "'")), 0)

    def spanned(self, rule: Callable[[], Term]) -> Term:
        first = self.peek()
        term = rule()
        if self.k and self.tokens[self.k - 1].end > first.at:
            self.notebook.spans[term] = first.at, self.tokens[self.k - 1].end
        return term

    def expression(self) -> Term:
        return self.spanned(super().expression)

    def signed(self) -> Term:
        return self.spanned(super().signed)

    def term(self) -> Term:
        return self.spanned(lambda: operators.infixed(self, super(Lenient, self).term))

    def factor(self) -> Term:
        return self.spanned(lambda: self.attempt(super(Lenient, self).factor, self.unreadable))

    def starred(self, left: Term) -> Term:
        """An author who writes other products without it means a convolution by a star."""
        at = self.peek().at
        is_numeric = "digit" in (self.tokens[self.k - 1].kind, self.peek(1).kind)
        is_product = is_numeric or texts(self.notes.tokens).count("*") > 2
        self.take()
        is_convolution = is_product == self.ambiguous("", at)
        return Term("apply", (self.factor(),), "*", at) if is_convolution else self.factor()

    def starts_factor(self) -> bool:
        is_operand = self.text in _OPERANDS or operators.is_prefix(self)
        return super().starts_factor() or is_operand or self.opens_bars()

    def opens_bars(self) -> bool:
        """Tell the third bar of |a||b|, within other bars that there are enough left to close."""
        is_doubled = self.text == "|" == self.tokens[self.k - 1].text and not self.peek().side
        is_spare = is_doubled and texts(self.tokens[self.k :]).count("|") >= len(self.bars) + 2
        return is_spare and self.peek(1).kind == "letter"

    def primary(self) -> Term:
        return self.spanned(self.generic_primary)

    def generic_primary(self) -> Term:
        token, strict = self.peek(), super().primary
        if token.text in (*binders.INTEGRALS, r"\sum", r"\prod"):
            rule = binders.integral if token.text in binders.INTEGRALS else binders.repeated
            is_bounded = all(self.copy_at(self.k + 1).scripts())
            return self.attempt(strict, lambda _: rule(self)) if is_bounded else rule(self)
        if token.text == r"\nabla" and self.copy_at(self.k + 1).scripts()[0] is None:
            return binders.gradient(self)
        if token.text == r"\nabla" and has(self.copy_at(self.k + 1).scripts()[0] or [], ","):
            self.tokens[self.k] = replace(token, text="nabla", kind="letter")
            return self.named()
        if term := operators.collection(self) or binders.optimum(self):
            return term
        is_differential = (token.text, token.font) == ("d", "rm")
        if token.kind in ("digit", "mark") or is_differential:
            return strict()
        is_function = token.kind == "word" and token.text in FUNCTION_WORDS.keys() - moments.WORDS
        is_function &= not laws.has_name([token]) or token.text in ("beta", "gamma", "exp")
        if is_function and (token.text in ("log", "ln") or self.peek(1).text != "_"):
            return self.attempt(strict, lambda _: self.named())
        return self.named()

    def copy_at(self, place: int) -> Parser:
        copy = Parser(self.tokens, self.notes)
        copy.k = place
        return copy

    def attempt(self, first: Callable[[], Term], other: Callable[[Refusal], Term]) -> Term:
        """Try a rule, and where it refuses, go back and try the other."""
        place, tokens, depth, bars = self.k, list(self.tokens), self.depth, len(self.bars)
        try:
            return first()
        except ReadError as error:
            if depth >= MAX_DEPTH - 1:
                raise
            self.k, self.tokens[:], self.depth = place, tokens, depth
            del self.bars[bars:]
            return other(error if isinstance(error, Refusal) else self.refuse(str(error)))

    def unreadable(self, refusal: Refusal) -> Term:
        """Take one factor whole: a bracket, or a command with its scripts and arguments."""
        if term := operators.fenced(self):
            return term
        start, token = self.k, self.peek()
        command = token.text[:1] == "\\" and token.text[1:].isalpha()
        if step(token) > 0:
            self.k = self.closing() + 1
        elif token.text in ("|", r"\|") and token.text in (
            t.text for t in self.tokens[start + 1 :]
        ):
            self.k = [t.text for t in self.tokens].index(token.text, start + 1) + 1
        elif token.text in binders.INTEGRALS or not (command or token.kind != "mark"):
            raise refusal
        else:
            self.take()
            self.scripts()
            while self.text in ("{", "("):
                self.k = self.closing() + 1
        self.scripts()
        return self.atom(self.tokens[start : self.k], refusal)
