"""Compare the equations and numbers that are read from papers with those that pdfTeX prints.

Usage: python benchmarks/sources.py [CLONES [LIST]]

LIST, by default sources.json, points at papers by repository, commit and main file. CLONES holds a
checkout of each, named ``owner+name``. Each paper is compiled in a temporary copy. Without CLONES,
only the speed of reading is measured.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from mdlsym.latex.source import read_source, read_text_source

# Every equation number is set by one of these commands. A \write is carried out only in a box that
# reaches the page, so the trial settings of amsmath leave no trace, and \eqref is told apart.
_WITNESS = r"""
\makeatletter \newwrite\W@out \immediate\openout\W@out=\jobname.numbers \newcount\W@count
\newif\ifW@quiet
\def\W@note#1{\ifW@quiet\else \global\advance\W@count1
  \begingroup\let\protect\string \def\ignorespaces{}\def\unskip{}\def\@@italiccorr{}%
  \edef\W@{\endgroup\write\W@out{\the\W@count|\CurrentFilePath/\CurrentFile|%
    \@currenvline|\the\inputlineno|%
    \noexpand\unexpanded{#1}}}\W@ \fi}
\def\W@once#1#2{\ifdefined#1\expandafter\NewCommandCopy\csname W\string#1\endcsname#1%
  \protected\edef#1{{\unexpanded{\W@note{#2}\W@quiettrue}%
    \expandafter\noexpand\csname W\string#1\endcsname}}\fi}
\AddToHook{begindocument/end}{\makeatletter
  \W@once\@eqnnum\theequation \W@once\theequationdis\theequation
  \W@once\theIEEEsubequationdis\theIEEEsubequation
  \ifdefined\maketag@@@ \let\W@tag\maketag@@@ \def\maketag@@@#1{\W@note{#1}\W@tag{#1}}\fi
  \ifdefined\eqref \NewCommandCopy\W@eqref\eqref
    \RenewDocumentCommand\eqref{sm}{{\W@quiettrue\W@eqref{#2}}}\fi \makeatother}
\makeatother \PassOptionsToPackage{draft}{graphicx}
"""


class Printed(NamedTuple):
    """A number, with the line on which its environment begins and the one that TeX had reached."""

    number: str
    file: str
    first: int
    last: int


def plain(number: str) -> str:
    return re.sub(r"\\[a-z]+|[{}$()^*†‡'\s]", "", number)


def compile_numbers(main: Path, runs: int = 1) -> tuple[list[Printed], dict[str, str], int]:
    """Run pdfTeX in a file's folder; return the numbers, the labels and the count of errors."""
    (main.parent / "witness.tex").write_text(_WITNESS + rf"\input{{{main.name}}}")
    command = ["pdflatex", "-draftmode", "-no-shell-escape", "-interaction=batchmode", "witness"]
    confined = os.environ | {"openout_any": "p"}
    for _ in range(runs):
        subprocess.run(command, cwd=main.parent, env=confined, capture_output=True, timeout=120)
    log, noted, aux = (
        path.read_text("latin-1") if path.exists() else ""
        for path in (main.parent / f"witness.{suffix}" for suffix in ("log", "numbers", "aux"))
    )
    labels = dict(re.findall(r"\\newlabel\{(.*?)\}\{\{((?:[^{}]|\{[^{}]*\})*)\}", aux))
    noted = re.sub(r"\\(?:eq)?ref *\{(.*?)\}", lambda found: labels.get(found[1], "?"), noted)
    records = re.findall(r"(?m)^(\d+)\|/?(.*?)\|\D*(\d*)\|(\d+)\|(.*)", noted)
    printed = [
        Printed(plain(number), os.path.normpath(file), int(first or last), int(last))
        for _, file, first, last, number in sorted(records, key=lambda record: int(record[0]))
        if "EQ_tag_box" not in number  # empheq sets its numbers a second time
    ]
    return printed, {key: plain(text) for key, text in labels.items()}, log.count("\n! ")


def compare(folder: Path, main: str) -> tuple[Counter, list[str]]:
    """Count the printed numbers, those whose equation is listed, and those that agree.

    A number agrees if we give it to a passage of the same display, and any label there has it too.
    """
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, "paper")
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".git", "*.aux"), symlinks=True)
        start = time.process_time()
        source = read_source(copy, main)
        count = Counter(milliseconds=round(1000 * (time.process_time() - start)))
        printed, labels, count["TeX errors"] = compile_numbers(copy / main, runs=2)
    passages = [p for chain in source.events if isinstance(chain, list) for p in chain]
    numbers = {id(p): [plain(n) for n in (p.number, *p.other_numbers) if n] for p in passages}
    count["passages"], count["faults"] = len(passages), sum(bool(p.fault) for p in passages)
    count["unsure"] = sum(not p.number_is_sure for p in passages)
    count["extra"] = max(0, sum(map(len, numbers.values())) - len(printed))
    notes = []
    for number, file, first, last in printed:
        if first == last:  # in a macro's argument, TeX has only the line on which that ends
            first = 1 + max(
                (n.last for n in printed if n.file == file and n.last < last), default=0
            )
        near = [p for p in passages if p.file == file and first <= p.last_line and p.line <= last]
        ours = [p for p in near if number in numbers[id(p)]]
        agrees = any(labels.get(p.key, number) in numbers[id(p)] for p in ours)
        count.update(printed=1, listed=int(bool(near)), agree=int(agrees))
        if not agrees:
            count["wrong and sure"] += all(p.number_is_sure for p in near)
            found = [p.number for p in near]
            notes.append(f"{file}, line {first}: pdfTeX prints ({number}), we have {found}")
    return count, notes


def speed() -> None:
    section = r"""Let $\vx \in \R^n$ be as in \eqref{e%d}, and \emph{recall} the bound \cite{a}.
    \begin{align} \norm{\vx + \vy}^2 &= \sq{\vx} + 2 \vx^T \vy + \sq{\vy} \label{e%d} \\
    &\le 2 \sq{\vx} + 2 \sq{\vy} \nonumber \end{align}"""
    head = r"\def\vx{\mathbf{x}} \def\vy{\mathbf{y}} \newcommand\sq[1]{\|#1\|^2}"
    for size in (200, 2000):
        text = head + "".join(section % (k, k) + " Some words." * 60 for k in range(size))
        start = time.process_time()
        read_text_source(text)
        print(f"{size} displays: {time.process_time() - start:.2f} s")


def agreement(clones: str, pointers: str = str(Path(__file__).with_suffix(".json"))) -> None:
    total: Counter = Counter()
    for paper in json.loads(Path(pointers).read_text()):
        count, notes = compare(Path(clones, paper["repo"].replace("/", "+")), paper["main"])
        total.update(count)
        print(paper["repo"], dict(count), *notes[:5], sep="\n  ", flush=True)
    print("In all:", dict(total))


if __name__ == "__main__":
    if sys.argv[1:]:
        agreement(*sys.argv[1:])
    speed()
