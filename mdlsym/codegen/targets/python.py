"""Print Python that needs only NumPy and SciPy."""

import keyword
import math
import re
from collections.abc import Sequence
from typing import ClassVar

from mdlsym.codegen.ir.expr import LOGIC, Expr, walk
from mdlsym.codegen.kernel import Kernel, Sample
from mdlsym.codegen.targets.base import (
    WIDTH,
    Function,
    Printer,
    Text,
    indented,
    spellings,
    used,
    wrap,
)
from mdlsym.codegen.targets.in_place import ARITHMETIC, in_place
from mdlsym.codegen.targets.numpy_helpers import HELPERS

_BOTH = (
    spellings("exp log sqrt sin cos tan sinh cosh tanh conj", "np.{}")
    | spellings("gamma digamma erf erfc erfi zeta", "special.{}")
    | {f"a{op}": f"np.arc{op}({{0}})" for op in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
    | {op: f"special.{op}({{0}}, {{1}})" for op in ("ive", "kve", "hyp0f1")}
    | {
        "abs": "abs({0})",
        "re": "np.real({0})",
        "im": "np.imag({0})",
        "arg": "np.angle({0})",
        "pow": "{0} ** {1}",
        "Ei": "special.expi({0})",
        "Si": "special.sici({0})[0]",
        "Ci": "special.sici({0})[1]",
        "besselj": "special.jv({0}, {1})",
        "bessely": "special.yv({0}, {1})",
        "hyp1f1": "special.hyp1f1({0}, {1}, {2})",
        "hyp2f1": "special.hyp2f1({0}, {1}, {2}, {3})",
        "pair": "({0}, {1})",
        "first": "{0}[0]",
        "second": "{0}[1]",
    }
)
_UNSIGNALLED = ("gamma", "erfc", "erfi")


def _is_long_arithmetic(direct: Expr) -> bool:
    steps = [part for part in walk(direct) if part.args]
    is_plain = all(step.op in (*ARITHMETIC, *LOGIC, "where", "abs") for step in steps)
    return len(steps) >= 12 and is_plain and not any(part.is_complex for part in walk(direct))


def docstring(lines: Sequence[str]) -> list[str]:
    """Quote text so that nothing in it can end the string."""
    safe = [re.sub(r'"(?=")', "'", line) for line in lines]
    prefix = "r" if any("\\" in line for line in safe) else ""
    if len(safe) == 1 and safe[0].endswith("."):
        return [f'{prefix}"""{safe[0]}"""']
    return [f'{prefix}"""{safe[0]}', *safe[1:], '"""']


def signature(name: str, parameters: Sequence[str], result: str) -> list[str]:
    line = f"def {name}({', '.join(parameters)}) -> {result}:"
    if len(line) <= WIDTH:
        return [line]
    return [f"def {name}(", *(f"    {parameter}," for parameter in parameters), f") -> {result}:"]


class PythonPrinter(Printer):
    language, suffix, private = "NumPy and SciPy", ".py", "_"
    real: ClassVar = (
        _BOTH
        | spellings("expm1 log1p floor rint sign", "np.{}")
        | spellings("erfcx erfinv erfcinv", "special.{}")
        | {op: f"special.{op}({{0}}, {{1}})" for op in ("gammainc", "gammaincc", "polygamma")}
        | {
            "ceiling": "np.ceil({0})",
            "min": "np.minimum({0}, {1})",
            "max": "np.maximum({0}, {1})",
            "atan2": "np.arctan2({0}, {1})",
            "lgamma": "special.gammaln({0})",
            "hurwitz": "special.zeta({0}, {1})",
            "expint": "special.expn({0}, {1})",
            "lambertw": "_lambertw({0}, int({1}))",
            "not": "np.logical_not({0})",
            "scale": "_scale({0}, {1})",
            "exponent": "np.frexp({0})[1]",
            "complex": "np.add({0}, np.multiply(1j, {1}))",
        }
    )
    on_complex: ClassVar = _BOTH | {
        "expm1": "special.expm1({0})",
        "log1p": "special.log1p({0})",
        "lgamma": "special.loggamma({0})",
        "lambertw": "special.lambertw({0}, int({1}), 1e-11)",
    }
    reserved = frozenset(keyword.kwlist).union(
        ("np", "special", "linalg", "Any", "ArrayLike", "NDArray", "ValueError"),
        ("abs", "float", "int", "len", "max", "min", "range", "set", "slice", "zip"),
        ("FloatingPointError", "bool", "str", "tuple", "result"),
    )
    signs: ClassVar = {**Printer.signs, "and": "&", "or": "|"}

    def __init__(self) -> None:
        super().__init__()
        self.public: list[list[str]] = []
        self.reuses = False

    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        for function in functions:
            self.claim(function.name)
        for function in functions:
            self.public.append(self.guard(function.name, function.kernel, function.description))
        parts = [
            "\n".join(piece for line in lines for piece in self._wrapped(line))
            for lines in (*self.public, *self.definitions, *self.library)
        ]
        helpers = used(HELPERS, "\n".join(parts))
        constants = [text for text in helpers if "\n" not in text]
        code = "\n\n\n".join([*parts, *(text for text in helpers if "\n" in text)])
        modules = [m for m in ("linalg", "special") if re.search(rf"(?<![.\w]){m}\.[a-z]", code)]
        head = [*docstring(banner), "", "# fmt: off", "from typing import Any", ""]
        head += [
            "import numpy as np",
            f"from numpy.typing import {'ArrayLike, ' * ('ArrayLike' in code)}NDArray",
        ]
        head += [f"from scipy import {', '.join(modules)}"] if modules else []
        return "\n".join([*head, "", *constants, "", "", code, ""])

    @staticmethod
    def _wrapped(line: str) -> list[str]:
        statement = re.fullmatch(r"(\s*(?:return|\w+(?:: \S+)? [+*]?=) )(.*)", line)
        if len(line) <= WIDTH or not statement:
            return [line]
        start, code = statement.groups()
        return wrap(line if re.fullmatch(r"_\w+\(.*\)", code) else f"{start}({code})")

    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        direct, wide = self.kernels(name, kernel)
        outer, names = self.locals, self.parameters(kernel.parameters)
        self.locals = outer
        kinds = [f"{'_complex' if v.is_complex else '_real'}({n})" for v, n in names.items()]
        kind = "_complex" if kernel.direct.is_complex else "_real"
        options = ["alike=True"] * _is_long_arithmetic(kernel.direct)
        call = f"_evaluate({', '.join([direct, str(wide), kind, *kinds, *options])})"
        steps = self.region(kernel.direct, {})
        is_brief = 0 < len(steps) < 4 and all(step.op in (*ARITHMETIC, "sqrt") for step in steps)
        if is_brief and len(kernel.direct.names) == len(names):  # blocks would only add a copy
            call = f"_in_doubles({direct}, {wide}, [{', '.join(kinds)}])"
        if not description:
            return [
                *signature(name, [f"{n}: Any" for n in names.values()], "Any"),
                f"    return {call}",
            ]
        return self.entry(
            name, list(names.values()), kernel.direct.is_complex, description, [], call
        )

    @staticmethod
    def entry(
        name: str,
        parameters: Sequence[str],
        is_complex: bool,
        description: Sequence[str],
        body: Sequence[str],
        result: str,
    ) -> list[str]:
        """Print a public function."""
        kind = f"NDArray[np.{'complex128' if is_complex else 'float64'}]"
        head = signature(name, [f"{parameter}: ArrayLike" for parameter in parameters], kind)
        lines = [*docstring(description), *body, f"result: {kind} = {result}", "return result"]
        return [*head, *indented(lines)]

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

    def wide_function(self, name: str, variables: Sequence[Expr], result: Expr) -> list[str]:
        self.lazy = False
        lines = self.function(name, variables, result)
        self.lazy = True
        return lines

    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        return [*signature(name, [f"{n}: Any" for n in names.values()], "Any"), *indented(body)]

    def number(self, value: float | complex) -> str:
        if isinstance(value, complex):
            if value != value:
                return "np.nan"
            return f"({value.real!r} + {value.imag!r}j)" if value.real else f"{value.imag!r}j"
        if not math.isfinite(value):
            return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
        return "np.pi" if value == math.pi else repr(value)

    def assign(self, name: str, expr: Expr, code: str) -> str:
        return f"{name} = {code}"

    def finish(self, target: str | None, code: str) -> str:
        return f"{target} = {code}" if target else f"return {code}"

    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        sides = expr.args[1:]
        reached = {arg for side in sides for part in self.region(side, names) for arg in part.args}
        inner = {part: name for part, name in names.items() if part in reached or part in sides}
        labels = (expr.value or "case", "otherwise")
        titles = [self.fresh(f"_{self.owner.strip('_')}_{label}", local=False) for label in labels]
        outer = self.locals
        for title, side in zip(titles, sides, strict=True):
            self.locals = set(inner.values())
            body = self.block(side, inner, None)
            if side.op == "literal":  # Python's own numbers raise errors where NumPy's do not
                body = [f"return np.array({self.number(side.value)})[()]"]
            self.definitions.append(self.define(title, inner, side, body))
        self.locals = outer
        if not expr.args[0].names:
            condition = f"np.bool_({condition})"
        return [self.finish(target, f"_branch({', '.join([condition, *titles, *inner.values()])})")]

    def floor(self, op: str) -> int:
        return 4 if op in ("and", "or") else super().floor(op)

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        codes = [code for code, _ in operands]
        op, first = expr.op, expr.args[0]
        if op == "where":
            return f"{'_select' if expr.is_wide else 'np.where'}({', '.join(codes)})", 9
        if op == "poly":
            return f"_polynomial({', '.join([*codes, *map(repr, reversed(expr.value))])})", 9
        if op in ("ive", "kve") and first.value in (0, 1) and not expr.is_complex:
            return f"special.{op[0]}{int(first.value)}e({codes[1]})", 9
        code, level = super().expression(expr, operands)
        if self.guarded and (op in _UNSIGNALLED or (op == "expm1" and expr.is_complex)):
            return f"_in_range({code})", 9
        return code, level

    def loop(self, expr: Expr, term: str, operands: list[str]) -> str:
        operation = "np.add" if expr.op == "sum" else "np.multiply"
        return f"_accumulate({', '.join([operation, term, *operands])})"

    def tests(self, name: str, file: str, samples: Sequence[Sample]) -> str:
        cases = [
            piece
            for s in samples
            for piece in wrap(
                f"    ({list(s.arguments.values())!r}, {s.value!r}, {s.allowed:.1e}),"
            )
        ]
        return _TESTS.format(name=name, file=file, cases="\n".join(cases))


_TESTS = '''"""Compare {name} with values from ball arithmetic. Run with pytest."""

import runpy
from pathlib import Path

import numpy as np
import pytest

function = runpy.run_path(str(Path(__file__).with_name({file!r})))["{name}"]

# Arguments, true value, and the relative error allowed there.
CASES = [
{cases}
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("arguments", "expected", "tolerance"), CASES)
def test_{name}(arguments, expected, tolerance):
    error = np.max(np.abs(function(*arguments) - np.array(expected)))
    assert error <= tolerance * np.max(np.abs(expected))
'''
