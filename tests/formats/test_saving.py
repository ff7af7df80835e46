"""What is saved opens whole: mechanisms, formulas, functions and the names of utilities."""

import random
from fractions import Fraction as F

import pytest

import exactprob as ep

CAUSES = "A ~ bernoulli(0.3)\nB ~ bernoulli(0.5)\n"
NEEDED = "P(under(do(not A), not W) | A, not B, W)"
CHOICE = "Rain ~ bernoulli(0.4)\nTake ~ decide({coat, nothing})\n"
COST = "Cost = if Take = coat then 30 else if Rain then 100 else 0\n"


@pytest.fixture
def reopened(tmp_path):
    def twice(model, ending="prob"):
        for _ in range(2):
            model.save(tmp_path / f"m.{ending}")
            model = ep.load(tmp_path / f"m.{ending}")
        return model

    return twice


@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        # A was needed if it worked and the leak did not: 0.9 * 0.9, out of 1 - 0.1 * 0.9.
        (CAUSES + "W ~ noisy_or({A: 0.9, B: 0.6}, 0.1)", NEEDED, F(81, 91)),
        (CAUSES + "W ~ noisy_or({(A and not B): 0.9, B: 0.6}, 0.1)", NEEDED, F(81, 91)),
        (CAUSES + "N = A + B\nW ~ noisy_or({(N > 0): 0.9}, 0.1)", NEEDED, F(81, 91)),
        (CAUSES + "W ~ noisy_or({A: q}, 0.1)", NEEDED + " with q = 0.9", F(81, 91)),
        (CAUSES + "W ~ (A and bernoulli(0.9)) or bernoulli(0.1)", NEEDED, F(81, 91)),
        (
            CAUSES + "W ~ noisy_max({off, mild, high}, {A: {mild: 0.5, high: 0.5}}, "
            "{off: 0.6, mild: 0.2, high: 0.2})",
            "P(under(do(not A), W = off) | A, W = high)",
            F(3, 10) / F(6, 10),
        ),
        ("X ~ die(2)\nY ~ X + die(3)", "P(under(do(X = 1), Y) = 2 | X = 2, Y = 3)", 1),
        (CAUSES + "W = A or B", "parameters", 2),
        (CAUSES + "N = A + B\nM = 2*N - 1", "E(M | do(N = 2))", 3),
        (CAUSES + "N = A + B\nW ~ bernoulli(N/2)", "P(W)", F(2, 5)),
        ("X ~ die(4)\nf(x) = x^2\nLow = {1, 2}", "E(f(X) | X in Low)", F(5, 2)),
        ("X[i] ~ die(2) for i in 1..30", "E(X[1] + X[30])", 3),
        ("(X, Y) ~ {(0, 0): 0.5, (1, 1): 0.25, (0, 1): 0.25}", "P(X = 1 | Y = 1)", F(1, 2)),
    ],
)
def test_a_program_keeps_its_mechanisms_and_formulas(reopened, text, question, value):
    model = ep.parse(text)
    assert model.ask(question) == value
    assert reopened(model).ask(question) == value


def test_a_noisy_or_keeps_its_parameters_after_its_symbols_get_values(reopened):
    model = ep.parse(CAUSES + "W ~ noisy_or({A: q, (not B): 0.6}, 0.1)").where({"q": 0.9})
    model = reopened(model)
    assert set(model) == {"A", "B", "W"}
    assert model.ask("P(under(do(not A), not W) | A, B, W)") == F(81, 91)
    assert "W from A" in repr(model.ask("sensitivity P(W)"))


def test_a_wide_noisy_or_is_not_written_as_a_table(reopened):
    causes = [ep.bernoulli(0.5, name=f"C{i}") for i in range(60)]
    model = ep.Model([ep.noisy_or(dict.fromkeys(causes, 0.2), name="W"), *causes])
    assert reopened(model).ask("P(not W)") == F(9, 10) ** 60


def test_a_draw_that_is_used_twice_is_still_one_draw(reopened):
    x, noise = ep.bernoulli(0.5, name="X"), ep.die(2)
    model = reopened(ep.Model({"X": x, "Y": ep.if_(x, noise, 3 - noise)}))
    assert model.ask("P(under(do(not X), Y) = 2 | X, Y = 1)") == 1


@pytest.mark.parametrize("ending", ["bif", "xmlbif", "net"])
def test_a_note_names_a_mechanism_that_a_format_cannot_hold(tmp_path, ending):
    model = ep.parse(CAUSES + "W ~ noisy_or({A: 0.9, B: 0.6}, 0.1)")
    assert any("mechanism of W" in note for note in model.save(tmp_path / f"m.{ending}"))


@pytest.mark.parametrize("ending", ["prob", "xmlbif", "net"])
@pytest.mark.parametrize(
    ("text", "question", "value"),
    [
        (COST + "minimise Cost", "E(Cost)", 30),
        (COST + "Gain = if Rain then 0 else 50\nmaximise Gain - Cost", "E(Gain) + E(Cost)", 60),
        ("Gain ~ if Take = coat then die(2) else die(4)\nmaximise Gain", "Var(Gain)", F(5, 4)),
    ],
)
def test_a_utility_keeps_its_name(reopened, ending, text, question, value):
    model = reopened(ep.parse(CHOICE + text), ending)
    assert model.ask(question) == value
    assert model.ask("policy").value == ep.parse(CHOICE + text).ask("policy").value


@pytest.mark.parametrize("ending", ["prob", "xmlbif", "net"])
def test_a_utility_that_only_a_key_names(reopened, ending):
    rain, take = ep.bernoulli(0.4, name="Rain"), ep.decision(["coat", "nothing"], name="Take")
    joy = ep.if_(take == "coat", 70, ep.if_(rain, 0, 100))
    assert reopened(ep.Model({"Joy": joy}, maximise=joy), ending).ask("E(Joy)") == 70


NAMES = [
    "A",
    "a",
    "red",
    "Blue sky",
    "X[1]",
    "e",
    "if",
    "Total",
    "p",
    "blue",
    "Two words",
    "T",
    "t",
    "not",
    "U",
    "V",
    "W",
]


def _formula(chance, kind, made, depth):
    """A random expression that gives an event, a number or a label."""

    def part(of):
        return _formula(chance, of, made, depth - 1)

    if not depth or chance.random() < 0.2:
        known = [node for own, node in made if own == kind]
        if known and chance.random() < 0.8:
            return chance.choice(known)
        return {
            "event": lambda: ep.bernoulli(0.25),
            "number": lambda: ep.categorical({-1: 0.25, F(1, 3): 0.75}),
            "label": lambda: ep.categorical({"red": 0.25, "Blue sky": 0.25, "A": 0.5}),
        }[kind]()
    ways = {
        "event": [
            lambda: part("event") & ~part("event"),
            lambda: part("number") < part("number"),
            lambda: part("number") == part("number"),
            lambda: part("label") == part("label"),
            lambda: part("label") != "red",
            lambda: ep.noisy_or({part("event"): 0.5}, 0.25),
        ],
        "number": [lambda: part("number") - 2 * part("event"), lambda: -(part("number") ** 2)],
        "label": [lambda: ep.if_(part("event"), "red", part("label"))],
    }[kind]
    return chance.choice([*ways, lambda: ep.if_(part("event"), part(kind), part(kind))])()


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas_with_awkward_names(reopened, seed):
    chance = random.Random(seed)
    first, *others = chance.sample(NAMES, 4)
    made = [("event", ep.bernoulli(0.5, name=first))]
    for name in others:
        kind = chance.choice(["event", "number", "label"])
        made.append((kind, ep.named(_formula(chance, kind, made, chance.randint(0, 2)), name)))
    model = ep.Model({node.name: node for _, node in made})

    def worlds(model):
        actual = [model[name] for name in (first, *others)]
        if not {"A", "a", "red", "Blue sky"} & set(
            model
        ):  # beside such states, only tables will do
            actual.append(ep.under(ep.do(actual[0]), actual[-1]))
        found = model.distribution(*actual)
        return {world: p for world, p in found.items() if p}

    assert worlds(reopened(model)) == worlds(model)
