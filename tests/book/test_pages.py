"""Every built page, in Chromium, with no network."""

import os
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

SITE = Path(os.environ.get("RESCAPS_SITE") or Path(__file__).parents[2] / "_build" / "html")
PAGES = sorted((SITE / "book").rglob("*.html"))
pytestmark = pytest.mark.skipif(not PAGES, reason="needs the built book: run `make book`")

# In the page, because a round trip for each element would take minutes.
FAULTS = """async () => {
    await window.MathJax?.startup?.promise;
    document.querySelectorAll("article details").forEach((fold) => (fold.open = true));
    const all = (selector) => [...document.querySelectorAll(`article ${selector}`)];
    await Promise.allSettled(all("img").map((image) => image.decode()));
    await new Promise((resolve) => setTimeout(resolve, 100)); // for the tables in the folds to be fitted
    const cutOff = (part) => part.scrollWidth > part.clientWidth + 2
        || part.getBoundingClientRect().right > part.closest("article").getBoundingClientRect().right + 2;
    const prose = document.querySelector("article").cloneNode(true);
    prose.querySelectorAll("pre, code, script, style, .math").forEach((code) => code.remove());
    const faults = {
        "maths not typeset": all(".math").filter((maths) => !maths.querySelector("mjx-container")),
        "maths with an error": all(":is(mjx-merror, mjx-mtext[style*=red])"),
        "maths left as text": /\\$\\$|\\\\[a-z]+[{_]/.test(prose.textContent) ? [prose] : [],
        "image without alt text": all("img").filter(({ alt }) => !alt.trim() || alt.includes("_images/")),
        "broken image": all("img").filter((image) => !image.naturalWidth),
        "cut off": all(":is(table, .highlight pre, .equation-mark)").filter(cutOff),
        "code before its answer": all(".tag_hide-cell .cell_input + .cell_output"),
        "figure without a caption": all(".cell_output .rescaps-figure")
            .filter((image) => !image.closest(".output").querySelector(".rescaps-caption, .rescaps-review")),
        "noise": all(".output").filter((out) => /oneDNN|InitializeLog|Traceback/.test(out.innerText)),
    };
    return Object.entries(faults).flatMap(([fault, found]) =>
        found.map((element) => `${fault}: ${element.outerHTML.slice(0, 200)}`));
}"""
IDLE_KNOBS = """() => [...document.querySelectorAll(".rescaps-knobs [name]")].filter((knob) => {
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
    expect(tab.locator(".rx-waiting")).to_have_count(0)
    assert tab.evaluate(FAULTS) == []
    assert tab.evaluate(IDLE_KNOBS) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    links = set(tab.evaluate("[...document.links].map((link) => link.href)"))
    assert [link for link in links if link.startswith("file:") and not resolves(link)] == []
    assert tab.outside == []
    assert tab.errors == []


def test_arrow_keys_move_the_threshold_and_do_not_turn_the_page(tab):
    tour = (SITE / "book" / "00-tour.html").as_uri()
    tab.goto(tour)
    tab.get_by_role("slider", name="Threshold").press("ArrowLeft")
    assert tab.inner_text(".rx-threshold output") == "0.44"
    assert tab.url == tour


def open_on_a_phone(tab, name):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((SITE / "book" / f"{name}.html").as_uri())


def test_a_tap_enlarges_a_figure_and_it_stays_so_when_a_knob_moves(tab):
    open_on_a_phone(tab, "03-scoring")
    for figure in (tab.locator(".rescaps-figure").first, tab.locator(".rescaps-control .rescaps-figure")):
        assert figure.bounding_box()["width"] < 390
        figure.click()
        tab.get_by_role("slider").press("ArrowRight")
        assert figure.bounding_box()["width"] == 720
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    expect(tab.locator(".rescaps-readouts")).to_contain_text("F = ")


def test_a_wide_table_names_each_cells_column(tab):
    open_on_a_phone(tab, "02-task")
    table = tab.locator("table.stacked", has_text="tut2017")
    row = table.locator("tbody tr").first.locator("td")
    assert [cell.get_attribute("data-column") for cell in row.all()] == table.locator(
        "th"
    ).all_text_contents()
    tab.set_viewport_size({"width": 1280, "height": 800})
    expect(tab.locator("table.stacked")).to_have_count(0)


def test_equations_are_marked_in_the_code(tab):
    open_on_a_phone(tab, "05-routing")
    expect(tab.locator(".equation-mark").first).to_contain_text("# Eq")


def test_the_drawer_closes_on_the_section_that_is_chosen(tab):
    open_on_a_phone(tab, "03-scoring")
    tab.locator("button.secondary-toggle").click()
    tab.locator("dialog[open]").get_by_role("link", name="The error rate").click()
    expect(tab.locator("dialog[open]")).to_have_count(0)
    heading = tab.get_by_role("heading", name="The error rate")
    expect(heading).to_be_in_viewport()
    heading.click(trial=True)  # nothing lies over it


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("CRAM", "08-cram"),
        ("--start-from", "reference/cli"),
        ("routing", "05-routing"),
        ("read_events", "reference/api"),
    ],
)
def test_search_leads_to_the_page_that_explains_and_quotes_prose(tab, query, page):
    tab.goto(f"{(SITE / 'search.html').as_uri()}?q={query}")
    tab.get_by_text("Search finished").wait_for()
    assert tab.locator("ul.search a").first.get_attribute("href").startswith(f"book/{page}.html#")
    excerpts = tab.locator("ul.search li > span").all_inner_texts()
    assert query.lower() in tab.locator("ul.search li").first.inner_text().lower()
    assert excerpts and not any("from rescaps_lib" in excerpt for excerpt in excerpts)
    assert tab.errors == []


def test_the_landing_pages_button_is_on_the_first_screen(tab):
    tab.set_viewport_size({"width": 1280, "height": 700})  # 800, less the browser's own bars
    tab.goto((SITE / "book" / "index.html").as_uri())
    expect(tab.get_by_role("link", name="Take the tour")).to_be_in_viewport(ratio=1)


def test_the_wheel_holds_what_the_controls_need():
    (wheel,) = (SITE / "downloads").glob("rescaps-*.whl")
    assert {"rescaps_lib/widgets/web/controls.js", "rescaps_lib/widgets/web/explorer.css"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )
