"""Expectations, variances and probabilities: choose the way to each mean."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mdlsym.algebra.matrices.entrywise import LARGEST_DETERMINANT, EntrywiseReader, is_small
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.normal import collect, tidy
from mdlsym.budget import spend
from mdlsym.calculus.logarithms import with_split_logarithms
from mdlsym.calculus.moments import families
from mdlsym.calculus.moments.averaging import Averager
from mdlsym.calculus.moments.extremes import with_extremes
from mdlsym.calculus.moments.forms import with_weights, with_wishart_statistics
from mdlsym.calculus.moments.grams import as_wisharts
from mdlsym.calculus.moments.statistics import Rewritten, with_gaussian_statistics
from mdlsym.calculus.moments.tilting import tilted
from mdlsym.calculus.moments.totals import with_cumulants, with_totals
from mdlsym.calculus.quadratics import degree
from mdlsym.calculus.scopes import all_observed, ancestors, family_of, holds, observed
from mdlsym.calculus.working import Diverges, Working
from mdlsym.catalogue import LAWS
from mdlsym.catalogue.laws import GAUSSIAN
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, ZERO, add, make, mul, power, rebuild, sub, substitute
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.templates import about
from mdlsym.formula.tree import BINDERS, Node, contains, free_names, walk

_DEEPEST = 8
"""How often one formula may be rewritten on the way to its mean."""


def as_mean(node: Node) -> Node:
    """Write a probability as the mean of an indicator."""
    if node.op != "probability":
        return node
    return make("expectation", make("cases", ONE, node.args[0], ZERO))


def moment(node: Node, scope: Scope, working: Working) -> Node:
    """Evaluate an expectation, a variance, a covariance or a probability, with no condition."""
    node = as_mean(node)
    if node.op == "expectation":
        return mean(node.args[0], scope, working)

    def by_means(attempt: Working) -> Node:
        first, second = node.args[0], node.args[-1]
        product, *means = (
            mean(body, scope, attempt)
            for body in dict.fromkeys([mul(first, make("adjoint", second)), first, second])
        )
        return collect(sub(product, mul(means[0], make("adjoint", means[-1]))), scope)

    return working.first(partial(_directly, node, scope), by_means)


def quietly(body: Node, scope: Scope) -> Node:
    """Return a mean that exists without conditions, and keep no steps."""
    value = mean(body, scope, working := Working())
    if working.conditions:
        raise OutOfReach(f"E[{to_latex(body)}] needs {to_latex(working.conditions[0])}")
    return value


def mean(body: Node, scope: Scope, working: Working, depth: int = 0) -> Node:
    """Return the mean of a formula over all its random variables."""
    spend(1000)
    drawn = random_variables(body, scope)
    if not drawn:
        return body
    if depth > _DEEPEST:
        raise OutOfReach(f"E[{to_latex(body)}] is outside the calculus")
    ways = _Ways(body, scope, depth + 1)
    if ancestors(drawn, scope):
        return ways.by_levels(working)
    if families.families_in(body, scope):
        return working.first(
            ways.by_extremes, ways.by_totals, ways.as_arrays, ways.by_cumulants, ways.by_members
        )
    return working.first(
        partial(_directly, make("expectation", body), scope),
        ways.by_collecting,
        partial(ways.as_families, only_if_bound=True),
        ways.by_logarithms,
        ways.by_tilting,
        ways.by_statistics,
        partial(ways.as_families, only_if_bound=False),
        ways.by_terms,
        ways.one_at_a_time,
        ways.by_sympy,
    )


def _directly(node: Node, scope: Scope, working: Working) -> Node | None:
    """Average the normal form, which covers polynomials and functions of scalars."""
    drawn = random_variables(node, scope)
    if ancestors(drawn, scope) or any(variable.indices for variable in drawn):
        return None
    changed, scope = as_wisharts(node, scope)
    if changed != node:
        title = "A Gram matrix of Gaussian columns is a Wishart matrix"
        working.step(title, Node("eq", (node, changed)))
    if any(part.op == "det" and _is_small_polynomial(part, scope) for part in walk(changed)):
        changed = rebuild(changed, lambda arg: tidy(EntrywiseReader(scope).read(arg)))
    return tidy(Averager(Reader(scope), working).moment(changed))


def _is_small_polynomial(det: Node, scope: Scope) -> bool:
    """Tell whether to expand a determinant by entries. That of a Wishart has its own rules."""
    has_gaussians = any(family_of(v) in GAUSSIAN for v in random_variables(det, scope))
    return has_gaussians and is_small(det.args[0], LARGEST_DETERMINANT)


class _Ways:
    """Ways to reduce one mean to simpler ones. Each returns None where it does not apply."""

    def __init__(self, body: Node, scope: Scope, depth: int) -> None:
        self.body, self.scope, self.depth = body, scope, depth
        self.drawn = random_variables(body, scope)

    def _of(self, rewritten: Rewritten | None, working: Working) -> Node | None:
        return rewritten and mean(*rewritten, working, self.depth)

    def _given(self, names: set[str], working: Working) -> Node:
        """Average first with some variables held fixed, and then over them."""
        inner = working.aside()
        value = mean(self.body, observed(self.scope, names), inner, self.depth)
        inner.conditions = [self._on_average(condition, names) for condition in inner.conditions]
        if any(free_names(condition) & names for condition in inner.conditions):
            raise OutOfReach(
                f"E[{to_latex(self.body)}] may not exist for some {', '.join(sorted(names))}"
            )
        working.adopt(inner)
        return mean(value, self.scope, working, self.depth)

    def _on_average(self, condition: Node, names: set[str]) -> Node:
        """A polynomial >= 0 in Gaussian variables is almost surely positive if its mean is."""
        side, drawn = condition.args[0], random_variables(condition, self.scope)
        if condition.op != "gt" or condition.args[1] != ZERO or not degree(side, names):
            return condition
        is_gaussian = all(family_of(v) in GAUSSIAN for v in drawn) and not ancestors(
            drawn, self.scope
        )
        if not is_gaussian or not holds(make("ge", side, ZERO), all_observed(self.scope)):
            return condition
        return make("gt", quietly(side, self.scope), ZERO)

    def by_levels(self, working: Working) -> Node:
        """Apply the tower rule to laws with random parameters."""
        above = ancestors(self.drawn, self.scope)
        for leaf in (v for v in self.drawn if v.symbol.name not in above):
            assert leaf.law is not None
            x, law, record = leaf.symbol, leaf.law, LAWS[leaf.law.name]
            heavy = any(LAWS[family_of(self.scope.variables[n])].has_moment for n in above)
            if not heavy and all(degree(p, above) is not None for p in law.args):
                continue
            if record.standard and not x.shape:
                plain = make("law", *(about(law, p) for p in record.standard[1:]), value=law.name)
                if plain != law:  # so that a mean of zero hides no divergence
                    body = substitute(self.body, {x: about(law, record.standard[0], x=x)})
                    scope = self.scope.declaring(replace(leaf, law=plain))
                    return mean(body, scope, working, self.depth)
            if law.name in GAUSSIAN:
                self._check_spread(leaf, working)
        return self._given(above, working)

    def _check_spread(self, leaf: Variable, working: Working) -> None:
        assert leaf.law is not None
        order = degree(self.body, {leaf.symbol.name}) or 0
        size = power(make("trace", leaf.law.args[1]), (order + 1) // 2)
        mean(size, self.scope, inner := working.aside(), self.depth)
        working.assume(inner.conditions, self.scope)

    def by_extremes(self, working: Working) -> Node | None:
        return self._of(with_extremes(self.body, self.scope, quietly), working)

    def by_totals(self, working: Working) -> Node | None:
        return self._of(with_totals(self.body, self.scope, working), working)

    def by_cumulants(self, working: Working) -> Node | None:
        return self._of(with_cumulants(self.body, self.scope, quietly, working), working)

    def as_arrays(self, working: Working) -> Node | None:
        found = (families.as_one_gaussian(v, self.scope) for v in self.drawn if v.indices)
        if not (arrays := [array for array in found if array]):
            return None
        scope = self.scope.declaring(*arrays)
        return self._of((collect(self.body, scope), scope), working)

    def by_members(self, working: Working) -> Node:
        inner = working.aside()
        value = families.by_members(
            self.body, self.scope, partial(mean, working=inner, depth=self.depth)
        )
        if any(not free_names(c) <= self.scope.variables.keys() for c in inner.conditions):
            raise OutOfReach("whether the mean of each member exists is not known")
        working.adopt(replace(inner, lines=[]))
        title = "Average over the members, with a correction wherever indices coincide"
        working.step(title, make("eq", make("expectation", self.body), value))
        return value

    def by_collecting(self, working: Working) -> Node | None:
        """Let a sum over the columns of an array become a product, such as a Gram matrix."""
        if not contains(self.body, "sum") or contains(
            whole := collect(self.body, self.scope), "sum"
        ):
            return None
        return self._of((whole, self.scope), working)

    def as_families(self, working: Working, *, only_if_bound: bool) -> Node | None:
        scope = families.with_families(self.body, self.scope)
        if contains(self.body, *BINDERS) != only_if_bound or not families.families_in(
            self.body, scope
        ):
            return None
        ways = _Ways(self.body, scope, self.depth)
        return working.first(ways.by_extremes, ways.by_cumulants, ways.by_members)

    def by_logarithms(self, working: Working) -> Node | None:
        split = with_split_logarithms(self.body, observed(self.scope, free_names(self.body)))
        return self._of((split, self.scope) if split != self.body else None, working)

    def by_tilting(self, working: Working) -> Node | None:
        node, scope = as_wisharts(self.body, self.scope)
        if (terms := tilted(node, scope, working)) is None:
            return None
        if any(random_variables(constant, scope) for constant, _, _ in terms):
            return None
        return add(*(mul(c, mean(rest, s, working, self.depth)) for c, rest, s in terms))

    def by_statistics(self, working: Working) -> Node | None:
        body, scope = as_wisharts(self.body, self.scope)
        found = with_wishart_statistics(body, scope, working) or with_weights(body, scope, working)
        return self._of(
            found or with_gaussian_statistics(self.body, self.scope, quietly, working), working
        )

    def by_terms(self, working: Working) -> Node | None:
        """Average each term on its own. Their conditions may then be more than the sum needs."""
        whole = self.body if self.body.op == "add" else collect(self.body, self.scope)
        if whole.op != "add":
            return None
        inner = working.aside()
        try:
            values = [mean(term, self.scope, inner, self.depth) for term in whole.args]
        except Diverges:
            return None
        working.assume(inner.conditions, self.scope)
        working.adopt(inner)
        return add(*values)

    def one_at_a_time(self, working: Working) -> Node | None:
        """Average over one array with all else held fixed, as over an interferer's channel."""
        names = {variable.symbol.name for variable in self.drawn}
        wide = (v.symbol.name for v in self.drawn if v.symbol.shape or v.field == "complex")
        ways = [partial(self._given, names - {name}) for name in wide if len(names) > 1]
        return working.first(*ways) if ways else None

    def by_sympy(self, working: Working) -> Node | None:
        if working.strict or self.body.shape or self.drawn[1:] or self.drawn[0].symbol.shape:
            return None
        from mdlsym.calculus.moments.scalars import proposed_mean

        return proposed_mean(self.body, self.drawn[0], self.scope, working)
