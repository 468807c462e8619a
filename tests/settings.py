"""The product's settings, with its state in a folder of its own."""

import atexit
import os
import shutil
import tempfile

os.environ["TIEBREAK_HOME"] = tempfile.mkdtemp(prefix="tiebreak-test-")
atexit.register(shutil.rmtree, os.environ["TIEBREAK_HOME"], ignore_errors=True)
for _name in ("URL", "SMTP_HOST", "ALERT_EMAILS", "WEBHOOK_URL"):  # No test may reach a developer's real receivers.
    os.environ.pop(f"TIEBREAK_{_name}", None)

from tiebreak.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = "memory://"
LIVE_RELOAD_SECONDS = 0
