"""Judge an O() claim at one point, by its remainder over its gauge on the way to the limit."""

from collections.abc import Iterator
from functools import partial

from flint import acb, arb, fmpq

from mdlsym.catalogue.values import Undefined, Unknown
from mdlsym.checks.search.outcomes import Outcome
from mdlsym.formula import build
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, Node, free_names, walk
from mdlsym.numeric.binders import limits
from mdlsym.numeric.binders.approach import Ways
from mdlsym.numeric.context import Context, attempt
from mdlsym.numeric.evaluate import evaluator


class Remainder:
    """An O() claim, compiled."""

    def __init__(self, relation: Node, scope: Scope) -> None:
        if relation.op not in ("eq", "approx"):
            raise Unknown("O() is judged in equations only")
        tail = next(node for node in walk(relation) if node.op == "order")
        ratio, compile_ = remainder_ratio(relation), partial(evaluator, scope=scope)
        self.ratio, self.remainder = compile_(ratio), compile_(ratio.args[0])
        self.ways = Ways(tail, ratio, compile_, scope)
        self.last_terms = list(map(compile_, _last_terms(ratio, self.ways.name)))

    def __call__(self, context: Context) -> Outcome:
        ways, failure = self.ways, "the remainder is not of this order"
        if ways.meets_poles(self.ratio, context):
            return Outcome("fails", f"{failure}: over its gauge it has poles all the way")
        paths = (ways.paths(f, context) for f in (self.ratio, self.remainder, *self.last_terms))
        for ratio, remainder, *terms in zip(*paths, strict=True):
            try:
                bounded, shown = limits.is_bounded(
                    ratio, terms, whole=ways.whole, enclosed=ways.enclosed
                )
            except Undefined as error:
                rest = attempt(remainder, fmpq(2**60 + 1))
                if isinstance(rest, Undefined) or acb(rest).contains(0):
                    raise Unknown(f"near the limit, {error}") from None
                return Outcome("fails", f"{failure}: the gauge is zero, and the remainder is not")
            if not bounded:
                name = ways.name
                nearness = f"|{name}|" if ways.direction else f"1/|{name} - its limit|"
                steps = (
                    f"{_roughly(size)} at {nearness} = 2^{_roughly(e)}" for e, size in shown[-3:]
                )
                return Outcome(
                    "fails", f"{failure}: over its gauge it grows, being {', '.join(steps)}"
                )
        return Outcome("holds")


def remainder_ratio(relation: Node) -> Node:
    """Return the remainder over its gauge, which O() claims to be bounded and o() to vanish."""
    tails = [node for node in walk(relation) if node.op in ("order", "little_o")]
    gap = build.sub(*relation.args)

    def with_gauge(chosen: Node | None) -> Node:
        def filler(tail: Node) -> Node:
            size = build.make("norm", tail.args[0], value="fro") if tail == chosen else build.ZERO
            return build.mul(size, build.make("ones", *tail.shape)) if tail.shape else size

        return build.substitute(gap, {tail: filler(tail) for tail in tails})

    remainder = with_gauge(None)
    effects = (build.make("norm", build.sub(with_gauge(t), remainder), value="fro") for t in tails)
    return build.div(build.make("norm", remainder, value="fro"), build.add(*effects))


def _last_terms(node: Node, name: str) -> Iterator[Node]:
    """Yield the last term of each sum that grows longer with a variable."""
    if node.op in ("sum", "product") and name in free_names(node.args[3]):
        last = build.substitute(node.args[0], {node.args[1]: node.args[3]})
        yield from list(_last_terms(last, name)) or [last]
    elif node.op not in BINDERS:
        yield from (term for arg in node.args for term in _last_terms(arg, name))


def _roughly(size: arb) -> str:
    return f"{float(size):.3g}" if size < 1e300 else f"10^{float(size.log_base(10)):.3g}"
