"""Turn parsed terms into a formula tree, now that every symbol has its shape."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from mdlsym.errors import ShapeError
from mdlsym.formula import build
from mdlsym.formula.build import ONE, ZERO, make
from mdlsym.formula.scope import Field
from mdlsym.formula.tree import BINDERS, MOMENTS, OPTIMA, Node, free_names, operation, walk
from mdlsym.latex.families.bounds import plus
from mdlsym.latex.grammar import binders, chance
from mdlsym.latex.grammar.cursor import Term, built, substituted, texts
from mdlsym.latex.grammar.notes import Notes
from mdlsym.latex.grammar.shapes import REMAINDERS
from mdlsym.latex.grammar.tokens import Refusal

MAX_NODES = 100_000
MAX_HEIGHT = 120


class Assembler:
    """Builds nodes. ``shape`` sizes an unknown or a bare identity; ``fit`` resizes a given node."""

    def __init__(
        self,
        notes: Notes,
        shape: Callable[[str | Term], tuple[Node, Node]] = lambda _: (ONE, ONE),
        fit: Callable[[Node], Node] = lambda node: node,
    ) -> None:
        self.notes, self.shape, self.fit = notes, shape, fit
        self.weight = 0
        shapes = (variable.symbol.shape for variable in notes.scope.variables.values())
        self.dimensions = {name for shape in shapes for size in shape for name in free_names(size)}
        self.moving: set[str] = set()
        self.time = ONE

    def tree(self, root: Term) -> Node:
        """Build a whole formula.

        A rule of differentiation speaks of symbols that vary in an unnamed way. Each moves here
        along a line, X + t ΔX, which takes every value with every slope.
        """
        signs = [
            part for part in substituted(root).parts() if part.op in ("differential", "leibniz")
        ]
        times = {part.args[1].symbol if part.args[1:] else "?" for part in signs}
        nested = any(inner in signs for part in signs for inner in part.args[0].parts())
        alone = "?" in times
        if len(times) == 1 and not nested and (alone or len(signs) > 1):
            taken = {token.text for token in self.notes.tokens} | self.notes.known.keys()
            free = next(name for k in range(9999) if (name := f"t_{k}" if k else "t") not in taken)
            self.time = build.symbol(free) if alone else self.node(signs[0].args[1])
            bodies = [part.args[0] for part in signs if alone or self.is_free(part.args[0])]
            if self.time.op == "symbol" and not self.time.shape:
                self.moving = {body.symbol for body in bodies} - {"", self.time.name}
        return self.node(root)

    def is_free(self, term: Term) -> bool:
        variable = self.notes.scope.variables.get(term.symbol)
        return term.op == "unknown" or bool(variable and variable.origin != "user")

    def node(self, term: Term) -> Node:
        if term.op in BINDERS - {"limit", *OPTIMA} and term.args[1].symbol in self.dimensions:
            term = _renamed(term, {*self.notes.known, *texts(self.notes.tokens)})
        if term.op in ("at", "prime") or self.moving:
            term = substituted(term)
        args = list(map(self.node, term.args))
        try:
            node = self.assemble(term, *args)
            if self.moving and term.symbol in self.moving:
                slope = build.symbol("Delta" + node.name, *node.shape)
                return build.add(node, build.mul(self.time, slope))
            return node
        except ShapeError as error:
            if (plain := substituted(term)) is not term:  # it needs to see through a name
                return self.node(plain)
            raise Refusal(str(error), term.at) from None

    def inlined(self, node: Node, at: int) -> Node:
        """Count what a definition brings in, which can double with each further one."""
        level = [node]
        for _ in range(MAX_HEIGHT):
            self.weight += len(level)
            if self.weight > MAX_NODES or not (level := [a for part in level for a in part.args]):
                break
        if level:
            limits = f"{MAX_NODES:,} operations, nested {MAX_HEIGHT} deep"
            raise Refusal(f"with its definitions in place, a formula is limited to {limits}", at)
        return node

    def assemble(self, term: Term, *args: Node) -> Node:
        op, first = term.op, args[0] if args else ONE
        match op:
            case "built":
                return self.fit(self.inlined(term.value, term.at))
            case "unknown":
                return build.symbol(term.value, *self.shape(term.value))
            case "defined" if args[1:]:
                return Node("apply", args[1:], term.value, first.shape)
            case "defined":
                return build.symbol(term.value, *first.shape)
            case "array":
                return binders.listed(term.value, *args)
            case "transpose" | "adjoint" if term.args[0].op == "array" and first.op == "transpose":
                return first.args[0] if op == "transpose" else make("conj", first.args[0])
            case "stack":
                paired = self.shape(term)[0] != ONE
                return make("block", *args, value=1) if paired else make("binomial", *args)
            case "sized" | "within" if first.shape != args[1].shape:
                raise ShapeError(f"{first} is declared with another shape")
            case "sized":
                return first
            case "within":
                return self.within(first, term.value)
            case "minimum" | "maximum" | "argmin" | "argmax":
                return binders.optimum(term, *args)
            case "projector":
                return self.projector(first)
            case "complement":
                return build.sub(make("identity", build.sizes(first)[0]), first)
            case "const":
                raise ShapeError("a constant can be read only at the end of an equation's side")
            case "at" if binders.is_improper(first, args[2]) and term.value:
                infinite = build.INFINITY in walk(args[2])
                return make("limit", *args, value="" if infinite else term.value)
            case "pow" if (
                first.op == "sqrt" and args[1] == build.TWO and term.args[0].op == "built"
            ):
                return first.args[0]  # the square of a symbol that was defined by its square
            case "place":
                return plus(*args)
            case "gradient":
                return self.gradient(first)
            case "identity" | "ones" if not args:
                rows, columns = self.shape(term)
                if rows == ONE:
                    return ONE if _has_arrays(self.notes) else build.symbol("I")
                return make(op, rows) if op == "identity" else make(op, rows, columns)
            case "zeros" if len(args) == 1:
                return ZERO
            case "add" if shape := next((arg.shape for arg in args if arg.shape), ()):
                ones = make("ones", *shape)  # O() stands in every entry
                args = tuple(
                    build.mul(a, ones)
                    if not a.shape and (a.op in ("order", "little_o") or a.value in REMAINDERS)
                    else a
                    for a in args
                )
            case "neg":
                return build.neg(first)
            case "bars":
                return make("det" if first.shape else "abs", first)
            case "norm":
                return self.norm(first, term.value) if len(args) == 1 else binders.p_norm(*args)
            case "inner":
                return self.inner(*args)
            case "transpose" | "adjoint" | "conj" if term.value:
                return self.lettered(op, first, *term.value)
            case "dagger" if first.shape and (
                ONE in first.shape or term.value or self.is_real(first)
            ):
                return make("adjoint" if ONE in first.shape and not term.value else "pinv", first)
            case "dagger":
                raise ShapeError("a dagger may be an adjoint or a pseudoinverse; write ^H or ^+")
            case "primed" | "pinv" if not _is_arrayed(first):
                raise ShapeError("this mark can be read only on a matrix")
            case "primed":
                return make("transpose", first)
            case "index":
                return self.entry(term, *args)
            case "call":
                return self.inlined(self.call(term.value, args), term.at)
            case "prime":
                return self.prime(term.args[0], term.value)
            case "differential" if self.moving and first.op != "number":
                return self.derivative(first, self.time, conjugated=False, transposed=False)
            case "differential":
                raise ShapeError("a differential alone cannot be read here; write a derivative")
            case "at" if not any(p.op in ("derivative", "apply") for p in walk(first)):
                return build.substitute(first, {args[1]: args[2]})
            case "at":
                if args[1].shape:
                    raise ShapeError("a derivative can be evaluated only at a value of a scalar")
                return make("limit", *args, value="")
            case "leibniz":
                return self.laid_out(first, args[1], *term.value)
            case "sum" | "product" if len(args) == 2:
                return make(op, *args, ONE, binders.length(first, args[1]))
            case "density" | "divergence" | "follows" | "given" | "joint" | "pdf":
                return chance.assemble(term, args, self.notes)
            case "law":
                return chance.law(term.value, args, self.notes)
            case "lt" | "le" | "gt" | "ge" if any(arg.shape for arg in args):
                raise ShapeError("between matrices, write \\succeq for the Loewner order")
            case "pow" if args[1].shape:
                raise ShapeError("an exponent must be a scalar")
            case "div" if args[1].shape:
                raise ShapeError("a matrix cannot divide; write its inverse")
        return make(operation(op), *args, value=term.value)

    def laid_out(self, body: Node, variable: Node, conjugated: bool, transposed: bool) -> Node:
        """Differentiate, and lay a gradient or a Jacobian out as the conventions have it."""
        if variable.shape and not body.shape:
            transposed ^= self.notes.convention("gradient") == "row"
        elif variable.shape and body.op == "transpose" and body.args[0].op == "derivative":
            body = body.args[0]  # a Hessian, whose gradient was a row
        slope = self.derivative(body, variable, conjugated, transposed)
        jacobian = body.shape and variable.shape and not transposed and body.op != "derivative"
        turned = jacobian and self.notes.convention("jacobian") == "denominator"
        return make("transpose", slope) if turned else slope

    def gradient(self, slope: Node) -> Node:
        """Some books take the gradient in a complex z to be twice the derivative by z*."""
        flipped = slope.op == "transpose"
        inner = slope.args[0] if flipped else slope
        if inner.op != "derivative" or self.is_real(inner.args[1]):
            return slope
        if self.notes.convention("wirtinger") == "1":
            return slope
        inner = make("derivative", *inner.args, value="conj")
        return build.mul(build.TWO, make("transpose", inner) if flipped else inner)

    def within(self, variable: Node, field: Field) -> Node:
        """Give the constraint that keeps an optimum's variable in a field, or an empty one."""
        declared = self.notes.scope.variables.get(variable.name)
        if field == "integer":
            return make("eq", make("floor", variable), variable)
        if declared and field == "complex" != declared.field:
            raise ShapeError(f"{variable} is declared real")
        narrower = declared and declared.field == "complex" != field
        return make("eq", make("im", variable), ZERO) if narrower else make("and")

    def projector(self, matrix: Node) -> Node:
        rows, columns = build.sizes(matrix)
        if rows == ONE:
            raise ShapeError("a projector needs a matrix or a column")
        if make("eq", make("rank", matrix), columns) not in self.notes.scope.constraints:
            return build.mul(matrix, make("pinv", matrix))
        turned = make("transpose" if self.is_real(matrix) else "adjoint", matrix)
        return build.mul(matrix, build.power(build.mul(turned, matrix), -1), turned)

    def is_real(self, node: Node) -> bool:
        variables = self.notes.scope.variables
        return all(n in variables and variables[n].field != "complex" for n in free_names(node))

    def norm(self, body: Node, kind: str) -> Node:
        if not body.shape:
            return make("abs", body)
        if not kind and ONE not in body.shape:
            raise ShapeError("a matrix norm must say which it is: _2, _F, _1, _\\infty or _*")
        return make("norm", body, value=kind or "2")

    def inner(self, left: Node, right: Node) -> Node:
        variables = self.notes.scope.variables
        names = (free_names(left) | free_names(right)) & variables.keys()
        if not left.shape or any(variables[name].field == "complex" for name in names):
            raise ShapeError("an inner product is read only of real vectors; write a^H b")
        product = build.mul(make("transpose", left), right)
        return make("trace", product) if product.shape else product

    def lettered(self, op: str, base: Node, letter: str, inverted: bool) -> Node:
        """Read an italic T or H, which on a scalar may be an exponent."""
        scope = self.notes.scope
        variable = scope.variables.get(letter)
        exponent = variable.symbol if variable else build.symbol(letter, *self.shape(letter))
        if letter in scope.definitions:
            exponent = scope.definitions[letter].args[1]
        named = letter in self.notes.known or letter in self.notes.bare
        plain = letter == "T" and not any(part.shape for part in walk(base))
        if not _is_arrayed(base) and not exponent.shape and (named or plain):
            return build.power(base, build.neg(exponent) if inverted else exponent)
        if variable and variable.field == "integer" and len(set(base.shape)) == 1:
            self.notes.caveats.append(f"^{letter} is read as a transpose, but may be a power")
        return build.power(make(operation(op), base), -1) if inverted else make(operation(op), base)

    def entry(self, term: Term, base: Node, *indices: Node) -> Node:
        if not base.shape and len(indices) == 1 and term.args[0].bracket == "(":
            return make("rising", base, *indices)
        if term.value[0] == "column" and base.shape:
            return make("column", base, *indices)
        if len(indices) != sum(size != ONE for size in base.shape):
            raise ShapeError("these indices do not fit what they index")
        if len(indices) == 1:
            indices = (*indices, ONE) if base.shape[1] == ONE else (ONE, *indices)
        for index, size in zip(indices, base.shape, strict=True):
            if index.op == size.op == "number" and not 1 <= index.fraction <= size.fraction:
                raise ShapeError(f"the index {index} is not between 1 and {size}")
        return make("entry", base, *indices)

    def call(self, definition: Node, args: tuple[Node, ...]) -> Node:
        head, body = self.fit(definition.args[0]), self.fit(definition.args[1])
        if [p.shape for p in head.args] != [arg.shape for arg in args]:
            raise ShapeError(f"{head.name} is defined for arguments of other shapes")
        stems = {
            part.name.partition("_")[0] for part in walk(body) if part.op in ("symbol", "apply")
        }
        for parameter, arg in zip(head.args, args, strict=True):
            if arg != parameter and parameter.name in stems - free_names(body):
                raise ShapeError(f"{head.name} uses entries of {parameter}; declare it as a vector")
        result = build.substitute(body, dict(zip(head.args, args, strict=True)))
        if any(p.op in ("derivative", "order") and p.args[1].op != "symbol" for p in walk(result)):
            raise ShapeError(f"{head.name} holds a derivative, so its argument must be a symbol")
        return result

    def prime(self, call: Term, order: int) -> Node:
        """Differentiate a function in its last argument, and then put that argument in."""
        if call.op == "div" or (call.op == "Q" and call.args[0].op == "neg"):
            raise ShapeError("this prime cannot be read; write d/dx")
        args = list(map(self.node, call.args))
        place = 0 if call.op == "lambertw" else -1
        point = args[place]
        rest = [*args[:-1], *([call.value.args[1]] if call.op == "call" else [])]
        taken = set().union(*map(free_names, rest))
        taken -= {p.name for p in call.value.args[0].args} if call.op == "call" else set()
        if point.op != "symbol" or point.name in taken:
            taken |= free_names(point)
            args[place] = build.symbol(next(n for k in range(99) if (n := f"t_{k}") not in taken))
        variable, body = args[place], self.assemble(call, *args)
        for _ in range(order):
            body = make("derivative", body, variable)
        return body if variable == point else make("limit", body, variable, point, value="")

    def derivative(self, body: Node, variable: Node, conjugated: bool, transposed: bool) -> Node:
        side = "conj" if conjugated else None
        if variable.op == "entry" and variable.args[0].op == "symbol" and not body.shape:
            gradient = self.derivative(body, variable.args[0], conjugated, transposed=False)
            return make("entry", gradient, *variable.args[1:])
        if variable.op == "pow" and not variable.shape and variable.args[1] == build.TWO:
            root = variable.args[0]
            slope = self.derivative(body, root, conjugated, transposed)
            return build.div(slope, build.mul(build.TWO, root))
        if variable.op in ("re", "im"):
            slopes = [
                self.derivative(body, variable.args[0], bar, transposed) for bar in (False, True)
            ]
            real = variable.op == "re"
            return build.add(*slopes) if real else build.mul(build.IMAGINARY, build.sub(*slopes))
        if variable.op != "symbol":
            raise ShapeError("a derivative must be taken in one symbol")
        result = make("derivative", body, variable, value=side)
        return make("transpose", result) if transposed and not body.shape else result


def _renamed(binder: Term, taken: set[str]) -> Term:
    """Rename a bound variable that is also a dimension, as n in a series of n x n matrices."""
    old = binder.args[1].symbol
    new = next(name for k in count(1) if (name := old + "prime" * k) not in taken)

    def moved(term: Term) -> Term:
        if term.op == "built" and term.symbol == old:
            return built(build.symbol(new), term.at)
        return term if term.op == "identity" else replace(term, args=tuple(map(moved, term.args)))

    return replace(binder, args=(*map(moved, binder.args[:2]), *binder.args[2:]))


def _has_arrays(notes: Notes) -> bool:
    bold = any(token.font == "bold" for token in notes.tokens)
    return bold or any(variable.symbol.shape for variable in notes.scope.variables.values())


def _is_arrayed(node: Node) -> bool:
    """Tell a matrix, or a product of matrices that happens to be 1 x 1."""
    inner = node.op in ("mul", "add", *MOMENTS) and any(map(_is_arrayed, node.args))
    return bool(node.shape) or inner
