$agent = Join-Path $env:ProgramW6432 'Policyhub\bin\policyhub-agent.exe'
$health = 'not-installed'
if (Test-Path -LiteralPath $agent) { $health = & $agent status --short }
@{ PolicyhubHealth = "$health" } | ConvertTo-Json -Compress
