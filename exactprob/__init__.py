"""Exact answers to probability questions: a fraction, a formula, a range or a Dutch book."""

from exactprob.api.answer import Answer
from exactprob.api.direct import E, P, Var, ask, distribution, independent, odds
from exactprob.api.model import Model
from exactprob.api.sources import load, parse, solve
from exactprob.errors import ExactProbError, InputError, LimitError, UndefinedError
from exactprob.model.bets import american, decimal, fractional, gain, ticket
from exactprob.model.distributions import (
    bernoulli,
    binomial,
    categorical,
    conditional,
    die,
    events,
    joint,
    named,
    uniform,
    unknown,
    weights,
)
from exactprob.model.expression import Expr, all_of, any_of
from exactprob.model.functions import (
    ceil,
    choose,
    exclusive,
    exp,
    factorial,
    floor,
    if_,
    implies,
    log,
    maximum,
    minimum,
    sqrt,
    total,
)
from exactprob.model.measures import Independent, Mean, Odds, Prob, Variance
from exactprob.model.results import IncoherentError
from exactprob.questions.analysis import (
    Derivative,
    Influence,
    Limit,
    Maximum,
    Minimum,
    Plot,
    RangeOf,
    Sensitivity,
    Solve,
    Tune,
)
from exactprob.questions.base import Question
from exactprob.questions.coherence import Coherent, Prove, Repair
from exactprob.questions.values import DistributionOf, TableOf

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "Coherent",
    "Derivative",
    "DistributionOf",
    "E",
    "ExactProbError",
    "Expr",
    "IncoherentError",
    "Independent",
    "Influence",
    "InputError",
    "Limit",
    "LimitError",
    "Maximum",
    "Mean",
    "Minimum",
    "Model",
    "Odds",
    "P",
    "Plot",
    "Prob",
    "Prove",
    "Question",
    "RangeOf",
    "Repair",
    "Sensitivity",
    "Solve",
    "TableOf",
    "Tune",
    "UndefinedError",
    "Var",
    "Variance",
    "all_of",
    "american",
    "any_of",
    "ask",
    "bernoulli",
    "binomial",
    "categorical",
    "ceil",
    "choose",
    "conditional",
    "decimal",
    "die",
    "distribution",
    "events",
    "exclusive",
    "exp",
    "factorial",
    "floor",
    "fractional",
    "gain",
    "if_",
    "implies",
    "independent",
    "joint",
    "load",
    "log",
    "maximum",
    "minimum",
    "named",
    "odds",
    "parse",
    "solve",
    "sqrt",
    "ticket",
    "total",
    "uniform",
    "unknown",
    "weights",
]
