"""The grammar of relations, sums, products and scripts.

Names, functions, big operators and arrays have a module each. A form that has two meanings in
common use is refused, with the way to write each.
"""

from __future__ import annotations

from itertools import pairwise

from mdlsym.formula import build
from mdlsym.formula.spelling import ACCENTS
from mdlsym.latex.grammar import (
    arrays,
    calls,
    constants,
    integrals,
    laws,
    moments,
    numbers,
    operators,
    optima,
    sets,
    symbols,
)
from mdlsym.latex.grammar.cursor import (
    Cursor,
    Term,
    built,
    has,
    is_relation,
    joined,
    multiplied,
    split,
    texts,
)
from mdlsym.latex.grammar.notes import Notes
from mdlsym.latex.grammar.tokens import MAX_DEPTH, SPACED, TIGHT, Refusal, Token
from mdlsym.latex.grammar.vocabulary import FUNCTION_WORDS, OPTIMA, RELATION_SIGNS

__all__ = ["Notes", "Parser"]

_STARTS = {"(", "[", "{", r"\{", r"\frac", r"\sqrt", r"\binom", r"\infty", r"\partial", r"\nabla"}
_STARTS |= {
    r"\prescript",
    r"\langle",
    r"\lfloor",
    r"\lceil",
    *operators.BIG,
    *OPTIMA,
    *("\\" + name for name in ACCENTS),
}
UNSEEN_BRACES = "braces group this, but do not show in print; add brackets"
_MIRRORED = {"prec": "succ", "preceq": "succeq", "defined": "define"}
_PROSE = {"and", "or", "if", "for", "where", "with", "when", "otherwise", "else"}
_HINTS = {
    r"\ldots": "the terms around these dots show no single pattern; write a \\sum or \\prod",
    r"\to": "write a limit with \\lim",
    ",": "a list is not a formula",
}


class Parser(Cursor):
    """Reads one run of tokens. ``bound`` maps each bound variable to the ends of its range."""

    def __init__(
        self,
        tokens: list[Token],
        notes: Notes,
        bound: dict[str, tuple[Term, ...]] | None = None,
        depth: int = 0,
    ) -> None:
        super().__init__(list(tokens))
        self.notes, self.bound, self.depth = notes, bound or {}, depth
        self.bars: list[str] = []
        self.in_exponent = False
        self.operands = 0
        """How many derivatives are being read: an evaluation bar applies to them whole."""

    def inner(self, tokens: list[Token]) -> Parser:
        if not tokens:
            raise Refusal("something is missing", self.tokens[self.k - 1].at if self.k else 0)
        return type(self)(tokens, self.notes, self.bound, self.depth)

    def ambiguous(self, reason: str, at: int) -> bool:
        """Refuse a form with two readings. A subclass may choose: True for the less usual one."""
        raise Refusal(reason, at)

    def named(self) -> Term:
        """Read a name with its scripts, and its arguments if it is a function."""
        return symbols.named(self)

    def read(self, tokens: list[Token]) -> Term:
        """Read all of these tokens as one expression."""
        inner = self.inner(tokens)
        return inner.finish(inner.expression())

    def read_relation(self, tokens: list[Token]) -> Term:
        """Read all of these tokens as an expression, or as relations joined by "and" and "or"."""
        if has(tokens, r"\iff"):
            sides = [self.read_relation(side) for side in split(tokens, r"\iff")]
            if not all(map(is_relation, sides)):
                raise Refusal("each side of \\iff must be a relation", tokens[0].at)
            return joined("and", [Term("iff", pair, at=pair[1].at) for pair in pairwise(sides)])
        for op, marks in (("or", ("or", r"\lor")), ("and", ("and", r"\land", ","))):
            if has(tokens, *marks):
                parts = [self.read_relation(part) for part in split(tokens, *marks) if part]
                if not all(map(is_relation, parts)):
                    raise Refusal(_HINTS[","], tokens[0].at)
                return joined(op, parts)
        inner = self.inner(tokens)
        return inner.finish(inner.chain())

    def finish(self, term: Term) -> Term:
        if self.text:
            raise self.unexpected()
        return term

    def unexpected(self) -> Refusal:
        if not self.text:
            return self.refuse("something is missing")
        command = self.text[0] == "\\" and self.text[1:].isalpha()
        fault = "is not notation that can be read here" if command else "is not expected here"
        return self.refuse(_HINTS.get(self.text, f"`{self.text}` {fault}"))

    def chain(self) -> Term:
        left = self.expression()
        if self.accept(r"\in"):
            if not self.text:
                raise self.unexpected()
            return sets.membership(self, left, self.rest())
        steps = []
        while self.text in RELATION_SIGNS:
            sign = self.take()
            op = RELATION_SIGNS[sign.text]
            if op == "follows":
                steps.append(moments.similar(self, left, sign.at))
                break
            named = (self.script("_") or []) if op == "propto" else []
            right = self.expression()
            sides = (right, left) if op in _MIRRORED else (left, right)
            step = Term(_MIRRORED.get(op, op), sides, at=sign.at)
            steps.append(constants.up_to_a_constant(self, step, named, added=sign.font == "+"))
            left = right
        return joined("and", steps) if steps else left

    def expression(self) -> Term:
        at, terms = self.peek().at, [self.signed()]
        while self.text in ("+", "-"):
            if self.peek(1).text == r"\ldots" and self.peek(2).text in ("", *RELATION_SIGNS):
                self.k += 2
                self.notes.missing.append("the terms that the ellipsis stands for are not given")
                terms.append(Term("apply", value="..."))
            elif constant := constants.added(self):
                terms.append(constant)
            else:
                terms.append(self.signed())
        return operators.summed(self, terms, at)

    def signed(self) -> Term:
        at, negative = self.peek().at, False
        while sign := self.accept("+", "-"):
            negative ^= sign == "-"
        term = self.term()
        return Term("neg", (term,), at=at) if negative else term

    def term(self) -> Term:
        """Read products joined by Kronecker or Hadamard signs, which bind less tightly."""
        left, first = self.product(), self.text
        while self.text in (r"\otimes", r"\odot"):
            sign = self.take()
            op = "kron" if sign.text == r"\otimes" else "hadamard"
            reason = "brackets must say which of these products comes first"
            if sign.text != first and self.ambiguous(reason, sign.at):
                right = Term(op, (left.args[1], self.product()), at=sign.at)
                left = Term(left.op, (left.args[0], right), at=left.at)
            else:
                left = Term(op, (left, self.product()), at=sign.at)
        return left

    def product(self) -> Term:
        at, factors = self.peek().at, [self.factor()]
        while True:
            if self.accept(r"\cdot", r"\times"):
                negative = self.accept("-")
                factor = self.factor()
                factors.append(Term("neg", (factor,), at=at) if negative else factor)
            elif self.text == "*":
                factors.append(self.starred(factors[-1]))
            elif self.accept("/"):
                factors = [Term("div", (multiplied(factors, at), self.divisor(factors)), at=at)]
            elif self.text == "|" and self.peek(1).text == "_" and not (self.bars or self.operands):
                self.take()
                factors = [integrals.evaluated(self, multiplied(factors, at), *self.scripts())]
            elif self.starts_factor():
                if self.is_mixed_number(factors):
                    factors[-1] = Term("add", (factors[-1], self.factor()), at=at, bracket="(")
                else:
                    factors.append(self.factor())
            else:
                return multiplied(factors, at)

    def starred(self, left: Term) -> Term:
        """Read the factor after a star, which between two signals may be a convolution."""
        at, negative = self.take().at, self.accept("-")
        right = self.factor()
        signals = [side.op in ("apply", "defined", "index") for side in (left, right)]
        numbered = left.is_number or right.is_number
        reason = "a star may be a product or a convolution; write \\cdot"
        unsure = all(signals) or ("apply" in (left.op, right.op) and not numbered)
        if unsure and self.ambiguous(reason, at):
            raise Refusal("a convolution cannot be read", at)
        return Term("neg", (right,), at=at) if negative else right

    def divisor(self, above: list[Term]) -> Term:
        at, factors = self.peek().at, [self.factor()]
        # Only the Gaussian's exponent, x^2/2\sigma^2, has one standard reading.
        if self.in_exponent and factors[0].is_number and not above[-1].is_number:
            while self.peek().kind == "letter" and self.peek().gap != SPACED:
                factors.append(self.factor())
        reason = "a/bc may mean a/(bc) or (a/b)c; add brackets"
        if self.starts_factor() and not self.ambiguous(reason, self.peek().at):
            while self.starts_factor():
                factors.append(self.factor())
        return multiplied(factors, at)

    def is_mixed_number(self, factors: list[Term]) -> bool:
        """Check what stands side by side with these factors, and tell if it is added to them."""
        last, at = factors[-1], self.peek().at
        whole = last.is_number and not last.bracket and self.tokens[self.k - 1].kind == "digit"
        if whole and self.peek().kind == "digit" and not self.peek().font:
            raise self.refuse("two numbers stand side by side; write \\cdot between them")
        ahead = "".join(texts(self.tokens[self.k : self.k + 7]))
        if whole and arrays.NUMERIC_FRACTION.match(ahead):
            return self.ambiguous("this may be a mixed number or a product; write + or \\cdot", at)
        if whole and ahead[:2] == "e-" and ahead[2:3].isdigit() and self.peek(1).gap == TIGHT:
            raise self.refuse("this may be a power of ten; write 2.0e-3, or 2e - 3")
        bar = self.text == "|" and not self.peek().side and self.peek(1).text in ("+", "-")
        if bar and any(factor.op == "bars" for factor in factors):
            raise self.refuse("these bars pair up in two ways; write \\left| and \\right|")
        return False

    def starts_factor(self) -> bool:
        token = self.peek()
        if token.kind != "mark":
            return token.text not in _PROSE
        if token.text in ("|", r"\|"):
            if self.peek(1).text == "_":
                return False
            return token.side == "open" or not (token.side or token.text in self.bars[-1:])
        return token.text in _STARTS or token.text.startswith(r"\begin{")

    def factor(self) -> Term:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.refuse(f"a formula may be nested at most {MAX_DEPTH} deep")
        term = self.primary()
        while self.text in ("^", "_", "'", "!", r"\degree"):
            at = self.peek().at
            if self.accept(r"\degree"):
                term = self.raised(term, [Token(r"\odot", "mark", at)])
                continue
            if self.accept("!"):
                term = Term("factorial2" if self.accept("!") else "factorial", (term,), at=at)
                continue
            lower, upper = self.scripts()
            if lower and upper and integrals.is_evaluation(self, term, lower):
                term, upper = integrals.evaluated(self, term, lower, upper), None
            elif lower is not None:
                term = arrays.subscripted(self, term, lower, at)
            term = self.raised(term, upper)
        self.depth -= 1
        return term

    def primary(self) -> Term:
        token = self.peek()
        if token.kind == "digit" or (token.text == "." and numbers.is_decimal_point(self)):
            return numbers.number(self)
        if term := laws.density(self) or laws.divergence(self):
            return term
        if optima.is_optimum(self):
            return optima.optimum(self)
        if token.kind == "word" and token.text in FUNCTION_WORDS and not symbols.is_declared(self):
            return calls.function(self)
        if (token.text, token.font) == ("d", "rm") and "d" not in self.notes.known:
            return operators.differential(self, self.take(), None)
        if token.kind != "mark" or token.text[1:] in ACCENTS:
            return self.named()
        if token.text == r"\int":
            return integrals.integral(self)
        if token.text in operators.BIG or token.text in (r"\partial", r"\nabla"):
            return operators.operator(self)
        match token.text:
            case "(" | "[" | r"\{":
                return arrays.bracketed(self)
            case "{":
                return self.group()
            case r"\frac":
                self.take()
                return self.fraction(self.argument(), self.argument(), token.at)
            case r"\binom":
                self.take()
                sides = self.read(self.argument()), self.read(self.argument())
                return Term("binomial", sides, at=token.at)
            case r"\sqrt":
                self.take()
                degree = self.read(self.enclosed()) if self.text == "[" else None
                body = self.read(self.argument())
                if degree is None:
                    return Term("sqrt", (body,), at=token.at)
                return Term("pow", (body, Term("div", (built(build.ONE), degree))), at=token.at)
            case r"\angle":  # it starts no factor after another, as r \angle t is a phasor
                self.tokens[self.k] = Token("arg", "word", token.at)
                return calls.function(self)
            case r"\infty":
                return built(build.INFINITY, self.take().at)
            case r"\prescript":
                return calls.hypergeometric(self)
        return arrays.fenced(self)

    def fraction(self, top: list[Token], bottom: list[Token], at: int) -> Term:
        derivative = operators.derivative(self, top, bottom, at)
        return derivative or Term("div", (self.read(top), self.read(bottom)), at=at)

    def group(self) -> Term:
        """Read braces, which a reader of the printed page does not see."""
        at, alone = (
            self.peek().at,
            self.k == 0 or self.tokens[self.k - 1].text in ("+", *RELATION_SIGNS),
        )
        inside = self.enclosed()
        for mark in (r"\over", r"\choose"):
            if len(parts := split(inside, mark)) == 2:
                if mark == r"\over":
                    return self.fraction(parts[0], parts[1], at)
                return Term("binomial", (self.read(parts[0]), self.read(parts[1])), at=at)
        head = Cursor(inside[1:])
        if inside and inside[0].text in operators.BIG and head.scripts() and not head.text:
            self.tokens[self.k : self.k] = inside
            return self.primary()
        if self.text in ("(", "[", "_") and len(inside) > 1 and not has(inside, "+", "-"):
            self.tokens[self.k : self.k] = inside  # a function's name, or a subscript's base
            return self.primary()
        term = self.read(inside)
        scripted = self.text in ("^", "_", "'", "!")
        loose = term.op == "add" and (not alone or self.starts_factor() or self.text == "/")
        hidden = not term.bracket and (loose or (scripted and term.op in ("add", "mul", "neg")))
        if hidden and self.ambiguous(UNSEEN_BRACES, at):  # as it prints
            unit = [Token("1", "digit", at)] if inside[0].text in ("+", "-") else []
            self.tokens[self.k : self.k] = [*unit, *inside]
            return self.primary()
        return term

    def raised(self, base: Term, upper: list[Token] | None) -> Term:
        """Apply a superscript: a power, or a mark such as a transpose."""
        if upper is None:
            return base
        last = self.tokens[self.k - 1]
        if last.kind == self.peek().kind == "digit" and self.peek().gap == TIGHT:
            reason = "only the first digit is raised; put the exponent in braces"
            if self.ambiguous(reason, self.peek().at):
                while self.peek().kind == "digit":
                    upper = [*upper, self.take()]
            else:
                self.tokens.insert(self.k, Token(r"\cdot", "mark", last.at))
        if texts(upper) == [r"\odot"]:
            reason = "this ring may be degrees or part of a name"
            if not base.symbol or not self.ambiguous(reason, upper[0].at):
                degree = Term("div", (built(build.PI), built(build.number(180))))
                return Term("mul", (base, degree), at=base.at, bracket="(")
            return base
        if marked := arrays.marked(self, base, upper):
            return marked
        inner = self.inner(upper)
        inner.in_exponent = True
        exponent = inner.finish(inner.expression())
        if base.op == "built" and base.value == build.E:
            return Term("exp", (exponent,), at=base.at)
        return Term("pow", (base, exponent), at=upper[0].at)

    def binding(self, name: str, *ends: Term) -> Parser:
        """Return a parser at the same place, for which one more variable is bound."""
        inner = type(self)([], self.notes, {**self.bound, name: ends}, self.depth)
        inner.tokens, inner.k, inner.bars = self.tokens, self.k, self.bars
        return inner
