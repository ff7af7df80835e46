"""The logic that ties together the events about one quantity, or with several deadlines.

`Cuts = 0`, `Cuts = 1` and `Cuts >= 2` cut the scale into cells, so the quantity becomes a variable
with a state for each. A price can be above 100 by June and also below 80 by June, so events of that
kind only imply one another: a narrower range by an earlier date implies a wider one by a later date.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from exactprob.algebra.exact import spell, terminating
from exactprob.algebra.formula import Rational
from exactprob.api.sheet_quantities import Member, families
from exactprob.errors import InputError, Place
from exactprob.formats.deadline_words import Cutoff, cutoffs, day_orders
from exactprob.formats.sheets import Sheet
from exactprob.language.tokens import quoted, written_name

_MONEY = ("$", "€", "£", "¥", "₹")
# With these the quantity may take many values, or be that of any of several things.
_MANY = re.compile(
    r"\b(any\w*|ever|every|each|all|both|either|once|"
    r"trades?|goes|go|gets?|moves?|touch\w*|hits?|reach\w*|cross\w*|breaks?|spikes?|dips?|sometime|"
    r"stays?|remains?|within|throughout|point|magnitude|category)\b",
    re.IGNORECASE,
)
_SEVERAL = re.compile(r"^(will |is )?(there )?(be )?(an?|some\w*) |\b(and|or)\b", re.IGNORECASE)
# With these the threshold picks out things, of which there may be none or several: `launches a phone
# under $500`, or `Tariff under 10% announced`.
_ONE_OF = re.compile(r"(?<!has )(?<!have )(?<!with )\ban? \w+( \w+)?$", re.IGNORECASE)
_HAPPENING = re.compile(
    r"(is |be |are )?(announced|imposed|launched|released|signed|recorded|detected|discovered|found"
    r"|sold|occurs?|happens?|strikes?)\b",
    re.IGNORECASE,
)
# With these it may have no value: `wins by less than 5` and `wins by 5 or more` both fail in a loss.
_CHANGE = re.compile(
    r"\b(by|with|in|\w+creases?|rises?|falls?|drops?|grows?|shrinks?|gains?|loses?|cuts?|hikes?|"
    r"climbs?|jumps?|declines?|finish(es)?|wins?|lasts?|up|down)( to)?$",
    re.IGNORECASE,
)
# Nor has what someone does, if they may not do it: `runs under 10 seconds`, `Will she sell for over $1m?`
_PERFORMANCE = re.compile(
    r"\b(runs?|swims?|rides?|throws?|clears?|lifts?|clocks?|shoots?|scores?|bats?|qualif(y|ies)|places?"
    r"|gets?|receives?|takes?|polls?|earns?|raises?|grosse?s?|opens?|debuts?"
    r"|sells?|serves?|lands?|ipos?( \w+)?"
    r"|(?<=['’]s )(\w+ )?(time|share|margin|score))( (at|for|to|an? \w+( of)?|the \w+))?( is| be)?$",
    re.IGNORECASE,
)
_DURATION = re.compile(r"(sec(ond)?|min(ute)?|h(ou)?r)s?\b|s\b", re.IGNORECASE)
_MARGIN = re.compile(r"\b(by|with)$", re.IGNORECASE)  # and so may a count
# These only grow, so a later date makes it less likely that they are below a threshold.
_PILING_UP = re.compile(
    r"\b(sales|revenues?|total|cumulative|downloads|deliveries|spending|gross\w*|box office|\w+fall|"
    r"toll|views|donations|fund\w*|casualties|infections|earnings|costs?|losses)\b",
    re.IGNORECASE,
)
_FALLING = re.compile(r"\b(reach(es)?|hits?|touch(es)?|(fall|drop|dip|sink)s? to)$", re.IGNORECASE)
_ONLY_RISING = re.compile(
    r"\b(cumulative|downloads|views|toll|donations|box office)\b", re.IGNORECASE
)
# A price has many values in a period, unless the row says which one is meant.
_PERIOD = re.compile(
    r"\b(during|in (q[1-4] |h[12] )?(19|20)\d\d|this (year|quarter|month|week)|"
    r"in (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\b",
    re.IGNORECASE,
)
_ONE_FIGURE = re.compile(
    r"\b(clos\w+|end\w*|finish\w*|settle\w*|average\w*|mean|median|high\w*|low(est)?|peak\w*|"
    r"gdp|deficit|surplus|profits?|income|budget)\b",
    re.IGNORECASE,
)


class _Cut(NamedTuple):
    """A place between two numbers: just below an amount, or just above it."""

    amount: Rational | float  # a float only for infinity
    is_above: bool


_BOTTOM, _TOP = _Cut(-math.inf, True), _Cut(math.inf, False)


class _Rung(NamedTuple):
    member: Member
    low: _Cut
    high: _Cut
    cutoff: Cutoff | None = None


class Ladders:
    """The ties among some names. `lines` holds them in the language, each with a line of the sheet."""

    def __init__(
        self, names: Mapping[str, int], sheet: Sheet, scope: str = "", may_guess: bool = True
    ) -> None:
        """With `may_guess`, a level that is reached is taken to be reached from below."""
        self._scope = scope
        self.guessed: list[list[int]] = []  # the lines of each ladder that turns on that
        self.family: dict[str, int] = {}  # a number for each name, which those of one thing share
        self._sheet, self._taken = sheet, {name.casefold() for name in names}
        self.lines: list[tuple[int, str]] = []
        self.tied: set[str] = set()
        self.nested: set[str] = set()  # names that share values with another, beyond an end
        self.counts: list[str] = []  # the quantities that were taken to be whole
        found = families(names)
        self._orders = day_orders(m.deadline for family in found for m in family if m.deadline)
        for number, family in enumerate(found):
            self.family |= {member.name: number for member in family}
            for scale in _by_unit(family):
                parts = _by_level_reached(scale, sheet)
                if len(parts) > 1:
                    self.guessed.append([member.line for member in scale])
                for part in [scale] if may_guess else parts:
                    if len(part) > 1 and not all(map(_is_equation, part)):
                        self._tie(part)

    def written(self, name: str) -> str:
        return written_name(f"{self._scope}: {name}" if self._scope else name)

    def _event(self, rung: _Rung) -> str:
        name = self.written(rung.member.name)
        return f"not {name}" if rung.member.is_denied else name

    def _tie(self, members: Sequence[Member]) -> None:
        is_count = _is_count(members)
        rungs = _rungs(members, is_count, self._sheet)
        if len(rungs) < 2:
            return
        self.tied.update(rung.member.name for rung in rungs)
        dated = [(r.member.deadline, Place(self._sheet.file, r.member.line)) for r in rungs]
        if len({deadline.text.casefold() for deadline, _ in dated if deadline}) > 1:
            found = cutoffs([(d, place) for d, place in dated if d], self._orders)
            rungs = [rung._replace(cutoff=c) for rung, c in zip(rungs, found, strict=True)]
        for a, b in itertools.combinations(rungs, 2):
            if a.cutoff != b.cutoff or _overlap(a, b) or not _has_one_value(a.member, is_count):
                self.nested |= {a.member.name, b.member.name}
        scales: dict[Cutoff | None, list[_Rung]] = {}
        for rung in rungs:
            if _has_one_value(rung.member, is_count):
                scales.setdefault(rung.cutoff, []).append(rung)
        cut_up = [scale for scale in scales.values() if not _is_one_way(scale)]
        for scale in cut_up:
            self._as_variable(scale, is_count)
        if is_count and cut_up:
            self.counts.append(members[0].subject.strip(" :?"))
        together = {rung.member.name: i for i, scale in enumerate(cut_up) for rung in scale}
        for a, b in _steps(rungs, is_count):
            if together.get(a.member.name, -1) != together.get(b.member.name, -2):
                self.lines.append((a.member.line, f"{self._event(a)} implies {self._event(b)}"))

    def _as_variable(self, rungs: Sequence[_Rung], is_count: bool) -> None:
        floor = min(_Cut(0, False), *(r.high for r in rungs)) if is_count else _BOTTOM
        cuts = sorted({floor, _TOP, *(c for r in rungs for c in (r.low, r.high) if c > floor)})
        cells = {pair: _cell_name(*pair, is_count) for pair in itertools.pairwise(cuts)}
        states = list(cells.values())
        if any(_may_have_no_value(rung.member, is_count) for rung in rungs):
            states.append(quoted("no value"))
        first = rungs[0].member
        name = (
            f"{first.subject.strip(' :?')} {first.deadline.text if first.deadline else ''}".strip()
        )
        while not name or name.casefold() in self._taken:
            name = f"{name} (value)".strip()
        self._taken.add(name.casefold())
        self.lines.append((first.line, f"{self.written(name)} in {{{', '.join(states)}}}"))
        for member, low, high, _ in rungs:
            inside = [
                s for (a, b), s in cells.items() if (low <= a and b <= high) != member.is_denied
            ]
            if member.is_denied:
                inside += states[len(cells) :]
            test = f"{self.written(name)} in {{{', '.join(inside)}}}" if inside else "false"
            self.lines.append((member.line, f"{self.written(member.name)} = ({test})"))


def _by_level_reached(members: list[Member], sheet: Sheet) -> list[list[Member]]:
    """The euro reaches 1.00 by falling, so two levels say nothing of each other until the way is shown."""
    words = [member.threshold.words for member in members if member.threshold]
    is_rise = any(word.startswith(("dip", "↓")) for word in words)  # its falls are worded otherwise
    if is_rise or _is_count(members) or _ONLY_RISING.search(members[0].subject):
        return [members]
    parts: dict[Rational | None, list[Member]] = {}
    for member in members:
        own, level = member.threshold, None
        if own and own.words.startswith("reach"):
            level = own.amounts[0].value(sheet, member.line) * own.amounts[0].factor
        parts.setdefault(level, []).append(member)
    return list(parts.values())


def _is_equation(member: Member) -> bool:
    """Rows such as `Cuts = 1` alone are states of a variable, as they are in the language."""
    own = member.threshold
    if own is None or own.words != "=" or own.after or member.deadline or member.is_denied:
        return False
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", "".join(own.amounts[0])))


def _by_unit(family: Sequence[Member]) -> Iterator[list[Member]]:
    """An amount with no currency takes the family's only one, and 0 takes any only unit."""
    amounts = {m.name: m.threshold.amounts[-1] for m in family if m.threshold}
    units = {amount.unit for amount in amounts.values()} - {""}
    only = next(iter(units)) if len(units) == 1 else ""
    is_large = any(
        len(re.sub(r"\..*|\D", "", a.number)) > 4 or (a.size and not a.is_size_doubtful)
        for a in amounts.values()
    ) or {"m", "b"} <= {amount.size for amount in amounts.values()}
    scales: dict[str, list[Member]] = {}
    for member in family:
        unit = ""
        if amount := amounts.get(member.name):
            unit = amount.unit
            if not unit and (only in _MONEY or amount.number == "0"):
                unit = only
            if amount.is_size_doubtful and not (is_large or unit):
                unit = amount.size
        scales.setdefault(unit, []).append(member)
    yield from scales.values()


def _is_count(members: Sequence[Member]) -> bool:
    """By its wording, or because rows give the values 0 and 1 and none lies between or below."""
    owns = [member.threshold for member in members if member.threshold]
    written = ["".join(amount) for own in owns for amount in own.amounts]
    if any(text.startswith("-") for text in written):
        return False
    exact = {"".join(own.amounts[0]) for own in owns if own.form == "="}
    below = any(own.form == "<" and own.amounts[0].number == "0" for own in owns)
    is_listed = {"0", "1"} <= exact and all(map(str.isdigit, written))
    return not below and (is_listed or any(member.is_count for member in members))


def _rungs(members: Sequence[Member], is_count: bool, sheet: Sheet) -> list[_Rung]:
    plain: list[_Rung] = []
    vague: list[_Rung] = []  # ranges that do not say whether they hold their ends
    for member in members:
        own = member.threshold
        if own is None:
            plain.append(_Rung(member, _BOTTOM, _TOP))
            continue
        values = [amount.value(sheet, member.line) * amount.factor for amount in own.amounts]
        if own.form == "between":
            values.sort()
        has_low, has_high = own.closed or (own.form != ">", own.form != "<")
        low = _BOTTOM if own.form in ("<", "<=") else _Cut(values[0], not has_low)
        high = _TOP if own.form in (">", ">=") else _Cut(values[-1], has_high)
        (vague if len(values) == 2 and not own.closed else plain).append(_Rung(member, low, high))
    _require_one_decimal_mark([*plain, *vague], sheet)
    dashed = [r for r in vague if r.member.threshold and r.member.threshold.form == "dashed"]
    are_scores = any(r.low.amount >= r.high.amount for r in dashed) or any(
        _overlap(a, b) and not _is_measured(a) for a, b in itertools.combinations(dashed, 2)
    )
    vague = [rung for rung in vague if not (are_scores and rung in dashed)]
    rungs = [*plain, *(_fitted(rung, plain, vague, is_count) for rung in vague)]
    if is_count:
        rungs = [rung._replace(low=_whole(rung.low), high=_whole(rung.high)) for rung in rungs]
    return sorted(rungs, key=lambda rung: rung.member.line)


def _require_one_decimal_mark(rungs: Sequence[_Rung], sheet: Sheet) -> None:
    """Beside 900, 1.000 is more likely a thousand."""
    amounts = [
        (a, r.member.line) for r in rungs if r.member.threshold for a in r.member.threshold.amounts
    ]
    plain = [(amount.number, line) for amount, line in amounts if not amount.size]
    if any(re.fullmatch(r"[1-9]\d{2,}", number) for number, _ in plain):
        for number, line in plain:
            if re.fullmatch(r"[1-9]\d?\.\d{3}", number):
                raise InputError(
                    f"{number} could have decimals or thousands", Place(sheet.file, line)
                )


def _is_measured(rung: _Rung) -> bool:
    own = rung.member.threshold
    return own is not None and not all("".join(amount).isdigit() for amount in own.amounts)


def _fitted(rung: _Rung, plain: Sequence[_Rung], vague: Sequence[_Rung], is_count: bool) -> _Rung:
    """A range holds its ends, unless the rows that meet it there cut the scale on the other side."""
    cuts = {cut for other in plain for cut in (other.low, other.high)}
    starts = {other.low.amount for other in vague}
    stops = {other.high.amount for other in vague}
    is_measured = not is_count and _is_measured(rung)

    def fitted(end: _Cut, is_shared: bool) -> _Cut:
        sides = [cut for cut in cuts if cut.amount == end.amount]
        if len(sides) == 1 and (is_measured or is_shared):
            return sides[0]
        return _Cut(end.amount, False) if is_shared else end

    low = fitted(rung.low, rung.low.amount in stops)
    return rung._replace(low=low, high=fitted(rung.high, rung.high.amount in starts))


def _whole(cut: _Cut) -> _Cut:
    """For a count, the same cut, as just below a whole number."""
    if cut in (_BOTTOM, _TOP):
        return cut
    return _Cut(math.floor(cut.amount) + 1 if cut.is_above else math.ceil(cut.amount), False)


def _overlap(a: _Rung, b: _Rung) -> bool:
    low, high = max(a.low, b.low), min(a.high, b.high)
    return low.amount < high.amount or (low < high and _holds(a, b) != _holds(b, a))


def _holds(outer: _Rung, inner: _Rung) -> bool:
    return outer.low <= inner.low and inner.high <= outer.high


def _has_one_value(member: Member, is_count: bool) -> bool:
    own = member.threshold
    if own is None or (member.deadline and not is_count):
        return False
    if member.is_denied and member.name.casefold().startswith("no "):  # as in `No state above 60%`
        return False
    if not is_count and (_ONE_OF.search(own.before) or _HAPPENING.match(own.after)):
        return False
    is_crossing = own.words in ("above", "below", "over", "under") and re.search(
        r"\b(rises?|falls?|drops?|climbs?|jumps?|sinks?)$", own.before, re.IGNORECASE
    )
    # Before a colon stands a market's name, whose `and` may just be part of a team's.
    is_many = _MANY.search(member.subject) or _SEVERAL.search(
        member.subject.rpartition(":")[2].strip()
    )
    is_floating = (
        own.amounts[-1].unit in _MONEY
        and own.form not in ("between", "dashed", "chain")
        and _PERIOD.search(member.subject)
        and not (_PILING_UP.search(member.subject) or _ONE_FIGURE.search(member.subject))
    )
    return not (is_crossing or is_many or is_floating or re.match("reach|dip|[↑↓]", own.words))


def _may_have_no_value(member: Member, is_count: bool) -> bool:
    own = member.threshold
    if own is None:
        return False
    if is_count:
        return bool(_MARGIN.search(own.before))
    is_timed = _DURATION.match(own.after)
    return bool(_CHANGE.search(own.before) or _PERFORMANCE.search(own.before) or is_timed)


def _is_one_way(rungs: Sequence[_Rung]) -> bool:
    """Whether implications say all that there is to say."""
    is_up, is_down = all(r.high == _TOP for r in rungs), all(r.low == _BOTTOM for r in rungs)
    return len(rungs) < 2 or is_up or is_down


def _steps(rungs: Sequence[_Rung], is_count: bool) -> Iterator[tuple[_Rung, _Rung]]:
    """The implications that do not follow from two others."""

    def implies(a: _Rung, b: _Rung) -> bool:
        if a.cutoff == b.cutoff:
            return _holds(b, a)
        assert a.cutoff and b.cutoff
        own = b.member.threshold
        is_dip = own is not None and own.words in ("below", "under", "<", "dip to", "dips to", "↓")
        is_dip |= own is not None and bool(_FALLING.search(own.before))
        is_level = own is not None and bool(own.before) and not _PILING_UP.search(own.before)
        grows = b.high == _TOP or (is_dip and is_level and not is_count)
        return grows and _holds(b, a) and a.cutoff.latest <= b.cutoff.earliest

    above = [{j for j, b in enumerate(rungs) if a is not b and implies(a, b)} for a in rungs]
    for i, wider in enumerate(above):
        strictly = {j for j in wider if i not in above[j]}
        beyond = {k for j in strictly for k in above[j] if j not in above[k]}
        yield from ((rungs[i], rungs[j]) for j in sorted(wider - beyond))


def _cell_name(low: _Cut, high: _Cut, is_count: bool) -> str:
    if is_count and high != _TOP:
        high = _Cut(high.amount - 1, True)
    start, end = (
        "" if isinstance(cut.amount, float) else terminating(cut.amount) or spell(cut.amount)
        for cut in (low, high)
    )
    if start and start == end:
        return start
    words = []
    if start:
        words.append(f"{'above' if low.is_above else 'from'} {start}")
    if end:
        words.append(f"{'up to' if high.is_above else 'below'} {end}")
    return quoted(", ".join(words))
