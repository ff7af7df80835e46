"""Two sources of chance for a `Run`: every choice in turn, or a seeded random one."""

import itertools
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np

from exactprob.algebra.balls import approximate
from exactprob.algebra.formula import Formula, Number, Symbol, divide, replaced
from exactprob.laws.given import GivenLaw
from exactprob.laws.named import Named
from exactprob.model.closed_forms import ByFormula, Copies, JointByFormula
from exactprob.model.laws import Law
from exactprob.model.states import ClosedForm, Computed
from exactprob.verification import rejection
from exactprob.verification.verdict import NoRouteError

T = TypeVar("T")

_WORK = 600_000  # steps for one enumeration or simulation: a second or two
_MOST_WORLDS = 100_000


class SpentError(Exception):
    """The route has done all the work that it may."""


@dataclass(frozen=True)
class Trials(ClosedForm):
    """A binomial law whose p was itself drawn, so that a list of its weights would serve only once."""

    count: int
    p: Fraction


class Chance(ABC):
    is_exact: bool

    def __init__(self) -> None:
        self._left = _WORK

    @abstractmethod
    def draw(self, law: Law | ClosedForm) -> Computed: ...

    def take(self, counts: list[int]) -> int:
        """Which kind of thing comes out of an urn that holds so many of each."""
        return int(self.draw(Law(tuple(range(len(counts))), tuple(counts), sum(counts))))

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise SpentError


class Enumeration(Chance):
    """Runs an experiment again and again, moving through its choices like an odometer."""

    is_exact = True

    def outcomes(self, experiment: Callable[[], T]) -> Iterator[tuple[T, Number]]:
        self._trail: list[tuple[Law, int]] = []
        while True:
            self._depth, self._breadth = 0, 1
            outcome = experiment()
            ways = math.prod(law.weights[index] for law, index in self._trail)
            yield outcome, divide(ways, math.prod(law.total for law, _ in self._trail))
            while self._trail and not self._move_on(*self._trail.pop()):
                pass
            if not self._trail:
                return

    def draw(self, law: Law | ClosedForm) -> Computed:
        if not isinstance(law, Law):
            raise SpentError
        self._breadth *= len(law.weights) - law.weights.count(0)
        if self._breadth > _MOST_WORLDS:
            raise SpentError
        if self._depth == len(self._trail):
            self._move_on(law, -1)
        self._depth += 1
        return law.states[self._trail[self._depth - 1][1]]

    def _move_on(self, law: Law, last: int) -> bool:
        for index in range(last + 1, len(law.states)):
            if law.weights[index] != 0:
                self._trail.append((law, index))
                return True
        return False


class Simulation(Chance):
    is_exact = False

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._random, self._generator = random.Random(seed), np.random.default_rng(seed)
        self._running: dict[int, tuple[Law, list[float]]] = {}  # the law is kept so that its id is
        self._streams: dict[Number, Iterator[list[float]]] = {}  # by density

    def draw(self, law: Law | ClosedForm) -> Computed:
        if isinstance(law, Trials):
            if not 0 <= law.p <= 1:
                raise NoRouteError("a probability in it can fall outside [0, 1]")
            return int(self._generator.binomial(law.count, float(law.p)))
        if not isinstance(law, Law):
            return self._sample(law)
        if id(law) not in self._running:
            self.spend(len(law.states))
            shares = (
                approximate(w / law.total) if isinstance(w, Formula) else float(w / law.total)
                for w in law.weights
            )
            self._running[id(law)] = law, list(itertools.accumulate(shares))
        return self._random.choices(law.states, cum_weights=self._running[id(law)][1])[0]

    def take(self, counts: list[int]) -> int:
        return self._random.choices(range(len(counts)), counts)[0]

    def _sample(self, law: ClosedForm) -> Computed:
        """One draw from a law that is known by formulas."""
        match law:
            case Copies(count, source):
                self.spend(count)
                return tuple(self.draw(source) for _ in range(count))
            case JointByFormula(names, density, is_whole, values):
                point = self._point(density, names, is_whole, 1)
                return tuple(replaced(value, point) for value in values)
            case ByFormula(Named() as family):
                parameters = [p for p in family.parameters if isinstance(p, Number)]
                drawn = family.sample(self._generator, *map(approximate, parameters))
                return int(drawn) if family.is_whole else Fraction(drawn)
            case ByFormula(GivenLaw(name, body, is_whole), atoms):
                luck, left = self._random.random(), 1.0
                for place, chance in atoms:
                    left -= approximate(chance)
                    if luck >= left:
                        return place
                return self._point(body, (name,), is_whole, left)[name]
        raise NoRouteError("one of its distributions cannot be sampled")

    def _point(
        self, density: Number, names: tuple[Symbol, ...], is_whole: bool, total: float
    ) -> dict[Symbol, Number]:
        if density not in self._streams:
            self._streams[density] = rejection.draws(
                density, names, is_whole, total, self._generator, self.spend
            )
        pairs = zip(names, next(self._streams[density]), strict=True)
        return {name: int(x) if is_whole else Fraction(x) for name, x in pairs}
