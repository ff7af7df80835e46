"""Words that could be read in two ways. Each check refuses one, and shows both spellings."""

from collections.abc import Callable, Sequence

from exactprob.errors import InputError
from exactprob.language.syntax import Node
from exactprob.model.expression import RANDOM, Expr, is_event
from exactprob.model.sampling import RANKS
from exactprob.model.states import OTHER, Kind

# The variable or symbol spelled just so, if it could be meant here.
Find = Callable[[str], Expr | None]


def require_labels(members: Sequence[Node], values: Sequence[Expr], find: Find) -> None:
    """Refuse a label in a set where the variable of that name would fit among the other members.

    So {N, S, E, W} stays four labels beside a number N, but {N, 3} is refused.
    """
    variables = [find(node.text) if node.kind == "name" else None for node in members]
    kinds = {None if variable is None else variable.kind for variable in variables}
    for index, (node, variable) in enumerate(zip(members, variables, strict=True)):
        if variable is None or values[index].kind is not Kind.LABEL:
            continue
        fellows = {value.kind for value in (*values[:index], *values[index + 1 :])}
        if len(kinds) == 1 or variable.kind in fellows:
            raise label_or_variable(node, "variable" if variable.flags & RANDOM else "name")


def require_state(subject: Expr, word: Node, find: Find) -> None:
    """Refuse `X = A`, where A is a state of X and also a variable that could equal X."""
    variable = find(word.text)
    if variable is None or variable is subject or variable.kind is not Kind.LABEL:
        return
    if set(variable.states or ()) & set(subject.states or ()) - {OTHER}:
        raise label_or_variable(word)


def label_or_variable(word: Node, noun: str = "variable") -> InputError:
    return word.error(
        f"{word.text} could be a label or a {noun}; write ({word.text}) for the {noun}'s "
        f'value, or "{word.text}" for the label'
    )


def rank_or_variable(word: Node, spelling: str) -> InputError:
    return word.error(
        f"{word.text} could be a card's rank or a variable; write {RANKS[word.text.casefold()]} "
        f"for the rank, or {spelling} for the variable"
    )


def could_be_symbol(word: Node, variable: Expr) -> bool:
    """Whether a word in another letter case than a variable's may as well name a parameter.

    Books write `rain` for the chance of the event Rain, and `x1` for a value of X1.
    """
    is_one_letter = sum(map(str.isalpha, word.text)) == 1
    return is_event(variable) or is_one_letter


def symbol_or_variable(word: Node, variable: Expr) -> InputError:
    return word.error(
        f"{word.text} could be a symbol or the variable {variable!r}; write {variable!r} for the "
        f"variable, or add a line such as `assume {word.text} >= 0` for the symbol"
    )
