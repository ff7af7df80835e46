"""A result as JSON-ready data. Exact values are strings in sympy's spelling."""

from fractions import Fraction
from typing import Any

from exactprob.algebra.conditions import Condition
from exactprob.algebra.exact import spell, spell_sympy
from exactprob.algebra.formula import Formula
from exactprob.algebra.reading import is_nested
from exactprob.algebra.solutions import Range
from exactprob.algebra.writing import as_sympy, to_sympy
from exactprob.model.results import Book, Response, Result
from exactprob.model.states import spell_state


def as_data(question: str, result: Result) -> dict[str, Any]:
    data: dict[str, Any] = {"question": question, "kind": result.kind}
    match result.kind:
        case "error":
            data["message"] = str(result.error)
        case "verdict":
            data["value"] = result.value
        case "table":
            data["rows"] = _exact(list(result.rows))
        case "estimate" if result.error_range:
            low, high = map(_exact, result.error_range[:2])
            data |= {"value": _exact(result.value), "low": low, "high": high}
        case "interval":
            data |= _exact(result.value)
        case "value" | "distribution" | "solution":
            data["value"] = _exact(result.value)
    for name in (
        "conditions",
        "symbols",
        "domain",
        "null_conditions",
        "rule",
        "proof",
        "at",
        "settings",
        "probability",
        "path",
    ):
        if getattr(result, name):
            data[name] = _exact(getattr(result, name))
    if result.rows and result.kind == "value":
        data["rows"] = _exact(list(result.rows))
    if result.enclosure:
        data["enclosure"] = True
    if (
        isinstance(result.value, Formula)
        and len(result.value.atoms) == 1
        and is_nested(result.value)
    ):
        data["definitions"] = getattr(to_sympy(result.value), "listing", list)()
    if result.conflict:
        data["conflict"] = list(
            dict.fromkeys(fact.place.line for fact in result.conflict if fact.place.line)
        )
    if result.kind == "depends":
        books = {book.unless: _book(book) for book in result.books}
        data["conditions"] = [
            {"condition": _exact(c)} | books.get(c, {}) for c in result.conditions
        ]
    elif len(result.books) == 1 and result.books[0].unless is None:
        data |= _book(result.books[0])
    elif result.books:
        data["books"] = [{"condition": _exact(b.unless)} | _book(b) for b in result.books]
    if result.examples:
        data["examples"] = _exact(result.examples)
    return data | {"notes": result.notes}


def _book(book: Book) -> dict[str, Any]:
    bets = [
        {"line": bet.fact.place.line, "price": spell(bet.price), "stake": spell(bet.stake)}
        for bet in book.bets
    ]
    payoffs = [{"happens": p.happens, "net": spell(sum(p.gains))} for p in book.payoffs]
    return {"book": bets, "loss": spell(book.loss), "payoffs": payoffs}


def _exact(part: Any) -> Any:
    if isinstance(part, Response):
        return str(part)
    if isinstance(part, Range):
        low, high = (
            oo if end is None else spell(end) for end, oo in zip(part, ("-oo", "oo"), strict=False)
        )
        return part._asdict() | {"low": low, "high": high}
    if hasattr(part, "_asdict"):
        return _exact({name: value for name, value in part._asdict().items() if value is not None})
    if isinstance(part, dict):
        clash = {spell_state(k) for k in part if not isinstance(k, str)}  # as of 1 and "1"
        return {
            f'"{k}"' if k in clash else spell_state(k): v
            if k == "line" and type(v) is int
            else _exact(v)
            for k, v in part.items()
        }
    if isinstance(part, list):
        return [_exact(item) for item in part]
    if isinstance(part, Condition):
        return spell_sympy(as_sympy(part))
    if isinstance(part, str | tuple | bool):
        return spell_state(part)
    if part is None:
        return "undefined"
    return spell(part) if isinstance(part, int | Fraction | Formula) else spell_sympy(part)
