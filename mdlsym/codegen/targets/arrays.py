"""Print a program on arrays, in any language that has them.

A sum runs along an axis of its own, which the depth of its index fixes. Only a sum whose terms
need whole matrices, or limits that vary with it, is a loop.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from mdlsym.codegen.arrays.steps import BINDERS, Formula, Program, Step, free_indices
from mdlsym.codegen.ir.expr import walk
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.targets.base import Printer, indented
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node

_REDUCTIONS = ("sum", "compensated", "product", "others", "pick", "level", "stack")
_ALONG = ("argmax", "mark", "exponents")
_ALIGNED = ("formula", "entry", "plus", "minus", "scaled", "finite")
ENTRYWISE = (*_ALIGNED, *_REDUCTIONS[:-1], "number", "index", "terms", "at", *_ALONG)


def _depth(index: Step) -> int:
    assert isinstance(index.data, int)
    return index.data


def _index(terms: Step) -> Step:
    """Return the index along which some terms, or what is made of them, run."""
    return terms.args[1] if terms.op == "terms" else _index(terms.args[0])


def _has_axis(terms: Step) -> bool:
    """Tell whether all terms can be computed at once."""
    body, index = terms.args
    moving = (one for one in walk(body) if index in one.indices)
    return all(
        one.op in ENTRYWISE and one.op != "index" and (one.op != "terms" or _has_axis(one))
        for one in moving
    )


class ArrayWriter(ABC):
    """Writes the statements of one function, each of which names one value."""

    steps: ClassVar[Mapping[str, str]]
    """The code of each operation. ``{axis}`` is the depth of a sum, and ``{all}`` all operands."""

    def __init__(
        self, printer: Printer, name: str, program: Program, kernels: Mapping[Formula, Kernel]
    ) -> None:
        self.printer, self.name, self.program, self.kernels = printer, name, program, kernels
        printer.owner, printer.locals = name, set()
        self.arguments = {own: printer.fresh(own) for own in program.variables}
        self.parameters = [self.arguments[own] for own in program.parameters]
        self.lines: list[str] = []
        self._names: dict[Step, str] = {}
        self._titles: dict[Formula, str] = {}
        self._looping: set[Step] = set()

    @abstractmethod
    def read_arguments(self, sizes: Mapping[Node, list[tuple[str, int]]]) -> None:
        """Convert the arrays, and read each size from the axes that have it."""

    @abstractmethod
    def define(self, name: str, kernel: Kernel) -> None:
        """Define a private function that applies a kernel to arrays."""

    @abstractmethod
    def assign(self, name: str, code: str) -> str: ...

    @abstractmethod
    def loop(self, index: str, first: str, last: str, body: list[str]) -> list[str]: ...

    def lifted(self, code: str, axes: int, wanted: int) -> str:
        """Change the number of axes that a scalar has for indices."""
        return code

    def whole_vector(self, vector: str, depth: int) -> str | None:
        """Return a shorter way to lay all of a vector along an axis."""
        return None

    def write(self) -> tuple[list[str], str | None]:
        """Write the statements; return the names of the results, and of the domain's test."""
        sizes: dict[Node, list[tuple[str, int]]] = {}
        for own, declared in self.program.variables.items():
            for axis, size in enumerate(declared.symbol.shape):
                if size.op in ("symbol", "number") and size != ONE:
                    sizes.setdefault(size, []).append((self.arguments[own], axis))
        self.read_arguments(sizes)
        outside = self.value(self.program.outside) if self.program.outside else None
        return [self.value(result.step) for result in self.program.results], outside

    def _axes(self, one: Step) -> int:
        return max(map(_depth, free_indices(one) - self._looping), default=0)

    def value(self, one: Step) -> str:
        """Return a name, or a number, that holds a step's value."""
        if one.op in ("argument", "number"):
            return self.arguments[str(one.data)] if one.op == "argument" else repr(one.data)
        if one not in self._names:
            code = self._code(one)
            self._names[one] = code if code.isidentifier() else self._stored(code)
        return self._names[one]

    def _stored(self, code: str) -> str:
        name = self.printer.numbered()
        self.lines.append(self.assign(name, code))
        return name

    def _code(self, one: Step) -> str:
        op, args = one.op, one.args
        if op == "repeat" or (op == "terms" and not _has_axis(one)):
            return self._loop(one)
        if op == "terms":
            body, index = args
            code = self.lifted(self.value(body), self._axes(body), _depth(index))
            is_full = index in free_indices(body)
            return code if is_full else self.steps["spread"].format(code, self.value(index))
        if op == "entry" and (short := self._short_entry(one)):
            return short
        codes = [self.value(arg) for arg in args]
        if op == "at" and args[1] in self._looping:
            position = f"{codes[1]} - {self.value(args[1].args[0])}"
            code = self.steps["at"].format(codes[0], position)
            return self.lifted(code, _depth(args[1]) - 1, self._axes(one))
        if op in _ALIGNED:
            axes = self._axes(one)
            codes = [
                code
                if (op, k) == ("entry", 0) or arg.op == "number"
                else self.lifted(code, self._axes(arg), axes)
                for k, (arg, code) in enumerate(zip(args, codes, strict=True))
            ]
        match op:
            case "at":
                return codes[0]
            case "formula":
                return f"{self._title(one)}({', '.join(codes)})"
            case "blocks":
                width = _depth(one)
                rows = (", ".join(codes[k : k + width]) for k in range(0, len(codes), width))
                codes = [self.steps["block row"].format(row) for row in rows]
            case "stack" if args[0].op != "terms":
                pass
            case _ if op in (*_REDUCTIONS, *_ALONG):
                depth = _depth(_index(args[0]))
                if op == "stack":
                    return self.steps[op].format(self.along_one_axis(codes[0], depth))
                code = self.steps[op].format(*codes, axis=depth)
                return self.lifted(code, depth - 1, self._axes(one)) if op in _REDUCTIONS else code
        return self.steps[op].format(*codes, all=", ".join(codes), axis=one.data)

    def along_one_axis(self, code: str, depth: int) -> str:
        return code

    def _short_entry(self, entry: Step) -> str | None:
        vector, place, _ = entry.args
        if vector.op != "argument" or place.op != "index" or place in self._looping:
            return None
        length, width = self.program.variables[str(vector.data)].symbol.shape
        limits = [str(limit.data) for limit in place.args]
        is_whole = width == ONE and not length.args and limits == ["1", str(length.value)]
        return self.whole_vector(self.value(vector), _depth(place)) if is_whole else None

    def _title(self, one: Step) -> str:
        formula, printer = one.data, self.printer
        assert isinstance(formula, Formula)
        if formula not in self._titles:
            taken = printer.locals
            title = printer.fresh(f"{printer.private}{self.name}_{formula.role}", local=False)
            self.define(title, self.kernels[formula])
            self._titles[formula] = title
            printer.owner, printer.locals = self.name, taken
        return self._titles[formula]

    def _hoist(self, one: Step, bound: frozenset[Step]) -> None:
        """Compute, before a loop, what does not change in it."""
        if not free_indices(one) & bound:
            self.value(one)
        elif one.op != "index":
            inner = bound | {one.args[1]} if one.op in BINDERS else bound
            for arg in one.args:
                self._hoist(arg, inner)

    def _loop(self, one: Step) -> str:
        body, index = one.args[:2]
        first, last = map(self.value, index.args)
        self._hoist(body, frozenset([index]))
        total = self._stored(self.value(one.args[2]) if one.op == "repeat" else "[]")
        outer = self.lines, self._names, self._looping
        self.lines, self._looping = [], self._looping | {index}
        self._names = {k: name for k, name in self._names.items() if index not in free_indices(k)}
        self._names[index] = counter = self.printer.fresh("k")
        joined = self.steps[str(one.data or "append")].format(total, self.value(body))
        lines = indented([*self.lines, self.assign(total, joined)])
        self.lines, self._names, self._looping = outer
        self.lines += self.loop(counter, first, last, lines)
        return (
            total
            if one.op == "repeat"
            else self.steps["collected"].format(total, axis=_depth(index))
        )
