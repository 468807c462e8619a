"""Threads with their own connections start and ramp experiments in one layer at once. Prints who holds what."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import django
from django.conf import settings
from django.core.management import call_command

RACERS = 6


def race():
    from assignment import services
    from assignment.allocation import layers
    from assignment.writes import Conflict
    from tests.assignment.bodies import body

    layer = layers.create_layer({"key": "ranking"}, None)
    drafts = [services.create_experiment(body(key=f"e{n}", layer="ranking", traffic=10), None) for n in range(RACERS)]
    barrier, look = Barrier(RACERS), layers.free_buckets

    def look_and_linger(layer):
        # Without a lock, every racer would now have seen the same free buckets.
        free = look(layer)
        time.sleep(0.03)
        return free

    def start_and_ramp(draft):
        barrier.wait(30)
        services.start_experiment(draft, None)
        barrier.wait(30)
        try:
            services.update_experiment(draft, {"traffic": 25}, None)
        except Conflict as conflict:
            assert "has room for 20%" in str(conflict)  # Its own 10%, and the 10% left.

    layers.free_buckets = look_and_linger
    with ThreadPoolExecutor(RACERS) as pool:
        list(pool.map(start_and_ramp, drafts))
    return [holder.layer_ranges for holder in layer.holders()]


if __name__ == "__main__":
    if database := json.loads(sys.argv[1]):
        settings.DATABASES["default"] = database
    django.setup()
    call_command("migrate", "assignment", verbosity=0)
    call_command("migrate", "accounts", verbosity=0)
    print(json.dumps(race()))
