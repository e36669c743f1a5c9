"""The support code that a generated NumPy module may need; it gets only the parts that it uses."""

from mdlsym.catalogue.coefficients import lambert_at_branch

_BRANCH_TERMS = (lambert_at_branch(k)[0] for k in reversed(range(6)))
_BRANCH_SERIES = ", ".join(map(str, _BRANCH_TERMS)).replace("/", " / ")

HELPERS = {
    "_BLOCK": "_BLOCK = 48000  # points at a time, so that the intermediates stay in the cache",
    "_real": "_real: Any = np.float64",
    "_complex": "_complex: Any = np.complex128",
    "_quietly": """
@np.errstate(all="ignore")
def _quietly(function: Any, args: Any) -> Any:
    return function(*args)
""",
    "_in_doubles": '''
@np.errstate(all="ignore", over="raise", under="raise")
def _in_doubles(direct: Any, wide: Any, args: Any) -> Any:
    """Evaluate in doubles or, if an intermediate leaves their range, with wider exponents."""
    try:
        return direct(*args) if wide else _quietly(direct, args)
    except FloatingPointError:
        return _quietly(wide, args)
''',
    "_spread": """
def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return value if value.shape == shape else np.broadcast_to(value, shape)
""",
    "_evaluate": '''
def _evaluate(direct: Any, wide: Any, kind: Any, *args: Any, alike: bool = False) -> Any:
    """Work through the arguments in blocks. Steps done in place need them ``alike`` in shape."""
    shapes = [arg.shape for arg in args if arg.ndim]
    if not shapes:
        return kind(_in_doubles(direct, wide, args))
    result = np.empty(np.broadcast_shapes(*shapes), kind)
    if result.size:
        args = tuple(_spread(arg, result.shape) if alike and arg.ndim else arg for arg in args)
        length = max(result.shape)
        axis = result.shape.index(length) - result.ndim
        step = max(1, _BLOCK * length // result.size)
        varies = [arg.ndim >= -axis and arg.shape[axis] > 1 for arg in args]
        for start in range(0, length, step):
            part: Any = (..., slice(start, start + step), *[slice(None)] * (-axis - 1))
            block = [arg[part] if cut else arg for arg, cut in zip(args, varies, strict=True)]
            result[part] = _in_doubles(direct, wide, block)
    return result
''',
    "_branch": '''
def _branch(condition: Any, then: Any, otherwise: Any, *args: Any) -> Any:
    """Evaluate the form that most points take, and the other where it is needed."""
    taken = np.count_nonzero(condition) if condition.ndim else int(condition)
    if taken in (0, condition.size):
        return then(*args) if taken else otherwise(*args)
    if 2 * taken > condition.size:
        condition, then, otherwise = ~condition, otherwise, then
    shape = np.broadcast(condition, *args).shape
    mask, *flat = (_spread(arg, shape).ravel() if arg.ndim else arg for arg in (condition, *args))
    (rows,) = mask.nonzero()
    few = then(*(arg.take(rows) if arg.ndim else arg for arg in flat))
    try:
        most = otherwise(*args)
    except FloatingPointError:  # perhaps only at the points that it does not serve
        stand_in = np.where(mask, mask.argmin(), np.arange(mask.size)).reshape(shape)
        most = otherwise(*(arg.take(stand_in) if arg.ndim else arg for arg in flat))
    shared = most.shape != shape or not most.flags.owndata or any(most is arg for arg in args)
    result = _spread(most, shape).astype(np.result_type(few, most), "C", copy=shared)
    result.reshape(-1)[rows] = few
    return result
''',
    "_polynomial": '''
def _polynomial(x: Any, *coefficients: float) -> Any:
    """Apply Horner's rule, in place, from the highest power down."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    return total + coefficients[-1]
''',
    "_in_range": '''
def _in_range(value: Any) -> Any:
    """Signal overflow and underflow, which SciPy's functions do not."""
    size = abs(value)
    low, high = (size.min(), size.max()) if size.ndim else (size, size)
    if not 2.3e-308 < low <= high < np.inf:
        raise FloatingPointError
    return value
''',
    "_lambertw": f'''
def _lambertw(x: Any, branch: int) -> Any:
    """Use a series beside the branch point, where SciPy's iteration does not converge."""
    gap = np.e * np.minimum(x, 0.0) + 1.0
    p = np.sqrt(2.0 * np.maximum(gap, 0.0)) * (-1.0 if branch else 1.0)
    near = _polynomial(p, {_BRANCH_SERIES})
    w = np.where(gap < 5e-6, near, special.lambertw(x, branch, 1e-11))
    return np.where((gap > -1e-15) & (abs(w.imag) < 1e-9), w.real, np.nan)[()]
''',
    "_accumulate": '''
def _accumulate(operation: Any, term: Any, *limits_and_args: Any) -> Any:
    """Add or multiply the terms from a first index to a last, which may differ by point."""
    first, last, *args = (arg[..., None] for arg in np.broadcast_arrays(*limits_and_args))
    counts = np.floor(last - first) + 1
    total = np.where(np.isfinite(counts[..., 0]), float(operation.identity), np.nan)
    most, step = int(counts.max(initial=0, where=np.isfinite(counts))), _BLOCK // counts.size + 1
    for start in range(0, most, step):
        offsets = np.arange(start, min(start + step, most))
        live = offsets < counts
        terms = term(*(np.broadcast_to(a, live.shape)[live] for a in (first + offsets, *args)))
        table = np.full(live.shape, operation.identity, terms.dtype)
        table[live] = terms
        total = operation(total, operation.reduce(table, axis=-1))
    return total[()]
''',
    "_scale": '''
def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))
''',
    "_select": """
def _select(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a[0], b[0]), np.where(condition, a[1], b[1])
""",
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
    "_each": '''
def _each(scalar: Any) -> Any:
    """Line scalars up with a stack of matrices."""
    return np.asarray(scalar)[..., None, None]
''',
    "_log_det": """
def _log_det(matrix: Any, *, real: bool) -> Any:
    sign, size = np.linalg.slogdet(matrix)
    return size + np.log(np.sign(sign.real) if real else sign)
""",
    "_log_det_plus_identity": '''
def _log_det_plus_identity(semidefinite: Any) -> Any:
    """Keep a small matrix from being lost beside the identity."""
    return np.log1p(np.maximum(np.linalg.eigvalsh(semidefinite), 0)).sum(axis=-1)
''',
    "_spectral": """
def _spectral(function: Any, hermitian: Any) -> Any:
    values, vectors = np.linalg.eigh(hermitian)
    return (vectors * function(values)[..., None, :]) @ vectors.conj().mT
""",
    "_kron": """
def _kron(a: Any, b: Any) -> Any:
    cells = a[..., :, None, :, None] * b[..., None, :, None, :]
    return cells.reshape(*cells.shape[:-4], a.shape[-2] * b.shape[-2], -1)
""",
    "_blocks": """
def _blocks(*rows: Any) -> Any:
    stack = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    return np.block([[np.broadcast_to(b, stack + b.shape[-2:]) for b in row] for row in rows])
""",
}
