"""Decide a claim step by step, and say when a counterexample does not refute it."""

from dataclasses import replace

from sympy.core.cache import clear_cache

from mdlsym.checks import approximations
from mdlsym.checks.relations import judge
from mdlsym.checks.search.trial import free_scope
from mdlsym.claims import STATUSES, Reading, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula.limits import refuse_huge_numbers
from mdlsym.formula.printing import premises, to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, RELATIONS, contains
from mdlsym.numeric.densities import random_variables


def decide(reading: Reading, *, explain: bool = False) -> Verdict:
    """Decide a claim in this process. Only :mod:`mdlsym.runner` sets a hard time limit.

    With ``explain``, a refutation also gets a script and, where a small one verifies, a repair.
    """
    clear_cache()  # or the steps that SymPy takes would depend on the claims before this one
    tree = reading.tree
    scope = reading.scope.around(tree)
    steps = tree.args if tree.op == "and" else (tree,)
    verdicts: list[Verdict] = []
    for number, step in enumerate(steps, 1):
        verdict = _step(replace(reading, tree=step, scope=scope.around(step)), explain)
        if len(steps) > 1 and verdict.status != "definition":
            which = f"Step {number} of {len(steps)}"
            verdict = replace(verdict, evidence=f"{which}: {verdict.evidence}")
        verdicts.append(verdict)
        if verdict.status == "refuted":
            break
    weakest = min(verdicts, key=lambda v: (STATUSES.index(v.status), v.witness is None))
    if len(steps) > 1 and weakest.status in ("proved", "supported"):
        weakest = replace(weakest, evidence=f"Every step holds. {weakest.evidence}")
    return replace(weakest, reading=to_latex(tree, scope), premises=premises(scope))


def _step(reading: Reading, explain: bool) -> Verdict:
    relation, scope = reading.tree, reading.scope
    if relation.op in ("define", "follows"):
        return Verdict("definition", f"Introduces {to_latex(relation.args[0], scope)}.")
    if relation.op not in RELATIONS:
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
    if quoted := approximations.quoted_number(relation):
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
    if any(variable.law for variable in scope.variables.values()):
        return "A random variable stands outside a moment, so this may hold almost surely."
    if contains(reading.tree, *MOMENTS) and not random_variables(reading.tree, reading.scope):
        return "Declare the law of its random variables, as in x ~ N(0, 1)."
    return ""


def _sentence(text: str) -> str:
    first = text.split()[0]
    is_word = first.isalpha() and len(first) > 1
    return (text[0].upper() if is_word else text[0]) + text[1:].rstrip(".") + "."
