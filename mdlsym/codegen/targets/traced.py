"""Print Python for JAX and PyTorch, which trace it, map it over batches and differentiate it.

Each scalar kernel brings its own derivatives, which are stabilised like any formula. Autograd
would instead differentiate whichever approximation, limit or rescaling a branch happens to use.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from mdlsym.codegen.ir.expr import COMPARISONS, LOGIC, Expr, node, results, walk
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.targets.base import Text, may_leave_range, safe_bits
from mdlsym.codegen.targets.python import PythonPrinter, converter
from mdlsym.codegen.targets.traced_helpers import JAX_HELPERS, TORCH_HELPERS

_TAKE_NUMBERS = ("+", "-", "*", "/", "neg", "pow", "and", "or", *COMPARISONS)


class TracedPrinter(PythonPrinter):
    array: ClassVar[str]

    def annotations(self, is_complex: bool) -> tuple[str, str]:
        return "Any", self.array

    def call(self, name: str, kernel: Kernel, arguments: Sequence[str]) -> str:
        value = self._value(name, kernel, self.outside(name, kernel))
        pick = "" if kernel.direct.op == "tuple" else "[0]"
        if kernel.slopes is None:
            return f"{value}({', '.join(arguments)}){pick}"
        slopes = []
        for parameter in kernel.parameters:
            titles = [
                self._value(f"{name}_by_{part}{self._plain(parameter)}", slope, None)
                for part, slope in zip(("", "im_"), kernel.slopes.get(parameter, ()), strict=False)
            ]
            slopes.append(f"[{', '.join(titles)}]")
        parts = [value, f"[{', '.join(slopes)}]", *arguments]
        return f"_differentiable({', '.join(parts)}){pick}"

    def _plain(self, parameter: Expr) -> str:
        return self.parameters([parameter])[parameter]

    def _value(self, name: str, kernel: Kernel, outside: str | None) -> str:
        """Define a function from arrays to the tuple of a kernel's results, and name it."""
        several = replace(kernel, stable=node("tuple", *results(kernel.stable)))
        direct, wide = self.kernels(name, several)
        outside = outside or self.outside(name, kernel)
        title = self.fresh(f"_{name.strip('_')}_values", local=False)
        names = self.parameters(kernel.parameters)
        limit = f"2.0**{max(safe_bits(kernel.direct), 0)}"
        call = ", ".join([direct, str(wide), str(outside), limit, *names.values()])
        self.definitions.append(
            self.define(title, names, kernel.direct, [f"return _evaluate({call})"])
        )
        return title

    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        """Print a branch. It is NaN if a value that its condition compares left the range."""
        (line,) = super().branch(expr, condition, names, target)
        if expr.value in ("limit", "edge"):
            given = ", ".join(name for part, name in names.items() if part.op not in LOGIC)
            line += f" + _no_derivative({condition}, {given})"
        risks = [part for part in walk(expr.args[0]) if self.is_named(part) and part in names]
        if not risks:
            return [line]
        start, _, code = line.partition("_branch(")
        return [f"{start}_unless_lost({', '.join(names[risk] for risk in risks)}, _branch({code})"]

    def is_named(self, expr: Expr) -> bool:
        """Name what may have left the range: such a step, or a branch that hides one."""
        parts = walk(expr) if expr.op == "where" else [expr]
        return bool(self.limit) and any(map(may_leave_range, parts))

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        if expr.op not in _TAKE_NUMBERS or not expr.names:
            operands = [
                (f"{converter(arg)}({text[0]})", 9) if arg.op == "literal" else text
                for arg, text in zip(expr.args, operands, strict=True)
            ]
        code, level = super().expression(expr, operands)
        if self.limit and may_leave_range(expr):
            return f"_moderate({code}, 2.0**{int(self.limit).bit_length() - 1})", 9
        return code, level


class JaxPrinter(TracedPrinter):
    library, module, helpers, array = Library("jax"), "jnp", JAX_HELPERS, "jax.Array"
    imports: ClassVar = {
        "partial": "from functools import partial",
        "Any": "from typing import Any",
        "": "",
        "jax": "import jax",
        "jnp": "import jax.numpy as jnp",
        "linalg": "from jax.scipy import linalg",
        "special": "from jax.scipy import special",
    }
    test_setup = '\npytest.importorskip("jax").config.update("jax_enable_x64", True)'

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        code, level = super().expression(expr, operands)
        if expr.op == "call" and expr.value.name.startswith("normalise"):
            return f"_unfused({code.replace('(', ', ', 1)}", level
        return code, level


class TorchPrinter(TracedPrinter):
    library, module, helpers, array = Library("torch"), "torch", TORCH_HELPERS, "torch.Tensor"
    imports: ClassVar = {
        "Any": "from typing import Any",
        "": "",
        "torch": "import torch",
        "special": "from torch import special",
    }
