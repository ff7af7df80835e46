"""A quantity over a network whose rows may each be anywhere in a set of distributions."""

from fractions import Fraction

from exactprob import limits
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import (
    Dummy,
    Number,
    Symbol,
    replaced,
    symbol,
    symbols_of,
)
from exactprob.algebra.ledger import Ledger, Passive
from exactprob.errors import UndefinedError
from exactprob.inference.evaluate import evaluate, settled
from exactprob.inference.posterior import summands
from exactprob.model.expression import Expr, constant
from exactprob.model.functions import total
from exactprob.model.knowledge import symbols_in
from exactprob.model.measures import Mean, Measure
from exactprob.model.processes import Process, StateAt
from exactprob.model.traversal import rewritten, walk
from exactprob.sensitivity.blocks import Blocks, NotLinearError
from exactprob.sensitivity.parameters import plain_measures
from exactprob.sensitivity.weighings import Weighing


class CredalNetwork:
    """A formula in some weighings, and in the symbols that stand outside them."""

    def __init__(self, term: Expr, share: Fraction | None, domain: Domain) -> None:
        term, measures = plain_measures(_unrolled(term))
        names = [Dummy("term") for _ in measures]
        stand_ins: dict[Expr, Expr] = {
            m: constant(symbol(name)) for m, name in zip(measures, names, strict=True)
        }
        arithmetic = Passive()
        self.formula = evaluate(rewritten([term], stand_ins)[0], arithmetic)
        self.divisors: list[Number] = list(arithmetic.domain.divisors)
        self.blocks = Blocks(symbols_in([term]), domain)
        terms: dict[Symbol, Measure] = dict(zip(names, measures, strict=True))
        for name in sorted(symbols_of([self.formula, *self.divisors]).difference(names), key=str):
            terms[name] = Measure("E", constant(symbol(name)), constant(True))
        scratch = Ledger(domain)  # a corner with an impossible condition is left out
        self.weighings: dict[Symbol, Weighing] = {
            name: Weighing(
                Measure(m.symbol, *settled(m.args, scratch)), self.blocks, share, scratch
            )
            for name, m in terms.items()
        }
        sure = {
            n: v
            for n, w in self.weighings.items()
            if (v := w.certain(self.blocks.shares)) is not None
        }
        self.weighings = {name: w for name, w in self.weighings.items() if name not in sure}
        try:
            self.formula = replaced(self.formula, sure)
        except ZeroDivisionError:
            raise UndefinedError("division by zero") from None
        self.divisors = [replaced(divisor, sure) for divisor in self.divisors]
        learnt = (c for c in scratch.domain.constraints if c not in domain.constraints)
        if not all(map(self.blocks.domain.plainly, learnt)):
            raise NotLinearError("the model holds for only part of the symbols' ranges")


def _unrolled(term: Expr) -> Expr:
    """With a variable for each step of a chain, and the mean of a sum over steps as a sum of means."""
    readings = [node for node in walk([term]) if isinstance(node, StateAt)]
    paths: dict[Expr, list[Expr]] = {}
    states: dict[Expr, Expr] = {}
    for reading in readings:
        chain, time = reading.args
        steps = getattr(time, "value", None)
        if (
            type(chain) is not Process
            or type(steps) is not int
            or not 0 <= steps <= limits.UNROLLED_STEPS
        ):
            return term
        start, now, step = chain.args
        path = paths.setdefault(chain, [start])
        while len(path) <= steps:
            path += rewritten([step], {now: path[-1]})
        states[reading] = path[steps]
    if not states:
        return term
    [term] = rewritten([term], states)
    means = (n for n in walk([term]) if isinstance(n, Measure) and n.symbol == "E")
    sums = {m: total(Mean(part, m.given) for part in summands(m.target)) for m in means}
    return rewritten([term], dict(sums.items()))[0]
