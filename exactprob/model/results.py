"""What a question comes to, as exact data. `display` turns it into text."""

from dataclasses import dataclass, field
from typing import Any, Literal

from exactprob.errors import ExactProbError
from exactprob.numbers.conditions import Condition

ResultKind = Literal[
    "value", "interval", "distribution", "verdict", "depends", "solution", "table", "error"
]


@dataclass
class Result:
    kind: ResultKind
    value: Any = None
    notes: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)  # under which it holds, or is "yes"
    symbols: list[str] = field(default_factory=list)
    domain: list[Condition] = field(default_factory=list)  # of those symbols
    rows: list[dict[str, Any]] = field(default_factory=list)
    error: ExactProbError | None = None
