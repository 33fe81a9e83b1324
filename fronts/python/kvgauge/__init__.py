"""How much memory a language model needs for your load.

    >>> import kvgauge
    >>> kvgauge.size("llama-3.1-8b", context="8k", sequences=4).cache.kv_bytes
    4294967296

Each function is the command of the same name, and each keyword is one of its options. To measure a
real run, see `kvgauge.probe`.
"""

from kvgauge import _core
from kvgauge.commands import cards, check, count, explain, fit, inspect, models, replay, size
from kvgauge.errors import Error, InputError, SizingWarning, SystemFailure
from kvgauge.results import (
    Answer,
    CardList,
    Check,
    Explanation,
    Fit,
    ModelList,
    Replay,
    TokenCounts,
    Worksheet,
)

__version__ = _core.version()

__all__ = [
    "Answer",
    "CardList",
    "Check",
    "Error",
    "Explanation",
    "Fit",
    "InputError",
    "ModelList",
    "Replay",
    "SizingWarning",
    "SystemFailure",
    "TokenCounts",
    "Worksheet",
    "cards",
    "check",
    "count",
    "explain",
    "fit",
    "inspect",
    "models",
    "replay",
    "size",
]
