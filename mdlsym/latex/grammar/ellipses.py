r"""Read a_1 + a_2 + \cdots + a_n as a sum, where its terms leave only one pattern."""

from mdlsym.latex.grammar.cursor import step, texts
from mdlsym.latex.grammar.tokens import Token, tokenize
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS

_BOUNDARIES = ("-", ",", "|", *RELATION_SIGNS)


def as_sums(tokens: list[Token]) -> list[Token]:
    """Rewrite each run of terms that counts 1, 2, ... up to a letter. Leave all else alone."""
    for k in reversed(range(2, len(tokens) - 2)):
        if texts(tokens[k - 1 : k + 2]) == ["+", r"\ldots", "+"]:
            tokens = _rewritten(tokens, k)
    return tokens


def _rewritten(tokens: list[Token], dots: int) -> list[Token]:
    last = _term(tokens[dots + 2 :], 1)
    before: list[list[Token]] = []
    start = dots - 1
    while start > 0 and tokens[start].text == "+" and len(before) < 9:
        term = _term(tokens[start - 1 :: -1], -1)[::-1]
        if len(term) != len(last):
            break
        before.insert(0, term)
        start -= len(term) + 1
    places = [k for k, token in enumerate(last) if before and token.text != before[0][k].text]
    if not places or len({last[k].text for k in places}) > 1 or last[places[0]].kind != "letter":
        return tokens
    counted = all(
        texts(term) == [str(count) if k in places else t.text for k, t in enumerate(last)]
        for count, term in enumerate(before, 1)
    )
    digits = any(
        last[k].kind == "digit" for p in places for k in (p - 1, p + 1) if 0 <= k < len(last)
    )
    index = next((letter for letter in "kjlr" if letter not in texts(tokens)), "")
    if not counted or digits or not index or (start >= 0 and tokens[start].text == "-"):
        return tokens
    end, at = last[places[0]], tokens[dots].at
    head = [Token(t.text, t.kind, at) for t in tokenize(rf"(\sum_{{{index}=1}}^")]
    body = [Token(index, "letter", t.at) if k in places else t for k, t in enumerate(last)]
    closing = Token(")", "mark", at)
    return [*tokens[: start + 1], *head, end, *body, closing, *tokens[dots + 2 + len(last) :]]


def _term(tokens: list[Token], direction: int) -> list[Token]:
    """Take tokens up to the next sign, or to the end of the bracket that holds them."""
    depth = 0
    for k, token in enumerate(tokens):
        depth += step(token) * direction
        if depth < 0 or (not depth and token.text in ("+", *_BOUNDARIES)):
            return tokens[:k]
    return tokens
