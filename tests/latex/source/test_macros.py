"""What TeX would print is what is read."""

import pytest

from mdlsym.errors import InputError
from mdlsym.formula.printing import to_latex
from mdlsym.latex import read_formula
from mdlsym.latex.source import MacroUse, Text, read_text_source


def squeezed(passage):
    return "".join(passage.source.split())


@pytest.mark.parametrize(
    "text",
    [
        r"\def\f{a}{\def\f{b}}",
        r"\def\f{a}\begin{proof}\renewcommand\f{b}\end{proof}",
        r"\def\f{a}\begingroup\def\f{b}\endgroup $\def\f{c}$",
        r"\def\f{b}{\gdef\f{a}}",
        r"\def\f{b}{\global\def\f{a}\def\f{c}}",
        r"\def\g{a}\edef\f{\g}\def\g{b}",
        r"\def\g{b}\edef\f{\noexpand\g}\def\g{a}",
        r"\def\g{a}\let\f=\g\def\g{b}",
        r"\newcommand\f{a}\providecommand\f{b}",
        r"\def\make#1{\expandafter\def\csname #1\endcsname{a}}\make{f}",
        r"\def\make#1{\def\g##1{##1#1}}\make{}\def\f{\g a}",
        r"\AtBeginDocument{\def\f{a}}\def\f{b}\begin{document}",
        r"\newif\ifnew \newtrue \ifnew\def\f{a}\else\def\f{b}\fi",
        r"\newif\ifnew {\newtrue} \ifnew\def\f{b}\else\def\f{a}\fi",
        r"\def\f{a}\if0 \def\f{b}\ifx\a\b\else\fi\def\f{c}\fi",
        r"\def\blind{1}\if1\blind\def\f{a}\fi\if0\blind\def\f{b}\fi",
        r"\def\p{x}\def\q{x}\ifx\p\q\def\f{a}\else\def\f{b}\fi",
        r"\ifx\f\undefined\def\f{a}\fi \ifx\f\undefined\def\f{b}\fi",
        r"\def\g#1{\ifx\relax#1\relax a\else b\fi}\def\f{\g{}}",
        r"\def\g#1{\ifx&#1&b\else a\fi}\def\f{\g{\alpha}}",
        r"\def\v{2}\ifnum\v>1 \def\f{a}\else\def\f{b}\fi",
        r"\newcount\n \n=2 \advance\n by 1 \def\f{\ifcase\n b\or b\or b\or a\else b\fi}",
        r"\newboolean{l}\setboolean{l}{true}\ifthenelse{\boolean{l}\AND 1<2}{\def\f{a}}{\def\f{b}}",
        r"\newcommand\f[1][]{\ifthenelse{\NOT\equal{#1}{}}{b}{a}}",
        r"\newtoggle{t}\toggletrue{t}\iftoggle{t}{\def\f{a}}{\def\f{b}}",
        r"\def\f{\ifmmode a\else b\fi}",
        r"\makeatletter\def\g{\@ifstar{a}{b}}\makeatother\def\f{\g*}",
        r"\NewDocumentCommand\g{s o O{a} m}{\IfBooleanT{#1}{b}\IfValueT{#2}{b}#3#4}\def\f{\g{}}",
        r"\NewDocumentCommand\g{O{b} O{b} d()}{#2\IfNoValueTF{#3}{b}{}}\def\f{\g[c][a](x(y))}",
        r"\newcommandx\g[3][1=b, 3={a}]{#3}\def\f{\g[c]{d}}",
        r"\def\g(#1,#2){#2}\def\f{\g(b,a)}",
        r"\usepackage{glossaries}\newglossaryentry{k}{name={a}, description={x, y}}\def\f{\gls{k}}",
        r"\renewcommand\matrix[1]{#1}\def\f{\matrix a}",
        r"\def\loop#1{\ifx\loop#1\else\expandafter\def\csname v#1\endcsname{#1}"
        r"\expandafter\loop\fi}\loop zyxa\loop \let\f\va",
        r"\foreach \x in {a,...,z}{\expandafter\xdef\csname v\x\endcsname{\x}}\let\f\va",
        r"\@tfor\x:=abc\do{\expandafter\edef\csname v\x\endcsname{\x}}\let\f\va",
        r"\def\e{}\def\f{\e a\e}",
    ],
)
def test_a_macro_means_what_it_does_in_tex(listed, text):
    (passage,) = listed(text + r" \[ \f \]")
    assert (squeezed(passage), passage.fault) == ("a", "")


@pytest.mark.parametrize(
    "hidden",
    [
        r"\iffalse X \fi",
        "\\if 0\nX \\fi",
        r"\ifdefined\long@version X \fi",
        r"\newcommand\ignore[1]{}\ignore{X}",
        r"\begin{comment} X \end{comment}",
        r"\excludecomment{old}\begin{old} X \end{old}",
        r"\newenvironment{old}{\comment}{\endcomment}\begin{old} X \end{old}",
        r"\NewEnviron{old}{}\begin{old} X \end{old}",
        r"\verb|X| \begin{lstlisting} X \end{lstlisting}",
    ],
)
def test_what_is_not_printed_is_not_read(listed, hidden):
    text = hidden.replace("X", r"\begin{equation} 0 = 1 \end{equation}")
    (passage,) = listed(text + r"\begin{equation} 1 = 1 \end{equation}")
    assert (passage.source, passage.number, passage.number_is_sure) == ("1 = 1", "1", True)


def test_a_condition_that_cannot_be_decided_leaves_its_equations_unread(listed):
    inside, after, dependent = listed(r"""\def\f{a}
        \ifarxiv \def\f{b} \begin{equation} 0 = 1 \end{equation} \fi
        \begin{equation} 1 = 1 \end{equation} So \[ \f = a \]""")
    assert r"\ifarxiv" in inside.fault
    assert r"what \f means depends on \ifarxiv" in dependent.fault
    assert (after.fault, after.number_is_sure) == ("", False)


def test_a_conditional_that_never_ends_hides_nothing(read):
    source = read(r"\iffalse \[ 1 = 1 \]")
    assert r"has no \fi" in source.warnings[0]
    assert source.events[0][0].source == "1 = 1"


@pytest.mark.parametrize(
    ("preamble", "written", "meant"),
    [
        (r"\usepackage{physics}", r"\sin[2](x)", r"\sin^2(x)"),
        (r"\usepackage{physics}", r"\sin[2x]", r"\sin(2x)"),
        (r"\usepackage{physics}", r"\Re{z}^2", r"(\Re z)^2"),
        ("", r"\sin[2](x)", r"\sin[2](x)"),
        (r"\def\s{a + b}\def\t{2c}", r"\frac\s\t + \frac{1}\t", r"\frac{a+b}{2c} + \frac{1}{2c}"),
        ("", r"\smash[b]{x} + x", "x + x"),
        (r"\DeclarePairedDelimiterX\p[2]{(}{)}{#1 - #2}", r"2\p*{a}{b}", "2(a - b)"),
        ("", r"\begin{split} a - \\ - b = \\ = c \times \\ \times d \end{split}", "a - b = c d"),
    ],
)
def test_optional_arguments_and_repeated_signs(listed, preamble, written, meant):
    (passage,) = listed(rf"{preamble} \[ {written} \]")
    assert to_latex(read_formula(passage.source).tree) == to_latex(read_formula(meant).tree)


def test_a_passage_knows_its_text_and_its_macros(listed):
    text = "\\input{parts/macros}\n\\begin{equation}\\label{e}\n 1 + \\sq{\\v} % why\n = 2\n"
    macros = "\\def\\v{\\mathbf{v}}\n\\newcommand\\sq[1]{#1^2}"
    (passage,) = listed(text + "\\end{equation}", others={"parts/macros.tex": macros})
    assert (passage.source, passage.quoted) == (r"1 + \mathbf{v}^2 = 2", r"1 + \sq{\v} = 2")
    assert (passage.file, passage.line, passage.last_line, passage.key) == ("paper.tex", 2, 4, "e")
    assert set(passage.macros) == {
        MacroUse(r"\v", 4, 14, "parts/macros.tex", 1),
        MacroUse(r"\sq", 4, 16, "parts/macros.tex", 2),
    }


def test_spans_hold_across_rows(listed):
    (passage,) = listed(r"\def\h{\frac12} \begin{align*} a &= b \\ &= \h c \end{align*}")
    assert [passage.source[use.start : use.end] for use in passage.macros] == [r"\frac12"]


def test_prose_is_plain_and_its_references_are_printed():
    source = read_text_source(r"""\documentclass{article} \newtheorem{thm}{Theorem} \def\v{\bm v}
        \title{A title} \begin{document} \section{The \emph{model} of $\v$}
        Let \(\v\) be \textbf{real}\footnote{Or $\v = 0$.}~by \eqref{b}, (\ref{b}) and \cref{b}.

        \begin{table}\caption{Hidden}\begin{tabular}{c} $z$ \end{tabular}\end{table}
        \begin{thm}[Ours]\label{t} \ensuremath{\v > 0} \end{thm}
        \begin{proof}[Proof of \cref{t}]\begin{equation} 1 = 1 \label{b}\end{equation}\end{proof}
        \end{document}""")
    texts = [(e.kind, e.text.strip(), e.title) for e in source.events if isinstance(e, Text)]
    assert texts == [
        ("section", r"The model of $\bm v$", ""),
        ("prose", r"Let $\bm v$ be real by (1), (1) and (1).", ""),
        ("begin", "theorem", "Ours"),
        ("prose", r"$\bm v > 0$", ""),
        ("end", "theorem", ""),
        ("begin", "proof", "Proof of Theorem 1"),
        ("end", "proof", ""),
    ]


@pytest.mark.parametrize(
    "text",
    [
        r"We have \be x = y \ee and more.",
        r"We have \beq \frac{a}{b} \le c \label{k} \enq and more words.",
        r"We have \begin{myeq} x = y \end{myeq} and more.",
        r"We have \begin{boxedthing} x^2 \end{boxedthing} and more.",
        r"We have \eqn{ x^2 = y } and more words.",
        r"\begin{figure*} \be x = y \ee \end{figure*}",
    ],
)
def test_what_looks_like_a_display_is_listed_as_unread(listed, text):
    unread, after = listed(text + r"\begin{equation} 1 = 1 \end{equation}")
    assert "looks like a display" in unread.fault
    assert not after.number_is_sure


def test_settings_and_text_are_no_displays(listed):
    assert not listed(r"""\looseness=-1 \parindent=0pt \begin{tcolorbox}[colback=red] Text
        \end{tcolorbox} \begin{center} $x^2 = 1$ \end{center} \mylink{a_b=c} \bf A = B \em""")


def test_displays_in_footnotes_figures_and_pictures_are_read(listed):
    text = r"""A\footnote{\[ 1 = 1 \]} \begin{figure} \[ 2 = 2 \] \end{figure}
        \begin{tikzpicture} \node {\begin{minipage}{1cm} \[ 3 = 3 \] \end{minipage}};
        \end{tikzpicture}"""
    assert [p.source for p in listed(text)] == ["1 = 1", "2 = 2", "3 = 3"]


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{numcases}{|x| =} x & for $x > 0$ \\ -x & otherwise \end{numcases}",
        r"\begin{empheq}[left={|x| = \empheqlbrace}]{align} x & \text{for $x > 0$} \\ "
        r"-x & \text{otherwise} \end{empheq}",
    ],
)
def test_numbered_cases_are_one_formula(listed, text):
    (passage,) = listed(text)
    assert (passage.number, passage.other_numbers) == ("1", ["2"])
    assert read_formula(passage.source).tree.args[1].op == "cases"


def test_constraints_stay_with_their_problem(listed):
    (passage,) = listed(
        r"\begin{align} \min_x\ & x \\ \text{s.t.}\ & x \ge 1 \\ & x \le 2 \end{align}"
    )
    assert passage.other_numbers == ["2", "3"]


def test_style_files_are_read_with_their_options(listed):
    style = r"""\newif\if@bold \DeclareOption{bold}{\@boldtrue} \ProcessOptions\relax
        \if@bold \def\v{\bm v} \else \def\v{v} \fi \def\be{\begin{equation}} \def\ee{\end{equation}}
        \def\wide#1{\setbox0\hbox{#1}\@draw} \def\section{\@startsection{section}{1}}"""
    text = r"\usepackage[bold]{mine} \section{A} \be \v = \wide{x} \ee"
    assert listed(text, others={"mine.sty": style})[0].source == r"\bm v = \wide{x}"


def test_deep_nesting_is_refused(read):
    with pytest.raises(InputError, match="nested at most"):
        read(r"\section{" * 50 + "x" + "}" * 50)
