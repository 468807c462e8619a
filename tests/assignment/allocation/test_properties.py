"""Random sequences of edits, judged only by what the SDK then gives real user ids."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError

from assignment import running
from assignment.allocation import layers
from assignment.allocation import services as steering
from assignment.models import Experiment
from assignment.services import create_experiment, start_experiment, stop_experiment, update_experiment
from assignment.writes import Conflict
from tests.assignment.bodies import body, variants
from tiebreak_sdk import Definitions

USERS = {f"user-{number}": {"country": "DE" if number % 3 else "FR"} for number in range(300)}


def edit(rng, experiment):
    traffic, arm = experiment.design["traffic"], rng.choice(experiment.variant_keys)
    weights = [{"key": key, "weight": rng.randint(1, 9)} for key in experiment.split()]
    patch = lambda **changes: lambda: update_experiment(experiment, changes, None)  # noqa: E731
    edits = [
        (6, lambda: start_experiment(experiment, None)),
        (8, patch(traffic=min(100, traffic + rng.uniform(0, 20)))),
        (2, patch(traffic=traffic * rng.uniform(0.3, 1))),
        (2, patch(variants=weights)),
        (1, patch(targeting=rng.choice([None, {"country": "DE"}]))),
        (2, lambda: steering.drop_variant(experiment, arm, None)),
        (1, lambda: steering.pause(experiment, None)),
        (4, lambda: steering.resume(experiment, None)),
        (1, lambda: steering.set_override(experiment, rng.choice(list(USERS)), arm, None)),
        (3 if experiment.is_holdout else 0.3, lambda: stop_experiment(experiment, None)),
        (0.2, lambda: steering.roll_out(experiment, arm, None)),
    ]
    with suppress(Conflict, ValidationError):
        rng.choices([action for _, action in edits], [weight for weight, _ in edits])[0]()


@pytest.mark.django_db
@pytest.mark.parametrize("seed", range(5))
def test_no_edit_moves_a_user_within_a_phase_and_a_layer_shares_no_user(seed):
    rng = random.Random(seed)
    layers.create_layer({"key": "ranking"}, None)
    for number, layer in enumerate(["ranking", "ranking", "ranking", None, None]):
        definition = body(key=f"e{number}", layer=layer, traffic=rng.uniform(10, 40), variants=variants(3, 1, 2, 1))
        create_experiment(definition, None, f"{seed}-{number}")
    for key in ("h0", "h1"):
        create_experiment(body(key=key, kind="holdout", variants=variants(1, 4)), None, f"{seed}-{key}")
    had, compared = {}, 0
    for _ in range(100):
        edit(rng, rng.choice(list(Experiment.objects.order_by("key"))))
        definitions, in_layer = Definitions(running.document()), Counter()
        for experiment in Experiment.objects.filter(kind="ab", status="running"):
            course = experiment.course
            earlier = had.setdefault((experiment.key, course.phase), {})
            for user in USERS.keys() - course.excluded_users if not course.is_paused else ():
                variant = definitions.assign(experiment.key, user, USERS[user]).variant
                if user in earlier:
                    assert variant == (None if earlier[user] in course.dropped else earlier[user])
                    compared += 1
                elif variant:
                    earlier[user] = variant
                in_layer[user] += bool(variant and experiment.layer_id)
        assert max(in_layer.values(), default=0) <= 1
    assert compared > 1000
