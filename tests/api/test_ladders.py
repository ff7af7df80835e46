"""Rows about one quantity or one deadline: which are tied by their wording, and which must not be."""

import csv
import io
import itertools
import random
from fractions import Fraction

import pytest
from scipy.optimize import linprog

import exactprob as ep


def sheet(tmp_path, rows):
    text = io.StringIO()
    csv.writer(text).writerows([("event", "probability"), *rows])
    (tmp_path / "a.csv").write_text(text.getvalue(), encoding="utf-8")
    return ep.load(tmp_path / "a.csv")


def coheres(tmp_path, names, prices):
    return sheet(tmp_path, zip(names, prices, strict=True)).ask("coherent").value


def relation(tmp_path, pair):
    """Which of the four cases, such as the first event without the second, the sheet rules out."""
    names = pair.split(" ; ")
    cases = {"both": (1, 1), "first": (1, 0), "second": (0, 1), "neither": (0, 0)}
    return {case for case, prices in cases.items() if not coheres(tmp_path, names, prices)}


IMPLIES = """
Bitcoin above $120,000 ; Bitcoin above $100,000
Will Bitcoin be above $120k on Dec 31? ; bitcoin > 100,000 on Dec 31.
BTC > $1m ; BTC > $150k
Revenue over €1.2bn ; Revenue over €900m
Revenue at least 2 billion ; Revenue at least 750 million
Revenue > 1B ; Revenue > 900M
Revenue above 1.5 million dollars ; Revenue above USD 900,000
Users > 1m ; Users > 900k
GDP > 2% ; GDP > .5%
GDP growth below -1% ; GDP growth below 0
Inflation of 4% or more in 2026 ; Inflation above 3 percent in 2026
Inflation 3% or lower ; Inflation at most 3.5%
Inflation between 2% and 3% ; Inflation above 1%
Inflation between 2 and 3% ; Inflation 1-4%
CPI greater than or equal to 3% ; CPI no less than 2%
Unemployment at or above 5% ; Unemployment exceeds 4.5%
S&P 500 closes above 6,500 ; S&P 500 closes above 6000
At least 5 hurricanes make landfall in 2025 ; At least three hurricanes make landfall in 2025
3+ cuts in 2025 ; 1+ cut in 2025
Fewer than 2 cuts ; Fewer than 4 cuts
Democrats win 53 or more Senate seats ; Democrats win more than 50 Senate seats
Over 3.5 goals ; Over 2.5 goals
Temperature above 30°C ; Temperature above 25°C
Will Bitcoin reach $200,000 or more by June 2025? ; Will Bitcoin reach $150,000 or more by June 2025?
The euro reaches $1.00 or less by March 2027 ; The euro reaches $1.05 or less by June 2027
Bitcoin reaches $150k by March 2027 ; Bitcoin reaches $150,000 by June 2027
Downloads reach 2 million ; Downloads reach 1 million
Bitcoin above $150k by June 2025 ; Bitcoin above $100k by December 2025
Bitcoin dips to $50k by 2026-03-31 ; Bitcoin dips to $70k by 2026-06-30
Ceasefire by 31 March 2025 ; Ceasefire by June 30th, 2025
Ceasefire by March ; Ceasefire by June
Ceasefire by Mar 31 ; Ceasefire by Sept. 1
Ceasefire by 31/03/2025 ; Ceasefire by 01/06/2025
Ceasefire by 3/31/25 ; Ceasefire by 6/1/25
Ceasefire by 01.02.2025 ; Ceasefire by 01.03.2025
Ceasefire before June 2025 ; Ceasefire by end of June 2025
Ceasefire by Q1 2026 ; Ceasefire by Q3 2026
Launch by mid-2026 ; Launch by end-2026
Deal by 11:59 PM ET on June 30, 2025 ; Deal by July 31, 2025
First human on Mars by 2030 ; First human on Mars by 2040
Rain (Oslo) and strong wind ; Rain (Oslo)
AGI by 2030 ; AGI by 2040
AGI before 2030 ; AGI by the end of 2030
GPT-6 released on or before 1 May 2026 ; GPT-6 released by year-end 2026
Russia and Ukraine sign a ceasefire by March 2026 ; Russia and Ukraine sign a ceasefire by June 2026
No ceasefire by June 2026 ; No ceasefire by March 2026
Smith wins by more than 10% ; Smith wins by more than 5%
2% < GDP < 3% ; GDP > 2%
Research and development spending above 4% ; Research and development spending above 3%
Arsenal finish in the top 4 ; Will Arsenal finish in top 6?
Norris finishes top-3 at Monza ; Norris finishes top 10 at Monza
"""
SAME = """
Ceasefire by June 30, 2025 ; Ceasefire before 1 July 2025
Ceasefire by end of 2025 ; Ceasefire before 2026
BTC > $100k ; BTC above $100,000
At least 3 cuts ; More than 2 cuts
Rain. ; RAIN
Will it rain? ; will it rain
"""
OPPOSITE = """
GDP > 2% ; GDP <= 2%
Over 2.5 goals ; Under 2.5 goals
Seats >= 51 ; Seats <= 50
S&P 500 > 5000 ; S&P 500 ≤ 5000
No cuts in 2025 ; At least 1 cut in 2025
Ceasefire by June 2026 ; No ceasefire by June 2026
Rain tomorrow ; No rain tomorrow
Rain (Oslo) ; not Rain (Oslo)
Will no Fed rate cuts happen in 2025? ; Will 1+ Fed rate cuts happen in 2025?
GDP above 2% ; GDP not above 2%
Will it rain tomorrow? ; Will it not rain tomorrow?
Will Smith win? ; Smith does not win
The bill passes ; The bill won't pass
The Fed cuts rates in March ; The Fed doesn't cut rates in March
"""
EXCLUSIVE = """
GDP above 2% ; GDP below 2%
Inflation 2-3% ; Inflation 3-4%
BTC between $90k and $100k ; BTC above $100k
BTC $90-100k ; BTC below $80,000
Revenue above $2bn in 2026 ; Revenue below $1bn in 2026
Average oil price above $90 in 2026 ; Average oil price below $60 in 2026
Fed cuts = 0 ; Fed cuts = 1
Fed decision = rate cut ; Fed decision = hold
Rate = 4.25% ; Rate = 4.5%
Will Arsenal score more than 2 goals today? ; Will Arsenal score 0 goals today?
Exactly 2 cuts ; 3 or more cuts
Rating >= 5 ; Rating <= 4
Smith wins by less than 5% ; Smith wins by at least 5%
Growth = 0 ; Growth > 0
Bill passes with over 60 votes ; Bill passes with 60 votes or fewer
Bolt runs under 10 seconds ; Bolt runs 10 seconds or more
Smith receives more than 10% of the vote ; Smith receives 10% of the vote or less
Smith's vote share above 10% ; Smith's vote share at most 10%
Hassan completes the race under 140 minutes ; Hassan completes the race at least 140 minutes
Arsenal win by 2 or more goals ; Arsenal win by fewer than 2 goals
"""
UNRELATED = """
Bitcoin above $120k ; Ether above $100k
Bitcoin above $120k in 2025 ; Bitcoin above $100k in 2026
Bitcoin above $120k ; Bitcoin above €100k
Bitcoin above $150k by December 2025 ; Bitcoin above $100k by June 2025
Bitcoin above $100k by June 2025 ; Bitcoin below $80k by June 2025
Bitcoin trades above $100k in 2025 ; Bitcoin trades below $80k in 2025
Bitcoin hits $50k ; Bitcoin hits $150k
Bitcoin above $100k in 2026 ; Bitcoin below $80k in 2026
Will gold be over $3,000 in March? ; Will gold be under $2,500 in March?
Any state above 60% ; Any state below 40%
An earthquake above 7 ; An earthquake below 5
GDP > 2% ; GDP > 0.03
Snow > 2m ; Snow > 50cm
Wave > 5m ; Wave > 300
Arsenal win the 2024-25 league ; Arsenal win the 2025-26 league
Score 1-2 ; Score 0-3
Candidate 1 ; Candidate 2
Trump wins 2024 ; Trump wins 2028
Apollo 11 ; Apollo 13
Turnout among voters over 65 rises ; Turnout among voters over 30 rises
Prices rise over 2 years ; Prices rise over 5 years
Smith wins if turnout is above 60% ; Smith wins if turnout is above 50%
Smith still in office by March 2026 ; Smith still in office by June 2026
Rate cut after June 2025 ; Rate cut before June 2025
Rate cut in March 2025 ; Rate cut in June 2025
Rain on 1 March ; Rain on 2 March
Smith wins by 5 ; Smith wins by 10
Won by May ; Won by Johnson
Fewer than 3 cuts by March 2026 ; Fewer than 2 cuts by January 2026
Under 21 team wins ; Under 23 team wins
No state above 60% ; No state below 40%
Sales below $1m by March 2026 ; Sales below $1m by June 2026
AA ; Aa
Smith was leader ; Smith will not be leader
GDP was above 3% ; GDP will be above 2%
Apple launches a phone under $500 ; Apple launches a phone over $500
Tariff under 10% announced ; Tariff of 10% or more announced
Earthquake of magnitude 7 or more ; Earthquake of magnitude less than 7
The top 4 banks fail ; The top 6 banks fail
Wealth in the top 1% ; Wealth in the top 10%
Some banks fail ; Some banks do not fail
Smith says he will run ; Smith says he will not run
Smith wins and resigns ; Smith does not win and resigns
"""


@pytest.mark.parametrize(
    ("pair", "ruled_out"),
    [
        (pair, ruled_out)
        for pairs, ruled_out in (
            (IMPLIES, {"first"}),
            (SAME, {"first", "second"}),
            (OPPOSITE, {"both", "neither"}),
            (EXCLUSIVE, {"both"}),
            (UNRELATED, set()),
        )
        for pair in pairs.strip().splitlines()
    ],
)
def test_two_rows(tmp_path, pair, ruled_out):
    assert relation(tmp_path, pair) == ruled_out


@pytest.mark.parametrize(
    "names",
    [
        "Cuts = 0 ; Cuts = 1 ; Cuts >= 2",
        "0 cuts ; 1 cut ; 2+ cuts",
        "No cuts ; 1-2 cuts ; 3+ cuts",
        "CPI below 2% ; CPI between 2% and 3% ; CPI above 3%",
        "CPI <2% ; CPI 2%–3% ; CPI ≥3%",
        "BTC under $90k ; BTC $90k to $100k ; BTC $100k or more",
        "Seats at most 49 ; Seats between 50 and 52 ; Seats at least 53",
    ],
)
def test_buckets_total_1(tmp_path, names):
    names = names.split(" ; ")
    verdicts = [coheres(tmp_path, names, ("0.5", "0.3", last)) for last in ("0.1", "0.2", "0.3")]
    assert verdicts == [False, True, False]


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("Deal by 01/02/2026 ; Deal by 03/01/2026", "1 February or 2 January"),
        ("Deal by December 31 ; Deal by March 31", "give the year"),
        ("Deal by March 31 ; Deal by June 30, 2026", "give the year"),
        ("Deal by 2026 ; Deal by June 2026", "by the end of 2026"),
        ("Price above 1.000 ; Price above 900", "decimals or thousands"),
        ("The euro reaches $1.00 ; The euro reaches $1.05", "reach 100 or less"),
        ("Oil reaches $50 by June 2027 ; Oil above $70 by June 2027", "reach 100 or less"),
        ("Deal by 30 February 2026 ; Deal by June 2026", "no real date"),
    ],
)
def test_a_date_or_amount_with_two_readings_is_an_error(tmp_path, pair, message):
    with pytest.raises(ep.InputError, match=message):
        relation(tmp_path, pair)


WORDINGS = {
    ">": ("Sales > {}", "Sales above {}", "Will sales be more than {}?"),
    ">=": ("Sales ≥ {}", "Sales at least {}", "sales {} or more"),
    "<": ("Sales < {}", "SALES below {}", "Sales under {}."),
    "<=": ("Sales <= {}", "Sales at most {}", "Sales {} or less"),
    "==": ("Sales = {}", "Sales exactly {}"),
}


@pytest.mark.parametrize("seed", range(60))
def test_random_thresholds_against_a_program_over_a_grid(tmp_path, seed):
    chance = random.Random(seed)
    grid = range(250_000, 2_500_000, 250_000)
    weights = [chance.randint(0, 3) for _ in grid[1:]]
    weights.append(20 - sum(weights) if sum(weights) < 20 else 1)
    rows, truths = [], []
    for sign, amount in chance.sample(list(itertools.product(WORDINGS, grid[1::2])), 5):
        spelled = chance.choice([f"${amount:,}", f"${amount // 1000}k", f"${amount / 10**6}m"])
        signs = {">": [1], ">=": [0, 1], "<": [-1], "<=": [-1, 0], "==": [0]}[sign]
        truths.append([(x > amount) - (x < amount) in signs for x in grid])
        price = Fraction(sum(itertools.compress(weights, truths[-1])), sum(weights))
        if chance.random() < 0.25:
            price = Fraction(chance.randint(0, 10), 10)
        rows.append((chance.choice(WORDINGS[sign]).format(spelled), price))
    found = linprog(
        [0] * len(grid), A_eq=[*truths, [1] * len(grid)], b_eq=[*(float(p) for _, p in rows), 1]
    )
    assert sheet(tmp_path, rows).ask("coherent").value is (found.status == 0)
