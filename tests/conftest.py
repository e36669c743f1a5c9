"""Settings that all tests share."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SUITE_FALSE_ALARM_BUDGET = 1e-3
MOST_COMPARISONS = 10_000


@pytest.fixture(scope="session")
def false_alarm():
    """The chance that one statistical comparison may fail although the code is right."""
    return SUITE_FALSE_ALARM_BUDGET / MOST_COMPARISONS
