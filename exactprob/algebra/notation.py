"""Mathematics as it is written: the one description from which text, MathML and LaTeX are made.

A `Notation` says what a formula is made of, and in what order. It holds no brackets that precedence
calls for, because those differ: (a + b)/c needs none once the fraction is stacked.
"""

from typing import Literal, NamedTuple, TypeAlias

NotationKind: TypeAlias = Literal[
    "number",  # its digits are the text
    "name",
    "words",  # text that is no mathematics, such as " and "
    "negative",
    "sum",  # the text has a sign for each part after the first: "+-"
    "product",  # the text is the sign, "*" or " × "
    "fraction",  # likewise, "/" or " / "
    "power",
    "factorial",
    "call",  # of the function that the text names
    "list",  # between the two brackets of the text
    "relation",  # of two parts, such as "<="
    "phrase",  # parts, one after another
    "integral",  # the body, the variable, and its two ends
    "series",  # likewise
    "between",  # likewise, for an antiderivative between its limits
    "cases",  # a value, its guard, ..., and the value otherwise
]


class Notation(NamedTuple):
    kind: NotationKind
    text: str = ""
    parts: tuple["Notation", ...] = ()


# How tightly each kind holds its parts together. Any other kind never needs brackets.
_CLAIM, _SUM, _PRODUCT, _POWER, _WHOLE = range(5)
_BINDING = {
    "relation": _CLAIM,
    "phrase": _CLAIM,
    "between": _CLAIM,
    "sum": _SUM,
    "negative": _SUM,
    "product": _PRODUCT,
    "fraction": _PRODUCT,
    "power": _POWER,
    "factorial": _POWER,
}


def words(text: str) -> Notation:
    return Notation("words", text)


def phrase(*parts: Notation | str) -> Notation:
    return Notation("phrase", "", tuple(words(p) if isinstance(p, str) else p for p in parts))


def linked(parts: list[Notation], link: str) -> Notation:
    """The parts with a word between each two."""
    return phrase(*[piece for part in parts for piece in (words(link), part)][1:])


def bracketed(part: Notation) -> Notation:
    return Notation("list", "()", (part,))


def numeral(text: str) -> Notation:
    """A number from its spelling, such as "-3/4" or "0.25"."""
    if text.startswith("-"):
        return Notation("negative", "", (numeral(text[1:]),))
    if "/" in text:
        return Notation("fraction", "/", tuple(map(numeral, text.split("/"))))
    return Notation("number", text)


def operands(whole: Notation) -> list[Notation]:
    """Its parts, in brackets where they need them when it is written along a line."""
    return [
        bracketed(part) if _needs_brackets(whole, index) else part
        for index, part in enumerate(whole.parts)
    ]


def _needs_brackets(whole: Notation, index: int) -> bool:
    part = whole.parts[index]
    binding = _BINDING.get(part.kind, _WHOLE)
    match whole.kind:
        case "sum":
            is_taken = index > 0 and (whole.text[index - 1] == "-" or _starts_with_minus(part))
            return binding <= (_SUM if is_taken else _CLAIM)
        case "negative" | "product":
            return binding <= _SUM
        case "fraction":
            return binding <= _SUM or part.kind == "fraction" or (binding == _PRODUCT and index > 0)
        case "power" | "factorial":
            return binding <= _POWER
        case "integral" | "series":
            return part.kind == "between"
    return False


def _starts_with_minus(part: Notation) -> bool:
    return part.kind == "negative" or (part.kind == "sum" and _starts_with_minus(part.parts[0]))


def typed(whole: Notation) -> str:
    """The spelling of the language."""
    parts = list(map(typed, operands(whole)))
    match whole.kind:
        case "negative":
            return "-" + parts[0]
        case "sum":
            return parts[0] + "".join(
                f" {sign} {part}" for sign, part in zip(whole.text, parts[1:], strict=True)
            )
        case "product" | "fraction" | "phrase":
            return whole.text.join(parts)
        case "power":
            return "^".join(parts)
        case "factorial":
            return parts[0] + "!"
        case "relation":
            return f" {whole.text} ".join(parts)
        case "call":
            return f"{whole.text}({', '.join(parts)})"
        case "list":
            return whole.text[0] + ", ".join(parts) + whole.text[1]
        case "integral" | "series":
            word = "sum" if whole.kind == "series" else "integral"
            return "{}({} for {} from {} to {})".format(word, *parts)
        case "between":
            return "[{}] for {} from {} to {}".format(*parts)
        case "cases":
            return typed(along_a_line(whole))
    return whole.text


def along_a_line(cases: Notation) -> Notation:
    """Cases as (if a then b else c)."""
    *pairs, last = cases.parts
    tests = (
        phrase("if ", guard, " then ", value, " else ")
        for value, guard in zip(pairs[::2], pairs[1::2], strict=True)
    )
    return bracketed(phrase(*tests, last))
