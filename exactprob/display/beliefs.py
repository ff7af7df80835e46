"""Conflicts, Dutch books, examples and proofs, as documents."""

import itertools
from collections.abc import Iterator, Sequence

from exactprob.algebra.balls import sign_of
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.display.amounts import amount, grid, rough, state
from exactprob.display.document import Block, Cell, Line, Style
from exactprob.errors import listing
from exactprob.results.belief_rows import ConflictRow
from exactprob.results.grounds import Bet, Book, Example, Grounds, Ties
from exactprob.results.kinds import Compared, Interval, Result, grounds_of
from exactprob.results.working import joined

_ROLES = {
    "coherent": "A distribution that meets the statements",
    "given null": "And one for the statements whose conditions that makes null",
    "low": "The low end is reached by",
    "high": "The high end is reached by",
    "holds": "It holds in",
    "counterexample": "It fails in",
}
_MOST_EXAMPLES = 4
_MOST_CELLS = 130
_MOST_LISTED = 8


def evidence(result: Result, style: Style) -> Iterator[Block]:
    grounds = grounds_of(result)
    if grounds.ties:
        yield from _ties(grounds.ties, style)
    if isinstance(result, Compared) and not style.full:
        return
    if grounds.null_conditions:
        names = "; ".join(grounds.null_conditions)
        yield Line([f"but only because these conditions have probability 0: {names}"])
    if grounds.conflict:
        yield Line(
            [
                "These lines cannot all hold:"
                if len(grounds.conflict) > 1
                else "This line cannot hold:"
            ]
        )
        yield from grid(
            [],
            [
                [[f"line {f.place.line}" if f.place.line else "the model"], [f.text]]
                for f in grounds.conflict
            ],
            style,
        )
    if grounds.rule:
        yield Line([f"The rule broken is {grounds.rule}."])
    for book in grounds.books:
        yield from _book(book, style)
    if grounds.others:
        yield from _others(grounds.others, style)
    if grounds.proof:
        yield from grid(
            [], [[[f"by {line.reason}:"], [line.claim]] for line in grounds.proof], style
        )
    cells = sum(len(world.states) for example in grounds.examples for world in example.worlds)
    if not style.full and (len(grounds.examples) > _MOST_EXAMPLES or cells > _MOST_CELLS):
        yield Line(["--full or --json shows a distribution that bears this out"], "note")
    elif not isinstance(result, Interval) or style.full or style.steps:
        for example in grounds.examples:
            yield from _example(example, style)


def _ties(ties: Ties, style: Style) -> Iterator[Block]:
    count = len(ties.alone)
    alone = f"{count:,} stand alone" if count > 1 else f"{count or 'none'} stands alone"
    if not ties.groups:
        yield Line([f"No rows are tied, and {alone}: each price was checked only by itself."])
        return
    which = f" ({_lines(ties.alone, style)})" if ties.alone else ""
    tied = f"{ties.tied:,} rows are tied" if ties.tied != 1 else "1 row is tied"
    yield Line([f"{tied}, and {alone}{which}:"])
    shown = ties.groups if style.full else ties.groups[:_MOST_LISTED]
    yield from grid([], [[[_lines(t.lines, style)], [listing(t.names, 3)]] for t in shown], style)
    if len(shown) < len(ties.groups):
        yield Line(
            [f"and {len(ties.groups) - len(shown):,} more groups; --full lists them"], "note"
        )


def _lines(lines: Sequence[int], style: Style) -> str:
    """As in "lines 2-4, 7"."""
    runs = itertools.groupby(enumerate(lines), lambda pair: pair[1] - pair[0])
    spans = [[line for _, line in run] for _, run in runs]
    words = [f"{span[0]}-{span[-1]}" if len(span) > 1 else span[0] for span in spans]
    if len(words) > _MOST_LISTED and not style.full:
        words[_MOST_LISTED:] = ["..."]
    return f"{'lines' if len(lines) > 1 else 'line'} {listing(words, len(words))}"


def _others(others: Sequence[Grounds], style: Style) -> Iterator[Block]:
    shown = [ConflictRow({}, other).columns() for other in others[:_MOST_LISTED]]
    count = "1 more conflict" if len(others) == 1 else f"{len(others):,} more conflicts"
    yield Line([f"Other statements hold at least {count}; `conflicts?` ranks them all."])
    rows = [[amount(cell, style) for cell in row.values()] for row in shown]
    yield from grid([[name] for name in shown[0]], rows, style)


def _example(example: Example, style: Style) -> Iterator[Block]:
    values = joined(
        [[f"{name} = ", value] for name, value in (example.symbols or {}).items()], ", "
    )
    names = list(example.worlds[0].states)
    if names:
        yield Line([_ROLES[example.role], ", with " if values else "", *values, ":"])
    else:
        yield Line([_ROLES[example.role], " the model", " with " if values else "", *values, "."])
    rows = [[*map(state, w.states.values()), amount(w.probability, style)] for w in example.worlds]
    if names:
        yield from grid([*([name] for name in names), ["probability"]], rows, style)


def _book(book: Book, style: Style) -> Iterator[Block]:
    if book.unless and not (style.full or style.steps):
        bets = joined([_bet(0, bet)[1] for bet in book.bets], "; ")
        yield Line(
            ["Unless ", book.unless, ", the believer ", *bets, "; and loses ", book.loss, "."]
        )
        return
    yield Line(
        ["Unless ", book.unless, ", this is a Dutch book:"] if book.unless else ["The Dutch book:"]
    )
    yield from grid([], [_bet(number, bet) for number, bet in enumerate(book.bets, 1)], style)
    if book.payoffs:
        events = [
            [f"{bet.event} | {bet.condition}" if bet.condition else bet.event] for bet in book.bets
        ]
        gains = [[f"bet {number}"] for number in range(1, len(book.bets) + 1)]
        words = {True: "true", False: "false", None: "off"}
        rows: list[list[Cell]] = [
            [
                *([words[won]] for won in happens),
                *([gain] for gain in won_or_lost),
                [sum(won_or_lost)],
            ]
            for happens, won_or_lost in book.payoffs
        ]
        yield from grid([*events, *gains, ["net"]], rows, style)
    if book.is_numeric:
        yield from _rates(book, style)
    conditional = all(bet.condition for bet in book.bets)
    when = "Unless every bet is called off" if conditional else "Whatever happens"
    yield Line([f"{when}, the believer loses at least ", *amount(book.loss, style), "."])


def _rates(book: Book, style: Style) -> Iterator[Block]:
    yield Line(["The sure loss per unit staked is ", *amount(book.loss_per_unit, style), "."])
    if all(bet.bookmaker and not bet.condition for bet in book.bets):
        outlay = sum(map(_outlay, book.bets))
        if sign_of(outlay) > 0:
            gain = rough(divide(100 * book.loss, outlay), style)
            yield Line(["A bettor who takes these offers gains ", *gain, "% on the money put up."])


def _outlay(bet: Bet) -> Number:
    """The most that the believer's opponent can lose on it."""
    return bet.stake * (1 - bet.price) if sign_of(bet.stake) > 0 else -bet.stake * bet.price


def _bet(number: int, bet: Bet) -> list[Cell]:
    size: Cell = ["stakes (", bet.stake, ")"]
    if not isinstance(bet.stake, Formula):
        size = ["buys " if bet.stake > 0 else "sells ", max(bet.stake, -bet.stake)]
    off = f", called off unless {bet.condition}" if bet.condition else ""
    return [
        [f"bet {number}"],
        [*size, f" of {bet.event} at ", bet.price, off],
        [f"({bet.bookmaker}, line {bet.line})" if bet.bookmaker else f"(line {bet.line})"],
    ]
