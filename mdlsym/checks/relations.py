"""Judge one exact relation: derive what can be derived, search, try to prove, and search harder."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mdlsym.budget import MILLION, within
from mdlsym.calculus import Derivation, resolve
from mdlsym.catalogue.values import Unknown
from mdlsym.checks.proof import Proof, prove
from mdlsym.checks.refutations import divergent_moment, refutation
from mdlsym.checks.search import first_search, press_on
from mdlsym.checks.search.evidence import coverage, is_blunt, weakness
from mdlsym.checks.search.trial import Trial
from mdlsym.claims import Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, OPTIMA, Node, Op, contains
from mdlsym.numeric.binders.binders import infinite_sign
from mdlsym.numeric.inference import INFERENCE
from mdlsym.numeric.montecarlo import TooRare

_STEPS_TO_DERIVE, _STEPS_TO_PROVE = 8 * MILLION, 3 * MILLION
_STEPS_TO_PROVE_AT_ONCE = 1.2 * MILLION
_DERIVED: tuple[Op, ...] = (*MOMENTS, *INFERENCE, *OPTIMA)
"""What is searched in closed form, if it has one. Derivatives and integrals are not, so that no
refutation rests on our rules for them."""


def judge(relation: Node, scope: Scope, *, explain: bool = False, proves: bool = True) -> Verdict:
    """Return the verdict on a relation, taking every variable's domain as meant.

    Unless it ``proves``, it only searches.
    """
    # An author who declares nothing takes it for granted that the formula has a value.
    is_declared = all(variable.origin == "user" for variable in scope.variables.values())
    derivation = _derived(relation, scope) if contains(relation, *_DERIVED) else None
    if derivation and not is_declared:
        scope = scope.given(*derivation.conditions)
        derivation = replace(derivation, conditions=())
    elif derivation and (divergence := divergent_moment(relation, derivation, scope, explain)):
        return divergence
    trial = _search(relation, derivation, scope, is_declared)
    if not derivation and not (isinstance(trial, Trial) and trial.found.witness):
        derivation = None if contains(relation, *_DERIVED) else _derived(relation, scope)
        if derivation and derivation.tree != relation and not _has_seen(trial):
            closed = _search(relation, derivation, scope, is_declared)
            trial = closed if _has_seen(closed) else trial
    if isinstance(trial, Unknown) or not _has_seen(trial):
        return _unsearched(relation, trial, scope)

    checked = ""
    if not trial.found.witness:
        if derivation and trial.claim != relation and contains(relation, *_DERIVED):
            second = _cross_check(relation, scope)
            if second and second.found.witness:
                return Verdict("undecided", "The calculus and a numeric evaluation disagree.")
            checked = f" It was also checked by {second.compare.method}." if second else ""
        attempt = partial(_proof, relation, trial.whole_scope, derivation, is_declared)
        if proof := _prove_or_press_on(attempt if proves else lambda: None, trial):
            return _proved(proof, derivation, trial, checked)
        trial = _with_simulation(trial)
    if trial.found.witness:
        return refutation(relation, trial, derivation, explain)
    if why := weakness(trial):
        return Verdict("undecided", f"No counterexample was found, but {why}.")
    return Verdict("supported", f"No counterexample was found. {coverage(trial)}{checked}")


def _prove_or_press_on(attempt: Callable[[], Proof | None], trial: Trial) -> Proof | None:
    """A long proof of an inequality waits for the harder search, which may show it to be vain."""
    steps = _STEPS_TO_PROVE_AT_ONCE if trial.is_inequality else _STEPS_TO_PROVE
    finished = within(steps, lambda: [attempt()])
    if finished and finished[0]:
        return finished[0]
    press_on(trial)
    is_open = trial.is_inequality and not (finished or trial.found.witness)
    return within(_STEPS_TO_PROVE, attempt) if is_open else None


def _derived(relation: Node, scope: Scope) -> Derivation | None:
    symmetric = not contains(relation, *_DERIVED)  # then the result serves only to prove
    with suppress(OutOfReach):
        found = within(_STEPS_TO_DERIVE, partial(resolve, relation, scope, symmetric=symmetric))
        allows_infinity = relation.op in ("eq", "le", "ge") and any(
            map(infinite_sign, relation.args)
        )
        if found and not (found.conditions and allows_infinity):  # it covers finite values only
            return found
    return None


def _search(
    relation: Node, derivation: Derivation | None, scope: Scope, is_declared: bool
) -> Trial | Unknown:
    """Return the first search, or why there is none. A closed form's poles may be removable."""
    searched = derivation.tree if derivation else relation
    left, right = (
        is_declared and a == b for a, b in zip(relation.args, searched.args, strict=True)
    )
    try:
        trial = first_search(searched, scope, needs_value=(left, right))
        if not trial.found.witness and is_blunt(trial):
            return first_search(searched, scope, effort=2.5, needs_value=(left, right))
    except Unknown as error:
        return error
    return trial


def _has_seen(trial: Trial | Unknown) -> bool:
    return isinstance(trial, Trial) and bool(trial.found.passed or trial.found.witness)


def _unsearched(relation: Node, trial: Trial | Unknown, scope: Scope) -> Verdict:
    is_implicit = contains(relation, "order") and any(c.op == "eq" for c in scope.constraints)
    proof = within(_STEPS_TO_DERIVE, partial(prove, relation, scope)) if is_implicit else None
    if proof and not proof.open:
        return Verdict("proved", f"{proof.argument}.")
    if isinstance(trial, Unknown):
        reason = str(trial)
    elif trial.found.obstacles:
        reason = trial.found.obstacles.most_common(1)[0][0]
    elif trial.found.too_rare:
        reason = str(TooRare())
    elif trial.visited:
        reason = "no point was found where it has a value"
    else:
        reason = "no point was found that meets all the declarations"
    return Verdict("undecided", f"Out of reach: {reason}.")


def _with_simulation(trial: Trial) -> Trial:
    """Moments as double integrals reach few points, so let a simulation search further out."""
    if trial.compare.depth > 1 and contains(trial.claim, *MOMENTS) and not trial.found.witness:
        with suppress(Unknown):
            scope, needs_value = trial.whole_scope, trial.needs_value
            wider = first_search(trial.claim, scope, needs_value=needs_value, most_depth=0)
            press_on(wider)
            is_needed = trial.is_inequality or weakness(trial)
            if wider.found.witness or (is_needed and wider.found.passed > trial.found.passed):
                return wider
    return trial


def _cross_check(relation: Node, scope: Scope) -> Trial | None:
    """Evaluate at a few points without the calculus, if that can be done."""
    for effort in (0.1, 0.5):
        with suppress(Unknown):
            trial = first_search(
                relation, scope, effort=effort, needs_value=(False, False), most_depth=1
            )
            if _has_seen(trial):
                return trial
    return None


def _proof(
    relation: Node, scope: Scope, derivation: Derivation | None, is_declared: bool
) -> Proof | None:
    proof = prove(relation, scope, derivation)
    return None if proof and proof.open and is_declared else proof


def _proved(proof: Proof, derivation: Derivation | None, trial: Trial, checked: str) -> Verdict:
    needs = tuple(to_latex(need, trial.whole_scope) for need in proof.open)
    where = f", provided that ${'$ and $'.join(needs)}$" if needs else ""
    evidence = f"{proof.argument}{where}. {coverage(trial)}{checked}"
    return Verdict("proved", evidence, steps=derivation.steps if derivation else (), premises=needs)
