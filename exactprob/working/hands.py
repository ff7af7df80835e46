"""Several hands, or runs of draws, from one deck or urn."""

from dataclasses import replace
from typing import NamedTuple

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Number
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import TRUE, Expr, constant, is_negation, operands
from exactprob.model.sampling import item
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import Equation, Step, calc, times
from exactprob.working.anatomy import (
    UnsuitedError,
    definition_of,
    draws_in,
    name,
    number_of,
    only,
    op_of,
    require,
    spelled_out,
)
from exactprob.working.combinations import summed
from exactprob.working.counting import counting
from exactprob.working.known_laws import event_counted, member_of
from exactprob.working.positions import is_place, parts_of, urn_of
from exactprob.working.problem import Goal, Problem
from exactprob.working.wording import kind_said, listed, said

_MOST_TERMS = 4
_MOST_DRAWS = 200


class _Hand(NamedTuple):
    called: str
    places: range
    test: Expr  # of the first place of the whole sample


def _hand(count: Expr) -> _Hand:
    """What this counts, and where."""
    run = hits = summed(count)
    while run is not None and op_of(definition_of(run)) is bags.EACH:
        run = definition_of(run).args[0]
    if hits is None or run is None or op_of(places := definition_of(run)) is not bags.SLICE:
        raise UnsuitedError("this is no count in a hand")
    first, last = map(number_of, places.args[1:])
    own, member = member_of(hits)
    test = event_counted(rewritten([member], {own: only(draws_in(count))})[0])
    if test is None or not (isinstance(first, int) and isinstance(last, int)):
        raise UnsuitedError("this is no count in a hand of a known size")
    return _Hand(said(run), range(first, last + 1), test)


def _pool(problem: Problem, hands: list[_Hand]) -> tuple[int, int, str]:
    """How many things there are, how many are of the kind that the hands count, and its name."""
    test = hands[0].test
    sample, places = only(draws_in(test)), [place for hand in hands for place in hand.places]
    require(len(hands) > 1 and is_urn(sample.args[1]) and len(set(places)) == len(places))
    require(all(said(hand.test) == said(test) for hand in hands))
    require(len(draws_in(*(hand.test for hand in hands))) == 1)
    total = sum(number_of(sample.args[1]).counts)
    require(isinstance(total, int))
    return (
        total,
        laws.count(problem.peek(Goal("P", test)) * total, "a count"),
        _kind(test),
    )


def _share(size: int, k: int, marked: Number, total: Number) -> object:
    ways = calc("*", calc("choose", marked, k), calc("choose", total - marked, size - k))
    return calc("/", ways, calc("choose", total, size))


def in_turn(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """Each hand has so many of one kind. Deal the hands one after another."""
    known = [] if given is TRUE else operands(ops.AND, definition_of(given))
    tests = [*known, *operands(ops.AND, definition_of(target))]
    require(all(op_of(test) is ops.EQUAL for test in tests))
    hands = [_hand(test.args[0]) for test in tests]
    total, marked, kind = _pool(problem, hands)
    steps: list[Equation] = []
    for at, (hand, test) in enumerate(zip(hands, tests, strict=True)):
        k, size = number_of(test.args[1]), len(hand.places)
        require(isinstance(k, int) and 0 <= k <= min(size, marked))
        if at >= len(known):
            pool = f"the {total} left" if at else f"all {total}"
            are = f"{'is' if marked == 1 else 'are'} {kind_said(hand.test, marked) or kind}"
            rule = f"{hand.called} gets {size} of {pool}, of which {marked} {are}"
            own = f"P({said(test)} | the hands before)" if at else name(test)
            steps.append(Equation(rule, own, _share(size, k, marked, total)))
        total, marked = total - size, marked - k
    if len(steps) == 1:
        return [steps[0]._replace(name=name(target, given))]
    numbers = calc("*", *(step.value if steps[2:] else step.numbers for step in steps))
    return [*steps, Equation("the product rule", name(target, given), numbers)]


def together(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """The total count in several hands, which is the count in one large hand."""
    event = definition_of(target)
    require(given is TRUE and op_of(event) is ops.EQUAL)
    hands = [_hand(count) for count in operands(ops.ADD, definition_of(event.args[0]))]
    total, marked, kind = _pool(problem, hands)
    size, k = sum(len(hand.places) for hand in hands), number_of(event.args[1])
    require(isinstance(k, int) and 0 <= k <= min(size, marked))
    rule = (
        f"together, {listed([hand.called for hand in hands])} are a selection of {size} from "
        f"{total}, of which {marked} are {kind}"
    )
    return [Equation(rule, name(target), _share(size, k, marked, total))]


def what_is_left(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A count among later draws, once the first ones are known."""
    seen = operands(ops.AND, given)
    require(all(op_of(test) is ops.EQUAL and is_place(test.args[0]) for test in seen))
    sample, _ = urn_of([test.args[0] for test in seen])
    event = spelled_out(target)
    run = only(node for node in walk([event]) if sample in set(node.args))
    require(op_of(run) is bags.SLICE and isinstance(number_of(sample.args[1]), bags.Urn))
    first, last = map(number_of, run.args[1:])
    require(all(compare(number_of(test.args[0].args[1]), "<", first) is True for test in seen))
    gone = [number_of(test.args[1]) for test in seen]
    urn = number_of(sample.args[1])
    counts = tuple(n - gone.count(s) for s, n in zip(urn.states, urn.counts, strict=True))
    rest = Sample(constant(last - first + 1), constant(replace(urn, counts=counts)), said(run))
    *steps, final = counting(problem, rewritten([event], {run: rest})[0], TRUE)
    assert isinstance(final, Equation)
    intro = f"Given {said(given)}, {said(run)} is a draw from what is left."
    return [intro, *steps, final._replace(name=name(target, given))]


def _single(problem: Problem, event: Expr) -> tuple[Sample, Expr]:
    """If the event is that one particular thing is drawn: the sample, and the test for that thing."""
    require(op_of(event) is ops.COMPARISONS[">="] and event.args[1] is constant(1))
    sample, test = _counted(event.args[0])
    require(is_urn(sample.args[1]) and sample is only(draws_in(event)))
    require(problem.peek(Goal("P", test)) * sum(number_of(sample.args[1]).counts) == 1)
    return sample, test


def _counted(count: Expr) -> tuple[Sample, Expr]:
    hits = summed(count)
    if hits is not None and (test := event_counted((found := member_of(hits))[1])) is not None:
        return found[0], test
    raise UnsuitedError("this is no count in a sample")


def one_thing(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    require(given is TRUE)
    sample, _ = _single(problem, definition_of(target))
    size, total = number_of(sample.args[0]), sum(number_of(sample.args[1]).counts)
    rule = f"{size} of the {total} are drawn, and by symmetry each is as likely as any other to be among them"
    return [Equation(rule, name(target), calc("/", size, total))]


def _known(problem: Problem, given: Expr, test: Expr) -> tuple[set[int] | None, int, Number]:
    """The places that the condition tells of, if it names them; how many; and how many pass the test."""
    known = spelled_out(given)
    sample, places = only(draws_in(known)), parts_of(known)
    if op_of(known) is ops.EQUAL and summed(known.args[0]) is not None:
        hand = _hand(known.args[0])
        require(said(hand.test) == said(test))
        return set(hand.places), len(hand.places), number_of(known.args[1])
    where = None
    if all(map(is_place, places)):
        seen = [
            rewritten([c], {only(parts_of(c)): item(sample, 1)})[0]
            for c in operands(ops.AND, known)
        ]
        where = {number_of(place.args[1]) for place in places}
        require(len(seen) == len(places))
    else:
        seen = [_single(problem, known)[1]]
    hits = [problem.peek(Goal("P", test, one)) for one in seen]
    require(set(hits) <= {0, 1})
    return where, len(seen), sum(hits)


def the_rest(problem: Problem, target: Expr, given: Expr) -> list[Step]:
    """A count in a sample or in one hand of it, when part of the sample is known."""
    event, sample = definition_of(target), only(draws_in(target, given))
    relation = op_of(event)
    require(given is not TRUE and relation in ops.COMPARISONS.values())
    own, test = _counted(event.args[0])
    hand = None if own is sample else _hand(event.args[0])
    test = hand.test if hand else test
    where, gone, hits = _known(problem, given, test)
    size, k = number_of(sample.args[0]) - gone, number_of(event.args[1]) - hits
    subject = f"The other {size}"
    if hand:
        require(where is not None and where.isdisjoint(hand.places))
        size, k = len(hand.places), k + hits
        subject = f"The {size} in {hand.called}"
    require(isinstance(size, int) and isinstance(k, int) and size <= _MOST_DRAWS)
    share, kind = problem.peek(Goal("P", test)), _kind(test)
    if is_urn(sample.args[1]):
        total = sum(number_of(sample.args[1]).counts)
        marked, total = (
            laws.count(share * total - hits, "a count"),
            laws.count(total - gone, "a count"),
        )
        intro = f"{subject} are a selection from the {total} left, of which {marked} are {kind}."
        numbers = range(max(0, size - total + marked), min(size, marked) + 1)
        terms = {j: _share(size, j, marked, total) for j in numbers}
    else:
        intro = f"{subject} trials are independent of what is known."
        terms = {
            j: times(calc("choose", size, j), calc("^", share, j), calc("^", 1 - share, size - j))
            for j in range(size + 1)
        }
        terms |= {0: calc("^", 1 - share, size), size: calc("^", share, size)}
    assert relation is not None
    inside = [j for j in terms if relation.function(j, k)]
    outside = [j for j in terms if j not in inside]
    shown = inside if len(inside) <= len(outside) else outside
    require(0 < len(shown) <= _MOST_TERMS)
    chance = calc("+", *(terms[j] for j in shown))
    which = "none" if shown == [0] else f"exactly {listed(list(map(str, shown)), 'or')}"
    if shown == [0] and is_negation(test):
        which, kind = "all", _kind(test.args[0])
    if shown is inside:
        return [
            intro,
            Equation(f"the event needs {which} of them to be {kind}", name(target, given), chance),
        ]
    rule = f"the complement needs {which} of them to be {kind}"
    return [intro, Equation(rule, name(target, given), calc("-", 1, chance))]


def _kind(test: Expr) -> str:
    if is_negation(test):
        return f"not {_kind(test.args[0])}"
    return kind_said(test) or "successes"
