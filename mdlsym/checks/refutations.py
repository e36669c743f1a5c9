"""Turn a point that breaks a claim into a verdict: with a simple witness, a script and a repair."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from mdlsym.budget import MILLION, within
from mdlsym.calculus import Derivation
from mdlsym.catalogue.values import Unknown
from mdlsym.checks.search import first_search, press_on, stands
from mdlsym.checks.search.evidence import describe, place
from mdlsym.checks.search.script import reproduction
from mdlsym.checks.search.trial import Trial
from mdlsym.checks.search.witnesses import completed, shrink, witness_of
from mdlsym.checks.slips.repair import repair
from mdlsym.claims import Verdict
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import Node, free_names
from mdlsym.numeric.context import Point
from mdlsym.numeric.densities import indicator

_STEPS_TO_REPAIR = 6 * MILLION


def refutation(
    relation: Node, trial: Trial, derivation: Derivation | None, explain: bool
) -> Verdict:
    """Report the trial's witness. The trial may have searched the relation's closed form."""
    shrink(trial)
    assert trial.found.witness
    (point, outcome), scope = trial.found.witness, trial.whole_scope
    evidence = f"{place(witness_of(point))} {describe(outcome)} (by {trial.compare.method})."
    verdict = Verdict("refuted", evidence, witness=witness_of(point))
    if derivation and trial.claim != relation:
        if _is_contradicted(relation, derivation, point, scope):
            return Verdict("undecided", "The calculus and a numeric evaluation disagree.")
        verdict = replace(verdict, steps=derivation.steps)
    if not explain:
        return verdict
    verdict = _with_script(verdict, relation, trial.relation, point, scope)
    mend = partial(repair, relation, trial.claim, scope, point, outcome)
    if mended := within(_STEPS_TO_REPAIR, mend, count_calls=False):
        return replace(verdict, evidence=f"{evidence} It {mended[0]}.", correction=mended[1])
    return verdict


def divergent_moment(
    relation: Node, derivation: Derivation, scope: Scope, explain: bool
) -> Verdict | None:
    """Refute a claim at a point where a moment in it does not exist."""
    for condition in derivation.conditions:
        with suppress(Unknown):
            is_met = make("ge", indicator(condition), build.ONE)
            press_on(trial := first_search(is_met, scope, effort=0.5))
            if trial.found.witness:
                shrink(trial)
                point = trial.found.witness[0]
                needs = f": it needs ${to_latex(condition, scope)}$" * bool(free_names(condition))
                evidence = f"{place(witness_of(point))} a moment diverges{needs}."
                verdict = Verdict("refuted", evidence, witness=witness_of(point))
                if not explain:
                    return verdict
                correction = (
                    rf"{to_latex(relation, scope)} \quad \text{{for }} {to_latex(condition, scope)}"
                )
                narrower = scope.given(condition)
                is_repair = free_names(condition) and stands(derivation.tree, narrower)
                verdict = replace(verdict, correction=correction if is_repair else "")
                return _with_script(verdict, relation, None, point, scope)
    return None


def _is_contradicted(relation: Node, derivation: Derivation, point: Point, scope: Scope) -> bool:
    """Tell whether, at the witness, a side differs numerically from its closed form."""
    for side, closed in zip(relation.args, derivation.tree.args, strict=True):
        with suppress(Unknown):
            if side != closed:
                trial = Trial(make("eq", side, closed), scope, effort=0.2, most_depth=1)
                there = completed(point, trial.relation, trial.whole_scope)
                if there.keys() >= trial.scope.variables.keys():
                    test = partial(trial.test, there)
                    outcome = within(2 * MILLION, test, count_calls=False)
                    if outcome and outcome.kind == "fails":
                        return True
    return False


def _with_script(
    verdict: Verdict, claimed: Node, evaluated: Node | None, point: Point, scope: Scope
) -> Verdict:
    witness = witness_of(completed(point, claimed, scope))
    return replace(
        verdict, witness=witness, script=reproduction(claimed, evaluated, scope, witness)
    )
