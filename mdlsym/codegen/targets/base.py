"""What all printers share: names, the order of statements, and the text of expressions."""

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.arrays.steps import Formula, Program
from mdlsym.codegen.ir.expr import LOGIC, Expr, Routine, walk
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.library import Library
from mdlsym.codegen.measure.accuracy import Sample
from mdlsym.errors import InputError

WIDTH = 100
TESTS_MARK = "with values from ball arithmetic"
"""Stands in the first line of each test file that we write."""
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

Text = tuple[str, int]
"""Code, and how tightly it binds."""


@dataclass(frozen=True)
class Function:
    """A public function to print, with its documentation as lines of plain text.

    A program on arrays comes with the ``kernels`` of its scalar formulas.
    """

    name: str
    body: Kernel | Program
    description: Sequence[str] = ("Evaluate a formula.",)
    kernels: Mapping[Formula, Kernel] = field(default_factory=dict)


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


def may_leave_range(expr: Expr) -> bool:
    """Tell whether a step can overflow or underflow although its operands are moderate."""
    is_exit = expr.op in PRIMITIVES and PRIMITIVES[expr.op].exits
    return is_exit or expr.op in ("pow", "two_to", "sum", "product")


def safe_bits(direct: Expr) -> int:
    """Find n such that inputs and growing functions within 2^±n keep all else in range."""
    reach: dict[Expr, tuple[float, float]] = {}  # |exponent| <= degree * n + slack
    for part in walk(direct):
        degrees, slacks = zip((0, 0), *(reach[arg] for arg in part.args), strict=True)
        if part.op == "literal":
            reach[part] = 0, abs(math.frexp(abs(part.value))[1])
        elif not part.args or may_leave_range(part):
            reach[part] = 1, 0
        elif part.op in ("*", "/"):
            reach[part] = sum(degrees), sum(slacks)
        elif part.op == "sqrt":
            reach[part] = max(degrees) / 2, max(slacks) / 2
        elif part.op in ("poly", *LOGIC):
            reach[part] = 0, 30
        else:
            reach[part] = (
                max(degrees),
                max(slacks) + 53 * (part.op not in ("neg", "abs", "where", "tuple", "in_doubles")),
            )
    return int(
        min(((1000 - slack) / degree for degree, slack in reach.values() if degree), default=999)
    )


class Printer(ABC):
    """Prints one source file. A subclass supplies the vocabulary and the statements."""

    library: ClassVar[Library]
    suffix: ClassVar[str]
    steps: ClassVar[Mapping[str, str]]
    """The code for the machine operations that are no function of the catalogue."""
    reserved: ClassVar[frozenset[str]]
    signs: ClassVar[Mapping[str, str]] = _SIGNS
    private: ClassVar[str] = ""

    def __init__(self) -> None:
        self.definitions: list[list[str]] = []
        self.routines: dict[Routine, str] = {}
        self.support: list[list[str]] = []
        self.globals: set[str] = set()
        self.locals: set[str] = set()
        self.owner = ""
        self.lazy = True
        self.limit: float | None = None
        """While a kernel in doubles is printed, the size up to which its inputs are safe."""

    @abstractmethod
    def source(self, functions: Sequence[Function], banner: Sequence[str]) -> str:
        """Print the whole file."""

    @abstractmethod
    def tests(self, name: str, file: str, samples: Sequence[Sample], count: int) -> str:
        """Print a program that tests a function with ``count`` results at these samples."""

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

    def template(self, expr: Expr) -> str:
        return self.steps.get(expr.op) or self.library.template(expr)

    def claim(self, name: str) -> None:
        """Take a public name as the user gave it."""
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
            raise InputError(
                f"{name!r} cannot name a function: use a letter, then up to 39 letters, "
                "digits or underscores"
            )
        if name in self.reserved or name in self.globals or name.startswith("wide_"):
            raise InputError(f"the name {name} is taken in {self.library.title}; choose another")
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
        self.limit = 2.0 ** max(safe_bits(kernel.direct), 0) if kernel.is_wide else None
        self.definitions.append(self.function(direct, kernel.parameters, kernel.direct))
        self.limit = None
        if kernel.wide is None:
            return direct, None
        wide = self.fresh(f"{self.private}{name.strip('_')}_wide", local=False)
        self.definitions.append(self.wide_function(wide, kernel.parameters, kernel.wide))
        return direct, wide

    def outside(self, name: str, kernel: Kernel) -> str | None:
        """Define the test for arguments outside the domain, if there is one, and name it."""
        if kernel.outside is None:
            return None
        title = self.fresh(f"{self.private}{name.strip('_')}_outside", local=False)
        test = self.lowered_test(kernel.outside)
        self.definitions.append(self.function(title, kernel.parameters, test))
        return title

    def lowered_test(self, test: Expr) -> Expr:
        return lower(test)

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
            if (is_shared or expr.op == "poly" or self.is_named(expr)) and expr is not root:
                store(expr)
        return [*lines, self.finish(target, text(root)[0])]

    def is_named(self, expr: Expr) -> bool:
        """Tell whether a value needs a name even if it is used once."""
        return False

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
            if expr.op.isalnum() and not expr.args[1:] and first in names:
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
        if op == "in_doubles":
            return operands[0]
        if op == "neg":
            return f"-{tight(operands[0], 7)}", 5
        if op == "tuple":
            return self.steps[op].format(", ".join(codes) + "," * (len(codes) == 1)), _ATOM
        if op == "call":
            return f"{self._routine(expr.value)}({', '.join(codes)})", _ATOM
        if op in ("sum", "product"):
            return self.loop(expr, self.routines[expr.value], codes), _ATOM
        template = self.template(expr)
        if not re.search(r"(\(|, )\{\d\}[,)]", template):
            codes = [tight(operand, _ATOM) for operand in operands]
        return template.format(*codes), 7 if re.search(r"\*\*|\^|^[!~-]", template) else _ATOM

    def floor(self, op: str) -> int:
        """Return how tightly the left operand must bind to go without brackets."""
        return 3 if op == "or" else _PRECEDENCE[op]

    def _routine(self, routine: Routine) -> str:
        if routine not in self.routines:
            self.routines[routine] = name = self.private + routine.name
            self.support.append(self.function(name, routine.parameters, routine.stable))
        return self.routines[routine]


def tight(text: Text, floor: int) -> str:
    code, level = text
    return code if level >= floor else f"({code})"


def used(helpers: Mapping[str, str], code: str) -> list[str]:
    """Pick the helpers that the code calls, directly or through others."""
    picked: set[str] = set()
    pending = [code]
    while pending:
        found = helpers.keys() & set(re.findall(r"\w+", pending.pop())) - picked
        picked |= found
        pending += [helpers[name] for name in found]
    return [text.strip("\n") for name, text in helpers.items() if name in picked]
