import pytest
from django.core.checks import run_checks


@pytest.mark.parametrize("zone", ["Berlin", "Europe", "/etc/zone"])
def test_an_unknown_time_zone_stops_the_start(settings, zone):
    settings.TEAM_TIME_ZONE = zone
    assert any("TIEBREAK_TIME_ZONE" in error.msg for error in run_checks())
