"""What the symbols of one question may be, and what its answer has had to suppose of them."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from exactprob.numbers.boxes import Span, possible_signs
from exactprob.numbers.conditions import (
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
from exactprob.numbers.formula import (
    Formula,
    Number,
    Rational,
    Sympy,
    divide,
    symbol,
    symbols_of,
    without,
)
from exactprob.numbers.solver import Solver

# Deciding a condition only tidies an answer, so it gets little time.
_SOLVER_SECONDS = 1.0
_SOLVER_TERMS = 60
_MOST_PAIRS = 100


class Domain:
    """The ranges of the symbols (`constraints`), and what a formula needs within them."""

    def __init__(self, constraints: Iterable[Truth] = ()) -> None:
        self.constraints: dict[Condition, None] = {}
        self.divisors: dict[Formula, None] = {}
        self.supposed: list[Sign | Whole] = []  # by a formula that holds only there
        self.taken_whole: set[Sympy] = set()  # by a formula, though the model allows any value
        self.notes: dict[str, None] = {}  # what else the answer rests on
        self.spans: dict[Sympy, Span] = {}
        self.others: list[Condition] = []  # the constraints that are not bounds on one symbol
        for constraint in constraints:
            self.narrow(constraint)

    def narrow(self, truth: Truth) -> None:
        for condition in conjuncts(truth):
            if condition not in self.constraints:
                self.constraints[condition] = None
                if not self._tighten(condition):
                    self.others.append(condition)

    def _tighten(self, condition: Condition) -> bool:
        bound = _as_bound(condition)
        if bound is None:
            return False
        name, relation, end = bound
        span, closed = self.spans.get(name, Span()), relation not in ("<", ">")
        if "<" not in relation and (
            span.low is None or (end, not closed) > (span.low, not span.low_closed)
        ):
            span = span._replace(low=end, low_closed=closed)
        if ">" not in relation and (
            span.high is None or (end, closed) < (span.high, span.high_closed)
        ):
            span = span._replace(high=end, high_closed=closed)
        self.spans[name] = span
        return True

    def divide(self, top: Number, bottom: Number) -> Number:
        """top/bottom, remembering that it needs bottom != 0 even if that cancels."""
        self.nonzero(bottom)
        return divide(top, bottom)

    def nonzero(self, value: Number) -> None:
        if isinstance(value, Formula) and value.symbols:
            self.divisors[value] = None

    def tell_apart(self, states: Iterable[object]) -> None:
        """Outcomes that are different formulas were taken to be different numbers."""
        numbers = [s for s in dict.fromkeys(states) if isinstance(s, int | Fraction | Formula)]
        formulas = [number for number in numbers if isinstance(number, Formula) and number.symbols]
        if len(formulas) * len(numbers) > _MOST_PAIRS:
            self.notes["this holds where outcomes with different formulas are different"] = None
            return
        for formula in formulas:
            for other in numbers:
                self.nonzero(formula - other)

    def suppose(self, truth: Truth) -> None:
        """Narrow the domain for the sake of a formula, which will say so."""
        for condition in conjuncts(truth):
            if isinstance(condition, Sign | Whole) and self.decide(condition) is not True:
                self.supposed.append(condition)
                self.narrow(condition)

    def suppose_whole(self, value: Formula) -> None:
        if _as_bound(Sign(value, "=")) and value.bottom.is_one() and abs(value.top[(1,)]) == 1:
            [name] = value.atoms  # k + 1 is whole just when k is
            if not self.is_count(name):
                self.taken_whole.add(name)
                self.narrow(Whole(symbol(name)))
        else:
            self.suppose(Whole(value))

    def is_count(self, name: Sympy) -> bool:
        return Whole(symbol(name)) in self.constraints

    def must_choose(self, *values: object) -> bool:
        """Whether the larger of these has to be known, and cannot be left as a Max."""
        return False

    def conditions(self) -> list[Sign | Whole]:
        """What the formula so far needs, beyond the constraints."""
        supposed = list(self.supposed)
        for condition in self.supposed if len(supposed) > 1 else ():
            if Domain(other for other in supposed if other != condition).plainly(condition):
                supposed.remove(condition)
        return [*supposed, *self.divisor_conditions()]

    def divisor_conditions(self) -> list[Sign]:
        factors = dict.fromkeys(f for divisor in self.divisors for f in divisor.factors())
        needs = (Sign(factor, "!=") for factor in factors if factor.symbols)
        return [need for need in needs if self.decide(need) is not True]

    def decide(self, truth: Truth) -> bool | None:
        """True if it holds all over the domain, False if nowhere, None if neither is shown."""
        if isinstance(truth, bool):
            return truth
        may, must = self._over_box(truth)
        if len(may) == 1:
            return may.pop()
        names = symbols_of(formulas_in(truth))
        if len(must) == 2 and not names & symbols_of(formulas_in(every(self.others))):
            return None
        if wholes_in(truth) or sum(len(f.top) for f in formulas_in(truth)) > _SOLVER_TERMS:
            return None
        for verdict, contrary in ((True, negate(truth)), (False, truth)):
            if Solver([*self.about(names), contrary]).satisfiable(_SOLVER_SECONDS) is False:
                return verdict
        return None

    def plainly(self, truth: Truth) -> bool | None:
        """Like `decide`, but only where no solver is needed."""
        may, _ = self._over_box(truth)
        return may.pop() if len(may) == 1 else None

    def _over_box(self, truth: Truth) -> tuple[set[bool], set[bool]]:
        """The truth values that it may have within the spans, and those that it surely has."""
        if isinstance(truth, bool) or truth in self.constraints:
            return {truth is not False}, set()
        if isinstance(truth, Whole):
            formula = truth.formula
            if formula.bottom.is_one() and all(map(self.is_count, formula.atoms)):
                return {True}, set()
        if not (
            isinstance(truth, Sign)
            and truth.formula.is_plain
            and truth.formula.bottom.is_constant()
        ):
            return {True, False}, set()
        spans = [self.spans.get(atom, Span()) for atom in truth.formula.atoms]
        test = RELATIONS[truth.relation]
        may, must = possible_signs(truth.formula.top, spans)
        return {bool(test(s, 0)) for s in may}, {bool(test(s, 0)) for s in must}

    def simplify(self, truth: Truth) -> Truth:
        """The condition without the parts that the domain already settles."""
        if isinstance(truth, Junction):
            truth = (every if truth.every else some)(map(self.simplify, truth.parts))
        verdict = self.decide(truth)
        return truth if verdict is None else verdict

    def plainest(self, truth: Truth) -> Truth:
        """The condition without factors that keep one sign wherever it is defined."""
        if isinstance(truth, Junction):
            return (every if truth.every else some)(map(self.plainest, truth.parts))
        if not isinstance(truth, Sign):
            return truth
        value: Number = truth.formula
        bottom = truth.formula.denominator
        below = bottom.factors() if isinstance(bottom, Formula) else []
        for factor in (*truth.formula.factors(), *below):
            for signed in (factor, -factor):
                if self.plainly(compare(signed, ">=" if factor in below else ">")):
                    value, _ = without(value, signed)
                    self.nonzero(factor)
        return compare(value, truth.relation)

    def about(self, names: Iterable[Sympy]) -> list[Condition]:
        """The constraints that bear on these symbols, directly or through other symbols."""
        reached, scopes = set(names), {c: symbols_of(formulas_in(c)) for c in self.constraints}
        while more := {n for scope in scopes.values() if scope & reached for n in scope} - reached:
            reached |= more
        return [constraint for constraint, scope in scopes.items() if scope & reached]

    def at(self, values: Mapping[Sympy, Number]) -> "Domain":
        """What is left of the domain when these symbols have values."""
        return Domain(truth_at(constraint, values) for constraint in self.constraints)

    def allows(self, values: Mapping[Sympy, Number]) -> bool:
        needs = [*self.about(values), *(Sign(divisor, "!=") for divisor in self.divisors)]
        return truth_at(every(needs), values) is True

    def is_empty(self) -> bool:
        """Whether it is certain that no values of the symbols meet the constraints."""
        for name, (low, high, low_closed, high_closed) in self.spans.items():
            if low is None or high is None:
                continue
            if low > high or (low == high and not (low_closed and high_closed)):
                return True
            first = math.ceil(low) if low_closed else math.floor(low) + 1
            if self.is_count(name) and (first > high or (first == high and not high_closed)):
                return True
        counts = {Whole(symbol(name)) for name in symbols_of(formulas_in(every(self.others)))}
        names = symbols_of(f for c in self.others if c not in counts for f in formulas_in(c))
        return bool(names) and Solver(self.about(names)).satisfiable(_SOLVER_SECONDS) is False


class Passive(Domain):
    """Notes divisors, and leaves every condition as it is."""

    def simplify(self, truth: Truth) -> Truth:
        return truth


def wholes_in(truth: Truth) -> list[Whole]:
    if isinstance(truth, Junction):
        return [whole for part in truth.parts for whole in wholes_in(part)]
    return [truth] if isinstance(truth, Whole) else []


def _as_bound(condition: Condition) -> tuple[Sympy, str, Rational] | None:
    """A condition such as 2p - 1 <= 0 as (p, "<=", 1/2)."""
    if not isinstance(condition, Sign) or condition.relation == "!=":
        return None
    formula, relation = condition.formula, condition.relation
    if not (formula.is_plain and formula.top.degrees() == (1,) and formula.bottom.is_constant()):
        return None
    slope, offset = int(formula.top[(1,)]), int(formula.top[(0,)])
    end = divide(-offset, slope)
    assert not isinstance(end, Formula)
    return formula.atoms[0], relation if slope > 0 else MIRRORED[relation], end
