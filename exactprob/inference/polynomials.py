"""Factors with formulas in them, as factors of polynomials in one ring."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from exactprob.inference.factors import Factor
from exactprob.numbers.formula import Atoms, Formula, Polynomial, align


def lifted(factors: Sequence[Factor]) -> tuple[list[Factor], Atoms, list[Polynomial]]:
    """The new factors, the ring's atoms, and the denominators that were multiplied away."""
    symbolic = [position for position, factor in enumerate(factors) if factor[2] == math.inf]
    entries = (entry for position in symbolic for entry in factors[position][1].flat)
    formulas = list(dict.fromkeys(entry for entry in entries if type(entry) is Formula))
    atoms, pairs = align(formulas)
    parts = dict(zip(formulas, pairs, strict=True))
    result, denominators = list(factors), []
    for position in symbolic:
        scope, table, bits = factors[position]
        bottoms = [parts[entry][1] for entry in table.flat if type(entry) is Formula]
        common = reduce(lambda a, b: a * b / a.gcd(b), bottoms) if bottoms else 1
        denominators.append(common)
        if bottoms and common.is_constant():  # type: ignore[union-attr]
            common = int(common.leading_coefficient())  # type: ignore[union-attr]
        flat = np.empty(table.size, dtype=object)
        for index, entry in enumerate(table.flat):
            if type(entry) is Formula:
                top, bottom = parts[entry]
                flat[index] = top * (common / bottom)
            else:
                flat[index] = entry * common
        result[position] = (scope, flat.reshape(table.shape), bits)
    return result, atoms, denominators
