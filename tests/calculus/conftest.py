"""A plain NumPy evaluator of trees: the witness that the calculus is tested against."""

from functools import cache, reduce

import numpy as np
import pytest
from scipy import linalg, special, stats

from mdlsym.api.deriving import as_reading
from mdlsym.calculus import derive
from mdlsym.errors import InputError
from mdlsym.formula.build import sizes
from mdlsym.formula.tree import Node

CONSTANTS = {"pi": np.pi, "e": np.e, "i": 1j, "euler": np.euler_gamma}


def transposed(x):
    return np.swapaxes(x, -1, -2)


def product(a, b):
    return a * b if (1, 1) in (a.shape[-2:], b.shape[-2:]) else a @ b


def kron(a, b):
    wide = a[..., :, None, :, None] * b[..., None, :, None, :]
    return wide.reshape(*wide.shape[:-4], a.shape[-2] * b.shape[-2], -1)


def raised(base, exponent):
    if base.shape[-2:] == (1, 1):
        return base**exponent
    if (count := exponent.item().real).is_integer():
        return np.linalg.matrix_power(base, int(count))
    return linalg.fractional_matrix_power(base, count)


def diag(x):
    if x.shape[-1] == x.shape[-2]:
        return np.diagonal(x, axis1=-2, axis2=-1)[..., None]
    return x * np.eye(max(x.shape[-2:]))


def scalar(x):
    return np.asarray(x, complex)[..., None, None]


def index(x):
    return round(x.item().real)


RULES = {
    "add": lambda *terms: sum(terms),
    "mul": lambda *factors: reduce(product, factors),
    "div": np.divide,
    "pow": raised,
    "sqrt": lambda x: raised(x, scalar(0.5)),
    "exp": lambda x: np.exp(x) if x.shape[-2:] == (1, 1) else linalg.expm(x),
    "log": lambda x: np.log(x) if x.shape[-2:] == (1, 1) else linalg.logm(x),
    "rank": lambda x: scalar(np.linalg.matrix_rank(x)),
    "factorial": lambda x: special.gamma(x + 1),
    "abs": lambda x: np.abs(x) + 0j,
    "re": lambda x: x.real + 0j,
    "im": lambda x: x.imag + 0j,
    "conj": np.conj,
    "transpose": transposed,
    "adjoint": lambda x: transposed(x).conj(),
    "trace": lambda x: scalar(np.trace(x, axis1=-2, axis2=-1)),
    "det": lambda x: scalar(np.linalg.det(x)),
    "pinv": lambda x: np.linalg.pinv(x, rtol=1e-10),
    "kron": kron,
    "hadamard": np.multiply,
    "vec": lambda x: transposed(x).reshape(*x.shape[:-2], -1, 1),
    "diag": diag,
    "entry": lambda x, i, j: scalar(x[..., index(i) - 1, index(j) - 1]),
    "column": lambda x, j: x[..., index(j) - 1, None],
    "delta": lambda i, j: scalar(index(i) == index(j)),
    "gamma": special.gamma,
    "digamma": special.digamma,
    "polygamma": lambda k, x: special.polygamma(index(k), x.real) + 0j,
}
REAL_RULES = {
    "sin": np.sin,
    "cos": np.cos,
    "asin": np.arcsin,
    "atan": np.arctan,
    "erf": special.erf,
    "erfc": special.erfc,
    "Q": stats.norm.sf,
    "beta": special.beta,
    "betainc": lambda x, a, b: special.betainc(a, b, x) * special.beta(a, b),
    "uppergamma": lambda a, x: special.gammaincc(a, x) * special.gamma(a),
    "lowergamma": lambda a, x: special.gammainc(a, x) * special.gamma(a),
    "expint": lambda n, x: special.expn(index(n), x),
    "marcumq": lambda m, a, b: stats.ncx2.sf(b**2, 2 * m, a**2),
    "besselj": special.jv,
    "besseli": special.iv,
    "besselk": special.kv,
    "zeta": special.zeta,
    "hurwitz": special.zeta,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "ne": np.not_equal,
}


def value(node, point):
    """Evaluate to an array whose last two axes are rows and columns; the others are draws."""
    match node.op:
        case "number":
            return scalar(float(node.fraction))
        case "constant":
            return scalar(CONSTANTS[node.name])
        case "symbol":
            return np.asarray(point[node.name], complex) if node.shape else scalar(point[node.name])
        case "identity" | "zeros" | "ones":
            shape = tuple(index(value(size, point)) for size in sizes(node))
            return (np.eye(*shape) if node.op == "identity" else getattr(np, node.op)(shape)) + 0j
        case "sum" | "product":
            body, k, *ends = node.args
            first, last = (index(value(end, point)) for end in ends)
            terms = [value(body, point | {k.name: j}) for j in range(first, last + 1)]
            return reduce(np.add if node.op == "sum" else product, terms)
        case "cases":
            chosen = (k for k in range(0, len(node.args) - 1, 2) if value(node.args[k + 1], point))
            return value(node.args[next(chosen, -1)], point)
    args = [value(arg, point) for arg in node.args]
    if node.op in REAL_RULES:
        return REAL_RULES[node.op](*(arg.real for arg in args)) + 0j
    if node.op == "hyper":
        series = {(1, 3): special.hyp1f1, (2, 4): special.hyp2f1}[node.value, len(args)]
        return series(*(arg.real for arg in args)) + 0j
    if node.op == "eigenvalue":
        return scalar({"min": min, "max": max}[node.value](np.linalg.eigvals(args[0]).real))
    if node.op == "block":
        return np.block([args[k : k + node.value] for k in range(0, len(args), node.value)])
    if node.op == "norm":
        return scalar(np.linalg.norm(args[0], 2 if node.value == "2" else node.value, (-2, -1)))
    return RULES[node.op](*args)


def draw(scope, rng, **fixed):
    """Pick a generic point of a scope. Undeclared sizes differ, and scalars are positive."""
    point, small = dict(fixed), iter([3, 2, 4, 5, 2, 3])
    for name, variable in scope.variables.items():
        if variable.field == "integer":
            point.setdefault(name, next(small))
    for name, variable in scope.variables.items():
        if name in point:
            continue
        shape = [index(value(size, point)) for size in variable.symbol.shape]
        x = rng.normal(size=shape) if shape else rng.uniform(0.5, 2)
        if variable.field == "complex":
            x = x + 1j * rng.normal(size=shape)
        traits = variable.properties
        if "unitary" in traits:
            x = np.linalg.qr(x)[0]
        elif "positive semidefinite" in traits:
            x = x @ x.conj().T / len(x) + np.eye(len(x)) / 2
        elif traits & {"hermitian", "symmetric"}:
            x = x + (x.conj().T if "hermitian" in traits else x.T)
        point[name] = np.diag(np.diag(x)) if "diagonal" in traits else x
    return point


@pytest.fixture(scope="session")
def evaluate():
    return value


@pytest.fixture(scope="session")
def derived():
    """Derive once, by exact rules unless told otherwise, and evaluate at named values."""

    @cache
    def tree(latex, where, exact):
        reading = as_reading(latex, where.split(";") if where else [])
        try:
            result = derive(reading.tree, reading.scope)
        except InputError as error:  # cached, or shrinking would repeat the search
            return error
        return as_reading(result, ()).tree if result.exact == exact else "the wrong kind of rule"

    def at(latex, where, exact=True, **point):
        columns = {name: np.c_[x] if np.ndim(x) == 1 else x for name, x in point.items()}
        found = tree(latex, where, exact)
        assert isinstance(found, Node), found
        return value(found, columns).squeeze()

    return at


@pytest.fixture(scope="session")
def generic_point():
    return draw
