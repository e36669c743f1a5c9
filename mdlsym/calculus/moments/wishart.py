"""Moments of a Wishart matrix W, of its inverse, and of its determinant.

Three facts do the work. Multiplying by W inside an expectation is n S + M M^H + D outside it,
where D differentiates by the parameters. The Stein-Haff identity trades an inverse for S^-1 and
links among inverses. And a factor det(W)^s only shifts the degrees of freedom.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from math import comb

from mdlsym.algebra.matrices.determinants import determinant
from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import inverse
from mdlsym.algebra.matrices.letters import Letter, Word
from mdlsym.algebra.matrices.loops import Diagram, Diagrams, Link, Loops, linked, places
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.ratios import Atom, Ratio, Sign
from mdlsym.algebra.scalars.scalars import is_integer, is_real, logarithm, opaque, raised, sign
from mdlsym.calculus.moments.partitions import power_moments
from mdlsym.calculus.moments.wick import check_polynomial, eliminate
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import ONE, TWO, div, make, mul, number, symbol
from mdlsym.formula.tree import Node, Op, free_names

MOST_INVERSES = 6


class Wishart:
    """Averages over one Wishart matrix. ``centrality`` is M M^H, for columns with means M."""

    def __init__(self, variable: Node, freedom: Ratio, scale: Form, centrality: Form) -> None:
        self.algebra = algebra = scale.algebra
        self.variable, self.n, self.scale, self.centrality = variable, freedom, scale, centrality
        (self.w,) = algebra.read(variable).letters
        self.real = self.w.C is self.w
        self.alpha = 1 + self.real
        self.size = algebra.size(scale.rows)
        self.det = determinant(algebra.word(self.w))

    def margins(self, form: Form) -> list[Ratio]:
        """List what must be positive for the expectation of each term to exist."""
        found = []
        for part, tilt, logs in self._by_determinant(form):
            count = self._most_inverses(part)
            if count or logs or not sign(self.algebra, tilt):
                found.append(self.n - self.size + 1 + (tilt - count) * self.alpha)
                found.append(self.n - self.size + 1)
        return found

    def unconfirmed(self, form: Form, average: Form) -> list[Ratio]:
        """List the margins of products of inverses at which the form's average has no pole.

        There the divergences of the terms may cancel, as they do in (tr W^-1)^2 - tr W^-2.
        """
        parts = [part for part, tilt, _ in self._by_determinant(form) if not tilt]
        count = max(map(self._most_inverses, parts), default=0)
        margin = self.n - self.size + 1 - count * self.alpha
        divisors = (coefficient.denominator for coefficient in average.terms.values())
        cancels = count > 1 and all(not margin or divisor.modulo(margin) for divisor in divisors)
        return [margin] if cancels else []

    def _most_inverses(self, form: Form) -> int:
        diagrams, _ = Loops(self.algebra).open(form, self._check(form))
        return max(map(self._inverses, diagrams), default=0)

    def average(self, form: Form) -> Form:
        terms = []
        for part, tilt, logs in self._by_determinant(form):
            if not tilt and not logs:
                terms.append(self._polynomial(part, self.n))
                continue
            if self.centrality:
                raise OutOfReach("the determinant of a noncentral Wishart is outside the calculus")
            # (ln det W)^r is the r-th derivative by s of det(W)^s.
            s = opaque(self.algebra, symbol("#s"), real=True)
            tilted = self._polynomial(part, self.n + s * self.alpha)
            moments, scale = self._log_moments(tilt, logs), self._determinant_moment(tilt)
            for order in range(logs + 1):
                at = {s.atoms[0]: tilt}
                value = form.like((w, c.substitute(at.get)) for w, c in tilted.terms.items())
                terms.append(value * (scale * moments[logs - order] * comb(logs, order)))
                tilted = form.like((w, c.derivative(s.atoms[0])) for w, c in tilted.terms.items())
        return form.total(terms)

    def _by_determinant(self, form: Form) -> Iterator[tuple[Form, Ratio, int]]:
        """Split a form into parts that multiply det(W)^s (ln det W)^r, and yield them with s, r."""
        algebra, field = self.algebra, self.algebra.field
        log = opaque(algebra, symbol("#log"), real=True)
        tilts: dict[Atom, Ratio] = {self.det.atoms[0]: field.one}

        def freed(atom: Atom) -> Ratio | None:
            """Take constant factors out of a logarithm or a power of the determinant."""
            if atom.kind not in ("log", "power"):
                return None
            count: Ratio = self.det * atom.parts[0].derivative(self.det.atoms[0]) / atom.parts[0]
            if not count or count.constant is None:
                return None
            rest: Ratio = atom.parts[0] / self.det ** int(count.constant)
            if atom.kind == "log":
                return logarithm(algebra, rest) + log * count.constant
            if self._is_random(atom.parts[1]) or not is_real(atom.parts[1]):
                return None
            power = opaque(algebra, make("pow", symbol("#det"), write_ratio(atom.parts[1] * count)))
            tilts[power.atoms[0]] = atom.parts[1] * count
            return raised(algebra, rest, atom.parts[1]) * power

        if not any(atom.kind in ("det", "log", "power") for atom in form.atoms):
            yield form, field.zero, 0
            return
        for word, coefficient in form.terms.items():
            value = coefficient.substitute(freed)
            below = [(f, k) for f, k in value.denominator.factors()[1] if f.atom in tilts]
            shift = field.total(tilts[f.atoms[0]] * k for f, k in below)
            value = reduce(Ratio.__mul__, (f**k for f, k in below), value)
            if log.atom in value.denominator.atoms:
                raise OutOfReach("dividing by ln det of a Wishart is outside the calculus")
            for powers, rest in value.split(lambda a: a in tilts or a is log.atom).items():
                tilt = field.total(tilts[atom] * k for atom, k in powers if atom in tilts) - shift
                yield form.like([(word, rest)]), tilt, dict(powers).get(log.atoms[0], 0)

    def _is_random(self, value: Ratio) -> bool:
        return any(self.variable.name in free_names(atom.node) for atom in value.atoms)

    def _over_rows(self, op: Op, term: Callable[[Node], Node], tilt: Ratio) -> Ratio:
        """Sum or multiply a function of the shapes of the Gamma factors of det W (Bartlett)."""
        k = self.algebra.unused_index()
        shape = (self.n + 1 - self.algebra.size(k)) / self.alpha + tilt
        return self.algebra.size(make(op, term(write_ratio(shape)), k, ONE, self.scale.rows))

    def _determinant_moment(self, tilt: Ratio) -> Ratio:
        algebra, whole = self.algebra, tilt.constant
        if not tilt:
            return algebra.field.one
        if (
            is_integer(algebra, self.n)
            and sign(algebra, self.size - 1 - self.n)
            and sign(algebra, tilt) == Sign.POSITIVE
        ):
            return algebra.field.zero
        scale = raised(algebra, determinant(self.scale), tilt)
        if whole is not None and whole.denominator == 1 and abs(whole) <= 8:
            steps = range(int(whole)) if whole > 0 else range(int(whole), 0)
            factors = (
                self._over_rows("product", self._times_alpha, algebra.field.number(step))
                for step in steps
            )
            return scale * reduce(Ratio.__mul__, factors) ** (1 if whole > 0 else -1)

        def gammas(shape: Node) -> Node:
            return div(make("gamma", make("add", shape, write_ratio(tilt))), make("gamma", shape))

        doubling = raised(algebra, algebra.field.number(self.alpha), tilt * self.size)
        return scale * doubling * self._over_rows("product", gammas, algebra.field.zero)

    def _times_alpha(self, node: Node) -> Node:
        return mul(TWO, node) if self.real else node

    def _log_moments(self, tilt: Ratio, highest: int) -> list[Ratio]:
        """Return the moments of ln det W under the tilted law, from its cumulants."""
        algebra, field = self.algebra, self.algebra.field
        cumulants = [
            self._over_rows("sum", partial(make, "polygamma", number(order)), tilt)
            for order in range(highest)
        ]
        moments = [field.one]
        if highest:
            cumulants[0] += logarithm(algebra, determinant(self.scale))
            cumulants[0] += logarithm(algebra, field.number(self.alpha)) * self.size
        for r in range(highest):
            terms = (cumulants[j] * moments[r - j] * comb(r, j) for j in range(r + 1))
            moments.append(field.total(terms))
        return moments

    def _check(self, form: Form) -> Callable[[Atom], bool]:
        letters = [self.w, self.algebra.inverses.get(self.w, self.w)]
        return check_polynomial(form, self.variable, [*letters, *(x.T for x in letters)])

    def _inverses(self, diagram: Diagram) -> int:
        v = self.algebra.inverses.get(self.w)
        return sum(1 for _ in places(diagram, lambda letter: letter is v))

    def _polynomial(self, form: Form, n: Ratio) -> Form:
        """Average a polynomial in W and its inverse, with n degrees of freedom."""
        loops, w = Loops(self.algebra), self.w
        diagrams, end = loops.open(form, self._check(form))
        traits = ("hermitian", "real") if self.real else ("hermitian",)
        s = loops.stand_in(self.scale, *traits)
        means = [(n, s)]
        links: dict[tuple[Letter, Letter], list[Link]] = {(w, s): [(1, s, s)]}
        if self.centrality:
            m = loops.stand_in(self.centrality, *traits)
            means.append((self.algebra.field.one, m))
            links[w, m] = [(1, s, m), (1, m, s)]
        if any(map(self._inverses, diagrams)):
            if self.centrality:
                raise OutOfReach("the inverse of a noncentral Wishart is outside the calculus")
            precision, same = loops.stand_in(inverse(self.scale), *traits), loops.identity(w.rows)
            links[w, precision] = [(-1, same, same)]
            diagrams = self._without_inverses(loops, diagrams, precision, n)
        elif not self.centrality:
            diagrams = loops.gather(
                (result, weight * share)
                for diagram, weight in diagrams.items()
                for result, share in self._by_partitions(diagram, s, n)
            )
        return loops.close(eliminate(loops, diagrams, {w: means}, links), end)

    def _by_partitions(
        self, diagram: Diagram, scale: Letter, n: Ratio
    ) -> Iterator[tuple[Diagram, Ratio]]:
        """Average a diagram in which W occurs only in traces of powers, and in one more power."""
        field, w = self.algebra.field, self.w
        traces = [len(loop) for loop in diagram if set(loop) in ({w}, {w.T})]
        others = tuple(loop for loop in diagram if set(loop) not in ({w}, {w.T}))
        found = list(places(others, lambda letter: letter is w))
        runs = [place for place in found if set(place[0][: len(found)]) == {w}]
        if found and not runs:
            yield diagram, field.one
            return
        values, power = [n], self.algebra.identity(w.rows)
        for _ in range(sum(traces) + len(found)):
            power @= self.scale
            values.append(power.trace())
        for j, polynomial in power_moments(traces, len(found), real=self.real).items():
            if runs:
                others = ((scale,) * j + runs[0][0][len(found) :], *runs[0][1])
            yield others, field.evaluate(polynomial, values)

    def _without_inverses(
        self, loops: Loops, diagrams: Diagrams, precision: Letter, n: Ratio
    ) -> Diagrams:
        """Solve (q - J) E[V f] = E[S^-1 f] for one inverse V at a time.

        J links V with each other inverse. It is a Jucys-Murphy element, whose eigenvalues are
        small integers, so the inverse of q - J is a polynomial in J.
        """
        v, field = self.algebra.inverses[self.w], self.algebra.field
        q = n - self.size - int(self.real)
        chosen = loops.marker(v.rows, v.columns)
        links = {(chosen, v): [(1, chosen, v)]}

        def at(letter: Letter, diagram: Diagram) -> tuple[Word, Diagram]:
            return next(places(diagram, lambda other: other is letter))

        def swapped(old: Letter, new: Letter, diagram: Diagram) -> Diagram:
            loop, others = at(old, diagram)
            return ((new, *loop[1:]), *others)

        highest = max(map(self._inverses, diagrams))
        if highest > MOST_INVERSES:
            raise OutOfReach(f"inverse Wishart moments are limited to degree {MOST_INVERSES}")
        for count in range(highest, 0, -1):
            done = [term for term in diagrams.items() if self._inverses(term[0]) < count]
            current = loops.gather(
                (swapped(v, chosen, diagram), weight)
                for diagram, weight in diagrams.items()
                if self._inverses(diagram) == count
            )
            reach = self.alpha * (count - 1)
            roots = range(1 - count, reach + 1)
            divisor = field.one
            for root in roots:  # Newton's form of the polynomial that is 1/(q - e) at each root e
                divisor *= q - root
                done += [(swapped(chosen, precision, d), c / divisor) for d, c in current.items()]
                joined = [
                    (result, c * times)
                    for d, c in current.items()
                    for result, times in linked(*at(chosen, d), links)
                ]
                current = loops.gather(joined + [(d, c * -root) for d, c in current.items()])
            diagrams = loops.gather(done)
        return diagrams
