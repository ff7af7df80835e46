from fractions import Fraction as F
from itertools import product


def best_three_of_four_dice():
    scores = [sum(sorted(roll)[1:]) for roll in product(range(1, 7), repeat=4)]
    low = F(sum(score < 8 for score in scores), len(scores))
    return [F(sum(scores), len(scores)), low, 1 - (1 - low) ** 6]
