"""Dice, cards and birthdays beside icepool, each in a fresh process so that no cache is warm."""

import random
import statistics
import sys
from fractions import Fraction

import exactprob as ep
from benchmarks.common import heading, isolated, ms, row, timed


def _ours(kind, *sizes):
    if kind == "sum":
        return ep.P(ep.total(ep.repeat(sizes[0], ep.die(6))))
    if kind == "best":
        return ep.P(ep.total(ep.highest(sizes[0], ep.repeat(sizes[1], ep.die(sizes[2])))))
    if kind == "distinct":
        return ep.P(ep.distinct(ep.repeat(sizes[0], ep.die(sizes[1]))))
    hand = ep.draw(sizes[0], ep.deck)
    if kind == "points":
        return ep.P(ep.total(ep.each(ep.rank(hand), lambda rank: ep.maximum(rank - 10, 0))))
    return ep.P(ep.groups(ep.rank(hand) if kind == "ranks" else ep.suit(hand)))


def _icepool(kind, *sizes):
    import icepool

    sys.setrecursionlimit(10_000)  # it recurses once for each die

    if kind == "sum":
        die = sizes[0] @ icepool.d(6)
    elif kind == "best":
        die = icepool.d(sizes[2]).pool(sizes[1]).highest(sizes[0]).sum()
    elif kind == "distinct":
        die = icepool.d(sizes[1]).pool(sizes[0]).unique().size()
    elif kind == "points":
        die = icepool.Deck({0: 36, 1: 4, 2: 4, 3: 4, 4: 4}).deal(sizes[0]).sum()
    else:
        kinds = 13 if kind == "ranks" else 4
        die = icepool.Deck(range(kinds), times=52 // kinds).deal(sizes[0]).all_counts()
    total = die.denominator()
    return {outcome: Fraction(ways, total) for outcome, ways in die.items() if ways}


def _timed(solve, case):
    solve(case[0], *(2 for _ in case[1:]))  # loads the code, and shares no result
    seconds, answer = timed(solve, *case)
    return seconds, hash(frozenset(answer.items()))


CASES = {
    "Sum of 100 dice": ("sum", 100),
    "Sum of 300 dice": ("sum", 300),
    "Sum of 1,000 dice": ("sum", 1000),
    "Best 5 of 20 dice": ("best", 5, 20, 6),
    "Best 10 of 50 dice": ("best", 10, 50, 6),
    "Best 30 of 60 ten-sided dice": ("best", 30, 60, 10),
    "Distinct values of 20 twenty-sided dice": ("distinct", 20, 20),
    "Poker hands by rank": ("ranks", 5),
    "Bridge hands by suit": ("suits", 13),
    "Bridge high-card points": ("points", 13),
    "23 birthdays": ("distinct", 23, 365),
}


def _long_jobs():
    chance = random.Random(0)
    ruin = ep.chain(400, lambda x: x + ep.categorical({1: 0.49, -1: 0.51}))
    rows = {i: dict.fromkeys({(i + 1) % 1000, *chance.sample(range(1000), 4)}) for i in range(1000)}
    tangle = ep.chain(0, {i: dict.fromkeys(r, Fraction(1, len(r))) for i, r in rows.items()})
    seen = ", ".join(chance.choice(["true", "false"]) for _ in range(1000))
    hidden = (
        "R[0] ~ bernoulli(1/2)\nR[t] ~ bernoulli(if R[t - 1] then 0.7 else 0.3) for t in 1..1000\n"
        f"U[t] ~ bernoulli(if R[t] then 0.9 else 0.2) for t in 1..1000\nSeen = (U = ({seen}))\n"
    )
    return {
        "Ruin on 1,000 states: expected time": timed(ep.E, ep.until(ruin.isin([0, 1000])))[0],
        "A random chain of 1,000 states: long-run shares": timed(ep.P, ep.long_run(tangle))[0],
        "1,000 hidden steps: smoothing, from text": timed(ep.solve, hidden + "P(R[500] | Seen)?")[
            0
        ],
        "1,000 hidden steps: likeliest path, from text": timed(
            ep.solve, hidden + "likeliest(R | Seen)?"
        )[0],
    }


def run(cases):
    heading("Distribution", "ms", "MB", "icepool ÷ ours")
    ratios = []
    for name, case in CASES.items():
        (ours, answer), peak = isolated(_timed, _ours, case)
        (theirs, expected), _ = isolated(_timed, _icepool, case)
        assert answer == expected, name
        ratios.append(theirs / ours)
        row(name, ms(ours), f"{peak:.0f}", f"{ratios[-1]:,.1f}")
    row("**Geometric mean**", "", "", f"**{statistics.geometric_mean(ratios):.1f}**")
    print()
    heading("Process", "s")
    for name, seconds in isolated(_long_jobs)[0].items():
        row(name, f"{seconds:.1f}")
