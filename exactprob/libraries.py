"""The heavy libraries, each imported when first used.

Importing sympy alone takes longer than solving a textbook problem, and most never need it.
"""

from importlib import import_module
from typing import Any


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # asked by doctest, pickle and the like, not by our code
            raise AttributeError(name)
        value = getattr(import_module(self._module), name)
        setattr(self, name, value)
        return value


flint: Any = _Deferred("flint")
highspy: Any = _Deferred("highspy")
networkx: Any = _Deferred("networkx")
sympy: Any = _Deferred("sympy")
z3: Any = _Deferred("z3")
