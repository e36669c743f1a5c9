"""Print a program on arrays as Python. A matrix is a stack, with its rows and columns last."""

from collections.abc import Mapping
from typing import ClassVar

from mdlsym.codegen.kernel import Kernel
from mdlsym.codegen.targets.arrays import ArrayWriter
from mdlsym.formula.build import ONE
from mdlsym.formula.tree import Node

_ORDERS = {"1": "1", "2": "2", "inf": "np.inf", "fro": '"fro"', "nuc": '"nuc"'}


class PythonArrays(ArrayWriter):
    steps: ClassVar = {
        "whole": "int({0})",
        "index": "_range({0}, {1}, {axis})",
        "entry": "{0}[..., {1} - 1, {2} - 1]",
        "spread": "{0} + 0 * {1}",
        "append": "[*{0}, {1}]",
        "collected": "_collected({0}, {axis})",
        "at": "{0}[..., {1}]",
        "stack": "{0}[..., None]",
        "sum": "{0}.sum(-1)",
        "product": "{0}.prod(-1)",
        "finite": "np.clip({0}, -1e308, 1e308)",
        "plus": "{0} + {1}",
        "minus": "{0} - {1}",
        "scaled": "{0} * {1}",
        "hadamard": "{0} * {1}",
        "times": "_each({0}) * {1}",
        "cell": "_each({0})",
        "scalar": "{0}[..., 0, 0]",
        "first": "{0}[0]",
        "second": "{0}[1]",
        "transpose": "{0}.mT",
        "adjoint": "_conj({0}).mT",
        "re": "{0}.real",
        "im": "(-1j * {0}).real",
        "identity": "_eye({0}, {1})",
        "identity_for": "_eye({0}.shape[-2], {0}.shape[-2])",
        "zeros": "0.0 * _eye({0}, {1})",
        "ones": "1.0 + 0.0 * _eye({0}, {1})",
        "blocks": "_blocks({all})",
        "block row": "[{0}]",
        "beside": "_blocks([{0}, {1}])",
        "column": "{0}[..., {1} - 1, None]",
        "vec": "{0}.mT.reshape(*{0}.shape[:-2], -1, 1)",
        "diag": "{0} * _eye({0}.shape[-2], {0}.shape[-2])",
        "diagonal": "np.linalg.diagonal({0})[..., None]",
        "trace": "np.linalg.diagonal({0}).sum(-1)",
        "rank": "np.linalg.matrix_rank({0})",
        "pinv": "np.linalg.pinv({0})",
        "power": "np.linalg.matrix_power({0}, {1})",
        "slogdet": "np.linalg.slogdet({0})",
        "eigenvalues": "_spectrum(np.linalg.eigvalsh, {0})",
        "singular_values": "_spectrum(np.linalg.svdvals, {0})",
        "min": "np.amin({0}, -1)",
        "max": "np.amax({0}, -1)",
        "log_det_squares": "np.log1p(_array({1})[..., None] * {0} * {0}).sum(-1)",
        "log_det_values": "np.log1p({0}).sum(-1)",
        "log_det_triangle": "2.0 * np.log(abs(np.linalg.diagonal({0}))).sum(-1)",
        "power hermitian": "_spectral(lambda values__: values__ ** _array({1})[..., None], {0})",
        **{f"{op} hermitian": f"_spectral(np.{op}, {{0}})" for op in ("exp", "log", "sqrt")},
        **{f"{op} general": f'_matrix_function("{op}m", {{0}})' for op in ("exp", "log", "sqrt")},
        **{f"norm {n}": f"np.linalg.matrix_norm({{0}}, ord={code})" for n, code in _ORDERS.items()},
        **{op: f"_{op}({{0}})" for op in ("argmax", "level", "exponents", "compensated")},
        **{op: f"_{op}({{0}})" for op in ("conj", "squares")},
        **{
            op: f"_{op}({{0}}, {{1}})"
            for op in ("mark", "pick", "others", "matmul", "solve", "kron")
        },
        **{op: f"_{op}({{all}})" for op in ("cholesky", "qr", "rows", "residual", "khatri_rao")},
    }

    def results(self) -> list[str]:
        """Write the statements, and return the code for the results."""
        names, outside = self.write()
        codes = []
        for name, result in zip(names, self.program.results, strict=True):
            code = f"{'_complex' if result.is_complex else '_real'}({name})"
            code += "[..., 0]" * (result.axes == 1)
            codes.append(f"_inside({code}, {outside}, {result.axes})" if outside else code)
        return codes

    def read_arguments(self, sizes: Mapping[Node, list[tuple[str, int]]]) -> None:
        for own, declared in self.program.variables.items():
            name, shape = self.arguments[own], declared.symbol.shape
            code = f"{'_complex' if declared.field == 'complex' else '_real'}({name})"
            if shape or (declared.field != "integer" and own in self.program.parameters):
                self.lines.append(f"{name} = {f'_column({code})' if ONE in shape[1:] else code}")
        for size, axes in sizes.items():
            found = ", ".join(f"{name}.shape[{('-2:-1', '-1:')[axis]}]" for name, axis in axes)
            if size.op == "number":
                self.lines.append(f'_size("{size.value}", ({size.value},), {found})')
            else:
                name = self.arguments[size.name]
                self.lines.append(f'{name} = _size("{name}", {found})')

    def define(self, name: str, kernel: Kernel) -> None:
        self.printer.definitions.append(self.printer.guard(name, kernel))

    def assign(self, name: str, code: str) -> str:
        return f"{name} = {code}"

    def loop(self, index: str, first: str, last: str, body: list[str]) -> list[str]:
        return [f"for {index} in range({first}, {last} + 1):", *body]

    def lifted(self, code: str, axes: int, wanted: int) -> str:
        if axes >= wanted:
            return f"{code}[...{', 0' * (axes - wanted)}]" if axes > wanted else code
        return f"{code if axes else f'_array({code})'}[...{', None' * (wanted - axes)}]"

    def whole_vector(self, vector: str, depth: int) -> str | None:
        return f"{vector}[..., {'None, ' * (depth - 1)}:, 0]"

    def along_one_axis(self, code: str, depth: int) -> str:
        return f"{code}[..., {'0, ' * (depth - 1)}:]" if depth > 1 else code


ARRAY_HELPERS = {
    "_column": '''
def _column(vector: Any) -> Any:
    """Accept vectors along the last axis, or as columns."""
    return vector if vector.ndim > 1 and vector.shape[-1] == 1 else vector[..., None]
''',
    "_size": '''
def _size(name: str, *found: tuple[int, ...]) -> int:
    """Return the length that several axes share."""
    if len(set(found)) != 1 or not found[0]:
        raise ValueError(f"the arguments do not have their declared shapes, for the size {name}")
    return found[0][0]
''',
    "_kron": """
def _kron(a: Any, b: Any) -> Any:
    cells = a[..., :, None, :, None] * b[..., None, :, None, :]
    return cells.reshape(*cells.shape[:-4], a.shape[-2] * b.shape[-2], -1)
""",
    "_khatri_rao": """
def _khatri_rao(a: Any, b: Any) -> Any:
    cells = a[..., :, None, :] * b[..., None, :, :]
    return cells.reshape(*cells.shape[:-3], -1, cells.shape[-1])
""",
    "_blocks": """
def _blocks(*rows: Any) -> Any:
    stack = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    spread = [[np.broadcast_to(b, (*stack, *b.shape[-2:])) for b in row] for row in rows]
    return np.concatenate([np.concatenate(row, -1) for row in spread], -2)
""",
    "_each": '''
def _each(scalar: Any) -> Any:
    """Line scalars up with a stack of matrices."""
    return _array(scalar)[..., None, None]
''',
    "_range": """
def _range(first: int, last: int, axes: int) -> Any:
    return np.arange(first, max(last + 1, first))[(None,) * (axes - 1)]
""",
    "_collected": """
def _collected(terms: Any, axes: int) -> Any:
    shape = np.broadcast_shapes(*(_array(term).shape for term in terms))
    cells = [np.broadcast_to(_array(term), shape) for term in terms]
    row = np.stack(cells, -1) if cells else _real([])
    return row.reshape(*shape, *[1] * (axes - 1), len(cells))
""",
    "_compensated": '''
def _compensated(terms: Any) -> Any:
    """Add with twice the precision. The terms' leading bits lie on one grid, and add exactly."""
    grid = 4.0 * abs(terms).sum(-1)[..., None]
    grid = np.where(grid < 1e307, grid, 0.0)
    leading = np.where(grid > 0, (terms + grid) - grid, 0.0)
    return leading.sum(-1) + (terms - leading).sum(-1)
''',
    "_argmax": '''
def _argmax(terms: Any) -> Any:
    """Find the place of the first of the largest terms."""
    return (np.argmax(terms, -1) if terms.shape[-1] else terms.sum(-1))[..., None]
''',
    "_mark": """
def _mark(terms: Any, place: Any) -> Any:
    return np.arange(terms.shape[-1]) == place
""",
    "_level": '''
def _level(sizes: Any) -> Any:
    """Choose the power of two to take out of a sum, from the binary logarithms of its terms."""
    top = np.floor(np.amax(sizes, -1)) if sizes.shape[-1] else sizes.sum(-1)
    return np.where((abs(top) > 200) & np.isfinite(top), top, 0.0)
''',
    "_exponents": '''
def _exponents(sizes: Any) -> Any:
    """Choose a power of two to take out of each factor, so that the product stays near 1."""
    sizes = np.where(np.isfinite(sizes), sizes, 0.0)
    running = np.floor(np.cumsum(sizes - np.floor(sizes), -1))
    return np.floor(sizes) + np.diff(running, prepend=0.0 * running[..., :1])
''',
    "_eye": """
def _eye(rows: int, columns: int) -> Any:
    return _real(np.eye(rows, columns))
""",
    "_matmul": """
def _matmul(a: Any, b: Any) -> Any:
    return a @ b
""",
    "_solve": """
def _solve(a: Any, b: Any) -> Any:
    return np.linalg.solve(a, b)
""",
    "_conj": """
def _conj(a: Any) -> Any:
    return a.conj()
""",
    "_rows_at": """
def _rows_at(matrix: Any, order: Any) -> Any:
    return np.take_along_axis(matrix, order[..., None], -2)
""",
    "_qr": '''
def _qr(matrix: Any) -> Any:
    """Factorise with the largest rows first, which keeps the small ones from being lost."""
    rows, columns = matrix.shape[-2:]
    if rows < columns:
        matrix = _blocks([matrix], [0.0 * _eye(columns - rows, columns)])
    order = np.argsort(-np.amax(abs(matrix), -1), -1)
    q, r = np.linalg.qr(_rows_at(matrix, order))
    return _rows_at(q, np.argsort(order, -1))[..., :rows, :], r
''',
    "_rows": '''
def _rows(matrix: Any, block: Any, *above: Any) -> Any:
    """Take the rows that one of several stacked blocks has."""
    start = sum(other.shape[-2] for other in above)
    return matrix[..., start : start + block.shape[-2], :]
''',
    "_residual": '''
def _residual(q: Any, x: Any) -> Any:
    """Take out of x what the orthonormal columns of q span. A second pass removes the rounding."""
    for _ in range(2):
        x = x - _matmul(q, _matmul(_conj(q).mT, x))
    return x
''',
    "_spectrum": '''
def _spectrum(function: Any, matrix: Any) -> Any:
    """Find eigenvalues or singular values. A matrix that is not finite gets NaN."""
    is_finite = np.isfinite(matrix).all(-1).all(-1)[..., None]
    return np.where(is_finite, function(np.where(is_finite[..., None], matrix, 0.0)), np.nan)
''',
    "_spectral": """
def _spectral(function: Any, hermitian: Any) -> Any:
    values, vectors = np.linalg.eigh(hermitian)
    return (vectors * function(values)[..., None, :]) @ _conj(vectors).mT
""",
    "_squares": """
def _squares(matrix: Any) -> Any:
    return (matrix * _conj(matrix)).real.sum((-2, -1))
""",
    "_inside": '''
def _inside(value: Any, outside: Any, axes: int) -> Any:
    """Put NaN where the arguments lie outside the domain."""
    return np.where(_array(outside)[(..., *[None] * axes)] == 0, value, np.nan)[()]
''',
}
