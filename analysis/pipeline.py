"""From events to a result: searches, the users who count, per-user sums, moments, statistics."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pyarrow as pa
from msgspec import structs

from analysis import breakdowns, census
from analysis.cohort import select_exposed
from analysis.engine import Engine, connect
from analysis.evidence import Evidence
from analysis.gather import Sums
from analysis.interleaving.gather import gather_credit
from analysis.interleaving.judge import judge as judge_credit
from analysis.judge import judge
from analysis.monitoring import is_frozen, was_backfilled, was_undone
from analysis.queries.gather import gather_queries
from analysis.result import Monitoring, Result, Scope
from analysis.scopes import choose_scope, scope_of
from analysis.searches import DAY, Progress, attach_events, build_search_facts
from analysis.sums import USER_SUMS, subsets_of
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Plan, Thresholds

SEARCHES_SHARE = 0.6


def _unreported(fraction: float, step: str) -> None:
    pass


@contextmanager
def searches_of(
    files: Sequence[str], thresholds: Thresholds, scratch: Path | None = None, on_progress: Progress | None = None
) -> Iterator[Engine]:
    """An engine with the search facts of these files of validated events."""
    with connect(scratch) as engine:
        attach_events(engine, files)
        build_search_facts(engine, thresholds, on_progress or _unreported)
        yield engine


class SharedSearches(ExitStack):
    """Keeps the latest search facts until it is closed, for the next analysis of the same files and thresholds."""

    _kept: tuple[Sequence[str], Thresholds, Engine] | None = None

    @contextmanager
    def of(
        self, files: Sequence[str], thresholds: Thresholds, scratch: Path | None, on_progress: Progress
    ) -> Iterator[Engine]:
        kept, self._kept = self._kept, None
        if kept is None or kept[:2] != (files, thresholds):
            self.close()
            kept = files, thresholds, self.enter_context(searches_of(files, thresholds, scratch, on_progress))
        yield kept[2]
        # Not after a failure, which may have left the engine unusable.
        self._kept = kept


def analyse_events(
    files: Sequence[str],
    plan: Plan,
    *,
    cutoff: datetime | None = None,
    previous: Result | None = None,
    rejected: int = 0,
    scratch: Path | None = None,
    on_progress: Progress | None = None,
    shared: SharedSearches | None = None,
) -> Result:
    """`cutoff` is the time of a live refresh, and `previous` the refresh before it. A file has neither."""

    def look(plan: Plan, previous: Result | None) -> tuple[Evidence, Result]:
        if plan.interleaving:
            credit = gather_credit(files, plan, cutoff, rejected, scratch, on_progress or _unreported)
            return credit, judge_credit(credit, plan, previous)
        last = previous.monitoring if previous else None
        evidence = gather_evidence(files, plan, cutoff, last, rejected, scratch, on_progress, shared)
        return evidence, judge(evidence, plan, previous)

    evidence, result = look(plan, previous)
    if not previous:
        return result
    last = previous.monitoring
    if was_undone(evidence, last):
        # The plan may not have its users after all.
        return look(plan, None)[1]
    if is_frozen(evidence, plan, last) and was_backfilled(evidence, last):
        # As if stopped at the plan's end: the late events count, and what came after the end still does not.
        _, result = look(structs.replace(plan, stopped_at=last.ended_at), previous)
        return structs.replace(result, monitoring=structs.replace(result.monitoring, reworked=True))
    return result


def gather_evidence(
    files: Sequence[str],
    plan: Plan,
    cutoff: datetime | None = None,
    last: Monitoring | None = None,
    rejected: int = 0,
    scratch: Path | None = None,
    on_progress: Progress | None = None,
    shared: SharedSearches | None = None,
) -> Evidence:
    report = on_progress or _unreported
    searches = shared.of if shared else searches_of
    with searches(files, plan.thresholds, scratch, lambda done, step: report(SEARCHES_SHARE * done, step)) as engine:
        report(SEARCHES_SHARE, "Summing per user")
        select_exposed(engine, plan, cutoff)
        sums = Sums(engine, plan)
        evidence = _gather(sums, cutoff, rejected)
        scope = choose_scope(evidence, plan, last).scope
        # While a trigger holds, all traffic decides nothing, and is not worth its covariates.
        observed = {each: sums.observed(each, adjusted=each != "all" or scope == "all") for each in subsets_of(plan)}
        evidence = replace(evidence, observed=observed)
        report(0.85, "Comparing days and segments")
        return _with_breakdowns(evidence, sums, scope)


def user_sums(files: Sequence[str], plan: Plan, cutoff: datetime | None = None) -> pa.Table:
    """One row for each user who counts: `user_id`, `variant` and the sums that the built-in metrics are made of."""
    with searches_of(files, plan.thresholds) as engine:
        select_exposed(engine, plan, cutoff)
        frame = Sums(engine, plan).frame(BUILT_IN[DEFAULT_PRIMARY], "all")
        return engine.table(f"""
            SELECT user_id, variant, {", ".join(USER_SUMS)}
            FROM ({frame.sums(USER_SUMS)})
            JOIN arms USING (arm)
            JOIN (SELECT DISTINCT user_id, usr FROM keyed_events) USING (usr)
            ORDER BY user_id
        """)


def _gather(sums: Sums, cutoff: datetime | None, rejected: int) -> Evidence:
    """All that choosing the scope needs."""
    engine, arms = sums.engine, len(sums.plan.split)
    triggered = sums.plan.trigger is not None and not sums.plan.plain
    steps = {step: census.users_where(engine, test, arms) for step, test in census.CLEANING_STEPS.items()}
    counted = list(census.CLEANING_STEPS.values())[-1]
    days = census.users_by(engine, f"CAST(floor(start_ts / {DAY}) AS INTEGER)", "users", arms)
    first_exposure, last_event = census.time_span(engine)
    return Evidence(
        users=list(steps.values())[-1],
        triggered_users=census.users_where(engine, f"{counted} AND trigger_ts IS NOT NULL", arms)
        if triggered
        else None,
        split=census.expected_users(engine, sums.plan) if sums.plan.ramps else None,
        observed={},
        data=census.data_counts(engine, rejected),
        cutoff=cutoff,
        first_exposure=first_exposure,
        last_event=last_event,
        volumes=census.volumes(engine, sums.plan, cutoff),
        diagnostics=census.diagnostics(sums, triggered),
        users_by_day={breakdowns.day_of(day): users for day, users in days.items()},
        users_by_step=steps,
    )


def _with_breakdowns(evidence: Evidence, sums: Sums, scope: Scope) -> Evidence:
    """Only the scope that decides is broken down, with `user` for an analyst's metric that has no narrower one."""
    scopes = {scope, scope_of(evidence, sums.plan.primary_metric, scope)}
    segments = breakdowns.find_segments(sums.engine, sums.plan.experiment)
    sizes = census.users_by(sums.engine, "segment", "user_segments", len(sums.plan.split))
    return replace(
        evidence,
        queries=gather_queries(sums.engine, sums.plan, scope),
        users_by_segment={segments[number]: users for number, users in sizes.items()},
        daily={scope: breakdowns.by_day(sums, scope) for scope in scopes},
        segments={scope: breakdowns.by_segment(sums, scope, segments) for scope in scopes},
        aged={scope: breakdowns.by_age(sums, scope) for scope in scopes},
        ageing={scope: breakdowns.early_and_late(sums, scope) for scope in scopes},
        positions=breakdowns.by_position(sums, scope),
    )
