import subprocess
import sys

import pytest
from click.testing import CliRunner

from accounts.keys import find_key
from tiebreak.cli import COMMANDS, main


def run(*args):
    return CliRunner().invoke(main, args, catch_exceptions=False)


def test_help_imports_nothing_heavy():
    code = "import sys, tiebreak.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert set(COMMANDS) <= words
    assert not words & {"django", "numpy", "pyarrow", "celery"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_loads(name):
    assert f"{name} [OPTIONS]" in run(name, "--help").stdout


def test_create_list_and_revoke_a_key(db):
    secret = run("keys", "create", "[web]", "--role", "server").stdout.removesuffix("\n")
    assert find_key(secret).name == "[web]"
    listing = run("keys", "list").stdout
    assert "[web]" in listing
    assert secret not in listing
    run("keys", "revoke", "[web]")
    assert find_key(secret) is None


def test_an_ambiguous_name_revokes_nothing(db):
    secrets = [run("keys", "create", "web", "--role", "server").stdout.strip() for _ in range(2)]
    assert "Several keys" in run("keys", "revoke", "web").stderr
    assert all(map(find_key, secrets))


def test_a_new_user_gets_a_working_link(client, db):
    link = run("users", "add", "maria").stdout.strip()
    assert client.get(link, follow=True).context["user"].role == "analyst"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["keys", "create", "", "--role", "server"], "name: This field cannot be blank"),
        (["keys", "revoke", "nothing"], "No active key"),
        (["users", "add", "two words"], "valid username"),
        (["users", "link", "nobody"], "no user named nobody"),
    ],
)
def test_bad_input_is_one_message(db, args, message):
    result = run(*args)
    assert result.exit_code == 1
    assert message in result.stderr
