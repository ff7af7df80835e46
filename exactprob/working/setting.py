"""The continuous and endless variables of a question: a letter for each, and their densities."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from exactprob.algebra.branches import cases_of, undefined
from exactprob.algebra.conditions import Sign, Truth, conjuncts, every, formulas_in, mapped
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Formula,
    Number,
    Symbol,
    divide,
    has,
    product,
    symbol,
    symbols_of,
)
from exactprob.algebra.pieces import has_pieces
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import line, substitute
from exactprob.calculus.elimination import multiplied
from exactprob.calculus.integrands import Factor, Integrand, requiring, weighing
from exactprob.calculus.observations import observe
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.inference.endless.averages import Posterior
from exactprob.inference.endless.masses import MassTerm
from exactprob.inference.finite import evidence
from exactprob.laws.derived import Ranked
from exactprob.laws.given import GivenLaw
from exactprob.laws.named import Named
from exactprob.model import collections as bags, operations as ops
from exactprob.model.closed_forms import ByFormula, JointByFormula
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import LAZY, MEASURE, RANDOM, STATED, TRUE, Const, Expr
from exactprob.model.knowledge import symbols_in
from exactprob.model.states import Kind
from exactprob.model.traversal import fixed_value, rewritten, walk
from exactprob.model.variables import Draw
from exactprob.results.working import Premise, Step, joined
from exactprob.working.anatomy import (
    UnsuitedError,
    ancestry,
    definition_of,
    draws_in,
    only,
    op_of,
    pins,
    require,
)
from exactprob.working.law_formulas import described
from exactprob.working.nested_integrals import MOST_NESTED, Patch, relettered
from exactprob.working.order_statistics import rank_name, rank_of, ranked_density
from exactprob.working.problem import Problem
from exactprob.working.wording import listed, said

# A name that has a letter of its own: X, X1, Theta. The others would be misread, as l is for 1.
_LETTERED = re.compile(r"[A-DF-HJKMNP-Z]\d?|Theta|Mu")


def _with_single_draws(roots: Sequence[Expr]) -> list[Expr]:
    """With a variable of its own for each member that is picked from a `repeat`."""
    picks = {
        node: Draw(sample.args[1], said(node))
        for node in walk(roots)
        if op_of(node) is ops.ITEM and isinstance(sample := node.args[0], Sample)
        if isinstance(node.args[1], Const) and not is_urn(sample.args[1])
    }
    apart = rewritten(roots, picks)
    return list(roots) if any(isinstance(n, Sample) for n in ancestry(*apart)) else apart


def own_letter(title: str) -> str:
    return title.lower() if _LETTERED.fullmatch(title) else ""


def letter_for(problem: Problem, value: Expr, *apart_from: Expr) -> Formula:
    """For the one variable of a calculation."""
    own, taken = own_letter(said(value)), {*problem.knowledge.symbols, *problem.knowledge.names}
    is_free = own and own not in taken and own not in map(str, symbols_in(apart_from))
    return symbol(own) if is_free else problem.letter("xtu", *apart_from)


def function_of(letter: str, title: str, point: object, given: Expr = TRUE) -> str:
    """As f_X(x), or F_Y(y | X = 1)."""
    index = f"_{title}" if re.fullmatch(r"[\w\[\]]+", title) else ""
    return f"{letter}{index}({point}{'' if given is TRUE else f' | {said(given)}'})"


def for_where(guard: Truth) -> list[Any]:
    return [] if guard is True else [", for ", guard]


def without_ends(guard: Truth) -> list[Truth]:
    """Without its ends, which do not matter to a density."""
    parts = conjuncts(guard)
    return [
        Sign(p.formula, p.relation[0]) if isinstance(p, Sign) and p.relation in ("<=", ">=") else p
        for p in parts
    ]


class IntegralSetting:
    """The engine's reading of a question, with a letter for each variable that it runs over."""

    def __init__(self, problem: Problem, targets: Sequence[Expr], given: Expr) -> None:
        roots = _with_single_draws([*targets, given])
        require(any(root.flags & LAZY for root in roots))
        require(not any(root.flags & (STATED | MEASURE) for root in roots))
        require(not any(variable.is_process for variable in ancestry(*roots)))
        self.roots, self.problem, self.given = roots, problem, given
        knowledge = problem.knowledge
        self.posterior = Posterior(roots[:-1], evidence(roots[-1]), knowledge.ledger())
        self.scope, self.outside = self.posterior.scope, self.posterior.region
        require(self.scope.wholes)
        self.terms = [term for _, term in self.posterior.outcomes]
        self.letters: dict[Symbol, Formula] = {}
        self.titles: dict[Symbol, str] = {}
        self._pieces: dict[Symbol, list[tuple[Truth, Number]]] = {}
        self._taken = {*knowledge.symbols, *knowledge.names, *map(str, symbols_in(roots))}
        # A continuous variable that is observed at a symbol keeps that letter.
        self._chosen: dict[str, Formula] = {
            said(variable): symbol(letter)
            for variable, state in pins(given).items()
            if isinstance(state, Const) and isinstance(state.value, Formula)
            for letter in state.value.symbols
            if state.value == symbol(letter)
        }

    def fresh(self, spare: str, title: str = "") -> Formula:
        """The title's own letter if it has one, or else one that is no other variable's."""
        own = filter(None, [own_letter(title)])
        others = {name.lower() for name in self.problem.knowledge.names}
        numbered = (f"{spare[0]}{number}" for number in itertools.count(1))
        free = (letter for letter in itertools.chain(spare, numbered) if letter not in others)
        found = next(letter for letter in itertools.chain(own, free) if letter not in self._taken)
        self._taken.add(found)
        return symbol(found)

    def choose(self, title: str, letter: Formula) -> None:
        self._chosen[title] = letter

    def give_letters(self) -> None:
        """To each variable that the targets or the condition turn on."""
        self.cells(term.times(*states) for states, term in self.posterior.outcomes)

    def _letter(self, stand_in: Symbol) -> None:
        if stand_in not in self.letters:
            title = self.titles[stand_in] = self._title(stand_in)
            if self.scope.wholes[stand_in]:
                self.letters[stand_in] = self.fresh("kjmn", title if title in "JKMNXY" else "")
            elif title in self._chosen:
                self.letters[stand_in] = self._chosen.pop(title)
            else:
                self.letters[stand_in] = self.fresh(
                    "uvw" if "x" in self._taken and not self.letters else "xyzuvw", title
                )

    def _title(self, stand_in: Symbol) -> str:
        variables = ancestry(*self.roots)
        if stand_in in self.scope.joints:
            return self._coordinate(stand_in)
        law = self.scope.laws[stand_in]
        if str(stand_in) in {said(variable) for variable in variables}:
            require(isinstance(law, Named | GivenLaw))
            return str(stand_in)
        node = only(n for n in walk(self.roots) if op_of(n) is bags.SUM or rank_of(n))
        if (ranked := rank_of(node)) is not None:
            require(isinstance(law, Ranked))
        else:
            require(isinstance(law, Named) and stand_in is not next(iter(self.scope.laws)))
        sample = definition_of(ranked[0] if ranked else node.args[0])
        require(isinstance(sample, Sample) and not is_urn(sample.args[1]))
        title = said(next((v for v in variables if definition_of(v) is node), node))
        require(title not in self.titles.values())
        return title

    def _coordinate(self, stand_in: Symbol) -> str:
        density = self.scope.joints[stand_in]
        place = [name for name, f in self.scope.joints.items() if f is density].index(stand_in) + 1
        draws = draws_in(*self.roots)
        for title, node in self.problem.knowledge.names.items():
            inner = definition_of(node)
            is_part = op_of(inner) is ops.ITEM and inner.args[0] in draws
            if is_part and said(inner.args[1]) == str(place):
                return title
        return str(stand_in).upper()

    def shown(self, value: Number) -> Number:
        return substitute(value, self.letters)

    def cells(self, terms: Iterable[MassTerm], outside: Region | None = None) -> list[Patch]:
        outside, found = outside or self.outside, list[Patch]()
        for guard, weights, observed, gaps in terms:
            if guard is False or 0 in weights:
                continue
            factors = [*requiring(guard), *(weighing(w) for w in weights if w != 1)]
            whole = self.scope.integrand(factors, [*observed, *gaps])
            stand_ins = sorted(whole.variables, key=lambda name: name.sort_key)
            for stand_in in sorted(stand_ins, key=lambda name: self._place(str(name))):
                self._letter(stand_in)
            for _, seen in observe(
                _with_counts_in(whole, guard, outside), [*observed, *gaps], outside
            ):
                require(seen.without_floors(self.outside).variables.keys() == seen.variables.keys())
                require(len(seen.variables) <= MOST_NESTED + 1)
                region = seen.region(outside)
                opened = seen.without_floors(self.outside).opened(
                    list(seen.laws), region.narrowed(*seen.known())
                )
                names = sorted(seen.variables, key=lambda name: name.sort_key)
                for part, weight in multiplied(opened.factors, region):
                    cell = Patch(names, part.beyond(region), weight, region)
                    found.append(relettered(cell, self.letters, outside))
        return _merged(found)

    def function(self, stand_in: Symbol) -> str:
        """The name of one variable's density or mass, at its letter."""
        x, title = self.letters[stand_in], self.titles[stand_in]
        if self.scope.wholes[stand_in]:
            return f"P({title} = {x})"
        if isinstance(law := self.scope.laws.get(stand_in), Ranked) and not title.isidentifier():
            return rank_name(law, x)
        return function_of("f", title, x)

    def joint(self, at: Mapping[Symbol, Number] | None = None) -> str | None:
        """The name of the joint density of all the letters, if nothing else weighs on them."""
        kinds = {self.scope.wholes[n] for n in self.letters}
        if len(kinds) != 1 or any(weight != 1 for term in self.terms for weight in term.weights):
            return None
        if len(self.letters) == 1:
            return self.function(only(self.letters))
        point = (spell_plainly((at or {}).get(n, self.letters[n])) for n in self._as_declared())
        return f"{'p' if kinds.pop() else 'f'}({', '.join(point)})"

    def _as_declared(self) -> list[Symbol]:
        return sorted(self.letters, key=lambda n: self._place(self.titles[n]))

    def _place(self, title: str) -> int:
        """Among the user's names, or after them all."""
        titles = list(self.problem.knowledge.names)
        return titles.index(title) if title in titles else len(titles)

    def integrand(self, cells: Sequence[Patch]) -> str | None:
        """That name, if these run over all the letters."""
        return self.joint() if all(len(c.names) == len(self.letters) for c in cells) else None

    def everywhere(self) -> list[Patch]:
        """The joint density of all the letters, on each of its pieces."""
        marker = product(map(symbol, self.letters))  # which makes the engine take in each law
        cells = self.cells(term.times(marker) for term in self.terms)
        return [cell._replace(weight=divide(cell.weight, self.shown(marker))) for cell in cells]

    def left_in(self, cell: Patch) -> list[Symbol]:
        """The stand-ins that it runs over."""
        return [n for n, letter in self.letters.items() if letter.symbols <= set(cell.names)]

    def pieces(self, stand_in: Symbol) -> list[tuple[Truth, Number]]:
        """Those of one variable's density, in the letters."""
        if stand_in not in self._pieces:
            law, region = self.scope.laws[stand_in], self.scope.region([symbol(stand_in)])
            self._pieces[stand_in] = [
                (_pruned(every([guard, inner])), refine(piece, region.narrowed(inner)))
                for guard, weight in law.cases(symbol(stand_in), region)
                for inner, piece in cases_of(weight)
            ]
        return self._lettered(self._pieces[stand_in])

    def _lettered(self, cases: Iterable[tuple[Truth, Number]]) -> list[tuple[Truth, Number]]:
        return [
            (mapped(guard, self.shown), self.shown(weight))
            for guard, weight in cases
            if weight != 0 and not has(weight, undefined())
        ]

    def introduced(self, is_joint: bool = True) -> list[Step]:
        """The density of each variable that has been given a letter, and then their product."""
        steps: list[Step] = []
        joints = self.scope.joints
        for density in dict.fromkeys(joints[n] for n in self.letters if n in joints):
            names = [n for n in self._as_declared() if joints.get(n) is density]
            point = ", ".join(str(self.letters[n]) for n in names)
            word = "mass p" if self.scope.wholes[names[0]] else "density f"
            pieces = in_words(
                self._lettered((_pruned(g), w) for g, w in cases_of(density.terms[0][1]) if w != 0)
            )
            steps.append(
                Premise([f"{self._all(names)} have the joint {word}({point}) = ", *pieces, "."])
            )
        laws = {n: self.scope.laws[n] for n in self.letters if n in self.scope.laws}
        first = {self.titles[n]: n for n in reversed(laws)}  # the members of a sample share a title
        for stand_in in (n for n in laws if n in first.values()):
            steps += self.law_of(stand_in)
        if is_joint and len(laws) == len(self.letters) > 1 and (joint := self.joint()):
            word = "mass" if self.scope.wholes[next(iter(laws))] else "density"
            each = [self.pieces(n) for n in laws]
            start = "They are independent, so their" if self.are_independent() else "Their"
            words: list[Any] = [f"{start} joint {word} is the product, {joint}"]
            if word == "density" and all(len(pieces) == 1 for pieces in each):
                words += [" = ", product(pieces[0][1] for pieces in each)]
            steps.append(Premise([*words, "."]))
        return steps

    def are_independent(self) -> bool:
        laws = [self.scope.laws.get(n) for n in self.letters]
        return all(law is not None and not self.scope.among(law.formulas()) for law in laws)

    def _all(self, names: Sequence[Symbol]) -> str:
        return listed([self.titles[n] for n in names])

    def law_of(self, stand_in: Symbol) -> list[Step]:
        x, title, law = self.letters[stand_in], self.titles[stand_in], self.scope.laws[stand_in]
        parents = [n for n in self.letters if n in law.symbols]
        condition = ", ".join(f"{self.titles[n]} = {self.letters[n]}" for n in parents)
        if isinstance(law, Ranked):
            require(not parents)
            return ranked_density(law, title, x, self.outside, self.function(stand_in))
        start = condition and f"Given {condition}, "
        pieces = in_words(self.pieces(stand_in))
        if list(self.titles.values()).count(title) > 1:
            kind = "mass" if law.is_whole else "density"
            require(
                not any(said(v) == title and isinstance(v, Draw) for v in ancestry(*self.roots))
            )
            subject = f"{start}each of" if start else "Each of"
            return [Premise([f"{subject} {title} has the {kind} ", *pieces, "."])]
        if law.is_whole:
            with suppress(UnsuitedError):
                if mass := described(law.changed(self.shown)).mass:
                    pieces = in_words([(only(self.pieces(stand_in))[0], mass(x))])
            return [Premise([start, f"{self.function(stand_in)} = ", *pieces, "."])]
        if parents:
            return [Premise([start, f"{title} has the density ", *pieces, "."])]
        for variable in ancestry(*self.roots):
            if said(variable) == title and (typed := typed_cdf(variable, x)):
                slope = f"The density is the derivative of the cdf, {self.function(stand_in)} = "
                return [typed, Premise([slope, *pieces, "."])]
        return [Premise([f"{title} has the density {self.function(stand_in)} = ", *pieces, "."])]

    def where_possible(self) -> None:
        """Assume what an observed value needs of the user's symbols, as the answer does."""
        if not all(term.observed for term in self.terms):
            return
        needs = []
        for cell in self.cells(self.terms):
            sides = list(conjuncts(cell.guard))
            if len(cell.names) == 1:
                parts = list(stretches(cell.guard, cell.names[0], cell.region))
                if len(parts) == 1:
                    sides += conjuncts(parts[0][0].beyond(cell.region))
            signs = (side for side in sides if isinstance(side, Sign))
            needs.append([s for s in signs if s.formula.symbols.isdisjoint(cell.names)])
        shared = [c for need in needs[:1] for c in need if all(c in other for other in needs)]
        if shared:
            self.outside = self.outside.narrowed(*without_ends(every(shared)))


def in_words(pieces: Iterable[tuple[Truth, Any]]) -> list[Any]:
    return joined(([value, *for_where(guard)] for guard, value in pieces), "; ")


def cdf_pieces(variable: Expr, x: Formula) -> list[tuple[Truth, Number]]:
    """Its cdf, if the user gave that."""
    laws = _fixed_laws(variable)
    if not (isinstance(variable, Draw) and laws and isinstance(laws[0], ByFormula) and laws[0].cdf):
        return []
    [name], typed = laws[0].cdf.names, laws[0].cdf
    region = Region((), x.symbols)
    support = mapped(typed.support, lambda formula: substitute(formula, {name: x}))
    cases = multiplied([Factor([(support, substitute(typed.weight, {name: x}))])], region)
    return [(_pruned(part.beyond(region)), value) for part, value in cases]


def typed_cdf(variable: Expr, x: Formula) -> Step | None:
    pieces, title = cdf_pieces(variable, x), said(variable)
    words = [f"{title} has the cdf {function_of('F', title, x)} = ", *in_words(pieces), "."]
    return Premise(words) if pieces else None


def _pruned(guard: Truth) -> Truth:
    """Without single points, and the bounds on one letter that follow from others on it."""
    sides = [c for c in conjuncts(guard) if not (isinstance(c, Sign) and c.relation == "!=")]
    plain = [side for side in sides if not any(map(has_pieces, formulas_in(side)))]
    if len(plain) < len(sides):  # a root in a limit is only real within the other limits
        within = Region(plain, symbols_of(formulas_in(guard)))
        sides = list(conjuncts(mapped(every(sides), lambda formula: refine(formula, within))))
    for side in [side for side in sides if isinstance(side, Sign)]:
        names = side.formula.symbols
        rest = [
            s for s in sides if isinstance(s, Sign) and s is not side and s.formula.symbols == names
        ]
        if rest and Region([], names).narrowed(*rest).decide(side) is True:
            sides.remove(side)
    return every(sides)


def _with_counts_in(integrand: Integrand, guard: Truth, outside: Region) -> Integrand:
    """With each count that the guard fixes replaced by its value."""
    for test in conjuncts(guard):
        if isinstance(test, Sign) and test.relation == "=":
            counts = [name for name in test.formula.symbols if name in integrand.variables]
            is_count = len(counts) == 1 and integrand.variables[counts[0]]
            slope, offset = (is_count and line(test.formula, counts[0])) or (0, 0)
            if slope in (1, -1) and isinstance(offset, int) and len(integrand.variables) > 1:
                region = integrand.region(outside).narrowed(*integrand.known())
                integrand = integrand.opened(counts, region).at({counts[0]: -offset * slope})
    return integrand


def _merged(cells: Sequence[Patch]) -> list[Patch]:
    """Cases of the finite variables that cover one region are integrated together."""
    found: dict[object, Patch] = {}
    for cell in cells:
        key = tuple(cell.names), frozenset(conjuncts(cell.guard))
        found[key] = cell._replace(weight=cell.weight + found[key].weight) if key in found else cell
    return list(found.values())


def _fixed_laws(variable: Expr) -> list[Any]:
    is_drawn = isinstance(variable, Draw | Sample) and variable.flags & LAZY
    laws = (arg for arg in variable.args if is_drawn and arg.kind is Kind.LAW)
    return [fixed_value(law) for law in laws if not law.flags & (RANDOM | MEASURE)]


def is_typed(variable: Expr) -> bool:
    """Whether it is drawn from a density or mass function that the user wrote out."""
    laws = _fixed_laws(variable)
    return any(
        isinstance(law, JointByFormula)
        or (isinstance(law, ByFormula) and isinstance(law.family, GivenLaw))
        for law in laws
    )
