"""Prove identities from the relations among letters, by a bounded noncommutative Gröbner basis.

An inverse X of a sum M obeys XM = MX = I, a pseudoinverse obeys Penrose's equations, and so on.
Completing these to a rewriting system finds Woodbury's identity and its kin with no rule for each.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from heapq import heappop, heappush
from itertools import combinations, count

from mdlsym.algebra.matrices.forms import Form, Terms
from mdlsym.algebra.matrices.letters import FLIPS, TRANSPOSED, Letter, Word, flipped, rotations
from mdlsym.algebra.matrices.writing import write
from mdlsym.algebra.scalars.ratios import Atom, Ratio
from mdlsym.algebra.scalars.scalars import is_integer, is_nonzero
from mdlsym.formula.tree import free_names

MOST_REWRITES = 6000
LONGEST_RULE = 12

_FUNCTIONS = ("inverse", "pinv", "root", "exp", "log", "power")


def follows(form: Form, zeros: list[Form]) -> bool:
    """Show that a form vanishes, given that each of ``zeros`` does."""
    if (system := _system(form, zeros)) is None:
        return False
    if any(not system.simplified(form) for _ in system.complete()):
        return True
    form = system.simplified(form)
    for zero in system.trace_relations() if _is_traced(form) else ():
        form = form.like((word, c.modulo(zero)) for word, c in form.terms.items())
    return not form


def rewritten(form: Form, zeros: list[Form]) -> Form:
    """Shorten the words of a form, given that each of ``zeros`` vanishes, dividing by no zero."""
    system = _system(form, zeros)
    if system is not None:
        system.divides = False
        for _ in system.complete():
            pass
    return modulo(system.simplified(form) if system else form, zeros)


def modulo(form: Form, zeros: list[Form]) -> Form:
    """Reduce the coefficients of a form by the scalars among ``zeros``."""
    for zero in (zero.scalar for zero in zeros if zero.is_scalar):
        for value in (zero, zero.conjugate()):
            form = form.like((word, c.modulo(value)) for word, c in form.terms.items())
    return form


def _is_traced(form: Form) -> bool:
    return any(atom.kind == "loop" for atom in form.atoms)


def _system(form: Form, zeros: list[Form]) -> _System | None:
    """Gather the relations among the matrices in play, if there are any."""
    zeros = [zero.flipped(flip) for zero in zeros if not zero.is_scalar for flip in FLIPS]
    letters = _closure([form, *zeros], transposes=_is_traced(form))
    if not zeros and not any(letter.kind in _FUNCTIONS for letter in letters):
        return None
    rigid = [letter.node for letter in letters if letter.kind in _FUNCTIONS[1:]]
    system = _System(form, letters, set().union(*map(free_names, [*rigid, *map(write, zeros)])))
    for relation in [*(zero.terms for zero in zeros), *_relations(form, letters)]:
        system.push(0, relation)
    return system


def _closure(forms: list[Form], *, transposes: bool) -> list[Letter]:
    """List the letters in play, each function after its argument."""
    found: dict[Letter, None] = {}

    def visit(letter: Letter) -> None:
        if letter.kind in _FUNCTIONS and letter not in found:
            for inner in letter.parts[0].letters:
                visit(inner)
                if letter.kind == "pinv":
                    visit(inner.H)
        found[letter] = None

    for form in forms:
        for letter in form.all_letters:
            for variant in (letter, letter.H) if letter.kind == "pinv" else (letter,):
                visit(variant)
                visit(variant.T if transposes else variant)
    return list(found)


def _times(*factors: Terms) -> Terms:
    """Multiply with no simplification, so that the coefficients stay independent of the words."""
    product, *others = factors
    for other in others:
        terms, product = product, {}
        for left, a in terms.items():
            _add(product, ((left + right, a * b) for right, b in other.items()))
    return product


def _add(total: Terms, terms: Iterable[tuple[Word, Ratio]]) -> Terms:
    for word, coefficient in terms:
        if value := total.pop(word) + coefficient if word in total else coefficient:
            total[word] = value
    return total


def _minus(left: Terms, right: Terms) -> Terms:
    return _add(dict(left), ((word, -coefficient) for word, coefficient in right.items()))


def _relations(form: Form, letters: list[Letter]) -> Iterator[Terms]:
    algebra, one = form.algebra, form.algebra.field.one
    for letter in letters:
        x: Terms = {(letter,): one}
        if algebra.inverses.get(letter) in letters:
            yield {(letter, algebra.inverses[letter]): one, (): -one}
        if letter.kind not in _FUNCTIONS or letter.parts[1]:
            continue
        m = letter.parts[0].terms
        if letter.kind == "inverse":
            yield from (_minus(product, {(): one}) for product in (_times(x, m), _times(m, x)))
        elif letter.kind == "pinv":
            xh: Terms = {(letter.H,): one}
            mh = letter.parts[0].H.terms
            yield from (_minus(_times(m, x, m), m), _minus(_times(x, m, x), x))
            yield from (_minus(_times(m, x), _times(xh, mh)), _minus(_times(x, m), _times(mh, xh)))
        else:
            yield _minus(_times(x, m), _times(m, x))
        if letter.kind == "root":
            yield _minus({(letter,) * letter.parts[2]: one}, m)
    for a, b in combinations([letter for letter in letters if letter.is_diagonal], 2):
        yield {(a, b): one, (b, a): -one}


class _System:
    """Rules that replace a word by shorter or earlier ones."""

    def __init__(self, form: Form, letters: list[Letter], rigid: set[str]) -> None:
        self.algebra, self.rigid = form.algebra, rigid
        self.ranks = {letter: k for k, letter in enumerate(letters)}
        self.rules: dict[Word, Terms] = {}
        self.budget, self.divides = MOST_REWRITES, True
        self._queue: list[tuple[int, int, Terms | tuple[Word, Word, int]]] = []
        self._tickets = count()

    def order(self, word: Word) -> tuple[int, list[int]]:
        return len(word), [self.ranks.setdefault(letter, len(self.ranks)) for letter in word]

    def push(self, length: int, task: Terms | tuple[Word, Word, int]) -> None:
        heappush(self._queue, (length, next(self._tickets), task))

    def complete(self) -> Iterator[None]:
        """Resolve overlaps, the shortest first, and pause whenever they grow longer."""
        longest, one = 0, self.algebra.field.one
        while self._queue and self.budget > 0:
            length, _, task = heappop(self._queue)
            if length > longest:
                longest = length
                yield
            if isinstance(task, tuple):
                left, right, shared = task
                if left not in self.rules or right not in self.rules:
                    continue
                first = _times(self.rules[left], {right[shared:]: one})
                task = _minus(first, _times({left[:-shared]: one}, self.rules[right]))
            self._learn(self.reduced(task))
        self.budget = MOST_REWRITES
        yield

    def _learn(self, relation: Terms) -> None:
        if not relation:
            return
        lead = max(relation, key=self.order)
        scale = relation.pop(lead)
        if not 0 < len(lead) <= LONGEST_RULE or not self._may_divide(scale):
            return
        one = self.algebra.field.one
        for old in list(self.rules):
            if any(old[k : k + len(lead)] == lead for k in range(len(old))):
                self.push(0, _minus({old: one}, self.rules.pop(old)))
        self.rules[lead] = {word: -c / scale for word, c in relation.items()}
        for other in self.rules:
            for left, right in dict.fromkeys([(lead, other), (other, lead)]):
                for shared in range(1, min(len(left), len(right))):
                    if left[-shared:] == right[:shared]:
                        self.push(len(left) + len(right) - shared, (left, right, shared))

    def _may_divide(self, value: Ratio) -> bool:
        """Allow what is not zero, and polynomials in symbols that can move by a little.

        Inverses are continuous, so what holds off such a polynomial's zeros holds on them too.
        """

        def moves(atom: Atom) -> bool:
            fixed = is_integer(self.algebra, self.algebra.field.of(atom))
            return atom.kind == "symbol" and not fixed and not free_names(atom.node) & self.rigid

        return value.constant is not None or all(
            (self.divides and all(map(moves, factor.atoms))) or is_nonzero(self.algebra, factor)
            for factor, _ in value.numerator.factors()[1]
        )

    def reduced(self, terms: Terms) -> Terms:
        pending, done = dict(terms), {}
        while pending and self.budget > 0:
            word = max(pending, key=self.order)
            coefficient = pending.pop(word)
            spans = combinations(range(len(word) + 1), 2)
            span = next(((i, j) for i, j in spans if word[i:j] in self.rules), None)
            if span is None:
                done[word] = coefficient
                continue
            rule = self.rules[word[span[0] : span[1]]]
            self.budget -= len(rule) + 1
            before, after = word[: span[0]], word[span[1] :]
            _add(pending, ((before + w + after, coefficient * c) for w, c in rule.items()))
        return _add(done, pending.items())

    def simplified(self, form: Form) -> Form:
        """Apply the rules to a form's words, and then to its traces."""
        algebra = self.algebra
        form = form.total(
            algebra.word(*word, size=form.rows) * c for word, c in self.reduced(form.terms).items()
        )
        for _ in range(LONGEST_RULE):
            before = form
            form = form.like((w, c.substitute(self._smaller)) for w, c in form.terms.items())
            if form == before:
                break
        return form

    def trace_relations(self) -> list[Ratio]:
        """List the scalars that vanish because a rule's word reduces otherwise when rotated."""
        algebra, zeros = self.algebra, list[Ratio]()
        for lead in [word for word in self.rules if word[0].rows == word[-1].columns]:
            traces = []
            for turn in rotations(lead):
                size, terms = turn[0].rows, self.reduced({turn: algebra.field.one})
                values = (algebra.word(*word, size=size).trace() * c for word, c in terms.items())
                traces.append(algebra.field.total(values).substitute(self._smaller))
            for trace in traces[1:]:
                zero = reduce(Ratio.modulo, zeros, trace - traces[0])
                if zero:
                    zeros.append(zero)
        return zeros

    def _smaller(self, atom: Atom) -> Ratio | None:
        """Rewrite some rotation of a trace, if that gives only earlier traces."""

        def turns(word: Word) -> list[Word]:
            return [*rotations(word), *rotations(flipped(word, TRANSPOSED))] or [()]

        def measure(word: Word) -> tuple[int, list[int]]:
            return min(map(self.order, turns(word)))

        if atom.kind != "loop":
            return None
        algebra, limit = self.algebra, measure(atom.parts)
        for turn in turns(atom.parts):
            terms = self.reduced({turn: algebra.field.one})
            if all(measure(word) < limit for word in terms):
                return algebra.field.total(
                    c * (algebra.trace(word) if word else algebra.size(turn[0].rows))
                    for word, c in terms.items()
                )
        return None
