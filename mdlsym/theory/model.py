"""What each name of a step is taken to be, where the document does not say."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import MOMENTS, Node, contains, walk
from mdlsym.theory.names import (
    RUNNING,
    arguments,
    free_set,
    indices,
    is_average,
    is_chance,
    is_gaussian,
    is_name,
    light,
    names,
    stem,
)
from mdlsym.theory.premises import Premise, constant, reach
from mdlsym.theory.traits import Traits

_UNDECLARED = Traits()


@dataclass(frozen=True)
class Model:
    """The formulas of a step, with the premises that are in use and all that is declared."""

    formulas: tuple[Node, ...]
    premises: tuple[Premise, ...]
    traits: Mapping[str, Traits]
    bounds: tuple[Node, ...] = ()
    guesses: Mapping[str, int] = field(default_factory=dict)
    """The number of indices of light, undeclared names."""
    is_complex: bool = False
    conventions: Mapping[str, str] = field(default_factory=dict)
    _kinds: dict[str, int] = field(default_factory=dict, compare=False)

    @cached_property
    def rules(self) -> dict[str, list[Premise]]:
        """The premises by the name, or the operation, that they give a value to."""
        rules: dict[str, list[Premise]] = {}
        for premise in self.premises:
            key = premise.head if isinstance(premise.head, str) else f"<{premise.left.op}>"
            rules.setdefault(key, []).append(premise)
        return rules

    @cached_property
    def told(self) -> dict[str, list[Premise]]:
        """The premises by the name whose moment or magnitude they give."""
        told: dict[str, list[Premise]] = {}
        for premise in self.premises:
            if premise.about:
                told.setdefault(premise.about.name, []).append(premise)
        return told

    def law_of(self, name: str) -> list[Node]:
        """Return a name's law, or else the moments that it is said to have."""
        law = self.traits_of(name).law
        return [law] if law else [p.right for p in self.told.get(name, ()) if p.moment]

    @cached_property
    def covariances(self) -> set[str]:
        """The names that a law or a moment takes as a covariance."""
        laws = (self.traits_of(name).law for name in self.names)
        found = [law.args[1] for law in laws if law and law.name in GAUSSIAN]
        found += (p.right for p in self.premises if p.moment not in (None, "mean"))
        found += (arguments(part)[2] for part in self.parts if is_gaussian(part))
        bases = (node.args[0] if node.op == "pow" else node for node in found)
        return {term.name for node in bases for term in last_factors(node) if is_name(term)}

    @cached_property
    def parts(self) -> list[Node]:
        trees = [*self.formulas, *(premise.right for premise in self.premises)]
        used = names(*trees)
        trees += [t.law for name in sorted(used) if (t := self.traits_of(name)).law]
        return [part for tree in trees for part in walk(tree)]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.parts if is_name(part)))

    def traits_of(self, name: str) -> Traits:
        """A name takes the traits of its family, and the user's plain names serve bold ones."""
        if name in self.traits:
            return self.traits[name]
        plain = self.traits.get(light(name))
        return plain if plain and plain.is_users and plain.kind != 0 else _UNDECLARED

    def kind(self, name: str) -> int:
        """Return the number of indices: 0 for a scalar, 1 for a vector and 2 for a matrix."""
        if name not in self._kinds:
            declared, guess = self.traits_of(name).kind, self.guesses.get(name, font_kind(name))
            self._kinds[name] = guess if declared is None else declared
        return self._kinds[name]

    @cached_property
    def arrays(self) -> dict[str, str]:
        """The vectors and matrices by their light names, for their entries to find them."""
        return {light(name): name for name in self.names if self.kind(name) and "@" not in name}

    @cached_property
    def holders(self) -> dict[str, str]:
        """The arrays by the names of their entries."""
        return {part.name: array.name for part in self.parts if (array := self.holder(part))}

    def holder(self, node: Node) -> Node | None:
        """Return the vector or matrix that a light letter with indices is an entry of."""
        if node.op != "apply" or not self.arrays:
            return None
        letter, count = stem(node.name), len(node.args)
        is_entry = node.name == f"{letter}_{','.join('@' * count)}" and "bold" not in letter
        array = self.arrays.get(letter) or self.arrays.get(letter.capitalize())
        fits = is_entry and array and self.kind(array) == count and not self.kind(node.name)
        return Node("symbol", value=array) if fits else None

    @cached_property
    def dimensions(self) -> list[str]:
        declared = (size for name in self.names for size in self.traits_of(name).sizes or ())
        stated = (size for part in self.parts if part.op == "identity" for size in part.args)
        return _symbols([*declared, *stated])

    @cached_property
    def counts(self) -> list[str]:
        """The dimensions, then the other whole numbers that are not indices."""
        ends = (
            end for p in self.parts if p.op in ("sum", "product", "array") for end in p.args[2:]
        )
        counted = (p.args[-1] for p in self.parts if p.op in ("factorial", "binomial"))
        declared = [name for name in self.names if self.traits_of(name).field == "integer"]
        declared += _symbols(self.ranges.get("", ()))
        found = dict.fromkeys([*self.dimensions, *_symbols([*ends, *counted]), *declared])
        return [name for name in found if name not in self.indices or name in self.dimensions]

    @cached_property
    def tallies(self) -> set[str]:
        """The families of whole numbers, such as the n_i at which an inner sum ends."""
        ends = (end for p in self.parts if p.op in ("sum", "product") for end in p.args[2:])
        found = {part.name for end in ends for part in walk(end) if indices(part)}
        return found - self.random

    @cached_property
    def ranges(self) -> dict[str, tuple[Node, ...]]:
        """The ends that explicit sums give to each index, and under '' those that all share."""
        sums = [p for p in self.parts if p.op in ("sum", "product") and p.args[2].op == "number"]
        sums = [p for p in sums if (end := names(p.args[3])) and end.isdisjoint(self.indices)]
        found = {part.args[1].name: part.args[2:] for part in reversed(sums)}
        open_sums = (p for p in self.parts if p.op == "functional" and "@" in p.name)
        if not found and any(part.args[1].value in RUNNING for part in open_sums):
            sizes = (name for name in "nNmMKT" if name in self.names and name not in self.indices)
            size = next(sizes, None)
            return {"": (ONE, Node("symbol", value=size))} if size else {}
        return found | ({"": sums[0].args[2:]} if len(set(found.values())) == 1 else {})

    @cached_property
    def indices(self) -> list[str]:
        """The free symbols that pick a member of a family or an entry of an array."""
        places = (i for p in self.parts for i in (p.args[1:] if p.op == "entry" else indices(p)))
        ends = {e for p in self.parts if p.op in ("sum", "product") for e in _symbols(p.args[3:])}
        varied = {part.args[1].value for part in self.parts if part.op == "derivative"}
        return [name for name in _symbols(places) if name not in ends | varied]

    @cached_property
    def complex(self) -> set[str]:
        """The names under a conjugate or a modulus, and all arrays, if anything is complex."""
        marks = ("conj", "re", "im", "adjoint", "arg")
        if not (self.is_complex or any(part.op in marks[:3] for part in self.parts)):
            return set()
        marked = (part.args[0] for part in self.parts if part.op in (*marks, "abs"))
        direct = {term.name for node in marked for term in last_factors(node) if is_name(term)}
        return direct | {name for name in self.names if self.kind(name)}

    @cached_property
    def intervals(self) -> set[tuple[Node, ...]]:
        return {part.args[2:] for part in self.parts if part.op == "integral"}

    @cached_property
    def flipped(self) -> set[str]:
        """The matrices that are transposed."""
        bases = (part.args[0] for part in self.parts if part.op in ("transpose", "adjoint"))
        return {base.name for base in bases if is_name(base) and self.kind(base.name) == 2}

    @cached_property
    def random(self) -> set[str]:
        """The names that have a law, and those that stand only inside moments."""
        inside: set[str] = set()
        outside: set[str] = set()
        seen: set[tuple[Premise, int]] = set()

        def lawful(used: set[str]) -> set[str]:
            return {name for name in self.reach(used) if self.law_of(name)}

        def visit(node: Node, averaged: int) -> None:
            """``averaged`` counts the moments around a node, up to two."""
            if node.op == "given" and averaged == 1:
                outside.update(names(*node.args[1:]))
            if is_name(node):
                (inside if averaged else outside).add(node.name)
                outside.update(names(*indices(node)))
            rules = self.rules.get(node.name if is_name(node) else f"<{node.op}>", ())
            for premise in rules:
                if (premise, averaged) not in seen:
                    seen.add((premise, averaged))
                    visit(premise.right, averaged)
            passes = bool(arguments(node)) and any(contains(p.right, *MOMENTS) for p in rules)
            for k, arg in enumerate(node.args):
                is_passed = passes and k >= len(indices(node))
                if not is_passed or lawful(free_set(arg)):
                    visit(arg, min(averaged + (is_passed or is_average(node)), 2))

        for formula in self.formulas:
            is_law = formula.op == "profile" and formula.args[0] is not formula.args[1]
            visit(formula.args[0] if is_law else formula, 0)
        drawn = lawful(inside) & inside
        parameters = names(*(law for name in drawn for law in self.law_of(name)))
        fixed = outside | parameters | {*self.counts, *self.indices}
        if drawn or self.compares_events:  # what has no law is random only if it looks so
            fixed |= {name for name in inside if stem(light(name))[0] not in "xyzwvusXYZ"}
        random = drawn | (inside - fixed)
        for part in (part for part in self.parts if part.op in MOMENTS):
            first = part.args[0].args[0] if part.args[0].op == "given" else part.args[0]
            if not (reached := self.reach(free_set(first))) & random:  # it averages over something
                latin = (name for name in reached if len(stem(light(name))) == 1)
                random |= set(latin) - {*self.counts, *self.indices, *self.rules}
        return random

    @cached_property
    def moving(self) -> dict[str, tuple[Node, ...]]:
        """The names that are differentiated by a variable on which nothing says they depend."""
        moving: dict[str, dict[Node, None]] = {}
        slopes = [part.args for part in self.parts if part.op == "derivative"]
        variables = names(*(variable for _, variable in slopes))
        for body, variable in slopes:
            inner = self.reach(free_set(body))
            own = self.reach(names(_root(variable))) - {*self.indices}
            if {stem(light(name)) for name in own}.isdisjoint(stem(light(n)) for n in inner):
                others = (b for b, v in slopes if v == variable and is_name(b) and b != body)
                if shown := inner & self.reach({other.name for other in others}):
                    inner = free_set(body) | shown  # what a definition hides is otherwise steady
                for name in sorted(inner - {*self.counts, *self.indices} - self.rules.keys()):
                    if name not in variables or body.value == name:
                        moving.setdefault(name, {})[variable] = None
        steady = [
            {v: None for v in found if _root(v).value not in moving} for found in moving.values()
        ]
        return dict(zip(moving, map(tuple, steady), strict=True))

    def reach(self, used: set[str]) -> set[str]:
        return reach(used, self.premises)

    @cached_property
    def relevant_bounds(self) -> list[Node]:
        """Those on its own names, but for a name that the text has bounded in opposite ways."""
        known = {name for name in self.names if (ends := self._ends(name))[0] <= ends[1]}
        return [bound for bound in self.bounds if free_set(bound) <= known]

    def ends(self, name: str) -> tuple[float, float]:
        """Return the numbers between which the bounds keep a name."""
        low, high = self._ends(name)
        return (low, high) if low < high else (-inf, inf)

    def _ends(self, name: str) -> tuple[float, float]:
        low, high = -inf, inf
        for bound in self.bounds:
            if bound.op in ("lt", "le", "gt", "ge"):
                less, more = bound.args if bound.op in ("lt", "le") else bound.args[::-1]
                if is_name(more) and more.name == name and (end := _number(less)) is not None:
                    low = max(low, end)
                if is_name(less) and less.name == name and (end := _number(more)) is not None:
                    high = min(high, end)
        return (low, high) if low != high else (inf, -inf)

    @cached_property
    def compares_events(self) -> bool:
        """Whether both sides are probabilities, which are equal under any law if the events are."""
        return all(is_chance(side) and len(arguments(side)) == 1 for side in self.formulas)

    @cached_property
    def is_averaged(self) -> bool:
        return any(map(is_average, self.parts))

    @cached_property
    def takes_independence(self) -> bool:
        """Whether it has several variables whose laws were read, but not their independence."""
        drawn = {part for part in self.parts if is_name(part) and part.name in self.random}
        read = [t for name in drawn if (t := self.traits_of(name.name)).law and not t.is_users]
        is_said = all(re.search(r"independent|i\.?i\.?d|white", traits.source) for traits in read)
        return not is_said and (len(drawn) > 1 or self.has("sum"))

    def has(self, *ops: str) -> bool:
        return any(part.op in ops for part in self.parts)


def font_kind(name: str) -> int:
    return 0 if "bold" not in stem(name) else 2 if name[0].isupper() else 1


def _number(node: Node) -> float | None:
    found = node if node.op == "number" else constant(node)
    return float(found.fraction) if found else None


def _root(node: Node) -> Node:
    return node if is_name(node) or not node.args else _root(node.args[0])


def _symbols(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(p.name for node in nodes for p in walk(node) if p.op == "symbol"))


def last_factors(node: Node) -> Iterator[Node]:
    """Yield the last factor of each term."""
    if node.op == "add":
        yield from (last for term in node.args for last in last_factors(term))
    elif node.op == "mul":
        yield from last_factors(node.args[-1])
    elif node.op in ("sum", "functional", "expectation", "div", "given", "conj"):
        yield from last_factors(node.args[0])
    else:
        yield node
