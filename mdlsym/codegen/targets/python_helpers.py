"""The support code that any generated Python may need; it gets only the parts that it uses."""

HELPERS = {
    "_polynomial": '''
def _polynomial(x: Any, *coefficients: float) -> Any:
    """Apply Horner's rule, from the highest power down."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total = (total + coefficient) * x
    return total + coefficients[-1]
''',
    "_select": """
def _select(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a[0], b[0]), np.where(condition, a[1], b[1])
""",
    "_expint_real": '''
def _expint_real(n: Any, x: Any) -> Any:
    """E_n(x) of a real order: a continued fraction, and below x = 1 the integral up to 1."""
    y, small = np.maximum(x, _real(1.0)), np.minimum(x, _real(1.0))
    tail, head, weight, depth = 0.0 * y, 0.0, 1.0, -np.log(small)
    for k in range(110, 0, -1):
        tail = k * (n + (k - 1)) / (y + n + 2 * k - tail)
    for k in range(22):
        gap = abs(k + 1 - n)
        span = np.where(gap == 0, depth, -np.expm1(-gap * depth) / gap)
        head = head + weight * span * small ** np.minimum(n - 1, _real(k))
        weight /= -(k + 1)
    value = np.where(x == 0, 1 / (n - 1), small ** (n - 1) * np.exp(-y) / (y + n - tail) + head)
    by_gamma = np.exp(special.gammaln(1 - n) + (n - 1) * np.log(x)) * special.gammaincc(1 - n, x)
    return np.where((n < 0) & (x < 2 - 2 * n) | (n <= 1) & (x == 0), by_gamma, value)
''',
}
