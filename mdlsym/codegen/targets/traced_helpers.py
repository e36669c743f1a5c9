"""The support code that is particular to JAX and PyTorch."""

_COMMON = {
    "_moderate": '''
def _moderate(x: Any, limit: float) -> Any:
    """Give up on doubles, with NaN, where a later step might overflow or underflow."""
    return np.where((abs(x) < limit) & (abs(x) > 1 / limit), x, np.nan)
''',
    "_unless_lost": """
def _unless_lost(*compared_and_value: Any) -> Any:
    *compared, value = compared_and_value
    return np.where(np.isnan(sum(compared)), np.nan, value)
""",
    "_branch": '''
def _branch(condition: Any, then: Any, otherwise: Any, *args: Any) -> Any:
    """Evaluate both forms. No derivative passes through the form that a point does not take."""
    taken = then(*(np.where(condition, arg, _constant(arg)) for arg in args))
    other = otherwise(*(np.where(condition, _constant(arg), arg) for arg in args))
    return np.where(condition, taken, other)
''',
    "_scale": '''
def _scale(mantissa: Any, exponent: Any) -> Any:
    """Multiply by a power of two. A wide number is such a pair, so it cannot overflow."""
    exponent = np.clip(exponent, -2044.0, 2044.0)
    half = np.floor(exponent / 2)
    return _times_power_of_two(_times_power_of_two(mantissa, half), exponent - half)
''',
    "_pick": """
def _pick(terms: Any, place: Any) -> Any:
    return np.where(_mark(terms, place), terms, 0.0).sum(-1)
""",
    "_others": '''
def _others(terms: Any, place: Any) -> Any:
    """Add the terms but one, which is 1."""
    return np.where(_mark(terms, place), 0.0, terms).sum(-1) - (0.0 if terms.shape[-1] else 1.0)
''',
    "_above": '''
def _above(z: Any) -> Any:
    """On a branch cut, a zero imaginary part counts as positive."""
    z = _complex(z)
    return _from_parts(z.real, np.where(z.imag == 0, abs(z.imag), z.imag))
''',
    "_expint": """
def _expint(n: Any, x: Any) -> Any:
    return _expint_real(n, x)
""",
    "_ei": """
def _ei(x: Any) -> Any:
    k = _real(np.arange(1, 151))
    near = 0.5772156649015329 + np.log(x) + (np.cumprod(x[..., None] / k, -1) / k).sum(-1)
    far = np.exp(x / 2) / x * (1 + np.cumprod(k[:40] / x[..., None], -1).sum(-1)) * np.exp(x / 2)
    return np.where(x < 0, -_expint_real(_real(1.0), -x), np.where(x < 45, near, far))
""",
    "_erfcinv": """
def _erfcinv(p: Any) -> Any:
    return special.ndtri(p / 2) * -0.7071067811865476
""",
    "_zeta": '''
def _zeta(s: Any, a: Any) -> Any:
    """The library's function is NaN for a huge s, where only the first term counts."""
    return np.where(s > 1e4, a**-s, special.zeta(np.where(s > 1e4, 2.0, s), a))
''',
    "_polygamma": """
def _polygamma(n: Any, x: Any) -> Any:
    size = np.exp(special.gammaln(n + 1)) * special.zeta(n + 1, x)
    return np.where(n == 0, special.digamma(x), np.where(n % 2 == 1, size, -size))
""",
    "_no_derivative": '''
def _no_derivative(is_limit: Any, *args: Any) -> Any:
    """Give 0, whose derivative is NaN at a limit, which says nothing of the slope beside it."""
    zeros = (np.where(is_limit, np.nan_to_num(arg - _constant(arg)), 0.0) for arg in args)
    return sum(abs(zero) ** 0.5 for zero in zeros)
''',
    "_spectral": '''
def _spectral(function: Any, hermitian: Any) -> Any:
    """Apply a function, with a first derivative that is right at equal eigenvalues too."""
    values, vectors = np.linalg.eigh(_constant(hermitian))
    change = _conj(vectors).mT @ (hermitian - _constant(hermitian)) @ vectors
    own, step = function(values), 1e-30 * abs(values) + 1e-300
    tangent = _constant(function(values + 1j * step).imag / step)
    gap = values[..., :, None] - values[..., None, :]
    chord = _constant(own[..., :, None] - own[..., None, :]) / gap
    is_close = abs(gap) <= 1e-5 * abs(values[..., None])
    slope = np.where(is_close, (tangent[..., :, None] + tangent[..., None, :]) / 2, chord)
    higher = abs(change) ** 1.5  # is 0, and makes higher derivatives NaN rather than wrong
    inner = own[..., None] * _eye(*gap.shape[-2:]) + slope * (change + _conj(change).mT) / 2
    return _matmul(_matmul(vectors, inner + higher), _conj(vectors).mT)
''',
    "_in_doubles": '''
def _in_doubles(direct: Any, wide: Any, outside: Any, limit: float, *args: Any) -> Any:
    """Evaluate in doubles, and with wider exponents where an intermediate may leave their range."""
    filler = _real(np.zeros(np.broadcast_shapes(*(arg.shape for arg in args))))
    is_inside = ~outside(*args) if outside else filler == 0
    values = tuple(value + filler for value in direct(*args))
    if wide:
        checked = (np.where(arg == 0, arg, _moderate(arg, limit)) for arg in args)
        values = _redone(np.isnan(sum(values) + sum(checked)) & is_inside, wide, args, values)
    return tuple(np.where(is_inside, value, np.nan) for value in values)
''',
}

JAX_HELPERS = _COMMON | {
    "_array": """
def _array(x: Any) -> Any:
    if not jax.config.jax_enable_x64:
        raise RuntimeError('this code needs doubles: jax.config.update("jax_enable_x64", True)')
    return jnp.asarray(x)
""",
    "_real": """
def _real(x: Any) -> Any:
    x = _array(x)
    x = jnp.where(x.imag == 0, x.real, jnp.nan) if jnp.iscomplexobj(x) else x
    return x.astype(jnp.float64)
""",
    "_complex": """
def _complex(x: Any) -> Any:
    return _array(x).astype(jnp.complex128)
""",
    "_constant": """
def _constant(x: Any) -> Any:
    return jax.lax.stop_gradient(x)
""",
    "_from_parts": """
def _from_parts(real: Any, imaginary: Any) -> Any:
    return jax.lax.complex(*jnp.broadcast_arrays(real, imaginary))
""",
    "_exponent": """
def _exponent(x: Any) -> Any:
    bits = jax.lax.bitcast_convert_type(_constant(x), jnp.int64)
    return jnp.clip((bits >> 52) & 2047, 1, 2046) - 1022.0
""",
    "_times_power_of_two": """
def _times_power_of_two(x: Any, k: Any) -> Any:
    return x * jax.lax.bitcast_convert_type((k.astype(jnp.int64) + 1023) << 52, jnp.float64)
""",
    "_erfcx": '''
def _erfcx(x: Any) -> Any:
    """JAX's function underflows on the way, near 26.6."""
    tail = _polynomial(1 / (x * x), 162.421875, -29.53125, 6.5625, -1.875, 0.75, -0.5, 1.0)
    return jnp.where(x > 26, 0.5641895835477563 * tail / x, special.erfcx(x))
''',
    "_erfinv": """
def _erfinv(x: Any) -> Any:
    return jnp.where(abs(x) < 0.5, special.erfinv(x), jnp.sign(x) * _erfcinv(1 - abs(x)))
""",
    "_unfused": '''
@partial(jax.jit, static_argnums=0)
def _unfused(function: Any, *args: Any) -> Any:
    """Keep XLA from fusing across a step. Its time to compile a long chain would explode."""
    def never(*args: Any) -> Any:
        return jax.tree.map(jnp.zeros_like, function(*args))

    return jax.lax.cond(jax.lax.optimization_barrier(jnp.array(True)), function, never, *args)
''',
    "_redone": """
def _redone(is_lost: Any, wide: Any, args: Any, values: Any) -> Any:
    def redo() -> Any:
        pairs = zip(wide(*args), values, strict=True)
        return tuple(jnp.where(is_lost, new, old).astype(old.dtype) for new, old in pairs)

    return jax.lax.cond(is_lost.any(), redo, lambda: values)
""",
    "_evaluate": """
@partial(jax.jit, static_argnums=(0, 1, 2, 3))
def _evaluate(*functions_and_args: Any) -> Any:
    return _in_doubles(*functions_and_args)
""",
    "_accumulate": '''
def _accumulate(operation: Any, unit: float, term: Any, first: Any, last: Any, *args: Any) -> Any:
    """Add or multiply the terms from a first index to a last, which may differ by point."""
    counts = jnp.where(jnp.isfinite(last - first), jnp.floor(last - first) + 1, 0.0)
    one = jax.eval_shape(term, first + counts, *args)

    def include(k: Any, total: Any) -> Any:
        return operation(total, jnp.where(k < counts, term(first + k, *args), unit))

    most = counts.max(initial=0).astype(jnp.int64)
    total = jax.lax.fori_loop(0, most, include, jnp.full(one.shape, unit, one.dtype))
    return jnp.where(jnp.isfinite(last - first), total, jnp.nan)
''',
    "_differentiable": '''
def _differentiable(values: Any, slopes: Any, *args: Any) -> Any:
    """Apply a function whose derivatives, by each real and imaginary part, are given."""
    function = jax.custom_jvp(values)

    def differentiate(args: Any, changes: Any) -> Any:
        results = function(*args)
        totals = [jnp.zeros_like(result) for result in results]
        for change, own in zip(changes, slopes, strict=True):
            if not isinstance(change, jax.custom_derivatives.SymbolicZero):
                for part, slope in zip((jnp.real, jnp.imag), own, strict=False):
                    pairs = zip(totals, slope(*args), strict=True)
                    totals = [total + rate * part(change) for total, rate in pairs]
        return results, tuple(totals)

    function.defjvp(differentiate, symbolic_zeros=True)
    return function(*args)
''',
    "_cholesky": """
def _cholesky(matrix: Any) -> Any:
    return jnp.linalg.cholesky(matrix).conj().mT
""",
    "_matrix_function": """
def _matrix_function(name: str, matrix: Any) -> Any:
    return jnp.vectorize(getattr(linalg, name), signature="(n,n)->(n,n)")(matrix)
""",
}

TORCH_HELPERS = _COMMON | {
    "_array": """
def _array(x: Any) -> Any:
    tensor = torch.as_tensor(x)
    return torch.as_tensor(x, dtype=torch.complex128 if tensor.is_complex() else torch.float64)
""",
    "_real": """
def _real(x: Any) -> Any:
    x = _array(x)
    return torch.where(x.imag == 0, x.real, torch.nan) if x.is_complex() else x
""",
    "_complex": """
def _complex(x: Any) -> Any:
    return torch.as_tensor(x, dtype=torch.complex128)
""",
    "_constant": """
def _constant(x: Any) -> Any:
    return x.detach()
""",
    "_from_parts": """
def _from_parts(real: Any, imaginary: Any) -> Any:
    return torch.complex(*torch.broadcast_tensors(real, imaginary))
""",
    "_exponent": """
def _exponent(x: Any) -> Any:
    return torch.frexp(x.detach())[1].double()
""",
    "_times_power_of_two": """
def _times_power_of_two(x: Any, k: Any) -> Any:
    return x * torch.exp2(k.detach())
""",
    "_sign": '''
def _sign(x: Any) -> Any:
    """PyTorch's function turns NaN into 0, and so would hide that doubles were given up."""
    return torch.where(x.isnan(), x, torch.sign(x))
''',
    "_gamma": """
def _gamma(x: Any) -> Any:
    size = torch.lgamma(x).exp()
    return torch.where((x < 0) & (torch.floor(x) % 2 == 1), -size, size)
""",
    "_Largest": '''
class _Largest(torch.autograd.Function):
    """The largest entry, over the batches of vmap too, so that it may steer Python."""

    @staticmethod
    def forward(x: Any) -> Any:
        return x.max() if x.numel() else x.sum()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(info: Any, in_dims: Any, x: Any) -> Any:
        return _Largest.apply(x), None
''',
    "_redone": """
def _redone(is_lost: Any, wide: Any, args: Any, values: Any) -> Any:
    if not _Largest.apply(is_lost):
        return values
    return [torch.where(is_lost, new, old) for new, old in zip(wide(*args), values, strict=True)]
""",
    "_evaluate": """
def _evaluate(*functions_and_args: Any) -> Any:
    return _in_doubles(*functions_and_args)
""",
    "_accumulate": '''
def _accumulate(operation: Any, unit: float, term: Any, first: Any, last: Any, *args: Any) -> Any:
    """Add or multiply the terms from a first index to a last, which may differ by point."""
    counts = torch.where(torch.isfinite(last - first), torch.floor(last - first) + 1, 0.0)
    total = torch.where(torch.isfinite(last - first), _real(unit), torch.nan)
    for k in range(int(_Largest.apply(counts.detach()))):
        total = operation(total, torch.where(k < counts, term(first + k, *args), unit))
    return total
''',
    "_Differentiable": '''
class _Differentiable(torch.autograd.Function):
    """A function whose derivatives, by each real and imaginary part, are given."""

    generate_vmap_rule = True

    @staticmethod
    def forward(values: Any, slopes: Any, *args: Any) -> Any:
        return values(*args)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.slopes, ctx.count = inputs[1], len(output)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs[2:], *output)
        ctx.save_for_forward(*inputs[2:], *output)

    @staticmethod
    def backward(ctx: Any, *weights: Any) -> Any:
        args, gradients = ctx.saved_tensors[: -ctx.count], [None, None]
        for k, arg in enumerate(args):
            parts, own = [], ctx.slopes(k) * ctx.needs_input_grad[k + 2]
            for unit, slope in zip((1, 1j), own, strict=False):
                pairs = zip(weights, slope(*args), strict=True)
                parts += [unit * (w.conj() * s).real for w, s in pairs if w is not None]
            gradients.append(sum(parts).sum_to_size(arg.shape).to(arg.dtype) if parts else None)
        return tuple(gradients)

    @staticmethod
    def jvp(ctx: Any, *changes: Any) -> Any:
        args, results = ctx.saved_tensors[: -ctx.count], ctx.saved_tensors[-ctx.count :]
        totals = [torch.zeros_like(result) for result in results]
        for k, change in enumerate(changes[2:]):
            own = ctx.slopes(k) * (change is not None)
            for part, slope in zip((torch.real, torch.imag), own, strict=False):
                totals = [t + s * part(change) for t, s in zip(totals, slope(*args), strict=True)]
        return tuple(totals)
''',
    "_differentiable": """
@torch.compiler.disable
def _differentiable(values: Any, slopes: Any, *args: Any) -> Any:
    return _Differentiable.apply(values, lambda k: slopes[k], *args)
""",
    "_alike": """
def _alike(a: Any, b: Any) -> Any:
    kind, stack = torch.result_type(a, b), torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return (x.to(kind).expand(*stack, *x.shape[-2:]) for x in (a, b))
""",
    "_matmul": """
def _matmul(a: Any, b: Any) -> Any:
    return a.to(torch.result_type(a, b)) @ b.to(torch.result_type(a, b))
""",
    "_solve": """
def _solve(a: Any, b: Any) -> Any:
    return torch.linalg.solve_ex(*_alike(a, b))[0]
""",
    "_conj": """
def _conj(a: Any) -> Any:
    return a.conj().resolve_conj()
""",
    "_rows_at": """
def _rows_at(matrix: Any, order: Any) -> Any:
    return matrix.gather(-2, order[..., None].expand(matrix.shape))
""",
    "_cholesky": """
def _cholesky(matrix: Any) -> Any:
    factor, failure = torch.linalg.cholesky_ex(matrix, upper=True)
    return torch.where(failure[..., None, None] == 0, factor, torch.nan)
""",
    "_matrix_function": """
def _matrix_function(name: str, matrix: Any) -> Any:
    return torch.linalg.matrix_exp(matrix)
""",
}
