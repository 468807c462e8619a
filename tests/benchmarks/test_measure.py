import sys

import click
import pytest

from benchmarks.measure import measure


def test_peak_memory_is_the_commands_own():
    small, large = (measure("", [sys.executable, "-c", f"print(len(b'x' * {n}))"], 1) for n in (1, 100_000_000))
    assert small.peak_bytes < 50e6 < 100e6 < large.peak_bytes < 150e6
    assert large.output == "100000000\n"


def test_a_failing_command_gives_its_error_and_no_timing():
    with pytest.raises(click.ClickException, match="no such column"):
        measure("", [sys.executable, "-c", "raise SystemExit('no such column')"], 1)
