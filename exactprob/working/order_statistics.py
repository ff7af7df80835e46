"""The law of the largest, the smallest or the k-th smallest member of a sample."""

from collections.abc import Sequence
from typing import Any

from exactprob.algebra.branches import cases_of
from exactprob.algebra.conditions import compare
from exactprob.algebra.exact import spell_plainly
from exactprob.algebra.formula import (
    Dummy,
    Formula,
    Number,
    derivative,
    has,
    symbol,
)
from exactprob.algebra.pieces import overlaid
from exactprob.algebra.refining import refine
from exactprob.algebra.summands import substitute
from exactprob.calculus import elimination
from exactprob.calculus.families import Family
from exactprob.calculus.integrands import Integrand, requiring
from exactprob.calculus.regions import Region
from exactprob.calculus.stretches import stretches
from exactprob.laws.derived import Ranked
from exactprob.laws.named import Named
from exactprob.model import collections as bags, operations as ops
from exactprob.model.collections import Sample, is_urn
from exactprob.model.expression import Expr
from exactprob.results.working import (
    Calc,
    Equation,
    Premise,
    Step,
    calc,
    call,
    raised,
    say,
    times,
    worked_out,
)
from exactprob.working.anatomy import number_of, only, op_of, require


def rank_of(node: Expr) -> tuple[Expr, Any] | None:
    """The sample, and which of its members this is, counting from the smallest."""
    if op_of(node) in (bags.SMALLEST, bags.LARGEST):
        sample, place, is_top = node.args[0], 1, op_of(node) is bags.LARGEST
    elif op_of(node) is ops.ITEM and op_of(kept := node.args[0]) in (bags.HIGHEST, bags.LOWEST):
        sample, place, is_top = kept.args[0], number_of(node.args[1]), op_of(kept) is bags.HIGHEST
    else:
        return None
    require(isinstance(sample, Sample) and not is_urn(sample.args[1]))
    return sample, number_of(sample.args[0]) + 1 - place if is_top else place


def cdf_of(law: Family, x: Formula, outside: Region) -> Number:
    if (found := law.cdf(x)) is None:
        t = Dummy("t")
        region = Region(outside.constraints, x.symbols)
        below = Integrand(requiring(compare(symbol(t), "<=", x)), {t: law})
        found = overlaid(elimination.total(below, region), region)
    return only(piece for _, piece in cases_of(found) if has(piece, only(x.symbols)))


def rank_name(law: Ranked, x: Formula) -> str:
    """Its density, where f is that of one draw."""
    if law.rank in (1, law.count):
        return f"f_{'min' if law.rank == 1 else 'max'}({x})"
    return f"f_({spell_plainly(law.rank)})({x})"


def one_draw(law: Family, x: Formula, outside: Region) -> list[Step]:
    """The density and the cdf of one member."""
    line_of = Region(outside.constraints, x.symbols)
    support, below = law.support(x), cdf_of(law, x, outside)
    where = [] if support is True else [", for ", support]
    height = refine(law.density(x), line_of.narrowed(support))
    if isinstance(law, Named) and law.has_cdf(x):
        words = [f"Each draw has the density f({x}) = ", height, f" and the cdf F({x}) = ", below]
        return [Premise([*words, *where, "."])]
    t = symbol("t" if str(x) != "t" and "t" not in map(str, law.symbols) else f"{x}1")
    _, stretch = only(stretches(support, only(x.symbols), line_of))
    area = Calc("integral", (substitute(height, {stretch.name: t}), t, stretch.low, x))
    return [
        Premise([f"Each draw has the density f({x}) = ", height, *where, "."]),
        Equation("its cdf", f"F({x})", below, forms=[area]),
    ]


def ranked_density(law: Ranked, title: str, x: Formula, outside: Region, name: str) -> list[Step]:
    """The last step gives its density, under this name."""
    require(not law.is_whole and law.after is None)
    n, k, below = law.count, law.rank, cdf_of(law.source, x, outside)
    region = Region(outside.constraints, x.symbols).narrowed(law.support(x))
    steps = one_draw(law.source, x, outside)
    if k not in (1, n):
        words = [f"For {title} to be at {x}, one of the ", n, " draws is there, "]
        words += [k - 1, " below it and ", n - k, " above it."]
        height = refine(law.source.density(x), region)
        numbers = shared_out(n, [(k - 1, below), (n - k, 1 - below)], [height])
        general = shared_out(n, [(k - 1, f"F({x})"), (n - k, calc("-", 1, f"F({x})"))], [f"f({x})"])
        value = refine(worked_out(numbers), region)
        return [*steps, say(*words), Equation("counting the ways", name, value, general, [numbers])]
    if k == n:
        rule = f"the largest is at most {x} just when all the draws are, and they are independent"
        numbers, general = (calc("^", part, n) for part in (below, f"F({x})"))
    else:
        rule = f"the smallest is above {x} just when all the draws are, and they are independent"
        sides = 1 - below, calc("-", 1, f"F({x})")
        numbers, general = (calc("-", 1, calc("^", part, n)) for part in sides)
    cdf = Equation(rule, f"P({title} <= {x})", numbers, general)
    slope = refine(derivative(cdf.value, only(x.symbols)), region)
    return [
        *steps,
        cdf,
        Equation("differentiating", name, slope, forms=[Calc("derivative", (numbers, x))]),
    ]


def shared_out(n: Number, gaps: Sequence[tuple[Number, Any]], heights: Sequence[Any]) -> Any:
    """The density of some order statistics: so many draws in each gap, and one at each point."""
    gaps = [(count, chance) for count, chance in gaps if count != 0]
    alike = [call("factorial", count) for count, _ in gaps if count != 1]
    ways = calc("/", call("factorial", n), times(*alike)) if alike else call("factorial", n)
    return times(ways, *(raised(chance, count) for count, chance in gaps), *heights)
