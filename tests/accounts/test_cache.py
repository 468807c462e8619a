import threading
from itertools import count
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from accounts import cache
from accounts.cache import Live
from tests.live import wait_for


def test_it_loads_once_until_invalidated():
    live = Live(count().__next__)
    assert (live.get(), live.get()) == (0, 0)
    live.invalidate()
    assert live.get() == 1


def test_an_invalidation_during_a_load_is_not_lost():
    values = count()

    def load():
        if (value := next(values)) == 0:
            live.invalidate()
        return value

    live = Live(load)
    assert (live.get(), live.get(), live.get()) == (0, 1, 1)


def test_it_keeps_the_last_value_while_the_database_is_down():
    live = Live(Mock(side_effect=[OperationalError, "kept", OperationalError]))
    with pytest.raises(OperationalError):
        live.get()
    assert live.get() == "kept"
    live.invalidate()
    assert live.get() == "kept"


def test_it_reloads_in_the_background(settings):
    settings.LIVE_RELOAD_SECONDS = 0.01
    live = Live(count().__next__)
    assert wait_for(lambda: live.get() > 1, 10)
    live.reset()


def test_it_loads_again_only_for_a_new_revision():
    live = Live(count().__next__, Mock(side_effect=["a", "a", "b"]))
    assert [live.get(), live.refresh() and live.get(), live.refresh() and live.get()] == [0, 0, 1]


def test_a_database_that_hangs_holds_no_reader(settings, monkeypatch):
    settings.LIVE_RELOAD_SECONDS = 60
    monkeypatch.setattr(cache, "PATIENCE_SECONDS", 0.01)
    back, loads = threading.Event(), count()
    live = Live(lambda: "first" if next(loads) == 0 else back.wait(30) and "second")
    live.get()
    live.invalidate()
    assert (live.get(), live.refresh()) == ("first", False)
    back.set()
    wait_for(lambda: live.get() == "second", 10)
    live.reset()
