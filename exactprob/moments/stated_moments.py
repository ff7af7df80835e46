"""The statements about real variables, as conditions on averages, with their equations solved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactprob.algebra.conditions import (
    MIRRORED,
    RELATIONS,
    Condition,
    Sign,
    Truth,
    compare,
    conjuncts,
    every,
    formulas_in,
    some,
    truth_at,
)
from exactprob.algebra.formula import Dummy, Number, collect, divide, symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.powers import Power
from exactprob.errors import InputError, OutOfReachError, Place, UndefinedError, located
from exactprob.model import operations as ops
from exactprob.model.expression import (
    MEASURE,
    RANDOM,
    STATED,
    TRUE,
    Apply,
    Expr,
    constant,
    members,
    operands,
)
from exactprob.model.functions import total
from exactprob.model.knowledge import Fact
from exactprob.model.measures import Independence, Mean, Measure, Regression, Term, Variance
from exactprob.model.quantities import Quantity, UnknownLaw, has_stated_moments
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Unknown, Variable
from exactprob.moments.univariate import is_polynomial
from exactprob.moments.unknown_means import (
    Average,
    Averages,
    Deviation,
    averages_in,
    coordinates_in,
    is_lone_draw,
    is_product_of_deviations,
    is_stated,
    stated_in,
)

UNNAMED = Quantity("")


def about_moments(facts: Sequence[Fact], roots: Sequence[Expr]) -> list[Fact]:
    """The facts about real variables, and about the events that those or the question tie in."""
    chosen = {fact for fact in facts if has_stated_moments([fact.claim])}
    events = {fact: set(stated_in([fact.claim])) for fact in facts}
    asked = set(stated_in(roots))
    reached = set[Expr]().union(*(events[fact] for fact in chosen))
    while True:
        if has_stated_moments(roots) or asked & reached:
            reached |= asked
        more = [fact for fact in facts if fact not in chosen and events[fact] & reached]
        if not more:
            return [fact for fact in facts if fact in chosen]
        chosen.update(more)
        reached.update(*(events[fact] for fact in more))


def implied_facts(roots: Sequence[Expr]) -> Iterator[Fact]:
    """What `X ~ unknown(mean = 10, sd = 2)` says of X."""
    for node in filter(is_lone_draw, stated_in(roots)):
        [law] = node.args
        assert isinstance(law, UnknownLaw)
        spread = TRUE if law.variance is None else Variance(node) == law.variance
        yield Fact((Mean(node) == law.mean) & spread, Place("", 0), f"{node!r} ~ {law!r}")


class Cluster(NamedTuple):
    """Variables that the statements tie together, other than by independence."""

    variables: list[Expr]
    claims: list[Condition]  # on averages: the solved equations, and all the others
    supports: list[Condition]  # on coordinates

    @property
    def reals(self) -> list[Expr]:
        return [variable for variable in self.variables if not isinstance(variable, Unknown)]


class Statements:
    def __init__(self, facts: Sequence[Fact], ledger: Ledger) -> None:
        self.facts, self.ledger = facts, ledger
        self.averages = Averages(ledger)
        self.rest: list[Truth] = []  # what has not been solved for an average
        self.is_partly_read = False  # whether a fact says more than has been taken from it
        self.draws: list[Expr] = []  # of the model, that depend on real variables
        self._supports: list[Condition] = []
        self._regressions: dict[tuple[Expr, ...], Expr] = {}
        parts = [(part, fact) for fact in facts for part in operands(ops.AND, fact.claim)]
        for part, fact in sorted(parts, key=lambda pair: _turn(pair[0])):
            with located(fact.place if fact.place.line else None):
                self._read(part)
        for support in self._supports:
            self._add(self._consequences(support))

    def learn_demands(self, roots: Iterable[Expr]) -> None:
        """What the model's draws need of the real variables, as poisson(L) needs L > 0."""
        for node in filter(_is_drawn, walk(roots, lambda node: node.flags & STATED)):
            if any(not isinstance(variable, Unknown) for variable in stated_in([node])):
                self.draws.append(node)
                with suppress(InputError, UndefinedError):  # a question about it will say so
                    self.averages.integrand(*self.averages.without_terms([total(node)], []))

    @property
    def supports(self) -> list[Condition]:
        return list(dict.fromkeys([*self._supports, *self.averages.demands]))

    def _read(self, claim: Expr) -> None:
        if isinstance(claim, Independence):
            self.averages.independent.append(_blocks(claim))
            return
        if regression := _regression(claim):
            self.is_partly_read = True
            for consequence in self._by_the_tower_rule(*regression):
                self._read(consequence)
            return
        _require_untied(claim)
        if claim.flags & RANDOM:
            divisors: list[Truth] = []
            [event] = self.averages.without_terms([claim], divisors)
            truth = self.averages.certain(event)
            self._supports += conjuncts(truth)
            self._add([*divisors, truth is not False])
            return
        divisors = []
        truth = self.averages.value(claim, divisors)
        if self.reduced(every(divisors)) is False:
            raise InputError(
                "by the other statements, this divides by zero or has a condition of probability 0"
            )
        self._add([truth, *divisors])

    def _by_the_tower_rule(self, term: Measure, by: Sequence[Expr], value: Expr) -> Iterator[Expr]:
        """E(Y | X) = g(X) gives E(Y h(X)) = E(g(X) h(X)); with Var(Y | X), it gives E(Y^2) too."""
        if term.symbol == "E":
            self._regressions[term.target, *by] = value
            for factor in (constant(1), *by, value):
                yield Mean(term.target * factor) == Mean(value * factor)
        elif (mean := self._regressions.get((term.target, *by))) is not None:
            yield Mean(term.target**2) == Mean(value + mean**2)

    def _consequences(self, support: Condition) -> list[Truth]:
        """If X + Y = 10 is certain, then X + Y - 10 has the mean 0, alone and times any variable."""
        if not (isinstance(support, Sign) and support.relation == "="):
            return []
        gap, names = support.formula, coordinates_in([support.formula])
        if not is_polynomial(gap, names) or gap.top.total_degree() > 1:
            return []
        others = stated_in(fact.claim for fact in self.facts)
        reals = [symbol(c) for v in others for c in self.averages.coordinates(v) if c.is_real]
        return [compare(self.averages.mean(part), "=") for part in (gap, *(gap * x for x in reals))]

    def reduced(self, truth: Truth) -> Truth:
        return truth_at(truth, self.averages.solved)

    def _add(self, truths: Iterable[Truth]) -> None:
        self.rest += truths
        while True:
            whole = self.reduced(every(self.rest))
            self.rest = list(conjuncts(whole)) if whole is not False else [False]
            for claim in self.rest:
                if isinstance(claim, Sign) and (self._solve(claim) or self._squared(claim)):
                    break
            else:
                return

    def _solve(self, claim: Sign) -> bool:
        """Solve an equation for an average."""
        top = claim.formula.numerator if claim.relation == "=" else 0
        for unknown in sorted(averages_in([top]), key=_rank, reverse=True):
            terms = collect(top, [unknown]) if is_polynomial(top, [unknown]) else {}
            if max(terms, default=()) == (1,) and self._is_never_zero(terms[1,]):
                value = divide(-terms.get((0,), 0), terms[1,])
                self.averages.settle(unknown, value)
                self.rest += [compare(value, ">=")] if isinstance(unknown, Deviation) else []
                return True
        return False

    def _squared(self, claim: Sign) -> bool:
        """Turn sd(X) <= 2 into Var(X) <= 4."""
        for root in claim.formula.calls:
            if not (isinstance(root, Power) and root.is_radical and root.order == 2):
                continue
            terms = collect(claim.formula, [root])
            rate = terms.get((1,), 0)
            if averages_in(terms.values()) or symbols_of([rate]) or not averages_in([root.base]):
                continue
            size = divide(-terms.get((0,), 0), rate)
            relation = claim.relation if compare(rate, ">") else MIRRORED[claim.relation]
            squared = compare(root.base, relation, size * size)
            self.rest.remove(claim)
            if RELATIONS[relation](1, 0):
                self.rest.append(self.ledger.simplify(some([compare(size, "<"), squared])))
            else:
                self.rest += [compare(size, ">="), squared]
            return True
        return False

    def _is_never_zero(self, value: Number) -> bool:
        return not averages_in([value]) and self.ledger.domain.decide(compare(value, "!=")) is True

    def clusters(self, also: Sequence[Expr] = ()) -> list[Cluster]:
        solved = {a: v for a, v in self.averages.solved.items() if not isinstance(a, Deviation)}
        claims = [c for name in solved for c in conjuncts(compare(symbol(name), "=", solved[name]))]
        claims += (claim for claim in conjuncts(every(self.rest)) if variables_of(claim))
        groups = [{v} for v in (*stated_in(fact.claim for fact in self.facts), *also)]
        ties = map(variables_of, (*claims, *self.supports))
        for tied in filter(None, (*ties, set(also))):
            joined = tied.union(*(group for group in groups if group & tied))
            groups = [*(group for group in groups if not group & tied), joined]
        return [
            Cluster(
                _with_a_real(sorted(group, key=lambda variable: variable.key)),
                [claim for claim in claims if variables_of(claim) & group],
                [support for support in self.supports if variables_of(support) & group],
            )
            for group in groups
        ]

    def cluster(self, variables: Sequence[Expr]) -> Cluster:
        """All that bears on these variables."""
        return self.clusters(variables)[-1]

    def independence_in(self, variables: Iterable[Expr]) -> list[list[frozenset[Expr]]]:
        """What is said of their independence, leaving out all other variables."""
        among = frozenset(variables)
        groups = [[b & among for b in group if b & among] for group in self.averages.independent]
        groups += [[frozenset([v]), among - {v}] for v in among if is_lone_draw(v) and among - {v}]
        return [group for group in groups if len(group) > 1]


def _with_a_real(variables: list[Expr]) -> list[Expr]:
    """The moment problem has one real variable. Events alone get one that nothing is said of."""
    is_events = all(isinstance(variable, Unknown) for variable in variables)
    return [*variables, UNNAMED] if is_events else variables


def variables_of(truth: Truth) -> set[Expr]:
    formulas = list(formulas_in(truth))
    named = {coordinate.variable for coordinate in coordinates_in(formulas)}
    return named.union(*(average.variables for average in averages_in(formulas)))


def _regression(claim: Expr) -> tuple[Measure, Sequence[Expr], Expr] | None:
    """The parts of a claim such as E(Y | X) = 2*X."""
    if not (isinstance(claim, Apply) and claim.op is ops.EQUAL):
        return None
    for left, right in (claim.args, claim.args[::-1]):
        if isinstance(left, Regression) and isinstance(term := left.args[0], Measure):
            by = left.args[1:]
            is_plain = term.given is TRUE and term.symbol != "P" and all(map(is_stated, by))
            others = rewritten([right], dict.fromkeys(by, constant(symbol(Dummy("x")))))
            return (term, by, right) if is_plain and not others[0].flags & RANDOM else None
    return None


def _turn(claim: Expr) -> int:
    """Independence decides how averages are written; variances and inner terms are needed early."""
    if isinstance(claim, Independence):
        return 0
    if regression := _regression(claim):
        return 3 if regression[0].symbol == "E" else 4
    inner = (arg for node in walk([claim]) if isinstance(node, Term) for arg in node.args)
    is_nested = any(arg.flags & MEASURE for arg in inner) or claim.flags & RANDOM
    if is_nested:
        return 3
    return 2 if any(map(is_product_of_deviations, walk([claim]))) else 1


def _rank(average: Average) -> tuple[int, int]:
    return len(average.factors), average.sort_key[-1]


def _blocks(claim: Independence) -> list[frozenset[Expr]]:
    """A variable of the model is independent of the stated ones as it is, and is left out."""
    if claim.each or claim.given is not TRUE:
        raise OutOfReachError("beside stated moments, `independent` takes no condition")
    blocks = []
    for member in claim.members:
        parts = members(member) or [member]
        if not all(is_stated(part) or not stated_in([part]) for part in parts):
            raise OutOfReachError(
                f"beside stated moments, `independent` takes named variables, and not {member!r}"
            )
        blocks.append(frozenset(filter(is_stated, parts)))
    drawn = [set(filter(_is_drawn, walk([member]))) for member in claim.members]
    if sum(map(len, drawn)) > len(set().union(*drawn)):
        raise OutOfReachError("state the independence of a model's own variables on another line")
    return blocks


def _is_drawn(node: Expr) -> bool:
    is_name = isinstance(node, Draw) and node.is_definition
    return isinstance(node, Variable) and not is_name and not is_stated(node)


def _require_untied(claim: Expr) -> None:
    """A draw depends only on what its right side names, and no statement can add to that."""
    terms = [node for node in walk([claim]) if isinstance(node, Term) and node.flags & STATED]
    for root in (*terms, *([claim] if claim.flags & RANDOM else [])):
        named = list(walk([root], lambda node: not (_is_drawn(node) or is_stated(node))))
        draws = [node for node in named if _is_drawn(node) or is_lone_draw(node)]
        causes = set(walk(draws))
        strangers = [node for node in named if is_stated(node) and node not in causes]
        if draws and (strangers or len(list(filter(is_lone_draw, named))) > 1):
            raise OutOfReachError(
                f"{draws[0]!r} is drawn with `~`, so it is independent of what its right side does "
                "not name; to tie it to other variables, state its moments instead"
            )
