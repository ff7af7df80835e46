from fractions import Fraction as F
from itertools import product

import sympy

from .worlds import given, independent, mass, network, separated


def table(*parents, rows):
    """A chance that depends on the parents, with rows from all true to all false."""
    chances = dict(zip(product((True, False), repeat=len(parents)), rows.split(), strict=True))
    return lambda world: chances[tuple(world[parent] for parent in parents)]


def lung_cancer():
    worlds = network(
        high=table(rows="0.1"),
        smoker=table(rows="0.3"),
        cancer=table("high", "smoker", rows="0.05 0.02 0.03 0.001"),
        xray=table("cancer", rows="0.9 0.2"),
        dyspnoea=table("cancer", rows="0.65 0.3"),
    )
    return [
        mass(worlds, cancer=True),
        mass(given(worlds, dyspnoea=True), cancer=True),
        mass(given(worlds, smoker=True), cancer=True),
        mass(given(worlds, dyspnoea=True, smoker=True), cancer=True),
        mass(given(worlds, dyspnoea=True, xray=True), cancer=True),
        mass(given(worlds, cancer=True), high=True),
        mass(given(worlds, cancer=True, smoker=True), high=True),
    ]


def dentist():
    thousandths = [108, 12, 16, 64, 72, 8, 144, 576]
    cells = zip(product((True, False), repeat=3), thousandths, strict=True)
    return [({"ache": a, "cavity": b, "catch": c}, F(n, 1000)) for (a, b, c), n in cells]


def toothache():
    worlds = dentist()
    return [
        mass(given(worlds, ache=True), cavity=True),
        independent(worlds, "ache", "catch"),
        independent(worlds, "ache", "catch", "cavity"),
    ]


def toothache_half_table():
    known = dentist()[:4]
    least, unplaced = mass(known, cavity=True), 1 - mass(known)
    return [least / mass(known), sympy.Interval(least, least + unplaced)]


def weather():
    skies = {"sunny": F("0.7"), "rain": F("0.2"), "cloud": F("0.08"), "snow": F("0.02")}
    worlds = [(world | {"sky": sky}, p * q) for world, p in dentist() for sky, q in skies.items()]
    return [
        mass(worlds, sky="cloud", ache=True, cavity=True, catch=True),
        mass(given(worlds, ache=True), sky="cloud"),
        separated({"sky": [], "mouth": [], "ache": ["mouth"]}, "sky", "ache"),
        (len(skies) - 1) + (len(dentist()) - 1),
    ]


def family_out():
    worlds, original = (
        network(
            out=table(rows="0.15"),
            ill=table(rows="0.01"),
            light=table("out", rows="0.6 0.05"),
            dog=table("out", "ill", rows="0.99 0.9 0.97 0.3"),
            bark=table("dog", rows=f"0.7 {stray}"),
        )
        for stray in ("0.05", "0.01")
    )
    parents = {"out": [], "ill": [], "light": ["out"], "dog": ["out", "ill"], "bark": ["dog"]}
    return [
        mass(worlds, dog=True),
        mass(given(worlds, light=True, bark=False), out=True),
        mass(given(original, light=True, bark=False), out=True),
        independent(worlds, "out", "ill"),
        independent(given(worlds, bark=True), "out", "ill"),
        separated(parents, "out", "ill"),
        separated(parents, "out", "ill", "bark"),
        sum(2 ** len(among) for among in parents.values()),
    ]


def burglar_alarm():
    worlds = network(
        burglary=table(rows="0.001"),
        quake=table(rows="0.002"),
        alarm=table("burglary", "quake", rows="0.95 0.94 0.29 0.001"),
        john=table("alarm", rows="0.9 0.05"),
        mary=table("alarm", rows="0.7 0.01"),
    )
    return [
        mass(given(worlds, john=True, mary=True), burglary=True),
        mass(given(worlds, john=True, mary=False), burglary=True),
        independent(worlds, "burglary", "quake", "alarm"),
    ]


def lawn(sprinkler="0.1 0.5"):
    return network(
        cloudy=table(rows="0.5"),
        sprinkler=table("cloudy", rows=sprinkler),
        rain=table("cloudy", rows="0.8 0.2"),
        wet=table("sprinkler", "rain", rows="0.99 0.9 0.9 0"),
    )


def wet_grass():
    worlds = lawn()
    best, chance = max(given(worlds, wet=True), key=lambda pair: pair[1])
    return [
        mass(given(worlds, sprinkler=True, wet=True), rain=True),
        (best["cloudy"], best["sprinkler"], best["rain"]),
        chance,
        mass(lawn(sprinkler="1 1"), wet=True),
        mass(given(worlds, sprinkler=True), wet=True),
    ]


def clustering_and_sampling():
    rain = mass(given(lawn(), sprinkler=True, wet=True), rain=True)
    # Each table has its rows times one less than its states.
    return [rain, rain, 1 + 2 + 2 + 4, rain, 1 + 2 * 3 + 4]


def chest_clinic():
    worlds = network(
        travel=table(rows="0.01"),
        smoker=table(rows="0.5"),
        tuberculosis=table("travel", rows="0.05 0.01"),
        cancer=table("smoker", rows="0.1 0.01"),
        bronchitis=table("smoker", rows="0.6 0.3"),
        either=table("tuberculosis", "cancer", rows="1 1 1 0"),
        xray=table("either", rows="0.98 0.05"),
        breathless=table("either", "bronchitis", rows="0.9 0.7 0.8 0.1"),
    )
    return [
        mass(worlds, xray=True),
        mass(given(worlds, xray=False, breathless=True), tuberculosis=True),
        independent(worlds, "tuberculosis", "smoker"),
        independent(worlds, "bronchitis", "xray", "smoker"),
        independent(worlds, "bronchitis", "xray", "smoker", "breathless"),
    ]


def two_diseases_one_symptom():
    p1, p2, w0 = sympy.symbols("p1 p2 w0")
    both, first, second = p1 * p2, p1 * (1 - p2), (1 - p1) * p2
    symptom = both + first + second + (1 - p1) * (1 - p2) * w0
    return [symptom, (both + first) / symptom, both / symptom]


def umbrella_for_ever():
    def next_day(rain):
        ahead = rain * F("0.7") + (1 - rain) * F("0.3")
        return ahead * F("0.9") / (ahead * F("0.9") + (1 - ahead) * F("0.2"))

    belief = sympy.Symbol("belief", positive=True)
    settled = sympy.solve(next_day(belief) - belief, belief)
    return [next_day(next_day(F(1, 2))), sympy.FiniteSet(*settled)]


def naive_bayes():
    def ill(shown, absent):
        sick = F(1, 50) * F(3, 5) ** shown * F(2, 5) ** absent
        well = F(49, 50) * F(2, 5) ** shown * F(3, 5) ** absent
        return sick / (sick + well)

    return [ill(3, 0), ill(50, 50), 1 + 100 * 2]
