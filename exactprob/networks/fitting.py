"""A network's tables from cases: exact counts, with an optional Dirichlet prior.

Counts of 3 and 1 give the row (3/4, 1/4), or (4/6, 2/6) with a prior of 1, which is Laplace's rule of
succession. With no prior, a row that no case falls in is unknown.
"""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter
from typing import cast

from exactprob.algebra.conditions import compare
from exactprob.algebra.formula import Formula, Number, divide
from exactprob.errors import InputError, listing, suggestion
from exactprob.model.knowledge import Knowledge
from exactprob.model.laws import Law, law_of, require_cells
from exactprob.model.states import same_but_for_case
from exactprob.model.variables import Table, table_of

CaseCounts = Mapping[tuple[str | None, ...], int]


def fit(
    columns: Sequence[str], cases: CaseCounts, parents: Mapping[str, Sequence[str]], prior: Number
) -> Knowledge:
    """`prior` is added to every count. A name that is only a parent has no parents of its own."""
    if isinstance(prior, Formula) or compare(prior, "<"):
        raise InputError("the prior is a number, 0 or more, that is added to every count")
    graph = {
        column_named(n, columns): [column_named(p, columns) for p in among]
        for n, among in parents.items()
    }
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise InputError(f"these arcs form a cycle: {' -> '.join(error.args[1])}") from None
    tables: dict[str, Table] = {}
    notes = []
    for name in order:
        family = [tables[parent] for parent in dict.fromkeys(graph.get(name, ()))]
        tables[name], said = _table(name, family, columns, cases, prior)
        notes += said
    return Knowledge({name: tables[name] for name in columns if name in tables}, notes=tuple(notes))


def column_named(name: str, columns: Sequence[str]) -> str:
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.casefold()]
    if not alike:
        raise InputError(f"there is no column {name}{suggestion(name, columns)}")
    if len(alike) > 1:
        raise InputError(f"{name} could be the column {' or '.join(alike)}; write one of those")
    return alike[0]


def _table(
    name: str, parents: Sequence[Table], columns: Sequence[str], cases: CaseCounts, prior: Number
) -> tuple[Table, list[str]]:
    own = columns.index(name)
    places = [*(columns.index(repr(parent)) for parent in parents), own]
    counts: Counter[tuple[str | None, ...]] = Counter()
    # The variable's own state comes twice, since `itemgetter` of one place would give no tuple.
    for key, times in zip(map(itemgetter(*places, own), cases), cases.values(), strict=True):
        counts[key] += times
    states = [state for state in dict.fromkeys(key[-1] for key in counts) if state is not None]
    if not states:
        raise InputError(f"the column {name} has no values")
    require_cells(len(states) * math.prod(len(parent.states) for parent in parents))
    rows = []
    for key in itertools.product(*(parent.states for parent in parents)):
        sizes = {
            state: counts.get(cast(tuple[str, ...], (*key, state, state)), 0) + prior
            for state in states
        }
        if total := sum(sizes.values()):
            rows.append(law_of((state, divide(size, total)) for state, size in sizes.items()))
        elif len(states) == 1:
            rows.append(law_of([(states[0], 1)]))
        else:
            rows.append(Law(tuple(states), (0,) * len(states), 1))
    skipped = sum(times for key, times in counts.items() if None in key)
    alike = [
        state
        for state in states[:200]
        if same_but_for_case(state, states) is None and len(state) > 1
    ]
    notes = []
    if skipped:
        notes.append(f"the table of {name} leaves out {skipped:,} cases with a missing value")
    if alike:
        notes.append(f"{name} has states that differ only in letter case: {listing(alike)}")
    return table_of(name, parents, rows), notes
