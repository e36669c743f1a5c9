"""Limit work by counting steps, so that a result does not depend on the machine's speed or load.

A step is about a microsecond of work. Our own loops report theirs with :func:`spend`. In code that
cannot, such as SymPy's, :func:`within` takes each call of a Python function for one step.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import CO_GENERATOR
from math import inf
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

MILLION = 1_000_000
_BATCH = 200


class OutOfSteps(BaseException):
    """A budget is used up. It is no ``Exception``, so that no library swallows it."""


class _Meter(threading.local):
    spent = 0
    limit = inf


_meter = _Meter()


def spend(steps: float = 1) -> None:
    """Charge every open budget, and raise OutOfSteps if one is used up."""
    _meter.spent += int(steps)
    if _meter.spent > _meter.limit:
        raise OutOfSteps


def spent() -> int:
    """Read the meter. The difference of two readings is the work done between them."""
    return _meter.spent


@contextmanager
def budget(steps: float, *, count_calls: bool = False) -> Iterator[None]:
    """Allow a block this many steps, or as many as an enclosing budget has left."""
    outer, tracer = _meter.limit, sys.gettrace()
    _meter.limit = min(_meter.spent + steps, outer)
    if count_calls:
        sys.settrace(_call_counter())
    try:
        yield
    finally:
        sys.settrace(tracer)  # Python drops a tracer that raises
        _meter.limit = outer


def within(steps: float, attempt: Callable[[], T], *, count_calls: bool = True) -> T | None:
    """Return an attempt's result, or None if it runs out of steps.

    Counting calls slows Python down, so code that reports all its work goes without.
    """
    with suppress(OutOfSteps), budget(steps, count_calls=count_calls):
        return attempt()
    spend(0)  # an enclosing budget may be the one that ran out
    return None


def at_a_flat_rate(steps: float, work: Callable[[], T], *, most: float) -> T:
    """Charge a fixed price for cached work, so that no count depends on what ran before.

    The work has a budget of ``most`` steps of its own.
    """
    spend(steps)
    before, outer, tracer = _meter.spent, _meter.limit, sys.gettrace()
    sys.settrace(None)
    _meter.limit = before + most
    try:
        return work()
    finally:
        _meter.spent, _meter.limit = before, outer
        sys.settrace(tracer)


def _call_counter() -> Callable[[FrameType, str, object], None]:
    calls = 0

    def count(frame: FrameType, _event: str, _argument: object) -> None:
        nonlocal calls
        calls += 1
        if calls >= _BATCH and _may_stop(frame):
            steps, calls = calls, 0
            spend(steps)

    return count


def _may_stop(frame: FrameType) -> bool:
    """Spare finalisers, where Python would ignore the exception, and code that cleans up."""
    code, package = frame.f_code, frame.f_globals.get("__name__", "").partition(".")[0]
    is_plain = not code.co_flags & CO_GENERATOR and code.co_name not in ("__del__", "__exit__")
    return is_plain and package in ("mdlsym", "sympy", "mpmath") and code.co_filename != __file__
