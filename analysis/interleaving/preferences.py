"""Two rankers' preference: the per-user test that decides, and the counts by impression that describe it."""

import math
from collections.abc import Iterator

from msgspec.structs import replace
from scipy.special import bdtr, ndtr

from analysis.comparisons import ENOUGH_USERS, ENOUGH_WITH_EVENT
from analysis.interleaving.evidence import Duel, QueryTally
from analysis.interleaving.result import Interval, Preference, PreferencePoint, QueryWins
from analysis.queries.result import QUERIES_SHOWN
from analysis.stats.estimates import ROUNDING, Effect, Unavailable, ratio
from analysis.stats.moments import Moments
from analysis.stats.multiplicity import false_discovery
from analysis.stats.sequential import BEST_SIZE, ONE_LOOK, always_valid, widened


def credit_effect(moments: Moments, plain: bool = False) -> Effect | Unavailable:
    """The test that users' mean credit is zero, scaled to a share of all the credit.

    The plain test is Student's. Otherwise the variance is taken about zero, where a few users who happen to agree
    cannot shrink it.
    """
    if not count(moments, "credited"):
        return Unavailable("no result that tells the rankers apart has earned credit")
    if moments.count < 2:
        return Unavailable("there is only one user, and one person's searches are not independent")
    mean, size = moments.mean("credit"), moments.mean("total")
    spread = max(moments.joint("credit", "credit"), 0)
    about_zero = spread * (1 - 1 / moments.count) + mean * mean
    if about_zero <= ROUNDING * size * size:
        return Unavailable("every user gave both rankers the same credit")
    variance = spread if plain and spread > ROUNDING * about_zero else about_zero
    return Effect(mean / size, math.sqrt(variance / moments.count) / size, moments.count - 1)


def flip_p(total: float, squares: float) -> float:
    """The p-value of a sum of users' differences, each as likely to have either sign, given their squares' sum."""
    return float(2 * ndtr(-abs(total) / math.sqrt(squares))) if squares else 1.0


def sign_test(wins: int, losses: int) -> float | None:
    """Exact and two-sided."""
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else None


def count(moments: Moments, name: str) -> int:
    return round(moments.total(name))


def enough(moments: Moments) -> bool:
    return moments.count >= ENOUGH_USERS and count(moments, "credited") >= ENOUGH_WITH_EVENT


def describe(duel: Duel, critical: float, plain: bool, by_wins: bool) -> Preference:
    """Without `by_wins` the method is biased once reduced to wins and losses, so nothing is inferred from them."""
    moments = duel.moments
    wins_a, wins_b, clicked = (count(moments, name) for name in ("wins_a", "wins_b", "clicked"))
    found = Preference(
        a=duel.a,
        b=duel.b,
        impressions=count(moments, "impressions"),
        wins_a=wins_a,
        wins_b=wins_b,
        ties=clicked - wins_a - wins_b,
        # Chapelle, Joachims, Radlinski and Yue (2012): (wins + ties / 2) / clicked - 1 / 2.
        delta_ab=(wins_a - wins_b) / (2 * clicked) if clicked and by_wins else None,
        sign_test_p=sign_test(wins_a, wins_b) if by_wins else None,
        effective_impressions=_effective_impressions(moments),
        credit=_share(moments),
        ci=None,
        p_value=None,
        preferred=None,
        trend=list(_trend(duel, plain)),
        queries=_queries(duel.queries, float(2 * ndtr(-critical))),
    )
    effect = credit_effect(moments, plain)
    if isinstance(effect, Unavailable):
        return replace(found, unavailable=effect.reason)
    return replace(
        found, std_error=effect.std_error, ci=_interval(effect, critical), p_value=widened(effect, critical).p_value
    )


def flipped(pair: Preference) -> Preference:
    """The same preference, from b's side."""

    def minus(number: float | None) -> float | None:
        return None if number is None else 0 - number

    def mirrored(ci: Interval | None) -> Interval | None:
        return (-ci[1], -ci[0]) if ci else None

    return replace(
        pair,
        a=pair.b,
        b=pair.a,
        wins_a=pair.wins_b,
        wins_b=pair.wins_a,
        delta_ab=minus(pair.delta_ab),
        credit=minus(pair.credit),
        ci=mirrored(pair.ci),
        trend=[PreferencePoint(point.day, 0 - point.credit, mirrored(point.ci)) for point in pair.trend],
        queries=[replace(query, wins_a=query.wins_b, wins_b=query.wins_a) for query in pair.queries],
    )


def _share(moments: Moments) -> float | None:
    return moments.mean("credit") / moments.mean("total") if count(moments, "credited") else None


def _interval(effect: Effect, critical: float) -> Interval:
    low, high = widened(effect, critical).interval()
    return max(low, -1.0), min(high, 1.0)


def _effective_impressions(moments: Moments) -> int | None:
    """Kish's effective sample size: the impressions over the design effect of their wins and losses."""
    lead = ratio(moments, "lead", "impressions")
    if not (lead and lead.variance):
        return None
    impressions = count(moments, "impressions")
    spread = (moments.total("wins_a") + moments.total("wins_b")) / impressions - lead.value**2
    return min(round(spread / lead.variance), impressions)


def _trend(duel: Duel, plain: bool) -> Iterator[PreferencePoint]:
    """The bands hold for all the days at once."""
    for day, moments in duel.daily.items():
        if (share := _share(moments)) is not None:
            size = moments.total("impressions") / duel.moments.total("impressions")
            effect, critical = credit_effect(moments, plain), ONE_LOOK if plain else always_valid(BEST_SIZE * size)
            yield PreferencePoint(day, share, _interval(effect, critical) if isinstance(effect, Effect) else None)


def _queries(tallies: list[QueryTally], alpha: float) -> list[QueryWins]:
    """Each ranker's clearest wins, the clearest first. Wins and credit must agree on whose they are."""
    p_values = [flip_p(tally.credit, tally.squares) for tally in tallies]
    shown: dict[bool, int] = {True: 0, False: 0}
    found = []
    for _, adjusted, tally in sorted(zip(p_values, false_discovery(p_values), tallies, strict=True)):
        if (tally.wins_a - tally.wins_b) * tally.credit > 0 and shown[tally.credit > 0] < QUERIES_SHOWN:
            shown[tally.credit > 0] += 1
            found.append(QueryWins(tally.query, tally.users, tally.wins_a, tally.wins_b, adjusted < alpha))
    return found
