"""Formulas, `solve` and `range`, against the oracle's numbers at the edges and in between."""

import itertools
from fractions import Fraction

import sympy

from .cases import UNDEFINED, Case, read_range
from .models import Model
from .terms import Form, named
from .worlds import mean, where, worlds_of

GRID = [Fraction(k, 6) for k in range(7)]
EDGES = [Fraction(0), Fraction(1), Fraction(1, 2), Fraction(2, 7)]
OPPOSITE = Form("1 - {0}", "1 - {0}", lambda p: 1 - p)
SIGNS = {"<": Fraction.__lt__, ">=": Fraction.__ge__, "=": Fraction.__eq__}


def formula_at(points):
    """Read a formula as its values at some points. Where it says that it fails, it is undefined."""

    def read(answer):
        value = sympy.sympify(answer["value"])
        provisos = sympy.sympify([*answer.get("domain", []), *answer.get("conditions", [])])
        values = []
        for point in points:
            numbers = {sympy.Symbol(name): sympy.Rational(x) for name, x in point.items()}
            if all(proviso.subs(numbers) for proviso in provisos):
                number = value.subs(numbers).doit()
                values.append(Fraction(number.p, number.q) if number.is_Rational else str(number))
            else:
                values.append(UNDEFINED)
        return values

    return read


def formula_case(lines, question, points, values):
    expected = UNDEFINED if set(values) == {UNDEFINED} else values

    def read(answer):
        found = formula_at(points)(answer)
        return UNDEFINED if set(found) == {UNDEFINED} else found

    return Case(lines, question, expected, read=read)


class Quantity:
    """A random probability or mean in a model with symbols."""

    def __init__(self, model, conditional=True):
        self.model, rng = model, model.rng
        letter, self.target = rng.choice([("P", model.event()), ("E", model.number(1))])
        self.given = model.event(1) if conditional and rng.random() < 0.6 else None
        bar = f" | {self.given.text}" if self.given else ""
        self.text = f"{letter}({self.target.text}{bar})"

    def at(self, **point):
        worlds = worlds_of(self.model.variables, point)
        return mean(where(worlds, self.given.value) if self.given else worlds, self.target.value)


def model_in_p(rng):
    model, p = Model(rng), named("p")
    model.chances += [p, p, OPPOSITE(p)]
    rng.choice([model.coin, model.count])("Root", p)
    return model.grow(rng.randint(1, 2))


def formulas(rng):
    model = model_in_p(rng)
    for _ in range(2):
        quantity = Quantity(model)
        values = [quantity.at(p=p) for p in EDGES]
        yield formula_case(model.lines, quantity.text, [{"p": p} for p in EDGES], values)
        for p, value in rng.sample(list(zip(EDGES, values, strict=True)), 2):
            yield Case(model.lines, f"{quantity.text} with p = {p}", value)


def solving(rng):
    """The threshold is the value at a point of the grid, so that an end of the set is tested."""
    model = model_in_p(rng)
    quantity, sign = Quantity(model), rng.choice(list(SIGNS))
    values = {p: quantity.at(p=p) for p in GRID}
    values = {p: Fraction(value) for p, value in values.items() if value != UNDEFINED}
    if values:
        threshold = rng.choice(list(values.values()))

        def read(answer):
            found = sympy.sympify(
                sympy.sympify(answer["value"])
            )  # a finite set first reads as Python's
            return [p for p in [-1, *GRID, 2] if found.contains(sympy.Rational(p))]

        expected = [p for p, value in values.items() if SIGNS[sign](value, threshold)]
        question = f"solve {quantity.text} {sign} {threshold} for p"
        yield Case(model.lines, question, expected, read=read)


def ranges(rng):
    yield from corners(rng)
    yield parabola(rng)


def corners(rng):
    """With each symbol in one draw, an answer is monotone in it, so its extremes are at corners."""
    model = Model(rng)
    model.coin("One", named("p"))
    model.coin("Other", named("q"))
    model.grow(2)
    quantity = Quantity(model)
    ends = [sorted(rng.sample(GRID, 2)) for _ in "pq"]
    values = [quantity.at(p=p, q=q) for p, q in itertools.product(*ends)]
    if UNDEFINED not in values:
        limits = [f"assume {a} <= {name} <= {b}" for name, (a, b) in zip("pq", ends, strict=True)]
        expected = min(values), max(values), True, True
        yield Case([*model.lines, *limits], f"range {quantity.text}", expected, read=read_range)


def parabola(rng):
    """After two trials a mean is quadratic in p, so its extremes are at the ends or the vertex."""
    model = Model(rng)
    model.count("Root", named("p"))
    quantity = Quantity(model.grow(1), conditional=False)
    start, middle, end = (quantity.at(p=Fraction(k, 2)) for k in range(3))
    values, bend = [start, end], 2 * (start + end - 2 * middle)
    if bend and 0 < (vertex := (start - end + bend) / (2 * bend)) < 1:
        values.append(quantity.at(p=vertex))
    if rng.random() < 0.5:
        return Case(model.lines, f"maximum {quantity.text} over p", max(values))
    expected = min(values), max(values), True, True
    return Case(model.lines, f"range {quantity.text}", expected, read=read_range)
