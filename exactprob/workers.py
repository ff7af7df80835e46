"""Running jobs in a copy of this process, which can be ended whatever it is doing.

FLINT holds the interpreter and looks at no signal, so nothing in the same process can stop it.
A forked worker inherits its jobs, and only their results are pickled. Where there is no `fork`,
the jobs run here.
"""

import os
import pickle
import selectors
import signal
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

from exactprob import limits
from exactprob.errors import ExactProbError, InternalError, LimitError, as_own

T = TypeVar("T")

_HEADER_BYTES = 8
_LONGEST_WAIT = 1e6  # seconds; the system's timers refuse much more
_is_worker = False


def in_turn(
    jobs: Sequence[Callable[[], T]], seconds: float
) -> Generator[T | ExactProbError, None, None]:
    """Each job's result or error. If one overruns, a new worker takes the rest."""
    if not _can_fork():
        yield from (_attempt(job, seconds) for job in jobs)
        return
    done = 0
    while done < len(jobs):
        worker = _Worker(jobs[done:], seconds)
        try:
            while done < len(jobs):
                done += 1
                yield worker.result()
        except ExactProbError as error:
            lost = error
        else:
            return
        finally:
            worker.end()
        yield lost


def apart(job: Callable[[], T], seconds: float) -> T:
    """The result of one job that may stay long inside a library."""
    [result] = in_turn([job], seconds)
    if isinstance(result, ExactProbError):
        raise result
    return result


def _can_fork() -> bool:
    return hasattr(os, "fork") and not _is_worker


def _attempt(job: Callable[[], T], seconds: float) -> T | ExactProbError:
    try:
        with limits.time_limit(seconds):
            return job()
    except Exception as error:
        return as_own(error)


class _Worker:
    def __init__(self, jobs: Sequence[Callable[[], object]], seconds: float) -> None:
        self._seconds = seconds
        self._patience = min(seconds, _LONGEST_WAIT) + limits.SECONDS_TO_STOP
        self._pipe, outlet = os.pipe()
        # Python warns of forking beside any thread, even numpy's idle ones.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if not self._pid:
            self._serve(jobs, outlet)
        os.close(outlet)

    def _serve(self, jobs: Sequence[Callable[[], object]], outlet: int) -> NoReturn:
        global _is_worker
        try:
            _is_worker = True
            os.close(self._pipe)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            with open(outlet, "wb") as pipe:
                for job in jobs:
                    # This ends the worker even if its parent has been killed.
                    signal.setitimer(signal.ITIMER_PROF, self._patience * (os.cpu_count() or 1))
                    data = pickle.dumps(_attempt(job, self._seconds))
                    pipe.write(len(data).to_bytes(_HEADER_BYTES) + data)
                    pipe.flush()
        finally:
            os._exit(0)

    def result(self) -> Any:
        deadline = time.monotonic() + self._patience
        size = int.from_bytes(self._read(_HEADER_BYTES, deadline))
        return pickle.loads(self._read(size, deadline))

    def _read(self, size: int, deadline: float) -> bytearray:
        data = bytearray()
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while len(data) < size:
                if not selector.select(deadline - time.monotonic()):
                    raise limits.out_of_time(self._seconds)
                if not (part := os.read(self._pipe, size - len(data))):
                    raise self._cause_of_death()
                data += part
        return data

    def _cause_of_death(self) -> ExactProbError:
        code = self.end()
        if code == -signal.SIGPROF:
            return limits.out_of_time(self._seconds)
        if code == -signal.SIGKILL:
            return LimitError("the system ended the calculation, most likely for lack of memory")
        return InternalError(f"the calculation ended abruptly, with status {code}")

    def end(self) -> int:
        """Stop it if it still runs, and give its exit code."""
        pid, self._pid, status = self._pid, 0, 0
        if pid:
            with suppress(ProcessLookupError, ChildProcessError):  # the host may reap its children
                os.kill(pid, signal.SIGKILL)
                status = os.waitpid(pid, 0)[1]
            os.close(self._pipe)
        return os.waitstatus_to_exitcode(status)
