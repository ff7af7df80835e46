"""Working for the normal and Poisson approximations."""

from exactprob.working.other_questions import approximation as worked

__all__ = ["worked"]
