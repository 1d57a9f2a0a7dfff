"""Fixtures for tests in real Chromium. A test module imports the ones it needs."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(browser):
    """A page that can reach nothing but this machine. ``tab.outside`` lists what it tried."""
    tab = browser.new_page()
    tab.outside, tab.errors = [], []

    def refuse(route):
        tab.outside.append(route.request.url)
        route.abort()

    tab.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), refuse)
    tab.on("pageerror", lambda error: tab.errors.append(error.message))
    yield tab
    tab.close()
