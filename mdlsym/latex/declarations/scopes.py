"""Build a scope from declarations, which may come in any order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mdlsym.errors import InputError, ReadError
from mdlsym.formula.scope import Scope
from mdlsym.latex.declarations.builder import Builder, is_scalar, under
from mdlsym.latex.declarations.properties import closed
from mdlsym.latex.declarations.signals import with_signals
from mdlsym.latex.declarations.statements import Statement, statements
from mdlsym.latex.families import members as families
from mdlsym.latex.grammar.tokens import Refusal, spelled

MAX_STATEMENTS = 300
_RANKS = ("convention", "subset", "member", "words", "law", "definition", "limit", "constraint")


def read_scope(where: Iterable[str] = ()) -> Scope:
    """Read declarations such as ``x > 0`` or ``S in C^{L x L} hermitian positive definite``.

    Raises
    ------
    ReadError
        If one cannot be read, or if two contradict each other.
    """
    return declare(read_statements(where))


def read_statements(where: Iterable[str]) -> list[Statement]:
    found = []
    for text in [where] if isinstance(where, str) else where:
        if not isinstance(text, str):
            raise InputError(f"a declaration must be text, not {type(text).__name__}")
        try:
            found += statements(text)
        except Refusal as refusal:
            raise _fault(text, refusal) from None
    return found


def _fault(text: str, reason: Exception) -> ReadError:
    return ReadError(f"cannot read the declaration `{' '.join(text.split())[:200]}`: {reason}")


def declare(said: Sequence[Statement], base: Scope | None = None) -> Scope:
    """Add statements to a scope, each after those that it depends on."""
    if len(said) > MAX_STATEMENTS:
        raise ReadError(f"a formula may have at most {MAX_STATEMENTS} declarations")
    said, signals = with_signals(_with_twins_apart(said), base.signals if base else frozenset())
    builder = Builder(replace(base or Scope(), signals=signals), said)
    started = set[Statement]()
    for statement in sorted(said, key=_rank):
        _apply(builder, statement, started, 1)
    variables = builder.scope.variables
    subjects = (name for statement in said for name in statement.subjects if name in variables)
    order = (*(base.variables if base else ()), *subjects, *variables)
    ordered = {name: closed(variables[name]) for name in order if name in variables}
    constraints = tuple(dict.fromkeys(builder.scope.constraints))
    unfixed = frozenset(builder.conventions - builder.scope.conventions.keys())
    restated = partial(_restated, said, base or Scope()) if unfixed else None
    return replace(
        builder.scope,
        variables=ordered,
        constraints=constraints,
        unfixed=unfixed,
        restated=restated,
    )


def _restated(said: Sequence[Statement], base: Scope, chosen: Mapping[str, str]) -> Scope:
    return declare(said, under(base, chosen))


def _with_twins_apart(said: Sequence[Statement]) -> list[Statement]:
    """Rename a bold symbol whose light twin is declared as a scalar."""
    light = {s.names[0].full for s in said if s.names and not s.names[0].bold and is_scalar(s)}
    return [
        replace(s, names=(replace(s.names[0], stem=s.names[0].stem + "bold"),))
        if s.kind in ("member", "law", "words") and s.names[0].bold and s.names[0].full in light
        else s
        for s in said
    ]


def _is_kin(statement: Statement, other: Statement) -> bool:
    """Tell whether a statement uses the family of which another speaks, or starts from it."""
    stems = other.stems - {name.stem for name in statement.names}
    firsts = {name.stem for name in other.names if spelled(name.lower or []).isdecimal()}
    starts = statement.kind == "definition" and firsts & statement.stems
    return bool(stems & statement.uses or (starts and other.kind != "constraint"))


def _bounds_index(constraint: Statement, user: Statement) -> bool:
    letters = {n for m in map(families.member_of, user.subjects) if m for n in m.letters}
    return bool(letters & {*constraint.subjects}) and not constraint.stems


def _rank(statement: Statement) -> int:
    return _RANKS.index(statement.kind)


def _apply(builder: Builder, statement: Statement, started: set[Statement], depth: int) -> None:
    """Apply a statement, after those that speak of what it uses."""
    if statement in started:
        return
    started.add(statement)
    if depth > 60:
        raise _fault(statement.source, ReadError("declarations may be chained at most 60 deep"))
    needed = [
        other
        for other in builder.said
        if statement.uses.intersection(other.subjects) or _is_kin(statement, other)
    ]
    for other in sorted(needed, key=_rank):
        first = other.subjects != statement.subjects or _rank(other) < _rank(statement)
        ranges = other.kind == "constraint" and _bounds_index(other, statement)
        if ranges or (first and other.kind not in ("constraint", "limit")):
            _apply(builder, other, started, depth + 1)
    for other in needed:
        if other.kind == "constraint" and is_scalar(other):
            builder.scalars(other, statement)
    try:
        builder.apply(statement)
    except ReadError as error:
        raise _fault(statement.source, error) if statement.source else error from None
