"""Put the outcome of a step into words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mdlsym.checks.slips.blame import Blame
from mdlsym.checks.slips.edits import Edit
from mdlsym.checks.slips.quoting import corrected
from mdlsym.checks.slips.suspicion import Slip
from mdlsym.checks.steps import phrases, ways
from mdlsym.checks.steps.bench import Bench, Limit, Way
from mdlsym.claims import Status, Verdict
from mdlsym.formula.tree import walk
from mdlsym.latex.written.printing import as_written, name_as_written
from mdlsym.theory.chains import Chain
from mdlsym.theory.displays import citation
from mdlsym.theory.names import free_set, is_density, is_name
from mdlsym.theory.premises import Origin, Premise, solved

_ENDS = ("0", r"\infty")
_GENERIC = {
    "functional": "its open sums and integrals taken as any linear operators",
    "series": "its series taken as any linear operators",
    "moment": "its means taken under a generic law",
    "density": "its densities taken from a generic joint law",
    "atom": "its unread parts taken as any quantities",
}


def located(verdict: Verdict, chain: Chain, k: int) -> Verdict:
    left, right = chain.trees[k : k + 2]
    sign = chain.signs[k].text
    reading = verdict.reading or f"{as_written(left)} {sign} {as_written(right)}"
    quoted = (_source(chain, j) for j in (k, k + 1))
    return replace(verdict, reading=reading, latex=f" {sign} ".join(quoted))


def _source(chain: Chain, k: int) -> str:
    tokens, source = chain.sides[k].tokens, chain.entries[chain.homes[k]].passage.source
    text = source[min(token.at for token in tokens) : max(token.end for token in tokens)]
    is_whole = text.count(r"\left") == text.count(r"\right") and text.count("{") == text.count("}")
    return (
        text if is_whole and "&" not in text and "\\\\" not in text else as_written(chain.trees[k])
    )


def resting(verdict: Verdict, premises: Iterable[Premise]) -> Verdict:
    return replace(verdict, uses=(*verdict.uses, *phrases.sources(premises)))


def _on(bench: Bench, way: Way, status: Status, evidence: str, weight: float = 0.5) -> Verdict:
    assumed, uses = phrases.assumed(bench, way), phrases.uses(bench, way)
    return Verdict(status, evidence, premises=assumed, uses=uses, weight=weight)


def held(bench: Bench, way: Way) -> Verdict:
    instance, setting = bench.first(way), way.setting
    assert instance
    is_numeric = not free_set(bench.left, bench.right) - instance.standard and instance.printed <= {
        "estimate"
    }
    if is_numeric and not ways.has_arrays(bench, way) and not phrases.conditions(setting):
        return Verdict("supported", phrases.witness(bench, way))
    conditions, is_weak = phrases.conditions(setting), ways.is_weak(bench, way)
    conditions += ["its random variables are independent"] * bench.model(way).takes_independence
    signed, large = (
        (
            bench.outcome(way.where(values=values)) if setting.values == "small" else "void"
            for values in ("signed", "large")
        )
        if not setting.simulated
        else ("void", "void")
    )
    if large in ("fails", "mixed"):
        conditions, is_weak = [*conditions, "its scalars lie between 0 and 1"], True
    elif signed in ("fails", "mixed"):
        conditions.append("its scalars are positive")
    claim = f"It holds{' if ' * bool(conditions)}{phrases.listed(conditions)}{phrases.given(way)}"
    if is_weak:
        return _on(
            bench, way, "undecided", f"{claim}, and not in general. Declare what holds here."
        )
    covered = "of either sign" if signed == "holds" else "that are positive"
    digits = max(1, int(-np.log10(bench.tolerance(instance))))
    how = (
        f"by simulation, to {2 * bench.tolerance(instance):.0%},"
        if setting.simulated and not setting.cubature
        else f"to {digits} digits"
    )
    generic = "".join(
        f", and {words}" for key, words in _GENERIC.items() if key in instance.printed
    )
    evidence = f"The sides agree {how} at random points, with values {covered} and sizes up to 5"
    return _on(bench, way, "supported", f"{claim}. {evidence}{generic}.")


def reread(verdict: Verdict, bench: Bench, sign: str) -> Verdict:
    reading = f"{as_written(bench.left)} {sign} {as_written(bench.right)}"
    evidence = f"{verdict.evidence} It has two readings, and holds in the less usual one."
    return replace(verdict, reading=reading, evidence=evidence)


def held_in_the_limit(bench: Bench, way: Way, limits: tuple[Limit, ...]) -> Verdict:
    claim = f"It holds{_as(limits)}{phrases.given(way)}"
    evidence = "At random points its error falls below 1% of the smallest term that it keeps"
    return _on(bench, way, "supported", f"{claim}. {evidence}.")


def _as(limits: tuple[Limit, ...]) -> str:
    ends = (rf"${as_written(name)} \to {_ENDS[grows]}$" for name, grows in limits)
    return f" as {phrases.listed(ends)}" if limits else ""


def ordered(bench: Bench, way: Way, *, is_signed: bool) -> Verdict:
    positive = (
        "its scalars are positive"
        + ", and its matrices positive definite" * ways.has_arrays(bench, way)
    )
    conditions = phrases.conditions(way.setting) + [positive] * (not is_signed)
    claim = f"It holds{' if ' * bool(conditions)}{phrases.listed(conditions)}{phrases.given(way)}"
    evidence = "No random point breaks it, with values from 0.001 to 1000 and sizes up to 30"
    return _on(bench, way, "supported", f"{claim}. {evidence}.")


def with_correction(verdict: Verdict, origin: Origin, edit: Edit) -> Verdict:
    correction, evidence = corrected(origin.passage, origin.tree, edit), verdict.evidence
    if macro := correction.macro:
        evidence += f" It comes from the macro {macro.name}, defined at {macro.file}:{macro.line}."
    verdict = replace(verdict, evidence=evidence, expanded_correction=correction.expanded)
    return replace(verdict, correction=correction.text, edit=correction.span)


def _suspect(bench: Bench, way: Way, evidence: str, weight: float) -> Verdict:
    return _on(bench, way, "suspect", f"{evidence}. {phrases.witness(bench, way)}", weight)


def suspected(bench: Bench, slip: Slip, origin: Origin, limits: tuple[Limit, ...] = ()) -> Verdict:
    mended = f"holds{_as(limits)} with {phrases.change(slip.edit)}{phrases.given(slip.way)}"
    evidence = f"It fails as printed, and {mended}"
    if limits:
        verdict = _on(bench, slip.way, "suspect", f"{evidence}.", slip.weight)
    else:
        verdict = _suspect(bench, slip.way, evidence, slip.weight)
    return with_correction(verdict, origin, slip.edit)


def blamed(bench: Bench, blame: Blame, origin: Origin) -> Verdict:
    premise, user = blame.premise, citation(bench.chain)
    evidence = f"{user} relies on this and fails, and holds with {phrases.change(blame.edit)} here"
    verdict = _suspect(bench, blame.way, f"A step of {evidence}", 0.5 + 0.1 * premise.is_later)
    reading = f"{as_written(premise.left)} = {as_written(premise.right)}"
    uses = (user, *(source for source in verdict.uses if source != premise.source))
    return with_correction(replace(verdict, reading=reading, uses=uses), origin, blame.edit)


def differing(bench: Bench, way: Way) -> Verdict:
    evidence = f"Both sides can be worked out{phrases.given(way)}, and they differ"
    return _suspect(bench, way, evidence, 0.45)


def outlying(bench: Bench, way: Way) -> Verdict:
    evidence = f"The expressions before and after this one agree{phrases.given(way)}"
    return _suspect(bench, way, f"{evidence}, and it differs from both", 0.7)


def consequence(source: str = "the step before") -> Verdict:
    evidence = f"It fails as printed, and holds once {phrases.cited(source)} is corrected."
    return Verdict("undecided", evidence)


def repeated(way: Way, *, is_given: bool) -> Verdict:
    uses = phrases.sources(way.all_premises)
    if is_given:
        return Verdict("definition", f"Repeats {phrases.cited(uses[0])}.", uses=uses)
    evidence = f"It repeats {phrases.cited(uses[0])}, which does not confirm it."
    return Verdict("undecided", evidence, uses=uses)


def introduced(chain: Chain, k: int) -> Verdict:
    sides = [solved(tree, tree)[0] for tree in chain.trees[k : k + 2]]
    name = next(filter(is_name, sides[:: -1 if k else 1]), sides[0])
    verb = "Updates" if chain.ops[k] == "becomes" else "Introduces"
    return Verdict("definition", f"{verb} ${as_written(name)}$.")


def posed() -> Verdict:
    return Verdict(
        "definition", "The text poses it as a condition, a model or an equation to solve."
    )


def unread(fault: str) -> Verdict:
    advice = "Restate it with `read:` in a declarations file."
    return Verdict("unread", f"A side cannot be read: {fault}. {advice}")


def failed(bench: Bench, chain: Chain, k: int) -> Verdict:
    """Say what is missing from a step that could be neither confirmed nor faulted."""
    sides = chain.sides[k : k + 2]
    atoms = sum(p.span[1] - p.span[0] for side in sides for p in walk(side.tree) if p.op == "atom")
    if 3 * atoms > sum(side.tokens[-1].end - side.tokens[0].at for side in sides):
        return unread(next((side.fault for side in sides if side.fault), "its dots are not read"))
    named = tuple(map(name_as_written, _missing(bench)))
    advice = "Declare its symbols, or name its premises with `from:`."
    if named:
        advice = (
            f"Say what {phrases.listed(f'${n}$' for n in named)} {'are' if named[1:] else 'is'}."
        )
    if chain.ops[k] in ("approx", "follows", "tends"):
        reason = "It holds in no limit that was tried, and needs a regime such as `n -> \\infty`"
    elif chain.ops[k] not in ("eq", "propto", "define"):
        reason = "It could not be shown for all values of its symbols"
    elif bench.outcome(Way()) == "void":
        reason = f"It is out of reach, as {bench.obstacle or 'it is too costly to evaluate'}"
    else:
        reason = "It does not follow from what was understood, and no small edit mends it"
    return Verdict("undecided", f"{reason}. {advice}", missing=named)


def _missing(bench: Bench) -> list[str]:
    """Name what only one side comes down to, if those are few."""
    way = ways.nearest(bench)[0]
    lone = [side.name for side in (bench.left, bench.right) if is_name(side)]
    odd = sorted(ways.apart(bench, way) - {p.name for p in bench.model(way).parts if is_density(p)})
    return odd if len(odd) < 4 else [name for name in lone if name in odd]
