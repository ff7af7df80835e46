"""The recorded cases. Each certificate is checked again here, from the text of the statements."""

import itertools
import json
import re
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy

import exactprob as ep
from tests.conftest import SHARED
from tests.helpers import same

FILE = SHARED / "cases" / "coherence.json"
CASES = json.loads(FILE.read_text()) if FILE.exists() else [{"id": "absent"}]


def happens(event, world):
    event = re.sub(r"(.+) implies (.+)", r"not (\1) or (\2)", event).replace(" = true", "")
    return eval(event, {"exclusive": lambda *parts: sum(parts) <= 1}, world)


def terms(line):
    """Each P(...) or independent(...) in a line, with what stands inside it."""
    for match in re.finditer(r"(P|independent)\(", line):
        depths = itertools.accumulate((c == "(") - (c == ")") for c in line[match.end() - 1 :])
        end = match.end() + next(i for i, depth in enumerate(depths) if not depth)
        yield line[match.start() : end], *line[match.end() : end - 1].partition("|")[::2]


def holds(line, worlds):
    """Whether a statement is true of a distribution; None if one of its conditions is null."""

    def mass(*events):
        return sum(p for w, p in worlds if all(happens(e.strip() or "True", w) for e in events))

    if not any(terms(line)):
        return mass(line) == 1
    values = {}
    for whole, inside, given in terms(line):
        if mass(given) == 0:
            return None
        a, _, b = inside.partition(",")
        value = mass(a, b, given) / mass(given)
        if b:
            value = sympy.simplify(value - mass(a, given) * mass(b, given) / mass(given) ** 2) == 0
        values[f"v{len(values)}"] = value
        line = line.replace(whole, f"v{len(values) - 1}", 1)
    line = re.sub(r"(.+) in \[(.+), (.+)\]", r"\2 <= \1 <= \3", line)
    line = re.sub(
        r"(?<![\w.])[\d.]+", r"R('\g<0>')", re.sub(r"(.+) = (.+)", r"S(\1 - (\2)) == 0", line)
    )
    return bool(eval(line, {"R": sympy.Rational, "S": sympy.simplify}, values))


def distributions(data, role, names):
    for example in data.get("examples", ()):
        if example["role"] == role:
            blank = dict.fromkeys(names, False)
            worlds = [
                (
                    blank | {n: s == "true" for n, s in w["states"].items()},
                    sympy.sympify(w["probability"]),
                )
                for w in example["worlds"]
            ]
            assert sympy.simplify(sum(p for _, p in worlds)) == 1 and all(p > 0 for _, p in worlds)
            yield worlds


def assert_book_loses(data, lines, names):
    logic = [lines[n - 1] for n in data["conflict"] if "P(" not in lines[n - 1]]
    for values in itertools.product((True, False), repeat=len(names)):
        world, gains = dict(zip(names, values, strict=True)), []
        for bet in data["book"]:
            [(_, event, given)] = terms(lines[bet["line"] - 1])
            assert Fraction(bet["price"]) == Fraction(lines[bet["line"] - 1].split()[-1])
            if happens(given.strip() or "True", world):
                gains.append(int(bet["stake"]) * (happens(event, world) - Fraction(bet["price"])))
        if gains and all(happens(fact, world) for fact in logic):
            assert sum(gains) <= -Fraction(data["loss"]) < 0


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(shared, case):
    lines, expected = case["statements"], case["expect"]
    claim = expected.get("claim")
    question = expected.get("bounds") or (f"prove {claim}" if claim else "coherent")
    [answer] = ep.solve("\n".join([*lines, question + "?"]), time_limit=30)
    data, names = (
        answer.to_json(),
        sorted(set(re.findall(r"\b[A-OQ-Z]\d?\b", " ".join([*lines, question])))),
    )
    stated = [line for line in lines if not line.startswith(("events", "assume"))]
    if "error" in expected:
        assert expected["error"].removeprefix("the condition ") in data["message"]
    elif "bounds" in expected:
        for end in ("low", "high"):
            assert same(getattr(answer, end), expected[end])
            assert getattr(answer, f"{end}_attained") == expected[f"{end}_attained"]
            shown = list(distributions(data, end, names))
            assert len(shown) == (data.get(f"{end}_attained", False) and not answer.symbols)
            for worlds in shown:
                assert all(
                    holds(line, worlds) for line in [*stated, f"{question} = {expected[end]}"]
                )
    elif claim:
        assert answer.value is expected["valid"]
        if not answer.value:
            [worlds] = distributions(data, "counterexample", names)
            assert all(holds(line, worlds) for line in stated) and holds(claim, worlds) is False
    elif not expected["coherent"]:
        assert answer.value is False
        assert_book_loses(data, lines, names)
    else:
        assert answer.value is True
        assert bool(answer.null_conditions) == expected.get("null_conditions", False)
        layers = [
            *distributions(data, "coherent", names),
            *distributions(data, "given null", names),
        ]
        for line in stated:
            assert next(v for v in (holds(line, worlds) for worlds in layers) if v is not None)


def test_a_linear_textbook_case_needs_neither_z3_nor_sympy():
    program = "P(A) = .7\\nP(B | A) > .6\\nP(A and B)?\\nprove P(B) > .4?\\nrepair?\\n"
    script = (
        f"import sys, exactprob as ep; [repr(a) for a in ep.solve('{program}')];"
        f"repr(ep.solve('{program}P(B) = .1\\ncoherent?')[-1]);"
        "print({'sympy', 'z3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
