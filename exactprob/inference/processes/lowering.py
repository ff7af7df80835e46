"""Replacing everything that is read off a process by ordinary variables, one process at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from exactprob.errors import InputError
from exactprob.inference.endless.stand_ins import StandIns
from exactprob.libraries import Deferred
from exactprob.model.expression import LAZY, Expr
from exactprob.model.processes import Arrivals, Process, running_in
from exactprob.model.traversal import rewritten, walk

if TYPE_CHECKING:
    from exactprob.inference.processes import arrivals, chains, restating
else:
    arrivals = Deferred("exactprob.inference.processes.arrivals")
    chains = Deferred("exactprob.inference.processes.chains")
    restating = Deferred("exactprob.inference.processes.restating")


def lower_processes(roots: Sequence[Expr], scope: StandIns) -> Sequence[Expr]:
    while True:
        nodes = list(walk(roots, lambda node: node.flags & LAZY))
        process = next((node for node in nodes if isinstance(node, Process)), None)
        if process is None:
            return roots
        for bare in (bare for root in roots for bare in running_in(root)):
            raise InputError(
                f"{bare!r} has a state at each time; write {bare!r}[3], or use it in until( )"
            )
        if isinstance(process, Arrivals):
            roots = arrivals.lower_arrivals(roots, scope)
            continue
        if (changed := restating.without_earlier_of(roots, nodes)) is not None:
            roots = changed
            continue
        simpler = restating.simpler(process, nodes, scope)
        roots = rewritten(roots, simpler or chains.lowered(process, nodes, scope))
