"""Measure how many errors `check` finds in unedited documents, and how much it decides.

Usage: python benchmarks/documents.py [CLONES]

documents.json points at errata, by the commit that fixed each, and at research papers. CLONES holds
a git clone of each repository, named ``owner+name``. Without it, only the planted slips in
appendices/ and the speed are measured. The errata and the slips are model-labelled.
"""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from mdlsym import InputError, check_document
from mdlsym.api.documents import judged
from mdlsym.latex.source import read_source
from mdlsym.theory.document import read_document

HERE = Path(__file__).parent
DECIDED = ("proved", "supported", "refuted", "suspect")
LATER_DISPLAYS = 3
"""How many displays after an erratum are checked with it, since they may blame it."""


def covering(document, first, last, file=None):
    """Return the positions of the entries that stand on these lines."""
    passages = enumerate(entry.passage for entry in document.entries)
    return [
        k
        for k, p in passages
        if p.line <= last and first <= max(p.line, p.last_line) and file in (None, p.file)
    ]


def findings(verdicts):
    return [step for v in verdicts for step in v.parts or (v,) if step.is_finding]


def appendices():
    counts = Counter()
    for name, slips in json.loads((HERE / "appendices/slips.json").read_text()).items():
        document = read_document(read_source(HERE / f"appendices/{name}.tex"))
        flagged = {verdict.label for verdict in judged(document) if verdict.is_finding}
        for slip in slips:
            places = covering(document, slip["first"], slip["last"])
            labels = {document.entries[k].label for k in places}
            counts.update(slips=1, flagged=bool(flagged & labels))
            flagged -= labels
        right = check_document(HERE / f"appendices/{name}_ok.tex")
        counts.update(elsewhere=len(flagged), in_right_copies=len(findings(right)))
    print(f"planted slips: {dict(counts)}", flush=True)


def checkout(clone, commit, path, folder):
    """Write a document's file, and the LaTeX sources of its repository, into a folder."""
    git = ["git", "-C", clone]
    listed = subprocess.check_output([*git, "ls-tree", "-rz", "--name-only", commit], text=True)
    sources = r".*\.(tex|sty|cls|def)" if path.endswith(".tex") else re.escape(path)
    for name in (name for name in listed.split("\0") if re.fullmatch(sources, name)):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(subprocess.check_output([*git, "show", f"{commit}:{name}"]))
    return Path(folder, path)


def flags_at(clone, commit, path, line):
    with TemporaryDirectory() as folder:
        document = read_document(read_source(checkout(clone, commit, path, folder)))
    places = covering(document, line, line, Path(path).name)
    labels = {document.entries[k].label for k in places}
    later = [e.label for e in document.entries[max(places, default=10**9) + 1 :] if not e.is_inline]
    verdicts = judged(document, {*labels, *later[:LATER_DISPLAYS]})
    return len(findings(verdict for verdict in verdicts if verdict.label in labels))


def errata(clones, cases):
    caught = 0
    for case in cases:
        clone, (before, after) = clones / case["repo"].replace("/", "+"), case["lines"]
        try:
            count = flags_at(clone, case["fix"] + "^", case["path"], before)
            caught += bool(count) and flags_at(clone, case["fix"], case["path"], after) < count
        except InputError as error:
            print(f"  {case['repo']}: {error}")
    print(f"errata flagged before the fix and not after: {caught} of {len(cases)}", flush=True)


def papers(clones, cases):
    total = Counter()
    for case in cases:
        with TemporaryDirectory() as folder:
            clone = clones / case["repo"].replace("/", "+")
            main = checkout(clone, case["commit"], case["main"], folder)
            verdicts = [v for v in judged(read_document(read_source(main))) if v.file]
        counts = Counter(
            displays=len(verdicts),
            read=sum(v.status != "unread" for v in verdicts),
            definitions=sum(v.status == "definition" for v in verdicts),
            decided=sum(v.status in DECIDED for v in verdicts),
            flagged=sum(v.is_finding for v in verdicts),
        )
        total.update(counts)
        print(f"  {case['repo']}: {dict(counts)}", flush=True)
        for v in (verdict for verdict in verdicts if verdict.is_finding):
            print(f"    {v.status} {v.file}:{v.line}: {v.evidence[:200]}")
    print(f"papers: {dict(total)}", flush=True)


def speed():
    """Time the command on a paper whose chapters are the right copies of the appendices."""
    paths = sorted(HERE.glob("appendices/*_ok.tex"))
    chapters = [
        re.sub(r"\\(documentclass.*|(begin|end)\{document\})", "", p.read_text()) for p in paths
    ]
    sizes = [sum(not e.is_inline for e in read_document(read_source(p)).entries) for p in paths]
    text, count, k = "", 0, 0
    while count < 200:
        text += rf"\chapter{{Next}} \begingroup {chapters[k]} \endgroup"
        count, k = count + sizes[k], (k + 1) % len(paths)
    with TemporaryDirectory() as folder:
        Path(folder, "paper.tex").write_text(text)
        start = time.perf_counter()
        subprocess.run(["mdlsym", "check", Path(folder, "paper.tex")], capture_output=True)
    print(f"{count} displays: {time.perf_counter() - start:.0f} s", flush=True)


def main(clones=None):
    appendices()
    speed()
    pointers = json.loads((HERE / "documents.json").read_text())
    for tuned in (True, False) if clones else ():
        print("### tuned on" if tuned else "### not tuned on")
        for measure in (errata, papers):
            measure(Path(clones), [c for c in pointers[measure.__name__] if c["tuned"] == tuned])


if __name__ == "__main__":
    main(*sys.argv[1:])
