"""Statements to knowledge: the variables, the facts, the assumptions and the goals."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from exactprob.algebra.conditions import Condition, conjuncts
from exactprob.algebra.formula import symbol, symbols_of
from exactprob.algebra.ledger import Ledger
from exactprob.errors import InputError, located
from exactprob.inference.evaluate import evaluate, where_true
from exactprob.language.catalogue import Catalogue, Files
from exactprob.language.definitions import Definitions
from exactprob.language.law_functions import require_law
from exactprob.language.network_blocks import interval
from exactprob.language.outline import (
    assumptions_in,
    independent_numbers,
    one_price_each,
)
from exactprob.language.shorthand import gathered
from exactprob.language.statements import GOALS, explained
from exactprob.language.syntax import Node, Statement
from exactprob.language.translate import Translator
from exactprob.language.typed_prices import typed_prices
from exactprob.language.unknowns import Mentions, states_listed
from exactprob.libraries import Deferred
from exactprob.model.constraints import said_whole
from exactprob.model.expression import (
    RANDOM,
    STATED,
    Expr,
    as_event,
    constant,
    is_event,
)
from exactprob.model.knowledge import Fact, Knowledge
from exactprob.model.states import Kind
from exactprob.model.variables import variable

if TYPE_CHECKING:
    from exactprob.sensitivity import vary as varying
else:
    varying = Deferred("exactprob.sensitivity.vary")


def read_program(layers: Sequence[Sequence[Statement]], files: Files) -> Knowledge:
    """What these statements say. Each later layer is a scenario on top of the earlier ones."""
    shorthands, written = gathered(layers)
    names = Definitions(Catalogue(written, files))
    assumed = [a for s in names.statements for a in assumptions_in(s)]
    varied = [s for s in names.statements if s.form == "vary"]
    naming = [*(s.parts[0] for s in assumed), *(s.parts[1] for s in varied)]
    for node in (inner for root in naming for inner in root.free()):
        is_taken = node.text in names.sources or node.text in names.constants
        if node.kind == "name" and not is_taken and not node.is_infinity:
            names.symbols[node.text] = constant(symbol(node.text))
    names.expand_loops()
    claims = _claims(names)
    names.build_all()
    knowledge = Knowledge(
        {name: names.values[name] for name in names.sources} | names.solved,
        tuple(c for statement in assumed for c in _assumed(names, statement)),
        tuple(dict.fromkeys(names.catalogue.notes)),
        tuple(fact for claim in claims for fact in _stated(names, claim)),
        (
            *names.catalogue.utilities,
            *(_utility(names, s) for s in names.statements if s.form in GOALS),
        ),
        shorthands=shorthands,
        normalisers=names.normalisers,
        has_decimals=_has_decimals([s for layer in layers for s in layer]),
        written_symbols=symbols_of(map(symbol, {*names.invented, *names.symbols})),
    )
    knowledge = names.intervals.added_to(knowledge)
    names.run_checks()
    if varied:
        with located(varied[0].place):
            knowledge = varying.vary(
                knowledge, [_variation(names, statement) for statement in varied]
            )
    if knowledge.domain.is_empty():
        place = (assumed or names.statements)[0].place
        raise InputError("no value of the symbols meets all that the file asks of them", place)
    return knowledge


def _has_decimals(statements: Sequence[Statement]) -> bool | None:
    """None if it has none, but may take numbers from elsewhere."""

    def is_in(node: Node) -> bool:
        is_decimal = node.kind == "percent" or (node.kind == "number" and "." in node.text)
        return is_decimal or any(map(is_in, node.parts))

    if any(is_in(part) for statement in statements for part in statement.parts):
        return True
    is_whole = all(s.is_question or s.form in ("~", "=", "fact", "assume") for s in statements)
    return False if is_whole else None


def _utility(names: Definitions, statement: Statement) -> Expr:
    with explained(statement):
        goal = Translator(names).number(statement.parts[0])
    return goal if GOALS[statement.form] > 0 else -goal


def _variation(names: Definitions, statement: Statement) -> "varying.Variation":
    entry, value, among, prior, uniformly = statement.parts
    translator = Translator(names)
    formula, doubt = None, None
    with explained(statement):
        term = translator.number(entry)
        if not (entry.kind == "name" and prior.kind != "absent"):
            varying.locate(term)  # so that a fault is reported at its own line
        if value.kind != "absent":
            formula = evaluate(translator.number(value), Ledger())
        elif among.kind != "absent":
            doubt = interval(among, translator)
        if prior.kind != "absent":
            if doubt is not None:
                raise prior.error("an entry has an interval or a prior, and not both")
            require_law(prior)
            drawn = variable(Translator(names, drawing=True).anything(prior, Kind.NUMBER))
            return varying.Variation(term, formula, uniformly.kind == "present", drawn)
    return varying.Variation(term, formula, uniformly.kind == "present", doubt)


def _claims(names: Definitions) -> list[Statement]:
    """The facts. The events and symbols that only they mention become names here."""
    claims = [
        split
        for statement in names.statements
        if statement.form == "fact" and not _lists_own_states(names, statement.parts[0])
        for split in one_price_each(statement)
    ]
    mentions = Mentions(
        lambda word: word in names.symbols or names.catalogue.spelling(word) is not None
    )
    for statement in (*claims, *(s for s in names.statements if s.form == "events")):
        with explained(statement):
            listed = statement.parts[0].parts if statement.form == "events" else statement.parts
            mentions.claims(listed)
    bodies = (s.parts[1] for s in names.statements if s.form in ("~", "="))
    unknowns = mentions.unknowns(bodies)
    for node in independent_numbers([s for s in names.statements if not s.is_question]):
        if node.text in unknowns and unknowns[node.text].kind is Kind.EVENT:
            raise node.error(
                f"{node.text} could be a number or an event; state E({node.text}), list its values, "
                f"as in `{node.text} in {{1, 2, 3}}`, or write `events {node.text}`"
            )
    for name, unknown in unknowns.items():
        names.catalogue.add_unknown(name, unknown)
    names.symbols |= {
        w: constant(symbol(w)) for w in mentions.symbols - names.constants if w not in names.sources
    }
    return claims


def _lists_own_states(names: Definitions, claim: Node) -> bool:
    """Whether it only lists the states of a variable of a network block."""
    name = names.catalogue.spelling(claim.parts[0].text) if states_listed(claim) else None
    return name is not None and bool(names.sources[name].rows)


def _stated(names: Definitions, statement: Statement) -> Iterator[Fact]:
    with explained(statement):
        claim = Translator(names).value(statement.parts[0], Kind.EVENT)
        if not is_event(claim):
            raise InputError("this states nothing; a question ends in `?`")
        typed = () if statement.quotes else typed_prices(statement.parts[0])
        yield Fact(as_event(claim), statement.place, statement.text, statement.quotes, typed)


def _assumed(names: Definitions, statement: Statement) -> Iterator[Condition]:
    with explained(statement):
        for node in statement.parts[0].parts:
            claim = Translator(names).event(node)
            if claim.flags & (RANDOM | STATED):
                raise node.error(
                    "`assume` is for symbols; state a probability on a line of its own, "
                    "and put a condition after a bar"
                )
            truth = where_true(claim, Ledger())
            if truth is False:
                raise node.error("this assumption is false")
            yield from map(said_whole, conjuncts(truth))
