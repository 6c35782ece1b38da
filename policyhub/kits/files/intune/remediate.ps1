$agent = Join-Path $env:ProgramW6432 'Policyhub\bin\policyhub-agent.exe'
if (-not (Test-Path -LiteralPath $agent)) {
    Write-Output 'The policyhub client is not installed. Assign the app to this device.'
    exit 1
}
$said = (& $agent enroll 2>&1 | ForEach-Object { "$_" }) -join ' '
$code = $LASTEXITCODE
& schtasks.exe /Run /TN Policyhub | Out-Null
# Intune keeps 2,048 characters.
Write-Output $said.Substring(0, [Math]::Min($said.Length, 2000))
exit $code
