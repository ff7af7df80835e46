"""What the answer recorded after `=>` says: a value, a condition, or some digits."""

from collections.abc import Callable, Collection
from fractions import Fraction

from exactprob.algebra.balls import infinity
from exactprob.algebra.branches import either
from exactprob.algebra.conditions import Condition, Truth, compare, every, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import decimal_parts
from exactprob.algebra.formula import Formula, Number, SympyExpr, symbol
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.gamma import Euler
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.algebra.solutions import Range
from exactprob.algebra.to_sympy import to_sympy
from exactprob.algebra.unevaluated import integral, series
from exactprob.errors import InputError
from exactprob.inference.evaluate import extended
from exactprob.language.ambiguity import Find
from exactprob.language.syntax import Node, loop_of, plain
from exactprob.language.translate import Translator
from exactprob.libraries import sympy
from exactprob.model import operations as ops
from exactprob.model.expression import Apply, Expr, as_number, constant
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk

_CONDITIONS = ("compare", "in", "and", "or", "not", "implies", "iff")
_PASSING_ON = ("if", "negative", "group")  # what may be infinite because a part of it is
# By sympy's names, with their numbers of arguments.
_RARE_FUNCTIONS = {
    "erfinv": 1,
    "zeta": 1,
    "polygamma": 2,
    "lowergamma": 2,
    "betainc_regularized": 4,
}


class Nameless:
    """Where there is no model, as in a recorded answer, every name is a symbol."""

    def exactly(self, word: str) -> Expr | None:
        return None

    loosely = exactly

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        return constant(symbol(node.text))

    def is_numeric(self, word: str) -> bool:
        return True

    def known(self) -> Collection[str]:
        return ()

    def when_built(self, words: Collection[str], check: Callable[[Find], None]) -> None:
        """No word is a variable, so there is nothing to check."""

    def is_used_elsewhere(self, word: str) -> bool:
        return True

    def indices(self, word: str) -> Collection[int]:
        return ()


class _WithInfinity(Nameless):
    def exactly(self, word: str) -> Expr | None:
        if word == "EulerGamma":
            return constant(symbol(Euler()))
        return constant(infinity()) if word.casefold() in ("oo", "infinity") else None


class _AnswerReader(Translator):
    """It also reads what only answers have: sums and integrals as they are printed, and rare functions."""

    def form(self, node: Node, want: Kind | None) -> Expr:
        if node.is_call(*_RARE_FUNCTIONS):
            size = _RARE_FUNCTIONS[node.text.casefold()]
            parts = [_finite(part) for part in plain(node, ", ".join("abcd"[:size]), size)]
            return constant(from_sympy(getattr(sympy, node.text.casefold())(*map(to_sympy, parts))))
        held = _held(node) if node.is_call("sum", "integral") and len(node.parts) == 1 else None
        return super().form(node, want) if held is None else constant(held)


def _held(call: Node) -> Number | None:
    if call.parts[0].kind != "for":
        return None
    body, [(name, among), *others], test = loop_of(call.parts[0])
    if others or test.kind != "absent" or among.kind not in ("interval", ".."):
        return None
    first, last = among.parts
    low = None if infinity_said(first) is -sympy.oo else _finite(first)
    high = None if infinity_said(last) is sympy.oo else _finite(last)
    [bound] = symbol(name.text).bare_symbols
    if call.is_call("integral"):
        return integral(_finite(body), bound, low, high)
    return None if low is None else series(_finite(body), bound, low, high)


def _finite(node: Node) -> Number:
    found = number_said(node)
    if not isinstance(found, int | Fraction | Formula):
        raise node.error("expected a number or a formula")
    return found


def _value(node: Node, ledger: Ledger) -> Computed:
    """An `if` that turns on a symbol gives a value in pieces."""
    for part in (node, *node.descendants()):
        if part.kind not in (*_PASSING_ON, "interval", "..") and any(
            map(_can_be_infinite, part.parts)
        ):
            raise InputError("oo can be an answer, or one branch of it, but no part of a formula")
    root = _AnswerReader(_WithInfinity()).value(node)
    chosen: dict[Expr, Expr] = {}
    for choice in walk([root]):
        if isinstance(choice, Apply) and choice.op is ops.IF:
            test, *branches = rewritten(choice.args, chosen)
            if isinstance(truth := extended(test, ledger), Condition):
                then, otherwise = (extended(as_number(branch), Ledger()) for branch in branches)
                chosen[choice] = constant(either(truth, then, otherwise))
    return extended(rewritten([root], chosen)[0], ledger)


def _can_be_infinite(node: Node) -> bool:
    passes_on = node.kind in _PASSING_ON
    return node.is_infinity or (passes_on and any(map(_can_be_infinite, node.parts)))


def condition_said(node: Node) -> Truth | None:
    """What a node says of the symbols, if it is a condition. It fails where it divides by zero."""
    while node.kind == "group":
        node = node.parts[0]
    if node.kind not in _CONDITIONS or not any(
        part.kind in ("compare", "in") for part in node.descendants()
    ):
        return None
    if node.kind in ("and", "or"):  # p = 0 or 1/p > 2 holds at 0
        parts = [truth for truth in map(condition_said, node.parts) if truth is not None]
        if len(parts) == len(node.parts):
            return every(parts) if node.kind == "and" else some(parts)
    truth, provisos = with_provisos(Domain(), extended, Translator(Nameless()).value(node))
    return every([truth, *(compare(divisor.numerator, "!=") for divisor in provisos.divisors)])


def value_said(node: Node) -> Computed | None:
    """The number or formula that a node is, if it is one. It may be infinite."""
    others = ("map", "set", "interval", "tuple", "string", "rounded", "..", *_CONDITIONS)
    return None if node.kind in others else _value(node, Ledger())


def number_said(node: Node) -> Computed | None:
    """Like `value_said`, if it is finite."""
    return None if _can_be_infinite(node) else value_said(node)


def rounding_to(node: Node) -> Range | None:
    """The values that round to the digits written."""
    said, margin = number_said(node), _half_unit(node)
    if said is None:
        return None
    if said in (0, 1) and 2 * margin >= 1:  # or one of the two would pass for any probability
        margin = Fraction(1, 200)
    return Range(said - margin, said + margin)


def rounded_throughout(node: Node) -> Node:
    """With each written number in a list, a range or a distribution marked as rounded."""
    if node.kind in ("number", "percent", "negative", "product") and not infinity_said(node):
        return Node("rounded", node.place, "", (node,))
    if node.kind not in ("map", "pair", "interval", "tuple", "set", "or"):
        return node
    kept = 1 if node.kind == "pair" else 0  # its key
    return node._replace(parts=(*node.parts[:kept], *map(rounded_throughout, node.parts[kept:])))


def _is_scientific(node: Node) -> bool:
    """As in 9.5 * 10^-7."""
    is_power = node.kind == "product" and node.text == "*" and node.parts[1].kind == "^"
    return is_power and node.parts[1].parts[0].text == "10"


def _significant_digits(node: Node) -> int | None:
    """Those of a written number. None if it is no numeral, and so is not rounded."""
    if node.kind in ("percent", "negative") or _is_scientific(node):
        return _significant_digits(node.parts[0])
    if node.kind != "number":
        return None
    return len(node.text.casefold().partition("e")[0].replace(".", "").lstrip("0"))


def exact_if_short(node: Node, least_digits: int) -> Node:
    """With each rounded number that has fewer digits than this taken as exact."""
    if node.kind != "rounded":
        return node._replace(parts=tuple(exact_if_short(part, least_digits) for part in node.parts))
    whole = rounded_throughout(node.parts[0])
    if whole.kind != "rounded":
        return exact_if_short(whole, least_digits)
    digits = _significant_digits(node.parts[0])
    return node.parts[0] if digits is not None and digits < least_digits else node


def _half_unit(node: Node) -> Fraction:
    """How far rounding to the digits written can move a number."""
    if node.kind in ("percent", "negative"):
        return _half_unit(node.parts[0]) / (100 if node.kind == "percent" else 1)
    if _is_scientific(node):
        scale = _value(node.parts[1], Ledger())
        return _half_unit(node.parts[0]) * (0 if isinstance(scale, Formula) else scale)
    if node.kind != "number":
        return Fraction(0)
    digits, _, exponent = node.text.casefold().partition("e")
    return Fraction(10) ** (int(exponent or 0) - decimal_parts(digits)[1]) / 2


def infinity_said(node: Node) -> SympyExpr | None:
    """sympy's infinity, with its sign, if that is what this says."""
    if node.kind == "negative":
        positive = infinity_said(node.parts[0])
        return positive and -positive
    return sympy.oo if node.kind == "name" and node.text.casefold() in ("oo", "infinity") else None
