import pytest
from django.test import Client

from accounts.models import User
from accounts.users import first_admin, sign_in_path

pytestmark = pytest.mark.django_db
PASSWORD = "plum-harbour-41"
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def is_signed_in(client):
    return client.get("/password/").status_code == 200


def test_the_first_admin_is_made_once_and_has_no_password():
    assert first_admin() == first_admin() == User.objects.get(role="admin")
    assert not first_admin().has_usable_password()


def test_each_link_works_once():
    for _ in range(3):
        link, client = sign_in_path(first_admin()), Client()
        assert "Set a password" in client.get(link, follow=True).text
        assert is_signed_in(client)
        assert Client().get(link).status_code == 403


def test_a_link_expires(client, settings):
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert client.get(sign_in_path(first_admin())).status_code == 403


def test_a_link_is_for_one_user(client):
    admin, viewer = first_admin(), User.objects.create_user("viewer")
    assert client.get(sign_in_path(viewer).replace(f"/{viewer.pk}/", f"/{admin.pk}/")).status_code == 403


def test_set_a_password_then_sign_out_and_in(client):
    client.get(sign_in_path(first_admin()))
    client.post("/password/", NEW_PASSWORD)
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert "correct username and password" in client.post("/sign-in/", {"username": "admin", "password": "x"}).text
    assert not is_signed_in(client)
    client.post("/sign-in/", {"username": "admin", "password": PASSWORD})
    assert is_signed_in(client)


def test_a_change_needs_the_old_password_or_a_link(client):
    user = User.objects.create_user("maria", password="forgotten")
    client.force_login(user)
    assert client.post("/password/", NEW_PASSWORD).context["form"].has_error("old_password")
    client.get(sign_in_path(User.objects.get()))
    client.post("/password/", NEW_PASSWORD)
    assert User.objects.get().check_password(PASSWORD)


def test_htmx_is_sent_to_sign_in_as_a_whole_page(client):
    reply = client.get("/keys/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/experiments/a/"})
    assert reply["HX-Redirect"] == "/sign-in/?next=/experiments/a/"
