"""Replays the ASOS Digital Experiments Dataset look by look: `python -m tests.analysis.asos FILE.csv`."""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

from msgspec.structs import replace

from analysis.evidence import Observed
from assignment.metrics import BUILT_IN
from tests.analysis.evidence import PRIMARY, arm, evidence_of, judged, plan_of

PLAN = plan_of(metrics=(replace(BUILT_IN[PRIMARY], unit="number"),), guardrails=(), whole_weeks=False)


def read(path):
    series = defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            series[row["experiment_id"], row["variant_id"], row["metric_id"]].append(row)
    return [sorted(rows, key=lambda row: float(row["time_since_start"])) for rows in series.values()]


def evidence(row):
    arms = [
        arm(
            int(float(row[f"count_{side}"])),
            float(row[f"mean_{side}"] or "nan"),
            float(row[f"variance_{side}"] or "nan"),
        )
        for side in "ct"
    ]
    return evidence_of({PRIMARY: Observed(arms, [each.count for each in arms])}, float(row["time_since_start"]))


def count_significant(series):
    found = Counter()
    for rows in series:
        looks = [evidence(row) for row in rows]
        plans = {
            "plain": replace(PLAN, plain=True),
            "always valid": PLAN,
            "group sequential": replace(PLAN, planned_users=sum(looks[-1].users)),
        }
        for name, plan in plans.items():
            result, significant = None, []
            for look in looks:
                result = judged(look, plan, result)
                significant.append(result.metrics[0].significant)
            found[name, "last look"] += significant[-1]
            found[name, "any look"] += any(significant)
    return found


if __name__ == "__main__":
    for (name, when), count in count_significant(read(Path(sys.argv[1]))).items():
        print(f"{name}, {when}: {count}")
