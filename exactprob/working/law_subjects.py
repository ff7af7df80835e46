"""What a question asks the law of. Each part has its own letter, whatever the answer's is."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import Truth, conjuncts, mapped
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    symbol,
    symbols_of,
)
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.calculus.regions import Region
from exactprob.model.expression import TRUE, Expr
from exactprob.model.variables import Variable
from exactprob.results.working import Equation, Step, say
from exactprob.working.anatomy import UnsuitedError, require
from exactprob.working.problem import Problem
from exactprob.working.setting import IntegralSetting, function_of, without_ends
from exactprob.working.wording import listed, said

LawPieces = list[tuple[Truth, Number]]  # the pieces of a formula, each with where it holds


class LawSubject:
    """What a question asks the law of, with a name and a letter for each part of it."""

    def __init__(self, problem: Problem, targets: Sequence[Expr], given: Expr) -> None:
        self.problem, self.targets, self.given = problem, targets, given
        self.sources: list[str] = []
        with suppress(UnsuitedError):
            probe = IntegralSetting(problem, targets, given)
            probe.give_letters()
            self.sources = list(probe.titles.values())
        self.setting = setting = IntegralSetting(problem, targets, given)
        self.titles, self.points, names = list[str](), list[Formula](), list[str]()
        for target in targets:
            title = said(target)
            if title in self.sources or isinstance(target, Variable):
                setting.choose(title, point := setting.fresh("xyztuv", title))
            else:
                point = setting.fresh("uvwst" if targets[1:] else "xyzwvs")
                names.append(f"{str(point).upper()} = {title}")
                title = str(point).upper()
            self.titles.append(title)
            self.points.append(point)
        self.naming: list[Step] = [f"Let {listed(names)}."] if names else []
        if self.sources:
            if given is not TRUE:
                setting.where_possible()
            setting.give_letters()

    @property
    def is_own(self) -> bool:
        """Whether each part is a variable with a density in the model."""
        return all(title in self.sources for title in self.titles)

    def function(self, letter: str) -> str:
        if self.titles[1:]:
            return function_of("g", "", ", ".join(map(str, self.points)), self.given)
        return function_of(letter, self.titles[0], self.points[0], self.given)

    def pieces(self, shape: Number, names: Sequence[Symbol]) -> LawPieces:
        """The answer's pieces, in the letters of the working."""
        letters = dict(zip(names, self.points, strict=True))
        return [
            (mapped(guard, lambda part: substitute(part, letters)), substitute(piece, letters))
            for guard, piece in cases_of(shape)
        ]

    def within(self, guard: Truth) -> Region:
        inside = (c for part in without_ends(guard) for c in conjuncts(part))
        return Region([*self.setting.outside.constraints, *inside], symbols_of(self.points))

    def each(
        self, pieces: LawPieces, work: Callable[[Region], list[Step]], how: str = ""
    ) -> list[Step]:
        """The working for each piece, which has to come to that piece."""
        steps: list[Step] = []
        for guard, piece in pieces:
            *found, last = work(region := self.within(guard))
            require(isinstance(last, Equation) and refine(last.value - piece, region) == 0)
            start = [f"For any {self.points[0]}"] if guard is True else ["For ", guard]
            steps += [say(*start, f", {how}:" if how else ":"), *found, last]
        return steps

    def handed_over(self, names: Sequence[Symbol]) -> list[Step]:
        pairs = zip(names, self.points, strict=True)
        changed = [f"{old} in place of {new}" for old, new in pairs if new != symbol(old)]
        return [f"The answer is this function, with {listed(changed)}."] if changed else []
