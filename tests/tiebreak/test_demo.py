import os

import pyarrow.dataset as ds
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from analysis.models import Refresh
from analysis.tasks import refresh_experiment
from assignment import services
from assignment.models import Experiment
from assignment.serving.published import published
from ingest import store
from tiebreak import server
from tiebreak.cli import main
from tiebreak.demo.seed import seed
from tiebreak.demo.stories import STORIES

pytestmark = pytest.mark.django_db(transaction=True)

SMALL = [replace(story, scenario=replace(story.scenario, users=50)) for story in STORIES]


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path):
    settings.HOME = tmp_path


def result_of(key):
    experiment = Experiment.objects.get(key=key)
    refresh_experiment(experiment.pk)
    return Refresh.objects.get(experiment=experiment).latest.result()


def test_each_story_shows_what_it_was_written_to_show():
    seed()
    win, flat, broken = map(result_of, ["demo-hybrid-ranker", "demo-freshness-boost", "demo-spelling-correction"])
    (gain,), (nothing,) = ([row.ci for row in result.metrics if row.role == "primary"] for result in (win, flat))
    assert gain[0] > 0
    assert nothing[0] < 0 < nothing[1]
    assert (win.srm.passed, flat.srm.passed, broken.verdicts["corrected"].decision) == (True, True, "invalid")
    interleaved = result_of("demo-learned-reranker")
    assert [pair.preferred for pair in interleaved.interleaving] == ["learned"]
    assert interleaved.verdicts["learned"].decision != "invalid"
    assert win.data.rejected == win.data.open_sessions == 0
    assert [(e.key, e.status) for e in Experiment.objects.all()] == [(s.scenario.experiment, s.status) for s in STORIES]


def test_users_are_in_the_variant_that_the_server_would_give_them():
    seed(SMALL[:1])
    exposures = [e for e in ds.dataset(store.current().files).to_table().to_pylist() if e["type"] == "exposure"]
    given = [published.get().definitions.assign(e["experiment"], e["user_id"]).variant for e in exposures]
    assert [exposure["variant"] for exposure in exposures] == given
    assert set(given) == {"control", "hybrid"}


def test_an_interrupted_seeding_carries_on_and_stores_nothing_twice(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(services, "stop_experiment", interrupt)
        seed(SMALL)
    before = store.current()
    seed(SMALL)
    assert store.current() == before
    assert [experiment.status for experiment in Experiment.objects.all()] == [story.status for story in SMALL]


def test_a_deleted_draft_stays_deleted():
    seed(SMALL)
    services.delete_experiment(Experiment.objects.get(key="demo-synonyms"), None)
    seed(SMALL)
    assert not Experiment.objects.filter(key="demo-synonyms").exists()


def test_the_demo_is_served_apart_from_real_data(monkeypatch, tmp_path):
    served = []
    monkeypatch.setenv("TIEBREAK_HOME", str(tmp_path))
    monkeypatch.setattr(server, "serve", lambda host, port, prepare: served.append((os.environ["TIEBREAK_HOME"], port)))
    assert CliRunner().invoke(main, ["demo", "--port", "8123"]).exit_code == 0
    assert served == [(str(tmp_path / "demo"), 8123)]


def test_seeding_finishes_when_nothing_is_left_to_import(tmp_path):
    seed(SMALL[-1:])
    assert (tmp_path / "demo-seeded").exists()
    assert store.current() is None
