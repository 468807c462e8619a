import time
from concurrent.futures import ThreadPoolExecutor

from ingest.grouping import Grouped


def test_each_caller_gets_its_own_result_or_its_groups_error():
    groups = []

    def work(items):
        groups.append(items)
        time.sleep(0.002)
        if 50 in items:
            raise OSError
        return [-item for item in items]

    together = Grouped(work, limit=10)
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(together, item, 3) for item in range(100)]
    (failed,) = (group for group in groups if 50 in group)
    assert sorted(item for group in groups for item in group) == list(range(100))
    assert max(map(len, groups)) == 3
    assert [call.exception() is not None or call.result() for call in calls] == [n in failed or -n for n in range(100)]
