"""What has happened to an experiment since last week's review."""

from analysis.presentation.numbers import counted
from analysis.review.headline import Delta, Headline, Outcome
from analysis.review.shapes import Entry

STEPS = {("draft", "running"): "Started", ("paused", "running"): "Resumed", ("rolled_out", "stopped"): "Rolled back"}
# A change is worth a mention when it is this share of last week's interval.
NOTABLE = 0.05


def since_last_week(entry: Entry, before: Entry | None, is_new: bool) -> list[str]:
    if before is None:
        return ["Newly added"] if is_new else []
    changes = []
    if entry.state != before.state:
        changes.append(STEPS.get((before.state, entry.state)) or entry.state.replace("_", " ").capitalize())
    if entry.decision and entry.decision != before.decision:
        changes.append("New decision" if before.decision else "Decided")
    if entry.headline:
        changes += _results(entry.headline, before.headline) if before.headline else ["First results"]
    if entry.problems:
        changes.append("Still needs fixing" if before.problems else "New problem")
    return changes or ["No change"]


def _results(now: Headline, before: Headline) -> list[str]:
    if now.phase != before.phase:
        return [f"Phase {now.phase} began, so the results start afresh"]
    earlier, changes = {outcome.variant: outcome for outcome in before.outcomes}, []
    for outcome in now.outcomes:
        if was := earlier.get(outcome.variant):
            prefix = f"{outcome.variant}: " if len(now.outcomes) > 1 else ""
            changes += [prefix + change for change in _outcome(outcome, was, now.triggered == before.triggered)]
    gained = now.users - before.users
    return changes + ([counted(abs(gained), f"{'more' if gained > 0 else 'fewer'} user{{s}}")] if gained else [])


def _outcome(now: Outcome, was: Outcome, same_scope: bool) -> list[str]:
    changes = [f"Verdict was “{was.status.words}”"] if now.verdict != was.verdict else []
    for delta, earlier in zip(now.deltas[:1], was.deltas, strict=False):
        if same_scope and delta.metric == earlier.metric and _moved(delta, earlier):
            changes.append(f"{delta.label} moved from {earlier.text}")
    return changes


def _moved(now: Delta, was: Delta) -> bool:
    """A number gains digits as its interval narrows, so "+17" and "+17.2" are no move."""
    if now.delta is None or was.delta is None or now.text == was.text:
        return False
    return not was.ci or abs(now.delta - was.delta) > (was.ci[1] - was.ci[0]) * NOTABLE
