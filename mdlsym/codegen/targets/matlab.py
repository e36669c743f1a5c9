"""Print a function file for MATLAB and Octave."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.arrays.steps import Program
from mdlsym.codegen.ir.expr import Expr, results
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Sample
from mdlsym.codegen.targets.arrays import ArrayWriter
from mdlsym.codegen.targets.base import (
    TESTS_MARK,
    Function,
    Printer,
    Text,
    indented,
    may_leave_range,
    safe_bits,
    used,
    wrap,
)
from mdlsym.codegen.targets.matlab_helpers import HELPERS
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node

_RESERVED = """
    break case catch classdef continue do else elseif end endfor endfunction endif endswitch
    endwhile for function global if otherwise parfor persistent return spmd switch try until
    unwind_protect while value filler limit pi Inf NaN double zeros size arrayfun polyval error
    log2 nargin nargout varargin varargout widen narrow normalise
    erfcinv sum prod all nonzeros assert fprintf isscalar isvector
"""
_MAY_TURN_COMPLEX = ("pow", "sqrt", "log", "log1p", "asin", "acos", "acosh", "atanh")
_CALLED_BY_HELPERS = """
    any cat cellfun chol cumprod cumsum det diff fliplr gamma gammainc isfinite lu numel psi qr
    find isreal reshape sort strcmp true
"""


class MatlabArrays(ArrayWriter):
    steps: ClassVar = {
        "whole": "{0}",
        "index": "along({0}:{1}, {axis})",
        "entry": "entry({0}, {1}, {2})",
        "spread": "{0} + zeros(size({1}))",
        "append": "[{0}, {1}]",
        "collected": "along({0}, {axis})",
        "at": "{0}({1} + 1)",
        "stack": "{0}(:)",
        "sum": "sum({0}, {axis})",
        "compensated": "compensated({0}, {axis})",
        "product": "prod({0}, {axis})",
        "argmax": "first_largest({0}, {axis})",
        "mark": "{1}",
        "pick": "marked_sum({0}, {1}, {axis})",
        "others": "marked_sum({0}, ~{1}, {axis}) - isempty({0})",
        "level": "level({0}, {axis})",
        "exponents": "exponents({0}, {axis})",
        "finite": "max(min({0}, 1e308), -1e308)",
        "plus": "{0} + {1}",
        "minus": "{0} - {1}",
        "scaled": "{0} .* {1}",
        "hadamard": "{0} .* {1}",
        "times": "{0} * {1}",
        "matmul": "{0} * {1}",
        "solve": "{0} \\ {1}",
        "cell": "{0}",
        "scalar": "{0}",
        "first": "{0}{{1}}",
        "second": "{0}{{2}}",
        "transpose": "{0}.'",
        "adjoint": "{0}'",
        "re": "real({0})",
        "im": "imag({0})",
        "identity": "full(eye({0}, {1}))",
        "identity_for": "full(eye(size({0}, 1)))",
        "blocks": "vertcat({all})",
        "block row": "[{0}]",
        "beside": "[{0}, {1}]",
        "column": "{0}(:, {1})",
        "vec": "{0}(:)",
        "diag": "full(diag({0}))",
        "diagonal": "diag({0})",
        "power": "{0}^{1}",
        "squares": "sum(abs({0}(:)) .^ 2)",
        "cholesky": "upper_root({0})",
        "qr": "sorted_qr({0})",
        "rows": "block_rows({all})",
        "slogdet": "signed_log_det({0})",
        "eigenvalues": "spectrum(@eig, ({0} + {0}') / 2)",
        "singular_values": "spectrum(@svd, {0})",
        "log_det_squares": "sum(log1p({1} * {0} .^ 2))",
        "log_det_values": "sum(log1p({0}))",
        "log_det_triangle": "2 * sum(log(abs(diag({0}))))",
        "power hermitian": "spectral(@(values__) values__ .^ {1}, {0})",
        "norm nuc": "sum(svd({0}))",
        **{f"{op} hermitian": f"spectral(@{op}, {{0}})" for op in ("exp", "log", "sqrt")},
        **{f"{op} general": f"{op}m({{0}})" for op in ("exp", "log", "sqrt")},
        **{f"norm {kind}": f"norm({{0}}, {kind})" for kind in ("1", "2")},
        **{f"norm {kind}": f"norm({{0}}, '{kind}')" for kind in ("inf", "fro")},
        **{op: f"{op}({{all}})" for op in ("zeros", "ones", "conj", "trace", "rank", "pinv")},
        **{op: f"{op}({{all}})" for op in ("kron", "min", "max", "residual", "khatri_rao")},
    }

    def read_arguments(self, sizes: Mapping[Node, list[tuple[str, int]]]) -> None:
        for own, name in zip(self.program.parameters, self.parameters, strict=True):
            shape = self.program.variables[own].symbol.shape
            if not shape or ONE in shape[1:]:
                kind = "vector" if shape else "scalar"
                self.lines.append(f"assert(is{kind}({name}), '{name} must be a {kind}');")
            self.lines.append(f"{name} = double({name}{'(:)' * (ONE in shape[1:])});")
        for size, axes in sizes.items():
            found = ", ".join(f"size({name}, {axis + 1})" for name, axis in axes)
            if size.op == "number":
                self.lines.append(f"common_size('{size.value}', [{size.value}, {found}]);")
            else:
                name = self.arguments[size.name]
                self.lines.append(f"{name} = common_size('{name}', [{found}]);")

    def define(self, name: str, kernel: Kernel) -> None:
        assert isinstance(self.printer, MatlabPrinter)
        self.printer.definitions.append(self.printer.point_by_point(name, kernel, []))

    def assign(self, name: str, code: str) -> str:
        return f"{name} = {code};"

    def loop(self, index: str, first: str, last: str, body: list[str]) -> list[str]:
        return [f"for {index} = {first}:{last}", *body, "end"]


def _outputs(count: int) -> list[str]:
    return ["value"] if count == 1 else [f"value__{k + 1}" for k in range(count)]


def _listed(outputs: Sequence[str]) -> str:
    return f"[{', '.join(outputs)}]" if outputs[1:] else outputs[0]


def _function(name: str, parameters: Sequence[str], count: int, body: Sequence[str]) -> list[str]:
    head = f"function {_listed(_outputs(count))} = {name}({', '.join(parameters)})"
    return [head, *indented(body), "end"]


class MatlabPrinter(Printer):
    library, suffix = Library("matlab"), ".m"
    steps: ClassVar = {
        "pow": "{0}^{1}",
        "pair": "[{0}, {1}]",
        "first": "{0}(1)",
        "second": "{0}(2)",
        "tuple": "[{0}]",
        "not": "~{0}",
        "scale": "scale({0}, {1})",
        "two_to": "scale(1, {0})",
        "log2": "log2({0})",
        "exponent": "binary_exponent({0})",
        "complex": "complex({0}, {1})",
        "above": "complex(real({0}), imag({0}) + 0)",
    }
    reserved = frozenset([*_RESERVED.split(), *HELPERS]).union(
        re.findall(
            r"(?<=@)\w+|\w+(?=\()",
            str([steps, MatlabArrays.steps, [one.matlab for one in PRIMITIVES.values()]]),
        )
    )
    signs: ClassVar = {**Printer.signs, "ne": "~="}

    def claim(self, name: str) -> None:
        """Take a public name. It would hide a built-in function that the helpers call."""
        self.globals.update({name}.intersection(_CALLED_BY_HELPERS.split()))
        super().claim(name)

    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        (function,) = functions
        self.claim(function.name)
        comment = [f"% {line}".rstrip() for line in (*function.description, "", *banner)]
        if isinstance(function.body, Kernel):
            public = self.point_by_point(function.name, function.body, comment)
        else:
            public = self._program(function, function.body, comment)
        parts = [
            "\n".join(
                piece
                for line in lines
                for piece in ([line] if line.lstrip().startswith("%") else wrap(line, " ..."))
            )
            for lines in (public, *self.definitions, *self.support)
        ]
        code = re.sub(r"%.*", "", "\n".join(parts))
        return "\n\n".join([*parts, *used(HELPERS, code)]) + "\n"

    def _program(self, function: Function, program: Program, comment: list[str]) -> list[str]:
        writer = MatlabArrays(self, function.name, program, function.kernels)
        names, outside = writer.write()
        outputs = _outputs(len(names))
        lines = [f"{output} = {name};" for output, name in zip(outputs, names, strict=True)]
        if outside:
            nothing = [f"{output} = NaN(size({output}));" for output in outputs]
            lines += [f"if {outside} ~= 0", *indented(nothing), "end"]
        body = [*comment, *writer.lines, *lines]
        return _function(function.name, writer.parameters, len(names), body)

    def point_by_point(self, name: str, kernel: Kernel, comment: list[str]) -> list[str]:
        """Print a function that applies a kernel to arrays, which expand to one size."""
        single, count = self.fresh(f"{name}_at", local=False), len(results(kernel.direct))
        self.definitions.append(self.guard(single, kernel))
        self.owner = name
        names = list(self.parameters(kernel.parameters).values())
        doubles, outputs = [f"double({own})" for own in names], _listed(_outputs(count))
        body = [
            f"filler = zeros(size({' + '.join(doubles)}));",
            f"{outputs} = arrayfun(@{single}, {', '.join(f'{d} + filler' for d in doubles)});",
        ]
        return _function(
            name, names, count, comment + (body if names else [f"{outputs} = {single}();"])
        )

    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        direct, wide = self.kernels(name, kernel)
        outside, count = self.outside(name, kernel), len(results(kernel.direct))
        names = list(self.parameters(kernel.parameters).values())
        arguments = ", ".join(names)
        body = [f"value = {direct}({arguments});"]
        if wide:
            check = f"moderate(nonzeros([{arguments}]), 2^{max(safe_bits(kernel.direct), 0)});"
            fallback = f"    value = {wide}({arguments});"
            body = ["try", *indented([check, *body]), "catch", fallback, "end"]
        if outside:
            nothing = f"    value = NaN(1, {count});"
            body = [f"if {outside}({arguments})", nothing, "else", *indented(body), "end"]
        if count > 1:
            body += [f"{output} = value({k});" for k, output in enumerate(_outputs(count), 1)]
        return _function(name, names, count, body)

    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        return _function(name, list(names.values()), 1, body)

    def number(self, value: float | complex) -> str:
        if isinstance(value, complex):
            return f"complex({self.number(value.real)}, {self.number(value.imag)})"
        code = repr(value).removesuffix(".0").replace("inf", "Inf").replace("nan", "NaN")
        return "pi" if value == math.pi else code

    def assign(self, name: str, expr: Expr, code: str) -> str:
        return f"{name} = {code};"

    def finish(self, target: str | None, code: str) -> str:
        return f"{target or 'value'} = {code};"

    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        then, otherwise = (self.block(side, names, target) for side in expr.args[1:])
        head = [
            f"if {condition}",
            *([f"    % {expr.value}"] if expr.value else []),
            *indented(then),
        ]
        if (
            otherwise[0].startswith("if ")
            and otherwise[-1] == "end"
            and otherwise.count("end") == 1
        ):
            return [*head, f"else{otherwise[0]}", *otherwise[1:]]
        return [*head, "else", *indented(otherwise), "end"]

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        if expr.op == "poly":
            return f"polyval([{', '.join(map(repr, reversed(expr.value)))}], {operands[0][0]})", 9
        if expr.op in ("first", "second") and expr.args[0].args:
            return f"wide_part({operands[0][0]}, {1 + (expr.op == 'second')})", 9
        code, level = super().expression(expr, operands)
        if expr.op in _MAY_TURN_COMPLEX and not expr.is_complex:
            code, level = f"real_or_nan({code})", 9
        if self.limit and may_leave_range(expr):
            return f"moderate({code}, 2^{int(self.limit).bit_length() - 1})", 9
        return code, level

    def loop(self, expr: Expr, term: str, operands: list[str]) -> str:
        first, last, *outer = operands
        terms = f"arrayfun(@(k__) {term}({', '.join(['k__', *outer])}), ({first}):({last}))"
        return f"{'sum' if expr.op == 'sum' else 'prod'}({terms})"

    def _array(self, value: Any) -> str:
        if not isinstance(value, list):
            return self.number(value)
        rows = (", ".join(map(self.number, np.ravel(row).tolist())) for row in value)
        return f"vertcat({', '.join(f'[{row}]' for row in rows)})"

    def tests(self, name: str, file: str, samples: Sequence[Sample], count: int) -> str:
        lines = [f"% Compare {name} {TESTS_MARK}. Run this as a script.", ""]
        lines.append("% Arguments, the result's place, true value, and the relative error allowed.")
        lines.append("test_cases = {")
        for sample in samples:
            arguments = ", ".join(map(self._array, sample.arguments.values()))
            expected = f"{sample.place + 1}, {self._array(sample.value)}, {sample.allowed:.1e}"
            lines += wrap(f"    {{{arguments}}}, {expected};", " ...")
        lines += [
            "};",
            "for test_row = 1:size(test_cases, 1)",
            "    [test_arguments, place, expected, tolerance] = test_cases{test_row, :};",
            f"    test_results = cell(1, {count});",
            f"    [test_results{{:}}] = {name}(test_arguments{{:}});",
            "    test_errors = abs(test_results{place}(:) - expected(:));",
            "    is_close = all(test_errors <= tolerance * max(abs(expected(:))));",
            "    assert(is_close, 'case %d fails', test_row);",
            "end",
            "fprintf('%d passed\\n', size(test_cases, 1));",
        ]
        return "\n".join(lines) + "\n"
