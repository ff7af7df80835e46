"""From the numbers that a file has for one table to exact rows."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactprob import limits
from exactprob.algebra.exact import decimal_parts, spell
from exactprob.errors import InputError
from exactprob.formats.nodes import FileNode, FileNodes
from exactprob.inference.factors import Array
from exactprob.model.variables import Entries

_PLAIN = re.compile(r"[0-9]\.([0-9]{1,100})")
_FRACTION = re.compile(r"([0-9]{1,100})/([1-9][0-9]{0,99})")


class ExactRows(NamedTuple):
    entries: Entries  # with one axis for the rows, and one for the states
    rescaled: int  # how many rows were rounded, and so were divided by their totals


def is_rounded_one(total: Fraction, places: Iterable[int]) -> bool:
    """Whether a total is near enough to 1, given how many decimals each of its terms has."""
    miss = abs(total - 1)
    if miss <= Fraction(1, 10**4):
        return True
    return miss <= min(sum(Fraction(1, 2 * 10**own) for own in places), Fraction(1, 100))


def exact_rows(node: FileNode, nodes: FileNodes) -> ExactRows:
    """Integer rows with one total. A row of zeros stays so, and is unknown.

    The rows (0.25, 0.75) and (0.33, 0.66) become (3, 9) and (4, 8), with the total 12.
    """
    numbers, width = node.numbers or (), len(node.states)

    def refuse(row: int, fault: str) -> InputError:
        place = node.row_place(row) if node.row_place else None
        return InputError(f"{nodes.row_name(node, row)} {fault}", place)

    try:
        weights, one = integer_weights(numbers)
    except BadEntryError as error:
        raise refuse(error.position // width, error.message) from None
    rows = weights.reshape(-1, width)
    sums = rows.sum(axis=1).tolist()
    if node.levels is not None and 0 in sums:
        raise refuse(sums.index(0), "totals 0")
    off = [row for row, total in enumerate(sums) if total not in (one, 0)]
    if not off:
        return ExactRows(Entries(rows, one), 0)
    if node.weights:
        return ExactRows(with_one_total(rows), 0)
    for row in off:
        typed = numbers[row * width : (row + 1) * width]
        places = (decimal_parts(text)[1] for text in typed if "/" not in text)
        if not is_rounded_one(total := Fraction(sums[row], one), places):
            raise refuse(row, f"totals {spell(total)}, which is too far from 1 to be rounding")
    return ExactRows(with_one_total(rows), len(off))


class BadEntryError(InputError):
    """An entry that is no weight. The reader knows what to call the place where it stands."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


def integer_weights(numbers: Sequence[str]) -> tuple[Array, int]:
    """The numerators of these decimals or fractions over their least common denominator, and that."""
    ratios: dict[str, tuple[int, int]] = {}
    for text in dict.fromkeys(numbers):
        try:
            top, _ = ratios[text] = _ratio(text)
        except InputError:
            raise BadEntryError(f"has {text[:40]!r} for a number", numbers.index(text)) from None
        if top < 0:
            raise BadEntryError(f"has the negative entry {text}", numbers.index(text))
    one = _common_multiple((bottom for _, bottom in ratios.values()), len(numbers))
    scaled = {text: top * (one // bottom) for text, (top, bottom) in ratios.items()}
    if (shared := math.gcd(one, *scaled.values())) > 1:
        scaled = {text: value // shared for text, value in scaled.items()}
    return np.array(list(map(scaled.__getitem__, numbers)), dtype=object), one // shared


def _ratio(text: str) -> tuple[int, int]:
    if plain := _PLAIN.fullmatch(text):  # nearly all are, and need none of the checks
        return int(text.replace(".", "")), 10 ** len(plain[1])
    if "/" in text and (match := _FRACTION.fullmatch(text)):
        return int(match[1]), int(match[2])
    digits, places = decimal_parts(text)
    return digits, 10**places


def with_one_total(rows: Array) -> Entries:
    """Rows of integer weights, each divided by its own total."""
    rows = rows // np.maximum(np.gcd.reduce(rows, axis=1), 1)[:, None]
    sums = np.maximum(rows.sum(axis=1), 1)
    one = _common_multiple(sums.tolist(), rows.size)
    return Entries(rows * (one // sums)[:, None], one)


def _common_multiple(denominators: Iterable[int], cells: int) -> int:
    what, common = "as exact numbers, this table needs {} bytes or more", 1
    for denominator in set(denominators):
        common = math.lcm(common, denominator)
        size = cells * common.bit_length() / 8
        limits.require(size, limits.TABLE_BYTES, what, "round it to fewer digits")
    return common
