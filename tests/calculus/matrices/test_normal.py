"""The normal form proves true identities, and never a false one."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mdlsym.algebra.normal import collect, vanishes
from mdlsym.formula.build import add, make, mul, number, power, sizes, sub, substitute
from mdlsym.formula.tree import walk
from mdlsym.latex import read_formula, read_scope

SCOPE = read_scope(
    [
        *(f"{name} in C^{{m x m}}" for name in "AB"),
        *(f"{name} in C^{{n x n}}" for name in "CD"),
        *(f"{name} in C^{{m x n}}" for name in "XY"),
        "Z in C^{n x m}",
        *(f"{name} in C^{{m x m}} hermitian positive definite" for name in "SR"),
        "P in C^{n x n} hermitian positive definite",
        "G in R^{m x m} symmetric",
        "U in C^{m x m} unitary",
        "V in R^{m x m} unitary",
        *(f"{name} in C^{{m x m}} diagonal" for name in "FK"),
        *(f"{name} in C^m" for name in "abc"),
        "u in C^n",
        *(f"{name} in C^{{2 x 2}}" for name in "MN"),
        "J in C^{3 x 3}",
        *("s > 0", "t > 0", "z in C", "w in C"),
    ]
)


def block(*rows):
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"


TRUE = [
    r"(AB)^H = B^H A^H",
    r"\tr(XZ) = \tr(ZX)",
    r"\tr(A^T B) = \tr(A B^T)",
    r"a^H S b = \overline{b^H S a}",
    r"\tr(A a b^H) = b^H A a",
    r"|a^H b|^2 = a^H b b^H a",
    r"\|a + b\|^2 = \|a\|^2 + \|b\|^2 + 2 \operatorname{Re}(a^H b)",
    r"\|U a\| = \|a\|",
    r"\|z a\| = |z| \|a\|",
    r"\|U X\|_F = \|X^T\|_F",
    r"\|X \otimes A\|_F^2 = \|X\|_F^2 \|A\|_F^2",
    r"\tr(U A U^H) = \tr(A)",
    r"F K A = K F A",
    r"F K F^{-1} = K",
    r"(A B)^{-1} = B^{-1} A^{-1}",
    r"(A^H)^{-1} = (A^{-1})^H",
    r"A^{-1} - B^{-1} = A^{-1} (B - A) B^{-1}",
    r"(S + X P X^H)^{-1} = S^{-1} - S^{-1} X (P^{-1} + X^H S^{-1} X)^{-1} X^H S^{-1}",
    r"(A + X C Z)^{-1} = A^{-1} - A^{-1} X (C^{-1} + Z A^{-1} X)^{-1} Z A^{-1}",
    r"(A + X Z)^{-1} = A^{-1} - A^{-1} X (I + Z A^{-1} X)^{-1} Z A^{-1}",
    r"(P^{-1} + X^H S^{-1} X)^{-1} X^H S^{-1} = P X^H (X P X^H + S)^{-1}",
    r"(A + a b^H)^{-1} = A^{-1} - \frac{A^{-1} a b^H A^{-1}}{1 + b^H A^{-1} a}",
    r"a^H (S + t a a^H)^{-1} a = \frac{a^H S^{-1} a}{1 + t a^H S^{-1} a}",
    r"X^H (X X^H + s^2 I_m)^{-1} = (X^H X + s^2 I_n)^{-1} X^H",
    r"(I + X Z)^{-1} = I - X (I + Z X)^{-1} Z",
    r"(z I - A)^{-1} - (w I - A)^{-1} = (w - z) (z I - A)^{-1} (w I - A)^{-1}",
    r"(A^{-1} + B^{-1})^{-1} = A (A + B)^{-1} B",
    r"A - A (A + B)^{-1} A = B - B (A + B)^{-1} B",
    r"(A + A B^{-1} A)^{-1} + (A + B)^{-1} = A^{-1}",
    r"(I + A^{-1})^{-1} = A (A + I)^{-1}",
    r"\tr(S (S + t I)^{-1}) = m - t \tr((S + t I)^{-1})",
    r"\tr((I + X Z)^{-1}) - m = \tr((I + Z X)^{-1}) - n",
    r"(X (X^H X)^{-1} X^H)^2 = X (X^H X)^{-1} X^H",
    r"\tr(X (X^H X)^{-1} X^H) = n",
    r"X X^+ X = X",
    r"(X X^+)^H = X X^+",
    r"X^H X X^+ = X^H",
    r"X^+ = (X^H X)^{-1} X^H",
    r"X^+ = (X^H X)^+ X^H",
    r"(X^+)^+ = X",
    r"S^{1/2} S^{1/2} = S",
    r"S^{-1/2} S S^{-1/2} = I",
    r"\tr(S^{1/2} R S^{1/2}) = \tr(S R)",
    r"\|S^{-1/2} a\|^2 = a^H S^{-1} a",
    r"\exp(s A) \exp(t A) = \exp((s + t) A)",
    r"A \exp(t A) = \exp(t A) A",
    r"\det(\exp(A)) = \exp(\tr(A))",
    r"\operatorname{vec}(A X C) = (C^T \otimes A) \operatorname{vec}(X)",
    r"\operatorname{vec}(A X + X C) = (I_n \otimes A + C^T \otimes I_m) \operatorname{vec}(X)",
    r"\operatorname{vec}(a u^T) = u \otimes a",
    r"\tr(X^H A Y C) = \operatorname{vec}(X)^H (C^T \otimes A) \operatorname{vec}(Y)",
    r"(A \otimes X) (B \otimes Z) = (A B) \otimes (X Z)",
    r"(A \otimes C) (a \otimes u) = (A a) \otimes (C u)",
    r"(A \otimes C)^{-1} = A^{-1} \otimes C^{-1}",
    r"(A \otimes X)^H = A^H \otimes X^H",
    r"(A \otimes X) \otimes C = A \otimes (X \otimes C)",
    r"\tr(A \otimes C) = \tr(A) \tr(C)",
    r"(a b^H) \otimes (u u^H) = (a \otimes u) (b \otimes u)^H",
    r"(A \circ B)^T = B^T \circ A^T",
    r"\operatorname{diag}(a) b = \operatorname{diag}(b) a",
    r"\operatorname{diag}(a) b = a \circ b",
    r"(a b^T) \circ A = \operatorname{diag}(a) A \operatorname{diag}(b)",
    r"a^H (A \circ B) b = \tr(\operatorname{diag}(a)^H A \operatorname{diag}(b) B^T)",
    r"\tr((A \circ B) S) = \tr((A \circ S^T) B^T)",
    r"\operatorname{vec}(X \circ Y) = \operatorname{vec}(X) \circ \operatorname{vec}(Y)",
    r"\tr(X Z) = \sum_{i=1}^m \sum_{j=1}^n X_{ij} Z_{ji}",
    r"\|X\|_F^2 = \sum_{i=1}^m \sum_{j=1}^n |X_{ij}|^2",
    r"\tr(A) = \sum_{i=1}^m A_{ii}",
    r"\sum_{k=1}^m k^2 = \frac{m (m + 1) (2 m + 1)}{6}",
    r"\det(A B) = \det(B) \det(A^T)",
    r"\det(z A) = z^m \det(A)",
    r"\det(A^{-1}) = 1 / \det(A)",
    r"\det(A \otimes C) = (\det A)^n (\det C)^m",
    r"|\det(U)| = 1",
    r"\det(V)^2 = 1",
    r"\det(I + X Z) = \det(I + Z X)",
    r"\det(A + a b^H) = (1 + b^H A^{-1} a) \det(A)",
    r"\det(S + X P X^H) = \det(S) \det(P) \det(P^{-1} + X^H S^{-1} X)",
    r"\det(s I + X X^H) = s^{m - n} \det(s I + X^H X)",
    r"\det(z I - B A B^{-1}) = \det(z I - A)",
    r"\ln\det(S R) = \ln\det(S) + \ln\det(R)",
    r"\ln\det(t S) = m \ln t + \ln\det S",
    r"\ln\det(S + R) - \ln\det(S) = \ln\det(I + S^{-1} R)",
    r"\ln\det(I + S^{-1/2} R S^{-1/2}) = \ln\det(I + R S^{-1})",
    r"\det(S^{1/2}) = \sqrt{\det S}",
    r"\det(I - S (S + R)^{-1}) = \det(R) / \det(S + R)",
    r"\det(\operatorname{diag}(a)) = \prod_{i=1}^m a_i",
    r"\det(A^n) = \det(A)^n",
    r"A^n A = A^{n + 1}",
    r"(B A B^{-1})^n = B A^n B^{-1}",
    r"\exp(B A B^{-1}) = B \exp(A) B^{-1}",
    r"(U S U^H)^{1/2} = U S^{1/2} U^H",
    r"(S \otimes P)^{1/2} = S^{1/2} \otimes P^{1/2}",
    r"(S^2)^{1/2} = S",
    r"\tr(\log S) = \ln\det S",
    r"\prod_{k=0}^{m-1} (m + n - k) = \frac{(m + n)!}{n!}",
    r"\operatorname{rank}(X^H S X) = \operatorname{rank}(U X)",
    r"\operatorname{rank}(A \otimes X) = \operatorname{rank}(A^T) \operatorname{rank}(X)",
    r"\tr(X X^+) = \operatorname{rank}(X)",
    r"\|z U X\|_2 = |z| \|X^H\|_2",
    r"\|X^H X\|_2 = \|X\|_2^2",
    r"\|a u^H\|_2 = \|a\| \|u\|",
    r"\det(I + M) = 1 + \det(M) + \tr(M)",
    r"M^2 = \tr(M) M - \det(M) I",
    r"M^{-1} = \frac{\tr(M) I - M}{\det M}",
    r"\det(M + N) + \det(M - N) = 2 \det(M) + 2 \det(N)",
    r"6 \det(J) = \tr(J)^3 - 3 \tr(J) \tr(J^2) + 2 \tr(J^3)",
    rf"\det{block('s & t', 'z & w')} = s w - t z",
    rf"\det{block('A & X', 'Z & C')} = \det(A) \det(C - Z A^{{-1}} X)",
    rf"\det{block('A & X', 'Z & C')} = \det(C) \det(A - X C^{{-1}} Z)",
    rf"\det{block('A & X', '0 & C')} = \det(A) \det(C)",
    rf"\det{block('S & a', 'a^H & t')} = \det(S) (t - a^H S^{{-1}} a)",
    rf"{block('A & X', 'Z & C')} {block('a', 'u')} = {block('A a + X u', 'Z a + C u')}",
    rf"{block('A & X', '0 & C')}^{{-1}} = " + block("A^{-1} & -A^{-1} X C^{-1}", "0 & C^{-1}"),
    rf"{block('A & X', 'Z & C')}^{{-1}} = "
    + block(
        "(A - X C^{-1} Z)^{-1} & -A^{-1} X (C - Z A^{-1} X)^{-1}",
        "-(C - Z A^{-1} X)^{-1} Z A^{-1} & (C - Z A^{-1} X)^{-1}",
    ),
]

# Each fails somewhere in the scope, though some hold at a generic or a positive point.
FALSE = [
    r"A B = B A",
    r"\tr(A B S) = \tr(B A S)",
    r"S^T = S",
    r"a^H b = b^H a",
    r"\sqrt{z^2} = z",
    r"\sqrt{z w} = \sqrt{z} \sqrt{w}",
    r"\overline{\sqrt{z}} = \sqrt{\bar z}",
    r"\overline{\ln z} = \ln \bar z",
    r"\ln(\exp(z)) = z",
    r"(z^s)^t = z^{s t}",
    r"\ln\det(A B) = \ln\det A + \ln\det B",
    r"(A^2)^{1/2} = A",
    r"(A^{1/2})^H = (A^H)^{1/2}",
    r"(A^{-1})^{1/2} = (A^{1/2})^{-1}",
    r"(S R)^{1/2} = S^{1/2} R^{1/2}",
    r"\exp(A + B) = \exp(A) \exp(B)",
    r"A^+ A = I",
    r"(A B)^+ = B^+ A^+",
    r"(z A)^+ (z A) = A^+ A",
    r"X (Z X)^{-1} Z = I",
    r"\det(X Z) = \det(Z X)",
    r"\det(V) = 1",
    r"\det(I + A) = 1 + \det(A) + \tr(A)",
    r"\det(I + J) = 1 + \det(J) + \tr(J)",
    r"\|A\|_2^2 = \tr(A^H A)",
    r"\operatorname{rank}(X^T X) = \operatorname{rank}(X)",
    r"\operatorname{rank}(A X) = \operatorname{rank}(X)",
    r"\operatorname{rank}(z X) = \operatorname{rank}(X)",
    r"\operatorname{rank}(a b^H) = 1",
    r"\|S X\|_2 = \|X\|_2",
    r"\|A^2\|_2 = \|A\|_2^2",
    r"(G^2)^{1/2} = G",
    r"A \otimes C = C \otimes A",
    r"\sum_{i=1}^m A_{ii} B_{ii} = \tr(A B)",
    r"\sum_{k=n}^m 1 = m - n + 1",
]


def gap(latex, scope=SCOPE):
    reading = read_formula(latex, scope)
    return sub(*reading.tree.args), reading.scope


@pytest.mark.parametrize("latex", TRUE)
def test_proves(latex, evaluate, generic_point):
    difference, scope = gap(latex)
    point = generic_point(scope, np.random.default_rng(0), m=3, n=2)
    assert np.abs(evaluate(difference, point)).max() < 1e-8
    assert vanishes(difference, scope)


@pytest.mark.parametrize("latex", FALSE)
def test_does_not_prove(latex):
    assert not vanishes(*gap(latex))


@pytest.mark.parametrize(
    ("latex", "equation"),
    [
        (r"(A + B)^2 = A^2 + 2 A B + B^2", "A B = B A"),
        (r"(X X^H)^2 = X X^H", "X^H X = I"),
        (r"(I - 2 a a^H)^2 = I", r"\|a\| = 1"),
        (r"\tr(A^3) = \tr(A)", "A^2 = A"),
    ],
)
def test_uses_declared_equations(latex, equation):
    constraint = read_formula(equation, SCOPE).tree
    scope = type(SCOPE)(SCOPE.variables, (*SCOPE.constraints, constraint))
    assert vanishes(*gap(latex, scope))
    assert not vanishes(*gap(latex))


def mutations(node):
    """List the trees of this shape that differ from it by one small slip."""
    slips = [mul(number(-1), node), make("conj", node)]
    if node.shape and node.shape[0] == node.shape[1]:
        slips += [make("transpose", node), make("adjoint", node), power(node, -1)]
    if node.op in ("mul", "hadamard") and len({arg.shape for arg in node.args}) == 1:
        slips.append(make(node.op, *node.args[::-1]))
    return slips


@settings(max_examples=200)
@given(latex=st.sampled_from(TRUE), data=st.data())
def test_a_mutant_is_proved_only_if_it_holds(latex, data, evaluate, generic_point):
    difference, scope = gap(latex)
    side = data.draw(st.sampled_from([0, 1]))
    counts = {
        variable.symbol for variable in scope.variables.values() if variable.field == "integer"
    }
    parts = [part for part in walk(difference.args[side]) if part.shape or part.op == "symbol"]
    parts = [x for x in parts if x not in counts and (x.shape or x.name in "stzw")]
    part = data.draw(st.sampled_from(parts or [difference.args[side]]))
    sides = list(difference.args)
    sides[side] = substitute(sides[side], {part: data.draw(st.sampled_from(mutations(part)))})
    if vanishes(mutant := add(*sides), scope):
        point = generic_point(scope, np.random.default_rng(1), m=3, n=2)
        inverted = (x.args[0] for x in walk(mutant) if x.op == "pow" and x.args[1] == number(-1))
        assume(all(np.linalg.cond(evaluate(x, point)) < 1e6 for x in [*inverted][::-1]))
        assert np.abs(evaluate(mutant, point)).max() < 1e-7


def leaf(name):
    return SCOPE.variables[name].symbol


def grown(matrices):
    """Make m x m matrices out of smaller ones."""
    pairs = st.tuples(matrices, matrices)
    a, b = leaf("a"), leaf("b")
    shift = mul(number(7), leaf("S"))
    return st.one_of(
        st.builds(make, st.sampled_from(["transpose", "adjoint", "conj", "re", "im"]), matrices),
        st.builds(lambda op, xs: make(op, *xs), st.sampled_from(["add", "mul", "hadamard"]), pairs),
        st.builds(
            lambda op, xs: mul(make(op, xs[0]), xs[1]), st.sampled_from(["trace", "det"]), pairs
        ),
        matrices.map(lambda x: power(add(shift, x), -1)),
        matrices.map(lambda x: mul(x, a, make("adjoint", b))),
        matrices.map(lambda x: make("diag", mul(x, a))),
        matrices.map(lambda x: make("diag", make("diag", x))),
        pairs.map(lambda xs: mul(make("norm", xs[0], value="fro"), xs[1])),
        pairs.map(lambda xs: mul(make("trace", make("kron", *xs)), xs[0])),
    )


MATRICES = st.recursive(
    st.sampled_from([*map(leaf, "ABSGUVFK"), make("identity", sizes(leaf("A"))[0])]),
    grown,
    max_leaves=6,
)


@settings(max_examples=150)
@given(tree=MATRICES)
def test_collecting_keeps_the_value(tree, evaluate, generic_point):
    point = generic_point(SCOPE, np.random.default_rng(2))
    collected = collect(tree, SCOPE)
    expected = evaluate(tree, point)
    scale = 1 + np.abs(expected).max()
    assert np.abs(evaluate(collected, point) - expected).max() < 1e-8 * scale
    assert vanishes(sub(collected, tree), SCOPE)


def test_a_huge_power_is_not_expanded():
    assert not vanishes(*gap(r"9^{9^{9^9}} = ((s + t + z + w)^{900})^{900}"))
