"""Readable models, fitted exactly by linear and integer programming.

The names in `__init__.pyi` are the public interface; every submodule is private. Each name is imported on first use,
so learning an objective loads neither numba nor scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
