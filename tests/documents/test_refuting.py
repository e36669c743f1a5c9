"""When a counterexample refutes an equation of a document, and when it may not."""

import pytest

SHAPES = r"Let $\mathbf{A} \in \mathbb{C}^{n \times n}$"
SQUARE = r"\[ \mathbf{A}^2 = \mathbf{A} \]"


@pytest.mark.parametrize(
    "text",
    [
        r"For all $a > 0$ we have \[ a^2 \ge a. \]",
        r"\[ a^2 \ge a \quad \text{for all } a > 0 \]",
        r"\[ \int_0^1 t\,dt = 1 \]",
        r"Recall that $e^0 = 0$. \[ y = 1 \]",
    ],
)
def test_what_the_text_asserts_outright_is_refuted(judge, text):
    assert judge(text)[0].status == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        f"{SHAPES} be a projection. Then {SQUARE}",
        f"{SHAPES}. Suppose that {SQUARE}",
        f"{SHAPES}. Then {SQUARE} for a projection.",
        f"{SHAPES}, {SQUARE} Then {SQUARE}",
        SQUARE,
        r"\[ x^2 = 2, \quad x > 0 \]",
        r"This would give the contradiction \[ 0 = 1 \]",
        r"\[ \int_0^1 Q(f)\,df = 1 \]",
        r"In bits, \[ \log 8 = 3 \]",
        r"The projection satisfies \[ \pi \circ \pi = \pi \]",
        r"For $x > 0$ and $x \le 0$ we have \[ |x| = x \]",
        r"\[ x^2 \ge 1 \quad \pmod{n} \]",
    ],
)
def test_what_may_be_a_condition_or_a_convention_is_no_finding(judge, text):
    assert not any(verdict.is_finding for verdict in judge(text))


@pytest.mark.parametrize(
    ("text", "is_refuted"),
    [
        (r"The threshold solves \[ e^{-x} = y \]", False),
        (r"We assume that \[ x \le y \] Hence \[ x^2 \le y^2 \]", False),
        (r"We assume that \[ x \le y \] A standard bound is \[ \ln x \ge x \]", True),
        (r"When $y = 1$, \[ x y = x \]", False),
        (r"If $y > 1$, then \[ x y = x \]", True),
        (r"\[ x + y = 2\sqrt{x y} \] if and only if $x = y$.", False),
        (r"\[ y = x^2 \] We get \[ \sqrt{y} = x \]", False),
        ("\\[ y = x^2 \\]\n% where: y > 0\n\\[ \\sqrt{y} = x \\]", True),
        (r"The logarithm satisfies \[ \ln(x + y) = \ln x + \ln y \]", True),
        (r"\[ Q(x) = e^{-x} \]", True),
        (r"\[ g = 2x \] Later \[ g = 3x \]", False),
    ],
)
def test_a_condition_on_declared_symbols_is_no_claim(judge, text, is_refuted):
    assert (judge(f"% where: x, y > 0\n{text}")[-1].status == "refuted") == is_refuted


def test_a_comment_holds_until_its_symbol_is_declared_again(judge):
    claim = "\\[ \\sqrt{x^2} = x \\]\n"
    verdicts = judge(f"% where: x > 0\n{claim}% where: x < 0\n{claim}")
    assert [verdict.status for verdict in verdicts] == ["proved", "refuted"]


def test_the_sentence_narrows_what_the_user_declared(judge):
    assert judge(r"\[ \sqrt{x^2} = x \] for $x > 0$.", where=["x in R"])[0].status == "proved"


def test_definitions_are_used_later(judge):
    text = r"Define \[ f(u) = u^2 \] and \[ S_n \triangleq \sum_{k=1}^n k \] Then \[ %s \]"
    where = ["x > 0", "n in N"]
    assert judge(text % "f(S_n) = n^2 (n+1)^2 / 4", where=where)[-1].status in (
        "proved",
        "supported",
    )
    assert judge(text % "f(S_n) = n^2 (n+1)^2 / 2", where=where)[-1].status == "refuted"
