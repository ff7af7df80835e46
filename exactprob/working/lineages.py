"""Branching processes, through the generating function of the number of children."""

from typing import Any

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number, divide, factorised, symbols_of
from exactprob.algebra.summands import coefficients, line, substitute
from exactprob.laws.discrete import Poisson
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.expression import TRUE, Expr, constant
from exactprob.model.processes import Chain, Comes, JumpChain, StateAt, Stop
from exactprob.model.sampling import item
from exactprob.model.traversal import rewritten
from exactprob.model.variables import variable
from exactprob.results.working import (
    Calc,
    Equation,
    LinearSystem,
    Step,
    calc,
    call,
    joined,
    raised,
    say,
    times,
    worked_out,
)
from exactprob.working.anatomy import (
    UnsuitedError,
    definition_of,
    is_defined,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import summed
from exactprob.working.courses import by_stopping_times, from_goals, moves_of
from exactprob.working.known_laws import member_of
from exactprob.working.law_formulas import family_of
from exactprob.working.problem import Goal, Problem

_MOST_GENERATIONS = 6
_FAR = 10**6  # a size beyond any that a model is likely to treat apart


def _offspring(process: Expr) -> Expr:
    require(isinstance(process, Chain))
    _, now, step = process.args
    if (litter := summed(step)) is None:
        raise UnsuitedError("this is no branching process")
    sample, member = member_of(litter)
    require(sample.args[0] is now)
    law = sample.args[1].args[0] if op_of(sample.args[1]) is laws.ANEW else sample.args[1]
    if member is item(sample, 1):
        return variable(law, "children")
    return variable(rewritten([member], {item(sample, 1): variable(law, "draw")})[0], "children")


def _generating(problem: Problem, children: Expr, s: Formula, at: Any) -> Any:
    """The generating function at a number or a name. `s` is a free letter."""
    if children.states:
        chances = problem.outcomes([children], TRUE, 12)
        return calc("+", *(times(p, raised(at, k)) if k else p for k, p in chances.items()))
    if not is_defined(children) and isinstance(family := family_of(children.args[0]), Poisson):
        return call("exp", times(family.mean, calc("-", at, 1)))
    if isinstance(at, str):
        return _generating(problem, children, s, s)
    inside = problem.assuming(compare(s, ">", 0), compare(s, "<", 1))
    return substitute(inside.value(Goal("E", constant(s) ** children).term), {only(s.symbols): at})


def _rates(problem: Problem, process: Expr) -> tuple[Number, Number]:
    """Each individual's rates of splitting and of dying."""
    require(isinstance(process, JumpChain))
    moves = moves_of(problem, process)
    birth, death = moves(1).get(2, 0), moves(1).get(0, 0)
    for k in (0, 1, 2, 3, _FAR):
        wanted = {k + 1: k * birth, k - 1: k * death}
        require(moves(k) == {state: rate for state, rate in wanted.items() if rate != 0})
    return birth, death


def extinction(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    require(given is TRUE and isinstance(event, Comes))
    process, test, _ = event.args[1].args
    require(test is (process == 0))
    s, founders = problem.letter("qsu", target), number_of(process.args[0])
    q = str(s)
    if isinstance(process, JumpChain):
        birth, death = _rates(problem, process)
        splits, dies = calc("/", birth, birth + death), calc("/", death, birth + death)
        after, formula = (calc("+", dies, calc("*", splits, calc("^", x, 2))) for x in (q, s))
        why = "It dies before it splits, or else both halves must die out:"
    else:
        after, formula = (_generating(problem, _offspring(process), s, x) for x in (q, s))
        why = f"If it has k children, their k lines must all die out, which has probability {q}^k. So:"
    alone = process.rebuilt((constant(1), *process.args[1:]), {})
    line = target if founders == 1 else rewritten([event], {process: alone})[0]
    root = problem.peek(Goal("P", line))
    steps: list[Step] = [
        f"Let {q} be the probability that the line of one individual dies out. {why}",
        LinearSystem([(q, after)], {q: root}, ()),
    ]
    steps += _roots(s, worked_out(formula))
    least = "the probability of dying out is the least root that is not negative"
    if founders == 1:
        return [*steps, Equation(least, name(target), root, q)]
    return [
        *steps,
        Equation(least, q, root),
        Equation(
            "the founders' lines are independent",
            name(target),
            calc("^", root, founders),
            calc("^", q, founders),
        ),
    ]


def _roots(s: Formula, generating: Number) -> list[Step]:
    """The equation with its factor s - 1 taken out, if it is a rational one."""
    gap, letter = generating - s, only(s.symbols)
    if not isinstance(gap, Formula) or not gap.is_plain:
        return []
    factors = [(f, k) for f, k in factorised(gap.numerator)[1] if letter in f.symbols]
    product = calc("*", *(raised(factor, k) for factor, k in factors))
    lines = [line(factor, letter) for factor, _ in factors]
    roots = joined(([divide(-found[1], found[0])] for found in lines if found), " and ")
    which = (
        []
        if None in lines
        else [", whose roots are " if lines[1:] else ", whose only root is ", *roots]
    )
    return [say("One root is always 1, so this factorises as ", product, " = 0", *which, ".")]


def alive(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    event = spelled_out(target)
    require(given is TRUE and len(event.args) == 2 and isinstance(read := event.args[0], StateAt))
    require(event is (read > 0) or event is (read >= 1) or event is (read != 0))
    _offspring(read.args[0])
    return [
        from_goals(problem, "the complement", name(target), [(1, None), (-1, Goal("P", read == 0))])
    ]


def dying_out(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """When the family dies out, from the chances that generations are empty."""
    stop, terms = by_stopping_times(spelled_out(target))
    process = stop.args[0]
    require(given is TRUE and stop.args[1] is (process == 0))
    _offspring(process)
    goals = [
        (a, None if t is None else Goal("P", StateAt(process, constant(t)) == 0))
        for a, t in terms
        if t != 0
    ]
    rule = "the family has died out by some time just when that generation is empty"
    return [from_goals(problem, rule, name(target), goals)]


def gone_by(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The chance that a generation is empty."""
    event = spelled_out(target)
    require(given is TRUE and op_of(event) is ops.EQUAL and event.args[1] is constant(0))
    require(isinstance(event.args[0], StateAt))
    process, time = event.args[0].args
    children, n, s = _offspring(process), number_of(time), problem.letter("suz", target)
    founders = number_of(process.args[0])
    steps: list[Step] = [
        say(
            f"The number of children has the generating function G({s}) = ",
            _generating(problem, children, s, s),
            ".",
        ),
        say(
            "Let q(j) be the probability that generation j of one line is empty. The line of each "
            "child must be empty one generation sooner, so q(j + 1) = G(q(j)), with q(0) = 0."
        ),
    ]
    if isinstance(n, Formula):
        value = problem.peek(Goal("P", target))
        require(founders == 1 and n.symbols <= symbols_of([value]))
        letter = only(n.symbols)
        require(str(n) == str(letter) and substitute(value, {letter: 0}) == 0)
        later = f"q({n} + 1)"
        solution = {later: substitute(value, {letter: n + 1})}
        return [
            *steps,
            say(
                f"By induction q({n}) = ",
                value,
                f", since that is 0 at {n} = 0, and G of it is the next:",
            ),
            LinearSystem([(later, _generating(problem, children, s, value))], solution, ()),
            Equation("", name(target), value, f"q({n})"),
        ]
    require(0 < n <= _MOST_GENERATIONS)
    last: Number = 0
    for j in range(1, n + 1):
        numbers = _generating(problem, children, s, last)
        steps.append(Equation("", f"q({j})", numbers, f"G(q({j - 1}))"))
        last = worked_out(numbers)
    rule = "so" if founders == 1 else "the founders' lines are independent"
    return [
        *steps,
        Equation(rule, name(target), raised(last, founders), raised(f"q({n})", founders)),
    ]


def of_a_size(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The chance of one size of a generation, as a coefficient of its generating function."""
    event = spelled_out(target)
    require(given is TRUE and op_of(event) is ops.EQUAL and isinstance(event.args[0], StateAt))
    (process, time), k = event.args[0].args, number_of(event.args[1])
    children, n, s = _offspring(process), number_of(time), problem.letter("suz", target)
    require(children.states and process.args[0] is constant(1) and n == 2 and type(k) is int)
    once = _generating(problem, children, s, s)
    twice = _generating(problem, children, s, Calc("G", (s,)))
    found = coefficients(
        worked_out(_generating(problem, children, s, worked_out(once))), only(s.symbols)
    )
    require(found and 0 <= k < len(found))
    expanded = calc(
        "+", *(times(c, raised(s, j)) if j else c for j, c in enumerate(found or ()) if c != 0)
    )
    return [
        say(f"The number of children has the generating function G({s}) = ", once, "."),
        say(f"That of generation 2 is G(G({s})) = ", twice, "."),
        say("Multiplied out, it is ", expanded, "."),
        Equation(f"the coefficient of {s}^{k}", name(target), (found or [])[k]),
    ]


def generation(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    read = definition_of(value)
    require(given is TRUE and isinstance(read, StateAt))
    process, time = read.args
    if isinstance(process, JumpChain):
        birth, death = _rates(problem, process)
        growth = call("exp", calc("*", calc("-", birth, death), number_of(time)))
        rule = "each individual splits at rate b and dies at rate d, so the mean m obeys m' = (b - d) × m"
    else:
        growth = calc("^", problem.mean(_offspring(process)), number_of(time))
        rule = "each generation multiplies the mean by the mean number of children"
    return [Equation(rule, Goal("E", value).name, times(number_of(process.args[0]), growth))]


def spread(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    read = definition_of(value)
    require(given is TRUE and isinstance(read, StateAt))
    process, time = read.args
    children, n = _offspring(process), number_of(time)
    m, v = problem.mean(children), problem.variance(children)
    series = calc("/", calc("-", 1, calc("^", m, n)), calc("-", 1, m))
    numbers = calc("*", n, v) if m == 1 else calc("*", v, calc("^", m, n - 1), series)
    return [
        "With m and v the mean and variance of the number of children, and Z(j) the size of generation j, "
        "total variance gives Var(Z(j + 1)) = v × E(Z(j)) + m^2 × Var(Z(j)).",
        Equation(
            "adding this up from Var(Z(0)) = 0",
            Goal("Var", value).name,
            times(number_of(process.args[0]), numbers),
        ),
    ]


def progeny(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    """The mean of all the generations together."""
    path = summed(value)
    if path is None or op_of(path) is not bags.SLICE or given is not TRUE:
        raise UnsuitedError("this is no sum along a path")
    process, first, last = path.args
    stop, children = definition_of(last), _offspring(process)
    require(first is constant(0) and isinstance(stop, Stop) and stop.args[1] is (process == 0))
    numbers = calc("/", number_of(process.args[0]), calc("-", 1, problem.mean(children)))
    rule = "the means of the generations are a geometric series, with the ratio E(children)"
    return [Equation(rule, Goal("E", value).name, numbers)]
