import itertools
import math
from fractions import Fraction as F

import networkx
import pytest

import exactprob as ep
from benchmarks.common import queries
from exactprob.inference import eliminate
from tests.helpers import answer, value
from tests.test_sensitivity import random_network


def joint(model, forced=()):
    """Every setting with its probability, by the product of the tables that are not forced."""
    names, forced = list(model), dict(forced)
    for states in itertools.product(
        *([forced[n]] if n in forced else model[n].states for n in names)
    ):
        world = dict(zip(names, states, strict=True))
        free = (model[n] for n in names if n not in forced)
        yield (
            world,
            math.prod(t.row([world[p.name] for p in t.args])[t.index[world[t.name]]] for t in free),
        )


def masses(model, names, given, forced=()):
    found = {}
    for world, chance in joint(model, forced):
        if given.items() <= world.items():
            key = tuple(world[name] for name in names)
            found[key] = found.get(key, 0) + chance
    return {key: mass / sum(found.values()) for key, mass in found.items()}


@pytest.fixture(params=range(16))
def case(request, monkeypatch):
    monkeypatch.setattr(eliminate, "EFFORT", request.param % 2 * eliminate.EFFORT)
    model = random_network(request.param)
    return model, dict(list(queries(model, 1, 0)[0][1].items())[:2])


def test_all_marginals_equal_brute_force(case):
    model, given = case
    for name, found in model.marginals(given).items():
        expected = masses(model, [name], given)
        assert found == {state: expected.get((state,), 0) for state in model[name].states}


@pytest.mark.parametrize("count", [2, 6])
def test_explanations_and_their_ties_equal_brute_force(case, count):
    model, given = case
    names = [name for name in model if name not in given][:count]
    targets = [model[name] for name in names] * (count < 6)
    found = model.ask(ep.Likeliest(targets, given={model[n]: s for n, s in given.items()}))
    expected = masses(model, names, given)
    assert found.probability == max(expected.values())
    assert {tuple(s.values()) for s in found.settings} == {
        k for k, p in expected.items() if p == found.probability
    }


def test_interventions_equal_brute_force(case):
    model, _ = case
    found = model.distribution("A", "F", given=ep.do(model["C"] == "y"))
    assert found == {key: p for key, p in masses(model, "AF", {}, {"C": "y"}).items() if p}


def test_separation_agrees_with_networkx(case):
    model, _ = case
    graph = networkx.DiGraph((p.name, name) for name in model for p in model[name].args)
    graph.add_nodes_from(model)
    for a, b, *given in itertools.islice(itertools.permutations(model, 4), 0, None, 9):
        found = model.ask(ep.Separated(model[a], model[b], given=[model[n] for n in given]))
        assert found.value is networkx.is_d_separator(graph, a, b, set(given))
        assert found.value or networkx.is_simple_path(
            graph.to_undirected(), found.to_json()["path"].split()[::2]
        )


def test_the_junction_tree_covers_each_table_and_keeps_each_variable_connected(case):
    model, _ = case
    rows = model.ask("cliques").rows
    cliques = {row["clique"]: set(row["variables"].split(", ")) for row in rows}
    tree = networkx.Graph((row["clique"], row["joined to"]) for row in rows)
    for name, table in model.variables.items():
        assert any({name, *(p.name for p in table.args)} <= clique for clique in cliques.values())
        assert networkx.is_connected(
            tree.subgraph(k for k, clique in cliques.items() if name in clique)
        )


def test_estimates_are_seeded_and_near(case):
    model, given = case
    term = ep.Prob(model["A"] == "x", {model[n]: s for n, s in given.items()})
    for weighting in (True, False):
        found, again = (model.ask(ep.Estimate(term, 4000, weighting=weighting)) for _ in range(2))
        assert (found.kind, found.value) == ("estimate", again.value)
        assert abs(found.value - model.ask(term).value) <= found.high - found.low


CHAIN = "A ~ bernoulli(0.3)\nB ~ bernoulli(if A then 0.9 else 0.2)\nC ~ bernoulli(if B then 0.6 else 0.1)\n"


def test_structure():
    facts = {row["property"]: row["value"] for row in answer(CHAIN + "structure?").rows}
    assert (facts["connected"], facts["parameters"], facts["parameters of the full joint"]) == (
        "singly",
        5,
        7,
    )
    assert facts["factorisation"] == "P(A) P(B | A) P(C | B)"
    assert [row["value"] for row in answer(CHAIN + "blanket(A)?").rows] == ["B"]
    assert [value(f"{CHAIN}factorises({arcs})?") for arcs in ("C -> B -> A", "A -> B, C -> B")] == [
        True,
        False,
    ]


def test_a_joint_table_hides_no_dependence_from_the_graph():
    assert value("(A, B) ~ {(1, 1): 0.5, (2, 2): 0.5}\nseparated(A, B)?") is False


def test_a_noisy_or_of_a_thousand_causes():
    causes = [ep.bernoulli(0.01) for _ in range(1000)]
    effect = ep.noisy_or(dict.fromkeys(causes, 0.5), leak=0.1)
    assert ep.P(~effect, given=causes[0]) == F(9, 20) * F(199, 200) ** 999


@pytest.mark.parametrize("cause", ["A", "D + 0 = 1"])
def test_noisy_max(cause):
    program = (
        f"A, B ~ bernoulli(1/2)\nX ~ die(2)\nD = X + 0\nF ~ noisy_max({{off, low, high}}, "
        f"{{{cause}: {{off: 0.5, high: 0.5}}, B: {{low: 0.8, high: 0.2}}}}, {{off: 0.9, low: 0.1}})\n"
    )
    assert value(f"{program}P(F | {cause}, B)?") == {"off": 0, "low": F(2, 5), "high": F(3, 5)}


CASES = "Rain,Wet,Cold\nyes,yes,a\nyes,no,a\nYes,yes,a\nno,no,b\nno,,b\n"


def test_fitting_counts_and_says_what_it_left_out(run):
    files = {
        "c.csv": CASES,
        "a.prob": 'fit "c.csv" to Rain -> Wet, Cold -> Wet\nP(Wet | Rain, Cold = a)?',
    }
    out = run("solve", "a.prob", files=files).out
    assert (
        "= 2/3" in out
        and "1 cases with a missing value" in out
        and "2 rows of Wet have no cases" in out
    )
    assert ep.fit("c.csv", "Rain", prior=1).ask("P(Wet | not Rain)").value == F(1, 3)
    assert (
        "= 4/7"
        in run(
            "solve", "a.prob", files={"a.prob": 'classify Rain from "c.csv" prior 1\nP(Rain)?'}
        ).out
    )
