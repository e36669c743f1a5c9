"""Moments of Delta, a sample covariance less its mean R, in the eigenbasis of R.

Perturbation theory gives products of traces tr(Delta A Delta B ...) with diagonal A, B, ....
Wick's theorem joins the Deltas in cycles, each join costing 1/n and leaving a covariance on its
edge. Following one cycle at a time, and remembering the traces that remain, avoids listing the
pairings. A trace with no Delta left is a single sum over the spectrum, so the dimension stays
symbolic.
"""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from flint import fmpz_mpoly, fmpz_mpoly_ctx


class Perturbation(NamedTuple):
    """A diagonal matrix: the projector on one followed eigenvector, or C^power S_0^a S_1^b ...."""

    projector: int  # -1 if it is none
    power: int
    resolvents: tuple[int, ...]


Word = tuple[Perturbation, ...]
"""(A, B, ...) stands for tr(Delta A Delta B ...)."""


class Fluctuations:
    """Exact moments, as polynomials in the attributes below, for a few followed eigenvalues.

    C is the covariance of the snapshots in the stochastic model. In the deterministic model it is
    the signal's part of R, and the covariance is the noise power times the identity.

    Attributes
    ----------
    noise, c
        The noise power, and each followed eigenvalue of C.
    gaps
        1/(lambda_s - lambda_t) for followed eigenvalues s < t.
    count, sums
        The number of the other eigenvalues; at (t, b), their sum of (lambda_t - lambda_j)^-b.
    """

    def __init__(self, followed: int, order: int, *, real: bool, deterministic: bool) -> None:
        self.followed, self.real, self.deterministic = followed, real, deterministic
        pairs = list(combinations(range(followed), 2))
        powers = [(t, b) for t in range(followed) for b in range(1, 2 * order)]
        self.ring = fmpz_mpoly_ctx.get(("x", 2 + followed + len(pairs) + len(powers)))
        self.noise, self.count, *rest = self.ring.gens()
        generators = iter(rest)
        self.c = [next(generators) for _ in range(followed)]
        self.gaps = {pair: next(generators) for pair in pairs}
        self.sums = {power: next(generators) for power in powers}
        self.zero, self.one = self.ring.constant(0), self.ring.constant(1)
        self._follow = cache(self._follow_cycle)
        self._merge = cache(self._merge_letters)
        self._others = cache(self._sum_over_others)

    def word(self, eigenvalue: int, chain: tuple[int, ...]) -> Word:
        """Return v^H Delta S^a Delta ... S^z Delta v as a trace."""
        unit = [int(t == eigenvalue) for t in range(self.followed)]
        resolvents = (Perturbation(-1, 0, tuple(a * k for k in unit)) for a in chain)
        return (*resolvents, Perturbation(eigenvalue, 0, ()))

    def moment(self, words: tuple[Word, ...], order: int) -> fmpz_mpoly:
        """Return the coefficient of n^-order in the mean of a product of traces."""
        if not words:
            return self.zero if order else self.one
        first, *rest = sorted(map(self._canonical, words), key=lambda word: (len(word), word))
        return self._follow(first, tuple(rest), order, False, False)

    def _follow_cycle(
        self, word: Word, rest: tuple[Word, ...], order: int, joined: bool, spent: bool
    ) -> fmpz_mpoly:
        """Extend or close the cycle that has reached the first Delta of ``word``.

        Delta has no mean, so a cycle closes only once it has ``joined`` two. At most one of its
        edges holds the signal in the deterministic model, which is then ``spent``.
        """
        waiting = len(word) - 1 + sum(map(len, rest))
        if not waiting + (not joined) <= 2 * order <= 2 * waiting:
            return self.zero
        total = self.zero
        for weight, power, used in self._edges(spent):
            if joined:
                factor, closed = self._close(word, power)
                if factor:
                    total += weight * factor * self.moment(rest + closed, order)
            for factor, longer, others in self._joins(word, rest, power) if order else ():
                if factor:
                    others = tuple(sorted(map(self._canonical, others)))
                    total += weight * factor * self._follow(longer, others, order - 1, True, used)
        return total

    def _edges(self, spent: bool) -> list[tuple[fmpz_mpoly, int, bool]]:
        """List what the next edge may hold: a factor, a power of C, and whether C is spent."""
        if not self.deterministic:
            return [(self.one, 1, False)]
        return [(self.noise, 0, spent)] + [(self.one, 1, True)] * (not spent)

    def _joins(
        self, word: Word, rest: tuple[Word, ...], power: int
    ) -> Iterator[tuple[fmpz_mpoly, Word, tuple[Word, ...]]]:
        """Join the first Delta of ``word`` to each other one. Real data may also transpose it."""
        for cut in range(1, len(word)):
            factor, closed = self._close(word[:cut], power)
            yield factor, word[cut:], rest + closed
            if self.real:
                yield *self._splice(word[:cut][::-1], word[cut:], power), rest
        for k, other in enumerate(rest):
            for turned in self._turns(other):
                yield *self._splice(turned, word, power), rest[:k] + rest[k + 1 :]

    def _turns(self, word: Word) -> list[Word]:
        turns = [word[k:] + word[:k] for k in range(len(word))]
        return turns + [turn[::-1] for turn in turns] if self.real else turns

    def _canonical(self, word: Word) -> Word:
        return min(self._turns(word))

    def _splice(self, left: Word, right: Word, power: int) -> tuple[fmpz_mpoly, Word]:
        factor, letter = self._merge(left[-1], right[0], power)
        return factor, (*left[:-1], letter, *right[1:])

    def _close(self, word: Word, power: int) -> tuple[fmpz_mpoly, tuple[Word, ...]]:
        """Put C^power in place of the first Delta."""
        if len(word) > 1:
            factor, closed = self._splice(word[1:], word[:1], power)
            return factor, (closed,)
        (letter,) = word
        if letter.projector >= 0:
            return self.c[letter.projector] ** power, ()
        letter = letter._replace(power=letter.power + power)
        followed = sum((self._entry(letter, t) for t in range(self.followed)), self.zero)
        return followed + self._others(letter.power, letter.resolvents), ()

    def _merge_letters(
        self, a: Perturbation, b: Perturbation, power: int
    ) -> tuple[fmpz_mpoly, Perturbation]:
        """Return A C^power B as a factor and a letter."""
        for projector, other in ((a, b), (b, a)):
            if (t := projector.projector) >= 0:
                return self._entry(other, t) * self.c[t] ** power, projector
        resolvents = tuple(x + y for x, y in zip(a.resolvents, b.resolvents, strict=True))
        return self.one, Perturbation(-1, a.power + b.power + power, resolvents)

    def _entry(self, letter: Perturbation, t: int) -> fmpz_mpoly:
        """Return the letter's diagonal entry at a followed eigenvalue."""
        if letter.projector >= 0:
            return self.one * int(letter.projector == t)
        entry = self.c[t] ** letter.power
        for s, power in enumerate(letter.resolvents):
            entry *= self._gap(s, t) ** power
        return entry

    def _gap(self, s: int, t: int) -> fmpz_mpoly:
        return self.zero if s == t else self.gaps[s, t] if s < t else -self.gaps[t, s]

    def _sum_over_others(self, power: int, resolvents: tuple[int, ...]) -> fmpz_mpoly:
        """Sum a letter over the other eigenvalues, by partial fractions."""
        poles = [t for t, b in enumerate(resolvents) if b]
        if not poles:
            return self.count

        def without(t: int, power: int) -> fmpz_mpoly:
            return self._others(power, tuple(b - (s == t) for s, b in enumerate(resolvents)))

        t = poles[-1]
        if power:  # c_j = c_t - (lambda_t - lambda_j)
            return self.c[t] * self._others(power - 1, resolvents) - without(t, power - 1)
        if len(poles) > 1:
            return self._gap(t, poles[0]) * (without(t, 0) - without(poles[0], 0))
        return self.sums[t, resolvents[t]]
