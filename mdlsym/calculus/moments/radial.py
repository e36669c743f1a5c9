"""Take the length of a centred Gaussian vector apart from its direction.

The squared length r = x^H S^-1 x has a Gamma law, and is independent of the direction. So for a
polynomial p of degree d, E[f(r) p(x)] = E[f(r) r^(d/2)] E[p(x)] / E[r^(d/2)].
"""

from __future__ import annotations

from fractions import Fraction

from mdlsym.algebra.matrices.forms import Form
from mdlsym.algebra.matrices.inverses import inverse, is_invertible
from mdlsym.algebra.matrices.letters import FLIPS
from mdlsym.algebra.matrices.reading import is_euclidean
from mdlsym.algebra.matrices.writing import write_ratio
from mdlsym.algebra.scalars.scalars import raised
from mdlsym.calculus.moments.wick import check_polynomial
from mdlsym.errors import OutOfReach
from mdlsym.formula.build import make, rebuild, symbol, unused
from mdlsym.formula.scope import Variable
from mdlsym.formula.tree import Node, free_names


def separated(form: Form, variable: Node, covariance: Form) -> tuple[Form, Variable] | None:
    """Return a form with the same mean that is a polynomial in a real or circular ``variable``.

    Its other factors depend on a new, independent Gamma variable, which is returned too. Return
    None if the form is a polynomial already, or does not become one.
    """
    algebra, field = form.algebra, form.algebra.field
    divisors = [atom for c in form.terms.values() for atom in c.denominator.atoms]
    functions = divisors + [atom for atom in form.atoms if atom.kind != "loop"]
    functions = [atom for atom in functions if variable.name in free_names(atom.node)]
    if not functions or not is_invertible(covariance):
        return None
    x = algebra.read(variable)
    square = (x.H @ inverse(covariance) @ x).trace()
    (length, *others) = (atom for atom in square.atoms if variable.name in free_names(atom.node))
    if others:
        return None
    alpha = 1 + (x == x.C)
    shape = algebra.size(x.rows) * algebra.size(x.columns) / alpha
    scale = field.of(length) / square * alpha

    r = symbol(unused("r", algebra.scope.variables))
    radius = Variable(r, law=make("law", write_ratio(shape), write_ratio(scale), value="Gamma"))
    algebra.scope = algebra.scope.declaring(radius)

    def in_radius(node: Node) -> Node:
        if node.op == "norm" and is_euclidean(node):
            inside = algebra.read(node.args[0])
            node = make("sqrt", write_ratio((inside.H @ inside).trace()))
        return r if node == length.node else rebuild(node, in_radius)

    values = {atom: algebra.size(in_radius(atom.node)) for atom in [*functions, length]}
    form = form.like((word, c.substitute(values.get)) for word, c in form.terms.items())
    letters = [x.letters[0].flipped(flip) for flip in FLIPS]
    try:
        holds, terms = check_polynomial(form, variable, letters), []
    except OutOfReach:
        return None
    for word, coefficient in form.terms.items():
        for powers, rest in coefficient.split(holds).items():
            factors = [*word, *(letter for atom, k in powers for letter in atom.parts * k)]
            degree = sum(letter in letters for letter in factors)
            weight = raised(algebra, algebra.size(r), field.number(Fraction(degree, 2)))
            for k in range(degree // 2):  # an odd degree has mean zero, but must converge
                weight /= scale * (shape + k)
            terms.append((word, rest * field.monomial(powers) * weight))
    return form.like(terms), radius
