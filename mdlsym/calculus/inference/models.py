"""Find the law of an observation from the declared model."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mdlsym.algebra.normal import collect, vanishes
from mdlsym.calculus.derivatives.gradients import differentiate
from mdlsym.calculus.logarithms import log_of_positives
from mdlsym.calculus.moments import families
from mdlsym.calculus.moments.means import quietly
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scopes import ancestors, drawn_from, family_of, inside, observed
from mdlsym.calculus.shortening import simplified
from mdlsym.calculus.working import Working
from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import (
    ONE,
    ZERO,
    add,
    div,
    make,
    mul,
    power,
    sizes,
    sub,
    substitute,
    zero_like,
)
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, random_variables
from mdlsym.formula.templates import density
from mdlsym.formula.tree import Node, Op, free_names


@dataclass(frozen=True)
class Observation:
    """An observation, as ``shift + gain`` times a variable that has this law.

    For a family, ``value`` is one member, and ``ranges`` gives each index and its two ends.
    """

    value: Node
    law: Node
    scope: Scope
    ranges: families.Ranges = ()
    shift: Node = ZERO
    gain: Node = ONE

    def density(self, at: Node) -> Node:
        """Return the density of one member, inside its support."""
        is_plain = (self.shift, self.gain) == (ZERO, ONE)
        found = density(self.law, at if is_plain else div(sub(at, self.shift), self.gain))
        if found is None:
            raise OutOfReach(f"the density of {to_latex(self.law)} is not known")
        if self.gain == ONE:
            return found
        parts = 1 + (LAWS[self.law.name].values == "complex")
        return div(found, power(make("abs", self.gain), parts))

    def log_likelihood(self, at: Node) -> Node:
        """Return the logarithm of the joint density, where ``at`` stands for one member."""
        return self.total(log_of_positives(self.density(at)))

    def total(self, term: Node, op: Op = "sum") -> Node:
        for span in self.ranges:
            term = make(op, term, *span)
        return term


def model_of(data: Node, scope: Scope) -> Observation:
    """Describe a random variable, a family, or an affine function of either.

    The law's parameters may still be random.
    """
    declared = scope.variables.get(data.name) if data.op == "symbol" else None
    if declared and declared.law and not declared.indices:
        return Observation(data, declared.law, scope)
    if declared and declared.law:
        counts = zip(declared.indices, families.lengths(declared), strict=True)
        ranges = tuple((index, ONE, count) for index, count in counts)
        for span in ranges:
            scope = inside(make("sum", ZERO, *span), scope)[2]
        return Observation(families.own_member(declared), declared.law, scope, ranges)
    if data.op == "array":
        return _of_members(data, scope)
    if data.op in ("entry", "column") and data.args[0].op == "symbol":
        whole = scope.variables[data.args[0].name]
        if whole.indices and families.own_member(whole).op == data.op:
            return Observation(data, families.law_at(whole, data.args[1:]), scope)
    drawn = random_variables(data, scope)
    if not drawn:
        raise OutOfReach(f"{to_latex(data)} has no law; declare one, such as y ~ N(0, 1)")
    if degree(data, {v.symbol.name for v in drawn}) == 1:
        if all(family_of(variable) in GAUSSIAN for variable in drawn):
            return Observation(
                data, gaussian_law(data, observed(scope, ancestors(drawn, scope))), scope
            )
        (w,) = drawn if len(drawn) == 1 else (None,)
        if w and w.law and w.field != "integer" and not (data.shape or w.symbol.shape):
            gain = differentiate(data, w.symbol, observed(scope, [w.symbol.name]))
            shift = collect(substitute(data, {w.symbol: ZERO}), scope)
            is_alike = w.field == "complex" or vanishes(make("im", data), scope)
            if is_alike and vanishes(sub(data, add(shift, mul(gain, w.symbol))), scope):
                return Observation(data, w.law, scope, shift=shift, gain=gain)
    raise OutOfReach(f"the law of {to_latex(data)} is not known")


def _of_members(data: Node, scope: Scope) -> Observation:
    """Describe a defined family, each of whose members has its own noise."""
    body, index, inner = inside(data, families.with_families(data, scope))
    noises, table = {f.symbol: f for f in families.families_in(body, inner)}, {}
    members = families.members_in(body, noises)
    for own in members:
        place, *others = families.indices_of(own)
        if not others and index.name not in free_names(collect(sub(place, index), inner)):
            law = families.law_at(noises[own.args[0]], [place])
            table[own], inner = drawn_from(law, "uvwz", inner, *own.shape)
    plain = substitute(body, table)
    is_shared = {v.symbol for v in random_variables(plain, inner)} != set(table.values())
    if is_shared or len(members) > len(noises):
        raise OutOfReach(f"the members of {to_latex(data)} are not independent")
    low, high = data.args[2:]
    return replace(model_of(plain, inner), value=body, ranges=((index, low, high),))


def marginal_model(data: Node, scope: Scope) -> Observation:
    """Describe an observation by a law whose parameters are fixed."""

    def as_given(_: Working) -> Observation:
        model = model_of(data, scope)
        if random_variables(model.law, model.scope) or ancestors(
            random_variables(data, scope), scope
        ):
            raise OutOfReach(f"the law of {to_latex(data)} has random parameters")
        return model

    def as_one_gaussian(_: Working) -> Observation | None:
        if (found := flattened([data], scope)) is None:
            return None
        flat, inner = collect(substitute(data, found[0]), found[1]), found[1]
        if degree(flat, {v.symbol.name for v in random_variables(flat, inner)}) != 1:
            return None
        return Observation(data, gaussian_law(flat, inner), scope)

    return Working().first(as_given, as_one_gaussian)


def covariance(a: Node, b: Node, scope: Scope, mark: Op = "adjoint") -> Node:
    means = [quietly(x, scope) for x in (a, b)]
    product = mul(sub(a, means[0]), make(mark, sub(b, means[1])))
    return collect(quietly(product, scope), scope)


def gaussian_law(data: Node, scope: Scope) -> Node:
    """Return the law of a column or scalar that is affine in Gaussian variables."""
    if sizes(data)[1] != ONE:
        raise OutOfReach(f"the law of the matrix {to_latex(data)} is not known")
    centre = simplified(quietly(data, scope), scope)
    spread = simplified(covariance(data, data, scope), scope)
    pseudo = simplified(covariance(data, data, scope, "transpose"), scope)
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
        scope = scope.declaring(whole)
    return table, scope
