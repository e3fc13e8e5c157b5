"""Sparing the frameworks work that they repeat on each call."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])


def cache_signature(method: _Method) -> _Method:
    """Work out the signature once. Both frameworks ask `inspect` for it whenever the model is called."""
    vars(method)["__signature__"] = inspect.signature(method)
    return method
