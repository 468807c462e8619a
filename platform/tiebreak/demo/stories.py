"""Each of the demo's experiments: what the analyst hoped for, what is really going on, and what came of it."""

from typing import Any

from msgspec import Struct

from assignment.metrics import DEFAULT_GUARDRAILS
from tiebreak.simulator.corpus import Ranker
from tiebreak.simulator.interleaved import RETURNING
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic


class Ending(Struct, frozen=True):
    """It stopped on the Saturday of a past week, and was decided at the next Monday's review."""

    # At least 2, so that the Monday has passed.
    weeks_ago: int
    choice: str
    takeaway: str
    variant: str = ""


class Story(Struct, frozen=True):
    hypothesis: str
    # Its start is ignored. Without an ending, its days run up to the demo's first start.
    scenario: Scenario
    # Any further fields of the experiment's definition.
    design: dict[str, Any] = {}
    ending: Ending | None = None
    is_draft: bool = False
    # With these it is an interleaving experiment, and they take the place of the scenario's arms.
    rankers: tuple[Ranker, ...] = ()
    follows: str = ""
    # Written as it starts.
    comment: str = ""

    @property
    def key(self) -> str:
        return self.scenario.experiment

    def definition(self) -> dict[str, Any]:
        return {
            "key": self.key,
            "hypothesis": f"Simulated data. {self.hypothesis}",
            **self._comparison(),
            **self.design,
        }

    def _comparison(self) -> dict[str, Any]:
        if self.rankers:
            return {"kind": "interleaving", "variants": [{"key": ranker.name, "weight": 1} for ranker in self.rankers]}
        return {
            "variants": [{"key": arm.name, "weight": arm.weight} for arm in self.scenario.arms],
            "trigger": {"kind": self.scenario.trigger_log} if self.scenario.trigger_log else None,
        }


def _week(key: str, arm: Arm, users: int, trigger_rate: float) -> Scenario:
    traffic = Traffic(trigger_rate=trigger_rate, history_days=0, distinct_queries=2_000)
    return Scenario(experiment=key, arms=(Arm("control"), arm), users=users, days=7, traffic=traffic)


INTERLEAVING = Story(
    "A learned reranker orders the top ten better than BM25, so people prefer the results that it picks.",
    Scenario(experiment="demo-reranker-interleaving", users=1_200, days=7, traffic=RETURNING),
    {"tags": ["ranking", "reranker"]},
    Ending(3, "ship", "People prefer the learned order. An A/B test will show what that is worth.", "learned"),
    rankers=(Ranker("bm25"), Ranker("learned", error=0.6)),
)
WIN = Story(
    "The learned reranker changes about one search in seventeen, and more of those end in a satisfied click.",
    Scenario(
        experiment="demo-learned-reranker",
        arms=(Arm("bm25"), Arm("learned", Effect(satisfaction=0.14, queries=(("laptop", 0.4), ("jacket", 0.4))))),
        users=12_000,
        days=7,
        traffic=Traffic(trigger_rate=0.06, history_days=7, distinct_queries=32, zero_results=0.02),
        trigger_log="rankings",
    ),
    {"tags": ["ranking", "reranker"], "planned_users": 11_000},
    follows=INTERLEAVING.key,
    comment="Most searches get the same top ten from both rankers, so all traffic will hide the effect. "
    "Switch between triggered and all traffic to compare.",
)
CLICKBAIT = Story(
    "Ranking by past clicks puts the products that people want on top.",
    _week("demo-click-boost", Arm("popular", Effect(clickbait=0.35)), 2_500, 0.6),
    {"tags": ["ranking"]},
    Ending(3, "do_not_ship", "Past clicks reward tempting titles: people click more, then come straight back."),
    comment="Clicks will rise almost by construction, so satisfied clicks decide.",
)
FLAT = Story(
    "Boosting recently added products puts fresher results on top, and more of them satisfy.",
    _week("demo-freshness-boost", Arm("boosted"), 6_000, 0.6),
    {"tags": ["ranking", "freshness"]},
    Ending(
        2, "do_not_ship", "Freshness alone made no difference that we could see. Try it only where stock turns fast."
    ),
)
BREACH = Story(
    "A cross-encoder reads the query and the product together, and finds better matches at little cost in speed.",
    _week("demo-cross-encoder", Arm("cross-encoder", Effect(satisfaction=0.02, latency_ms=140)), 2_000, 0.6),
    {
        "tags": ["reranker", "speed"],
        "guardrails": [*({"metric": key} for key in DEFAULT_GUARDRAILS), {"metric": "latency_p95", "margin": 50}],
    },
    comment="The model runs on every search, so latency is a guardrail here.",
)
MISMATCH = Story(
    "Correcting spelling before the search runs saves people from retyping their queries.",
    _week("demo-spelling-correction", Arm("corrected", Effect(satisfaction=0.03, lost_users=0.25)), 3_000, 0.2),
    {"tags": ["query understanding"]},
    comment="Corrected searches go through a redirect. Check that the exposure is still logged after it.",
)
UNDER_WAY = Story(
    "Blending in vector search finds products that keywords miss, so more searches end in a satisfied click.",
    _week("demo-hybrid-search", Arm("hybrid", Effect(satisfaction=0.01)), 3_000, 0.6),
    {"tags": ["retrieval"], "planned_users": 8_500},
    comment="Planned for three weeks. We decide at the end, unless the result is clear before.",
)
DRAFT = Story(
    "Expanding queries with synonyms surfaces better matches for rare wordings.",
    Scenario(experiment="demo-synonyms", arms=(Arm("control"), Arm("curated"), Arm("learned"))),
    {"tags": ["query understanding"], "mde": 0.01},
    is_draft=True,
)

# Oldest first.
STORIES = (INTERLEAVING, CLICKBAIT, FLAT, UNDER_WAY, MISMATCH, BREACH, WIN, DRAFT)
