import sympy


def gamblers_ruin():
    p, unknowns = sympy.Symbol("p"), sympy.symbols("w1:5")
    wins = [0, *unknowns, 1]
    steps = [wins[i] - p * wins[i + 1] - (1 - p) * wins[i - 1] for i in range(1, 5)]
    chance = sympy.solve(steps, unknowns)[wins[2]]
    return [chance, chance.subs(p, sympy.Rational(1, 2))]


def cliff_edge_walk():
    p, q = sympy.symbols("p q")
    roots = sympy.FiniteSet(*sympy.solve(1 - p + p * q**2 - q, q))
    return [roots.subs(p, sympy.Rational(2, 3)), roots]
