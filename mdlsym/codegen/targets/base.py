"""What all printers share: names, the order of statements, and the text of expressions."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from mdlsym.codegen.ir.expr import Expr, Routine, walk
from mdlsym.codegen.kernel import Kernel, Sample
from mdlsym.errors import InputError, OutOfReach

WIDTH = 100
_LONGEST_EXPRESSION = 68
_ATOM = 9
_PRECEDENCE = {
    "or": 1,
    "and": 2,
    "lt": 3,
    "le": 3,
    "eq": 3,
    "ne": 3,
    "+": 4,
    "-": 4,
    "*": 5,
    "/": 5,
}
_SIGNS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "and": "&&", "or": "||"}
_TITLES = {
    "ive": "the Bessel function I",
    "kve": "the Bessel function K",
    "besselj": "the Bessel function J",
    "bessely": "the Bessel function Y",
    "gammainc": "the incomplete gamma function",
    "gammaincc": "the incomplete gamma function",
    "erfcinv": "the inverse of erfc or Q",
}

Text = tuple[str, int]
"""Code, and how tightly it binds."""


@dataclass(frozen=True)
class Function:
    """A public function to print, with its documentation as lines of plain text."""

    name: str
    kernel: Kernel
    description: Sequence[str]


def spellings(same: str, pattern: str = "{}", **others: str) -> dict[str, str]:
    """Map operations to templates: the ``same`` ones keep their name, within a pattern."""
    return {op: pattern.format(op) + "({0})" for op in same.split()} | others


def wrap(line: str, mark: str = "") -> list[str]:
    """Break a long statement at spaces after commas or before operators."""
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    lines = []
    while len(line) > WIDTH:
        breaks = [m.start() for m in re.finditer(r"(?<=,) | (?=[-+*/&|]+ )", line[: WIDTH - 4])]
        if not breaks or breaks[-1] <= len(indent):
            break
        lines.append(line[: breaks[-1]] + mark)
        line = indent + line[breaks[-1] + 1 :]
    return [*lines, line]


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


class Printer(ABC):
    """Prints one source file. A subclass supplies the vocabulary and the statements."""

    language: ClassVar[str]
    suffix: ClassVar[str]
    real: ClassVar[Mapping[str, str]]
    on_complex: ClassVar[Mapping[str, str]]
    reserved: ClassVar[frozenset[str]]
    signs: ClassVar[Mapping[str, str]] = _SIGNS
    private: ClassVar[str] = ""

    def __init__(self) -> None:
        self.definitions: list[list[str]] = []
        self.routines: dict[Routine, str] = {}
        self.library: list[list[str]] = []
        self.globals: set[str] = set()
        self.locals: set[str] = set()
        self.owner = ""
        self.lazy = True
        self.guarded = False

    @abstractmethod
    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        """Print the whole file."""

    @abstractmethod
    def tests(self, name: str, file: str, samples: Sequence[Sample]) -> str:
        """Print a program that tests the function in ``file`` at these samples."""

    @abstractmethod
    def number(self, value: float | complex) -> str: ...

    @abstractmethod
    def assign(self, name: str, expr: Expr, code: str) -> str: ...

    @abstractmethod
    def finish(self, target: str | None, code: str) -> str:
        """Print the statement that returns a value, or stores it in a declared variable."""

    @abstractmethod
    def branch(
        self, expr: Expr, condition: str, names: dict[Expr, str], target: str | None
    ) -> list[str]:
        """Print the statements that compute one side of a branch and return or store it."""

    @abstractmethod
    def define(self, name: str, names: dict[Expr, str], result: Expr, body: list[str]) -> list[str]:
        """Print a private function."""

    @abstractmethod
    def guard(self, name: str, kernel: Kernel, description: Sequence[str] = ()) -> list[str]:
        """Print the function that tries doubles, and falls back on wide numbers."""

    @abstractmethod
    def loop(self, expr: Expr, term: str, operands: list[str]) -> str: ...

    @classmethod
    def check(cls, formula: Expr) -> None:
        """Refuse a formula that uses a function which the language lacks."""
        for part in walk(formula):
            if isinstance(part.value, Routine):
                cls.check(part.value.body)
            elif part.names and part.args and part.op not in (*_SIGNS, "add", "mul", "where"):
                cls.template(part)

    @classmethod
    def template(cls, expr: Expr) -> str:
        is_complex = any(arg.is_complex for arg in expr.args)
        table = cls.on_complex if is_complex else cls.real
        if expr.op not in table:
            what = _TITLES.get(expr.op, f"the function {expr.op}")
            kind = " of a complex argument" * (is_complex and expr.op in cls.real)
            raise OutOfReach(f"the {cls.language} target lacks {what}{kind}")
        return table[expr.op]

    def claim(self, name: str) -> None:
        """Take a public name as the user gave it."""
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise InputError(
                f"{name!r} cannot name a function: use a letter, then up to 39 letters, "
                "digits or underscores"
            )
        if name in self.reserved or name in self.globals or name.startswith("wide_"):
            raise InputError(f"the name {name} is taken in {self.language}; choose another")
        self.globals.add(name)

    def fresh(self, wanted: str, *, local: bool = True) -> str:
        """Make a legal identifier that is not in use."""
        spelled = "".join(
            c if c.isascii() else unicodedata.name(c, "_").split()[-1].lower()
            for c in wanted.replace("'", "_prime")
        )
        stem = re.sub(r"\W+", "_", spelled)[:50]
        if local:
            stem = re.sub(r"^(?![A-Za-z])|^(?=wide_)", "v", stem.strip("_"))
        taken = (
            self.reserved | self.locals | (self.globals - {self.owner} if local else self.globals)
        )
        name, count = stem + "_" * (stem in self.reserved or stem == self.owner), 1
        while name in taken:
            count += 1
            name = f"{stem}_{count}"
        (self.locals if local else self.globals).add(name)
        return name

    def parameters(self, variables: Sequence[Expr]) -> dict[Expr, str]:
        """Begin a function: forget the local names, and name its parameters."""
        self.locals = set()
        return {variable: self.fresh(variable.value) for variable in variables}

    def function(self, name: str, variables: Sequence[Expr], result: Expr) -> list[str]:
        outer = self.locals
        names = self.parameters(variables)
        lines = self.define(name, names, result, self.block(result, names, None))
        self.locals = outer
        return lines

    def kernels(self, name: str, kernel: Kernel) -> tuple[str, str | None]:
        """Define a kernel's private functions; return the names of the direct and the wide."""
        for routine, term in kernel.terms.items():
            title = self.fresh(f"{self.private}{name.strip('_')}_term", local=False)
            self.routines[routine] = title
            self.definitions.append(self.guard(title, term))
        self.owner = name
        direct = self.fresh(f"{self.private}{name.strip('_')}_direct", local=False)
        self.guarded = kernel.wide is not None
        self.definitions.append(self.function(direct, kernel.parameters, kernel.direct))
        self.guarded = False
        if kernel.wide is None:
            return direct, None
        wide = self.fresh(f"{self.private}{name.strip('_')}_wide", local=False)
        self.definitions.append(self.wide_function(wide, kernel.parameters, kernel.wide))
        return direct, wide

    def wide_function(self, name: str, variables: Sequence[Expr], result: Expr) -> list[str]:
        return self.function(name, variables, result)

    def block(self, root: Expr, outer: dict[Expr, str], target: str | None) -> list[str]:
        """Print the statements that compute a value, naming what is shared or long."""
        names, lines = dict(outer), []
        texts: dict[Expr, Text] = {}
        region = self.region(root, outer)
        uses = Counter(arg for expr in region for arg in expr.args)
        certain = self._certain(root, outer, {})

        def text(expr: Expr) -> Text:
            if expr.op == "literal":
                code = self.number(expr.value)
                return code, 5 if code.startswith("-") else _ATOM
            return (names[expr], _ATOM) if expr in names else texts[expr]

        def store(expr: Expr) -> None:
            names[expr] = self._temporary(expr, names)
            lines.append(self.assign(names[expr], expr, texts[expr][0]))

        for expr in (expr for expr in region if expr in certain):
            if expr.op == "where" and self.lazy:
                result = target if expr is root else self._temporary(expr, names)
                lines += self.declare(result, expr) if result and expr is not root else []
                lines += self.branch(expr, text(expr.args[0])[0], names, result)
                if expr is root:
                    return lines
                names[expr] = str(result)
                continue
            for arg in sorted(expr.args, key=lambda arg: -len(text(arg)[0])):
                code, _ = self.expression(expr, [text(arg) for arg in expr.args])
                is_long = len(code) > _LONGEST_EXPRESSION and len(text(arg)[0]) > 24
                if is_long and arg.args and arg not in names:
                    store(arg)
            texts[expr] = self.expression(expr, [text(arg) for arg in expr.args])
            is_shared = uses[expr] > 1 and expr.op not in ("first", "second")
            if (is_shared or expr.op == "poly") and expr is not root:
                store(expr)
        return [*lines, self.finish(target, text(root)[0])]

    def declare(self, name: str, expr: Expr) -> list[str]:
        return []

    @staticmethod
    def region(root: Expr, known: Mapping[Expr, str]) -> list[Expr]:
        """List the operations that remain to be done, operands first."""
        found: dict[Expr, None] = {}

        def visit(expr: Expr) -> None:
            if expr.args and expr not in known and expr not in found:
                for arg in expr.args:
                    visit(arg)
                found[expr] = None

        visit(root)
        return list(found)

    def _certain(
        self, expr: Expr, known: Mapping[Expr, str], memo: dict[Expr, frozenset[Expr]]
    ) -> frozenset[Expr]:
        """Find the operations that are needed whichever way the branches go."""
        if expr not in memo:
            args = () if expr in known else expr.args
            needs = [self._certain(arg, known, memo) for arg in args]
            if needs and expr.op == "where" and self.lazy:
                needs = [needs[0], needs[1] & needs[2]]
            memo[expr] = frozenset([expr]).union(*needs)
        return memo[expr]

    def _temporary(self, expr: Expr, names: Mapping[Expr, str]) -> str:
        first = expr.args[0]
        if first.op == "variable" and not first.is_wide:
            if expr.is_wide:
                return self.fresh(f"{names[first]}_wide")
            if expr.args == (first, first) and expr.op == "*":
                return self.fresh(f"{names[first]}_squared")
            if expr.op.isalnum() and not expr.args[1:]:
                return self.fresh(f"{expr.op}_{names[first]}")
        return self.numbered()

    def numbered(self) -> str:
        count = 1
        while f"t{count}" in self.locals | self.globals:
            count += 1
        return self.fresh(f"t{count}")

    def expression(self, expr: Expr, operands: list[Text]) -> Text:
        op, codes = expr.op, [code for code, _ in operands]
        if op in _PRECEDENCE:
            level = _PRECEDENCE[op]
            floors = (self.floor(op), self.floor(op) + 1)
            left, right = map(tight, operands, floors)
            if op in ("lt", "le") and expr.args[0].op == "literal":
                return f"{right} {self.signs[op].replace('<', '>')} {left}", level
            return f"{left} {self.signs.get(op, op)} {right}", level
        if op == "neg":
            return f"-{tight(operands[0], 7)}", 5
        if op == "call":
            return f"{self._routine(expr.value)}({', '.join(codes)})", _ATOM
        if op in ("sum", "product"):
            return self.loop(expr, self.routines[expr.value], codes), _ATOM
        template = self.template(expr)
        if "({0}" not in template and "{0})" not in template and "{0}," not in template:
            codes = [tight(operand, _ATOM) for operand in operands]
        return template.format(*codes), 7 if re.search(r"\*\*|\^|^[!~-]", template) else _ATOM

    def floor(self, op: str) -> int:
        """Return how tightly the left operand must bind to go without brackets."""
        return 3 if op == "or" else _PRECEDENCE[op]

    def _routine(self, routine: Routine) -> str:
        if routine not in self.routines:
            self.routines[routine] = name = self.private + routine.name
            self.library.append(self.function(name, routine.parameters, routine.stable))
        return self.routines[routine]


def tight(text: Text, floor: int) -> str:
    code, level = text
    return code if level >= floor else f"({code})"


def used(helpers: Mapping[str, str], code: str) -> list[str]:
    """Pick the helpers that the code calls, directly or through a later one of them."""
    picked: list[str] = []
    for name, text in reversed(list(helpers.items())):
        if re.search(rf"\b{name}\b", code + "".join(picked)):
            picked.insert(0, text.strip("\n"))
    return picked
