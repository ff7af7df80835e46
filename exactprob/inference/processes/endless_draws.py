"""Waiting among repetitions that have endless values, such as the first lifetime above 2.

If the event is about the latest draw alone, the wait is geometric. Given its length, the draws before
the last are a sample from the law cut to where the event fails, and the last is from the rest.
If it is that a sum of positive draws passes a level, the wait is above n just when n draws do not.
"""

from collections.abc import Sequence
from functools import partial

from exactprob.algebra.branches import piecewise
from exactprob.algebra.conditions import (
    MIRRORED,
    Sign,
    Truth,
    Whole,
    compare,
    every,
    formulas_in,
    negate,
    some,
)
from exactprob.algebra.formula import Dummy, Formula, Number, divide, replaced, symbol
from exactprob.algebra.pieces import in_pieces, overlaid, plainest
from exactprob.algebra.summands import line
from exactprob.calculus.elimination import total
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Integrand, requiring
from exactprob.errors import OutOfReachError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.inference.processes.records import drawn, read
from exactprob.inference.processes.watches import offset_of, statistics_of
from exactprob.laws.continuous import GammaLaw
from exactprob.laws.discrete import NegativeBinomial, Poisson
from exactprob.laws.given import GivenLaw
from exactprob.laws.sums import Total
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula
from exactprob.model.collections import Element, Rule, Sample
from exactprob.model.expression import (
    LAZY,
    Apply,
    Const,
    Expr,
    apply,
    calculate,
    constant,
    plain_state,
)
from exactprob.model.laws import as_law
from exactprob.model.processes import NEVER, Comes, StateAt, Stop, is_reading, running_in, trial_of
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw

_CUT = ops.Op("cut law", lambda function, *values: function(*values), Kind.LAW, endless=True)
_COMES = ops.Op("comes", _CUT.function, Kind.EVENT)
_FOLDS = {bags.SUM: ops.ADD, bags.LARGEST: ops.MAXIMUM, bags.SMALLEST: ops.MINIMUM}


def lowered(
    process: Expr, readings: Sequence[Expr], nodes: Sequence[Expr], scope: StandIns
) -> dict[Expr, Expr]:
    law, stops = trial_of(process), [node for node in readings if isinstance(node, Stop)]
    if (
        law is None
        or not _is_endless(law)
        or len(stops) != 1
        or not isinstance(stops[0].args[2], Const)
    ):
        return {}
    [stop] = stops
    skipped = max(plain_state(stop.args[2]) - 1, 0)
    early = {constant(time): Draw(law, None) for time in range(1, skipped + 1)}
    found: dict[Expr, Expr] = {
        n: early[n.args[1]] for n in readings if isinstance(n, StateAt) and n.args[1] in early
    }
    value = Element(Kind.NUMBER, None)
    running = statistics_of(process, walk([stop.args[1]]))
    is_sum = [(node.op, node.args[0] is process) for node in running] == [(bags.SUM, True)]
    if (running and not is_sum) or (
        is_sum and (skipped or running_in(*rewritten([stop.args[1]], {running[0]: value})))
    ):
        return {}
    inside = [n for n in walk([stop.args[1]]) if is_reading(n) and n.args[0] is process]
    if not found.keys() >= set(inside):
        return {}
    test = Rule(
        value, rewritten([stop.args[1]], found | {running[0] if is_sum else process: value})[0]
    )
    wait = _Wait(test, scope)
    length = drawn(wait.to_pass if is_sum else wait.to_succeed, law, *test.outside)
    found[stop] = time = read(lambda steps: steps + skipped, length, stop)
    failures, success = (
        Apply(_CUT, (constant(partial(wait.cut, holds)), law, *test.outside))
        for holds in (False, True)
    )
    before, last = Sample(time - 1, failures), Draw(success, None)
    comes = Apply(_COMES, (constant(wait.passes if is_sum else wait.succeeds), law, *test.outside))
    for node in (node for node in readings if node not in found):
        end, steps = offset_of(node.args[-1], process)
        is_path = (
            isinstance(node, Apply) and node.args[1] is constant(1) and not (skipped or is_sum)
        )
        if isinstance(node, Comes):
            found[node] = comes
        elif end is stop and isinstance(node, StateAt) and steps is constant(0) and not is_sum:
            found[node] = Apply(ops.IF, (comes, last, constant(NEVER)), (node.kind, None))
        elif end is stop and is_path and steps is constant(-1):
            found[node] = before
        elif end is stop and is_path and steps is constant(0):
            statistics = statistics_of(node, nodes)
            if not statistics or any(statistic.op not in _FOLDS for statistic in statistics):
                return {}
            for statistic in statistics:
                head, tail = (
                    rewritten([statistic], {node: part})[0]
                    for part in (before, Apply(ops.TUPLE, (last,)))
                )
                both = calculate(_FOLDS[statistic.op], head, tail)
                found[statistic] = (
                    both if statistic.op is bags.SUM else apply(ops.IF, time == 1, tail, both)
                )
        else:
            return {}
    return found


def _is_endless(law: Expr) -> bool:
    """Whether a draw has endless values even once the law's parameters are known."""
    laws = (node for node in walk([law], lambda n: n.kind is Kind.LAW) if node.kind is Kind.LAW)
    return any(n.op.endless if isinstance(n, Apply) else n.flags & LAZY for n in laws)


class _Wait:
    def __init__(self, test: Rule, scope: StandIns) -> None:
        self.test, self.scope, self.name = test, scope, Dummy("x")

    def _family(self, law: Computed) -> Family:
        if not isinstance(law, ByFormula) or law.atoms:
            raise OutOfReachError("this wait needs draws from one law that is given by a formula")
        self.scope.narrow(every(law.constraints))
        return law.family

    def _chance(self, family: Family, holds: Truth) -> Number:
        known = {n for f in (*formulas_in(holds), *family.formulas()) for n in f.symbols} - {
            self.name
        }
        region = self.scope.region(map(symbol, known))
        return overlaid(total(Integrand(requiring(holds), {self.name: family}), region), region)

    def succeeds(self, law: Computed, *values: Computed) -> Truth:
        """Whether the event ever comes. Of the user's symbols, that is supposed."""
        chance = self._chance(self._family(law), self.test.openly(symbol(self.name), *values))
        if chance == 0 or self.scope.among([chance]):
            return compare(chance, ">")
        self.scope.outer.suppose(plainest(compare(chance, ">"), self.scope.region([])))
        return True

    def passes(self, law: Computed, *values: Computed) -> Truth:
        """A sum of positive draws passes every level. Any other wait for a sum is refused."""
        self.to_pass(law, *values)
        return True

    def to_succeed(self, law: Computed, *values: Computed) -> Computed:
        chance = self._chance(self._family(law), self.test.openly(symbol(self.name), *values))
        if chance == 0:
            raise OutOfReachError("this event has probability 0 at each draw, so it never comes")
        if not self.scope.among([chance]):
            self.scope.outer.suppose(plainest(compare(chance, ">"), self.scope.region([])))
            chance = in_pieces(chance, self.scope.outer.domain)
        else:
            self.scope.narrow(compare(chance, ">"))
        return as_law(
            1 if chance == 1 else self.scope.variable(NegativeBinomial(1, chance), "steps")
        )

    def cut(self, holds: bool, law: Computed, *values: Computed) -> Computed:
        """The law of a draw, given that the event holds or that it fails."""
        family, x = self._family(law), symbol(self.name)
        test = self.test.openly(x, *values)
        test = test if holds else negate(test)
        if (chance := self._chance(family, test)) == 0:  # then no such draw is made
            return law
        cases = [
            (every([guard, test]), divide(p, chance))
            for guard, p in family.cases(x, self.scope.region([chance]))
        ]
        body = piecewise([*cases, (negate(some(guard for guard, _ in cases)), 0)])
        return ByFormula(GivenLaw(self.name, body, family.is_whole))

    def to_pass(self, law: Computed, *values: Computed) -> Computed:
        family, test = self._family(law), self.test.openly(symbol(self.name), *values)
        slope, offset = (isinstance(test, Sign) and line(test.formula, self.name)) or (0, 0)
        rises = (
            slope != 0
            and not isinstance(slope, Formula)
            and (test.relation if slope > 0 else MIRRORED[test.relation])[0] == ">"
        )
        if (
            rises
            and not family.is_whole
            and self._chance(family, compare(symbol(self.name), "<")) == 0
        ):
            level = divide(-offset, slope)
            if compare(level, "<") is True:  # the first draw is past it
                return as_law(1)
            self.scope.narrow(compare(level, ">="))
            if isinstance(family, GammaLaw) and family.shape == 1:  # the sums are a Poisson process
                return as_law(1 + self.scope.variable(Poisson(family.rate * level), "steps"))
            n, region = symbol(self.name), self.scope.region([level, *family.formulas()])
            if (below := Total(family, n).cdf(level)) is not None:
                counts = region.narrowed(Whole(n), compare(n, ">=", 1))
                below = in_pieces(below, counts)
                first = 1 - self._chance(family, compare(n, "<=", level))
                later = replaced(below, {self.name: n - 1}) - below
                cases = [
                    (compare(n, "<", 1), 0),
                    (compare(n, "=", 1), first),
                    (compare(n, ">", 1), later),
                ]
                return as_law(
                    self.scope.variable(GivenLaw(self.name, piecewise(cases), True), "steps")
                )
        raise OutOfReachError(
            "for draws with endless values, the wait for a sum is found where it has to pass a "
            "level, and the draws are exponential or uniform"
        )
