import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from accounts.keys import create_key
from accounts.users import first_admin, sign_in_path
from tiebreak.logs import RedactingFormatter
from tiebreak.secret import read_or_create


def test_racing_starts_agree_on_one_private_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        (key,) = set(pool.map(read_or_create, [tmp_path / "key"] * 8))
    assert len(key) >= 50
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600]
    assert read_or_create(tmp_path / "other") != key


def test_logs_hide_keys_and_links_even_in_a_traceback(db):
    error = ValueError(f"/events?key={create_key('k', 'browser')}")
    record = logging.makeLogRecord({"msg": sign_in_path(first_admin()), "exc_info": (ValueError, error, None)})
    assert RedactingFormatter().format(record) == "/sign-in/[hidden]/\nValueError: /events?key=[hidden]"


def test_a_failed_request_is_logged_to_stderr_without_its_key():
    code = """
from tiebreak import boot
boot.ready()
from unittest.mock import patch
from django.test import Client
with patch("accounts.auth.find_key", side_effect=RuntimeError("no luck with tb_" + "a" * 48)):
    client = Client(raise_request_exception=False, headers={"Host": "localhost", "Authorization": "Bearer x"})
    reply = client.post("/api/v1/assign")
print(reply.status_code, reply.json()["error"])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("500 The request failed.")
    assert done.stderr.count("RuntimeError: no luck with [hidden]") == 1


def test_logs_hide_even_a_mistyped_key_in_growthbooks_address():
    record = logging.makeLogRecord({"msg": "Internal Server Error: /api/features/TB_0123abc"})
    assert RedactingFormatter().format(record) == "Internal Server Error: /api/features/[hidden]"
