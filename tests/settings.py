"""The product's settings, with its state in a folder of its own."""

import atexit
import os
import shutil
import tempfile

os.environ["TIEBREAK_HOME"] = tempfile.mkdtemp(prefix="tiebreak-test-")
atexit.register(shutil.rmtree, os.environ["TIEBREAK_HOME"], ignore_errors=True)

from tiebreak.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BROKER_URL = "memory://"
LIVE_RELOAD_SECONDS = 0
