"""Print long arithmetic as NumPy statements that reuse their arrays, to nearly halve its time."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mdlsym.codegen.ir.expr import Expr

ARITHMETIC = ("+", "-", "*", "/", "neg")


class _Held(NamedTuple):
    """A value as a name times a sign: ``a - t`` is done as ``t -= a``, and negated for free."""

    name: str
    sign: int = 1


def in_place(
    steps: Sequence[Expr], outer: Callable[[Expr], str], fresh: Callable[[], str]
) -> tuple[list[str], str]:
    """Return statements for the steps, in their order, and the expression for the last."""
    remaining = Counter(arg for step in steps for arg in step.args)
    held: dict[Expr, _Held] = {}
    owned: set[Expr] = set()
    lines: list[str] = []
    spare: list[str] = []
    for step in steps:
        operands = [held.get(arg) or _Held(outer(arg)) for arg in step.args]
        remaining.subtract(step.args)
        dead = [arg in owned and not remaining[arg] for arg in step.args]
        if step.op == "neg":
            held[step] = _Held(operands[0].name, -operands[0].sign)
            owned |= {step} if dead[0] else set()
            owned.discard(step.args[0])  # two values now share the array
            continue
        (left, left_sign), (right, right_sign) = operands
        is_sum = step.op in "+-"
        right_sign *= -1 if step.op == "-" else 1
        if step.op != "/" and not dead[0] and (dead[1] or (is_sum and left_sign < 0)):
            left, left_sign, right, right_sign = right, right_sign, left, left_sign
            dead.reverse()
        op = ("+" if left_sign == right_sign else "-") if is_sum else step.op
        name = left if dead[0] else spare.pop() if spare else fresh()
        lines.append(f"{name} {op}= {right}" if dead[0] else f"{name} = {left} {op} {right}")
        spare += [right] if dead[1] and right != name else []
        held[step] = _Held(name, left_sign if is_sum else left_sign * right_sign)
        owned.add(step)
    name, sign = held[steps[-1]]
    if sign < 0 and steps[-1] in owned:
        return [*lines, f"{name} *= -1.0"], name
    return lines, name if sign > 0 else f"-{name}"
