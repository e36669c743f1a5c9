"""Find the law of an observation from the declared model."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.logarithms import log_of_positives
from mdlsym.calculus.moments import families
from mdlsym.calculus.moments.means import quietly
from mdlsym.calculus.quadratics import degree, zero_like
from mdlsym.calculus.scopes import (
    GAUSSIAN,
    ancestors,
    declaring,
    family_of,
    fresh,
    inside,
    observed,
    random_variables,
)
from mdlsym.calculus.shortening import simplified
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, ZERO, add, div, make, mul, sizes, sub, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable
from mdlsym.formula.templates import density
from mdlsym.formula.tree import Node, free_names


@dataclass(frozen=True)
class Model:
    """An observation, as ``shift + gain`` times a variable that has this law.

    For a family, ``value`` is one member, and ``ranges`` gives each index and its last value.
    """

    value: Node
    law: Node
    scope: Scope
    ranges: tuple[tuple[Node, Node], ...] = ()
    shift: Node = ZERO
    gain: Node = ONE

    def density(self, at: Node) -> Node:
        """Return the density of one member, inside its support."""
        is_plain = (self.shift, self.gain) == (ZERO, ONE)
        found = density(self.law, at if is_plain else div(sub(at, self.shift), self.gain))
        if found is None:
            raise OutOfReach(f"the density of {to_latex(self.law)} is not known")
        return found if self.gain == ONE else div(found, make("abs", self.gain))

    def log_likelihood(self, at: Node) -> Node:
        """Return the logarithm of the joint density, where ``at`` stands for one member."""
        return self.total(log_of_positives(self.density(at)))

    def total(self, term: Node) -> Node:
        for index, count in self.ranges:
            term = make("sum", term, index, ONE, count)
        return term


def model_of(data: Node, scope: Scope) -> Model:
    """Describe a random variable, a family, or an affine function of either.

    The law's parameters may still be random.
    """
    declared = scope.variables.get(data.name) if data.op == "symbol" else None
    if declared and declared.law and not declared.indices:
        return Model(data, declared.law, scope)
    if declared and declared.law:
        ranges = tuple(zip(declared.indices, families.lengths(declared), strict=True))
        for index, count in ranges:
            scope = inside(make("sum", ZERO, index, ONE, count), scope)[2]
        return Model(families.own_member(declared), declared.law, scope, ranges)
    if data.op == "array" and data.args[2] == ONE:
        return _of_members(data, scope)
    if data.op in ("entry", "column") and data.args[0].op == "symbol":
        whole = scope.variables[data.args[0].name]
        if whole.indices and families.own_member(whole).op == data.op:
            return Model(data, families.law_at(whole, data.args[1:]), scope)
    drawn = random_variables(data, scope)
    if not drawn:
        raise OutOfReach(f"{to_latex(data)} has no law; declare one, such as y ~ N(0, 1)")
    if degree(data, {v.symbol.name for v in drawn}) == 1:
        if all(family_of(variable) in GAUSSIAN for variable in drawn):
            return Model(data, gaussian_law(data, observed(scope, ancestors(drawn, scope))), scope)
        (w,) = drawn if len(drawn) == 1 else (None,)
        if w and w.law and w.field == "real" and not (data.shape or w.symbol.shape):
            gain = differentiate(data, w.symbol, observed(scope, [w.symbol.name]))
            shift = collect(substitute(data, {w.symbol: ZERO}), scope)
            if vanishes(make("im", add(gain, mul(w.symbol, shift))), scope):
                return Model(data, w.law, scope, shift=shift, gain=gain)
    raise OutOfReach(f"the law of {to_latex(data)} is not known")


def _of_members(data: Node, scope: Scope) -> Model:
    """Describe a defined family, each of whose members has its own noise."""
    body, index, inner = inside(data, scope)
    table = {}
    for family in families.families_in(body, scope):
        own = substitute(families.own_member(family), {family.indices[0]: index})
        table[own] = x = fresh(inner, "uvwz", *own.shape)
        inner = declaring(inner, Variable(x, family.field, law=families.law_at(family, [index])))
    plain = substitute(body, table)
    if {v.symbol for v in random_variables(plain, inner)} != set(table.values()):
        raise OutOfReach(f"the members of {to_latex(data)} are not independent")
    return replace(model_of(plain, inner), value=body, ranges=((index, data.args[3]),))


def covariance(a: Node, b: Node, scope: Scope, mark: str = "adjoint") -> Node:
    means = [quietly(x, scope) for x in (a, b)]
    product = mul(sub(a, means[0]), make(mark, sub(b, means[1])))
    return collect(quietly(product, scope), scope)


def gaussian_law(data: Node, scope: Scope) -> Node:
    """Return the law of a column or scalar that is affine in Gaussian variables."""
    if sizes(data)[1] != ONE:
        raise OutOfReach(f"the law of the matrix {to_latex(data)} is not known")
    centre = simplified(quietly(data, scope), scope)
    spread, pseudo = (
        simplified(covariance(data, data, scope, mark), scope) for mark in ("adjoint", "transpose")
    )
    if vanishes(make("im", data), scope):
        return make("law", centre, spread, value="N")
    return make("law", centre, spread, *[pseudo] * (pseudo != zero_like(pseudo)), value="CN")


def flattened(nodes: list[Node], scope: Scope) -> tuple[dict[Node, Node], Scope] | None:
    """Write each Gaussian whose mean is random as that mean plus independent noise.

    Return None unless the nodes then depend on Gaussians of fixed laws alone.
    """
    drawn = [v for node in nodes for v in random_variables(node, scope)]
    names = {v.symbol.name for v in drawn} | ancestors(drawn, scope)
    table: dict[Node, Node] = {}
    involved = [scope.variables[name] for name in scope.variables if name in names]
    for variable in sorted(involved, key=lambda v: len(ancestors([v], scope))):
        whole = families.as_one_gaussian(variable, scope) if variable.indices else variable
        if whole is None or whole.law is None or family_of(whole) not in GAUSSIAN:
            return None
        (centre, *spread), x = whole.law.args, whole.symbol
        if any(free_names(s) & names for s in spread) or degree(centre, names) not in (0, 1):
            return None
        if free_names(centre) & names:
            table[x] = add(substitute(centre, table), x)
            whole = replace(whole, law=make("law", zero_like(x), *spread, value=whole.law.name))
        scope = declaring(scope, whole)
    return table, scope
