"""The tuned engine against the enumerator, and at sizes that only it can reach."""

import math
import os
import pickle
import random
import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import sympy

import exactprob as ep
from exactprob.algebra.exact import exact
from exactprob.inference import eliminate, enumeration, factors, plan
from exactprob.model.states import public_state
from tests.helpers import value
from tests.programs import Program


def outcome(compute):
    try:
        return compute()
    except ep.UndefinedError:
        return "undefined"


def compare_with_enumerator(seed, symbols, collections=False):
    program = Program(seed, symbols, collections)
    model = ep.parse(f"{program.text}\n{program.question()}")
    target, given = model["Target"], model["Given"]
    while getattr(given, "is_definition", False):
        given = given.law
    expected = outcome(lambda: enumeration.joint([target], given))
    found = outcome(lambda: model.ask(ep.DistributionOf(target, given=given)).value)
    if "undefined" in (expected, found):
        assert found == expected
        return
    expected = {public_state(state): p for (state,), p in expected.items()}
    assert {state: exact(p) for state, p in found.items() if p != 0} == expected
    if not any(isinstance(state, str) for state in expected):
        mean = sum(state * p for state, p in expected.items())
        assert exact(model.ask(ep.Mean(target, given)).value) == mean


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize("block", range(4))
def test_random_programs(block, symbols):
    for seed in range(block * 50, block * 50 + (20 if symbols else 50)):
        compare_with_enumerator(seed, symbols)


@pytest.mark.parametrize("symbols", [False, True])
def test_random_programs_on_the_paths_for_large_tables(monkeypatch, symbols):
    for module in (factors, plan, eliminate, ep.inference.network):
        monkeypatch.setattr(module, "SMALL", 0)
    monkeypatch.setattr(eliminate, "EFFORT", 0)
    for seed in range(1000, 1040 if symbols else 1150):
        compare_with_enumerator(seed, symbols)


@pytest.mark.parametrize("block", range(4))
def test_random_programs_with_collections(block):
    for seed in range(block * 50, block * 50 + 50):
        compare_with_enumerator(seed, symbols=seed % 8 == 0, collections=True)


def test_a_chain_of_ten_thousand():
    rows = (f"X{i} ~ bernoulli(if X{i - 1} then 0.9 else 0.1)" for i in range(9999, 0, -1))
    model = ep.parse("\n".join(["X0 ~ bernoulli(0.5)", *rows]))
    expected = (1 + Fraction(4, 5) ** 9999) / 2
    assert model.ask("P(X0 | X9999)").value == expected
    assert pickle.loads(pickle.dumps(model)).ask("P(X9999 | X0)").value == expected


def test_naive_bayes_with_ten_thousand_findings():
    ill = ep.bernoulli(Fraction(1, 50))
    signs = [ep.bernoulli(ep.if_(ill, 0.6, 0.4)) for _ in range(10_000)]
    findings = [sign if i < 5001 else ~sign for i, sign in enumerate(signs)]
    assert ep.P(ill, given=findings) == Fraction(9, 9 + 49 * 4)


def test_a_long_or_is_never_one_table():
    cause = ep.bernoulli(0.5)
    signs = [ep.bernoulli(ep.if_(cause, 0.01, 0.001)) for _ in range(300)]
    likely, unlikely = (1 - (1 - Fraction(1, n)) ** 300 for n in (100, 1000))
    assert ep.P(cause, given=ep.any_of(signs)) == likely / (likely + unlikely)


def ways(dice, total):
    """By inclusion and exclusion."""
    terms = range((total - dice) // 6 + 1)
    return sum(
        (-1) ** k * math.comb(dice, k) * math.comb(total - 6 * k - 1, dice - 1) for k in terms
    )


def test_a_sum_of_many_dice():
    dice = [ep.die(6) for _ in range(300)]
    assert ep.P(sum(dice) == 1000) == Fraction(ways(300, 1000), 6**300)
    assert ep.P(dice[0] == 6, given=sum(dice) == 1000) == Fraction(ways(299, 994), ways(300, 1000))


def test_a_sum_of_dependent_terms():
    coin = ep.categorical({Fraction(1, 3): 0.5, Fraction(2, 3): 0.5})
    heads = sum(ep.bernoulli(coin) for _ in range(200))
    assert ep.P(heads == 90) == math.comb(200, 90) * Fraction(2**90 + 2**110, 2 * 3**200)


def test_a_mean_needs_no_distribution():
    assert ep.E(sum(ep.bernoulli(0.5) * 2**i for i in range(200))) == Fraction(2**200 - 1, 2)


def test_a_wide_network_is_refused_before_it_runs():
    grid, chance = {}, random.Random(1)
    for i in range(40):
        for j in range(40):
            parents = [grid[place] for place in ((i - 1, j), (i, j - 1)) if place in grid]
            grid[i, j] = ep.bernoulli((1 + sum(parents)) / chance.choice([4, 5, 7]))
    with pytest.raises(ep.LimitError, match=r"table of .* entries"):
        ep.P(grid[39, 39])


def test_an_impossible_condition_is_an_error_even_if_irrelevant():
    with pytest.raises(ep.UndefinedError, match="probability 0"):
        ep.P(ep.die(6) == 1, given=ep.bernoulli(0))


def test_what_cancels_is_kept_as_a_condition():
    p = sympy.Symbol("p")
    event = ep.bernoulli(p)
    found = ep.ask(ep.Prob(ep.die(2) == 1, given=event))
    assert (found.value, found.conditions) == (Fraction(1, 2), [sympy.Ne(p, 0)])
    assert ep.P(event, given=event).subs(p, 0) is sympy.nan
    assert ep.ask(ep.Prob(event) / ep.Prob(event)).conditions == [sympy.Ne(p, 0)]


def test_radicals_combine():
    half = "A, B ~ bernoulli(sqrt(2)/2)\n"
    assert value(half + "P(A and B)?") == Fraction(1, 2)
    assert value(half + "P(A or B)?") == sympy.sqrt(2) - sympy.Rational(1, 2)
    assert value("X ~ die(3)\nE(sqrt(X) + exp(-X)) * 3?") == sum(
        sympy.sqrt(x) + sympy.exp(-x) for x in (1, 2, 3)
    )
    with pytest.raises(ep.UndefinedError):
        value("A ~ bernoulli(sqrt(2)*sqrt(3)/sqrt(6))\nP(A | not A)?")


def test_whole_programs_with_every_feature():
    """PROGRAMS=10000 in the environment runs this at length."""
    for seed in range(int(os.environ.get("PROGRAMS", "60"))):
        program = Program(f"whole {seed}", symbols=seed % 3 == 0, collections=seed % 2 == 0)
        text = cut = f"{program.text}\n{program.question()}"
        actions = ""
        for name in re.findall(r"(?m)^(\w+) ~ bernoulli", text)[:2]:
            truth = program.random.randint(0, 1)
            actions += f", do({'not ' * (1 - truth)}{name})"
            cut = re.sub(rf"(?m)^{name} ~ .*", f"{name} ~ bernoulli({truth})", cut)
        model = ep.parse(cut)
        expected = outcome(partial(enumeration.joint, [model["Target"]], model["Given"]))
        found = outcome(partial(ep.parse(text).ask, f"P(Target | Given{actions})"))
        if isinstance(found, str) or expected == "undefined":
            assert (found if isinstance(found, str) else found.kind) == expected, text
        elif found.kind == "value":
            assert found.result.value == expected.get((True,), 0), text
        else:
            assert {(s,): p for s, p in found.result.value.items() if p != 0} == expected, text


@pytest.mark.parametrize("seed", range(4))
def test_long_integers_through_flint(seed):
    chance = random.Random(seed)

    rows = [[[chance.getrandbits(300) for _ in range(12)] for _ in range(12)] for _ in range(3)]
    first, second, third = (np.array(table, dtype=object) for table in rows)
    tables = [((0, 1), first, 300), ((1, 2), second, 300), ((2, 3), third, 300)]
    found = eliminate.eliminate(tables, dict.fromkeys(range(4), 12), (0, 3))
    assert found.tolist() == (first @ second @ third).tolist()
    assert {type(entry) for entry in found.flat} == {int}
