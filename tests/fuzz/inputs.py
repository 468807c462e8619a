"""Valid inputs of each format, and ways to spoil them. FUZZ_SCALE=50 runs a longer campaign, on new random cases."""

import copy
import csv
import gzip
import io
import json
import os
import zipfile
from functools import cache
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from tests.analysis.logs import click, event, exposure, search
from tests.ingest.mapping.documents import algolia_event, algolia_search, solr_response, ubi_event, ubi_query

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))

RECORDS = {
    "own": [
        search("u1", 0, "s1", "red shoes", results=["d1", "d2"], page=1, latency_ms=2.5, attributes={"country": "DE"}),
        exposure("u1", search_id="s1", rankings={"control": ["d1"], "b": ["d2"]}),
        exposure("u2", variant="b", triggered=True),
        click("u1", 5, "s1", position=1, dwell_seconds=40, event_id="e1"),
        event("purchase", "u2", 9, value=19.9),
    ],
    "ubi": [
        {"index": {"_index": "ubi_queries"}},
        ubi_query(request={"from": 3, "size": 3}, query_attributes={"experiment": "e", "variant": "control"}),
        ubi_query(client_id="u2", query_id="q2", hits=None, query_attributes={"experiment": "e", "variant": "b"}),
        ubi_event(ordinal=0),
        ubi_event(ordinal=2, query_id="q2", client_id=None),
    ],
    "algolia": [
        algolia_search("a", 1),
        algolia_search("b", 2),
        algolia_event("a", "ab", [1, 2], objectData=[{"queryID": "q-a"}, {}], value=3),
        {"events": [algolia_event("b", "c", [3])]},
    ],
    "solr": [solr_response("a", "ABBA"), solr_response("b", "BA", start=4), click("a", 5, "s-a", "d2")],
}

SCALARS = [
    *(None, True, 0, -1, 0.5, 2**31 - 1, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, float("inf"), float("nan")),
    *("", " ", "\0", "a\0b", "\ud800", "\uffff", "²", "٣", "9" * 5000, "x" * 20_000, "=1+1", "'; --", "1e999", "1,234"),
    *(
        "03/04/2026",
        "31.02.2026 25:61",
        "9999-12-31T23:59:59-23:59",
        "0000-00-00",
        "2026-03-29 02:30",
        "[",
        "[[1]]",
        "{}",
    ),
]
SPLICES = [
    *(b"\0", b"\xff", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1f\x8b", b"PAR1", b"PK\x03\x04"),
    *(
        b"\n",
        b"\r",
        b'"',
        b",",
        b";",
        b"\t",
        b"\\",
        b"\\ud800",
        b"\\u0000",
        b"null",
        b"NaN",
        b"-",
        b"e999",
        b"9" * 5000,
    ),
    *(b"[" * 100_000, b'{"a":' * 5000, b"[" * 900 + b"]" * 900, b"\n{}\n", b"\n[]\n"),
]
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_LINK = f'<Relationships><Relationship Id="r" Type="{_OFFICE}/{{}}" Target="{{}}"/></Relationships>'
WORKBOOK = {
    "_rels/.rels": _LINK.format("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _LINK.format("worksheet", "sheet.xml"),
    "xl/workbook.xml": f'<workbook xmlns:r="{_OFFICE}"><sheets><sheet name="a" r:id="r"/></sheets></workbook>',
}


def fuzz(examples):
    return settings(
        max_examples=examples * SCALE,
        derandomize=SCALE == 1,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def _nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


values = st.recursive(
    st.sampled_from(SCALARS) | st.sampled_from([40, 200]).map(_nested),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["", "a", "\0", "\ud800"]), inner),
    max_leaves=3,
)


def _slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


@st.composite
def records(draw, dialect):
    """The dialect's sample, with a few values replaced or removed."""
    spoiled = copy.deepcopy(RECORDS[dialect])
    slots = list(_slots(spoiled))
    for at in draw(st.sets(st.integers(0, len(slots) - 1), max_size=3)):
        parent, key = slots[at]
        if isinstance(parent, dict) and draw(st.integers(0, 4)) == 4:
            del parent[key]
        else:
            parent[key] = draw(values)
    return spoiled


@st.composite
def damaged(draw, data):
    """The bytes, with a few spliced or cut."""
    for _ in range(draw(st.integers(0, 2))):
        at, cut = draw(st.integers(0, len(data))), draw(st.sampled_from([0, 1, 8, len(data)]))
        data = data[:at] + draw(st.sampled_from(SPLICES) | st.binary(min_size=1, max_size=1)) + data[at + cut :]
    return data


@st.composite
def packed(draw, data):
    """Damaged before or after being gzipped, or not gzipped."""
    data = draw(damaged(data))
    return draw(damaged(gzip.compress(data, mtime=0))) if draw(st.integers(0, 4)) == 4 else data


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_array(rows):
    return json.dumps(rows).encode()


def _cells(rows):
    rows = [row for row in rows if isinstance(row, dict)]
    header = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([row.get(name) for name in header] for row in rows)
    return [header, *([json.dumps(c) if isinstance(c, list | dict) else c for c in row] for row in cells)]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(_cells(rows))
    return text.getvalue().encode(errors="surrogatepass")


@cache
def _parquet():
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_struct_array(pa.array(RECORDS["own"])), sink, compression="none")
    return sink.getvalue()


def _cell(value):
    if type(value) in (int, float):
        return f"<c><v>{value}</v></c>"
    return "<c/>" if value is None else f'<c t="inlineStr"><is><t>{escape(str(value))}</t></is></c>'


@st.composite
def _workbook(draw):
    rows = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in _cells(draw(records("own"))))
    sheet = f"<worksheet><sheetData>{rows}</sheetData></worksheet>".encode(errors="surrogatepass")
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, data in (WORKBOOK | {"xl/sheet.xml": draw(damaged(sheet))}).items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return sink.getvalue()


def _json(dialect):
    return st.builds(lambda write, rows: write(rows), st.sampled_from([as_lines, as_array]), records(dialect))


CONTENTS = {
    **{dialect: _json(dialect) for dialect in RECORDS},
    "csv": st.builds(as_csv, records("own"), st.sampled_from(",;\t")),
    "parquet": st.builds(_parquet),
    "excel": _workbook(),
}


def files(kind):
    """Spoiled in its values alone, which gets further, or in its bytes too."""
    return CONTENTS[kind] | CONTENTS[kind].flatmap(packed)
