"""Write a standalone mpmath program that shows a refutation."""

from collections.abc import Mapping
from typing import Any

from mdlsym.checks.comparison import remainder_ratio
from mdlsym.checks.numeric.binders import infinite_sign
from mdlsym.formula import build
from mdlsym.formula.functions import FUNCTIONS
from mdlsym.formula.scope import Scope
from mdlsym.formula.symbolic import from_sympy
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, walk

_CONSTANTS = {"pi": "mp.pi", "e": "mp.e", "i": "mp.j", "euler": "mp.euler", "infinity": "mp.inf"}
_INFIX = {
    "add": "+",
    "div": "/",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "and": "and",
    "or": "or",
}
_SCALAR = {name: f"mp.{name}({', '.join(['{}'] * count)})" for name, count in FUNCTIONS.items()} | {
    "pow": "mp.power({}, {})",
    "abs": "abs({})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "ceiling": "mp.ceil({})",
    "factorial2": "mp.fac2({})",
    "rising": "mp.rf({}, {})",
    "delta": "mp.mpf({} == {})",
    "erfcinv": "mp.erfinv(1 - {})",
    "Q": "mp.ncdf(-{})",
    "Qinv": "(mp.sqrt(2) * mp.erfinv(1 - 2 * {}))",
    "lambertw": "mp.lambertw({}, int({}))",
    "uppergamma": "mp.gammainc({}, {})",
    "lowergamma": "mp.gammainc({}, 0, {})",
    **{name: f"mp.{name.lower()}({{}})" for name in ("Ei", "Si", "Ci")},
}
_MATRIX = {
    "transpose": "{}.T",
    "adjoint": "{}.H",
    "conj": "{}.conjugate()",
    "re": "{}.apply(mp.re)",
    "im": "{}.apply(mp.im)",
    "exp": "mp.expm({})",
    "log": "mp.logm({})",
    "sqrt": "mp.sqrtm({})",
    "pow": "power({}, {})",
    "det": "mp.det({})",
    "entry": "{}[int({}) - 1, int({}) - 1]",
    "column": "{}[:, int({}) - 1]",
    **{name: name + "({})" for name in ("trace", "rank", "pinv", "vec", "diag")},
    **{name: name + "({}, {})" for name in ("kron", "hadamard")},
}
_HELPERS = {
    "table": "m, n, f: mp.matrix([[f(i, j) for j in range(n)] for i in range(m)])",
    "power": "A, p: A ** int(p) if p == int(p) else mp.powm(A, p)",
    "trace": "A: sum(A[i, i] for i in range(A.rows))",
    "singular": "A: sorted(mp.svd(A, compute_uv=False))",
    "rank": "A: sum(s > mp.sqrt(mp.eps) * singular(A)[-1] for s in singular(A))",
    "pinv": "A: A.H * (A * A.H + mp.cbrt(mp.eps) * mp.eye(A.rows)) ** -1",
    "vec": "A: mp.matrix(list(A.T))",
    "diag": "A: mp.diag(list(A)) if 1 in (A.rows, A.cols)"
    " else table(A.rows, 1, lambda i, _: A[i, i])",
    "kron": "A, B: table(A.rows * B.rows, A.cols * B.cols,"
    " lambda i, j: A[i // B.rows, j // B.cols] * B[i % B.rows, j % B.cols])",
    "hadamard": "A, B: table(A.rows, A.cols, lambda i, j: A[i, j] * B[i, j])",
    "block": "bands: mp.matrix([sum(row, []) for band in bands"
    " for row in zip(*(b.tolist() for b in band))])",
    "slope": "f, h=mp.sqrt(mp.eps): (f(h) - f(-h)) / (2 * h)",
    "unit": "A, i, j: table(A.rows, A.cols, lambda k, l: int((i, j) == (k, l)))",
    "integral": "f, a, b, n=16: mp.quad(f, mp.linspace(a, b, n + 1), maxdegree=5)",
}
_FOOTER = """
for {loop}:
    for name, side in SIDES.items():
        try:
            value = mp.nstr(side(), 40)
        except (ArithmeticError, ValueError) as error:
            value = f"no value ({{error!r}})"
        print({prefix}name, "=", value)
"""


def reproduction(relation: Node, scope: Scope, witness: Mapping[str, Any]) -> str:
    """Return the program, or nothing for a refutation that only simulation shows.

    Names from the user's text appear only as quoted keys. Where something runs to a limit, the
    program prints its values on the way, since an accelerated sum would hide a divergence.
    """
    if contains(relation, *MOMENTS):
        return ""
    writer = _Writer(scope)
    if tail := next((node for node in walk(relation) if node.op == "order"), None):
        limit = build.make("limit", remainder_ratio(relation), *tail.args[1:], value=tail.value)
        sides = {"remainder / gauge": limit}
    else:
        sides = dict(zip(("left", "right"), relation.args, strict=True))
    if relation.op.startswith("succ"):
        least = build.make("eigenvalue", build.sub(*relation.args), value="min")
        sides["least eigenvalue of left - right"] = least
    code = "".join(f"    {name!r}: lambda: {writer(side, {})},\n" for name, side in sides.items())
    helpers = ""
    for name, body in reversed(_HELPERS.items()):
        if f"{name}(" in code + helpers:
            helpers = f"{name} = lambda {body}\n{helpers}"
    point = "".join(f"    {name!r}: {_literal(value)},\n" for name, value in witness.items())
    endless = "reach" in code
    footer = _FOOTER.format(
        loop="reach in (10, 101, 1000, 1001)" if endless else "_ in [None]",
        prefix='f"going as far as {reach}:", ' if endless else "",
    )
    return (
        '"""Evaluate a refuted claim at its witness. Needs only mpmath."""\n\n'
        f"from mpmath import mp\n\nmp.dps = {50 if 'integral(' in code else 120}\n{helpers}\n"
        f"AT = {{\n{point}}}\nSIDES = {{\n{code}}}\n{footer}"
    )


def _literal(value: Any) -> str:
    if value.is_Matrix:
        rows = (f"[{', '.join(map(_literal, row))}]" for row in value.tolist())
        return f"mp.matrix([{', '.join(rows)}])"
    real, imaginary = value.as_real_imag()
    if not (real.is_Rational and imaginary.is_Rational):
        return _Writer(Scope())(from_sympy(value)[0], {})
    if imaginary:
        return f"mp.mpc({_literal(real)}, {_literal(imaginary)})"
    return f"mp.mpf({real.p})" if real.q == 1 else f"(mp.mpf({real.p}) / {real.q})"


class _Writer:
    """Writes a tree as a Python expression. ``bound`` maps names to the code for their values."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def __call__(self, node: Node, bound: Mapping[str, str]) -> str:
        op = node.op
        if op == "number":
            top, bottom = node.fraction.as_integer_ratio()
            return f"mp.mpf({top})" if bottom == 1 else f"(mp.mpf({top}) / {bottom})"
        if op == "constant":
            return _CONSTANTS[node.name]
        if op == "symbol":
            return bound.get(node.name, f"AT[{node.name!r}]")
        if op in BINDERS:
            return self._binder(node, bound)
        if op == "derivative":
            return self._derivative(node, bound)
        args = [self(arg, bound) for arg in node.args]
        lifted = [
            a if n.shape else f"mp.matrix([{a}])" for a, n in zip(args, node.args, strict=True)
        ]
        corner = "" if node.shape else "[0, 0]"
        end = 0 if node.value == "min" else -1
        match op:
            case "mul":
                return f"({' * '.join(args)}){corner if any(a.shape for a in node.args) else ''}"
            case "cases":
                branches = (
                    f"{v} if {c} else " for v, c in zip(args[::2], args[1::2], strict=False)
                )
                return f"({''.join(branches)}{args[-1] if len(args) % 2 else 'mp.nan'})"
            case "identity" | "zeros" | "ones":
                sizes = ", ".join(f"int({arg})" for arg in args)
                return f"mp.{'eye' if op == 'identity' else op}({sizes}){corner}"
            case "hyper" if isinstance(k := node.value, int):
                return f"mp.hyper([{', '.join(args[:k])}], [{', '.join(args[k:-1])}], {args[-1]})"
            case "block" if isinstance(k := node.value, int):
                bands = (f"[{', '.join(lifted[j : j + k])}]" for j in range(0, len(args), k))
                return f"block([{', '.join(bands)}]){corner}"
            case "eigenvalue":
                return f"sorted(mp.eigh({lifted[0]}, eigvals_only=True))[{end}]"
            case "norm" if node.value == "fro" or build.ONE in build.sizes(node.args[0]):
                order = {"fro": "2", "nuc": "2", "inf": "mp.inf"}.get(
                    node.name, f"mp.mpf({node.name!r})"
                )
                return f"mp.norm({lifted[0]}, {order})"
            case "norm" if node.value in ("1", "inf"):
                return f"mp.mnorm({args[0]}, {1 if node.value == '1' else 'mp.inf'})"
            case "norm" | "singular":
                return (
                    f"sum(singular({lifted[0]}))"
                    if node.value == "nuc"
                    else f"singular({lifted[0]})[{end}]"
                )
            case _ if op in _INFIX:
                return f"({f' {_INFIX[op]} '.join(args)})"
            case _ if op in _SCALAR and not node.args[0].shape:
                return _SCALAR[op].format(*args)
        operands = lifted if op in ("kron", "hadamard") else [lifted[0], *args[1:]]
        return _MATRIX[op].format(*operands) + (
            "" if op in ("trace", "det", "rank", "entry") else corner
        )

    def _binder(self, node: Node, bound: Mapping[str, str]) -> str:
        local = f"t{len(bound)}"
        body = self(node.args[0], {**bound, node.args[1].name: local, local: local})
        far = "reach**3" if node.op == "limit" and not contains(node, "sum", "product") else "reach"
        ends = [
            f"mp.mpf({sign if sign > 0 else -2} * {far})"
            if (sign := infinite_sign(end))
            else self(end, bound)
            for end in node.args[2:]
        ]
        function = f"lambda {local}: {body}"
        if node.op == "limit":
            step = (
                ""
                if infinite_sign(node.args[2])
                else f" {node.value or '+ (-1) ** reach *'} mp.mpf(1) / {far}"
            )
            return f"({function})({ends[0]}{step})"
        if node.op == "integral":
            return f"integral({function}, {ends[0]}, {ends[1]})"
        terms = f"map({function}, mp.arange({ends[0]}, {ends[1]} + 1))"
        return f"sum({terms})" if node.op == "sum" else f"mp.fprod({terms})"

    def _derivative(self, node: Node, bound: Mapping[str, str]) -> str:
        body, variable = node.args
        here, (h, i, j) = self(variable, bound), (f"{letter}{len(bound)}" for letter in "hij")

        def along(direction: str) -> str:
            unit = f" * unit({here}, {i}, {j})" if variable.shape else ""
            moved = self(body, {**bound, variable.name: f"({here} + {direction}{h}{unit})", h: h})
            # Each enclosing derivative needs a step far above the rounding error of this one.
            inner = sum(part.op == "derivative" for part in walk(body))
            return f"slope(lambda {h}: {moved}, mp.eps ** {1 / 3 ** (inner + 1):.3f})"

        declared = self.scope.variables.get(variable.name)
        code = along("")
        if declared and declared.field == "complex":
            code = (
                f"(({code} {'+' if node.value == 'conj' else '-'} mp.j * {along('mp.j * ')}) / 2)"
            )
        if body.shape and variable.shape:
            return f"block([[{code} for {i} in range({here}.rows) for {j} in [0]]])"
        return (
            f"table({here}.rows, {here}.cols, lambda {i}, {j}: {code})" if variable.shape else code
        )
