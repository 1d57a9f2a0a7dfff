"""Progress bars and notes: on standard error in a terminal, and in the cell's output in a notebook."""

import sys
from collections.abc import Generator, Iterable

from rich.console import Console
from rich.progress import track


def inform(text: str) -> None:
    """Print a line that is no part of a command's result."""
    print(text, file=sys.stdout if Console().is_jupyter else sys.stderr, flush=True)


def with_bar[T](items: Iterable[T], total: int, description: str) -> Generator[T]:
    """Yield the items under a bar, which goes away when they end."""
    console = Console(stderr=True)
    if not console.is_jupyter:
        yield from track(
            items, description, total, console=console, transient=True, disable=not console.is_terminal
        )
        return
    # Plain HTML, since a widget would leave a dead script in the built page.
    from IPython.display import HTML, display

    handle = display(HTML(""), display_id=True)
    try:
        for done, item in enumerate(items, start=1):
            if done % (total // 50 + 1) == 0:
                handle.update(HTML(f'{description} <progress value="{done}" max="{total}"></progress>'))
            yield item
    finally:
        handle.update(HTML(""))
