"""Draw exact numbers from an interval: simple ones, generic ones and extreme ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from flint import fmpq

Interval = tuple[fmpq | None, fmpq | None]
"""A lower and an upper end, either of which may be missing."""

_SIMPLE = [fmpq(*pair) for pair in ((1, 1), (2, 1), (1, 2), (3, 1), (0, 1), (1, 4), (5, 1), (3, 2))]


@dataclass(frozen=True)
class Reach:
    """How far draws go: decades of magnitude, the largest size, and the longest sum."""

    decades: int = 3
    size: int = 6
    count: int = 20


def inside(interval: Interval, offset: fmpq, upper: bool) -> fmpq:
    """Map a positive offset into an interval. Zero goes to an end, or stays if there is none."""
    low, high = interval
    if low is None:
        return (offset if upper else -offset) if high is None else high - offset
    if high is None:
        return low + offset
    part = (high - low) * offset / (1 + offset)
    return high - part if upper else low + part


def draw_real(
    interval: Interval, level: int, decades: int, numbers: Sequence[fmpq], random: Random
) -> fmpq:
    """Draw at a level. ``numbers`` are those in the formula, near which its behaviour changes."""
    if level == 0:
        offset = random.choice(_SIMPLE)
        if random.random() < 0.5:
            return offset * random.choice((1, 1, -1))
    elif level == 1:
        offset = fmpq(round(2 ** random.uniform(6, 13)) | 1, 1024)
    elif random.random() < 0.2:
        number = random.choice(numbers) * random.choice((1, 1, 2, -1, fmpq(11, 10)))
        if 1 < 10**decades * abs(number) < 100**decades:
            return random.choice((number, 1 / number))
        offset = fmpq(0)
    else:
        exponent = random.randint(-(span := random.choice((1, min(3, decades), decades))), span)
        offset = fmpq(10) ** exponent * fmpq(random.randint(10, 99), 100 if exponent > 0 else 10)
    return inside(interval, offset, random.random() < 0.5)


def draw_whole(interval: Interval, level: int, most: int, random: Random) -> fmpq:
    """Draw an integer that lies at most so far from an end."""
    if level < 2:
        offset = random.randint(0, 2) if level == 0 else random.randint(1, min(4, most))
    else:
        offset = min(round(most ** random.random()) - 1 + random.randint(0, 1), most)
    low, high = interval
    if low is None:
        return fmpq(offset * random.choice((1, -1)) if high is None else high.floor() - offset)
    if high is not None and 0 < (span := int(high.floor() - low.ceil()) + 1) <= most:
        offset = random.randrange(span)
    return fmpq(low.ceil() + offset)
