"""Print C99."""

import math
import re
from collections.abc import Sequence
from typing import ClassVar

from mdlsym.codegen.ir.expr import LOGIC, Expr, results
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Sample
from mdlsym.codegen.targets.base import TESTS_MARK, Function, Printer, Text, indented, used, wrap

_ELEMENTARY = "exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
_ON_COMPLEX = {"pow": "cpow({0}, {1})", "pair": "(wide_complex){{{0}, {1}}}"}
_RESERVED = """
    auto break case char const continue default do double else enum extern float for goto if inline
    int long register restrict return short signed sizeof static struct switch typedef union
    unsigned void volatile while asm typeof bool true false complex imaginary I NAN INFINITY
    HUGE_VAL EOF NULL linux unix main printf errno M_PI M_E
    wide wide_complex widen narrow normalise scale exponent sign polynomial complex_polynomial
    RESULTS value direct raised range fabs fmin fmax ldexp frexp pow floor rint ceil atan2 erf erfc
    expm1 log1p tgamma lgamma cabs carg creal cimag conj cpow complex_expm1 complex_log1p
"""
_DECLARED_BY_HEADERS = """
    cbrt copysign exp2 fdim fma fmod gamma hypot ilogb j0 j1 jn y0 y1 yn log10 log2 logb modf nan
    nearbyint nextafter remainder rint round trunc isnan isinf isfinite signbit abs exit signgam
"""
_HELPERS = {
    "wide": """
/* mantissa * 2^exponent, for intermediates beyond the range of a double */
typedef struct { double mantissa, exponent; } wide;
""",
    "wide_complex": "typedef struct { double complex mantissa; double exponent; } wide_complex;",
    "scale": """
static double scale(double x, double k)
{
    return ldexp(x, (int)fmax(fmin(k, 4000), -4000));
}
""",
    "binary_exponent": """
static double binary_exponent(double x)
{
    int k = 0;
    frexp(x, &k);
    return k;
}
""",
    "sign": """
static double sign(double x)
{
    return x > 0 ? 1 : x < 0 ? -1 : x;
}
""",
    "above": """
/* On a branch cut, a zero imaginary part counts as positive. */
static double complex above(double complex z)
{
    return cimag(z) == 0 ? creal(z) : z;
}
""",
    "complex_expm1": """
static double complex complex_expm1(double complex z)
{
    const double x = creal(z), y = cimag(z), half = sin(y / 2);
    return expm1(x) * cos(y) - 2 * half * half + I * (exp(x) * sin(y));
}
""",
    "complex_log1p": """
static double complex complex_log1p(double complex z)
{
    const double x = creal(z), y = cimag(z);
    return cabs(z) > 0.5 ? clog(1 + z) : log1p(x * (2 + x) + y * y) / 2 + I * atan2(y, 1 + x);
}
""",
} | {
    name: f"""
/* Horner's rule, from the highest power down */
static {kind} {name}({kind} x, int count, const double *coefficients)
{{
    {kind} total = coefficients[0];
    for (int k = 1; k < count; k++) {{
        total = total * x + coefficients[k];
    }}
    return total;
}}
"""
    for name, kind in (("polynomial", "double"), ("complex_polynomial", "double complex"))
}


def _type(expr: Expr) -> str:
    if expr.op == "tuple":
        return "RESULTS"
    if expr.is_wide:
        return "wide_complex" if expr.is_complex else "wide"
    return "int" if expr.op in LOGIC else "double complex" if expr.is_complex else "double"


def _comment(lines: Sequence[str]) -> list[str]:
    """Quote text so that it can neither end the comment nor splice lines."""
    safe = (re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line) for line in lines)
    return ["/*", *(f" * {line}".rstrip() for line in safe), " */"]


class CPrinter(Printer):
    library, suffix = Library("c"), ".c"
    steps: ClassVar = {
        "pow": "pow({0}, {1})",
        "scale": "scale({0}, {1})",
        "exponent": "binary_exponent({0})",
        "complex": "(({0}) + I * ({1}))",
        "above": "above({0})",
        "pair": "(wide){{{0}, {1}}}",
        "first": "{0}.mantissa",
        "second": "{0}.exponent",
        "not": "!{0}",
        "tuple": "(RESULTS){{{0}}}",
    }
    reserved = frozenset(
        [*_RESERVED.split(), *_HELPERS, *(p + op for op in _ELEMENTARY.split() for p in ("", "c"))]
    )

    def claim(self, name: str) -> None:
        self.globals.update({name}.intersection(_DECLARED_BY_HEADERS.split()))
        super().claim(name)

    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        (function,) = functions
        kernel = function.body
        assert isinstance(kernel, Kernel)
        self.claim(function.name)
        public = [self.guard(function.name, kernel, function.description)]
        private = [*self.definitions, *self.support]
        prototypes = [f"{lines[0]};" for lines in private]
        parts = [
            "\n".join(piece for line in lines for piece in wrap(line))
            for lines in (prototypes, *public, *private)
        ]
        code = re.sub(r"/\*.*?\*/", "", "\n".join(parts), flags=re.DOTALL)
        headers = ["complex"] * bool(re.search(r"complex|\bI\b", code))
        headers += ["fenv"] * ("fetestexcept" in code) + ["math"]
        includes = "\n".join(f"#include <{header}.h>" for header in headers)
        note = _comment([*banner, "Link with -lm. Do not compile with -ffast-math."])
        if kernel.direct.op == "tuple":
            fields = (f"{_type(value)} value{k};" for k, value in enumerate(kernel.direct.args, 1))
            parts.insert(0, "\n".join(["typedef struct {", *indented(list(fields)), "} RESULTS;"]))
        parts = [re.sub(r"\bRESULTS\b", f"{function.name}_results", part) for part in parts]
        return "\n\n".join(["\n".join(note), includes, *used(_HELPERS, code), *parts]) + "\n"

    def template(self, expr: Expr) -> str:
        is_complex = any(arg.is_complex for arg in expr.args)
        return (is_complex and _ON_COMPLEX.get(expr.op)) or super().template(expr)

    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        direct, wide = self.kernels(name, kernel)
        names = self.parameters(kernel.parameters)
        arguments, kind = ", ".join(names.values()), _type(kernel.direct)
        body = [f"return {direct}({arguments});"]
        if wide:
            body = [
                "/* The volatile pointer keeps the arithmetic between the tests of the flags. */",
                f"{kind} (*volatile direct)({', '.join(map(_type, names))}) = {direct};",
                "const int range = FE_OVERFLOW | FE_UNDERFLOW, raised = fetestexcept(range);",
                "if (raised) feclearexcept(raised);",
                f"{kind} value = direct({arguments});",
                "if (fetestexcept(range)) {",
                f"    value = {wide}({arguments});",
                "    feclearexcept(range);",
                "}",
                "if (raised) feraiseexcept(raised);",
                "return value;",
            ]
        if outside := self.outside(name, kernel):
            nothing = ", ".join(["NAN"] * len(results(kernel.direct)))
            nothing = self.steps["tuple"].format(nothing) if "," in nothing else nothing
            body.insert(0, f"if ({outside}({arguments})) return {nothing};")
        head, *rest = self.define(name, names, kernel.direct, body)
        return (
            [*_comment(description), head.removeprefix("static "), *rest]
            if description
            else [head, *rest]
        )

    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        parameters = ", ".join(f"{_type(v)} {n}" for v, n in names.items()) or "void"
        unused = [
            f"(void){n};" for n in names.values() if not re.search(rf"\b{n}\b", "\n".join(body))
        ]
        return [f"static {_type(result)} {name}({parameters})", "{", *indented(unused + body), "}"]

    def number(self, value: float | complex) -> str:
        if isinstance(value, complex):
            return f"({self.number(value.real)} + {self.number(value.imag)} * I)"
        if math.isfinite(value):
            return repr(value)
        return repr(value).replace("inf", "INFINITY").replace("nan", "NAN")

    def assign(self, name: str, expr: Expr, code: str) -> str:
        return f"const {_type(expr)} {name} = {code};"

    def declare(self, name: str, expr: Expr) -> list[str]:
        return [f"{_type(expr)} {name};"]

    def finish(self, target: str | None, code: str) -> str:
        return f"{target} = {code};" if target else f"return {code};"

    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        then, otherwise = (self.block(side, names, target) for side in expr.args[1:])
        head = [f"if ({condition}) {{" + f" /* {expr.value} */" * bool(expr.value), *indented(then)]
        return (
            [*head, "} else {", *indented(otherwise), "}"] if target else [*head, "}", *otherwise]
        )

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        if expr.op != "poly":
            return super().expression(expr, operands)
        numbers = ", ".join(map(repr, reversed(expr.value)))
        name = "complex_polynomial" if expr.is_complex else "polynomial"
        return f"{name}({operands[0][0]}, {len(expr.value)}, (const double[]){{{numbers}}})", 9

    def loop(self, expr: Expr, term: str, operands: list[str]) -> str:
        name = f"{term}_{expr.op}"
        if name not in self.globals:
            self.globals.add(name)
            outer = {v: f"x{k}" for k, v in enumerate(expr.value.parameters[1:])}
            parameters = "".join(f", {_type(v)} {n}" for v, n in outer.items())
            call = f"{term}({', '.join(['first + k', *outer.values()])})"
            body = [
                f"{_type(expr)} total = {int(expr.op == 'product')};",
                "if (!isfinite(last - first)) return NAN;",
                "for (double k = 0; k <= last - first; k++) {",
                f"    total {'+' if expr.op == 'sum' else '*'}= {call};",
                "}",
                "return total;",
            ]
            head = f"static {_type(expr)} {name}(double first, double last{parameters})"
            self.support.append([head, "{", *indented(body), "}"])
        return f"{name}({', '.join(operands)})"

    def tests(self, name: str, file: str, samples: Sequence[Sample], count: int) -> str:
        checks = []
        for sample in samples:
            call = f"{name}({', '.join(map(self.number, sample.arguments.values()))})"
            call += f".value{sample.place + 1}" * (count > 1)
            checks += wrap(f"    CHECK({call}, {self.number(sample.value)}, {sample.allowed:.1e});")
        return _TESTS.format(name=name, mark=TESTS_MARK, file=file, checks="\n".join(checks))


_TESTS = """\
/* Compare {name} {mark}. Compile just this file, with -lm. */

#include "{file}"

#include <complex.h>
#include <stdio.h>

#define CHECK(call, expected, tolerance) \\
    if (!(cabs((call) - (expected) + 0 * I) <= (tolerance) * cabs((expected) + 0 * I))) {{ \\
        printf("%s is not %s\\n", #call, #expected); \\
        check_failures++; \\
    }}

int main(void)
{{
    int check_failures = 0;
{checks}
    printf("%d failed\\n", check_failures);
    return check_failures > 0;
}}
"""
