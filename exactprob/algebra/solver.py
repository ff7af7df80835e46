"""Conditions put to z3, which decides polynomial ones over the reals.

An atom that is not a symbol becomes a fresh unknown with a few true facts about it. That only
widens the search, so "no solution" can be trusted in every case.

Whole numbers are found by branch and bound: a real solution with n = 5/2 adds "n <= 2 or n >= 3".
That alone would never refute 2a = 2b + 1, so it takes turns with z3's integer arithmetic.
"""

import itertools
import math
import time
from collections.abc import Iterable, Sequence
from typing import Any

from exactprob import limits
from exactprob.algebra.balls import Held, enclosures
from exactprob.algebra.branches import Branching
from exactprob.algebra.conditions import (
    RELATIONS,
    Junction,
    Sign,
    Truth,
    Whole,
    compare,
    some,
    truth_at,
)
from exactprob.algebra.formula import (
    Atom,
    Atoms,
    Call,
    Formula,
    Number,
    Symbol,
    calls_in,
    divide,
    symbol,
)
from exactprob.algebra.gamma import Gamma
from exactprob.algebra.integer_polynomials import Polynomial
from exactprob.algebra.powers import Exp, Power, exp
from exactprob.algebra.real_roots import RealRoot, real_root
from exactprob.algebra.rounding import Floor, floor
from exactprob.errors import OutOfReachError
from exactprob.libraries import flint, z3

_FIRST_TURN_SECONDS = 0.1
_HIGHEST_ROOT = 100


def check(solver: Any, seconds: float = math.inf) -> bool | None:
    """Run a z3 solver until the deadline at the latest. None if it cannot tell."""
    solver.set(timeout=max(1, round(1000 * min(seconds, limits.time_left(), 1e6))))
    verdict = solver.check()
    if verdict != z3.unknown:
        return bool(verdict == z3.sat)
    if "keyboard" in solver.reason_unknown():  # z3 catches Ctrl-C itself
        raise KeyboardInterrupt
    return None


def checked(solver: Any) -> bool:
    return certain(check(solver))


def certain(verdict: bool | None) -> bool:
    """The verdict of a solver that had all the time that is left."""
    if verdict is None:
        raise limits.out_of_time()
    return verdict


class Solver:
    """One set of conditions, in a z3 context of its own so that threads do not share state."""

    def __init__(self, truths: Iterable[Truth] = ()) -> None:
        self.context = z3.Context()
        self.unknowns: dict[Atom, Any] = {}
        self.claims: list[Any] = []
        self.facts: list[Any] = []  # those of the claims that only say what an atom is
        self.wholes: dict[Formula, Any] = {}  # for each, a z3 flag that means "it is whole"
        self.cuts: list[Any] = []  # gaps between whole numbers, learnt while solving
        self.model: Any = None
        for truth in truths:
            self.add(truth)

    def add(self, truth: Truth) -> None:
        claim = self.translate(truth)
        self.claims.append(claim)

    def satisfiable(self, seconds: float = math.inf, *also: Any) -> bool | None:
        """Whether the conditions can all hold; None if z3 cannot tell in this time.

        `also` are z3's own claims, for this call only.
        """
        if not self.wholes:
            return self._run(z3.SolverFor("QF_NRA", ctx=self.context), seconds, also)
        end, turn = time.monotonic() + seconds, _FIRST_TURN_SECONDS
        while time.monotonic() < end:
            for method in (self._by_branching, self._by_integers):
                verdict = method(min(turn, end - time.monotonic()), also)
                if verdict is not None:
                    return verdict
            turn *= 2
        self.model = None
        return None

    def _run(self, solver: Any, seconds: float, also: Iterable[Any]) -> bool | None:
        solver.add(*self.claims, *self.cuts, *also)
        verdict = check(solver, seconds)
        self.model = solver.model() if verdict else None
        return verdict

    def _by_branching(self, seconds: float, also: Iterable[Any]) -> bool | None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            verdict = self._run(z3.SolverFor("QF_NRA", ctx=self.context), left, also)
            if not verdict:
                return verdict
            wanted = (
                f for f, flag in self.wholes.items() if z3.is_true(self.model.eval(flag, True))
            )
            broken = {f: value for f in wanted if not isinstance(value := self.value(f), int)}
            if not broken:
                return True
            for formula, value in broken.items():
                self._cut(formula, floor(value))
        return None

    def _cut(self, formula: Formula, below: Number) -> None:
        value, low, high = self.number(formula), self.number(below), self.number(below + 1)
        self.cuts.append(z3.Implies(self.wholes[formula], z3.Or(value <= low, value >= high)))

    def _by_integers(self, seconds: float, also: Iterable[Any]) -> bool | None:
        exact = [
            z3.Implies(flag, self.number(formula) == z3.ToReal(z3.FreshInt(ctx=self.context)))
            for formula, flag in self.wholes.items()
        ]
        return self._run(z3.Solver(ctx=self.context), seconds, [*also, *exact])

    def value(self, value: Number) -> Number:
        """A formula's value in the solution just found."""
        found = self.model.eval(self.number(value), True)
        if z3.is_rational_value(found):
            return divide(
                *(int(flint.fmpz(str(part))) for part in (found.numerator(), found.denominator()))
            )
        coefficients = [int(str(c)) for c in found.poly()]
        return real_root(coefficients, found.index() - 1)

    def translate(self, truth: Truth) -> Any:
        """A comparison holds only where its roots are real."""
        claim = self._claim(truth)
        needs = self._real(truth.formula) if isinstance(truth, Sign | Whole) else []
        return z3.And(claim, *needs) if needs else claim

    def _real(self, value: Number) -> list[Any]:
        """What its roots need. Those of a piece need it only where that piece applies."""
        needs = []
        for call in calls_in(value):
            if isinstance(call, Branching):
                inner = ((guard, self._real(piece)) for guard, piece in call.cases)
                needs += [z3.Implies(self.translate(g), z3.And(own)) for g, own in inner if own]
            elif _is_root(call) and call.symbols:
                needs.append(self.translate(compare(call.args[0], ">=")))
            elif call.symbols and not isinstance(call, Held):
                needs += (need for argument in call.args for need in self._real(argument))
        return needs

    def _claim(self, truth: Truth) -> Any:
        match truth:
            case Sign(formula, relation):
                top = self._polynomial(formula.atoms, formula.top)
                if formula.bottom.is_constant():
                    return RELATIONS[relation](top, 0)
                # z3 lets x/0 be anything, so multiply out and rule that case out.
                bottom = self._polynomial(formula.atoms, formula.bottom)
                signed = top if relation in ("=", "!=") else top * bottom
                return z3.And(bottom != 0, RELATIONS[relation](signed, 0))
            case Junction(every, parts):
                return (z3.And if every else z3.Or)([self.translate(part) for part in parts])
            case Whole(formula):
                if formula not in self.wholes:
                    self.wholes[formula] = z3.FreshBool(ctx=self.context)
                    self._cut(formula, 0)
                defined = self._polynomial(formula.atoms, formula.bottom) != 0
                return z3.And(defined, self.wholes[formula])
        return z3.BoolVal(truth, self.context)

    def number(self, value: Number) -> Any:
        if not isinstance(value, Formula):
            return z3.RealVal(
                str(flint.fmpq(int(value.numerator), value.denominator)), self.context
            )
        top, bottom = (self._polynomial(value.atoms, part) for part in (value.top, value.bottom))
        return top / bottom

    def _polynomial(self, atoms: Atoms, polynomial: Polynomial) -> Any:
        unknowns = [self.unknown(atom) for atom in atoms]
        if polynomial.total_degree() > limits.SOLVER_DEGREE:
            raise OutOfReachError("this condition is of too high a degree to be solved")
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = [x for x, power in zip(unknowns, powers, strict=True) for _ in range(power)]
            terms.append(z3.Product(self.number(int(coefficient)), *factors))
        return z3.Sum(terms)

    def unknown(self, atom: Atom) -> Any:
        if atom not in self.unknowns:
            self.unknowns[atom] = z3.Real(f"x{len(self.unknowns)}", self.context)
            facts = self._facts(atom, self.unknowns[atom])
            self.facts += facts
            self.claims += facts
        return self.unknowns[atom]

    def _facts(self, atom: Atom, x: Any) -> list[Any]:
        if not isinstance(atom, Call):
            return []
        if isinstance(atom, Branching):
            cases = atom.cases
            return [z3.Implies(self.translate(g), x == self.number(v)) for g, v in cases]
        if isinstance(atom, Floor):
            inside = self.number(atom.args[0])
            return [x <= inside, inside < x + 1, self.translate(Whole(symbol(atom)))]
        if isinstance(atom, Power) and _is_root(atom):
            base = self.number(atom.base)
            is_root = z3.Product([x] * atom.order) == base
            return [x >= 0, z3.Implies(base >= 0, is_root) if atom.symbols else is_root]
        if not atom.symbols:
            return self._of_constant(atom, x)
        if isinstance(atom, Power | Exp):
            base = self.number(atom.base if isinstance(atom, Power) else exp(1))
            exponent = self.number(atom.exponent)
            return [
                z3.Implies(base > 0, x > 0),
                z3.Implies(z3.And(base == 0, exponent > 0), x == 0),
                z3.Implies(z3.Or(base == 1, exponent == 0), x == 1),
                z3.Implies(z3.And(base > 0, (base - 1) * exponent > 0), x > 1),
                z3.Implies(z3.And(base > 0, (base - 1) * exponent < 0), x < 1),
                z3.Implies(z3.And(base >= 1, exponent >= 1), x >= base),
                z3.Implies(z3.And(base >= 0, base <= 1, exponent >= 1), x <= base),
            ]
        if isinstance(atom, Gamma):
            return [z3.Implies(self.number(atom.args[0]) > 0, x > 0)]
        low, high = atom.ends
        return [
            *([] if low is None else [x >= self.number(low)]),
            *([] if high is None else [x <= self.number(high)]),
        ]

    def _of_constant(self, atom: Call, x: Any) -> list[Any]:
        facts = []
        for low, high in itertools.islice(enclosures(symbol(atom), 128), 1):
            facts += [x >= self.number(low), x <= self.number(high)]
        if isinstance(atom, RealRoot):
            terms = (
                self.number(c) * z3.Product([1, *[x] * k]) for k, c in enumerate(atom.args[1:])
            )
            facts.append(z3.Sum(*terms) == 0)
        return facts


def _is_root(call: Call) -> bool:
    return isinstance(call, Power) and call.is_radical and call.order < _HIGHEST_ROOT


def some_points(truth: Truth, names: Sequence[Symbol], most: int) -> list[dict[Symbol, Number]]:
    """Up to `most` solutions. If there are fewer, z3 has shown that there are no more."""
    solver = Solver([truth])
    points: list[dict[Symbol, Number]] = []
    while len(points) < most and certain(solver.satisfiable()):
        points.append({name: solver.value(symbol(name)) for name in names})
        if truth_at(truth, points[-1]) is False:  # z3 knows only a few facts about exp, say
            raise OutOfReachError("no exact way is known to the points that meet these conditions")
        solver.add(some(compare(symbol(name), "!=", v) for name, v in points[-1].items()))
    return points
