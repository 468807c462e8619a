import gzip

import pytest

from analysis.offline.judged.files import read_qrels, read_run
from ingest.errors import InputError

RUN = "007 Q0 NA 1 2.5 x\n007 Q0 1.0 2 1.5 x\nall Q0 d 1 -1e-3 x\n"
QRELS = "007 0 NA 2\n007 0 1.0 0\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def rows(table, last):
    return [(row["query"], row["doc_id"], row[last]) for row in table.to_pylist()]


@pytest.mark.parametrize(
    "content",
    [
        RUN,
        "\ufeff# a comment\r\n\r\n" + RUN.replace("\n", " \r\n").replace(" ", "\t "),
        RUN.replace("\n", "\r"),
        gzip.compress(RUN.encode(), mtime=0),
        "qid,docno,rank\n007,d1,20\n007,NA,10\nall,d,0\n",
        "My run\n\nScore;Doc ID;Query ID\n1,5;d1;007\n;;\n2,5;NA;007\n0,25;d;all\n",
    ],
)
def test_a_run_reads_alike_however_it_is_saved(saved, content):
    first, second, third = rows(read_run(saved(content)), "rank")
    assert (first, second[::2], third) == (("007", "NA", 1), ("007", 2), ("all", "d", 1))


def test_equal_scores_go_by_descending_id_as_in_trec_eval(saved):
    run = read_run(saved("1 Q0 10 1 5 x\n1 Q0 9 2 5 x\n1 Q0 a 3 6 x\n"))
    assert run["doc_id"].to_pylist() == ["a", "9", "10"]
    assert run["stated_rank"].to_pylist() == [3, 2, 1]


def test_a_judgment_given_twice_counts_once(saved):
    assert rows(read_qrels(saved(QRELS * 2)), "grade") == [("007", "NA", 2), ("007", "1.0", 0)]


def test_beir_qrels(saved):
    assert rows(read_qrels(saved("query-id\tcorpus-id\tscore\nred shoes\t01\t2\n")), "grade") == [
        ("red shoes", "01", 2)
    ]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_run, RUN + "007 Q0 NA 3 1 x\n", 'lines 1 and 4 both have document "NA" for query "007"'),
        (read_run, RUN + "\n1 Q0 d 1\n", "line 5, .* does not have the 6 fields"),
        (read_run, RUN + "1 Q0 d 1 nan x\n", 'line 4: the score "nan" is not a number'),
        (read_run, QRELS, "looks like qrels"),
        (read_run, "query,doc,grade\n1,a,1\n", "looks like qrels"),
        (read_run, "query,doc\n1,a\n", "no column named rank or score"),
        (read_run, "query,doc,rank\n1,,1\n", "line 2: the doc_id is missing"),
        (read_run, "query,doc,rank\n", "no rows"),
        (read_run, "# nothing\n", "no rows"),
        (read_run, RUN.encode() + b"1 Q0 \xe9 1 1 x\n", "not UTF-8"),
        (read_qrels, RUN, "looks like a run"),
        (read_qrels, "query,doc,rank,score\n1,a,1,3\n", "looks like a run"),
        (read_qrels, QRELS + "007 0 NA 1\n", "lines 1 and 3 .* different grades"),
        (read_qrels, "1 0 a 0.5\n", "line 1: the grade 0.5 is not a whole number"),
        (read_qrels, '{"1": {"a": 1}}', "cannot be JSON"),
    ],
)
def test_a_fault_is_named(saved, read, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))
