from fractions import Fraction as F
from itertools import permutations
from math import comb


def poker_rare_hands():
    # A royal flush is fixed by its suit, and four of a kind by its rank and the fifth card.
    return [F(4, comb(52, 5)), F(13 * 48, comb(52, 5))]


def cards_before_first_ace():
    # The first ace is at a place when the other three lie among the later ones.
    mean = sum(F(place * comb(52 - place, 3), comb(52, 4)) for place in range(1, 53))
    return [mean - 1, mean]


def matching_two_packs():
    rows = permutations(range(7))
    matches = [sum(card == place for place, card in enumerate(row)) for row in rows]
    return [F(sum(matches), len(matches)), F(matches.count(0), len(matches))]
