"""Each uncertain parameter's share of the variance of an answer (Sobol, 1993).

Its first-order share is what knowing it alone would remove, Var(E(Q | p))/Var(Q). Its total share is
what would be left if all the others were known, E(Var(Q | the others))/Var(Q).
"""

from exactprob import limits
from exactprob.algebra.balls import approximate, require_digits
from exactprob.algebra.domain import Domain
from exactprob.algebra.formula import Number, Symbol, divide, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.algebra.solutions import Range
from exactprob.errors import (
    InfiniteError,
    InputError,
    LimitError,
    OpenSymbolError,
    OutOfReachError,
    UndefinedError,
    listing,
)
from exactprob.model.expression import Expr, constant
from exactprob.results.kinds import Tabulated
from exactprob.results.rows import SobolRow
from exactprob.sensitivity.float_bounds import FloatEnds, as_range
from exactprob.sensitivity.prior_grids import PriorGrid, grid_for
from exactprob.sensitivity.priors import Priors, averaged, formula_of, is_polynomial, scratch
from exactprob.sensitivity.ranges import range_of, span_of


def sobol(term: Expr, priors: Priors, ledger: Ledger) -> Tabulated:
    value, ledger = formula_of(term, priors, ledger), scratch(ledger.domain)
    names = sorted(symbols_of([value]), key=str)
    if others := [str(name) for name in names if name not in priors]:
        raise OpenSymbolError(f"`sobol` needs a prior or a value for {listing(others)}")
    if not names:
        raise InputError(
            "this depends on no uncertain parameter; give one a prior, as in vary P(A) ~ beta(2, 98)"
        )
    if len(names) == 1 and _is_bounded(value, ledger.domain):
        return Tabulated([SobolRow(str(names[0]), 1, 1)])
    grid = None if is_polynomial(value, names) else grid_for(value, priors, ledger.domain)
    try:
        rows = _bounded(grid) if grid else _exact(value, names, priors, ledger)
    except InfiniteError:
        raise UndefinedError("this has no finite variance to share out") from None
    except (LimitError, OutOfReachError):
        limits.time_left()
        raise OutOfReachError(
            f"the shares of these {len(names)} parameters are out of reach; give those that "
            "`sensitivity` ranks last a value, using `with`"
        ) from None
    notes = ["the shares have no closed form; each is proved to lie in its range"] if grid else []
    return Tabulated(sorted(rows, key=_size, reverse=True), notes=notes)


def _is_bounded(value: Number, domain: Domain) -> bool:
    """If so, it has a variance."""
    try:
        return None not in span_of(range_of(constant(value), scratch(domain)))[:2]
    except (LimitError, OutOfReachError):
        return False


def _size(row: SobolRow) -> float:
    return approximate((row.total.high or 0) if isinstance(row.total, Range) else row.total)


def _exact(value: Number, names: list[Symbol], priors: Priors, ledger: Ledger) -> list[SobolRow]:
    def mean_square(over: list[Symbol]) -> Number:
        mean = averaged(value, {name: priors[name] for name in over}, ledger)
        square = averaged(mean * mean, priors, ledger)
        require_digits(square)
        return square

    least, most = mean_square(names), mean_square([])
    if least == most:
        raise UndefinedError("this has no variance to share out")
    return [
        SobolRow(
            str(name),
            divide(mean_square([n for n in names if n != name]) - least, most - least),
            divide(most - mean_square([name]), most - least),
        )
        for name in names
    ]


def _bounded(grid: PriorGrid) -> list[SobolRow]:
    least, most = grid.variance()

    def share(part: FloatEnds) -> Range:
        return as_range((part[0] / most, part[1] / least if part[1] < least else 1))

    return [
        SobolRow(str(name), share(grid.explained(name)), share(grid.unexplained(name)))
        for name in grid.names
    ]
