import re
from importlib import import_module
from pathlib import Path

import pytest
import sympy

import exactprob as ep

PROBLEMS = Path(__file__).resolve().parents[1] / "problems"
FILES = sorted(PROBLEMS.rglob("*.prob"))
HEADER = re.compile(
    r"# .+\n#\n(# .+\n)+#\n"  # the title and the statement
    r"# Source: .+\n(# .+\n)*"
    r"# Verified: (published, as .+|tests/by_hand/(?P<module>\w+)\.py\.)\n(# .+\n)*\n"
)


def header(file):
    return HEADER.match(file.read_text(encoding="utf-8"))


def agrees(answer, expected):
    if isinstance(expected, bool):
        return answer.value is expected
    if isinstance(expected, dict | tuple | str):
        return answer.value == expected
    if answer.kind == "estimate":
        return answer.low <= expected <= answer.high
    if answer.kind == "solution":
        return answer.value == expected
    if isinstance(expected, sympy.Interval):
        opens = not answer.low_attained, not answer.high_attained
        return sympy.Interval(answer.low, answer.high, *opens) == expected
    if isinstance(expected, sympy.Rel):
        return answer.kind == "depends" and same_condition(answer, expected)
    if answer.kind != "value":
        return False
    return answer.value == expected or sympy.simplify(answer.value - expected) == 0


def same_condition(answer, expected):
    """Whether the conditions match the relation on its boundary and to each side of it."""
    unknown, *others = sorted(expected.free_symbols, key=str)
    (boundary,) = sympy.solve(expected.lhs - expected.rhs, unknown)
    found, tiny = sympy.And(*answer.conditions), sympy.Rational(1, 10**30)
    point = {other: sympy.Rational(1, 7 - n) for n, other in enumerate(others)}
    points = (point | {unknown: boundary.subs(point) + step} for step in (-tiny, 0, tiny))
    return all(found.subs(at) == expected.subs(at) for at in points)


def test_every_problem_gives_its_recorded_answers(run):
    done = run("check", PROBLEMS)
    assert done.status == 0, done.out + done.err
    assert "without" not in done.out


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_every_problem_is_published_or_matches_its_independent_calculation(file):
    fields = header(file)
    assert fields, "the header needs a title, a statement, Source: and Verified:"
    if fields["module"]:
        module = import_module(f"tests.by_hand.{fields['module']}")
        expected = getattr(module, file.stem.replace("-", "_"))()
        answers = ep.solve(file.read_text(encoding="utf-8"))
        for answer, value in zip(answers, expected, strict=True):
            assert agrees(answer, value), f"expected {value}, but {answer!r}"


def test_the_independent_calculations_do_not_use_the_package():
    for module in (Path(__file__).parent / "by_hand").glob("*.py"):
        assert not re.search(r"(import|from) exactprob", module.read_text(encoding="utf-8"))
