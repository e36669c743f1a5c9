import pytest
import sympy as sp

from mdlsym.calculus.series import expansion
from mdlsym.errors import OutOfReach
from mdlsym.formula.symbolic import sympy_symbols, to_sympy
from mdlsym.latex import read_formula, read_scope

THRESHOLD = ("L > 1", "T > 0", r"L \log(1 + (x - 1)/L) - \log x = T")


def expand(latex, *where):
    reading = read_formula(latex, read_scope(where))
    return expansion.expand(reading.tree, reading.scope)


def is_equal(derivation, latex):
    expected = to_sympy(read_formula(latex, derivation.scope).tree, derivation.scope)
    *terms, tail = derivation.tree.args
    found = sum(to_sympy(term, derivation.scope) for term in terms)
    return tail.op == "order" and sp.simplify(found - expected) == 0


@pytest.mark.parametrize(
    ("question", "where", "answer"),
    [
        (r"\tan x + O(x^7) \quad (x \to 0)", [], "x + x^3/3 + 2 x^5/15"),
        (r"\log x + O((x-1)^3) \quad (x \to 1)", [], "x - 1 - (x-1)^2/2"),
        (r"(1+x)^a + O(x^3) \quad (x \to 0)", ["a in R"], "1 + a x + a (a-1) x^2/2"),
        (r"(1+1/n)^n + O(n^{-2}) \quad (n \to \infty)", ["n in Z", "n > 0"], "e - e/(2n)"),
        (r"x^x + O(x^2) \quad (x \to 0)", ["x > 0"], r"1 + x \log x + x^2 (\log x)^2/2"),
        (r"\sqrt{e^{2T}-1} + O(T^2) \quad (T \to 0)", ["T > 0"], r"\sqrt{2T} (1 + T/2)"),
        (r"1/\sin x + O(x^2) \quad (x \to 0)", [], "1/x + x/6"),
        (r"\sqrt{x^2+1} + O(x^{-3}) \quad (x \to -\infty)", [], "-x - 1/(2x)"),
        (
            r"\log \Gamma(x) + O(x^{-3}) \quad (x \to \infty)",
            ["x > 0"],
            r"x \log x - x - \log(x)/2 + \log(2\pi)/2 + 1/(12x)",
        ),
        (
            r"\frac{\Gamma(n+1/2)}{\sqrt{n} \Gamma(n)} + O(n^{-3}) \quad (n \to \infty)",
            ["n > 0"],
            "1 - 1/(8n) + 1/(128 n^2)",
        ),
        (
            r"Q(x) + O(e^{-x^2/2} x^{-5}) \quad (x \to \infty)",
            ["x > 0"],
            r"e^{-x^2/2} (1/x - 1/x^3) / \sqrt{2\pi}",
        ),
        (
            r"n! + O(n^n e^{-n} n^{-3/2}) \quad (n \to \infty)",
            ["n in Z", "n > 0"],
            r"\sqrt{2 \pi n} n^n e^{-n} (1 + 1/(12 n))",
        ),
        (r"\psi(x) + O(x^{-4}) \quad (x \to \infty)", ["x > 0"], r"\log x - 1/(2x) - 1/(12x^2)"),
        (r"I_1(x)/I_0(x) + O(x^{-3}) \quad (x \to \infty)", ["x > 0"], "1 - 1/(2x) - 1/(8x^2)"),
        (r"I_1(x)/I_0(x) + O(x^5) \quad (x \to 0)", ["x > 0"], "x/2 - x^3/16"),
        (
            r"\log Q(x) + O(x^{-4}) \quad (x \to \infty)",
            ["x > 0"],
            r"-x^2/2 - \log x - \log(2 \pi)/2 - 1/x^2",
        ),
        (r"e^{-x} + 1/x + O(x^{-3}) \quad (x \to \infty)", ["x > 0"], "1/x"),
    ],
)
def test_known_expansions(question, where, answer):
    assert is_equal(expand(question, *where), answer)


@pytest.mark.parametrize(
    ("question", "where", "answer"),
    [
        (r"w + O(z^5) \quad (z \to 0)", ["w e^w = z"], "z - z^2 + 3z^3/2 - 8z^4/3"),
        (r"x + O(t^3) \quad (t \to 0)", ["x > 0", "x^2 + t x = 1"], "1 - t/2 + t^2/8"),
        (r"x + O(t^2) \quad (t \to 0)", ["t > 0", "x < 0", "t x^2 + x = 1"], "-1/t - 1 + t"),
        (r"x^3 + O(t^6) \quad (t \to 0)", ["t > 0", "x^3 + x = t"], "t^3 - 3 t^5"),
        (
            r"y + O(t^3) \quad (t \to 0)",
            ["m > 0", r"y - t \sin y = m"],
            r"m + t \sin m + t^2 \sin m \cos m",
        ),
        (
            r"x + O(T^{3/2}) \quad (T \to 0)",
            ["x > 1", *THRESHOLD],
            r"1 + \sqrt{2 L T} / \sqrt{L-1} + 2 (L+1) T / (3 (L-1))",
        ),
    ],
)
def test_roots_of_implicit_equations(question, where, answer):
    assert is_equal(expand(question, *where), answer)


def test_the_bounds_choose_the_branch():
    question = r"x + O(T) \quad (T \to 0)"
    above, below = (expand(question, bound, *THRESHOLD) for bound in ("x > 1", "0 < x < 1"))
    assert (
        sp.simplify(sum(to_sympy(t, d.scope) for d in (above, below) for t in d.tree.args[:-1]))
        == 2
    )
    with pytest.raises(OutOfReach, match="single out"):
        expand(question, "x > 0", *THRESHOLD)


def test_a_divisor_becomes_a_condition():
    derivation = expand(r"1/(a + x) + O(x^2) \quad (x \to 0)", "a in R")
    a = sympy_symbols(derivation.scope)["a"]
    assert [to_sympy(c, derivation.scope) for c in derivation.conditions] == [sp.Ne(a, 0)]


@pytest.mark.parametrize(
    ("question", "where", "answer"),
    [
        (r"\lim_{x \to 0} \sin(a x)/x", ["a in R"], "a"),
        (r"\lim_{L \to \infty} (1 + u/L)^L", ["u > 0"], "exp(u)"),
        (r"\lim_{x \to 0^+} \log x", [], "-oo"),
        (r"\lim_{z \to 0} (1 - \cos z)/z^2", ["z in C"], "1/2"),
    ],
)
def test_limits(question, where, answer):
    assert str(expand(question, *where).expr) == answer


@pytest.mark.parametrize(
    ("question", "where", "cause"),
    [
        (r"|x| + O(x^2) \quad (x \to 0)", [], "sides"),
        (r"|z|^2 + O(z^3) \quad (z \to 0)", ["z in C"], "sides"),
        (r"\int_0^x e^{-t^2} dt + O(x^3) \quad (x \to 0)", [], "closed form"),
        (r"\lim_{x \to 0} 1/x", [], "sides"),
        (r"\lim_{x \to \infty} \sin x", [], "oscillation"),
        (r"\lim_{x \to \infty} x^a", ["a in R"], "no limit"),
        (r"\sin x + O(x^{500}) \quad (x \to 0)", [], "limit of"),
        (r"\sin x + O(x^k) \quad (x \to 0)", ["k > 0"], "must be a number"),
        (r"\sin x + O(x^2) \quad (x \to 0)", ["x > 1"], "no values"),
        (r"w + O(1) \quad (z \to \infty)", ["w > 0", "w e^w = z"], "root"),
    ],
)
def test_what_is_out_of_reach_says_why(question, where, cause):
    with pytest.raises(OutOfReach, match=cause):
        expand(question, *where)


@pytest.mark.parametrize(
    ("question", "where", "nonzero"),
    [
        (r"\lim_{x \to \infty} \frac{a x + 1}{a x + 2}", ["a >= 0"], ["a"]),
        (r"\lim_{x \to \infty} \frac{a x + 1}{a x + 2}", ["a > 0"], []),
        (r"\lim_{x \to \infty} \frac{a x + 1}{b x + 2}", ["a in R", "b in R"], ["b"]),
        (r"\lim_{x \to \infty} \frac{(a^2 - 2) x + 1}{(a^2 - 2) x + 2}", ["a > 0"], ["a**2 - 2"]),
        (r"\lim_{x \to \infty} \frac{(a - b) x}{(a - b) x + 2}", ["a > 0", "b > 0"], ["-a + b"]),
        (r"\lim_{x \to \infty} \frac{(a - b) x}{(a - b) x + 2}", ["b > 0", "a > b"], []),
        (r"\lim_{x \to 0} \frac{a}{a + x}", ["a in R"], ["a"]),
        (r"\lim_{x \to 0} \frac{a}{a + x}", ["a in R", r"a \neq 0"], []),
        (r"\lim_{x \to 0} \sin(a x)/x", ["a in R"], []),
        (r"\lim_{x \to \infty} \sin(a x)/x", ["a > 0"], []),
        (r"\lim_{x \to \infty} \frac{x + \sin x}{x + \cos x}", [], []),
        (r"\lim_{n \to \infty} (1 + a/n)^n", ["a in R"], []),
        (r"\frac{a x + 1}{a x + 2} + O(1/x) \quad (x \to \infty)", ["a >= 0", "x > 0"], ["a"]),
        (r"(1 + x)^a e^{b x} + O(x^2) \quad (x \to 0)", ["a in R", "b in R"], []),
    ],
)
def test_values_at_which_the_result_changes_become_conditions(question, where, nonzero):
    derivation = expand(question, *where)
    conditions = [to_sympy(condition, derivation.scope) for condition in derivation.conditions]
    assert [str(condition.lhs) for condition in conditions] == nonzero


@pytest.mark.parametrize(
    ("question", "where"),
    [
        (r"\lim_{x \to \infty} \frac{1}{1 + x (\sin x)^2}", []),
        (r"\lim_{x \to \infty} \frac{\tan x}{x}", []),
        (r"\lim_{x \to \infty} \frac{\ln(1 + \sin x)}{x}", []),
        (r"\lim_{z \to 0} \frac{\bar{z}^2}{z^2}", ["z in C"]),
        (r"\lim_{z \to 0} e^{-1/z^4}", ["z in C"]),
    ],
)
def test_a_limit_that_fails_only_along_some_paths_is_refused(question, where):
    with pytest.raises(OutOfReach):
        expand(question, *where)
