"""The networks of pgmpy and pyAgrum, as objects. Neither library is imported here.

They hold floats, so each row is read as the numbers that it was most likely typed as.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from exactprob.errors import InputError, MisuseError, Place, listing
from exactprob.formats.assembly import assemble
from exactprob.formats.markov_networks import Potential, direct
from exactprob.formats.nodes import FileNode, FileNodes
from exactprob.libraries import LibraryNetwork
from exactprob.model.knowledge import Knowledge
from exactprob.model.states import State, as_state

_SHORT = 11  # significant digits, up to which a float is the decimal that it prints as
_DENOMINATOR = 1_000_000  # a float is seldom this near such a fraction by chance
_FLOAT_ERROR = 4e-16


def read_library_network(network: LibraryNetwork) -> Knowledge:
    for cls in type(network).__mro__:
        library = cls.__module__.partition(".")[0].lower()
        if read := _READERS.get((library, cls.__name__)):
            label = f"<{cls.__name__}>"
            return assemble(read(network, Place(label)), label)
    raise MisuseError(
        f"a {type(network).__name__} is not supported; exactprob takes "
        + listing(f"{library}.{name}" for library, name in _READERS)
    )


def _decimal(value: float) -> str:
    """pyAgrum reads its files in single precision, in which 0.2 is 0.20000000298023224."""
    for text in (repr(value), f"{value:.15g}"):
        if _is_short(text):
            return text
    single = np.float32(value) if abs(value) < 1e38 else np.float32(0)
    return str(single) if float(single) == value and _digits(str(single)) <= 7 else repr(value)


def _digits(text: str) -> int:
    return len(text.partition("e")[0].replace(".", "").strip("-0"))


def _is_short(text: str) -> bool:
    return _digits(text) <= _SHORT


def _row(values: Sequence[float]) -> list[str]:
    """Long floats become simple fractions, if those round to them and total exactly 1."""
    if all(_is_short(repr(value)) for value in values) or not np.isfinite(values).all():
        return list(map(repr, values))
    guesses = [Fraction(value).limit_denominator(_DENOMINATOR) for value in values]
    fit = all(
        abs(float(guess) - value) <= _FLOAT_ERROR and bool(guess) == bool(value)
        for guess, value in zip(guesses, values, strict=True)
    )
    return list(map(str, guesses) if fit and sum(guesses) == 1 else map(_decimal, values))


def _numbers(array: Any) -> list[float]:
    """Flat, and as they print: in single precision, that is not the double that they equal."""
    return [float(str(value)) for value in np.asarray(array).flat]


def _rows(array: Any, width: int) -> list[str]:
    values = _numbers(array)
    starts = range(0, len(values), width)
    return [text for start in starts for text in _row(values[start : start + width])]


def _pgmpy_node(name: object, states: Sequence[object], place: Place) -> FileNode:
    """Whole numbers and bools stay what they are, and any other state is a label."""
    typed: list[State] = [
        as_state(state) if isinstance(state, int | np.integer | np.bool_) else str(state)
        for state in states
    ]
    return FileNode(str(name), place, list(map(str, typed)), typed_states=tuple(typed))


def _pgmpy_nodes(
    network: LibraryNetwork, factors: Sequence[Any], place: Place
) -> tuple[FileNodes, dict[object, list[object]]]:
    """The variables, each with its states as the first of these factors lists them."""
    states: dict[object, list[object]] = {}
    for factor in factors:
        states.setdefault(factor.variables[0], factor.state_names[factor.variables[0]])
    for factor in factors:
        for name in factor.variables:
            own = factor.state_names[name]
            if set(states.setdefault(name, own)) != set(own):
                raise InputError(f"the tables disagree on the states of {name}", place)
    nodes = FileNodes()
    for name in network.nodes():
        if name not in states:
            raise InputError(f"{name} is in no table, so its states are not known", place)
        nodes.declare(_pgmpy_node(name, states[name], place))
    return nodes, states


def _pgmpy_values(factor: Any, states: dict[object, list[object]]) -> Any:
    """Each table has an order of its own for the states of each variable."""
    values = np.asarray(factor.values)
    for axis, name in enumerate(factor.variables):
        values = values.take([factor.state_names[name].index(s) for s in states[name]], axis)
    return values


def _pgmpy_bayes(network: LibraryNetwork, place: Place) -> FileNodes:
    for cpd in network.cpds:
        if not hasattr(cpd, "cardinality"):
            raise InputError(f"the {type(cpd).__name__} of {cpd.variable} is not supported", place)
    nodes, states = _pgmpy_nodes(network, network.cpds, place)
    for name in network.nodes():
        nodes[str(name)].parents = list(map(str, network.predecessors(name)))
    for cpd in network.cpds:
        node, parents = nodes.named(str(cpd.variable), place), list(map(str, cpd.variables[1:]))
        if set(parents) != set(node.parents):
            raise InputError(
                f"the table of {node.name} and the arcs give it different parents", place
            )
        node.parents = parents
        node.numbers = _rows(np.moveaxis(_pgmpy_values(cpd, states), 0, -1), len(node.states))
    return nodes


def _pgmpy_markov(network: LibraryNetwork, place: Place) -> FileNodes:
    nodes, states = _pgmpy_nodes(network, network.factors, place)
    potentials = [
        Potential(
            list(map(str, factor.variables)),
            list(map(_decimal, _numbers(_pgmpy_values(factor, states)))),
            place,
        )
        for factor in network.factors
    ]
    return direct(nodes, potentials, place)


def _agrum_nodes(network: LibraryNetwork, place: Place) -> FileNodes:
    nodes = FileNodes()
    for key in sorted(network.nodes()):
        variable = network.variable(key)
        nodes.declare(FileNode(variable.name(), place, list(variable.labels())))
    return nodes


def _agrum_values(tensor: Any) -> list[float]:
    """With its first variable fastest. `toarray` would give rubbish for a noisy-OR and the like."""
    return [tensor.get(place) for place in tensor.loopIn()]


def _agrum_bayes(network: LibraryNetwork, place: Place) -> FileNodes:
    nodes = _agrum_nodes(network, place)
    is_diagram = hasattr(network, "isDecisionNode")
    for node in nodes.values():
        key = network.idFromName(node.name)
        if is_diagram and network.isDecisionNode(key):
            node.kind = "decision"
            node.parents = [network.variable(p).name() for p in sorted(network.parents(key))]
            continue
        is_utility = is_diagram and network.isUtilityNode(key)
        tensor = network.utility(key) if is_utility else network.cpt(key)
        node.parents = list(tensor.names[1:])
        shape = [len(nodes[name].states) for name in tensor.names]
        table = np.moveaxis(np.reshape(_agrum_values(tensor), shape, order="F"), 0, -1)
        if is_utility:
            node.kind, node.states = "utility", []
            node.numbers = list(map(_decimal, _numbers(table)))
        else:
            node.numbers = _rows(table, len(node.states))
    return nodes


def _agrum_markov(network: LibraryNetwork, place: Place) -> FileNodes:
    tensors = map(network.factor, network.factors())
    potentials = [
        Potential(tensor.names[::-1], list(map(_decimal, _agrum_values(tensor))), place)
        for tensor in tensors
    ]
    return direct(_agrum_nodes(network, place), potentials, place)


_READERS: dict[tuple[str, str], Callable[[LibraryNetwork, Place], FileNodes]] = {
    ("pgmpy", "DiscreteBayesianNetwork"): _pgmpy_bayes,
    ("pgmpy", "DiscreteMarkovNetwork"): _pgmpy_markov,
    ("pyagrum", "BayesNet"): _agrum_bayes,
    ("pyagrum", "InfluenceDiagram"): _agrum_bayes,
    ("pyagrum", "MarkovRandomField"): _agrum_markov,
}
