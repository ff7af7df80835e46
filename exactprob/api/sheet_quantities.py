"""Which events of a sheet are about one quantity, or one thing with several deadlines.

Two names are about the same thing if they read alike once the threshold and the deadline are taken
out: `Will Bitcoin be above $100k?` and `bitcoin > $120,000`. A wrong tie would give a false Dutch book,
so wording that could turn the logic round, such as `unless` or `still`, leaves a name by itself.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from exactprob.formats.deadline_words import Deadline, find_deadline
from exactprob.formats.spellings import key_of
from exactprob.formats.threshold_words import Threshold, thresholds_in


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b", re.IGNORECASE)


_FILLER = _any_of("will be is are the there")
_ENDING = re.compile(r"(?<=ss|ch|sh)es$|(?<=\w\w[^\Ws])s$")
_DENIAL = re.compile(
    r"^no (?!(?:more|less|fewer|later) than)|\b(?:does |do )?not (?!\w+ than)", re.I
)
_TURNING = _any_of(
    r"no not never nobody none nothing neither nor without \w+n['’]t cannot fails? avoids? "
    "if unless given when while until assuming conditional except only"
)
_DENIED_VERB = re.compile(
    r"(?:will (?P<asked>(?:the )?\S+) not|(?P<subject>(?:the )?\S+(?: \S+)??) "
    r"(?:(?:does|do|will|is|are) not|(?:does|do|wo|is|are)n['’]t)) (?P<rest>.+)",
    re.IGNORECASE,
)
# `Some banks fail` and `Some banks do not fail` can both be true.
_INDEFINITE = _any_of(r"an? some\w* any\w* every\w* all each both many most few several one says?")
_JOINING = _any_of("and or but because")
# These speak of how things stand on a date, which a later date does not make likelier.
_LASTING = _any_of(
    r"still remains? stays? keeps? survives? continues? lasts? holds? retains? alive in\Woffice "
    "best top largest biggest richest most leads? leader leading every all(?!.time)"
)
_RANKS = _any_of(r"rank\w* place\w* position seed\w*")
_AGES = re.compile(
    r"\b(aged?|among \w*|voters|people|those|adults|children|men|women|for|the)$", re.IGNORECASE
)
_AGE_GROUP = _any_of("team side squad league final cup title championship category division")
_PERIOD = re.compile(r"(day|week|month|quarter|year)s?\b", re.IGNORECASE)
_COUNTED = (
    "cut hike goal seat vote win game hurricane storm launch medal time run corner card state "
    "case death title set delegate earthquake tweet post touchdown wicket award oscar meeting count"
)
_COUNT_NOUN = re.compile(rf"({'|'.join(_COUNTED.split())})(e?s)?", re.IGNORECASE)
_AVERAGED = _any_of(r"per average avg mean median expected percentage basis index ratio share")


class Member(NamedTuple):
    name: str
    line: int
    subject: str  # the name without its threshold and its deadline
    threshold: Threshold | None
    deadline: Deadline | None
    is_denied: bool  # as in `No ceasefire by March`

    @property
    def is_count(self) -> bool:
        """Whether its wording says that the quantity is 0, 1, 2 and so on."""
        own = self.threshold
        if own is None or _AVERAGED.search(self.subject):
            return False
        if any(amount.unit or amount.size for amount in own.amounts):
            return False
        words = re.split(r"(?:^| )(?:in|on|at|for|by|during|before|after|this|next)\b", own.after)[
            0
        ]
        nouns = re.findall(r"\w+", words)[:3]
        if not nouns:
            before = re.sub(r" (in|during) \S+$", "", _FILLER.sub("", own.before).strip(" :?"))
            nouns = before.split()[-1:]
        # But for one of them, only a plural counts: `Cuts > 2`, and not `Rates cut over 2`.
        is_one = bool(words) and own.amounts[0].number == "1"
        nouns = [noun for noun in nouns if is_one or noun.casefold().endswith(("s", "count"))]
        is_said = re.search(r"\bnumber of\b|\bhow many\b|^# ", self.subject, re.IGNORECASE)
        # Not the `times` of `3 times book value`.
        if "times" in nouns and not words.rstrip("?. ").endswith("times"):
            return False
        is_counted = any(map(_COUNT_NOUN.fullmatch, nouns))
        return bool(is_said or is_counted or "fewer" in own.words)


def families(lines: Mapping[str, int]) -> list[list[Member]]:
    """The names that are about one thing, where there are several, in the order of their lines."""
    options = {name: list(_readings(name, line)) for name, line in lines.items()}
    sizes = Counter(key for among in options.values() for key in {_key(m) for m in among})
    found: dict[tuple[object, ...], list[Member]] = {}
    for among in options.values():
        if member := next((m for m in among if sizes[_key(m)] > 1), None):
            found.setdefault(_key(member), []).append(member)
    return [family for family in map(_borne_out, found.values()) if len(family) > 1]


def subjects(name: str) -> set[tuple[object, ...]]:
    """What it could be about, if it plainly has a threshold or a deadline."""
    return {_key(member) for member in _readings(name, 0) if not _is_weak(member)}


def gist(name: str) -> tuple[str, ...]:
    """What `Will Smith win?` and `Smith wins` have in common."""
    text = _FILLER.sub(" ", key_of(name))
    return tuple(_ENDING.sub("", word) for word in re.findall(r"[^\s:,?]+", text))


def denied_gist(name: str) -> tuple[str, ...] | None:
    """The gist of what it denies, if it denies its main verb, as `Smith does not win` does."""
    match = _DENIED_VERB.fullmatch(name)
    if match is None:
        return None
    subject, rest = match["asked"] or match["subject"], match["rest"]
    if _INDEFINITE.search(subject) or _TURNING.search(f"{subject} {rest}"):
        return None
    return None if _JOINING.search(rest) else gist(f"{subject} {rest}")


def _key(member: Member) -> tuple[object, ...]:
    return *gist(member.subject), member.threshold is None, member.deadline is None


def _is_weak(member: Member) -> bool:
    return member.threshold is not None and member.threshold.form in ("dashed", "bare")


def _borne_out(family: list[Member]) -> list[Member]:
    """`2-3` could be a score and `2` a label, unless a unit or the other rows show a quantity."""
    is_shown = not all(map(_is_weak, family))
    is_count = any(member.is_count for member in family)
    numbers = {a.number for m in family if m.threshold for a in m.threshold.amounts}

    def is_quantity(own: Threshold) -> bool:
        if own.form == "bare":
            return is_count and (is_shown or "0" in numbers)
        return own.form != "dashed" or is_shown or is_count or any(own.amounts[0][1:])

    return [m for m in family if m.threshold is None or is_quantity(m.threshold)]


def _readings(name: str, line: int) -> Iterator[Member]:
    deadline = find_deadline(name)
    text = f"{name[: deadline.span[0]]} {name[deadline.span[1] :]}".strip() if deadline else name
    denial = _DENIAL.search(text)
    plain = _DENIAL.sub("", text, count=1)
    if deadline and _LASTING.search(re.sub(r"\bat most\b", "", plain)):
        deadline, plain = None, _DENIAL.sub("", name, count=1)
    for own in thresholds_in(plain):
        subject = " ".join(f"{own.before} {own.after}".split())
        if _is_plain(own, subject):
            yield Member(name, line, subject, own, deadline, denial is not None)
    if deadline and not _TURNING.search(plain) and not _is_cumulative(plain):
        yield Member(name, line, plain, None, deadline, denial is not None)
    if none := re.match(r"(will |there are )?(there be )?no ", name, re.IGNORECASE):
        zero = _readings(f"exactly 0 {name[none.end() :]}", line)  # `No cuts` is `0 cuts`
        yield from (member._replace(name=name) for member in zero if member.is_count)


def _is_plain(own: Threshold, subject: str) -> bool:
    """Whether the threshold is what the name is about, and does not just pick out voters, say."""
    if _TURNING.search(subject) or not all(a.unit == own.amounts[0].unit for a in own.amounts):
        return False
    if own.words.endswith("top") and any(own.amounts[0][1:]):  # as in `Wealth in the top 1%`
        return False
    if own.form == "dashed" and re.fullmatch(r"(19|20)\d\d", own.amounts[0].number):
        return False
    if own.words not in ("over", "under", "above", "below", "+") and "than" not in own.words:
        return True
    is_period = own.words == "over" and _PERIOD.match(own.after)
    is_age = _AGES.search(own.before) and not any(own.amounts[0][1:])
    # `Under 21 team wins` names a team, where `Under 21 teams enter` counts them.
    is_name = _AGE_GROUP.match(own.after)
    return not (is_period or is_age or is_name or _RANKS.search(subject))


def _is_cumulative(text: str) -> bool:
    """`Fewer than 3 cuts` grows less likely with time, so only its threshold can say how it ties."""
    return any(own.form not in (">", ">=", "bare") for own in thresholds_in(text))
