"""Double-precision arithmetic that gives the same bits on every machine.

Arithmetic is IEEE's. Each library function is rounded correctly from ball arithmetic, and a
special function is then moved by what the catalogue says that the target's library loses.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from math import inf, isfinite, isnan, log, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlsym.budget import spend
from mdlsym.catalogue import PRIMITIVES
from mdlsym.codegen.ir.expr import Expr
from mdlsym.codegen.ir.lowering import lower
from mdlsym.codegen.ir.wide import narrow, widen
from mdlsym.codegen.library import NUMPY, Library
from mdlsym.codegen.measure.exact import MOST_TERMS, ball, ball_function, converged, nearest

Array = NDArray[Any]
Points = Mapping[Expr, Array]


@lru_cache(maxsize=1 << 18, typed=True)
def _rounded(library: Library, op: str, *args: float) -> float | complex:
    first = args[0]
    if isinstance(first, float) and op in PRIMITIVES:
        is_far = abs(first) > (1e4 if PRIMITIVES[op].exits else 1e308)
        if (known := PRIMITIVES[op].values.get(first * inf if is_far else first)) is not None:
            return float(known)
    if not all(isfinite(arg.real) and isfinite(arg.imag) for arg in args):
        return nan
    is_real_power = op == "pow" and all(isinstance(arg, float) for arg in args) and first > 0
    if is_real_power and abs(size := args[1] * log(first)) > 1e4:
        return inf if size > 0 else 0.0
    error = library.error(op, *args)
    if error > 2**53:
        return nan
    value = converged(lambda: ball_function(op)(*map(ball, args)))
    result = nearest(value)
    if error and not value.is_exact() and not isnan(abs(result.real)):
        result *= 1 + (hash(result) % 3 - 1) * error * 2.0**-53
    return result


def magnitude(z: Array) -> Array:
    if z.dtype.kind != "c":
        return np.abs(z)
    small, large = np.sort(np.abs([z.real, z.imag]), axis=0)
    ratio = np.divide(small, large, out=np.zeros(z.shape), where=(large > 0) & (large < inf))
    size: Array = large * np.sqrt(1 + ratio * ratio)
    return size


def _complex(real: Array, imaginary: Array) -> Array:
    z = np.array(real, dtype=complex)
    z.imag = imaginary
    return z


def _multiply(a: Array, b: Array) -> Array:
    # NumPy's complex product fuses its operations on some machines.
    if "c" not in (a.dtype.kind, b.dtype.kind):
        return a * b
    return _complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _divide(a: Array, b: Array) -> Array:
    if b.dtype.kind == "c":
        size = magnitude(b)
        return _divide(_multiply(a, _divide(b.conj(), size)), size)
    return _complex(a.real / b, a.imag / b) if a.dtype.kind == "c" else a / b


def scale(m: Array, k: Array) -> Array:
    """Multiply by 2**k."""
    if m.dtype.kind == "c":
        return _complex(scale(m.real, k), scale(m.imag, k))
    scaled: Array = np.ldexp(m, np.fmax(np.fmin(k, 4000), -4000).astype(np.intc))
    return scaled


_IEEE: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": _multiply,
    "/": _divide,
    "neg": np.negative,
    "abs": magnitude,
    "re": np.real,
    "im": np.imag,
    "conj": np.conj,
    "in_doubles": lambda x: x,
    "above": lambda z: z + 0j,
    "two_to": lambda k: scale(np.ones(k.shape), k),
    "complex": _complex,
    "floor": np.floor,
    "rint": np.rint,
    "ceiling": np.ceil,
    "sign": np.sign,
    "min": np.minimum,
    "max": np.maximum,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "not": np.logical_not,
    "scale": scale,
    "exponent": lambda x: np.frexp(x)[1].astype(float),
    "pair": lambda m, k: np.array([m, k]),
    "first": lambda a: a[0],
    "second": lambda a: a[1].real,
}


class Model:
    """The values that generated code would compute at some points.

    A lazy model evaluates each side of a branch only where it is taken; an eager one shares all
    values between the many variants of a formula. A wide value has its two parts as rows.
    """

    def __init__(
        self, points: Points, count: int, library: Library = NUMPY, *, lazy: bool = False
    ) -> None:
        self.points, self.count, self.library, self.lazy = points, count, library, lazy
        self.known = dict(points)

    def wide(self, expr: Expr) -> Array:
        """Evaluate an expression, or a condition, with no limit on exponents."""
        with np.errstate(all="ignore"):
            return self(widen(lower(expr)))

    def double(self, expr: Expr) -> Array:
        with np.errstate(all="ignore"):
            return self(narrow(widen(lower(expr))))

    def __call__(self, expr: Expr) -> Array:
        if expr not in self.known:
            self.known[expr] = self._compute(expr)
        return self.known[expr]

    def _compute(self, expr: Expr) -> Any:
        op = expr.op
        spend(25 + self.count // 50)
        if op == "literal":
            return np.full(self.count, expr.value)
        if op == "where":
            return self._branch(expr)
        args = [self(arg) for arg in expr.args]
        if op in _IEEE:
            return _IEEE[op](*args)
        if op == "call":
            inner = dict(zip(expr.value.parameters, args, strict=True))
            return Model(inner, self.count, self.library, lazy=True)(expr.value.stable)
        if op in ("sum", "product"):
            return self._loop(expr, *args)
        if op == "poly":
            last, *others = reversed(expr.value)
            start = np.full(self.count, last)
            return reduce(lambda total, c: _multiply(total, args[0]) + c, others, start)
        if op == "sqrt" and not expr.is_complex:
            return np.sqrt(args[0])
        spend(3 * self.count)
        rows = zip(*(arg.tolist() for arg in args), strict=True)
        values = [_rounded(self.library, op, *row) for row in rows]
        return np.array(values, dtype=complex if expr.is_complex else float)

    def _branch(self, expr: Expr) -> Array:
        taken, sides = self(expr.args[0]), expr.args[1:]
        if taken.all() or not taken.any():
            return self(sides[0 if taken.all() else 1]) + (0j if expr.is_complex else 0)
        if not self.lazy:
            return np.where(taken, *map(self, sides))
        shape = (2, self.count) if expr.is_wide else self.count
        result = np.empty(shape, dtype=complex if expr.is_complex else float)
        for mask, side in zip((taken, ~taken), sides, strict=True):
            known = {name: values[..., mask] for name, values in self.known.items()}
            result[..., mask] = Model(known, int(mask.sum()), self.library, lazy=True)(side)
        return result

    def _loop(self, expr: Expr, first: Array, last: Array, *outer: Array) -> Array:
        lengths = np.floor(last - first) + 1
        counts = np.where(lengths <= MOST_TERMS, lengths, 0)
        within = np.arange(counts.max(initial=1)) < counts[:, None]
        rows, offsets = np.nonzero(within)
        columns = [first[rows] + offsets, *(values[rows] for values in outer)]
        inner = Model(
            dict(zip(expr.value.parameters, columns, strict=True)),
            len(rows),
            self.library,
            lazy=True,
        )
        parts = inner.double(expr.value.stable)
        table = np.full(within.shape, expr.op == "product", dtype=parts.dtype)
        table[within] = parts
        total = reduce(_multiply if expr.op == "product" else np.add, table.T)
        return np.where(lengths <= MOST_TERMS, total, nan)
