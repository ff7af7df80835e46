"""The values that some symbols may take. A domain never changes: `narrowed` gives a new one."""

import copy
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Self

from exactprob.algebra.bernstein import possible_signs
from exactprob.algebra.conditions import (
    MIRRORED,
    RELATIONS,
    Condition,
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    conjuncts,
    every,
    formulas_in,
    negate,
    some,
    truth_at,
)
from exactprob.algebra.formula import (
    Call,
    Formula,
    Number,
    Symbol,
    Values,
    divide,
    factorised,
    symbol,
    symbols_of,
)
from exactprob.algebra.intervals import Span
from exactprob.algebra.signs import SignFinder, Signs
from exactprob.algebra.solver import Solver

# Deciding a condition only tidies an answer, so it gets little time.
_SOLVER_SECONDS = 1.0
_SOLVER_TERMS = 60


class Domain:
    def __init__(self, constraints: Iterable[Truth] = ()) -> None:
        # A set in order, since a varied network has hundreds.
        self._held = dict.fromkeys(c for truth in constraints for c in conjuncts(truth))
        self.constraints: tuple[Condition, ...] = tuple(self._held)

    def narrowed(self, *truths: Truth) -> Self:
        """The part of it where these hold too."""
        more = [c for truth in truths for c in conjuncts(truth) if c not in self._held]
        if not more:
            return self
        part = copy.copy(self)
        for name in ("_finder", "spans", "others"):
            vars(part).pop(name, None)
        part._held = self._held | dict.fromkeys(more)
        part.constraints = tuple(part._held)
        return part

    def at(self, values: Values) -> "Domain":
        """What is left of the domain when these symbols have values."""
        return Domain(truth_at(constraint, values) for constraint in self.constraints)

    @cached_property
    def _finder(self) -> SignFinder:
        return SignFinder(self.constraints)

    @cached_property
    def spans(self) -> dict[Symbol, Span]:
        """What the constraints such as p <= 1/2 say of each symbol."""
        spans: dict[Symbol, Span] = {}
        for name, span in filter(None, map(as_bound, self.constraints)):
            spans[name] = spans.get(name, Span()).meet(span)
        return spans

    @cached_property
    def others(self) -> list[Condition]:
        """The constraints that are not bounds on one symbol."""
        return [constraint for constraint in self.constraints if not as_bound(constraint)]

    def broken_by(self, values: Values) -> Condition | None:
        """A constraint that these values fail. Bounds are quick to check, so they go first."""
        is_inside = all(
            isinstance(value := values.get(name), int | Fraction) and span.holds(value)
            for name, span in self.spans.items()
        )
        doubtful = self.others if is_inside else self.constraints
        return next((c for c in doubtful if truth_at(c, values) is False), None)

    def about(self, names: Iterable[Symbol]) -> list[Condition]:
        """The constraints that bear on these symbols, directly or through other symbols."""
        reached, scopes = set(names), {c: symbols_of(formulas_in(c)) for c in self.constraints}
        while more := {n for scope in scopes.values() if scope & reached for n in scope} - reached:
            reached |= more
        return [constraint for constraint, scope in scopes.items() if scope & reached]

    def signs(self, value: Number) -> Signs:
        """The signs that a value may have here. Some of them may in fact be impossible."""
        return self._finder.signs(value)

    def span(self, value: Number) -> Span:
        """An interval that holds all that a value can be here."""
        return self._finder.span(value)

    def is_whole(self, value: Number) -> bool:
        return self._finder.is_whole(value)

    def is_count(self, name: Symbol) -> bool:
        return self.is_whole(symbol(name))

    def reduced(self, condition: Sign) -> Truth:
        """An equal condition, as far as this kind of domain cares to tell."""
        return condition

    def plainly(self, truth: Truth) -> bool | None:
        """True if it holds all over the domain, False if nowhere, None if that is not plain to see."""
        if isinstance(truth, bool):
            return truth
        if truth in self._held:
            return True
        if isinstance(truth, Whole):
            return self.is_whole(truth.formula) or None
        if isinstance(truth, Junction):
            verdicts = {self.plainly(part) for part in truth.parts}
            if (not truth.every) in verdicts:
                return not truth.every
            return None if None in verdicts else truth.every
        test = RELATIONS[truth.relation]
        verdicts = {bool(test(sign, 0)) for sign in self.signs(truth.formula)}
        if len(verdicts) == 2 and negate(truth) in self._held:
            return False
        return None if len(verdicts) == 2 else True in verdicts

    def decide(self, truth: Truth) -> bool | None:
        """Like `plainly`, with a solver's help where that could tell more."""
        verdict = self.plainly(truth)
        if verdict is not None or wholes_in(truth):
            return verdict
        formulas = list(formulas_in(truth))
        known = self.about(symbols_of(formulas))
        if (
            _is_long(formulas)
            or _is_long(formulas_in(every(known)), 10)
            or self._goes_both_ways(truth, known)
        ):
            return None
        for verdict, contrary in ((True, negate(truth)), (False, truth)):
            if Solver([*known, contrary]).satisfiable(_SOLVER_SECONDS) is False:
                return verdict
        return None

    def _goes_both_ways(self, truth: Truth, known: list[Condition]) -> bool:
        """Whether it is sure that a solver would find it true in one place and false in another."""
        if not isinstance(truth, Sign):
            return False
        if all(is_linear(c) or isinstance(c, Whole) for c in (truth, *known)):
            return True
        formula = truth.formula
        if not (formula.is_plain and formula.bottom.is_constant() and all(map(as_bound, known))):
            return False
        spans = [
            self.spans.get(name, Span()) for name in formula.atoms if not isinstance(name, Call)
        ]
        test = RELATIONS[truth.relation]
        return len({bool(test(sign, 0)) for sign in possible_signs(formula.top, spans)[1]}) == 2

    def simplify(self, truth: Truth) -> Truth:
        """The condition without the parts that the domain already settles."""
        if isinstance(truth, Junction):
            truth = (every if truth.every else some)(map(self.simplify, truth.parts))
        verdict = self.decide(truth)
        return truth if verdict is None else verdict

    def without_sure_factors(self, truth: Truth) -> Truth:
        """The condition without the factors that are always positive, or always negative."""
        if isinstance(truth, Junction):
            return (every if truth.every else some)(map(self.without_sure_factors, truth.parts))
        if not isinstance(truth, Sign):
            return truth
        scale, factors = factorised(truth.formula)
        value: Number = 1 if scale > 0 else -1
        for factor, power in factors:
            signs = self.signs(factor) - {0} if power < 0 else self.signs(factor)
            value *= min(signs) ** abs(power) if signs in ({1}, {-1}) else factor**power
        return compare(value, truth.relation)

    def is_empty(self) -> bool:
        """Whether it is certain that no values of the symbols meet the constraints."""
        for name, span in self.spans.items():
            if (span.rounded() if self.is_count(name) else span).is_empty:
                return True
        counts = {Whole(symbol(name)) for name in symbols_of(formulas_in(every(self.others)))}
        names = symbols_of(f for c in self.others if c not in counts for f in formulas_in(c))
        return bool(names) and Solver(self.about(names)).satisfiable(_SOLVER_SECONDS) is False


def _is_long(formulas: Iterable[Formula], slack: int = 1) -> bool:
    parts = [part for formula in formulas for part in (formula.top, formula.bottom)]
    degree = max((part.total_degree() for part in parts), default=0)
    return bool(sum(map(len, parts)) > _SOLVER_TERMS * slack or degree > _SOLVER_TERMS * slack)


def wholes_in(truth: Truth) -> list[Whole]:
    if isinstance(truth, Junction):
        return [whole for part in truth.parts for whole in wholes_in(part)]
    return [truth] if isinstance(truth, Whole) else []


def is_linear(condition: Condition) -> bool:
    if not isinstance(condition, Sign):
        return False
    formula = condition.formula
    return formula.is_plain and formula.bottom.is_constant() and formula.top.total_degree() == 1


def as_bound(condition: Condition) -> tuple[Symbol, Span] | None:
    """A condition such as 2p - 1 <= 0 as a span of p."""
    if not (isinstance(condition, Sign) and condition.relation != "!=" and is_linear(condition)):
        return None
    [name, *others], top = condition.formula.atoms, condition.formula.top
    if others or isinstance(name, Call):
        return None
    slope, offset = int(top[(1,)]), int(top[(0,)])
    end, relation = (
        divide(-offset, slope),
        condition.relation if slope > 0 else MIRRORED[condition.relation],
    )
    low, high = None if "<" in relation else end, None if ">" in relation else end
    return name, Span(low, high, relation != ">", relation != "<")
