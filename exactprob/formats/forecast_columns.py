"""What each column of a sheet of forecasts is for, by its heading."""

import re
from collections.abc import Sequence

from exactprob.errors import InputError, Place
from exactprob.formats.sheets import Sheet

# For each role, its headings. Where a sheet has several of them, the earliest here is taken.
_HEADINGS = {
    "event": "event question statement proposition questiontitle questiontext eventtitle eventname",
    "title": "title claim contract contractname ticker questionid ifpid",
    "option": "option answeroption answer choice candidate horse bucket bin",
    "subtitle": "yessubtitle subtitle groupitemtitle",
    "name": "name label",
    "side": "side team player",
    "outcome": "selection runner selectionname runnername outcomename outcome",
    "market": "market marketname markettitle marketkey markettype",
    "match": "match fixture game race matchup matchid gameid",
    "home": "hometeam home team1 winner player1",
    "away": "awayteam away team2 loser player2",
    "line": "line strike point",
    "condition": "condition given if conditionalon",
    "bookmaker": "bookmaker book bookie sportsbook bookmakerkey",
    "venue": "exchange venue platform site",
    "forecaster": "forecaster forecastername forecasterid username user userid expert analyst "
    "participant respondent predictor",
    "source": "model source",
    "date": "date matchdate gamedate commencetime",
    "weight": "weight",
    "exclusive": "exclusive mutuallyexclusive negrisk",
    "complete": "complete exhaustive",
    "status": "status runnerstatus",
    "probability": "probability prob p chance forecast prediction probabilityyes pyes "
    "communityprediction credence likelihood estimate value",
    "implied": "impliedprobability impliedprob implied",
    "price": "price lastprice last lasttrade lasttradeprice mid midprice midpoint",
    "odds": "odds",
    "decimal": "decimal decimalodds oddsdecimal",
    "fractional": "fractional fractionalodds oddsfractional",
    "american": "american americanodds oddsamerican moneyline",
    "low": "low lower min",
    "high": "high upper max",
    "bid": "bid bestbid bidprice yesbid bidyes bestsellyescost sellyes",
    "ask": "ask bestask askprice offer yesask askyes bestbuyyescost buyyes",
    "no bid": "nobid bidno bestsellnocost sellno",
    "no ask": "noask askno bestbuynocost buyno",
    "yes": "yes yesprice priceyes",
    "no": "no noprice priceno",
    "back": "back backodds backprice bestback",
    "lay": "lay layodds layprice bestlay",
}
_ROLES = {
    name: (role, rank)
    for role, names in _HEADINGS.items()
    for rank, name in enumerate(names.split())
}
_UNIT = re.compile(r"(?:in)?(?:%|¢|pct|percent|percentage|cents)$")

ODDS = ("decimal", "american", "fractional", "odds")
POINT_PRICES = ("probability", "price", "yes", *ODDS)
TWO_SIDED = ("bid", "ask", "no bid", "no ask", "back", "lay")
PRICES = (*POINT_PRICES, *TWO_SIDED, "no", "low", "high")


def _letters(heading: str) -> str:
    return re.sub(r"[^\w%¢]|_", "", heading.casefold())


def is_in_hundredths(heading: str) -> bool:
    return bool(_UNIT.search(_letters(heading))) or heading.startswith("%")


def _role(heading: str) -> tuple[str, int] | None:
    letters = _letters(heading)
    name = _UNIT.sub("", letters).removeprefix("%").removesuffix("dollars")
    return _ROLES.get(name or ("probability" if letters else ""))


def roles_in(header: Sequence[str]) -> dict[str, int]:
    """The column for each role."""
    found = [(role, column) for column, name in enumerate(header) if (role := _role(name))]
    roles = {role: column for (role, _), column in sorted(found, reverse=True)}
    roles |= _predictions(header, roles)
    if "implied" in roles and roles.keys().isdisjoint(POINT_PRICES):
        roles["probability"] = roles.pop("implied")
    if "side" in roles and not roles.keys().isdisjoint(("market", "match", "bookmaker")):
        roles.setdefault("option", roles.pop("side"))
    name, subtitle = roles.pop("name", None), roles.pop("subtitle", None)
    if roles.keys().isdisjoint(("option", "outcome")):
        if name is not None and {"market", "bookmaker"} <= roles.keys():
            roles["option"] = name
        elif subtitle is not None:
            roles["option"] = roles["subtitle"] = subtitle
    if "yes" not in roles:
        roles.pop("no", None)  # it numbers the rows
    return roles


def _predictions(header: Sequence[str], roles: dict[str, int]) -> dict[str, int]:
    """A `prediction` is a probability, unless another column gives that and none names the event."""
    words = list(map(_letters, header))
    if "prediction" not in words or names_events(roles):
        return {}
    event = words.index("prediction")
    chances = (
        column
        for column, name in enumerate(header)
        if column != event
        and (words[column].startswith("confidence") or (_role(name) or [""])[0] == "probability")
    )
    chance = next(chances, None)
    return {} if chance is None else {"event": event, "probability": chance}


def require_one_each(sheet: Sheet) -> None:
    """Two columns of probabilities leave it open which one to check."""
    event = roles_in(sheet.header).get("event")
    others = (name for column, name in enumerate(sheet.header) if column != event)
    ranks = [found[1] for found in map(_role, others) if found and found[0] == "probability"]
    named = [rank for rank in ranks if rank < _ROLES["estimate"][1]]
    if len(named) > 1:
        raise InputError("two columns give the probability; keep one", Place(sheet.file))


def names_events(roles: dict[str, int]) -> bool:
    return not roles.keys().isdisjoint(("event", "title", "outcome", "market")) or (
        "option" in roles and "match" in roles
    )


def is_header(cells: Sequence[str]) -> bool:
    roles = roles_in(cells)
    return names_events(roles) and not roles.keys().isdisjoint(PRICES)
