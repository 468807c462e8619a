import click
import pytest

from benchmarks import sdk


def test_the_contenders_agree():
    assert sdk.compare(layered=True, logs=True, count=200, runs=1).keys() >= {"ours", "reused", "shared"}


def test_different_variants_fail_the_benchmark(monkeypatch):
    features = sdk.growthbook_features(layered=True)
    monkeypatch.setattr(sdk, "growthbook_features", lambda layered: features)
    with pytest.raises(click.ClickException, match="different variants"):
        sdk.compare(layered=False, logs=False, count=200, runs=1)
