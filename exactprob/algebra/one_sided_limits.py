"""What a formula does just to one side of a point: which conditions hold, and what it tends to.

Put x = point + t, point - t or 1/t, with t small and positive. A polynomial in t then behaves as its
lowest term, which settles every question about a rational function. `abs`, `max`, `min`, `floor`
and pieces are replaced by the branch that applies. Only powers, exponentials and the like go to sympy.
"""

from typing import NamedTuple, cast

from exactprob.algebra.conditions import Junction, Sign, Truth, compare, every, some
from exactprob.algebra.eventually import finite_limit
from exactprob.algebra.exact import from_relation
from exactprob.algebra.formula import Formula, Number, Symbol, SympyExpr, collect, has, symbol
from exactprob.algebra.from_sympy import from_sympy
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.to_sympy import to_sympy
from exactprob.errors import OpenSymbolError, OutOfReachError, listing
from exactprob.libraries import sympy


def kinks(value: Number, name: Symbol) -> list[SympyExpr]:
    """The parts of a formula that may have a corner or a jump as the symbol moves."""
    if not isinstance(value, Formula):
        return []
    kinds = (
        sympy.Abs,
        sympy.Max,
        sympy.Min,
        sympy.floor,
        sympy.ceiling,
        sympy.Mod,
        sympy.Piecewise,
    )
    parts = () if value.is_plain else sympy.postorder_traversal(to_sympy(value))
    return [part for part in parts if isinstance(part, kinds) and part.has(name)]


class Approach(NamedTuple):
    """A symbol tending to a point, which may be infinite, from above (side 1) or below (-1)."""

    name: Symbol
    point: SympyExpr
    side: int

    def is_rational(self, value: Number) -> bool:
        atoms = value.atoms if isinstance(value, Formula) else ()
        return all(atom == self.name or not has(symbol(atom), self.name) for atom in atoms)

    def holds(self, truth: Truth, ledger: Ledger) -> Truth:
        """The condition on the other symbols for this to hold all the way in to the point."""
        if isinstance(truth, Junction):
            return (every if truth.every else some)(self.holds(p, ledger) for p in truth.parts)
        if isinstance(truth, bool) or self.name not in truth.formula.symbols:
            return truth
        if not isinstance(truth, Sign):  # a count comes near a point as its formula does
            return True
        value = self._branch(truth.formula, ledger)
        if not self.is_rational(value):
            if truth.relation == "!=":  # a smooth function has only isolated zeros
                return True
            end = self.limit(value, ledger)
            if end.is_number and end != 0:
                return compare(1 if end > 0 else -1, truth.relation)
            raise self._refusal()
        top, bottom = self._series(value)
        signs = [(_sign(top, a), _sign(bottom, b)) for a in "<>" for b in "<>"]
        same, opposite = (some(map(every, pair)) for pair in (signs[::3], signs[1:3]))
        zero = every(compare(c, "=") for c in top.values())
        nonzero = some(compare(c, "!=") for c in top.values())
        options = {">": [same], "<": [opposite], "=": [zero], "!=": [nonzero]}
        options |= {">=": [same, zero], "<=": [opposite, zero]}
        return some(options[truth.relation])

    def limit(self, value: Number, ledger: Ledger) -> SympyExpr:
        """The limit, which may be infinite. What it needs of other symbols goes to the domain."""
        value = self._branch(value, ledger)
        if isinstance(value, Formula) and not self.is_rational(value):
            if self.point is sympy.oo and (end := finite_limit(value, self.name)) is not None:
                return to_sympy(end)
            found = self._continued(to_sympy(value), ledger) if self.point.is_finite else None
            return self._by_sympy(to_sympy(value), ledger) if found is None else found
        top, bottom = self._series(value)
        if not top:
            return to_sympy(0)
        ratio = ledger.divide(top[min(top)], bottom[min(bottom)])
        if min(top) >= min(bottom):
            return to_sympy(ratio if min(top) == min(bottom) else 0)
        ledger.nonzero(ratio)
        for relation, infinity in ((">=", sympy.oo), ("<=", -sympy.oo)):
            if ledger.domain.decide(compare(ratio, relation)):
                return cast(SympyExpr, infinity)
        raise self._turns_on(to_sympy(ratio))

    def _series(self, value: Number) -> tuple[dict[int, Number], dict[int, Number]]:
        """The coefficient of each power of t, in the numerator and in the denominator."""
        t = symbol(sympy.Dummy("t"))
        near = from_sympy(self.point) + self.side * t if self.point.is_finite else -self.side / t
        moved = value.at({self.name: near}) if isinstance(value, Formula) else value
        top, bottom = (
            {k: c for (k,), c in sorted(collect(part, t.atoms).items()) if compare(c, "!=")}
            for part in (moved.numerator, moved.denominator)
        )
        return top, bottom

    def _branch(self, value: Number, ledger: Ledger) -> Number:
        while found := kinks(value, self.name):
            chosen = self._chosen(found[0], ledger)
            try:
                value = from_sympy(to_sympy(value).xreplace({found[0]: chosen}))
            except ZeroDivisionError:
                raise self._refusal() from None
            if found[0] in kinks(value, self.name):
                raise self._refusal()
        return value

    def _chosen(self, kink: SympyExpr, ledger: Ledger) -> SympyExpr:
        def is_so(truth: Truth) -> bool:
            verdict = ledger.domain.decide(self.holds(truth, ledger))
            if verdict is None:
                raise self._turns_on(kink)
            return verdict

        args = cast(tuple[SympyExpr, ...], kink.args)
        first = args[0]
        if isinstance(kink, sympy.Piecewise):
            for value, condition in kink.args:
                if is_so(every(from_relation(condition))):
                    return cast(SympyExpr, value)
            raise self._refusal()
        if isinstance(kink, sympy.Mod):
            return cast(SympyExpr, first - args[1] * sympy.floor(first / args[1]))
        if isinstance(kink, sympy.ceiling):
            return cast(SympyExpr, -sympy.floor(-first, evaluate=False))
        if isinstance(kink, sympy.floor):
            end = self.limit(from_sympy(first), ledger)
            if not (end.is_number and end.is_finite):
                raise self._refusal()
            below: SympyExpr = sympy.floor(end)
            return below if is_so(compare(from_sympy(first - below), ">=")) else below - 1
        relation = "<" if isinstance(kink, sympy.Min) else ">"
        for other in [-first] if isinstance(kink, sympy.Abs) else args[1:]:
            if is_so(compare(from_sympy(other - first), relation)):
                first = other
        return first

    def _continued(self, part: SympyExpr, ledger: Ledger) -> SympyExpr | None:
        """The value at the point, if the expression is plainly continuous there."""
        if part == self.name or not part.has(self.name):
            return self.point if part == self.name else part
        inner = [self._continued(cast(SympyExpr, arg), ledger) for arg in part.args]
        if any(arg is None for arg in inner):
            return None
        if part.func in (sympy.Add, sympy.Mul, sympy.exp, sympy.erf, sympy.erfc):
            return cast(SympyExpr, part.func(*inner))
        if part.func not in (sympy.Pow, sympy.log):
            return None
        base = from_sympy(inner[0])
        if part.is_Pow and ledger.domain.decide(compare(from_sympy(inner[1]), ">")):
            return to_sympy(0) if base == 0 else cast(SympyExpr, part.func(*inner))
        if ledger.domain.decide(
            compare(base, "!=" if part.is_Pow and part.args[1].is_Integer else ">")
        ):
            return cast(SympyExpr, part.func(*inner))
        return None

    def _by_sympy(self, written: SympyExpr, ledger: Ledger) -> SympyExpr:
        # sympy takes an unknown power of 0 to be of whichever sign suits it.
        for power in written.atoms(sympy.Pow):
            if power.base.has(self.name) and power.exp.free_symbols - {self.name}:
                base = self.limit(from_sympy(power.base), ledger)
                if base == 0 or base.is_infinite:
                    raise self._turns_on(power.exp)
        there, back = _interiors(cast(set[Symbol], written.free_symbols) - {self.name}, ledger)
        side = "+" if self.side > 0 else "-"
        try:
            found: SympyExpr = sympy.limit(written.xreplace(there), self.name, self.point, side)
            if found in (sympy.oo, -sympy.oo):
                return found
            if found.has(sympy.Limit, sympy.AccumBounds, self.name):
                raise self._refusal()
            value = from_sympy(found.xreplace(back))
        except (NotImplementedError, ValueError, TypeError, ZeroDivisionError, sympy.PoleError):
            raise self._refusal() from None
        ledger.nonzero(value.denominator)
        return to_sympy(value)

    def _refusal(self) -> OutOfReachError:
        return OutOfReachError(f"no way is known to the limit as {self.name} tends to {self.point}")

    def _turns_on(self, part: SympyExpr) -> OpenSymbolError:
        others = listing(sorted(map(str, part.free_symbols - {self.name})))
        if not others:
            return self._refusal()
        return OpenSymbolError(
            f"what happens as {self.name} tends to {self.point} depends on {others}; add `with`"
        )


def _sign(series: dict[int, Number], relation: str) -> Truth:
    """That the first coefficient which is not 0 has this sign."""
    truth: Truth = False
    for coefficient in reversed(series.values()):
        truth = some([compare(coefficient, relation), every([compare(coefficient, "="), truth])])
    return truth


def _interiors(
    names: set[Symbol], ledger: Ledger
) -> tuple[dict[Symbol, SympyExpr], dict[SympyExpr, SympyExpr]]:
    """Each bounded symbol in terms of a positive one, which is a fact that sympy can use."""
    there, back = {}, {}
    for name in sorted(names, key=str):
        span, positive = ledger.domain.spans.get(name), sympy.Dummy(positive=True)
        if span is None or span.low is None:
            continue
        # n >= 1 lies inside n > 0.
        margin = 1 if ledger.domain.is_count(name) and span.low > 0 else 0
        low = to_sympy(span.low - margin)
        ledger.suppose(compare(symbol(name), ">", span.low - margin))
        there[name], back[positive] = low + positive, name - low
        if span.high is not None:
            high = to_sympy(span.high + margin)
            ledger.suppose(compare(symbol(name), "<", span.high + margin))
            there[name] = low + (high - low) / (1 + positive)
            back[positive] = (high - name) / (name - low)
    return there, back
