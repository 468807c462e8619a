"""A progress bar on stderr, so that stdout carries the result alone."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the fraction done and the name of the step."""
    if not sys.stderr.isatty():
        yield lambda fraction, step: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda fraction, step: bar.update(task, completed=fraction, description=step)
