"""No file gives a traceback: it is read, or refused with a message."""

import json
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import find, given
from hypothesis import strategies as st

from ingest.errors import InputError
from ingest.files import read_events
from ingest.mapping import Mapping, preview
from ingest.schema import EVENT_SCHEMA
from tests.fuzz import inputs
from tests.fuzz.inputs import fuzz
from tiebreak.cli import main

# An exception inside a callback of Arrow's is printed, not raised.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")

USERS = [{"user": f"u{n}", "arm": "ab"[n % 2], "clicks": n % 3, "searches": n + 1.5} for n in range(6)]
MAPPING = {
    "columns": {"user_id": ["who.id", "user_id"], "attributes.land": "attributes.country"},
    "constants": {"experiment": "e"},
    "events": {"purchase": None},
    "timezone": "Europe/Berlin",
    "encoding": "utf-8",
    "position_base": 0,
    "dwell_unit": "ms",
    "list_separator": "|",
    "day_first": True,
}


@pytest.fixture
def file(tmp_path):
    def write(contents):
        (tmp_path / "input").write_bytes(contents)
        return tmp_path / "input"

    return write


def read(path, mapping=None):
    with suppress(InputError):
        for batch in read_events([path], mapping=mapping):
            batch.events.validate(full=True)
            assert batch.events.schema == EVENT_SCHEMA and len(batch.events) == len(batch.indexes)
            assert all(reason for _, reason in batch.rejected)


def analyze(*arguments):
    outcome = CliRunner().invoke(main, ["analyze", *map(str, arguments), "--json"], catch_exceptions=False)
    assert "users" in json.loads(outcome.stdout) if outcome.exit_code == 0 else outcome.stderr


@pytest.mark.parametrize("kind", inputs.CONTENTS)
def test_the_samples_are_valid_until_spoiled(file, kind):
    simplest = find(inputs.files(kind), lambda _: True, settings=fuzz(1))
    (batch,) = read_events([file(simplest)])
    assert len(batch.events) >= 3 and not batch.rejected


@pytest.mark.parametrize("kind", inputs.CONTENTS)
@fuzz(15)
@given(data=st.data())
def test_event_files(file, kind, data):
    path = file(data.draw(inputs.files(kind)))
    read(path, data.draw(st.sampled_from([None, Mapping(**MAPPING)])))
    with suppress(InputError):
        preview([path])


@pytest.mark.parametrize("dialect", inputs.RECORDS)
@fuzz(15)
@given(data=st.data())
def test_no_line_is_lost(file, dialect, data):
    rows = inputs.RECORDS[dialect] + data.draw(inputs.records(dialect))
    batches = list(read_events([file(inputs.as_lines(rows))]))
    seen = {index for batch in batches for index in [*batch.indexes.tolist(), *(index for index, _ in batch.rejected)]}
    assert len(seen) + sum(batch.skipped.total() for batch in batches) == len(rows)


@fuzz(30)
@given(name=st.sampled_from(sorted(Mapping.__struct_fields__)), value=inputs.values, data=st.data())
def test_mappings(file, name, value, data):
    with suppress(InputError):
        mapping = Mapping.from_json(data.draw(inputs.damaged(json.dumps(MAPPING | {name: value}).encode())))
        read(file(inputs.as_csv(inputs.RECORDS["own"])), mapping)


@pytest.mark.parametrize("dialect", inputs.RECORDS)
@fuzz(2)
@given(data=st.data())
def test_analysis_of_whatever_was_accepted(file, dialect, data):
    analyze(file(inputs.as_lines(inputs.RECORDS[dialect] + data.draw(inputs.records(dialect)))))


@fuzz(15)
@given(column=st.sampled_from(list(USERS[0])), value=st.sampled_from(inputs.SCALARS), data=st.data())
def test_tables_of_users(file, column, value, data):
    table = data.draw(inputs.packed(inputs.as_csv([*USERS, USERS[0] | {column: value}])))
    analyze(file(table), "--variant=arm", "--control=a", "--user=user", "--metric=clicks", "--metric=clicks/searches")
