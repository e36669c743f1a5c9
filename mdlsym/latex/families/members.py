"""Turn a declared member such as ``h_k`` into its whole family.

A subscript may be a mere label, as in ``sigma_n``. So ``h_k`` stays one symbol until something
shows that k is an index: a sum over it, another member, or a declared array ``h``.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, make
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.tree import Node, free_names, walk
from mdlsym.latex.families.bounds import for_all, gap, indexing, minus, plus
from mdlsym.latex.families.extents import declared_range, fixed, open_size

COUNTERS = ("i", "k", "j", "l", "ell", "m", "n", "t")
_MEMBER = re.compile(r"(\w+?)_(?:(ell|[a-z])([+-]\d+)?|([i-t]),?([i-t]))")
RESERVED = ("e", "pi", "i", "j", "d", "I", "E")


@dataclass(frozen=True)
class Member:
    """A name whose subscript could be one index or two, as ``x_k+1`` and ``H_ij``."""

    name: str
    stem: str
    letters: tuple[str, ...]
    offset: int

    @property
    def indices(self) -> tuple[Node, ...]:
        return tuple(map(build.symbol, self.letters))

    @property
    def places(self) -> tuple[Node, ...]:
        return tuple(plus(index, build.number(self.offset)) for index in self.indices)


def member_of(name: str) -> Member | None:
    found = _MEMBER.fullmatch(name)
    if not found or (found[4] and found[4] == found[5]):
        return None
    letters = (found[2],) if found[2] else (found[4], found[5])
    return Member(name, found[1], letters, int(found[3] or 0))


def members(scope: Scope, stem: str) -> list[Member]:
    """List the declared or defined members with this stem, the likeliest index first."""
    names = (name for name in (*scope.definitions, *scope.variables) if name.startswith(stem + "_"))
    found = [member for name in names if (member := member_of(name))]
    return sorted(found, key=lambda m: (*COUNTERS, m.letters[0]).index(m.letters[0]))


def numbered(scope: Scope, stem: str) -> dict[int, Node]:
    """Return the members that are declared or defined one by one, as x_0 may be."""
    values = {name: variable.symbol for name, variable in scope.variables.items()}
    values |= {name: rule.args[1] for name, rule in scope.definitions.items()}
    found = ((re.fullmatch(rf"{re.escape(stem)}_(-?\d{{1,6}})", name), name) for name in values)
    return {int(number[1]): values[name] for number, name in found if number}


def counts(scope: Scope, letter: str) -> bool:
    """Tell whether a letter can be an index."""
    variable = scope.variables.get(letter)
    if letter in scope.definitions or (variable and (variable.symbol.shape or variable.law)):
        return False
    return letter in COUNTERS or bool(variable and variable.field == "integer")


def family(scope: Scope, stem: str) -> Variable | None:
    """Find the array that holds the members with this stem."""
    found = (scope.variables.get(name) for name in (stem, stem + "bold"))
    return next((holder for holder in found if holder and (holder.indices or holder.shifts)), None)


def is_recursive(scope: Scope, member: Member) -> bool:
    rule = scope.definitions.get(member.name)
    used = map(member_of, free_names(rule.args[1])) if rule else ()
    return any(m and (m.stem, m.letters) == (member.stem, member.letters) for m in used)


def declared_holder(scope: Scope, member: Member) -> Variable | None:
    """Find a declared array whose entries or columns these members are."""
    shape, count = _value(scope, member).shape, len(member.letters)
    for name in (member.stem, member.stem.capitalize())[:count]:
        holder = scope.variables.get(name)
        if holder and holder.symbol.shape and not member.offset:
            rows, columns = holder.symbol.shape
            fits = (not shape or shape == (rows, ONE)) and (
                count + bool(shape) == 1 + (ONE not in (rows, columns))
            )
            if fits and not free_names(holder.symbol) & {*member.letters}:
                return holder
    return None


def lifted(scope: Scope, member: Member, ends: tuple[Node, Node] | None = None) -> Scope:
    """Make a family of this member, and of those that its declarations use at the same index.

    Raises
    ------
    ShapeError
        If no array can hold them, or if they contradict what is known of the array.
    """
    group = _with_relatives(scope, member)
    holder = declared_holder(scope, member)
    sizes = [size for size in holder.symbol.shape if size != ONE] if holder else []
    lengths = dict(zip(member.letters[::-1], sizes[::-1], strict=False))
    variables, table = dict(scope.variables), {}
    for letter in member.letters:
        size = open_size(letter)
        variables.setdefault(size.name, Variable(size, "integer", origin="guess"))
    earlier = {}
    for other in sorted(group, key=lambda other: bool(other.offset)):
        if other.name in scope.definitions:
            continue
        old, array = variables.pop(other.name), _holder(scope, other)
        table[old.symbol] = entry(array, other.places)
        if other.offset and old.law:
            raise ShapeError(f"the law of a family is stated for {other.stem}_{other.letters[0]}")
        if array.name not in earlier:
            earlier[array.name] = scope.variables.get(array.name)
            variables[array.name] = replace(old, symbol=array, indices=other.indices)
    scope = replace(scope, variables=variables).mapped(lambda node: build.substitute(node, table))
    constraints = (said for bound in scope.constraints for said in _quantified(bound, member))
    scope = replace(scope, constraints=tuple(constraints))
    for other in group:
        scope = _with_rule(scope, other)
    for letter in member.letters:
        low, high = ends or declared_range(scope, letter)
        if any(open_size(letter).name in free_names(rule) for rule in scope.recursions):
            continue  # a recursion may step past the range of its index
        if letter in lengths:
            spans = low and high and gap(plus(minus(high, low), ONE), lengths[letter]) == 0
            low = low if spans or low == build.ZERO else ONE  # a part of the range moves nothing
            high = minus(plus(low or ONE, lengths[letter]), ONE)
        if high and (low or letter in lengths):
            scope, _ = fixed(scope, open_size(letter), low or ONE, high)
    for old in filter(None, earlier.values()):
        scope = _merged(scope, old)
    return scope


def entry(array: Node, places: tuple[Node, ...]) -> Node:
    """Take one member out of the array that holds its family."""
    if len(places) == 1 and ONE not in array.shape:
        return make("column", array, *places)
    return make("entry", array, *(*places, ONE)[:2])


def _value(scope: Scope, member: Member) -> Node:
    rule = scope.definitions.get(member.name)
    return rule.args[1] if rule else scope.variables[member.name].symbol


def _with_relatives(scope: Scope, member: Member) -> list[Member]:
    group = [member]
    for known in group:
        variable = scope.variables.get(known.name)
        said = [bound for bound in scope.constraints if known.name in free_names(bound)]
        for node in (*said, (variable.law if variable else None) or _value(scope, known)):
            for name in sorted(free_names(node) & scope.variables.keys()):
                other = member_of(name)
                if other and {*other.letters} <= {*member.letters} and other not in group:
                    group.append(other)
        for rule in members(scope, known.stem):
            if rule not in group and is_recursive(scope, rule):
                if rule.letters != member.letters:
                    raise ShapeError(f"use the index of the recursion of {rule.stem} throughout")
                group.append(rule)
    return group


def _holder(scope: Scope, member: Member) -> Node:
    """Name and shape the array for a member. It is bold if the plain letter is taken."""
    rows, columns = build.sizes(_value(scope, member))
    sizes = [rows] * (rows != ONE) + [*map(open_size, member.letters)]
    if member.name in scope.arbitrary:
        raise ShapeError(f"the family of {member.name} needs a named law")
    if columns != ONE or len(sizes) > 2:
        raise ShapeError(f"only scalars and vectors form families, and {member.name} cannot")
    if holder := declared_holder(scope, member) or family(scope, member.stem):
        return build.symbol(holder.symbol.name, *sizes)
    taken = member.stem in (*scope.variables, *scope.definitions, *scope.functions, *RESERVED)
    return build.symbol(member.stem + "bold" * taken, *sizes)


def _quantified(bound: Node, member: Member) -> list[Node]:
    indices = indexing(bound)
    return for_all(bound, indices) if indices and {*indices} <= {*member.indices} else [bound]


def _with_rule(scope: Scope, member: Member) -> Scope:
    """Keep a defined family's recursion apart, or else define its array too."""
    if (rule := scope.definitions.get(member.name)) is None or rule.args[0].op == "apply":
        return scope
    body, definitions = rule.args[1], dict(scope.definitions)
    if (holder := family(scope, member.stem)) and holder.symbol in walk(body):
        del definitions[member.name]
        step = make("define", entry(holder.symbol, member.places), body)
        return replace(scope, definitions=definitions, recursions=(*scope.recursions, step))
    if member.offset or build.sizes(body)[1] != ONE or len(member.letters) + bool(body.shape) > 2:
        return scope
    array = _holder(scope, member)
    for index in member.indices:
        body = make("array", body, index, ONE, open_size(index.name))
    definitions[array.name] = make("define", array, body)
    return replace(scope, definitions=definitions)


def _merged(scope: Scope, old: Variable) -> Scope:
    """Join what was known of an array with what has now been said of its members."""
    name = old.symbol.name
    new = scope.variables[name]
    if new.symbol != old.symbol:
        raise ShapeError(f"the members of {name} are declared with two different ranges")
    if old.law and new.law:
        renamed = build.substitute(new.law, dict(zip(new.indices, old.indices, strict=False)))
        if renamed != old.law:
            raise ShapeError(f"the members of {name} already have another law")
    kept = old if old.law or not new.law else replace(new, properties=old.properties)
    return scope.declaring(kept)


def with_arrays_defined(scope: Scope) -> Scope:
    """Put in place each declared array whose members have been defined."""
    names = scope.variables.keys() & scope.definitions.keys()
    table = {scope.variables[name].symbol: scope.definitions[name].args[1] for name in names}
    variables = {name: old for name, old in scope.variables.items() if name not in names}
    scope = replace(scope, variables=variables)
    done = scope.mapped(lambda node: build.substitute(node, table))
    return replace(
        done, definitions={**done.definitions, **{n: scope.definitions[n] for n in names}}
    )


def twins(scope: Scope, member: Member) -> Iterator[Member]:
    """Yield the other members that have the same law at their own index, as x_j does for x_i."""

    def law(of: Member) -> str:
        variable = scope.variables.get(of.name)
        if not (variable and variable.law):
            return of.name
        said = repr((variable.law, variable.symbol.shape))
        return re.sub(rf"(?<![A-Za-z]){of.letters[0]}\b", "?", said)

    others = (other for other in members(scope, member.stem) if other != member)
    return (other for other in others if law(other) == law(member))


def with_gaussians_whole(scope: Scope) -> Scope:
    """State the law of identical Gaussian members as that of their array."""
    variables = dict(scope.variables)
    for name, holder in scope.variables.items():
        law = holder.law
        if not (law and holder.indices and law.name in GAUSSIAN):
            continue
        if free_names(law) & {index.name for index in holder.indices}:
            continue
        (rows, columns), (mean, *spreads) = holder.symbol.shape, law.args
        if mean == build.ZERO or mean.op == "zeros":
            mean = make("zeros", rows, columns)
        else:
            mean = build.mul(mean, make("ones", ONE if mean.shape else rows, columns))
        unit = make("identity", rows)
        spreads = [s if s.shape else unit if s == ONE else build.mul(s, unit) for s in spreads]
        whole = make("law", mean, *spreads, value=law.name)
        variables[name] = replace(holder, law=whole, indices=())
    return replace(scope, variables=variables)


def declared_apart(tree: Node, scope: Scope) -> Iterator[str]:
    """Find a member with a declaration of its own, of which its array knows nothing."""
    recursive = {rule.args[0].args[0].name for rule in scope.recursions}
    for name in sorted(free_names(tree) & scope.variables.keys() - recursive):
        holder, stem = scope.variables[name], name.removesuffix("bold")
        if not holder.symbol.shape:
            continue
        first = minus(ONE, (*holder.shifts, build.ZERO)[0])
        shape = entry(holder.symbol, (ONE,)).shape
        apart = [
            f"{stem}_{n}" for n in numbered(scope, stem) if (gap(build.number(n), first) or 0) >= 0
        ]
        others = (m for m in members(scope, stem) if m.offset or not holder.indices)
        apart += [member.name for member in others if counts(scope, member.letters[0])]
        for other in apart:
            variable, rule = scope.variables.get(other), scope.definitions.get(other)
            value = rule.args[1] if rule else scope.variables[other].symbol
            said = not variable or variable.law or (holder.indices and variable.origin != "guess")
            if said and value.shape == shape and (holder.indices or not shape):
                yield f"{other} is declared apart from {stem}; declare all its members in one way"


def unjoined_columns(tree: Node, scope: Scope) -> Iterator[str]:
    """Find a matrix H of which nothing is known, though something is of the vectors h_k."""
    bounded = set[str]().union(*map(free_names, scope.constraints))
    for name in sorted(free_names(tree) & scope.variables.keys() - bounded):
        matrix = scope.variables[name]
        if name[0].isupper() and not matrix.law and ONE not in build.sizes(matrix.symbol):
            stem = name[0].lower() + name[1:]
            kin = (m.name for m in members(scope, stem) if counts(scope, m.letters[0]))
            for other in sorted({*kin, stem if family(scope, stem) else ""} & bounded):
                yield f"{other} is not read as the columns of {name}; define {name} := [...]"
