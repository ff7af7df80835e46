"""Commas between digits: `1,500` may be one number or two, and so may `0,5`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from exactprob.language.syntax import DigitComma
from exactprob.language.tokens import CLOSING, OPENING, Token

_ANY_NUMBER_OF_ARGUMENTS = ("min", "max", "sum", "mean", "product")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DECIMAL = re.compile(r"(0|[1-9]\d*),\d+")
_PADDED = re.compile(r"0\d")


@dataclass
class _List:
    """What stands directly inside one pair of brackets."""

    function: str = ""
    commas: list[int] = field(default_factory=list)  # their positions among the tokens
    runs: list[list[Token]] = field(default_factory=list)  # numbers joined by bare commas
    has_key: bool = False  # whether the present member has had its colon


def digit_commas(tokens: Sequence[Token]) -> Iterator[DigitComma]:
    """Each run of digits and commas that could be one number."""
    for among in _lists(tokens):
        is_spaced = any(tokens[i].end < tokens[i + 1].start for i in among.commas)
        for run in map(_padded_part, among.runs):
            text = "".join(token.text for token in run)
            if not (_THOUSANDS.fullmatch(text) or _DECIMAL.fullmatch(text)):
                continue
            if among.function in _ANY_NUMBER_OF_ARGUMENTS:
                fits_both = len(among.commas) > len(run) // 2
            else:  # any other function tells by the number of its arguments
                fits_both = is_spaced and not among.function
            is_ambiguous = fits_both or any(_PADDED.match(token.text) for token in run)
            yield DigitComma(text, tuple(token.place for token in run), is_ambiguous)


def _padded_part(run: list[Token]) -> list[Token]:
    """Of 500,1,000 the part 1,000, since no list has a member 000. Otherwise the whole run."""
    if not _THOUSANDS.fullmatch("".join(token.text for token in run)):
        for index in range(2, len(run), 2):
            if _PADDED.match(run[index].text):
                return run[index - 2 : index + 1]
    return run


def _lists(tokens: Sequence[Token]) -> list[_List]:
    lists = [_List()]
    unclosed = lists[:]
    for index, token in enumerate(tokens):
        among, before = unclosed[-1], tokens[index - 1]
        if token.kind in OPENING:
            is_call = token.kind == "(" and before.kind == "name" and before.end == token.start
            lists.append(_List(before.text.casefold() if is_call else ""))
            unclosed.append(lists[-1])
        elif token.kind in CLOSING and len(unclosed) > 1:
            unclosed.pop()
        elif token.kind == ":":
            among.has_key = True
        elif token.kind == ",":
            after = tokens[index + 1]
            is_bare = before.end == token.start and token.end == after.start
            if is_bare and before.kind == after.kind == "number":
                is_next_key = among.has_key and tokens[index + 2].kind == ":"
                if among.runs and among.runs[-1][-1] is before and not is_next_key:
                    among.runs[-1] += [token, after]
                elif not is_next_key:
                    among.runs.append([before, token, after])
            among.commas.append(index)
            among.has_key = False
    return lists
