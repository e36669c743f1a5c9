"""Means over the independent members of a family.

Sums are pulled out of the mean. Members with different indices are then averaged as if they were
independent, and each way in which indices may coincide adds a correction, times Kronecker deltas.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import factorial, prod

from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.normal import collect
from mdlsym.budget import spend
from mdlsym.calculus.indices import as_deltas, as_sum, without_deltas
from mdlsym.calculus.moments.statistics import Mean
from mdlsym.calculus.quadratics import LINEAR, is_length, squared
from mdlsym.calculus.scopes import differ, drawn_from, family_of, fresh, inside
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    ZERO,
    add,
    make,
    mul,
    number,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk

MOST_MEMBERS = 6

Ranges = tuple[tuple[Node, Node, Node], ...]
"""The index and the ends of each enclosing sum, outermost first."""

Term = tuple[Ranges, Node]


def families_in(node: Node, scope: Scope) -> list[Variable]:
    return [variable for variable in random_variables(node, scope) if variable.indices]


def own_member(family: Variable) -> Node:
    """Return the member at the indices in which the family's law is written."""
    if len(family.indices) == 2 or sizes(family.symbol)[1] == ONE:
        return make("entry", family.symbol, *(*family.indices, ONE)[:2])
    return make("column", family.symbol, *family.indices)


def lengths(family: Variable) -> Sequence[Node]:
    """Return the number of values of each index."""
    rows, columns = sizes(family.symbol)
    return (
        (rows, columns)[: len(family.indices)] if own_member(family).op == "entry" else (columns,)
    )


def law_at(family: Variable, indices: Sequence[Node]) -> Node:
    assert family.law is not None
    return substitute(family.law, dict(zip(family.indices, indices, strict=False)))


def as_one_gaussian(family: Variable, scope: Scope) -> Variable | None:
    """Give the whole array a law, if its members are Gaussian with one covariance."""
    assert family.law is not None
    centre, *spread = family.law.args
    names = {index.name for index in family.indices}
    if family_of(family) not in GAUSSIAN or any(free_names(s) & names for s in spread):
        return None
    x, own = family.symbol, own_member(family)
    if not own.shape:
        spread = [mul(s, make("identity", sizes(x)[0])) for s in spread]
    if centre.op == own.op and centre.args[1:] == own.args[1:] and centre.args[0].shape == x.shape:
        centre = centre.args[0]
    elif free_names(centre) & names:
        return None
    else:
        ones = make("ones", ONE, sizes(x)[1]) if centre.shape else make("ones", *sizes(x))
        centre = mul(centre, ones)
    return replace(family, law=make("law", centre, *spread, value=family.law.name), indices=())


def as_family(variable: Variable, body: Node, scope: Scope) -> Variable | None:
    """Take a Gaussian matrix by its columns, or a white one by the entries that a formula picks."""
    x, law = variable.symbol, variable.law
    if law is None or law.name not in GAUSSIAN or variable.indices or not x.shape:
        return None
    i = fresh(scope, "ijklmr", avoiding=[body])
    j = fresh(scope, "ijklmr", avoiding=[body, i])
    centre, spread = add(law.args[0], zero_like(x)), law.args[1:]
    is_white = not any(Reader(scope).read(s).letters for s in spread)
    is_column = sizes(x)[1] == ONE
    if is_white and (is_column or any(p.op == "entry" and p.args[0] == x for p in walk(body))):
        indices = (i,) if is_column else (i, j)
        parameters = [make("entry", centre, *(*indices, ONE)[:2])]
        parameters += [make("entry", s, ONE, ONE) for s in spread]
    elif is_column:
        return None
    else:
        indices, parameters = (i,), [make("column", centre, i), *spread]
    own = make("law", *(collect(p, scope) for p in parameters), value=law.name)
    return replace(variable, law=own, indices=indices)


def with_families(body: Node, scope: Scope) -> Scope:
    """Make a family of each Gaussian array of which a formula picks members."""
    picked = {part.args[0] for part in walk(body) if part.op in ("entry", "column")}
    arrays = (v for v in random_variables(body, scope) if v.symbol in picked)
    return scope.declaring(*filter(None, (as_family(v, body, scope) for v in arrays)))


def by_members(body: Node, scope: Scope, mean: Mean) -> Node:
    """Average a formula that is a polynomial in its sums over families."""
    families = {family.symbol: family for family in families_in(body, scope)}
    if factor := _one_product(body, families, scope, mean):
        return factor
    is_scaled = body.op == "mul" and sum(bool(random_variables(x, scope)) for x in body.args) == 1
    if (body.op == "add" or is_scaled) and contains(body, "product"):
        return make(body.op, *(mean(arg, scope) for arg in body.args))
    results = []
    for ranges, term in _Puller(families, scope, body).terms(as_deltas(body)):
        inner = scope
        for index, low, high in ranges:
            inner = inside(make("sum", ZERO, index, low, high), inner)[2]
        for same, value in _coincidences(term, families, inner, mean):
            results.append(without_deltas(_summed(ranges, same, value), scope))
    return without_deltas(collect(add(zero_like(body), *results), scope), scope)


def _summed(ranges: Ranges, same: list[tuple[Node, Node]], value: Node) -> Node:
    """Sum a value where some indices coincide. Two that have one range need one sum."""
    ends = {index: (low, high) for index, low, high in ranges}
    is_nested = any(part in ends for pair in ends.values() for end in pair for part in walk(end))
    merged: dict[Node, Node] = {}
    for a, b in ([substitute(index, merged) for index in pair] for pair in same):
        if a != b and a in ends and ends[a] == ends.get(b) and not is_nested:
            del ends[b]
            merged.update({old: substitute(new, {b: a}) for old, new in merged.items()} | {b: a})
        else:
            value = mul(make("delta", a, b), value)
    value = substitute(value, merged)
    for index in reversed(ends):
        value = make("sum", value, index, *ends[index])
    return value


def _one_product(
    body: Node, families: dict[Node, Variable], scope: Scope, mean: Mean
) -> Node | None:
    """Factor the mean of a product in which each factor has only its own member."""
    if body.op != "product" or body.shape:
        return None
    factor, index, inner = inside(body, scope)
    is_own = all(indices_of(m) == (index,) for m in members_in(factor, families))
    if not is_own or any(not v.indices for v in random_variables(factor, scope)):
        return None
    value, (low, high) = mean(factor, inner), body.args[2:]
    if index.name in free_names(value):
        return make("product", value, index, low, high)
    return power(value, collect(add(sub(high, low), ONE), scope))


class _Puller:
    """Moves sums over members to the outside, under indices that are all different."""

    def __init__(self, families: dict[Node, Variable], scope: Scope, body: Node) -> None:
        self.families, self.scope, self.used = families, scope, [body]

    def _index(self) -> Node:
        self.used.append(fresh(self.scope, "ijklmr", avoiding=self.used))
        return self.used[-1]

    def _is_plain(self, node: Node) -> bool:
        """Tell whether a formula has single members only."""
        if node.op in ("entry", "column") and node.args[0] in self.families:
            return _is_member(node, self.families)
        if node.op in BINDERS or node.op == "symbol":
            return free_names(node).isdisjoint(x.name for x in self.families)
        return all(map(self._is_plain, node.args))

    def terms(self, node: Node) -> list[Term]:
        spend(100)
        if self._is_plain(node):
            return [((), node)]
        if node in self.families:
            whole, count = as_sum(node, index := self._index())
            if len(self.families[node].indices) == 2:
                part, height = as_sum(make("column", node, index), row := self._index())
                entry = make("entry", node, row, index)
                whole = substitute(whole, {whole.args[0]: mul(entry, *part.args[1:])})
                return [(((index, ONE, count), (row, ONE, height)), whole)]
            return [(((index, ONE, count),), whole)]
        first, *others = node.args
        if node.op == "sum":
            index = self._index()
            inner = self.terms(substitute(first, {others[0]: index}))
            return [(((index, others[1], others[2]), *ranges), term) for ranges, term in inner]
        if node.op == "array":
            whole, count = as_sum(node, index := self._index())
            return self.terms(make("sum", whole, index, ONE, count))
        if node.op == "add":
            return [term for arg in node.args for term in self.terms(arg)]
        if node.op in ("mul", "kron", "hadamard") or (
            node.op in (*LINEAR, "div") and all(map(self._is_plain, others))
        ):
            return [
                (sum((ranges for ranges, _ in choice), ()), make(node.op, *(t for _, t in choice)))
                for choice in product(*map(self.terms, node.args))
            ]
        times = others[0].fraction if node.op == "pow" and others[0].op == "number" else 0
        if is_length(first) and times in (2, 4):
            return self.terms(mul(*[squared(first.args[0])] * (int(times) // 2)))
        if times in range(1, MOST_MEMBERS + 1):
            return self.terms(mul(*[first] * int(times)))
        raise OutOfReach(f"the law of {to_latex(node)} is not known")


def _is_member(node: Node, families: dict[Node, Variable]) -> bool:
    family = families.get(node.args[0]) if node.op in ("entry", "column") else None
    return family is not None and node.op == own_member(family).op


def members_in(node: Node, families: dict[Node, Variable]) -> list[Node]:
    return list(dict.fromkeys(part for part in walk(node) if _is_member(part, families)))


def indices_of(member: Node) -> tuple[Node, ...]:
    is_of_vector = member.op == "entry" and sizes(member.args[0])[1] == ONE
    return member.args[1:2] if is_of_vector else member.args[1:]


Partition = tuple[tuple[Node, ...], ...]


def _partitions(members: Sequence[Node]) -> Iterator[Partition]:
    if not members:
        yield ()
        return
    for blocks in _partitions(members[:-1]):
        yield (*blocks, (members[-1],))
        for k, block in enumerate(blocks):
            yield (*blocks[:k], (*block, members[-1]), *blocks[k + 1 :])


def _coincidences(
    term: Node, families: dict[Node, Variable], scope: Scope, mean: Mean
) -> Iterator[tuple[list[tuple[Node, Node]], Node]]:
    """Yield each way in which indices coincide, and what it adds by Moebius inversion."""
    members = members_in(term, families)
    if len(members) > MOST_MEMBERS:
        raise OutOfReach(f"a product of more than {MOST_MEMBERS} members is beyond the limit")
    means: dict[frozenset[tuple[Node, ...]], Node] = {}

    def merged(blocks: frozenset[tuple[Node, ...]]) -> Node:
        if blocks not in means:
            table, inner = dict[Node, Node](), scope
            for block in sorted(blocks, key=repr):
                law = law_at(families[block[0].args[0]], indices_of(block[0]))
                x, inner = drawn_from(law, "uvwz", inner, *block[0].shape)
                table |= dict.fromkeys(block, x)
            means[blocks] = mean(substitute(term, table), inner)
        return means[blocks]

    for blocks in _partitions(members):
        pairs = [(block[0], other) for block in blocks for other in block[1:]]
        same = [
            (i, j)
            for a, b in pairs
            for i, j in zip(indices_of(a), indices_of(b), strict=False)
            if i != j
        ]
        if any(a.args[0] != b.args[0] for a, b in pairs) or any(
            differ(i, j, scope) for i, j in same
        ):
            continue
        addends = []
        for finer in product(*map(_partitions, blocks)):
            weight = prod((-1) ** (len(cut) - 1) * factorial(len(cut) - 1) for cut in finer)
            addends.append(mul(number(weight), merged(frozenset(b for cut in finer for b in cut))))
        value = collect(add(*addends), scope)
        if value.op != "zeros" and value != ZERO:
            yield same, value
