"""What is said of an entry of a declared array, as in x_1 = 0 or x_i > 0, is said of the array."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mdlsym.errors import ReadError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.declarations.statements import Statement
from mdlsym.latex.families import members as families
from mdlsym.latex.families.bounds import FLIPPED, for_all, gap, indexing, minus, plus
from mdlsym.latex.families.extents import declared_range
from mdlsym.latex.grammar.cursor import Cursor, has
from mdlsym.latex.grammar.guessing import interpret
from mdlsym.latex.grammar.names import read_name
from mdlsym.latex.grammar.parser import Notes
from mdlsym.latex.grammar.tokens import Token


def subject_tokens(statement: Statement) -> list[Token]:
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


def is_entry(scope: Scope, statement: Statement) -> bool:
    """Tell whether a statement's subject would be read as an entry of one of the user's arrays."""
    name, tokens = statement.names[0], subject_tokens(statement)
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
            scope = replace(scope, variables={**scope.variables, member.stem: shifted})
    return scope


def is_general(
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
    return not (heeded and is_restricted(before, entry))


def is_restricted(scope: Scope, entry: Node) -> bool:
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
