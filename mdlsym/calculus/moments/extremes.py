"""The largest and the least member of a family, as in selection combining."""

from __future__ import annotations

from mdlsym.algebra.normal import collect
from mdlsym.calculus.moments.families import families_in, indices_of, law_at, members_in
from mdlsym.calculus.moments.statistics import Mean, Rewritten
from mdlsym.calculus.scopes import all_observed, assuming, drawn_from, fresh, holds
from mdlsym.catalogue import LAWS
from mdlsym.formula.build import ONE, ZERO, add, make, mul, power, sub, substitute
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import WHOLE_VALUED, Node, Op, contains, free_names, walk


def is_over_members(node: Node) -> bool:
    """Tell whether a node is the largest or the least of finitely many values, by their index."""
    if node.op not in ("maximum", "minimum") or len(node.args) != 5:
        return False
    index, (low, high) = node.args[1], _ends(node)
    ranged = make("le", index, high), make("eq", make("floor", index), index)
    starts = make("ge", index, low), make("le", low, index)
    return node.args[2] in starts and node.args[3:] == ranged


def with_extremes(body: Node, scope: Scope, mean: Mean) -> Rewritten | None:
    """Rid a formula of the largest or the least of some independent members."""
    if (extreme := next(filter(is_over_members, walk(body)), None)) is None:
        return None
    return _as_a_product(body, extreme, scope) or _by_one_member(body, extreme, scope, mean)


def _ends(extreme: Node) -> tuple[Node, Node]:
    first, last = extreme.args[2:4]
    return first.args[first.op == "ge"], last.args[1]


def _as_a_product(body: Node, extreme: Node, scope: Scope) -> Rewritten | None:
    """The largest is below a level if each one is."""
    if body.op != "cases" or body.args[::2] != (ONE, ZERO) or extreme not in body.args[1].args:
        return None
    (term, index), test = extreme.args[:2], body.args[1]
    is_first = test.args[0] == extreme
    if test.op not in ("lt", "le", "gt", "ge") or random_variables(test.args[is_first], scope):
        return None
    each = make("cases", ONE, substitute(test, {extreme: term}), ZERO)
    if ((test.op in ("lt", "le")) == is_first) == (extreme.op == "maximum"):
        return make("product", each, index, *_ends(extreme)), scope
    return sub(ONE, make("product", sub(ONE, each), index, *_ends(extreme))), scope


def _by_one_member(body: Node, extreme: Node, scope: Scope, mean: Mean) -> Rewritten | None:
    """For K members with one continuous distribution F, E f(max) = E f(x) K F(x)^(K - 1)."""
    (term, index), (low, high) = extreme.args[:2], _ends(extreme)
    families = {family.symbol: family for family in families_in(term, scope)}
    table, level = {}, fresh(scope, "tuvw")
    scope = scope.declaring(Variable(level))
    for member in members_in(term, families):
        law = law_at(families[member.args[0]], indices_of(member))
        table[member], scope = drawn_from(law, "uvwz", scope, *member.shape)
        is_alike = indices_of(member) == (index,) and index.name not in free_names(law)
        if not is_alike or LAWS[law.name].values == "integer":
            return None
    one = substitute(term, table)
    rest = substitute(body, {extreme: one})
    others = {v.symbol for v in random_variables(one, scope)} - set(table.values())
    has_ties = contains(one, "cases", "sign", "min", "max", *WHOLE_VALUED)
    if others or has_ties or index.name in free_names(one) or families.keys() & set(walk(rest)):
        return None
    known = all_observed(scope)
    ends: dict[Op, Node] = {"gt": ZERO, "lt": ONE}
    bounds = [make(op, level, end) for op, end in ends.items() if holds(make(op, one, end), known)]
    beaten = make("cases", ONE, make("lt" if extreme.op == "maximum" else "gt", one, level), ZERO)
    share = substitute(mean(beaten, assuming(scope, *bounds)), {level: one})
    return mul(rest, add(sub(high, low), ONE), power(share, collect(sub(high, low), scope))), scope
