from datetime import timedelta

import pytest
from django.core import checks
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from accounts.models import AuditEntry
from analysis import jobs
from analysis.alerts.tasks import send_alerts
from analysis.models import Refresh
from analysis.models.alerts import Alert, Delivery
from analysis.refresh import save_snapshot
from analysis.result import Check, Verdict
from analysis.review import weeks
from assignment.allocation.services import resume
from assignment.models import Experiment
from assignment.services import create_experiment, start_experiment
from ingest import inbox
from tests import receivers
from tests.analysis import results
from tests.analysis.live_experiment import ago, refreshed, send, started

pytestmark = pytest.mark.django_db
VARIANTS = [{"key": "control", "weight": 1}, {"key": "treatment", "weight": 1}]


@pytest.fixture
def hook(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with receivers.webhook() as server:
        settings.WEBHOOK_URL = server.url
        yield server


@pytest.fixture
def mailbox(settings):
    with receivers.mail_server() as box:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", box.port, False
        settings.DEFAULT_FROM_EMAIL, settings.ALERT_EMAILS = "tiebreak@example.com", ["team@example.com"]
        yield box


@pytest.fixture
def later(monkeypatch):
    def move(**span):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(**span))

    return move


def live(**changes):
    return start_experiment(create_experiment({"key": "ranker", "variants": VARIANTS, **changes}, None), None)


def finds(experiment, decision, reason="Because.", **changes):
    job, _ = Refresh.objects.get_or_create(experiment=experiment)
    jobs.ask(job)
    result = replace(results.result(**changes), verdicts={"treatment": Verdict(decision, reason)})
    save_snapshot(job, experiment.analysis_plan(), result, timezone.now(), None)


def titles(hook):
    send_alerts()
    return [message["text"].split("\n")[0].replace("\u200b", "") for message in hook.messages]


@pytest.mark.parametrize(
    ("decision", "changes", "title"),
    [
        ("stop", {}, "Harm in ranker"),
        ("ship", {}, "ranker is ready to decide"),
        ("no_gain", {}, "ranker is ready to decide"),
        ("invalid", {"health": [Check("sample_ratio", False, "Uneven.")]}, "Sample-ratio mismatch in ranker"),
    ],
)
def test_each_finding_is_sent_once_on_each_channel(hook, mailbox, settings, decision, changes, title):
    settings.PUBLIC_URL, experiment = "https://tiebreak.example.com", live()
    for each in ("keep_running", decision, "keep_running", decision):
        finds(experiment, each, **changes)
        send_alerts()
    assert titles(hook) == [title]
    assert [message["Subject"] for message in mailbox.messages] == [f"[Tiebreak] {title}"]
    assert "https://tiebreak.example.com/experiments/ranker/" in mailbox.messages[0].get_content()
    assert Experiment.objects.get().state == "running"


def test_a_real_refresh_reports_a_mismatch(hook):
    experiment = started()
    send([*range(0, 600, 2), 1, 3])
    refreshed(experiment)
    assert titles(hook) == ["Sample-ratio mismatch in ranker"]


def test_an_alert_and_its_pause_go_with_their_transaction(hook):
    experiment = live(pause_on_harm=True)
    with transaction.atomic():
        finds(experiment, "stop")
        transaction.set_rollback(True)
    assert (titles(hook), Experiment.objects.get().state) == ([], "running")


def test_harm_pauses_once(hook):
    finds(live(pause_on_harm=True), "stop")
    assert Experiment.objects.get().state == "paused"
    assert AuditEntry.objects.get(action="experiment.pause").actor == "system"
    finds(resume(Experiment.objects.get(), None), "stop")
    assert Experiment.objects.get().state == "running"
    assert titles(hook) == ["Harm in ranker, which is now paused"]


@pytest.mark.parametrize(
    "dates", [{"started_at": ago(days=9), "stopped_at": ago(hours=1)}, {"started_at": ago(days=90)}]
)
def test_history_is_no_news(hook, later, dates):
    experiment = create_experiment({"key": "old", "variants": VARIANTS, **dates}, None)
    finds(experiment, "stop")
    later(hours=2)
    finds(experiment, "stop")
    assert titles(hook) == []


@pytest.mark.parametrize(
    ("status", "hangs", "told"), [(500, 0, "HTTP 500"), (302, 0, "HTTP 302"), (200, 0.3, "in time")]
)
def test_a_failure_is_retried_on_its_channel_alone(
    hook, mailbox, settings, later, signed_in, caplog, status, hangs, told
):
    admin, hook.status, hook.hangs = signed_in("admin"), status, hangs
    settings.WEBHOOK_TIMEOUT = 0.1 if hangs else 10
    admin.post("/alerts/test/")
    send_alerts()
    assert len(titles(hook)) == 1
    page = admin.get("/alerts/").text
    assert told in page
    assert told in caplog.text
    assert "very-secret" not in page + caplog.text
    hook.status, hook.hangs, settings.WEBHOOK_TIMEOUT = 200, 0, 10
    for _ in range(2):
        later(minutes=5)
        assert titles(hook) == ["Test alert"] * 2
    assert len(mailbox.messages) == 1


def test_a_delivery_is_given_up_after_a_day(mailbox, later):
    mailbox.reply = "451 Try later"
    finds(live(), "ship")
    send_alerts()
    later(hours=25)
    send_alerts()
    assert list(Delivery.objects.values_list("due_at", "error")) == [(None, "The mail server answered 451.")]


def test_users_text_stays_text(hook, mailbox):
    finds(live(), "stop", "<!channel> @here [a](https://example.com) www.example.com fell 1.5 pts")
    Alert.objects.update(title="Harm\r\nBcc: other@example.com")
    send_alerts()
    text = hook.messages[0]["text"].rpartition("\n")[0]
    assert not [live for live in ("<", "@here", "](", "://", "example.com") if live in text]
    assert "1.5 pts" in text
    assert mailbox.messages[0]["Subject"] == "[Tiebreak] Harm Bcc: other@example.com"


def test_one_alert_an_outage_with_no_refresh(hook, later):
    started(), started("other")
    for outages in (1, 2):
        send()
        inbox.drain()
        later(hours=23)
        assert len(titles(hook)) == outages - 1
        for _ in range(2):
            later(hours=2)
            assert titles(hook) == ["Events have stopped arriving"] * outages


def test_one_experiment_goes_quiet(hook, later):
    started(), started("other")
    send()
    inbox.drain()
    later(hours=25)
    send(range(50, 60), key="other")
    inbox.drain()
    assert titles(hook) == titles(hook) == ["Data has stopped for ranker"]


def test_only_the_latest_week_has_a_digest(hook, later):
    finds(live(), "keep_running")
    later(days=7)
    weeks.freeze(timezone.now())
    later(days=21)
    assert len(weeks.freeze(timezone.now())) == 3
    assert [title.partition(":")[0] for title in titles(hook)] == ["Weekly review"] * 2
    assert "• ranker" in hook.messages[1]["text"]


def test_a_wrong_webhook_is_named_but_not_repeated(settings):
    settings.WEBHOOK_URL = "hooks.example.com/very-secret"
    (problem,) = checks.run_checks()
    assert "TIEBREAK_WEBHOOK_URL" in problem.msg
    assert "very-secret" not in problem.msg
