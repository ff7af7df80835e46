"""Formulas: quotients of integer polynomials, always in lowest terms.

The unknowns of the polynomials are *atoms*: sympy symbols, and whatever else is not a rational
function of them, such as sqrt(2), exp(-10) or 2^n. FLINT does the arithmetic, hundreds of times
faster than sympy would, and sympy sees a formula only at the border.

A formula that turns out constant becomes an int or a Fraction, so every `Number` has one form and
`==` and `hash` mean what they should.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cmp_to_key, lru_cache
from typing import Any, TypeAlias

from exactprob import limits
from exactprob.errors import InputError
from exactprob.libraries import flint, sympy

Polynomial: TypeAlias = Any  # flint.fmpz_mpoly
Sympy: TypeAlias = Any  # a sympy expression
Atoms: TypeAlias = tuple[Sympy, ...]
Rational: TypeAlias = int | Fraction

# Past this many terms a factorisation is slow to find and no easier to read.
_WORTH_FACTORING = 400


class Formula:
    """An exact value that is not a rational number. Build one with `symbol` or `from_sympy`."""

    __slots__ = ("_hash", "_written", "atoms", "bottom", "top")

    def __init__(self, atoms: Atoms, top: Polynomial, bottom: Polynomial) -> None:
        self.atoms, self.top, self.bottom = atoms, top, bottom
        self._written: Sympy = None
        self._hash: int | None = None

    @property
    def symbols(self) -> frozenset[Sympy]:
        return frozenset().union(*(atom.free_symbols for atom in self.atoms))

    @property
    def is_plain(self) -> bool:
        """Whether every atom is a bare symbol."""
        return all(atom.is_Symbol for atom in self.atoms)

    @property
    def is_nested(self) -> bool:
        """Whether part of it is kept as a computation, because it is too long to expand."""
        return any(getattr(atom, "is_nested", False) for atom in self.atoms)

    @property
    def numerator(self) -> Number:
        return quotient(self.atoms, self.top)

    @property
    def denominator(self) -> Number:
        return quotient(self.atoms, self.bottom)

    def factors(self) -> list[Formula]:
        """The numerator's distinct factors: the formula is 0 just where one of them is."""
        large = len(self.top) > _WORTH_FACTORING
        parts = [self.top] if large else [part for part, _ in self.top.factor()[1]]
        values = (quotient(self.atoms, part) for part in parts)
        return [value for value in values if isinstance(value, Formula)]

    def at(self, values: Mapping[Sympy, Number]) -> Number:
        """The value when these symbols are replaced."""
        if self.symbols.isdisjoint(values):
            return self
        images = [_image(atom, values) for atom in self.atoms]
        return divide(_evaluate(self.top, images), _evaluate(self.bottom, images))

    def derivative(self, name: Sympy) -> Number:
        if not self.is_plain:
            written = to_sympy(self)
            real = {s: sympy.Dummy(real=True) for s in self.symbols if written.has(sympy.Abs)}
            slope = written.xreplace(real).diff(real.get(name, name))
            return from_sympy(slope.xreplace({dummy: s for s, dummy in real.items()}))
        if name not in self.atoms:
            return 0
        index, top, bottom = self.atoms.index(name), self.top, self.bottom
        rise = top.derivative(index) * bottom - top * bottom.derivative(index)
        return quotient(self.atoms, rise, bottom * bottom)

    def __add__(self, other: Number) -> Number:
        atoms, [(a, b), (c, d)] = align([self, other])
        if b == d:
            return quotient(atoms, a + c, b)
        return quotient(atoms, multiply(a, d) + multiply(c, b), multiply(b, d))

    def __mul__(self, other: Number) -> Number:
        atoms, [(a, b), (c, d)] = align([self, other])
        return quotient(atoms, multiply(a, c), multiply(b, d))

    def __truediv__(self, other: Number) -> Number:
        atoms, [(a, b), (c, d)] = align([self, other])
        return quotient(atoms, multiply(a, d), multiply(b, c))

    def __pow__(self, exponent: int) -> Number:
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return quotient(self.atoms, _raised(top, abs(exponent)), _raised(bottom, abs(exponent)))

    def __neg__(self) -> Formula:
        return Formula(self.atoms, -self.top, self.bottom)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __rtruediv__(self, other: Number) -> Number:
        return self**-1 * other

    __radd__ = __add__
    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Formula)
            and self.atoms == other.atoms
            and self.top == other.top
            and self.bottom == other.bottom
        )

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.atoms, *self.top.coeffs(), self.top.degrees()))
        return self._hash

    def __repr__(self) -> str:
        return str(to_sympy(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_sympy, (to_sympy(self),)


Number: TypeAlias = int | Fraction | Formula


def symbol(name: str | Sympy) -> Formula:
    """The formula that is just this symbol (or other atom)."""
    atom = sympy.Symbol(name) if isinstance(name, str) else name
    return Formula((atom,), ring(1).gen(0), ring(1).constant(1))


def symbols_of(values: Iterable[object]) -> frozenset[Sympy]:
    return frozenset().union(*(value.symbols for value in values if isinstance(value, Formula)))


def divide(top: Number, bottom: Number) -> Number:
    """Exact division: unlike `/`, it never makes a float of two ints."""
    if isinstance(top, Formula) or isinstance(bottom, Formula):
        return top / bottom  # type: ignore[return-value]
    return simplest(Fraction(top, bottom))


def simplest(value: Fraction) -> Rational:
    return value.numerator if value.denominator == 1 else value


@lru_cache(maxsize=256)
def ring(size: int) -> Any:
    return flint.fmpz_mpoly_ctx.get(("x", size), "lex")


def align(values: Iterable[Number]) -> tuple[Atoms, list[tuple[Polynomial, Polynomial]]]:
    """Each value as a numerator and a denominator in one ring, with that ring's atoms."""
    values = list(values)
    position = _positions(frozenset(v.atoms for v in values if isinstance(v, Formula)))
    atoms, context = tuple(position), ring(len(position))

    def lift(value: Number) -> tuple[Polynomial, Polynomial]:
        if not isinstance(value, Formula):
            return context.constant(int(value.numerator)), context.constant(value.denominator)
        if len(value.atoms) == len(atoms):
            return value.top, value.bottom
        move = {index: position[atom] for index, atom in enumerate(value.atoms)}
        return (
            value.top.project_to_context(context, move),
            value.bottom.project_to_context(context, move),
        )

    return atoms, [lift(value) for value in values]


@lru_cache(maxsize=4096)
def _positions(groups: frozenset[Atoms]) -> dict[Sympy, int]:
    atoms = sorted({atom for group in groups for atom in group}, key=lambda atom: atom.sort_key())
    return {atom: index for index, atom in enumerate(atoms)}


def quotient(atoms: Atoms, top: Polynomial, bottom: Polynomial = 1) -> Number:
    """The number top/bottom, for polynomials (or ints) in these atoms."""
    context = ring(len(atoms))
    top, bottom = (context.constant(p) if isinstance(p, int) else p for p in (top, bottom))
    if bottom.is_zero():
        raise ZeroDivisionError
    if not bottom.is_one():
        common = top.gcd(bottom)
        if bottom.leading_coefficient() < 0:
            common = -common
        top, bottom = top / common, bottom / common
    if top.is_constant() and bottom.is_constant():
        return divide(int(top.leading_coefficient()), int(bottom.leading_coefficient()))
    degrees = list(map(max, top.degrees(), bottom.degrees()))
    if _needs_rewriting(atoms, top) or _needs_rewriting(atoms, bottom):
        return divide(*(from_sympy(_expanded(atoms, part)) for part in (top, bottom)))
    return _trimmed(atoms, top, bottom, degrees)


def _needs_rewriting(atoms: Atoms, polynomial: Polynomial) -> bool:
    """Whether atoms combine, as in sqrt(2)^2 or exp(1)*exp(2), which FLINT cannot know."""
    special = [index for index, atom in enumerate(atoms) if not atom.is_Symbol and _combines(atom)]
    if not special or not all(isinstance(atom, sympy.Expr) for atom in atoms):
        return False
    for powers in polynomial.monoms():
        factors = [atoms[index] for index in special for _ in range(powers[index])]
        if len(factors) > 1 and len(set(sympy.Mul(*factors).args) & set(factors)) < len(factors):
            return True
    return False


def _combines(atom: Sympy) -> bool:
    if atom.is_Pow:
        return bool(atom.exp.is_Rational)
    return bool(atom is sympy.E or (atom.func is sympy.exp and atom.is_number))


def _trimmed(atoms: Atoms, top: Polynomial, bottom: Polynomial, degrees: list[int]) -> Formula:
    if all(degrees):
        return Formula(atoms, top, bottom)
    used = [index for index, degree in enumerate(degrees) if degree]
    context, move = ring(len(used)), {old: new for new, old in enumerate(used)}
    top, bottom = (part.project_to_context(context, move) for part in (top, bottom))
    return Formula(tuple(atoms[index] for index in used), top, bottom)


def collect(value: Number, atoms: Sequence[Sympy]) -> dict[tuple[int, ...], Number]:
    """A polynomial in these atoms as its coefficient for each list of their powers."""
    if not isinstance(value, Formula):
        return {(0,) * len(atoms): value}
    places = [value.atoms.index(atom) if atom in value.atoms else None for atom in atoms]
    groups: dict[tuple[int, ...], dict[tuple[int, ...], int]] = {}
    for powers, coefficient in value.top.terms():
        key = tuple(0 if place is None else int(powers[place]) for place in places)
        rest = tuple(0 if place in places else power for place, power in enumerate(powers))
        groups.setdefault(key, {})[rest] = coefficient
    context = ring(len(value.atoms))
    return {k: quotient(value.atoms, context.from_dict(g), value.bottom) for k, g in groups.items()}


def without(value: Number, factor: Number) -> tuple[Number, int]:
    """The value with a factor taken out of its top or bottom, and how many times it went."""

    def degree(part: Number) -> int:
        return (
            int(part.top.total_degree() + part.bottom.total_degree())
            if isinstance(part, Formula)
            else 0
        )

    times = 0
    while isinstance(factor, Formula):
        simpler = min(divide(value, factor), value * factor, key=degree)
        if degree(simpler) >= degree(value):
            break
        value, times = simpler, times + 1
    return value, times


def require_terms(count: float) -> None:
    limits.require(
        count, limits.TERMS, "the formula could have {} terms", "give some of its symbols values"
    )


def multiply(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > limits.TERMS:
        box = math.prod(int(i + j) + 1 for i, j in zip(a.degrees(), b.degrees(), strict=True))
        require_terms(min(len(a) * len(b), box))
    return a * b


def _raised(base: Polynomial, exponent: int) -> Polynomial:
    require_terms(exponent)
    box = math.prod(int(degree) * exponent + 1 for degree in base.degrees())
    terms = box if box < 100 else min(box, math.comb(exponent + len(base) - 1, len(base) - 1))
    require_terms(terms)
    bits = exponent * (int(sum(map(abs, base.coeffs()))) - 1).bit_length()
    limits.require(
        terms * bits // 8, limits.MEMORY_BYTES, "this power needs {} bytes", "use a smaller one"
    )
    return base**exponent


def _image(atom: Sympy, values: Mapping[Sympy, Number]) -> Number:
    if atom.is_Symbol:
        return values[atom] if atom in values else symbol(atom)
    inside = atom.free_symbols & values.keys()
    return from_sympy(atom.xreplace({name: to_sympy(values[name]) for name in inside}))


def _evaluate(polynomial: Polynomial, images: list[Number]) -> Number:
    """Substitute without fractions: x = a/b goes in as a, and b makes up each term's degree."""
    if polynomial.is_constant():
        return int(polynomial.leading_coefficient())
    atoms, parts = align(images)
    degrees = [int(degree) for degree in polynomial.degrees()]
    padded = ring(2 * len(images)).from_dict(
        {
            (*powers, *(d - p for d, p in zip(degrees, powers, strict=True))): coefficient
            for powers, coefficient in polynomial.terms()
        }
    )
    tops, bottoms = zip(*parts, strict=True)
    scale = math.prod(bottom**degree for bottom, degree in zip(bottoms, degrees, strict=True))
    return quotient(atoms, padded.compose(*tops, *bottoms, ctx=ring(len(atoms))), scale)


def from_sympy(expression: Sympy) -> Number:
    if expression.is_Rational:
        return divide(int(expression.p), int(expression.q))
    if expression.is_Symbol:
        return symbol(expression)
    if expression.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        raise ZeroDivisionError
    if expression.is_Add:
        return sum(map(from_sympy, expression.args))
    if expression.is_Mul:
        return math.prod(map(from_sympy, expression.args))
    if expression.is_number and expression.is_real is False:
        raise InputError(f"{expression} is not a real number")
    if expression.is_Pow or expression.func is sympy.exp:
        return _from_power(*expression.as_base_exp())
    return symbol(expression)


def _from_power(base: Sympy, exponent: Sympy) -> Number:
    """Split a power into atoms, so that 2^n, (1/2)^n and 4^(n + 1) all speak of 2^n."""
    exponent = exponent.expand()
    if base is sympy.E and exponent.is_Rational:
        atom = symbol(sympy.exp(abs(exponent)))
        return atom if exponent > 0 else 1 / atom
    if exponent.is_Integer:
        value = from_sympy(base)
        return value ** int(exponent) if isinstance(value, Formula) else value
    if exponent.is_Add:
        parts = [from_sympy(base**term) for term in exponent.args]
        return math.prod(parts)
    coefficient, rest = exponent.as_coeff_Mul()
    rest = rest / coefficient.q
    if base.is_Rational and base > 0 and not rest.is_number:
        primes = sympy.factorrat(base, limit=10**5).items()
        powers = [symbol(p**rest) ** int(k * coefficient.p) for p, k in primes]
        return math.prod(powers)
    if abs(coefficient.p) == 1 or not rest.is_number:
        return symbol(base**rest) ** int(coefficient.p)
    return symbol(base**exponent)


def to_sympy(value: Number) -> Sympy:
    """The value as a person would write it: factored wherever that is no longer."""
    if not isinstance(value, Formula):
        return sympy.Rational(value.numerator, value.denominator)
    if value._written is None:
        value._written = _write(value)
    return value._written


def _write(value: Formula) -> Sympy:
    atoms = value.atoms
    if all(atom.is_number for atom in atoms):
        plain = _expanded(atoms, value.top) / _expanded(atoms, value.bottom)
        if all(atom.is_Pow and atom.exp == sympy.S.Half for atom in atoms) and len(atoms) < 4:
            return sympy.radsimp(plain).expand()
        return min(plain, plain.expand(), key=sympy.count_ops)
    (above, tops), (below, bottoms) = _factored(value.top), _factored(value.bottom)
    parts = [*tops, *((part, -power) for part, power in bottoms)]
    scale = Fraction(above, below)
    if scale < 0:  # a difference can take the sign: (1 - p)/2, not -(p - 1)/2
        for index, (part, power) in enumerate(parts):
            if power % 2 and min(part.coeffs()) < 0:
                parts[index], scale = (-part, power), -scale
                break
    powers = [_expanded(atoms, part) ** power for part, power in parts]
    written = sympy.Mul(to_sympy(scale), *powers)
    if any(atom.is_Pow and not atom.exp.is_number for atom in atoms) and len(value.top) < 20:
        # 1 - (5/6)^n is held as (2^n 3^n - 5^n)/(2^n 3^n).
        spread = [sympy.expand_mul(written)] * (len(value.bottom) == 1)
        forms = (written, *spread, *_by_powers(value))
        options = (sympy.powsimp(option, deep=True) for option in forms)
        return min(options, key=sympy.count_ops)
    return written


def _by_powers(value: Formula) -> list[Sympy]:
    """With a term for each power such as (1 - p)^n, if there are several and none divides."""
    powers = [atom for atom in value.atoms if atom.is_Pow and not atom.exp.is_number]
    terms = collect(value.numerator, powers)
    if len(terms) < 2 or any(map(any, collect(value.denominator, powers))):
        return []
    parts = (
        to_sympy(divide(coefficient, value.denominator)) * math.prod(map(pow, powers, degrees))
        for degrees, coefficient in terms.items()
    )
    return [sympy.Add(*parts)]


def _factored(polynomial: Polynomial) -> tuple[int, list[tuple[Polynomial, int]]]:
    if polynomial.is_constant():
        return int(polynomial.leading_coefficient()), []
    scale, whole = polynomial.primitive()
    parts = [(whole, 1)]
    if 1 < len(polynomial) <= _WORTH_FACTORING:
        content, factors = polynomial.factor()
        if sum(len(part) for part, _ in factors if len(part) > 1) <= len(polynomial):
            scale, parts = content, factors
    for index, (part, power) in enumerate(parts):
        # Symbols mostly lie in [0, 1], so prefer the sign that is positive in the middle of it.
        if sum(Fraction(int(c), 2 ** int(sum(powers))) for powers, c in part.terms()) < 0:
            parts[index], scale = (-part, power), scale * (-1) ** power
    return int(scale), parts


def _expanded(atoms: Atoms, polynomial: Polynomial) -> Sympy:
    # With plain symbols nothing can combine, so sympy need not look; it only expects its own order.
    combine = not all(atom.is_Symbol for atom in atoms)
    in_order = cmp_to_key(sympy.Basic.compare)
    rows = [
        (int(c), [(i, int(p)) for i, p in enumerate(powers) if p])
        for powers, c in polynomial.terms()
    ]
    factors = {(i, p): atoms[i] ** p for i, p in {pair for _, pairs in rows for pair in pairs}}
    rank = {pair: r for r, pair in enumerate(sorted(factors, key=lambda f: in_order(factors[f])))}
    terms = [
        sympy.Mul(
            *[c] * (c != 1),
            *(factors[f] for f in sorted(pairs, key=rank.__getitem__)),
            evaluate=combine,
        )
        for c, pairs in rows
    ]
    return sympy.Add(*sorted(terms, key=lambda t: (not t.is_Number, in_order(t))), evaluate=combine)
