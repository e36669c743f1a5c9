"""Whatever the input, the reader gives a document or an InputError, in bounded time and memory.

Run as a script, with a kind, a seed and a count, it fuzzes for longer.
"""

import gzip
import io
import random
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from mdlsym.errors import InputError
from mdlsym.latex.source import read_source

MEMORY, SECONDS = 1_000_000_000, 60

LATEX = r"""
\[ \] \[ \] $$ $ \( \) \begin{align} \end{align} \begin{equation} \end{equation} \begin{split}
\end{split} \begin{array} \end{array} \begin{numcases} \end{numcases} \begin{empheq}
\begin{document} \begin{subequations} \end{subequations} \begin{IEEEeqnarray} \IEEEyessubnumber
\begin{proof} \begin \end \end{proof} \begin{figure} \end{figure} \begin{a} \end{a} \\ & = x 1 ² -
+ * , < ( ) { } { } { } [ ] # #1 #2 ## \a \a \a \b {\a} {a} {equation} {\a\a} {#1#1} [1] {O{a}m}
{d()} \def \def\a \def\b#1 \edef\a \gdef \let \global \newcommand \NewDocumentCommand
\newenvironment \NewEnviron \newcommandx \DeclarePairedDelimiterX \csname \endcsname \expandafter
\noexpand \if \ifx \ifnum \ifcase \iffalse \ifa \newif \else \or \fi \ifthenelse \NOT \equal
\@ifstar \@ifnextchar \setcounter \stepcounter \numberwithin \newcount \advance \value \the \Alph
\theequation \appendix \section \footnote \tag \eqno \label \ref \intertext \input \input{paper}
\import \endinput \usepackage \usepackage{physics} \sin \documentclass \newtheorem \AtBeginDocument
\g@addto@macro \ensuremath \be \ee \newglossaryentry % \
\frac \foreach in \@for := \do
"""
MARKDOWN = r"""
$$ $$ $$ $ \[ \] \\[ \\] \( \) \begin{align} \end{align} ``` ```{math} ```{note} ` ::: :::{math} >
- 1. # === --- <!-- --> where: <pre> </pre> {eq}`a` :label: (a) {#eq-a} @eq-a [^1]: [a](b) ** _ x =
1 \def\a{\a} \a \input{paper.md} { } % &#4; &#1; \\ {% %} | !!!
"""


def soup(chance, vocabulary):
    words = chance.choices(vocabulary.split(), k=chance.randint(0, 40))
    return "".join(word + chance.choice(["", "", " ", "\n", "\n\n", "\n    "]) for word in words)


def damaged_archive(chance):
    data, text = io.BytesIO(), rb"\documentclass{article} \[ 1 = 1 \] \input{b}"
    names = ["a.tex", chance.choice(["b.tex", "../b.tex", "/b.tex", "é/" * 60 + "b.tex"])]
    if is_zip := chance.random() < 0.5:
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.writestr(zipfile.ZipInfo(name), text if name == "a.tex" else b"", 8)
    else:
        with tarfile.open(fileobj=data, mode="w") as archive:
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = len(text) * (name == "a.tex")
                archive.addfile(member, io.BytesIO(text))
    damaged = bytearray(data.getvalue()[: chance.choice([3000, 3000, chance.randint(1, 3000)])])
    for _ in range(chance.randint(0, 4)):
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
    return bytes(damaged) if is_zip else gzip.compress(damaged)


KINDS = {
    "paper.tex": lambda chance: soup(chance, LATEX).encode(),
    "paper.md": lambda chance: soup(chance, MARKDOWN).encode(),
    "archive": damaged_archive,
}


def fuzz(kind, seed, count):
    """Return how many inputs held a display."""
    chance, found = random.Random(seed), 0
    with TemporaryDirectory() as folder:
        path = Path(folder, kind)
        for _ in range(count):
            path.write_bytes(KINDS[kind](chance))
            try:
                with suppress(InputError):
                    found += any(isinstance(event, list) for event in read_source(path).events)
            except Exception as error:
                error.add_note(repr(path.read_bytes()))
                raise
        assert list(Path(folder).iterdir()) == [path]
    return found


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are those of Linux")
@pytest.mark.parametrize("kind", KINDS)
def test_fuzzing_under_caps(kind):
    run = subprocess.run(
        [sys.executable, __file__, kind, "1", "500"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert int(run.stdout) > 50


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    print(fuzz(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
