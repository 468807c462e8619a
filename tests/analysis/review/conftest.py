from types import SimpleNamespace

import pytest
from django.utils import timezone

from assignment.models import Experiment
from tests.analysis.review.made import NOW


@pytest.fixture(autouse=True)
def clock(db, monkeypatch):
    clock = SimpleNamespace(now=NOW)
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    monkeypatch.setattr(Experiment._meta.get_field("created_at"), "_get_default", lambda: clock.now)
    return clock
