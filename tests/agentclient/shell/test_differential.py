"""Our parsers against bash itself, shfmt and PowerShell's own parser, on generated lines.

The lines name only stand-ins, p1 to p4, which note their arguments and do nothing else.
"""

import json
import os
import random

from agentclient.shell.analysis import analyse
from tests.support.processes import run
from tests.support.programs import need

PROGRAMS = ("p1", "p2", "p3", "p4")
# C is a list of commands, S a simple command, W a word and N a number. Every branch runs.
BASH_LISTS = [
    "S", "S", "S", "S; C", "S && C", "S\nC", "S | S", "S | S | S\nC", "S |\n S", "( C\n)", "{ C\n}",
    "! S || C", "if S; then C\nfi", "for x in 1; do C\ndone", "while S; do C\nbreak; done",
    "case a in (b|a) C\n;; esac", "fN() { C\n}; fN", "v=$( C\n)", 'v="$( C\n)"',
    ': "${u:-$( C\n)}"', "v=`p1 N -x`", "[[ -z $( C\n) ]] && S", "cat <( C\n)",
    "S # p4 comment; p4 no\nC", "time S", "p2 N <<E\np4 data $(p1 N)\nE\nC",
    "p2 N <<'E'\np4 data $(p4 no)\nE\nC", "p2 N <<A <<\\B\n`p3 N`\nA\n$(p4 no)\nB\nC",
    "p2 N <<E | S\np4 data\nE\nC", "p2 N <<-E\n\tp4 data\n\tE\nC", "p2 N <<E\n E\np4 data\nE\nC",
    "p2 N <<<'p4 data'", "v=$(p2 N <<'E'\nit's (p4 data\nE\n)", ": $(( 1 + 2 )); C",
    "a=(1 $(p1 N)); C",
]  # fmt: skip
BASH_SIMPLE = [
    "p1 N W", "p2 N W W", "\\p3 N W", "'p1' N W", 'p""2 N W', "p3 N >/dev/null W",
    "p1 N 2>&1 -rf W", ">/dev/null p2 N W", "A=1 p3 N W", "p1 N \\\n W", "p4 N </dev/null --force",
]  # fmt: skip
BASH_WRAPPED = [
    "env A=1 p1 N W", "timeout -s KILL 9 p2 N W", "nice -n 1 p3 N W", "command p1 N W",
    "bash -ec 'p2 N -f \"a b\"'", "eval 'p3 N' -x", "sh <<<'p1 N fed'", "echo 'p2 N piped' | sh",
    "echo a b | xargs p3 N", "c=p1; $c N W", "o='-r -f'; p2 N $o \"$o\"", "p3 N {a,b}.txt",
]  # fmt: skip
BASH_WORDS = [
    "a", "-rf", "--flag=value", "'a b'", '"a b"', "a\\ b", "'p4 no; p4'", '"it\'s"', "a#b", "''",
    '"\\$(p4 no)"', "$'a\\tb'", "'$(p4 no)'", "\\;", "if", "}", '"a"\'b\'c', "a=b", '"\\\\"',
]  # fmt: skip
POWERSHELL_LISTS = [
    "S", "S", "S; C", "S\nC", "S | S", "S |\n S", "S && S", "if (S) { C } else { C }", "$v = S",
    "foreach ($x in 1) { C }", "try { C } catch { C } finally { C }", "& { C }",
    '$v = "a $(p1 N) b"', "$v = @(C)", "$v = @{ k = (S) }", "1..2 | ForEach-Object { C }",
    "S <# p4 no #>", "S # p4 no\nC", "$v = @'\n$(p4 no)\n'@\nC", '$v = @"\np4 $(p2 N)\n"@\nC',
    "switch (1) { 1 { C } default { C } }", "while (S) { C }", "function fN { C }", "[void](S)",
    "$v = (S).Length + (S)", "do { C } until (S)",
]  # fmt: skip
POWERSHELL_SIMPLE = [
    "p1 N W", "p2 N W W", "& p3 N W", "& 'p1' N W", "p2 N 2>&1 W", "p3 N `\n W", "p1 N (p2 N)",
]  # fmt: skip
POWERSHELL_WORDS = [
    "a", "-Force", "--flag=value", "'a b'", '"a b"', "'it''s'", "'p4 no; p4'", '"`$(p4 no)"', "a,b",
    "C:\\x\\y", "-Path:x", "$env:TEMP", "a#b",
]  # fmt: skip


def lines(seed, count, lists, simple, words):
    """Each stand-in's first argument is a number of its own."""
    chance = random.Random(seed)

    def expand(form, depth):
        number, out = chance.randrange(10**6), []
        for at, letter in enumerate(form):
            before, after = form[at - 1 : at], form[at + 1 : at + 2]
            alone = not (
                before.isalnum() or after.isalnum() or before == "\\" or after in ("=", ":")
            )
            if letter == "N":
                out.append(str(number + at * (before != "f")))
            elif letter in "CSW" and alone:
                choices = {"C": lists if depth < 3 else ["S"], "S": simple, "W": words}[letter]
                pick = chance.choice(choices)
                out.append(pick if letter == "W" else expand(pick, depth + 1))
            else:
                out.append(letter)
        return "".join(out)

    return [expand("C", 0) for _ in range(count)]


def found(line, dialect="bash"):
    system = "windows" if dialect == "powershell" else "linux"
    analysis = analyse(line, dialect=dialect, cwd="/w", home="/h", os=system)
    assert analysis.unparsed == [], line
    assert {command.dialect for command in analysis.commands} <= {dialect}, line
    return {(one.program, *one.args) for one in analysis.commands if one.program in PROGRAMS}


def test_bash_runs_exactly_the_commands_that_we_find(tmp_path):
    for name in PROGRAMS:
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf \'%s\\0\' {name} "$@" >>"$LOG/$$"\n')
        (tmp_path / name).chmod(0o755)
    simple = [*BASH_SIMPLE, *BASH_WRAPPED]
    alone = [form for form in simple if ";" not in form]
    for number, line in enumerate(
        [*lines(1, 400, BASH_LISTS, alone, BASH_WORDS), *lines(2, 60, ["S"], simple, BASH_WORDS)]
    ):
        (log := tmp_path / f"log{number}").mkdir()
        env = {"PATH": f"{tmp_path}:{os.defpath}", "LOG": str(log)}
        run([need("bash", "bash"), "-c", line], env=env, cwd=tmp_path)
        ran = {tuple(file.read_text().split("\0")[:-1]) for file in log.iterdir()}
        assert found(line) == ran, line


def calls(node):
    """Of shfmt's tree: each simple command's first two words."""
    if isinstance(node, dict) and node.get("Type") == "CallExpr" and len(node.get("Args", [])) > 1:
        yield tuple(
            "".join(p.get("Value", "") for p in word["Parts"]).lstrip("\\")
            for word in node["Args"][:2]
        )
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
        yield from calls(child)


def test_shfmt_finds_the_same_commands():
    shfmt = need("shfmt", "shfmt")
    for line in lines(
        3,
        400,
        [*BASH_LISTS, "S || C", "if S; then C\nelif S; then C\nelse C\nfi", "S & C"],
        BASH_SIMPLE,
        BASH_WORDS,
    ):
        tree = json.loads(run([shfmt, "--to-json", "-ln=bash"], input=line).stdout)
        assert {words[:2] for words in found(line)} == {
            c for c in calls(tree) if c[0] in PROGRAMS
        }, line


PARSE = """
foreach ($line in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
  $errors = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$errors)
  $calls = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
  $named = @($calls | ForEach-Object { "$($_.GetCommandName()) $($_.CommandElements[1])" })
  ConvertTo-Json -Compress @{ errors = $errors.Count; calls = $named }
}
"""


def test_powershells_own_parser_finds_the_same_commands(tmp_path):
    generated = lines(4, 600, POWERSHELL_LISTS, POWERSHELL_SIMPLE, POWERSHELL_WORDS)
    env = {"HOME": str(tmp_path), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    done = run(
        [need("pwsh", "PowerShell"), "-NoProfile", "-Command", PARSE],
        input=json.dumps(generated),
        env=env,
    )
    for line, theirs in zip(generated, map(json.loads, done.stdout.splitlines()), strict=True):
        assert theirs["errors"] == 0, line
        expected = {tuple(call.split(" ", 1)) for call in theirs["calls"] if call[:2] in PROGRAMS}
        assert {words[:2] for words in found(line, "powershell")} == expected, line
