"""Any function of an arrangement, by going along its positions.

At each position, all that is remembered is how many things of each kind are used up, and those parts
of the question that a later position still needs. For "a king beside a queen" that is whether it has
happened, and what the last card was. Things that the question never tells apart are one kind.
(This is the transfer-matrix method: Stanley, "Enumerative Combinatorics", volume 1, section 4.7.)
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce

from exactprob import limits
from exactprob.algebra.formula import Number, divide
from exactprob.algebra.ledger import Ledger
from exactprob.inference.counting import rooks
from exactprob.inference.counting.uses import position
from exactprob.model import collections as bags, laws, operations as ops
from exactprob.model.collections import Element, Sample, Urn, element_of, unnamed
from exactprob.model.expression import (
    Apply,
    Const,
    Expr,
    any_of,
    apply,
    constant,
    members,
    operands,
    plain_state,
    shared_node,
)
from exactprob.model.laws import Law, as_law
from exactprob.model.loops import missing, written_out
from exactprob.model.operations import Op, outcome
from exactprob.model.states import Computed, Kind
from exactprob.model.traversal import rewritten, walk
from exactprob.model.variables import Draw

_Seen = tuple[Computed, ...]
_Weights = dict[tuple[tuple[int, ...], _Seen], Number]  # by what is used up, and what is remembered
_FEW_USED = 2000  # ways to have used things up; with more, inclusion and exclusion is tried first


def swept(sample: Sample, roots: Sequence[Expr]) -> Sequence[Expr]:
    """The roots, with all that they read off this sample as parts of one draw."""
    like = element_of(sample)
    places = [Element(like.kind, like.states) for _ in range(plain_state(sample.args[0]))]
    roots = _in_members(written_out(roots, {sample: apply(ops.TUPLE, *places)}), places)
    outputs, inputs = _border(roots, places)
    plan = constant(Sweep(places, outputs, inputs))
    together = Draw(Apply(_LAW, (plan, sample.args[1], *inputs)), None)
    parts = (
        Apply(ops.ITEM, (together, constant(i)), o.signature) for i, o in enumerate(outputs, 1)
    )
    return _without_choices(rewritten(roots, dict(zip(outputs, parts, strict=True))))


def _without_choices(roots: Sequence[Expr]) -> Sequence[Expr]:
    """A choice of member that the sweep could not make, such as by a symbol, as plain `if`s."""
    changed: dict[Expr, Expr] = {}
    for node in walk(roots):
        args = tuple(changed.get(arg, arg) for arg in node.args)
        if isinstance(node, Apply) and node.op is _ONE_OF:
            changed[node] = _chosen(partial(apply, ops.IF), args)
        elif any(arg in changed for arg in node.args):
            changed[node] = node.rebuilt(args, {})
    return [changed.get(root, root) for root in roots]


def _chosen(if_: Callable[..., Expr], options: Sequence[Expr]) -> Expr:
    pairs = zip(options[1::2], options[2::2], strict=True)
    return reduce(lambda other, pair: if_(*pair, other), pairs, options[0])


def _in_members(roots: Sequence[Expr], places: Sequence[Expr]) -> Sequence[Expr]:
    """With `first`, and a member at a random position, as running values."""
    reads, changed = set(places), dict[Expr, Expr]()
    for node in walk(roots, lambda node: node.key > places[0].key if places else False):
        if reads.isdisjoint(node.args):
            continue
        reads.add(node)
        args = tuple(changed.get(arg, arg) for arg in node.args)
        op = node.op if isinstance(node, Apply) else None
        listed = members(unnamed(args[0]))
        if isinstance(node, Draw) and node.is_definition:
            changed[node] = args[0]
        elif op is bags.FIRST and listed:
            changed[node] = Apply(_FIRST_OF, tuple(listed))
        elif op is bags.DISTINCT and listed:
            seen = Apply(_UNION, tuple(shared_node(_JUST, (member,)) for member in listed))
            changed[node] = Apply(_HOW_MANY, (seen,))
        elif op and op in ops.COMPARISONS.values() and (early := _of_first(op, *args)) is not None:
            changed[node] = early
        elif op is ops.ITEM and listed:
            changed[node] = _picked(listed, args[1], node)
        elif (pushed := _into_choices(node, args)) is not None:
            changed[node] = pushed
        elif any(arg in changed for arg in node.args):
            changed[node] = node.rebuilt(args, {})
    return [changed.get(root, root) for root in roots]


def _picked(listed: Sequence[Expr], place: Expr, node: Expr) -> Expr:
    options = [part for at, member in enumerate(listed, 1) for part in (_is_at(place, at), member)]
    nowhere = missing(node, f"{node.args[1]!r} may be no position among {len(listed)}")
    return Apply(_ONE_OF, (nowhere, *options), node.signature)


def _is_at(place: Expr, at: int) -> Expr:
    early = _of_first(ops.EQUAL, place, constant(at))
    return apply(ops.EQUAL, place, constant(at)) if early is None else early


def _of_first(relation: Op, left: Expr, right: Expr) -> Expr | None:
    """`first(...) + 1 = 7` from the first six hits alone, so that it is known early."""
    terms = operands(ops.ADD, left)
    firsts = [term for term in terms if isinstance(term, Apply) and term.op is _FIRST_OF]
    numbers = [position(term) for term in (right, *terms) if term not in set(firsts)]
    bound, *shifts = [number for number in numbers if isinstance(number, int)] or [0]
    if len(firsts) != 1 or len(shifts) + 1 < len(numbers) or position(right) is None:
        return None
    hits, at = firsts[0].args, bound - sum(shifts)

    def reaches(place: int) -> Expr:
        if place > len(hits) + 1:
            return constant(False)
        return reduce(lambda none, hit: none & ~hit, hits[: max(place - 1, 0)], constant(True))

    cases = {-1: ~reaches(at), 0: reaches(at) & ~reaches(at + 1), 1: reaches(at + 1)}
    return any_of(case for sign, case in cases.items() if relation.function(sign, 0))


def _into_choices(node: Expr, args: tuple[Expr, ...]) -> Expr | None:
    """A test of the member that is picked is made on each one, so that they can be of few kinds."""
    varying = [arg for arg in args if arg.flags]
    if not (isinstance(node, Apply) and len(varying) == 1 and node.kind is not Kind.LAW):
        return None
    [choice] = varying
    if not (isinstance(choice, Apply) and choice.op is _ONE_OF):
        return None
    options = list(choice.args)
    for slot in range(0, len(options), 2):
        options[slot] = node.rebuilt(tuple(options[slot] if a is choice else a for a in args), {})
    return Apply(_ONE_OF, tuple(options), node.signature)


def _border(roots: Sequence[Expr], places: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The largest functions of the members, and the other values that those take as fixed."""
    nodes = list(walk(roots, lambda node: not places or node.key > places[0].key))
    reads = set(places)
    reads.update(node for node in nodes if not reads.isdisjoint(node.args))
    beside = Counter(a for n in nodes if n in reads for a in n.args if a.flags and a not in reads)
    inputs = [node for node, times in beside.items() if times > 2]
    inside, allowed = set(places), set(inputs)
    for node in nodes:
        is_closed = all(arg in inside or arg in allowed or not arg.flags for arg in node.args)
        if node in reads and isinstance(node, Apply) and node.kind is not Kind.LAW and is_closed:
            inside.add(node)
    wanted = [*roots, *(arg for node in nodes if node not in inside for arg in node.args)]
    return list(dict.fromkeys(node for node in wanted if node in inside)), inputs


class Sweep:
    """The steps that work some outputs out, each at the first position at which it can be taken."""

    def __init__(self, places: Sequence[Expr], outputs: Sequence[Expr], inputs: Sequence[Expr]):
        self.size, self.inputs = len(places), inputs
        self.ready: dict[Expr, int] = {place: at for at, place in enumerate(places)}
        self.local = set(places)  # the functions of just one member
        given = set(inputs)
        nodes = list(walk(outputs, lambda node: isinstance(node, Apply) and node not in given))
        running: dict[Expr, Expr] = {}
        for node in nodes:
            if isinstance(node, Apply) and node not in given:
                running[node] = self._running(node, [running.get(arg, arg) for arg in node.args])
        self.outputs = [running.get(node, node) for node in outputs]
        self.nodes = list(walk(self.outputs, lambda n: isinstance(n, Apply) and n not in given))
        self.places = [node for node in self.nodes if node in self.local and not node.args]
        self.places.sort(key=self.ready.__getitem__)
        self.until = dict.fromkeys(self.outputs, self.size)  # the last position that needs each
        for node in self.nodes:
            for arg in node.args if node in self.ready and node not in self.local else ():
                self.until[arg] = max(self.until.get(arg, 0), self.ready[node])

    def _running(self, node: Apply, args: list[Expr]) -> Expr:
        """A long sum or `or` as a chain of pairs, in the order in which its operands are known."""
        if node.op is _FIRST_OF:
            pairs, beyond = enumerate(args, 1), constant(len(args) + 1)
            steps = [self._step(ops.IF, hit, constant(at), beyond) for at, hit in pairs]
            return reduce(partial(self._step, ops.MINIMUM), steps)
        if node.op is _ONE_OF:
            return _chosen(partial(self._step, ops.IF), args)
        if node.op.associative:
            args = sorted(args, key=lambda arg: self.ready.get(arg, -1))
            return reduce(partial(self._step, node.op), args)
        return self._step(node.op, *args)

    def _step(self, op: Op, *args: Expr) -> Expr:
        node = shared_node(op, args)
        read = [arg for arg in args if arg in self.ready]
        if read and node not in self.ready:
            self.ready[node] = max(self.ready[arg] for arg in read)
            if all(arg in self.local and self.ready[arg] == self.ready[node] for arg in read):
                self.local.add(node)
        return node

    def law(self, source: Computed, *inputs: Computed) -> Law:
        is_urn = isinstance(source, Urn)
        things: Computed = source if is_urn else as_law(source)
        amounts = zip(things.states, things.counts if is_urn else things.weights, strict=True)
        needs = bags.enough(self.size, source) if is_urn else things.constraints
        run = _Run(self, dict(zip(self.inputs, inputs, strict=True)))
        kinds = run.kinds({state: amount for state, amount in amounts if amount != 0})
        weights = run.by_rooks(kinds) if is_urn else None
        weights = run.along(kinds, is_urn) if weights is None else weights
        total = sum(weights.values())
        if isinstance(total, int):
            return Law(tuple(weights), tuple(weights.values()), total, tuple(needs))
        return laws.law_of(((state, divide(w, total)) for state, w in weights.items()), needs)


class _Run:
    """A sweep at one value of its inputs. A kind is what each position would see in its things."""

    def __init__(self, plan: Sweep, inputs: dict[Expr, Computed]) -> None:
        self.plan, self.ledger = plan, Ledger()
        self.fixed = inputs | {n: n.value for n in plan.nodes if isinstance(n, Const)}
        self._work_out([n for n in plan.nodes if n not in plan.ready], self.fixed)
        self.local: dict[int, list[Expr]] = {}
        self.joint: dict[int, list[Expr]] = {}
        for node in plan.nodes:
            if node in plan.ready:
                steps = self.local if node in plan.local else self.joint
                steps.setdefault(plan.ready[node], []).append(node)
        self.times = [plan.ready[place] for place in plan.places]
        self.views = [[n for n in self.local[at] if n in plan.until] for at in self.times]

    def _work_out(self, nodes: Sequence[Expr], values: dict[Expr, Computed]) -> None:
        for node in nodes:
            if isinstance(node, Apply) and node not in values:
                args = [values[a] if a in values else self.fixed[a] for a in node.args]
                values[node] = outcome(node.op, args, self.ledger)

    def kinds(self, amounts: dict[Computed, Number]) -> dict[tuple[_Seen, ...], Number]:
        kinds: dict[tuple[_Seen, ...], Number] = {}
        for state, amount in amounts.items():
            limits.time_left()
            seen = []
            for place, at, views in zip(self.plan.places, self.times, self.views, strict=True):
                values = {place: state}
                self._work_out(self.local[at], values)
                seen.append(tuple([values[view] for view in views]))
            kinds[tuple(seen)] = kinds.get(tuple(seen), 0) + amount
        return kinds

    def along(self, kinds: dict[tuple[_Seen, ...], Number], is_urn: bool) -> dict[_Seen, Number]:
        states: _Weights = {((0,) * len(kinds), ()): 1}
        memory: list[Expr] = []
        labels = self._interchangeable(kinds) if is_urn else None
        for turn, at in enumerate(self.times):
            known = (*memory, *self.views[turn], *self.joint.get(at, ()))
            kept = [node for node in known if self.plan.until[node] > at]
            step = cache(partial(self._after, [*memory, *self.views[turn]], at, kept))
            options = [(kind, seen[turn], n) for kind, (seen, n) in enumerate(kinds.items())]
            after: _Weights = {}
            for (used, values), so_far in states.items():
                for kind, seen, amount in options:
                    if (ways := amount - used[kind]) != 0:
                        more = (*used[:kind], used[kind] + 1, *used[kind + 1 :]) if is_urn else used
                        key = more, step(values + seen)
                        after[key] = after.get(key, 0) + so_far * ways
                _require_few(len(after))
            states, memory = after, kept
            if labels is not None:
                slots = [slot for slot, node in enumerate(kept) if node in self.plan.local]
                states = _renamed(states, labels, slots)
        found: dict[_Seen, Number] = {}
        for (_, values), weight in states.items():
            key_values = self._outputs(dict(zip(memory, values, strict=True)))
            found[key_values] = found.get(key_values, 0) + weight
        return found

    def _interchangeable(self, kinds: dict[tuple[_Seen, ...], Number]) -> list[Computed] | None:
        """Each kind's label, if the kinds are equally large and are only tested for equality."""
        labels = [{value for values in seen for value in values} for seen in kinds]
        if len(set(kinds.values())) > 1 or any(len(own) != 1 for own in labels):
            return None
        local, tests = self.plan.local, (ops.EQUAL, ops.COMPARISONS["!="])
        users = (n for steps in self.joint.values() for n in steps if not local.isdisjoint(n.args))
        are_tests = all(
            isinstance(n, Apply) and n.op in tests and local >= {*n.args} for n in users
        )
        return (
            [own.pop() for own in labels]
            if are_tests and local.isdisjoint(self.plan.outputs)
            else None
        )

    def _after(self, known: Sequence[Expr], at: int, kept: Sequence[Expr], seen: _Seen) -> _Seen:
        values = dict(zip(known, seen, strict=True))
        self._work_out(self.joint.get(at, ()), values)
        return tuple([values[node] for node in kept])

    def _outputs(self, values: dict[Expr, Computed]) -> _Seen:
        return tuple(values[n] if n in values else self.fixed[n] for n in self.plan.outputs)

    def by_rooks(self, kinds: dict[tuple[_Seen, ...], Number]) -> dict[_Seen, Number] | None:
        """If the kinds are many, and the outputs turn only on totals of what each position sees."""
        counts = [count for count in kinds.values() if isinstance(count, int)]
        if len(counts) < len(kinds) or math.prod(count + 1 for count in counts) <= _FEW_USED:
            return None
        totals = self._totals()
        slot = {v: (turn, i) for turn, views in enumerate(self.views) for i, v in enumerate(views)}
        scores = [[[0] * len(totals) for _ in kinds] for _ in self.times]
        for column, terms in enumerate(totals.values()):
            for turn, index in map(slot.__getitem__, terms):
                for cell, seen in zip(scores[turn], kinds, strict=True):
                    if not isinstance(seen[turn][index], int):
                        return None
                    cell[column] += seen[turn][index]
        if len(totals) > limits.ROOK_TOTALS or (tallies := rooks.totals(scores, counts)) is None:
            return None
        found: dict[_Seen, Number] = {}
        for sums, ways in tallies.items():
            pairs = zip(totals.items(), sums, strict=True)
            values = {node: _from_total(node, total, len(terms)) for (node, terms), total in pairs}
            self._work_out(list(walk(self.plan.outputs, lambda n: n not in totals)), values)
            outputs = self._outputs(values)
            found[outputs] = found.get(outputs, 0) + ways
        return found

    def _totals(self) -> dict[Expr, list[Expr]]:
        """The largest sums, `and`s and `or`s of single members' values, with those values."""
        local, terms = self.plan.local, dict[Expr, list[Expr]]()
        for node in self.plan.nodes:
            if node in local:
                terms[node] = [node]
            elif isinstance(node, Apply) and node.op in (ops.ADD, ops.AND, ops.OR):
                alike = {a for a in node.args if isinstance(a, Apply) and a.op is node.op}
                if all(arg in local or (arg in terms and arg in alike) for arg in node.args):
                    terms[node] = [term for arg in node.args for term in terms[arg]]
        return {
            n: terms[n] for n in walk(self.plan.outputs, lambda n: n not in terms) if n in terms
        }


def _renamed(states: _Weights, labels: Sequence[Computed], slots: Sequence[int]) -> _Weights:
    """_Weights that differ only in the names of their kinds, as one."""
    kind_of = {label: kind for kind, label in enumerate(labels)}
    merged: _Weights = {}
    for (used, values), weight in states.items():
        named = list(dict.fromkeys(kind_of[values[slot]] for slot in slots))
        others = sorted(count for kind, count in enumerate(used) if kind not in named)
        renamed = list(values)
        for slot in slots:
            renamed[slot] = labels[named.index(kind_of[values[slot]])]
        key = (*(used[kind] for kind in named), *others), tuple(renamed)
        merged[key] = merged.get(key, 0) + weight
    return merged


def _from_total(node: Expr, total: int, terms: int) -> Computed:
    if node.kind is not Kind.EVENT:
        return total
    return total == terms if isinstance(node, Apply) and node.op is ops.AND else total > 0


def _require_few(count: int) -> None:
    limits.time_left()
    what = "going along this arrangement takes {} states or more at one position"
    limits.require(count, limits.SWEEP_STATES, what, "tell fewer of its things apart")


def _taken_apart(*_: Computed) -> Computed:
    raise AssertionError("a choice of member is written as `if`s before it is worked out")


_FIRST_OF = Op("first of", lambda *hits: bags.FIRST.function(hits))
_ONE_OF = Op("one of", _taken_apart, Kind.MIXED, strict=False)  # of (other, test, value, ...)
_JUST = Op("just", lambda value: frozenset([value]), Kind.MIXED)
_UNION = Op("union", frozenset.union, Kind.MIXED, associative=True)
_HOW_MANY = Op("how many", len)
_LAW = Op("sweep", lambda plan, *values: plan.law(*values), Kind.LAW, gives=Kind.TUPLE)
