"""A result as JSON-ready data. Exact values are strings in sympy's spelling."""

from fractions import Fraction
from typing import Any

from exactprob.model.results import Result
from exactprob.model.states import spell_state
from exactprob.numbers.conditions import Condition, as_sympy
from exactprob.numbers.exact import spell, spell_sympy
from exactprob.numbers.formula import Formula


def as_data(question: str, result: Result) -> dict[str, Any]:
    data: dict[str, Any] = {"question": question, "kind": result.kind}
    match result.kind:
        case "error":
            data["message"] = str(result.error)
        case "verdict":
            data["value"] = result.value
        case "table":
            data["rows"] = _exact(result.rows)
        case "value" | "distribution":
            data["value"] = _exact(result.value)
    for name in ("conditions", "symbols", "domain"):
        if getattr(result, name):
            data[name] = _exact(getattr(result, name))
    return data | {"notes": result.notes}


def _exact(part: Any) -> Any:
    if isinstance(part, dict):
        return {spell_state(key): _exact(value) for key, value in part.items()}
    if isinstance(part, list):
        return [_exact(item) for item in part]
    if isinstance(part, Condition):
        return spell_sympy(as_sympy(part))
    if isinstance(part, str | tuple | bool):
        return spell_state(part)
    if part is None:
        return "undefined"
    return spell(part) if isinstance(part, int | Fraction | Formula) else spell_sympy(part)
