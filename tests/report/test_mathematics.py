"""LaTeX as MathML, and on one line."""

from xml.etree.ElementTree import fromstring

import pytest

from mdlsym.report.mathml import LONGEST, breakable, typeset
from mdlsym.report.plain import plain


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\sqrt{x^{2}} \neq -x", "√(x²) ≠ −x"),
        (r"\frac{a + b}{c d}", "(a + b)/(c d)"),
        (r"\frac{a}{n (b - c)}", "a/(n(b − c))"),
        (r"\frac{1}{n} S", "(1/n) S"),
        (r"\frac{\frac{a}{b}}{c} + \frac{a}{\frac{b}{c}}", "(a/b)/c + a/(b/c)"),
        (r"\frac{a}{b}^{2} - {x^{2}}^{3}", "(a/b)² − (x²)³"),
        (r"\mathfrak {I}{C} + \varGamma", "ℑ C + Γ"),
        (r"w := v", "w ≔ v"),
        (r"e^{a + b} c", "e^(a+b) c"),
        (r"x_{i + 1}^{(i)}", "x_(i+1)⁽ⁱ⁾"),
        (r"\operatorname{tr}(A^{H} B^{-1})", "tr(Aᴴ B⁻¹)"),
        (r"\sum_{k=1}^{n} \frac{1}{k}", "∑_(k=1)ⁿ 1/k"),
        (r"\sqrt[3]{x + 1}", "(x + 1)^(1/3)"),
        (r"\binom{n + 1}{k}", "((n + 1) choose k)"),
        (r"|x - y| \leq \|A\|_{F}", "|x − y| ≤ ‖A‖_F"),
        (r"\overline{a b} + \hat{x}", "bar(a b) + x̂"),
        (r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}", "[1, 2; 3, 4]"),
        (r"a &= b \nonumber \\ &= \bigg{(} c \bigg{)}", "a = b = (c)"),
        (r"a &= b \\ c &= d", "a = b ; c = d"),
        (r"&= b \\ &= c", "= b = c"),
    ],
)
def test_a_line_keeps_the_meaning(latex, text):
    assert plain(latex) == text


@pytest.mark.parametrize("latex", [r"\mine{x} = 1", r"\frac{1}{", r"\widetilde{a b}", "x^1^2"])
def test_what_has_no_faithful_line_stays_latex(latex):
    assert plain(latex) == latex


@pytest.mark.parametrize(
    "latex",
    [
        r"\href{page.html}{x}",
        r"\newcommand{\a}{\a\a}\a",
        r"\sqrt{" * 2000 + "x" + "}" * 2000,
        r"\left(" * 1500 + "x" + r"\right)" * 1500,
        "{" * 9000 + "x" + "}" * 9000,
        "(" * 19000,
        "x + " * LONGEST,
        "\ud800",
    ],
    ids=["link", "loop", "roots", "brackets", "groups", "unclosed", "long", "surrogate"],
)
def test_refuses_to_typeset(latex):
    assert typeset(latex) is None


def test_text_in_a_formula_is_escaped():
    markup = breakable(typeset(r"\text{<b>\&lt;} \operatorname{<i>}"))
    math = fromstring(markup)
    assert not {"b", "i"} & {element.tag for element in math.iter()}
    assert "<b>&lt;" in "".join(math.itertext())


def test_a_formula_is_cut_before_its_outer_signs_alone():
    pieces = fromstring(f"<p>{breakable(typeset(r'a = -b + f(c - d) - x^{1 + y}'))}</p>")
    texts = ["".join(piece.itertext()) for piece in pieces]
    assert texts == ["a", "=−b", "+f(c−d)", "−x1+y"]
