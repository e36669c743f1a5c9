"""What a sign compares: the sides, how they change, the start of their series, or their laws."""

from mdlsym.formula.tree import Node, walk
from mdlsym.latex.grammar.cursor import texts
from mdlsym.latex.grammar.tokens import spelled
from mdlsym.theory.chains import Chain
from mdlsym.theory.names import UP_TO, arguments, free_set, indices, is_name, law_called
from mdlsym.theory.premises import constant

_CONSTANTS = ("const", "constant", "cst", "C", "c")
_HIGHEST_POWER = 6


def compared(chain: Chain, k: int, left: Node, right: Node) -> tuple[Node, Node]:
    """Return the two trees that must be equal."""
    if chain.ops[k] == "follows" and (law := law_called(right)):
        return Node("profile", (left, left), law.name), Node("profile", (right, left), law.name)
    if (expansion := _expansion(left, right)) and (
        expansion[1] < 0 or not _grows(chain, expansion[0])
    ):
        variable, power = expansion
        return Node("truncated", (left, variable), power), Node(
            "truncated", (right, variable), power
        )
    is_additive = _adds_a_constant(left, right)
    if (is_additive or chain.ops[k] == "propto") and (argument := _argument(chain)):
        value = int(is_additive)
        return Node("change", (left, argument), value), Node("change", (right, argument), value)
    return left, right


def uncompared(side: Node) -> Node:
    return side.args[0] if side.op in UP_TO else side


def _grows(chain: Chain, variable: Node) -> bool:
    """Tell a variable that tends to infinity, by its regime or else as a count does."""
    for name, point in filter(None, (chain.display.limit if chain.display else None, chain.regime)):
        if spelled(name) == variable.name:
            return r"\infty" in texts(point)
    return variable.name in "nNmMKLTdk"


def _adds_a_constant(*sides: Node) -> bool:
    sums = [side for side in sides if side.op == "add" and side.args[-1].value in _CONSTANTS]
    others = free_set(
        *(term for side in sides for term in (side.args[:-1] if side in sums else (side,)))
    )
    return any(side.args[-1].name not in others for side in sums)


def _argument(chain: Chain) -> Node | None:
    """Return what a chain's first side is a function of."""
    call = next((part for part in walk(chain.trees[0]) if arguments(part)), None)
    first = call and call.args[len(indices(call))]
    first = first.args[0] if first and first.op == "given" else first
    return first if first and is_name(first) else None


def _expansion(*sides: Node) -> tuple[Node, int] | None:
    """Return the variable and the first power that is left out, if all remainders agree on them."""
    found = {
        _left_out(side, k)
        for side in sides
        if side.op == "add"
        for k, term in enumerate(side.args)
        if term.op in ("order", "little_o")
    }
    count = sum(part.op in ("order", "little_o") for side in sides for part in walk(side))
    is_outermost = count == sum(t.op in ("order", "little_o") for side in sides for t in side.args)
    return found.pop() if len(found) == 1 and is_outermost else None


def _left_out(side: Node, k: int) -> tuple[Node, int] | None:
    """Dots leave out what is smaller than the term before them, as o() does."""
    term = side.args[k]
    parts = term.args or [p for p in walk(side.args[k - 1]) if p.op == "pow" and is_name(p.args[0])]
    found = _power(parts[0]) if len(parts) == 1 else None
    if found is None or not 0 < abs(found[1]) < _HIGHEST_POWER:
        return None
    variable, power = found
    is_inclusive = term.op == "little_o" or not term.args
    return variable, power + is_inclusive * (1 if power > 0 else -1)


def _power(gauge: Node) -> tuple[Node, int] | None:
    if gauge.op == "div" and gauge.args[0].op == "number" and (below := _power(gauge.args[1])):
        return below[0], -below[1]
    base, exponent = (
        (gauge.args[0], constant(gauge.args[1])) if gauge.op == "pow" else (gauge, None)
    )
    if base.op != "symbol" or (gauge.op == "pow" and not (exponent and exponent.fraction % 1 == 0)):
        return None
    return base, int(exponent.fraction) if exponent else 1
