"""Print long arithmetic as NumPy statements that reuse their arrays, to nearly halve its time."""

from collections import Counter
from collections.abc import Callable, Sequence

from mdlsym.codegen.ir.expr import Expr

ARITHMETIC = ("+", "-", "*", "/", "neg")
NAMES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}


def is_arithmetic(step: Expr) -> bool:
    return step.op in ARITHMETIC or (step.op == "into" and step.value[0] in NAMES.values())


def call_into(step: Expr, operands: Sequence[str]) -> str:
    """Print an "into" step, whose value names a function and the array that it writes."""
    name, out = step.value
    return f"np.{name}({', '.join([*operands, out])})"


def in_place(
    steps: Sequence[Expr], outer: Callable[[Expr], str], fresh: Callable[[], str]
) -> tuple[list[str], str]:
    """Return statements for the steps, and the expression for the last."""
    remaining = Counter(arg for step in steps for arg in step.args)
    held: dict[Expr, str] = {}
    lines: list[str] = []
    spare: list[str] = []
    for step in steps:
        remaining.subtract(step.args)
        operands = [(held.get(a) or outer(a), a in held and not remaining[a]) for a in step.args]
        if step.op == "into":
            return lines, call_into(step, [code for code, _ in operands])
        op, operands = (
            ("*", [*operands, ("-1.0", False)]) if step.op == "neg" else (step.op, operands)
        )
        if op in "+*" and not operands[0][1]:
            operands = operands[::-1] if operands[1][1] else operands
        (left, left_is_dead), (right, right_is_dead) = operands
        if left_is_dead:
            held[step] = left
            lines.append(f"{left} {op}= {right}")
            spare += [right] if right_is_dead and right != left else []
        elif right_is_dead and op == "-":
            held[step] = right
            lines.append(f"{right} = _subtract_from({left}, {right})")
        else:
            held[step] = right if right_is_dead else spare.pop() if spare else fresh()
            lines.append(f"{held[step]} = {left} {op} {right}")
    return lines, held[steps[-1]]
