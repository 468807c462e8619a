"""Single choices: four estimates of a new policy's mean reward."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from analysis.offline.replay import findings
from analysis.offline.replay.choice_log import Columns, read_choices
from analysis.offline.report import Fact, Report, Table
from analysis.presentation.numbers import MISSING, count, counted, share
from analysis.result import Check
from analysis.stats.counterfactual import Choices, Codes, Linear, effective_size
from analysis.stats.estimates import Effect, Unavailable
from assignment.metrics import Metric, Unit
from ingest.mapping import Mapping

TARGET = "target"
ESTIMATORS = {
    "replay": ("Replay", "The mean reward of the rows where the new policy makes the logged choice."),
    "ips": ("IPS", "The mean of each reward times the new policy's probability over the logged one."),
    "snips": ("Self-normalised IPS", "IPS divided by the mean weight, which makes it steadier."),
    "dr": ("Doubly robust", "A model's prediction for the new policy, corrected by its weighted errors."),
}
# The mean weight may miss 1 by this much, for probabilities rounded to two digits, or by this many standard errors.
ROUNDED, LUCK = 0.02, 3
LISTED_ACTIONS = 10


def choices(path: Path, columns: Columns, mapping: Mapping | None = None) -> Report:
    return judge_choices(read_choices(path, columns, mapping or Mapping()), columns, f"Replay of {path.name}")


def judge_choices(table: pa.Table, columns: Columns, title: str) -> Report:
    user = _encoded(table[columns.user])[1] if columns.user else np.arange(len(table))
    weight = table[columns.target].to_numpy() / table[columns.propensity].to_numpy()
    log = Choices(user, table[columns.reward].to_numpy(), weight)
    logged, estimates = log.mean(log.reward), _estimates(log, table, columns)
    values = {findings.LOGGED: logged} | {key: each for key, each in estimates.items() if isinstance(each, Linear)}
    primary = "dr" if columns.predicted else "snips"
    mean_weight, rows_worth, users_worth = (
        log.mean(weight),
        effective_size(weight),
        effective_size(log.per_user(weight)),
    )
    # Judged blind to which rows were rewarded, so that passing says nothing about the direction of the change.
    usual = np.median(log.reward)
    rewards = rows_worth * float(np.mean(log.reward != usual))
    things = f"rewards other than {usual:g}" if usual else "rewards"
    checks = [_support(mean_weight), findings.size_check(users_worth, rewards, things)]
    unit: Unit = "rate" if np.isin(log.reward, (0, 1)).all() else "number"
    metrics = {key: Metric(key, *words, "higher", unit, "reward", "rows") for key, words in ESTIMATORS.items()}
    rows = {
        key: findings.compare(key, TARGET, "primary" if key == primary else "secondary", logged, estimate, checks)
        for key, estimate in estimates.items()
    }
    return Report(
        kind="replay",
        title=title,
        control=findings.LOGGED,
        verdicts={TARGET: findings.verdict(rows[primary], metrics[primary], checks)},
        metrics=list(rows.values()),
        definitions=metrics,
        health=checks,
        facts=_facts(log, mean_weight, rows_worth, bool(columns.user)),
        tables=[findings.values_table(values, metrics, primary), _actions(log, table[columns.action])],
        extra={
            "rows": len(table),
            "users": len(logged.errors),
            "effective_sample_size": rows_worth,
            "effective_users": users_worth,
            "mean_weight": mean_weight.value,
            "largest_weight": float(weight.max()),
            "values": findings.exact(values),
        },
    )


def _encoded(column: pa.ChunkedArray) -> tuple[pa.Array, Codes]:
    encoded = column.combine_chunks().dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _estimates(log: Choices, table: pa.Table, columns: Columns) -> dict[str, Linear | Unavailable]:
    if not log.weight.any():
        return dict.fromkeys(ESTIMATORS, Unavailable("the new policy never makes a choice that was logged"))
    robust: Linear | Unavailable = Unavailable("it needs a model's predicted rewards, for both policies")
    if columns.predicted:
        robust = log.doubly_robust(table[columns.predicted].to_numpy(), table[columns.target_predicted].to_numpy())
    return {"replay": _replay(log, table, columns), "ips": log.ips(), "snips": log.snips(), "dr": robust}


def _replay(log: Choices, table: pa.Table, columns: Columns) -> Linear | Unavailable:
    logged = table[columns.propensity].to_numpy()
    if not np.allclose(logged, logged[0], rtol=1e-3, atol=0):
        return Unavailable("it needs uniformly random logging, and the logged probabilities differ")
    if not np.isin(table[columns.target].to_numpy(), (0, 1)).all():
        return Unavailable("it needs a deterministic new policy, whose probabilities are all 0 or 1")
    return log.replay()


def _support(mean_weight: Linear) -> Check:
    """The mean weight estimates the share of the new policy's choices that the logging policy could have made."""
    effect = mean_weight.effect()
    passed = abs(mean_weight.value - 1) <= max(ROUNDED, LUCK * effect.std_error if isinstance(effect, Effect) else 0)
    cause = (
        "the new policy makes choices that the log seldom or never tried, or the probabilities are wrong"
        if mean_weight.value < 1
        else "the probabilities are wrong, or rows are missing from the log"
    )
    ending = "which agrees with the 1 of a log with full support" if passed else f"and should be 1: {cause}"
    return Check("support", passed, f"The mean weight is {mean_weight.value:,.3f}, {ending}.")


def _facts(log: Choices, mean_weight: Linear, rows_worth: float, by_user: bool) -> list[Fact]:
    ci = findings.interval(mean_weight)
    return [
        Fact(
            "Log",
            counted(len(log.user), "row{s}")
            + (f" of {counted(len(mean_weight.errors), 'user{s}')}" if by_user else ""),
            "" if by_user else "Each row counts as a user. If users come back, name their column.",
        ),
        Fact(
            "Effective sample size",
            f"{count(rows_worth)} ({share(rows_worth / len(log.user))} of the rows)",
            f"The rows of equal weight that would be as precise. The largest weight is {log.weight.max():,.1f}.",
        ),
        Fact(
            "Mean weight",
            f"{mean_weight.value:,.3f}" + (f" ({ci[0]:,.3f} to {ci[1]:,.3f})" if ci else ""),
            "It should be 1. Less means that the new policy makes choices which the log never tried.",
        ),
    ]


def _actions(log: Choices, column: pa.ChunkedArray) -> Table:
    names, action = _encoded(column)
    logged, target = np.bincount(action), np.bincount(action, log.weight)
    rows = [
        [
            names[at].as_py(),
            count(logged[at]),
            share(logged[at] / len(action)),
            share(target[at] / target.sum()) if target.any() else MISSING,
        ]
        for at in np.argsort(-target, kind="stable")[:LISTED_ACTIONS]
    ]
    note = f"The {len(rows)} with the most weight, of {count(len(names))}." if len(names) > len(rows) else ""
    return Table("Actions", ["Action", "Rows", "Share of the log", "Share of the weight"], rows, note)
