"""Judge one exact relation: derive what can be derived, search, then try to prove."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from mdlsym.budget import MILLION, within
from mdlsym.calculus import Derivation, resolve
from mdlsym.checks import conventions
from mdlsym.checks.proof import FAILURES, prove
from mdlsym.checks.proof.analysis import closed_form
from mdlsym.checks.search import special_points
from mdlsym.checks.search.counterexamples import complexity
from mdlsym.checks.search.evidence import describe, effort, place, witness_of
from mdlsym.checks.search.script import reproduction
from mdlsym.checks.search.trial import Trial, completed, look_closely, try_to_break
from mdlsym.checks.slips.repair import repair
from mdlsym.claims import Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.build import make
from mdlsym.formula.printing import to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import BINDERS, MOMENTS, Node, contains, free_names, walk
from mdlsym.numeric.binders.binders import infinite_sign

_STEPS_TO_DERIVE, _STEPS_TO_PROVE, _STEPS_TO_REPAIR = 8 * MILLION, 3 * MILLION, 3 * MILLION
_LEAST_DIGITS = 1.5


def judge(relation: Node, scope: Scope, *, explain: bool = False) -> Verdict:
    """Return the verdict on a relation, taking every variable's domain as meant."""
    # An author who declares nothing takes it for granted that the formula has a value.
    guessed = any(variable.origin == "guess" for variable in scope.variables.values())
    derivation = _derived(relation, scope)
    if derivation and derivation.conditions and _allows_infinity(relation):
        derivation = None  # the closed form covers only the moments that converge
    witnessed = None
    if derivation and contains(relation, *MOMENTS):
        if guessed:
            scope = replace(scope, constraints=scope.constraints + derivation.conditions)
        elif divergence := _divergent_moment(derivation, scope):
            return _with_script(divergence, relation, None, scope, explain)
        trial = _search_derived(relation, derivation, scope, singular=not guessed)
        if not trial.found.witness:
            witnessed = _cross_check(relation, scope)
            if witnessed.found.witness:
                return Verdict("undecided", "The calculus and a numeric evaluation disagree.")
    else:  # derivatives are searched numerically, so no refutation rests on our rules for them
        trial = try_to_break(relation, scope, singular=not guessed)
        if not trial.found.witness and _is_blunt(trial):
            trial = try_to_break(relation, scope, effort=2.5, singular=not guessed)
    if trial.found.witness:
        return _refutation(relation, trial, scope, derivation, explain)
    if not trial.passed:
        return _unsearched(relation, trial, scope, explain)
    if (
        not guessed
        and trial.relation == relation
        and (pole := within(MILLION, lambda: special_points.pole(trial, scope)))
    ):
        return _with_script(pole, relation, relation, scope, explain)

    checked = effort(trial)
    if witnessed and witnessed.passed:
        checked += f" The moments were also checked by {witnessed.method}."
    if derivation and (not witnessed or witnessed.passed):
        conditions = () if guessed else derivation.conditions
        if how := within(_STEPS_TO_PROVE, lambda: prove(derivation.tree, scope, conditions)):
            has_gaps = trial.found.undefined or _may_have_kinks(relation)
            where = ", wherever both sides are defined" if has_gaps else ""
            steps = derivation.steps if derivation.working else ()
            return Verdict("proved", f"{how}{where}. {checked}", steps=steps)
    return _unproved(relation, trial, scope, explain, checked)


def _unsearched(relation: Node, trial: Trial, scope: Scope, explain: bool) -> Verdict:
    """Turn to the calculus for a relation that the search could evaluate nowhere."""
    if _is_implicit_series(relation, scope) and (
        how := within(_STEPS_TO_DERIVE, lambda: prove(relation, scope))
    ):
        return Verdict("proved", f"{how}. The root, solved for numerically, agrees.")
    if (closed := _with_closed_forms(relation, scope)) != relation:
        verdict = judge(closed, scope, explain=explain)
        note = "Its sums and integrals were first put in closed form."
        return replace(verdict, evidence=f"{verdict.evidence} {note}")
    unreached = trial.found.obstacles.most_common(1)
    reason = unreached[0][0] if unreached else "no point was found where it has a value"
    return Verdict("undecided", f"Out of reach: {reason}.")


def _allows_infinity(relation: Node) -> bool:
    return relation.op in ("eq", "le", "ge") and any(map(infinite_sign, relation.args))


def _with_closed_forms(relation: Node, scope: Scope) -> Node:
    """Replace the sums and integrals whose closed forms a search of their own confirms."""
    table: dict[Node, Node] = {}
    bound = {part.args[1].name for part in walk(relation) if part.op in BINDERS}
    for part in {part for part in walk(relation) if part.op in ("sum", "integral")}:
        if part in relation.args or not free_names(part) <= scope.variables.keys() - bound:
            continue
        with suppress(*FAILURES):
            closed = within(_STEPS_TO_PROVE, partial(closed_form, part, scope))
            if closed and not contains(closed, "sum", "integral"):
                trial = try_to_break(make("eq", part, closed), scope, effort=0.3)
                table |= {part: closed} if trial.passed and not trial.found.witness else {}
    return build.substitute(relation, table)


def _is_implicit_series(relation: Node, scope: Scope) -> bool:
    return contains(relation, "order") and any(bound.op == "eq" for bound in scope.constraints)


def _may_have_kinks(relation: Node) -> bool:
    bodies = (node.args[0] for node in walk(relation) if node.op == "derivative")
    return any(contains(body, "abs", "sign", "sqrt", "arg", "min", "max") for body in bodies)


def _derived(relation: Node, scope: Scope) -> Derivation | None:
    symmetric = not contains(relation, *MOMENTS)  # then the result serves only to prove
    with suppress(OutOfReach):
        return within(_STEPS_TO_DERIVE, lambda: resolve(relation, scope, symmetric=symmetric))
    return None


def _divergent_moment(derivation: Derivation, scope: Scope) -> Verdict | None:
    for condition in derivation.conditions:
        is_met = make("ge", make("cases", build.ONE, condition, build.ZERO), build.ONE)
        if witness := try_to_break(is_met, scope).found.witness:
            needs = f": it needs {to_latex(condition, scope)}" if free_names(condition) else ""
            evidence = f"{place(witness_of(witness[0]))} a moment diverges{needs}."
            return Verdict("refuted", evidence, witness=witness_of(witness[0]))
    return None


def _search_derived(relation: Node, derivation: Derivation, scope: Scope, singular: bool) -> Trial:
    """Search the closed form. Its own singularities may be removable, and do not count."""
    trial = try_to_break(derivation.tree, scope, singular=singular)
    if (witness := trial.found.witness) and witness[1].kind == "singular":
        side = relation.args["left" not in witness[1].text]
        if contains(side, *MOMENTS):
            return try_to_break(derivation.tree, scope, singular=False)
    return trial


def _cross_check(relation: Node, scope: Scope) -> Trial:
    """Evaluate the moments without the calculus, at a few points."""
    trial = try_to_break(relation, scope, effort=0.1, singular=False)
    if trial.passed or trial.found.witness:
        return trial
    return try_to_break(relation, scope, singular=False)


def _refutation(
    relation: Node, trial: Trial, scope: Scope, derivation: Derivation | None, explain: bool
) -> Verdict:
    assert trial.found.witness
    point, outcome = trial.found.witness
    evidence = f"{place(witness_of(point))} {describe(outcome)} (by {trial.method})."
    verdict = Verdict("refuted", evidence, witness=witness_of(point))
    if excuse := conventions.excuse(relation, scope):
        return replace(verdict, status="undecided", evidence=f"{evidence} It holds {excuse}.")
    if derivation and trial.relation == derivation.tree != relation:
        verdict = replace(verdict, steps=derivation.steps)
    if not explain:
        return verdict
    verdict = _with_script(verdict, relation, trial.relation, scope, explain)
    mended = within(_STEPS_TO_REPAIR, lambda: repair(relation, derivation, scope, point, outcome))
    if mended:
        return replace(verdict, evidence=f"{evidence} It {mended[0]}.", correction=mended[1])
    return verdict


def _unproved(relation: Node, trial: Trial, scope: Scope, explain: bool, checked: str) -> Verdict:
    """Support a relation only if the search could really have broken it."""
    if (
        closer := within(_STEPS_TO_PROVE, lambda: look_closely(trial, scope))
    ) and closer.found.witness:
        return _refutation(relation, closer, scope, None, explain)
    if tie := within(_STEPS_TO_PROVE, lambda: special_points.tie(trial, scope)):
        return _with_script(tie, relation, trial.relation, scope, explain)
    found, obstacles = trial.found, trial.found.obstacles
    # Far out, a true gap can lie below any precision. At a simple point it should not.
    if relation.op in special_points.STRICT and found.ties:
        point = min(found.ties, key=complexity)
        if complexity(point) <= 5 * len(point) + 3 or len(found.ties) > len(found.held):
            witness = witness_of(point)
            evidence = f"{place(witness)} the two sides cannot be told apart."
            return Verdict("undecided", evidence, witness=witness)
    if doubt := next((reason for reason in obstacles if "may not" in reason), ""):
        reason = f"at some points {doubt}"
    elif trial.passed < max(obstacles.total(), min(3, obstacles.total() + 1)):
        reason = f"at most points {obstacles.most_common(1)[0][0]}"
    elif relation.op == "ne" and free_names(relation):
        reason = "a search cannot show that two sides never meet"
    elif _is_blunt(trial):
        reason = "the simulation cannot tell the sides apart to 3%"
    else:
        return Verdict("supported", f"No counterexample was found. {checked}")
    return Verdict("undecided", f"No counterexample was found, but {reason}.")


def _is_blunt(trial: Trial) -> bool:
    """Tell whether most points, and all but two, compared the sides to under the least digits."""
    return sum(each >= _LEAST_DIGITS for each in trial.digits) < min(3, len(trial.digits) / 2)


def _with_script(
    verdict: Verdict, claimed: Node, evaluated: Node | None, scope: Scope, explain: bool
) -> Verdict:
    if not explain or verdict.witness is None:
        return verdict
    witness = completed(verdict.witness, claimed, scope)
    return replace(
        verdict, witness=witness, script=reproduction(claimed, evaluated, scope, witness)
    )
