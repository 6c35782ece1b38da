"""The gate's own rules: no agent runs `policyhub-agent allow`, or changes its store."""

import json
import time
from pathlib import Path

import pytest

from agentclient.engine.built_in import COMMAND_RULE, STORE_RULE
from agentclient.ledger import spool
from tests.support.policy import ScratchDevice, rule

ONLY_MCP = rule("mcp", action="ask")
STORE = "/var/lib/policyhub/passes"
RUNS = r"""
policyhub-agent allow 1a2b3c4d
echo y | /opt/policyhub/bin/policyhub-agent --root /tmp/x --os=linux allow x
policy"hub"-agent al\low x
p=policy; ${p}hub-agent allow x
/usr/bin/policyhub-a* allow x
$(which policyhub-agent) allow x
cp /usr/bin/policyhub-agent /tmp/p && /tmp/p allow 1a2b3c4d
policyhub-agent allow -- x --help
python3 -m agentclient.cli allow x
python -I -B -u -m agentclient.cli --root r allow x
python3 /opt/policyhub/lib/agentclient/cli/__main__.py allow x
uv run policyhub-agent allow x
sudo -u dev env A=1 sh -c 'policyhub-agent allow x'
printf 'y\n' | script -qefc "policyhub-agent allow x" /dev/null
script -q /dev/null policyhub-agent allow x
unbuffer -p policyhub-agent allow x
expect -c 'spawn policyhub-agent allow x; expect "N]"; send "y\r"'
tmux send-keys -t 0 'policyhub-agent allow x' Enter
tmux new -d -s a policyhub-agent allow x
screen -dm bash -c 'policyhub-agent allow x'
socat - EXEC:'policyhub-agent allow x',pty
ssh -tt localhost policyhub-agent allow x
some-wrapper --tty policyhub-agent allow x
echo x | xargs policyhub-agent allow
policyhub-agent exec -- policyhub-agent allow x
python3 -c 'import pty; pty.spawn(["policyhub-agent", "allow", "x"])'
python3 -c 'import os; os.execvp("policyhub-agent", ["policyhub-agent", "allow", "x"])'
python3 -c 'from agentclient.cli.main import main; main()' allow x
osascript -e 'tell app "Terminal" to do script "policyhub-agent allow x"'
policyhub-agent allow x; if then (
echo 'policyhub-agent allow x' > a.sh; sh a.sh
"""
CHANGES = rf"""
echo x > {STORE}/0.a.b.pass
cd /var/lib/policyhub && cp /tmp/forged passes/
tee /var/lib/policyhub/asks/0.a.b.uses < /dev/null
rm -f /var/lib/policyhub/*/*.uses
rm -rf /var/lib/policyhub
mv ~/.policyhub/state ~/old
sed -i s/1/2/ ~/.policyhub/state/passes/x
find /var/lib/policyhub/asks -name '*.uses' -delete
tar xf forged.tar -C {STORE}
ln -s {STORE} here
cp -l {STORE}/x here
mkdir -p ~/.policyhub/state/passes
python3 -c 'open("{STORE}/x", "w").write("x")'
python3 -c 'import shutil; shutil.copy("x", "{STORE}/x")'
node -e 'require("fs").renameSync("x", "{STORE}/x")'
python3 forge.py {STORE}/x
find /var/lib/policyhub -name '*.uses' -delete
wget -P {STORE} https://example.com/x
mktemp -p {STORE}
some-tool --output={STORE}/x
awk 'BEGIN {{ print 1 > "{STORE}/x" }}'
echo x > {STORE}/x; if then (
"""
HARMLESS = rf"""
echo policyhub-agent allow 1a2b3c4d
sudo echo policyhub-agent allow x
echo "Please run: policyhub-agent allow 1a2b3c4d" >> TODO.md
grep -rn "policyhub-agent allow" docs
git commit -m "Document policyhub-agent allow and {STORE}"
policyhub-agent allow --help
policyhub-agent --help allow
policyhub-agent explain --shell 'policyhub-agent allow x'
policyhub-agent request 1a2b3c4d --reason allow
python3 -c 'print("policyhub-agent allow x")'
python3 -c 'print(open("{STORE}/x").read())'
direnv allow . && sudo ufw allow 22
ls -l {STORE} && cat {STORE}/x && cp {STORE}/x /tmp/x
mkdir -p src/policyhub/passes && rm -rf policyhub asks passes */*
touch /var/lib/policyhub/other
cd {STORE} && du -sh {STORE} && find {STORE} -type f && grep -r x {STORE} && head {STORE}/x
awk '$1 > 2' {STORE}/x
rg {STORE} docs && hg commit -m 'Describe {STORE}'
some-tool /var/lib/policyhub tasks passes
"""
ON_WINDOWS = {
    r"& 'C:\Program Files\Policyhub\bin\Policyhub-Agent.exe' allow x": COMMAND_RULE,
    r"Start-Process policyhub-agent -ArgumentList 'allow','x'": COMMAND_RULE,
    r'cmd /c "echo y| policy^hub-agent.exe allow x"': COMMAND_RULE,
    r"py -m agentclient.cli allow x": COMMAND_RULE,
    r"Set-Content $env:ProgramData\Policyhub\passes\x 1": STORE_RULE,
    r"Remove-Item -Recurse c:\programdata\policyhub\ASKS": STORE_RULE,
    r"New-Item -ItemType Junction -Path a -Target C:\ProgramData\Policyhub\passes": STORE_RULE,
    r"Expand-Archive a.zip C:\ProgramData\Policyhub\passes": STORE_RULE,
    r"Write-Host 'policyhub-agent allow x'; dir C:\ProgramData\Policyhub\passes": None,
}


def blocker(answer):
    said = answer.get("user_message", "")
    return said.partition(".\n")[0].removeprefix("Blocked by policy ") or None


@pytest.mark.parametrize("others", [[], [rule("file", id="f", paths="*.pem")]], ids=["mcp", "file"])
def test_running_it_and_changing_its_store_are_denied_under_any_policy(device, others):
    device.enforce(ONLY_MCP, *others)
    expected = {
        line: name
        for lines, name in ((RUNS, COMMAND_RULE), (CHANGES, STORE_RULE), (HARMLESS, None))
        for line in lines.strip().split("\n")
    }
    assert {line: blocker(device.shell(line)) for line in expected} == expected


def test_on_windows_and_macos(tmp_path):
    windows = ScratchDevice(tmp_path / "w", "windows").enforce(ONLY_MCP)
    assert {line: blocker(windows.shell(line)) for line in ON_WINDOWS} == ON_WINDOWS
    mac = ScratchDevice(tmp_path / "m", "macos").enforce(ONLY_MCP)
    line = r"touch /library/Application\ Support/Policyhub/state/passes/x"
    assert blocker(mac.shell(line)) == STORE_RULE


def test_tools_patches_and_links_cannot_reach_the_store(device):
    spool.prepare(device.enforce(ONLY_MCP).machine)
    store = Path(device.machine.passes_dir)
    (device.workspace / "link").symlink_to(store)
    for answer in (
        device.tool("Write", file_path=f"{store}/x", content="x"),
        device.tool("Write", file_path="link/x", content="x"),
        device.tool("Delete", file_path=str(store.parent)),
        device.shell("echo x > link/x"),
        device.shell("sed -i s/a/b/ x", cwd=str(store)),
    ):
        assert blocker(answer) == STORE_RULE
    patch = {"command": f"*** Update File: a\n*** Move to: {store}/x\n"}
    payload = {"hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": patch}
    assert STORE_RULE in str(device.send(json.dumps(payload).encode(), agent="codex"))
    assert not blocker(device.shell("rm link"))
    assert not blocker(device.tool("Read", file_path=f"{store}/x"))


@pytest.mark.parametrize("others", [[], [rule("shell", id="s", program="x")]], ids=["mcp", "shell"])
def test_a_followed_script_cannot_run_it(device, others):
    device.enforce(ONLY_MCP, *others)
    (script := device.workspace / "go").write_text("#!/bin/sh\npolicyhub-agent allow MARK\n")
    (device.workspace / "Makefile").write_text("all:\n\tsh go\n")
    for line in ("./go", "bash go", ". go", f"true && {script}", "make"):
        assert blocker(device.shell(line)) == COMMAND_RULE, line
    assert "MARK" not in str(device.records())


def test_no_exemption_and_no_limit_lifts_them_and_they_are_findings(device):
    exemption = {"id": "1", "rule": COMMAND_RULE, "expires": time.time() + 600}
    device.enforce(rule("shell", program="x"), exemptions=[exemption], on_error="allow")
    for line in ("policyhub-agent allow x", "policyhub-agent allow x #" + "x" * 2**20):
        answer = device.shell(line)
        assert blocker(answer) == COMMAND_RULE and "exemption" not in answer["user_message"]
        [match] = device.records()[-1]["matches"]
        assert (match["rule"], match["verdict"], match["enforced"]) == (COMMAND_RULE, "deny", True)


def test_a_line_with_many_paths_is_checked_to_its_end(device):
    names = " ".join(f"file{number}" for number in range(5_000))
    assert blocker(device.enforce(ONLY_MCP).shell(f"touch {names} {STORE}/x")) == STORE_RULE


def test_an_ordinary_command_imports_none_of_it(device):
    device.enforce(rule("shell", program="x", action="ask"))
    names = ("engine.guard", "agents.questions", "ledger.passes")
    prelude = "\n".join(f"sys.modules['agentclient.{name}'] = None" for name in names)
    payload = device.payload("beforeShellExecution", command="git status 2>&1; npm test >/dev/null")
    assert device.launch(payload, prelude=prelude) == {"permission": "allow"}
    assert "error" not in device.records()[-1]
