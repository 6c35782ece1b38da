# Only exit 1 starts the remediation. A pause is an administrator's choice, and is left alone.
$agent = Join-Path $env:ProgramW6432 'Policyhub\bin\policyhub-agent.exe'
$health = 'not-installed'
if (Test-Path -LiteralPath $agent) { $health = & $agent status --short }
Write-Output "policyhub: $health"
if ($health -in 'ok', 'paused') { exit 0 }
exit 1
