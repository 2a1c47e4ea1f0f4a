"""Counts the colonies in photos of agar plates.

>>> result = platecount.count("plate.jpg")
>>> result.count, result.needs_review
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from platecount.api.cfu import cfu
    from platecount.api.counting import count, count_many
    from platecount.core.colonies import Colonies
    from platecount.core.errors import PlatecountError
    from platecount.core.options import CountOptions
    from platecount.core.results import Counted, PlateResult
    from platecount.core.series import Basis

__all__ = [
    "Basis",
    "Colonies",
    "CountOptions",
    "Counted",
    "PlateResult",
    "PlatecountError",
    "cfu",
    "count",
    "count_many",
]

_HOMES = {
    "Basis": "core.series",
    "Colonies": "core.colonies",
    "CountOptions": "core.options",
    "Counted": "core.results",
    "PlateResult": "core.results",
    "PlatecountError": "core.errors",
    "cfu": "api.cfu",
    "count": "api.counting",
    "count_many": "api.counting",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'platecount' has no attribute {name!r}")
    return getattr(import_module(f"platecount.{_HOMES[name]}"), name)
