"""Running the finite engine on a lowered question, and averaging out what was left open."""

from collections.abc import Callable, Hashable, Sequence

from exactprob import limits
from exactprob.algebra.conditions import Truth, compare, formulas_in
from exactprob.algebra.formula import Formula, Number, Sympy, symbol
from exactprob.algebra.ledger import Ledger as Domain
from exactprob.errors import InfiniteError, OpenSymbolError
from exactprob.inference.finite import Evidence, Weights, evidence, weigh_finite
from exactprob.inference.lowering import cells
from exactprob.inference.lowering.cells import Marks
from exactprob.inference.lowering.chains import lower_processes
from exactprob.inference.lowering.latents import Latents
from exactprob.inference.lowering.samples import lower_samples
from exactprob.inference.lowering.uses import marks_in, rivals_in, simplified
from exactprob.model.expression import RANDOM, Expr
from exactprob.model.families import Continuous, Family
from exactprob.model.graph import Function
from exactprob.model.laws import Law
from exactprob.model.processes import Stop
from exactprob.model.states import ClosedForm, State
from exactprob.model.variables import Draw

Cells = dict[tuple[State, ...], Number]
Summary = Callable[[Cells], dict[Hashable, Number]]

_HEADS = (1, 8, 64, 512)  # how many of an endless variable's first values to list, try by try
_MOST_REGIONS = 5000
CONTINUOUS = "this rests on a continuous distribution, in which any single value has probability 0"


def weigh_lowered(
    targets: Sequence[Expr], given: Evidence, domain: Domain, summary: Summary | None
) -> Weights:
    """The targets' weights or, if they may hold latent symbols, the sums that `summary` makes."""
    roots = [*targets, given.as_event()]
    head = 0
    while True:
        latents = Latents(domain)
        try:
            return _attempt(roots, head, latents, summary)
        except OpenSymbolError as error:
            names = latents.among(*formulas_in(error.condition or False))
            if not names or any(latents.latents[name].shapes for name in names):
                raise
            if head == _HEADS[-1] or (head > 1 and not _is_bounded(error.condition, names)):
                raise latents.refusal(names, "it would take a sum over endless cases") from None
        # To list a value of die(n) is to suppose that n reaches it, so list no more than needed.
        is_costly = any(latent.has_open_end for latent in latents.latents.values()) and head < 24
        head = head + 1 if is_costly else next(size for size in _HEADS if size > head)


def _is_bounded(condition: Truth, names: Sequence[Sympy]) -> bool:
    """Whether listing more values can settle it. It can for X + Y = 99, and never for X mod 3 = 0."""
    formulas = list(formulas_in(condition))
    if any(c.symbols.intersection(names) for f in formulas for c in f.calls):
        return False
    signs = [[c > 0 for m, c in f.top.terms() if any(m)] for f in formulas]
    return all(len(set(among)) == 1 for among in signs)


def _attempt(
    roots: Sequence[Expr], head: int, latents: Latents, summary: Summary | None
) -> Weights:
    stops = (marks for node, marks in marks_in(roots, latents).items() if isinstance(node, Stop))
    horizon = max([head, *(mark for marks in stops for mark in _integers(marks))])
    *targets, given = lower_samples(lower_processes(roots, horizon, latents))
    *targets, given = simplified([*targets, given])
    marks, rivals = marks_in([*targets, given], latents), rivals_in([*targets, given])
    opened: dict[tuple[Expr, object], State] = {}

    def open_up(draw: Draw, law: ClosedForm) -> Law:
        owner = draw.name or "a count"
        if isinstance(law, Continuous):
            latents.base.notes[CONTINUOUS] = None
            if (draw, law.shapes) not in opened:
                opened[draw, law.shapes] = cells.continuous(law, owner, latents)
            return Law(
                (law.low + (law.high - law.low) * opened[draw, law.shapes],),
                (1,),
                1,
                law.constraints,
            )
        assert isinstance(law, Family)
        if (draw, law) not in opened:
            for constraint in law.constraints:
                latents.narrow(constraint)
            own, has_tails = marks.get(draw, Marks()), law.upward(0, law.low) is not None
            for other in rivals.get(draw, ()) if has_tails else ():
                is_fixed = isinstance(other, Draw) and not other.args[0].flags & RANDOM
                theirs = Function(other.args[0])((), latents) if is_fixed else None
                if isinstance(theirs, Family) and _goes_first(theirs, law):
                    open_up(other, theirs)  # type: ignore[arg-type]
            # Against a rival that is open already, it is cut at each of that one's values.
            seen = (cut for (other, _), cut in opened.items() if other in rivals.get(draw, ()))
            cuts = [state for cut in seen if isinstance(cut, Law) for state in cut.states]
            is_cut = bool(cuts) and head <= 1 and has_tails
            own = own._replace(ordered=[*own.ordered, *cuts * is_cut])
            opened[draw, law] = cells.finite(law, own, 0 if is_cut else head, owner, latents)
        return opened[draw, law]  # type: ignore[no-any-return]

    totals: dict[Hashable, Number] = {}
    regions: list[list[Number]] = [[]]
    infinite: InfiniteError | None = None
    for done in range(_MOST_REGIONS + 2):
        if not regions:
            break
        limits.require(done, _MOST_REGIONS, "this integral has {} pieces or more", "simplify it")
        latents.enter(sides := regions.pop())
        try:
            weights = weigh_finite(targets, evidence(given), latents, open_up)
        except OpenSymbolError as error:
            cuts = latents.is_continuous(*formulas_in(error.condition or False))
            if not cuts or (side := latents.crossing(error.condition)) is None:
                raise
            regions += [[*sides, side], [*sides, -side]]
            continue
        if not latents.latents and summary is None:
            return weights
        chances = weights.chances()
        if summary is None and (names := latents.among(*(s for states in chances for s in states))):
            if all(0 < latents.latents[name].size <= _HEADS[-1] for name in names):
                raise OpenSymbolError("list more values", condition=compare(symbol(names[0]), ">"))
            raise latents.refusal(
                names, "it has endless values, so ask for its mean, or about an event"
            )
        # Each outcome is averaged by itself, so that infinite parts cannot cancel unseen.
        parts = [summary({states: p}) for states, p in chances.items()] if summary else [chances]
        for part in [summary({}), *parts] if summary else parts:
            for key, value in part.items():
                try:
                    totals[key] = totals.get(key, 0) + latents.average(value)
                except InfiniteError as error:
                    infinite = error
    if infinite:
        raise infinite
    for bottom in (total.denominator for total in totals.values()):
        for factor in bottom.factors() if isinstance(bottom, Formula) else ():
            latents.nonzero(factor if factor.is_plain else 1)
    return Weights(totals, (), ())  # type: ignore[arg-type]


def _goes_first(rival: Family, own: Family) -> bool:
    """The second is cut at the first's values, so it must have closed tails, and reach as far."""
    return rival.upward(0, rival.low) is None or (own.high is None and rival.high is not None)


def _integers(marks: Marks) -> list[int]:
    return [int(mark) for mark in (*marks.equal, *marks.ordered) if not isinstance(mark, Formula)]
