"""Abandon an optional attempt, such as a proof, when it has had its share of processor time."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, attempt: Callable[[], T]) -> T | None:
    """Return the result, or None if the attempt takes too long. Signals are left alone."""

    class Spent(BaseException):
        """No library swallows it, and nor does an allowance inside this one."""

    finished, lock = threading.Event(), threading.Lock()
    thread = ctypes.c_ulong(threading.get_ident())
    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc

    def watch(due: float) -> None:
        while not finished.wait(0.05):
            with lock:
                if time.process_time() > due and not finished.is_set():
                    interrupt(thread, ctypes.py_object(Spent))
                    due = time.process_time() + 1  # it is lost if it lands in a finaliser

    threading.Thread(target=watch, args=(time.process_time() + seconds,), daemon=True).start()
    try:
        try:
            return attempt()
        finally:
            with lock:
                finished.set()
    except Spent:
        finished.set()  # the interrupt may have landed in the clause above
        return None
