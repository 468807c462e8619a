"""Every metric with the experiments that use it, for the pages and the API alike."""

from collections import defaultdict
from dataclasses import dataclass

from assignment.metrics import BUILT_IN, Metric
from assignment.models import Experiment, MetricVersion, current_versions, metric_keys


@dataclass(frozen=True)
class Use:
    experiment: str
    status: str
    role: str
    # None for a built-in metric, and in a draft, which gets the version that is current when it starts.
    version: int | None


@dataclass(frozen=True)
class Entry:
    metric: Metric
    used_in: list[Use]
    # None for a built-in metric.
    current: MetricVersion | None = None

    @property
    def archived(self) -> bool:
        return self.current is not None and self.current.custom.archived

    def versions(self) -> list[MetricVersion]:
        return list(self.current.custom.versions.all()) if self.current else []


def entries() -> dict[str, Entry]:
    uses = _uses()
    own = {
        version.custom.key: Entry(version.metric, uses[version.custom.key], version) for version in current_versions()
    }
    return own | {key: Entry(metric, uses[key]) for key, metric in BUILT_IN.items()}


def _uses() -> dict[str, list[Use]]:
    uses = defaultdict(list)
    for experiment in Experiment.objects.iterator():
        versions = experiment.metric_versions()
        for key, role in metric_keys(experiment.design).items():
            uses[key].append(Use(experiment.key, experiment.status, role, versions.get(key)))
    return uses
