"""Conflicts, Dutch books, examples and proofs, as documents."""

from collections.abc import Iterator

from exactprob.algebra.formula import Formula
from exactprob.display.amounts import amount, grid, joined, state
from exactprob.display.document import Block, Cell, Line, Style
from exactprob.results.grounds import Bet, Book, Example
from exactprob.results.kinds import Interval, Result, grounds_of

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


def evidence(result: Result, style: Style) -> Iterator[Block]:
    grounds = grounds_of(result)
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
    conditional = all(bet.condition for bet in book.bets)
    when = "Unless every bet is called off" if conditional else "Whatever happens"
    yield Line([f"{when}, the believer loses at least ", *amount(book.loss, style), "."])


def _bet(number: int, bet: Bet) -> list[Cell]:
    size: Cell = ["stakes (", bet.stake, ")"]
    if not isinstance(bet.stake, Formula):
        size = ["buys " if bet.stake > 0 else "sells ", max(bet.stake, -bet.stake)]
    off = f", called off unless {bet.condition}" if bet.condition else ""
    return [
        [f"bet {number}"],
        [*size, f" of {bet.event} at ", bet.price, off],
        [f"(line {bet.fact.place.line})"],
    ]
