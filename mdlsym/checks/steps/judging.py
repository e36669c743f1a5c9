"""Give each step of a chain its verdict."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import TypeVar

from mdlsym.budget import MILLION, within
from mdlsym.checks import decide
from mdlsym.checks.slips import clashes, densities, strays, suspicion
from mdlsym.checks.slips.blame import blame
from mdlsym.checks.slips.edits import STRONG
from mdlsym.checks.slips.suspicion import Place, Slip
from mdlsym.checks.steps import orders, regimes, roles, strict, ways, wording
from mdlsym.checks.steps.bench import Bench, Way
from mdlsym.checks.steps.comparison import compared, uncompared
from mdlsym.claims import Status, Verdict
from mdlsym.formula.tree import Node, contains, walk
from mdlsym.latex.grammar.tokens import spelled
from mdlsym.numeric.forward.standard import is_standard
from mdlsym.theory.chains import Chain, Regime
from mdlsym.theory.names import free, free_set, is_chance, is_name, size
from mdlsym.theory.premises import Premise
from mdlsym.theory.verdicts import Judgement

_TO_EXPLORE, _TO_PROVE, _TO_DECIDE = 0.6 * MILLION, 0.1 * MILLION, 0.5 * MILLION
T = TypeVar("T")
HOLDS = ("proved", "supported")


def judge_chain(chain: Chain) -> list[Judgement]:
    if not chain.signs:
        verdict = roles.without_relation(chain)
        found = strays.stray(chain, 0) if verdict.status == "undecided" else None
        return [Judgement(found or verdict, chain.homes[0])]
    done: list[Judgement] = []
    for k in range(len(chain.signs)):
        step = _Step(chain.for_step(k), k, done)
        judgement = step.judge()
        done.append(replace(judgement, verdict=wording.located(judgement.verdict, chain, k)))
    return done


def _briefly(attempt: Callable[[], T]) -> T | None:
    return within(_TO_EXPLORE, attempt, count_calls=False)


class _Step:
    def __init__(self, chain: Chain, k: int, before: list[Judgement]) -> None:
        self.chain, self.k, self.before = chain, k, before
        self.op, self.home = chain.ops[k], chain.homes[k + 1]
        self.left, self.right = chain.trees[k : k + 2]
        self.bench = self.bench_for(self.left, self.right)
        self.is_closed = all(map(is_standard, free(Node("eq", (self.left, self.right)))))
        self.is_posed = roles.is_posed(chain, k)
        self.premises: list[Premise] = []
        self.is_explored = False
        self.is_quiet = chain.entries[self.home].is_inline

    def bench_for(self, left: Node, right: Node) -> Bench:
        left, right = compared(self.chain, self.k, left, right)
        return Bench(self.chain, left, right, rounds=self.op == "approx")

    def judge(self) -> Judgement:
        if verdict := roles.by_form(self.chain, self.k):
            return self.in_law() or self.as_stated(verdict)
        introduces = roles.introduces(self.chain, self.k)
        if introduces and not roles.may_follow(self.bench):
            return self.as_stated(wording.introduced(self.chain, self.k))
        way, bench = _briefly(self.explore) or (None, self.bench)
        if way and roles.repeats(bench, way):
            verdict = wording.repeated(way, is_given=roles.repeats_a_definition(self.chain, way))
            return Judgement(verdict, self.home, is_repeat=True)
        if introduces and not (way and not ways.is_weak(bench, way)):
            slip = None
            if (is_rule := roles.is_about_known_functions(self.bench)) or self.chain.cue.follows:
                slip = self.slip(may_define=not is_rule)
            return slip or self.as_stated(wording.introduced(self.chain, self.k))
        if self.is_posed and not (way and not ways.is_weak(bench, way)):
            return Judgement(wording.posed(), self.home)
        rigorous = None if self.is_quiet and way else self.rigorous(way)
        if rigorous and rigorous.status in HOLDS:
            return Judgement(rigorous, self.home)
        if rigorous and rigorous.status == "refuted":
            return self.refutation(rigorous, way)
        if way:
            is_doubtful = ways.is_weak(bench, way) and not ways.is_excused(way)
            flagged = (self.slip(arrays_only=True) or self.by_notation()) if is_doubtful else None
            return flagged or Judgement(self.confirmed(bench, way), self.home)
        if mended := _briefly(self.after_a_slip):
            return mended
        found = (
            self.slip() or _briefly(self.outlier) or self.by_notation() or self.by_strict_checks()
        )
        return found or Judgement(
            rigorous or wording.failed(self.bench, self.chain, self.k), self.home
        )

    def in_law(self) -> Judgement | None:
        """Test a law that is given to something made of variables whose laws are known."""
        is_stated = self.chain.role in ("skip", "definition", "assumption") or self.chain.cue.poses
        is_made = not is_name(self.left) or any(p.left == self.left for p in self.chain.premises)
        if self.bench.left.op != "profile" or is_stated or not is_made:
            return None
        own = self.left.name if is_name(self.left) else ""
        traits = {n: replace(t, law=None) if n == own else t for n, t in self.chain.traits.items()}
        step = _Step(replace(self.chain, traits=traits), self.k, self.before)
        way = _briefly(partial(ways.holding, step.bench))
        if way and not ways.is_weak(step.bench, way):
            return Judgement(wording.held(step.bench, way), self.home)
        return None if way else step.slip()

    def as_stated(self, verdict: Verdict) -> Judgement:
        """A definition is not tested, but may still be no density, or have shapes that clash."""
        if verdict.status == "definition" and self.chain.role != "skip":
            return self.by_notation() or Judgement(verdict, self.home)
        return Judgement(verdict, self.home)

    def benches(self) -> Iterator[Bench]:
        """Yield the usual reading, and then each with one ambiguity read the other way."""
        yield self.bench
        left, right = self.chain.sides[self.k : self.k + 2]
        pairs = product((left.tree, *left.others), (right.tree, *right.others))
        yield from (self.bench_for(*pair) for pair in list(pairs)[1:12])

    def explore(self) -> tuple[Way | None, Bench]:
        if self.op not in ("eq", "approx", "propto", "define"):
            return None, self.bench
        weak: tuple[Way | None, Bench] = None, self.bench
        for bench in self.benches():
            if bench is not self.bench and ways.distance(bench, ways.nearest(bench)[0]) > 1:
                continue
            way = ways.holding(bench)
            if way and not ways.is_weak(bench, way):
                return way, bench
            weak = (way, bench) if way and not weak[0] else weak
        self.is_explored = True
        return weak

    def rigorous(self, way: Way | None) -> Verdict | None:
        """Decide a step in numbers alone, or one whose every symbol the user has declared."""
        chain, k = self.chain, self.k
        if not (strict.has_users(chain, k) or (self.is_closed and not way)):
            return None
        defined = strict.definitions(chain, k)
        tried = [list(way.all_premises)] if way and way.all_premises else []
        tried += [
            defined,
            *([[*defined, *posed]] if (posed := strict.assumptions(chain, k)) else []),
        ]
        verdict = None
        for premises in tried:
            found = strict.reading(chain, k, premises)
            if (
                found
                and strict.is_declared(found)
                and (verdict is None or verdict.status not in HOLDS)
            ):
                verdict = wording.resting(decide(found, explain=True), premises)
                self.premises = premises
        return verdict

    def refutation(self, verdict: Verdict, way: Way | None) -> Judgement:
        """A counterexample refutes only where nothing was inferred that it could be blamed on."""
        if mended := self.after_a_slip():
            return mended
        slip = None if way else self.slip()
        if way and self.bench.rounded and not way.all_premises:
            return Judgement(wording.held(self.bench, way), self.home)
        doubt = self.hedged() or roles.doubt(
            self.bench, self.k, self.premises, is_closed=self.is_closed
        )
        if doubt is None:
            if slip and not verdict.correction:
                shown = slip.verdict
                verdict = replace(
                    verdict,
                    correction=shown.correction,
                    edit=shown.edit,
                    expanded_correction=shown.expanded_correction,
                )
            return Judgement(replace(verdict, weight=1.0), self.home, slip.mended if slip else None)
        if way:
            return Judgement(self.confirmed(self.bench, way), self.home)
        reason, is_specific = doubt
        status: Status = "suspect" if is_specific else "undecided"
        softened = replace(verdict, status=status, evidence=f"{verdict.evidence} {reason}")
        return slip or Judgement(softened, self.home)

    def hedged(self) -> tuple[str, bool] | None:
        """Tell if the counterexample may only break what the text adds to the user's word."""
        if not self.chain.hedges or self.chain.role == "claim":
            return None
        found = strict.reading(self.chain, self.k, self.premises, self.chain.hedges)
        if found is None or decide(found).status == "refuted":
            return None
        return "The text says more of its symbols than your declarations do.", False

    def confirmed(self, bench: Bench, way: Way) -> Verdict:
        """Turn a step that holds at instances into a proof, where that is cheap."""
        verdict = wording.held(bench, way)
        if bench is not self.bench:
            verdict = wording.reread(verdict, bench, self.chain.signs[self.k].text)
        instance = bench.first(way)
        is_plain = instance is not None and instance.printed <= {"estimate"} and bench is self.bench
        is_plain &= not bench.model(way).takes_independence
        if verdict.status == "supported" and is_plain and not self.is_quiet:
            found = strict.reading(self.chain, self.k, way.all_premises)
            proof = found and not found.missing and within(_TO_PROVE, partial(decide, found))
            if proof and proof.status == "proved":
                return wording.resting(proof, way.all_premises)
        return verdict

    def after_a_slip(self) -> Judgement | None:
        """One slip is one finding, though it breaks the steps on both sides of it."""
        mended = self.before[-1].mended if self.before else None
        if mended and mended[0] == self.k and ways.holding(self.bench_for(mended[1], self.right)):
            return Judgement(wording.consequence(), self.home)
        return None

    def slip(self, *, may_define: bool = False, arrays_only: bool = False) -> Judgement | None:
        chain, k = self.chain, self.k
        is_exact = self.op in ("eq", "propto") or self.bench.left.op == "profile"
        if not (is_exact or (self.op == "approx" and self.is_closed)):
            return None
        if not roles.may_be_flagged(chain, k):
            return None
        is_sound = bool(self.before) and self.before[-1].verdict.status in HOLDS
        place = Place(k > 0, is_sound, may_define, roles.restates(chain, k))
        found = suspicion.slips(self.bench, place)
        if arrays_only:  # that it holds for scalars excuses a transpose, and not a factor
            kinds = (*STRONG, "added", *["conjugate"] * contains(self.right, "conj"))
            found = [slip for slip in found if slip.edit.kind in kinds]
        if not found:
            return (
                None
                if may_define or arrays_only or self.op == "follows"
                else _briefly(lambda: self.blame() or self.discrepancy())
            )
        slip = _briefly(partial(self.best, found[:4])) or found[0]
        side = k + slip.is_right
        home = self.home if is_sound and not slip.is_right else chain.homes[side]
        mended = uncompared(slip.edit.side)
        return Judgement(
            wording.suspected(self.bench, slip, chain.origin(side)), home, (side, mended)
        )

    def best(self, found: list[Slip]) -> Slip:
        """Prefer the edit that mends the next step too."""
        trees, k = self.chain.trees, self.k
        if k + 2 < len(trees) and self.chain.ops[k + 1] == self.op == "eq":
            for slip in (slip for slip in found if slip.is_right):
                if ways.holding(Bench(self.chain, slip.edit.side, trees[k + 2])):
                    return replace(slip, weight=min(slip.weight + 0.15, 0.99))
        return found[0]

    def blame(self) -> Judgement | None:
        if (found := blame(self.bench)) is None or found.premise.origin is None:
            return None
        finding = Judgement(
            wording.blamed(self.bench, found, found.premise.origin), found.premise.origin.home
        )
        return Judgement(wording.consequence(found.premise.source), self.home, blame=finding)

    def discrepancy(self) -> Judgement | None:
        """Flag two sides that can both be worked out in full, and differ."""
        if not self.is_explored:
            return None
        for start in ways.nearest(self.bench):
            for way in () if ways.distance(self.bench, start) else ways.faithful(self.bench, start):
                if roles.is_worked_out(self.bench, way, self.k) and self.bench.fails_throughout(
                    way
                ):
                    return Judgement(wording.differing(self.bench, way), self.home)
        return None

    def outlier(self) -> Judgement | None:
        """Flag a side that differs from both its neighbours, which agree."""
        chain, k = self.chain, self.k
        if chain.ops[k : k + 2] != ["eq", "eq"] or not roles.may_be_flagged(chain, k):
            return None
        across = Bench(chain, self.left, chain.trees[k + 2])
        way = ways.holding(across) if size(self.right) > 6 else None
        if not way or ways.is_weak(across, way) or not ways.is_comparable(self.bench, way):
            return None
        verdict = wording.outlying(self.bench, way)
        return Judgement(verdict, self.home, (k + 1, self.left))

    def by_notation(self) -> Judgement | None:
        if self.chain.cue.disowns or self.is_quiet:
            return None
        for check in (densities.unnormalised, clashes.clashing_shapes, strays.stray):
            if verdict := within(MILLION, partial(check, self.chain, self.k), count_calls=False):
                return Judgement(verdict, self.home)
        return None

    def by_strict_checks(self) -> Judgement | None:
        """Try what an equation's instances cannot settle: an order, a limit or a probability."""
        bench = self.bench
        if self.is_quiet or contains(Node("eq", (self.left, self.right)), "atom"):
            return None
        starts = [ways.fitting(bench, way) for way in ways.nearest(bench) if not way.implicit][:4]
        if self.op in orders.ORDERS:
            return _briefly(partial(self.ordered, starts))
        if self.op in ("approx", "follows", "tends"):
            return self.approximated() or self.equivalent(starts[0])
        is_hard = bench.model(starts[0]).has("limit", "integral", "sum", "product", "order")
        is_open = is_hard and _briefly(lambda: bench.outcome(starts[0].where(actual=True))) in (
            "void",
            None,
        )
        is_probability = any(map(is_chance, walk(self.left)))
        if self.op == "eq" and (
            is_probability or (is_open and not ways.distance(bench, starts[0]))
        ):
            return self.decided(
                starts[0], self.chain.regime if bench.model(starts[0]).has("order") else None
            )
        return None

    def approximated(self) -> Judgement | None:
        """Find the limit in which a step holds. If there is surely none, look for a slip."""
        tried = regimes.benches(self.bench, stated_only=self.op == "tends")
        held = _briefly(lambda: [*islice(((b, w) for b in tried if (w := regimes.holding(b))), 1)])
        for bench, way in held or ():
            verdict = wording.held_in_the_limit(bench, way, bench.limits)
            return None if bench.opposes_the_text else Judgement(verdict, self.home)
        if held is None or not roles.may_be_flagged(self.chain, self.k):
            return None

        def search() -> Iterator[tuple[regimes.InTheLimit, Slip]]:
            stated_only = self.op != "approx" or bool(regimes.stated(self.chain, self.bench))
            for bench in regimes.benches(self.bench, stated_only=stated_only):
                for slip in suspicion.slips(bench, Place(self.k > 0), approximate=True):
                    yield bench, slip

        if not (found := _briefly(lambda: next(search(), None))):
            return None
        (bench, slip), side = found, self.k + 1
        verdict = wording.suspected(bench, slip, self.chain.origin(side), bench.limits)
        return Judgement(verdict, self.home, (side, slip.edit.side))

    def ordered(self, starts: list[Way]) -> Judgement | None:
        bench = self.bench
        tried = (
            way
            for plain in starts
            for start in [plain.where(actual=bench.model(plain).has("integral"))]
            for way in (start, start.where(symmetric=True))[: 1 + ways.has_arrays(bench, start)]
        )
        if way := next((way for way in tried if orders.holds_widely(bench, way, self.op)), None):
            way = replace(way, premises=tuple(orders.used(bench, way)))
            is_signed = bool(orders.is_ordered(bench, way.where(values="signed"), self.op))
            verdict = wording.ordered(bench, way, is_signed=is_signed)
            return Judgement(verdict, self.home)
        return None

    def equivalent(self, way: Way) -> Judgement | None:
        """Ask whether the sides' ratio tends to 1 in the stated limit, if doubles cannot tell."""
        display, regime = self.chain.display, self.chain.regime
        stated = _briefly(lambda: [*regimes.benches(self.bench, stated_only=True)]) or []
        is_open = self.op == "follows" or all(
            _briefly(partial(b.outcome, way)) == "void" for b in stated
        )
        if self.op == "tends" or not is_open:
            return None
        if display and display.limit:
            return self.decided(way, None)
        is_stated = regime and spelled(regime[0]) in free_set(self.right)
        return self.decided(way, regime) if is_stated else None

    def decided(self, way: Way, regime: Regime | None) -> Judgement | None:
        """Ask the checks of a lone formula, under what was read or guessed. They only confirm."""
        chain, premises = self.chain, [premise for premise in way.premises if premise.is_definition]
        if regime and chain.display and not chain.display.limit:
            chain = replace(chain, display=replace(chain.display, limit=regime))
        found = strict.reading(chain, self.k, premises)
        verdict = (
            within(_TO_DECIDE, partial(decide, found)) if found and not found.missing else None
        )
        if verdict and verdict.status in HOLDS:
            if self.bench.model(way).takes_independence:
                verdict = replace(verdict, status="supported")
            return Judgement(wording.resting(verdict, premises), self.home)
        return None
