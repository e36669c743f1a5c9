"""Print Python, for NumPy, JAX or PyTorch.

The code is written with ``np`` for the array library, and each printer puts its own name there.
"""

import ast
import keyword
import math
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from mdlsym.codegen.arrays.steps import Program
from mdlsym.codegen.ir.expr import Expr, results, walk
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.measure.accuracy import Sample
from mdlsym.codegen.targets.base import (
    TESTS_MARK,
    WIDTH,
    Function,
    Printer,
    Text,
    indented,
    used,
    wrap,
)
from mdlsym.codegen.targets.python_arrays import ARRAY_HELPERS, PythonArrays
from mdlsym.codegen.targets.python_helpers import HELPERS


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


def converter(value: Expr) -> str:
    return "_complex" if value.is_complex else "_real"


class PythonPrinter(Printer):
    suffix, private = ".py", "_"
    module: ClassVar[str]
    """What the code calls the array library."""
    helpers: ClassVar[Mapping[str, str]]
    """The support code that the library needs besides, or in place of, the common one."""
    imports: ClassVar[Mapping[str, str]]
    """The statement for each name that the code may use, where an empty one parts the groups."""
    context: ClassVar[str] = ""
    """The ``with`` statement around a program on arrays."""
    test_setup: ClassVar[str] = ""
    steps: ClassVar = {
        "pow": "{0} ** {1}",
        "pair": "({0}, {1})",
        "first": "{0}[0]",
        "second": "{0}[1]",
        "tuple": "({0})",
        "not": "np.logical_not({0})",
        "scale": "_scale({0}, {1})",
        "two_to": "_scale(1.0, {0})",
        "log2": "np.log2({0})",
        "exponent": "_exponent({0})",
        "complex": "_from_parts({0}, {1})",
        "above": "_above({0})",
    }
    reserved = frozenset(keyword.kwlist).union(
        ("np", "jnp", "jax", "torch", "special", "stats", "linalg", "partial"),
        ("Any", "ArrayLike", "NDArray", "ValueError", "FloatingPointError", "RuntimeError"),
        ("abs", "all", "any", "bool", "complex", "enumerate", "float", "int", "isinstance", "len"),
        ("list", "map", "max", "min", "range", "set", "slice", "staticmethod", "str", "sum"),
        ("tuple", "zip", "result"),
    )
    signs: ClassVar = {**Printer.signs, "and": "&", "or": "|"}

    @abstractmethod
    def call(self, name: str, kernel: Kernel, arguments: Sequence[str]) -> str:
        """Define a kernel's private functions, and return the code that evaluates it."""

    @abstractmethod
    def annotations(self, is_complex: bool) -> tuple[str, str]:
        """Return the types of an argument and of a result."""

    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        for function in functions:
            self.claim(function.name)
        public = [
            self.guard(f.name, f.body, f.description)
            if isinstance(f.body, Kernel)
            else self._program(f, f.body)
            for f in functions
        ]
        parts = [
            "\n".join(piece for line in lines for piece in self._wrapped(self._renamed(line)))
            for lines in (*public, *self.definitions, *self.support)
        ]
        known = {**HELPERS, **ARRAY_HELPERS, **self.helpers}
        helpers = [self._renamed(text) for text in used(known, _bare("\n".join(parts)))]
        constants = [text for text in helpers if "\n" not in text]
        code = "\n\n\n".join([*parts, *(text for text in helpers if "\n" in text)])
        bare = _bare(code)
        needed = (
            line
            for name, line in self.imports.items()
            if not line or re.search(rf"(?<![.\w]){name}\b", bare)
        )
        head = [*docstring(banner), "", "# fmt: off", *_merged(list(needed))]
        return "\n".join([*head, *[""] * bool(constants), *constants, "", "", code, ""])

    def _renamed(self, code: str) -> str:
        return re.sub(r"(?<![.\w])np\.", f"{self.module}.", code)

    @staticmethod
    def _wrapped(line: str) -> list[str]:
        statement = re.fullmatch(r"(\s*(?:return|\w+(?:: .+?)? [+*]?=) )(.*)", line)
        if len(line) <= WIDTH or not statement:
            return [line]
        start, code = statement.groups()
        is_one_call = isinstance(ast.parse(code, mode="eval").body, ast.Call)
        return wrap(line if is_one_call and code.startswith("_") else f"{start}({code})")

    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        outer, self.owner = self.locals, name
        names = self.parameters(kernel.parameters)
        call = self.call(name, kernel, [f"{converter(v)}({n})" for v, n in names.items()])
        self.locals = outer
        if not description:
            return self.define(name, names, kernel.direct, [f"return {call}"])
        kinds = [value.is_complex for value in results(kernel.direct)]
        return self._public(name, list(names.values()), kinds, description, [], call)

    def _program(self, function: Function, program: Program) -> list[str]:
        writer = PythonArrays(self, function.name, program, function.kernels)
        values = ", ".join(writer.results())
        body = [self.context, *indented(writer.lines)] if self.context else writer.lines
        kinds = [result.is_complex for result in program.results]
        code = f"({values})" if kinds[1:] else values
        return self._public(
            function.name, writer.parameters, kinds, function.description, body, code
        )

    def _public(
        self,
        name: str,
        parameters: Sequence[str],
        kinds: Sequence[bool],
        description: Sequence[str],
        body: Sequence[str],
        result: str,
    ) -> list[str]:
        taken, given = zip(*map(self.annotations, kinds), strict=True)
        kind = given[0]
        if given[1:]:
            kind = f"tuple[{kind}, ...]" if len(set(given)) == 1 else "tuple[Any, ...]"
        head = signature(name, [f"{parameter}: {taken[0]}" for parameter in parameters], kind)
        lines = [*docstring(description), *body, f"result: {kind} = {result}", "return result"]
        return [*head, *indented(lines)]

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
        reached |= {part for part in walk(*sides) if self.is_named(part)}
        inner = {part: name for part, name in names.items() if part in reached or part in sides}
        labels = (expr.value or "case", "otherwise")
        titles = [self.fresh(f"_{self.owner.strip('_')}_{label}", local=False) for label in labels]
        outer = self.locals
        for title, side in zip(titles, sides, strict=True):
            self.locals = set(inner.values())
            body = self.block(side, inner, None)
            if side.op == "literal":  # Python's own numbers raise errors where arrays do not
                body = [f"return {converter(side)}({self.number(side.value)})"]
            self.definitions.append(self.define(title, inner, side, body))
        self.locals = outer
        if not expr.args[0].names:
            condition = f"np.asarray({condition})"
        return [self.finish(target, f"_branch({', '.join([condition, *titles, *inner.values()])})")]

    def floor(self, op: str) -> int:
        return 4 if op in ("and", "or") else super().floor(op)

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        codes = [code for code, _ in operands]
        if expr.op == "where":
            return f"{'_select' if expr.is_wide else 'np.where'}({', '.join(codes)})", 9
        if expr.op == "poly":
            return f"_polynomial({', '.join([*codes, *map(repr, reversed(expr.value))])})", 9
        if expr.op == "abs":
            return f"abs({codes[0]})", 9
        return super().expression(expr, operands)

    def loop(self, expr: Expr, term: str, operands: list[str]) -> str:
        operation = "np.add, 0.0" if expr.op == "sum" else "np.multiply, 1.0"
        return f"_accumulate({', '.join([operation, term, *operands])})"

    def tests(self, name: str, file: str, samples: Sequence[Sample], count: int) -> str:
        rows = (
            f"    ({list(s.arguments.values())!r}, {f'{s.place}, ' * (count > 1)}"
            f"{s.value!r}, {s.allowed:.1e}),"
            for s in samples
        )
        return _TESTS.format(
            name=name,
            mark=TESTS_MARK,
            file=file,
            setup=self.test_setup,
            which="the result's place, " * (count > 1),
            place="place, " * (count > 1),
            pick="[place]" * (count > 1),
            cases="\n".join(piece for row in rows for piece in wrap(row)),
        )


def _bare(code: str) -> str:
    """Leave out the docstrings, which quote the user's text."""
    return re.sub(r'""".*?"""', "", code, flags=re.DOTALL)


def _merged(imports: Sequence[str]) -> list[str]:
    """Join the statements that import from one module."""
    lines: list[str] = []
    for line in imports:
        source, _, name = line.partition(" import ")
        if name and lines and lines[-1].startswith(f"{source} import "):
            lines[-1] += f", {name}"
        else:
            lines.append(line)
    return lines


_TESTS = '''"""Compare {name} {mark}. Run with pytest."""

import runpy
from pathlib import Path

import numpy as np
import pytest
{setup}
function = runpy.run_path(str(Path(__file__).with_name({file!r})))["{name}"]

# Arguments, {which}true value, and the relative error allowed there.
CASES = [
{cases}
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("arguments, {place}expected, tolerance", CASES)
def test_{name}(arguments, {place}expected, tolerance):
    error = np.max(np.abs(np.array(function(*arguments){pick}.tolist()) - expected))
    assert error <= tolerance * np.max(np.abs(expected))
'''
