"""Poisson splitting: among a Poisson number of things, the counts of the kinds are independent Poissons."""

from typing import Any, NamedTuple

from exactprob.algebra.formula import Dummy, Number, symbol, symbols_of
from exactprob.laws.discrete import Binomial, Poisson
from exactprob.model import operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import RANDOM, TRUE, Expr, apply, constant, operands
from exactprob.model.states import Kind
from exactprob.model.traversal import rewritten
from exactprob.model.variables import Draw
from exactprob.results.working import Calc, Equation, Step, calc, call, say, worked_out
from exactprob.working import by_law
from exactprob.working.anatomy import UnsuitedError, name, named_in, number_of, only, op_of, require
from exactprob.working.combinations import summed
from exactprob.working.known_laws import event_counted, member_of
from exactprob.working.law_formulas import described, family_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import said


class _Share(NamedTuple):
    """A count that takes each of a Poisson number of things with some chance."""

    part: Expr
    whole: Expr
    mean: Number  # of the whole
    chance: Number

    @property
    def rest(self) -> Expr:
        return self.whole - self.part

    @property
    def rest_mean(self) -> Any:
        return calc("*", self.mean, calc("-", 1, self.chance))

    def stated(self) -> Step:
        return say(
            f"{said(self.whole)} is Poisson, with mean ",
            self.mean,
            f", and {said(self.part)} counts each of those things independently, with probability ",
            self.chance,
            ".",
        )

    def split(self) -> list[Step]:
        return [
            self.stated(),
            say(
                f"By Poisson splitting, the number of the others, {said(self.rest)}, is independent "
                f"of {said(self.part)}, and is Poisson with mean ",
                self.rest_mean,
                " = ",
                worked_out(self.rest_mean),
                ".",
            ),
        ]


def _share(problem: Problem, part: Expr) -> _Share:
    if (collection := summed(part)) is not None:
        sample, member = member_of(collection)
        whole, source = sample.args
        require(whole.flags & RANDOM and not source.flags & RANDOM and not is_urn(source))
        event = event_counted(rewritten([member], {sample: Sample(constant(1), source, None)})[0])
        if event is None:
            raise UnsuitedError("this sum is no count")
        chance = problem.peek(Goal("P", event))
    elif isinstance(part, Draw) and not part.is_definition:
        whole, n = only(named_in(part.law)), symbol(Dummy("n"))
        require(whole.kind is Kind.NUMBER)
        match family_of(rewritten([part.law], {whole: constant(n)})[0]):
            case Binomial(trials, chance):
                require(trials == n and not n.symbols & symbols_of([chance]))
            case _:
                raise UnsuitedError("this is no binomial")
    else:
        raise UnsuitedError("this is no part of a count")
    law = family_of(whole.law) if isinstance(whole, Draw) else None
    if not isinstance(law, Poisson):
        raise UnsuitedError("the whole is not Poisson")
    return _Share(part, whole, law.mean, chance)


def _observed(problem: Problem, event: Expr) -> tuple[_Share, Number]:
    require(op_of(event) is ops.EQUAL)
    return _share(problem, event.args[0]), number_of(event.args[1])


def probability(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    title = name(target, given)
    if op_of(target) is ops.AND:
        require(given is TRUE)
        return _jointly(problem, target)
    subject, event = only(list(by_law.subjects(target))[-1:])
    if given is not TRUE:
        share, seen = _observed(problem, given)
        require(subject is share.whole and event.args[0] is subject)
        law = described(Poisson(worked_out(share.rest_mean)))
        rest = shifted(event, share.rest, seen)
        *steps, last = by_law.under_law(problem, law, rest.args[0], rest, name(rest), TRUE)
        assert isinstance(last, Equation)
        return [*share.split(), *steps, last, Equation("so", title, last.value, last.name)]
    share = _share(problem, subject)
    if op_of(event) is ops.EQUAL and event.args[0] is subject:
        return [share.stated(), *_summed_out(problem, share, number_of(event.args[1]), title)]
    mean = calc("*", share.mean, share.chance)
    law = described(Poisson(worked_out(mean)))
    return [
        share.stated(),
        say(
            f"By Poisson splitting, {said(subject)} is Poisson, with mean ",
            mean,
            " = ",
            worked_out(mean),
            ".",
        ),
        *by_law.under_law(problem, law, subject, event, title, TRUE),
    ]


def shifted(event: Expr, rest: Expr, seen: Number) -> Expr:
    """A comparison of a count with a number, as one of the rest of it, once a part has been seen."""
    op = op_of(event)
    if op is None or op not in ops.COMPARISONS.values() or op_of(event.args[0]) is ops.REMAINDER:
        raise UnsuitedError("this is no plain comparison")
    return apply(op, rest, constant(number_of(event.args[1]) - seen))


def _poisson(mean: Any, k: Any) -> Any:
    negative = -worked_out(mean)
    return calc("/", calc("*", call("exp", negative), calc("^", mean, k)), call("factorial", k))


def _summed_out(problem: Problem, share: _Share, k: Number, title: str) -> list[Step]:
    """Total probability over the whole, which is the proof of Poisson splitting."""
    n, i = (problem.letter(wanted, constant(k)) for wanted in ("nmr", "ilu"))
    m, p = share.mean, share.chance
    binomial = calc("*", calc("choose", n, k), calc("^", p, k), calc("^", 1 - p, n - k))
    whole = Calc("series", (calc("*", _poisson(m, n), binomial), n, k, None))
    outside = calc("/", calc("*", call("exp", -m), calc("^", m * p, k)), call("factorial", k))
    tail = Calc("series", (calc("/", calc("^", m * (1 - p), i), call("factorial", i)), i, 0, None))
    rule = f"total probability over {said(share.whole)} = {n}, "
    if k == 0:
        none = calc("*", _poisson(m, n), calc("^", 1 - p, n))
        powers = calc("/", calc("^", m * (1 - p), n), call("factorial", n))
        forms = [Calc("series", (none, n, 0, None))]
        forms.append(calc("*", call("exp", -m), Calc("series", (powers, n, 0, None))))
        numbers = calc("*", call("exp", -m), call("exp", m * (1 - p)))
        return [Equation(rule + "and then the exponential series", title, numbers, forms=forms)]
    rule += f"and then the exponential series in {i} = {said(constant(n - k))}"
    forms = [whole, calc("*", outside, tail)]
    return [Equation(rule, title, _poisson(m * p, k), forms=forms)]


def _jointly(problem: Problem, target: Expr) -> list[Step]:
    """The counts of several kinds, which are taken to be different kinds."""
    seen = [_observed(problem, test) for test in operands(ops.AND, target)]
    first = seen[0][0]
    counts = [summed(share.part) for share, _ in seen]
    require(all(count is not None for count in counts))
    only({member_of(count)[0] for count in counts if count is not None})
    numbers = calc("*", *(_poisson(s.mean * s.chance, k) for s, k in seen))
    require(worked_out(numbers) == problem.peek(Goal("P", target)))
    means = [
        part
        for s, _ in seen
        for part in (
            ", ",
            calc("*", s.mean, s.chance),
            " = ",
            s.mean * s.chance,
            f" for {said(s.part)}",
        )
    ]
    return [
        say(
            f"{said(first.whole)} is Poisson, so by Poisson splitting the counts of the kinds are "
            "independent Poissons. Their means are ",
            *means[1:],
            ".",
        ),
        Equation("multiplying their probabilities", name(target), numbers),
    ]


def mean(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    share, seen = _observed(problem, given)
    require(value is share.whole)
    general = calc("+", seen, Goal("E", share.rest).name)
    numbers = calc("+", seen, worked_out(share.rest_mean))
    return [*share.split(), Equation("", Goal("E", value, given).name, numbers, general)]


def variance(problem: Problem, value: Expr, given: Expr) -> list[Step]:
    share, _ = _observed(problem, given)
    require(value is share.whole)
    title, general = Goal("Var", value, given).name, Goal("Var", share.rest).name
    return [*share.split(), Equation("", title, worked_out(share.rest_mean), general)]
