"""Exact answers to probability questions: a fraction, a formula, a range or a Dutch book."""

from exactprob.api.answer import Answer
from exactprob.api.direct import E, P, Var, ask, distribution, independent, odds
from exactprob.api.model import Model
from exactprob.api.sources import load, parse, solve
from exactprob.errors import ExactProbError, InputError, LimitError, UndefinedError
from exactprob.model.distributions import (
    bernoulli,
    binomial,
    categorical,
    conditional,
    die,
    joint,
    named,
    uniform,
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
from exactprob.questions.base import Question
from exactprob.questions.values import DistributionOf, TableOf

__version__ = "0.1.0"

__all__ = [
    "Answer",
    "DistributionOf",
    "E",
    "ExactProbError",
    "Expr",
    "Independent",
    "InputError",
    "LimitError",
    "Mean",
    "Model",
    "Odds",
    "P",
    "Prob",
    "Question",
    "TableOf",
    "UndefinedError",
    "Var",
    "Variance",
    "all_of",
    "any_of",
    "ask",
    "bernoulli",
    "binomial",
    "categorical",
    "ceil",
    "choose",
    "conditional",
    "die",
    "distribution",
    "exclusive",
    "exp",
    "factorial",
    "floor",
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
    "total",
    "uniform",
    "weights",
]
