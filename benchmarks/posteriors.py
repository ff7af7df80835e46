"""A posterior given findings on 5 leaves, beside pyAgrum, pgmpy and Lea."""

import signal
import statistics
from fractions import Fraction

from benchmarks import peers
from benchmarks.common import (
    HEAVY,
    heading,
    isolated,
    load,
    ms,
    network_names,
    queries,
    ratio,
    row,
    timed,
)

SEED = 2027
LEA_SECONDS = 10


def _questions(name, model):
    """One to warm up on, then those that count. Each is asked once."""
    return queries(model, 6 if name in HEAVY else 31, f"{SEED} {name}")


def _run(ask, questions):
    return list(zip(*[timed(ask, *question) for question in questions][1:], strict=True))


def _ours(name):
    model = load(name)
    times, answers = _run(
        lambda t, given: model.distribution(t, given=given), _questions(name, model)
    )
    return times, [[float(p) for p in answer.values()] for answer in answers]


def _agrum(name):
    model = load(name)
    runs = [_run(ask, _questions(name, model)) for ask in peers.agrum_engines(model)]
    return min(runs, key=lambda run: statistics.geometric_mean(run[0]))


def _pgmpy(name):
    model = load(name)
    try:
        return _run(peers.pgmpy_engine(model), _questions(name, model))[0]
    except ValueError:  # it can ask numpy for a table that is too large
        return None


def _lea(name):
    def ring(*_):
        raise TimeoutError

    model = load(name)
    ask = peers.lea_engine(model, Fraction)
    signal.signal(signal.SIGALRM, ring)
    signal.alarm(LEA_SECONDS)
    times = []
    try:
        for question in _questions(name, model)[1:]:
            times.append(timed(ask, *question)[0])
    except (TimeoutError, RecursionError):
        pass
    signal.alarm(0)
    return times


def _peer(function, name):
    return (isolated(function, name, seconds=60) or [None])[0]


def _beside_lea(name, times):
    if name in HEAVY:
        return ""
    lea = _peer(_lea, name)
    return f"{ratio(lea, times[: len(lea)]):,.0f}" if lea else f"over {LEA_SECONDS} s"


def run(names):
    heading("Network", "ms", "MB", "÷ pyAgrum", "÷ pgmpy", "Lea ÷ ours", "Largest gap")
    ratios = {}
    for name in names or network_names():
        (times, answers), peak = isolated(_ours, name)
        (agrum, expected), _ = isolated(_agrum, name)
        pairs = zip(answers, expected, strict=True)
        gap = max(abs(p - q) for a, b in pairs for p, q in zip(a, b, strict=True))
        pgmpy = _peer(_pgmpy, name)
        ratios[name] = ratio(times, agrum), pgmpy and ratio(times, pgmpy)
        row(
            name,
            ms(statistics.geometric_mean(times)),
            f"{peak:.0f}",
            f"{ratios[name][0]:.2f}",
            f"{ratios[name][1]:.2f}" if pgmpy else "fails",
            _beside_lea(name, times),
            f"{gap:.0e}",
        )
    for title, heavy in (("Ordinary", False), ("Heavy", True)):
        group = [pair for name, pair in ratios.items() if (name in HEAVY) == heavy]
        means = [[value for value in column if value] for column in zip(*group, strict=True)]
        if group:
            cells = [f"**{statistics.geometric_mean(m):.2f}**" if m else "" for m in means]
            row(f"**{title}, geometric mean**", "", "", *cells, "", "")
