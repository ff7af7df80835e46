"""A Dutch book rests only on what a sheet states. Where the verdict turns on more, it is refused."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

import exactprob as ep

# Sheets as forecasters keep them, each under its verdict, with an empty line between them.
KEPT = (Path(__file__).parent / "sheets" / "as_kept.txt").read_text(encoding="utf-8").split("\n\n")


@pytest.fixture
def load(tmp_path):
    def loaded(content):
        (tmp_path / "a.csv").write_text(content.replace(" / ", "\n"), encoding="utf-8")
        return ep.load(tmp_path / "a.csv")

    return loaded


@pytest.mark.parametrize("case", KEPT, ids=range(len(KEPT)))
def test_sheets_as_they_are_kept(run, case):
    expected, content = case.split("\n", 1)
    done = run("solve", "a.csv", "--json", files={"a.csv": content})
    if expected.startswith("refused"):
        assert done.status == 2
        assert expected.removeprefix("refused for ") in done.err
        return
    [found] = json.loads(done.out)["answers"]
    is_table = found["kind"] == "table"
    verdicts = [row["verdict"] == "yes" for row in found["rows"]] if is_table else [found["value"]]
    assert all(verdicts) is (expected == "yes")


@pytest.mark.parametrize(
    ("column", "prices", "said", "loss"),
    [
        ("exclusive", (0.9, 0.7, 0.4), "no", None),
        ("exclusive", (0.9, 0.7, 0.4), "yes", 1),
        ("complete", (0.2, 0.2, 0.1), "no", None),
        ("complete", (0.2, 0.2, 0.1), "yes", Fraction(1, 2)),
        ("complete", (0.5, 0.4, 0.2), "no", Fraction(1, 10)),
    ],
)
def test_one_cell_settles_a_market(load, column, prices, said, loss):
    rows = zip(("Ash", "Elm", "Oak"), prices, (said, "", ""), strict=True)
    cells = "".join(f" / Runoff,{name},{price},{cell}" for name, price, cell in rows)
    assert load(f"market,outcome,price,{column}{cells}").ask("coherent").loss == loss


def test_a_tie_that_is_not_stated_bounds_nothing(load):
    model = load("event,p / The euro reaches $1.00,0.4 / The euro reaches $1.05,0.3")
    both = model.ask('P("The euro reaches $1.00" and "The euro reaches $1.05")')
    assert (both.low, both.high) == (0, Fraction(3, 10))


def test_a_book_that_needs_no_guess_is_still_shown(load):
    rows = "Euro reaches $1.00,0.1 / Euro reaches $1.05,0.4 / Rain,0.6 / No rain,0.6"
    found = load(f"event,p / {rows}").ask("coherent")
    assert (found.conflict, found.loss) == ([4, 5], Fraction(1, 5))


def test_only_the_rows_that_a_column_sets_apart_are_renamed(load):
    model = load(
        "date,event,p / 5 Jan,Heat above 10,0.2 / 5 Jul,Heat above 20,0.9 / 6 Jul,Rain,0.3"
    )
    assert model.ask("coherent").value is True
    assert model.ask('P("5 Jul: Heat above 20")') == Fraction(9, 10)
    assert model.ask("P(Rain)") == Fraction(3, 10)
