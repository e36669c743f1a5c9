"""Equation numbers, against those that a real pdfTeX prints."""

import random
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "sources.py"))
FILES = ["IEEEtran.cls", "optidef.sty", "cases.sty", "ptmr7t.tfm"]
needs_tex = pytest.mark.skipif(
    not shutil.which("pdflatex")
    or subprocess.run(["kpsewhich", *FILES], capture_output=True).returncode > 0,
    reason="pdfTeX, or a package of it that .ci/run installs, is missing",
)

# Each @ becomes a number of its own, so that no two rows or labels are alike.
COMMON = [
    r"\begin{equation} a = @ \label{e@} \end{equation}",
    r"\begin{equation} a = @ \nonumber \end{equation} \[ a = @ \tag{T@} \]",
    r"\begin{align} a &= @ \label{e@} \\ b &= @ \notag \\ \intertext{so}"
    r"c &= @ \tag{T@} \end{align}",
    r"\begin{align} a &= \begin{cases} 1 \\ 2 \end{cases} \\[2pt] &= @ \label{e@} \\ \end{align}",
    r"\begin{align*} a &= @ \\ &= @ \addtocounter{equation}{1}\tag{\theequation} \end{align*}",
    r"\begin{gather} a = @ \\ \begin{split} b &= 1 \\ &= @ \end{split} \label{e@} \end{gather}",
    r"\begin{align} a &= @ \label{e@} \intertext{and} b &= @ \end{align}",
    r"\begin{multline} a = 1 \\ + @ \label{e@} \end{multline}",
    r"\begin{eqnarray} a &=& @ \nonumber \\ &=& @ \label{e@} \\ b &=& @ \end{eqnarray}",
    r"\begin{subequations}\begin{alignat}{2} a &= @ \\ b &= @ \label{e@} \end{alignat}"
    r"\begin{equation} c = @ \end{equation}\end{subequations}",
    r"\section{A}",
    r"\section*{A} \subsection{B}",
    r"\newcounter{keep@@}\setcounter{keep@@}{\value{equation}}\setcounter{equation}{40}"
    r"\begin{equation} a = @ \end{equation}\setcounter{equation}{\value{keep@@}}",
    r"{\renewcommand\theequation{S\roman{equation}} \begin{equation} a = @ \end{equation}}",
    r"\begin{equation} a = @ \label{e@@} \end{equation} \[ b = @ \tag{\ref{e@@}a} \]",
    r"\iffalse\stepcounter{equation}\else\refstepcounter{equation}\stepcounter{equation}\fi",
]
PACKAGES = [
    r"A\footnote{\begin{equation} a = @ \end{equation}}",
    r"\begin{empheq}[box=\fbox]{align} a &= @ \\ b &= @ \label{e@} \end{empheq}",
    r"\begin{numcases}{a =} 1 & if $b$ \\ @ & else \label{e@} \end{numcases}",
    r"\begin{subnumcases}{} a = @ \\ b = @ \label{e@} \end{subnumcases}",
    r"\begin{mini}{x}{x^@}{\label{e@}}{} \addConstraint{x}{\ge 1} \end{mini}",
    r"\begin{maxi!}{x}{x^@}{\label{e@}}{} \addConstraint{x}{\ge 1} \end{maxi!}",
    r"\begin{claim} Shared. \end{claim}",
]
IEEE = [
    rf"\begin{{IEEEeqnarray}}{{rCl}} a &=& @ {first} \\ b &=& @ {second} \\ c &=& @ \label{{e@}}"
    r"\end{IEEEeqnarray}"
    for first, second in [
        ("", r"\IEEEnonumber"),
        (r"\IEEEyesnumber\IEEEyessubnumber*", ""),
        (r"\IEEEyesnumber\IEEEyessubnumber", r"\IEEEyessubnumber"),
        (r"\IEEEyessubnumber*", r"\IEEEyesnumber\IEEEyessubnumber"),
        (r"\IEEEyesnumber\IEEEyessubnumber*", r"\IEEEnosubnumber*"),
        (r"\IEEEnonumber*", r"\IEEEyesnumber*"),
    ]
]
WITHIN = r"\numberwithin{equation}{section}"
MANY = r"\usepackage{empheq,cases,optidef}\newtheorem{claim}[equation]{Claim}"


def document(head, parts, appendix, seed):
    chance, count = random.Random(seed), iter(range(1000))
    lines = []
    for k, part in enumerate(
        [*chance.sample(parts, len(parts)), appendix, *chance.sample(parts, len(parts))]
    ):
        first, *others = part.replace("@@", f"x{k}").split("@")
        lines.append(first + "".join(f"{next(count)}{rest}" for rest in others))
    return "\n".join([head, r"\begin{document}\section{A}", *lines, r"\end{document}"])


@needs_tex
@pytest.mark.parametrize(
    ("kind", "preamble", "more", "appendix"),
    [
        ("{article}", MANY, PACKAGES, r"\appendix\section{A}"),
        ("{amsart}", WITHIN, [], r"\appendix\section{A}"),
        ("{report}", "", [r"\chapter{A}"], r"\appendix\chapter{A}"),
        ("{IEEEtran}", "", IEEE, r"\appendix[A]"),
        ("{IEEEtran}", WITHIN, [], r"\appendices\section{A}"),
        ("{revtex4-2}", "", [], r"\appendix\section{A}"),
        ("[eqsecnum]{revtex4-2}", "", [], r"\appendix*\section{A}"),
        ("{elsarticle}", "", [], r"\appendix\section{A}"),
    ],
)
def test_numbers_are_those_that_pdftex_prints(tmp_path, kind, preamble, more, appendix):
    head = rf"\documentclass{kind}\usepackage{{amsmath}}{preamble}"
    (tmp_path / "paper.tex").write_text(document(head, COMMON + more, appendix, seed=head))
    count, differences = BENCHMARK["compare"](tmp_path, "paper.tex")
    assert not differences
    assert count["agree"] == count["listed"] == count["printed"] > 30
    assert count["extra"] == count["faults"] == count["unsure"] == count["TeX errors"] == 0


@needs_tex
def test_only_equations_that_are_referred_to_are_numbered(listed, tmp_path):
    passages = listed(r"""\documentclass{article}\usepackage{mathtools}\mathtoolsset{showonlyrefs}
        \begin{document} See \eqref{d}. \begin{equation} a = 1 \label{a} \end{equation}
        \begin{align} b &= 2 \label{b} \\ c &= 3 \\ d &= 4 \label{d} \end{align} And \eqref{b}.
        \end{document}""")
    _, labels, _ = BENCHMARK["compile_numbers"](tmp_path / "paper.tex", runs=2)
    assert [p.number for p in passages] == ["", labels["b"], "", labels["d"]] == ["", "1", "", "2"]


THREE = "".join(rf"\begin{{equation}} {k} = {k} \label{{e{k}}} \end{{equation}}" for k in range(3))


def test_a_class_that_is_not_known_makes_numbers_unsure(listed):
    passages = listed(r"\documentclass{journal}" + THREE)
    assert [(p.number_is_sure, p.key) for p in passages] == [(False, f"e{k}") for k in range(3)]


def test_a_class_is_read_from_its_file(listed):
    own = r"\LoadClass{article}\@addtoreset{equation}{section}\def\theequation{\thesection-\@arabic"
    passages = listed(
        r"\documentclass{journal}\section{A}" + THREE, others={"journal.cls": own + r"\c@equation}"}
    )
    assert (passages[1].number, passages[1].number_is_sure) == ("1-2", True)


def test_the_aux_file_settles_what_is_unsure(listed):
    aux = {"paper.aux": r"\newlabel{e0}{{J.1}{1}{}{equation.1}{}}"}
    first, second, _ = listed(r"\documentclass{journal}" + THREE, others=aux)
    assert (first.number, first.number_is_sure, second.number_is_sure) == ("J.1", True, False)


def test_an_aux_file_that_disagrees_is_used_with_a_warning(read):
    source = read(THREE, others={"paper.aux": r"\newlabel{e1}{{7}{1}} \newlabel{e2}{{8}{1}}"})
    assert [(p.number, p.number_is_sure) for (p,) in source.events] == [
        ("1", False),
        ("7", False),
        ("8", True),
    ]
    assert "may be out of date" in source.warnings[0]


@needs_tex
@pytest.mark.parametrize(("options", "noted"), [("prl", "note 1"), ("nofootinbib", "1")])
def test_revtex_numbers_a_footnote_with_the_bibliography(listed, tmp_path, options, noted):
    note, body = listed(rf"""\documentclass[{options}]{{revtex4-2}}\begin{{document}}
        A\footnote{{\begin{{equation}} a = 1 \end{{equation}}}}
        \begin{{equation}} b = 2 \label{{b}} \end{{equation}} \end{{document}}""")
    _, labels, _ = BENCHMARK["compile_numbers"](tmp_path / "paper.tex", runs=1)
    assert (body.number, body.number_is_sure) == (labels["b"], True)
    assert (note.number, note.number_is_sure) == (noted, noted == "1")
