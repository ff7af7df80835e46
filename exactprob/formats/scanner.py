"""Reading a text format piece by piece, with errors that say where."""

import re
from bisect import bisect_left
from functools import cached_property

from exactprob.errors import InputError, Place

STRING = r'"(?:[^"\\]|\\.)*+"'
# It starts with a plain character, which makes the search for it many times faster.
C_COMMENT = r"/(?:(?<!:/)/[^\n]*+|\*(?s:.*?)(?:\*/|\Z))"

_SPACE = re.compile(r"[\s\ufeff]*+")


def pattern(source: str) -> re.Pattern[str]:
    """A pattern for `Scanner.take`: any space may come before it, and case does not matter."""
    return re.compile(rf"[\s\ufeff]*+(?:{source})", re.IGNORECASE)


def unquote(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word


class Scanner:
    def __init__(self, text: str, file: str, comment: str, long_strings: bool = False) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if re.search(comment, text):  # blanked, not removed, so that places stay right
            inside = r'[^"\\]' if long_strings else r'[^"\\\n]'
            text = re.sub(rf'("(?:{inside}|\\(?s:.))*+")|{comment}', _blank, text)
        self.text, self.file, self.position = text, file, 0

    def take(self, wanted: re.Pattern[str]) -> re.Match[str] | None:
        match = wanted.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def expect(self, wanted: re.Pattern[str], description: str) -> re.Match[str]:
        match = self.take(wanted)
        if match is None:
            raise self.unexpected(description)
        return match

    def at_end(self) -> bool:
        return self._skipped(self.position) == len(self.text)

    def unexpected(self, description: str) -> InputError:
        start = self._skipped(self.position)
        found = self.text[start : start + 30].split("\n")[0]
        if "\0" in found:
            return InputError(
                "this is not UTF-8 text; name its encoding with --encoding", self.place()
            )
        shown = f"{found!r}" if found else "the end of the file"
        return InputError(f"expected {description}, but found {shown}", self.place())

    def place(self, position: int | None = None) -> Place:
        position = self._skipped(self.position if position is None else position)
        line = bisect_left(self._line_ends, position)
        return Place(self.file, line + 1, position - (self._line_ends[line - 1] if line else -1))

    def _skipped(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub("[^\n]", " ", match[0])
