"""Questions about how an answer depends on its inputs."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, ClassVar, Self

from exactprob.algebra.conditions import compare, every, formulas_in, some
from exactprob.algebra.domain import Domain
from exactprob.algebra.exact import NumberLike, exact, terminating
from exactprob.algebra.formula import Formula, Number, Symbol, SympyExpr, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solver import some_points
from exactprob.algebra.to_sympy import to_sympy
from exactprob.decisions.acting import (
    FOLLOWS_POLICY,
    follows_policy,
    is_intervention,
    term_acted,
    tie_breaks,
)
from exactprob.errors import (
    InputError,
    MisuseError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.inference.boundary_cases import Piece, pieces
from exactprob.inference.evaluate import evaluate
from exactprob.libraries import Deferred, sympy
from exactprob.model.constraints import constraints_of
from exactprob.model.expression import (
    ACTION,
    Expr,
    Operand,
    Values,
    all_of,
    as_event,
    as_number,
    spread,
)
from exactprob.model.knowledge import Knowledge, symbols_in
from exactprob.model.traversal import rewritten
from exactprob.questions.base import (
    AboutExpression,
    AboutFormula,
    LeavesDecisions,
    Question,
)
from exactprob.results.kinds import Extremum, Result, Value
from exactprob.sensitivity.derivatives import derivative_at, limit
from exactprob.sensitivity.influence import influence
from exactprob.sensitivity.model_rows import inside
from exactprob.sensitivity.parameters import require_unnested, terms_in
from exactprob.sensitivity.robustness import constant_of, extremes_over
from exactprob.sensitivity.tuning import tune

if TYPE_CHECKING:
    from exactprob.sensitivity import counts, ranges, ranking, sobol, table_tuning
else:
    counts = Deferred("exactprob.sensitivity.counts")
    ranges = Deferred("exactprob.sensitivity.ranges")
    ranking = Deferred("exactprob.sensitivity.ranking")
    sobol = Deferred("exactprob.sensitivity.sobol")
    table_tuning = Deferred("exactprob.sensitivity.table_tuning")

Symbols = Symbol | Iterable[Symbol]


def as_symbols(names: Symbols) -> tuple[Symbol, ...]:
    if isinstance(names, Mapping):
        raise MisuseError(
            "this question takes symbols without ranges; narrow a symbol with `Model.assume`"
        )
    found = tuple(spread([names]))
    if not found or not all(getattr(name, "is_Symbol", False) for name in found):
        raise MisuseError(f"expected a sympy symbol or several, not {names!r}")
    return found


def as_one_symbol(name: Symbol) -> tuple[Symbol]:
    first, *others = as_symbols(name)
    if others:
        raise MisuseError(f"expected one sympy symbol, not {name!r}")
    return (first,)


def _share(within: NumberLike | None) -> Fraction | None:
    if within is None:
        return None
    share = exact(within)
    if isinstance(share, Formula) or not 0 < share <= 1:
        raise InputError("`within` takes a share above 0 and up to 100%, as in `within 20%`")
    return Fraction(share)


def _margin(within: Fraction | None) -> str:
    return "" if within is None else f" within {terminating(100 * within) or 100 * within}%"


def _stand_ins(term: Expr, knowledge: Knowledge, values: Values) -> list[str]:
    names = symbols_in([term]).intersection(knowledge.intervals).difference(values)
    return (
        ["each interval entry starts from the number that it replaced, or else from its middle"]
        if names
        else []
    )


def at_present(values: Values, domain: Domain) -> Ledger:
    """The domain in which to choose a policy at these values, while its model keeps the symbols."""
    return Ledger(domain.narrowed(*(compare(symbol(n), "=", v) for n, v in values.items())))


def require_no_new_ties(term: Expr, knowledge: Knowledge, values: Values, here: Ledger) -> None:
    """Actions whose formulas differ may tie at these very values, and then neither is the policy."""
    there = knowledge.changed(values)
    [fixed] = rewritten([term], there.successors, values)
    if len(tie_breaks(fixed, there, there.ledger())) > len(tie_breaks(term, knowledge, here)):
        raise UndefinedError(
            "at these values two actions tie, so no one policy is best; "
            "fix the decision after the bar, or move a value a little"
        )


class _KeepsSymbols(AboutExpression):
    """A question that needs its symbols as they are, and puts their `values` in when it is ready."""

    values: Values

    def with_values(self, values: Values, knowledge: Knowledge) -> tuple[Self, Knowledge]:
        question = self.rewritten(knowledge.successors, {})
        return question._replace(values={**self.values, **values}), knowledge


class _AboutTerm(AboutExpression):
    word: ClassVar[str]

    def __init__(self, term: Operand) -> None:
        self._fill(expression=as_number(term))

    def __repr__(self) -> str:
        return f"{self.word} {self.expression!r}"


class Sensitivity(_AboutTerm, _KeepsSymbols):
    r"""How a term depends on each parameter of the model, such as an entry of a table.

    Each row has the term as a `function` of one parameter, its `derivative`, and the `low` and
    `high` that it can reach. `within`, such as 0.2 for 20%, bounds how far the parameter moves.

    >>> model = ep.parse("A ~ bernoulli(0.2)\nB ~ bernoulli(0.5)")
    >>> top = model.ask(ep.Sensitivity(ep.Prob(model["A"] & model["B"]))).rows[0]
    >>> top["variable"], top["derivative"]
    ('A', Fraction(1, 2))
    """

    # If it follows a policy: the term again, for each way of settling one of the ties.
    tie_breaks: Sequence[Expr] | None
    within: Fraction | None

    word = "sensitivity"

    def __init__(self, term: Operand, *, within: NumberLike | None = None) -> None:
        self._fill(expression=as_number(term), within=_share(within), values={}, tie_breaks=None)

    def __repr__(self) -> str:
        return super().__repr__() + _margin(self.within)

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        require_unnested(self.expression)
        if not follows_policy(self.expression, knowledge):
            return super().acted(knowledge, ledger)
        present = {**knowledge.present, **self.values}
        here = at_present(present, ledger.domain) if present else ledger
        terms = terms_in(self.expression)
        for term in terms if present else ():
            require_no_new_ties(term, knowledge, present, here)
        made: dict[Expr, Expr] = {term: term_acted(term, knowledge, here) for term in terms}
        others = [
            rewritten([self.expression], made | {term: other})[0]
            for term in terms
            for other in tie_breaks(term, knowledge, here)
        ]
        here.withdraw(FOLLOWS_POLICY)  # the answer says it more exactly
        return self.rewritten(made, {})._replace(tie_breaks=others)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        result = ranking.sensitivity(
            self.expression, knowledge, self.values, self.within, self.tie_breaks or ()
        )
        result = result.noting(*_stand_ins(self.expression, knowledge, self.values))
        if self.tie_breaks is None:
            return result
        return result.noting(
            "this is for the policy that is best now, held fixed; "
            "to see where another takes over, `vary` an entry and ask `policy?`"
        )


class Influence(LeavesDecisions, _AboutTerm):
    r"""What a conditional probability would be if each piece of evidence were withdrawn or changed.

    >>> model = ep.parse("X ~ die(2)\nY ~ die(X)")
    >>> rows = model.ask(ep.Influence(ep.Prob(model["X"] == 1, given=model["Y"] == 1))).rows
    >>> {row["instead"]: row["value"] for row in rows}["withdrawn"]
    Fraction(1, 2)
    """

    word = "influence"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        def value_of(term: Expr) -> Number:
            """Each condition has to be one on which all the best policies agree."""
            if term.flags & ACTION:
                term = term_acted(term, knowledge, ledger)
            return evaluate(term, ledger)

        return influence(self.expression, value_of, is_intervention)


class RangeOf(_AboutTerm, _KeepsSymbols, AboutFormula):
    """All the values that a term takes as the symbols run over their domain.

    With `within`, such as 0.2 for 20%, the model's parameters all move at once by up to that share.

    >>> import sympy
    >>> answer = ep.ask(ep.RangeOf(ep.Prob(ep.binomial(2, sympy.Symbol("p")) == 1)))
    >>> answer.low, answer.high
    (Fraction(0, 1), Fraction(1, 2))
    """

    within: Fraction | None

    word = "range"

    def __init__(self, term: Operand, *, within: NumberLike | None = None) -> None:
        self._fill(expression=as_number(term), within=_share(within), values={})

    def __repr__(self) -> str:
        return super().__repr__() + _margin(self.within)

    def with_values(self, values: Values, knowledge: Knowledge) -> tuple[Self, Knowledge]:
        """`within` moves a symbol about its value. A count stays put, and a formula follows."""
        knowledge.changed(values)  # raises if they lie outside the domain
        domain = knowledge.domain.narrowed(*constraints_of([self.expression]))
        moving = {
            name: value
            for name, value in values.items()
            if self.within and not symbols_of([value]) and not domain.is_count(name)
        }
        held = {name: value for name, value in values.items() if name not in moving}
        question, knowledge = Question.with_values(self, held, knowledge)
        return question._replace(values={**self.values, **moving}), knowledge

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        if self.within is not None:
            require_unnested(self.expression)
            if follows_policy(self.expression, knowledge):
                raise InputError(
                    "as the entries move, so may the best policy; fix each decision after the "
                    "bar, as in range E(U | D = a) - E(U | D = b) within 10%"
                )
        return super().acted(knowledge, ledger)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        if self.within is None:
            return ranges.range_of(self.expression, ledger)
        spans = ranking.plausible_symbols(self.expression, knowledge, self.values, self.within)
        for name, span in spans.items():
            ledger.narrow(every(inside(symbol(name), span)))
        return ranges.range_within(self.expression, self.within, ledger)


class Sobol(_AboutTerm):
    r"""Sobol indices: each uncertain parameter's share of the variance of a term.

    `first` is the share that learning it alone would remove. `total` is what learning all the
    others would leave.

    >>> model = ep.parse("A ~ bernoulli(0.5)\nB ~ bernoulli(0.5)")
    >>> model = model.vary({"P(A)": ep.real(0, 1), "P(B)": ep.real(0, 1)})
    >>> [row["first"] for row in model.ask(ep.Sobol(ep.Prob(model["A"] & model["B"]))).rows]
    [Fraction(3, 7), Fraction(3, 7)]
    """

    word = "sobol"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return sobol.sobol(self.expression, knowledge.priors, ledger)


class Tune(_KeepsSymbols):
    r"""Each change to a single parameter that would make a comparison true.

    `by` a variable, it is the least change to all of that variable's table together.

    >>> model = ep.parse("A ~ bernoulli(0.2)\nB ~ bernoulli(0.5)")
    >>> least = model.ask(ep.Tune(ep.Prob(model["A"] & model["B"]) >= 0.25)).rows[0]
    >>> least["variable"], least["new"]
    ('A', Fraction(1, 2))
    """

    by: Expr | None

    def __init__(self, goal: Expr, *, by: Expr | None = None) -> None:
        self._fill(expression=as_event(goal), by=by, values={})

    def __repr__(self) -> str:
        return f"tune {self.expression!r}" + ("" if self.by is None else f" by {self.by!r}")

    def acted(self, knowledge: Knowledge, ledger: Ledger) -> Self:
        require_unnested(self.expression)
        if follows_policy(self.expression, knowledge):
            raise InputError(
                "a change can change the best policy; fix each decision after the bar, as in "
                "tune E(U | D = a) >= E(U | D = b), or `vary` an entry and ask `policy?`"
            )
        return super().acted(knowledge, ledger)

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        by = [] if self.by is None else [knowledge.successors.get(self.by, self.by)]
        goal, *by = rewritten([self.expression, *by], {}, {**knowledge.present, **self.values})
        if names := symbols_in([goal, *by]):
            names_ = listing(sorted(map(str, names)))
            raise OpenSymbolError(f"`tune` needs numbers; give {names_} a value, or use `solve`")
        result = table_tuning.tune_table(goal, by[0], ledger) if by else tune(goal, ledger)
        return result.noting(*_stand_ins(self.expression, knowledge, self.values))


class Solve(AboutFormula):
    """The set of values of some symbols at which comparisons hold.

    >>> import sympy
    >>> p = sympy.Symbol("p")
    >>> ep.ask(ep.Solve(ep.Prob(ep.binomial(2, p) == 2) == 0.09, p)).value
    {3/10}
    """

    def __init__(self, claims: Expr | Iterable[Expr], names: Symbols) -> None:
        self._fill(expression=all_of(claims), bound=as_symbols(names))

    def __repr__(self) -> str:
        return f"solve {self.expression!r} for {listing(self.bound)}"

    def settable(self, fixed: Values) -> Values:
        """What the statements make of an unknown is in its domain, and so bears on the solution."""
        return {name: value for name, value in fixed.items() if name not in self.bound}

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return counts.solve_claims(self.expression, self.bound, ledger)


class Derivative(_KeepsSymbols, AboutFormula):
    """The derivative by a symbol, or by several in turn. Values for the symbols go in after it is taken.

    >>> import sympy
    >>> p = sympy.Symbol("p")
    >>> ep.ask(ep.Derivative(ep.Prob(ep.binomial(3, p) == 3), by=p)).value
    3*p**2
    """

    def __init__(self, term: Operand, by: Symbols) -> None:
        self._fill(expression=as_number(term), bound=as_symbols(by), values={})

    def __repr__(self) -> str:
        return f"derivative {self.expression!r} by {listing(self.bound)}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        knowledge.changed(self.values)  # raises if they lie outside the domain
        others = {name: value for name, value in self.values.items() if name not in self.bound}
        [term] = rewritten([self.expression], {}, others)
        return Value(derivative_at(term, self.bound, self.values, ledger))


class Limit(AboutFormula):
    """The limit as a symbol tends to a number, or to sympy.oo.

    >>> import sympy
    >>> n = sympy.Symbol("n")
    >>> ep.ask(ep.Limit(ep.Prob(ep.binomial(n, 1 / n) == 0), n, sympy.oo)).value
    exp(-1)
    """

    towards: SympyExpr

    def __init__(self, term: Operand, name: Symbol, towards: NumberLike | Formula) -> None:
        self._fill(expression=as_number(term), bound=as_one_symbol(name), towards=_point(towards))

    def __repr__(self) -> str:
        return f"limit {self.expression!r} as {self.bound[0]} -> {self.towards}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        return Value(limit(self.expression, self.bound[0], self.towards, ledger))


def _point(value: NumberLike | Formula) -> SympyExpr:
    infinite = [end for end in (sympy.oo, -sympy.oo) if value == end]
    return infinite[0] if infinite else to_sympy(exact(value))


class Maximum(AboutFormula):
    """The greatest value over some symbols. With `place`, the answer is where it is reached.

    >>> import sympy
    >>> p = sympy.Symbol("p")
    >>> ep.ask(ep.Maximum(ep.Variance(ep.bernoulli(p)), over=p)).value
    Fraction(1, 4)
    """

    place: bool

    side: ClassVar[int] = 1

    def __init__(self, term: Operand, over: Symbols, *, place: bool = False) -> None:
        self._fill(expression=as_number(term), bound=as_symbols(over), place=place)

    def __repr__(self) -> str:
        word = "maximum" if self.side else "minimum"
        return f"{'arg' + word[:3] if self.place else word} {self.expression!r} over {listing(self.bound)}"

    def answer(self, knowledge: Knowledge, ledger: Ledger) -> Result:
        parts = pieces(self.expression, self.bound, ledger)
        formulas = [f for piece in parts for f in (piece.value, *formulas_in(piece.where))]
        ranges = formulas_in(every(ledger.domain.about(self.bound)))
        if others := symbols_of([*formulas, *ranges]) - set(self.bound):
            raise OpenSymbolError(
                f"this also depends on {listing(sorted(map(str, others)))}; add `with`"
            )
        if (value := constant_of(parts)) is not None:
            if self.place:
                raise OutOfReachError(f"the value is the same for every {listing(self.bound)}")
            return Value(value)
        best = extremes_over(parts, ledger.domain)[self.side]
        if not best.exact:
            raise OutOfReachError("the exact extreme is out of reach; `range` gives an enclosure")
        if self.place and best.value is not None and best.points and len(self.bound) > 1:
            return self.found(best.value, self._places(parts, best.value, ledger.domain))
        flat = some(piece.where for piece in parts if piece.value == best.value)
        if len(best.points) > 1 and flat is not False and not self.place:
            return Extremum(best.value, best.points[:1], notes=["it is reached on a whole stretch"])
        return self.found(best.value, best.points)

    def _places(
        self, parts: list[Piece], top: Number, domain: Domain
    ) -> list[dict[Symbol, Number]]:
        """A place with a value for each symbol, in the order asked; and a second, if there is one."""
        reached = some(every([piece.where, compare(piece.value, "=", top)]) for piece in parts)
        return some_points(every([reached, *domain.about(self.bound)]), self.bound, 2)

    def found(self, value: Number | None, points: list[dict[Symbol, Number]]) -> Result:
        if not self.place:
            infinity = sympy.oo if self.side else -sympy.oo
            notes = [] if points or value is None else ["it is approached, and never reached"]
            return Extremum(infinity if value is None else value, points, notes=notes)
        if not points:
            raise UndefinedError("the extreme is approached, but never reached")
        places = [
            tuple(point.values()) if len(point) > 1 else next(iter(point.values()))
            for point in points
        ]
        if len(points) == 1:
            return Extremum(places[0], is_place=True)
        return Extremum(places[0], points, is_place=True, notes=["there is a tie"])


class Minimum(Maximum):
    """The least value over some symbols. With `place`, the answer is where it is reached.

    >>> import sympy
    >>> c = sympy.Symbol("c")
    >>> ep.ask(ep.Minimum(ep.Mean((ep.die(6) - c) ** 2), over=c)).value
    Fraction(35, 12)
    """

    side = 0
