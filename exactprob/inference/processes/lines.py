"""A chain on the whole numbers, cut into stretches in each of which one rule gives its steps.

The cuts are the numbers at which something changes: the rule, an event that is waited for, or what
is being added up. They may be symbols, and the first and last stretches are endless.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, cmp_to_key
from typing import NamedTuple

from exactprob.algebra.balls import looks_negative
from exactprob.algebra.branches import Branching, Pieces
from exactprob.algebra.cases import by_branch
from exactprob.algebra.conditions import Sign, Truth, Whole, compare, every, signs_in
from exactprob.algebra.exact import spell
from exactprob.algebra.formula import (
    Formula,
    Number,
    divide,
    factorised,
    has,
    has_dummy,
    symbol,
    symbols_of,
)
from exactprob.algebra.gamma import constant_term, whole
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import line
from exactprob.calculus.regions import Region
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.markov import Vector, add
from exactprob.inference.processes.transitions import STATE, Steps
from exactprob.model.continuous_time import check_rate


class Reach(NamedTuple):
    """The whole numbers strictly between two cuts, with the weight of each jump from one of them."""

    low: Number | None
    high: Number | None
    jumps: Vector[int]
    region: Region
    resets: Vector[Number]  # the weight of each move to a state that is the same from all of them

    def plain(self, value: Number) -> Number | None:
        """A formula in STATE without its cases, if just one of them applies here."""
        return _one_branch(value, self.region)

    def is_open(self, state: Number) -> bool:
        """Whether a chain in this state is sure to meet endless states, or a symbolic number."""
        for end, sign in ((self.low, -1), (self.high, 1)):
            outward = sum(weight for jump, weight in self.jumps.items() if jump * sign > 0)
            if outward != 0 and (end is None or isinstance(end - state, Formula)):
                return True
        return False


def _one_branch(value: Number, region: Region) -> Number | None:
    branches = list(by_branch(refine(value, region), region))
    found = {v for part, v in branches if len(branches) == 1 or not part.is_empty()}
    return refine(found.pop(), region) if len(found) == 1 else None


class NumberLine:
    def __init__(self, steps: Steps, general: Vector[Number], cuts: Iterable[Number]) -> None:
        self.steps, self.general, self.scope = steps, general, steps.scope
        distinct = list(dict.fromkeys(cuts))
        for cut in distinct:
            self.take_whole(cut)
        self.cuts = sorted(distinct, key=cmp_to_key(self._position))
        self._reach = cache(self._between)

    @classmethod
    def of(
        cls, steps: Steps, tests: Sequence[Truth] = (), values: Sequence[Number] = ()
    ) -> "NumberLine | None":
        """None unless the chain, the tests and the values change only at a few numbers."""
        if (general := steps.general) is None:
            return None
        formulas = [*general, *general.values(), *values]
        formulas += [sign.formula for test in tests for sign in signs_in(test)]
        calls = {
            p
            for f in formulas
            if isinstance(f, Formula)
            for p in f.parts
            if isinstance(p, Branching)
        }
        targets = [value for target in general for _, value in by_branch(target, Region())]
        jumps = [whole(target - symbol(STATE)) for target in targets if has(target, STATE)]
        if None in jumps or not any(jumps):
            return None
        cuts: list[Number] = [target for target in targets if isinstance(target, int)]  # resets
        rules = {s: call for call in calls for guard, _ in call.cases for s in signs_in(guard)}
        for sign, call in (*rules.items(), *((s, None) for test in tests for s in signs_in(test))):
            for _, branch in by_branch(sign.formula, Region()):
                if (roots := _roots(branch, steps.scope)) is None:
                    return None
                cuts += [_plainer(root, sign, call) for root in roots] if call else roots
        # A weight such as (n - X)/n makes its own end.
        weights = [w for weight in general.values() for _, w in by_branch(weight, Region())]
        for factor in (f for w in weights for f, _ in factorised(w)[1]):
            roots = (_roots(factor, steps.scope) or []) if has(factor, STATE) else []
            cuts += [
                r
                for r in roots
                if r.denominator == 1 and not (isinstance(r, Formula) and looks_negative(r))
            ]
        return cls(steps, general, cuts)

    def take_whole(self, value: Number) -> None:
        """A symbol in a state is whole. If nothing else is said of it, it is positive, as a count is."""
        if not isinstance(value, Formula):
            return
        outer = self.scope.outer
        if not has_dummy([value]) and value.is_plain:
            for name in value.bare_symbols if value.denominator == 1 else ():
                is_free = all(isinstance(known, Whole) for known in outer.domain.about([name]))
                outer.suppose_whole(symbol(name))
                if is_free or outer.domain.signs(symbol(name)) == {-1, 1}:
                    outer.narrow(compare(symbol(name), ">=", 1))
            outer.suppose(Whole(value))
        if not self.scope.region([value]).is_whole(value):
            raise OutOfReachError(
                f"a walk's start and barriers are whole numbers, unlike {spell(value)}"
            )

    def is_sure(self, a: Number, relation: str, b: Number) -> bool:
        test = compare(a, relation, b)
        return test if isinstance(test, bool) else bool(self.scope.region([a, b]).decide(test))

    def _position(self, a: Number, b: Number) -> int:
        if self.is_sure(a, "<=", b):
            return -1
        if self.is_sure(a, ">=", b):
            return 1
        raise unordered(a, b)

    def reach_of(self, state: Number) -> Reach | None:
        """The stretch that has this state in it, or maybe at an end. None if the state is a cut."""
        if state in self.cuts or not isinstance(state, int | Formula):
            return None
        self.take_whole(state)
        above = [cut for cut in self.cuts if self._position(state, cut) < 0]
        return self.reach(len(self.cuts) - len(above))

    def reach(self, place: int) -> Reach | None:
        """The stretch below the cut at this place, if its steps are by fixed whole numbers."""
        return self._reach(place)

    def require_positive(self, reach: Reach, weights: Iterable[Number]) -> None:
        """These must be positive in every state of a stretch, for its formulas to hold."""
        for weight in weights:
            for factor, _ in factorised(weight)[1] if has(weight, STATE) else ():
                self._take_positive(factor)
            if not has(weight, STATE):
                self._take_positive(weight)
            elif not reach.region.narrowed(*self.scope.outer.domain.constraints).decide(
                compare(weight, ">")
            ):
                raise OutOfReachError(
                    f"this needs {spell(weight)} to be positive in every state that is reached; "
                    "say so with `assume`"
                )

    def _take_positive(self, value: Number) -> None:
        """A rate that is a symbol is positive, as a law's is. A chance has to be supposed so."""
        if self.steps.is_timed and has(value, STATE):
            names = symbols_of([value]) - {STATE}
            self.scope.narrow(every(compare(symbol(name), ">") for name in names))
        elif self.steps.is_timed:
            if not isinstance(value, Formula):
                check_rate(value)
            self.scope.narrow(compare(value, ">"))
        elif not (has(value, STATE) or has_dummy([value])):
            self.scope.suppose(compare(value, ">"))

    def _between(self, place: int) -> Reach | None:
        low, high = [None, *self.cuts, None][place : place + 2]
        x = symbol(STATE)
        inside = [
            low is None or compare(x, ">=", low + 1),
            high is None or compare(x, "<=", high - 1),
        ]
        known = [*self.cuts, *self.general, *self.general.values()]
        region = self.scope.region(known).narrowed(Whole(x), *inside)
        jumps: Vector[int] = {}
        resets: Vector[Number] = {}
        for target, weight in self.general.items():
            plain, jump = _one_branch(weight, region), _one_branch(target - x, region)
            if plain == 0:
                continue
            if plain is None or jump is None:
                return None
            if (size := whole(jump)) is not None:
                add(jumps, 1, {size: plain})
            elif not has(jump + x, STATE):
                add(resets, 1, {jump + x: plain})
            else:
                return None
        if self.steps.is_timed:
            jumps.pop(0, None)
        return Reach(low, high, jumps, region, resets)


def unordered(a: Number, b: Number) -> OutOfReachError:
    return OutOfReachError(
        f"this turns on which of {spell(a)} and {spell(b)} is the larger; say so with `assume`"
    )


def _roots(formula: Number, scope: StandIns) -> list[Number] | None:
    """The whole numbers at or beside which a formula in STATE can change its sign."""
    roots: list[Number] = []
    for factor in (factor for factor, _ in factorised(formula)[1] if has(factor, STATE)):
        slope, offset = line(factor, STATE) or (0, 0)
        if slope == 0 or isinstance(slope, Formula):
            return None
        root = divide(-offset, slope)
        low, high, _, _ = scope.region([root]).span(root)
        if low is not None and high is not None and math.ceil(high) - math.floor(low) <= 1:
            roots += [math.floor(low), math.ceil(high)]
        else:
            roots.append(root)
    return roots


def _plainer(root: Number, rule: Sign, call: Branching) -> Number:
    """X >= 1 and X > 0 part the same numbers, and either side can be the cut. It is 0 for both."""
    slope, offset = line(rule.formula, STATE) or (0, 0)
    if rule.relation in ("=", "!=") or slope == 0 or slope * root + offset != 0:
        return root
    is_above = (rule.relation in (">", "<=")) == (compare(slope, ">") is True)
    sides = [1 if is_above else -1] if isinstance(call, Pieces) else [1, -1]  # max has no gap
    return min(
        root,
        *(root + side for side in sides),
        key=lambda cut: constant_term(cut) * constant_term(cut),
    )
