"""Several hands, or runs of draws, from one deck or urn."""

from dataclasses import replace
from typing import NamedTuple

from exactprob.algebra.conditions import compare
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import TRUE, Expr, constant, operands
from exactprob.model.traversal import rewritten, walk
from exactprob.results.working import Equation, Step, calc
from exactprob.working.combinations import summed
from exactprob.working.counting import counting
from exactprob.working.known_laws import event_counted, member_of
from exactprob.working.positions import is_place, urn_of
from exactprob.working.problem import (
    Goal,
    Problem,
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
from exactprob.working.wording import kind_said, listed, said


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
        kind_said(test) or "wanted",
    )


def _share(size: int, k: int, marked: int, total: int) -> object:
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
    numbers = calc("*", *(step.value for step in steps))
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
