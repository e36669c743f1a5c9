"""Find the general term of a sequence from its last term and some first ones.

The whole numbers and counting letters of the last term are its slots. A pattern lets some slots
count in step, and fits if it gives the value of each first term, with every symbol generic. So
``1`` is an instance of ``x^n``, though the two look nothing alike.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, islice, product, takewhile
from zlib import crc32

from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names
from mdlsym.latex.families.bounds import minus, plus
from mdlsym.latex.grammar.cursor import Cursor, Term, built, has, split, step, texts
from mdlsym.latex.grammar.names import read_name
from mdlsym.latex.grammar.parser import Notes, Parser
from mdlsym.latex.grammar.tokens import Refusal, Token

COUNTING = frozenset([*"ijklmnpqrdtDKLMNPT", "ell"])
MAX_TRIALS = 600

_ARITHMETIC: dict[str, Callable[..., float]] = {
    "add": lambda *terms: sum(terms),
    "mul": lambda *factors: math.prod(factors),
    "neg": lambda x: -x,
    "div": lambda x, y: x / y,
    "pow": math.pow,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "log": math.log,
    "sin": math.sin,
    "cos": math.cos,
    "bars": abs,
    "factorial": lambda n: math.gamma(n + 1),
    "binomial": lambda n, k: math.comb(int(n), int(k)),
}


class Generic(Parser):
    """Reads every name as a symbol of no particular meaning, and settles every ambiguity."""

    def ambiguous(self, reason: str, at: int) -> bool:
        return False

    def named(self) -> Term:
        name = read_name(self)
        if name is None:
            self.take()
            return Term("conj", (self.read(self.argument()),))
        indices = list(map(self.read, split(name.lower, ","))) if name.lower else []
        if self.text in ("(", "[") and has(self.inside(), ",", ";", "|", r"\mid"):
            indices += map(self.read, split(self.enclosed(), ",", ";", "|", r"\mid"))
        atom = built(build.ONE if name.stem == "I" else build.symbol(name.stem))
        return self.raised(
            Term("apply", tuple(indices), name.stem) if indices else atom, name.upper
        )


def generic(tokens: list[Token]) -> Generic:
    return Generic(tokens, Notes(Scope(), tokens))


def _value(term: Term | Node, world: int, given: Mapping[str, float]) -> float:
    """Evaluate in one of two worlds, in which each counting letter has opposite parities."""
    if isinstance(term, Term) and term.op == "built":
        return _value(term.value, world, given)
    seed = crc32(f"{term.op}{term.value}".encode())
    if term.op == "number":
        return float(term.value or 0)
    if term.op == "symbol" and term.value in given:
        return given[str(term.value)]
    if term.op == "symbol" and term.value in COUNTING:
        return 9.0 + sorted(COUNTING).index(str(term.value)) + world
    if term.op in ("array", "sum", "product"):
        low, high = (int(_value(end, world, given)) for end in term.args[2:])
        index, body = str(term.args[1].value), term.args[0]
        args = [
            _value(body, world, {**given, index: k}) for k in range(low, min(high, low + 40) + 1)
        ]
    else:
        args = [_value(arg, world, given) for arg in term.args]
    if term.op in _ARITHMETIC:
        return _ARITHMETIC[term.op](*args)
    return 1 + math.sin(seed + world + sum(math.sqrt(k + 2) * x for k, x in enumerate(args))) / 8


def _index(term: Term) -> Node | None:
    """Build a sum of multiples of counting letters, if this is one."""
    if term.op == "built":
        node: Node = term.value
        whole = node.op == "number" and node.fraction.denominator == 1
        return node if whole or node.value in COUNTING else None
    args = [node for arg in term.args if (node := _index(arg))]  # type: ignore[assignment]
    if len(args) < len(term.args) or term.op not in ("add", "neg", "mul"):
        return None
    return plus({"add": build.add, "neg": build.neg, "mul": build.mul}[term.op](*args))  # type: ignore[operator]


def _as_index(tokens: list[Token], fixed: frozenset[str]) -> Node | None:
    plain = (t.kind == "digit" or t.text in (*"+-", *COUNTING - fixed) for t in tokens)
    if not tokens or not all(plain) or any(token.font for token in tokens):
        return None
    try:
        return _index(generic(tokens).read(tokens))
    except Refusal:
        return None


def with_slots(
    tokens: list[Token], fixed: frozenset[str], *, grouped: bool
) -> tuple[list[Token], list[Node]]:
    """Put a marker for each number and counting letter, or for whole brackets of them."""
    done, slots, k = list[Token](), list[Node](), 0
    while k < len(tokens):
        end = (grouped and _group_end(tokens, k, fixed)) or _number_end(tokens, k)
        before, after = texts(tokens[max(k - 2, 0) : k]), texts(tokens[end : end + 1])
        named = after == ["_"] and before[-1:] != ["^"]
        turned = tokens[k].text == "T" and "^" in before
        if not (named or turned) and (slot := _as_index(tokens[k:end], fixed)):
            done.append(replace(tokens[k], text=f"#{len(slots)}", kind="letter"))
            slots.append(slot)
        else:
            done += tokens[k:end]
        k = end
    return done, slots


def _group_end(tokens: list[Token], k: int, fixed: frozenset[str]) -> int:
    """Return the end of a bracket's or a list's item that starts here, if it is an index."""
    ends = (j for j in range(k, len(tokens)) if step(tokens[j]) or tokens[j].text == ",")
    end = next(ends, 0) if k and tokens[k - 1].text in ("(", "{", ",") else 0
    return end if end and step(tokens[end]) <= 0 and _as_index(tokens[k:end], fixed) else 0


def _number_end(tokens: list[Token], k: int) -> int:
    """Return the end of a number, of which a script or a fraction takes one digit only."""
    before = texts(tokens[max(k - 2, 0) : k])
    unbraced = {r"\frac", r"\binom"} & {*before} and "{" not in before
    if unbraced or before[-1:] in (["^"], ["_"]):
        return k + 1
    digits = takewhile(lambda token: token.kind == "digit" or token.text == ".", tokens[k:])
    return k + max(len([*digits]), 1)


@dataclass(frozen=True)
class Pattern:
    """A term with slots. At k, each slot is its last value plus its step times k - ``last``."""

    tokens: list[Token]
    term: Term
    slots: list[Node]
    steps: tuple[int, ...]
    first: Node
    last: Node
    direction: int
    """Whether k rises or falls from the first term to the last."""

    def slot(self, j: int, k: Node) -> Node:
        return plus(self.slots[j], build.mul(build.number(self.steps[j]), minus(k, self.last)))

    def beyond(self, end: Node, count: int) -> Node:
        return plus(end, build.number(self.direction * count))

    def gives(self, k: Node, example: Term) -> bool:
        try:
            for world in (0, 1):
                distance = _value(k, world, {}) - _value(self.last, world, {})
                moved = (
                    _value(s, world, {}) + n * distance
                    for s, n in zip(self.slots, self.steps, strict=True)
                )
                given = {f"#{j}": value for j, value in enumerate(moved)}
                if not math.isclose(_value(self.term, world, given), _value(example, world, {})):
                    return False
        except (ArithmeticError, ValueError):
            return False
        return True

    @property
    def length(self) -> float:
        return self.direction * _value(minus(self.last, self.first), 0, {})


def patterns(
    last: list[Token], near: list[Token], count: int, fixed: frozenset[str]
) -> list[Pattern]:
    """List the simplest patterns that lead from the term before the dots to the one after them."""
    example = generic(near).read(near)
    starts = [*map(build.number, range(count + 2))]
    starts += (s for grouped in (True, False) for s in with_slots(near, fixed, grouped=grouped)[1])
    found: list[Pattern] = []
    for grouped in (True, False):
        tokens, slots = with_slots(last, fixed, grouped=grouped)
        term, fewest = generic(tokens).read(tokens), len(slots)
        for driver, steps in islice(_motions(slots), MAX_TRIALS // len(starts)):
            if (moving := sum(map(bool, steps))) > fewest:
                break
            for start in dict.fromkeys(starts):
                for direction in _directions(start, slots[driver]):
                    pattern = Pattern(tokens, term, slots, steps, start, slots[driver], direction)
                    if pattern.gives(start, example):
                        found.append(pattern)
                        fewest = moving
    return found


def _directions(first: Node, last: Node) -> tuple[int, ...]:
    """Say whether an index may rise or fall. A letter lies beyond any number."""
    rise = minus(last, first)
    if len(free_names(rise)) < 2:
        far = _value(rise, 0, dict.fromkeys(free_names(rise), 1e9))
        return (1,) if far > 0 else (-1,) if far < 0 else ()
    return (1,) if first.op == "number" else (-1,) if last.op == "number" else (1, -1)


def _motions(slots: list[Node]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield a leading slot and each slot's step, the fewest moving first. Letters lead."""
    order = sorted(range(len(slots)), key=lambda j: not free_names(slots[j]))
    for count in range(1, len(slots) + 1):
        for moving in combinations(order, count):
            numbers = sum(not free_names(slots[j]) for j in moving[1:])
            if numbers > 1 and len({slots[j] for j in moving}) > 1:
                continue
            choices = [(1,) if slots[j] == slots[moving[0]] else (1, -1) for j in moving]
            for signs in product(*choices):
                steps = dict(zip(moving, signs, strict=True))
                yield moving[0], tuple(steps.get(j, 0) for j in range(len(slots)))


def paired(tokens: list[Token]) -> list[Token]:
    """Part the two indices of each subscript such as that of a_{1n}."""
    done, cursor = list[Token](), Cursor(tokens)
    while cursor.text:
        done.append(cursor.take())
        two = texts(done[-3:-1]) == ["_", "{"] and cursor.peek(1).text == "}"
        if two and "mark" not in (done[-1].kind, cursor.peek().kind):
            done.append(Token(",", "mark", done[-1].at))
    return done
