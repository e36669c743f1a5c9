"""Write conditional moments, densities, divergences and information as plain means.

Each follows from its definition and the densities in the catalogue, so it is a check on the
calculus. In the means that result, every given symbol has its parameters given too. It is then
simply held at its value, while the rest are drawn.
"""

from dataclasses import replace

from mdlsym.catalogue import LAWS
from mdlsym.catalogue.values import Unknown
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.scope import Scope, Variable, random_variables
from mdlsym.formula.templates import density, support_ends
from mdlsym.formula.tree import MOMENTS, RELATIONS, Node, Op, contains, free_names
from mdlsym.numeric.densities import indicator

INFERENCE: tuple[Op, ...] = ("given", "pdf", "divergence", "fisher", "crb")
_BOUNDS: tuple[Op, Op] = ("ge", "le")


def as_means(node: Node, scope: Scope) -> tuple[Node, Scope]:
    """Return the tree, and a scope with the variables that it adds. Raise Unknown if none does."""
    model = _Model(scope)
    return model.visit(node), model.scope


class _Model:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def visit(self, node: Node) -> Node:
        if not contains(node, *INFERENCE):
            return node
        node = build.rebuild(node, self.visit)
        first = node.args[0]
        if node.op in MOMENTS and first.op == "given":
            return self._conditional(node)
        match node.op:
            case "pdf" if first.op == "given":
                return build.div(self._joint(first.args), self._joint(first.args[1:]))
            case "pdf":
                return self._joint((first,))
            case "divergence":
                return self._divergence(*node.args)
            case "fisher":
                return self._information(first, node.args[1:])
            case "crb" if isinstance(count := node.value, int):
                inverse = build.power(self._information(first, node.args[1:]), -1)
                places = [build.number(k + 1) for k in range(count)]
                cells = [make("entry", inverse, i, j) for i in places for j in places]
                return make("block", *cells, value=count) if inverse.shape else inverse
        return node

    def _declare(self, like: Variable) -> Node:
        name = build.unused(like.symbol.name, self.scope.variables)
        symbol = build.symbol(name, *like.symbol.shape)
        self.scope = self.scope.declaring(replace(like, symbol=symbol))
        return symbol

    def _observe(
        self, conditions: tuple[Node, ...], quantities: tuple[Node, ...], table: dict[Node, Node]
    ) -> list[Node]:
        """Return the likelihood of the conditions, as factors.

        ``table`` gets a value for each random variable: the one that the conditions fix, or else a
        new variable with the same law.
        """
        involved = random_variables(
            Node("and", (*conditions, *quantities)), self.scope, ancestors=True
        )
        laws = {variable.symbol: variable for variable in involved}
        fixed, events, equations = dict[Node, Node](), [], []
        for condition in conditions:
            quantity, value = condition.args if condition.op == "eq" else (condition, condition)
            if condition.op in {*RELATIONS, "and", "or"} - {"eq"}:
                events.append(condition)
            elif quantity in laws:
                fixed[quantity] = value
            elif random_variables(quantity, self.scope):
                equations.append((quantity, value))
        noises: dict[Node, tuple[Node, Node]] = {}
        for quantity, value in equations:
            noise, signal = _split_noise(quantity, laws.keys() - fixed.keys() - noises.keys())
            noises[noise] = signal, value

        def value_of(symbol: Node, depth: int = 0) -> Node:
            def filled(node: Node) -> Node:
                if depth > len(laws):
                    raise Unknown("the conditions cannot be solved for their noise")
                needed = [variable.symbol for variable in random_variables(node, self.scope)]
                return build.substitute(node, table | {s: value_of(s, depth + 1) for s in needed})

            if symbol not in table and symbol in noises:
                table[symbol] = build.sub(noises[symbol][1], filled(noises[symbol][0]))
            elif symbol not in table:
                variable = laws[symbol]
                assert variable.law
                table[symbol] = fixed.get(symbol) or self._declare(
                    replace(variable, law=filled(variable.law))
                )
            return table[symbol]

        for symbol in laws:
            value_of(symbol)
        observed = (variable for symbol, variable in laws.items() if symbol in fixed | noises)
        factors = [_density(variable, table) for variable in observed]
        return factors + [indicator(build.substitute(event, table)) for event in events]

    def _mean(self, body: Node, outer: Scope) -> Node:
        """Average over the variables that are new since ``outer``."""
        involved = random_variables(body, self.scope, ancestors=True)
        held = [variable.symbol for variable in involved if variable.symbol.name in outer.variables]
        if len(held) == len(involved):
            return body
        return make("expectation", make("given", body, *held) if held else body)

    def _joint(self, conditions: tuple[Node, ...], changes: dict[Node, Node] | None = None) -> Node:
        outer = self.scope
        factors = self._observe(conditions, (), dict(changes or {}))
        if not factors:
            raise Unknown("a density is taken of something that has no law")
        return self._mean(build.mul(*factors), outer)

    def _conditional(self, moment: Node) -> Node:
        outer, conditions, table = self.scope, moment.args[0].args[1:], dict[Node, Node]()
        parents = {
            v.symbol for v in random_variables(Node("and", conditions), outer, ancestors=True)
        }
        if moment.op == "expectation" and parents == set(conditions):
            return moment
        quantities = tuple(arg.args[0] if arg.op == "given" else arg for arg in moment.args)
        factors = self._observe(conditions, quantities, table)
        factors = [factor for factor in factors if not free_names(factor) <= outer.variables.keys()]

        def mean(body: Node) -> Node:
            weighted = self._mean(build.mul(*factors, body), outer)
            return (
                build.div(weighted, self._mean(build.mul(*factors), outer)) if factors else weighted
            )

        first, last = (build.substitute(quantities[k], table) for k in (0, -1))
        if moment.op in ("expectation", "probability"):
            return mean(first if moment.op == "expectation" else indicator(first))
        last = make("adjoint" if last.shape else "conj", last)
        return build.sub(mean(build.mul(first, last)), build.mul(mean(first), mean(last)))

    def _divergence(self, first: Node, second: Node) -> Node:
        if first.op != "law" or second.op != "law":
            raise Unknown("a divergence needs two declared laws")
        record = LAWS[first.name]
        size = build.sizes(first.args[1])[0] if record.shape != "scalar" else build.ONE
        symbol = build.symbol("x", size, size if record.shape == "square" else build.ONE)
        x = self._declare(Variable(symbol, record.values, law=first))
        p, q = (_density(Variable(x, law=law), {x: x}) for law in (first, second))
        return make("expectation", build.sub(make("log", p), make("log", q)))

    def _information(self, data: Node, parameters: tuple[Node, ...]) -> Node:
        declared = (self.scope.variables.get(str(parameter.value)) for parameter in parameters)
        if not all(v and v.field == "real" and not v.symbol.shape for v in declared):
            raise Unknown("only real scalar parameters are differentiated by simulation")
        step = self._declare(Variable(build.symbol("step")))
        at_zero = make("eq", step, build.ZERO)
        self.scope = self.scope.given(at_zero)
        likelihoods = (self._joint((data,), {p: build.add(p, step)}) for p in parameters)
        scores = [make("derivative", make("log", likelihood), step) for likelihood in likelihoods]
        cells = [make("expectation", build.mul(a, b)) for a in scores for b in scores]
        return make("block", *cells, value=len(scores)) if len(cells) > 1 else cells[0]


def _split_noise(quantity: Node, candidates: set[Node]) -> tuple[Node, Node]:
    """Return a random term of a sum, and the other terms, which are free of it."""
    terms = quantity.args if quantity.op == "add" else ()
    for k in reversed(range(len(terms))):
        rest = build.add(*terms[:k], *terms[k + 1 :])
        if terms[k] in candidates and terms[k].name not in free_names(rest):
            return terms[k], rest
    raise Unknown("a condition must be a random variable, or end in a random term")


def _density(variable: Variable, table: dict[Node, Node]) -> Node:
    """Return a variable's density at its value in the table, which also fills its parameters."""
    assert variable.law
    law, x, indices = (
        build.substitute(variable.law, table),
        table[variable.symbol],
        variable.indices,
    )
    rows, columns = build.sizes(x)
    if len(indices) == 2 or (indices and columns == build.ONE):
        x, lengths = make("entry", x, *(*indices, build.ONE)[:2]), (rows, columns)
    else:
        x, lengths = make("column", x, indices[0]) if indices else x, (columns, columns)
    if (value := density(law, x)) is None:
        raise Unknown("a law has no density in the catalogue")
    if not x.shape:
        ends = zip(_BOUNDS, support_ends(law), strict=True)
        inside = [make(op, x, end) for op, end in ends if end]
        value = make("cases", value, make("and", *inside), build.ZERO) if inside else value
    for index, length in zip(indices, lengths, strict=False):
        value = make("product", value, index, build.ONE, length)
    return value
