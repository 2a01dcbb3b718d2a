"""Rules about the package as a whole, checked on its source."""

import ast
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def modules():
    """Each module's syntax tree, by its dotted name."""
    trees = {}
    for file in (ROOT / "cca_site").rglob("*.py"):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        trees[name] = ast.parse(file.read_bytes())
    return trees


def imports(node, modules):
    """The modules that some code imports when it runs, also inside its functions."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            inner = f"{node.module}.{alias.name}"
            yield inner if inner in modules else node.module
    for child in ast.iter_child_nodes(node):
        yield from imports(child, modules)


def circle(modules):
    try:
        TopologicalSorter({name: set(imports(tree, modules)) for name, tree in modules.items()}).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_no_modules_import_each_other(modules):
    assert circle(modules) is None


def between_packages(modules):
    """Each import that leaves its package: the importing package, and the parts of the imported module's name."""
    for name, tree in modules.items():
        for imported in imports(tree, modules):
            own, parts = name.split(".")[1:2], imported.split(".")[1:]
            if imported in modules and own and parts[:1] not in ([], own):
                yield own[0], parts


def test_no_packages_import_each_other(modules):
    uses = {}
    for own, parts in between_packages(modules):
        uses.setdefault(own, set()).add(parts[0])
    TopologicalSorter(uses).prepare()  # raises CycleError
    assert "review" in uses["insights"]


def face(tree):
    """The modules and folders that a package's docstring lets other packages import."""
    return set(re.findall(r"\w+", (ast.get_docstring(tree) or "").partition("Other packages import only:")[2]))


def test_a_package_and_each_folder_in_it_is_used_only_through_its_face(modules):
    used = defaultdict(set)
    for _, parts in between_packages(modules):
        if parts[0] != "support":  # each of its modules is a tool of its own
            for depth in range(1, len(parts)):
                used[".".join(["cca_site", *parts[:depth]])].add(parts[depth])
    assert used == {name: face(tree) for name, tree in modules.items() if face(tree)}


def test_a_circle_is_found_through_an_import_in_a_function():
    sources = {"p.a": "from p.b import x", "p.b": "def f():\n    from p import a"}
    assert set(circle({name: ast.parse(text) for name, text in sources.items()})) == {"p.a", "p.b"}


def test_public_classes_have_different_names(modules):
    """An agent's reader is left out: it names things as its format does, and nothing else imports them."""
    homes = defaultdict(list)
    for name, tree in modules.items():
        is_reader = name.startswith("cca_site.sources.") and name.count(".") > 2
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_") and not is_reader:
                homes[node.name].append(name)
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
