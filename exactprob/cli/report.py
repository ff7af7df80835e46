"""Where answers and errors go, and the exit status that they add up to."""

import json
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from exactprob import limits
from exactprob.api.answer import Answer
from exactprob.display.answers import document
from exactprob.display.beliefs import evidence
from exactprob.display.document import Line, Style
from exactprob.display.tables import as_csv
from exactprob.display.text import harmless, plain
from exactprob.errors import ExactProbError, LimitError
from exactprob.model.results import failure

MISMATCH, BAD_INPUT, LIMIT, INTERRUPTED = 1, 2, 3, 130


def complain(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def status_of(error: ExactProbError) -> int:
    return LIMIT if isinstance(error, LimitError) else BAD_INPUT


class Report:
    def __init__(self, options: Namespace) -> None:
        self.style = Style(options.digits, options.full)
        self.data: list[dict[str, Any]] | None = [] if options.form == "json" else None
        self.form = options.form
        self.status, self._scenario = 0, ""
        self._noted: set[str] = set()

    def show(self, answer: Answer, once: tuple[str, ...] = ()) -> None:
        """Print an answer. The notes in `once` are about the model, and need saying only once."""
        self.worsen(LIMIT * answer.result.out_of_time)
        if answer.error:
            self.fail(answer.error, answer.question)
        elif self.data is not None:
            self.data.append(answer.to_json())
        elif self.form == "csv":
            print(as_csv(answer.question, answer.result, self.style.digits), end="", flush=True)
        else:
            result = replace(answer.result, notes=[n for n in answer.notes if n not in self._noted])
            self._noted.update(once)
            if answer.scenario != self._scenario:
                self._scenario = answer.scenario
                self.say(plain([Line([f"[{answer.scenario or 'no scenario'}]"], "answer")]))
            self.say(plain(document(answer.question, result, self.style)))

    def say(self, text: str) -> None:
        if self.data is None:
            if not (sys.stdout.encoding or "").lower().startswith("utf"):
                text = text.replace("≈", "~=")
            print(text, flush=True)

    def fail(self, error: ExactProbError, question: str = "") -> None:
        complain(str(error) if error.place else f"exactprob: {error}")
        self.worsen(status_of(error))
        book = plain(list(evidence(failure(error), self.style)))
        if book and book not in self._noted:  # every question meets the same contradiction
            self._noted.add(book)
            self.say(book)
        if self.data is not None:
            self.data.append(Answer(question, failure(error)).to_json())

    def worsen(self, status: int) -> None:
        self.status = max(self.status, status)

    def finish(self) -> None:
        if self.data is not None:
            print(json.dumps({"answers": self.data}, indent=2), flush=True)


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
