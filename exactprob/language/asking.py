"""A parsed question, as the typed question that Python users would build."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from exactprob import questions
from exactprob.algebra.formula import Number, Symbol, symbol
from exactprob.algebra.gamma import natural
from exactprob.algebra.ledger import Ledger
from exactprob.inference.evaluate import evaluate
from exactprob.language import constants, fresh
from exactprob.language.ambiguity import Find
from exactprob.language.builtins import cases, condition, values_and_event
from exactprob.language.decision_functions import arcs
from exactprob.language.law_functions import is_formula
from exactprob.language.recorded import infinity_said
from exactprob.language.sets import whole_numbers
from exactprob.language.shorthand import expanded
from exactprob.language.statements import explained
from exactprob.language.syntax import ArityError, Node, Statement, arguments
from exactprob.language.translate import Translator
from exactprob.language.unknowns import Mentions, folded
from exactprob.libraries import Deferred
from exactprob.model.expression import TRUE, Const, Expr, constant, is_event
from exactprob.model.knowledge import Knowledge
from exactprob.model.measures import Mean, Variance, is_slip
from exactprob.model.sampling import lone
from exactprob.model.states import Computed, Kind
from exactprob.questions.base import Asked, Question
from exactprob.questions.values import ByCase, DistributionOf, TableOf, ValueOf

if TYPE_CHECKING:
    from exactprob.language import coherence_questions, plotting
    from exactprob.sensitivity import vary
else:
    vary = Deferred("exactprob.sensitivity.vary")
    plotting = Deferred("exactprob.language.plotting")
    coherence_questions = Deferred("exactprob.language.coherence_questions")


class Finished:
    """The names that a question can use. It may bring in a symbol, but not by accident."""

    def __init__(self, knowledge: Knowledge, parts: Sequence[Node]) -> None:
        self.knowledge = knowledge
        self.local: dict[str, Expr] = {}
        self._misspelt = fresh.misspelt(
            parts, lambda word: knowledge.find(word) is not None or word in knowledge.indexed
        )

    def exactly(self, word: str) -> Expr | None:
        found = self.local.get(word, self.knowledge.names.get(word))
        if found is None and word in self.knowledge.symbols:
            return constant(symbol(self.knowledge.symbols[word]))
        return found

    def loosely(self, word: str) -> Expr | None:
        return self.knowledge.find(word)

    def invent(self, node: Node, kind: Kind | None) -> Expr | None:
        if node.kind != "name" or kind is Kind.EVENT:
            return None
        if node.text in constants.WORDS:
            return constants.value_of(node.text)
        if kind is Kind.NUMBER and fresh.may_be_symbol(node.text) and node not in self._misspelt:
            return constant(symbol(node.text))
        return None

    def is_numeric(self, word: str) -> bool:
        return False

    def known(self) -> Collection[str]:
        return [*self.knowledge.names, *self.knowledge.symbols]

    def when_built(self, words: Collection[str], check: Callable[[Find], None]) -> None:
        check(self.exactly)

    def is_used_elsewhere(self, word: str) -> bool:
        return True

    def indices(self, word: str) -> Collection[int]:
        return self.knowledge.indexed.get(word, ())

    def bind(self, node: Node) -> Symbol:
        """The symbol that a question names, which may be one of its own."""
        if node.is_call("p", "pr"):  # an entry with an interval or a prior
            if (
                entry := vary.symbol_for(Translator(self).number(node), self.knowledge)
            ) is not None:
                return entry
            raise node.error("this entry is no symbol; give it a line such as `vary P(A) as p`")
        if node.kind != "name" or node.text in self.knowledge.names:
            raise node.error(
                f"{node.text or 'this'} is not a symbol; a symbol is a name that has no definition"
            )
        formula = symbol(self.knowledge.symbols.get(node.text, node.text))
        self.local[node.text] = constant(formula)
        return formula.bare_symbols[0]


def translate_question(statement: Statement, knowledge: Knowledge) -> Asked:
    if statement.error:
        raise statement.error
    statement = expanded(statement, knowledge.shorthands)
    names = Finished(knowledge, statement.parts)
    translator = Translator(names)
    with explained(statement):
        values: dict[Symbol, Number] = {}
        for binding in statement.bindings:
            if binding.kind != "compare" or binding.text != "=":
                raise binding.error("after `with` come values for symbols, as in with p = 0.1")
            value = evaluate(translator.number(binding.parts[1]), knowledge.ledger())
            name = names.bind(binding.parts[0])
            if name in values:
                raise binding.error(f"{name} is given a value twice")
            values[name] = value
        question = _FORMS[statement.form](names, *statement.parts)
        if statement.form == "plot" and isinstance(question, questions.Plot):
            question = plotting.as_typed(question, statement.text)
        return Asked(question, values, statement.text)


def _prove(names: Finished, claim: Node) -> Question:
    """A claim may be about any events and symbols at all, so new names are welcome in it."""
    mentions = Mentions(lambda word: word in names.known() or names.loosely(word) is not None)
    mentions.claims([claim])
    unknowns = mentions.unknowns()
    words = (node.text for node in claim.descendants() if node.is_word)
    spellings = {word: mentions.spellings.get(folded(word)) for word in words}
    names.local |= {word: unknowns[name] for word, name in spellings.items() if name}
    names.local |= {w: constant(symbol(w)) for w in mentions.symbols if names.exactly(w) is None}
    return questions.Prove(Translator(names).event(claim))


def _term(names: Finished, term: Node) -> Expr:
    return Translator(names).number(term)


def _share(names: Finished, margin: Node) -> Computed:
    return None if margin.kind == "absent" else evaluate(_term(names, margin), Ledger())


def _tune(names: Finished, goal: Node, by: Node) -> Question:
    translator = Translator(names)
    return questions.Tune(
        translator.event(goal), by=None if by.kind == "absent" else translator.value(by)
    )


def _over(names: Finished, term: Node, over: Node) -> tuple[Expr, Sequence[Symbol]]:
    bound = [names.bind(node) for node in over.parts]
    return Translator(names).value(term), bound


def _derivative(names: Finished, term: Node, by: Node) -> Question:
    question: Callable[..., Question] = questions.Derivative
    return question(*_over(names, term, by))


def _extreme(
    names: Finished, term: Node, over: Node, where: Node, *, least: bool, place: bool
) -> Question:
    translator = Translator(names)
    if not any(part.kind == "in" for part in over.parts) and where.kind == "absent":
        extreme = questions.Minimum if least else questions.Maximum
        return extreme(*_over(names, term, over), place=place)
    if not all(part.kind == "in" for part in over.parts):
        raise over.error("a search gives each name a range, as in `over n in 1..50`")
    ranges = {
        names.bind(part.parts[0]): whole_numbers(translator, part.parts[1]) for part in over.parts
    }
    allowed = TRUE if where.kind == "absent" else translator.event(where)
    return questions.Best(translator.number(term), ranges, where=allowed, least=least, place=place)


def _search(
    question: type[questions.Smallest],
    names: Finished,
    name: Node,
    among: Node,
    approx: Node,
    claim: Node,
) -> Question:
    bound, translator = names.bind(name), Translator(names)
    search = question(
        bound,
        translator.event(claim),
        None if among.kind == "absent" else whole_numbers(translator, among),
    )
    return search if approx.kind == "absent" else questions.ApproximateSearch(search)


def _solve(names: Finished, claims: Node, unknowns: Node) -> Question:
    bound = [names.bind(node.parts[0] if node.kind == "in" else node) for node in unknowns.parts]
    ranges = (node for node in unknowns.parts if node.kind == "in")
    return questions.Solve(
        [Translator(names).event(claim) for claim in (*claims.parts, *ranges)], bound
    )


def _limit(names: Finished, term: Node, approach: Node) -> Question:
    if approach.kind != "implies":
        raise approach.error("a limit is written `as p -> 0` or `as n -> oo`")
    name, end = names.bind(approach.parts[0]), approach.parts[1]
    towards = infinity_said(end) or evaluate(
        Translator(names).number(end), names.knowledge.ledger()
    )
    return questions.Limit(Translator(names).number(term), name, towards)


def _plain(names: Finished, node: Node) -> Question:
    translator = Translator(names)
    if node.is_call(*_CALLS) and not is_formula(node):
        return _CALLS[node.text.casefold()](translator, node, *arguments(node))
    if node.is_call("p", "pr", "table"):
        before, after = arguments(node)
        targets = [lone(translator.value(part, Kind.EVENT)) for part in before]
        random = not any(
            isinstance(t, Const) and not p.is_word for t, p in zip(targets, before, strict=True)
        )
        if node.is_call("table"):
            if not (targets and random):
                raise node.error("table is written table(C | A, B)")
            by, given = cases(translator, after)
            return TableOf(*targets, by=by, given=given)
        if random and not all(map(is_event, targets)) and not any(map(is_slip, targets)):
            return DistributionOf(*targets, given=condition(translator, after))
    if node.is_call("e", "var"):
        before, after = arguments(node)
        if len(before) == 1 and values_and_event(translator, after)[0]:  # as in E(X | Y)
            by, given = values_and_event(translator, after, with_names=True)
            term = Mean if node.is_call("e") else Variance
            return ByCase(term(translator.number(before[0]), given), by)
    return ValueOf(translator.value(node))


def _one(node: Node, parts: Sequence[Node]) -> Node:
    if len(parts) != 1:
        raise ArityError(f"{node.text} takes one thing, as in {node.text}(X)", node.place)
    return parts[0]


def _density(
    translator: Translator, node: Node, before: Sequence[Node], after: Sequence[Node]
) -> Question:
    given = condition(translator, after)
    if not any(part.kind == "compare" and part.text == "=" for part in before):
        if not before:
            raise ArityError("density takes values, as in density(X, Y | A)", node.place)
        return questions.Density(*map(translator.number, before), given=given)
    value, point = map(translator.number, _one(node, before).parts)
    return questions.Density(value, at=evaluate(point, Ledger()), given=given)


def _approximation(names: Finished, term: Node, law: Node, uncorrected: Node) -> Question:
    if law.kind != "absent" and law.text.casefold() not in ("normal", "poisson"):
        raise law.error("an approximation is `by normal` or `by poisson`")
    return questions.Approximation(
        Translator(names).number(term),
        by="poisson" if law.text.casefold() == "poisson" else "normal",
        corrected=uncorrected.kind == "absent",
    )


def _factorises(
    translator: Translator, node: Node, before: Sequence[Node], after: Sequence[Node]
) -> Question:
    named = {name: Node("name", node.place, name) for name in arcs(before)}
    parents = {
        translator.value(named[n]): list(map(translator.value, among))
        for n, among in arcs(before).items()
    }
    return ValueOf(questions.Factorises(parents))


def _estimate(names: Finished, term: Node, method: Node, samples: Node, seed: Node) -> Question:
    translator, options = Translator(names), {}
    if method.kind != "absent" and method.text.casefold() not in ("logic", "weighting"):
        raise method.error("the methods are `by logic` and `by weighting`")
    for name, node in {"samples": samples, "seed": seed}.items():
        if node.kind != "absent":
            options[name] = natural(evaluate(translator.number(node), Ledger()), f"the {name}")
    return questions.Estimate(
        translator.number(term), **options, weighting=method.text.casefold() != "logic"
    )


# Questions that are written as calls. Each gets what stands before its bar, and after.
_CALLS: dict[str, Callable[[Translator, Node, Sequence[Node], Sequence[Node]], Question]] = {
    "density": _density,
    "ways": lambda t, node, before, after: questions.Ways(
        condition(t, before), given=condition(t, after)
    ),
    "cdf": lambda t, node, before, after: questions.Cdf(
        t.number(_one(node, before)), given=condition(t, after)
    ),
    "mgf": lambda t, node, before, after: questions.Mgf(
        t.number(_one(node, before)), given=condition(t, after)
    ),
    "factorises": _factorises,
    "factorizes": _factorises,
    "likeliest": lambda t, node, before, after: questions.Likeliest(
        map(t.value, before), given=condition(t, after)
    ),
    "median": lambda t, node, before, after: questions.Median(
        t.number(_one(node, before)), given=condition(t, after)
    ),
    "marginals": lambda t, node, before, after: questions.Marginals(
        condition(t, [*before, *after])
    ),
    "separated": lambda t, node, before, after: questions.Separated(
        *map(t.value, before), given=map(t.value, after)
    ),
    "blanket": lambda t, node, before, after: questions.Blanket(
        t.value(_one(node, [*before, *after]))
    ),
    "best": lambda t, node, before, after: questions.BestAction(
        t.value(_one(node, before)), given=condition(t, after)
    ),
    "worth": lambda t, node, before, after: questions.Worth(
        map(t.value, before), before=t.value(_one(node, after)) if after else None
    ),
}
# Each names its question only when it is used, so that the others are never imported.
_FORMS: dict[str, Callable[..., Question]] = {
    "marginals": lambda names: questions.Marginals(),
    "likeliest": lambda names: questions.Likeliest(),
    "policy": lambda names: questions.BestPolicy(),
    "structure": lambda names: questions.Structure(),
    "parameters": lambda names: questions.Parameters(),
    "cliques": lambda names: questions.JunctionTree(),
    "estimate": _estimate,
    "approx": _approximation,
    "ask": _plain,
    "coherent": lambda *parts: coherence_questions.check_question(questions.Coherent, *parts),
    "conflicts": lambda *parts: coherence_questions.check_question(questions.Conflicts, *parts),
    "repair": lambda *parts: coherence_questions.repair_question(*parts),
    "pool": lambda *parts: coherence_questions.pool_question(*parts),
    "prove": _prove,
    "sensitivity": lambda n, term, by: questions.Sensitivity(_term(n, term), within=_share(n, by)),
    "influence": lambda names, term: questions.Influence(_term(names, term)),
    "range": lambda n, term, by: questions.RangeOf(_term(n, term), within=_share(n, by)),
    "sobol": lambda names, term: questions.Sobol(_term(names, term)),
    "tune": _tune,
    "solve": _solve,
    "derivative": _derivative,
    "limit": _limit,
    "plot": lambda names, *parts: plotting.plot(
        Translator(names), names.bind, partial(_plain, names), parts
    ),
    "maximum": partial(_extreme, least=False, place=False),
    "minimum": partial(_extreme, least=True, place=False),
    "argmax": partial(_extreme, least=False, place=True),
    "argmin": partial(_extreme, least=True, place=True),
    "smallest": lambda *parts: _search(questions.Smallest, *parts),
    "largest": lambda *parts: _search(questions.Largest, *parts),
}
