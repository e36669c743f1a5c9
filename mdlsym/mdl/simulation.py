"""Count MDL's misses and false alarms in simulated trials."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from time import monotonic

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Console
from rich.progress import Progress
from scipy.special import betaincinv

from mdlsym.arguments import Floats, Integers, integer, reals
from mdlsym.errors import InputError
from mdlsym.mdl.scenario import Scenario, scenarios

QUIET_SECONDS = 2.0


@dataclass(frozen=True)
class Simulation:
    """How often MDL counted too few and too many sources, and the seed that repeats the run.

    Counts and rates are numbers for one scenario, and arrays for an array of them.
    """

    trials: int
    misses: Integers
    false_alarms: Integers
    seed: int

    @property
    def miss_rate(self) -> Floats:
        return self.misses / self.trials

    @property
    def false_alarm_rate(self) -> Floats:
        return self.false_alarms / self.trials

    def miss_interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """The exact (Clopper–Pearson) confidence interval of the miss probability."""
        return _interval(self.misses, self.trials, confidence)

    def false_alarm_interval(self, confidence: float = 0.95) -> tuple[Floats, Floats]:
        """The exact (Clopper–Pearson) confidence interval of the false-alarm probability."""
        return _interval(self.false_alarms, self.trials, confidence)


def _interval(hits: Integers, trials: int, confidence: float) -> tuple[Floats, Floats]:
    tail = (1 - reals(confidence, "confidence", above=0, below=1)) / 2
    low = np.where(hits > 0, betaincinv(hits, trials - hits + 1, tail), 0)
    high = np.where(hits < trials, betaincinv(hits + 1, trials - hits, 1 - tail), 1)
    return low[()], high[()]


@dataclass(frozen=True)
class _Block:
    """Trials with a random stream of their own, so it does not matter who runs them."""

    place: int
    scenario: Scenario
    trials: int
    seed: int
    number: int


def simulate(
    eigenvalues: ArrayLike,
    *,
    sensors: ArrayLike,
    snapshots: ArrayLike,
    trials: int,
    model: str = "stochastic",
    noise_power: ArrayLike = 1.0,
    seed: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Simulation:
    """Run MDL, the full argmin of (5), on simulated samples.

    Parameters
    ----------
    eigenvalues, sensors, snapshots, model, noise_power
        As for `miss_probability`. An empty list of eigenvalues means no source.
    trials
        The number of trials of each scenario.
    seed
        Fixes the counts, whatever the workers or executor. The default is a fresh seed.
    workers
        The number of threads; by default one for each processor.
    executor
        Runs the trials instead: a process pool, say, or ``get_executor()`` of a Dask client.
        It is left open.
    progress
        Whether a run that lasts shows a progress bar, if standard error is a terminal.

    Returns
    -------
    Simulation
        Counts, rates and confidence intervals.
    """
    cases = scenarios(eigenvalues, sensors, snapshots, model, noise_power)
    trials = integer(trials, "trials")
    if seed is None:
        seed = int(np.random.default_rng().integers(2**32))
    elif not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    threads = os.cpu_count() or 1 if workers is None else integer(workers, "workers", at_most=4096)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}")

    if executor is None:  # load the loops on this thread, the only one that Ctrl-C can stop
        _count(_Block(0, Scenario((), 2, 2, model), 1, 0, 0))
    counts = np.zeros((2, cases.sensors.size), np.int64)
    with ExitStack() as stack:
        backlog = 4 * threads if executor is None else max(4 * threads, 1024)
        pool = stack.enter_context(ThreadPoolExecutor(threads)) if executor is None else executor
        results = stack.enter_context(closing(_run(_blocks(cases, trials, seed), pool, backlog)))
        console = Console(stderr=True)
        bar = Progress(console=console, transient=True)
        task = bar.add_task("Simulating", total=trials * cases.sensors.size)
        shown_from = monotonic() + QUIET_SECONDS if progress and console.is_terminal else np.inf
        for block, found in results:
            counts[:, block.place] += found
            bar.advance(task, block.trials)
            if monotonic() > shown_from:
                stack.enter_context(bar)
                shown_from = np.inf
    misses, false_alarms = counts.reshape(2, *cases.shape) if cases.shape else counts[:, 0].tolist()
    return Simulation(trials, misses, false_alarms, int(seed))


def _blocks(cases: Iterable[Scenario], trials: int, seed: int) -> Iterator[_Block]:
    """Split the work into pieces of some hundredths of a second."""
    for place, scenario in enumerate(cases):
        work = scenario.sensors * (scenario.sources + 1) * (1 + scenario.sensors // 64)
        size = 64 * max(1, 2**15 // work)
        for number, start in enumerate(range(0, trials, size)):
            yield _Block(place, scenario, min(size, trials - start), seed, number)


def _run(
    blocks: Iterator[_Block], executor: Executor, backlog: int
) -> Generator[tuple[_Block, tuple[int, int]], None, None]:
    """Keep a bounded number of blocks under way, and cancel them if the caller stops."""
    pending: deque[tuple[_Block, Future[tuple[int, int]]]] = deque()
    try:
        while True:
            for block in islice(blocks, backlog - len(pending)):
                pending.append((block, executor.submit(_count, block)))
            if not pending:
                return
            block, future = pending.popleft()
            yield block, future.result()
    finally:
        for _, future in pending:
            future.cancel()


def _count(block: _Block) -> tuple[int, int]:
    """The misses and false alarms of one block."""
    from mdlsym.mdl import banded  # Numba takes a while to import

    stream = np.random.SeedSequence(block.seed, spawn_key=(block.number,))
    rng = np.random.Generator(np.random.SFC64(stream))
    laws = banded.layout(block.scenario)
    misses = false_alarms = 0
    for batch in banded.batches(laws, block.trials):
        band = banded.add_sources(block.scenario, banded.draw(rng, laws, batch.stop - batch.start))
        values = banded.criteria(block.scenario, band)
        misses += int(np.count_nonzero(banded.miss_margin(values) < 0))
        false_alarms += int(np.count_nonzero(banded.false_alarm_margin(values) < 0))
    return misses, false_alarms
