"""Expand matrices of small, literal size into their entries."""

from __future__ import annotations

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.reading import Reader
from mdlsym.algebra.matrices.structure import assemble, entry
from mdlsym.algebra.scalars.ratios import Ratio
from mdlsym.algebra.scalars.scalars import reciprocal
from mdlsym.formula.build import number, sizes
from mdlsym.formula.tree import Node

LARGEST_SIZE = 16
LARGEST_DETERMINANT = 5

Grid = list[list[Ratio]]


def is_small(node: Node, limit: int = LARGEST_SIZE) -> bool:
    return all(size.op == "number" and size.fraction <= limit for size in sizes(node))


def entries(form: Form) -> Grid:
    rows, columns = (range(1, int(size.fraction) + 1) for size in (form.rows, form.columns))
    return [[entry(form, number(i), number(j)).scalar for j in columns] for i in rows]


class EntrywiseReader(Reader):
    """An algebra in which each small matrix is a sum of its entries times e_i e_j^T."""

    def convert(self, node: Node) -> Form | Ratio:
        result = super().convert(node)
        if isinstance(result, Form) and node.shape and is_small(node):
            return self._form(entries(result))
        return result

    def operate(self, node: Node, first: Form, *others: Form) -> Form | Ratio:
        if first.is_scalar or not all(map(is_small, (node, *node.args))):
            return super().operate(node, first, *others)
        solvable = is_small(node.args[0], LARGEST_DETERMINANT)
        match node.op:
            case "kron":
                left, right = entries(first), entries(others[0])
                return self._form([[a * b for a in r for b in s] for r in left for s in right])
            case "vec":
                return self._form([[value] for column in entries(first.T) for value in column])
            case "det" if solvable:
                return self._determinant(entries(first))
            case "pow" if solvable and others[0].scalar.constant in range(-8, 0):
                return self._inverse(entries(first)) ** -int(others[0].scalar.constant or 0)
        return super().operate(node, first, *others)

    def _form(self, grid: Grid) -> Form:
        return assemble([[self.scalar(value) for value in row] for row in grid])

    def _determinant(self, grid: Grid) -> Ratio:
        if not grid:
            return self.field.one
        return self.field.total(x * self._cofactor(grid, 0, j) for j, x in enumerate(grid[0]) if x)

    def _cofactor(self, grid: Grid, i: int, j: int) -> Ratio:
        minor = [row[:j] + row[j + 1 :] for row in grid[:i] + grid[i + 1 :]]
        return self._determinant(minor) * (-1 if (i + j) % 2 else 1)

    def _inverse(self, grid: Grid) -> Form:
        scale, places = reciprocal(self, self._determinant(grid)), range(len(grid))
        return self._form([[self._cofactor(grid, j, i) * scale for j in places] for i in places])
