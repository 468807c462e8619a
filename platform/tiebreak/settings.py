"""Settings. The defaults need no service and no configuration."""

import hashlib
import os
from importlib.resources import files
from urllib.parse import urlsplit

from ingest import limits
from tiebreak import paths, secret

HOME = paths.home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = False
SECRET_KEY = secret.read_or_create(HOME / "secret-key")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *os.environ.get("TIEBREAK_ALLOWED_HOSTS", "").replace(",", " ").split(),
]
# The address that people reach this installation by, for links in mail and alerts.
PUBLIC_URL = os.environ.get("TIEBREAK_URL", "").strip().rstrip("/").lower()
if _public_host := urlsplit(PUBLIC_URL).hostname:
    ALLOWED_HOSTS.append(_public_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
ROOT_URLCONF = "tiebreak.urls"
TIME_ZONE = "UTC"
# Where the review's weeks begin and end.
TEAM_TIME_ZONE = os.environ.get("TIEBREAK_TIME_ZONE") or "UTC"
USE_TZ = True
USE_I18N = False

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "ninja",
    "accounts",
    "ingest",
    "assignment",
    "analysis",
    "tiebreak",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "tiebreak.demo.waiting.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.permissions.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        # Plotly writes its style sheets into the page, and Pico's icons are data addresses.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": paths.TEMPLATE_DIRS,
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "tiebreak.context.command",
            ]
        },
    }
]
# What to type to run this installation's commands. `tiebreak serve` works it out for its children.
COMMAND = os.environ.get("TIEBREAK_COMMAND", "tiebreak")
FORM_RENDERER = "tiebreak.forms.Renderer"

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "tiebreak.sqlite3",
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once when another process wrote first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
LIVE_RELOAD_SECONDS = 0.5  # 0 turns the background thread off.
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60  # The life of a sign-in link.

# Browsers share cookies between ports, so a demo and a real server on one host need different names.
_INSTALLATION = hashlib.sha256(f"cookies:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"tiebreak_session_{_INSTALLATION}"
CSRF_COOKIE_NAME = f"tiebreak_csrf_{_INSTALLATION}"
CSRF_FAILURE_VIEW = "tiebreak.views.stale_form"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
MESSAGE_TAGS = {25: "good", 30: "warn", 40: "bad"}

STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True

EVENT_STORE = str(HOME / "events")
SCRATCH_DIR = HOME / "scratch"
EXPORT_DIR = HOME / "exports"

SMTP_PORTS = {"starttls": "587", "tls": "465", "none": "25"}
SMTP_SECURITY = os.environ.get("TIEBREAK_SMTP_SECURITY", "").lower() or "starttls"
EMAIL_HOST = os.environ.get("TIEBREAK_SMTP_HOST", "")
EMAIL_PORT = os.environ.get("TIEBREAK_SMTP_PORT") or SMTP_PORTS.get(SMTP_SECURITY, "")
EMAIL_HOST_USER = os.environ.get("TIEBREAK_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("TIEBREAK_SMTP_PASSWORD", "")
EMAIL_USE_TLS, EMAIL_USE_SSL = SMTP_SECURITY == "starttls", SMTP_SECURITY == "tls"
EMAIL_TIMEOUT = WEBHOOK_TIMEOUT = 10.0
DEFAULT_FROM_EMAIL = os.environ.get("TIEBREAK_EMAIL_FROM", "")
ALERT_EMAILS = os.environ.get("TIEBREAK_ALERT_EMAILS", "").replace(",", " ").replace(";", " ").split()
WEBHOOK_URL = os.environ.get("TIEBREAK_WEBHOOK_URL", "").strip()

BROKER_FILE = HOME / "broker.sqlite3"
CELERY_BROKER_URL = "sqlite://"  # tiebreak.broker, on BROKER_FILE
CELERY_TASK_DEFAULT_QUEUE = "analysis"
# Messages have a worker of their own, so that a slow receiver holds up nothing else.
CELERY_TASK_ROUTES = {
    "ingest.*": {"queue": "ingest"},
    "accounts.*": {"queue": "messages"},
    "analysis.alerts.*": {"queue": "messages"},
}
CELERY_IMPORTS = ["analysis.alerts.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "tiebreak.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {
    "drain the inbox": {"task": "ingest.tasks.drain_inbox", "schedule": 2.0},
    "tidy the store": {"task": "ingest.tasks.tidy_store", "schedule": 61.0},
    "find due analyses": {"task": "analysis.tasks.sweep", "schedule": 5.0},
}
WORKER_QUEUES = ["ingest", "analysis"]
if EMAIL_HOST or WEBHOOK_URL:
    WORKER_QUEUES.append("messages")
    CELERY_BEAT_SCHEDULE["send alerts"] = {"task": "analysis.alerts.tasks.send_alerts", "schedule": 5.0}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacted": {
            "class": "tiebreak.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
            "datefmt": "%Y-%m-%dT%H:%M:%SZ",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A 4xx reply already tells its caller what is wrong.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
