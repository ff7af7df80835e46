import sympy

import exactprob as ep


def answer(program):
    """The answer to a program's last question. An error is raised."""
    last = ep.solve(program)[-1]
    if last.error:
        raise last.error
    return last


def value(program):
    return answer(program).value


def same(a, b):
    return sympy.simplify(sympy.sympify(a) - sympy.sympify(b)) == 0
