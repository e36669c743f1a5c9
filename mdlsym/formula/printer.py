"""Write each operation as LaTeX, with the brackets that it needs to read back."""

import re
from collections.abc import Iterable
from fractions import Fraction

from mdlsym.catalogue import FUNCTIONS, LAWS, OPERATORS
from mdlsym.formula.build import MINUS_ONE, ONE, ZERO, E, add, mul, number, substitute
from mdlsym.formula.conventions import as_written
from mdlsym.formula.scope import Scope
from mdlsym.formula.spelling import name_to_latex
from mdlsym.formula.tree import BINDERS, OPTIMA, RELATIONS, Node, contains, is_inner_product, walk

# How tightly a printed form holds together. An OPEN one swallows the factors to its right.
SUM, KRON, OPEN, PRODUCT, POWER, CALL, ATOM = range(7)
Printed = tuple[str, int]

_CONSTANTS = {
    "pi": r"\pi",
    "e": r"\mathrm{e}",
    "i": r"\mathrm{i}",
    "euler": r"\gamma_{\mathrm{E}}",
    "infinity": r"\infty",
    "?": "?",
}
_SIGNS = {
    "eq": "=",
    "ne": r"\neq",
    "lt": "<",
    "le": r"\leq",
    "gt": ">",
    "ge": r"\geq",
    "approx": r"\approx",
    "succ": r"\succ",
    "succeq": r"\succeq",
    "propto": r"\propto",
    "iff": r"\iff",
    "define": ":=",
    "follows": r"\sim",
}
_HEADS = {
    **{name: operator.latex for name, operator in OPERATORS.items() if operator.latex},
    **{name: function.latex for name, function in FUNCTIONS.items() if function.latex},
    "variance": r"\operatorname{Var}",
    "covariance": r"\operatorname{Cov}",
}
_MARKS = {name: head[1:] for name, head in _HEADS.items() if head[0] == "^"}
_INDEXED = {name for name, record in FUNCTIONS.items() if "%s" in record.latex}
_SQUARED = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "gamma")
_NORMS = {"fro": "F", "nuc": "*", "inf": r"\infty"}


def _fence(text: str, left: str = "(", right: str = ")") -> str:
    tall = re.search(r"\\(frac|sum|prod|int|binom|begin)", text) or (left == "|" and "|" in text)
    return rf"\left{left}{text}\right{right}" if tall else f"{left}{text}{right}"


def _unsigned(node: Node) -> Node | None:
    """Return ``-node`` if the node is written with a leading minus."""
    if node.op == "number" and node.fraction < 0:
        return number(node.text.lstrip("-") or -node.fraction)
    if node.op == "mul" and (first := _unsigned(node.args[0])):
        return mul(*([] if node.args[0] == MINUS_ONE else [first]), *node.args[1:])
    if node.op == "div" and (top := _unsigned(node.args[0])):
        return Node("div", (top, node.args[1]), shape=node.shape)
    return None


class Printer:
    def __init__(self, names: set[str], scope: Scope) -> None:
        self.names, self.scope = names, scope

    def text(self, node: Node, level: int = SUM) -> str:
        text, holds = self.show(node)
        return text if holds >= level else _fence(text)

    def listed(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self.text, nodes))

    def approach(self, node: Node) -> str:
        point = self.text(node.args[2], ATOM if node.value else SUM)
        side = f"^{{{node.value}}}" if node.value else ""
        return rf"{self.text(node.args[1])} \to {point}{side}"

    def show(self, node: Node) -> Printed:
        if positive := _unsigned(node):
            return "-" + self.text(positive, KRON), SUM
        node = as_written(node, self.scope)
        op, args = node.op, node.args
        match op:
            case "conj" if node.shape and self.scope.conventions.get("star") == "adjoint":
                return rf"\overline{{{self.text(args[0])}}}", ATOM
            case "number":
                return self.number(node.fraction, node.text)
            case "symbol":
                text = name_to_latex(node.name)
                return text, POWER if "^" in text or " " in text or text.endswith("'") else ATOM
            case "constant":
                return "e" if node.value == "e" and "e" not in self.names else _CONSTANTS[
                    node.name
                ], ATOM
            case "add":
                first, *rest = (self.text(arg) for arg in args)
                signed = (f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in rest)
                return first + "".join(signed), SUM
            case "mul":
                return self.product(args)
            case "div":
                return rf"\frac{{{self.text(args[0])}}}{{{self.text(args[1])}}}", POWER
            case "pow" if (
                args[0].op in _SQUARED and args[1].op == "number" and args[1].fraction > 1
            ):
                call = self.call(args[0])
                head = call.partition("(")[0].removesuffix(r"\left")
                return f"{head}^{{{self.exponent(args[1])}}}{call.removeprefix(head)}", CALL
            case "pow":
                return self.raised(args[0], self.exponent(args[1]))
            case "exp" if not contains(args[0], "div", "exp", *BINDERS):
                return self.raised(E, self.exponent(args[0]))
            case _ if op in _MARKS:
                upright = _MARKS[op] in self.names
                return self.raised(args[0], rf"\mathsf{{{_MARKS[op]}}}" if upright else _MARKS[op])
            case "kron" | "hadamard":
                return f" {_HEADS[op]} ".join(self.text(arg, POWER) for arg in args), KRON
            case "sum" | "product" | "integral" | "limit" | "derivative":
                return self.operator(node)
            case "antiderivative":
                return rf"\int {self.text(args[0], OPEN)} \, \mathrm{{d}}{self.text(args[1])}", OPEN
            case _ if op in OPTIMA:
                head = ("\\arg" if op.startswith("arg") else "") + (
                    "\\min" if "min" in op else "\\max"
                )
                return f"{head}_{{{self.region(*args[1:])}}} {self.text(args[0], OPEN)}", OPEN
            case "propto" if args[2:] and args[0].op not in ("apply", "pdf"):
                sign = rf"\propto_{{{self.listed(args[2:])}}}"
                return f"{self.text(args[0])} {sign} {self.text(args[1])}", SUM
            case "given":
                return rf"{self.text(args[0])} \mid {self.listed(args[1:])}", SUM
            case "eq_const":
                return rf"{self.text(args[0])} = {self.text(args[1])} + \text{{const}}", SUM
            case "and" | "or":
                return self.joined(node), SUM
            case _ if op in _SIGNS:
                return f"{self.text(args[0])} {_SIGNS[op]} {self.text(args[1])}", SUM
        return self.fenced(node) or (self.call(node), CALL)

    def region(self, variable: Node, *tests: Node) -> str:
        """Write where an optimum is taken."""
        name = self.text(variable)
        if [test.op for test in tests] in (["ge", "le", "eq"], ["le", "le", "eq"]):
            low, high = (next(a for a in test.args if a != variable) for test in tests[:2])
            ranged = tests[1].args[0] == variable == tests[0].args[tests[0].op == "le"]
            if ranged and tests[2].args == (Node("floor", (variable,)), variable):
                return rf"{name} = {self.text(low)}, \ldots, {self.text(high)}"
        return name + (f" : {self.listed(tests)}" if tests else "")

    def number(self, value: Fraction, quoted: str) -> Printed:
        if quoted or value.denominator == 1:
            return quoted or str(value), ATOM
        return rf"\frac{{{value.numerator}}}{{{value.denominator}}}", POWER

    def exponent(self, node: Node) -> str:
        if node.op == "number" and not node.text:
            return str(node.fraction)
        text = self.text(node)
        return rf"1 \cdot {text}" if node.shape and text in ("T", "H") else text

    def raised(self, base: Node, exponent: str) -> Printed:
        return f"{self.text(base, ATOM)}^{{{exponent}}}", POWER

    def product(self, factors: tuple[Node, ...]) -> Printed:
        text, level = "", PRODUCT
        arrays = sum(bool(factor.shape) or is_inner_product(factor) for factor in factors)
        for k, factor in enumerate(factors, 1):
            part, holds = self.show(factor)
            if holds == OPEN and k == len(factors):
                level = OPEN
            elif holds < PRODUCT or (is_inner_product(factor) and arrays > 1):
                part = _fence(part)
            numeric = re.match(r"\d|\\frac\{\d+\}\{\d+\}", part)
            # A dot keeps a bracket from reading as an argument, and digits from joining.
            called = re.match(r"\(|\\left\(", part) and re.search(r"(?<![a-z\\])I(_\S+)?$", text)
            dotted = numeric or called or text.endswith("!")
            text += part if k == 1 else rf" \cdot {part}" if dotted else f" {part}"
        return text, level

    def operator(self, node: Node) -> Printed:
        body, variable, *bounds = node.args
        name = self.text(variable)
        low, high = (*map(self.text, bounds), "", "")[:2]
        match node.op:
            case "integral":
                inside = self.text(body, OPEN)
                ends = "" if variable.shape else f"_{{{low}}}^{{{high}}}"
                return rf"\int{ends} {inside} \, \mathrm{{d}}{name}", OPEN
            case "sum" if body.op == "cases" and body.args[2:] == (ZERO,):
                body, test, _ = body.args
                head = rf"\sum_{{\substack{{{name}={low} \\ {self.text(test)}}}}}^{{{high}}}"
                lengths = {
                    part.args[0].shape[0]
                    for part in walk(body)
                    if part.op == "entry" and part.args[1] == variable
                }
                if (test.op, test.args[0], bounds[0], lengths) == (
                    "ne",
                    variable,
                    ONE,
                    {bounds[1]},
                ):
                    head = rf"\sum_{{{self.text(test)}}}"
            case "sum":
                head = rf"\sum_{{{name}={low}}}^{{{high}}}"
            case "product":
                head = rf"\prod_{{{name}={low}}}^{{{high}}}"
                return f"{head} {self.text(body, POWER)}", OPEN
            case "limit":
                head = rf"\lim_{{{self.approach(node)}}}"
            case _:
                head = rf"\frac{{\partial}}{{\partial {name}{'^{*}' if node.value else ''}}}"
                return f"{head} {self.text(body, POWER)}", OPEN
        return f"{head} {self.text(body, OPEN)}", OPEN

    def joined(self, node: Node) -> str:
        text, last = "", None
        for step in node.args:
            if node.op == "and" and step.op in RELATIONS and step.args[0] == last:
                text += f" {_SIGNS[step.op]} {self.text(step.args[1])}"
            else:
                text += (rf" \text{{ {node.op} }} " if text else "") + self.text(step)
            last = step.args[1] if step.op in RELATIONS else None
        return text

    def fenced(self, node: Node) -> Printed | None:
        """Print the forms that bring their own brackets."""
        args = node.args
        match node.op:
            case "identity" if "I" in self.names:
                return rf"\mathbb{{I}}_{{{self.text(args[0])}}}", ATOM
            case "identity":
                size = self.text(args[0])
                return "I" if "?" in size else f"I_{{{size}}}", ATOM
            case "zeros" | "ones":
                size = r" \times ".join(map(self.text, args[:1] if args[1] == ONE else args))
                return rf"\mathbf{{{int(node.op == 'ones')}}}_{{{size}}}", ATOM
            case "sqrt":
                return rf"\sqrt{{{self.text(args[0])}}}", CALL
            case op if op in FUNCTIONS and (ends := FUNCTIONS[op].fence):
                return _fence(self.text(args[0]), *ends), ATOM
            case "norm":
                inside = self.text(args[0])
                bars = (
                    rf"\left\|{inside}\right\|" if "|" in inside else _fence(inside, r"\|", r"\|")
                )
                return f"{bars}_{{{_NORMS.get(node.name, node.name)}}}", ATOM
            case "factorial" | "factorial2":
                return self.text(args[0], ATOM) + ("!" if node.op == "factorial" else "!!"), POWER
            case "binomial":
                return rf"\binom{{{self.text(args[0])}}}{{{self.text(args[1])}}}", ATOM
            case "rising":
                return f"{_fence(self.text(args[0]))}_{{{self.text(args[1])}}}", POWER
            case "delta":
                return rf"\delta_{{{self.listed(args)}}}", ATOM
            case "entry" | "column":
                base, *places = args
                if node.op == "entry" and base.shape[1:] == (ONE,):
                    places = places[:1]
                index = ("" if node.op == "entry" else ":, ") + self.listed(places)
                plain = base.op == "symbol" and re.fullmatch(r"\\?[A-Za-z]+", self.text(base))
                short = all(re.fullmatch("[a-z0-9]", self.text(place)) for place in places)
                index = index.replace(", ", "") if short and node.op == "entry" else index
                if node.op == "column" and base.op == "identity" and "e" not in self.names:
                    return rf"\mathbf{{e}}_{{{self.listed(places)}}}", ATOM
                if node.op == "column" and plain and base.name.islower():
                    return rf"\boldsymbol{{{self.text(base)}}}_{{{self.listed(places)}}}", ATOM
                holder = self.scope.variables.get(str(base.value))
                if holder and (holder.indices or holder.shifts) and base.name.endswith("bold"):
                    stem = name_to_latex(base.name.removesuffix("bold"))
                    return f"{stem}_{{{index.removeprefix(':, ')}}}", ATOM
                whole = self.text(base) if plain else _fence(self.text(base), "[", "]")
                return f"{whole}_{{{index}}}", ATOM
            case "array":
                return self.array(*args)
            case "block":
                assert isinstance(node.value, int)
                rows = (args[k : k + node.value] for k in range(0, len(args), node.value))
                body = r" \\ ".join(" & ".join(map(self.text, row)) for row in rows)
                return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}", ATOM
            case "cases":
                tests = [*map(self.text, args[1::2]), r"\text{otherwise}"]
                lines = (f"{self.text(a)} & {b}" for a, b in zip(args[::2], tests, strict=False))
                return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}", CALL
        return None

    def array(self, body: Node, index: Node, low: Node, high: Node) -> Printed:
        second = number(low.fraction + 1) if low.op == "number" else add(low, ONE)
        *first, last = (substitute(body, {index: k}) for k in (low, second, high))
        row = _fence(rf"{self.listed(first)}, \ldots, {self.text(last)}", "[", "]")
        turn = r"\mathsf{T}" if "T" in self.names else "T"
        return (row, ATOM) if body.shape else (f"{row}^{{{turn}}}", POWER)

    def call(self, node: Node) -> str:
        op, args = node.op, node.args
        label = rf"_{{\mathrm{{{node.value}}}}}" if node.value else ""
        match op:
            case "expectation":
                return rf"\mathbb{{E}}{label}" + _fence(self.text(args[0]), "[", "]")
            case "probability":
                given = rf" \mid {name_to_latex(node.name)}" if node.value else ""
                return r"\Pr" + _fence(self.text(args[0]) + given)
            case "covariance" if args[0].op == "given" and args[0].args[1:] == args[1].args[1:]:
                return r"\operatorname{Cov}" + _fence(self.listed((args[0].args[0], args[1])))
            case "hyper":
                assert isinstance(node.value, int)
                upper, lower = args[: node.value], args[node.value : -1]
                inside = "; ".join(map(self.listed, (upper, lower, args[-1:])))
                return f"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}{_fence(inside)}"
            case "apply" if not args:
                return r"\ldots" if node.value == "..." else name_to_latex(node.name)
            case "apply":
                head = name_to_latex(node.name)
            case "order" | "little_o":
                head, args = r"\mathcal{O}" if op == "order" else "o", args[:1]
            case "pdf":
                head = "p"
            case "divergence":
                return r"D_{\mathrm{KL}}" + _fence(r" \| ".join(map(self.text, args)))
            case "fisher" | "crb":
                head = (
                    rf"\operatorname{{{'CRB' if op == 'crb' else 'FIM'}}}_{{{self.text(args[0])}}}"
                )
                wanted = node.value + 1 if isinstance(node.value, int) else len(args)
                groups = filter(None, (args[1:wanted], args[wanted:]))
                return head + _fence("; ".join(map(self.listed, groups)))
            case "law":
                head = LAWS[node.name].latex or rf"\mathrm{{{node.name}}}"
            case "eigenvalue" | "singular":
                head = _HEADS[op] % node.value
            case "lambertw":
                head, args = "W" if args[1] == ZERO else f"W_{{{self.text(args[1])}}}", args[:1]
            case _ if op in _INDEXED:
                head, args = _HEADS[op] % self.text(args[0]), args[1:]
            case _:
                head = _HEADS.get(op, rf"\operatorname{{{op}}}") + label
        letter = re.match(r"\\?([A-Za-z]+)", head)
        taken = letter and letter[1] in self.names and op in FUNCTIONS
        if taken or (
            op in (*_INDEXED, "lambertw") and re.search(r"\\(math|operator|begin)|\w\(", head)
        ):
            head, args = rf"\operatorname{{{op.replace('Q', 'qfunc')}}}", node.args
        return head + _fence(self.listed(args))
