"""While a job runs: a sign of life."""

import itertools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from exactprob.display.text import harmless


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
                if seconds > 1:
                    print("\r\x1b[K", end="", file=sys.stderr, flush=True)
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
