r"""Write out the dots in a sum, a product or a list, where its terms leave only one pattern.

A list becomes ``\row`` or ``\column``, which take their limits as ``\sum`` does.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from mdlsym.formula import build
from mdlsym.formula.printing import to_latex
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex.families.bounds import minus, plus
from mdlsym.latex.grammar.cursor import split, texts
from mdlsym.latex.grammar.names import names_in
from mdlsym.latex.grammar.patterns import Pattern, generic, paired, patterns, with_slots
from mdlsym.latex.grammar.runs import (
    DOTS,
    LISTS,
    Run,
    depths_of,
    run_around,
    with_commas,
    without_dotted_rows,
)
from mdlsym.latex.grammar.tokens import Refusal, Token, tokenize

MAX_DOTS = 24
_MOST_TERMS = 8


def without_dots(tokens: list[Token], taken: Iterable[str] = ()) -> list[Token]:
    """Rewrite each run that has a pattern, the innermost first. Leave all else alone."""
    if not any(token.text in DOTS for token in tokens):
        return tokens
    names, tried, fixed = _spare_names({*taken, *texts(tokens)}), set[int](), set[str]()
    tokens = without_dotted_rows(tokens)
    while len(tried) < MAX_DOTS:
        depths = depths_of(tokens)
        places = [k for k, t in enumerate(tokens) if t.text in DOTS and t.at not in tried]
        if not places:
            break
        dots = max(places, key=lambda k: (depths[k], tokens[k].text == r"\ldots", k))
        tried.add(at := tokens[dots].at)
        with suppress(Refusal):
            if listed := with_commas(tokens, depths, dots):
                tokens, depths = listed, depths_of(listed)
                dots = next(k for k, t in enumerate(tokens) if t.text in DOTS and t.at == at)
            if run := run_around(tokens, depths, dots):
                spans = (*run.before, *run.after)
                inside = {t.text for low, high in spans for t in tokens[low:high]}
                for index in [name for name in names if name not in inside][:1]:
                    tokens = _rewritten(tokens, run, index, frozenset(fixed)) or tokens
                    fixed.add(index)
    return tokens


def with_last_term(tokens: list[Token], size: Node) -> list[Token]:
    """Close a list such as [1, z, ...] or [1, z, z^2, ...], whose length is known."""
    dots = next((k for k, t in enumerate(tokens) if t.text == r"\ldots"), 0)
    if not dots or texts([tokens[0], *tokens[dots + 1 : dots + 2]]) != ["[", "]"]:
        return tokens
    terms, at = split(tokens[1 : dots - 1], ","), tokens[dots].at
    if len(terms) == 2 and texts(terms[0]) == ["1"]:
        terms.append([*_spelled("(", at), *terms[1], *_spelled(")^2", at)])
    fit = len(terms) > 2 and _fit(terms[-2::-1], terms[-1:], frozenset())
    if not fit or fit[1] != len(terms) - 1 or fit[0].direction < 0:
        return tokens
    pattern, last = fit[0], plus(fit[0].first, size, build.MINUS_ONE)
    slots = [pattern.slot(j, last) for j in range(len(pattern.slots))]
    index = _spare_names({*texts(tokens), *free_names(size)})[0]
    row = _operator(
        Run(r"\row", [], []), replace(pattern, slots=slots, last=last), index, False, at
    )
    return [tokens[0], *row[1:], *tokens[dots + 1 :]]


def _spare_names(used: set[str]) -> list[str]:
    return [
        name for name in (*"kjlrqsuv", "nu", "kappa", "iota", "upsilon") if name not in used
    ] or ["varkappa"]


def _spelled(latex: str, at: int) -> list[Token]:
    return [replace(token, at=at, end=0) for token in tokenize(latex)]


def _rewritten(tokens: list[Token], run: Run, index: str, fixed: frozenset[str]) -> list[Token]:
    """Put an operator for the terms that fit, whichever end has the general term."""
    for mirrored in (False, True)[: 2 - run.endless]:
        first, last = (run.after, run.before) if mirrored else (run.before, run.after)
        general = tokens[slice(*last[0])]
        for spelling in (paired, list) if _has_lettered_pair(general) else (list, paired):
            sides = [
                [spelling(tokens[a:b]) for a, b in side[:_MOST_TERMS]] for side in (first, last)
            ]
            if fit := _fit(sides[0], sides[1], fixed):
                pattern, *counts = fit
                before, after = counts[::-1] if mirrored else counts
                start, end = run.before[before - 1][0], run.after[after - 1 + run.endless][1]
                if run.endless and (pattern.direction < 0 or not free_names(pattern.last)):
                    return []
                falls = (pattern.direction < 0) != mirrored
                written = _operator(run, pattern, index, falls, tokens[start].at)
                return [*tokens[:start], *written[tokens[start].text not in "+-" :], *tokens[end:]]
    return []


def _has_lettered_pair(tokens: list[Token]) -> bool:
    """Tell a_{1n} and a_{n1}, in which two indices are likelier than one."""
    pairs = (name.lower for name in names_in(tokens) if name.lower and len(name.lower) == 2)
    return any(token.kind == "letter" for pair in pairs for token in pair)


def _fit(
    first: list[list[Token]], last: list[list[Token]], fixed: frozenset[str]
) -> tuple[Pattern, int, int] | None:
    """Choose the pattern that explains the most terms, and count those on each side."""
    fits = []
    for pattern in patterns(last[0], first[0], len(first), fixed):
        before = _count(pattern, pattern.first, -1, first, fixed)
        after = _count(pattern, pattern.last, 1, last, fixed)
        if before and after:
            ends = (
                pattern.beyond(pattern.first, 1 - before),
                pattern.beyond(pattern.last, after - 1),
            )
            slots = [pattern.slot(j, ends[1]) for j in range(len(pattern.slots))]
            fits.append((replace(pattern, slots=slots, first=ends[0], last=ends[1]), before, after))

    def merit(fit: tuple[Pattern, int, int]) -> tuple[int, bool, bool, bool]:
        pattern = fit[0]
        symbolic = bool(free_names(minus(pattern.last, pattern.first)))
        return fit[1] + fit[2], symbolic, pattern.first.op == "number", pattern.direction > 0

    best = [fit for fit in fits if merit(fit) == max(map(merit, fits))]
    if len({pattern.length for pattern, _, _ in best}) > 1:
        raise Refusal("two patterns fit", last[0][0].at)
    return best[0] if best else None


def _count(
    pattern: Pattern, end: Node, way: int, terms: list[list[Token]], fixed: frozenset[str]
) -> int:
    """Count the terms that go on with a pattern. If the next looks like them, none does."""
    for count, tokens in enumerate(terms[1:], 1):
        try:
            term = generic(tokens).read(tokens)
        except Refusal:
            return count
        if not pattern.gives(pattern.beyond(end, way * count), term):
            skips = any(pattern.gives(pattern.beyond(end, way * (count + n)), term) for n in (1, 2))
            alike = _outline(tokens, fixed) == _outline(terms[count - 1], fixed)
            return 0 if skips or alike else count
    return len(terms)


def _outline(tokens: list[Token], fixed: frozenset[str]) -> list[str]:
    marks = texts(with_slots(tokens, fixed, grouped=True)[0])
    return [mark[0] if mark[0] == "#" else mark for mark in marks if mark not in "+-{}()"]


def _operator(run: Run, pattern: Pattern, index: str, falls: bool, at: int) -> list[Token]:
    """Spell the operator with its limits and its body, after a plus sign."""
    low, high = (pattern.first, pattern.last)[:: pattern.direction]
    k = build.symbol(index)
    k = minus(plus(low, high), k) if falls and run.operator != r"\sum" else k

    plus_sign, body = _spelled("+", at), list[Token]()
    padded = [*plus_sign, *pattern.tokens, *plus_sign]
    for before, token, after in zip(padded, padded[1:], padded[2:], strict=False):
        if token.text[0] != "#":
            body.append(token)
            continue
        slot = to_latex(pattern.slot(int(token.text[1:]), k))
        alone = slot.isalpha() or (before.text in "({," and after.text in ")},")
        scripted = before.text in ("^", "_", r"\frac", r"\binom")
        marks = [Token(mark, "mark", at) for mark in ("{}" if scripted else "" if alone else "()")]
        body += [*marks[:1], *_spelled(slot, at), *marks[1:]]
    top = r"\infty" if run.endless else to_latex(high)
    head = rf"{run.operator}_{{{name_to_latex(index)}={to_latex(low)}}}^{{{top}}}("
    listed = run.operator in LISTS.values()
    return [
        *_spelled("+" + "(" * (not listed) + head, at),
        *body,
        *_spelled(")" * (2 - listed), at),
    ]
