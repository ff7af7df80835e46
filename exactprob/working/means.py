"""Expected values: by linearity, by independence, and from a list of values."""

import math
from contextlib import suppress
from typing import Any, cast

from exactprob.algebra.formula import Dummy, Formula, Number, collect, symbol, symbols_of
from exactprob.algebra.ledger import Open
from exactprob.algebra.powers import pi
from exactprob.laws.continuous import Normal
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample
from exactprob.model.expression import (
    LAZY,
    RANDOM,
    STATED,
    TRUE,
    Const,
    Expr,
    apply,
    constant,
    operands,
)
from exactprob.model.laws import Law, equally_likely
from exactprob.model.measures import Measure, Regression
from exactprob.model.states import Kind
from exactprob.model.traversal import Function, rewritten, walk
from exactprob.model.variables import Draw, Table
from exactprob.results.working import (
    Equation,
    Listing,
    Step,
    calc,
    call,
    signed_sum,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    are_unrelated,
    both,
    case_of,
    definition_of,
    draws_in,
    is_settled_by,
    name,
    number_of,
    only,
    op_of,
    pins,
    require,
    spelled_out,
)
from exactprob.working.combinations import combination
from exactprob.working.known_laws import event_counted, known_law
from exactprob.working.positions import is_place, parts_of
from exactprob.working.problem import Goal, Problem, goals_in
from exactprob.working.wording import said, state_said

_MOST_VALUES = 20
_MOST_TERMS = 60
_MOST_STATES = 400
_MOST_NAMED = 4
_MOST_DERIVED = 6


def mean_name(value: Expr, given: Expr = TRUE) -> str:
    return Goal("E", value, given).name


def linearity(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    found = combination(problem, value)
    require(not found.is_bare and 0 < len(found.scales) <= _MOST_TERMS)
    shift = [(found.shift, None)] if found.shift != 0 else []
    terms = [
        (scale, part_of(part, TRUE if are_unrelated([part, given]) else given))
        for part, scale in found.scales.items()
    ]
    title, first = mean_name(value, given), terms[0][1]
    if len(terms) > 2 and not shift and len({(a, problem.peek(goal)) for a, goal in terms}) == 1:
        word = "indicators" if first.symbol == "P" else "terms"
        rule = f"linearity, for {len(terms)} {word} with the same mean"
        numbers, general = (
            times(len(terms), terms[0][0], p) for p in (problem.use(first), first.name)
        )
        return [Equation(rule, title, numbers, general)]
    require(len(terms) <= _MOST_VALUES)
    numbers = signed_sum([*((scale, problem.use(goal)) for scale, goal in terms), *shift])
    names = signed_sum([*((scale, goal.name) for scale, goal in terms), *shift])
    general = names if len(terms) <= _MOST_NAMED else None
    rule = "linearity of expectation"
    if any(goal.given is not given for _, goal in terms):
        rule += ", and independence of the condition"
    return [Equation(rule, title, numbers, general)]


def of_indicator(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    event = event_counted(definition_of(value))
    require(event is not None)
    assert event is not None
    rule = "an indicator's mean is its probability"
    return [
        Equation(rule, mean_name(value, given), problem.chance(event, given), name(event, given))
    ]


def of_product(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    node = definition_of(value)
    parts = operands(ops.MULTIPLY, node)
    if op_of(node) is ops.POWER and not node.args[1].flags & RANDOM:
        factors = operands(ops.MULTIPLY, definition_of(node.args[0]))
        parts = [factor ** node.args[1] for factor in factors]
    require(given is TRUE and len(parts) > 1 and all(part.flags & RANDOM for part in parts))
    require(are_unrelated(parts))
    numbers, general = calc("*", *map(problem.mean, parts)), calc("*", *map(mean_name, parts))
    return [Equation("independence", mean_name(value), numbers, general)]


def of_square(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """From the variance, where that is the better known."""
    require(op_of(value) is ops.POWER and value.args[1] is constant(2))
    base = value.args[0]
    parts = list(combination(problem, base).scales)
    if not base.flags & STATED and not (len(parts) > 1 and are_unrelated(parts)):
        law = known_law(problem, base, given)
        require(law.variance and not (isinstance(base, Table) and law.mass is None))
    return by_variance(problem, value, given)


def by_variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    base = value.args[0]
    numbers = calc("+", problem.variance(base, given), calc("^", problem.mean(base, given), 2))
    general = calc("+", Goal("Var", base, given).name, calc("^", mean_name(base, given), 2))
    return [
        Equation("the variance plus the squared mean", mean_name(value, given), numbers, general)
    ]


def of_one_variable(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A function of one finite quantity, at each of that quantity's values."""
    formula = value if op_of(value) else definition_of(value)
    if op_of(formula) is not ops.POWER or formula.args[1].flags & RANDOM:
        shown, pairs = _function_of_one(problem, value, given)
    else:  # the table of its base serves for every power
        shown, pairs = _base_of_a_power(problem, formula.args[0], given)
        pairs = [(calc("^", base, number_of(formula.args[1])), p) for base, p in pairs]
    numbers = calc("+", *(calc("*", *pair) for pair in pairs))
    return [*shown, Equation("each value times its probability", mean_name(value, given), numbers)]


_Weighted = tuple[list[Step], list[tuple[Any, Number]]]  # a table, and each value with its chance


def _function_of_one(problem: Problem, value: Expr, given: Expr) -> _Weighted:
    formula = value if op_of(value) else definition_of(value)
    moments = {goal.term: constant(problem.use(goal)) for goal in goals_in(formula)}
    [formula] = rewritten([formula], moments)
    sources = [n for n in walk([formula], op_of) if n.flags & RANDOM and n is not formula]
    sources = [n for n in sources if op_of(n) in (None, bags.SUM) or is_place(n)]
    source = only([n for n in sources if n.kind is not Kind.TUPLE][:1])
    try:
        chances = problem.outcomes([source], given, _MOST_VALUES)
    except UnsuitedError:
        return _capped(problem, value, formula, source, given)
    values = [number_of(rewritten([formula], {source: constant(state)})[0]) for state in chances]
    table = _table(problem, source, chances, given)
    rows = [[row[0], v, *row[1:]] for row, v in zip(table.rows, values, strict=True)]
    header = [table.header[0], said(value), *table.header[1:]]
    steps = [*_source(problem, source, given), Listing(header, rows)]
    return steps, list(zip(values, chances.values(), strict=True))


def _capped(problem: Problem, value: Expr, formula: Expr, count: Expr, given: Expr) -> _Weighted:
    """A function of a count that stops changing, such as the sales from a small stock."""
    law = known_law(problem, count, given)
    low, mass = law.ends[0], law.mass
    if mass is None or not isinstance(low, int):
        raise UnsuitedError("this is no count")
    each = [
        number_of(rewritten([formula], {count: constant(low + j)})[0]) for j in range(_MOST_VALUES)
    ]
    cap = max((j for j in range(1, _MOST_VALUES) if each[j] != each[j - 1]), default=0)
    require(0 < cap <= _MOST_DERIVED)
    require(problem.peek(Goal("P", both(count >= low + cap, value != each[cap]), given)) == 0)
    rows = [[low + j, each[j], mass(low + j), worked_out(mass(low + j))] for j in range(cap)]
    rest = calc("-", 1, calc("+", *(row[-1] for row in rows)))
    rows.append([f"{low + cap} or more", each[cap], rest, worked_out(rest)])
    table = Listing([said(count), said(value), "formula", "probability"], rows)
    return [*law.stated(count, given), table], [(row[1], row[-1]) for row in rows]


def _base_of_a_power(problem: Problem, base: Expr, given: Expr) -> _Weighted:
    with suppress(UnsuitedError):
        return _function_of_one(problem, base, given)
    require(is_listable(base, given))
    chances = problem.outcomes([base], given, _MOST_VALUES)
    steps = [] if _is_typed(base, given) else _listed(problem, base, chances, given)
    return steps, list(chances.items())


def _is_typed(value: Expr, given: Expr) -> bool:
    """Whether the model lists its probabilities."""
    is_drawn = is_place(value) or (isinstance(value, Table) and not value.derived)
    return (
        is_drawn
        and is_settled_by(value, given)
        and pins(given).keys() >= draws_in(value) - {value, *value.args[:1]}
    )


def _listed(problem: Problem, value: Expr, chances: dict[Any, Number], given: Expr) -> list[Step]:
    table = _table(problem, value, chances, given)
    bar = "" if given is TRUE else f", given {said(given)}"
    intro = _source(problem, value, given) or [f"The distribution of {said(value)}{bar}:"]
    return [*intro, table]


def _source(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    with suppress(UnsuitedError):
        if (law := known_law(problem, value, given)).mass is not None:
            return law.stated(value, given)
    return []


def _of_extreme(problem: Problem, value: Expr, states: list[Any]) -> dict[str, list[Any]]:
    """The largest of independent values is m when all are at most m, but not all are below it."""
    node = definition_of(value)
    require(op_of(node) in (ops.MAXIMUM, ops.MINIMUM) and are_unrelated(node.args))
    require(len(node.args) <= _MOST_DERIVED and all(part.flags & RANDOM for part in node.args))
    side, letter = "<" if op_of(node) is ops.MAXIMUM else ">", problem.letter("mkj", value)

    def all_are(relation: str, state: Any) -> Any:
        events = (apply(ops.COMPARISONS[relation], part, constant(state)) for part in node.args)
        return calc("*", *(problem.peek(Goal("P", event)) for event in events))

    header = f"P(all {side}= {letter}) - P(all {side} {letter}), at {letter} = {said(value)}"
    return {header: [calc("-", all_are(f"{side}=", s), all_are(side, s)) for s in states]}


def _table(problem: Problem, value: Expr, chances: dict[Any, Number], given: Expr) -> Listing:
    """Its distribution, with where each probability comes from if that is short."""
    states = [s if value.kind is Kind.NUMBER else state_said(s) for s in chances]
    columns: dict[str, list[Any]] = {said(value): states}
    with suppress(UnsuitedError):
        if (mass := known_law(problem, value, given).mass) is not None:
            columns["formula"] = list(map(mass, chances))
    if len(columns) == 1 and given is TRUE and not isinstance(definition_of(value), Regression):
        with suppress(UnsuitedError):
            columns["sum of the joint entries"] = _margins(problem, value, list(chances))
    if len(columns) == 1 and given is TRUE:
        with suppress(UnsuitedError):
            columns |= _of_extreme(problem, value, list(chances))
    if len(columns) == 1 and not is_settled_by(value, given):
        draws = draws_in(value, given)
        if (
            len(chances) <= _MOST_NAMED
            and not any(map(_is_joint, draws))
            and not _outcome_count(value)
        ):
            problem.asked += (Goal("P", both(case_of(value, s), given)) for s in chances)
        whole = problem.chance(given)
        each = said(value).lower() if len(said(value)) == 1 else "value"
        header = f"P({said(value)} = {each} and {said(given)}) / {name(given)}"
        columns[header] = [calc("/", chance * whole, whole) for chance in chances.values()]
    if len(columns) == 1 and isinstance(node := definition_of(value), Regression):
        term, by = node.args[0], only(node.args[1:])
        problem.asked += (
            Goal(cast(Measure, term).symbol, term.args[0], case) for case in problem.cases(by)
        )
    total = _outcome_count(value) if given is TRUE else None
    if len(columns) == 1 and total is not None and total > len(chances):
        columns[f"outcomes, of {total}"] = [chance * total for chance in chances.values()]
    elif len(columns) == 1 and len(chances) <= _MOST_DERIVED and len(draws_in(value)) > 1:
        problem.asked += (Goal("P", case_of(value, state), given) for state in chances)
    return Listing(
        [*columns, "probability"], list(zip(*columns.values(), chances.values(), strict=True))
    )


def _is_joint(draw: Expr) -> bool:
    """Whether it is a joint table or a joint mass function."""
    return isinstance(draw, Table | Draw) and draw.kind is Kind.TUPLE


def _margins(problem: Problem, value: Expr, states: list[Any]) -> list[Any]:
    """For each state, the entries of a joint table that give it."""
    draw = only(draws_in(value))
    require(_is_joint(draw) and draw is not value)
    worlds = problem.outcomes([draw, value], TRUE, _MOST_VALUES)
    require(len(worlds) > len(states))
    return [calc("+", *(p for key, p in worlds.items() if key[1] == state)) for state in states]


def _outcome_count(value: Expr) -> int | None:
    """How many equally likely outcomes its draws have."""
    total = 1
    for draw in draws_in(value):
        if isinstance(draw, Table) and not draw.args and len(set(draw.row(()))) == 1:
            total *= len(draw.states)
        elif (
            isinstance(draw, Sample)
            and not is_place(value)
            and all(isinstance(a, Const) for a in draw.args)
        ):
            size, source = map(number_of, draw.args)
            sides = equally_likely(source) if isinstance(source, Law) else None
            if not (isinstance(sides, int) and isinstance(size, int)):
                return None
            total *= sides**size
        else:
            return None
    return total


def weighted(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(is_listable(value, given))
    chances = problem.outcomes([value], given, _MOST_VALUES)
    numbers = calc("+", *(calc("*", x, p) for x, p in chances.items()))
    last = Equation("each value times its probability", mean_name(value, given), numbers)
    return [last] if _is_typed(value, given) else [*_listed(problem, value, chances, given), last]


def is_listable(value: Expr, given: Expr) -> bool:
    """Not if its distribution could be long to find, since it would then be long to print."""
    sizes = (draw.args[0] for draw in draws_in(value, given) if isinstance(draw, Sample))
    is_small = all(
        isinstance(n, Const) and isinstance(n.value, int) and n.value <= _MOST_TERMS for n in sizes
    )
    endless = [
        d for d in draws_in(value) if isinstance(d, Draw) and d.flags & LAZY and not d.states
    ]
    is_small = is_small and not (isinstance(value, Table) and len(value.states) > _MOST_STATES)
    return is_place(value) or (is_small and (len(endless) < 2 or given is not TRUE))


def joint_table(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A function of a few small variables, at each of their joint values."""
    with suppress(UnsuitedError):
        return _product_of_entries(problem, value, given)
    sources = parts_of(spelled_out(value))
    require(1 < len(sources) <= _MOST_NAMED and all(source.states for source in sources))
    require(math.prod(len(source.states or ()) for source in sources) <= _MOST_VALUES)
    worlds = problem.outcomes([*sources, value], given, 2 * _MOST_DERIVED)
    rows = [[*map(state_said, key[:-1]), key[-1], p] for key, p in worlds.items()]
    numbers = calc("+", *(calc("*", row[-2], row[-1]) for row in rows if row[-2] != 0))
    return [
        Listing([*map(said, sources), said(value), "probability"], rows),
        Equation("each value times its probability", mean_name(value, given), numbers),
    ]


def _product_of_entries(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """E(X*Y), straight from a joint table that was typed."""
    factors, draw = operands(ops.MULTIPLY, definition_of(value)), only(draws_in(value))
    require(given is TRUE and _is_joint(draw) and len(factors) > 1)
    worlds = problem.outcomes([draw, *factors], TRUE, _MOST_VALUES)
    terms = [calc("*", *key[1:], p) for key, p in worlds.items() if 0 not in key[1:]]
    rule = "each product times its entry in the joint table"
    if len(terms) < len(worlds):
        rule += ", leaving out the products that are 0"
    return [Equation(rule, mean_name(value), calc("+", *terms))]


def part_of(value: Expr, given: Expr = TRUE) -> Goal:
    """Its mean, which for an indicator is a probability."""
    event = event_counted(value)
    return Goal("E", value, given) if event is None else Goal("P", event, given)


def expanded(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A polynomial in variables that have no short list of values, term by term."""
    function = Function(value if op_of(value) else definition_of(value))
    require(
        all(
            v.flags & (LAZY | STATED) and v.flags & RANDOM and v.kind is Kind.NUMBER
            for v in function.inputs
        )
    )
    require(
        all(
            step.op in (ops.ADD, ops.MULTIPLY, ops.NEGATE, ops.POWER, ops.DIVIDE)
            for step in function.steps
        )
    )
    names = [Dummy(said(variable)) for variable in function.inputs]
    formula = function(map(symbol, names), Open())
    require(isinstance(formula, Formula) and formula.is_plain)
    require(symbols_of([formula.denominator]).isdisjoint(names))
    terms: list[tuple[Number, Goal | None]] = []
    for powers, scale in sorted(collect(formula, names).items(), reverse=True):
        factors = [v if k == 1 else v**k for v, k in zip(function.inputs, powers, strict=True) if k]
        terms.append(
            (scale, Goal("E", math.prod(factors[1:], start=factors[0]), given) if factors else None)
        )
    require(1 < len(terms) <= _MOST_DERIVED)
    numbers = signed_sum([(scale, goal and problem.use(goal)) for scale, goal in terms])
    general = signed_sum([(scale, goal and goal.name) for scale, goal in terms])
    return [
        Equation("multiplying out, and by linearity", mean_name(value, given), numbers, general)
    ]


def of_stated_product(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(value.flags & STATED)
    return by_covariance(problem, value, given)


def by_covariance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    require(op_of(value) is ops.MULTIPLY and len(value.args) == 2)
    goals = [
        Goal("cov", value.args[0], given, value.args[1]),
        *(Goal("E", v, given) for v in value.args),
    ]
    numbers, general = (
        calc("+", c, calc("*", x, y))
        for c, x, y in (list(map(problem.use, goals)), [g.name for g in goals])
    )
    return [
        Equation(
            "the covariance plus the product of the means",
            mean_name(value, given),
            numbers,
            general,
        )
    ]


def distribution(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """A table of the values, if it can say where each probability comes from."""
    chances = problem.outcomes([value], given, 2 * _MOST_VALUES)
    table = _table(problem, value, chances, given)
    require(len(table.header) > 2 or isinstance(definition_of(value), Regression))
    return [*_source(problem, value, given), table]


def larger_of_normals(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The larger or smaller of two joint normals with one mean."""
    node = definition_of(value)
    require(given is TRUE and op_of(node) in (ops.MAXIMUM, ops.MINIMUM) and len(node.args) == 2)
    x, y = node.args
    require(node.flags & LAZY and x.flags & y.flags & RANDOM)
    law = known_law(problem, x - y, TRUE)
    if not isinstance(law.family, Normal) or law.family.mean != 0:
        raise UnsuitedError("their difference is no centred normal")
    gap = call("sqrt", calc("/", calc("*", 2, law.family.var), pi()))
    sign = "+" if op_of(node) is ops.MAXIMUM else "-"
    distance = Equation(
        "a centred normal's mean size is sqrt(2 × σ^2/pi)", mean_name(abs(x - y)), gap
    )
    return [
        *law.stated(x - y, TRUE),
        distance,
        Equation(
            "it is half their distance from their midpoint",
            mean_name(value),
            calc(sign, problem.mean(x), calc("/", gap, 2)),
        ),
    ]
