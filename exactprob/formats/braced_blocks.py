"""The syntax that Hugin and Netica share: `words { name = value; ... }`, nested."""

import re
from typing import NamedTuple

from exactprob import limits
from exactprob.errors import Place, located
from exactprob.formats.scanner import Scanner, pattern, unquote

_STRING = r'"(?:[^"\\]|\\[\s\S])*+"'
_WORD = re.compile(rf'{_STRING}|\||[^\s,()|"]+')
_HEAD = pattern(rf'((?:{_STRING}|[^{{}}=;"])*+)\{{')
_FIELD = pattern(rf'(\w+)\s*=((?:[^;{{}}"]++|{_STRING}|\{{(?:{_STRING}|[^{{}}"])*+\}})*+);')
_CLOSE = pattern(r"\}\s*;?")


class BracedBlock(NamedTuple):
    head: list[str]
    place: Place
    fields: dict[str, str]
    blocks: list["BracedBlock"]

    @property
    def word(self) -> str:
        return self.head[0].lower() if self.head else ""

    def words(self, field: str) -> list[str]:
        """A field's value as a flat list, whatever brackets it has."""
        return _words(self.fields.get(field, ""))


def _words(text: str) -> list[str]:
    if '"' in text or "|" in text:
        return [unquote(word.replace("\\\n", "")) for word in _WORD.findall(text)]
    return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


def read_blocks(scanner: Scanner) -> list[BracedBlock]:
    stack = [BracedBlock([], scanner.place(), {}, [])]
    while len(stack) > 1 or not scanner.at_end():
        if match := scanner.take(_FIELD):
            stack[-1].fields[match[1].lower()] = match[2]
        elif len(stack) > 1 and scanner.take(_CLOSE):
            stack.pop()
        else:
            match = scanner.expect(_HEAD, "`name = value;`, a block, or `}`")
            stack[-1].blocks.append(
                BracedBlock(_words(match[1]), scanner.place(match.start()), {}, [])
            )
            stack.append(stack[-1].blocks[-1])
            with located(stack[-1].place):
                limits.require(
                    len(stack), limits.NESTING, "blocks are nested {} deep", "flatten them"
                )
    return stack[0].blocks
