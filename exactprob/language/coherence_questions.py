"""The clauses of `coherent?`, `conflicts?`, `repair?` and `pool?`."""

from exactprob.algebra.formula import Number
from exactprob.algebra.ledger import Ledger
from exactprob.inference.evaluate import evaluate
from exactprob.language.recorded import Nameless
from exactprob.language.syntax import Node
from exactprob.language.translate import Translator
from exactprob.questions.base import Question
from exactprob.questions.coherence import Coherent, Conflicts, Pool, Repair


def check_question(
    question: type[Coherent | Conflicts], _: object, within: Node, by: Node, later: Node
) -> Question:
    """`within` may stand before `by`, or later."""
    margins = [node for node in (within, later) if node.kind != "absent"]
    if len(margins) > 1:
        raise later.error("`within` comes only once")
    for column in by.parts:
        if not column.is_word:
            raise column.error('after `by` come columns, as in `by forecaster, "home team"`')
    columns = [column.text for column in by.parts]
    if not margins:
        return question(by=columns)
    [margin] = margins
    return question(
        within=margin.text.casefold() if margin.is_word else _number(margin), by=columns
    )


def repair_question(_: object, by: Node) -> Question:
    return Repair(by=by.text or "brier")


def pool_question(_: object, by: Node, weights: Node, later: Node) -> Question:
    score = by.text or later.text or "brier"
    if weights.kind == "absent":
        return Pool(by=score)
    if weights.kind == "map":
        return Pool(
            {pair.parts[0].text: _number(pair.parts[1]) for pair in weights.parts}, by=score
        )
    if weights.kind not in ("tuple", "group"):
        raise weights.error("weights are written (2, 1), or {Ann: 2, Bob: 1} for a sheet")
    return Pool(map(_number, weights.parts), by=score)


def _number(node: Node) -> Number:
    return evaluate(Translator(Nameless()).number(node), Ledger())
