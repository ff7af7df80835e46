"""The value of an expression over stated moments, or else its range.

A range comes from the moment problem if the expression is about one real variable, and from the
covariance matrix if it is a formula in means and covariances. An event about a sum or another
combination is bounded through that combination's own mean and variance.
"""

from collections.abc import Iterator
from contextlib import suppress

from exactprob.algebra.conditions import Sign, Truth, compare, conjuncts, every
from exactprob.algebra.formula import Number, symbol, symbols_of
from exactprob.algebra.pieces import in_pieces
from exactprob.algebra.solutions import Range
from exactprob.beliefs.bounds import POSITIVE
from exactprob.errors import OutOfReachError, Place, UndefinedError
from exactprob.model import collections as bags, operations as ops
from exactprob.model.expression import RANDOM, STATED, Apply, Const, Expr, constant, plain_state
from exactprob.model.knowledge import Fact
from exactprob.model.loops import Loop
from exactprob.model.measures import Mean, Measure, Term, Variance
from exactprob.model.quantities import Quantity
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw, Variable
from exactprob.moments.covariances import Covariances
from exactprob.moments.drawn import plain_value
from exactprob.moments.marginal import Marginal
from exactprob.moments.stated_moments import Statements, variables_of
from exactprob.moments.unknown_means import Coordinate, averages_in, is_stated, stated_in
from exactprob.moments.witnesses import Bounded, meets

_UNDEFINED = "by the statements, this divides by zero or has a condition of probability 0"


def bounds(expression: Expr, statements: Statements) -> Bounded:
    try:
        value, defined = formula(expression, statements)
        if not averages_in([value]):
            return _settled(value, defined, statements)
        found = _of_formula(value, defined, statements)
    except OutOfReachError:
        if (through := _through_one_value(expression, statements)) is None:
            raise
        found = through
    return found._replace(is_tight=False) if statements.is_partly_read else found


def _settled(value: Number, defined: Truth, statements: Statements) -> Bounded:
    """A condition that cancels out of the value must still be able to happen."""
    for need in conjuncts(defined):
        if isinstance(need, Sign) and need.relation == ">":
            inside = symbols_of(average.of for average in averages_in([need.formula]))
            if not all(isinstance(name, Coordinate) for name in inside):
                statements.ledger.note(POSITIVE)  # its bounds would turn on a symbol
                continue
            try:
                most = _of_formula(need.formula, True, statements).span.high
            except OutOfReachError:
                continue
            is_possible = most is None or compare(most, ">")
            if is_possible is False:
                raise UndefinedError(_UNDEFINED)
            statements.ledger.suppose(is_possible)
    return Bounded(Range(value, value), {}, True)


def formula(expression: Expr, statements: Statements) -> tuple[Number, Truth]:
    """The expression in the averages that are left free, and what it needs of those."""
    divisors: list[Truth] = []
    try:
        value = statements.averages.value(expression, divisors)
        defined = statements.reduced(every(divisors))
        value = statements.averages.reduced(value)
    except ZeroDivisionError:
        defined = False
    if defined is False:
        raise UndefinedError(_UNDEFINED)
    ledger = statements.ledger
    ledger.suppose(every(c for c in conjuncts(defined) if not variables_of(c)))
    return in_pieces(value, ledger.domain), every(c for c in conjuncts(defined) if variables_of(c))


def _of_formula(value: Number, defined: Truth, statements: Statements) -> Bounded:
    named = variables_of(every([compare(value, "="), defined]))
    cluster = statements.cluster(sorted(named, key=lambda variable: variable.key))
    second = Covariances(statements, cluster)
    is_low_order = all(average.is_low_order for average in averages_in([value]))
    reals = [variable for variable in cluster.reals if variable in named] or cluster.reals[:1]
    if len(reals) == 1 and not (is_low_order and second.is_all()):
        chances = [
            c.formula for c in conjuncts(defined) if isinstance(c, Sign) and c.relation == ">"
        ]
        marginal = Marginal(statements, cluster, reals[0])
        marginal.is_whole_story |= _extends(second, reals[0])
        is_ratio = len(conjuncts(defined)) == len(chances) <= 1
        if is_ratio and (found := marginal.bounds(value, chances[0] if chances else 1)):
            is_borne_out = len(found.witnesses) == 2 and all(
                meets(witness, statements, cluster) for witness in found.witnesses.values()
            )
            is_tight = found.is_tight or is_borne_out
            return found._replace(is_tight=is_tight)
    if is_low_order:
        return second.bounds(value, defined)
    raise OutOfReachError(
        "the statements leave this open, and no way is known to its range; ranges are for means and "
        "covariances, and for polynomials, comparisons, abs, max and min of one variable or one sum"
    )


def _extends(second: Covariances, value: Expr) -> bool:
    """Whether each law with a value's mean and variance is part of a joint one that fits.

    It is: let each variable be its regression on that value, plus independent noise.
    """
    statements = second.statements
    integrand = statements.averages.integrand(value)
    spread = statements.averages.covariance(integrand, integrand)
    moments = map(statements.averages.reduced, (statements.averages.mean(integrand), spread))
    return (
        second.is_all(spread)
        and not statements.independence_in(second.cluster.variables)
        and not averages_in(moments)
    )


def _through_one_value(expression: Expr, statements: Statements) -> Bounded | None:
    """The range by what is known of the one value that the expression's terms are about."""
    terms = [n for n in walk([expression], lambda n: not isinstance(n, Term)) if n.flags & STATED]
    plain: dict[Expr, Expr] = {}
    for term in (node for node in terms if isinstance(node, Term)):
        if not isinstance(term, Measure):
            return None
        parts = statements.averages.without_terms(term.args, [])
        plain[term] = Measure(term.symbol, *map(_with_one_side, parts))
    subject = _one_value([arg for term in plain.values() for arg in term.args])
    if subject is None or is_stated(subject):
        return None
    stand_in = Quantity(repr(subject))
    claims = list(_known_of(subject, stand_in, statements))
    facts = [Fact(claim, Place("", 0), "") for claim in claims]
    [asked] = rewritten(rewritten([expression], plain), {subject: stand_in})
    inner = Statements(facts, statements.ledger)
    value, defined = formula(asked, inner)
    if not averages_in([value]):
        return _settled(value, defined, inner)
    found = _of_formula(value, defined, inner)
    leaves = [node for node in walk([subject], lambda n: not is_stated(n)) if _is_source(node)]
    is_tight = found.is_tight and all(map(is_stated, leaves))
    if is_tight:
        is_tight = _extends(Covariances(statements, statements.cluster(leaves)), subject)
    return found._replace(is_tight=is_tight)


def _is_source(node: Expr) -> bool:
    return isinstance(node, Variable) and not (isinstance(node, Draw) and node.is_definition)


def _with_one_side(root: Expr) -> Expr:
    """X > Y as X - Y > 0."""
    changed: dict[Expr, Expr] = {}
    for node in walk([root], lambda node: isinstance(node, Apply)):
        is_between = all(arg.flags & RANDOM and arg.kind is Kind.NUMBER for arg in node.args)
        if isinstance(node, Apply) and node.op in ops.COMPARISONS.values() and is_between:
            changed[node] = Apply(node.op, (node.args[0] - node.args[1], constant(0)))
    return rewritten([root], changed)[0]


def _one_value(roots: list[Expr]) -> Expr | None:
    """The innermost number through which all that is random reaches the roots."""
    for node in walk(roots, lambda node: not _is_source(node)):
        if node.kind is Kind.NUMBER and node.flags & RANDOM:
            others = walk(roots, lambda other: not _is_source(other), operands={node: ()})
            if not any(other is not node and _is_source(other) for other in others):
                return node
    return None


def _known_of(subject: Expr, stand_in: Expr, statements: Statements) -> Iterator[Expr]:
    """Its mean, its variance and its sign, as far as they are known."""
    for term in (Mean, Variance):
        try:
            value, defined = formula(term(subject), statements)
            span = _of_formula(value, defined, statements).span if averages_in([value]) else None
        except OutOfReachError:
            if term is Mean:
                raise
            continue
        if span is None:
            yield term(stand_in) == constant(value)
        elif term is Mean or span.high is not None:
            yield from [] if span.low is None else [term(stand_in) >= constant(span.low)]
            yield from [] if span.high is None else [term(stand_in) <= constant(span.high)]
    low, high = _ends(subject, statements)
    yield from [] if low is None else [stand_in >= constant(low)]
    yield from [] if high is None else [stand_in <= constant(high)]


def _ends(value: Expr, statements: Statements) -> tuple[Number | None, Number | None]:
    """Bounds on its values, from the supports of its variables."""
    with suppress(OutOfReachError):
        reals = {
            v: constant(symbol(statements.averages.coordinates(v)[0]))
            for v in stated_in([value])
            if v.states is None
        }
        written = plain_value(rewritten([value], reals)[0], statements.ledger)
        span = statements.ledger.domain.narrowed(*statements.supports).span(written)
        return span.low, span.high
    return (0 if _is_never_negative(value, statements) else None), None


def _is_never_negative(value: Expr, statements: Statements) -> bool:
    node = bags.unnamed(value)
    if not node.flags & RANDOM:
        return (
            statements.ledger.domain.decide(compare(plain_value(node, statements.ledger), ">="))
            is True
        )
    if isinstance(node, Loop):
        return _is_never_negative(node.body, statements)
    if not isinstance(node, Apply):
        return False
    if node.op is bags.EACH:
        return _is_never_negative(plain_state(node.args[1]).body, statements)
    if node.op is ops.POWER and isinstance(node.args[1], Const):
        return type(node.args[1].value) is int and node.args[1].value % 2 == 0
    if node.op in (ops.ADD, ops.MULTIPLY, ops.DIVIDE, bags.SUM):
        return all(_is_never_negative(arg, statements) for arg in node.args)
    return node.op is ops.ABSOLUTE
