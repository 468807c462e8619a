"""Files as people save them, and with their own columns. Expected values are worked out from each file."""

import gzip
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from click.testing import CliRunner

from ingest import limits
from ingest.errors import InputError
from ingest.files import read_events
from ingest.mapping import Mapping, load, preview, save, saved
from ingest.tables import read_table
from tiebreak.cli import main

AT = "2026-03-14T15:04:05Z"
TIME = datetime(2026, 3, 14, 15, 4, 5, tzinfo=UTC)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path / "home"))

    def write(contents, name="log"):
        (tmp_path / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return tmp_path / name

    return write


def read(paths, names, mapping=None, **settings):
    batches = list(read_events(paths if isinstance(paths, list) else [paths], mapping=mapping or Mapping(**settings)))
    assert [rejection for batch in batches for rejection in batch.rejected] == []
    rows = [tuple(row[name] for name in names.split()) for batch in batches for row in batch.events.to_pylist()]
    return rows if " " in names else [value for (value,) in rows]


def timed(*times):
    return "type,user_id,timestamp\n" + "".join(f'x,u,"{time}"\n' for time in times)


@pytest.mark.parametrize(
    "spelling",
    [
        "14/03/2026 15:04:05",
        "3/14/2026 3:04:05 PM",
        "3/14/26 15:04:05",
        "14.03.2026 15:04:05",
        "2026/3/14 15:04:05",
        "14-Mar-2026 15:04:05",
        "March 14, 2026 at 3:04:05 pm",
        "Sat, 14 Mar 2026 15:04:05 GMT",
        "14/Mar/2026:16:04:05 +0100",
        "1773500645000000",
        "1773500645000000000",
        "46095.6278356481",
    ],
)
def test_spellings_of_a_time(write, spelling):
    assert read(write(timed(spelling)), "timestamp") == [TIME]


def test_a_late_row_settles_the_order_of_dates(write, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 256)
    path = write(timed(*["03/04/2026 12:00 AM"] * 50, "13/04/2026 10:00"))
    assert read(path, "timestamp")[0] == datetime(2026, 4, 3, tzinfo=UTC)


@pytest.mark.parametrize(("day_first", "month"), [(True, 4), (False, 3)])
def test_an_option_settles_the_order_of_dates(write, day_first, month):
    assert read(write(timed("03/04/2026 10:00")), "timestamp", day_first=day_first)[0].month == month


def test_a_zone_follows_daylight_saving_and_leaves_zoned_times_alone(write):
    times = ["2026-01-10 12:00", "10 Jul 2026 12:00", "2026-07-10T12:00:00Z", "2026-07-10 12:00-03", "1783684800"]
    assert [t.hour for t in read(write(timed(*times)), "timestamp", timezone="Europe/Berlin")] == [11, 10, 12, 15, 12]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (timed("03/04/2026 10:00"), "--day-first"),
        (timed("26/03/04 10:00"), "--day-first"),
        (timed("13/04/2026 10:00", "04/13/2026 10:00"), "one order"),
        (timed(AT).replace(",u,", ",1.23E+17,"), "spreadsheet has rounded"),
        (timed(AT).replace(",u,", ",é,").encode("cp1252"), "--encoding"),
        ('{"type": "x", "user_id": "é", "timestamp": 1773500645}'.encode("cp1252"), "--encoding"),
        ("type,user_id,timestamp,position\n" + f"x,u,{AT},0\n" * 10, "--position-base"),
        (f"user_id,timestamp,search_id,query,doc_id\nu,{AT},s,tv,d\n", "click_in_row"),
        (f"event,user_id,timestamp,search_id,doc_id\nview,u,{AT},s,d\n", '"type": "event"'),
        ("id,arm,spend\n1,a,2\n2,b,3\n", "--variant arm"),
        (b"PK\x03\x04 and no more", "workbook"),
    ],
)
def test_doubt_names_its_cause(write, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(write(contents), "type")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(write, encoding):
    path = write(gzip.compress(timed(AT).replace(",u,", ",é,").encode(encoding)))
    assert read(path, "user_id", encoding=encoding) == ["é"]


def test_a_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "log.xlsx", {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, user in [("Good", 123456789012345), ("Rounded", 123456789012345678)]:
            sheet = book.add_worksheet(name)
            sheet.write("B2", "Export")
            sheet.write_row("B4", ["Type", "User ID", "Timestamp", "Value"])
            sheet.write_row("B5", ["x", "007", TIME.replace(tzinfo=None), 1.234])
            sheet.write_row("B6", ["x", user, date(2026, 3, 15)])
    assert read(path, "user_id timestamp value", sheet="good") == [
        ("007", TIME, 1.234),
        ("123456789012345", datetime(2026, 3, 15, tzinfo=UTC), None),
    ]
    assert next(read_events([path], mapping=Mapping(sheet="Good"))).indexes.tolist() == [5, 6]
    assert read(path, "value", sheet="Good", decimal=",") == [1.234, None]
    for sheet, cause in [(None, "Good, Rounded.*--sheet"), ("Rounded", "has rounded")]:
        with pytest.raises(InputError, match=cause):
            read(path, "type", sheet=sheet)


@pytest.mark.parametrize("form", ["lines", "wrapped", "parquet", "csv"])
def test_nested_paths_names_units_and_constants(write, form):
    context = {"q": "tv", "sid": "s", "hits": [{"id": "01"}, {"id": "02"}]}
    rows = [
        {"name": "Searched", "who": "007", "at": AT, "p": context},
        {"name": "ping", "who": None, "at": None, "p": None},
        {"name": "tap", "who": "007", "at": AT, "p": {"sid": "s", "doc": "02", "arm": "b", "rank": 1, "ms": 1500}},
    ]
    cells = [[r["name"], r["who"] or "", r["at"] or "", json.dumps(r["p"])] for r in rows]
    texts = {
        "wrapped": json.dumps({"events": rows}, indent=1),
        "csv": "name\twho\tat\tp\n" + "\n".join(map("\t".join, cells)),
    }
    path = write(texts.get(form, "\n".join(map(json.dumps, rows))))
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    columns = {"type": "name", "user_id": "who", "timestamp": "at", "search_id": "p.sid", "query": "p.q"}
    columns |= {"results": "p.hits.id", "doc_id": "p.doc", "position": "p.rank", "dwell_seconds": "p.ms"}
    columns["variant"] = "p.arm"
    events = {"searched": "search", "tap": "click", "ping": None}
    mapping = Mapping(columns=columns, events=events, constants={"experiment": "e"}, position_base=0, dwell_unit="ms")
    assert read(path, "type user_id results position dwell_seconds experiment", mapping) == [
        ("search", "007", ["01", "02"], None, None, None),
        ("click", "007", None, 2, 1.5, "e"),
    ]
    assert next(read_events([path], mapping=mapping)).skipped.total() == 1


def test_files_of_one_type_each(write):
    searches = write(f"user_id,timestamp,search_id,query\nu,{AT},s,tv\n", "a.csv")
    clicks = write(f"user_id,timestamp,search_id,doc_id\nu,{AT},s,d\n", "b.csv")
    orders = write(f"user_id,timestamp,doc_id,value\nu,{AT},d,5\n", "orders.csv")
    assert read([searches, clicks, orders], "type") == ["search", "click", "purchase"]


def test_the_suggestion_for_one_row_a_search(write):
    path = write(f"Visitor;Time;Search Term;Hits;SKU;Rank;Arm\nu;{AT};tv;01|02;01;0;a\nv;{AT};pc;[];;;b\n")
    rows = read(path, "type results doc_id position variant search_id", preview([path]).mapping)
    assert [row[:-1] for row in rows] == [
        ("search", ["01", "02"], None, None, "a"),
        ("click", None, "01", 1, None),
        ("search", [], None, None, "b"),
    ]
    assert rows[0][-1] == rows[1][-1] != rows[2][-1]


def test_a_click_with_no_search_id_goes_to_its_users_latest_search(write):
    clicks = write("user_id,timestamp,doc_id\nu,1773500615,d\nu,1773500630,d\n", "clicks.csv")
    searches = write("user_id,timestamp,query\nu,1773500620,b\nv,1773500612,c\nu,1773500610,a\n", "searches.csv")
    first, second, b, c, a = read([clicks, searches], "search_id", derive_search_ids=True)
    assert (first, second, len({a, b, c})) == (a, b, 3)


def test_the_suggested_unit_follows_the_columns_name(write):
    path = write(f"user_id,timestamp,search_id,doc_id,Dwell (ms)\nu,{AT},s,d,4500\n")
    assert read(path, "dwell_seconds", preview([path]).mapping) == [4.5]


def test_a_mistyped_column_is_named(write):
    with pytest.raises(InputError, match="position from rnak"):
        read(write(timed(AT)), "type", columns={"position": "rnak"})


def test_a_total_row_is_no_variant_and_nothing_is_no_zero(write):
    path = write('user,arm,spend\n1,a,"1,200.5"\n2,b,NULL\n,Total,1200.5\nTotal,,1200.5\n')
    assert read_table(path, text=["arm"], numbers=["spend"]).to_pydict() == {"arm": ["a", "b"], "spend": [1200.5, None]}


@pytest.mark.parametrize(("levels", "kept"), [(limits.NESTING, 1), (limits.NESTING + 1, 0)])
def test_nesting_limit(write, levels, kept):
    extra = "[" * (levels - 1) + "]" * (levels - 1)
    path = write(f'{{"type": "x", "user_id": "u", "timestamp": "{AT}", "extra": {extra}}}')
    assert len(next(read_events([path])).events) == kept


@pytest.mark.parametrize("start", [timed(AT), json.dumps({"type": "x", "user_id": "u", "timestamp": AT}) + "\n"])
def test_expansion_limit(write, start, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR_BYTES", 1000)
    monkeypatch.setattr(limits, "LINE_BYTES", 100_000)
    with pytest.raises(InputError, match="500 times"):
        read(write(gzip.compress(start.encode() + b"\n" * 1_000_000)), "type")


def test_two_spellings_of_a_variant_are_not_two_variants(write):
    path = write("arm,spend\ncontrol,1\nControl,2\nb,3\n")
    result = CliRunner().invoke(main, ["analyze", str(path), "--variant", "arm", "--metric", "spend"])
    assert "look like one" in result.stderr


def test_suggest_save_and_use(write):
    rows = [f"Searched,u{n},{AT},s{n},tv,{'ab'[n % 2]}" for n in range(40)]
    path = str(write("\n".join(["event,visitor,ts,qid,q,arm", *rows])))
    assert "tiebreak mappings suggest" in CliRunner().invoke(main, ["analyze", path]).stderr
    printed = CliRunner().invoke(main, ["mappings", "suggest", path, "--save", "ours"]).stdout
    assert (saved(), load("ours")) == (["ours"], Mapping.from_json(printed))
    assert CliRunner().invoke(main, ["analyze", path, "--mapping", "ours"]).exit_code == 0
    with pytest.raises(InputError, match="name"):
        save("../ours", Mapping())
