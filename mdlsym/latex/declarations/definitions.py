"""Add the definition of a symbol, a function or a step of a recursion to a scope."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.tree import free_names, walk
from mdlsym.latex.declarations import decompositions
from mdlsym.latex.declarations.properties import stated_of
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.families import members as families
from mdlsym.latex.grammar.cursor import Cursor, Term, split
from mdlsym.latex.grammar.ellipses import with_last_term
from mdlsym.latex.grammar.names import lone_name, names_in, read_name
from mdlsym.latex.grammar.parser import Parser
from mdlsym.latex.grammar.tokens import Token, tokenize

if TYPE_CHECKING:
    from mdlsym.latex.declarations.builder import Builder


def define(builder: Builder, statement: Statement) -> None:
    if statement.words & decompositions.KINDS:
        builder.scope = decompositions.decomposed(builder.scope, statement)
        return
    name, outer = statement.subjects[0], builder.scope
    cursor = Cursor(statement.tokens)
    read_name(cursor, statement.subjects)
    listed = split(cursor.enclosed(), ",", ";") if cursor.text == "(" else []
    formal = [found for part in listed if (found := lone_name(part))]
    if len(formal) + sum("*" in (t.text for t in part) for part in listed) != len(listed):
        raise ReadError("the arguments of a function being defined must be symbols")
    if name in outer.variables and statement.tokens[cursor.k].text == "=" and not listed:
        builder.constraint(statement)
        return
    if name in outer.definitions:
        raise ReadError(f"{name} is defined twice")
    parameters = [found.whole for found in formal]
    earlier, rest = _earlier_members(builder.scope, statement), statement.rest
    if name in outer.variables and outer.variables[name].symbol.shape and not listed:
        length = build.dimension(build.mul(*outer.variables[name].symbol.shape))
        rest = with_last_term(rest, length)
        earlier += [statement.tokens[: cursor.k]] * (outer.variables[name].origin == "user")
    kin = [found for tokens in earlier if (found := lone_name(tokens))]

    def body(parser: Parser) -> Term:
        arguments = tuple(parser.read(part) for part in listed if lone_name(part))
        value = parser.read(rest)
        alike = (Term("eq", (value, parser.read(other))) for other in earlier)
        return Term("apply", (value, *arguments, *alike), name)

    shadowed = {key: node for key, node in outer.definitions.items() if key not in parameters}
    builder.scope = replace(builder.scope, definitions=shadowed)
    value, *arguments = builder.read(
        replace(statement, names=(*formal, *kin)), body, guess=True
    ).args[: 1 + len(formal)]
    if name in free_names(value) or any(p.op == "apply" and p.value == name for p in walk(value)):
        raise ReadError(f"the definition of {name} refers to {name} itself")
    if any(
        name in other.uses
        for other in builder.done
        if name in builder.scope.variables and name not in other.subjects
    ):
        raise ReadError(f"the definition of {name} goes round in a circle")
    declared = outer.variables.get(name)
    if declared and declared.law and statement.origin == declared.origin == "user":
        raise ReadError(f"{name} has a law, and so cannot be defined")
    head = make("apply", *arguments, value=name) if listed else build.symbol(name, *value.shape)
    if declared and statement.origin == declared.origin == "user":
        if listed and builder.scope.constraints != builder.scope.constraints_without(name):
            raise ReadError(f"{name} is a function, and cannot be bounded as a symbol is")
        if not listed:
            builder.require(*stated_of(value, builder.scope.variables[name], builder.scope))
    builder.forget({*parameters} - outer.variables.keys() | {name})
    rules = {**outer.definitions, **builder.scope.definitions, name: make("define", head, value)}
    builder.scope = replace(builder.scope, definitions=rules)


def _earlier_members(scope: Scope, statement: Statement) -> list[list[Token]]:
    """Spell the members that a recursion uses or starts from, which have one shape."""
    member = families.member_of(statement.subjects[0])
    if member is None:
        return []
    stem, others = member.stem, (families.member_of(n.full) for n in names_in(statement.rest))
    used = {m.name for m in others if m and (m.stem, m.letters) == (stem, member.letters)}
    given = {f"{stem}_{number}" for number in families.numbered(scope, stem) if used}
    return [tokenize(name_to_latex(name)) for name in sorted(used | given)]
