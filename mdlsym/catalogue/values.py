"""Numbers with error bounds, and the ways in which a value can be missing."""

from typing import TypeAlias

from flint import acb, acb_mat, arb, fmpq

Value: TypeAlias = fmpq | acb | acb_mat
"""An exact ``fmpq`` for as long as the arithmetic allows, else an ``acb`` or ``acb_mat`` ball."""
MOST_BITS = 12_000
_BALLS = (acb, acb_mat)


class Unknown(Exception):
    """The value could not be computed here, which says nothing about the claim."""


class Imprecise(Unknown):
    """A value that more bits may settle."""


class Doubtful(Unknown):
    """A value that could not be computed, for a reason that may make the claim false."""


class ZeroTimesInfinity(Unknown):
    """A product such as 0 log 0, to which only a convention gives a value."""


class Undefined(Exception):
    """The expression certainly has no value here."""


class Infinite(Undefined):
    """An infinity to which authors give a meaning, as in 0 log 0 = 0 and 1/Gamma(0) = 0."""


class Pole(Infinite):
    """The inverse of a singular matrix, to which no convention gives a value."""


class Indeterminate(Undefined):
    """0/0, which as a term of a series may stand for its limit."""


class Divergent(Undefined):
    """An integral, sum, limit or moment that does not converge. ``sign`` is that of infinity."""

    def __init__(self, reason: str, sign: int = 0) -> None:
        super().__init__(reason)
        self.sign = sign


def ball(value: Value) -> Value:
    return value if isinstance(value, _BALLS) else acb(value)


def entries(value: Value) -> list[acb]:
    return list(value.entries()) if isinstance(value, acb_mat) else [acb(value)]


def magnitude(value: Value) -> arb:
    """Bound the largest entry from above."""
    return value.abs_upper() if isinstance(value, acb) else max(map(acb.abs_upper, entries(value)))


def radius(value: Value) -> arb:
    return value.rad() if isinstance(value, acb) else max(map(acb.rad, entries(value)))


def is_finite(value: Value) -> bool:
    return all(map(acb.is_finite, entries(value)))


def is_zero(value: Value) -> bool:
    """Tell whether a value is exactly zero."""
    return all(map(acb.is_zero, entries(value)))


def widen(value: Value, error: arb) -> Value:
    """Add an error bound. A real value stays real."""
    if isinstance(value, acb_mat):
        return acb_mat([[widen(entry, error) for entry in row] for row in value.tolist()])
    value, spread = acb(value), arb(0, error.abs_upper())
    return acb(value.real + spread, value.imag if value.imag.is_zero() else value.imag + spread)


def real(value: Value) -> Value:
    """Return an ``fmpq`` or ``arb``, for a value that should be real."""
    if isinstance(value, fmpq):
        return value
    if not value.imag.contains(0):
        raise Unknown("a complex value stands where a real one is needed")
    return value.real


def integer(value: Value) -> int:
    if isinstance(value, fmpq) and value.q == 1:
        return int(value.p)
    is_exact = isinstance(value, acb) and value.is_exact() and magnitude(value) < 1e300
    if is_exact and (whole := value.unique_fmpz()) is not None:
        return int(whole)
    raise Unknown("an index or size is not an integer")


def rational(value: Value) -> fmpq:
    """Return the middle of a real value."""
    if isinstance(value, fmpq):
        return value
    middle = acb(value).real.mid()
    if not middle.is_finite() or abs(middle.man_exp()[1]) > MOST_BITS:
        raise Unknown("a value is out of range")
    return middle.fmpq()


def sign_of(value: Value) -> int:
    """Return 1 or -1 for a value that is certainly positive or negative, else 0."""
    if isinstance(value, acb_mat) or not acb(value).imag.contains(0):
        return 0
    return int(acb(value).real > 0) - int(acb(value).real < 0)
