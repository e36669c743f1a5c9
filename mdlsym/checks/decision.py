"""Turn searches and proofs into a verdict."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from flint import acb

from mdlsym.calculus import Derivation, resolve
from mdlsym.checks.allowance import within
from mdlsym.checks.comparison import describe, show
from mdlsym.checks.densities import random_variables
from mdlsym.checks.numeric.values import Bindings
from mdlsym.checks.proof import prove
from mdlsym.checks.search import complexity, exact
from mdlsym.checks.trial import Trial, free_scope, try_to_break
from mdlsym.claims import STATUSES, Reading, Verdict
from mdlsym.errors import OutOfReach
from mdlsym.formula import build
from mdlsym.formula.limits import refuse_huge_numbers
from mdlsym.formula.printing import premises, to_latex
from mdlsym.formula.scope import Scope
from mdlsym.formula.tree import MOMENTS, RELATIONS, Node, contains, free_names, walk


def decide(reading: Reading, *, explain: bool = False) -> Verdict:
    """Decide a claim in this process, with no time limit on the search.

    With ``explain``, a refutation also gets a script and, where a small one verifies, a repair.
    """
    tree = reading.tree
    scope = reading.scope.around(tree)
    steps = tree.args if tree.op == "and" else (tree,)
    verdicts: list[Verdict] = []
    for number, step in enumerate(steps, 1):
        verdict = _step(replace(reading, tree=step, scope=scope.around(step)), explain)
        if len(steps) > 1:
            verdict = replace(
                verdict, evidence=f"Step {number} of {len(steps)}: {verdict.evidence}"
            )
        verdicts.append(verdict)
        if verdict.status == "refuted":
            break
    weakest = min(verdicts, key=lambda v: (STATUSES.index(v.status), v.witness is None))
    return replace(weakest, reading=to_latex(tree, scope), premises=premises(scope))


def _step(reading: Reading, explain: bool) -> Verdict:
    relation, scope = reading.tree, reading.scope
    if relation.op in ("define", "follows"):
        return Verdict("definition", f"Introduces {to_latex(relation.args[0])}.")
    if relation.op not in RELATIONS:
        return Verdict("undecided", "This states no equation or inequality to check.")
    if reading.missing:
        return Verdict("undecided", reading.missing)
    try:
        refuse_huge_numbers(relation)
    except OutOfReach as error:
        return Verdict("undecided", f"Out of reach: {error}.")
    if quoted := _quoted_number(relation):
        return _doubted(_judge_quoted(relation, quoted, scope), reading)
    if relation.op == "approx" and not contains(relation, "order"):
        return _approximation(reading)
    return _doubted(_judge(relation, scope, explain and not _doubt(reading)), reading)


def _judge(relation: Node, scope: Scope, explain: bool) -> Verdict:
    guessed = any(variable.origin == "guess" for variable in scope.variables.values())
    derivation = _derived(relation, scope)
    has_moments = contains(relation, *MOMENTS)
    # A derivative is always searched numerically, so that no refutation rests on our own rules.
    subject = derivation.tree if derivation and has_moments else relation
    witnessed: Trial | None = None
    if derivation and has_moments:
        for condition in derivation.conditions:
            outside = try_to_break(build.make("ge", _indicator(condition), build.ONE), scope)
            if outside.found.witness and not guessed:
                return _no_moment(condition, outside.found.witness[0])
        scope = replace(scope, constraints=scope.constraints + derivation.conditions * guessed)
        witnessed = _cross_check(relation, scope)
        if (
            witnessed.found.witness
            and try_to_break(subject, scope, effort=0.3).found.witness is None
        ):
            return Verdict(
                "undecided", "The calculus and a numeric evaluation disagree on a moment."
            )
    trial = try_to_break(subject, scope, singular=not guessed)
    if trial.found.witness:
        return _refutation(relation, trial, scope, derivation, explain)
    if tie := _exact_tie(trial, scope):
        return tie
    obstacles = trial.found.obstacles
    if not trial.passed:
        reason = (
            obstacles.most_common(1)[0][0]
            if obstacles
            else "no point was found where it is defined"
        )
        return Verdict("undecided", f"Out of reach: {reason}.")

    checked = _effort(trial)
    if witnessed and witnessed.passed:
        checked += f" The moments were also checked by {witnessed.method}."
    conditions = derivation.conditions if derivation and not guessed else ()
    if derivation and not (has_moments and not (witnessed and witnessed.passed)):
        how = within(3, lambda: prove(derivation.tree, scope, conditions))
        if how:
            where = " wherever it is defined" if trial.found.undefined else ""
            steps = derivation.steps if derivation.working else ()
            return Verdict("proved", f"{how}{where}. {checked}", steps=steps)
    if any("may not" in reason for reason in obstacles):
        reason = next(reason for reason in obstacles if "may not" in reason)
        return Verdict("undecided", f"No counterexample was found, but at some points {reason}.")
    if trial.passed < min(3, obstacles.total() + 1) or 3 * trial.passed < obstacles.total():
        return Verdict(
            "undecided", f"Out of reach at most points: {obstacles.most_common(1)[0][0]}."
        )
    return Verdict("supported", f"No counterexample was found. {checked}")


def _derived(relation: Node, scope: Scope) -> Derivation | None:
    with suppress(OutOfReach):
        return within(
            10, lambda: resolve(relation, scope, symmetric=not contains(relation, *MOMENTS))
        )
    return None


def _cross_check(relation: Node, scope: Scope) -> Trial:
    """Evaluate the moments without the calculus, at a few points."""
    trial = try_to_break(relation, scope, effort=0.1)
    return trial if trial.passed or trial.found.witness else try_to_break(relation, scope)


def _indicator(condition: Node) -> Node:
    return build.make("cases", build.ONE, condition, build.ZERO)


def _witness(point: Bindings) -> tuple[dict[str, object], str]:
    witness = {name: exact(value) for name, value in point.items()}
    shown = (
        f"{name} = {value.tolist() if value.is_Matrix else value}"
        for name, value in witness.items()
    )
    place = (
        ", ".join(shown)
        .replace("*I", "i")
        .replace(" I", " i")
        .replace("[I", "[i")
        .replace("-I", "-i")
    )
    if len(place) > 400:
        place = (
            ", ".join(f"{n} = {v}" for n, v in witness.items() if not v.is_Matrix)
            + " (see the witness)"
        )
    return witness, f"At {place}," if point else "As it stands,"


def _no_moment(condition: Node, point: Bindings) -> Verdict:
    witness, place = _witness(point)
    needs = f": it needs {to_latex(condition)}" if free_names(condition) else ""
    return Verdict("refuted", f"{place} a moment diverges{needs}.", witness=witness)


def _refutation(
    relation: Node, trial: Trial, scope: Scope, derivation: Derivation | None, explain: bool
) -> Verdict:
    assert trial.found.witness
    point, outcome = trial.found.witness
    witness, place = _witness(point)
    confirmed = {"b": "", "h": " at two precisions", "M": ", and again on a fresh seed"}[
        trial.method[0]
    ]
    evidence = f"{place} {describe(outcome)} (by {trial.method}{confirmed})."
    if _holds_by_another_convention(relation, scope):
        text = (
            f"It holds under another convention for the gradient by a symmetric matrix. {evidence}"
        )
        return Verdict("undecided", text, witness=witness)
    derived = derivation is not None and trial.relation == derivation.tree != relation
    verdict = Verdict(
        "refuted",
        evidence,
        witness=witness,
        steps=derivation.steps if derivation and derived else (),
    )
    if not explain:
        return verdict
    from mdlsym.checks.repair import repair
    from mdlsym.checks.script import reproduction

    verdict = replace(verdict, script=reproduction(trial.relation, scope, witness))
    if mended := within(3, lambda: repair(relation, derivation, scope, point, outcome)):
        return replace(verdict, evidence=f"{evidence} It {mended[0]}.", correction=mended[1])
    return verdict


def _holds_by_another_convention(relation: Node, scope: Scope) -> bool:
    """Try the two ways in which books differentiate by a symmetric matrix."""
    gradients = [
        node
        for node in walk(relation)
        if node.op == "derivative"
        and node.shape
        and (v := scope.variables.get(str(node.args[1].value)))
        if v.properties & {"symmetric", "hermitian", "diagonal"}
    ]
    if not gradients:
        return False
    both = {g: build.add(g, build.make("transpose", g)) for g in gradients}
    halved = {g: build.div(total, build.TWO) for g, total in both.items()}
    diagonal = {g: build.make("diag", build.make("diag", g)) for g in gradients}
    tied = {g: build.sub(total, diagonal[g]) for g, total in both.items()}
    variants = (build.substitute(relation, table) for table in (halved, tied))
    return any(not try_to_break(v, scope, effort=0.3).found.witness for v in variants)


def _exact_tie(trial: Trial, scope: Scope) -> Verdict | None:
    """Refute a strict inequality whose sides are provably equal at a simple point."""
    if trial.relation.op not in ("lt", "gt", "succ", "ne"):
        return None
    from mdlsym.formula.symbolic import from_sympy

    for point in sorted(trial.found.ties, key=complexity)[:3]:
        witness, place = _witness(point)
        if complexity(point) > 10 * len(point) + 20:
            break
        table = {
            scope.variables[name].symbol: from_sympy(value)[0] for name, value in witness.items()
        }
        with suppress(ValueError):
            equality = build.substitute(build.make("eq", *trial.relation.args), table)
            if within(1, lambda: prove(equality, Scope())):  # noqa: B023
                return Verdict("refuted", f"{place} the two sides are equal.", witness=witness)
        if complexity(point) <= 5 * len(point) + 3 or len(trial.found.ties) > len(trial.found.held):
            return Verdict(
                "undecided", f"{place} the two sides cannot be told apart.", witness=witness
            )
    return None


def _effort(trial: Trial) -> str:
    held = trial.found.held
    points = f"{trial.passed} points" if trial.passed > 1 else "one point"
    if held and not held[0][0] and trial.passed == 1:
        text = f"Checked by {trial.method}"
    else:
        text = f"Checked by {trial.method} at {points}"
    if (
        trial.relation.op == "eq"
        and (digits := sorted(o.digits for _, o in held)[len(held) // 2]) < 9999
    ):
        text += f", typically to {max(digits, 1)} digits"
    if trial.passed > 12:
        text += ", with boundaries and extreme values among them"
    if skipped := trial.found.obstacles.total():
        text += f"; {skipped} more could not be evaluated"
    return text + "."


def _quoted_number(relation: Node) -> Node | None:
    """Return the rounded decimal that one side of a closed equation is, times a power of ten."""
    if relation.op not in ("eq", "approx") or free_names(relation):
        return None
    for side in reversed(relation.args):
        plain = all(node.op in ("number", "mul", "pow") for node in walk(side))
        if plain and (digits := [node for node in walk(side) if node.text]) and len(digits) == 1:
            return digits[0]
    return None


def _judge_quoted(relation: Node, quoted: Node, scope: Scope) -> Verdict:
    if not try_to_break(build.make("eq", *relation.args), scope).found.witness:
        return _judge(build.make("eq", *relation.args), scope, explain=False)
    side = next(side for side in reversed(relation.args) if quoted in walk(side))
    unit = build.power(build.number(10), int(Decimal(quoted.text).as_tuple().exponent))
    allowed = build.make("abs", build.substitute(side, {quoted: unit}))
    within_unit = build.make("le", build.make("abs", build.sub(*relation.args)), allowed)
    witness = try_to_break(build.make("eq", *relation.args), scope).found.witness
    assert witness
    if not witness[1].sides:
        return Verdict("refuted", f"As it stands, {describe(witness[1])}.", witness={})
    value = show(witness[1].sides[side == relation.args[0]], len(quoted.text) + 3)
    if try_to_break(within_unit, scope).found.witness:
        evidence = (
            f"The value is {value}: the quoted number is off by more than one in its last digit."
        )
        return Verdict("refuted", evidence, witness={})
    return Verdict("supported", f"The value is {value}, within one in the last quoted digit.")


def _approximation(reading: Reading) -> Verdict:
    """Judge by the ratio of the sides in the stated regime, and measure the error."""
    relation, scope = reading.tree, reading.scope
    equality = build.make("eq", *relation.args)
    verdict = _judge(equality, scope, explain=False)
    if verdict.status != "refuted":
        return verdict
    regime = scope.limit
    if regime is None or regime.args[1].name not in free_names(relation) or relation.args[0].shape:
        advice = r"State its regime, as in \quad (x \to 0), or its remainder with O()."
        return Verdict("undecided", f"An approximation, and not exact. {verdict.evidence} {advice}")
    ratio = build.div(*relation.args)
    limit = build.make("limit", ratio, *regime.args[1:], value=regime.value)
    verdict = _doubted(_judge(build.make("eq", limit, build.ONE), scope, explain=False), reading)
    if verdict.status not in ("proved", "supported"):
        return replace(
            verdict, evidence=f"The ratio of the sides should tend to 1. {verdict.evidence}"
        )
    errors = _errors_near(ratio, regime, scope)
    return Verdict("supported", f"The ratio of the sides tends to 1.{errors} {verdict.evidence}")


def _errors_near(ratio: Node, regime: Node, scope: Scope) -> str:
    variable, point = regime.args[1:]
    measured = []
    for k in (1, 2, 3):
        step = build.number((-1 if regime.value == "-" else 1) * 10**k)
        far = contains(point, "constant") and build.INFINITY in walk(point)
        place = (
            build.substitute(point, {build.INFINITY: step})
            if far
            else build.add(point, build.div(build.ONE, step))
        )
        at = build.substitute(ratio, {variable: place})
        witness = try_to_break(build.make("eq", at, build.ONE), scope, effort=0.01).found.witness
        if witness and witness[1].sides and not witness[0]:
            error = show(acb(abs(acb(witness[1].sides[0]) - 1)), 2)
            measured.append(f"{error} at {variable.name} = {to_latex(place)}")
    return f" The relative error is {', '.join(measured)}." if measured else ""


def _doubt(reading: Reading) -> str:
    """Say why a counterexample would not refute, if it would not."""
    scope = free_scope(reading.tree, reading.scope)
    guessed = {name: v for name, v in scope.variables.items() if v.origin == "guess"}
    if guessed:
        declared = "; ".join(premises(Scope(guessed)))
        return f"Its domain was guessed; if it is meant to hold throughout, declare: {declared}."
    if reading.doubt:
        return reading.doubt[0].upper() + reading.doubt[1:].rstrip(".") + "."
    if any(variable.law for variable in scope.variables.values()):
        return "It has a random variable outside a moment, so it may hold only almost surely."
    moments = [node for node in walk(reading.tree) if node.op in MOMENTS]
    if moments and not random_variables(reading.tree, reading.scope):
        return "Declare the law of its random variables, as in x ~ N(0, 1)."
    return ""


def _doubted(verdict: Verdict, reading: Reading) -> Verdict:
    if verdict.status == "refuted" and (doubt := _doubt(reading)):
        return replace(verdict, status="undecided", evidence=f"{verdict.evidence} {doubt}")
    return verdict
