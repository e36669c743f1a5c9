"""Draw exact vectors and matrices of a declared kind, awkward ones included."""

from random import Random

from flint import acb, acb_mat, fmpq

from mdlsym.catalogue.matrix_balls import adjoint, identity, tabulate
from mdlsym.formula.scope import Variable
from mdlsym.numeric.values import Value

_AWKWARD = (
    *("low rank", "low rank", "graded", "scaled", "identity", "ones", "sparse", "positive"),
    *("zero", "nilpotent", "isotropic"),
)


def draw_array(
    variable: Variable, rows: int, columns: int, level: int, random: Random, style: str = ""
) -> acb_mat:
    """Draw at a level: 0 is simple, 1 generic and well conditioned, 2 awkward."""
    kinds, is_complex = variable.properties, variable.field == "complex"
    style = style or (random.choice(_AWKWARD) if level == 2 else "plain")
    whole = level == 0 or variable.field == "integer"
    imaginary = is_complex and (level == 1 or random.random() < 0.7)

    def entry(*_: int) -> Value:
        if (style == "sparse" or level == 0) and random.random() < (0.6 if level else 0.3):
            return acb(0)
        top = 2 if level == 0 else 15
        low = 1 if style == "positive" else -top
        value = acb(random.randint(low, top), random.randint(-top, top) * imaginary)
        return value if whole else value / 8

    if "unitary" in kinds:
        return _unitary(tabulate(rows, 3, entry), kinds, imaginary)
    if style in ("identity", "ones", "zero"):
        a = tabulate(
            rows, columns, lambda i, j: int(style == "ones" or (style != "zero" and i == j))
        )
    elif style == "low rank":
        rank = random.choice([1, max(1, min(rows, columns) - 1)])
        a = tabulate(rows, rank, entry) * tabulate(rank, columns, entry)
    else:
        a = tabulate(rows, columns, entry)
    if style == "nilpotent":
        a = tabulate(rows, columns, lambda i, j: a[i, j] * (j > i))
    if style == "isotropic" and is_complex and rows > 1:  # then the plain transpose gives a^T a = 0
        a = tabulate(rows, columns, lambda i, j: a[0, j] * (1, acb(0, 1), 0)[min(i, 2)])
    if style == "graded":
        a = tabulate(rows, columns, lambda i, j: a[i, j] * 4 ** (2 * j + i))
    if "diagonal" in kinds:
        a = tabulate(rows, columns, lambda i, j: a[i, j] * (i == j))
    if "positive semidefinite" in kinds:
        a = a * adjoint(a)
        if "positive definite" in kinds:
            a += identity(rows) / 2 ** (random.choice([0, 3, 6, 10, 20]) if level == 2 else 0)
    elif "hermitian" in kinds:
        a += adjoint(a)
    if "symmetric" in kinds and a != a.transpose():
        a = (a + a.transpose()) / 2
    if style in ("scaled", "identity") and level == 2 and not whole:
        a *= acb(fmpq(2) ** random.choice([-20, -8, -5, -3, -1, 0, 1, 3, 10]))
    return a


def _unitary(directions: acb_mat, kinds: frozenset[str], imaginary: bool) -> acb_mat:
    """Multiply reflections, and turn by a phase if nothing forbids it."""
    size = directions.nrows()
    if "positive semidefinite" in kinds:
        return identity(size)
    if "diagonal" in kinds:
        phase = acb(0, 1) if imaginary and "hermitian" not in kinds else acb(1)
        return tabulate(
            size, size, lambda i, j: (i == j) * (phase if directions[i, 0].real > 0 else -1)
        )
    result, plain = identity(size), not kinds & {"symmetric", "hermitian"}
    for k in range(2 + (directions[0, 2].real > 0) if plain else 1):
        v = acb_mat([[row[k] if plain else row[k].real] for row in directions.tolist()])
        if not (length := (adjoint(v) * v)[0, 0]).contains(0):
            result -= result * v * adjoint(v) * (2 / length)
    return result * (acb(3, 4) / 5) if imaginary and plain else result


def has_properties(variable: Variable, a: acb_mat) -> bool:
    """Tell whether an array that was rounded or cut is certainly still of its declared kind."""
    kinds = variable.properties
    if "unitary" in kinds and not (a * adjoint(a)).overlaps(identity(a.nrows())):
        return False
    if "positive semidefinite" not in kinds:
        return True  # rounding and cutting keep symmetry and zeros
    # The roots of det(x + A) are all negative just when its coefficients are all positive.
    coefficients = [c.real for c in (-a).charpoly().coeffs()]
    return all(c > 0 if "positive definite" in kinds else c >= 0 for c in coefficients)


def nudge_array(variable: Variable, a: acb_mat, random: Random) -> acb_mat:
    """Move to a neighbour of the same kind."""
    if variable.properties & {"unitary", "diagonal"} or variable.field == "integer":
        return a
    rows, columns = a.nrows(), a.ncols()
    step = acb(random.choice([-1, 1])) / 2 ** random.randint(1, 5)
    if variable.field == "complex" and random.random() < 0.4:
        step *= acb(0, 1)
    cell = random.randrange(rows), random.randrange(columns)
    change = tabulate(rows, columns, lambda i, j: step * ((i, j) == cell))
    if not variable.properties & {"symmetric", "hermitian"}:
        return a + change
    turn = identity(rows) + change  # a congruence keeps symmetry, rank and definiteness
    return turn * a * (adjoint(turn) if "hermitian" in variable.properties else turn.transpose())
