"""The support code that a MATLAB file may need; it gets only the parts that it uses."""

HELPERS = {
    "moderate": """
function x = moderate(x, limit)
    % Give up on doubles where a later step might overflow or underflow.
    if ~all(abs(x) < limit & abs(x) > 1 / limit)
        error('out of the range in which doubles are safe');
    end
end
""",
    "real_or_nan": """
function x = real_or_nan(x)
    % A complex root or logarithm of a real number could pass a test that NaN fails.
    if ~isreal(x)
        x = NaN;
    end
end
""",
    "scale": """
function value = scale(x, k)
    % Multiply by 2^k. A wide number is such a pair [x, k], so it cannot overflow.
    k = max(min(k, 3000), -3000);
    third = floor(k / 3);
    value = x * 2^third * 2^third * 2^(k - 2 * third);
end
""",
    "erfc_inverse": """
function x = erfc_inverse(p)
    % Octave's erfcinv loses digits in the tails, which a Newton step restores.
    x = erfcinv(p);
    tail = min(p, 2 - p);
    if tail > 0 && tail < 0.5
        scaled = erfcx(abs(x));
        x = x + sign(x) * sqrt(pi) / 2 * scaled * (log(scaled) - x * x - log(tail));
    end
end
""",
    "wide_part": """
function value = wide_part(a, k)
    value = a(k);
end
""",
    "binary_exponent": """
function k = binary_exponent(x)
    [~, k] = log2(x);
end
""",
    "digamma": """
function value = digamma(x)
    % MATLAB's psi refuses a negative argument, and Octave's is slow for a large one.
    if x < 0
        value = digamma(1 - x) - pi / tan(pi * (x - round(x)));
    elseif x < 1000
        value = psi(x);
    else
        value = log(x) - 0.5 / x - (1 - 0.1 / x^2) / (12 * x^2);
    end
end
""",
    "polygamma": """
function value = polygamma(n, x)
    if n == 0
        value = digamma(x);
    elseif ~(x >= 0 && n <= 100)
        value = NaN;
    elseif x < 1e-20
        value = -(-1)^n * gamma(n + 1) * x^(-n - 1);
    elseif x < 1e4 * n
        value = psi(n, x);
    else
        value = -(-1)^n * gamma(n) * x^-n * (1 + n / (2 * x) + n * (n + 1) / (12 * x^2));
    end
end
""",
    "gamma_tail": """
function value = gamma_tail(x, a, side)
    % For a small whole a, Octave's gammainc takes the lower tail from the upper one.
    value = gammainc(x, a, side);
    if strcmp(side, 'lower')
        for k = find(a == floor(a) & a < 20 & x < a)
            terms = cumprod(x ./ (a(k) + (1:70)));
            value(k) = x^a(k) * exp(-x) / gamma(a(k) + 1) * (1 + sum(terms));
        end
    end
end
""",
    "beta_tail": """
function value = beta_tail(x, a, b, side)
    % Octave's betainc overflows for a tiny a or b. A tail is then linear in the far parameter.
    given = [a, b] * max(1e-40 / max(a, b), 1);
    used = max(given, 1e-150);
    value = betainc(x, used(1), used(2), side);
    if x > 0 && x < 1
        far = 1 + strcmp(side, 'lower');
        value = value * (given(far) / used(far));
    end
end
""",
    "expint_n": """
function value = expint_n(n, x)
    % E_n(x) of a real order: a continued fraction, and below x = 1 the integral up to 1.
    if x == 0
        value = 1 / max(n - 1, 0);
    elseif n < 0 && x < 2 - 2 * n
        value = exp(gammaln(1 - n) + (n - 1) * log(x)) * gammainc(x, 1 - n, 'upper');
    else
        y = max(x, 1);
        tail = 0;
        for k = 110:-1:1
            tail = k * (n + (k - 1)) / (y + n + 2 * k - tail);
        end
        value = exp(-y) / (y + n - tail);
        if x < 1
            k = 0:21;
            gap = abs(k + 1 - n);
            span = -expm1(gap * log(x)) ./ gap;
            span(gap == 0) = -log(x);
            head = sum((-1) .^ k ./ gamma(k + 1) .* span .* x .^ min(n - 1, k));
            value = x^(n - 1) * value + head;
        end
    end
end
""",
    "exponential_integral": """
function value = exponential_integral(x)
    if x < 0
        value = -expint_n(1, -x);
    elseif x < 45
        k = 1:150;
        value = 0.5772156649015329 + log(x) + sum(cumprod(x ./ k) ./ k);
    else
        value = exp(x / 2) / x * (1 + sum(cumprod((1:40) / x))) * exp(x / 2);
    end
end
""",
    "marcum": """
function value = marcum(m, a, b, side)
    % Gamma tails with Poisson weights.
    rate = a^2 / 2;
    peak = max(rate, a * b / 2);
    if ~(peak < 1e7)
        value = NaN;
        return;
    end
    k = 0:ceil(peak + 12 * sqrt(peak) + 40);
    centre = floor(rate);
    weights = [fliplr(cumprod((centre:-1:1) / rate)), 1, cumprod(rate ./ k(centre + 2:end))];
    value = sum(weights .* gamma_tail(b^2 / 2, m + k, side)) / sum(weights);
end
""",
    "along": """
function value = along(terms, depth)
    value = reshape(terms, [ones(1, depth - 1), numel(terms), 1]);
end
""",
    "entry": """
function value = entry(matrix, i, j)
    k = i + (j - 1) * size(matrix, 1);
    value = reshape(matrix(k), size(k));
end
""",
    "common_size": """
function n = common_size(name, found)
    n = found(1);
    if any(found ~= n)
        error('the arguments do not have their declared shapes, for the size %s', name);
    end
end
""",
    "compensated": """
function value = compensated(terms, depth)
    % Add with twice the precision. The terms' leading bits lie on one grid, and add exactly.
    unit = 4 * sum(abs(terms), depth);
    leading = (terms + unit) - unit;
    leading(~isfinite(leading)) = 0;
    value = sum(leading, depth) + sum(terms - leading, depth);
end
""",
    "first_largest": """
function mark = first_largest(terms, depth)
    mark = terms == max(terms, [], depth);
    mark = mark & cumsum(mark, depth) == 1;
end
""",
    "marked_sum": """
function value = marked_sum(terms, mark, depth)
    terms = terms + zeros(size(mark));
    terms(~mark & true(size(terms))) = 0;
    value = sum(terms, depth);
end
""",
    "level": """
function top = level(sizes, depth)
    % The power of two to take out of a sum, from the binary logarithms of its terms.
    top = floor(max(cat(depth, sizes, sum(zeros(size(sizes)), depth) - Inf), [], depth));
    top(~(abs(top) > 200 & isfinite(top))) = 0;
end
""",
    "exponents": """
function value = exponents(sizes, depth)
    % A power of two to take out of each factor, so that the product stays near 1.
    sizes(~isfinite(sizes)) = 0;
    running = floor(cumsum(sizes - floor(sizes), depth));
    value = floor(sizes) + diff(cat(depth, sum(0 * sizes, depth), running), 1, depth);
end
""",
    "sorted_qr": """
function factors = sorted_qr(matrix)
    % The largest rows go first, which keeps the small ones from being lost.
    [m, n] = size(matrix);
    matrix = [matrix; zeros(max(n - m, 0), n)];
    [~, order] = sort(-max(abs(matrix), [], 2));
    [q, r] = qr(matrix(order, :), 0);
    q(order, :) = q;
    factors = {q(1:m, :), r};
end
""",
    "khatri_rao": """
function value = khatri_rao(a, b)
    n = size(a, 2);
    value = reshape(reshape(a, [], 1, n) .* reshape(b, 1, [], n), [], n);
end
""",
    "block_rows": """
function value = block_rows(matrix, block, varargin)
    start = sum(cellfun(@(other) size(other, 1), varargin));
    value = matrix(start + (1:size(block, 1)), :);
end
""",
    "residual": """
function x = residual(q, x)
    % Take out of x what the orthonormal columns of q span. A second pass removes the rounding.
    x = x - q * (q' * x);
    x = x - q * (q' * x);
end
""",
    "upper_root": """
function value = upper_root(matrix)
    [value, failure] = chol((matrix + matrix') / 2);
    if failure
        value = NaN(size(matrix));
    end
end
""",
    "signed_log_det": """
function parts = signed_log_det(matrix)
    [~, upper_part, order] = lu(matrix);
    pivots = diag(upper_part);
    parts = {det(order) * prod(sign(pivots)), sum(log(abs(pivots)))};
end
""",
    "spectrum": """
function values = spectrum(decompose, matrix)
    values = NaN(min(size(matrix)), 1);
    if all(isfinite(matrix(:)))
        values = decompose(matrix);
    end
end
""",
    "spectral": """
function value = spectral(transform, matrix)
    [vectors, values] = eig((matrix + matrix') / 2);
    value = vectors * diag(transform(diag(values))) * vectors';
end
""",
}
