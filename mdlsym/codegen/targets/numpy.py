"""Print Python that needs only NumPy and SciPy, and run it."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from mdlsym.codegen.ir.expr import LOGIC, Expr, walk
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import NUMPY
from mdlsym.codegen.measure.model import Array
from mdlsym.codegen.targets.base import Function, Text
from mdlsym.codegen.targets.in_place import ARITHMETIC, in_place
from mdlsym.codegen.targets.numpy_helpers import HELPERS
from mdlsym.codegen.targets.python import PythonPrinter

_QUIET = (*LOGIC, "variable", "abs", "floor", "re", "im")


def _is_long_arithmetic(direct: Expr) -> bool:
    steps = [part for part in walk(direct) if part.args]
    is_plain = all(step.op in (*ARITHMETIC, *LOGIC, "where", "abs") for step in steps)
    return len(steps) >= 12 and is_plain and not any(part.is_complex for part in walk(direct))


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
    reserved = PythonPrinter.reserved | {"math", "getattr"}

    def __init__(self) -> None:
        super().__init__()
        self.reuses = False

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
        steps = self.region(kernel.direct, {})
        is_brief = 0 < len(steps) < 4 and all(step.op in (*ARITHMETIC, "sqrt") for step in steps)
        if is_brief and not outside and len(kernel.direct.names) == len(arguments):
            return f"_in_doubles({direct}, {wide}, [{', '.join(arguments)}])"  # without a copy
        kind = "np.complex128" if kernel.direct.is_complex else "np.float64"
        options = ["alike=True"] * _is_long_arithmetic(kernel.direct)
        return f"_evaluate({', '.join([*functions, kind, *arguments, *options])})"

    def outside(self, name: str, kernel: Kernel) -> str | None:
        title = super().outside(name, kernel)
        if kernel.outside and any(p.op not in _QUIET for p in walk(kernel.outside) if p.names):
            self.definitions[-1].insert(0, '@np.errstate(all="ignore")')
        return title

    def function(self, name: str, variables: Sequence[Expr], result: Expr) -> list[str]:
        outer, self.reuses = self.reuses, self.lazy and _is_long_arithmetic(result)
        lines = super().function(name, variables, result)
        self.reuses = outer
        return lines

    def block(self, root: Expr, outer: dict[Expr, str], target: str | None) -> list[str]:
        steps = self.region(root, outer)
        if not self.reuses or len(steps) < 6 or any(step.op not in ARITHMETIC for step in steps):
            return super().block(root, outer, target)
        lines, result = in_place(
            steps, lambda leaf: outer.get(leaf) or self.number(leaf.value), self.numbered
        )
        return ["# In place, to allocate less.", *lines, self.finish(target, result)]

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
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
