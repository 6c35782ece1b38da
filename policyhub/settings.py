"""Django's settings, from the environment. docs/production.md lists the variables.

Importing this module writes nothing; `policyhub.home.prepare` makes the folder and the secret.
"""

import secrets
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext

from agentclient import __version__
from policyhub import environment as env
from policyhub import home, logs
from policyhub.accounts.roles import ROLES

django_stubs_ext.monkeypatch()

POLICYHUB_HOME = home.location()
# Empty on a loopback install; `policyhub.ui.links.public_url` fills the gap.
PUBLIC_URL = env.public_url()
LOCAL_URL = "http://127.0.0.1:8000"  # `policyhub serve` puts its real address here
REDIS_URL = env.url("REDIS_URL", ("redis", "rediss"), "redis://cache.example.com:6379/0")
DEBUG = env.flag("DEBUG")
if DEBUG and PUBLIC_URL.startswith("https:"):
    raise env.invalid("DEBUG", "off on a server that others can reach, since it shows secrets")

_secret = env.secret("SECRET_KEY", home.secret)
# "setting", "home", or empty. Then `operations.host` makes a secret, or refuses to go on.
SECRET_KEY_FROM = "setting" if env.text("SECRET_KEY") else "home" if _secret else ""
SECRET_KEY = _secret or secrets.token_urlsafe(48)
# For the signing keys alone. In Django's SECRET_KEY_FALLBACKS it would revive ended sessions, since
# the hash that Django checks them against lacks the person's generation.
OLD_SECRET_KEY = env.secret("OLD_SECRET_KEY", may_be_empty=True)

APPS = [
    "ui",
    "accounts",
    "signing",
    "fleet",
    "policies",
    "groups",
    "inventory",
    "telemetry",
    "reports",
    "tools",
    "questions",
    "devices",
    "editor",
    "kits",
    "exports",
    "operations",
    "deviceapi",
]
INSTALLED_APPS = [
    *(f"policyhub.{app}" for app in APPS),
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]
MIDDLEWARE = [
    "policyhub.operations.middleware.probes",
    "policyhub.operations.middleware.request_log",
    "django.middleware.security.SecurityMiddleware",
    "policyhub.deviceapi.middleware.device_routes",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "policyhub.accounts.sign_in.RequireSecondFactor",
    "policyhub.ui.error_responses.RefusalMiddleware",
]
ROOT_URLCONF = "policyhub.urls"
WSGI_APPLICATION = "policyhub.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "policyhub.accounts.permissions.template_context",
            ],
            "builtins": ["policyhub.ui.templatetags.ui"],
        },
    }
]
FORM_RENDERER = "policyhub.ui.forms.Renderer"
CSRF_FAILURE_VIEW = "policyhub.ui.error_responses.csrf_failure"
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

DATABASES = {"default": env.database(POLICYHUB_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 2, "socket_timeout": 5},
    }
    if REDIS_URL
    else {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}

# Served straight from the installed packages, so that no install needs collectstatic.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

# A 2 MB policy set grows when it is form-encoded, and an upload of events may hold 10 MB.
DATA_UPLOAD_MAX_MEMORY_SIZE = 12 * 1024 * 1024

# The fleet

CHECK_IN_SECONDS = env.number("CHECK_IN_SECONDS", 60, most=3600)
DEVICE_RATE = env.number("DEVICE_RATE", 5000)  # requests a second, for each process
# A process records so many adoptions a second as they come, and leaves the rest to a job.
ADOPTIONS_AT_ONCE = 2
RETENTION_DAYS = env.number("RETENTION_DAYS", 90, most=3650)
HISTORY_DAYS = env.number("HISTORY_DAYS", 730, most=3650)

# Background jobs

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_ALWAYS_EAGER = not REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"  # keeps no file
CELERY_BEAT_SCHEDULE: dict[str, Any] = {}  # filled by `jobs.periodic`

# The network

_public = urlsplit(PUBLIC_URL)
_tls = _public.scheme == "https"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.items("ALLOWED_HOSTS")]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
TRUSTED_PROXIES = env.number("TRUSTED_PROXIES", int(_tls), least=0, most=10)
# Longer than Caddy's two minutes. A proxy that sends into a closing connection answers 502.
IDLE_CONNECTION_SECONDS = 130
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _tls else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _tls
SECURE_SSL_HOST = _public.netloc or None
SECURE_REDIRECT_EXEMPT = [r"^metrics$"]
SECURE_HSTS_SECONDS = 365 * 86_400 if _tls else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _tls
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Mail

_email = env.email()
EMAIL_ENABLED = bool(_email)
EMAIL_HOST = _email.get("EMAIL_HOST", "")
EMAIL_PORT = _email.get("EMAIL_PORT") or 25
EMAIL_HOST_USER = _email.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _email.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_USE_TLS = _email.get("EMAIL_USE_TLS", False)
EMAIL_USE_SSL = _email.get("EMAIL_USE_SSL", False)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", f"policyhub@{_public.hostname or 'localhost'}")

# Sign-in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 12 * 3600
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_ADAPTER = "policyhub.accounts.sign_in.AccountAdapter"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ALLAUTH_TRUSTED_PROXY_COUNT = TRUSTED_PROXIES
MFA_FORMS = {"activate_totp": "policyhub.accounts.sign_in.ActivateTotpForm"}
MFA_TOTP_ISSUER = "policyhub"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True
REQUIRE_TOTP = env.flag("REQUIRE_TOTP")
SOCIALACCOUNT_ADAPTER = "policyhub.accounts.single_sign_on.SingleSignOnAdapter"
# A form could not redirect to the provider under `form-action 'self'`.
SOCIALACCOUNT_LOGIN_ON_GET = True
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": env.oidc_providers()}}
OIDC_GROUPS_CLAIM = env.text("OIDC_GROUPS_CLAIM", "groups")
OIDC_ROLES = env.role_mapping("OIDC_ROLES", ROLES)

# Logs

LOGGING = logs.configuration(
    env.choice("LOG_FORMAT", ("json", "text"), "json" if REDIS_URL else "text"),
    env.choice(
        "LOG_LEVEL", ("debug", "info", "warning", "error"), "info" if REDIS_URL else "warning"
    ),
    secrets=[
        SECRET_KEY,
        OLD_SECRET_KEY,
        DATABASES["default"].get("PASSWORD", ""),
        urlsplit(REDIS_URL).password or "",
        EMAIL_HOST_PASSWORD,
        env.text("OIDC_CLIENT_SECRET"),
    ],
)

# The REST API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "policyhub.accounts.authentication.BearerToken",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["policyhub.accounts.permissions.Undeclared"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "policyhub.ui.rest.BoundedJson",
        "rest_framework.parsers.MultiPartParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "policyhub.ui.paging.ApiPagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "policyhub.ui.rest.answer_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    # `?format=` is left to the exports.
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "policyhub",
    "DESCRIPTION": "Send an API token as `Authorization: Bearer <token>`.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    # Choices stay inside their fields, so that two fields of one name cannot collide.
    "POSTPROCESSING_HOOKS": ["policyhub.ui.rest.describe_refusals"],
}
