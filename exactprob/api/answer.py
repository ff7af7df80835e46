"""An answer as Python users get it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from exactprob import limits
from exactprob.algebra.balls import infinity
from exactprob.algebra.conditions import Condition, Sign, every, formulas_in
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import (
    Exact,
    NumberLike,
    exact,
    is_sympy,
    public,
    require_symbols,
    symbol_named,
)
from exactprob.algebra.formula import Formula, Number, Symbol, Sympy, derivative, symbols_of
from exactprob.algebra.provisos import Provisos
from exactprob.algebra.solutions import Range
from exactprob.algebra.summands import substitute
from exactprob.algebra.to_sympy import as_sympy, to_sympy
from exactprob.display.answers import document
from exactprob.display.charts import chart, has_chart
from exactprob.display.decimals import DIGITS
from exactprob.display.document import Style
from exactprob.display.grids import as_csv
from exactprob.display.text import plain
from exactprob.errors import (
    ExactProbError,
    MisuseError,
    UndefinedError,
    listing,
)
from exactprob.formats.files import suffix, write_bytes
from exactprob.language.statements import parse_recorded
from exactprob.libraries import Deferred, sympy
from exactprob.model.loops import symbols_in
from exactprob.model.states import public_state
from exactprob.questions.base import Question
from exactprob.results.grounds import Bet, Book, Derived, Example, World
from exactprob.results.kinds import (
    Approximated,
    Distribution,
    Estimated,
    Failure,
    Interval,
    Mode,
    Result,
    ResultKind,
    Value,
    Verdict,
    grounds_of,
    rows_of,
)
from exactprob.results.rows import Response
from exactprob.verification.verdict import Verification

if TYPE_CHECKING:
    from exactprob.api import frames, pictures, teaching
    from exactprob.display import data as json_data, markup
else:
    teaching = Deferred("exactprob.api.teaching")
    frames = Deferred("exactprob.api.frames")
    pictures = Deferred("exactprob.api.pictures")
    markup = Deferred("exactprob.display.markup")
    json_data = Deferred("exactprob.display.data")


if TYPE_CHECKING:
    from exactprob.api.callables import FormulaFunction


def exported(part: Any) -> Any:
    """Data with its numbers as Fractions and its formulas as sympy expressions."""
    if type(part) in (Fraction, Response):
        return part
    if isinstance(part, Range):
        low, high = (
            sign * sympy.oo if end is None else public(end)
            for end, sign in zip(part, (-1, 1), strict=False)
        )
        return Range._make([low, high, part.low_attained, part.high_attained])
    if isinstance(part, World):
        return part._replace(probability=cast(Any, public(part.probability)))
    if hasattr(part, "_make"):
        return part._make(map(exported, part))
    if isinstance(part, dict):
        return {public_state(key): exported(value) for key, value in part.items()}
    if isinstance(part, list):
        return [exported(item) for item in part]
    if isinstance(part, Condition):
        return as_sympy(part)
    if isinstance(part, int | Formula) and not isinstance(part, bool):
        return public(part)
    return public_state(part)


def guarded(value: Any, provisos: Provisos) -> Any:
    """A bare value, which has no `conditions` beside it to say where it holds.

    A formula shows its own denominator. What cancelled would be lost, so it becomes a Piecewise.
    """
    if not (provisos.divisors or provisos.supposed):
        return exported(value)
    needs = provisos.conditions()

    def guard(number: Number) -> Any:
        bottom = number.denominator
        shown = bottom.factors() if isinstance(bottom, Formula) else []
        lost = [need for need in needs if need not in [Sign(factor, "!=") for factor in shown]]
        if not lost:
            return public(number)
        return sympy.Piecewise((to_sympy(number), as_sympy(every(lost))))

    if isinstance(value, dict):
        return {public_state(key): guard(number) for key, number in value.items()}
    return guard(value)


class Answer:
    """The answer to one question. It prints as it does on the command line.

    `value` is the result, and `kind` says which of the other attributes are filled.

    >>> answer = ep.parse("X ~ die(4)").ask("P(X = 1)")
    >>> answer, answer.value, float(answer)
    (P(X = 1) = 1/4 = 0.25, Fraction(1, 4), 0.25)
    """

    def __init__(self, question: str, result: Result, scenario: str = "") -> None:
        self.question, self.scenario = question, scenario
        self.result = result

    @property
    def kind(self) -> ResultKind:
        r"""What sort of answer this is, by the name that the JSON has for it.

        >>> [answer.kind for answer in ep.solve("X ~ die(6)\nE(X)?\nP(X)?\nE(X) > 3?")]
        ['value', 'distribution', 'verdict']
        """
        return self.result.kind

    @property
    def value(self) -> Any:
        """A Fraction or formula, a mapping of states to those, or a verdict's True or False.

        >>> ep.parse("X ~ die(6)").ask("E(X)").value
        Fraction(7, 2)
        """
        return (
            public_state(self.result.value)
            if isinstance(self.result, Mode)
            else exported(self.result.value)
        )

    @property
    def exact(self) -> Exact | None:
        """For `approx`: the value that it approximates, if that is in reach.

        >>> ep.parse("X ~ binomial(4, 1/2)").ask("approx P(X <= 1)").exact
        Fraction(5, 16)
        """
        return exported(self.result.exact) if isinstance(self.result, Approximated) else None

    @property
    def conditions(self) -> list[Sympy]:
        """Where a formula holds, or where a verdict that depends on symbols is yes.

        >>> ep.parse("A ~ bernoulli(p)").ask("P(A | A)").conditions
        [Ne(p, 0)]
        """
        return list(map(exported, self.result.scope.conditions))

    @property
    def symbols(self) -> list[str]:
        r"""The names of the symbols in the answer.

        >>> ep.parse("A ~ bernoulli(p)\nB ~ bernoulli(q)").ask("P(A and B)").symbols
        ['p', 'q']
        """
        return list(self.result.scope.symbols)

    @property
    def domain(self) -> list[Sympy]:
        """The values that the symbols range over.

        >>> ep.parse("A ~ bernoulli(p)").ask("P(A)").domain
        [p >= 0, p <= 1]
        """
        return list(map(exported, self.result.scope.domain))

    @property
    def rows(self) -> list[dict[str, Any]]:
        r"""The rows of an answer that is a table, each as a dict by column. Other answers have none.

        >>> ep.parse("X ~ die(2)\nY ~ die(X)").ask("E(Y | X)").rows[1]["value"]
        Fraction(3, 2)
        """
        return [exported(row.columns()) for row in rows_of(self.result)]

    @property
    def low(self) -> Exact:
        r"""The lower end of a range. For a single value, it is that value.

        >>> ep.parse("P(A) = 0.7\nP(B) = 0.6").ask("P(A and B)").low
        Fraction(3, 10)
        """
        return cast(Exact, self._range.low)

    @property
    def high(self) -> Exact:
        r"""The upper end of a range. For a single value, it is that value.

        >>> ep.parse("P(A) = 0.7\nP(B) = 0.6").ask("P(A and B)").high
        Fraction(3, 5)
        """
        return cast(Exact, self._range.high)

    @property
    def low_attained(self) -> bool:
        """Whether `low` is itself a possible value, and is not just approached.

        >>> answer = ep.parse("P(A) >= 0.7").ask("P(A)")
        >>> answer.low, answer.low_attained
        (Fraction(7, 10), True)
        """
        return self._range.low_attained

    @property
    def high_attained(self) -> bool:
        """Whether `high` is itself a possible value, and is not just approached.

        >>> answer = ep.parse("P(A) < 0.7").ask("P(A)")
        >>> answer.high, answer.high_attained
        (Fraction(7, 10), False)
        """
        return self._range.high_attained

    @property
    def inner(self) -> Range | None:
        r"""For a range that is only an enclosure, and so may be too wide: two values that are reached.

        It is None for an exact range, such as this one.

        >>> ep.parse("P(A) = 0.7\nP(B) = 0.6").ask("P(A and B)").inner is None
        True
        """
        return (
            exported(self.result.inner)
            if isinstance(self.result, Interval) and self.result.inner
            else None
        )

    @property
    def _range(self) -> Range:
        """An interval's ends. A value is a range of one point."""
        match self.result:
            case Estimated(interval=span) | Interval(value=span):
                ends: Range = exported(span)
                return ends
            case Value():
                return Range(self.value, self.value)
        raise AttributeError(f"an answer of kind {self.kind} has no ends")

    @property
    def conflict(self) -> list[int]:
        """The lines of a minimal set of facts that cannot all hold.

        >>> a, b = ep.events("A B")
        >>> facts = [ep.Prob(a) == 0.2, ep.Prob(b) == 0.5, ep.Prob(a & b) == 0.3]
        >>> ep.Model(facts=facts).ask(ep.Coherent()).conflict
        [1, 3]
        """
        return grounds_of(self.result).conflict_lines

    @property
    def books(self) -> list[Book]:
        r"""The Dutch books: sets of bets at the stated prices that are sure to lose.

        There is one or, with symbols, one for each condition that can fail.

        >>> answer = ep.parse("P(A) = 0.6\nP(not A) = 0.6").ask("coherent")
        >>> [book.loss for book in answer.books]
        [Fraction(1, 5)]
        """
        return list(map(exported, grounds_of(self.result).books))

    @property
    def book(self) -> list[Bet]:
        r"""The bets of the Dutch book, which together are sure to lose. Empty unless there is just one book.

        >>> answer = ep.parse("P(A) = 0.6\nP(not A) = 0.6").ask("coherent")
        >>> [bet.stake for bet in answer.book]
        [Fraction(1, 1), Fraction(1, 1)]
        """
        return self.books[0].bets if len(self.books) == 1 else []

    @property
    def loss(self) -> Exact | None:
        r"""What the bets of `book` are sure to lose, or None unless there is just one book.

        >>> ep.parse("P(A) = 0.6\nP(not A) = 0.6").ask("coherent").loss
        Fraction(1, 5)
        """
        return cast(Exact, self.books[0].loss) if len(self.books) == 1 else None

    @property
    def loss_per_unit(self) -> Exact | None:
        r"""The sure loss for each unit staked, if there is one book and it has no symbols.

        >>> ep.parse("P(A) = 0.6\nP(not A) = 0.6").ask("coherent").loss_per_unit
        Fraction(1, 10)
        """
        books = grounds_of(self.result).books
        return public(books[0].loss_per_unit) if len(books) == 1 and books[0].is_numeric else None

    @property
    def null_conditions(self) -> list[str]:
        r"""For `coherent`: the conditions of stated probabilities that the facts force to probability 0.

        >>> ep.parse("P(B) = 0\nP(A | B) = 0.5").ask("coherent").null_conditions
        ['B']
        """
        return list(grounds_of(self.result).null_conditions)

    @property
    def examples(self) -> list[Example]:
        r"""Distributions that bear the answer out, such as a counterexample.

        >>> answer = ep.parse("P(A) = 0.5\nP(B) = 0.5").ask("prove P(A and B) > 0")
        >>> [world.probability for world in answer.examples[0].worlds]
        [Fraction(1, 2), Fraction(1, 2)]
        """
        return list(map(exported, grounds_of(self.result).examples))

    @property
    def proof(self) -> list[Derived]:
        """For `prove`: the lines of a derivation, each with its `claim` and its `reason`.

        It is empty where the verdict comes with no derivation.

        >>> ep.parse("P(A) = 0.7").ask("prove P(not A) = 0.3").proof[-1].claim
        'P(not A) = 3/10'
        """
        return list(grounds_of(self.result).proof)

    @property
    def settings(self) -> list[dict[str, Any]]:
        """For `likeliest`: each variable's state, in the best setting and in any that tie.

        >>> ep.parse("X ~ binomial(3, 1/2)").ask("likeliest(X)").settings
        [{'X': 1}, {'X': 2}]
        """
        if not isinstance(self.result, Mode):
            return []
        return [
            {n: public_state(s) for n, s in setting.items()} for setting in self.result.settings
        ]

    @property
    def probability(self) -> Exact | None:
        """For `likeliest`: the probability of the best setting. For other questions, None.

        >>> ep.parse("X ~ binomial(4, 1/2)").ask("likeliest(X)").probability
        Fraction(3, 8)
        """
        return exported(self.result.probability) if isinstance(self.result, Mode) else None

    @property
    def notes(self) -> list[str]:
        """The remarks that are printed under the answer.

        >>> ep.parse("X ~ binomial(4, 1/2)").ask("approx P(X <= 1)").notes
        [...continuity correction...]
        """
        return list(self.result.notes)

    @property
    def error(self) -> ExactProbError | None:
        r"""Why a question of `solve` went unanswered, or None if it was answered.

        >>> [answer] = ep.solve("X ~ die(6)\nP(X = 1 | X > 6)?")
        >>> isinstance(answer.error, ep.UndefinedError)
        True
        """
        return self.result.error if isinstance(self.result, Failure) else None

    @property
    def message(self) -> str | None:
        r"""The text of `error`, or None if the question was answered.

        >>> ep.solve("X ~ die(6)\nP(X = 1 | X > 6)?")[0].message
        '...probability 0...'
        """
        return str(self.error) if self.error else None

    def at(self, values: Mapping[str | Symbol, NumberLike]) -> Any:
        """The value of a formula, or of a distribution, at these values of its symbols.

        The values are checked against the formula's `domain` and `conditions`.

        >>> ep.parse("X ~ binomial(2, p)").ask("P(X = 2)").at({"p": 0.1})
        Fraction(1, 100)
        """
        point = {self._symbol(n): exact(v) for n, v in values.items()}
        if (broken := self._holds_in.broken_by(point)) is not None:
            raise UndefinedError(f"this formula holds only where {as_sympy(broken)}")

        def at_point(number: Number) -> Any:
            try:
                return exported(substitute(number, point))
            except ZeroDivisionError:
                raise UndefinedError("this formula divides by zero at these values") from None

        if isinstance(self.result, Distribution):
            return {public_state(state): at_point(p) for state, p in self.result.value.items()}
        return at_point(self._number())

    def diff(self, name: str | Symbol) -> Answer:
        """A formula's derivative, as an answer with the same domain and conditions.

        >>> ep.parse("X ~ binomial(2, p)").ask("P(X = 2)").diff("p").value
        2*p
        """
        value, by = self._number(), self._symbol(name)
        if value in (infinity(), -infinity()):
            raise UndefinedError("an infinite value has no derivative")
        slope = derivative(value, by) if isinstance(value, Formula) else 0
        # It keeps the model but not the question, or it would be verified and worked as that one.
        origin = self.result.origin and self.result.origin._replace(question=None)
        result = Value(slope, scope=self.result.scope, notes=self.result.notes, origin=origin)
        return Answer(f"derivative {self.question} by {by}", result)

    def to_function(self, *names: str | Symbol) -> FormulaFunction:
        """The formula as a function of numbers or numpy arrays, which gives floats.

        It takes its symbols in the order of `names`, or else in alphabetical order.

        >>> both = ep.parse("X ~ binomial(2, p)").ask("P(X = 2)").to_function()
        >>> float(both(p=0.5))
        0.25
        """
        from exactprob.api.callables import FormulaFunction  # most runs need not load it

        return FormulaFunction(self._number(), self.result.scope, names)

    def __float__(self) -> float:
        from exactprob.algebra.sweeps import nearest_float  # most runs need not load it

        number = self._number()
        if self._symbols:
            raise MisuseError(
                f"this formula has symbols ({listing(sorted(self._symbols))}); "
                "give them values with `at`, or use `to_function`"
            )
        return nearest_float(number, {})

    def _number(self) -> Number:
        if self.error:
            raise self.error
        value = self.result.value
        if is_sympy(value) and value in (sympy.oo, -sympy.oo):
            return infinity() if value == sympy.oo else -infinity()
        if isinstance(self.result, Mode) or type(value) not in (int, Fraction, Formula):
            hint = "; its ends are `low` and `high`" if isinstance(self.result, Interval) else ""
            raise MisuseError(f"this answer of kind {self.kind} is not one number{hint}")
        return cast(Number, value)

    def to_frame(self, floats: bool = False) -> Any:
        """A table or distribution as a pandas DataFrame. The numbers are exact, unless `floats`.

        >>> ep.parse("X ~ die(2)").ask("P(X)").to_frame(floats=True)["probability"].tolist()
        [0.5, 0.5]
        """
        if self.error:
            raise self.error
        if isinstance(self.result, Distribution):
            return frames.frame_of([{"value": self.value}], floats)
        if self.kind != "table" and not rows_of(self.result):
            raise MisuseError(f"this answer of kind {self.kind} has no rows")
        return frames.frame_of(self.rows, floats)

    @cached_property
    def _holds_in(self) -> Domain:
        return Domain([*self.result.scope.domain, *self.result.scope.conditions])

    @cached_property
    def _symbols(self) -> dict[str, Symbol]:
        return {str(name): name for name in symbols_of([self.result.value])}

    @cached_property
    def _known_symbols(self) -> dict[str, Symbol]:
        """Those of the value, and those that cancelled from it but still have conditions."""
        result = self.result
        numbers = result.value.values() if isinstance(result, Distribution) else [result.value]
        bounded = formulas_in(every([*result.scope.domain, *result.scope.conditions]))
        return {str(name): name for name in symbols_of([*numbers, *bounded])}

    def _symbol(self, name: str | Symbol) -> Symbol:
        """One of the model's will do, even if this answer does not depend on it."""
        origin, known = self.result.origin, self._known_symbols
        if str(name) in known:
            return known[str(name)]
        if origin:
            asked = origin.question.expressions() if isinstance(origin.question, Question) else []
            others = [*origin.knowledge.symbols.values(), *symbols_in(asked)]
            known = {str(other): other for other in others} | known
        symbol = symbol_named(name, known)
        require_symbols([symbol], known.values())
        return symbol

    def save(self, path: str | os.PathLike[str], picture: str | None = None) -> None:
        """Write a picture (.svg, .png or .dot) or the table (.csv), by the file's ending.

        `picture` is "network", "tree" or "bars"; by default, the one that suits the answer.

        >>> import pathlib
        >>> ep.parse("X ~ die(4)").ask("P(X)").save("die.csv")
        >>> pathlib.Path("die.csv").read_text().splitlines()[1]
        'P(X),1,0.25,(1/4)'
        """
        ending = suffix(os.fspath(path))
        if ending == ".csv":
            write_bytes(
                os.fspath(path), as_csv(self.question, self.result, 12, self.scenario).encode()
            )
        else:
            pictures.save(os.fspath(path), picture, self.question, self.result)

    @property
    def steps(self) -> teaching.Working:
        """The working, in the view that suits the question.

        >>> ep.parse("X ~ binomial(4, 1/2)").ask("P(X = 2)").steps
        P(X = 2) = 3/8 ...
        """
        return self.explain()

    def explain(self, view: str | None = None) -> teaching.Working:
        r"""The working in a view of your choice, such as "odds" or "frequencies".

        >>> model = ep.parse("Sick ~ bernoulli(0.2)\nPositive ~ bernoulli(if Sick then 0.9 else 0.1)")
        >>> model.ask("P(Sick | Positive)").explain("odds")
        P(Sick | Positive) = 9/13 ...
            posterior odds = prior odds × likelihood ratio
              = 0.25 × 9 = 2.25
          ...
        """
        return teaching.Working(self.question, self.result, view)

    def mark(self, attempt: str, least_digits: int = 0) -> teaching.Mark:
        """Whether an attempt at the answer is right; and if not, the likely slip.

        The attempt is written as it would be after `=>` in a program.

        >>> answer = ep.ask(ep.Prob(ep.die(6) > 4))
        >>> bool(answer.mark("2/6")), bool(answer.mark("2/3"))
        (True, False)
        """
        return teaching.marked(parse_recorded(attempt), self.result, least_digits)

    def verify(self, time_limit: float = limits.SECONDS) -> Verification:
        """Answer the question again, by enumeration or by seeded simulation, and compare.

        >>> ep.ask(ep.Prob(ep.die(6) > 4)).verify()
        Verification(route='enumeration', agrees=True, detail='6 worlds')
        """
        from exactprob.verification.second_routes import verify  # most runs need not load it

        with limits.time_limit(time_limit):
            return verify(self.result)

    def _repr_html_(self) -> str:
        picture = markup.image(chart(self.result, "svg")) if has_chart(self.result) else ""
        return markup.fragment(markup.html(document(self.question, self.result, Style())) + picture)

    def to_json(self, digits: int = DIGITS) -> dict[str, Any]:
        """The object that `--json` prints for this answer, with any `decimal` to so many digits.

        >>> ep.parse("X ~ die(4)").ask("P(X = 1)").to_json()["value"]
        '1/4'
        """
        return json_data.as_data(self.question, self.result, digits) | (
            {"scenario": self.scenario} if self.scenario else {}
        )

    def __repr__(self) -> str:
        return plain(document(self.question, self.result, Style()))

    def __eq__(self, other: object) -> bool:
        """An answer equals its value, so that `model.ask(...) == Fraction(1, 2)` means what it says."""
        if isinstance(other, Answer):
            return self.to_json() == other.to_json()
        return bool(self.value == other)

    def __bool__(self) -> bool:
        if not isinstance(self.result, Verdict) or self.result.value is None:
            raise TypeError(f"this answer is not a plain yes or no: {self!r}")
        return bool(self.result.value)
