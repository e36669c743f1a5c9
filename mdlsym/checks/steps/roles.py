"""Tell what a step is: a definition, a condition or a claim, and what its sign compares."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mdlsym.checks.steps import ways, wording
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.checks.steps.comparison import uncompared
from mdlsym.claims import Verdict
from mdlsym.formula.tree import MOMENTS, Node, Op, contains, walk
from mdlsym.latex.grammar import laws
from mdlsym.latex.grammar.cursor import has
from mdlsym.latex.written import Side
from mdlsym.latex.written.printing import as_written
from mdlsym.numeric.forward.instance import Instance
from mdlsym.numeric.forward.matching import matched
from mdlsym.numeric.forward.setting import Setting
from mdlsym.numeric.forward.standard import is_standard
from mdlsym.numeric.forward.values import NoValue, Unevaluable
from mdlsym.theory.chains import Chain
from mdlsym.theory.model import Model
from mdlsym.theory.names import free, free_set, is_chance, is_density, is_name
from mdlsym.theory.premises import Premise, solved

_EVALUATED: tuple[Op, ...] = ("integral", "sum", "derivative", "prime", "limit", *MOMENTS)


def without_relation(chain: Chain) -> Verdict:
    side = chain.sides[0]
    heads = [token.text for token in side.tokens[:6]]
    if chain.role in ("skip", "definition", "assumption"):
        return Verdict("definition", "Your declarations say that this is not to be checked.")
    if any(word.startswith(("min", "max", "argm")) for word in heads):
        return Verdict("definition", "States a problem to solve.")
    if side.tree.op == "atom":
        return wording.unread(side.fault)
    return Verdict("undecided", "This states no equation or inequality to check.")


def by_form(chain: Chain, k: int) -> Verdict | None:
    """Judge a step that its sign, or the user, shows to be no claim, or that cannot be read."""
    op, sides = chain.ops[k], chain.sides[k : k + 2]
    opens = k == 0 or chain.homes[k] != chain.homes[k + 1]
    if chain.role == "skip" or (opens and chain.role in ("definition", "assumption")):
        return Verdict("definition", f"Your declarations give it the role “{chain.role}”.")
    if atoms := [side for side in sides if side.tree.op == "atom"] * (op not in ("in", "follows")):
        return wording.unread(atoms[0].fault)
    is_named = any(is_name(solved(side.tree, side.tree)[0]) for side in sides)
    is_law = op == "follows" and names_a_law(chain, k)
    if op == "defined" or (op == "define" and (is_named or k == 0)) or op == "becomes":
        return wording.introduced(chain, k) if chain.role != "claim" else None
    if (op == "in" and is_name(sides[0].tree)) or (is_law and _is_a_variable(sides[0])):
        return Verdict("definition", "States a model.")
    if op == "in" and k and chain.ops[0] in ("eq", "define") and is_name(chain.trees[0]):
        return Verdict("definition", f"States the set of ${as_written(chain.trees[0])}$.")
    if is_law or op in ("in", "versus") or (op == "tends" and names_a_law(chain, k)):
        return Verdict("undecided", f"A relation with ${chain.signs[k].text}$ is not checked.")
    return None


def names_a_law(chain: Chain, k: int) -> bool:
    """Tell a law after a tilde from an asymptotic equivalent."""
    right = chain.sides[k + 1]
    is_unknown = is_name(right.tree) or right.tree.op == "atom"
    is_call = right.tree.op == "apply" and len(right.tree.args) > 1
    is_named = laws.has_name(right.tokens) or is_call
    return is_named or (is_unknown and _is_a_variable(chain.sides[k]))


def _is_a_variable(side: Side) -> bool:
    return is_name(side.tree) or has(side.tokens, "|", r"\mid", ",")


def _earlier(chain: Chain, name: Node) -> list[Premise]:
    """Return the equations that already give this name, at these indices, a value."""
    found = []
    for premise in chain.premises:
        if premise.head == name.name and not premise.is_later and premise.place != chain.place:
            instance = Instance(Model((name,), (premise,), chain.traits), Setting("scalar"), 0)
            try:
                is_given = matched(instance, premise, name, instance.root) is not None
            except (NoValue, Unevaluable):
                is_given = premise.left == name
            found += [premise] * is_given
    return found


def restates(chain: Chain, k: int) -> bool:
    name = solved(*chain.trees[k : k + 2])[0]
    return k == 0 and is_name(name) and bool(_earlier(chain, name))


def introduces(chain: Chain, k: int) -> bool:
    """Tell the first equation for a name, whose right side does not come back to it."""
    name, body = solved(*chain.trees[k : k + 2])
    if is_chance(name) and is_chance(body):
        return False
    if k or chain.ops[0] not in ("eq", "propto") or not is_name(name) or chain.role == "claim":
        return False
    if contains(body, "order", "little_o") and name.name in free_set(body):
        return False
    if chain.cue.defines and name not in walk(body):
        return True
    if is_standard(name) and not chain.traits.get(name.name) and chain.said:
        return not any(statement.origin == "user" for statement in chain.said)
    if name in free(body) or _earlier(chain, name):
        return False
    reached = Model((), tuple(p for p in chain.premises if p.is_definition), {}).reach(
        free_set(body)
    )
    return name.name not in reached or bool(name.args)


def is_about_known_functions(bench: Bench) -> bool:
    """Tell a rule of probability, or an equation for a standard function."""
    return (
        is_standard(bench.left)
        or is_chance(bench.left)
        or all(any(map(is_density, walk(side))) for side in (bench.left, bench.right))
    )


def may_follow(bench: Bench) -> bool:
    """Tell whether the first equation for a name could yet be a consequence."""
    name = solved(uncompared(bench.left), uncompared(bench.right))[0]
    if is_standard(name) or is_density(name) or bench.model(Way()).holder(name):
        return True
    is_known = any(name.name in p.brings or name.name in p.needs for p in bench.chain.premises)
    solvable = (way for way in ways.nearest(bench) if way.implicit)
    return is_known or any(ways.distance(bench, way) < 2 for way in solvable)


def is_posed(chain: Chain, k: int) -> bool:
    """Tell a condition. In a longer chain that is the step that sets something to a constant."""
    if chain.role == "claim" or not chain.cue.poses:
        return False
    sides = chain.trees[k : k + 2]
    is_set = any(not free_set(side) for side in sides) and any(map(free_set, sides))
    return len(chain.signs) == 1 or is_set or (k == 0 and is_name(sides[0]))


def may_be_flagged(chain: Chain, k: int) -> bool:
    if chain.role == "claim":
        return True
    is_named = any(is_name(solved(side, side)[0]) for side in chain.trees[:2])
    is_defining = k == 0 and chain.cue.defines and is_named
    is_congruence = chain.signs[k].text == r"\equiv"
    return not (chain.cue.disowns or is_posed(chain, k) or is_defining or is_congruence)


def doubt(
    bench: Bench, k: int, premises: Sequence[Premise], *, is_closed: bool
) -> tuple[str, bool] | None:
    """Say why a counterexample does not refute, and whether it is still evidence of a slip."""
    chain = bench.chain
    sides = chain.sides[k : k + 2]
    is_annotated = any(statement.origin == "user" for statement in chain.said)
    if chain.role == "claim" and not chain.is_unsure:
        return None
    if not may_be_flagged(chain, k) or (chain.cue.poses and k == 0):
        return "The text may not state it as an identity.", False
    if chain.is_unsure:
        return "Words beside it were left out, or its rows could be joined in another way.", False
    letters = free_set(*(side.tree for side in sides)) & {"i", "j"}
    is_inline = chain.entries[chain.homes[0]].is_inline
    if letters - chain.traits.keys() and (len(letters) > 1 or is_inline) and not chain.is_complex:
        return "Its i or j is read as the imaginary unit, and may be an index.", False
    if is_closed and not is_annotated:
        if not any(part.op == "number" for side in sides for part in walk(side.tree)):
            return "Its letters are read as constants; the text may have other meanings.", False
        if all(side.tree.op == "number" for side in sides):
            return "Two numbers are set equal, which may be in other units.", False
        if _is_rounded(bench):
            return "It may be rounded to the digits before its power of ten.", False
        calls = (
            part for side in sides for part in walk(side.tree) if part.op in ("sin", "cos", "tan")
        )
        if any(call.args[0].op == "number" and call.args[0].fraction >= 10 for call in calls):
            return "Its angles may be in degrees.", False
        if any(free_set(side.tree) for side in sides):
            return (
                "Its letters are read in their standard meanings; the text may have others.",
                False,
            )
    if len(chain.signs) == 1 and not (chain.is_universal or premises) and _looks_posed(bench):
        return (
            "It has the form of a condition or an update. If it is a claim, say `role: claim`.",
            False,
        )
    head, is_drawn = solved(*chain.trees[k : k + 2])[0].value, chain.cue.follows
    if any(p.head == head and not (p.is_explicit and is_drawn) and k == 0 for p in premises):
        return (
            "So the two equations give it different values, unless it is defined anew.",
            not chain.cue.changes,
        )
    if any(
        premise.is_later or (premise.source.startswith("line") and "$" in premise.source)
        for premise in premises
    ):
        return "It rests on an equation in the text, which may not hold here.", True
    return None


def _is_rounded(bench: Bench) -> bool:
    """Tell a result such as 16e9 that is within one unit of its last digit."""
    left, right = bench.left, bench.right
    instance, (*digits, power) = bench.first(Way()), right.args if right.op == "mul" else (right,)
    if instance is None or len(digits) != 1 or power.op != "pow" or power.args[0].value != 10:
        return False
    return bool(np.all(np.abs(instance(left) - instance(right)) < instance(power)))


def _looks_posed(bench: Bench) -> bool:
    """Tell an equation that sets a sum of symbols to a number, or a name to itself and more."""
    left, right = bench.left, bench.right
    if bench.chain.ops != ["eq"] or any(contains(side, *_EVALUATED) for side in (left, right)):
        return False
    if left.op == "symbol" and right.op == "add":
        return left in right.args
    if right.op != "number" or any(
        statement.kind == "definition" for statement in bench.chain.said
    ):
        return False
    return bench.outcome(Way()) == "fails" and bench.varies(Way(), left)


def repeats(bench: Bench, way: Way) -> bool:
    """A formula does not prove itself."""
    sides = {bench.left, bench.right}, set(solved(bench.left, bench.right))
    return any({premise.left, premise.right} in sides for premise in way.all_premises)


def repeats_a_definition(chain: Chain, way: Way) -> bool:
    """Tell whether all that a repeat uses was given: posed, or the first equation for its name."""

    def is_given(premise: Premise) -> bool:
        others = (p for p in chain.premises if p.left == premise.left and p.place < premise.place)
        return premise.is_assumed or (premise.is_definition and not any(others))

    return all(is_given(premise) and premise.place < chain.place for premise in way.all_premises)


def _of_names(premises: Iterable[Premise]) -> Iterator[Premise]:
    return (premise for premise in premises if isinstance(premise.head, str))


def is_worked_out(bench: Bench, way: Way, k: int) -> bool:
    """Tell a step that leaves nothing unknown which could explain a gap between its sides.

    Both come down to numbers, by equations close before them. Or one evaluates the other's
    integral, sum, derivative or moment, in the same few scalars.
    """
    instance, chain, model = bench.first(way), bench.chain, bench.model(way)
    if instance is None or way.implicit or not instance.printed <= {"estimate"}:
        return False
    if ways.is_half_drawn(bench, way):
        return False
    if bench.outcome(way) != "fails" or (chain.cue.reasons and k == 0):
        return False
    if instance.used and k == 0 and (chain.cue.changes or not chain.cue.follows):
        return False
    left, right = (found - instance.standard for found in bench.primitives(way))
    if not left | right:
        earlier = (p.right for p in instance.used if p.left == bench.left and not p.brings)
        if any(not contains(value, *_EVALUATED) for value in earlier):
            return False  # a second number for one name belongs to another case
        is_worked = any(premise.right.args or premise.brings for premise in instance.used)
        numbers = (premise for premise in instance.used if not premise.brings)
        return is_worked and all(chain.place - premise.place < 6 for premise in numbers)
    is_averaged = model.is_averaged
    if is_averaged != way.setting.simulated or contains(bench.right, *_EVALUATED):
        return False
    if is_averaged and not repeats_a_definition(chain, Way(tuple(_of_names(instance.used)))):
        return False
    is_plain = not any("@" in name or model.kind(name) for name in left | right)
    return is_averaged or (is_plain and model.has(*_EVALUATED))
