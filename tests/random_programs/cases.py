"""A question with its expected answer, and how to read a JSON answer as plain data."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

UNDEFINED = "undefined"
INCOHERENT = "incoherent"


def plain(value):
    """A JSON value with its rationals as Fractions, and without states of probability 0."""
    if isinstance(value, dict):
        return {state: plain(chance) for state, chance in value.items() if chance != "0"}
    if not isinstance(value, str):
        return value
    try:
        return Fraction(value)
    except ValueError:
        return value


def read_value(answer):
    return plain(answer["value"])


def read_range(answer):
    """The two ends, and whether each is reached."""
    if answer["kind"] == "value":
        return read_value(answer), read_value(answer), True, True
    ends = plain(answer["low"]), plain(answer["high"])
    return *ends, answer["low_attained"], answer["high_attained"]


def spelled(state):
    if isinstance(state, tuple):
        return "(" + ", ".join(map(spelled, state)) + ")"
    return str(state).lower()


def braces(mapping):
    return "{" + ", ".join(f"{spelled(key)}: {value}" for key, value in mapping.items()) + "}"


class Case(NamedTuple):
    lines: list[str]
    question: str
    expected: object
    read: Callable = read_value
    respelled: str | None = None  # an equal question
    python: Callable | None = None  # asks the same by Python calls, and gives the bare value
