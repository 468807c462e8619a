"""What whole files hold, which their first rows cannot tell: the experiments, their variants and their dates."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from assignment.plan import MAX_VARIANTS
from ingest.errors import InputError
from ingest.validation import Checked

MAX_EXPERIMENTS = 50
_MOST_TYPES = 100


class Found(Struct):
    key: str
    first: datetime | None = None
    variants: set[str] = set()
    rankers: set[str] = set()
    # How many exposures have `triggered`, `rankings` and `teams`.
    flags: int = 0
    rankings: int = 0
    teams: int = 0

    @property
    def arms(self) -> list[str]:
        return sorted(self.rankers if self.teams else self.variants)

    @property
    def trigger(self) -> str:
        return "rankings" if self.rankings > self.flags else "flag" if self.flags else ""


class Survey(Struct):
    experiments: dict[str, Found] = {}
    accepted: int = 0
    types: dict[str, int] = {}
    rejected: dict[str, int] = {}
    skipped: dict[str, int] = {}
    last: datetime | None = None


def survey_events(batches: Iterable[Checked]) -> Survey:
    survey, types, rejected, skipped = Survey(), Counter[str](), Counter[str](), Counter[str]()
    for checked in batches:
        rejected.update(reason for _, reason in checked.rejected)
        skipped.update(checked.skipped)
        if len(events := checked.events):
            survey.accepted += len(events)
            survey.last = max(filter(None, [survey.last, pc.max(events["timestamp"]).as_py()]))
            types.update({each["values"]: each["counts"] for each in events["type"].value_counts().to_pylist()})
            types = Counter(dict(types.most_common(_MOST_TYPES)))
            _add_exposures(survey, events)
    survey.types, survey.rejected, survey.skipped = (dict(each.most_common()) for each in (types, rejected, skipped))
    return survey


def _add_exposures(survey: Survey, events: pa.Table) -> None:
    named = pc.field("experiment").is_valid() & (pc.field("variant").is_valid() | pc.field("teams").is_valid())
    columns = ["experiment", "variant", "timestamp", "triggered", "rankings_differ_at", "teams", "rankings"]
    exposures = events.select(columns).filter(named)
    for key in exposures["experiment"].unique().to_pylist():
        _add(survey.experiments.setdefault(key, Found(key)), exposures.filter(pc.field("experiment") == key))
        if len(survey.experiments) > MAX_EXPERIMENTS:
            raise InputError(f"The files name more than {MAX_EXPERIMENTS} experiments. Check the experiment column.")


def _add(found: Found, exposures: pa.Table) -> None:
    found.first = min(filter(None, [found.first, pc.min(exposures["timestamp"]).as_py()]))
    found.flags += pc.count(exposures["triggered"]).as_py()
    found.rankings += pc.count(exposures["rankings_differ_at"]).as_py()
    add_names(found.variants, exposures["variant"])
    merged = exposures.filter(pc.field("teams").is_valid())
    found.teams += len(merged)
    add_names(found.rankers, pc.list_flatten(merged["teams"]))
    for chunk in merged["rankings"].chunks:
        add_names(found.rankers, chunk.keys)


def add_names(names: set[str], column: pa.Array | pa.ChunkedArray) -> None:
    """One more than the limit is enough to tell that it is passed."""
    if len(names) <= MAX_VARIANTS:
        names.update(column.unique().drop_null()[: MAX_VARIANTS + 1].to_pylist())
