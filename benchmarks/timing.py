"""The one way that anything here is timed."""

import statistics
import time
from collections.abc import Callable


def seconds(work: Callable[[], object], *, repeats: int = 5, warm_up: bool = True) -> float:
    """The median time of some calls, after one that compiles and fills the caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
