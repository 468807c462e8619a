"""From the evidence about queries to what is reported at this look."""

from msgspec.structs import replace

from analysis.queries.evidence import FEWEST_USERS, QueryEvidence, shown_per_side
from analysis.queries.result import MovedQuery, QueryGroup, QueryMoves
from analysis.segments import discoveries, segment_row


def query_moves(evidence: QueryEvidence | None, alpha: float) -> list[QueryMoves]:
    """The false discovery rate is held to `alpha` over all variants' queries, and again over all their groups."""
    if evidence is None:
        return []
    groups = [_groups(evidence, arm, alpha) for arm in range(1, len(evidence.candidates) + 1)]
    significant = discoveries([group.p_value for own in groups for group in own], alpha)
    return [
        _moves(evidence, variant, [replace(group, significant=next(significant)) for group in own], alpha)
        for variant, own in zip(evidence.candidates, groups, strict=True)
    ]


def _moves(evidence: QueryEvidence, variant: str, groups: list[QueryGroup], alpha: float) -> QueryMoves:
    tested, *sides = evidence.candidates[variant]
    gains, losses = ([move for move in side if move.adjusted_p_value < alpha] for side in sides)
    shown = shown_per_side(len(evidence.candidates))
    return QueryMoves(
        variant=variant,
        metric=evidence.metric.key,
        scope=evidence.scope,
        fewest_users=FEWEST_USERS,
        tested=tested,
        gained=len(gains),
        lost=len(losses),
        gains=_weightiest_first(gains[:shown]),
        losses=_weightiest_first(losses[:shown]),
        groups=groups,
    )


def _weightiest_first(moves: list[MovedQuery]) -> list[MovedQuery]:
    return sorted(moves, key=lambda move: -abs(move.delta) * move.searches)


def _groups(evidence: QueryEvidence, arm: int, alpha: float) -> list[QueryGroup]:
    found = []
    for name, (queries, share, moments) in evidence.groups.items():
        row = segment_row(name, moments[0], moments[arm], evidence.metric.unit == "rate", alpha)
        shared = {field: getattr(row, field) for field in QueryGroup.__struct_fields__ if hasattr(row, field)}
        found.append(QueryGroup(group=name, queries=queries, share=share, **shared))
    return found
