"""Facts answers yes, no or unknown, and a yes or a no holds at every declared point."""

import pytest
from flint import acb
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsym.algebra.facts import Facts
from mdlsym.formula.build import number, substitute, symbol
from mdlsym.formula.scope import Scope
from mdlsym.formula.templates import fill
from mdlsym.latex import read_formula, read_scope
from mdlsym.numeric.evaluate import compile_tree

DEFINITE = "S in C^{n x n} hermitian positive definite"


def asked(latex, *where):
    reading = read_formula(latex, read_scope(where))
    return Facts(reading.scope), reading.tree


@pytest.mark.parametrize(
    ("latex", "where", "answer"),
    [
        (r"1 - g^2 > 0", ["0 < g < 1"], True),
        (r"g^2 > 1", ["0 < g < 1"], False),
        (r"g > 1/2", ["0 < g < 1"], None),
        (r"n - 1/2 \neq 0", ["n in Z"], True),
        (r"e^\pi > \pi^e", [], True),
        (r"x^H S x > 0", [DEFINITE, "x in C^n"], None),
        (r"x^H S x > 0", [DEFINITE, "x in C^n", "x != 0"], True),
        (r"z^2 \ge 0", ["z in C"], None),
    ],
)
def test_three_answers(latex, where, answer):
    facts, relation = asked(latex, *where)
    assert facts.holds(relation) is answer


@pytest.mark.parametrize(
    ("latex", "where", "is_smooth"),
    [
        (r"|x|", "x in R", None),
        (r"|x|", "x > 0", True),
        (r"|x|^2", "x in R", True),
        (r"\sqrt{x}", "x >= 0", None),
        (r"\ln(1 + x^2)", "x in R", True),
        (r"\tan x", "x > 0", None),
        (r"\int_0^1 \frac{dt}{x + t}", "x > 0", True),
        (r"\int_0^1 \frac{dt}{x + t}", "x > -1", None),
    ],
)
def test_smoothness(latex, where, is_smooth):
    facts, formula = asked(latex, where)
    assert facts.is_smooth(formula, symbol("x")) is is_smooth


SHAPES = ["{} + {}", "{} - {}", "{}*{}", "{}/(1 + {}**2)", "abs({}) - {}", "max({}, {})"]
SHAPES += ["exp({}) - {}", "log(1 + abs({})) - {}", "sqrt({}**2 + {}**2)", "sin({})*{}"]
TERMS = st.recursive(
    st.sampled_from(["x", "y", "1", "2"]),
    lambda terms: st.builds(
        lambda s, a, b: f"({s.format(a, b)})", st.sampled_from(SHAPES), terms, terms
    ),
    max_leaves=4,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(TERMS, st.sampled_from([">", ">="]), TERMS)
def test_an_answer_agrees_with_ball_arithmetic(left, op, right):
    facts, _ = asked("x + y", "x >= 0", "-1 < y <= 1")
    x, y = symbol("x"), symbol("y")
    answer = facts.holds(fill(f"{left} {op} {right}", x=x, y=y))
    gap = fill(f"{left} - {right}", x=x, y=y)
    for a in ("0", "1/1000", "1", "3") if answer is not None else ():
        for b in ("-999/1000", "0", "1/2", "1"):
            there = substitute(gap, {x: number(a), y: number(b)})
            value = acb(compile_tree(there, Scope())({})).real
            fails = value <= 0 if op == ">" else value < 0
            holds = value > 0 if op == ">" else value >= 0
            assert not (fails if answer else holds), (a, b)


def test_a_premise_may_hold_a_binder():
    facts, relation = asked(r"2 \min_i x_i > 0", "x in R^n", r"\min_i x_i > 0")
    assert facts.holds(relation) is not False
    assert facts.shows(facts.scope.relations[-1])
