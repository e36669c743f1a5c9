"""Draw exact vectors and matrices of a kind, awkward ones included, and move them within it."""

from collections.abc import Callable
from random import Random

from flint import acb, acb_mat, fmpq

from mdlsym.catalogue.matrix_balls import adjoint, determinant, identity, inverse, tabulate, times
from mdlsym.catalogue.values import Value
from mdlsym.numeric.sampler.kinds import Kind

PATTERNS: dict[str, Callable[[int, int], Value]] = {
    "identity": lambda i, j: int(i == j),
    "ones": lambda i, j: 1,
    "minus identity": lambda i, j: -int(i == j),
    "one column": lambda i, j: int(j == 0),
    "one row": lambda i, j: int(i == 0),
    "alternating": lambda i, j: (-1) ** (i + j),
    "triangle": lambda i, j: int(j >= i),
    "fading": lambda i, j: fmpq(round(1024 / (i + j + 1) ** 0.7), 1024),
    "growing diagonal": lambda i, j: (i + 1) * int(i == j),
}
"""Arrays of any size at which bounds tend to be tight."""

_AWKWARD = (
    *("low rank", "low rank", "low rank", "graded", "scaled", "scaled", "sparse", "positive"),
    *("zero", "nilpotent", "isotropic", "identity", "ones", "pattern", "pattern"),
)
_ISOMETRIES = ("unitary", "orthonormal columns", "orthonormal rows")


def draw_array(
    kind: Kind,
    shape: tuple[int, int],
    level: int,
    random: Random,
    style: str = "",
    rank: int | None = None,
) -> acb_mat:
    """Draw at a level: 0 is simple, 1 generic and well conditioned, 2 awkward."""
    style = style or (random.choice(_AWKWARD) if level == 2 else "plain")
    style = random.choice(list(PATTERNS)) if style == "pattern" else style
    (rows, columns), whole = shape, level == 0 or kind.is_integer
    imaginary = kind.is_complex and (level == 1 or random.random() < 0.7)

    def entry(*_: int) -> Value:
        if (style == "sparse" or level == 0) and random.random() < (0.6 if level else 0.3):
            return acb(0)
        top = 2 if level == 0 else 15
        low = 1 if style == "positive" else -top
        value = acb(random.randint(low, top), random.randint(-top, top) * imaginary)
        return value if whole else value / 8

    if kind.has("idempotent", *_ISOMETRIES):
        core = _normal_form(kind, shape, style, rank, random)
        size = max(shape)
        return core if style in PATTERNS else moved(kind, core, tabulate(size, size, entry))
    if rank is None and style == "low rank":
        rank = random.choice([1, max(1, min(shape) - 1)])
    if rank is not None and rank < min(shape):
        a = _of_rank(kind, shape, rank, entry, random)
    else:
        a = tabulate(
            rows, columns, PATTERNS.get(style, (lambda *_: 0) if style == "zero" else entry)
        )
        a = _distorted(a, style, kind.is_complex)
        a = _projected(kind, a) if kind.has("diagonal") else a
        a = times(a, adjoint(a)) if kind.has("positive semidefinite") else a
    a = _projected(kind, a)
    is_fixed = level == 1 and style in PATTERNS  # so that it is alike at each size
    if kind.has("positive definite"):
        shrink = 10 if is_fixed else random.choice([0, 3, 6, 10, 20]) if level == 2 else 0
        a += identity(rows) / 2**shrink
    if level and not whole and not is_fixed and style in ("plain", "scaled", "identity"):
        spread = [-2, -1, 0, 0, 1] if level == 1 else [-20, -8, -5, -3, -1, 0, 1, 3, 10]
        a *= acb(fmpq(2) ** random.choice(spread))
    return a


def _distorted(a: acb_mat, style: str, is_complex: bool) -> acb_mat:
    rows, columns = a.nrows(), a.ncols()
    if style == "nilpotent":
        return tabulate(rows, columns, lambda i, j: a[i, j] * (j > i))
    if style == "isotropic" and is_complex and rows > 1:  # then the plain transpose gives a^T a = 0
        return tabulate(rows, columns, lambda i, j: a[0, j] * (1, acb(0, 1), 0)[min(i, 2)])
    if style == "graded":
        return tabulate(rows, columns, lambda i, j: a[i, j] * 4 ** (2 * j + i))
    return a


def _of_rank(
    kind: Kind, shape: tuple[int, int], rank: int, entry: Callable[..., Value], random: Random
) -> acb_mat:
    rows, columns = shape
    if rank < 1:
        return acb_mat(rows, columns)
    if kind.has("diagonal"):
        kept = random.sample(range(rows), rank)
        left = tabulate(rows, rank, lambda i, j: entry() * (i == kept[j]))
    else:
        left = tabulate(rows, rank, entry)
    if not kind.has("symmetric", "hermitian", "skew", "skew-hermitian"):
        return left * tabulate(rank, columns, entry)
    middle = identity(rank) if kind.has("positive semidefinite") else tabulate(rank, rank, entry)
    if kind.has("diagonal"):
        middle = _projected(kind, middle)
    return left * middle * (left.transpose() if _is_bilinear(kind) else adjoint(left))


def _is_bilinear(kind: Kind) -> bool:
    return kind.has("symmetric", "skew") and not kind.has("hermitian")


def _normal_form(
    kind: Kind, shape: tuple[int, int], style: str, rank: int | None, random: Random
) -> acb_mat:
    """Return a diagonal isometry or projector, from which :func:`moved` reaches the others."""
    size = min(shape)
    if kind.has("idempotent"):
        low, ones = 0, random.randint(1, max(1, size - 1)) if rank is None else rank
    else:
        low, ones = -1, random.randint(0, size)
        ones = random.randint(1, size - 1) if kind.has("hermitian") and size > 1 else ones
    if rank is None and style in ("identity", "minus identity", "zero"):
        ones = size * (style == "identity")
    if kind.has("invertible" if low == 0 else "positive semidefinite"):
        ones = size
    chosen = random.sample(range(size), min(max(ones, 0), size))
    return tabulate(*shape, lambda i, j: (i == j) * (1 if i in chosen else low))


def _projected(kind: Kind, a: acb_mat) -> acb_mat:
    """Give an array the linear properties of a kind."""
    if not kind.is_complex:
        a = acb_mat(a.real)
    if kind.has("diagonal"):
        a = tabulate(a.nrows(), a.ncols(), lambda i, j: a[i, j] * (i == j))
    mirrors: dict[str, Callable[[acb_mat], acb_mat]] = {
        "symmetric": acb_mat.transpose,
        "hermitian": adjoint,
        "skew": lambda b: -b.transpose(),
        "skew-hermitian": lambda b: -adjoint(b),
    }
    for name, mirror in mirrors.items():
        if kind.has(name) and not a.overlaps(image := mirror(a)):
            a = a + image if kind.is_integer else (a + image) / 2
    return a


def change_shape(kind: Kind, a: acb_mat) -> tuple[int, int]:
    """Return the shape of the change that :func:`moved` takes."""
    size = max(a.nrows(), a.ncols())
    return (size, size) if kind.has(*_ISOMETRIES) else (a.nrows(), a.ncols())


def can_scale(kind: Kind) -> bool:
    return not kind.is_integer and not kind.has("idempotent", *_ISOMETRIES)


def moved(kind: Kind, a: acb_mat, change: acb_mat) -> acb_mat:
    """Move within a kind. Small changes reach every neighbour that has the same rank."""
    if not kind.has("idempotent", "positive semidefinite", *_ISOMETRIES):
        return a + _projected(kind, change)
    unit = identity(change.nrows())
    if kind.has("diagonal"):
        change = tabulate(a.nrows(), a.ncols(), lambda i, j: change[i, j] * (i == j))
    is_rigid = kind.has(*_ISOMETRIES) or (
        kind.has("idempotent") and kind.has("symmetric", "hermitian")
    )
    if not is_rigid:
        turn = unit + change
        return times(turn * a, inverse(turn) if kind.has("idempotent") else adjoint(turn))
    keeps_transpose = kind.has("idempotent") and _is_bilinear(kind)
    skew = (change - (change.transpose() if keeps_transpose else adjoint(change))) / 2
    turn = (unit + skew) * inverse(unit - skew)  # Cayley's map gives rational rotations
    if kind.has("diagonal") and kind.has("hermitian", "idempotent"):
        return a
    if kind.has("symmetric", "hermitian", "idempotent"):
        return times(turn * a, turn.transpose() if _is_bilinear(kind) else adjoint(turn))
    return times(turn, a) if a.nrows() >= a.ncols() else times(a, turn)


def is_of_kind(kind: Kind, a: acb_mat) -> bool:
    """Tell whether an array that was rounded, cut or computed has the declared properties."""
    if not a.overlaps(_projected(kind, a)):
        return False
    if kind.is_integer and not all(z.is_exact() and z.real.is_integer() for z in a.entries()):
        return False
    if kind.has("unitary") and not (a * adjoint(a)).overlaps(identity(a.nrows())):
        return False
    if not kind.has("positive semidefinite"):
        return True
    # The roots of det(x + A) are all negative just when its coefficients are all positive.
    coefficients = [c.real for c in (-a).charpoly().coeffs()]
    return all(c > 0 if kind.has("positive definite") else c >= 0 for c in coefficients)


def is_invertible(a: acb_mat) -> bool:
    return not determinant(a).contains(0)
