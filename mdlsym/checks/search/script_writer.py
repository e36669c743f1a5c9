"""Write a formula as a Python expression that needs only mpmath and a few helpers."""

from collections.abc import Mapping

from mdlsym.catalogue import FUNCTIONS
from mdlsym.catalogue.values import Unknown
from mdlsym.formula import build
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.tree import BINDERS, MOMENTS, OPTIMA, Node, contains, free_names, walk
from mdlsym.numeric.binders.binders import infinite_sign
from mdlsym.numeric.densities import as_expectation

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
_SCALAR = {"pow": "mp.power({}, {})"} | {
    name: f.mpmath or f"mp.{name}({', '.join(['{}'] * f.arity)})" for name, f in FUNCTIONS.items()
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
HELPERS = {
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
    "white": "m, n, z: table(int(m), int(n), lambda i, j:"
    " mp.mpc(random.gauss(0, 1), random.gauss(0, 1)) / mp.sqrt(2) if z else random.gauss(0, 1))",
    "root": "S: mp.cholesky(S + mp.sqrt(mp.eps) * mp.eye(S.rows))",
    "normal": "R, n, z: R * white(R.rows, n, z)",
    "gram": "X: X * X.H",
    "mean": "f, draws, n: random.seed(0) or sum(f([d() for d in draws]) for _ in range(n)) / n",
}


class Writer:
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
        if op in MOMENTS:
            return self._mean(node, bound)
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
        if op not in _MATRIX:
            raise Unknown(f"a script cannot evaluate {op}")
        operands = lifted if op in ("kron", "hadamard") else [lifted[0], *args[1:]]
        return _MATRIX[op].format(*operands) + (
            "" if op in ("trace", "det", "rank", "entry") else corner
        )

    def _mean(self, node: Node, bound: Mapping[str, str]) -> str:
        if node.op != "expectation":
            return self(as_expectation(node), bound)
        local, variables = f"draws{len(bound)}", random_variables(node, self.scope)
        names = {v.symbol.name: f"{local}[{k}]" for k, v in enumerate(variables)}
        # What all trials share is computed once, as a default argument.
        inverses = [
            part
            for part in dict.fromkeys(walk(node))
            if part.op == "pow" and part.shape and not random_variables(part, self.scope)
            if free_names(part) <= free_names(node) and not contains(node, *BINDERS, "derivative")
        ]
        table = {a: build.symbol(f"{local}_{k}", *a.shape) for k, a in enumerate(inverses)}
        shared = "".join(f", {name.name}={self(part, bound)}" for part, name in table.items())
        names |= {name.name: name.name for name in table.values()}
        body = self(build.substitute(node.args[0], table), {**bound, **names, local: local})
        draws = ", ".join(self._draw(variable, bound) for variable in variables)
        return f"mean(lambda {local}{shared}: {body}, [{draws}], trials)"

    def _draw(self, variable: Variable, bound: Mapping[str, str]) -> str:
        """Write a function that draws a variable."""
        law, shape = variable.law, variable.symbol.shape
        if law is None or variable.indices or random_variables(law, self.scope):
            raise Unknown("a random parameter is not drawn")
        args = [self(arg, bound) for arg in law.args]
        is_complex, corner = law.name.startswith("C"), "" if shape else "[0, 0]"
        scale = args[-1] if law.args[-1].shape else f"mp.matrix([{args[-1]}])"
        match law.name, len(args):
            case "N" | "CN", 2:
                columns = self(build.sizes(variable.symbol)[1], bound)
                draw = f"normal(R, {columns}, {is_complex}){corner}"
                return f"lambda R=root({scale}), m={args[0]}: m + {draw}"
            case "W" | "CW", 2:
                return f"lambda R=root({scale}): gram(normal(R, {args[0]}, {is_complex})){corner}"
            case "Gamma" | "U", 2:
                function = "gammavariate" if law.name == "Gamma" else "uniform"
                return f"lambda: mp.mpf(random.{function}(float({args[0]}), float({args[1]})))"
        raise Unknown(f"the law {law.name} is not drawn")

    def _binder(self, node: Node, bound: Mapping[str, str]) -> str:
        if node.op in OPTIMA:
            raise Unknown("a script cannot find an optimum")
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
        if node.op == "array":
            joined = (
                f"block([list({terms})])" if node.args[0].shape else f"mp.matrix(list({terms}))"
            )
            return joined if node.shape else f"{joined}[0, 0]"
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
