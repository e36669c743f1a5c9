"""What one target's library can compute, and how well, as the catalogue records it."""

from dataclasses import dataclass

from mdlsym.catalogue import PRIMITIVES
from mdlsym.catalogue.primitives import Call, Target
from mdlsym.codegen.ir.expr import Expr, Routine, walk
from mdlsym.errors import OutOfReach

_TITLES = {"numpy": "NumPy", "jax": "JAX", "torch": "PyTorch", "c": "C99", "matlab": "MATLAB"}


@dataclass(frozen=True)
class Library:
    target: Target = "numpy"

    @property
    def title(self) -> str:
        return _TITLES[self.target]

    @property
    def is_differentiable(self) -> bool:
        return self.target in ("jax", "torch")

    def call(self, op: str) -> Call:
        return getattr(PRIMITIVES[op], self.target) or Call()

    def lacks(self, op: str) -> bool:
        return op in PRIMITIVES and self.call(op) == Call()

    def template(self, expr: Expr) -> str:
        """Return the code for a primitive; raise OutOfReach if the target has none."""
        call, first = self.call(expr.op), expr.args[0]
        is_complex = any(arg.is_complex for arg in expr.args)
        is_fixed = first.op in ("number", "literal") and first.value in range(len(call.orders))
        if is_fixed and not is_complex:
            return call.orders[int(first.value)]
        is_plain = all(not arg.is_complex for arg in expr.args[:-1]) or expr.op == "lambertw"
        if code := call.on_complex * is_plain if is_complex else call.real:
            return code
        what = PRIMITIVES[expr.op].title or f"the function {expr.op}"
        if not self.lacks(expr.op):
            what += " of a complex argument" if is_complex else " of this order"
        raise OutOfReach(f"the {self.title} target lacks {what}")

    def check(self, formula: Expr) -> None:
        """Refuse a formula that uses a function which the target lacks."""
        for part in walk(formula):
            if isinstance(part.value, Routine):
                self.check(part.value.body)
            elif part.names and part.op in PRIMITIVES:
                self.template(part)

    def error(self, op: str, *args: complex) -> float:
        """Return the library's error at these arguments, in units of 2**-53."""
        if op not in PRIMITIVES:
            return 0
        extra = self.call(op).error
        return PRIMITIVES[op].error + (extra(*args) if extra else 0)

    def is_weaker(self, expr: Expr) -> bool:
        """Tell whether an expression calls a function that has other limits than in SciPy."""
        ops = {part.op for part in walk(expr)} & PRIMITIVES.keys()
        return any(self.call(op).error not in (None, NUMPY.call(op).error) for op in ops)


NUMPY = Library()
