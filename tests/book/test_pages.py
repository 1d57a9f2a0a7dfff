"""Every built page, in Chromium, with no network."""

import os
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest

SITE = Path(__file__).parents[2] / "_build" / "html"
PAGES = sorted((SITE / "book").rglob("*.html"))
pytestmark = pytest.mark.skipif(not PAGES, reason="needs the built book: run `make book`")

# In the page, because a round trip for each element would take minutes.
FAULTS = """async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("article details").forEach((fold) => (fold.open = true));
    const all = (selector) => [...document.querySelectorAll(`article ${selector}`)];
    await Promise.allSettled(all("img").map((image) => image.decode()));
    const prose = document.querySelector("article").cloneNode(true);
    prose.querySelectorAll("pre, code, script, style, .math").forEach((code) => code.remove());
    const faults = {
        "maths not typeset": all(".math").filter((maths) => !maths.querySelector("mjx-container")),
        "maths with an error": all(":is(mjx-merror, mjx-mtext[style*=red])"),
        "maths left as text": /\\$\\$|\\\\[a-z]+[{_]/.test(prose.textContent) ? [prose] : [],
        "image without alt text": all("img").filter(({ alt }) => !alt.trim() || alt.includes("_images/")),
        "broken image": all("img").filter((image) => !image.naturalWidth),
        "noise": all(".output").filter((out) => /oneDNN|InitializeLog|Traceback/.test(out.innerText)),
    };
    return Object.entries(faults).flatMap(([fault, found]) =>
        found.map((element) => `${fault}: ${element.outerHTML.slice(0, 200)}`));
}"""
IDLE_KNOBS = """() => [...document.querySelectorAll(".rescaps-knobs :is(input, select)")].filter((knob) => {
    const panels = [...knob.closest(".rescaps-control").querySelectorAll(".rescaps-panel")];
    const picture = () => panels.map((panel) => panel.innerHTML.replace(/ alt="[^"]*"/g, "")).join();
    const [key, count] = knob.options ? ["selectedIndex", knob.length] : ["value", +knob.max + 1];
    const start = knob[key];
    const pictures = [...Array(count).keys(), start].map((position) => {
        knob[key] = position;
        knob.dispatchEvent(new Event("input", { bubbles: true }));
        return picture();
    });
    return count > 1 && new Set(pictures).size === 1;
}).map((knob) => knob.name)"""


@cache
def text_of(path):
    return path.read_text("utf-8")


def resolves(link):
    address = urlsplit(link)
    target = Path(url2pathname(address.path))
    return target.is_file() and (
        not address.fragment or f'id="{unquote(address.fragment)}"' in text_of(target)
    )


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.stem)
def test_page(tab, path):
    assert path.stat().st_size < 5_000_000
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(path.as_uri())
    assert tab.evaluate(FAULTS) == []
    assert tab.evaluate(IDLE_KNOBS) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    links = set(tab.evaluate("[...document.links].map((link) => link.href)"))
    assert [link for link in links if link.startswith("file:") and not resolves(link)] == []
    if not os.environ.get("RESCAPS_REPOSITORY"):
        assert not any("colab.research.google.com/github" in link for link in links)
    assert tab.outside == []
    assert tab.errors == []


def test_arrow_keys_move_the_threshold_and_do_not_turn_the_page(tab):
    tour = (SITE / "book" / "00-tour.html").as_uri()
    tab.goto(tour)
    tab.get_by_role("slider", name="Threshold").press("ArrowLeft")
    assert tab.inner_text(".rescaps-explorer output") == "0.48"
    assert tab.url == tour


def test_the_wheel_holds_what_the_controls_need():
    (wheel,) = (SITE / "downloads").glob("rescaps-*.whl")
    assert {"rescaps_lib/widgets/controls.js", "rescaps_lib/widgets/explorer.css"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )
