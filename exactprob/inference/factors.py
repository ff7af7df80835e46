"""Tables over numbered variables, and the one thing done to them: multiply, then sum out.

For f over (A, B) and g over (B, C), summing out B gives h(a, c) = sum over b of f(a, b) * g(b, c),
which is a product of matrices. Any two tables come to that once their axes are grouped: shared
variables that go are the inner axis, and shared variables that stay number a batch of products.

Small products go to `einsum` whole. Large ones use machine words while the entries are sure to fit,
and then Python's integers or FLINT's matrices, whichever `nanoseconds` expects to be quicker.
"""

import itertools
import math
import string
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from exactprob.libraries import flint
from exactprob.model.layouts import SMALL, WORD_BITS

# A numpy array, mostly of Python objects, which numpy's types cannot describe.
Array: TypeAlias = Any
Scope: TypeAlias = tuple[int, ...]
Sizes: TypeAlias = Mapping[int, int]

FLOAT_GAIN = 16  # a product of floats is still small with this many times the cells


class Link:
    """A table of zeros and ones, kept as the coordinates of its ones.

    The link from two partial sums to the next has one entry for each pair of inputs, where the
    full table would have one for each pair and each output.
    """

    __slots__ = ("coordinates", "shape")

    def __init__(self, coordinates: Sequence[Array], shape: Sequence[int]) -> None:
        self.coordinates, self.shape = tuple(coordinates), tuple(shape)

    @property
    def size(self) -> int:
        return len(self.coordinates[0])

    def dense(self, dtype: Any = object) -> Array:
        table = np.zeros(self.shape, dtype)
        table[self.coordinates] = 1
        return table


# The scope, the table, and a bound on the bits of any entry (infinite for polynomials).
# It is a plain tuple because one is made at every step. The table may be a `Link`.
TableFactor: TypeAlias = tuple[Scope, Array, float]


def contract(
    factors: Sequence[TableFactor], scope: Scope, cells: int, sizes: Sizes, dtype: Any = object
) -> TableFactor:
    """The product of the factors, summed over each variable that is not in `scope`.

    `cells` is the size of the product. If that is not small, there are at most two factors.
    `dtype` is a type of float, or `object` for exact arithmetic.
    """
    if dtype is object and len(factors) > 2:  # so that the longest integers are multiplied once
        factors = sorted(factors, key=itemgetter(2))
    scopes, tables, lengths = zip(*factors, strict=True)
    bits = sum(lengths)
    if cells <= (SMALL if dtype is object else SMALL * FLOAT_GAIN):
        if Link in map(type, tables):
            tables = tuple(table.dense(dtype) if type(table) is Link else table for table in tables)
        result = np.einsum(_subscripts(scopes, scope), *tables, dtype=dtype)
        return scope, result if scope else _scalar(result, dtype), bits
    if dtype is object and bits <= WORD_BITS:
        dtype = np.int64
    if len(factors) == 1:
        factors = [*factors, ((), _scalar(1, dtype), 0)]
    (left, a, a_bits), (right, b, b_bits) = factors
    if type(a) is Link:  # only the second can stay sparse
        (right, b, b_bits), (left, a, a_bits) = factors
    if type(a) is Link:
        a = a.dense(dtype)
    a = a.astype(dtype, copy=False)
    if type(b) is Link:
        return scope, _scatter(left, a, right, b, scope, sizes), bits
    b = b.astype(dtype, copy=False)
    return scope, _multiply(left, a, right, b, scope, sizes, a_bits, b_bits), bits


@lru_cache(maxsize=4096)
def _subscripts(scopes: Sequence[Scope], result: Scope) -> str:
    """The product in `einsum`'s notation, such as "ab,bc->ac"."""
    letter = dict(zip(set().union(*scopes), string.ascii_letters, strict=False)).__getitem__
    return ",".join(["".join(map(letter, s)) for s in scopes]) + "->" + "".join(map(letter, result))


def _scalar(value: object, dtype: Any) -> Array:
    table = np.empty((), dtype)
    table[()] = value
    return table


def _grouped(table: Array, scope: Scope, groups: Sequence[Sequence[int]], sizes: Sizes) -> Array:
    """The table with one axis for each group. Variables in no group are summed out."""
    order = [scope.index(v) for group in groups for v in group]
    shape = [math.prod([sizes[v] for v in group]) for group in groups]
    if len(order) == len(scope):
        return table.transpose(order).reshape(shape)
    order += [axis for axis in range(len(scope)) if axis not in order]
    summed: Array = table.transpose(order).reshape([*shape, -1]).sum(-1)
    return summed


def _ungrouped(table: Array, order: Sequence[int], scope: Scope, sizes: Sizes) -> Array:
    return table.reshape([sizes[v] for v in order]).transpose([order.index(v) for v in scope])


def _multiply(
    left: Scope, a: Array, right: Scope, b: Array, scope: Scope, sizes: Sizes, *bits: float
) -> Array:
    batch = [v for v in left if v in right and v in scope]
    inner = [v for v in left if v in right and v not in scope]
    rows = [v for v in left if v not in right and v in scope]
    columns = [v for v in right if v not in left and v in scope]
    a = _grouped(a, left, (batch, rows, inner), sizes)
    b = _grouped(b, right, (batch, inner, columns), sizes)
    if _repays_flint(a, b, *bits):
        product = _flint_product(a, b)
    elif inner:
        product = a @ b
    else:
        product = a * b
    return _ungrouped(product, batch + rows + columns, scope, sizes)


def _repays_flint(a: Array, b: Array, a_bits: float, b_bits: float) -> bool:
    if a.dtype != object or a_bits + b_bits == math.inf:
        return False
    count, rows, columns = len(a), a.shape[1], b.shape[2]
    sizes = a.size * columns, count, a.size, b.size, count * rows * columns
    python, matrices = nanoseconds(*sizes, a_bits, b_bits)
    # Python's operators are slower on the integers that an earlier product left in FLINT's form.
    if not (type(a.flat[0]) is int and type(b.flat[0]) is int):
        python *= 2
    return matrices < python


def nanoseconds(
    cells: float, count: float, a: float, b: float, result: float, a_bits: float, b_bits: float
) -> tuple[float, float]:
    """The time for `count` matrix products: in Python, and in FLINT.

    They take `cells` multiplications in all. `a`, `b` and `result` count the entries of the operands
    and of the products. The coefficients are rough costs, and only their ratios matter.
    """
    bits, square = a_bits + b_bits, a_bits * b_bits
    if not bits:  # how floats are priced
        return cells / 12 + 20 * count + 1.5 * (a + b + result), math.inf
    if bits <= WORD_BITS:
        return 2 * cells + 10 * (a + b + result), math.inf
    moving = (
        1300 * count + a * (95 + a_bits / 6) + b * (95 + b_bits / 6) + result * (140 + bits / 16)
    )
    python = cells * (27 + bits / 36 + square / 1300) + result * (10 + bits / 32)
    return python, cells * (3 + bits / 250 + square / 6000) + moving


def _flint_product(a: Array, b: Array) -> Array:
    """The entries stay FLINT's integers, since the next large step will want them so."""
    (count, rows, inner), columns, matrix = a.shape, b.shape[2], flint.fmpz_mat
    products = (
        (matrix(rows, inner, x.tolist()) * matrix(inner, columns, y.tolist())).entries()
        for x, y in zip(a.reshape(count, -1), b.reshape(count, -1), strict=True)
    )
    result = np.fromiter(itertools.chain.from_iterable(products), object, count * rows * columns)
    return as_ints(result) if result.size <= SMALL else result


def as_ints(table: Array) -> Array:
    """Python's integers, for a table that is leaving the engine."""
    return np.array(list(map(int, table.flat)), dtype=object).reshape(table.shape)


def _scatter(left: Scope, a: Array, right: Scope, link: Link, scope: Scope, sizes: Sizes) -> Array:
    """For each one in the link, add the slice of `a` that it picks to the slice that it gives."""
    shared = [v for v in right if v in left]
    rest = [v for v in left if v not in right and v in scope]
    kept = [v for v in right if v in scope]

    def flat(variables: list[int]) -> Array:
        index = np.zeros(link.size, dtype=np.intp)
        for v in variables:
            index = index * sizes[v] + link.coordinates[right.index(v)]
        return index

    picked = _grouped(a, left, (shared, rest), sizes)[flat(shared)]
    result = np.zeros((math.prod([sizes[v] for v in kept]), picked.shape[1]), dtype=a.dtype)
    np.add.at(result, flat(kept), picked)
    return _ungrouped(result, kept + rest, scope, sizes)
