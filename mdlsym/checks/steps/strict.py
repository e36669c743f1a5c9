"""Reduce a step to a lone formula with its declarations, for the rigorous checks."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from mdlsym.claims import Reading
from mdlsym.errors import ReadError
from mdlsym.latex.declarations.scopes import declare
from mdlsym.latex.declarations.statements import Statement, statement_of
from mdlsym.latex.formula import read_display
from mdlsym.latex.grammar.cursor import split
from mdlsym.latex.grammar.tokens import Token
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import free_set, is_name
from mdlsym.theory.premises import Premise


def definitions(chain: Chain, k: int) -> list[Premise]:
    """Return the first equation for each name that a step comes to use."""
    found: dict[object, Premise] = {}
    used = free_set(*chain.trees[k : k + 2])
    exact = (premise for premise in chain.premises if premise.tokens or premise.is_mended)
    ordered = sorted(exact, key=lambda premise: (not premise.is_users, premise.place))
    while fresh := [
        premise
        for premise in ordered
        if premise.head in used and premise.is_definition and premise.head not in found
    ]:
        premise = found[fresh[0].head] = fresh[0]
        used |= premise.brings
    return [premise for premise in found.values() if not premise.is_users]


def assumptions(chain: Chain, k: int) -> list[Premise]:
    """Return the conditions that the text has put on the symbols of a step."""
    used = free_set(*chain.trees[k : k + 2])
    posed = {p.place: p for p in (*chain.recent, *chain.premises) if p.is_assumed and not p.serves}
    return [p for p in posed.values() if not p.is_users and free_set(p.left, p.right) & used]


def reading(
    chain: Chain, k: int, premises: Iterable[Premise], hedges: Iterable[Statement] = ()
) -> Reading | None:
    """Read a step by the strict grammar, with less of what the text said if that does not fit."""
    display = chain.display
    premises = list(premises)
    if display is None or not all(premise.tokens for premise in premises):
        return None
    if not chain.is_implied:
        claim = [*chain.sides[k].tokens, chain.signs[k], *chain.sides[k + 1].tokens]
        display = replace(display, claims=[claim])
    is_universal = chain.is_universal
    try:
        given = {p.place: _statement(p, chain) for p in premises if not p.is_users}
    except ReadError:
        return None
    own = _defined(s for s in chain.said if s.origin == "user")
    given = {place: s for place, s in given.items() if own.isdisjoint(_defined([s]))}
    defined = _defined(given.values())
    said = [s for s in chain.said if s.kind == "definition" or defined.isdisjoint(s.subjects)]
    used = free_set(*chain.trees[k : k + 2])
    if any(s.kind == "limit" and used.intersection(s.subjects) for s in said):
        said = [s for s in said if s.kind != "limit" or used.intersection(s.subjects)]
    spoken = [replace(s, origin="user") if is_universal else s for s in chain.spoken]
    users = [s for s in said if s.origin == "user"]
    narrowing = [s for s in spoken if is_universal or s.kind in ("constraint", "words")]
    narrowing += [replace(statement, origin="user") for statement in hedges]
    text = [s for s in said if s.origin != "user" and s not in chain.spoken]
    found = []
    for statements in ([*users, *narrowing], [*users, *text, *spoken]):
        with suppress(ReadError):
            scope = declare([*statements, *given.values()])
            found.append(read_display(display, scope, "user" if is_universal else "text").reading)
            if users and is_declared(found[-1]):
                return found[-1]
    return found[-1] if found else None


def _defined(said: Iterable[Statement]) -> set[str]:
    return {
        name for statement in said if statement.kind == "definition" for name in statement.subjects
    }


def _statement(premise: Premise, chain: Chain) -> Statement:
    left, *rest = split(premise.tokens, "=")
    is_named = premise.is_definition and is_name(premise.left) and len(rest) == 1
    if is_named and not any(
        token.text == "^" for token in left[-4:] if premise.right.op in ("pow", "exp")
    ):
        return statement_of([*left, Token(":=", "mark", 0), *rest[0]], "text", "")
    return replace(statement_of(premise.tokens, "text", ""), kind="constraint")


def is_declared(found: Reading) -> bool:
    """Tell whether the user has declared all that a step comes down to."""
    variables = found.scope.around(found.tree).variables.values()
    return not found.missing and all(variable.origin == "user" for variable in variables)


def has_users(chain: Chain, k: int) -> bool:
    """Tell cheaply whether that could be so."""
    return chain.is_universal or any(statement.origin == "user" for statement in chain.said)
