"""What each rule did, so that an answer's working can be the calculation itself."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from exactprob.algebra.formula import Symbol
from exactprob.calculus.integrands import Integrand


class Reduction(NamedTuple):
    """One rule, the variables that it took away, and what it left. Failed orders leave none."""

    rule: Literal["normals", "convolution", "observation", "moments", "sum", "integral"]
    names: Sequence[Symbol]
    before: Integrand
    after: Integrand
