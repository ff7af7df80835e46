"""Running the finite engine on a lowered question, and averaging out what was left open."""

from collections.abc import Callable, Hashable, Sequence

from exactprob import limits
from exactprob.errors import OpenSymbolError
from exactprob.inference.finite import Evidence, Weights, evidence, weigh_finite
from exactprob.inference.lowering import cells
from exactprob.inference.lowering.cells import Marks
from exactprob.inference.lowering.chains import lower_processes
from exactprob.inference.lowering.latents import Latents
from exactprob.inference.lowering.samples import lower_samples
from exactprob.model import operations as ops
from exactprob.model.collections import unnamed
from exactprob.model.expression import LAZY, RANDOM, Apply, Expr
from exactprob.model.families import Continuous, Family
from exactprob.model.graph import Function, walk
from exactprob.model.laws import Law
from exactprob.model.operations import Undefined
from exactprob.model.processes import Stop
from exactprob.model.states import ClosedForm, State
from exactprob.model.variables import Draw
from exactprob.numbers.conditions import Truth, formulas_in
from exactprob.numbers.domain import Domain
from exactprob.numbers.formula import Formula, Number

Cells = dict[tuple[State, ...], Number]
Summary = Callable[[Cells], dict[Hashable, Number]]

_HEADS = (0, 8, 64, 512)  # how many of an endless variable's first values to list, try by try
_MOST_REGIONS = 5000
CONTINUOUS = "this rests on a continuous distribution, in which any single value has probability 0"


def weigh_lowered(
    targets: Sequence[Expr], given: Evidence, domain: Domain, summary: Summary | None
) -> Weights:
    """The targets' weights or, if they may hold latent symbols, the sums that `summary` makes."""
    roots = [*targets, given.as_event()]
    for head in _HEADS:
        latents = Latents(domain)
        try:
            return _attempt(roots, head, latents, summary)
        except OpenSymbolError as error:
            names = latents.among(*formulas_in(error.condition or False))
            if not names or any(latents.latents[name].shapes for name in names):
                raise
            if head == _HEADS[-1] or (head and not _is_bounded(error.condition)):
                raise latents.refusal(names, "it would take a sum over endless cases") from None
    raise AssertionError("the last try returns or raises")


def _is_bounded(condition: Truth) -> bool:
    """Whether listing more values can settle it. It can for X + Y = 99, and never for X = Y."""
    signs = [[c > 0 for m, c in f.top.terms() if any(m)] for f in formulas_in(condition)]
    return all(len(set(among)) == 1 for among in signs)


def _attempt(
    roots: Sequence[Expr], head: int, latents: Latents, summary: Summary | None
) -> Weights:
    horizon = max(
        [
            head,
            *(
                m
                for node, marks in _marks(roots, latents).items()
                if isinstance(node, Stop)
                for m in _integers(marks)
            ),
        ]
    )
    *targets, given = lower_samples(lower_processes(roots, horizon, latents))
    marks = _marks([*targets, given], latents)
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
            opened[draw, law] = cells.finite(law, marks.get(draw, Marks()), head, owner, latents)
        return opened[draw, law]  # type: ignore[no-any-return]

    totals: dict[Hashable, Number] = {}
    regions: list[list[Number]] = [[]]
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
            raise latents.refusal(
                names, "it has endless values, so ask for its mean, or about an event"
            )
        for key, value in (summary(chances) if summary else chances).items():
            totals[key] = totals.get(key, 0) + latents.average(value)
    return Weights(totals, (), ())  # type: ignore[arg-type]


def _integers(marks: Marks) -> list[int]:
    return [int(mark) for mark in (*marks.equal, *marks.ordered) if not isinstance(mark, Formula)]


def _marks(roots: Sequence[Expr], domain: Domain) -> dict[Expr, Marks]:
    """What each lazy variable is compared with directly."""
    marks: dict[Expr, Marks] = {}
    for node in walk(roots, lambda node: node.flags & LAZY):
        if isinstance(node, Apply) and node.op in ops.COMPARISONS.values():
            for subject, other in (node.args, node.args[::-1]):
                subject = unnamed(subject)
                if subject.flags & LAZY and isinstance(subject, Draw | Stop):
                    found = marks.setdefault(subject, Marks([], []))
                    found[node.op.name not in ("=", "!=")].extend(_values(other, domain))  # type: ignore[attr-defined]
    return marks


def _values(node: Expr, domain: Domain) -> list[Number]:
    """The numbers that an expression can be, if that is plain to see."""
    if not node.flags & RANDOM:
        values = [Function(node)((), domain)]
    elif node.flags & LAZY:
        values = []
    else:
        values = [state for (state,) in weigh_finite([node], Evidence({}), domain).cells]
    return [value for value in values if not isinstance(value, Undefined | str | tuple)]
