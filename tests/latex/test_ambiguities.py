"""A subclass of the parser may choose between the two readings of a form that is refused."""

import pytest

from mdlsym.errors import ReadError
from mdlsym.formula.scope import Scope
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import tokenize


def outline(term):
    return (term.op, *map(outline, term.args)) if term.args else str(term.value)


def parsed(latex, choice=None):
    class Choosing(Parser):
        def ambiguous(self, reason, at):
            return super().ambiguous(reason, at) if choice is None else choice

    tokens = tokenize(latex)
    return outline(Choosing([], Notes(Scope(), tokens)).read(tokens))


@pytest.mark.parametrize(
    ("latex", "usual", "other"),
    [
        ("a/bc", "a/(bc)", "(a/b) c"),
        (r"\sin x/2", r"\sin(x/2)", r"(\sin x)/2"),
        (r"\ln(1+x)^2", r"\ln((1+x)^2)", r"(\ln(1+x))^2"),
        (r"\sum_{k=1}^n k + k^2", r"\sum_{k=1}^n (k + k^2)", None),
        (r"\prod_{k=1}^n k a", r"\prod_{k=1}^n (k a)", r"(\prod_{k=1}^n k) a"),
        (r"2\frac12", r"2 \cdot \frac12", r"2 + \frac12"),
        ("E(x-m)^2", "E[(x-m)^2]", "(E[x-m])^2"),
        ("a{b+c}", "a(b+c)", "ab + c"),
    ],
)
def test_each_reading(latex, usual, other):
    with pytest.raises(ReadError):
        parsed(latex)
    assert parsed(latex, choice=False) == parsed(usual) != parsed(latex, choice=True)
    assert other is None or parsed(latex, choice=True) == parsed(other)


def test_a_token_covers_its_source():
    source = r"\mathbf{x} \left( ab \alpha"
    assert [source[t.at : t.end] for t in tokenize(source)] == [
        r"\mathbf{x}",
        r"\left(",
        "a",
        "b",
        r"\alpha",
    ]
