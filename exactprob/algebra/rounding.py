"""The floor of a number, and the ceiling and remainder that follow from it."""

import math

from exactprob.algebra.balls import enclosures, sign_of
from exactprob.algebra.formula import Ball, Call, Formula, Number, divide, symbol
from exactprob.algebra.gamma import constant_term
from exactprob.errors import OutOfReachError


class Floor(Call):
    sympy_name, is_increasing = "floor", True

    @classmethod
    def of(cls, *args: Number) -> Number:
        return floor(*args)

    def slope(self, place: int) -> Number:
        return 0

    def ball(self, *args: Ball) -> Ball:
        return args[0].real_floor()

    def is_analytic(self, *args: Ball) -> bool:
        return False


def floor(value: Number) -> Number:
    if not isinstance(value, Formula):
        return math.floor(value)
    if value.symbols:
        if value.bottom.is_one() and all(isinstance(atom, Floor) for atom in value.atoms):
            return value
        shift = math.floor(constant_term(value))
        return symbol(Floor(value - shift)) + shift
    for low, high in enclosures(value):
        if high - low < 1:
            above = math.floor(high)
            return above if low >= above or sign_of(value - above) >= 0 else above - 1
    raise OutOfReachError("the whole part of a number in this cannot be found")


def ceiling(value: Number) -> Number:
    return -floor(-value)


def remainder(a: Number, b: Number) -> Number:
    if isinstance(a, Formula) or isinstance(b, Formula):
        return a - b * floor(divide(a, b))
    return a % b
