"""Timing, tables and the shared networks."""

import multiprocessing
import random
import resource
import statistics
import time
from pathlib import Path

import exactprob as ep

NETWORKS = Path(__file__).resolve().parents[2] / "shared" / "networks"
HEAVY = ("link", "munin1", "barley", "mildew", "diabetes")
MEMORY = 8 * 10**9  # bytes; some peers ask for more than the machine has


def network_names():
    """Smallest file first."""
    paths = sorted(NETWORKS.glob("*.bif.gz"), key=lambda path: path.stat().st_size)
    return [path.name.removesuffix(".bif.gz") for path in paths]


def load(name):
    return ep.load(NETWORKS / f"{name}.bif.gz")


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def isolated(function, *arguments, seconds=600):
    """The function's result and peak megabytes, from a process of its own.

    None if it runs out of time or memory.
    """
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_with_peak, (function, *arguments)).get(seconds)
        except (multiprocessing.TimeoutError, MemoryError):
            return None


def _with_peak(function, *arguments):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    return function(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def queries(model, count, seed):
    """Random targets, each given findings on 5 random leaves, taken from one sampled case.

    No query comes twice, so a tiny network gives fewer.
    """
    chance = random.Random(seed)
    parents = {parent.name for name in model for parent in model[name].args}
    leaves = [name for name in model if name not in parents]
    found = []
    for _ in range(count):
        case = {}
        for table in sorted(model.variables.values(), key=lambda table: table.key):
            row = table.row([case[parent.name] for parent in table.args])
            case[table.name] = chance.choices(table.states, row)[0]
        given = {name: case[name] for name in chance.sample(leaves, min(5, len(leaves)))}
        query = chance.choice([name for name in model if name not in given]), given
        if query not in found:
            found.append(query)
    return found


def floats(table):
    """A table's probabilities in double precision, own state fastest."""
    return (table.entries.weights / table.entries.total).astype(float)


def ratio(ours, theirs):
    """The geometric mean of the ratios of paired times."""
    return statistics.geometric_mean(a / b for a, b in zip(ours, theirs, strict=True))


def ms(seconds):
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def heading(*columns):
    row(*columns)
    row("---", *["--:"] * (len(columns) - 1))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
