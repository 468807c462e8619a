from analysis.offline.clicks.log import build_shown, examination
from analysis.pipeline import searches_of
from assignment.plan import Thresholds
from tests.analysis.logs import as_files, click, search


def test_each_result_of_a_folded_search_is_listed_once(tmp_path):
    events = [
        search("u", 0, "typing", "sh", results=["x"]),
        search("u", 1, "first", "Shoes", results=["a", "b", "a"]),
        search("u", 10, "second", "shoes", results=["c"], page=2),
        click("u", 12, "second", "c"),
        click("u", 13, "second", "c"),
        search("u", 20, "reload", "shoes", results=["b", "a"]),
        click("u", 22, "reload", "b"),
        search("u", 30, "back", "shoes", results=["a", "b", "a"]),
        click("u", 32, "back", "a"),
        search("u", 9_000, "later", "shoes", results=["b", "a"]),
        search("v", 0, "first", "hats", results=["h", "c"]),
        search("v", 0, "first", "hats", results=["h", "c"]),
        click("v", 5, "first", "unlisted"),
        search("w", 0, "bare", "hats"),
        *(search("bot", 10 * n, f"s{n}", f"{n} q", results=["a"]) for n in range(150)),
        *(search(f"quiet{n}", 0, "s", "nothing", results=[]) for n in range(20)),
    ]
    with searches_of(as_files(events, tmp_path), Thresholds()) as engine:
        build_shown(engine)
        rows = engine.rows("SELECT query_text, doc_id, rank, clicked FROM shown ORDER BY query_text, head, rank")
        assert examination(engine) == [1, None, None, None]
    # Worked out. A page holds three results, so the second starts at rank 4. The click on b came at rank 1
    # of another order, so rank 2 is not credited with it.
    assert rows == [
        ("hats", "h", 1, False),
        ("hats", "c", 2, False),
        ("shoes", "a", 1, True),
        ("shoes", "b", 2, False),
        ("shoes", "c", 4, True),
        ("shoes", "b", 1, False),
        ("shoes", "a", 2, False),
    ]
