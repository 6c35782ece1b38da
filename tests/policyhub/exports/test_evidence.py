import csv
import hashlib
import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from policyhub.reports import coverage
from policyhub.signing import repository
from tests.support.processes import BIN, environment, run
from tests.support.speaker import Speaker

POLICY = "{schema: 1, name: base, layer: enterprise, packs: [git]}"


@pytest.fixture
def members(api):
    api("author").post("/api/v1/publish/", {"files": [{"text": POLICY}]})
    api("admin").post("/api/v1/keys/rotate/", {"roles": {"snapshot": {}}})
    now = timezone.now()
    exemption = {
        "rule": "base/git.force-push",
        "repo": "x/y",
        "reason": "<script>alert(1)</script>",
    }
    made = api("admin").post(
        "/api/v1/exemptions/", exemption | {"expires": now + timedelta(days=1)}
    )
    assert made.status_code < 300, made.json()
    Speaker("=cmd|calc").sync()
    coverage.take_census()
    period = {"since": now.date() - timedelta(days=1), "until": now.date()}
    body = api("auditor").get("/api/v1/evidence/", period).getvalue()
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def verify(folder, members, *options):
    with zipfile.ZipFile(folder / "evidence.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    argv = [BIN / "policyhub", "evidence", "verify", folder / "evidence.zip", *options]
    return run(argv, check=False, env=environment(POLICYHUB_HOME=folder / "no-server"))


def test_it_holds_the_period_and_users_text_stays_text(members):
    def rows(name):
        return list(csv.DictReader(io.StringIO(members[f"{name}.csv"].decode())))

    assert [row["devices"] for row in rows("coverage")] == ["unknown", "1"]
    assert [row["name"] for row in rows("population")] == ["'=cmd|calc"]
    [release] = rows("releases")
    assert (
        hashlib.sha256(members[f"releases/{release['sha256']}.json"]).hexdigest()
        == release["sha256"]
    )
    assert rows("device-history")[-1]["releases"] == release["sha256"]
    assert [row["kind"] for row in rows("approvals")] == ["release", "exemption"]
    assert rows("key-changes")[-1]["roles_with_new_keys"] == "snapshot"
    report = members["report.html"].decode()
    assert "0 proven and 1 installed, of 1 enrolled" in report
    assert "&lt;script&gt;" in report and "<script" not in report


def test_it_verifies_with_no_server_and_any_change_is_named(members, tmp_path):
    assert verify(tmp_path, members, "--root-sha256", repository.root_sha256()).returncode == 0
    assert not (tmp_path / "no-server").exists()
    assert "Another server" in verify(tmp_path, members, "--root-sha256", "0" * 64).stderr
    flattering = members["coverage.csv"].replace(b"unknown", b"1000000")
    manifest = json.loads(members["manifest.json"])
    manifest["files"]["coverage.csv"]["sha256"] = hashlib.sha256(flattering).hexdigest()
    for changes, said in [
        ({"coverage.csv": flattering}, "coverage.csv was changed"),
        ({"coverage.csv": flattering, "manifest.json": json.dumps(manifest)}, "does not hold"),
        ({"extra.html": b""}, "extra.html' was added"),
        ({"exemptions.csv": None}, "exemptions.csv was removed"),
        ({"signature.json": None}, "not a whole evidence file"),
    ]:
        spoilt = {name: data for name, data in (members | changes).items() if data is not None}
        done = verify(tmp_path, spoilt)
        assert done.returncode == 1 and said in done.stderr


@pytest.mark.parametrize(
    "query", ["", "since=2001-01-01&until=2001-02-01", "since=9999-01-01&until=9999-12-31"]
)
def test_a_period_that_cannot_be_covered_is_refused(api, query):
    assert "since" in api("auditor").get(f"/api/v1/evidence/?{query}").json()["fields"]
