"""Signals: families whose index is written in brackets, as in x[n] and x(t)."""

from dataclasses import replace

from mdlsym.latex.declarations.statements import Statement, statement_of
from mdlsym.latex.declarations.subjects import as_subscript
from mdlsym.latex.grammar.cursor import Cursor
from mdlsym.latex.grammar.names import read_name
from mdlsym.latex.grammar.tokens import Token


def with_signals(
    said: list[Statement], known: frozenset[str]
) -> tuple[list[Statement], frozenset[str]]:
    """Find the signals, and write their indices as subscripts. A function of one is a signal."""
    signals = known | {statement.names[0].stem for statement in said if statement.signal}
    for statement in said if signals else ():
        head = statement.tokens[: -len(statement.rest) - 1]
        called = statement.kind == "definition" and as_subscript(head, "")
        new = called and statement.names[0].stem not in signals
        if new and _subscripted(statement.rest, signals) != statement.rest:
            return with_signals(said, signals | {statement.names[0].stem})

    def respelled(statement: Statement) -> Statement:
        tokens = _subscripted(statement.tokens, signals)
        if tokens == statement.tokens:
            return statement
        rebuilt = statement_of(tokens, statement.origin, statement.source)
        return replace(rebuilt, words=statement.words)

    return list(map(respelled, said)) if signals else said, signals


def _subscripted(tokens: list[Token], signals: frozenset[str]) -> list[Token]:
    cursor, done = Cursor(tokens), list[Token]()
    while cursor.text:
        start = cursor.k
        name = read_name(cursor)
        if name and name.full in signals and cursor.text in ("(", "["):
            marks = [Token(mark, "mark", name.at) for mark in "_{}"]
            done += [*tokens[start : cursor.k], *marks[:2], *cursor.enclosed(), marks[2]]
        else:
            cursor.k = start
            done.append(cursor.take())
    return done
