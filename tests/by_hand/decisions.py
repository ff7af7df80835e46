from fractions import Fraction as F

import sympy


def buy_the_textbook():
    def worth(mastery, if_mastered, if_not, cost):
        return 2000 * (F(mastery) * F(if_mastered) + (1 - F(mastery)) * F(if_not)) - cost

    utility = {"buy": worth("0.9", "0.9", "0.5", 100), "skip": worth("0.7", "0.8", "0.3", 0)}
    return [utility["buy"], utility["skip"], max(utility, key=utility.get)]


def oil_survey():
    sites, revenues = [F(5, 10), F(3, 10), F(2, 10)], [0, 1_000_000, 5_000_000]
    rocks = [[95, 4, 1], [5, 90, 5], [1, 4, 95]]  # in percent, for each site
    reports = [[80, 15, 5], [20, 60, 20], [5, 20, 75]]  # for each rock
    # What drilling on each report adds to the expected profit.
    gains = [
        sum(
            chance * F(rocks[site][rock] * reports[rock][report], 100**2) * (revenue - 800_000)
            for site, (chance, revenue) in enumerate(zip(sites, revenues, strict=True))
            for rock in range(3)
        )
        for report in range(3)
    ]
    informed, blind = sum(max(gain, 0) for gain in gains), max(sum(gains), 0)
    profit = {"order": informed - 5000, "skip": blind}
    return [max(profit.values()), blind, max(profit, key=profit.get), informed - blind]


def replace_or_not():
    urns, colours = [{"red": 2, "green": 1}, {"red": 101, "green": 100}], ("red", "green")

    def chance(urn, first, second, removed):
        balls, left = sum(urn.values()), urn[second] - removed * (first == second)
        return F(1, 2) * F(urn[first], balls) * F(left, balls - removed)

    def right(first, removed):
        """The chance of this first ball and a right guess, when you name the likelier urn."""
        return sum(max(chance(urn, first, second, removed) for urn in urns) for second in colours)

    back, out = ([right(first, removed) for first in colours] for removed in (0, 1))
    return [sum(back), sum(out), sum(map(max, back, out))]


def short_route():
    def short(flat):
        return -500 * flat + 10 * (1 - flat)

    f, flat = sympy.Symbol("f"), F(1, 100)
    utility = {"short": short(flat), "long": 4}
    best = max(utility, key=utility.get)
    knowing = flat * max(-500, 4) + (1 - flat) * max(10, 4)
    return [best, utility[best], sympy.solveset(short(f) - 4, f), knowing - utility[best]]
