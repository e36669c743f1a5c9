"""From a document's source to its entries and chains."""

import pytest

from mdlsym.errors import InputError
from mdlsym.latex.source import read_source
from mdlsym.latex.written.printing import as_written
from mdlsym.theory.document import read_document


def shown(document):
    """Give each display's steps as they were read, or its fault."""
    steps = {k: [] for k, entry in enumerate(document.entries) if not entry.is_inline}
    for chain in document.chains:
        for k, sign in enumerate(chain.signs):
            left, right = (side.fault or as_written(side.tree) for side in chain.sides[k : k + 2])
            steps.get(chain.homes[k + 1], []).append(f"{left} {sign.text} {right}")
    entries = ((document.entries[k], found) for k, found in steps.items())
    return {entry.label: entry.fault or "; ".join(found) for entry, found in entries}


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
    assert [entry.passage.line for entry in document.entries] == [2, 3, 3, 3, 4, 4, 7]


def test_rows_run_on_and_each_numbered_step_is_a_claim(read):
    document = read(r"""\begin{IEEEeqnarray}{rCl}
        2x &=& x \IEEEnonumber \\ && +\> x \\ &\le& 3x \nonumber \\ &\le& 4x, \quad x > 0
        \end{IEEEeqnarray}""")
    assert shown(document) == {"1": "2 x = x + x", "2": r"x + x \leq 3 x; 3 x \leq 4 x"}
    assert list(map(as_written, document.chains[0].bounds)) == ["x > 0"]


def test_no_break_spaces_are_spaces(read):
    assert shown(read("We have \\[ 1\xa0 = \xa01 \\]")) == {"line 1": "1 = 1"}


def test_markdown(read):
    text = "# T\nIt costs $5, 10% off. <!-- where: x > 0 -->\n$$\n2x > x\n$$ (7)\n\n"
    text += "```python\n'$$ 0 = 1 $$'\n```\n```math\n3x > x\n```\n"
    document = read(text, "notes.md")
    assert shown(document) == {"7": "2 x > x", "line 10": "3 x > x"}
    assert [statement.origin for statement in document.chains[0].said] == ["user"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(read, tmp_path, encoding):
    text = "% where: x > 0\nCramér’s bound:\n\\begin{equation}\n2x > x\n\\end{equation}\n"
    (tmp_path / "saved.tex").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_source(tmp_path / "saved.tex").events[-1][0].line == 3
    saved, clean = read_document(read_source(tmp_path / "saved.tex")), read(text)
    assert shown(saved) == shown(clean)
    assert saved.chains[0].bounds == clean.chains[0].bounds != ()


def test_input_stays_within_the_folder(tmp_path):
    folder = tmp_path / "paper"
    folder.mkdir()
    (tmp_path / "outside.tex").write_text(r"\[ 0 = 1 \]")
    (folder / "part.tex").write_text("\n" + r"\[ 1 = 1 \]")
    (folder / "main.tex").write_text(r"\input{part} \input{../outside} \input{absent}")
    document = read_document(read_source(folder / "main.tex"))
    assert [(e.passage.file, e.passage.line) for e in document.entries] == [("part.tex", 2)]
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
def test_a_broken_display_costs_only_itself(judge, broken):
    later = r"\begin{equation} 2 = 2 \end{equation} \[ 3 = 3 \] $$ 4 = 4 $$"
    first, *others = judge(rf"{broken} {later} \begin{{equation*}} 5 = 5 \end{{equation*}}")
    assert first.status == "unread"
    assert [verdict.reading for verdict in others] == ["2 = 2", "3 = 3", "4 = 4", "5 = 5"]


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
    assert rows == {"2": "2 = 2", "3": "6 = 2 (1 + 2); 2 (1 + 2) = 6"}


def test_a_style_file_s_font_sizes_are_ignored(read):
    text = r"\def\tiny{\@setsize\tiny{7pt}} \[ 1 \overset{\mbox{\tiny (a)}}{=} 1 \]"
    assert shown(read(text)) == {"line 1": "1 = 1"}


def test_a_reason_beside_a_step_does_not_break_the_chain(read):
    text = r"\begin{align*} 2x &= x + x & \text{(by definition)} \\ &= 3x - x \end{align*}"
    assert shown(read(text)) == {"line 1": "2 x = x + x; x + x = 3 x - x"}


def test_a_braced_system_is_its_equations(read):
    text = r"\[ \begin{cases} a + b = 1 \\ a - b = 2 \end{cases} \]"
    assert shown(read(text)) == {"line 1": "a + b = 1; a - b = 2"}


def test_an_inline_formula_has_its_own_line(read):
    assert [entry.label for entry in read("One\nlong $1 = 1$\nsentence $2 = 2$.").entries] == [
        "line 2",
        "line 3",
    ]


@pytest.mark.parametrize("tail", ["(A.1)", "(*)", r"\blacksquare"])
def test_a_label_is_no_tail(read, tail):
    assert shown(read(rf"\[ 1 = 1 \qquad {tail} \]")) == {"line 1": "1 = 1"}


def test_a_style_file_may_wrap_the_standard_displays(read):
    wrap = r"\renewenvironment{equation}{\numbered\csname oldequation\endcsname}{\done}"
    assert shown(read(wrap + r"\begin{equation} 1 = 1 \end{equation}")) == {"1": "1 = 1"}


def test_a_style_file_s_own_sectioning_is_ignored(read):
    style = r"\def\@head#1[#2]#3{#3} \def\topic{\@head{4}}"
    assert shown(read(style + r"\topic{Sums} \[ 1 = 1 \]")) == {"line 1": "1 = 1"}


@pytest.mark.parametrize(
    ("formula", "is_an_index"),
    [
        (r"x^{k+1} = x^k - a", True),
        (r"\mu^X = a + b", True),
        (r"g_t^m = a + \xi_t^m", True),
        (r"g_0^L = l_1 g_1^{L - 1}", False),
        (r"z^n = w", False),
    ],
)
def test_a_superscript_is_a_power_unless_it_tells_names_apart(read, formula, is_an_index):
    (chain,) = read(rf"\[ {formula} \]").chains
    assert (chain.trees[0].op != "pow") == is_an_index
