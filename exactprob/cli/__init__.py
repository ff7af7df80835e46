"""The command line."""

from exactprob.cli.main import main

__all__ = ["main"]
