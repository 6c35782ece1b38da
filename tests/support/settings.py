"""The server's settings for tests: a scratch home, and none of the caller's variables.

POLICYHUB_TEST_DATABASE_URL moves the tests to PostgreSQL.
"""

import atexit
import os
import shutil
import tempfile

for _name in list(os.environ):
    if _name.startswith("POLICYHUB_") and not _name.startswith("POLICYHUB_TEST_"):
        del os.environ[_name]
_home = os.environ["POLICYHUB_HOME"] = tempfile.mkdtemp(prefix="policyhub-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["POLICYHUB_DATABASE_URL"] = os.environ.get("POLICYHUB_TEST_DATABASE_URL", "")

from policyhub import home  # noqa: E402

home.prepare()

from policyhub.settings import *  # noqa: E402, F403
from policyhub.settings import DATABASES  # noqa: E402

# Servers that tests start choose their own database.
del os.environ["POLICYHUB_DATABASE_URL"]

DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads share it as they do in a real server.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_home, "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_ENABLED = True
CELERY_TASK_EAGER_PROPAGATES = True
# Looks for each file when it is asked for, which spares every test client a scan.
WHITENOISE_AUTOREFRESH = True
# The allowance is the process's, so one test would use up the next one's.
ADOPTIONS_AT_ONCE = 10**6
