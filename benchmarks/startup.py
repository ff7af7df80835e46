"""Whole processes beside `import sympy`, and what the steps add."""

import compileall
import subprocess
import sys
from pathlib import Path

import exactprob as ep
from benchmarks.common import heading, ms, row, timed

PROBLEMS = Path(__file__).resolve().parents[1] / "problems"
CASES = ("bayes/taxi-cab", "networks/lung-cancer", "urns/milk-cartons", "dice/chuck-a-luck")


def _process(*arguments):
    return timed(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True)[0]


def run(cases):
    compileall.compile_dir(Path(ep.__file__).parent, quiet=1)
    heading("`exactprob solve`", "ms", "÷ `import sympy`", "Steps of its first answer: ms")
    for name in cases or CASES:
        path = PROBLEMS / f"{name}.prob"
        pairs = [
            (_process("-m", "exactprob", "solve", path), _process("-c", "import sympy"))
            for _ in range(7)
        ]
        ours, theirs = map(min, zip(*pairs, strict=True))
        answer = ep.solve(path.read_text(encoding="utf-8"))[0]
        row(name, ms(ours), f"{ours / theirs:.2f}", ms(timed(lambda a=answer: repr(a.steps))[0]))
