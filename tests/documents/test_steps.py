"""Each kind of step holds as it should be, and is suspect with one slip."""

import pytest

GAUSSIAN = r"Let $x_1, \dots, x_n$ be i.i.d. $\mathcal{N}(\mu, \sigma^2)$. "
BOLD = r"\newcommand{\A}{\mathbf{A}} \newcommand{\x}{\mathbf{x}} \newcommand{\y}{\mathbf{y}} "

# The text with a slot, what is right there, and the slip.
STEPS = {
    "unreadable context": (r"\[ \odd{z} (a + b)^2 = \odd{z} (a^2 + %s + b^2) \]", "2ab", "ab"),
    "open integral": (r"\[ \int_\Omega (f(x) - c)^2 dx = \int_\Omega (f(x)^2 %s 2 c f(x) + c^2) dx \]", "-", "+"),
    "earlier definition": (r"\[ s = a + b \] Then \[ s^2 - b^2 = a (a + %s) \]", "2b", "b"),
    "solved premise": (r"Suppose \[ a x + b = c x + d \] Hence \[ x = \frac{d - b}{a %s c} \]", "-", "+"),
    "gradient": (BOLD + r"\[ \nabla_\x \|\y - \A\x\|^2 = %s \A^T (\A\x - \y) \]", "2", ""),
    "matrix order": (BOLD + r"\[ (\A + \x\y^T)^{-1}\x = \frac{%s \x}{1 + \y^T \A^{-1} \x} \]", r"\A^{-1}", r"\A"),
    "composition": (r"\[ f(x) = a x + b \] so \[ f(f(x)) - b = a^2 x + %s b \]", "a", "2 a"),
    "inversion": (r"\[ P = (1 + a / N)^{-N} \] The multiplier is \[ a = N (P^{%s1 / N} - 1) \]", "-", ""),
    "sixth moment": (r"Let $e$ be standard normal. \[ \operatorname{Var}(a e + b e^2 + e^3) = a^2 + 6 a + %s b^2 + 15 \]", "2", "3"),
    "same event": (r"\[ \Pr\left(\frac{a X}{b X + 1} < t\right) = \Pr\left(a X %s t b X < t\right) \]", "-", "+"),
    "sinc": (r"\[ \frac1T \int_{-T/2}^{T/2} \cos(2 \pi f t) dt = \operatorname{sinc}(%s f T) \]", "", "2"),
    "two-sided series": (r"For $0 < r < 1$, \[ \sum_{k=-\infty}^\infty r^{|k|} = \frac{1 + %s}{1 - r} \]", "r", "r^2"),
    "conjugate": (r"\[ x = a z + b z^* \] For $z \in \mathbb{C}$, \[ z = \frac{%s x - b x^*}{|a|^2 - |b|^2} \]", "a^*", "a"),
    "power of two": (r"\[ \frac{d}{db} (c \cdot 2^{-2 b} + a b) = -2 c %s \cdot 2^{-2 b} + a \]", r"\ln(2)", ""),
    "sample mean": (r"\[ \sum_{i=1}^n (x_i - \bar{x})^2 = \sum_{i=1}^n x_i^2 - %s \bar{x}^2 \]", "n", ""),
    "second moment": (GAUSSIAN + r"\[ E\left[\sum_{i=1}^n x_i^2\right] = n (\mu^2 + %s) \]", r"\sigma^2", r"\sigma"),
    "generic moments": (r"\[ E[(X - E[X])^2] = E[X^2] %s E[X]^2 \]", "-", "+"),
    "recursion": (r"\[ u_{k+1} = a u_k + b \] so \[ u_{k+2} = a^2 u_k + (a %s 1) b \]", "+", "-"),
    "series": (r"\[ \sum_{k=0}^\infty k r^k = \frac{r}{(1 - r)^%s} \]", "2", "3"),
    "remainder": (r"\[ \frac{\cos x - 1}{x} = -\frac{x}{2} + \frac{x^3}{%s} + O(x^5) \]", "24", "4"),
    "taylor": (r"\[ f(x + h) = f(x) + f'(x) h + %s f''(x) h^2 + O(h^3) \]", r"\frac12", ""),
    "optimum": (r"\[ \arg\min_m \sum_{i=1}^n w_i (x_i - m)^2 = \frac{\sum_{i=1}^n w_i x_i}{\sum_{i=1}^n %s} \]", "w_i", "w_i^2"),
    "proportion": (r"\[ g(t) \propto e^{-(t - a)^2 / 2} \propto e^{-t^2 / 2 + %s t} \]", "a", "2a"),
    "stationary point": (r"The slope \[ h'(t) = 1 + c - \frac{1}{1 - 2t} \] vanishes at \[ t_* = \frac{c}{%s (1 + c)} \]", "2", ""),
    "normal equations": (BOLD + r"\[ \mathbf{g} = \A^T (\A\x - \y) + c \x \] Setting this to zero gives \[ \hat{\x} = (\A^T \A %s c \mathbf{I})^{-1} \A^T \y \]", "+", "-"),
    "divergence": (r"\[ D_{KL}(\mathcal{N}(m, s^2) \| \mathcal{N}(0, 1)) = \frac12 (m^2 + s^2 - 1 %s \ln s^2) \]", "-", "+"),
    "bold expectation": (r"Let $g$ be standard normal. \[ \mathbf{E} (a g + b)^2 = a^2 + %s \]", "b^2", "2 b^2"),
    "iterates": (BOLD + r"\[ \x^{k+1} = \x^k - t \y^k \] so \[ \x^{k+1} - \x^{k-1} = -t (\y^k %s \y^{k-1}) \]", "+", "-"),
    "weighted norm": (BOLD + r"\[ \|2\x\|_\A^2 + \x^T\A\x = %s \x^T \A \x \]", "5", "3"),
    "listed set": (r"\[ \sum_{b \in \{-1, 1\}} (y - b a)^2 = 2 y^2 + %s a^2 \]", "2", "4"),
    "maximum in words": (r"\[ \ell = -\frac{n}{2} \ln s - \frac{q}{2 s} \] is maximised at \[ \hat{s} = \frac{q}{%s} \]", "n", "2n"),
    "minimum at a kink": (r"\[ \arg\min_z \, c |z| + \frac{r}{2} (z - 9 v)^2 = \operatorname{sign}(v) \max(9 |v| - %s, 0) \]", "c / r", "c r"),
    "law in words": (r"The delay $T$ is exponential with rate $\mu$. \[ E[T^2] + a = a + \frac{%s}{\mu^2} \]", "2", "1"),
    "moments in words": (r"The noise $w$ has zero mean and variance $v$. \[ E[(a + 2 w)^2] = a^2 + %s v \]", "4", "2"),
    "probability": (r"Let $u$ and $w$ be exponential with mean $m$. \[ \Pr(u > c w) = \frac{1}{1 %s c} \]", "+", "-"),
    "constraint": (BOLD + r"Here $\x^H \x = N$. \[ (\mathbf{I} + c \x\x^H)^{-1} = \mathbf{I} - \frac{c}{1 + %s c} \x\x^H \]", "N", "2 N"),
    "gaussian integral": (r"\[ \int \mathcal{N}(y \mid a z, s) \mathcal{N}(z \mid m, v) dz = \mathcal{N}(y \mid a m, s + %s v) \]", "a^2", "a"),
    "named density": (BOLD + r"Let $q(\x) = \mathcal{N}(\y, \A)$. \[ E_q[\x \x^T] = \A %s \y \y^T \]", "+", "-"),
    "derived law": (r"Let $x \sim \mathcal{N}(m, v)$. Then \[ 2 x + a \sim \mathcal{N}(2 m + a, %s v) \]", "4", "2"),
    "simulated law": (GAUSSIAN + r"\[ \frac{1}{\sigma^2} \sum_{i=1}^n (x_i - \bar{x})^2 \sim \chi^2_{%s} \]", "n - 1", "n"),
    "approximation": (r"\[ \frac{a}{\sqrt{1 + b x}} \approx a \left(1 %s \frac{b x}{2}\right) \]", "-", "+"),
    "parameter in logs": (r"Let $u = \ln s$ and \[ L = s^3 + a s \] Then \[ \frac{\partial L}{\partial u} = %s s^3 + a s \]", "3", "2"),
    "columns": (BOLD + r"\[ \operatorname{tr}(\A^T \A) + c = c + \sum_{j} %s \|\mathbf{a}_j\|^2 \]", "", "2"),
    "bayes": (r"\[ p(x \mid y) = \frac{p(x, y)}{p(y)} = \frac{p(y \mid x) %s}{p(y)} \]", "p(x)", ""),
    "derivative of a definition": (r"\[ L(a) = \ln a + b / a \] so \[ L'(a) = 1 / a %s b / a^2 \]", "-", "+"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "right", "wrong"), STEPS.values(), ids=STEPS)
def test_a_step_holds_and_its_slip_is_found(judge, text, right, wrong):
    good, bad = (judge(text % choice)[-1] for choice in (right, wrong))
    assert (good.parts or [good])[-1].status in ("proved", "supported"), good.evidence
    assert bad.status == "suspect", bad.evidence
    assert bad.correction


WITHOUT_A_STEP = {
    "density": (r"Its density is \[ f(x) = \frac{1}{\sigma\sqrt{2\pi}} e^{-x^2 / (%s)} \]", r"2\sigma^2", "2"),
    "unbound index": (r"\[ r = \sum_{k=1}^p x_%s \beta_%s \]", ("k", "k"), ("j", "j")),
    "other index": (r"\[ z_i = a x_%s + b \]", "i", "j"),
    "other variable": (r"\[ h(t) = 3 \sin(2 %s) \]", "t", "f"),
    "other differential": (r"\[ F(x) = \int_0^x g(z) \, d%s \]", "z", "x"),
    "twin terms": (r"\[ D = \frac12 K(p, m) + \frac12 K(%s, m) \]", "q", "p"),
    "shadowed index": (r"\[ x_i = \sum_{%s=1}^N a_{ij} y_j \]", "j", "i"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "right", "wrong"), WITHOUT_A_STEP.values(), ids=WITHOUT_A_STEP)
def test_a_definition_can_be_wrong_by_itself(judge, text, right, wrong):
    assert [judge(text % choice)[0].status for choice in (right, wrong)] == [
        "definition",
        "suspect",
    ]


@pytest.mark.parametrize(
    "text",
    [
        r"\[ y = a x + b \] For a quadratic model we use instead \[ y = a x^2 + b \]",
        r"\[ P = (1 / T + n d)^{-1} \] More generally, we have \[ P = (m / T + n d)^{-1} \]",
        r"\[ p(x \mid \phi) = \int p(x \mid z, \phi) p(z) dz \]",
        r"The threshold solves \[ t^2 + 2 a t + a^2 = (t - a)^2 + c \]",
        r"Let $\theta \sim \mathrm{Gamma}(a, b)$. \[ E[\theta^2] = a (a + 1) / b^2 \]",
        BOLD + r"\[ \nabla_\x (\x^T \A \x) = 2 \A \x \]",
    ],
)
def test_a_variant_a_model_or_a_convention_is_not_flagged(judge, text):
    assert not any(verdict.is_finding for verdict in judge(text))


def test_an_unsaid_premise_is_named(judge):
    assert "symmetric" in judge(BOLD + r"\[ \x^T \A \y = \y^T \A \x \]")[0].evidence


def test_one_slip_is_one_finding(judge):
    (verdict,) = judge(r"\[ (a + b)^2 - b^2 = a^2 + 3ab + b^2 - b^2 = a (a + 2b) \]")
    assert [step.is_finding for step in verdict.parts] == [True, False]


def test_a_later_equation_may_use_the_corrected_form(judge):
    text = r"\[ s = (a + b)^2 - b^2 = a^2 + ab \] Hence \[ s - a^2 = %s \]"
    assert [judge(text % form)[1].status for form in ("ab", "2ab")] == ["undecided", "proved"]


def test_a_slip_in_a_definition_is_put_there(judge):
    step = (
        r"\[ a x^2 + 2 b x + c = a (x + m)^2 + r \] where \[ m = b / a, \quad r = c %s b^2 / a \]"
    )
    assert not any(verdict.is_finding for verdict in judge(step % "-"))
    assert [verdict.is_finding for verdict in judge(step % "+")] == [False, True]


def test_a_macro_that_holds_the_slip_is_named(judge):
    text = (
        r"\newcommand{\expanded}{a^2 + 3 a b + b^2}" + "\n" + r"\[ (a + b)^2 - c = \expanded - c \]"
    )
    assert r"\expanded" in judge(text)[0].evidence


def test_one_solution_of_a_premise_does_not_stand_for_all(judge):
    text = r"Suppose \[ u (s - n m) = 0 \] Then \[ s^2 + m u = s^2 - m u \]"
    assert judge(text)[-1].status not in ("proved", "supported")


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        (r"\left(\sum_i a_i b_i\right)^2 \le \sum_i a_i^2 \sum_j b_j^2", True),
        (r"\frac{u v}{u + v} \le \min(u, v)", True),
        (r"\frac{u v}{u + v} \ge \frac{u}{4}", False),
        (r"\ln(1 + x) \le 5", False),
        (r"x^2 \le x", False),
        (r"\sum_{i=1}^n |x_i| \le 3 \sqrt{\sum_{i=1}^n x_i^2}", False),
    ],
)
def test_an_inequality_is_searched_widely(judge, claim, holds):
    assert (judge(rf"\[ {claim} \]")[0].status in ("proved", "supported")) == holds


@pytest.mark.parametrize(
    ("text", "follows", "does_not"),
    [
        (BOLD + r"Assume $\|\x\| \le C$ and $\|\y\| \le D$. \[ \|\x + %s \y\| \le C + D \]", "", "2"),
        (r"\[ f \le g + a \] \[ g \le b \] \[ 2 f \le 2 a + %s b \]", "2", ""),
        (r"\[ v \approx a / N \] \[ \frac{P}{v + w} \approx \frac{N P}{a + %s} \]", "N w", "w^3 + 1"),
        (r"\[ p(b) \propto e^{-U(b)} \] \[ p(b) e^{-b} \propto e^{-b - %s} \]", "U(b)", "V(b)"),
    ],
)  # fmt: skip
def test_a_loose_relation_serves_later_ones_of_its_kind(judge, text, follows, does_not):
    holds = [judge(text % part)[-1].status == "supported" for part in (follows, does_not)]
    assert holds == [True, False]


def test_a_declared_equation_serves_a_step_with_undeclared_symbols(judge):
    text = BOLD + r"\[ g(t) \|\A \x\|^2 = \x^T \x \, g(t) + %s \]"
    said = "A in R^{n x n}; A^T A = I; x in R^n"
    assert judge(text % "0", declarations=said)[0].status in ("proved", "supported")
    assert judge(text % "t", declarations=said)[0].status not in ("proved", "supported")


def test_the_text_gives_an_equivalent_its_regime(judge):
    text = r"As $x \to \infty$, \[ \sqrt{x^2 + x} \sim %s \]"
    assert [judge(text % side)[0].status != "undecided" for side in ("x", "2x")] == [True, False]
