# The settings go to the registry, not to msiexec: a command line ends up in process logs.
$ErrorActionPreference = 'Stop'

# Intune starts 32-bit PowerShell, so the 64-bit view is asked for by name.
$machine = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64')
$key = $machine.CreateSubKey('SOFTWARE\Policies\Policyhub')
$settings = Get-Content -Raw -Encoding UTF8 -LiteralPath (Join-Path $PSScriptRoot 'settings.json') | ConvertFrom-Json
foreach ($setting in $settings.PSObject.Properties) { $key.SetValue($setting.Name, $setting.Value) }
$key.Close()

$msi = Join-Path $PSScriptRoot 'policyhub-agent.msi'
$install = Start-Process msiexec.exe -ArgumentList "/i `"$msi`" /qn /norestart" -Wait -PassThru
exit $install.ExitCode
