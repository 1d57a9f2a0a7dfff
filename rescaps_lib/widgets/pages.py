"""What the controls and the explorer share: their files, their data, and a page to stand alone in."""

import json
import os
from abc import ABC, abstractmethod
from html import escape
from importlib.resources import files


class Page(ABC):
    @abstractmethod
    def html(self) -> str:
        """HTML that works with no kernel and no network."""

    def _repr_html_(self) -> str:
        return self.html()

    def page(self, title: str) -> str:
        """A whole web page, which needs no other file."""
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width,initial-scale=1">'
            f'<title>{escape(title)}</title><body class="rescaps-page">'
            f"<h1>{escape(title)}</h1>{self.html()}</html>"
        )


def is_static() -> bool:
    """Whether the output is for a page that will have no kernel. The book's build sets this."""
    return bool(os.environ.get("RESCAPS_STATIC"))


def asset(name: str) -> str:
    """A style sheet, a script or a piece of HTML from the folder ``web``."""
    return (files(__package__) / "web" / name).read_text("utf-8")


def json_script(data: object) -> str:
    """Data for a script to read. Nothing in it can end its element."""
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'
