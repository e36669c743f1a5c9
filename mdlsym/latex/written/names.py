"""Read a name that nobody has declared, keeping its indices and arguments apart from its label."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.formula import build
from mdlsym.formula.tree import Node, Op
from mdlsym.latex.grammar.cursor import Term, built, has, outermost, split, texts
from mdlsym.latex.grammar.names import Name, counters, read_name
from mdlsym.latex.grammar.tokens import SPACED, Token, spelled
from mdlsym.latex.grammar.vocabulary import RELATION_SIGNS
from mdlsym.latex.written import moments
from mdlsym.latex.written.habits import is_plain_call, is_upper_index, stem_of

if TYPE_CHECKING:
    from mdlsym.latex.written.parser import Lenient

INDEX_LETTERS = frozenset([*"ijklmntJKLMNT", "ell"])
_USUALLY_FUNCTIONS = frozenset(
    [*"fghoO", "Ocal", "Gamma", "Phi", "phi", "varphi", "psi", "Q", "delta"]
)
_ORDERS: dict[str, Op] = {"O": "order", "Ocal": "order", "o": "little_o"}
_LABELS = ("+", "-", r"\perp", r"\bot", r"\star", r"\circ", r"\odot", r"\sharp")
_CONDITIONS = ("|", r"\mid", ";")


def named(parser: Lenient) -> Term:
    start = parser.peek()
    name = read_name(parser, parser.habits.words)
    if name is None:  # an accent over more than one symbol
        accent, body = parser.take().text, parser.tree(parser.argument())
        if accent == r"\bar" and parser.habits.is_complex:
            return built(Node("conj", (body,)), start.at)
        return built(Node("apply", (body,), accent[1:]), start.at)
    if term := moments.moment(parser, name) or _constant(parser, name):
        return term
    template, indices, upper = _scripted(parser, name)
    primes = len(upper) if upper and set(texts(upper)) == {"'"} else 0
    if _is_called(parser, name):
        node = Node("apply", (*indices, *arguments(parser)), template)
        if (order := _ORDERS.get(re.sub(r"_[pP](bb)?$", "", template))) and len(node.args) == 1:
            node = Node(order, node.args)
        if primes and not (name.bold and parser.habits.primes_transpose):
            node, upper = Node("prime", (node,), primes), None
        elif upper and texts(upper) == ["-", "1"] and not name.bold:
            node, upper = replace(node, value=template + "^(-1)"), None
    else:
        if primes and not parser.habits.primes_transpose:
            stem, mark, rest = template.partition("_")
            template, upper = stem + "prime" * primes + mark + rest, None
        node = Node("apply", indices, template) if indices else Node("symbol", value=template)
    parser.notebook.spelled.setdefault(name.whole or name.full, node)
    end = parser.tokens[parser.k - 1].end
    if upper and parser.tokens[parser.k - 1].text not in (")", "]"):
        end = 0 if name.lower and name.lower[0].at > upper[0].at else parser.caret_before(upper)
    leaf = built(replace(node, span=(start.at, end) if end else (0, 0)), start.at)
    return parser.raised(leaf, upper)


def _constant(parser: Lenient, name: Name) -> Term | None:
    is_array = name.bold or name.font or parser.habits.has_arrays
    if name.stem in ("I", "Ibb", "Id") and is_array and not _is_called(parser, name):
        size = name.lower and len(name.lower) == 1 and name.lower[0].kind != "word"
        if size or not name.lower:
            sizes = (parser.tree(name.lower),) if name.lower else ()
            return parser.raised(built(Node("identity", sizes), name.at), name.upper)
    if name.lower or name.bold or name.stem in parser.bound:
        return None
    unit = name.font == "rm" or (
        name.stem in parser.habits.imaginary and name.stem not in counters(parser.notes.tokens)
    )
    if name.stem in ("i", "j") and unit:
        return parser.raised(built(build.IMAGINARY, name.at), name.upper)
    is_own = "pi" in parser.habits.own_constants and "2" not in texts(
        parser.tokens[max(parser.k - 2, 0) : parser.k]
    )
    if name.stem == "pi" and not (
        is_own or (parser.text == "(" and is_plain_call(parser.inside()))
    ):
        return parser.raised(built(build.PI, name.at), name.upper)
    is_error = "e" in parser.habits.own_constants and spelled(name.upper or []).isdigit()
    if (
        name.stem == "e"
        and name.upper
        and not is_error
        and texts(name.upper) not in (["T"], [r"\top"], ["'"])
    ):
        return parser.raised(built(build.E, name.at), name.upper)
    return None


def _scripted(parser: Lenient, name: Name) -> tuple[str, tuple[Node, ...], list[Token] | None]:
    """Return the template, the indices, and the superscript that is no part of the name."""
    template, indices, upper = stem_of(name), list[Node](), name.upper
    marks = texts(upper or [])
    if marks == [r"\star"] or (marks == ["*"] and not parser.habits.is_complex):
        template, upper = template + "star", None
    if name.lower:
        template += "_" + "".join(_pattern(parser, name.lower, indices))
    if upper and _is_label(parser, name, upper):
        inside = upper[1:-1] if upper[0].text == "(" else upper
        label = "".join(_pattern(parser, inside, indices))
        template, upper = template + (f"^({label})" if inside is not upper else f"^{label}"), None
    return template, tuple(indices), upper


def _is_label(parser: Lenient, name: Name, upper: list[Token]) -> bool:
    is_vector = name.bold and name.stem[0].islower()
    if (is_vector or stem_of(name) in parser.habits.iterates) and is_upper_index(upper):
        return True
    if len(upper) == 1:
        return upper[0].text in _LABELS or upper[0].kind == "word"
    if upper[0].text != "(" or not name.decorated:
        return False
    return not has(upper[1:-1], "+", "-", "/") or not parser.ambiguous("", upper[0].at)


def _pattern(parser: Lenient, script: list[Token], indices: list[Node]) -> Iterator[str]:
    """Yield a script's text with an @ for each index, and collect the indices."""

    def counts(token: Token) -> bool:
        letter = token.text in INDEX_LETTERS or token.text in parser.bound
        return token.kind == "digit" or (token.kind == "letter" and letter and not token.font)

    marks = ("|", r"\mid", ",", ":")
    separators = [t.text.replace(r"\mid", "|") for _, t in outermost(script) if t.text in marks]
    for part, separator in zip(split(script, *marks), [*separators, ""], strict=True):
        arithmetic = all(counts(t) or t.text in (*"+-()", r"\infty") for t in part)
        if part and arithmetic and part[-1].text not in "+-":
            apart = len(part) < 4 and all(map(counts, part))
            apart &= [t.kind for t in part] != ["digit", "letter"]
            found = [[token] for token in part] if apart else [part]
            indices += map(parser.tree, found)
            yield ",".join("@" * len(found))
        else:
            for token in part:
                if token.text in parser.bound and counts(token):
                    indices.append(parser.tree([token]))
                    yield "@"
                else:
                    yield spelled([token]) + "bold" * (token.font == "bold" and len(script) > 2)
        yield separator


def _is_called(parser: Lenient, name: Name) -> bool:
    """Tell a function from a factor before a bracket. Where it could be either, say so."""
    if parser.text not in ("(", "[", r"\{"):
        return False
    inside, worded = parser.inside(), name.font in ("rm", "text", "cal", "bb", "bare")
    if not inside or any(token.text.startswith(r"\begin") for token in inside):
        return False
    if (has(inside, *RELATION_SIGNS) or _is_parted(inside)) and name.stem != "e":
        return True
    if parser.text != "(":
        sample = all(t.kind == "digit" or t.text in (*"+-,", *INDEX_LETTERS) for t in inside)
        return sample or (worded and parser.peek().gap != SPACED) or has(inside, "|", r"\mid")
    if is_plain_call(inside):
        return not (
            inside[0].kind == "digit" and len(inside) == 1 and parser.ambiguous("", name.at)
        )
    known = stem_of(name) in parser.habits.functions or name.stem in _USUALLY_FUNCTIONS
    shifted = len(inside) == 3 and inside[0].text in INDEX_LETTERS and inside[2].kind == "digit"
    known |= bool(name.lower) and name.stem in "IJ" and not (name.bold or parser.habits.has_arrays)
    following = zip(texts(inside), [*texts(inside[1:]), ""], strict=True)
    own = not name.lower and any(a == name.stem and b not in ("(", "^") for a, b in following)
    arrayed = name.bold and not shifted
    usual = (worded or known or (name.bold and shifted)) and not (own or arrayed)
    return usual != parser.ambiguous("", name.at)


def _is_parted(inside: list[Token]) -> bool:
    """Tell the double bar of a divergence from those of a norm."""
    return len(split(inside, r"\|")) % 2 == 0


def arguments(parser: Lenient) -> tuple[Node, ...]:
    """Read a call's arguments. Those after a bar or semicolon hang on the last one before it."""
    inside = parser.enclosed()
    doubled = "".join(texts(inside)).replace("||", r"\|")
    if _is_parted(inside) or (has(inside, "|") and doubled.count(r"\|") == 1):
        parts = [part for part in split(inside, r"\|", "|") if part]
        if len(parts) == 2:
            return tuple(map(parser.tree, parts))
    main, conditions = conditioned(parser, inside)
    args = listed(parser, main)
    return (*args[:-1], Node("given", (args[-1], *conditions))) if conditions else args


def conditioned(parser: Lenient, inside: list[Token]) -> tuple[list[Token], tuple[Node, ...]]:
    """Cut at the bar that conditions: one that is left over when bars pair up."""
    cuts = [(k, t) for k, t in outermost(inside) if t.text in _CONDITIONS and not t.side]
    bars = [k for k, token in cuts if token.text == "|"]
    places = [k for k, token in cuts if token.text != "|"] + bars[-1:] * (len(bars) % 2)
    if not places or not min(places):
        return inside, ()
    return inside[: min(places)], listed(parser, inside[min(places) + 1 :])


def listed(parser: Lenient, tokens: list[Token]) -> tuple[Node, ...]:
    return tuple(map(parser.statement, split(tokens, ",", ";", r"\cap")))
