"""Print Python that needs only NumPy and SciPy, and run it."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import LOGIC, Expr, node, results, walk
from mdlsym.codegen.ir.lowering import literal, lower
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import NUMPY
from mdlsym.codegen.measure.model import Array
from mdlsym.codegen.targets.base import Function, Text, indented, may_leave_range
from mdlsym.codegen.targets.in_place import ARITHMETIC, NAMES, call_into, in_place, is_arithmetic
from mdlsym.codegen.targets.numpy_helpers import HELPERS
from mdlsym.codegen.targets.python import PythonPrinter, signature

_QUIET = (*LOGIC, "variable", "abs", "floor", "re", "im")


def _is_long_arithmetic(direct: Expr) -> bool:
    steps = [part for part in walk(direct) if part.args]
    is_plain = all(step.op in (*ARITHMETIC, *LOGIC, "where", "abs") for step in steps)
    return len(steps) >= 12 and is_plain and not any(part.is_complex for part in walk(direct))


def _ufunc(step: Expr) -> str | None:
    """Name the function of NumPy that does a step, if it can write to a given array."""
    if step.op in PRIMITIVES:
        call = re.fullmatch(r"np\.(\w+)\(\{0\}\)", NUMPY.template(step))
        return call[1] if call and isinstance(getattr(np, call[1]), np.ufunc) else None
    return NAMES.get(step.op)


def _is_brief(direct: Expr) -> bool:
    steps = [part for part in walk(direct) if part.args]
    return 0 < len(steps) < 4 and all(step.op == "neg" or _ufunc(step) for step in steps)


def _fills_the_result(direct: Expr) -> bool:
    return bool(_ufunc(direct)) and not _is_brief(direct)


def _into_results(values: Expr) -> Expr:
    """Let the last step of each value write to its result, which spares a copy."""
    inner = {arg for part in walk(*results(values)) for arg in part.args}

    def into(value: Expr, place: str) -> Expr:
        name = value not in inner and _ufunc(value)
        return node("into", *value.args, value=(name, place)) if name else value

    if values.op != "tuple":
        return into(values, "out")
    return node("tuple", *(into(value, f"out[{k}]") for k, value in enumerate(values.args)))


def _alternatives(test: Expr) -> list[Expr]:
    return [one for arg in test.args for one in _alternatives(arg)] if test.op == "or" else [test]


def _with_ranges(test: Expr) -> Expr:
    """Join the constant bounds on each variable into one range, which is quicker to test."""
    ranges: dict[Expr, tuple[float, float]] = {}
    others = []
    for part in _alternatives(test):
        if part.op not in ("lt", "le") or {arg.op for arg in part.args} != {"variable", "literal"}:
            others.append(part)
            continue
        is_floor = part.args[0].op == "variable"
        name, bound = part.args if is_floor else part.args[::-1]
        inwards = math.inf if is_floor else -math.inf
        end = math.nextafter(bound.value, inwards) if part.op == "le" else bound.value
        low, high = ranges.get(name, (-math.inf, math.inf))
        ranges[name] = (max(low, end), high) if is_floor else (low, min(high, end))
    tests = [node("beyond", name, *map(literal, ends)) for name, ends in ranges.items()]
    return reduce(lambda a, b: node("or", a, b), [*tests, *others])


class NumpyPrinter(PythonPrinter):
    library, module, helpers = NUMPY, "np", HELPERS
    context = 'with np.errstate(all="ignore"):'
    imports: ClassVar = {
        "math": "import math",
        "Any": "from typing import Any",
        "": "",
        "np": "import numpy as np",
        "ArrayLike": "from numpy.typing import ArrayLike",
        "NDArray": "from numpy.typing import NDArray",
        **{name: f"from scipy import {name}" for name in ("linalg", "special", "stats")},
    }
    reserved = PythonPrinter.reserved | {"math", "getattr", "out"}
    steps: ClassVar = PythonPrinter.steps | {"beyond": "_beyond({0}, {1}, {2})"}

    def __init__(self) -> None:
        super().__init__()
        self.reuses = False
        self.filled: Expr | None = None
        """The value that the function being printed writes to its argument ``out``."""

    def annotations(self, is_complex: bool) -> tuple[str, str]:
        return "ArrayLike", f"NDArray[np.{'complex128' if is_complex else 'float64'}]"

    def call(self, name: str, kernel: Kernel, arguments: Sequence[str]) -> str:
        direct, wide = self.kernels(name, kernel)
        outside = self.outside(name, kernel)
        functions = [direct, str(wide), str(outside)]
        if kernel.direct.op == "tuple":
            kinds = "".join("D" if value.is_complex else "d" for value in kernel.direct.args)
            quoted = f'"{kinds}"'
            return f"_evaluate_all({', '.join([*functions, quoted, *arguments])})"
        # Blocks also confine the slow wide version, which a growing function soon needs.
        is_safe = not wide or not any(map(may_leave_range, walk(kernel.direct)))
        uses_all = len(kernel.direct.names) == len(arguments)
        if _is_brief(kernel.direct) and is_safe and uses_all and not outside:
            return f"_in_doubles({direct}, {wide}, [{', '.join(arguments)}])"  # without a copy
        kind = "np.complex128" if kernel.direct.is_complex else "np.float64"
        options = ["alike=True"] * _is_long_arithmetic(kernel.direct)
        options += ["fills=True"] * _fills_the_result(kernel.direct)
        return f"_evaluate({', '.join([*functions, kind, *arguments, *options])})"

    def lowered_test(self, test: Expr) -> Expr:
        return _with_ranges(lower(test))

    def outside(self, name: str, kernel: Kernel) -> str | None:
        title = super().outside(name, kernel)
        if kernel.outside and any(p.op not in _QUIET for p in walk(kernel.outside) if p.names):
            self.definitions[-1].insert(0, '@np.errstate(all="ignore")')
        return title

    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        if result is not self.filled:
            return super().define(name, names, result, body)
        nowhere = f"(None,) * {len(result.args)}" if result.op == "tuple" else "None"
        parameters = [*(f"{own}: Any" for own in names.values()), f"out: Any = {nowhere}"]
        return [*signature(name, parameters, "Any"), *indented(body)]

    def function(self, name: str, variables: Sequence[Expr], result: Expr) -> list[str]:
        outer = self.reuses, self.filled
        self.reuses, self.filled = self.lazy and _is_long_arithmetic(result), None
        if self.lazy and (result.op == "tuple" or _fills_the_result(result)):
            self.filled = result = _into_results(result)
        lines = super().function(name, variables, result)
        self.reuses, self.filled = outer
        return lines

    def block(self, root: Expr, outer: dict[Expr, str], target: str | None) -> list[str]:
        steps = self.region(root, outer)
        if not self.reuses or len(steps) < 6 or not all(map(is_arithmetic, steps)):
            return super().block(root, outer, target)
        lines, result = in_place(
            steps, lambda leaf: outer.get(leaf) or self.number(leaf.value), self.numbered
        )
        return ["# In place, to allocate less.", *lines, self.finish(target, result)]

    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        (line,) = super().branch(expr, condition, names, target)
        steps = (step for side in expr.args[1:] for step in self.region(side, names))
        is_costly = any(step.op in PRIMITIVES and PRIMITIVES[step.op].error for step in steps)
        return [f"{line[:-1]}, costly=True)" if is_costly else line]

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        if expr.op == "into":
            return call_into(expr, [code for code, _ in operands]), 9
        code, level = super().expression(expr, operands)
        if (
            self.limit
            and code.startswith("special.")
            and expr.op in ("gamma", "erfc", "erfi", "expm1")
        ):
            return f"_in_range({code})", 9
        return code, level


def run(source: str) -> dict[str, Any]:
    """Execute a module that we printed, and return its names."""
    namespace: dict[str, Any] = {}
    exec(compile(source, "<mdlsym>", "exec"), namespace)  # noqa: S102
    return namespace


def evaluator(kernel: Kernel) -> Callable[[Sequence[Array], int], list[Array]]:
    """Return a function that gives each result of a kernel's code at many points.

    One point beyond the range of doubles sends all to the wide version, so each point is tried
    alone in doubles too.
    """
    names = run(NumpyPrinter().source([Function("f", kernel)], ["Draft."]))

    def listed(found: Any) -> Any:
        return found if kernel.direct.op == "tuple" else [found]

    def evaluate(columns: Sequence[Array], count: int) -> list[Array]:
        with warnings.catch_warnings(action="ignore"):
            values = [np.resize(value, count) for value in listed(names["f"](*columns))]
        with np.errstate(all="ignore", over="raise", under="raise"):
            for row, args in enumerate(zip(*columns, strict=True)) if kernel.is_wide else ():
                with suppress(FloatingPointError):
                    for value, alone in zip(values, listed(names["_f_direct"](*args)), strict=True):
                        value[row] = alone
        return values

    return evaluate
