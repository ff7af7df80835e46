"""The manual lists every limit with its figure, and no limit is kept anywhere else."""

import ast
import re
from fractions import Fraction
from pathlib import Path

from exactprob import limits

PAGE = Path(__file__).parent.parent / "docs" / "limits.md"
ROW = re.compile(r"\| ([\d,.]+) ?(\w*) \| `(\w+)` \|$", re.MULTILINE)
UNITS = {"": 1, "s": 1, "MB": 10**6, "GB": 10**9}


def test_the_page_gives_every_limit():
    listed = {
        name: Fraction(figure.replace(",", "")) * UNITS[unit]
        for figure, unit, name in ROW.findall(PAGE.read_text(encoding="utf-8"))
    }
    constants = {
        name: value for name, value in vars(limits).items() if name.isupper() and name[0] != "_"
    }
    assert listed == constants


def test_every_refusal_for_size_names_a_listed_limit():
    for path in Path(limits.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "limits.require":
                limit = ast.unparse(node.args[1])
                assert re.fullmatch(r"(min\()?limits\.[A-Z_]+(, .*\))?", limit), f"{path}: {limit}"
