"""The normal and Poisson approximations that a course teaches, beside the exact value."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, Self

from exactprob import limits
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import Number, Symbol, divide
from exactprob.algebra.ledger import Ledger, with_provisos
from exactprob.errors import InputError, LimitError, MisuseError, OutOfReachError
from exactprob.inference.evaluate import evaluate, settled
from exactprob.libraries import Deferred
from exactprob.model import laws_by_formula, operations as ops
from exactprob.model.collections import unnamed
from exactprob.model.distributions import poisson
from exactprob.model.expression import RANDOM, TRUE, Apply, Expr, any_of, constant
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Mean, Measure, Prob, Quantile, QuantileTerm, Term, Variance
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Variable, variable
from exactprob.questions.base import AboutExpression
from exactprob.questions.searches import Smallest
from exactprob.results.kinds import Approximated, Result

if TYPE_CHECKING:
    from exactprob.inference.counting import spacing
else:
    spacing = Deferred("exactprob.inference.counting.spacing")

_LINEAR = (ops.ADD, ops.NEGATE, ops.MULTIPLY, ops.DIVIDE)


class Approximating(AboutExpression):
    """A question whose terms have their variable replaced by one of the same mean.

    A normal one has the same variance too. If `corrected`, a variable whose values lie on a grid
    is replaced by that normal rounded to the grid, which is the continuity correction.
    """

    by: Literal["normal", "poisson"] = "normal"
    corrected: bool = True
    _stated: Callable[[Expr, Ledger], Expr] | None = None

    def by_moments(self, stated: Callable[[Expr, Ledger], Expr]) -> Self:
        """The question about variables with no law, given the way to the value of a term."""
        return self._replace(_stated=stated, corrected=False)

    def _rough(self, term: Expr, ledger: Ledger) -> tuple[Expr, list[str]]:
        args: Sequence[Expr] = term.args
        if self._stated:
            args = rewritten(args, {node: self._stated(node, ledger) for node in _terms(args)})
        *parts, given = settled(args, ledger)
        if isinstance(term, QuantileTerm):
            stand_in, notes = self._stand_in(parts[0], given, ledger, is_rounded=False)
            return Quantile(stand_in, parts[1]), notes
        event, subjects = _compared(parts[0])
        if len(subjects) != 1:
            raise InputError("approx takes an event about one sum or count, such as 40 <= S <= 60")
        subject = self._count_in(subjects[0], ledger) if self.by == "poisson" else subjects[0]
        # A condition on the same value is approximated with it: the value is not normal given that.
        condition, _ = _compared(given)
        rest = walk([condition], lambda node: node is not subject)
        if any(isinstance(node, Variable) and node is not subject for node in rest):
            condition = TRUE
        else:
            given = TRUE
        stand_in, notes = self._stand_in(subject, given, ledger, self.corrected)
        plain = map(_without_absolutes, (event, condition))
        return Prob(*rewritten(list(plain), {subject: stand_in})), notes

    def _count_in(self, value: Expr, ledger: Ledger) -> Expr:
        """The count that a value shifts or scales: X in X/100, but the misses in 100 - Hits."""
        node = unnamed(value)
        if not (isinstance(node, Apply) and node.op in _LINEAR and _is_mild(node)):
            return value
        if node.op is ops.ADD:
            events = (value < 0, value == 0, value == 1)
            below, *first = (self._moment(Prob(event), ledger) for event in events)
            if below == 0 and 0 not in first:
                return value
        return self._count_in(next(arg for arg in node.args if arg.flags & RANDOM), ledger)

    def _moment(self, term: Expr, ledger: Ledger) -> Number:
        return evaluate(self._stated(term, ledger) if self._stated else term, ledger)

    def _stand_in(
        self, subject: Expr, given: Expr, ledger: Ledger, is_rounded: bool
    ) -> tuple[Expr, list[str]]:
        mean = self._moment(Mean(subject, given), ledger)
        if self.by == "poisson":
            return poisson(constant(mean)), [f"by poisson({spell_plainly(mean)})"]
        variance = self._moment(Variance(subject, given), ledger)
        law = laws_by_formula.named_law("normal", [constant(mean)], {"var": constant(variance)})
        note = f"by normal({spell_plainly(mean)}, var = {spell_plainly(variance)})"
        grid = spacing.grid(subject, given, ledger) if is_rounded else None
        if grid is None:
            return variable(law), [note]
        start, step = map(constant, grid)
        rounded = start + step * ((variable(law) - start + step / 2) // step)
        return rounded, [f"{note}, with a continuity correction of {divide(grid[1], 2)}"]


class Approximation(Approximating):
    """A probability or a quantile, approximated by a normal or a Poisson law.

    `corrected` applies the continuity correction where a normal law stands in for whole numbers.

    >>> ep.ask(ep.Approximation(ep.Prob(ep.binomial(100, 0.02) == 0), by="poisson")).value
    exp(-2)
    """

    def __init__(
        self, term: Expr, by: Literal["normal", "poisson"] = "normal", corrected: bool = True
    ) -> None:
        if not _is_approximable(term) or by not in ("normal", "poisson"):
            raise MisuseError("approx takes one P( ) or quantile( ), by normal or by poisson")
        self._fill(expression=term, by=by, corrected=corrected)

    def __repr__(self) -> str:
        return f"approx {self.expression!r}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        rough, notes = self._rough(self.expression, ledger)
        value, exact = evaluate(rough, ledger), None
        if not self._stated:
            with suppress(OutOfReachError, LimitError), limits.time_limit(limits.EXACT_SECONDS):
                exact, provisos = with_provisos(ledger.domain, evaluate, self.expression)
                ledger.absorb(provisos)
        return Approximated(value, exact, notes=notes)


class ApproximateSearch(Approximating):
    """`Smallest` or `Largest`, with each probability and quantile by its normal approximation.

    >>> import sympy
    >>> n = sympy.Symbol("n")
    >>> close = ep.Prob(abs(ep.binomial(n, 0.5) / n - 0.5) <= 0.1) >= 0.95
    >>> ep.ask(ep.ApproximateSearch(ep.Smallest(n, close))).value
    Fraction(97, 1)
    """

    search: Smallest

    def __init__(self, search: Smallest) -> None:
        self._fill(search=search, expression=search.expression, corrected=False)

    def __repr__(self) -> str:
        return repr(self.search).replace(" with ", " with approx ", 1)

    def unknowns(self) -> tuple[Symbol, ...]:
        return self.search.unknowns()

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        changed: dict[Expr, Expr] = {}
        notes: list[str] = []
        for term in _terms([self.expression]):
            if _is_approximable(term):
                changed[term], own = self._rough(term, ledger)
                notes += own
            elif self._stated:
                changed[term] = self._stated(term, ledger)
        [claim] = rewritten([self.expression], changed)
        found = self.search.mapped(lambda _: claim).answer(knowledge, ledger)
        return found.noting(
            *(
                f"approximated {note}, with no continuity correction"
                for note in dict.fromkeys(notes)
            )
        )


def _is_approximable(term: Expr) -> bool:
    return isinstance(term, QuantileTerm) or (isinstance(term, Measure) and term.symbol == "P")


def _terms(roots: Sequence[Expr]) -> list[Expr]:
    return [n for n in walk(roots, lambda n: not isinstance(n, Term)) if isinstance(n, Term)]


def _compared(event: Expr) -> tuple[Expr, list[Expr]]:
    """The event, and the random values that it compares with constants."""
    subjects: dict[Expr, None] = {}
    changed: dict[Expr, Expr] = {}
    for node in walk([event], lambda node: node.kind is Kind.EVENT and node.flags & RANDOM):
        if isinstance(node, Apply) and node.op in ops.COMPARISONS.values():
            left, right = node.args
            if left.flags & right.flags & RANDOM:
                changed[node] = Apply(node.op, (left - right, constant(0)))
            sides = (side for side in changed.get(node, node).args if side.flags & RANDOM)
            subjects |= dict.fromkeys(map(_linear_part, sides))
    return rewritten([event], changed)[0], list(subjects)


def _without_absolutes(event: Expr) -> Expr:
    """The event on each side of 0, so that a rounded normal meets it in ranges and not value by value."""
    for size in filter(_is_absolute, walk([event], lambda node: isinstance(node, Apply))):
        [inner] = size.args
        above, below = (rewritten([event], {size: side})[0] for side in (inner, -inner))
        return _without_absolutes(any_of([(inner >= 0) & above, (inner < 0) & below]))
    return event


def _linear_part(value: Expr) -> Expr:
    """S - 50, in abs(S - 50)."""
    inner = [node for node in walk([value], _is_mild) if _is_absolute(node)]
    return inner[0].args[0] if inner else value


def _is_absolute(node: Expr) -> bool:
    return isinstance(node, Apply) and node.op is ops.ABSOLUTE and bool(node.flags & RANDOM)


def _is_mild(node: Expr) -> bool:
    """Whether it is a function of one random value."""
    return isinstance(node, Apply) and sum(bool(arg.flags & RANDOM) for arg in node.args) == 1
