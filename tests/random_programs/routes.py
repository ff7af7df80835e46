"""The ways to put a case to exactprob. Each must reach the one expected answer, so all agree."""

import re
from fractions import Fraction

import exactprob as ep

from .cases import read_value, spelled
from .switches import SWITCHES, switched

SECONDS = 20


def program(case):
    return "\n".join([*case.lines, f"{case.question}?"])


def answered(case):
    (answer,) = ep.solve(program(case), time_limit=SECONDS)
    if answer.error:
        raise answer.error
    return answer


def as_json(case):
    return case.read(answered(case).to_json())


def as_printed(case):
    shown = repr(answered(case)).splitlines()[0].removeprefix(case.question)
    exact = re.match(r" = (-?\d+(/\d+)?)( |$)", shown)
    return Fraction(exact[1]) if exact else shown


def by_python(case):
    value = case.python()
    if isinstance(value, dict):
        return {spelled(state): chance for state, chance in value.items() if chance}
    return value


def by_model(case):
    model = ep.parse("\n".join(case.lines))
    return case.read(model.ask(case.question, time_limit=SECONDS).to_json())


def by_marking(case):
    """The expected value, if marking takes it in any equal form and takes nothing near it."""
    answer, value = answered(case), case.expected
    top, bottom = value.numerator, value.denominator
    thousandths = round(value * 1000)
    marks = {
        f"{3 * top}/{3 * bottom}": True,
        f"1 - ({1 - value})": True,
        f"{value} + 1/10^15": False,
        f"{thousandths}e-3": value * 1000 == thousandths,
        f"{1 - value}": 2 * value == 1,
    }
    misjudged = [attempt for attempt, right in marks.items() if answer.mark(attempt).right != right]
    return f"misjudged {misjudged}" if misjudged else value


def with_switch(name):
    def ask(case):
        with switched(name):
            return as_json(case)

    return ask


def random_route(case, rng):
    """A route's name, the case as it takes it, and the function that asks."""
    reordered = case._replace(lines=rng.sample(case.lines, len(case.lines)))
    routes = [("as JSON", case, as_json), ("reordered", reordered, as_json)]
    routes += [(name, case, with_switch(name)) for name in rng.sample(list(SWITCHES), 3)]
    routes.append(("by Model.ask", case, by_model))
    if case.respelled:
        routes += [("respelled", case._replace(question=case.respelled), as_json)] * 2
    if case.python:
        routes += [("by Python calls", case, by_python)] * 2
    is_number = case.read is read_value and isinstance(case.expected, Fraction)
    if is_number and case.expected.denominator < 10**9:  # longer ones print as decimals
        routes.append(("marked", case, by_marking))
        if case.question.startswith(("P(", "E(", "Var(")):
            routes.append(("as printed", case, as_printed))
    return rng.choice(routes)
