from collections import Counter

import pytest
from agreement import REFUSED, SKIPPED, WITH_THE_NAIVE, WITH_TRIALS, compared


@pytest.fixture
def compare(record_property):
    """Compares so many programs, and fails if many others had to be skipped on the way."""

    def compare(write, count, *, open_ended=False):
        ways = Counter()
        while ways[WITH_THE_NAIVE] + ways[WITH_TRIALS] < count:
            ways[compared(write(), open_ended=open_ended)] += 1
        record_property("generated programs", dict(ways))
        # Many open-ended programs ask for what has no exact answer, or outgrow their limits.
        assert ways[SKIPPED] <= 3 + count * (0.4 if open_ended else 0.05)
        assert ways[REFUSED] <= 5 + count * 0.4

    return compare
