import pytest

from mdlsym.errors import InputError
from mdlsym.formula.printing import premises, to_latex
from mdlsym.theory.document import read_document
from mdlsym.theory.drafts import draft


@pytest.fixture
def read(tmp_path):
    def read(text, name="paper.tex", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_document(tmp_path / name, **options)

    return read


def shown(document):
    return {
        e.label: e.reading if isinstance(e.reading, str) else to_latex(e.reading.tree)
        for e in document.equations
    }


def test_macros(read):
    document = read(r"""
        \newcommand{\sq}[2][2]{#2^{#1}} \def\pair(#1){ignored} \def\over#1/#2.{\frac{#1}{#2}}
        \DeclareMathOperator{\Sp}{tr} \DeclarePairedDelimiter{\size}{\lvert}{\rvert}
        \let\root\sqrt \renewcommand{\sqrt}[1]{\root{#1}}
        \newcommand{\be}{\begin{equation}} \newcommand{\ee}{\end{equation}}
        \be \sq{x} + \sq[3] y = \size*{x} \over a/b. \ee
        \be \Sp A = \sqrt{\od[2]{x^3}{x}} \ee""")
    assert shown(document) == {
        "1": r"x^{2} + y^{3} = |x| \frac{a}{b}",
        "2": r"\operatorname{tr}(A) = \sqrt{\frac{\partial}{\partial x} "
        r"\left(\frac{\partial}{\partial x} x^{3}\right)}",
    }


def test_numbering(read):
    document = read(r"""\documentclass{book} \chapter{A} \chapter{B}
        \begin{equation} 1 = 1 \end{equation}
        \begin{align} 2 &= 2 \nonumber \\ 3 &= 3 \tag{T} \\ 4 &= 4 \end{align}
        \begin{subequations}\begin{eqnarray} 5 &=& 5 \\ 6 &=& 6 \end{eqnarray}\end{subequations}
        % \begin{equation} 0 = 1 \end{equation}
        \iffalse \[ 0 = 1 \] \fi \begin{verbatim} $$ 0 = 1 $$ \end{verbatim}
        \appendix \chapter{C} \begin{multline} 7 = 3 \\ + 4 \end{multline}
        \end{document} \[ 0 = 1 \]""")
    assert list(shown(document)) == ["2.1", "line 3", "T", "2.2", "2.3a", "2.3b", "A.1"]
    assert [equation.line for equation in document.equations] == [2, 3, 3, 3, 4, 4, 7]


def test_rows_run_on_and_each_numbered_step_is_a_claim(read):
    document = read(r"""\begin{IEEEeqnarray}{rCl}
        2x &=& x \IEEEnonumber \\ && +\> x \\ &\le& 3x \nonumber \\ &\le& 4x, \quad x > 0
        \end{IEEEeqnarray}""")
    assert shown(document) == {"1": "2 x = x + x", "2": r"x + x \leq 3 x \leq 4 x"}
    assert "x > 0" in premises(document.equations[0].reading.scope)


def test_a_comment_holds_until_its_symbol_is_declared_again(read):
    document = read(
        "% where: x > 0\n% where: n in Z\n\\[ 2x = n \\]\n% where: x < 0, n >= 2\n\\[ 3x = n \\]"
    )
    first, second = (premises(equation.reading.scope) for equation in document.equations)
    assert "x > 0" in first
    assert {"x < 0", r"n \in \mathbb{Z}"} <= set(second)
    assert "x > 0" not in second
    assert not any(equation.reading.doubt for equation in document.equations)


def test_definitions_are_used_later(read):
    document = read(
        r"Define \[ f(u) = u^2 \] and \[ S_n \triangleq \sum_{k=1}^n k \]"
        "\n"
        r"Then \begin{equation} f(x) = S_{n+1} \end{equation}",
        where=["x > 0", "n in N"],
    )
    first, second, last = (equation.reading for equation in document.equations)
    assert first.tree.op == second.tree.op == "define"
    assert to_latex(last.tree) == r"x^{2} = \sum_{k=1}^{n + 1} k"
    assert not last.doubt


SHAPES = r"Let $\mathbf{A} \in \mathbb{C}^{n \times n}$"
SQUARE = r"\[ \mathbf{A}^2 = \mathbf{A} \]"


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        (f"{SHAPES}. Then {SQUARE}", False),
        (r"For all $a > 0$ we have \[ a^2 \ge a. \]", False),
        (r"\[ a^2 \ge a \quad \text{for all } a > 0 \]", False),
        (r"\[ \int_0^1 t\,dt = 1 \]", False),
        (f"{SHAPES} be a projection. Then {SQUARE}", True),
        (f"{SHAPES}. Suppose that {SQUARE}", True),
        (f"{SHAPES}. Then {SQUARE} for a projection.", True),
        (f"{SHAPES}.\n\nAfter some pages.\n\nThen {SQUARE}", True),
        (f"{SHAPES}. Then {SQUARE} and also {SQUARE}", False),
        (f"{SHAPES}, {SQUARE} Then {SQUARE}", True),
        (f"{SHAPES}. Then {SQUARE} Now take a projection. Then {SQUARE}", True),
        (SQUARE, True),
        (r"\[ x^2 = 2, \quad x > 0 \]", True),
        (r"This would give the contradiction \[ 0 = 1 \]", True),
        (r"\[ \int_0^1 Q(f)\,df = 1 \]", True),
        (r"In bits, \[ \log 8 = 3 \]", True),
        ("% where: x > 0\n\\[ g = 2x \\] Later \\[ g = 3x \\]", True),
    ],
)
def test_doubt(read, text, doubtful):
    assert bool(read(text).equations[-1].reading.doubt) == doubtful


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        (r"The threshold solves \[ e^{-x} = y \]", True),
        (r"We assume that \[ x \le y \] Hence \[ x^2 \le y^2 \]", True),
        (r"We assume that \[ x \le y \] A standard bound is \[ \ln x \ge x \]", False),
        (r"When $y = 1$, \[ x y = x \]", True),
        (r"If $y > 1$, then \[ x y = x \]", False),
        (r"\[ x + y = 2\sqrt{x y} \] if and only if $x = y$.", True),
        (r"\[ y = x^2 \] We get \[ \sqrt{y} = x \]", True),
        ("\\[ y = x^2 \\]\n% where: y > 0\n\\[ \\sqrt{y} = x \\]", False),
        (r"The logarithm satisfies \[ \ln(x + y) = \ln x + \ln y \]", False),
    ],
)
def test_a_condition_on_declared_symbols_is_no_claim(read, text, doubtful):
    assert bool(read(f"% where: x, y > 0\n{text}").equations[-1].reading.doubt) == doubtful


def test_a_claim_about_a_standard_function_is_no_definition(read):
    (equation,) = read(r"Let $x > 0$. \[ Q(x) = e^{-x} \]", where=["x > 0"]).equations
    assert equation.reading.tree.op == "eq"


def test_no_break_spaces_are_spaces(read):
    assert shown(read("We have \\[ 1\xa0 = \xa01 \\]")) == {"line 1": "1 = 1"}


def test_the_sentence_narrows_what_the_user_declared(read):
    document = read(r"\[ \sqrt{x^2} = x \] for $x > 0$.", where=["x in R"])
    assert "x > 0" in premises(document.equations[0].reading.scope)


def test_the_text_keeps_bold_and_light_apart_and_may_be_out_of_date(read):
    document = read(
        r"Let $\mathbf{x} \in \mathbb{R}^n$, $A \in \mathbb{R}^{n \times m}$. "
        r"\[ x^2 = 1 \] \[ 1 = \det A \]"
    )
    first, second = (equation.reading.scope.variables for equation in document.equations)
    assert first["x"].symbol.shape == ()
    assert second["A"].origin == "guess"


def test_markdown(read):
    text = "# T\nIt costs $5, 10% off. <!-- where: x > 0 -->\n$$\n2x > x\n$$ (7)\n\n"
    text += "```python\n'$$ 0 = 1 $$'\n```\n```math\n3x > x\n```\n"
    document = read(text, "notes.md")
    assert shown(document) == {"7": "2 x > x", "line 10": "3 x > x"}
    assert not document.equations[0].reading.doubt


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(read, tmp_path, encoding):
    text = "% where: x > 0\nCramér’s bound:\n\\begin{equation}\n2x > x\n\\end{equation}\n"
    (tmp_path / "saved.tex").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (saved,), (clean,) = read_document(tmp_path / "saved.tex").equations, read(text).equations
    assert (saved.reading, saved.line) == (clean.reading, clean.line)


def test_input_stays_within_the_folder(tmp_path):
    folder = tmp_path / "paper"
    folder.mkdir()
    (tmp_path / "outside.tex").write_text(r"\[ 0 = 1 \]")
    (folder / "part.tex").write_text("\n" + r"\[ 1 = 1 \]")
    (folder / "main.tex").write_text(r"\input{part} \input{../outside} \input{absent}")
    document = read_document(folder / "main.tex")
    assert [(e.file, e.line) for e in document.equations] == [("part.tex", 2)]
    assert "outside the document's folder" in document.warnings[0]
    assert "missing" in document.warnings[1]


def test_an_input_loop_is_refused(read, tmp_path):
    (tmp_path / "other.tex").write_text(r"\input{paper}")
    with pytest.raises(InputError, match="loop"):
        read(r"\input{other}")


@pytest.mark.parametrize(
    "macros",
    [
        r"\def\a{\a}",
        r"\def\a{\a\a}",
        r"\def\a{\b x}\def\b#1{\b{#1#1}}",
        "".join(
            rf"\def\{a}{{" + rf"\{b}" * 10 + "}"
            for a, b in zip("abcdefgh", "bcdefghi", strict=True)
        ),
    ],
)
def test_a_runaway_macro_costs_only_its_equation(read, macros):
    first, second = shown(read(macros + r" First \[ \a = 1 \] and then \[ 2 = 2 \]")).values()
    assert "expands without end" in first
    assert second == "2 = 2"


def test_bad_input_is_named(read, tmp_path):
    with pytest.raises(InputError, match=r"paper\.tex, line 2: cannot read the declaration"):
        read("\n% where: x >\n\\[ x = x \\]")
    with pytest.raises(InputError, match="larger than the limit"):
        read(" " * 10_000_001)
    assert shown(read(r"\[ x = 1")) == {"line 1": "this display is never closed"}


def test_a_draft_reads_back_as_the_user_s_declarations(read, tmp_path):
    text = r"\[ \mathbf{A}^{-1}\mathbf{x} = \mathbf{x} \] then \[ 2 x = \frac{1}{x} \]"
    guessed = read(text)
    (tmp_path / "paper.where").write_text(draft(guessed))
    declared = read(text, declarations=tmp_path / "paper.where")
    assert shown(declared) == shown(guessed)
    for old, new in zip(guessed.equations, declared.equations, strict=True):
        assert old.reading.doubt
        assert not new.reading.doubt
        assert set(premises(new.reading.scope)) == set(premises(old.reading.scope))


@pytest.mark.parametrize(
    "broken",
    [
        r"\[ x = 1",
        "$$ x = 1",
        r"\begin{equation*} x = 1",
        r"\[ x = (1 \]",
        r"\[ x = 1 + \]",
        r"\[ x = \unknown \]",
    ],
)
def test_a_broken_display_costs_only_itself(read, broken):
    later = r"\begin{equation} 2 = 2 \end{equation} \[ 3 = 3 \] $$ 4 = 4 $$"
    first, *others = read(
        rf"{broken} {later} \begin{{equation*}} 5 = 5 \end{{equation*}}"
    ).equations
    assert isinstance(first.reading, str)
    assert [to_latex(e.reading.tree) for e in others] == ["2 = 2", "3 = 3", "4 = 4", "5 = 5"]


def test_an_unclosed_equation_keeps_its_number(read):
    document = read(r"\begin{equation} x = 1 \begin{equation} 2 = 2 \end{equation}")
    assert shown(document) == {"1": "this display is never closed", "2": "2 = 2"}


def test_markdown_may_nest_displays(read):
    text = r"$$ \begin{equation} 1 = 1 \end{equation} $$"
    assert shown(read(text, "notes.md")) == {"1": "1 = 1"}


def test_an_open_bracket_takes_no_whole_equation(read):
    rows = shown(
        read(r"\begin{align} 1 &= (1 \\ 2 &= 2 \\ 6 &= 2(1 \nonumber \\ &+ 2) = 6 \end{align}")
    )
    assert "never closed" in rows.pop("1")
    assert rows == {"2": "2 = 2", "3": "6 = 2 (1 + 2) = 6"}


def test_a_step_says_when_the_fault_is_in_the_one_before(read):
    assert "the step before" in shown(read(r"\begin{align} 1 &= \odd \\ &= 1 \end{align}"))["2"]


def test_a_style_file_s_font_sizes_are_ignored(read):
    text = r"\def\tiny{\@setsize\tiny{7pt}} \[ 1 \overset{\mbox{\tiny (a)}}{=} 1 \]"
    assert shown(read(text)) == {"line 1": "1 = 1"}


def test_inline_formulas_are_latex_and_not_plain_text(read):
    text = r"Let $s = abc2$ and let $G = \mathbf{A}^TB$. \[ 2s = 1 \] \[ 2G = 0 \]"
    first, second = read(text).equations
    assert to_latex(first.reading.tree) == r"2 a b c \cdot 2 = 1"
    assert to_latex(second.reading.tree).startswith("2 A^{T} B = ")


def test_a_definition_may_hold_signs_and_ellipses(read):
    text = r"\[ r_\pm = a \pm b \] and \[ S = x_1 + \cdots + x_n \] so \[ r_+ - r_- = 2b \]"
    _, total, last = shown(read(text)).values()
    assert total == r"S := \sum_{k=1}^{n} x_{k}"
    assert last == "a + b - (a - b) = 2 b"


def test_opposite_bounds_in_the_text_are_cases(read):
    (equation,) = read(r"For $x > 0$ and $x \le 0$ we have \[ |x| = x \]").equations
    assert not equation.reading.scope.constraints
    assert equation.reading.doubt


@pytest.mark.parametrize(
    "tail", [r"\quad (y + 1)", r"\qquad 2y", r"\quad \ll y", r"\quad \pmod{n}"]
)
def test_a_tail_is_not_dropped_as_a_side_remark(read, tail):
    (equation,) = read(rf"\begin{{align}} x^2 \ge 0 {tail} \end{{align}}").equations
    assert isinstance(equation.reading, str)


@pytest.mark.parametrize("tail", ["(A.1)", "(*)", r"\blacksquare"])
def test_a_label_is_no_tail(read, tail):
    assert shown(read(rf"\[ 1 = 1 \qquad {tail} \]")) == {"line 1": "1 = 1"}


def test_a_style_file_may_wrap_the_standard_displays(read):
    wrap = r"\renewenvironment{equation}{\numbered\csname oldequation\endcsname}{\done}"
    assert shown(read(wrap + r"\begin{equation} 1 = 1 \end{equation}")) == {"1": "1 = 1"}


def test_a_style_file_s_own_sectioning_is_ignored(read):
    style = r"\def\@head#1[#2]#3{#3} \def\topic{\@head{4}}"
    assert shown(read(style + r"\topic{Sums} \[ 1 = 1 \]")) == {"line 1": "1 = 1"}
