"""Writing a model to a file, whole or not at all."""

from dataclasses import replace

from exactprob.errors import InputError, listing
from exactprob.formats.files import suffix, write_bytes
from exactprob.model.expression import RANDOM, Expr
from exactprob.model.flat_network import Flat
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import NumberedLabels
from exactprob.model.variables import Draw, Variable, unknown_row
from exactprob.networks.d_separation import graph_of, named_variables
from exactprob.networks.flattening import flatten, hidden_chance


def save(knowledge: Knowledge, path: str) -> list[str]:
    """Write it in the format that the ending names. The notes say what that could not hold."""
    # Most runs save nothing, and need not load these.
    from exactprob.formats.writers import WRITERS, write_network
    from exactprob.language.prob_writer import write_program

    ending = suffix(path)
    if ending != ".prob" and ending not in WRITERS:
        raise InputError(f"cannot tell what to write to {path}; use .prob, {', '.join(WRITERS)}")
    knowledge = _with_named_formulas(knowledge)
    if ending == ".prob":
        _require_network(knowledge)
        text, notes = write_program(knowledge)
    else:
        flat = known_network(knowledge)
        text, notes = write_network(flat, ending)
        notes += _losses(knowledge, flat)
    write_bytes(path, text.encode())
    variables = named_variables(knowledge)
    if numbered := [repr(v) for v in variables if isinstance(v.states, NumberedLabels)]:
        notes.append(f"the numbers that the states of {listing(numbered)} stand for are left out")
    return notes


def known_network(knowledge: Knowledge) -> Flat:
    """Full tables for another program, which could take a row of zeros for anything."""
    knowledge = _with_named_formulas(knowledge)
    _require_network(knowledge)
    flat = flatten(knowledge)
    for table in flat.tables:
        if table.unknown:
            raise unknown_row(table, table.unknown[0])
    return flat


def _require_network(knowledge: Knowledge) -> None:
    if open_ := sorted(
        map(str, {*knowledge.intervals, *knowledge.priors} & {*knowledge.symbols.values()})
    ):
        raise InputError(f"the interval or prior of {listing(open_)} cannot be written out")
    if knowledge.facts:
        raise InputError("stated probabilities are not a network")
    if not named_variables(knowledge):
        raise InputError("there are no variables to write")


def _with_named_formulas(knowledge: Knowledge) -> Knowledge:
    """In `Model({"Total": x + y})`, only the key names the formula. Make a variable of each such."""
    variables: dict[Expr, Expr] = {
        node: Draw(node, name)
        for name, node in knowledge.names.items()
        if node.flags & RANDOM and not isinstance(node, Variable)
    }
    if not variables:
        return knowledge
    return replace(
        knowledge,
        names={name: variables.get(node, node) for name, node in knowledge.names.items()},
        utilities=tuple(variables.get(node, node) for node in knowledge.utilities),
    )


def _losses(knowledge: Knowledge, flat: Flat) -> list[str]:
    """What a format of plain tables leaves out."""
    graph, variables = graph_of(knowledge), named_variables(knowledge)
    kept = {*map(repr, flat.tables), *(utility.name for utility in flat.utilities)}
    notes = []
    if mechanisms := [v for v in variables if hidden_chance(v, graph)]:
        notes.append(
            f"only .prob keeps the mechanism of {listing(map(repr, mechanisms))}; "
            "with just a table, a counterfactual may be a range"
        )
    if knowledge.shorthands:
        notes.append(f"only .prob keeps these functions and sets: {listing(knowledge.shorthands)}")
    if merged := [name for name in map(repr, variables) if name not in kept]:
        notes.append(f"only .prob keeps these parts of a utility by name: {listing(merged)}")
    return notes
