"""The name under which `steps` asks for a law's unknown constant."""

from exactprob.working.unknown_constants import normalising

__all__ = ["normalising"]
