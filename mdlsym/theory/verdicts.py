"""Judge a whole document: each chain alone, then again those that rest on a slip."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mdlsym.claims import STATUSES, Verdict
from mdlsym.formula.tree import Node
from mdlsym.theory.chains import Chain, Entry
from mdlsym.theory.document import Document
from mdlsym.theory.premises import Premise


@dataclass(frozen=True)
class Judgement:
    """The verdict on a step, the entry in which it is shown, and any side as it should be."""

    verdict: Verdict
    home: int
    mended: tuple[int, Node] | None = None
    blame: "Judgement | None" = None
    """A finding in an earlier equation, which would make this step hold."""
    is_repeat: bool = False


_SETTLED = ("proved", "supported", "definition")

Run = Callable[[Sequence[Chain]], Iterable[list[Judgement]]]
"""Judges chains, and gives their judgements in the same order."""


def judge_document(
    document: Document, run: Run, labels: Collection[str] | None = None
) -> list[Verdict]:
    """Return a verdict for each display, and for each inline formula that is a finding."""
    wanted = {
        k for k, entry in enumerate(document.entries) if labels is None or entry.label in labels
    }
    chains = [chain for chain in document.chains if wanted.intersection(chain.homes)]
    judged = list(run(chains))
    repairs: dict[int, list[tuple[Node, Node | None]]] = {}
    for chain, found in zip(chains, judged, strict=True):
        faulty = _faulty(chain, _with_repairs(chain, repairs) or chain)
        repairs[chain.place] = [
            (chain.trees[k], new)
            for (k, new), verdict in _faults(found)
            if faulty.isdisjoint(verdict.uses)  # else it only carries an earlier slip
        ]
    again = {
        k: mended
        for k, (chain, found) in enumerate(zip(chains, judged, strict=True))
        if (mended := _with_repairs(chain, repairs))
        and any(_may_change(j, chain, mended) for j in found)
    }
    for k, found in zip(again, run(list(again.values())), strict=True):
        if len(found) == len(judged[k]):
            faulty = _faulty(chains[k], again[k])
            judged[k] = list(map(partial(_better, faulty), judged[k], found))
    steps: dict[int, list[Verdict]] = defaultdict(list)
    for chain, found in zip(chains, judged, strict=True):
        for judgement in found:
            if not chain.is_remark or judgement.verdict.status not in ("definition", "undecided"):
                steps[judgement.home].append(judgement.verdict)
    for judgement in (j.blame for found in judged for j in found if j.blame):
        steps[judgement.home] = _with_blame(steps[judgement.home], judgement.verdict)
    verdicts = ((k, _merged(document.entries[k], steps[k])) for k in sorted(wanted))
    shown = [v for k, v in verdicts if v.is_finding or not document.entries[k].is_inline]
    if missing := ", ".join(document.source.missing):
        lost = f"No equation in these files was checked, as they cannot be read: {missing}."
        shown.append(Verdict("unread", lost, label="missing inputs"))
    return shown


def _with_blame(steps: list[Verdict], blame: Verdict) -> list[Verdict]:
    """Put the finding in the place of its equation's last step, unless that is settled."""
    is_open = steps and steps[-1].status in ("definition", "undecided")
    if not is_open or any(step.is_finding for step in steps):
        return steps
    place = next(
        (k for k, step in enumerate(steps) if step.reading == blame.reading), len(steps) - 1
    )
    return [*steps[:place], replace(blame, latex=steps[place].latex), *steps[place + 1 :]]


def _faults(found: list[Judgement]) -> Iterator[tuple[tuple[int, Node | None], Verdict]]:
    """Yield each side of a chain that is at fault, with what it should be if that is known."""
    for k, judgement in enumerate(found):
        if judgement.mended or judgement.verdict.status == "refuted":
            yield judgement.mended or (k + 1, None), judgement.verdict


def _with_repairs(chain: Chain, repairs: dict[int, list[tuple[Node, Node | None]]]) -> Chain | None:
    """Correct each premise that is at fault, or else leave it out."""

    def repaired(premise: Premise) -> Premise | None:
        for old, new in repairs.get(premise.place, ()) if premise.place != chain.place else ():
            if old in (premise.right, premise.left):
                if new is None:
                    return None
                left, right = (
                    new if side == old else side for side in (premise.left, premise.right)
                )
                source = f"{premise.source} as corrected"
                return replace(
                    premise, left=left, right=right, source=source, tokens=[], is_mended=True
                )
        is_drawn = not premise.tokens and premise.is_assumed  # from a side, as its zero is
        return None if is_drawn and repairs.get(premise.place) else premise

    premises, recent = (
        tuple(filter(None, map(repaired, p))) for p in (chain.premises, chain.recent)
    )
    changed = premises != chain.premises or recent != chain.recent
    return replace(chain, premises=premises, recent=recent) if changed else None


def _faulty(chain: Chain, mended: Chain) -> set[str]:
    """Return the sources of the premises that were corrected or left out."""
    kept = {*mended.premises, *mended.recent}
    return {premise.source for premise in (*chain.premises, *chain.recent) if premise not in kept}


def _may_change(judgement: Judgement, chain: Chain, mended: Chain) -> bool:
    verdict = judgement.verdict
    return verdict.status not in _SETTLED or not _faulty(chain, mended).isdisjoint(verdict.uses)


def _better(faulty: set[str], printed: Judgement, repaired: Judgement) -> Judgement:
    """A step that holds with either form of an earlier equation is not flagged."""
    is_settled = repaired.verdict.status in _SETTLED or repaired.is_repeat
    if printed.verdict.status in _SETTLED or printed.is_repeat:
        used = sorted(faulty.intersection(printed.verdict.uses))
        if not used or printed.verdict.status == "definition":
            return printed
        evidence = f"It follows from {used[0].partition(':')[0]} as printed, which has a finding."
        doubted = replace(printed.verdict, status="undecided", evidence=evidence, steps=())
        return repaired if is_settled else replace(printed, verdict=doubted)
    is_hidden = repaired.verdict.is_finding and repaired.verdict.weight >= 0.5  # by the first slip
    return repaired if is_settled or (is_hidden and not printed.verdict.is_finding) else printed


def _merged(entry: Entry, steps: list[Verdict]) -> Verdict:
    """Give an entry the verdict of its weakest step."""
    passage = entry.passage
    if entry.fault:
        steps = [Verdict("unread", entry.fault)]
    elif not steps:
        steps = [
            Verdict("definition", "It states a condition, or opens a chain that goes on below.")
        ]
    weakest = min(steps, key=lambda step: (STATUSES.index(step.status), -step.weight))
    evidence = weakest.evidence
    if len(steps) > 1:
        evidence = f"Step {steps.index(weakest) + 1} of {len(steps)}: {evidence}"
    if entry.restated:
        evidence += f" It was read as your declarations restate it: ${entry.restated}$."
    if not passage.number_is_sure and passage.key and weakest.is_finding:
        evidence += f" Its number is not certain; its label is {passage.key}."
    return replace(
        weakest,
        evidence=evidence,
        label=entry.label,
        latex=passage.quoted or passage.latex,
        expanded_latex=passage.latex if passage.macros else "",
        file=passage.file,
        line=passage.line,
        place=f"{passage.file}, cell {passage.cell}, line {passage.line}" if passage.cell else "",
        parts=tuple(steps) if len(steps) > 1 else (),
    )
