"""The heavy libraries, each imported when first used.

Importing sympy alone takes longer than solving a textbook problem, and most never need it.
"""

from importlib import import_module
from typing import Any


class Deferred:
    """A module that is imported when one of its names is first used."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # asked by doctest, pickle and the like, not by our code
            raise AttributeError(name)
        value = getattr(import_module(self._module), name)
        setattr(self, name, value)
        return value


flint: Any = Deferred("flint")
highspy: Any = Deferred("highspy")
networkx: Any = Deferred("networkx")
sympy: Any = Deferred("sympy")
z3: Any = Deferred("z3")
