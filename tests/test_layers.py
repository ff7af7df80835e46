import ast
from pathlib import Path

import exactprob

LAYERS = [
    {"errors", "libraries"},
    {"limits"},
    {"workers"},
    {"algebra"},
    {"model"},
    {"inference"},
    {"beliefs", "sensitivity", "networks"},
    {"decisions"},
    {"questions"},
    {"working", "verification"},
    {"language", "formats", "display"},
    {"api"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
ROOT = Path(exactprob.__file__).parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "exactprob":
            names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
            yield from (name if name in HEIGHT else "__init__" for name in names)


def test_imports_run_only_downward():
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for other in imported(path):
            assert other == own or HEIGHT[other] < HEIGHT[own], f"{path} imports {other}"
