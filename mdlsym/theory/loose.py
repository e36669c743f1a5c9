"""Let a bound, an approximation or a proportion serve the later steps of its own kind."""

from collections.abc import Iterator

from mdlsym.formula import build
from mdlsym.formula.tree import Node, contains
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import RUNNING, free_set, is_name, law_called
from mdlsym.theory.premises import Premise

_RISING, _FALLING = frozenset({"lt", "le"}), frozenset({"gt", "ge"})
_APPROXIMATE, _PROPORTIONAL = frozenset({"approx", "follows"}), frozenset({"propto"})
_EXACT = {"eq", "define", "defined"}
_NONNEGATIVE = ("norm", "abs", "sqrt", "variance")


def loose_premises(chain: Chain, source: str) -> Iterator[Premise]:
    """Relate a chain's first side to its last."""
    first, last, ops = chain.trees[0], chain.trees[-1], set(chain.ops) - _EXACT
    is_vague = any(
        contains(side, "order", "little_o") or side.op == "atom" for side in (first, last)
    )
    if not ops or is_vague or law_called(last) or chain.cue.disowns or chain.role == "skip":
        return
    if ops <= _RISING or ops <= _FALLING:
        less, more = (first, last) if ops <= _RISING else (last, first)
        for left, right in _with_slack(less, more, chain.place):
            yield Premise(left, right, source, chain.place, [], serves=_RISING | _FALLING)
    scaled = Node("mul", (Node("atom", value=f"constant {chain.place}"), last))
    for kind, value in ((_APPROXIMATE, last), (_PROPORTIONAL, scaled)):
        if ops <= kind and free_set(first):
            yield Premise(first, value, source, chain.place, [], serves=kind)


def _with_slack(less: Node, more: Node, place: int) -> Iterator[tuple[Node, Node]]:
    """Give one side any value that the other allows. The slack is often next to nothing."""
    members = sorted(free_set(less, more) & RUNNING)
    free = Node("atom", tuple(Node("symbol", value=index) for index in members), f"slack {place}")
    slack = Node("pow", (free, build.number(6)))
    if free_set(less) and not (is_name(less) and not free_set(more)):
        if _is_nonnegative(less):
            yield less, Node("div", (more, Node("add", (build.ONE, slack))))
        else:
            yield less, Node("add", (more, Node("mul", (build.MINUS_ONE, slack))))
    if free_set(more) and free_set(less) and more.op != "add":
        yield more, Node("add", (less, slack))


def _is_nonnegative(node: Node) -> bool:
    if node.op in _NONNEGATIVE or (node.op == "pow" and node.args[1] == build.TWO):
        return True
    is_monotone = node.op in ("expectation", "sum", "functional", "maximum", "pow")
    return is_monotone and _is_nonnegative(node.args[0])
