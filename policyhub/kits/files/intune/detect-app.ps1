# Intune takes exit 0 with text on stdout for "installed".
$agent = Join-Path $env:ProgramW6432 'Policyhub\bin\policyhub-agent.exe'
if (-not (Test-Path -LiteralPath $agent)) { exit 1 }
& $agent --version
exit $LASTEXITCODE
