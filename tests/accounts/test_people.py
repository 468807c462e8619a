import re

import pytest
from celery import current_app
from django.test import Client

from accounts.models import AuditEntry, User
from accounts.users import create_user, password_path, sign_in_path
from assignment.services import create_experiment, update_experiment
from tests.accounts.test_sign_in import NEW_PASSWORD, PASSWORD, is_signed_in

pytestmark = pytest.mark.django_db
MARIA = {"username": "maria", "email": "maria@example.com", "role": "analyst"}


@pytest.fixture
def admin(signed_in):
    return signed_in("admin")


@pytest.fixture
def mail(settings, mailoutbox, monkeypatch):
    settings.EMAIL_HOST, settings.PUBLIC_URL = "127.0.0.1", "https://tiebreak.example.com"
    monkeypatch.setitem(current_app.conf, "CELERY_TASK_ALWAYS_EAGER", True)
    return mailoutbox


def link_in(text):
    return re.search(r"/sign-in/\d+/[\w-]+/password/", text)[0]


def test_an_invitation_survives_a_preview_and_works_once(admin, client):
    link = link_in(admin.post("/people/", MARIA).text)
    assert Client().get(link).status_code == 200
    client.post(link, NEW_PASSWORD)
    assert is_signed_in(client)
    assert User.objects.get(username="maria").check_password(PASSWORD)
    assert Client().get(link).status_code == 403
    assert list(AuditEntry.objects.values_list("actor", "action")) == [
        ("admin", "user.create"),
        ("maria", "user.set_password"),
    ]


def test_an_invitation_is_mailed_and_shown(admin, mail):
    assert link_in(admin.post("/people/", MARIA).text)
    assert mail[0].to == ["maria@example.com"]
    assert Client().get(link_in(mail[0].body)).status_code == 200


@pytest.mark.parametrize(
    ("other", "told"),
    [({"email": ""}, "already exists"), ({"username": "m", "email": "MARIA@example.com"}, "Someone else has")],
)
def test_names_and_addresses_are_unique(admin, other, told):
    create_user(**MARIA)
    assert told in admin.post("/people/", MARIA | other).text
    assert User.objects.count() == 2


def test_deactivation_ends_sessions_and_links_for_good(admin, client):
    maria = create_user(**MARIA)
    client.force_login(maria)
    links = [sign_in_path(maria), password_path(maria)]
    admin.post(f"/people/{maria.pk}/deactivate/")
    new = link_in(admin.post(f"/people/{maria.pk}/reactivate/").text)
    assert not is_signed_in(client)
    assert [Client().get(link).status_code for link in [*links, new]] == [403, 403, 200]


def test_the_last_admin_stays(admin):
    page = f"/people/{User.objects.get().pk}/"
    assert "last admin" in admin.post(f"{page}deactivate/", follow=True).text
    assert "last admin" in admin.post(page, {"role": "viewer", "seen": "admin:"}).text
    assert User.objects.filter(role="admin", is_active=True).exists()
    create_user("other", "admin")
    assert admin.post(page, {"role": "viewer", "seen": "admin:"})["Location"] == "/"


def test_a_stale_form_overwrites_nothing(admin):
    page = f"/people/{create_user('maria', 'viewer').pk}/"
    admin.post(page, {"role": "analyst", "seen": "viewer:"})
    assert "Someone else has just changed" in admin.post(page, {"role": "admin", "seen": "viewer:"}).text
    assert User.objects.get(username="maria").role == "analyst"


def test_administration_is_for_admins(analyst_client):
    paths = ["people/", "people/1/", "people/1/link/", "people/1/deactivate/", "audit/", "alerts/", "alerts/test/"]
    assert {analyst_client.post(f"/{path}").status_code for path in paths} == {403}


def test_a_reset_tells_nothing_ignores_the_host_and_is_limited(client, mail, settings):
    settings.ALLOWED_HOSTS = ["*"]
    create_user(**MARIA)
    replies = [
        client.post("/sign-in/reset/", {"email": email}, headers={"Host": "other.example"}).text
        for email in ("Maria@example.com", "nobody@example.com", "maria@example.com")
    ]
    assert len({re.sub(r'"X-CSRFToken": "\w+"', "", reply) for reply in replies}) == 1
    (message,) = mail
    assert f"https://tiebreak.example.com{link_in(message.body)}" in message.body


def test_a_reset_without_mail_says_what_to_do(client):
    assert "sends no e-mail" in client.get("/sign-in/reset/").text


def test_the_trail_shows_what_changed_and_filters(admin):
    variants = [{"key": "a", "weight": 1}, {"key": "b", "weight": 1}]
    draft = create_experiment({"key": "ranker", "hypothesis": "Old", "variants": variants}, None)
    AuditEntry.objects.bulk_create(
        AuditEntry(actor="maria", action="comment.create", target="ranker", snapshot={"text": "Hi"}) for _ in range(60)
    )
    update_experiment(draft, {"hypothesis": "<b>New</b>"}, None)
    reply = admin.get("/audit/", {"kind": "experiment", "subject": "RANK"})
    assert [row.compared for row in reply.context["rows"]] == [True, False]
    assert reply.context["rows"][0].changes == [("hypothesis", "Old", "<b>New</b>")]
    assert "<b>New" not in reply.text
    assert len(admin.get("/audit/", {"actor": "maria", "page": 2}).context["rows"]) == 10
    assert "Enter a valid date" in admin.get("/audit/", {"since": "soon"}).text


@pytest.mark.parametrize("path", ["/", "/api/v1/docs", "/sign-in/", "/nothing"])
def test_every_page_forbids_inline_scripts(admin, path):
    policy = dict(part.split(" ", 1) for part in admin.get(path)["Content-Security-Policy"].split("; "))
    assert policy.get("script-src", policy["default-src"]) == "'self'"
