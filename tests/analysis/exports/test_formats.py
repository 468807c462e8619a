import csv

import pyarrow as pa
import pyarrow.parquet as pq

from analysis.exports.formats import write

# The openings in OWASP's "CSV Injection".
FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t1", "\r1", "\n=1", " =1", "＝1", "'=1+1"]
HARMLESS = ["-12", "-0.5", "007", "a=b", "'tis", 'a,"b"\n=c', "東京"]
TABLE = pa.table({"=id": FORMULAS + HARMLESS, "value": [-1 / 3e9] * len(FORMULAS + HARMLESS)})


def test_in_csv_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write(TABLE.to_reader(max_chunksize=4), tmp_path / "out", "csv")
    with (tmp_path / "out").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=id", "value"]
    assert [text for text, _ in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
    assert {float(number) for _, number in rows} == {-1 / 3e9}


def test_parquet_is_exact(tmp_path):
    write(TABLE.to_reader(max_chunksize=4), tmp_path / "out", "parquet")
    assert pq.read_table(tmp_path / "out") == TABLE
