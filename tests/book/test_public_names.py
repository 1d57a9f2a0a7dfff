"""The reference gives each public function whole, and the chapters use no other."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import nbformat
import pytest

BOOK = Path(__file__).parents[2] / "book"
API, BLOCKS = ((BOOK / "reference" / name).read_text("utf-8") for name in ("api.md", "blocks.md"))
MAIN = re.findall(r"auto(?:function|class):: ([\w.]+)", API)
LISTED = {
    f"rescaps_lib.{module}.{name}": parameters
    for module, text in re.findall(r"^## `(.+?)`(.*?)(?=^## |\Z)", BLOCKS, re.MULTILINE | re.DOTALL)
    for cell in re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    for name, parameters in re.findall(r"`(\w+)(\(.*?\))?`", cell)
}


def find(path):
    module, _, name = path.rpartition(".")
    try:
        return getattr(import_module(module), name)
    except AttributeError:
        return import_module(path)


@pytest.mark.parametrize("path", LISTED)
def test_a_building_block_is_listed_with_its_parameters(path):
    if callable(found := find(path)):
        plain = [
            one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
            for one in inspect.signature(found).parameters.values()
        ]
        assert LISTED[path] == str(inspect.Signature(plain)).replace("Ellipsis", "")


@pytest.mark.parametrize("path", [path for path in MAIN if inspect.isfunction(find(path))])
def test_a_main_function_explains_each_parameter_and_its_result(path):
    text = inspect.getdoc(function := find(path))
    named = re.findall(r"\w+", " ".join(re.findall(r"^[\w*, ]+$|``\w+``", text, re.MULTILINE)))
    assert set(inspect.signature(function).parameters) <= set(named)
    assert "\nReturns\n" in text


@pytest.mark.parametrize("path", sorted(BOOK.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_chapter_uses_only_documented_names(path):
    documented = [find(name) for name in (*MAIN, *LISTED)]
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    nodes = list(ast.walk(ast.parse(re.sub(r"(?m)^( *)[%!].*", r"\1pass", code))))
    imported = {
        name.asname or name.name: f"{node.module}.{name.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("rescaps_lib")
        for name in node.names
    }
    modules = {alias: name for alias, name in imported.items() if inspect.ismodule(find(name))}
    used = {*imported.values()} - {*modules.values()}
    used |= {
        f"{modules[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in modules
    }
    assert [name for name in used if not any(find(name) is one for one in documented)] == []
    assert {name.rpartition(".")[0] for name in used} <= {
        name.rpartition(".")[0] for name in (*MAIN, *LISTED)
    }
