"""Safe with no settings. docs/commands.md and docs/team.md list the environment variables."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.http.request import split_domain_port
from django.utils.csp import CSP

from studio.project import environment, home

PACKAGE = Path(__file__).resolve().parents[1]
STUDIO_HOME = home.data_folder()


def _assets(name: str) -> Path:
    """A wheel carries templates and static files inside the package; a checkout, beside it."""
    packaged = PACKAGE / f"_{name}"
    return packaged if packaged.is_dir() else PACKAGE.parent / name


DEBUG = False
SECRET_KEY = environment.text("STUDIO_SECRET_KEY") or home.secret(STUDIO_HOME / "secret.key", 48)
# Apart from SECRET_KEY, so that either can change without the other.
STUDIO_ENCRYPTION_KEYS = environment.words("STUDIO_ENCRYPTION_KEYS")
STUDIO_ENCRYPTION_KEY_FILE = STUDIO_HOME / "encryption.key"
if not STUDIO_ENCRYPTION_KEYS:
    home.secret(STUDIO_ENCRYPTION_KEY_FILE, 32)
# Any owner can connect these, though they are private: each is a host, or a host and a port.
STUDIO_PRIVATE_HOSTS = environment.hosts("STUDIO_PRIVATE_HOSTS")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += environment.words("STUDIO_ALLOWED_HOSTS")

STUDIO_URL = ""
if _site := environment.site():
    STUDIO_URL = f"{_site.scheme}://{_site.netloc.lower()}"
    ALLOWED_HOSTS.append(split_domain_port(_site.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [STUDIO_URL]
_HTTPS = STUDIO_URL.startswith("https:")
# The one address whose word is taken for who a visitor is, and whether they came by TLS.
STUDIO_PROXY = environment.text("STUDIO_PROXY", "127.0.0.1" if _HTTPS else "")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _HTTPS
# Browsers' preload lists ask for a year, so this commits no domain to them.
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if _HTTPS else 0
SECURE_REDIRECT_EXEMPT = [r"^health/$"]
globals().update(environment.mail(), **environment.single_sign_on())
SILENCED_SYSTEM_CHECKS = ["mail.W001"]  # Mail is optional, and studio.mail checks for a mailer.

DATABASES: dict[str, Any]
if _url := os.environ.get("STUDIO_DATABASE_URL"):
    DATABASES = {"default": environment.database(_url)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home.private_file(STUDIO_HOME / "studio.sqlite3"),
        }
    }
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=FULL;PRAGMA cache_size=-8000;"
        "PRAGMA secure_delete=ON",  # so that what is purged is gone from the file too
    }
DATABASES["default"]["CONN_MAX_AGE"] = 600

STUDIO_BROKER_URL = os.environ.get("STUDIO_BROKER_URL") or (
    f"sqla+sqlite:///{home.private_file(STUDIO_HOME / 'broker.sqlite3')}"
)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "studio",
    "verification",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
]
if environment.text("STUDIO_OIDC_ISSUER"):
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
MIDDLEWARE = [
    "studio.project.middleware.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studio.project.middleware.page_headers",
    "studio.project.idempotency.IdempotencyMiddleware",
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}
ROOT_URLCONF = "studio.project.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets("templates")],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "studio.templatetags.pages",
            ],
        },
    }
]

AUTH_USER_MODEL = "studio.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_ADAPTER = "studio.project.signing_in.Adapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_ENABLED = ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
# Wide enough for a team that signs in from one office.
ACCOUNT_RATE_LIMITS = {"login": "120/m/ip", "shared_address": "5/5m/key"}
SOCIALACCOUNT_ADAPTER = "studio.project.sso.Adapter"
PASSWORD_RESET_TIMEOUT = 24 * 3600
# In the database, so that rate limits hold across processes and restarts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "studio_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "account_login"
# Cookies ignore ports, so the usual names would collide with other sites on this machine.
SESSION_COOKIE_NAME = "studio_session"
CSRF_COOKIE_NAME = "studio_csrf"
# The editor posts about a dozen inputs for each of up to 200 fields.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20

STATIC_URL = "/static/"
# Swagger UI comes with ninja, which as an installed app every command would have to import.
_NINJA = Path(getattr(find_spec("ninja"), "origin", "")).parent
STATICFILES_DIRS = [_assets("static"), _NINJA / "static"]
STORAGES = {"staticfiles": {"BACKEND": "studio.project.assets.Assets"}}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

USE_I18N = False
TIME_ZONE = "UTC"

_JSON_LOG = environment.text("STUDIO_LOG") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": f"studio.project.logs.{'Json' if _JSON_LOG else 'Plain'}"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "studio.requests": {"level": "INFO" if _JSON_LOG else "WARNING"},
        "waitress.queue": {"level": "ERROR"},
    },
}
