"""A Sphinx extension that puts answers before their code, and lets the search read the prose."""

import json
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

NOT_PROSE = (nodes.literal_block, nodes.raw, nodes.math_block, nodes.title, nodes.section)


def answer_first(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """In a folded solution, put what the code printed above the code."""
    for cell in doctree.findall(nodes.container):
        if "tag_hide-cell" in cell["classes"]:
            for fold in cell.children:
                fold.children.reverse()


def write_prose(app: Sphinx, error: Exception | None) -> None:
    """Each page's sections as (anchor, title, text), for ``search.js`` to rank and to quote."""
    if error:
        return
    prose = {
        name: [
            (
                "".join(section["ids"][:1]),
                section[0].astext(),
                " ".join("".join(text(section)).split()),
            )
            for section in app.env.get_doctree(name).findall(nodes.section)
        ]
        for name in sorted(app.env.found_docs)
    }
    Path(app.outdir, "_static", "prose.js").write_text(f"const PROSE = {json.dumps(prose)};")


def text(node: nodes.Node) -> Iterator[str]:
    for child in node.children:
        if isinstance(child, nodes.Text | nodes.math):
            yield "…" if "\\" in child.astext() else child.astext()
        elif not isinstance(child, NOT_PROSE):
            yield from text(child)
            yield "" if isinstance(child, nodes.Inline) else " "


def add_search_scripts(app: Sphinx, page: str, *_: object) -> None:
    if page == "search":
        app.add_js_file("prose.js")
        app.add_js_file("search.js")


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", answer_first)
    app.connect("html-page-context", add_search_scripts)
    app.connect("build-finished", write_prose)
