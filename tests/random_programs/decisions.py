"""One or two decisions, against the tree of every action and observation."""

import itertools

from .cases import Case, plain
from .models import Model
from .terms import INDICATOR, IS, Form, constant, named
from .worlds import Variable, grouped, worlds_of

ACTIONS = ("go", "stay")
PAYOFF = Form("{0} + 2*{1} - 3*{2}", "", lambda a, b, c: a + 2 * b - 3 * c)


def best_value(worlds, stages):
    """Each stage is a decision and what is newly seen before it. `worlds` covers every action."""
    if not stages:
        return sum(world["Gain"] * mass for world, mass in worlds)
    (decision, seen), *later = stages
    cases = grouped(worlds, lambda world: tuple(world[name] for name in seen))
    return sum(
        max(best_value(part, later) for part in grouped(case, named(decision).value).values())
        for case in cases.values()
    )


def decisions(rng):
    model = Model(rng).grow(2)
    hidden, stages = rng.choice(list(model.states)), []
    for name in ("First", "Second")[: rng.randint(1, 2)]:
        chance = [other for other, states in model.states.items() if states[0] != "go"]
        # The second decision sees the first, which fixes their order.
        seen = rng.sample(chance, rng.randint(0, 1))
        if stages:
            seen.append("First")
        bar = f" | {', '.join(seen)}" if seen else ""
        model.variables.append(Variable(name, f"{name} ~ decide({{go, stay}}{bar})", None, None))
        model.states[name] = list(ACTIONS)
        stages.append((name, seen))
        model.coin(f"After{name}")
    going = INDICATOR(IS(named(stages[-1][0]), constant("go")))
    stake = Form("{0} * ({1} - 1)", "", lambda a, b: a * (b - 1))(going, model.number(1))
    model.define("Gain", PAYOFF(model.number(), stake, INDICATOR(model.event())))
    lines = [*model.lines, "maximise Gain"]
    names = [name for name, _ in stages]
    worlds = [
        world
        for actions in itertools.product(ACTIONS, repeat=len(names))
        for world in worlds_of(model.variables, dict(zip(names, actions, strict=True)))
    ]
    value = best_value(worlds, stages)
    yield Case(lines, "E(Gain)", value, respelled="policy")
    informed = [("First", [*stages[0][1], hidden]), *stages[1:]]
    yield Case(lines, f"worth({hidden})", best_value(worlds, informed) - value)
    parts = grouped(worlds, named("First").value)
    values = {action: best_value(part, stages) for action, part in parts.items()}
    yield Case(lines, "E(Gain | First = go)", values["go"])
    if not stages[0][1]:
        yield Case(lines, "best(First)", values, read=read_actions)


def read_actions(answer):
    values = {row["action"]: plain(row["expected utility"]) for row in answer["rows"]}
    assert values[answer["value"]] == max(values.values())
    return values
