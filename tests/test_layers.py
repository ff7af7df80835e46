import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import exactprob

LAYERS = [
    {"errors", "libraries"},
    {"limits"},
    {"workers"},
    {"algebra"},
    {"calculus"},
    {"laws"},
    {"model"},
    {"results"},
    {"inference"},
    {"beliefs", "sensitivity", "networks"},
    {"decisions", "moments", "causes"},
    {"questions"},
    {"working", "verification"},
    {"language", "formats", "display"},
    {"api"},
    {"__init__"},
    {"web"},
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


@pytest.mark.parametrize("package", ["language", "model"])
def test_the_files_of_a_package_import_each_other_one_way(package):
    needs = {}
    for path in (ROOT / package).glob("*.py"):
        needs[path.stem] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(f"exactprob.{package}"):
                needs[path.stem].update(node.module.split(".")[2:] or [a.name for a in node.names])
    assert set(TopologicalSorter(needs).static_order()) >= set(needs)  # a cycle raises


def type_names(path):
    """The public classes and type aliases of a file. An alias is a name in CamelCase."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        match node:
            case (
                ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ) if name[0].isupper() and not name.isupper():
                yield name


def test_no_type_name_is_defined_twice():
    homes = {}
    for path in ROOT.rglob("*.py"):
        for name in type_names(path):
            assert homes.setdefault(name, path) == path, f"{name} is in {homes[name]} and {path}"


def test_files_share_a_name_only_if_they_share_a_subject():
    shared = {
        "answering",
        "approximations",
        "drawing",
        "pictures",
        "plots",
        "searches",
        "walks",
        "ways",
    }
    names = Counter(path.stem for path in ROOT.rglob("[!_]*.py"))
    assert {name for name, count in names.items() if count > 1} == shared


def test_the_architecture_page_names_every_file():
    page = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text(encoding="utf-8")
    for path in ROOT.rglob("[!_]*.py"):
        folder = path.parent.relative_to(ROOT).as_posix()
        start = "| top level" if folder == "." else f"| `{folder}`"
        rows = "".join(line for line in page.splitlines() if line.startswith(start))
        assert f"`{path.stem}`" in rows or f"`{folder}/{path.name}`" in page, f"add {path}"
