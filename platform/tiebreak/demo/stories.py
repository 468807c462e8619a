"""Each of the demo's experiments: what the analyst hoped for, and what is really going on."""

from typing import Any

from msgspec import Struct

from assignment.models import Status
from tiebreak.simulator.corpus import Ranker
from tiebreak.simulator.interleaved import RETURNING
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic


class Story(Struct, frozen=True):
    hypothesis: str
    # Its start is ignored: in the demo it ends now.
    scenario: Scenario
    status: Status = Status.RUNNING
    # Any further fields of the experiment's definition.
    design: dict[str, Any] = {}
    # With these it is an interleaving experiment, and they take the place of the scenario's arms.
    rankers: tuple[Ranker, ...] = ()

    def definition(self) -> dict[str, Any]:
        return {
            "key": self.scenario.experiment,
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


CONTROL = Arm("control")

STORIES = (
    Story(
        "Blending in vector search finds products that keywords miss, so more searches end in a satisfied click.",
        Scenario(
            experiment="demo-hybrid-ranker",
            arms=(CONTROL, Arm("hybrid", Effect(satisfaction=0.08, latency_ms=12))),
            users=7_000,
            traffic=Traffic(trigger_rate=0.7),
        ),
    ),
    Story(
        "A learned reranker orders the top ten better than BM25, so people prefer the results that it picks.",
        Scenario(experiment="demo-learned-reranker", users=1_200, traffic=RETURNING),
        rankers=(Ranker("bm25"), Ranker("learned", error=0.6)),
    ),
    Story(
        "Boosting recently added products puts fresher results on top, and more of them satisfy.",
        Scenario(experiment="demo-freshness-boost", arms=(CONTROL, Arm("boosted")), users=4_000),
        Status.STOPPED,
    ),
    Story(
        "Correcting spelling before the search runs saves people from retyping their queries.",
        Scenario(
            experiment="demo-spelling-correction",
            arms=(CONTROL, Arm("corrected", Effect(satisfaction=0.03, lost_users=0.25))),
            users=2_500,
            days=7,
        ),
    ),
    Story(
        "Expanding queries with synonyms surfaces better matches for rare wordings.",
        Scenario(experiment="demo-synonyms", arms=(CONTROL, Arm("curated"), Arm("learned"))),
        Status.DRAFT,
        {"mde": 0.01},
    ),
)
