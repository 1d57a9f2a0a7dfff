from tests.browser import browser, tab

__all__ = ["browser", "tab"]
