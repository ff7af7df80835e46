"""Conditions put to z3, which decides polynomial ones over the reals.

An atom that is not a symbol becomes a fresh unknown with a few true facts about it. That only
widens the search, so "no solution" can be trusted in every case.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from exactprob import limits
from exactprob.libraries import flint, sympy, z3
from exactprob.numbers.conditions import RELATIONS, Junction, Sign, Truth, Whole
from exactprob.numbers.exact import spell
from exactprob.numbers.formula import Atoms, Formula, Number, Polynomial, Sympy, divide, from_sympy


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


def real_root(coefficients: Sequence[int], index: int) -> Number:
    """A polynomial's real root by position from below, in radicals if it is quadratic."""
    x = sympy.Symbol("x")
    return from_sympy(sympy.rootof(sympy.Poly(coefficients[::-1], x), index, radicals=True))


class Solver:
    """One set of conditions, in a z3 context of its own so that threads do not share state."""

    def __init__(self, truths: Iterable[Truth] = ()) -> None:
        self.context = z3.Context()
        self.unknowns: dict[Sympy, Any] = {}
        self.claims: list[Any] = []
        self.facts: list[Any] = []  # those of the claims that only say what an atom is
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
        solver = z3.SolverFor("QF_NRA", ctx=self.context)
        solver.add(*self.claims, *also)
        verdict = check(solver, seconds)
        self.model = solver.model() if verdict else None
        return verdict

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
            case Whole(formula):  # all that real arithmetic can use: it is not between 0 and 1
                value = self.number(formula)
                return z3.Or(value <= 0, value >= 1)
        return z3.BoolVal(truth, self.context)

    def number(self, value: Number) -> Any:
        if not isinstance(value, Formula):
            return z3.RealVal(spell(value), self.context)
        top, bottom = (self._polynomial(value.atoms, part) for part in (value.top, value.bottom))
        return top / bottom

    def _polynomial(self, atoms: Atoms, polynomial: Polynomial) -> Any:
        unknowns = [self.unknown(atom) for atom in atoms]
        terms = []
        for powers, coefficient in polynomial.terms():
            factors = [x for x, power in zip(unknowns, powers, strict=True) for _ in range(power)]
            terms.append(z3.Product(self.number(int(coefficient)), *factors))
        return z3.Sum(terms)

    def unknown(self, atom: Sympy) -> Any:
        if atom not in self.unknowns:
            self.unknowns[atom] = z3.Real(f"x{len(self.unknowns)}", self.context)
            facts = self._facts(atom, self.unknowns[atom])
            self.facts += facts
            self.claims += facts
        return self.unknowns[atom]

    def _facts(self, atom: Sympy, x: Any) -> list[Any]:
        if atom.is_Symbol:
            return []
        if atom.func in (sympy.Max, sympy.Min, sympy.Abs):
            options = [self.number(from_sympy(part)) for part in atom.args]
            options += [-options[0]] if atom.func is sympy.Abs else []
            sides = [x <= option if atom.func is sympy.Min else x >= option for option in options]
            return [*sides, z3.Or([x == option for option in options])]
        if atom.is_Pow and atom.exp.is_Rational and atom.exp.p == 1 and atom.exp.q < 100:
            return [x >= 0, z3.Product([x] * atom.exp.q) == self.number(from_sympy(atom.base))]
        if atom.is_number:
            near = Fraction(str(atom.evalf(40)))
            slack = abs(near) / 10**30
            facts = [x > self.number(near - slack), x < self.number(near + slack)]
            if isinstance(atom, sympy.CRootOf):
                terms = (int(c) * z3.Product([x] * k) for (k,), c in atom.poly.terms())
                facts.append(z3.Sum(*terms) == 0)
            return facts
        if atom.is_Pow or atom.func is sympy.exp:
            base, exponent = (self.number(from_sympy(part)) for part in atom.as_base_exp())
            return [
                z3.Implies(base > 0, x > 0),
                z3.Implies(z3.And(base == 0, exponent > 0), x == 0),
                z3.Implies(z3.And(base >= 1, exponent >= 1), x >= base),
                z3.Implies(z3.And(base >= 0, base <= 1, exponent >= 1), x <= base),
            ]
        if atom.func is sympy.binomial:
            top, taken = (self.number(from_sympy(part)) for part in atom.args)
            return [z3.Implies(z3.And(taken >= 0, taken <= top), x > 0)]
        return [x > 0] if atom.func is sympy.factorial else []
