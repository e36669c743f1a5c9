"""The allowance of processor time for an optional attempt."""

from contextlib import suppress

from mdlsym.checks.allowance import within


def spin():
    while True:
        pass


def test_an_inner_allowance_does_not_swallow_an_outer_one():
    assert within(0.05, lambda: within(60, spin) or "swallowed") is None


def test_a_lost_interrupt_is_sent_again():
    def stubborn():
        with suppress(BaseException):
            spin()
        spin()

    assert within(0.05, stubborn) is None


def test_a_quick_attempt_gives_its_result():
    assert within(60, lambda: 3) == 3
