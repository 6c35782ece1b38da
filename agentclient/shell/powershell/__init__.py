"""PowerShell, versions 5.1 and 7."""
