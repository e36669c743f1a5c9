"""Arithmetic with no limit on the exponent, for points where an intermediate leaves the range.

A wide number is a pair: a mantissa near 1, and a power of two held in a double. Its operations
are routines in the generator's own expressions, so each target prints them and the model runs them.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache

from mdlsym.catalogue import FUNCTIONS, PRIMITIVES
from mdlsym.codegen.ir.expr import (
    COMPARISONS,
    HALF,
    PI,
    ZERO,
    Expr,
    Operand,
    Routine,
    apply,
    node,
    variable,
)
from mdlsym.codegen.ir.lowering import literal, lower
from mdlsym.codegen.ir.translate import from_record

_LOG_2 = apply("log", 2)
_TINY, _HUGE = Fraction(1, 10**150), 10**150
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "neg": "negate"}


def _m(a: Expr) -> Expr:
    return node("first", a)


def _k(a: Expr) -> Expr:
    return node("second", a)


def _if(smaller: Operand, larger: Operand, then: Operand, otherwise: Operand) -> Expr:
    return node("where", node("lt", smaller, larger), then, otherwise)


def _abs(x: Expr) -> Expr:
    return node("abs", x)


def _scale(m: Expr, k: Expr) -> Expr:
    if m.is_complex:
        return node("complex", _scale(node("re", m), k), _scale(node("im", m), k))
    return node("scale", m, k)


def _normalise(m: Expr, k: Expr) -> Expr:
    shift = node("exponent", _abs(m) if m.is_complex else m)
    exponent = node("where", node("eq", m, 0), -(10**306), k + shift)
    return node("pair", _scale(m, -shift), exponent)


def _combine(a: Expr, b: Expr, sign: int) -> Expr:
    k = node("max", _k(a), _k(b))
    return _wide(_scale(_m(a), _k(a) - k) + sign * _scale(_m(b), _k(b) - k), k)


def _sqrt(a: Expr) -> Expr:
    k = node("floor", _k(a) / 2)
    return _wide(_scale(_m(a), _k(a) - 2 * k) ** HALF, k)


def _exp(a: Expr) -> Expr:
    if a.is_complex:
        phase = node("exp", node("complex", 0, _call("narrow", _call("im", a))))
        return _call("multiply", _call("exp", _call("re", a)), _wide(phase))
    x = _call("narrow", a)
    binary = _if(10**305, _abs(x), 10**305 * node("sign", x), x) / _LOG_2
    k = node("floor", binary)
    return _if(_abs(x), 700, _wide(node("exp", x)), _wide(node("pow", 2, binary - k), k))


def _log(a: Expr) -> Expr:
    near = node("log", _call("narrow", a))
    return _wide(_if(_abs(_k(a)), 1000, near, node("log", _m(a)) + _LOG_2 * _k(a)))


def _short_pow(a: Expr, b: Expr) -> Expr:
    """Raise the mantissa and the power of two apart, which is exact for a whole exponent."""
    y = _call("narrow", b)
    k = node("floor", _k(a) * y)
    return _wide(_m(a) ** y * node("pow", 2, _k(a) * y - k), k)


def _on_mantissa(op: str) -> Callable[[Expr], Expr]:
    return lambda a: _wide(node(op, _m(a)), _k(a))


_ON_PAIRS: dict[str, Callable[..., Expr]] = {
    "normalise": _normalise,
    "widen": lambda x: _call("normalise", x, ZERO),
    "narrow": lambda a: _scale(_m(a), _k(a)),
    "add": lambda a, b: _combine(a, b, 1),
    "subtract": lambda a, b: _combine(a, b, -1),
    "multiply": lambda a, b: _wide(_m(a) * _m(b), _k(a) + _k(b)),
    "divide": lambda a, b: _wide(_m(a) / _m(b), _k(a) - _k(b)),
    "negate": lambda a: node("pair", -_m(a), _k(a)),
    "sign": lambda a: _wide(node("sign", _m(a))),
    "arg": lambda a: _wide(node("arg", _m(a))),
    "sqrt": _sqrt,
    "short_pow": _short_pow,
    "exp": _exp,
    "log": _log,
    **{op: _on_mantissa(op) for op in ("abs", "re", "im", "conj", "above")},
    "two_to": lambda a: node("pair", HALF, _call("narrow", a) + 1),
    "log2": lambda a: _wide(_k(a) + node("log2", _m(a))),
}


def _plain(op: str, *args: Operand) -> Expr:
    """Apply the library's function, to arguments that fit in doubles."""
    return node("plain", node(op, *args))


def _linear_at_zero(op: str) -> Callable[[Expr], Expr]:
    if not (tangent := PRIMITIVES[op].tangent):
        return lambda a: _plain(op, a)
    return lambda a: _if(_abs(a), _TINY, from_record(op, tangent, (a,)) * a, _plain(op, a))


def _beyond(op: str, limit: int, far: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    near = _linear_at_zero(op)

    def extended(a: Expr) -> Expr:
        size = _abs(a) if op == "log1p" else apply("re", a)
        return _if(limit, size if op in ("expm1", "log1p") else _abs(size), far(a), near(a))

    return extended


def _odd(function: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    return lambda a: node("sign", apply("re", a)) * function(node("sign", apply("re", a)) * a)


def _power(a: Expr, b: Expr) -> Expr:
    if a.is_complex or b.is_complex:
        return node("where", node("eq", a, 0), _plain("pow", a, b), node("exp", b * node("log", a)))
    logarithm = node("log", _abs(a))
    size = node("max", _abs(b * logarithm), _abs(logarithm))
    whole = _if(_abs(b), 1020, node("short_pow", _abs(a), b), node("exp", b * logarithm))
    far = _plain("pow", node("sign", a), b) * whole
    fits = node("or", node("eq", a, 0), node("lt", size, 700))
    return node("where", fits, _plain("pow", a, b), far)


def _gamma(a: Expr) -> Expr:
    if a.is_complex:
        return _if(_abs(a), _TINY, 1 / a, node("exp", _plain("lgamma", a)))
    reflected = PI / node("sin", PI * a) * node("exp", -node("lgamma", 1 - a))
    correction = 1 / (12 * a) - 1 / (360 * a**3) + 1 / (1260 * a**5)
    stirling = (
        node("short_pow", a, a) * node("exp", -a) * node("exp", correction) * (2 * PI / a) ** HALF
    )
    far = _if(0, a, _if(a, 1020, stirling, node("exp", node("lgamma", a))), reflected)
    return _if(_abs(a), _TINY, 1 / a, _if(_abs(a), 170, _plain("gamma", a), far))


def _erfc(a: Expr) -> Expr:
    if a.is_complex:
        return _plain("erfc", a)
    coefficient = FUNCTIONS["erfc"].expansions["erfc"].coefficient
    first = tuple(float(coefficient(k, Fraction(0))) for k in range(7))
    tail = node("poly", lower(a**-2), value=first)
    return _if(26, a, node("exp", -(a**2)) * tail / (a * PI**HALF), _plain("erfc", a))


def _lambertw(a: Expr, branch: Expr) -> Expr:
    """Beyond the range, iterate w = log|a| - log|w|; each step gains a factor of 700."""
    plain = _plain("lambertw", a, branch)
    if a.is_complex:
        return plain
    far = size = node("log", _abs(a))
    for _ in range(5):
        far = size - node("log", _abs(far))
    tiny = node("where", node("eq", branch, 0), a, far)
    return _if(_abs(a), _TINY, tiny, _if(_HUGE, a, far, plain))


def _angle(a: Expr, b: Expr) -> Expr:
    size = node("max", _abs(a), _abs(b))
    steep = _if(0, size, _plain("atan2", a / size, b / size), 0)
    return _if(_abs(a), _TINY * b, a / b, steep)


# Functions whose argument or value may leave the range, in terms of those that cope with it.
_EXTENDED: dict[str, Callable[..., Expr]] = {
    op: _linear_at_zero(op) for op, primitive in PRIMITIVES.items() if primitive.tangent
} | {
    "expm1": _beyond("expm1", 700, lambda a: node("exp", a)),
    "log1p": _beyond("log1p", _HUGE, lambda a: node("log", a)),
    "sinh": _beyond("sinh", 700, _odd(lambda a: node("exp", a) / 2)),
    "cosh": _beyond("cosh", 700, lambda a: (node("exp", a) + node("exp", -a)) / 2),
    "asinh": _beyond("asinh", _HUGE, _odd(lambda a: node("log", 2 * a))),
    "acosh": _beyond("acosh", _HUGE, lambda a: node("log", 2 * a)),
    "lgamma": lambda a: _if(
        _abs(a),
        _TINY,
        -node("log", a),
        _if(_HUGE, _abs(a), a * (node("log", a) - 1), _plain("lgamma", a)),
    ),
    "digamma": lambda a: _if(
        _abs(a), _TINY, -1 / a, _if(_HUGE, apply("re", a), node("log", a), _plain("digamma", a))
    ),
    "lambertw": _lambertw,
    "floor": lambda a: _if(
        _HUGE, _abs(a), a, _if(_abs(a), 1, _if(a, 0, -1, 0), _plain("floor", a))
    ),
    "rint": lambda a: _if(_HUGE, _abs(a), a, _plain("rint", a)),
    "ceiling": lambda a: -node("floor", -a),
    "min": lambda a, b: _if(a, b, a, b),
    "max": lambda a, b: _if(a, b, b, a),
    "pow": _power,
    "gamma": _gamma,
    "erfc": _erfc,
    "erfcx": lambda a: _if(_HUGE, a, 1 / (a * PI**HALF), _plain("erfcx", a)),
    "atan2": _angle,
}


@cache
def _routine(name: str, kinds: tuple[tuple[bool, bool], ...]) -> Routine:
    letters = "ab" if kinds[0][1] else "xk"
    parameters = tuple(
        variable(letter, "complex" if is_complex else "real", wide=is_wide)
        for letter, (is_complex, is_wide) in zip(letters, kinds, strict=False)
    )
    if name in _ON_PAIRS:
        body = lower(_ON_PAIRS[name](*parameters))
    else:
        body = widen(lower(_EXTENDED[name](*parameters)))
    suffix = "".join("c" if is_complex else "r" for is_complex, _ in kinds)
    title = name if name in ("widen", "narrow", "normalise") else f"wide_{name.lower()}"
    return Routine(f"{title}_{suffix}" if "c" in suffix else title, parameters, body, body)


def _call(name: str, *args: Expr) -> Expr:
    routine = _routine(name, tuple((arg.is_complex, arg.is_wide) for arg in args))
    return node("call", *args, value=routine)


def _wide(m: Expr, k: Expr = ZERO) -> Expr:
    return _call("widen", m) if k is ZERO else _call("normalise", m, k)


def narrow(a: Expr) -> Expr:
    """Round a wide value to a double."""
    if a.op == "call" and a.value.name.startswith("widen"):
        return a.args[0]
    return _call("narrow", a)


@lru_cache(maxsize=1 << 15)
def widen(expr: Expr) -> Expr:
    """Redo a lowered expression in wide arithmetic. A condition stays a condition."""
    op = expr.op
    if not expr.args:
        return expr if expr.is_wide else _wide(expr)
    if op == "plain":
        inner = expr.args[0]
        if inner.op == "sqrt" or not inner.args:
            return widen(inner)
        return _wide(node(inner.op, *(narrow(widen(arg)) for arg in inner.args)))
    if op == "in_doubles":
        return _wide(_in_doubles(expr.args[0]))
    args = [widen(arg) for arg in expr.args]
    if op in COMPARISONS:
        return _compare(op, expr.args, args)
    if op in ("and", "or", "not", "where"):
        if op == "where" and args[1].is_complex != args[2].is_complex:
            args[1:] = (
                a if a.is_complex else _call("add", a, _wide(literal(0j))) for a in args[1:]
            )
        return node(op, *args, value=expr.value)
    if op == "log1p" and expr.args[0].op == "exp" and not expr.is_complex:
        (u,) = expr.args[0].args  # which may be too large even for a wide exponent
        return node("where", widen(node("lt", literal(700.0), u)), widen(u), _call(op, *args))
    name = _ARITHMETIC.get(op, op)
    if name in _ON_PAIRS or name in _EXTENDED:
        return _call(name, *args)
    return _wide(node(op, *map(narrow, args), value=expr.value))


@lru_cache(maxsize=1 << 12)
def _in_doubles(expr: Expr) -> Expr:
    """Leave the arithmetic of an expression in doubles, and widen only the functions in it."""
    if expr.op in _ARITHMETIC:
        return node(expr.op, *map(_in_doubles, expr.args))
    return narrow(widen(expr))


def _compare(op: str, sides: tuple[Expr, ...], wide: list[Expr]) -> Expr:
    zero = lower(ZERO)
    if zero in sides:
        return node(op, *(zero if s is zero else _m(a) for s, a in zip(sides, wide, strict=True)))
    if any(side.op == "literal" for side in sides) or not any(side.args for side in sides):
        return node(op, *map(narrow, wide))
    return node(op, _m(_call("subtract", *wide)), zero)
