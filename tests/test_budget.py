"""The budget of steps."""

import sys

import pytest
import sympy as sp
from flint import fmpq

from mdlsym.budget import OutOfSteps, budget, spend, spent, within
from mdlsym.catalogue import FUNCTIONS


def test_an_exponential_integral_of_high_order_reports_its_work():
    def values(order):
        return [FUNCTIONS["expint"].ball(fmpq(order), fmpq(1, 4)) for _ in range(50)]

    assert within(10_000, lambda: values(1), count_calls=False)
    assert within(10_000, lambda: values(5000), count_calls=False) is None


def work():
    while True:
        spend(10)


def hard_for_sympy():
    return sp.expand((sum(sp.symbols("a:z")) + 1) ** 5)


def test_a_loop_stops_at_its_budget():
    start = spent()
    with pytest.raises(OutOfSteps), budget(1000):
        work()
    assert spent() - start == 1010


def test_an_inner_budget_does_not_swallow_an_outer_one():
    assert within(1000, lambda: within(10**9, work) or "swallowed") is None


def test_work_goes_on_after_an_inner_budget_ends():
    assert within(10**6, lambda: within(1000, work) or "went on") == "went on"


def test_sympy_is_stopped_again_after_an_inner_stop():
    tracer = sys.gettrace()
    assert within(20_000, lambda: within(1000, hard_for_sympy) or hard_for_sympy()) is None
    assert sys.gettrace() is tracer
