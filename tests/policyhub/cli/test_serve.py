import stat

import pytest
import requests

from tests.support.hub import Hub
from tests.support.processes import BIN, environment, run


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("serve")) as hub:
        yield hub


def browser():
    session = requests.Session()
    session.trust_env = False
    return session


def sign_in(hub, password):
    session = browser()
    session.get(f"{hub.url}/accounts/login/")
    form = {"login": "admin", "password": password, "next": "/accounts/"}
    form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
    return session.post(f"{hub.url}/accounts/login/", form)


def test_the_first_start_shows_a_password_that_works_and_the_next_does_not_show_it(hub):
    assert "Your account" in sign_in(hub, hub.password).text
    process = hub.process
    hub.stop()
    assert process.returncode == 0
    hub.start()
    assert hub.log.read_text().count("Password:") == 1
    assert "Your account" in sign_in(hub, hub.password).text


def test_other_accounts_can_read_nothing_in_the_home(hub):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) & 0o077 for path in hub.home.rglob("*")}
    assert {"secret-key", "policyhub.sqlite3"} <= modes.keys()
    assert not any(modes.values())


def test_debug_is_off_and_styles_are_served(hub):
    missing = browser().get(f"{hub.url}/no-such-page/")
    assert (missing.status_code, "URLconf" in missing.text) == (404, False)
    assert "default-src 'none'" in missing.headers["Content-Security-Policy"]
    assert browser().get(f"{hub.url}/static/ui/base.css").status_code == 200


def test_a_second_server_on_the_same_home_is_refused(hub):
    assert "already running" in hub.cli("serve", "--bind", "127.0.0.1:0", check=False).stderr


def test_a_port_in_use_is_named_before_any_password_is_spent(hub, tmp_path):
    argv = [BIN / "policyhub", "serve", "--bind", f"127.0.0.1:{hub.port}"]
    done = run(argv, env=environment(POLICYHUB_HOME=tmp_path), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"Cannot listen on 127.0.0.1:{hub.port}" in done.stderr


def test_token_create_prints_just_the_token(hub):
    assert hub.token.startswith("pha_")
    assert len(hub.token.split()) == 1
