"""Whatever is typed, the reader gives a reading or an InputError."""

import random
from contextlib import suppress

import pytest

from mdlsym.errors import InputError
from mdlsym.formula.printing import premises, to_latex
from mdlsym.latex import read_formula, read_scope
from mdlsym.latex.source import read_source
from mdlsym.theory.document import read_document
from mdlsym.theory.drafts import draft

PIECES = r"""
x y n i A u I T H d e E Q 0 1 2 0.5 + - = < := , ; . / ! ' ^ _ ( ) [ ] { } | & \\ \| \{ \} ^T ^{-1}
_i _{ij} ^2 (x) (A) dx \frac \frac{x}{y} \sqrt \sin \ln \det \max \sum \sum_{i=1}^n \sum_i \prod_i
\int \int_0^1 \lim_{x\to0} \lim \partial \frac{d}{dx} \nabla_u \left \right \left. \right|_{x=0}
\bar \hat \mathbf \mathbf{B} \mathbf{1} \mathrm{d} \text{for} \text{(a)} \quad \in \sim \to \pm
\infty \ldots \Gamma \psi \delta \otimes \langle \rangle \begin{cases} \end{cases} \begin{bmatrix}
\end{bmatrix} \begin{array} \end{array} \operatorname{tr} \mathcal{N} \substack {}_2F_1 \overset
\underbrace \over \abs \dv O( \implies \mid \mathbb{R} é ²
"""
WORDS = r"""
x y A n L mu f(x) in in ~ := = < >= != -> , ; ( ) [ ] { } ^ _ R C Z N R^n C^{n x L} N(0, S) CW(n,
I) Gamma( 0 1 -1 1e-3 inf ... | x_i \ \succ \mathbf{x} symmetric positive function unit or and
"""
MARKUP = r"""
\[ \] \[ \] $$ $ \begin{align} \end{align} \begin{equation} \end{equation} \begin{split} \end{split}
\\ & = = x y f(x) 1 + { } [ ] #1 \def \def\a \a \newcommand \newcommand{\a}[1] \let \iffalse \fi
\input \tag \label{ \section{ \intertext{ \newenvironment \setcounter{equation} \endinput ` ``` <!--
--> Let where $x>0$ $x\in$ $A\in\mathbb{R}^{n}$ $y=x$ symmetric is . \quad \triangleq %
"""


def soups(vocabulary, count, longest, *extra):
    chance, pieces = random.Random(7), [*vocabulary.split(), *extra]
    return [" ".join(chance.choices(pieces, k=chance.randint(0, longest))) for _ in range(count)]


@pytest.mark.parametrize("where", [[], ["x > 0", "A in C^{n x n}", "u ~ N(0, I_n)", "y := 2 x"]])
def test_formulas(where):
    scope, read = read_scope(where), 0
    for latex in soups(PIECES, 6000, 7):
        with suppress(InputError):
            reading = read_formula(latex, scope)
            read += bool(to_latex(reading.tree) and premises(reading.scope) is not None)
    assert read > 100


def test_declarations():
    read = 0
    for text in soups(WORDS, 8000, 6):
        with suppress(InputError):
            read += bool(premises(read_scope([text])))
    assert read > 50


@pytest.mark.parametrize("name", ["paper.tex", "notes.md"])
def test_documents(tmp_path, name):
    found = 0
    for text in soups(MARKUP, 600, 30, "\n", "\n% where: x > 0\n"):
        (tmp_path / name).write_text(text)
        with suppress(InputError):
            document = read_document(read_source(tmp_path / name))
            found += len(document.entries) * bool(draft(document))
    assert found > 100
