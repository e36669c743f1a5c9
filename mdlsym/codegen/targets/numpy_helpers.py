"""The support code that is particular to NumPy and SciPy."""

from mdlsym.catalogue.coefficients import lambert_at_branch

_BRANCH_TERMS = (lambert_at_branch(k)[0] for k in reversed(range(6)))
_BRANCH_SERIES = ", ".join(map(str, _BRANCH_TERMS)).replace("/", " / ")

HELPERS = {
    "_BLOCK": "_BLOCK = 65536  # points at a time, so that the intermediates stay in the cache",
    "_real": """
def _real(x: Any) -> Any:
    array = np.asarray(x)
    if array.dtype.kind == "c":
        array = np.where(array.imag == 0, array.real, np.nan)
    return array.astype(np.float64, copy=False)[()]
""",
    "_complex": """
def _complex(x: Any) -> Any:
    return np.asarray(x, np.complex128)[()]
""",
    "_array": "_array: Any = np.asarray",
    "_quietly": """
@np.errstate(all="ignore")
def _quietly(function: Any, args: Any) -> Any:
    return function(*args)
""",
    "_in_doubles": '''
@np.errstate(all="ignore", over="raise", under="raise")
def _in_doubles(direct: Any, wide: Any, args: Any, *out: Any) -> Any:
    """Evaluate in doubles or, if an intermediate leaves their range, with wider exponents."""
    try:
        return direct(*args, *out) if wide else _quietly(direct, (*args, *out))
    except FloatingPointError:
        return _quietly(wide, args)
''',
    "_beyond": '''
def _beyond(x: Any, low: float, high: float) -> Any:
    """Mark the points outside a closed range. The extremes mostly show that there are none."""
    if x.ndim and x.size:
        if low == 0:  # as unsigned integers, negative numbers are the largest
            least = most = x.item(x.view(np.uint64).argmax())
        else:
            least = x.item(x.argmin()) if low > -np.inf else low
            most = x.item(x.argmax()) if high < np.inf else high
        if low <= least and most <= high and (least != 0 or math.copysign(1, least) > 0):
            return np.False_
    return (x < low) | (x > high)
''',
    "_subtract_from": """
def _subtract_from(total: Any, x: Any) -> Any:
    return np.subtract(total, x, x) if x.ndim else total - x
""",
    "_spread": """
def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return value if value.shape == shape else np.broadcast_to(value, shape)
""",
    "_in_blocks": '''
def _in_blocks(shape: tuple[int, ...], args: Any, alike: bool, results: int = 1) -> Any:
    """Yield parts of the result, with their arguments. Steps in place need these ``alike``."""
    args = [_spread(arg, shape) if alike and arg.ndim else arg for arg in args]
    length = max(shape) if min(shape) else 0
    axis = shape.index(length) - len(shape)
    points = _BLOCK if len(args) + results <= 3 else _BLOCK // 2  # many arrays fill the cache
    step = max(1, points * length // max(math.prod(shape), 1))
    varies = [arg.ndim >= -axis and arg.shape[axis] > 1 for arg in args]
    for start in range(0, length, step):
        part = (..., slice(start, start + step), *[slice(None)] * (-axis - 1))
        yield part, [arg[part] if cut else arg for arg, cut in zip(args, varies, strict=True)]
''',
    "_evaluate": '''
def _evaluate(
    direct: Any, wide: Any, outside: Any, kind: Any, *args: Any, alike: bool = False,
    fills: bool = False,
) -> Any:
    """Apply a function to arrays. It is NaN outside the domain."""
    shapes = [arg.shape for arg in args if arg.ndim]
    if not shapes:
        is_outside = outside and outside(*args)
        return kind(np.nan if is_outside else _in_doubles(direct, wide, args))
    result = np.empty(np.broadcast_shapes(*shapes), kind)
    for part, block in _in_blocks(result.shape, args, alike):
        out = result[part]
        out[...] = _in_doubles(direct, wide, block, *[out] * fills)
        if outside and np.count_nonzero(is_outside := outside(*block)):
            np.copyto(out, np.nan, where=is_outside)
    return result
''',
    "_evaluate_all": '''
def _evaluate_all(direct: Any, wide: Any, outside: Any, kinds: str, *args: Any) -> Any:
    """Apply a function with results of these types. They are NaN outside the domain."""
    shape = np.broadcast_shapes(*(arg.shape for arg in args))
    results = [np.empty(shape, kind) for kind in kinds]
    for part, block in _in_blocks(shape, args, False, len(kinds)) if shape else [(..., args)]:
        outs = [result[part] for result in results]
        for out, value in zip(outs, _in_doubles(direct, wide, block, outs), strict=True):
            out[...] = value
        if outside and np.count_nonzero(is_outside := outside(*block)):
            for result in results:
                np.copyto(result[part], np.nan, where=is_outside)
    return tuple(result[()] for result in results)
''',
    "_branch": '''
def _branch(condition: Any, then: Any, otherwise: Any, *args: Any, costly: bool = False) -> Any:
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
    if costly and 64 * len(rows) > mask.size:  # worth sorting the points
        (others,) = (~mask).nonzero()
        most = otherwise(*(arg.take(others) if arg.ndim else arg for arg in flat))
        result = np.empty(mask.size, np.result_type(few, most))
        result[rows], result[others] = few, most
        return result.reshape(shape)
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
    low, high = (size.item(size.argmin()), size.item(size.argmax())) if size.ndim else (size, size)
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
def _accumulate(operation: Any, unit: float, term: Any, *limits_and_args: Any) -> Any:
    """Add or multiply the terms from a first index to a last, which may differ by point."""
    first, last, *args = (arg[..., None] for arg in np.broadcast_arrays(*limits_and_args))
    counts = np.floor(last - first) + 1
    total = np.where(np.isfinite(counts[..., 0]), unit, np.nan)
    most, step = int(counts.max(initial=0, where=np.isfinite(counts))), _BLOCK // counts.size + 1
    for start in range(0, most, step):
        offsets = np.arange(start, min(start + step, most))
        live = offsets < counts
        terms = term(*(np.broadcast_to(a, live.shape)[live] for a in (first + offsets, *args)))
        table = np.full(live.shape, unit, terms.dtype)
        table[live] = terms
        total = operation(total, operation.reduce(table, axis=-1))
    return total[()]
''',
    "_scale": '''
def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    return np.ldexp(mantissa, np.fmax(np.fmin(exponent, 4000), -4000).astype(np.intc))
''',
    "_exponent": """
def _exponent(x: Any) -> Any:
    return np.frexp(x)[1]
""",
    "_from_parts": """
def _from_parts(real: Any, imaginary: Any) -> Any:
    z = np.empty(np.broadcast(real, imaginary).shape, np.complex128)
    z.real, z.imag = real, imaginary
    return z[()]
""",
    "_above": '''
def _above(z: Any) -> Any:
    """On a branch cut, a zero imaginary part counts as positive."""
    return z + 0j
''',
    "_expint": '''
def _expint(n: Any, x: Any) -> Any:
    """SciPy's function takes only whole orders, and would truncate another."""
    if np.all((n == np.floor(n)) & (n >= 0) & (n < 2**31)):
        return special.expn(n, x)
    return _quietly(_expint_real, (_real(n), x))[()]
''',
    "_hurwitz": '''
@np.errstate(all="ignore")
def _hurwitz(s: Any, a: Any) -> Any:
    """SciPy's function needs s > 1. Below that, use the formula of Euler and Maclaurin."""
    if np.all(s > 1):
        return special.zeta(s, a)
    b = a + 8.0
    total = b ** (1 - s) / (s - 1) + b**-s / 2 + sum((a + k) ** -s for k in range(8))
    term = s * b ** (-s - 1) / 2
    for k, bernoulli in enumerate(special.bernoulli(20)[2::2], 1):
        total = total + bernoulli * term
        term = term * (s + 2 * k - 1) * (s + 2 * k) / ((2 * k + 1) * (2 * k + 2)) / b / b
    return np.where(s > 1, special.zeta(s, a), total)[()]
''',
    "_kummer": '''
def _kummer(a: Any, b: Any, z: Any) -> Any:
    """SciPy's function takes time in proportion to z, long after any endless series overflows."""
    has_overflowed = (np.real(z) > 1e5) & ((np.real(a) > 0) | (a != np.round(a)))
    return special.hyp1f1(a, b, np.where(has_overflowed & np.isrealobj(z), 1e5, z))
''',
    "_marcum": '''
@np.errstate(all="ignore")
def _marcum(tail: Any, gamma_tail: Any, m: Any, a: Any, b: Any) -> Any:
    """SciPy's function fails for a tiny a, and far in the tails. There, mix gamma tails."""
    def term(k: Any, m: Any, rate: Any, level: Any) -> Any:
        weight = np.exp(special.xlogy(k, rate) - rate - special.gammaln(k + 1))
        return weight * gamma_tail(m + k, level)

    m, a, b = np.broadcast_arrays(m, np.where(abs(a) < 1e-100, 0.0, a), b)
    value = np.array(tail(b * b, 2.0 * m, a * a))
    far = (value < 1e-30) & (abs(a - b) < 40) & (a * b < 1e6)
    if far.any():
        m, a, b = m[far], a[far], b[far]
        last = a * b / 2 + 9 * np.sqrt(a * b) + 40
        value[far] = _accumulate(np.add, 0.0, term, 0 * last, last, m, a * a / 2, b * b / 2)
    return value[()]
''',
    "_beta": '''
@np.errstate(all="ignore")
def _beta(tail: Any, a: Any, b: Any, x: Any) -> Any:
    """SciPy's functions go wrong where a and b are both tiny. Only their ratio counts there."""
    factor = np.maximum(1e-40 / np.maximum(a, b), 1.0)
    return tail(a * factor, b * factor, x)
''',
    "_pick": """
def _pick(terms: Any, place: Any) -> Any:
    if not terms.shape[-1]:
        return terms.sum(-1)
    return np.take_along_axis(*_with_equal_axes(terms, place), -1)[..., 0]
""",
    "_others": '''
def _others(terms: Any, place: Any) -> Any:
    """Add the terms but one, which is 1. It is cleared meanwhile, to spare a copy."""
    if not terms.shape[-1]:
        return terms.sum(-1) - 1.0
    terms, place = _with_equal_axes(terms, place)
    largest = np.take_along_axis(terms, place, -1)
    np.put_along_axis(terms, place, 0.0, -1)
    total = terms.sum(-1)
    np.put_along_axis(terms, place, largest, -1)
    return total
''',
    "_with_equal_axes": """
def _with_equal_axes(a: Any, b: Any) -> Any:
    return a[(None,) * (b.ndim - a.ndim)], b[(None,) * (a.ndim - b.ndim)]
""",
    "_cholesky": '''
def _cholesky(matrix: Any) -> Any:
    """Return the upper factor, or NaN for a matrix that is not positive definite."""
    try:
        return np.linalg.cholesky(matrix).conj().mT
    except np.linalg.LinAlgError:
        return np.stack([*map(_cholesky, matrix)]) if matrix.ndim > 2 else matrix * np.nan
''',
    "_matrix_function": """
def _matrix_function(name: str, matrix: Any) -> Any:
    return np.vectorize(getattr(linalg, name), signature="(n,n)->(n,n)")(matrix)
""",
}
