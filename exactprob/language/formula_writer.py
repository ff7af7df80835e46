"""An expression in the language, so that a saved variable keeps its formula and its mechanism.

`Y ~ X + die(3)` says what Y would have been with another X, and the table of Y given X does not.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from exactprob.algebra.exact import spell, terminating
from exactprob.algebra.formula import Formula, Number
from exactprob.language.tokens import quoted, written_name
from exactprob.model import operations as ops
from exactprob.model.expression import Apply, Const, Expr, plain_state
from exactprob.model.noisy_parts import NoisyCause, causes_of, highest_among, results_of
from exactprob.model.states import Kind, NumberedLabels, State, spell_state
from exactprob.model.traversal import walk
from exactprob.model.variables import Draw, Table, Variable, has_own_chance

_BETWEEN = (
    ops.ADD,
    ops.MULTIPLY,
    ops.DIVIDE,
    ops.POWER,
    ops.REMAINDER,
    ops.AND,
    ops.OR,
    *ops.COMPARISONS.values(),
)
_CALLED = (
    ops.MAXIMUM,
    ops.MINIMUM,
    ops.ABSOLUTE,
    ops.FLOOR,
    ops.CEILING,
    ops.ROOT,
    ops.EXPONENTIAL,
    ops.LOGARITHM,
    ops.FACTORIAL,
    ops.CHOOSE,
)
_SPELLED = (*_BETWEEN, *_CALLED, ops.IF, ops.NOT, ops.NEGATE, ops.NUMBER, ops.TUPLE, ops.ITEM)


class UnwritableError(Exception):
    """The language has no spelling for a part, so only a table can stand for the whole."""


class _MentionedAgainError(Exception):
    """A variable with no name has just been given one, so the formula has to start again."""


def written_number(value: Number) -> str:
    if not isinstance(value, Formula):
        return terminating(value) or spell(value)
    is_named = "E" in map(str, value.symbols)
    return spell(value) if is_named else re.sub(r"\bE\b", "exp(1)", spell(value))


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r'[\w.]+|"[^"]*"|\{[^{}]*\}', text) else f"({text})"


class FormulaWriter:
    """Writes formulas in the variables of `names`, and adds to those any other that needs a name."""

    def __init__(self, names: Mapping[Expr, str], taken: Sequence[str]) -> None:
        self.names = dict(names)
        self.added: list[Expr] = []
        self._taken = Counter(name.casefold() for name in {*taken, *names.values()})
        self._mentioned: set[Expr] = set()
        self._owner = ""
        self.draws = False  # whether the last formula has chance of its own

    def name(self, name: str) -> str:
        """Quotes keep apart two names that differ only in letter case."""
        return quoted(name) if self._taken[name.casefold()] > 1 else written_name(name)

    def of(self, node: Expr, owner: str, is_usable: Callable[[str], bool]) -> str:
        """What defines the node. Its parts are named after the `owner`, if they have to be."""
        self._owner, before = owner, len(self.added)
        with suppress(UnwritableError, RecursionError):
            if is_usable(formula := self._settled(node)):
                return formula
        while len(self.added) > before:
            del self.names[self.added.pop()]
        raise UnwritableError

    def name_all(self, nodes: Iterable[Expr], owner: str) -> None:
        self._owner = owner
        for node in nodes:
            if isinstance(node, Variable) and node not in self.names:
                self._add(node)

    def _settled(self, node: Expr) -> str:
        while True:
            self._mentioned, self.draws = set(), False
            with suppress(_MentionedAgainError):
                return self._inside(node)

    def _add(self, node: Variable) -> None:
        name, number = node.name or f"{self._owner} (part 1)", 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{node.name or self._owner} (part {number})"
        self._taken[name.casefold()] = 1
        self.names[node] = name
        self.added.append(node)

    def _mention(self, node: Expr, may_draw: bool = True) -> str:
        """Written twice, a draw would be two draws."""
        if isinstance(node, Variable) and node not in self.names:
            if node in self._mentioned:
                self._add(node)
                raise _MentionedAgainError
            self._mentioned.add(node)
            if has_own_chance(node) and (node.args or node.name or not may_draw):
                self._add(node)
        return self.name(self.names[node]) if node in self.names else self._inside(node)

    def _inside(self, node: Expr) -> str:
        if isinstance(node, Const) and node.kind is not Kind.LAW:
            return self._value(plain_state(node))
        if isinstance(node, Apply):
            return self._applied(node)
        if isinstance(node, Draw) and node.is_definition:
            return self._mention(node.law)
        if isinstance(node, Table) and node.derived:
            return self._derived(node)
        if isinstance(node, Table) and not node.args:
            self.draws = True
            return self._law(node)
        raise UnwritableError

    def _applied(self, node: Apply) -> str:
        op = node.op
        if op is ops.LOOK_UP and node.kind is not Kind.LAW:
            return self._cases(node.args[1:], plain_state(node.args[0]).entries)
        if any(isinstance(arg.states, NumberedLabels) for arg in node.args):
            raise UnwritableError
        if op is ops.NUMBER:
            return self._mention(node.args[0])
        if op is ops.IF:
            condition = _bracketed(self._mention(node.args[0]))
            return "if {} then {} else {}".format(condition, *map(self._outcome, node.args[1:]))
        if op is ops.TUPLE and len(node.args) > 1:
            return f"({', '.join(map(self._outcome, node.args))})"
        if op in ops.COMPARISONS.values() and node.args[1].kind is Kind.LABEL:
            left, right = node.args
            return f"{_bracketed(self._mention(left))} {op.name} {self._outcome(right)}"
        parts = [_bracketed(self._mention(arg)) for arg in node.args]
        if op in (ops.NOT, ops.NEGATE):
            return f"not {parts[0]}" if op is ops.NOT else f"-{parts[0]}"
        if op in _BETWEEN:
            return f" {op.name} ".join(parts)
        if op is ops.ITEM:
            return "({})[{}]".format(*parts)
        if op in _CALLED:
            return f"{op.name}({', '.join(parts)})"
        raise UnwritableError

    def _outcome(self, node: Expr) -> str:
        """A part of a result. There a word may be read as a state, and a law as a row of a table."""
        text = self._mention(node, may_draw=False)
        is_bare = isinstance(node, Const) or (node.kind is Kind.NUMBER and text.isidentifier())
        return _bracketed(text) if is_bare else f"({text})"

    def _derived(self, table: Table) -> str:
        if highest := highest_among(table, self.names):
            levels, effects = highest
            causes = causes_of(effects, levels, self.names)
            if causes is None:
                return self._highest(levels, effects)
            return self._noisy(levels, effects[0], causes)
        if table.law is not None and _is_plain(table.law):
            return self._mention(table.law)
        results = results_of(table)
        if results is None or any(
            isinstance(s, str) for s in {*table.states} - {*results.values()}
        ):
            raise UnwritableError  # a formula would lose the states that it never gives
        return self._cases(table.args, results)

    def _highest(self, levels: Sequence[State], effects: Sequence[Table]) -> str:
        branches = (
            f"if {' or '.join(self._test(e, level) for e in effects)} then {self._value(level)} else "
            for level in reversed(levels[1:])
        )
        return "".join(branches) + self._value(levels[0])

    def _noisy(self, levels: Sequence[State], leak: Table, causes: Sequence[NoisyCause]) -> str:
        self.draws = True
        is_or = [spell_state(level) for level in levels] == ["false", "true"]

        def chances(table: Table) -> str:
            return written_number(table.row(())[table.index[True]]) if is_or else self._law(table)

        listed = ", ".join(f"{self._cause(cause)}: {chances(cause.effect)}" for cause in causes)
        if is_or:
            return f"noisy_or({{{listed}}}, {chances(leak)})"
        return (
            f"noisy_max({{{', '.join(map(self._value, levels))}}}, {{{listed}}}, {chances(leak)})"
        )

    def _cause(self, cause: NoisyCause) -> str:
        if cause.event is not None:
            return _bracketed(self._mention(cause.event))
        cases = (" and ".join(map(self._test, cause.parents, row)) for row in cause.present)
        return _bracketed(" or ".join(cases) or "false")

    def _test(self, node: Expr, state: State) -> str:
        name = _bracketed(self._mention(node))
        if isinstance(state, bool):
            return name if state else f"not {name}"
        return f"{name} = {self._value(state)}"

    def _cases(
        self, keys: Sequence[Expr], results: Mapping[tuple[State, ...], State], indent: str = "  "
    ) -> str:
        """A function's table as nested `if`s, one level for each key."""
        if len(results) < math.prod(len(key.states or ()) or math.inf for key in keys):
            raise UnwritableError  # an `else` would fill in the rows that are missing
        if not keys:
            return self._value(results[()])
        rests: dict[State, dict[tuple[State, ...], State]] = {}
        for (state, *rest), result in results.items():
            rests.setdefault(state, {})[tuple(rest)] = result
        *earlier, (_, last) = rests.items()
        inner = indent + "  "
        lines = [
            f"if {self._test(keys[0], state)} then {self._cases(keys[1:], rest, inner)} else"
            for state, rest in earlier
        ]
        lines.append(self._cases(keys[1:], last, inner))
        return "(" + "".join(f"\n{indent}{line}" for line in lines) + ")"

    def _law(self, table: Table) -> str:
        pairs = zip(map(self._value, table.states), table.row(()), strict=True)
        return f"{{{', '.join(f'{state}: {written_number(p)}' for state, p in pairs)}}}"

    def _value(self, state: State) -> str:
        if isinstance(state, tuple) and len(state) > 1:
            return f"({', '.join(map(self._value, state))})"
        if isinstance(state, tuple) or (isinstance(state, str) and state.casefold() in self._taken):
            raise UnwritableError  # such a word could be read as the variable
        if isinstance(state, str):
            return quoted(state)
        return spell_state(state) if isinstance(state, bool) else written_number(state)


def _is_plain(law: Expr) -> bool:
    """Whether its formula is worth trying before its table."""
    nodes = walk([law], lambda node: isinstance(node, Apply))
    return not any(
        isinstance(node.states, NumberedLabels)
        or (isinstance(node, Apply) and node.op not in _SPELLED)
        for node in nodes
    )
