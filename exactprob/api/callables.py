"""A formula as a Python function of numbers or numpy arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from exactprob.algebra.conditions import every, formulas_in
from exactprob.algebra.formula import Number, Symbol, symbols_of
from exactprob.algebra.sweeps import FloatArray, sweep
from exactprob.errors import MisuseError, listing
from exactprob.results.kinds import Validity


class FormulaFunction:
    """Takes a value or an array for each of `names`, by position or by name, and gives floats.

    The arrays are broadcast together. The result is NaN wherever the formula does not hold.
    """

    def __init__(self, value: Number, scope: Validity, names: Sequence[str | Symbol]) -> None:
        needed = symbols_of([value, *(f for c in scope.conditions for f in formulas_in(c))])
        self._symbols = {str(name): name for name in needed}
        self.names = tuple(map(str, names)) or tuple(sorted(self._symbols))
        if missing := sorted(self._symbols.keys() - set(self.names)):
            raise MisuseError(f"this formula also needs {listing(missing)}")
        if len(set(self.names)) < len(self.names):
            raise MisuseError(f"a symbol is named twice in {listing(self.names)}")
        ranges = (c for c in scope.domain if symbols_of(formulas_in(c)) <= needed)
        self._value, self._where = value, every([*ranges, *scope.conditions])

    def __call__(self, /, *ordered: ArrayLike, **named: ArrayLike) -> FloatArray | float:
        given = dict(zip(self.names, ordered, strict=False)) | named
        if len(ordered) + len(named) != len(self.names) or given.keys() != set(self.names):
            raise MisuseError(f"expected one value or array for each of ({', '.join(self.names)})")
        arrays = np.broadcast_arrays(*(np.asarray(part, dtype=float) for part in given.values()))
        shape = arrays[0].shape if arrays else ()
        points = {
            self._symbols[name]: array.ravel()
            for name, array in zip(given, arrays, strict=True)
            if name in self._symbols
        }
        values = sweep(self._value, self._where, points, int(np.prod(shape)))
        return values.reshape(shape) if shape else float(values[0])

    def __repr__(self) -> str:
        return f"<function of ({', '.join(self.names)})>"
