"""Decide a claim step by step, and say when a counterexample does not refute it."""

from dataclasses import replace

from sympy.core.cache import clear_cache

from mdlsym.checks import approximations, conventions
from mdlsym.checks.reductions import by_reduction
from mdlsym.checks.relations import judge
from mdlsym.checks.search.trial import free_scope
from mdlsym.claims import STATUSES, Reading, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import rewrite
from mdlsym.formula.limits import refuse_huge_numbers
from mdlsym.formula.printing import premises, to_latex
from mdlsym.formula.scope import Scope, random_variables
from mdlsym.formula.tree import MOMENTS, RELATIONS, UP_TO_A_CONSTANT, contains, operands

_HOLDS = ("proved", "supported")


def decide(reading: Reading, *, explain: bool = False) -> Verdict:
    """Decide a claim in this process. Only :mod:`mdlsym.runner` sets a hard time limit.

    With ``explain``, a refutation also gets a script and, where a small one verifies, a repair.
    """
    clear_cache()  # or the steps that SymPy takes would depend on the claims before this one
    steps = _steps(reading)
    verdicts = _excused(reading, [_step(step, explain) for step in steps])
    scope = reading.scope.around(reading.tree)
    verdict = verdicts[0] if len(steps) == 1 else _chain(steps, verdicts)
    shown = to_latex(reading.written or reading.tree, reading.scope)
    return replace(verdict, reading=shown, premises=premises(scope) + verdict.premises)


def _steps(reading: Reading) -> list[Reading]:
    tree = reading.tree
    if reading.scope.conventions.get("decibel") == "rounded":
        tree = rewrite(tree, conventions.rounded_decibels)
    steps = operands(tree, "and")
    return [replace(reading, tree=step, scope=reading.scope.around(step)) for step in steps]


def _chain(steps: list[Reading], verdicts: list[Verdict]) -> Verdict:
    """Give a chain the status of its weakest step, and name every step that has that status."""
    parts = [
        replace(verdict, latex=(latex := to_latex(step.tree, step.scope)), reading=latex)
        for step, verdict in zip(steps, verdicts, strict=True)
    ]
    weakest = min(verdicts, key=lambda v: (STATUSES.index(v.status), v.witness is None))
    alike = [k for k, verdict in enumerate(verdicts) if verdict.status == weakest.status]
    sentences = [f"Step {k + 1} of {len(steps)}: {verdicts[k].evidence}" for k in alike]
    if weakest.status in ("proved", "supported"):
        sentences = ["Every step holds.", sentences[0]]
    evidence = weakest.evidence if weakest.status == "definition" else " ".join(sentences)
    needed = tuple(dict.fromkeys(premise for verdict in verdicts for premise in verdict.premises))
    return replace(weakest, evidence=evidence, parts=tuple(parts), premises=needed)


def _excused(reading: Reading, verdicts: list[Verdict]) -> list[Verdict]:
    """Withdraw the refutations that one other convention lifts, if it breaks no other step."""
    refuted = [k for k, verdict in enumerate(verdicts) if verdict.status == "refuted"]
    own = _steps(reading)
    for words, other in conventions.other_readings(reading) if refuted else ():
        steps = _steps(other)
        if len(steps) != len(own):
            continue
        changed = [
            k
            for k, step in enumerate(steps)
            if (step.tree, step.scope.variables) != (own[k].tree, own[k].scope.variables)
        ]
        lifted = [k for k in changed if k in refuted and _step(steps[k], False).status in _HOLDS]
        kept = (steps[k] for k in changed if verdicts[k].status in _HOLDS)
        if lifted and all(_step(step, False).status != "refuted" for step in kept):
            for k in lifted:
                evidence = f"{words} As it was read, it fails. {verdicts[k].evidence}"
                verdicts[k] = Verdict("undecided", evidence, witness=verdicts[k].witness)
            break
    return verdicts


def _step(reading: Reading, explain: bool) -> Verdict:
    relation, scope = reading.tree, reading.scope
    if relation.op in ("define", "follows"):
        return Verdict("definition", f"Introduces ${to_latex(relation.args[0], scope)}$.")
    if relation.op not in {*RELATIONS, *UP_TO_A_CONSTANT, "iff"}:
        return Verdict("undecided", "This states no equation or inequality to check.")
    if reading.missing:
        return Verdict("undecided", _sentence(reading.missing))
    if contains(relation, *MOMENTS) and any(
        bound.op == "eq" and random_variables(bound, scope) for bound in scope.constraints
    ):
        advice = "Define the symbol that depends on it, as in y := 2x."
        return Verdict("undecided", f"An equation ties a random variable. {advice}")
    try:
        refuse_huge_numbers(relation)
    except OutOfReach as error:
        return Verdict("undecided", f"Out of reach: {error}.")
    doubt = _doubt(reading)
    if reduced := by_reduction(relation, scope):
        verdict = reduced
    elif quoted := approximations.quoted_number(relation):
        verdict = approximations.judge_quoted(relation, quoted, scope)
    elif relation.op == "approx" and not contains(relation, "order"):
        verdict = approximations.judge_approximation(relation, scope)
    else:
        verdict = judge(relation, scope, explain=explain and not doubt)
    if verdict.status == "refuted" and doubt:
        return replace(verdict, status="undecided", evidence=f"{verdict.evidence} {doubt}")
    return verdict


def _doubt(reading: Reading) -> str:
    """Say why a counterexample would not refute, if it would not."""
    scope = free_scope(reading.tree, reading.scope)
    if guessed := {name: v for name, v in scope.variables.items() if v.origin == "guess"}:
        declarations = "; ".join(premises(Scope(guessed)))
        return f"The domain was guessed. To claim it throughout, declare: {declarations}."
    if reading.doubt:
        return _sentence(reading.doubt)
    is_conditional = contains(reading.tree, "given", "pdf")
    if not is_conditional and any(variable.law for variable in scope.variables.values()):
        return "A random variable stands outside a moment, so this may hold almost surely."
    if contains(reading.tree, *MOMENTS) and not random_variables(reading.tree, reading.scope):
        return "Declare the law of its random variables, as in x ~ N(0, 1)."
    return ""


def _sentence(text: str) -> str:
    first = text.split()[0]
    is_word = first.isalpha() and len(first) > 1
    return (text[0].upper() if is_word else text[0]) + text[1:].rstrip(".") + "."
