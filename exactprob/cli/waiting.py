"""While a job runs: a time limit, and a sign of life."""

import itertools
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from exactprob import limits
from exactprob.display.text import harmless


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Enforce the time limit inside libraries too, which never look at our deadline."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def ring(*_: object) -> None:
        raise limits.out_of_time(seconds)

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8) + 0.5)  # our own checks go first
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@contextmanager
def progress(job: str) -> Iterator[None]:
    """Count the seconds on standard error, if someone is watching it."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def tick() -> None:
        for seconds in itertools.count(1):
            if done.wait(1):
                print("\r\x1b[K" * (seconds > 1), end="", file=sys.stderr, flush=True)
                return
            print(
                f"\rworking on {harmless(job)[:50]}: {seconds} s",
                end="",
                file=sys.stderr,
                flush=True,
            )

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
