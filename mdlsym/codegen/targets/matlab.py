"""Print a function file for MATLAB and Octave."""

import math
import re
from collections.abc import Sequence
from typing import ClassVar

from mdlsym.codegen.ir.expr import LOGIC, Expr, walk
from mdlsym.codegen.kernel import Kernel, Sample
from mdlsym.codegen.targets.base import Function, Printer, Text, indented, spellings, used, wrap

_BOTH = spellings(
    "exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh expm1 log1p abs conj",
    re="real({0})",
    im="imag({0})",
    arg="angle({0})",
    pow="{0}^{1}",
    besselj="besselj({0}, {1})",
    bessely="bessely({0}, {1})",
    ive="besseli({0}, {1}, 1)",
    kve="besselk({0}, {1}, 1)",
    pair="[{0}, {1}]",
    first="{0}(1)",
    second="{0}(2)",
)
_REAL = _BOTH | spellings(
    "gamma erf erfc erfcx erfinv floor sign",
    erfcinv="erfc_inverse({0})",
    lgamma="gammaln({0})",
    digamma="psi({0})",
    polygamma="psi({0}, {1})",
    rint="round({0})",
    ceiling="ceil({0})",
    min="min({0}, {1})",
    max="max({0}, {1})",
    atan2="atan2({0}, {1})",
    gammainc="gammainc({1}, {0})",
    gammaincc="gammainc({1}, {0}, 'upper')",
    scale="scale({0}, {1})",
    exponent="binary_exponent({0})",
    complex="complex({0}, {1})",
    **{"not": "~{0}"},
)
_RESERVED = """
    break case catch classdef continue do else elseif end endfor endfunction endif endswitch
    endwhile for function global if otherwise parfor persistent return spmd switch try until
    unwind_protect while value filler limit pi Inf NaN double zeros size arrayfun polyval error
    log2 nargin nargout varargin varargout widen narrow normalise
    erfcinv sum prod all nonzeros assert fprintf
"""
_HELPERS = {
    "moderate": """
function x = moderate(x, limit)
    % Give up on doubles where a later step might overflow or underflow.
    if ~all(abs(x) < limit & abs(x) > 1 / limit)
        error('out of the range in which doubles are safe');
    end
end
""",
    "scale": """
function value = scale(x, k)
    % Multiply by 2^k. A wide number is such a pair [x, k], so it cannot overflow.
    k = max(min(k, 3000), -3000);
    third = floor(k / 3);
    value = x * 2^third * 2^third * 2^(k - 2 * third);
end
""",
    "erfc_inverse": """
function x = erfc_inverse(p)
    % Octave's erfcinv loses digits in the tails, which a Newton step restores.
    x = erfcinv(p);
    tail = min(p, 2 - p);
    if tail > 0 && tail < 0.5
        scaled = erfcx(abs(x));
        x = x + sign(x) * sqrt(pi) / 2 * scaled * (log(scaled) - x * x - log(tail));
    end
end
""",
    "wide_part": """
function value = wide_part(a, k)
    value = a(k);
end
""",
    "binary_exponent": """
function k = binary_exponent(x)
    [~, k] = log2(x);
end
""",
}
_GROWING = ("exp", "expm1", "pow", "gamma", "erfc", "sinh", "cosh", "ive", "kve", "sum", "product")


def _safe_bits(direct: Expr) -> int:
    """Find n such that inputs and growing functions within 2^±n keep all else in range."""
    reach: dict[Expr, tuple[float, float]] = {}  # |exponent| <= degree * n + slack
    for part in walk(direct):
        degrees, slacks = zip((0, 0), *(reach[arg] for arg in part.args), strict=True)
        if part.op == "literal":
            reach[part] = 0, abs(math.frexp(abs(part.value))[1])
        elif not part.args or part.op in _GROWING:
            reach[part] = 1, 0
        elif part.op in ("*", "/"):
            reach[part] = sum(degrees), sum(slacks)
        elif part.op == "sqrt":
            reach[part] = max(degrees) / 2, max(slacks) / 2
        elif part.op in ("poly", *LOGIC):
            reach[part] = 0, 30
        else:
            reach[part] = max(degrees), max(slacks) + 53 * (part.op not in ("neg", "abs", "where"))
    return int(min((1000 - slack) / degree for degree, slack in reach.values() if degree))


class MatlabPrinter(Printer):
    language, suffix = "MATLAB", ".m"
    real: ClassVar = _REAL
    on_complex: ClassVar = _BOTH
    reserved = frozenset([*_RESERVED.split(), *_HELPERS, *re.findall(r"\w+(?=\()", str(_REAL))])
    signs: ClassVar = {**Printer.signs, "ne": "~="}

    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        (function,) = functions
        self.claim(function.name)
        kernel = function.kernel
        single = self.fresh(f"{function.name}_at", local=False)
        guard = self.guard(single, kernel)
        self.owner = function.name
        names = self.parameters(kernel.parameters)
        doubles = [f"double({name})" for name in names.values()]
        body = [f"% {line}".rstrip() for line in (*function.description, "", *banner)]
        if names:
            body.append(f"filler = zeros(size({' + '.join(doubles)}));")
            body.append(
                f"value = arrayfun(@{single}, {', '.join(f'{d} + filler' for d in doubles)});"
            )
        else:
            body.append(f"value = {single}();")
        public = self.define(function.name, names, kernel.direct, body)
        parts = [
            "\n".join(piece for line in lines for piece in wrap(line, " ..."))
            for lines in (public, guard, *self.definitions, *self.library)
        ]
        return "\n\n".join([*parts, *used(_HELPERS, "\n".join(parts[1:]))]) + "\n"

    def kernels(self, name: str, kernel: Kernel) -> tuple[str, str | None]:
        direct, wide = super().kernels(name, kernel)
        if wide:
            lines = self.definitions[-2]
            if any("moderate(" in line for line in lines):
                lines.insert(1, f"    limit = 2^{max(_safe_bits(kernel.direct), 0)};")
        return direct, wide

    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        direct, wide = self.kernels(name, kernel)
        names = self.parameters(kernel.parameters)
        arguments = ", ".join(names.values())
        body = [f"value = {direct}({arguments});"]
        if wide:
            check = f"moderate(nonzeros([{arguments}]), 2^{max(_safe_bits(kernel.direct), 0)});"
            fallback = f"    value = {wide}({arguments});"
            body = ["try", *indented([check, *body]), "catch", fallback, "end"]
        return self.define(name, names, kernel.direct, body)

    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        return [f"function value = {name}({', '.join(names.values())})", *indented(body), "end"]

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
        return (
            (f"moderate({code}, limit)", 9)
            if self.guarded and expr.op in _GROWING
            else (code, level)
        )

    def loop(self, expr: Expr, term: str, operands: list[str]) -> str:
        first, last, *outer = operands
        terms = f"arrayfun(@(k__) {term}({', '.join(['k__', *outer])}), ({first}):({last}))"
        return f"{'sum' if expr.op == 'sum' else 'prod'}({terms})"

    def tests(self, name: str, file: str, samples: Sequence[Sample]) -> str:
        lines = [f"% Compare {name} with values from ball arithmetic. Run this as a script.", ""]
        lines.append("% Arguments, true value, and the relative error allowed there.")
        lines.append("test_cases = {")
        for sample in samples:
            arguments = ", ".join(map(self.number, sample.arguments.values()))
            row = f"    {{{arguments}}}, {self.number(sample.value)}, {sample.allowed:.1e};"
            lines += wrap(row, " ...")
        lines += [
            "};",
            "for test_row = 1:size(test_cases, 1)",
            "    [test_arguments, expected, tolerance] = test_cases{test_row, :};",
            f"    test_error = abs({name}(test_arguments{{:}}) - expected);",
            "    assert(test_error <= tolerance * abs(expected), 'case %d fails', test_row);",
            "end",
            "fprintf('%d passed\\n', size(test_cases, 1));",
        ]
        return "\n".join(lines) + "\n"
