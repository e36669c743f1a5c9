"""What is said of an entry of a declared array, as in x_1 = 0 or x_i > 0, is said of the array."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import FLIPPED, Node, free_names, walk
from mdlsym.latex.declarations.properties import FIELDS, in_field
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.families import members as families
from mdlsym.latex.families.bounds import for_all, gap, indexing, minus, plus
from mdlsym.latex.families.extents import declared_range
from mdlsym.latex.grammar.cursor import Cursor, has
from mdlsym.latex.grammar.guessing import interpret
from mdlsym.latex.grammar.names import read_name, spellings
from mdlsym.latex.grammar.parser import Notes
from mdlsym.latex.grammar.tokens import Token

if TYPE_CHECKING:
    from mdlsym.latex.declarations.builder import Builder


def _subject_tokens(statement: Statement) -> list[Token]:
    cursor = Cursor(statement.tokens)
    read_name(cursor, statement.subjects)
    return statement.tokens[: cursor.k]


def defined_arrays(scope: Scope) -> set[str]:
    return {name for name, rule in scope.definitions.items() if rule.args[0].shape}


def require_whole(scope: Scope, statement: Statement, low: Node, high: Node) -> None:
    """Refuse the subjects x_1, ..., x_d where they are only some entries of a declared vector."""
    array = scope.variables.get(statement.names[0].stem)
    if array and ONE in array.symbol.shape and not array.indices and array.origin == "user":
        name, size = array.symbol.name, build.mul(*array.symbol.shape)
        if gap(plus(minus(high, low), ONE), size) != 0:
            advice = f"give some an index with a range, as in {name}_i > 0, i = {low}, ..., {high}"
            raise ReadError(f"these are not all the entries of {name}; {advice}")


def _is_entry(scope: Scope, statement: Statement) -> bool:
    """Tell whether a statement's subject would be read as an entry of one of the user's arrays."""
    name, tokens = statement.names[0], _subject_tokens(statement)
    stems = {name.stem, name.stem.capitalize()}
    arrays = (scope.variables[stem] for stem in stems & scope.variables.keys())
    known = any(v.symbol.shape and v.origin == "user" and not v.indices for v in arrays)
    known |= bool(stems & defined_arrays(scope)) and not has(statement.tokens, ":=", r"\sim")
    if not name.lower or name.upper or name.full in scope.variables or not known:
        return False
    with suppress(ReadError):
        node, read = interpret(Notes(scope, tokens), lambda parser: parser.read(tokens))
        return node.op == "entry" and all(families.counts(read, i.name) for i in indexing(node))
    return False


def counted_from_zero(scope: Scope, statement: Statement) -> Scope:
    """Let an array start at 0, if the range of the index by which it is spoken of does."""
    for member in filter(None, map(families.member_of, statement.subjects)):
        array = scope.variables.get(member.stem)
        if not array or array.indices or array.shifts or member.offset:
            continue
        sizes = [size for size in array.symbol.shape if size != ONE]
        shifts = [ONE if declared_range(scope, n)[0] == ZERO else ZERO for n in member.letters]
        if ONE in shifts and len(shifts) == len(sizes):
            shifted = replace(array, shifts=tuple(shifts))
            scope = scope.declaring(shifted)
    return scope


def _is_general(
    statement: Statement, said: Sequence[Statement], entry: Node, body: Node | None, before: Scope
) -> bool:
    """Tell whether a law, or a definition with this body, gives all of an entry's array."""
    array, letters = entry.args[0], {index.name for index in indexing(entry)}
    if array.op != "symbol" or letters & free_names(array):
        return False
    if not families.member_of(statement.subjects[0]):
        return False
    if body and array in walk(body):
        return False
    # A condition in another declaration, such as i != j, may be meant for the formula alone.
    beside = (other for other in said if other.source == statement.source)
    heeded = has(statement.tokens, "=") or any(letters & {*other.subjects} for other in beside)
    return not (heeded and _is_restricted(before, entry))


def _is_restricted(scope: Scope, entry: Node) -> bool:
    """Tell whether the declarations keep an entry's indices from some part of its array."""
    indices = indexing(entry)
    if len(indices) < sum(size != ONE for size in entry.args[0].shape) or _ties(scope, indices):
        return True
    sizes = (size for size in entry.args[0].shape if size != ONE)
    for index, size in zip(indices, sizes, strict=False):
        low, high = declared_range(scope, index.name)
        spans = gap(plus(minus(high, low or ONE), ONE), size) == 0 if high else False
        if index.name in free_names(size) or not (spans or (not high and low in (None, ZERO, ONE))):
            return True
    return False


def with_conditions(scope: Scope, before: Scope, steps: list[Node], *, ranged: bool) -> Scope:
    """Add relations, each for every value of the indices that run in it.

    Those are new letters, a family's own and, if ``ranged``, letters with a declared range.
    ``before`` is the scope in which the relations were read.
    """
    said, ran = list[Node](), set[str]()
    for step in steps:
        indices = indexing(step)
        own = {index for name in free_names(step) for index in scope.variables[name].indices}
        new = {index for index in indices if index.name not in before.variables}
        declared = {index for index in indices if ranged and _runs(before, index)} - own - new
        entries = ({*indexing(part)} for part in walk(step) if part.op in ("entry", "column"))
        tied = any(0 < len(used.intersection(indices)) < len(indices) for used in entries)
        if tied and (new.issuperset(indices) or own.issuperset(indices)):
            raise ReadError("this ties several members; declare its indices")
        running = [index for index in indices if index in (new if tied else new | own | declared)]
        ends = {index: declared_range(before, index.name) for index in declared}
        ties = _ties(before, running) if declared else []
        said += for_all(step, running, ends, ties) if running else [step]
        ran |= {index.name for index in running}
    kept = (c for c in scope.constraints if c in before.constraints or not free_names(c) & ran)
    spent = ran - before.variables.keys()
    variables = {name: old for name, old in scope.variables.items() if name not in spent}
    return replace(scope, variables=variables, constraints=(*kept, *said))


def _runs(scope: Scope, index: Node) -> bool:
    sizes = (size for variable in scope.variables.values() for size in variable.symbol.shape)
    if any(index.name in free_names(size) for size in sizes):
        return False
    has_end = declared_range(scope, index.name)[1] is not None
    return index.name in "ijk" or (has_end and families.counts(scope, index.name))


def _ties(scope: Scope, indices: list[Node]) -> list[Node]:
    """Return the conditions on these indices that are no ends of a range, such as i != j."""
    names = {index.name for index in indices}

    def is_tie(bound: Node) -> bool:
        used = free_names(bound)
        if not used & names or any(part.shape for part in walk(bound)):
            return False
        is_end = bound.op in FLIPPED and len(used & names) == 1 and {*bound.args} & {*indices}
        others = (name for name in used - names if _runs(scope, build.symbol(name)))
        return not is_end and not any(others)

    return list(filter(is_tie, scope.constraints))


def join_array(builder: Builder, statement: Statement, before: Scope, ends: list[Node]) -> None:
    """Pass what a statement has just said of its subject to the array of which that is a part."""
    kinds = ("member", "words", "definition", "law")
    if not (
        statement.origin == "user"
        and statement.kind in kinds
        and _is_entry(before, statement)
        and (_is_new_name(before, statement) or _moved_to_array(builder, statement, before))
    ):
        _gather(builder, statement, ends)


def _is_new_name(scope: Scope, statement: Statement) -> bool:
    """Tell a definition such as p_{ml} := 1/2, whose letters are labels though P is a matrix."""
    name = statement.names[0]
    if statement.kind != "definition" or name.stem in {*scope.variables, *scope.definitions}:
        return False
    letters = {token.text for token in name.lower or () if token.kind == "letter"}
    letters -= {*"ijk", *spellings(statement.rest)}
    holder = scope.variables.get(name.stem.capitalize())
    if holder and letters & free_names(holder.symbol):
        advice = "write the entry with that letter, or choose another name"
        raise ReadError(f"{name.full} may be a new name or an entry of {holder.symbol}; {advice}")
    return bool(letters - scope.variables.keys())


def _moved_to_array(builder: Builder, statement: Statement, before: Scope) -> bool:
    """Move what was said of an entry to its array. False leaves that to `_gather`."""
    name, after = statement.subjects[0], builder.scope
    variable, rule = after.variables.get(name), after.definitions.get(name)
    subject = rule.args[0] if rule else variable.symbol if variable else None
    if subject is None or subject.shape or subject.op != "symbol":
        return False
    said = [bound for bound in after.constraints if name in free_names(bound)]
    builder.scope = replace(after, definitions=before.definitions)
    builder.forget({name})
    tokens = _subject_tokens(statement)
    entry = builder.read(
        replace(statement, names=(), tokens=tokens), lambda parser: parser.read(tokens)
    )
    holder, law = entry.args[0], variable and variable.law
    array = builder.scope.variables[holder.name] if holder.op == "symbol" else Variable(holder)
    body = rule.args[1] if rule else None
    is_whole = (law or body) and _is_general(statement, builder.said, entry, body, before)
    if is_whole or (law and not indexing(entry)):
        builder.scope = after
        return False
    if law:
        raise ReadError(f"a law is that of every entry of {array.symbol}, not of some")
    fields = [field for field in FIELDS if field in statement.words]
    fields += [variable.field] if variable and statement.kind == "member" else []
    field = min([array.field, *fields], key=FIELDS.index)
    if holder.op == "symbol" and not _is_restricted(before, entry):
        builder.put(replace(array, field=field))
    elif field != array.field:
        said += in_field(subject, field)
    steps = [make("eq", subject, body)] if body else said
    steps = [build.substitute(step, {subject: entry}) for step in steps]
    if not steps:
        builder.scope = replace(builder.scope, constraints=before.constraints)
    builder.scope = with_conditions(builder.scope, before, steps, ranged=True)
    builder.forget({index.name for index in indexing(entry)} - before.variables.keys())
    return True


def _gather(builder: Builder, statement: Statement, ends: list[Node]) -> None:
    """A law or definition of H_ij is one of every entry, if H is a declared array."""
    if ends and (first := families.member_of(statement.subjects[0])):
        if first.name in builder.scope.variables:
            builder.scope = families.lifted(builder.scope, first, (ends[0], ends[1]))
        return
    said = statement.kind in ("law", "definition")
    member = families.member_of(statement.subjects[0]) if said else None
    if member is None or not all(families.counts(builder.scope, n) for n in member.letters):
        return
    if member.name in builder.scope.variables and statement.kind == "definition":
        return
    if families.declared_holder(builder.scope, member):
        builder.scope = families.with_arrays_defined(families.lifted(builder.scope, member))
