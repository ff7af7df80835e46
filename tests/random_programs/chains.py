"""Markov chains, against their paths and their linear equations."""

from fractions import Fraction

import exactprob as ep

from .cases import Case, braces
from .finite import VALUES, asked
from .models import Model, random_row
from .worlds import Variable


def solution(rows):
    """One solution of linear equations, each a row of coefficients that ends in its right side."""
    rows, pivots = [[Fraction(entry) for entry in row] for row in rows], {}
    for index in range(len(rows)):
        row = rows[index]
        column = next((c for c, entry in enumerate(row[:-1]) if entry), None)
        if column is not None:
            pivots[column] = index
            unit = [entry / row[column] for entry in row]
            rows = [[a - old[column] * b for a, b in zip(old, unit, strict=True)] for old in rows]
            rows[index] = unit
    return [rows[pivots[c]][-1] if c in pivots else 0 for c in range(len(rows[0]) - 1)]


def reaching(moves, goals):
    found = set(goals)
    for _ in moves:
        found |= {state for state, row in moves.items() if any(row[other] for other in found)}
    return found


def first_step(moves, stops, reward, cost):
    """The mean total from each state: `cost` for each step, and then `reward` where it stops."""
    live = reaching(moves, stops) - set(stops)
    rows = []
    for state, row in moves.items():
        if state in live:
            rows.append([*((state == other) - row[other] for other in moves), cost])
        else:
            rows.append([*(state == other for other in moves), reward.get(state, 0)])
    return solution(rows)


def long_run(moves, start):
    """The shares x of time are steady, and differ from the start by y(I - P) for some y."""
    size, rows = len(moves), []
    for state in moves:
        outflow = [(other == state) - moves[other][state] for other in moves]
        rows.append([*outflow, *[0] * size, 0])
        rows.append([*(other == state for other in moves), *outflow, state == start])
    return solution(rows)[:size]


def paths(rng, line, moves, start):
    """The first few states as a finite model."""
    model = Model(rng)

    def python(_):
        rows = {state: {s: p for s, p in row.items() if p} for state, row in moves.items()}
        return ep.chain(start, rows)

    model.variables.append(Variable("X", line, lambda _: {start: 1}, python))
    for time in range(1, 4):
        before = f"At{time - 1}" if time > 1 else "X"
        model.add(
            f"At{time}",
            f"At{time} = X[{time}]",
            lambda world, before=before: moves[world[before]],
            lambda names, time=time: names["X"][time],
            moves,
        )
    return model


def chains(rng):
    states = range(rng.randint(2, 4))
    moves, start = {state: random_row(rng, states) for state in states}, rng.choice(states)
    line = f"X ~ chain({start}, {braces({state: braces(row) for state, row in moves.items()})})"
    yield from asked(paths(rng, line, moves, start), rng.sample(VALUES, 2))
    goal, trap = rng.sample(states, 2)
    yield Case([line], f"P(X[oo] = {goal})", long_run(moves, start)[goal])
    arrives = first_step(moves, [goal], {goal: 1}, 0)[start]
    yield Case([line], f"P(ever(X = {goal}))", arrives, respelled=f"P(ever(until(X = {goal})))")
    steps = first_step(moves, [goal], {}, 1)[start] if arrives == 1 else "oo"
    yield Case([line, f"Stop = until(X = {goal})"], "E(Stop)", steps)
    lines = [line, f"Stop = until(X in {{{goal}, {trap}}})"]
    wins = first_step(moves, [goal, trap], {goal: 1}, 0)[start]
    yield Case(lines, f"P(ever(Stop) and X[Stop] = {goal})", wins)
    yield pattern(rng)


def pattern(rng):
    """Conway's rule: the mean wait adds 1/P(prefix) for each prefix that is also a suffix."""
    heads = Fraction(rng.randint(1, 4), 5)
    word = rng.choices("HT", k=rng.randint(2, 4))
    prefixes = [word[:k] for k in range(1, len(word) + 1) if word[:k] == word[-k:]]
    wait = sum(1 / (heads ** p.count("H") * (1 - heads) ** p.count("T")) for p in prefixes)
    lines = [f"Tosses ~ repeat(oo, {{H: {heads}, T: {1 - heads}}})"]
    return Case(lines, f"E(until(last({len(word)}, Tosses) = ({', '.join(word)})))", wait)
