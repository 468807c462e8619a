"""Each format is compared with the same events given as records, which test_validation.py checks."""

import gzip
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ingest import limits
from ingest.errors import InputError
from ingest.files import read_events
from ingest.tables import read_table
from ingest.validation import check_records
from tests.ingest.events import AT, event, search

RECORDS = [
    search(user_id="007", results=["1", "d"], attributes={"country": "DE"}, rankings={"a": ["1"], "b": ["d"]}),
    search(query="", results=[]),
    event(value=1.5),
]
EXPECTED = check_records(RECORDS).events.to_pylist()
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
CSV = """type,user_id,timestamp,search_id,query,results,attributes.country,rankings,value
search,007,2026-12-07T10:00:00Z,s1,shoes,"[1, ""d""]",DE,"{""a"": [1], ""b"": [""d""]}",
search,u1,2026-12-07T10:00:00Z,s1,,[],,,
purchase,u1,2026-12-07T10:00:00Z,,,,,,1.5
"""
SEMICOLONS = CSV.replace(",", ";").replace("; ", ", ").replace("1.5", "1,5")
FORMS = {
    "lines": LINES,
    "lines with blanks": "\ufeff\n" + LINES.replace("\n", "\r\n\r\n").strip(),
    "array": json.dumps(RECORDS, indent=2),
    "csv": CSV,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "saved by hand": "\ufeffSearch log, März\r\n\r\n" + CSV.replace("user_id", " User ID").replace("\n", "\r\n,,\r\n"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log"


def read(path):
    batches = list(read_events([path]))
    return [row for b in batches for row in b.events.to_pylist()], [r for b in batches for r in b.rejected]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_text_formats(path, form, pack):
    path.write_bytes(pack(FORMS[form].encode()))
    assert read(path) == (EXPECTED, [])


@pytest.mark.parametrize("nesting", ["maps", "structs", "json"])
def test_parquet(path, nesting):
    columns = {name: [record.get(name) for record in RECORDS] for name in set().union(*RECORDS)}
    for name, item in [("attributes", pa.string()), ("rankings", pa.list_(pa.string()))]:
        if nesting == "maps":
            columns[name] = pa.array(columns[name], pa.map_(pa.string(), item))
        elif nesting == "json":
            columns[name] = [value and json.dumps(value) for value in columns[name]]
    columns["type"] = pa.array(columns["type"]).dictionary_encode()
    columns["results"] = pa.array(columns["results"], pa.large_list(pa.large_string()))
    columns["timestamp"] = pa.array([AT] * 3, pa.timestamp("ns"))
    pq.write_table(pa.table(columns), path)
    assert read(path) == (EXPECTED, [])


def test_parquet_text_that_is_not_utf8_spoils_only_its_row(path):
    users = [b"\xc3\xa9", b"\xff", b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xf4\x90\x80\x80"]
    pq.write_table(pa.table({"type": ["x"] * 5, "timestamp": [AT] * 5, "user_id": users}), path)
    events, rejected = read(path)
    assert ([row["user_id"] for row in events], [row for row, _ in rejected]) == (["é"], [2, 3, 4, 5])


@pytest.mark.parametrize(
    "bad",
    ['{"type": "sea', "null", "[1]", "[" * 5000, json.dumps(event(value=float("nan"))), json.dumps(event("\udc00"))],
    ids=lambda line: line[:20],
)
def test_bad_line_is_rejected_by_number(path, bad):
    path.write_text(LINES * 400 + bad + "\n" + LINES * 400)
    events, rejected = read(path)
    assert (events, [row for row, _ in rejected]) == (EXPECTED * 800, [1201])


def test_huge_ids_keep_their_digits_beside_floats(path):
    path.write_text("".join(json.dumps(event(user_id=user)) + "\n" for user in (1.0, 2**53 + 1, 2**70)))
    assert [row["user_id"] for row in read(path)[0]] == ["1", "9007199254740993", "1180591620717411303424"]


@pytest.mark.parametrize("block", [64, limits.LINE_BYTES])
def test_csv_rows_are_numbered_as_a_spreadsheet_shows_them(path, block, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", block)
    good = "x,u1,2026-12-07T10:00:00Z,[]\n"
    path.write_text("Title\ntype,user_id,timestamp,results\n" + (good + "\nx,u1\n" + good.replace("[]", "[1")) * 3)
    events, rejected = read(path)
    assert (len(events), [row for row, _ in rejected]) == (3, [5, 6, 9, 10, 13, 14])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n1,2\n", "no column named type or user_id or timestamp"),
        (CSV.encode("utf-16"), "UTF-8"),
        (CSV.replace("shoes", "café").encode("cp1252"), "UTF-8"),
        (gzip.compress(LINES.encode())[:-20], "cannot be read"),
        (b"PAR1 and no more", "cannot be read"),
        (b'[{"type": ', "not valid JSON"),
        (SEMICOLONS.replace("1,5", "1.500").encode(), "decimal or thousands"),
        (b'type,user_id,timestamp\nx,"u,1\nx,u,2\n', "never closed"),
        (b'type,user_id,timestamp,query\nx,u,1,"tv\nx,u,2,radio\n', "never closed"),
    ],
)
def test_unusable_file_names_the_cause(path, contents, cause):
    path.write_bytes(contents)
    with pytest.raises(InputError, match=f"log: .*{cause}"):
        read(path)


def test_late_ragged_row_in_another_encoding_prints_no_traceback(path):
    path.write_bytes(b"user,spend\n" + b"a,1\n" * 100_000 + "Müller,1,extra\n".encode("cp1252"))
    # In a process of its own, since pytest takes over what Python prints for errors that cannot be raised.
    script = f"""
import django
django.setup()
from ingest.tables import read_table
try:
    read_table({str(path)!r}, text=["user"], numbers=["spend"])
except Exception as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "not UTF-8" in done.stdout
    assert done.stderr == ""


def test_table(path):
    path.write_text("Export\nUser ID;Spend;Kept\n007;1,5;TRUE\n;;\n8;;no\n")
    table = read_table(path, text=["user_id"], numbers=["spend", "kept"])
    assert table.to_pydict() == {"user_id": ["007", "8"], "spend": [1.5, None], "kept": [1.0, 0.0]}


def test_table_names_a_bad_cell(path):
    path.write_text("user,spend\na,1\nb,lots\n")
    with pytest.raises(InputError, match='row 3, column spend: "lots"'):
        read_table(path, text=["user"], numbers=["spend"])
