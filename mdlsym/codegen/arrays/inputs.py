"""Draw hard inputs for a program on arrays.

Entries span the range of scalars, and are scattered, clustered or tied. For linear algebra they
span less, and the matrices are ill-conditioned or nearly equal instead.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from mdlsym.codegen.arrays.lowering import Lowering
from mdlsym.codegen.arrays.steps import Formula, Program
from mdlsym.codegen.ir.expr import Expr, apply, node
from mdlsym.codegen.ir.spelling import spell
from mdlsym.codegen.measure.model import Array, Model
from mdlsym.codegen.measure.sampling import Domain, HardPoints
from mdlsym.formula.build import ONE
from mdlsym.formula.scope import Variable

LARGEST_SIZE = 8
LONG = 40
ALGEBRA_RANGE = 10**18
_MOST_ENTRIES = 2500
_PATTERNS = ("plain", "plain", "scattered", "scaled", "clustered", "offset", "tied", "alike")

Inputs = dict[str, Any]


class InputSampler:
    """A repeatable source of arguments. They meet the bounds on scalars and on single entries."""

    def __init__(self, lowering: Lowering, program: Program, is_algebra: bool, seed: int) -> None:
        self.variables, self.is_algebra = program.variables, is_algebra
        self.random, self.seed = Random(seed).random, seed
        self.lowering, self.known = lowering, lowering.known
        formulas = [one.data for one in program.steps if isinstance(one.data, Formula)]
        self.aim = node("add", 0, *(spell(formula.expr) for formula in formulas))
        counted = {one.args[0].data for one in program.steps if one.op == "whole"}
        self.counts = [
            leaf
            for symbol, leaf in lowering.leaves.items()
            if symbol in lowering.sizes or symbol.name in counted
        ]
        self.entries = {
            source.data: entry
            for entry, (source, _) in reversed(lowering.reductions.entries.items())
        }
        self._pools: dict[str, tuple[Array, Domain]] = {}

    def _domain(self, unknowns: Sequence[Expr], largest: int = LARGEST_SIZE) -> Domain:
        names = {unknown.value for unknown in unknowns}
        conditions = [spell(c) for c in self.known.conditions if c.names <= names]
        conditions += [node("le", count, largest) for count in self.counts if count in unknowns]
        for unknown in unknowns if self.is_algebra else ():
            size = apply("abs", unknown)
            is_seen = node("or", node("eq", size, 0), node("lt", 1, ALGEBRA_RANGE * size))
            conditions += [node("lt", size, ALGEBRA_RANGE), is_seen]
        return Domain(tuple(unknowns), tuple(conditions))

    def draw(self, count: int) -> Iterator[Inputs]:
        """Yield about this many sets of arguments, with the sizes among them."""
        scalars = list(self.lowering.leaves.values())
        longest = 12 if self.is_algebra else LONG
        for largest, share in ((LARGEST_SIZE, count - count // 20), (longest, count // 20)):
            domain = self._domain(scalars, largest)
            points = HardPoints(domain, self.seed).draw(self.aim, share * 5 // 4)
            rows = zip(*(points[leaf].tolist() for leaf in scalars), strict=True)
            for row in list(rows)[:share] if scalars else [()] * share:
                given = {leaf.value: value for leaf, value in zip(scalars, row, strict=True)}
                if self._add_arrays(given):
                    yield given

    def _add_arrays(self, given: Inputs) -> bool:
        place = {leaf: np.array([given[leaf.value]]) for leaf in self.lowering.leaves.values()}
        shared = self._pick(_PATTERNS)
        earlier: list[Array] = []
        for name, declared in sorted(
            self.variables.items(), key=lambda v: ONE in v[1].symbol.shape
        ):
            if not declared.symbol.shape:
                continue
            sizes = (Model(place, 1).double(self.lowering.scalar(s)) for s in declared.symbol.shape)
            rows, columns = (int(size[0]) for size in sizes)
            if min(rows, columns) < 1 or rows * columns > _MOST_ENTRIES:
                return False
            pattern = shared if self.random() < 0.5 else self._pick(_PATTERNS)
            is_free = name not in self.entries or not self._pool(declared)[1].conditions[2:]
            if declared.properties or (self.is_algebra and is_free):
                array = self._matrix(declared, rows, columns, pattern, earlier)
            else:
                alike = [other for other in earlier if other.shape == (rows, columns)]
                array = self._entries(declared, rows * columns, pattern, alike)
                array = array.reshape(rows, columns)
            earlier.append(array)
            given[name] = array[:, 0] if declared.symbol.shape[1] == ONE else array
        return True

    def _pick(self, options: Sequence[Any] | Array) -> Any:
        return options[int(self.random() * len(options))]

    def _noise(self, declared: Variable, *shape: int) -> Array:
        """Draw numbers of about size 1."""
        real, imaginary = np.reshape(
            [self.random() for _ in range(2 * np.prod(shape))], (2, *shape)
        )
        noise: Array = 4 * real - 2 + (4j * imaginary - 2j if declared.field == "complex" else 0)
        return noise

    def _gap(self, bits: int) -> float:
        return 2.0 ** -int(2 + self.random() * (bits - 1))

    def _pool(self, declared: Variable) -> tuple[Array, Domain]:
        name = declared.symbol.name
        if name not in self._pools:
            entry = self.entries.get(name) or node("variable", value="?", field=declared.field)
            domain = self._domain([entry])
            self._pools[name] = HardPoints(domain, self.seed).draw(self.aim, 300)[entry], domain
        return self._pools[name]

    def _entries(self, declared: Variable, count: int, pattern: str, alike: list[Array]) -> Array:
        pool, domain = self._pool(declared)
        centre, noise = self._pick(pool), self._noise(declared, 8, count)
        spare = np.array([self._pick(pool) for _ in range(count)])
        with np.errstate(all="ignore"):
            match pattern:
                case "scattered":
                    return spare
                case "scaled":
                    tries = centre * noise
                case "alike" if alike and declared.field != "integer":
                    factor = self._pick((1, 1, 3 * self.random()))
                    tries = alike[-1].ravel() * factor * (1 + self._gap(50) * noise)
                    tries = tries if declared.field == "complex" else tries.real
                case "clustered" | "alike":
                    tries = self._pick((centre, noise[0, 0])) * (1 + self._gap(50) * noise)
                case "offset":
                    tries = self._pick((centre, 0)) + self._pick((1, 30, 1000)) * noise
                case "tied":
                    tries = np.rint(noise / 2) * self._pick((1, 1, centre))
                case _:
                    tries = noise * np.array([2, 1, 1, 0.5, 0.5, 10, 100, 0.1])[:, None]
            tries = np.rint(tries) if declared.field == "integer" else tries
            sizes = abs(tries)
        good = (sizes <= 1e300) & ((sizes >= 1e-300) | (sizes == 0))
        model = Model({domain.variables[0]: tries.ravel() + 0.0}, tries.size)
        for condition in domain.conditions:
            good &= model.wide(condition).reshape(good.shape)
        return np.where(good.any(axis=0), tries[good.argmax(axis=0), range(count)], spare)

    def _matrix(
        self, declared: Variable, rows: int, columns: int, pattern: str, earlier: list[Array]
    ) -> Array:
        has, matrix = declared.properties, self._noise(declared, rows, columns)
        is_square_root = "positive semidefinite" in has
        gap = self._gap(14 if is_square_root else 23)
        fitting = [
            a for a in earlier if len(a) == rows and (np.isrealobj(a) or np.iscomplexobj(matrix))
        ]
        if pattern in ("clustered", "tied") and min(rows, columns) > 1:
            view = matrix if rows >= columns else matrix.T
            view[:, 1] = view[:, 0] + gap * view[:, 1]
        elif pattern in ("clustered", "offset") and fitting and columns == 1:
            near = self._pick(fitting)
            matrix = near @ self._noise(declared, near.shape[1], 1) + gap * abs(near).max() * matrix
        if "diagonal" in has:
            matrix = np.diag(np.diag(matrix))
        if "unitary" in has:
            signs = np.diag([1.0 if is_square_root else self._pick((1.0, -1.0)) for _ in matrix])
            return (
                signs if has & {"diagonal", "hermitian", "symmetric"} else np.linalg.qr(matrix)[0]
            )
        if is_square_root:
            matrix = matrix @ matrix.conj().T
        if has & {"hermitian", "symmetric"}:
            matrix = (matrix + (matrix.conj().T if "hermitian" in has else matrix.T)) / 2
        alike = [a for a in fitting if a.shape == matrix.shape and _is_like(a, has)]
        if pattern == "alike" and alike:
            matrix = alike[-1] + self._gap(16) * abs(alike[-1]).max() * matrix
        elif pattern in ("scaled", "scattered"):
            matrix = matrix * 2.0 ** int(
                (self.random() - 0.5) * (110 if pattern == "scaled" else 20)
            )
        return np.rint(4 * matrix) if declared.field == "integer" else matrix


def _is_like(matrix: Array, properties: frozenset[str]) -> bool:
    """Tell whether a matrix can stand for one with these properties."""
    if not properties - {"invertible"}:
        return True
    is_hermitian = "hermitian" in properties and np.array_equal(matrix, matrix.conj().T)
    return is_hermitian and "diagonal" not in properties and np.linalg.eigvalsh(matrix)[0] > 0
