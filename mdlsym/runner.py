"""Run checks and derivations in worker processes, under a time limit that really stops them.

Workers are fresh interpreters that import this module alone, so the caller's script needs no
``__main__`` guard. They are kept for the next call, and end when their parent does.

The limit is on a worker's processor time, so that a busy machine gives the same verdicts. Windows
has no timer for that, and there it is on the clock.
"""

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import partial
from importlib import import_module
from math import isfinite
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TypeVar, cast

from mdlsym.claims import Verdict
from mdlsym.errors import InputError, OutOfReach

T = TypeVar("T")
_Request = tuple[str, bytes, float]
"""A module to load, a pickled job, and its time limit."""

_START = "import sys; sys.path[:] = sys.argv[1:]; import mdlsym.runner; mdlsym.runner.serve()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_PATIENCE = 1 if sys.platform == "win32" else 20
"""How many times its limit a job may take on the clock."""
_idle: list["_Worker"] = []


class _Worker:
    def __init__(self) -> None:
        # Without the working folder on its path, a user's random.py cannot shadow a library.
        # It keeps its place if this package lies in it, or the worker might load another copy.
        is_home = Path(__file__).parents[1] == Path.cwd()
        own = [path for path in sys.path if is_home or path not in ("", os.getcwd())]
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *own, os.getcwd()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
        )
        self.requests = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        self.is_late = False

    def run(self, job: Callable[[], T], timeout: float, module: str) -> T | Verdict | None:
        """Return the result, or None if the worker had to be stopped or died."""
        timer = threading.Timer(timeout * _PATIENCE, self._give_up)
        try:
            pickle.dump((module, pickle.dumps(job), timeout), self.requests)
            self.requests.flush()
            pickle.load(self.replies)  # start-up is not timed
            timer.start()
            return cast(T, pickle.load(self.replies))
        except (EOFError, OSError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()

    def _give_up(self) -> None:
        self.is_late = True
        self.process.kill()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        if sys.platform != "win32":
            self.is_late |= self.process.returncode == -signal.SIGPROF
        self.replies.close()
        with suppress(OSError):
            self.requests.close()


def run(
    jobs: Sequence[Callable[[], T]], timeout: float, module: str = "mdlsym.checks"
) -> Generator[tuple[int, T | Verdict], None, None]:
    """Yield each job's position and result as it ends, using all cores.

    A job is a call that can be pickled. One that is stopped or fails gives ``undecided``.
    ``module`` is loaded before its clock starts.
    """
    busy: set[_Worker] = set()
    stopping = threading.Event()

    def attempt(job: Callable[[], T]) -> T | Verdict:
        worker = _available_worker()
        busy.add(worker)
        result = None if stopping.is_set() else worker.run(job, timeout, module)
        busy.discard(worker)
        if result is not None:
            _idle.append(worker)
            return result
        worker.close()
        if not worker.is_late:
            return Verdict("undecided", "The worker process ended early, perhaps out of memory.")
        return Verdict("undecided", f"Out of time after {timeout:g} s. Raise the timeout.")

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    pool = ThreadPoolExecutor(min(cores or 1, 8))
    try:
        futures = {pool.submit(attempt, job): position for position, job in enumerate(jobs)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        stopping.set()
        for worker in list(busy):
            worker.process.kill()
        pool.shutdown(cancel_futures=True)


def limit_of(timeout: float) -> float:
    if not (isinstance(timeout, int | float) and isfinite(timeout) and timeout > 0):
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout!r}")
    return min(timeout, 1e6)


def call(job: Callable[[], T], timeout: float, module: str) -> T:
    """Return one job's result. Raise its InputError, or OutOfReach if it is stopped or fails."""
    ((_, result),) = run([partial(_or_refusal, job)], limit_of(timeout), module)
    if isinstance(result, Verdict):
        raise OutOfReach(result.evidence)
    if isinstance(result, InputError):
        raise result
    return result


def _or_refusal(job: Callable[[], T]) -> T | InputError:
    try:
        return job()
    except InputError as error:
        return error


def _available_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return _Worker()


@atexit.register
def _close_idle_workers() -> None:
    while _idle:
        _idle.pop().close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # a forked child must not share the pipes


def serve() -> None:
    """Answer jobs from standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The pipes are ours alone. On Windows, a library that touched one in use would block.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs = SimpleQueue[_Request]()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()

    def send(reply: object) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    while True:
        module, job, timeout = jobs.get()
        _load(module)
        send(True)
        _end_after(timeout)
        try:
            reply = pickle.loads(job)()
        except Exception as error:  # one claim must not end the check of a whole paper
            reply = Verdict("undecided", f"The work failed internally: {error!r}.")
        _end_after(0)
        send(reply)


def _load(module: str) -> None:
    """Import a module, and spare the garbage collector from searching its objects, now or later."""
    if module not in sys.modules:
        gc.disable()
        import_module(module)
        gc.freeze()
        gc.enable()


def _end_after(seconds: float) -> None:
    """Have the system end this process after so much more processor time, or never if it is 0."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _listen(requests: IO[bytes], jobs: SimpleQueue[_Request]) -> None:
    """Pass jobs on. When the parent ends, so does the pipe, and then any running job."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(requests))
    os._exit(0)
