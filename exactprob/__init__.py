"""Exact answers to probability questions: a fraction, a formula, a range or a Dutch book."""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
